//! The last steps of every run on its way in.

use foldhash::HashMap;
use whichalgo_core::error::Result;
use whichalgo_core::facts::Run;
use whichalgo_core::objective::RUNTIME;

use super::ranking::{Score, Standings};
use super::shares::Share;
use super::spelling::Spellings;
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
    pub spellings: Option<Spellings>,
    /// How many runs took longer than their cutoff without a status that says so.
    pub overruns: usize,
    pub standings: Standings,
    runs: usize,
    failed_runs: usize,
    /// By an algorithm's name in the table, the name that it is stored under.
    stored_names: HashMap<String, String>,
}

impl Tally {
    pub fn new(objective: &str) -> Self {
        Self { objective: objective.into(), ..Self::default() }
    }

    /// Converts the run's shares, holds it to its cutoff, counts it, and passes it on under its stored name.
    #[inline]
    pub fn pass(&mut self, run: &mut Run<'_>, store: impl FnOnce(&Run<'_>) -> Result<()>) -> Result<()> {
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
        if !self.has_runs_of(run.algorithm) {
            let respelled = self.spellings.as_mut().and_then(|spellings| spellings.respell(run.algorithm));
            self.stored_names.insert(run.algorithm.into(), respelled.unwrap_or_else(|| run.algorithm.into()));
        }
        let name = &self.stored_names[run.algorithm];
        self.runs += 1;
        if !run.is_inapplicable() {
            self.failed_runs += usize::from(run.status.is_some());
            let score = match (value.filter(|value| !value.is_nan() && run.status.is_none()), cutoff) {
                (Some(value), _) => Score::Value(value),
                (None, Some(cutoff)) if self.objective == RUNTIME => Score::Penalty(10.0 * cutoff),
                (None, _) => Score::Worst,
            };
            self.standings.add(run.problem, name, &score);
        }
        if name == run.algorithm { store(run) } else { store(&Run { algorithm: name, ..run.clone() }) }
    }

    /// The name that an algorithm of the table is stored under.
    pub fn stored_name<'a>(&'a self, algorithm: &'a str) -> &'a str {
        self.stored_names.get(algorithm).map_or(algorithm, String::as_str)
    }

    pub fn has_runs_of(&self, algorithm: &str) -> bool {
        self.stored_names.contains_key(algorithm)
    }

    pub fn run_count(&self) -> usize {
        self.runs
    }

    pub fn has_only_failures(&self) -> bool {
        self.failed_runs > 0 && self.failed_runs == self.runs
    }

    /// The names that its algorithms are stored under. One may come twice.
    pub fn algorithms(&self) -> impl Iterator<Item = &str> {
        self.stored_names.values().map(String::as_str)
    }
}
