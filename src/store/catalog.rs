//! The one record that names and counts everything.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::names::Names;

use super::record::{Record, from_body, from_shorter_body, with_version};

/// The setting that names the default metric where the user chose none.
pub(crate) const SUGGESTED_METRIC: &str = "suggested-metric";

/// The parts of the default objective that were chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredObjective {
    /// Settings by name, such as `metric` and `time-weight`.
    pub settings: BTreeMap<String, String>,
}

impl StoredObjective {
    /// The default metric that the user chose, or else the one that the first results suggested.
    pub fn metric(&self) -> Option<&str> {
        self.settings.get("metric").or(self.settings.get(SUGGESTED_METRIC)).map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepDefinition {
    pub name: String,
    /// Names of steps, in order.
    pub requires: Vec<String>,
    /// Names of features, in order.
    pub provides: Vec<String>,
    pub is_default: bool,
}

/// What one ingest said about a feature step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepLayer {
    pub ingest: u32,
    pub definition: StepDefinition,
}

/// What all the vectors of one feature have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct VectorSpace {
    pub dimensions: usize,
    pub embedder: Option<String>,
}

/// A new field goes last, and must be empty in an older store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// Rises with every write that changes what the user stored.
    pub revision: u64,
    pub problem_count: u64,
    pub run_count: u64,
    pub next_problem: u32,
    pub last_ingest: u32,
    pub algorithms: Names,
    pub retired: BTreeSet<u32>,
    pub features: Names,
    pub metrics: Names,
    pub maximized: BTreeSet<u32>,
    /// Statuses and versions of runs.
    pub words: Names,
    pub problem_tags: Names,
    /// How many problems have features from each version of the extractor.
    pub extractors: BTreeMap<u32, u64>,
    /// How many problems have given labels or ranks.
    pub given_count: u64,
    pub objective: StoredObjective,
    /// Describes what the `targets` table was derived for.
    pub targets_key: String,
    /// The revision at which the stored index was built, where the store is large enough to have one.
    pub index_revision: Option<u64>,
    /// How many problems have each task.
    pub tasks: BTreeMap<String, u64>,
    /// The algorithms that have a family or parameters, whether or not they have run.
    pub described: BTreeSet<u32>,
    /// How many algorithms are of each family.
    pub families: BTreeMap<String, u64>,
    /// How many algorithms have each parameter.
    pub parameters: BTreeMap<String, u64>,
    /// A problem uses the steps for which it has a cost or a status.
    pub steps: Names,
    /// Oldest first. The last layer of a step defines it.
    pub step_layers: Vec<StepLayer>,
    /// By feature, for those that are no numbers. A problem's value of such a feature is its category's number.
    pub categories: BTreeMap<u32, Names>,
    /// By feature, for those that are vectors. A problem's value of such a feature is its vector's digest.
    pub vectors: BTreeMap<u32, VectorSpace>,
}

impl Catalog {
    /// The algorithms that may be recommended, in the order of their names.
    pub fn active_algorithms(&self) -> Vec<u32> {
        self.algorithms.in_use().into_iter().filter(|id| !self.retired.contains(id)).collect()
    }

    /// Whether the store holds anything about an algorithm, if only its parameters.
    pub fn knows_algorithm(&self, id: u32) -> bool {
        self.algorithms.uses(id) > 0 || self.described.contains(&id)
    }

    /// Those algorithms, in the order of their names.
    pub fn known_algorithms(&self) -> impl Iterator<Item = u32> {
        self.algorithms.by_name().filter(|&id| self.knows_algorithm(id))
    }

    /// A feature's categories in the order of their names; nothing for a number.
    pub fn sorted_categories(&self, feature: u32) -> Option<Vec<&str>> {
        let categories = self.categories.get(&feature)?;
        Some(categories.by_name().map(|id| categories.name(id)).collect())
    }

