//! A portfolio of complementary algorithms that adapts to the trials so far.
//!
//! The stored problems are weighted by how much they resemble the new one, in features and in the results
//! of its trials. Each step takes the algorithm that most improves on each stored problem's own best among
//! those tried, so near-copies of a tried algorithm gain nothing.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::random::seeded;

use super::durations::Durations;
use super::regrets::Regrets;
use super::similarity::Similarity;
use super::{PLANNED_AHEAD, PlanQuery, PlannedTrial};
use crate::forest::sample;
use crate::sparse::Sparse;
use crate::{Eligible, HeadToHead, RuntimeModel, Settings, Totals, TrainingSet};

/// A larger store is sampled, since each step reads every result.
const MOST_RESULTS: usize = 2_000_000;
const MOST_PROBLEMS: usize = 10_000;

/// Plans among the stored algorithms, each known only by its own results.
#[derive(Debug)]
pub struct NamePlanner {
    similarity: Similarity,
    regrets: Regrets,
    runtimes: Sparse<f64>,
    mean_runtimes: Vec<f64>,
    runtime_model: Option<RuntimeModel>,
    /// Head to head, or else from lone runs; NaN for an algorithm that never ran.
    mean_costs: Vec<f64>,
}

impl NamePlanner {
    pub fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        control.check()?;
        let ranked = training.ranked_rows();
        let results: usize = ranked.iter().map(|&row| training.values.row(row).cells().len()).sum();
        let results_per_problem = (results / ranked.len().max(1)).max(1);
        let most = (MOST_RESULTS / results_per_problem).clamp(500, MOST_PROBLEMS);
        let rows = sample(ranked, most, &mut seeded(settings.seed, 0));

        let cost_factor = training.cost_factor();
        let mut costs = Sparse::new(training.algorithm_count());
        for &row in &rows {
            let values = training.values.row(row).known();
            costs.push_entries(values.map(|(algorithm, value)| (algorithm, cost_factor * value)));
        }
        Ok(Self {
            similarity: Similarity::fit(training, &rows, &costs, settings, control)?,
            regrets: Regrets::new(&costs),
            runtimes: training.runtimes.select_rows(&rows),
            mean_runtimes: training.runtimes.column_means(),
            runtime_model: RuntimeModel::fit(training),
            mean_costs: mean_costs(training),
        })
    }

    /// Up to `steps` trials, eligible and not yet made, whose expected seconds together fit in the budget.
    ///
    /// An algorithm whose runtime is unknown counts as taking the mean time of the others.
    pub fn plan(&self, query: PlanQuery<'_>, steps: usize, budget_seconds: Option<f64>) -> Vec<PlannedTrial> {
        let PlanQuery { features, eligible, known } = query;
        let weights = self.similarity.weights(features, known);
        let by_size = features.and_then(|features| self.runtime_model.as_ref()?.predict(features));
        let durations = match by_size {
            Some(estimates) => Durations::by_size(&estimates, known),
            None => Durations::without_margin(self.expected_seconds(&weights)),
        };
        let prices = durations.prices();

        let mut search = GreedySearch::new(self, &weights, eligible);
        for trial in known {
            search.mark_tried(trial.algorithm, trial.value.is_some());
        }
        let mut plan = Vec::new();
        let mut left = budget_seconds.unwrap_or(f64::INFINITY);
        while plan.len() < steps {
            let fair_price = left / (steps - plan.len()).min(PLANNED_AHEAD) as f64;
            let Some(algorithm) = search.best(&prices, left, fair_price) else { break };
            left -= prices[algorithm];
            search.mark_tried(algorithm, true);
            plan.push(PlannedTrial { algorithm, expected_seconds: durations.expected[algorithm] });
        }
        plan
    }

    pub fn knows_runtimes(&self) -> bool {
        self.mean_runtimes.iter().any(|seconds| !seconds.is_nan())
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let by_algorithm = size_of_val(&*self.mean_runtimes) + size_of_val(&*self.mean_costs);
        self.similarity.bytes()
            + self.regrets.bytes()
            + self.runtimes.bytes()
            + by_algorithm
            + self.runtime_model.as_ref().map_or(0, RuntimeModel::bytes)
    }

    fn expected_seconds(&self, weights: &[f32]) -> Vec<f64> {
        let mut sums = vec![0.0; self.mean_runtimes.len()];
        let mut known_weights = sums.clone();
        for (runtimes, &weight) in self.runtimes.rows().zip(weights) {
            for (algorithm, seconds) in runtimes.known() {
                sums[algorithm] += f64::from(weight) * seconds;
                known_weights[algorithm] += f64::from(weight);
            }
        }
        let mut seconds = self.mean_runtimes.clone();
        for algorithm in (0..seconds.len()).filter(|&algorithm| known_weights[algorithm] > 0.0) {
            seconds[algorithm] = (sums[algorithm] / known_weights[algorithm]).min(f64::MAX);
        }
        seconds
    }
}

