//! Adding what is known about a problem.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::Problem;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::Field;
use whichalgo_core::vector::digest;

use super::categories::stored_value;
use super::cells::{CellMerger, MergeRule, StoredValue};
use super::checks::{NOT_NEGATIVE, SHARE, check_name, check_number};
use super::flush::flush;
use super::outcome::{MergeOutcome, Place};
use super::state::WriteState;
use super::{Changes, Counts, steps, vectors};
use crate::store::{Catalog, Cells, DETAILS, Detail, DetailValue, Facts, ProblemRecord};

/// Values held back before they are merged into the store: about 100 MB.
const BUFFERED: usize = 12 << 20;
const MOST_FEATURES: usize = 100_000;

pub(super) struct PendingLayer {
    pub problem: u32,
    pub place: Place,
    pub rule: MergeRule,
    pub facts: Facts,
}

#[derive(Default)]
pub(super) struct PendingFacts {
    pub layers: Vec<PendingLayer>,
    /// Their size, in units of one feature value.
    pub size: usize,
    /// The features of the last problem, which the next one usually names in the same order.
    recent_features: Vec<(String, u32)>,
    /// Features that were found to hold numbers when they were given a boolean.
    pub numeric_features: BTreeSet<u32>,
}

pub(super) fn add_problem(write: &mut WriteState<'_>, problem: &Problem<'_>) -> Result<()> {
    add_problem_with(write, problem, |detail| (detail.given)(problem))
}

/// The same, with the details from elsewhere.
pub(super) fn add_problem_with(
    write: &mut WriteState<'_>,
    problem: &Problem<'_>,
    details: impl Fn(&Detail) -> Option<DetailValue>,
) -> Result<()> {
    buffer_facts(write, problem, details).map_err(|error| match write.sources.place.source {
        0 => error.on_problem(problem.name),
        _ => write.sources.locate_here(error).about(Field::Problem, problem.name),
    })?;
    if write.pending_facts.size >= BUFFERED { flush(write) } else { write.control().check() }
}

fn buffer_facts(
    write: &mut WriteState<'_>,
    problem: &Problem<'_>,
    details: impl Fn(&Detail) -> Option<DetailValue>,
) -> Result<()> {
    let mut facts = Facts { ingest: write.ingests.current, ..Facts::default() };
    for detail in DETAILS {
        (detail.set)(&mut facts, checked_detail(detail, details(detail))?);
    }
    number_features(write, &problem.features, &mut facts)?;
    vectors::record_embedders(write, &problem.embedders)?;
    for &(key, value) in problem.tags.iter().filter(|(_, value)| !value.is_empty()) {
        check_name("tag", key)?;
        facts.tags.insert(write.catalog.problem_tags.intern(key), value.into());
    }
    number_given(write, problem, &mut facts)?;
    number_steps(write, problem, &mut facts)?;
    let id = write.problem_id(problem.name)?;
    let map_entries = facts.algorithms().count() + facts.steps().count();
    let coordinates: usize = facts.vectors.values().map(|vector| vector.len()).sum();
    write.pending_facts.size += 50 + facts.features.len() + coordinates + 4 * map_entries;
    let layer = PendingLayer { problem: id, place: write.sources.place, rule: write.merge_rule(), facts };
    write.pending_facts.layers.push(layer);
    Ok(())
}

fn number_given(write: &mut WriteState<'_>, problem: &Problem<'_>, facts: &mut Facts) -> Result<()> {
    for &(algorithm, label) in &problem.labels {
        facts.labels.insert(write.algorithm_id(algorithm)?, label);
    }
    for &(algorithm, rank) in problem.ranks.iter().filter(|(_, rank)| !rank.is_nan()) {
        check_number(format_args!("the rank of {algorithm:?}"), rank, NOT_NEGATIVE)?;
        facts.ranks.insert(write.algorithm_id(algorithm)?, rank);
    }
    for &(first, second, share) in problem.disagreements.iter().filter(|(.., share)| !share.is_nan()) {
        check_number(format_args!("the disagreement of {first:?} and {second:?}"), share, SHARE)?;
        let first = write.algorithm_id(first)?;
        let second = write.algorithm_id(second)?;
        if first != second {
            facts.disagreements.insert((first.min(second), first.max(second)), share);
        }
    }
    Ok(())
}

