//! The directions of metrics, and the store's default objective.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, ErrorKind, Result, bail, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, command, message, notice, setting};
use whichalgo_core::objective::{Objective, RUNTIME};
use whichalgo_core::vocabulary;

use super::checks::check_name;
use super::state::WriteState;
use crate::store::{ProblemRecord, SUGGESTED_METRIC, Setting, StatedSetting};
use crate::targets::{ColumnIndex, Goal, Standings, default_metric, stored_spelling};

/// The columns of a results table that are no metrics.
const RESERVED: [&str; 10] = [
    "problem",
    "algorithm",
    "repetition",
    "fold",
    "cutoff",
    "status",
    "version",
    "ingest",
    "choice_probability",
    "role",
];

/// The parts of the default objective that make sense only for the metric that they were chosen for.
const SETTINGS_OF_METRIC: [&str; 2] = ["time-weight", "failure-score"];

/// How a metric's direction was settled.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Settled {
    /// By the caller, naming the metric.
    Stated,
    /// By its name, by the store or by the write's options.
    Inferred,
}

/// What a write has decided about metrics.
#[derive(Default)]
pub(super) struct MetricChoices {
    pub directions: BTreeMap<u32, Settled>,
    /// The metrics whose direction came with another store's ingests.
    copied: BTreeSet<u32>,
    first_metric: Option<u32>,
    pub was_given_runs: bool,
    /// What the first table of results is best ranked by.
    pub suggested_metric: Option<String>,
    /// Whether the direction in the write's options has found its metric.
    pub took_given_direction: bool,
    /// The parts of the default objective that the caller set or displaced.
    pub stated_objective: BTreeSet<String>,
}

pub(super) fn set_direction(write: &mut WriteState<'_>, metric: &str, direction: Direction) -> Result<()> {
    if metric == RUNTIME && direction == Direction::Maximize {
        bail!([Metric: metric], message!["runtime is always minimised; leave out ", setting("maximize")]);
    }
    if metric != RUNTIME {
        check_name("metric", metric)?;
        let id = write.catalog.metrics.intern(metric);
        settle_direction(write, id, direction, Settled::Stated);
    }
    Ok(())
}

pub(super) fn set_default_objective(write: &mut WriteState<'_>, objective: &Objective) -> Result<()> {
    let settings = objective.settings();
    let changes_metric = objective.metric.as_ref().is_some_and(|new| displaces_default_metric(write, new));
    let stored = &mut write.catalog.objective.settings;
    let stated = &mut write.metric_choices.stated_objective;
    if changes_metric {
        for name in SETTINGS_OF_METRIC {
            stated.extend(stored.remove_entry(name).map(|(name, _)| name));
        }
    }
    stated.extend(settings.keys().cloned());
    stored.extend(settings);
    let Some(direction) = objective.direction else { return Ok(()) };
    let metric = match &objective.metric {
        Some(metric) => metric.clone(),
        None => Goal::new(&Objective::new(), &write.catalog)?.name,
    };
    set_direction(write, &metric, direction)
}

fn displaces_default_metric(write: &WriteState<'_>, metric: &str) -> bool {
    let has_default = write.catalog.objective.metric().is_some() || write.catalog.run_count > 0;
    has_default && stored_spelling(&write.catalog, metric) != default_metric(&write.catalog)
}

/// Whether this write removed the default metric's last run, and left it to another to take its place.
pub(super) fn has_lost_default_metric(write: &WriteState<'_>) -> bool {
    let now = &write.catalog;
    let before = &write.stored_catalog;
    let is_lost = match now.metrics.id(&default_metric(now)) {
        Some(id) => before.metrics.uses(id) > 0 && now.metrics.uses(id) == 0,
        None => before.run_count > 0 && now.run_count == 0,
    };
    let has_successor = write.catalog.objective.metric().is_some() || now.run_count > 0;
    is_lost && has_successor && write.metric_choices.stated_objective.is_empty()
}

