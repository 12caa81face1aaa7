//! Feeds reports to the bandit, refits when that is due, and sets the rate of sampling.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use whichalgo_learn::bandit::{Bandit, Effort, MOST_OBSERVATIONS, Observation, Origin, Policy};

use super::job::Job;
use super::shared::{Report, Shared};
use super::tags::Account;

/// Sampling never leaves fewer reports than this in a second.
const KEPT_PER_SECOND: f64 = 100.0;
const WIDEST_STRIDE: f64 = 65_536.0;
/// The learner looks at the queue after so many reports or so long, whichever comes first.
const LONGEST_BATCH: usize = 256;
const LONGEST_SLEEP: Duration = Duration::from_millis(250);
/// The same while some algorithm is suspect.
const URGENT_BATCH: usize = 8;
/// Where reports come closer than this, a tenth more would arrive during each thorough refit.
const HURRIED_INTERVAL: Duration = Duration::from_micros(40);

pub(super) struct Learner {
    pub bandit: Bandit,
    pub account: Account,
    /// The present policy and the one before, so that no request is left to free one.
    policies: [Arc<Policy>; 2],
    start: Instant,
    /// When the latest refit on the learner's thread began, and the reports that have come since.
    round_start: Instant,
    round_reports: u32,
}

impl Learner {
    pub fn new(job: &Job, stored: Vec<Observation>) -> Self {
        let mut bandit = Bandit::new(job.setup(), stored);
        let policy = Arc::new(bandit.refit(Effort::THOROUGH));
        Self {
            bandit,
            account: Account::default(),
            policies: [policy.clone(), policy],
            start: Instant::now(),
            round_start: Instant::now(),
            round_reports: 0,
        }
    }

    pub fn policy(&self) -> &Arc<Policy> {
        &self.policies[0]
    }

    /// Learning on the calling thread.
    pub fn learn_now(&mut self, shared: &Shared, report: Report) {
        self.observe(shared, report);
        if self.bandit.due_in() == 0 {
            self.refit(shared, Effort::THOROUGH);
        }
        // The clock would make a replay differ, so the reported times stand in for it.
        let seconds = if shared.job.is_timed() { self.account.spent } else { f64::INFINITY };
        self.set_stride(shared, seconds);
    }

    /// Takes the reports that wait.
    pub fn drain(&mut self, shared: &Shared) {
        for report in std::iter::from_fn(|| shared.queue.pop()).take(shared.queue.capacity()) {
            self.observe(shared, report);
            self.round_reports += 1;
        }
    }

    fn observe(&mut self, shared: &Shared, Report { ticket, feedback, stands_for }: Report) {
        let job = &shared.job;
        let value = if job.is_timed() { feedback.runtime } else { feedback.score };
        let charge = job.settings.charge(ticket.decision.algorithm, job.settings.reported_cost(feedback));
        let observation = Observation {
            features: ticket.features[..job.features.len()].into(),
            offered: ticket.offered,
            algorithm: ticket.decision.algorithm,
            cost: value
                .filter(|_| !feedback.failed)
                .zip(charge)
                .map(|(value, charge)| job.cost(value) + charge),
            weight: 1.0,
            origin: Origin::HERE,
        };
        let account = Account::of(&self.bandit.observe(observation, &ticket.decision), stands_for.into());
        self.account.add(&account);
        shared.recorder.add(job, &ticket, feedback, &account);
    }

    /// Learning on the learner's thread, with the effort that the pace of the reports leaves time for.
    fn refit_if_due(&mut self, shared: &Shared) {
        if self.bandit.due_in() > 0 {
            return;
        }
        let is_hurried = self.round_start.elapsed() < HURRIED_INTERVAL * self.round_reports;
        self.round_start = Instant::now();
        self.round_reports = 0;
        self.refit(shared, if is_hurried { Effort::HURRIED } else { Effort::THOROUGH });
    }

    fn refit(&mut self, shared: &Shared, effort: Effort) {
        self.bandit.set_categories(shared.job.setup().is_category);
        self.policies.swap(0, 1);
        self.policies[0] = Arc::new(self.bandit.refit(effort));
        shared.publish(self.policies[0].clone());
    }

    /// Keeps every report until the history is full, and then ever fewer where they are frequent.
    fn set_stride(&self, shared: &Shared, seconds: f64) {
        let requests = shared.requests.load(Relaxed) as f64;
        let by_count = requests / MOST_OBSERVATIONS as f64;
        let by_rate = requests / (seconds * KEPT_PER_SECOND);
        let is_unsettled = shared.has_suspect() || self.bandit.is_relearning();
        let stride = if is_unsettled { 1.0 } else { by_count.min(by_rate).clamp(1.0, WIDEST_STRIDE) };
        shared.stride.store(1 << (stride as u32).ilog2(), Relaxed);
    }
}

/// The work of the learner's thread.
pub(super) fn learn_until_closed(shared: &Shared) {
    while !shared.is_closing.load(Acquire) {
        let mut learner = shared.learner();
        learner.drain(shared);
        learner.set_stride(shared, learner.start.elapsed().as_secs_f64());
        learner.refit_if_due(shared);
        let longest = if shared.has_suspect() { URGENT_BATCH } else { LONGEST_BATCH };
        let batch = learner.bandit.due_in().clamp(1, longest);
        drop(learner);
        shared.countdown.store(batch as i64, Relaxed);
        if shared.queue.len() < batch {
            std::thread::park_timeout(LONGEST_SLEEP);
        }
    }
}