fn mean_costs(training: &TrainingSet) -> Vec<f64> {
    let compared = HeadToHead::new(training).mean_values();
    let lone_rows =
        (0..training.problem_count()).filter(|&row| training.values.row(row).known().count() == 1);
    let lone = Totals::of(training, lone_rows).mean_values();
    let cost =
        |(compared, lone): (f64, f64)| training.cost_sign() * if compared.is_nan() { lone } else { compared };
    compared.into_iter().zip(lone).map(cost).collect()
}

/// The state of one plan.
struct GreedySearch<'a> {
    planner: &'a NamePlanner,
    weights: &'a [f32],
    /// Whether each algorithm is eligible and untried.
    is_open: Vec<bool>,
    /// Each stored problem's least regret among the algorithms tried; its greatest before any is.
    reached: Vec<f32>,
    /// What each algorithm would gain as the first trial.
    first_gains: Vec<f32>,
}

/// Orders the candidates for a trial, field by field. The greatest is taken.
#[derive(PartialEq, PartialOrd)]
struct Priority {
    has_run: bool,
    gain_for_price: f64,
    first_gain: f32,
    negated_cost: f64,
}

impl<'a> GreedySearch<'a> {
    fn new(planner: &'a NamePlanner, weights: &'a [f32], eligible: &Eligible) -> Self {
        let reached = planner.regrets.worst.clone();
        let first_gains = planner.regrets.gains(&reached, weights);
        let is_open = (0..first_gains.len()).map(|algorithm| eligible.contains(algorithm)).collect();
        Self { planner, weights, is_open, reached, first_gains }
    }

    /// A failed trial gave no result to fall back on, so the algorithms like it are still worth trying.
    fn mark_tried(&mut self, algorithm: usize, succeeded: bool) {
        self.is_open[algorithm] = false;
        if succeeded {
            for (row, reached) in self.reached.iter_mut().enumerate() {
                *reached = reached.min(self.planner.regrets.get(row, algorithm));
            }
        }
    }

    /// The greatest gain among what is affordable; a price above the fair one lowers a gain in proportion.
    fn best(&self, prices: &[f64], left: f64, fair_price: f64) -> Option<usize> {
        let gains = self.planner.regrets.gains(&self.reached, self.weights);
        let priority = |algorithm: usize| Priority {
            has_run: !self.planner.mean_costs[algorithm].is_nan(),
            gain_for_price: f64::from(gains[algorithm]) / (prices[algorithm] / fair_price).max(1.0),
            first_gain: self.first_gains[algorithm],
            negated_cost: -self.planner.mean_costs[algorithm],
        };
        let open =
            (0..prices.len()).filter(|&algorithm| self.is_open[algorithm] && prices[algorithm] <= left);
        open.reduce(|best, algorithm| if priority(algorithm) > priority(best) { algorithm } else { best })
    }
}
