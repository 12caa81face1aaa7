//! What problems and algorithms add to the catalog's counts.

use std::collections::BTreeSet;

use whichalgo_core::error::Result;
use whichalgo_core::names::Names;

use crate::store::{AlgorithmRecord, Catalog, RunSummary, StoredProblem, Tables, count_name};

/// The names that one problem uses, and its share of the other counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub exists: bool,
    pub runs: usize,
    algorithms: Vec<u32>,
    features: Vec<u32>,
    /// As pairs of a feature and a category. Overridden ones count, since taking an ingest back uncovers them.
    categories: BTreeSet<(u32, u32)>,
    metrics: Vec<u32>,
    tags: Vec<u32>,
    steps: Vec<u32>,
    extractor: Option<u32>,
    task: Option<String>,
    has_given: bool,
    pub fingerprint: Option<u32>,
}

fn distinct(ids: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut ids: Vec<u32> = ids.collect();
    // Equal ids usually come together, which leaves little to sort.
    ids.dedup();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn categories_of(problem: &StoredProblem, catalog: &Catalog) -> BTreeSet<(u32, u32)> {
    if catalog.categories.is_empty() {
        return BTreeSet::new();
    }
    problem.record.layers.iter().flat_map(|layer| layer.categories(catalog)).collect()
}

impl Usage {
    pub fn of(problem: &StoredProblem, catalog: &Catalog) -> Self {
        let facts = problem.record.facts();
        let ran = problem.runs.rows.iter().map(|row| row.algorithm);
        Self {
            exists: !problem.is_empty(),
            runs: problem.runs.effective().rows.len(),
            algorithms: distinct(ran.chain(facts.algorithms())),
            features: facts.features.iter().map(|(id, _)| id).collect(),
            categories: categories_of(problem, catalog),
            metrics: problem.runs.scored_metrics().collect(),
            tags: facts.tags.keys().copied().collect(),
            steps: distinct(facts.steps()),
            extractor: facts.extractor_version,
            task: facts.task.clone(),
            has_given: facts.has_given(),
            fingerprint: facts.features.fingerprint(),
        }
    }

    /// The same with the sealed rows that were not read, which make up `unread_runs` further runs.
    pub fn with_sealed(self, summary: &RunSummary, unread_runs: usize) -> Self {
        Self {
            exists: true,
            runs: self.runs + unread_runs,
            algorithms: distinct(self.algorithms.iter().copied().chain(summary.algorithms())),
            metrics: distinct(self.metrics.iter().chain(&summary.metrics).copied()),
            ..self
        }
    }

    /// Counts the problem in, with a `sign` of 1, or out, with -1.
    pub fn count(&self, catalog: &mut Catalog, sign: i64) {
        let add = |count: &mut u64, amount: usize| *count = count.saturating_add_signed(sign * amount as i64);
        add(&mut catalog.problem_count, self.exists.into());
        add(&mut catalog.run_count, self.runs);
        add(&mut catalog.given_count, self.has_given.into());
        if let Some(version) = self.extractor {
            add(catalog.extractors.entry(version).or_default(), 1);
        }
        if let Some(task) = &self.task {
            count_name(&mut catalog.tasks, task, sign);
        }
        let count_uses =
            |names: &mut Names, ids: &[u32]| ids.iter().for_each(|&id| names.count_use(id, sign));
        count_uses(&mut catalog.algorithms, &self.algorithms);
        count_uses(&mut catalog.features, &self.features);
        count_uses(&mut catalog.metrics, &self.metrics);
        count_uses(&mut catalog.problem_tags, &self.tags);
        count_uses(&mut catalog.steps, &self.steps);
        for &(feature, category) in &self.categories {
            catalog.categories.entry(feature).or_default().count_use(category, sign);
        }
    }
}

/// Counts an algorithm's family and parameters in, with a `sign` of 1, or out, with -1.
pub(super) fn count_configuration(
    catalog: &mut Catalog,
    algorithm: u32,
    record: &AlgorithmRecord,
    sign: i64,
) {
    if sign > 0 && !record.layers.is_empty() {
        catalog.described.insert(algorithm);
    } else {
        catalog.described.remove(&algorithm);
    }
    let layers = record.layers.iter().map(|layer| &layer.configuration);
    if let Some(family) = layers.clone().rev().find_map(|layer| layer.family.as_ref()) {
        count_name(&mut catalog.families, family, sign);
    }
    for parameter in BTreeSet::from_iter(layers.flat_map(|layer| layer.parameters.keys())) {
        count_name(&mut catalog.parameters, parameter, sign);
    }
}

/// Counts all families and parameters again, from their records.
pub(crate) fn recount_configurations(catalog: &mut Catalog, tables: &dyn Tables) -> Result<()> {
    catalog.families.clear();
    catalog.parameters.clear();
    for id in catalog.described.clone() {
        count_configuration(catalog, id, &tables.described_algorithm(id)?, 1);
    }
    Ok(())
}