    /// Whether the same features have the same categories or are vectors, so that the columns of the index hold.
    pub fn has_feature_types_of(&self, other: &Self) -> bool {
        let mut features = self.categories.keys().chain(other.categories.keys());
        features.all(|&feature| self.sorted_categories(feature) == other.sorted_categories(feature))
            && self.vectors.keys().eq(other.vectors.keys())
    }

    /// A stored number, category or boolean as the user gave it.
    pub fn feature_value(&self, feature: u32, stored: f64) -> FeatureValue<'_> {
        match self.categories.get(&feature) {
            Some(categories) if !stored.is_nan() => {
                FeatureValue::Category(categories.name(stored as u32)).normalized()
            }
            _ => FeatureValue::Number(stored),
        }
    }

    pub fn direction(&self, metric: u32) -> Direction {
        if self.maximized.contains(&metric) { Direction::Maximize } else { Direction::Minimize }
    }

    /// The layer that defines a step.
    pub fn step_layer(&self, name: &str) -> Option<&StepLayer> {
        self.step_layers.iter().rfind(|layer| layer.definition.name == name)
    }

    /// Every feature step, in the order of the names. One that only has costs provides nothing.
    pub fn feature_steps(&self) -> Vec<StepDefinition> {
        let names = self.steps.by_name().map(|id| self.steps.name(id));
        let definition = |name: &str| match self.step_layer(name) {
            Some(layer) => layer.definition.clone(),
            None => {
                StepDefinition { name: name.into(), requires: vec![], provides: vec![], is_default: true }
            }
        };
        names.map(definition).collect()
    }

    /// A copy with every count of problems at zero, to count them again.
    pub fn uncounted(&self) -> Self {
        let mut blank = self.clone();
        blank.problem_count = 0;
        blank.run_count = 0;
        blank.given_count = 0;
        blank.extractors.clear();
        blank.tasks.clear();
        blank.algorithms.clear_counts();
        blank.features.clear_counts();
        blank.categories.values_mut().for_each(Names::clear_counts);
        blank.metrics.clear_counts();
        blank.problem_tags.clear_counts();
        blank.steps.clear_counts();
        blank
    }

    /// Frees the names that nothing uses, so that a removal leaves no trace.
    pub fn forget_unused(&mut self) {
        let defined_steps: BTreeSet<u32> =
            self.step_layers.iter().filter_map(|layer| self.steps.id(&layer.definition.name)).collect();
        self.steps.forget_unused(|id| defined_steps.contains(&id));
        self.algorithms.forget_unused(|id| self.described.contains(&id));
        self.features.forget_unused(|_| false);
        self.categories.values_mut().for_each(|categories| categories.forget_unused(|_| false));
        self.categories.retain(|_, categories| categories.by_name().next().is_some());
        self.vectors.retain(|&id, _| self.features.uses(id) > 0);
        self.metrics.forget_unused(|_| false);
        self.problem_tags.forget_unused(|_| false);
        self.retired.retain(|&id| !self.algorithms.name(id).is_empty());
        self.maximized.retain(|&id| self.metrics.uses(id) > 0);
        self.extractors.retain(|_, problems| *problems > 0);
        for counts in [&mut self.tasks, &mut self.families, &mut self.parameters] {
            counts.retain(|_, count| *count > 0);
        }
        let is_known = |metric: &str| metric == "runtime" || self.metrics.id(metric).is_some();
        let names_metric = |setting: &str| matches!(setting, "metric" | SUGGESTED_METRIC);
        self.objective.settings.retain(|setting, value| !names_metric(setting) || is_known(value));
    }
}

/// Changes the count of a name in one of the catalog's maps.
pub(crate) fn count_name(counts: &mut BTreeMap<String, u64>, name: &str, change: i64) {
    match counts.get_mut(name) {
        Some(count) => *count = count.saturating_add_signed(change),
        None => _ = counts.insert(name.into(), change.max(0) as u64),
    }
}

impl Record for Catalog {
    const NOUN: &str = "its catalog";
    const VERSION: u8 = 4;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(version: u8, body: &[u8]) -> Result<Self> {
        if version < Self::VERSION { from_shorter_body(body) } else { from_body(body) }
    }
}
