//! Stored records in the words that a user would give them in.

use whichalgo_core::algorithm::{Algorithm, Configuration, FeatureStep};
use whichalgo_core::facts::{Problem, Run};

use crate::store::{Catalog, Facts, RunLog, StepDefinition};

/// The details are left out.
pub(super) fn named_facts<'a>(name: &'a str, facts: &'a Facts, catalog: &'a Catalog) -> Problem<'a> {
    let algorithm = |id: &u32| catalog.algorithms.name(*id);
    let step = |id: &u32| catalog.steps.name(*id);
    let feature = |(id, value)| (catalog.features.name(id), facts.feature_value(catalog, id, value));
    let embedder =
        |id: &u32| Some((catalog.features.name(*id), catalog.vectors.get(id)?.embedder.as_deref()?));
    let tag = |(key, value): (&u32, &'a String)| (catalog.problem_tags.name(*key), value.as_str());
    let pair = |((first, second), share): (&(u32, u32), &f64)| (algorithm(first), algorithm(second), *share);
    Problem {
        tags: facts.tags.iter().map(tag).collect(),
        features: facts.features.iter().map(feature).collect(),
        embedders: facts.vectors.keys().filter_map(embedder).collect(),
        labels: facts.labels.iter().map(|(id, &label)| (algorithm(id), label)).collect(),
        ranks: facts.ranks.iter().map(|(id, &rank)| (algorithm(id), rank)).collect(),
        disagreements: facts.disagreements.iter().map(pair).collect(),
        step_costs: facts.step_costs.iter().map(|(id, &seconds)| (step(id), seconds)).collect(),
        step_statuses: facts.step_statuses.iter().map(|(id, status)| (step(id), status.as_str())).collect(),
        ..Problem::new(name)
    }
}

pub(super) fn named_run<'a>(
    problem: &'a str,
    log: &RunLog,
    position: usize,
    catalog: &'a Catalog,
) -> Run<'a> {
    let row = &log.rows[position];
    let notes = row.notes();
    // A row may have cleared a metric that the store has forgotten since.
    let scores = log.named_scores(position).map(|(id, score)| (catalog.metrics.name(id), score));
    Run {
        problem,
        algorithm: catalog.algorithms.name(row.algorithm),
        repetition: row.repetition,
        fold: row.fold,
        metrics: scores.filter(|(metric, _)| !metric.is_empty()).collect(),
        runtime: row.runtime,
        cutoff: notes.cutoff,
        status: notes.failure.map(|word| catalog.words.name(word)),
        version: notes.version.map(|word| catalog.words.name(word)),
        choice_probability: notes.choice_probability,
    }
}

pub(super) fn named_algorithm<'a>(name: &'a str, configuration: &'a Configuration) -> Algorithm<'a> {
    let parameters = configuration.parameters.iter().map(|(name, value)| (name.as_str(), value.clone()));
    Algorithm { name, family: configuration.family.as_deref(), parameters: parameters.collect() }
}

pub(super) fn named_step(definition: &StepDefinition) -> FeatureStep<'_> {
    FeatureStep::new(&definition.name)
        .requires(definition.requires.iter().map(String::as_str))
        .provides(definition.provides.iter().map(String::as_str))
        .is_default(definition.is_default)
}
