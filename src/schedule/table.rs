//! Schedules as tables.

use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::parallel::Parallel;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::{ScheduleStep, Scheduler};
use crate::queries::Queries;

/// What a problem is called before anything is known of it.
const ANY_PROBLEM: &str = "new";

/// One problem's steps, core by core.
pub(crate) struct ProblemPlan<'a> {
    pub problem: &'a str,
    pub steps: &'a [ScheduleStep],
}

/// `problem, step, action, name, seconds`, and perhaps `core`. Each core's steps count from 1.
#[cfg(feature = "tables")]
pub(crate) fn plan_columns(plans: &[ProblemPlan<'_>], shows_cores: bool) -> Columns {
    let steps = || plans.iter().flat_map(|plan| plan.steps);
    let cores = plans.iter().flat_map(|plan| plan.steps.chunk_by(|a, b| a.core == b.core));
    let columns = Columns::new()
        .text("problem", plans.iter().flat_map(|plan| plan.steps.iter().map(|_| plan.problem)))
        .count("step", cores.flat_map(|steps| 1..=steps.len()))
        .text("action", steps().map(|step| step.action.name()))
        .text("name", steps().map(|step| &step.name))
        .number("seconds", steps().map(|step| step.seconds));
    if shows_cores { columns.count("core", steps().map(|step| step.core)) } else { columns }
}

impl Scheduler {
    /// Each problem's whole schedule, as `problem, step, action, name, seconds`, with `core` if cores were set.
    ///
    /// Without queries it gives what is known beforehand: the opening, or all of a static schedule.
    #[cfg(feature = "tables")]
    pub fn to_table(&self, queries: Option<&Queries>) -> Result<Table> {
        let mut notices = self.notices().to_vec();
        let Some(queries) = queries else {
            let steps = if self.is_static() { self.whole(&[]) } else { self.opening().to_vec() };
            notices.extend((!self.is_static()).then(|| self.notice_of_opening()));
            let plan = ProblemPlan { problem: ANY_PROBLEM, steps: &steps };
            return Ok(plan_columns(&[plan], self.shows_cores).table(notices));
        };
        notices.extend_from_slice(queries.notices());
        let steps = self.plans(queries, &mut notices)?;
        let named = queries.problems.iter().zip(&steps);
        let plans: Vec<ProblemPlan<'_>> =
            named.map(|(problem, steps)| ProblemPlan { problem, steps }).collect();
        Ok(plan_columns(&plans, self.shows_cores).table(notices))
    }

    /// Each problem's steps.
    pub(crate) fn plans(
        &self,
        queries: &Queries,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Vec<ScheduleStep>>> {
        let columns = self.find_features(queries, notices)?;
        let plan_row = |row: usize| {
            let value = |(at, column): (usize, &Option<usize>)| {
                let Some(column) = *column else { return FeatureValue::UNKNOWN };
                queries
                    .name(row, column, self.categories_of(at))
                    .unwrap_or_else(|| queries.value(row, column))
            };
            Ok(self.whole(&self.codes(&Vec::from_iter(columns.iter().enumerate().map(value)))?))
        };
        (0..queries.problems.len()).try_par_map(1, plan_row)
    }

    fn notice_of_opening(&self) -> Notice {
        let is_empty = if self.opening().is_empty() { ", and it is empty" } else { "" };
        notice!(
            Method,
            message![
                "this is the opening, which is the same for every problem{is_empty}; give ",
                setting("features"),
                " for the rest"
            ]
        )
    }

    /// For each feature that the schedule reads, its column in the queries.
    fn find_features(&self, queries: &Queries, notices: &mut Vec<Notice>) -> Result<Vec<Option<usize>>> {
        let offered = queries.feature_names();
        let keys: Vec<String> = offered.iter().map(|name| name_key(name)).collect();
        let column_of = |name: &String| {
            let key = name_key(name);
            offered.iter().position(|own| own == name).or_else(|| keys.iter().position(|own| *own == key))
        };
        let needed = self.feature_names();
        let columns: Vec<Option<usize>> = needed.iter().map(column_of).collect();
        let absent: Vec<&String> =
            (0..needed.len()).filter(|&at| columns[at].is_none()).map(|at| &needed[at]).collect();
        if absent.is_empty() {
            return Ok(columns);
        }
        if absent.len() == needed.len() {
            bail!(
                "the query has none of the features that the opening gives; give it {}",
                list_names(needed)
            );
        }
        let count = counted(absent.len(), "feature");
        let missing =
            notice!(MissingFeatures, "the query lacks {count} of the opening: {}", list_names(&absent));
        notices.push(missing.about_each(Field::Feature, absent));
        Ok(columns)
    }
}