/// Its settings go with it, since the next metric must not inherit them.
pub(super) fn drop_default_metric(write: &mut WriteState<'_>) {
    let metric = default_metric(&write.catalog);
    let settings = &mut write.catalog.objective.settings;
    settings.retain(|name, _| name != "metric" && !SETTINGS_OF_METRIC.contains(&name.as_str()));
    settings.retain(|name, value| name != SUGGESTED_METRIC || *value != metric);
    let notice = notice!(Method, "no run has {metric:?} now, so it is no longer the default metric");
    write.notice(notice.about(Field::Metric, metric));
}

/// The default metric of a store that began with this write.
pub(super) fn suggested_metric(write: &WriteState<'_>) -> Option<String> {
    let choices = &write.metric_choices;
    let first = choices.first_metric.map_or(RUNTIME, |id| write.catalog.metrics.name(id));
    let metric = choices.suggested_metric.as_deref().unwrap_or(first);
    choices.was_given_runs.then(|| metric.into())
}

/// Makes a metric the default, unless the user chose one or no run has it.
pub(super) fn replace_suggested_metric(write: &mut WriteState<'_>, metric: &str) {
    let metrics = &write.catalog.metrics;
    if metric != RUNTIME && metrics.id(metric).is_none_or(|id| metrics.uses(id) == 0) {
        return;
    }
    let before = default_metric(&write.catalog);
    write.catalog.objective.settings.insert(SUGGESTED_METRIC.into(), metric.into());
    if default_metric(&write.catalog) != before {
        write.catalog.objective.settings.retain(|name, _| !SETTINGS_OF_METRIC.contains(&name.as_str()));
        let notice =
            notice!(Method, "the default metric is now {metric:?}, as the first results left suggest");
        write.notice(notice.about(Field::Metric, metric));
    }
}

/// A metric of earlier runs whose direction this write has turned round.
pub(super) fn reversed_metric(write: &WriteState<'_>) -> Option<u32> {
    let before = &write.stored_catalog;
    let is_reversed =
        |&id: &u32| before.metrics.uses(id) > 0 && before.direction(id) != write.catalog.direction(id);
    write.metric_choices.directions.keys().copied().find(is_reversed)
}

/// New runs must not turn the ranks of all earlier problems round in passing.
pub(super) fn refuse_reversal_with_runs(write: &WriteState<'_>) -> Result<()> {
    let Some(id) = reversed_metric(write).filter(|_| write.metric_choices.was_given_runs) else {
        return Ok(());
    };
    let name = write.catalog.metrics.name(id);
    let direction = write.catalog.direction(id);
    let message = message![
        "the store is to ",
        write.stored_catalog.direction(id),
        " {name:?}, and to {direction} it would reverse the ranks of all its earlier \
         problems; give these scores another name, or change the stored direction first, \
         with ",
        command("ingest").with(direction.name()).to(name),
        " and no results"
    ];
    Err(Error::new(ErrorKind::Conflict, message).about(Field::Metric, name))
}

/// Takes over a metric's direction from a store that is being copied.
pub(super) fn copy_direction(write: &mut WriteState<'_>, metric: &str, direction: Direction) -> Result<()> {
    set_direction(write, metric, direction)?;
    write.metric_choices.copied.extend(write.catalog.metrics.id(metric));
    Ok(())
}

pub(super) fn settle_direction(write: &mut WriteState<'_>, metric: u32, direction: Direction, how: Settled) {
    write.metric_choices.directions.insert(metric, how);
    store_direction(write, metric, direction);
}

pub(super) fn store_direction(write: &mut WriteState<'_>, metric: u32, direction: Direction) {
    let maximized = &mut write.catalog.maximized;
    let changed = match direction {
        Direction::Maximize => maximized.insert(metric),
        Direction::Minimize => maximized.remove(&metric),
    };
    if changed && write.stored_catalog.metrics.uses(metric) > 0 {
        let name = write.catalog.metrics.name(metric);
        let notice = notice!(Suspicious, "the stored metric {name:?} is now to {direction}");
        write.changes.notify(notice.about(Field::Metric, name));
    }
}

/// The id of a run's metric, which has a direction from then on.
pub(super) fn metric_id(write: &mut WriteState<'_>, name: &str) -> Result<u32> {
    check_name("metric", name)?;
    if RESERVED.contains(&name) {
        bail!(
            [Metric: name],
            "{name:?} cannot name a metric, since results tables use that column; choose another name"
        );
    }
    let id = write.catalog.metrics.intern(name);
    if !write.metric_choices.directions.contains_key(&id) {
        let direction = infer_direction(write, name, id)?;
        settle_direction(write, id, direction, Settled::Inferred);
    }
    write.metric_choices.first_metric.get_or_insert(id);
    Ok(id)
}

