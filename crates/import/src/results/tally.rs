//! The last steps of every run on its way in, and the means that the reading shows.

use std::cmp::Ordering;

use foldhash::HashMap;
use whichalgo_core::error::Result;
use whichalgo_core::facts::{Direction, Run};
use whichalgo_core::objective::RUNTIME;

use super::shares::Share;
use super::spelling::Spellings;
use super::statuses::TIMEOUT;
use crate::reading::AlgorithmMean;

/// One algorithm's runs in the table.
#[derive(Default)]
struct Totals {
    /// The name that it is stored under.
    name: String,
    /// The mean of the successful runs.
    mean: f64,
    successes: usize,
    /// Ten cutoffs for each failed run that has one, where the objective is the runtime.
    penalties: f64,
    penalised: usize,
    other_failures: usize,
}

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
    failed_runs: usize,
    inapplicable_runs: usize,
    totals: Vec<Totals>,
    /// By the name in the table.
    positions: HashMap<String, usize>,
    lowest: f64,
    highest: f64,
}

impl Tally {
    pub fn new(objective: &str) -> Self {
        Self {
            objective: objective.into(),
            is_timed: false,
            has_statuses: false,
            default_cutoff: None,
            shares: Vec::new(),
            spellings: None,
            overruns: 0,
            failed_runs: 0,
            inapplicable_runs: 0,
            totals: Vec::new(),
            positions: HashMap::default(),
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
        }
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
        let position = self.position(run.algorithm);
        if run.is_inapplicable() {
            self.inapplicable_runs += 1;
        } else {
            self.failed_runs += usize::from(run.status.is_some());
            self.count(position, value.filter(|value| !value.is_nan() && run.status.is_none()), cutoff);
        }
        let name = &self.totals[position].name;
        if name == run.algorithm { store(run) } else { store(&Run { algorithm: name, ..run.clone() }) }
    }

    /// The name that an algorithm of the table is stored under.
    pub fn stored_name<'a>(&'a self, algorithm: &'a str) -> &'a str {
        self.positions.get(algorithm).map_or(algorithm, |&position| &self.totals[position].name)
    }

    pub fn has_runs_of(&self, algorithm: &str) -> bool {
        self.positions.contains_key(algorithm)
    }

    fn position(&mut self, algorithm: &str) -> usize {
        if let Some(&position) = self.positions.get(algorithm) {
            return position;
        }
        let respelled = self.spellings.as_mut().and_then(|spellings| spellings.respell(algorithm));
        let name = respelled.unwrap_or_else(|| algorithm.into());
        let position = *self.positions.entry(name.clone()).or_insert(self.totals.len());
        if position == self.totals.len() {
            self.totals.push(Totals { name, ..Totals::default() });
        }
        self.positions.insert(algorithm.into(), position);
        position
    }

    fn count(&mut self, position: usize, value: Option<f64>, cutoff: Option<f64>) {
        let totals = &mut self.totals[position];
        match (value, cutoff) {
            (Some(value), _) => {
                totals.successes += 1;
                let weight = 1.0 / totals.successes as f64;
                totals.mean = totals.mean * (1.0 - weight) + value * weight;
                self.lowest = self.lowest.min(value);
                self.highest = self.highest.max(value);
            }
            (None, Some(cutoff)) if self.objective == RUNTIME => {
                totals.penalties += 10.0 * cutoff;
                totals.penalised += 1;
            }
            (None, _) => totals.other_failures += 1,
        }
    }

    pub fn run_count(&self) -> usize {
        self.totals.iter().map(Totals::runs).sum::<usize>() + self.inapplicable_runs
    }

    pub fn has_only_failures(&self) -> bool {
        self.failed_runs > 0 && self.failed_runs == self.run_count()
    }

    pub fn algorithm_count(&self) -> usize {
        self.totals.len()
    }

    /// The algorithms by their mean, best first; none where no run has a value.
    pub fn ranking(&self, direction: Direction) -> Vec<AlgorithmMean> {
        let worst = if direction == Direction::Maximize { self.lowest } else { self.highest };
        let ranked = self.totals.iter().filter(|totals| worst.is_finite() && totals.runs() > 0);
        let mut ranking: Vec<AlgorithmMean> = ranked.map(|totals| totals.mean_with(worst)).collect();
        let sign = if direction == Direction::Maximize { -1.0 } else { 1.0 };
        ranking.sort_by(|a, b| {
            let by_mean = (sign * a.mean).total_cmp(&(sign * b.mean));
            // A quick failure would otherwise pass for a good time.
            let by_failures = if self.is_timed {
                (a.failures * b.runs).cmp(&(b.failures * a.runs))
            } else {
                Ordering::Equal
            };
            by_failures
                .then(by_mean)
                .then(a.failures.cmp(&b.failures))
                .then_with(|| a.algorithm.cmp(&b.algorithm))
        });
        ranking
    }
}

impl Totals {
    fn runs(&self) -> usize {
        self.successes + self.penalised + self.other_failures
    }

    fn mean_with(&self, worst: f64) -> AlgorithmMean {
        let runs = self.runs();
        let share = |count: usize| count as f64 / runs as f64;
        AlgorithmMean {
            algorithm: self.name.clone(),
            mean: self.mean * share(self.successes)
                + worst * share(self.other_failures)
                + self.penalties / runs as f64,
            runs,
            failures: runs - self.successes,
        }
    }
}
