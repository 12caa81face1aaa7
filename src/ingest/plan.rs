//! How the rows of one results table become runs.

use super::columns::{ColumnRole, Naming, Picker};
use super::{Inputs, exports};
use crate::error::{Result, counted};
use crate::facts::Direction;
use crate::files::{Source, name_key};
use crate::message::notice;

/// The name of a metric that neither the table nor the user names.
pub(super) const UNNAMED_METRIC: &str = "value";

pub(super) const ROLES: &[ColumnRole] = {
    use ColumnRole::*;
    &[Problem, Algorithm, Repetition, Fold, Runtime, Cutoff, Status, Version, Metric, MetricName]
};

pub(super) struct Plan {
    pub problem: Naming,
    /// None where each slot has its own.
    pub algorithm: Option<Naming>,
    pub repetition: Option<usize>,
    pub fold: Option<usize>,
    /// Durations that add up.
    pub runtime: Vec<usize>,
    /// The start and the end, where there is no duration.
    pub span: Option<(usize, usize)>,
    pub cutoff: Option<usize>,
    pub status: Option<usize>,
    /// A column that is empty unless the run failed.
    pub failure: Option<usize>,
    pub version: Option<usize>,
    pub choice_probability: Option<usize>,
    /// Each row gives one run per slot.
    pub slots: Vec<Slot>,
    pub row_metric: Option<RowMetric>,
    /// Whether this is a log of trials, which may repeat a configuration and may hold unfinished ones.
    pub is_log: bool,
    /// What the exporting tool means by its metrics' names.
    pub direction: fn(&str) -> Option<Direction>,
}

#[derive(Default)]
pub(super) struct Slot {
    pub algorithm: Option<String>,
    pub fold: Option<u32>,
    pub metrics: Vec<(String, usize)>,
}

/// A metric whose name is in the row.
pub(super) struct RowMetric {
    pub name: usize,
    pub value: Option<usize>,
    /// A list of one value per fold, which overrides `value`.
    pub per_fold: Option<usize>,
    /// A further metric under which all rows can be compared, higher being better.
    pub common: Option<&'static str>,
}

impl Plan {
    /// Recognises the table's shape by its columns.
    pub fn of(picker: &mut Picker<'_>, source: &Source, inputs: &Inputs) -> Result<Self> {
        if !(picker.has("problem") && picker.has("algorithm"))
            && let Some(plan) = exports::recognise(picker, source, inputs)?
        {
            return Ok(plan);
        }
        let algorithm = picker.all(ColumnRole::Algorithm, &["algorithm"]);
        match picker.naming(&algorithm) {
            Some(algorithm) => Self::long(picker, algorithm, inputs),
            None => Self::wide(picker, inputs),
        }
    }

    /// A plan with the columns that are mapped or have their role's name, and as yet no scores.
    pub fn new(picker: &mut Picker<'_>, problem: Naming, algorithm: Option<Naming>) -> Self {
        Self {
            problem,
            algorithm,
            repetition: picker.role(ColumnRole::Repetition),
            fold: picker.role(ColumnRole::Fold),
            runtime: picker.all(ColumnRole::Runtime, &["runtime"]),
            span: None,
            cutoff: picker.role(ColumnRole::Cutoff),
            status: picker.role(ColumnRole::Status),
            failure: None,
            version: picker.role(ColumnRole::Version),
            choice_probability: picker.take("choice_probability"),
            slots: vec![Slot::default()],
            row_metric: None,
            is_log: false,
            direction: |_| None,
        }
    }

    fn long(picker: &mut Picker<'_>, algorithm: Naming, inputs: &Inputs) -> Result<Self> {
        let given = inputs.problem_name.clone().map(Naming::Fixed);
        let problem = picker.problem().or(given).ok_or_else(|| picker.lacks(ColumnRole::Problem))?;
        let mut plan = Self::new(picker, problem, Some(algorithm));
        picker.take("ingest");
        let melted = picker.has("metric") && picker.has("value");
        if let Some(name) = picker.all(ColumnRole::MetricName, if melted { &["metric"] } else { &[] }).pop() {
            let value =
                picker.one(ColumnRole::Metric, "value").ok_or_else(|| picker.lacks(ColumnRole::Metric))?;
            plan.row_metric = Some(RowMetric { name, value: Some(value), per_fold: None, common: None });
            if let Some(&other) = picker.free().first() {
                let other = picker.name(other);
                let message =
                    format!("the column {other:?} is unknown; leave it out with --column ignore={other:?}");
                return Err(picker.rows.error(message));
            }
            return Ok(plan);
        }
        let chosen = picker.mapped(ColumnRole::Metric);
        plan.slots[0].metrics = picker.named(if chosen.is_empty() { picker.free() } else { chosen });
        picker.check_numbers(&plan.slots[0].metrics, "a metric")?;
        if plan.slots[0].metrics.is_empty() && plan.runtime.is_empty() && plan.status.is_none() {
            return Err(picker
                .rows
                .error("it has neither a metric nor a runtime; add a column such as accuracy"));
        }
        Ok(plan)
    }

    fn wide(picker: &mut Picker<'_>, inputs: &Inputs) -> Result<Self> {
        let mut problem = picker.problem();
        if let (None, Some(&first)) = (&problem, picker.free().first()) {
            let name = picker.name(first).to_owned();
            if crate::files::PROBLEM_COLUMNS.contains(&name_key(&name).as_str()) || picker.holds_words(first)
            {
                problem = picker.take(&name).and_then(|column| picker.naming(&[column]));
            }
        }
        let problem =
            problem.or_else(|| picker.numeric_labels()).ok_or_else(|| picker.lacks(ColumnRole::Algorithm))?;
        let mut plan = Self::new(picker, problem, None);
        let algorithms = picker.named(picker.free());
        let is_long = algorithms.len() < 2
            || !plan.runtime.is_empty()
            || plan.status.is_some()
            || algorithms.iter().all(|(name, _)| Direction::implied_by(name).is_some())
            || algorithms.iter().any(|(_, column)| picker.holds_words(*column));
        if is_long {
            return Err(picker.lacks(ColumnRole::Algorithm));
        }
        let metric = inputs.metric_name.as_deref().unwrap_or(UNNAMED_METRIC);
        let count = counted(algorithms.len(), "algorithm");
        picker.rows.notice(notice!(
            Reading,
            "recognised a wide table of problems by {count}, whose cells are the metric {metric:?}"
        ));
        let slot = |(name, column)| Slot {
            algorithm: Some(name),
            fold: None,
            metrics: vec![(metric.into(), column)],
        };
        plan.slots = algorithms.into_iter().map(slot).collect();
        Ok(plan)
    }
}
