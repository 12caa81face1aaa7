//! From one problem's runs to each algorithm's value, rank and label.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::{FailureScore, LabelTest};
use whichalgo_core::stats::friedman::Friedman;
use whichalgo_core::stats::parametric::dunnett_against;
use whichalgo_core::stats::ranks::{average_ranks, rank_by_key, round_for_ranking};
use whichalgo_core::stats::summary::mean;

use super::arr::{adjusted_ratios, require_few_algorithms};
use super::{ColumnIndex, Goal};
use crate::store::RunLog;

/// A test needs this many blocks.
const TESTABLE: usize = 5;

/// How one algorithm did on one problem. NaN is unknown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub algorithm: u32,
    pub value: f64,
    pub rank: f64,
    pub appropriate: Option<bool>,
    /// Mean seconds.
    pub runtime: f64,
    pub runs: u32,
    pub failures: u32,
    /// The mean rank within blocks and the p-value, where a test covers the algorithm.
    pub tested: Option<(f64, f64)>,
}

/// The standings of the algorithms that ran, in the order of their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Standings {
    pub standings: Vec<Standing>,
    /// Friedman's statistic and its p-value.
    pub friedman: Option<(f64, f64)>,
    /// Whether the labels come from ANOVA and Dunnett's test.
    pub parametric: bool,
    /// The longest cutoff of any run.
    pub cutoff: Option<f64>,
}

#[derive(Clone, Copy)]
struct ScoredRun {
    column: u32,
    block: (u32, u32),
    /// NaN where the run failed.
    score: f64,
    seconds: f64,
    cutoff: Option<f64>,
}

/// The runs that say something about the goal's metric, by algorithm and block.
fn scored_runs(log: &RunLog, goal: &Goal, algorithms: &ColumnIndex) -> Vec<ScoredRun> {
    let log = log.effective();
    let longest_cutoff = log.rows.iter().filter_map(|row| row.notes().cutoff).fold(f64::NAN, f64::max);
    let mut runs = Vec::with_capacity(log.rows.len());
    let mut unmeasured = BTreeSet::new();
    for (position, (row, current)) in log.rows.iter().zip(log.is_current(&goal.versions)).enumerate() {
        let Some(column) = algorithms.column(row.algorithm).filter(|_| current) else { continue };
        let column = column as u32;
        let notes = row.notes();
        let seconds = row.runtime.unwrap_or(f64::NAN);
        // Its runtime is only a lower bound, unless it had all the time that any run has.
        let is_stopped = notes.failure.is_some_and(|status| goal.stopped_statuses.contains(&status));
        let had_all_the_time = seconds >= longest_cutoff;
        let is_inapplicable =
            notes.failure.is_some_and(|status| goal.inapplicable_statuses.contains(&status));
        if is_inapplicable || is_stopped && !had_all_the_time {
            continue;
        }
        let failure = notes.failure.filter(|_| !goal.is_cost);
        let score = match (failure, goal.metric) {
            (Some(_), _) => f64::NAN,
            (None, Some(metric)) => log.score(position, metric),
            (None, None) => seconds,
        };
        if failure.is_none() && score.is_nan() {
            unmeasured.insert(column);
            continue;
        }
        runs.push(ScoredRun {
            column,
            block: (row.repetition, row.fold),
            score,
            seconds,
            cutoff: notes.cutoff,
        });
    }
    // An algorithm whose successes all went unmeasured is unknown, and not one that always fails.
    for run in runs.iter().filter(|run| !run.score.is_nan()) {
        unmeasured.remove(&run.column);
    }
    runs.retain(|run| !unmeasured.contains(&run.column));
    runs.sort_unstable_by_key(|run| (run.column, run.block));
    runs
}

/// For each of the problem's standings, the scores of its runs that did not fail.
#[cfg(feature = "report")]
pub(crate) fn successful_scores(log: &RunLog, goal: &Goal, algorithms: &ColumnIndex) -> Vec<Vec<f64>> {
    let scores =
        |runs: &[ScoredRun]| runs.iter().map(|run| run.score).filter(|score| !score.is_nan()).collect();
    scored_runs(log, goal, algorithms).chunk_by(|a, b| a.column == b.column).map(scores).collect()
}

