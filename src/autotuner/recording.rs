//! Writes the sampled requests to the store, from a thread of its own. A store that fails costs only evidence.

use std::sync::atomic::Ordering::Acquire;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::facts::Run;
use whichalgo_learn::bandit::AlgorithmSet;

use super::expiry;
use super::job::Job;
use super::request::{Feedback, Ticket};
use super::shared::Shared;
use super::tags::{AMONG, Account, MACHINE, Note, among_tag};
use crate::{Database, Transaction, WriteOptions};

const INTERVAL: Duration = Duration::from_secs(1);
/// How long a write waits for other writers. What it could not write waits for the next.
const WAIT: Duration = Duration::from_secs(5);
const MOST_WAITING: usize = 50_000;

struct Record {
    number: u64,
    features: Box<[f64]>,
    offered: AlgorithmSet,
    algorithm: usize,
    probability: f64,
    feedback: Feedback,
}

#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    account: Account,
}

/// The state of the recording, as the status shows it.
#[derive(Clone, Default)]
pub(super) struct Tally {
    pub stored: u64,
    pub lost: u64,
    /// Those that are stored, lost or waiting.
    pub received: u64,
    pub error: Option<String>,
}

#[derive(Default)]
struct Inbox {
    batch: Batch,
    tally: Tally,
}

#[derive(Default)]
struct Outbox {
    /// A batch whose write failed. It is tried again as it is, since the write may have reached the disk.
    unwritten: Option<Batch>,
    /// Nothing before the first expiry.
    since_expiry: Option<usize>,
}

pub(super) struct Recorder {
    database: Database,
    /// Writes keep off the application's pool, which a forked child could not use either.
    pool: rayon::ThreadPool,
    inbox: Mutex<Inbox>,
    outbox: Mutex<Outbox>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recorder {
    pub fn new(database: Database) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(super::no_thread)?;
        Ok(Self { database, pool, inbox: Mutex::default(), outbox: Mutex::default() })
    }

    pub fn tally(&self) -> Tally {
        lock(&self.inbox).tally.clone()
    }

    pub fn add(&self, job: &Job, ticket: &Ticket, feedback: Feedback, account: &Account) {
        let Inbox { batch, tally } = &mut *lock(&self.inbox);
        tally.received += 1;
        batch.account.add(account);
        if batch.records.len() >= MOST_WAITING {
            tally.lost += 1;
            return;
        }
        batch.records.push(Record {
            number: tally.received,
            features: ticket.features[..job.features.len()].into(),
            offered: ticket.offered,
            algorithm: ticket.decision.algorithm,
            probability: ticket.decision.probability,
            feedback,
        });
    }

    /// Writes all that waits.
    pub fn flush(&self, job: &Job, session: u64) -> Result<()> {
        let mut outbox = lock(&self.outbox);
        let mut write_both = || {
            if let Some(batch) = outbox.unwritten.take() {
                self.write(job, session, batch, &mut outbox)?;
            }
            let batch = std::mem::take(&mut lock(&self.inbox).batch);
            self.write(job, session, batch, &mut outbox)
        };
        write_both().inspect_err(|error| lock(&self.inbox).tally.error = Some(error.to_string()))
    }

    fn write(&self, job: &Job, session: u64, batch: Batch, outbox: &mut Outbox) -> Result<()> {
        let Some(first) = batch.records.first() else { return Ok(()) };
        let count = batch.records.len();
        let has_narrowed = batch.records.iter().any(|record| record.is_narrowed(job));
        let note = Note {
            runs: count,
            candidates: if has_narrowed { job.settings.candidates.clone() } else { Vec::new() },
            default: job.settings.candidates[job.default].clone(),
            account: batch.account,
        };
        let mut options = WriteOptions::new().source(&job.source()).batch(&first.name(session)).wait(WAIT);
        options = note.attach(options).tag(MACHINE, &job.machine);
        options.direction = (!job.is_timed()).then_some(job.direction);
        let has_costs = batch.records.iter().any(|record| record.feedback.cost.is_some());
        let add_all = |tx: &mut Transaction<'_>| {
            if has_costs {
                job.state_directions(tx)?;
            }
            batch.records.iter().try_for_each(|it| it.add(job, session, tx))
        };
        let written = self.pool.install(|| self.database.write_with(&options, add_all));

        let mut inbox = lock(&self.inbox);
        match &written {
            Ok(_) => {
                inbox.tally = Tally { stored: inbox.tally.stored + count as u64, error: None, ..inbox.tally }
            }
            Err(error) if may_pass(error) => outbox.unwritten = Some(batch),
            Err(_) => inbox.tally.lost += count as u64,
        }
        drop(inbox);
        written?;

        outbox.since_expiry = outbox.since_expiry.map(|earlier| earlier + expiry::room(job, count));
        if outbox.since_expiry.is_none_or(|count| count > job.settings.keep / 4) {
            self.pool.install(|| expiry::expire(&self.database, job, WAIT))?;
            outbox.since_expiry = Some(0);
        }
        Ok(())
    }
}

fn may_pass(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Busy | ErrorKind::Io | ErrorKind::Uncertain)
}

impl Record {
    fn is_narrowed(&self, job: &Job) -> bool {
        self.offered.iter().count() < job.settings.candidates.len()
    }

    fn name(&self, session: u64) -> String {
        format!("request-{session:016x}-{:09}", self.number)
    }

    fn add(&self, job: &Job, session: u64, tx: &mut Transaction<'_>) -> Result<()> {
        let name = self.name(session);
        let features =
            job.features.iter().zip(&self.features).map(|(it, &code)| (it.name.as_str(), it.value(code)));
        let problem = job.problem(&name).features(features);
        if self.is_narrowed(job) {
            tx.add_problem(&problem.tag(AMONG, &among_tag(&self.offered, job.settings.candidates.len())))?;
        } else {
            tx.add_problem(&problem)?;
        }
        tx.add_run(&Run {
            runtime: self.feedback.runtime,
            status: self.feedback.failed.then_some("failed"),
            choice_probability: Some(self.probability),
            ..job.run(&name, self.algorithm, self.feedback)
        })
    }
}

/// The work of the recorder's thread.
pub(super) fn record_until_closed(shared: &Shared) {
    loop {
        std::thread::park_timeout(INTERVAL);
        if shared.is_closing.load(Acquire) {
            return;
        }
        // The status has the error.
        _ = shared.recorder.flush(&shared.job, shared.session);
    }
}
