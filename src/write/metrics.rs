//! The directions of metrics, and the store's default objective.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, ErrorKind, Result, bail, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, command, message, notice, setting};
use whichalgo_core::objective::{Objective, RUNTIME};
use whichalgo_core::vocabulary;

use super::Transaction;
use super::checks::check_name;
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
enum Settled {
    /// By the caller, naming the metric.
    Stated,
    /// By its name, by the store or by the write's options.
    Inferred,
}

/// What a write has decided about metrics.
#[derive(Default)]
pub(super) struct MetricChoices {
    directions: BTreeMap<u32, Settled>,
    /// The metrics whose direction came with another store's ingests.
    copied: BTreeSet<u32>,
    first_metric: Option<u32>,
    pub was_given_runs: bool,
    /// What the first table of results is best ranked by.
    suggested_metric: Option<String>,
    /// Whether the direction in the write's options has found its metric.
    took_given_direction: bool,
    /// The parts of the default objective that the caller set or displaced.
    stated_objective: BTreeSet<String>,
}

impl Transaction<'_> {
    /// Sets which way a metric gets better, whatever its name implies.
    ///
    /// Reversing a stored metric reverses the ranks of all its problems, so it needs a write that adds no run.
    pub fn set_direction(&mut self, metric: &str, direction: Direction) -> Result<()> {
        if metric == RUNTIME && direction == Direction::Maximize {
            bail!([Metric: metric], message!["runtime is always minimised; leave out ", setting("maximize")]);
        }
        if metric != RUNTIME {
            check_name("metric", metric)?;
            let id = self.catalog.metrics.intern(metric);
            self.settle_direction(id, direction, Settled::Stated);
        }
        Ok(())
    }

    /// Makes what `objective` sets the store's default; the rest stays as it is.
    pub fn set_default_objective(&mut self, objective: &Objective) -> Result<()> {
        let settings = objective.settings();
        let changes_metric = objective.metric.as_ref().is_some_and(|new| self.displaces_default_metric(new));
        let stored = &mut self.catalog.objective.settings;
        let stated = &mut self.metric_choices.stated_objective;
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
            None => Goal::new(&Objective::new(), &self.catalog)?.name,
        };
        self.set_direction(&metric, direction)
    }

    fn displaces_default_metric(&self, metric: &str) -> bool {
        let has_default = self.chosen_metric().is_some() || self.catalog.run_count > 0;
        has_default && stored_spelling(&self.catalog, metric) != default_metric(&self.catalog)
    }

    /// Whether this write removed the default metric's last run, and left it to another to take its place.
    pub(super) fn has_lost_default_metric(&self) -> bool {
        let now = &self.catalog;
        let before = &self.stored_catalog;
        let is_lost = match now.metrics.id(&default_metric(now)) {
            Some(id) => before.metrics.uses(id) > 0 && now.metrics.uses(id) == 0,
            None => before.run_count > 0 && now.run_count == 0,
        };
        let has_successor = self.chosen_metric().is_some() || now.run_count > 0;
        is_lost && has_successor && self.metric_choices.stated_objective.is_empty()
    }

    /// Its settings go with it, since the next metric must not inherit them.
    pub(super) fn drop_default_metric(&mut self) {
        let metric = default_metric(&self.catalog);
        let settings = &mut self.catalog.objective.settings;
        settings.retain(|name, _| name != "metric" && !SETTINGS_OF_METRIC.contains(&name.as_str()));
        settings.retain(|name, value| name != SUGGESTED_METRIC || *value != metric);
        let notice = notice!(Method, "no run has {metric:?} now, so it is no longer the default metric");
        self.notice(notice.about(Field::Metric, metric));
    }

    /// The default metric of a store that began with this write.
    pub(super) fn suggested_metric(&self) -> Option<String> {
        let choices = &self.metric_choices;
        let first = choices.first_metric.map_or(RUNTIME, |id| self.catalog.metrics.name(id));
        let metric = choices.suggested_metric.as_deref().unwrap_or(first);
        choices.was_given_runs.then(|| metric.into())
    }

    /// Makes a metric the default, unless the user chose one or no run has it.
    pub(super) fn replace_suggested_metric(&mut self, metric: &str) {
        let metrics = &self.catalog.metrics;
        if metric != RUNTIME && metrics.id(metric).is_none_or(|id| metrics.uses(id) == 0) {
            return;
        }
        let before = default_metric(&self.catalog);
        self.catalog.objective.settings.insert(SUGGESTED_METRIC.into(), metric.into());
        if default_metric(&self.catalog) != before {
            self.catalog.objective.settings.retain(|name, _| !SETTINGS_OF_METRIC.contains(&name.as_str()));
            let notice =
                notice!(Method, "the default metric is now {metric:?}, as the first results left suggest");
            self.notice(notice.about(Field::Metric, metric));
        }
    }

    /// A metric of earlier runs whose direction this write has turned round.
    pub(super) fn reversed_metric(&self) -> Option<u32> {
        let before = &self.stored_catalog;
        let is_reversed =
            |&id: &u32| before.metrics.uses(id) > 0 && before.direction(id) != self.catalog.direction(id);
        self.metric_choices.directions.keys().copied().find(is_reversed)
    }

    /// New runs must not turn the ranks of all earlier problems round in passing.
    pub(super) fn refuse_reversal_with_runs(&self) -> Result<()> {
        let Some(id) = self.reversed_metric().filter(|_| self.metric_choices.was_given_runs) else {
            return Ok(());
        };
        let name = self.catalog.metrics.name(id);
        let direction = self.catalog.direction(id);
        let message = message![
            "the store is to ",
            self.stored_catalog.direction(id),
            " {name:?}, and to {direction} it would reverse the ranks of all its earlier \
             problems; give these scores another name, or change the stored direction first, \
             with ",
            command("ingest").with(direction.name()).to(name),
            " and no results"
        ];
        Err(Error::new(ErrorKind::Conflict, message).about(Field::Metric, name))
    }

    /// Takes over a metric's direction from a store that is being copied.
    pub(super) fn copy_direction(&mut self, metric: &str, direction: Direction) -> Result<()> {
        self.set_direction(metric, direction)?;
        self.metric_choices.copied.extend(self.catalog.metrics.id(metric));
        Ok(())
    }

    fn settle_direction(&mut self, metric: u32, direction: Direction, how: Settled) {
        self.metric_choices.directions.insert(metric, how);
        self.store_direction(metric, direction);
    }

    pub(super) fn store_direction(&mut self, metric: u32, direction: Direction) {
        let maximized = &mut self.catalog.maximized;
        let changed = match direction {
            Direction::Maximize => maximized.insert(metric),
            Direction::Minimize => maximized.remove(&metric),
        };
        if changed && self.stored_catalog.metrics.uses(metric) > 0 {
            let name = self.catalog.metrics.name(metric);
            let notice = notice!(Suspicious, "the stored metric {name:?} is now to {direction}");
            self.changes.notify(notice.about(Field::Metric, name));
        }
    }

    /// The id of a run's metric, which has a direction from then on.
    pub(super) fn metric_id(&mut self, name: &str) -> Result<u32> {
        check_name("metric", name)?;
        if RESERVED.contains(&name) {
            bail!(
                [Metric: name],
                "{name:?} cannot name a metric, since results tables use that column; choose another name"
            );
        }
        let id = self.catalog.metrics.intern(name);
        if !self.metric_choices.directions.contains_key(&id) {
            let direction = self.infer_direction(name, id)?;
            self.settle_direction(id, direction, Settled::Inferred);
        }
        self.metric_choices.first_metric.get_or_insert(id);
        Ok(id)
    }

    fn infer_direction(&mut self, name: &str, id: u32) -> Result<Direction> {
        let implied = vocabulary::implied_direction(name);
        let applies = |&given: &Direction| implied.is_none() || vocabulary::confirms(name, given);
        if let Some(given) = self.options.direction.filter(applies) {
            self.metric_choices.took_given_direction = true;
            return Ok(given);
        }
        let stored = (self.catalog.metrics.uses(id) > 0).then(|| self.catalog.direction(id));
        let Some(direction) = stored.or(implied) else {
            bail!([Metric: name, Column: name], message!["the column {name:?} is read as a metric, but its name does not say which way is \
             better; add ", setting("maximize"), " or ", setting("minimize"), " (with several such columns, ", setting("maximize").to(name), " or ", setting("minimize").to(name), "), or remove the column"]);
        };
        Ok(direction)
    }

    /// Where every name implied a direction, that of the write's options is meant for the first metric.
    pub(super) fn apply_given_direction(&mut self) {
        let choices = &self.metric_choices;
        if let (Some(direction), Some(first)) = (self.options.direction, choices.first_metric)
            && !choices.took_given_direction
            && choices.directions.get(&first) != Some(&Settled::Stated)
        {
            self.store_direction(first, direction);
        }
    }

    /// Refuses a default that no query could use.
    pub(super) fn check_new_objective(&self) -> Result<()> {
        let goal = Goal::new(&Objective::new(), &self.catalog)?;
        let metrics = &self.catalog.metrics;
        if goal.metric.is_some_and(|id| metrics.uses(id) == 0) && !metrics.in_use().is_empty() {
            let known = list_names(metrics.names_in_use());
            bail!([Metric: goal.name], "no run has the metric {:?}; choose one of {known}", goal.name);
        }
        if goal.time_weight == 0.0 {
            return Ok(());
        }
        let tables = self.writer.tables();
        let algorithms = ColumnIndex::new(&self.catalog.algorithms, self.catalog.active_algorithms());
        let derive = |id, record: ProblemRecord| {
            let derived = Standings::from_runs(&record.runs(tables, id)?, &goal, &algorithms);
            derived.map(drop).map_err(|error| error.on_problem(&record.name))
        };
        ProblemRecord::map_all(tables, &self.catalog, derive, |_| self.control().check())
    }

    /// The settings that this write stated or changed, so that taking it back can restore them.
    pub(super) fn stated_settings(&self) -> Vec<StatedSetting> {
        let now = &self.catalog;
        let before = &self.stored_catalog;
        let mut settings = Vec::new();
        for name in &self.metric_choices.stated_objective {
            settings.push(StatedSetting {
                setting: Setting::Objective(name.clone()),
                before: before.objective.settings.get(name).cloned(),
                after: now.objective.settings.get(name).cloned(),
            });
        }
        for (&id, &how) in &self.metric_choices.directions {
            if let Some(earlier) = self.displaced_direction(id, how) {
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
    fn displaced_direction(&self, metric: u32, how: Settled) -> Option<Direction> {
        let before = &self.stored_catalog;
        let direction = self.catalog.direction(metric);
        if before.metrics.uses(metric) > 0 {
            return Some(before.direction(metric))
                .filter(|&stored| how == Settled::Stated || stored != direction);
        }
        let is_given = how == Settled::Stated || self.options.direction.is_some();
        let is_own = is_given && !self.metric_choices.copied.contains(&metric);
        let implied = vocabulary::implied_direction(self.catalog.metrics.name(metric));
        implied.filter(|&implied| is_own && implied != direction)
    }
}

/// What the readers of files ask and suggest. The caller's word comes before theirs.
impl Transaction<'_> {
    /// The default metric, where one was chosen.
    pub(crate) fn chosen_metric(&self) -> Option<&str> {
        self.catalog.objective.metric()
    }

    /// Whether the store held runs before this write.
    pub(crate) fn has_runs(&self) -> bool {
        self.stored_catalog.run_count > 0
    }

    /// The direction that the caller set in this write.
    pub(crate) fn stated_direction(&self, metric: &str) -> Option<Direction> {
        let id = self.catalog.metrics.id(metric)?;
        let is_stated = self.metric_choices.directions.get(&id) == Some(&Settled::Stated);
        is_stated.then(|| self.catalog.direction(id))
    }

    /// The direction that is stored, or was settled earlier in this write.
    pub(crate) fn known_direction(&self, metric: &str) -> Option<Direction> {
        let id = self.catalog.metrics.id(metric)?;
        let is_known = self.metric_choices.directions.contains_key(&id) || self.catalog.metrics.uses(id) > 0;
        is_known.then(|| self.catalog.direction(id))
    }

    /// The direction in the write's options, which from then on is the reader's to apply.
    pub(crate) fn take_given_direction(&mut self) -> Option<Direction> {
        self.metric_choices.took_given_direction = true;
        self.options.direction
    }

    /// Gives a metric a direction, unless the caller stated one.
    pub(crate) fn infer_direction_as(&mut self, metric: &str, direction: Direction) {
        if !metric.is_empty() && metric != RUNTIME && self.stated_direction(metric).is_none() {
            let id = self.catalog.metrics.intern(metric);
            self.settle_direction(id, direction, Settled::Inferred);
        }
    }

    /// Sets the default objective of a store that has none, and held no run before.
    pub(crate) fn suggest_objective(&mut self, metric: &str, failure_score: Option<f64>) {
        self.offer_objective(metric);
        if self.has_runs() || self.chosen_metric().is_some() {
            return;
        }
        let settings = &mut self.catalog.objective.settings;
        settings.insert(SUGGESTED_METRIC.into(), metric.into());
        if let Some(score) = failure_score {
            settings.entry("failure-score".into()).or_insert_with(|| score.to_string());
            self.metric_choices.stated_objective.insert("failure-score".into());
        }
    }

    /// Notes the metric that becomes the default should all earlier results be taken back.
    pub(crate) fn offer_objective(&mut self, metric: &str) {
        self.metric_choices.suggested_metric.get_or_insert_with(|| stored_spelling(&self.catalog, metric));
    }

    /// Up to `most` stored scores of a metric, from the first problems.
    pub(crate) fn stored_scores(&self, metric: &str, most: usize) -> Result<Vec<f64>> {
        const MOST_PROBLEMS: u32 = 256;
        let tables = self.writer.tables();
        let metrics = &self.stored_catalog.metrics;
        let mut scores = Vec::new();
        let Some(metric) = metrics.id(metric).filter(|&id| metrics.uses(id) > 0) else { return Ok(scores) };
        for id in 0..self.stored_catalog.next_problem.min(MOST_PROBLEMS) {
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
}
