//! The request path: a pick, its run and its report. Nothing here locks, allocates or touches the disk.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use whichalgo_core::choice::setters;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::feature::{FeatureValue, check_count};
use whichalgo_learn::bandit::{AlgorithmSet, Decision, MOST_FEATURES};

use super::shared::Shared;

/// One request's algorithm. Give it back to [`Autotuner::report`](crate::Autotuner::report) with the outcome.
#[derive(Debug)]
#[non_exhaustive]
pub struct Pick<'t> {
    /// The algorithm to run.
    pub algorithm: &'t str,
    /// Its position among the candidates.
    pub position: usize,
    /// The probability that it had of being chosen.
    pub probability: f64,
    /// Whether it is being tried in place of the favourite.
    pub explored: bool,
    /// All that a report needs. It borrows nothing, so it can wait for a late outcome on any thread.
    pub ticket: Ticket,
}

/// What an autotuner must remember of a [`Pick`] until its outcome is known.
#[derive(Debug)]
pub struct Ticket {
    pub(super) features: [f64; MOST_FEATURES],
    pub(super) offered: AlgorithmSet,
    pub(super) decision: Decision,
    /// A random number that decides whether a sample has it.
    pub(super) lot: u32,
    pub(super) session: u64,
}

impl From<Pick<'_>> for Ticket {
    #[inline]
    fn from(pick: Pick<'_>) -> Self {
        pick.ticket
    }
}

/// How a pick turned out. A [`Duration`] converts to one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Feedback {
    pub(super) runtime: Option<f64>,
    pub(super) score: Option<f64>,
    pub(super) cost: Option<f64>,
    pub(super) failed: bool,
}

impl Feedback {
    /// A success, of which nothing else is known yet.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Seconds that it took.
        runtime: f64 => |seconds| Some(seconds);
        /// Its value of the autotuner's [metric](crate::AutotunerOptions::metric).
        score: f64 => |value| Some(value);
        /// Its value of the autotuner's [cost](crate::AutotunerOptions::cost), unless that is the runtime.
        cost: f64 => |value| Some(value);
        /// A failure counts against its algorithm, however quick it was.
        failed: bool => |failed| failed;
    }
}

impl From<Duration> for Feedback {
    #[inline]
    fn from(runtime: Duration) -> Self {
        Self::new().runtime(runtime.as_secs_f64())
    }
}

/// An autotuner narrowed to the candidates that can serve a request; see [`Autotuner::among`](crate::Autotuner::among).
///
/// Keep it for further requests of that kind, to spare looking the names up.
#[derive(Clone, Copy)]
pub struct Among<'t> {
    pub(super) shared: &'t Shared,
    pub(super) offered: AlgorithmSet,
}

impl<'t> Among<'t> {
    /// As [`Autotuner::pick`](crate::Autotuner::pick).
    #[inline]
    pub fn pick<'v>(&self, features: &[impl Into<FeatureValue<'v>> + Copy]) -> Result<Pick<'t>> {
        let shared = self.shared;
        check_count(features.len(), shared.job.features.len())?;
        let mut codes = [0.0; MOST_FEATURES];
        for ((code, feature), &value) in codes.iter_mut().zip(&shared.job.features).zip(features) {
            *code = feature.code(value.into())?;
        }
        let bits = random_bits(shared.seed, shared.requests.fetch_add(1, Relaxed));
        let lot = bits as u32;
        let draw = (bits >> 32) as f64 / 2_f64.powi(32);
        let is_suspect = |algorithm| shared.is_suspect(algorithm);
        let decision = shared.policy.load().decide(&codes, &self.offered, draw, is_suspect);
        Ok(Pick {
            algorithm: &shared.job.settings.candidates[decision.algorithm],
            position: decision.algorithm,
            probability: decision.probability,
            explored: decision.explored,
            ticket: Ticket { features: codes, offered: self.offered, decision, lot, session: shared.session },
        })
    }

    /// As [`Autotuner::run`](crate::Autotuner::run).
    #[inline]
    pub fn run<'v, T>(
        &self,
        features: &[impl Into<FeatureValue<'v>> + Copy],
        work: impl FnOnce(&'t str) -> T,
    ) -> Result<T> {
        self.time(features, work, |_| false)
    }

    /// As [`Autotuner::try_run`](crate::Autotuner::try_run).
    #[inline]
    pub fn try_run<'v, T, E>(
        &self,
        features: &[impl Into<FeatureValue<'v>> + Copy],
        work: impl FnOnce(&'t str) -> Result<T, E>,
    ) -> Result<Result<T, E>> {
        self.time(features, work, Result::is_err)
    }

    #[inline]
    fn time<'v, T>(
        &self,
        features: &[impl Into<FeatureValue<'v>> + Copy],
        work: impl FnOnce(&'t str) -> T,
        is_failure: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        if let Some(metric) = &self.shared.job.settings.metric {
            bail!("run measures only the time, and this autotuner tunes {metric:?}; use pick and report");
        }
        let pick = self.pick(features)?;
        let mut running =
            Running { shared: self.shared, ticket: &pick.ticket, failed: true, start: Instant::now() };
        let answer = work(pick.algorithm);
        running.failed = is_failure(&answer);
        Ok(answer)
    }
}

impl std::fmt::Debug for Among<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list()
            .entries(self.offered.iter().map(|at| &self.shared.job.settings.candidates[at]))
            .finish()
    }
}

/// SplitMix64 at a position of its sequence, which costs less than seeding a generator.
#[inline]
fn random_bits(seed: u64, request: u64) -> u64 {
    const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;
    let state = seed.wrapping_mul(0xD1B5_4A32_D192_ED03).wrapping_add((request + 1).wrapping_mul(GAMMA));
    let mixed = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}

/// Reports when it is dropped, so that a panic counts as a failure on its way to the caller.
struct Running<'t> {
    shared: &'t Shared,
    ticket: &'t Ticket,
    failed: bool,
    start: Instant,
}

impl Drop for Running<'_> {
    #[inline]
    fn drop(&mut self) {
        let feedback = Feedback::from(self.start.elapsed()).failed(self.failed);
        self.shared.accept(self.ticket, feedback);
    }
}

#[inline]
pub(super) fn report(shared: &Shared, ticket: &Ticket, feedback: Feedback) -> Result<()> {
    if ticket.session != shared.session {
        bail!("this pick is another autotuner's; report it to the one that made it");
    }
    if let Some(seconds) = feedback.runtime.filter(|seconds| !(0.0..=f64::from(f32::MAX)).contains(seconds)) {
        bail!([Value: seconds], "the runtime is {seconds}; give seconds, 0 or more, or report a failure");
    }
    if feedback.cost.is_some() || !shared.job.is_timed() {
        shared.job.settings.check_reported_cost(ticket.decision.algorithm, feedback)?;
    }
    match (&shared.job.settings.metric, feedback.score) {
        (None, Some(_)) => bail!("this autotuner tunes the runtime and takes no score; give it a metric"),
        (None, None) if feedback.runtime.is_none() && !feedback.failed => {
            bail!("the report has no runtime; give one, or report a failure")
        }
        (Some(metric), None) if !feedback.failed => {
            bail!([Metric: metric], "the report has no score for {metric:?}; give one, or report a failure")
        }
        (_, Some(score)) if !score.is_finite() => {
            bail!([Value: score], "the score is {score}; give a finite number, or report a failure")
        }
        _ => shared.accept(ticket, feedback),
    }
    Ok(())
}