/// Whether the runs of two algorithms can be compared under the goal.
pub(super) fn has_rivals(log: &RunLog, goal: &Goal, algorithms: &ColumnIndex) -> bool {
    let runs = scored_runs(log, goal, algorithms);
    runs.iter().any(|run| run.column != runs[0].column)
}

fn require_scores_and_times(runs: &[ScoredRun], algorithms: &ColumnIndex) -> Result<()> {
    let is_unfit = |run: &&ScoredRun| run.score < 0.0 || !run.score.is_nan() && run.seconds.is_nan();
    let Some(run) = runs.iter().find(is_unfit) else { return Ok(()) };
    let lack = if run.score < 0.0 { "a negative score" } else { "no runtime" };
    let algorithm = &algorithms.names[run.column as usize];
    bail!(message![
        "a time weight needs runtimes and scores of 0 or more, but a run of {algorithm:?} \
             has {lack}; use ",
        setting("time_weight").to(0)
    ]);
}

fn summarise(runs: &[ScoredRun], goal: &Goal, worst: f64, algorithms: &ColumnIndex) -> Standing {
    let counted = |run: &ScoredRun| match (goal.failure_score, run.cutoff) {
        _ if !run.score.is_nan() => run.score,
        (FailureScore::Value(score), _) => score,
        (FailureScore::Par10, Some(cutoff)) => 10.0 * cutoff,
        _ => worst,
    };
    Standing {
        algorithm: algorithms.ids[runs[0].column as usize],
        value: mean(runs.iter().map(counted)).clamp(f64::MIN, f64::MAX),
        rank: f64::NAN,
        appropriate: None,
        runtime: mean(runs.iter().map(|run| run.seconds)),
        runs: runs.len() as u32,
        failures: runs.iter().filter(|run| run.score.is_nan()).count() as u32,
        tested: None,
    }
}

impl Standing {
    pub fn failed_share(&self) -> f64 {
        f64::from(self.failures) / f64::from(self.runs)
    }

    fn always_failed(&self) -> bool {
        self.failures == self.runs
    }

    /// Lower is better.
    fn cost(&self, goal: &Goal) -> f64 {
        if self.always_failed() { f64::INFINITY } else { round_for_ranking(goal.cost_sign() * self.value) }
    }
}

impl Standings {
    pub fn from_runs(log: &RunLog, goal: &Goal, algorithms: &ColumnIndex) -> Result<Self> {
        let runs = scored_runs(log, goal, algorithms);
        let by_algorithm: Vec<&[ScoredRun]> = runs.chunk_by(|a, b| a.column == b.column).collect();
        let sign = goal.cost_sign();
        let worst = sign * runs.iter().map(|run| sign * run.score).fold(f64::NAN, f64::max);
        let standings = by_algorithm.iter().map(|runs| summarise(runs, goal, worst, algorithms)).collect();
        let cutoff = runs.iter().filter_map(|run| run.cutoff).reduce(f64::max);
        let mut derived = Self { standings, cutoff, ..Self::default() };
        if goal.time_weight > 0.0 {
            require_scores_and_times(&runs, algorithms)?;
            require_few_algorithms(derived.standings.len())?;
            derived.weigh_time(goal.time_weight);
        }
        if derived.standings.len() > 1 {
            derived.rank_and_label_by_value(goal);
            derived.label_by_test(&by_algorithm, goal);
            let any_succeeded = derived.standings.iter().any(|standing| !standing.always_failed());
            for standing in derived.standings.iter_mut().filter(|standing| standing.always_failed()) {
                standing.appropriate = Some(!any_succeeded);
            }
        }
        Ok(derived)
    }

    /// Whether some label rests on the tolerance.
    pub fn lacks_a_test(&self) -> bool {
        self.standings.iter().any(|standing| standing.appropriate.is_some() && standing.tested.is_none())
    }

    fn weigh_time(&mut self, time_weight: f64) {
        let slowest = self.standings.iter().map(|standing| standing.runtime).fold(0.0, f64::max);
        let scores: Vec<f64> = self.standings.iter().map(|standing| standing.value).collect();
        let seconds: Vec<f64> = self.standings.iter().map(|standing| standing.runtime.min(slowest)).collect();
        for (standing, ratio) in
            self.standings.iter_mut().zip(adjusted_ratios(&scores, &seconds, time_weight))
        {
            standing.value = ratio;
        }
    }

