//! What the readers of files ask and suggest about metrics. The caller's word comes before theirs.

use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction;
use whichalgo_core::objective::RUNTIME;

use super::metrics;
use super::state::WriteState;
use crate::store::SUGGESTED_METRIC;
use crate::targets::stored_spelling;

use super::metrics::Settled;

/// The default metric, where one was chosen.
pub(super) fn chosen_metric<'w>(write: &'w WriteState<'_>) -> Option<&'w str> {
    write.catalog.objective.metric()
}

/// Whether the store held runs before this write.
pub(super) fn has_runs(write: &WriteState<'_>) -> bool {
    write.stored_catalog.run_count > 0
}

/// The direction that the caller set in this write.
pub(super) fn stated_direction(write: &WriteState<'_>, metric: &str) -> Option<Direction> {
    let id = write.catalog.metrics.id(metric)?;
    let is_stated = write.metric_choices.directions.get(&id) == Some(&Settled::Stated);
    is_stated.then(|| write.catalog.direction(id))
}

/// The direction that is stored, or was settled earlier in this write.
pub(super) fn known_direction(write: &WriteState<'_>, metric: &str) -> Option<Direction> {
    let id = write.catalog.metrics.id(metric)?;
    let is_known = write.metric_choices.directions.contains_key(&id) || write.catalog.metrics.uses(id) > 0;
    is_known.then(|| write.catalog.direction(id))
}

/// The direction in the write's options, which from then on is the reader's to apply.
pub(super) fn take_given_direction(write: &mut WriteState<'_>) -> Option<Direction> {
    write.metric_choices.took_given_direction = true;
    write.options.direction
}

/// Gives a metric a direction, unless the caller stated one.
pub(super) fn infer_direction_as(write: &mut WriteState<'_>, metric: &str, direction: Direction) {
    if !metric.is_empty() && metric != RUNTIME && stated_direction(write, metric).is_none() {
        let id = write.catalog.metrics.intern(metric);
        metrics::settle_direction(write, id, direction, Settled::Inferred);
    }
}

/// Sets the default objective of a store that has none, and held no run before.
pub(super) fn suggest_objective(write: &mut WriteState<'_>, metric: &str, failure_score: Option<f64>) {
    offer_objective(write, metric);
    if has_runs(write) || chosen_metric(write).is_some() {
        return;
    }
    let settings = &mut write.catalog.objective.settings;
    settings.insert(SUGGESTED_METRIC.into(), metric.into());
    if let Some(score) = failure_score {
        settings.entry("failure-score".into()).or_insert_with(|| score.to_string());
        write.metric_choices.stated_objective.insert("failure-score".into());
    }
}

/// Notes the metric that becomes the default should all earlier results be taken back.
pub(super) fn offer_objective(write: &mut WriteState<'_>, metric: &str) {
    write.metric_choices.suggested_metric.get_or_insert_with(|| stored_spelling(&write.catalog, metric));
}

/// Up to `most` stored scores of a metric, from the first problems.
pub(super) fn stored_scores(write: &WriteState<'_>, metric: &str, most: usize) -> Result<Vec<f64>> {
    const MOST_PROBLEMS: u32 = 256;
    let tables = write.writer.tables();
    let metrics = &write.stored_catalog.metrics;
    let mut scores = Vec::new();
    let Some(metric) = metrics.id(metric).filter(|&id| metrics.uses(id) > 0) else { return Ok(scores) };
    for id in 0..write.stored_catalog.next_problem.min(MOST_PROBLEMS) {
        let Some(record) = tables.problem_if_any(id)? else { continue };
        let log = record.runs(tables, id)?;
        let log = log.effective();
        let known = (0..log.rows.len()).map(|row| log.score(row, metric)).filter(|score| !score.is_nan());
        scores.extend(known.take(most - scores.len()));
        if scores.len() == most {
            break;
        }
    }
    Ok(scores)
}
