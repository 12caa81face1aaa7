//! The small model as a method.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use crate::small::{CostTable, FittedTree, SmallTree, USUAL_LEAVES};
use crate::{Learner, Prediction, Settings, TrainingSet};

impl Learner for SmallTree {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let table = CostTable::new(training, settings.seed, control)?;
        Ok(FittedTree::new(&table, USUAL_LEAVES, settings.seed, control)?.tree)
    }

    /// An algorithm's score is its place in the leaf's order.
    fn predict(&self, features: &[f64]) -> Prediction {
        let mut places = vec![f64::NAN; self.overall_order.len()];
        let mut place = 0.0;
        for algorithm in self.order(features) {
            if places[algorithm].is_nan() {
                place += 1.0;
                places[algorithm] = place;
            }
        }
        Prediction::lowest_first(places)
    }

    fn pick(&self, features: &[f64]) -> usize {
        self.leaf(features).pick()
    }
}
