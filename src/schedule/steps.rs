//! The store's feature steps, and what each feature must be paid with.

use std::collections::{BTreeMap, BTreeSet};

use super::learn::{StepGraph, StepNode};
use crate::store::Catalog;

/// The one step of a store that has a cost for all features together, and no steps.
const ALL_FEATURES: &str = "features";

#[derive(Clone, Debug)]
pub(super) struct FeatureSteps {
    /// In order.
    pub names: Vec<String>,
    pub graph: StepGraph,
}

/// What one step came to on one problem.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StepOutcome {
    /// 0 where none is recorded.
    pub seconds: f64,
    pub solves: bool,
}

impl FeatureSteps {
    /// The single step that stands for the problems' `feature_cost`.
    pub fn all_in_one(features: usize) -> Self {
        let steps = vec![StepNode { requires: Vec::new(), is_default: true }];
        let graph = StepGraph { steps, steps_of_feature: vec![vec![0]; features] };
        Self { names: vec![ALL_FEATURES.into()], graph }
    }

    /// The defined steps, and those that some problem has `recorded` a cost or status for.
    pub fn new(catalog: &Catalog, recorded: BTreeSet<&str>, features: &[String]) -> Self {
        let definitions = catalog.feature_steps();
        let mut names: BTreeSet<String> = recorded.into_iter().map(Into::into).collect();
        for definition in &definitions {
            names.insert(definition.name.clone());
            names.extend(definition.requires.iter().cloned());
        }
        let names: Vec<String> = names.into_iter().collect();
        let position = |name: &String| names.binary_search(name).expect("every step was collected");
        let mut steps = vec![StepNode { requires: Vec::new(), is_default: true }; names.len()];
        let mut providers = BTreeMap::<&str, Vec<usize>>::new();
        let mut explained = BTreeSet::new();
        for definition in &definitions {
            let step = position(&definition.name);
            let requires: Vec<usize> = definition.requires.iter().map(position).collect();
            explained.extend(requires.iter().copied());
            steps[step] = StepNode { requires, is_default: definition.is_default };
            for feature in catalog.features.respell(definition.provides.iter().map(String::as_str)) {
                providers.entry(feature).or_default().push(step);
                explained.insert(step);
            }
        }
        // A step that is not known to give anything is taken to give the features that no step claims.
        let unexplained: Vec<usize> = (0..names.len()).filter(|step| !explained.contains(step)).collect();
        let steps_of = |feature: &String| providers.get(feature.as_str()).unwrap_or(&unexplained).clone();
        let graph = StepGraph { steps, steps_of_feature: features.iter().map(steps_of).collect() };
        Self { names, graph }
    }
}
