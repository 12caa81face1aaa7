//! Finds the rows and columns that summarise the others, such as an average or the virtual best solver.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Result, list_names};
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::vocabulary::{Words, columns as names};

use super::background::Background;
use super::edits::Change;
use super::plan::{Plan, Series};
use crate::columns::{TableColumns, text};
use crate::reading::ColumnRole::{self, Algorithm, Fold, Problem};

const STATISTICS: [&str; 4] = [names::MEAN, names::TOTAL, names::MEDIAN, names::EXTREME];
/// Labels that are summaries in the last rows of a table, even where the numbers do not add up.
const USUAL_LAST_ROWS: &str = "mean average avg averages total totals";

/// Whether a name alone gives reason to look.
pub(super) fn may_be_summary(name: &str) -> bool {
    let words = words_of(name);
    words.is_in(names::SUMMARY) || STATISTICS.iter().any(|list| words.is_in(list))
}

/// The words of a label without its remark in brackets, as in `Sum (181)`.
fn words_of(label: &str) -> Words {
    let without_remark = label.strip_suffix(')').and_then(|open| open.rsplit_once(" ("));
    Words::of(without_remark.map_or(label, |(name, _)| name))
}

/// Takes the summaries out of the plan and the sample, with a notice.
pub(super) fn find(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<()> {
    if background.inputs.exact_names {
        return Ok(());
    }
    let mut left_out = Vec::new();
    for role in [Fold, Problem, Algorithm] {
        let column = columns.first_with(role);
        let labels = match column {
            Some(column) if columns.sample.is_text(column) => distinct_in_order(&columns.texts(column)),
            Some(_) => continue,
            None => plan.series.iter().filter_map(|series| subject(series, role).cloned()).collect(),
        };
        let summaries = summaries_among(&labels, role, plan, columns);
        if summaries.is_empty() || summaries.len() == labels.len() {
            continue;
        }
        left_out.extend(labels.into_iter().filter(|label| summaries.contains(label)));
        if let Some(column) = column {
            columns.edit(column, Change::DropRowsOf(summaries))?;
            continue;
        }
        let is_summary =
            |series: &mut Series| subject(series, role).is_some_and(|name| summaries.contains(name));
        for series in plan.series.extract_if(.., is_summary) {
            for column in series.metrics.iter().chain(&series.runtime).map(|score| score.column) {
                columns.unassign(column);
                columns.assign(ColumnRole::Ignore, column, "it summarises the others");
            }
        }
    }
    if !left_out.is_empty() {
        let names = list_names(&left_out);
        let notice = notice!(
            LeftOut,
            message!["left out {names}, as summaries of the others; ", setting("exact_names"), " keeps them"]
        );
        columns.rows.notice(notice.about_each(Field::Value, left_out));
    }
    Ok(())
}

fn subject(series: &Series, role: ColumnRole) -> Option<&String> {
    match role {
        Problem => series.problem.as_ref(),
        Algorithm => series.algorithm.as_ref(),
        _ => None,
    }
}

/// The different labels, in the order in which they first come.
fn distinct_in_order(cells: &arrow_array::StringArray) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    cells.iter().flatten().filter(|label| seen.insert(*label)).map(Into::into).collect()
}

fn summaries_among(
    labels: &[String],
    role: ColumnRole,
    plan: &Plan,
    columns: &TableColumns<'_>,
) -> BTreeSet<String> {
    let is_certain = |label: &str| {
        let words = words_of(label);
        words.is_in(names::SUMMARY) || role != Algorithm && words.is_in(names::SUMMARY_OF_PROBLEMS)
    };
    // No summary has a long label, and most problems do.
    let is_candidate = |label: &&String| label.len() < 32 && (may_be_summary(label) || is_certain(label));
    let candidates: BTreeSet<&str> = labels.iter().filter(is_candidate).map(String::as_str).collect();
    let last_ones: Vec<&String> =
        labels.iter().rev().take_while(|label| candidates.contains(label.as_str())).collect();
    let is_summary = |label: &str| {
        let is_last = role != Algorithm && last_ones.iter().any(|last| *last == label);
        // A problem may be called `std` or `rank`, but hardly in a table's last rows.
        role == Fold
            || is_certain(label) && (is_last || words_of(label).is_in(names::SUMMARY))
            || is_last && words_of(label).is_in(USUAL_LAST_ROWS)
            || adds_up(label, &candidates, role, plan, columns)
    };
    candidates.iter().filter(|label| is_summary(label)).map(|label| (*label).into()).collect()
}

/// Whether the scores under this label are the statistic that it names, of those under the ordinary labels.
fn adds_up(
    label: &str,
    candidates: &BTreeSet<&str>,
    role: ColumnRole,
    plan: &Plan,
    columns: &TableColumns<'_>,
) -> bool {
    let [problems, algorithms] =
        [Problem, Algorithm].map(|role| columns.first_with(role).map(|column| columns.texts(column)));
    let mut stated = BTreeMap::<&str, f64>::new();
    let mut others = BTreeMap::<&str, Vec<f64>>::new();
    for series in &plan.series {
        let Some(score) = series.metrics.first().or(series.runtime.first()) else { continue };
        for (row, &value) in columns.lenient_numbers(score.column).iter().enumerate() {
            let problem =
                series.problem.as_deref().or_else(|| text(problems.as_ref()?, row)).unwrap_or_default();
            let algorithm =
                series.algorithm.as_deref().or_else(|| text(algorithms.as_ref()?, row)).unwrap_or_default();
            let (own, across) = if role == Problem { (problem, algorithm) } else { (algorithm, problem) };
            if own == label && !value.is_nan() {
                // An operation called `minimum` comes at several sizes, and a summary once.
                if stated.insert(across, value).is_some() && role == Problem {
                    return false;
                }
            } else if !candidates.contains(own) && !value.is_nan() {
                others.entry(across).or_default().push(value);
            }
        }
    }
    let words = words_of(label);
    let matches = |(across, &value): (&&str, &f64)| {
        others.get(across).is_some_and(|others| is_statistic(&words, value, others))
    };
    let matching = stated.iter().filter(|&entry| matches(entry)).count();
    !stated.is_empty() && 5 * matching >= 4 * stated.len()
}

fn is_statistic(label: &Words, stated: f64, others: &[f64]) -> bool {
    let mut sorted = others.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [lowest, .., highest] = sorted[..] else { return false };
    let sum: f64 = sorted.iter().sum();
    let count = sorted.len();
    let is_near = |computed: f64, rounding: f64| (stated - computed).abs() <= rounding * stated.abs();
    label.is_in(names::MEAN) && is_near(sum / count as f64, 1e-2)
        || label.is_in(names::TOTAL) && is_near(sum, 1e-3)
        || label.is_in(names::MEDIAN) && is_near(sorted[count / 2].midpoint(sorted[(count - 1) / 2]), 1e-2)
        || label.is_in(names::EXTREME) && (is_near(lowest, 1e-6) || is_near(highest, 1e-6))
}
