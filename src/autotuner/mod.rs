//! An autotuner: picks, times, remembers and learns, inside the application.
//!
//! [`request`] is all that the application's threads run. They hand reports to [`learning`], which feeds
//! `whichalgo_learn::bandit` and publishes its policies, and passes the reports on to [`recording`]. [`stored`] reads
//! them back at the next start, and [`log`] to say what was gained.

mod costs;
mod expiry;
mod features;
mod job;
mod learning;
pub(crate) mod log;
mod options;
mod recording;
mod request;
mod shared;
mod stored;
mod tags;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::thread::JoinHandle;
use std::time::SystemTime;

use whichalgo_core::error::{Error, ErrorKind, Result, bail, list_names};
use whichalgo_core::feature::FeatureValue;
use whichalgo_learn::bandit::AlgorithmSet;

use self::job::Job;
use self::learning::Learner;
pub use self::log::{Estimate, Finding, Interval, Log, LogEvaluation};
pub use self::options::AutotunerOptions;
use self::recording::Recorder;
pub use self::request::{Among, Feedback, Pick, Ticket};
use self::shared::Shared;
use crate::Database;

/// Chooses among several implementations of one job, and learns from each outcome which suits which input.
///
/// Any number of threads may share it. Dropping it writes what is not stored yet. A forked child has none of its
/// threads, and should make its own.
///
/// ```
/// use whichalgo::{AutotunerOptions, Database};
///
/// let settings = AutotunerOptions::new().features(["len"]).candidates(["stable", "unstable"]);
/// let tuner = Database::in_memory()?.autotuner("sort", &settings)?;
/// let mut keys = [3, 1, 2];
/// tuner.run(&[keys.len()], |algorithm| match algorithm {
///     "stable" => keys.sort(),
///     _ => keys.sort_unstable(),
/// })?;
/// assert_eq!((keys, tuner.status().requests), ([1, 2, 3], 1));
/// # Ok::<(), whichalgo::Error>(())
/// ```
pub struct Autotuner {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    process: u32,
}

/// What an [`Autotuner`] has done since it started. Totals are in seconds, or in the units of its metric.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AutotunerStatus {
    /// The picks that it made.
    pub requests: u64,
    /// The failures that were reported.
    pub failures: u64,
    /// The runs that it learns from, stored ones included. Their number is bounded.
    pub evidence: usize,
    /// How often an algorithm's outcomes stopped agreeing with its history.
    pub changes: u64,
    /// The total of the reported outcomes, estimated where it samples.
    pub total: f64,
    /// An estimate of how much worse the default would have done. Negative is a loss.
    pub saved: f64,
    /// An estimate of how much worse the explored picks did than the favourites would have.
    pub lost_exploring: f64,
    /// The share of reports that it keeps at present.
    pub sampling: f64,
    /// The runs that it has written to the store.
    pub stored: u64,
    /// The runs that wait to be written.
    pub waiting: u64,
    /// The runs that it meant to keep and could not, because the learner or the store fell behind.
    pub dropped: u64,
    /// Why the latest write failed, if it did.
    pub store_error: Option<String>,
}

fn no_thread(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the autotuner cannot start a thread: {cause}"))
}

impl Database {
    /// Starts an autotuner for a task, from what the store knows of it. `None` is for a store of one decision.
    pub fn autotuner<'a>(
        &self,
        task: impl Into<Option<&'a str>>,
        settings: &AutotunerOptions,
    ) -> Result<Autotuner> {
        Autotuner::new(self, task.into(), settings)
    }
}

impl Autotuner {
    fn new(database: &Database, task: Option<&str>, settings: &AutotunerOptions) -> Result<Self> {
        let snapshot = database.snapshot()?;
        let job = Job::new(task, settings, snapshot.catalog())?;
        let stored = stored::observations(&job, &snapshot)?;
        // A program that restarts often must not make the same few draws each time.
        let seed = settings.seed ^ snapshot.revision().rotate_left(32);
        drop(snapshot);

        let process = std::process::id();
        let session = RandomState::new().hash_one((SystemTime::now(), process));
        let learner = Learner::new(&job, stored);
        let shared = Shared::new(job, session, seed, learner, Recorder::new(database.clone())?);
        let mut tuner = Self { shared: Arc::new(shared), threads: Vec::new(), process };
        tuner.spawn("whichalgo-record", recording::record_until_closed)?;
        if settings.background {
            let thread = tuner.spawn("whichalgo-learn", learning::learn_until_closed)?;
            tuner.shared.learning_thread.get_or_init(|| thread);
        }
        Ok(tuner)
    }

    fn spawn(&mut self, name: &str, work: fn(&Shared)) -> Result<std::thread::Thread> {
        let shared = self.shared.clone();
        let handle =
            std::thread::Builder::new().name(name.into()).spawn(move || work(&shared)).map_err(no_thread)?;
        let thread = handle.thread().clone();
        self.threads.push(handle);
        Ok(thread)
    }