    fn rank_and_label_by_value(&mut self, goal: &Goal) {
        let costs: Vec<f64> = self.standings.iter().map(|standing| standing.cost(goal)).collect();
        let best = costs.iter().copied().fold(f64::INFINITY, f64::min);
        let within = round_for_ranking(best + goal.tolerance * best.abs());
        // Equal values are ordered by fewer failures.
        let failures = self
            .standings
            .iter()
            .map(|standing| if standing.always_failed() { 0 } else { standing.failures });
        let ranks = rank_by_key(costs.len(), costs.iter().copied().zip(failures).zip(0..).collect());
        for (position, standing) in self.standings.iter_mut().enumerate() {
            standing.appropriate = Some(costs[position] <= within);
            standing.rank = ranks[position];
        }
    }

    fn label_by_test(&mut self, by_algorithm: &[&[ScoredRun]], goal: &Goal) {
        let tested: Vec<usize> =
            (0..by_algorithm.len()).filter(|&at| by_algorithm[at].len() >= TESTABLE).collect();
        let blocks = shared_blocks(&tested.iter().map(|&at| by_algorithm[at]).collect::<Vec<_>>(), goal);
        if tested.len() < 2 || blocks.len() < TESTABLE {
            return;
        }
        let friedman = Friedman::test(tested.len(), blocks.iter().map(|costs| average_ranks(costs)));
        let key = |at: usize| (self.standings[tested[at]].cost(goal), friedman.mean_ranks[at]);
        let reference = (1..tested.len()).fold(0, |best, at| if key(at) < key(best) { at } else { best });
        let parametric =
            (goal.test == LabelTest::Anova).then(|| dunnett(&blocks, reference, goal.level)).flatten();
        self.parametric = parametric.is_some();
        let differ = self.parametric || friedman.p_value < goal.level;
        let p_values = parametric.unwrap_or_else(|| friedman.against(reference));
        for ((&at, p_value), &mean_rank) in tested.iter().zip(p_values).zip(&friedman.mean_ranks) {
            let worse = differ && p_value < goal.level;
            self.standings[at].appropriate = Some(!worse);
            self.standings[at].tested = Some((mean_rank, p_value));
        }
        self.friedman = Some((friedman.statistic, friedman.p_value));
    }
}

/// For each block that all these algorithms share, their costs; infinite where a run failed.
fn shared_blocks(algorithms: &[&[ScoredRun]], goal: &Goal) -> Vec<Vec<f64>> {
    let Some(first) = algorithms.first() else { return Vec::new() };
    first.iter().filter_map(|run| costs_in_block(run.block, algorithms, goal)).collect()
}

/// Nothing unless every algorithm has a run in that repetition and fold.
fn costs_in_block(block: (u32, u32), algorithms: &[&[ScoredRun]], goal: &Goal) -> Option<Vec<f64>> {
    let mut runs = Vec::with_capacity(algorithms.len());
    for own_runs in algorithms {
        let position = own_runs.binary_search_by_key(&block, |run| run.block).ok()?;
        runs.push(own_runs[position]);
    }
    let mut scores: Vec<f64> = runs.iter().map(|run| run.score).collect();
    if goal.time_weight > 0.0 {
        let seconds: Vec<f64> = runs.iter().map(|run| run.seconds).collect();
        scores = adjusted_ratios(&scores, &seconds, goal.time_weight);
    }
    let cost = |score: f64| if score.is_nan() { f64::INFINITY } else { goal.cost_sign() * score };
    Some(scores.into_iter().map(cost).collect())
}

/// Failed runs have no place in a normal sample, so they send the problem back to Friedman's test.
fn dunnett(blocks: &[Vec<f64>], reference: usize, level: f64) -> Option<Vec<f64>> {
    if blocks.iter().flatten().any(|cost| cost.is_infinite()) {
        return None;
    }
    // The test does not depend on the unit, and the squares of huge scores would overflow.
    let largest = blocks.iter().flatten().map(|cost| cost.abs()).fold(0.0, f64::max);
    let unit = if largest > 1e100 { largest } else { 1.0 };
    let samples: Vec<Vec<f64>> =
        (0..blocks[0].len()).map(|at| blocks.iter().map(|costs| -costs[at] / unit).collect()).collect();
    dunnett_against(&samples.iter().map(Vec::as_slice).collect::<Vec<_>>(), reference, level)
}
