//! Whether a large model gains more over the small one than its picks cost.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::{mean, standard_deviation};

use super::{CostTable, FittedTree, Loss};
use crate::{Model, ModelSpec, TrainingSet};

/// No further fold is trained once the lead is this many standard errors, or this many problems are scored.
const CLEAR_LEAD: f64 = 2.0;
const FEWEST_PROBLEMS: usize = 100;
const ENOUGH_PROBLEMS: usize = 2_000;
/// Per tree of a forest on a desktop processor: one level, and one of a problem's results.
const STEP_SECONDS: f64 = 20e-9;
const RESULT_SECONDS: f64 = 5e-9;

impl FittedTree {
    /// Sets the two against each other on held-out groups, where the values are seconds. The large model is charged
    /// the time that its size implies, so the answer is the same on every machine.
    pub fn is_outdone_by(
        &self,
        large: &ModelSpec,
        table: &CostTable,
        training: &TrainingSet,
        control: &Control,
    ) -> Result<bool> {
        // Estimated costs share the tree's errors. Against them the large model gets the benefit of the doubt.
        let can_score_large =
            2 * (0..table.row_count()).filter(|&row| table.is_compared(row)).count() > table.row_count();
        let overhead = pick_seconds(large, training);
        let mut gains = Vec::new();
        for fold in 0..self.fold_trees.len() {
            let (held_out, rest): (Vec<usize>, Vec<usize>) =
                (0..table.row_count()).partition(|&row| self.folds[row] == fold);
            let problems: Vec<usize> = rest.iter().map(|&row| table.problems[row]).collect();
            let model = Model::fit(large, &training.subset(&problems), control)?;
            let gain = |&row: &usize| {
                let of_small =
                    table.regret_in_order(row, self.tree_without(row).order(table.features.row(row)));
                let of_large = match can_score_large {
                    true => table.regret_in_order(row, large_order(&model, table.features.row(row))),
                    false => 0.0,
                };
                table.loss_with(row, of_small, 0.0) - table.loss_with(row, of_large, overhead)
            };
            gains.extend(held_out.iter().par_map(16, gain));
            if is_settled(&gains) {
                break;
            }
        }
        Ok(mean(gains) > 0.0)
    }
}

/// What a pick by `auto` takes: a walk down every tree, and a visit to each result in the leaves that it ends in.
pub fn pick_seconds(large: &ModelSpec, training: &TrainingSet) -> f64 {
    let problems = training.problem_count().max(2);
    let results_per_problem = training.values.cells().len() as f64 / problems as f64;
    let per_tree = STEP_SECONDS * libm::log2(problems as f64) + RESULT_SECONDS * results_per_problem;
    crate::methods::auto_tree_count(problems, &large.settings) as f64 * per_tree
}

fn large_order(model: &Model, features: &[f64]) -> impl Iterator<Item = usize> {
    let prediction = model.predict(features);
    std::iter::once(prediction.pick).chain(prediction.order())
}

fn is_settled(gains: &[f64]) -> bool {
    let standard_error = standard_deviation(gains) / (gains.len() as f64).sqrt();
    let is_clear = mean(gains.iter().copied()).abs() > CLEAR_LEAD * standard_error;
    gains.len() >= ENOUGH_PROBLEMS || (is_clear && gains.len() >= FEWEST_PROBLEMS)
}

impl CostTable {
    /// The regret of the first algorithm in an order that applies.
    fn regret_in_order(&self, row: usize, mut order: impl Iterator<Item = usize>) -> f64 {
        let pick = order.find(|&algorithm| self.applies(row, algorithm));
        self.unit * pick.map_or(self.penalty, |pick| self.costs.row(row)[pick].into())
    }

    /// The loss of a pick with this regret that takes `overhead` seconds itself.
    fn loss_with(&self, row: usize, regret: f64, overhead: f64) -> f64 {
        match self.loss {
            Loss::Slowdown => regret + libm::log1p(overhead / libm::exp(self.bests[row] + regret)),
            Loss::Regret => regret + overhead,
        }
    }
}