fn number_steps(write: &mut WriteState<'_>, problem: &Problem<'_>, facts: &mut Facts) -> Result<()> {
    for &(step, seconds) in problem.step_costs.iter().filter(|(_, seconds)| !seconds.is_nan()) {
        check_number(format_args!("the cost of the step {step:?}"), seconds, NOT_NEGATIVE)?;
        facts.step_costs.insert(steps::step_id(write, step)?, seconds);
    }
    for &(step, status) in problem.step_statuses.iter().filter(|(_, status)| !status.is_empty()) {
        check_name("status", status)?;
        facts.step_statuses.insert(steps::step_id(write, step)?, status.to_lowercase());
    }
    Ok(())
}

fn number_features(
    write: &mut WriteState<'_>,
    features: &[(&str, FeatureValue<'_>)],
    facts: &mut Facts,
) -> Result<()> {
    let mut cells = Vec::with_capacity(features.len());
    for (position, &(name, value)) in features.iter().enumerate() {
        let recent = &mut write.pending_facts.recent_features;
        if recent.get(position).is_none_or(|(known, _)| known != name) {
            check_feature(name, position)?;
            recent.truncate(position);
            recent.push((name.into(), write.catalog.features.intern(name)));
        }
        let (_, id) = recent[position];
        if vectors::is_vector(write, id, value) {
            let vector = vectors::stored_vector(write, id, value)?;
            cells.push((id, vector.as_deref().map_or(f64::NAN, digest)));
            facts.vectors.extend(vector.map(|vector| (id, vector)));
        } else {
            cells.push((id, stored_value(write, id, value)?));
        }
    }
    cells.sort_unstable_by_key(|&(id, _)| id);
    for pair in cells.windows(2) {
        if let [(id, _), (next, _)] = pair
            && id == next
        {
            let name = write.catalog.features.name(*id);
            bail!([Feature: name], "the feature {name:?} is given twice; give it once");
        }
    }
    facts.features = Cells::from_sorted(cells);
    Ok(())
}

fn check_feature(name: &str, position: usize) -> Result<()> {
    if name == "problem" || position >= MOST_FEATURES {
        bail!(
            [Feature: name],
            "a problem can have {MOST_FEATURES} features, none of them named \"problem\"; \
             rename or remove {name:?}"
        );
    }
    check_name("feature", name)
}

/// Empty text and NaN are no value.
fn checked_detail(detail: &Detail, value: Option<DetailValue>) -> Result<Option<DetailValue>> {
    match value {
        Some(DetailValue::Text(text)) if text.is_empty() => Ok(None),
        Some(DetailValue::Seconds(seconds)) => {
            check_number(detail.noun, seconds, NOT_NEGATIVE)?;
            Ok(value.filter(|_| !seconds.is_nan()))
        }
        other => Ok(other),
    }
}

/// Adds the facts to the record, but for those that yield to stored ones. `first_run` is the ingest of its oldest run.
pub(super) fn merge_facts(
    record: &mut ProblemRecord,
    first_run: Option<u32>,
    layer: PendingLayer,
    catalog: &Catalog,
    outcome: &mut MergeOutcome,
) -> Result<()> {
    let mut new = layer.facts;
    let mut merger = CellMerger::new(Field::Problem, &record.name, new.ingest, layer.rule);
    filter_details(&mut merger, &record.layers, &mut new, &mut outcome.changes.details);
    filter_maps(&mut merger, &record.layers, &mut new, catalog, &mut outcome.changes);
    filter_features(&mut merger, &record.layers, &mut new, catalog, &mut outcome.changes.feature_values);
    if !merger.has_met_values() {
        // It says no more than that the problem exists.
        let earlier = record.layers.last().map(|last| last.ingest).or(first_run);
        match earlier.filter(|_| layer.rule != MergeRule::Copy) {
            Some(earlier) => _ = merger.accepts_repeat(earlier),
            None => merger.news += 1,
        }
    }
    if merger.finish(outcome)? {
        match record.layers.last_mut() {
            Some(last) if last.ingest == new.ingest => last.overlay(new),
            _ => record.layers.push(new),
        }
    }
    Ok(())
}

fn filter_details(merger: &mut CellMerger<'_>, layers: &[Facts], new: &mut Facts, counts: &mut Counts) {
    for detail in DETAILS {
        let Some(value) = (detail.get)(new) else { continue };
        let old = layers.iter().rev().find_map(|layer| Some((layer.ingest, (detail.get)(layer)?)));
        let old = old.as_ref().map(|(ingest, value)| StoredValue { ingest: *ingest, value });
        if !merger.accepts(|| detail.noun.into(), old, &value, counts) {
            (detail.set)(new, None);
        }
    }
}

/// One map of each layer.
fn maps<'a, K: 'a, T: 'a>(
    layers: &'a [Facts],
    map: fn(&Facts) -> &BTreeMap<K, T>,
) -> impl DoubleEndedIterator<Item = StoredValue<&'a BTreeMap<K, T>>> + Clone {
    layers.iter().map(move |layer| StoredValue { ingest: layer.ingest, value: map(layer) })
}

