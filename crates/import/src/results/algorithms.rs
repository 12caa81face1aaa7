//! Finds the algorithm of a table in which no column is named like one.

use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::message::{Field, setting};
use whichalgo_core::vocabulary::{MetricKind, columns as names};

use super::background::Background;
use super::content::share_of_algorithms;
use super::keys::{self, completes_keys, label_columns};
use super::plan::Plan;
use super::{layout, repetitions, statuses, subsets};
use crate::columns::TableColumns;
use crate::doubt::Doubt;
use crate::naming::{NamePart, Naming};
use crate::reading::ColumnRole::{Algorithm, Metric, Parameter, Problem};
use crate::reading::Layout;

pub(super) const IS_A_SETTING: &str = "it is a setting, and nothing else names the algorithms";
const MOST_OFFERED: usize = 6;

/// It is the one that the user names, the only column that can hold it, the user's parameters, or the file.
pub(super) fn find(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<()> {
    let settings = columns.with_role(Parameter);
    let is_one_of_several = background.inputs.results.len() > 1
        || background.saved.is_some()
        || repetitions::is_announced(columns);
    if let Some(name) = &background.inputs.algorithm_name {
        background.inputs.usage.record("algorithm");
        plan.algorithm = Some(Naming::Fixed(name.clone()));
    } else if let Some(column) = by_elimination(columns, background) {
        columns.assign(Algorithm, column, "it tells the runs apart");
    } else if !settings.is_empty() {
        settings.iter().for_each(|&column| columns.assign(Algorithm, column, IS_A_SETTING));
        let part = |&column: &usize| NamePart::setting(columns.name(column), column, columns);
        plan.algorithm = Some(Naming::Columns(settings.iter().map(part).collect()));
    } else if is_one_of_several && candidates(columns).is_empty() {
        plan.is_named_after_file = true;
        plan.needs_other_files = background.saved.is_none() && !repetitions::is_announced(columns);
        plan.algorithm = Some(Naming::Fixed(background.algorithm_of_file()));
    } else {
        return Err(refusal(columns, background));
    }
    Ok(())
}

fn is_named_like_problem(columns: &TableColumns<'_>, column: usize) -> bool {
    let words = columns.words(column);
    let is_listed =
        keys::PROBLEM_NAMES.iter().any(|list| words.is_in(list)) || words.is_in(names::KIND_OF_INPUT);
    is_listed && !words.is_in(names::ALGORITHM_DETAIL)
}

/// The columns of words that could name algorithms, as problems, ids, dates and remarks cannot.
fn candidates(columns: &TableColumns<'_>) -> Vec<usize> {
    let is_lone_run = columns.sample.len() == 1 && columns.first_with(Problem).is_none();
    let mut labels = label_columns(columns);
    labels.retain(|&column| is_lone_run || keys::tells_apart(columns, column));
    labels
        .retain(|&column| !is_named_like_problem(columns, column) && !subsets::holds_splits(columns, column));
    labels.retain(|&column| !columns.words(column).has_any("id uuid path note notes comment"));
    labels.retain(|&column| !columns.holds_dates(column));
    labels
}

fn by_elimination(columns: &TableColumns<'_>, background: &Background<'_>) -> Option<usize> {
    let has_problem = columns.first_with(Problem).is_some();
    let labels = candidates(columns);
    let only = |test: &dyn Fn(usize) -> bool| {
        let mut passing = labels.iter().copied().filter(|&column| test(column));
        passing.next().filter(|_| passing.next().is_none())
    };
    // A row per label may as well be a row per problem, where a file or a column could be the algorithm.
    let is_unknown = |&column: &usize| columns.holds_scores(column) && columns.kind(column).is_none();
    let may_be_wide =
        background.inputs.layout.is_none() && columns.free().into_iter().filter(is_unknown).count() > 1;
    let has_repetitions = columns.reason(Metric) == Some(repetitions::HOLDS_ONE);
    let has_rivals = !has_problem && (background.inputs.results.len() > 1 || may_be_wide || has_repetitions);
    // What has one value for each file or the like, and fewer values than that, may be the kind of input.
    let is_kind = |column: usize| {
        let decides =
            |&input: &usize| columns.determines(&[input], column) && !columns.determines(&[column], input);
        columns.listed(names::MAYBE_PROBLEM).iter().any(decides)
    };
    let is_clear = |column: usize| !(is_kind(column) || has_rivals && completes_keys(columns, &[column]));
    let is_detail = |column: usize| {
        columns.words(column).is_in(names::ALGORITHM_DETAIL)
            && (has_problem || completes_keys(columns, &[column]))
    };
    only(&|column| share_of_algorithms(&columns.labels(column)) >= 0.5)
        .or_else(|| only(&|column| labels.len() == 1 && is_clear(column)))
        .or_else(|| only(&|column| is_detail(column) && is_clear(column)))
}

/// The columns that could be the settings of a search: those in front of the scores, or else the others.
fn possible_settings(columns: &TableColumns<'_>) -> Vec<usize> {
    let is_setting =
        |&column: &usize| !layout::is_clear_metric(columns.name(column)) && !columns.holds_times(column);
    let may_tell = |&column: &usize| {
        let words = columns.words(column);
        let is_counter =
            words.has_any("epoch step iteration iter id index seed time") || words.is_in("number");
        keys::tells_apart(columns, column)
            && !is_counter
            && !columns.holds_dates(column)
            && !is_named_like_problem(columns, column)
            && statuses::recognise(columns, column).is_none()
    };
    let free = columns.free();
    let in_front = free.iter().take_while(|column| is_setting(column)).count();
    let (front, back) = free.split_at(in_front.min(free.len().saturating_sub(1)));
    let settings: Vec<usize> = front.iter().copied().filter(may_tell).collect();
    let is_unknown = |&column: &usize| matches!(columns.kind(column), None | Some(MetricKind::Bookkeeping));
    match settings.is_empty() && in_front < free.len() {
        true => back.iter().copied().filter(is_setting).filter(is_unknown).filter(may_tell).collect(),
        false => settings,
    }
}

/// Lists all that could name the algorithms.
fn refusal(columns: &TableColumns<'_>, background: &Background<'_>) -> Error {
    let settings = possible_settings(columns);
    let mut singles = label_columns(columns);
    singles.extend(settings.iter().filter(|&&column| columns.holds_labels(column)));
    singles.extend(columns.listed("number trial"));
    singles.extend(columns.with_role(Problem).into_iter().filter(|_| !columns.is_given(Problem)));
    singles.retain(|&column| columns.varies(column) && !columns.holds_dates(column));
    singles.sort_unstable();
    singles.dedup();
    let mut doubt =
        Doubt::new(format!("there is no column \"algorithm\" among {}", list_names(&columns.rows.header)));
    for &column in singles.iter().take(MOST_OFFERED) {
        let condition = format!("{:?} names the algorithms", columns.name(column));
        doubt = doubt.reading(condition, [columns.remedy(Algorithm, column)]);
    }
    if let several @ ([_, _] | [_, _, _]) = &candidates(columns)[..] {
        let condition = format!("{} name them together", columns.list(several));
        doubt = doubt.reading(condition, columns.remedies(Algorithm, several));
    }
    let condition = format!("the algorithms are the settings of {}", columns.list(&settings));
    doubt = doubt.reading(condition, columns.remedies(Parameter, &settings));
    let scores = [columns.free(), columns.with_role(Metric)].concat();
    let has_rivals = scores.iter().filter(|&&column| columns.holds_scores(column)).count() > 1;
    let wide = (has_rivals && background.inputs.layout.is_none()).then(|| setting("layout").to(Layout::Wide));
    doubt = doubt.reading("each column of numbers is an algorithm", wide);
    let problem = columns.remedies(Problem, &[columns.with_role(Problem), candidates(columns)].concat());
    doubt = match background.inputs.results.len() {
        0 | 1 => doubt.reading(
            "the whole table is of one algorithm",
            [setting("algorithm").to(background.algorithm_of_file())],
        ),
        _ => doubt.reading("each file is an algorithm", problem),
    };
    columns.rows.error(doubt).about(Field::Column, Algorithm)
}