    /// Picks an algorithm, runs `work` with its name, and learns from the time that took.
    ///
    /// `features` are numbers or [`FeatureValue`]s, in the order of the settings. The only errors are about them.
    /// A panic counts against the algorithm, and goes on to the caller.
    #[inline]
    pub fn run<'t, 'v, T>(
        &'t self,
        features: &[impl Into<FeatureValue<'v>> + Copy],
        work: impl FnOnce(&'t str) -> T,
    ) -> Result<T> {
        self.all().run(features, work)
    }

    /// As [`run`](Self::run), where an `Err` from `work` counts against the algorithm too.
    #[inline]
    pub fn try_run<'t, 'v, T, E>(
        &'t self,
        features: &[impl Into<FeatureValue<'v>> + Copy],
        work: impl FnOnce(&'t str) -> Result<T, E>,
    ) -> Result<Result<T, E>> {
        self.all().try_run(features, work)
    }

    /// The algorithm for a request whose outcome comes later, or is no time. A pick need not be reported.
    ///
    /// ```
    /// use whichalgo::{AutotunerOptions, Database, Feedback};
    ///
    /// let settings = AutotunerOptions::new().features(["language"]).candidates(["small", "large"]).metric("accuracy");
    /// let tuner = Database::in_memory()?.autotuner("translate", &settings)?;
    /// let pick = tuner.pick(&["Welsh"])?;
    /// tuner.report(pick, Feedback::new().score(0.8))?;
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    #[inline]
    pub fn pick<'v>(&self, features: &[impl Into<FeatureValue<'v>> + Copy]) -> Result<Pick<'_>> {
        self.all().pick(features)
    }

    /// Tells it how a [`Pick`], or its [`Ticket`], turned out.
    #[inline]
    pub fn report(&self, pick: impl Into<Ticket>, feedback: impl Into<Feedback>) -> Result<()> {
        request::report(&self.shared, &pick.into(), feedback.into())
    }

    /// Narrows picks, and exploration too, to the candidates that can serve a request.
    ///
    /// Retired candidates are passed over. It is an error if that leaves none, or if a name is no candidate.
    pub fn among(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Among<'_>> {
        let job = &self.shared.job;
        let mut offered = AlgorithmSet::default();
        for name in names {
            let name = name.as_ref();
            let Some(&candidate) = job.positions.get(name) else {
                let candidates = list_names(&job.settings.candidates);
                bail!([Algorithm: name], "among has {name:?}, which is no candidate; name some of {candidates}");
            };
            if job.active.contains(candidate) {
                offered.insert(candidate);
            }
        }
        if offered == AlgorithmSet::default() {
            let active = job.active.iter().map(|candidate| &job.settings.candidates[candidate]);
            bail!(
                "among names no candidate, so there is nothing to pick; name some of {}",
                list_names(active)
            );
        }
        Ok(Among { shared: &self.shared, offered })
    }

    #[inline]
    fn all(&self) -> Among<'_> {
        Among { shared: &self.shared, offered: self.shared.job.active }
    }

    /// The features that a request has, in order.
    pub fn feature_names(&self) -> &[String] {
        &self.shared.job.settings.features
    }

    /// What it has done, and whether the store keeps up. It waits for a refit that is under way.
    pub fn status(&self) -> AutotunerStatus {
        let shared = &self.shared;
        let mut learner = shared.learner();
        learner.drain(shared);
        let tally = shared.recorder.tally();
        AutotunerStatus {
            requests: shared.requests.load(Relaxed),
            failures: shared.failures.load(Relaxed),
            evidence: learner.bandit.evidence(),
            changes: learner.bandit.changes(),
            total: shared.job.cost(learner.account.spent),
            saved: learner.account.saved,
            lost_exploring: learner.account.lost_exploring,
            sampling: 1.0 / f64::from(shared.stride.load(Relaxed)),
            stored: tally.stored,
            waiting: tally.received - tally.stored - tally.lost,
            dropped: tally.lost + shared.overflow.load(Relaxed),
            store_error: tally.error,
        }
    }

    /// Writes what is not stored yet, and waits for that. It does so by itself every second.
    pub fn flush(&self) -> Result<()> {
        let shared = &self.shared;
        shared.learner().drain(shared);
        shared.recorder.flush(&shared.job, shared.session)
    }
}

impl Drop for Autotuner {
    fn drop(&mut self) {
        if std::process::id() != self.process {
            // A forked child has neither the threads nor a claim to the parent's evidence.
            std::mem::forget((self.shared.clone(), std::mem::take(&mut self.threads)));
            return;
        }
        self.shared.is_closing.store(true, Release);
        for handle in self.threads.drain(..) {
            handle.thread().unpark();
            _ = handle.join();
        }
        // Whoever needs to know calls `flush` first.
        _ = self.flush();
    }
}

impl std::fmt::Debug for Autotuner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Autotuner").field("task", &self.shared.job.task).finish_non_exhaustive()
    }
}