fn infer_direction(write: &mut WriteState<'_>, name: &str, id: u32) -> Result<Direction> {
    let implied = vocabulary::implied_direction(name);
    let applies = |&given: &Direction| implied.is_none() || vocabulary::confirms(name, given);
    if let Some(given) = write.options.direction.filter(applies) {
        write.metric_choices.took_given_direction = true;
        return Ok(given);
    }
    let stored = (write.catalog.metrics.uses(id) > 0).then(|| write.catalog.direction(id));
    let Some(direction) = stored.or(implied) else {
        bail!([Metric: name, Column: name], message!["the column {name:?} is read as a metric, but its name does not say which way is \
         better; add ", setting("maximize"), " or ", setting("minimize"), " (with several such columns, ", setting("maximize").to(name), " or ", setting("minimize").to(name), "), or remove the column"]);
    };
    Ok(direction)
}

/// Where every name implied a direction, that of the write's options is meant for the first metric.
pub(super) fn apply_given_direction(write: &mut WriteState<'_>) {
    let choices = &write.metric_choices;
    if let (Some(direction), Some(first)) = (write.options.direction, choices.first_metric)
        && !choices.took_given_direction
        && choices.directions.get(&first) != Some(&Settled::Stated)
    {
        store_direction(write, first, direction);
    }
}

/// Refuses a default that no query could use.
pub(super) fn check_new_objective(write: &WriteState<'_>) -> Result<()> {
    let goal = Goal::new(&Objective::new(), &write.catalog)?;
    let metrics = &write.catalog.metrics;
    if goal.metric.is_some_and(|id| metrics.uses(id) == 0) && !metrics.in_use().is_empty() {
        let known = list_names(metrics.names_in_use());
        bail!([Metric: goal.name], "no run has the metric {:?}; choose one of {known}", goal.name);
    }
    if goal.time_weight == 0.0 {
        return Ok(());
    }
    let tables = write.writer.tables();
    let algorithms = ColumnIndex::new(&write.catalog.algorithms, write.catalog.active_algorithms());
    let derive = |id, record: ProblemRecord| {
        let derived = Standings::from_runs(&record.runs(tables, id)?, &goal, &algorithms);
        derived.map(drop).map_err(|error| error.on_problem(&record.name))
    };
    ProblemRecord::map_all(tables, &write.catalog, derive, |_| write.control().check())
}

/// The settings that this write stated or changed, so that taking it back can restore them.
pub(super) fn stated_settings(write: &WriteState<'_>) -> Vec<StatedSetting> {
    let now = &write.catalog;
    let before = &write.stored_catalog;
    let mut settings = Vec::new();
    for name in &write.metric_choices.stated_objective {
        settings.push(StatedSetting {
            setting: Setting::Objective(name.clone()),
            before: before.objective.settings.get(name).cloned(),
            after: now.objective.settings.get(name).cloned(),
        });
    }
    for (&id, &how) in &write.metric_choices.directions {
        if let Some(earlier) = displaced_direction(write, id, how) {
            settings.push(StatedSetting {
                setting: Setting::Direction(now.metrics.name(id).into()),
                before: Some(earlier.to_string()),
                after: Some(now.direction(id).to_string()),
            });
        }
    }
    settings
}

/// The direction that a metric would have without this write, where the write stated or changed it.
fn displaced_direction(write: &WriteState<'_>, metric: u32, how: Settled) -> Option<Direction> {
    let before = &write.stored_catalog;
    let direction = write.catalog.direction(metric);
    if before.metrics.uses(metric) > 0 {
        return Some(before.direction(metric))
            .filter(|&stored| how == Settled::Stated || stored != direction);
    }
    let is_given = how == Settled::Stated || write.options.direction.is_some();
    let is_own = is_given && !write.metric_choices.copied.contains(&metric);
    let implied = vocabulary::implied_direction(write.catalog.metrics.name(metric));
    implied.filter(|&implied| is_own && implied != direction)
}