fn filter_maps(
    merger: &mut CellMerger<'_>,
    layers: &[Facts],
    new: &mut Facts,
    catalog: &Catalog,
    changes: &mut Changes,
) {
    let algorithm = |id: &u32| catalog.algorithms.name(*id);
    let tag = |key: &u32| format!("the tag {:?}", catalog.problem_tags.name(*key));
    merger.filter_map(tag, maps(layers, |old| &old.tags), &mut new.tags, &mut changes.details);
    let label = |id: &u32| format!("the label for {:?}", algorithm(id));
    merger.filter_map(label, maps(layers, |old| &old.labels), &mut new.labels, &mut changes.labels);
    let rank = |id: &u32| format!("the rank for {:?}", algorithm(id));
    merger.filter_map(rank, maps(layers, |old| &old.ranks), &mut new.ranks, &mut changes.ranks);
    let pair = |(first, second): &(u32, u32)| {
        format!("the disagreement between {:?} and {:?}", algorithm(first), algorithm(second))
    };
    let stored = maps(layers, |old| &old.disagreements);
    merger.filter_map(pair, stored, &mut new.disagreements, &mut changes.disagreements);
    let cost = |step: &u32| format!("the cost of the step {:?}", catalog.steps.name(*step));
    let stored = maps(layers, |old| &old.step_costs);
    merger.filter_map(cost, stored, &mut new.step_costs, &mut changes.step_costs);
    let status = |step: &u32| format!("the status of the step {:?}", catalog.steps.name(*step));
    let stored = maps(layers, |old| &old.step_statuses);
    merger.filter_map(status, stored, &mut new.step_statuses, &mut changes.step_statuses);
}

fn filter_features(
    merger: &mut CellMerger<'_>,
    layers: &[Facts],
    new: &mut Facts,
    catalog: &Catalog,
    counts: &mut Counts,
) {
    if new.features.len() == 0 || layers.iter().all(|layer| layer.features.len() == 0) {
        counts.added += new.features.known().count();
        merger.news += new.features.len();
        return;
    }
    let mut stored = HashMap::default();
    // A nightly job gives the same features every time, and the last of those layers hides all before it.
    let last_alike = layers.iter().rposition(|layer| layer.features.has_same_features(&new.features));
    for layer in &layers[last_alike.unwrap_or(0)..] {
        stored.extend(
            layer.features.iter().map(|(id, value)| (id, StoredValue { ingest: layer.ingest, value })),
        );
    }
    let mut accepted = Vec::new();
    for (id, value) in new.features.iter() {
        let what = || format!("the feature {:?}", catalog.features.name(id));
        let searched = if catalog.vectors.contains_key(&id) { layers } else { &[] };
        let vectors = searched.iter().chain([&*new]).rev().filter_map(|layer| layer.vector(id));
        let named = |value| match vectors.clone().find(|vector| digest(vector) == value) {
            Some(vector) => Shown(vector.into()),
            None => Shown(catalog.feature_value(id, value)),
        };
        if accepts_feature(merger, what, named, stored.get(&id), value, counts) {
            accepted.push((id, value));
        }
    }
    new.vectors.retain(|feature, _| accepted.iter().any(|(id, _)| id == feature));
    new.features = Cells::from_sorted(accepted);
}

/// A value as a conflict's message has it.
#[derive(PartialEq)]
struct Shown<'a>(FeatureValue<'a>);

impl std::fmt::Debug for Shown<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            FeatureValue::Number(number) => write!(f, "{number:?}"),
            other => write!(f, "{other}"),
        }
    }
}

fn accepts_feature<'a>(
    merger: &mut CellMerger<'_>,
    what: impl FnOnce() -> String,
    named: impl Fn(f64) -> Shown<'a>,
    old: Option<&StoredValue<f64>>,
    new: f64,
    counts: &mut Counts,
) -> bool {
    if !new.is_nan() {
        let known = old.filter(|old| !old.value.is_nan()).map(|old| (old.ingest, named(old.value)));
        let known = known.as_ref().map(|(ingest, value)| StoredValue { ingest: *ingest, value });
        return merger.accepts(what, known, &named(new), counts);
    }
    // An unknown value is stored only to make its feature known.
    match old {
        Some(old) => old.value.is_nan() && merger.accepts_repeat(old.ingest),
        None => {
            merger.news += 1;
            true
        }
    }
}
