//! The last steps of every run on its way in.

use whichalgo_core::facts::Run;
use whichalgo_core::objective::RUNTIME;

use super::ranking::{Score, Standings};
use super::shares::Share;
use super::statuses::TIMEOUT;

#[derive(Default)]
pub(super) struct Tally {
    pub objective: String,
    /// Whether the objective is a time, so that a run beyond its cutoff has failed.
    pub is_timed: bool,
    /// Whether a column says how runs ended. Without one, a run that reaches its cutoff was stopped there.
    pub has_statuses: bool,
    pub default_cutoff: Option<f64>,
    pub shares: Vec<Share>,
    /// How many runs took longer than their cutoff without a status that says so.
    pub overruns: usize,
    pub standings: Standings,
    pub runs: usize,
    pub failed_runs: usize,
    /// How many runs have neither a value of the objective nor a status.
    pub unmeasured_runs: usize,
    pub algorithms: foldhash::HashSet<String>,
}

impl Tally {
    /// Converts the run's shares, holds it to its cutoff, and counts it.
    #[inline]
    pub fn pass(&mut self, run: &mut Run<'_>) {
        for share in &mut self.shares {
            if let Some((_, value)) = run.metrics.iter_mut().find(|(name, _)| *name == share.metric) {
                *value = share.convert(*value);
            }
        }
        let metric =
            |wanted: &str| run.metrics.iter().find_map(|&(name, value)| (name == wanted).then_some(value));
        let runtime = run.runtime.or_else(|| metric(RUNTIME));
        let value = if self.objective == RUNTIME { runtime } else { metric(&self.objective) };
        let cutoff = run.cutoff.or(self.default_cutoff);
        if let (None, Some(runtime), Some(cutoff)) = (run.status, runtime, cutoff)
            && cutoff > 0.0
            && (runtime > cutoff || runtime == cutoff && !self.has_statuses)
        {
            self.overruns += 1;
            run.status = self.is_timed.then_some(TIMEOUT);
        }
        if !self.algorithms.contains(run.algorithm) {
            self.algorithms.insert(run.algorithm.into());
        }
        self.runs += 1;
        let value = value.filter(|value| !value.is_nan());
        let is_unmeasured = value.is_none() && run.status.is_none();
        self.unmeasured_runs += usize::from(is_unmeasured);
        if !run.is_inapplicable() && !is_unmeasured {
            self.failed_runs += usize::from(run.status.is_some());
            let score = match (value.filter(|_| run.status.is_none()), cutoff) {
                (Some(value), _) => Score::Value(value),
                (None, Some(cutoff)) if self.objective == RUNTIME => Score::Penalty(10.0 * cutoff),
                (None, _) => Score::Worst,
            };
            self.standings.add(run.problem, run.algorithm, &score);
        }
    }
}
