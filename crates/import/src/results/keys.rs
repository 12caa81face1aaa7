//! Finds the columns that tell runs apart: problem, algorithm, repetition and fold.

use arrow_array::Array;
use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::vocabulary::{MetricMeaning, Words, columns as names};

use super::background::Background;
use super::content::Content;
use super::plan::Plan;
use super::{repeats, statuses, subsets};
use crate::columns::{BY_NAME, TableColumns, text};
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Fold, MetricName, Problem, Repetition, Version};

const KEY_ROLES: [ColumnRole; 6] = [Problem, Algorithm, Repetition, Fold, Version, MetricName];
pub(super) const PROBLEM_NAMES: [&str; 3] = [names::PROBLEM, names::MAYBE_PROBLEM, names::PROBLEM_DETAIL];

/// Gives their roles to the key columns whose names say what they are.
pub(super) fn claim_named(columns: &mut TableColumns<'_>, background: &Background<'_>) -> Result<()> {
    if columns.claim(Problem).is_none() {
        let mut candidates = columns.listed(names::PROBLEM);
        candidates.retain(|&column| columns.holds_labels(column));
        claim_best(columns, Problem, &candidates);
    }
    let mut empty = columns.listed(names::PROBLEM).into_iter().filter(|&column| columns.filled(column) == 0);
    if let Some(column) = empty.next().filter(|_| lacks_problem(columns, background)) {
        let name = columns.name(column);
        let doubt =
            Doubt::new(format!("the column {name:?} would name the problems, but is empty; fill it in"))
                .reading("the table does without it", [columns.remedy(ColumnRole::Ignore, column)]);
        return Err(columns.rows.column_error(column, doubt));
    }
    if columns.claim(Algorithm).is_none() {
        let mut candidates = columns.listed(names::ALGORITHM);
        // What has one value per problem, as its file of a model does, describes the problem.
        let has_runs = columns.repeats(&columns.with_role(Problem));
        let is_input = |column: usize| {
            !columns.words(column).is_in(names::SURE_ALGORITHM)
                && is_fact_of_problem(columns, column)
                && columns.varies(column)
        };
        candidates.retain(|&column| !(has_runs && is_input(column)));
        candidates.retain(|&column| {
            columns.content(column) == Content::Words || columns.words(column).has_any("id")
        });
        candidates.sort_by_key(|&column| columns.content(column) != Content::Words);
        claim_best(columns, Algorithm, &candidates);
        check_rivals(columns, background, &candidates)?;
    }
    claim_blocks(columns);
    Ok(())
}

/// Where nothing names the problems, one of two columns that cross, such as `model` and `framework`, may.
fn check_rivals(columns: &TableColumns<'_>, background: &Background<'_>, candidates: &[usize]) -> Result<()> {
    let Some(first) = columns.first_with(Algorithm).filter(|_| lacks_problem(columns, background)) else {
        return Ok(());
    };
    let crosses =
        |&other: &usize| !columns.determines(&[first], other) && !columns.determines(&[other], first);
    let Some(rival) = candidates.iter().copied().find(crosses) else { return Ok(()) };
    if columns.listed(names::MAYBE_PROBLEM).iter().any(|&column| columns.varies(column)) {
        return Ok(());
    }
    let mut doubt = Doubt::new(format!("both of {} could be the algorithm", columns.list(&[first, rival])));
    for [algorithm, problem] in [[first, rival], [rival, first]] {
        let condition = format!("{:?} is the problem", columns.name(problem));
        doubt = doubt
            .reading(condition, [columns.remedy(Algorithm, algorithm), columns.remedy(Problem, problem)]);
    }
    let doubt = doubt.reading("they name it together", columns.remedies(Algorithm, &[first, rival]));
    Err(columns.rows.column_error(rival, doubt))
}

/// Whether neither a column nor the user names the problems so far.
pub(super) fn lacks_problem(columns: &TableColumns<'_>, background: &Background<'_>) -> bool {
    columns.first_with(Problem).is_none() && background.inputs.problem_name.is_none()
}

/// Whether a column of labels has one value per problem.
pub(super) fn is_fact_of_problem(columns: &TableColumns<'_>, column: usize) -> bool {
    let problem = columns.with_role(Problem);
    !problem.is_empty() && columns.holds_labels(column) && columns.determines(&problem, column)
}

/// Takes the first candidate that varies, or else the first. A `task` may be the kind of task.
fn claim_best(columns: &mut TableColumns<'_>, role: ColumnRole, candidates: &[usize]) {
    let is_task = |cell: &str| Words::of(cell).is_in("classification regression binary multiclass");
    let is_telling = |&&column: &&usize| columns.varies(column) && columns.share(column, is_task) < 1.0;
    if let Some(&column) = candidates.iter().find(is_telling).or(candidates.first()) {
        columns.assign(role, column, BY_NAME);
    }
}

pub(super) fn claim_blocks(columns: &mut TableColumns<'_>) {
    if columns.claim(Fold).is_none() {
        let mut named = columns.listed(names::FOLD);
        named.retain(|&column| columns.holds_counts(column, u32::MAX) || columns.holds_fold_labels(column));
        let mut others = [columns.unnamed(), columns.listed("id")].concat();
        others.retain(|&column| columns.holds_fold_labels(column));
        if let Some(&column) = named.first().or(others.first()) {
            columns.assign(Fold, column, "it holds folds");
        }
    }
    if columns.claim(Repetition).is_none() {
        // A seed of each run's own would leave no block that two algorithms share.
        let has_algorithms = columns.first_with(Algorithm).is_some();
        let is_shared = |&column: &usize| {
            columns.holds_counts(column, u32::MAX) && (!has_algorithms || recurs_often(columns, column))
        };
        if let Some(column) = columns.listed(names::REPETITION).into_iter().find(is_shared) {
            columns.assign(Repetition, column, BY_NAME);
        }
    }
}

pub(super) fn recurs_often(columns: &TableColumns<'_>, column: usize) -> bool {
    2 * columns.distinct(&[column]) <= columns.sample.len()
}

/// Finds the columns `metric` and `value` of a table with a row per metric.
pub(super) fn claim_metric_name(columns: &mut TableColumns<'_>) {
    let is_plain = columns.find_free("metric").is_some() && columns.has("value");
    let is_metric = |cell: &str| MetricMeaning::of(cell).direction.is_some();
    let names_metrics = |&column: &usize| is_plain || columns.share(column, is_metric) >= 0.5;
    let found = columns.listed(names::METRIC_NAME).into_iter().find(names_metrics);
    if let (None, Some(column)) = (columns.first_with(MetricName), found) {
        columns.assign(MetricName, column, "it holds names of metrics");
    }
}

/// The free columns of words, and those without a name.
pub(super) fn label_columns(columns: &TableColumns<'_>) -> Vec<usize> {
    let mut labels = [columns.unnamed(), columns.free()].concat();
    labels.retain(|&column| !columns.holds_scores(column) && statuses::recognise(columns, column).is_none());
    labels
}

pub(super) fn key_columns(columns: &TableColumns<'_>) -> Vec<usize> {
    KEY_ROLES.iter().flat_map(|&role| columns.with_role(role)).collect()
}

/// Whether some rows that agree in all their keys differ in this column.
pub(super) fn tells_apart(columns: &TableColumns<'_>, column: usize) -> bool {
    !columns.determines(&key_columns(columns), column)
}

/// Whether the rows are different runs once these columns are among the keys.
pub(super) fn completes_keys(columns: &TableColumns<'_>, more: &[usize]) -> bool {
    !columns.repeats(&[&key_columns(columns), more].concat())
}

/// In a table whose algorithms are known, finds the problems under a name that does not say so.
pub(super) fn infer_problem(columns: &mut TableColumns<'_>) {
    let labels = label_columns(columns);
    // The runs of one algorithm have each problem once.
    let has_rivals = columns.has_several(Algorithm);
    let recurs = |column: usize| columns.holds_labels(column) && (!has_rivals || columns.repeats(&[column]));
    let named = [columns.listed(names::MAYBE_PROBLEM), columns.listed(names::PROBLEM_DETAIL)].concat();
    let is_key =
        |&column: &usize| recurs(column) && tells_apart(columns, column) && !is_sample_count(columns, column);
    let by_name = named.iter().copied().find(is_key);
    let makes_grid = |&column: &usize| {
        let words = columns.words(column);
        let has_other_role = words.is_in(names::ALGORITHM) || words.is_in(names::ALGORITHM_DETAIL);
        let is_grid =
            columns.repeats(&[column]) && tells_apart(columns, column) && completes_keys(columns, &[column]);
        let is_row_label =
            columns.rows.is_unnamed(column) && (tells_apart(columns, column) || columns.repeats(&[column]));
        (is_row_label || is_grid) && !has_other_role && !subsets::holds_splits(columns, column)
    };
    // A file of one problem still names it.
    let constant =
        || named.iter().copied().find(|&column| labels.contains(&column) && !columns.varies(column));
    if let Some(column) = by_name.or_else(|| labels.iter().copied().find(makes_grid)).or_else(constant) {
        columns.assign(Problem, column, "it tells the runs of an algorithm apart");
    }
}

/// Whether a number such as `n` follows from labels that tell more inputs apart, as a count of samples does.
fn is_sample_count(columns: &TableColumns<'_>, column: usize) -> bool {
    let mut labels = label_columns(columns);
    labels.retain(|&label| recurs_often(columns, label) && tells_apart(columns, label));
    labels.extend(columns.with_role(Problem));
    let with_number = [columns.with_role(Problem), vec![column]].concat();
    columns.holds_scores(column)
        && columns.determines(&labels, column)
        && columns.distinct(&with_number) < columns.distinct(&labels)
}

/// Where rows agree in all their keys, looks for the columns in which they differ. `roles` are those that rows have.
pub(super) fn tell_runs_apart(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    roles: &[ColumnRole],
    background: &Background<'_>,
) -> Result<()> {
    while columns.repeats(&key_columns(columns)) {
        let adds = |&column: &usize| tells_apart(columns, column);
        let is_open = |role: ColumnRole| roles.contains(&role) && !columns.is_given(role);
        let first_of = |list: &str| {
            let mut candidates =
                columns.listed(list).into_iter().filter(|&column| !is_sample_count(columns, column));
            candidates
                .find(|column| columns.holds_labels(*column) && columns.repeats(&[*column]) && adds(column))
        };
        let problem = PROBLEM_NAMES.into_iter().find_map(first_of).filter(|_| is_open(Problem));
        let algorithm = [names::ALGORITHM, names::ALGORITHM_DETAIL].into_iter().find_map(first_of);
        let counters = [columns.listed(names::REPETITION), columns.listed(names::MAYBE_REPETITION)].concat();
        let split = label_columns(columns)
            .into_iter()
            .find(|column| subsets::holds_splits(columns, *column) && adds(column));
        if let Some(column) = split {
            subsets::keep_held_out_rows(plan, columns, column)?;
        } else if let Some(column) = problem {
            columns.assign(Problem, column, "it tells problems of one name apart");
        } else if let Some(column) = algorithm.filter(|_| is_open(Algorithm)) {
            columns.assign(Algorithm, column, "it tells algorithms of one name apart");
        } else if background.appends {
            break;
        } else if let differing @ [_, ..] = &repeats::unexplained(columns, &counters)[..] {
            return Err(repeats::ambiguous(columns, differing, roles, background));
        } else if let Some(column) = counters.into_iter().find(adds) {
            columns.assign(
                ColumnRole::Ignore,
                column,
                "repeated runs are numbered in the order of their rows",
            );
            plan.numbers_repeats = true;
            break;
        } else {
            break;
        }
    }
    Ok(())
}

/// Fills down labels that the first rows have once for several, as merged cells are saved in CSV.
pub(super) fn fill_merged_labels(columns: &mut TableColumns<'_>) -> Result<()> {
    // A label spans rows only to the left of the others.
    for column in 0..columns.rows.header.len().saturating_sub(1).min(3) {
        let cells = columns.texts(column);
        let labelled: Vec<usize> = (0..cells.len()).filter(|&row| text(&cells, row).is_some()).collect();
        let spans_rows = |&&row: &&usize| row + 1 < cells.len() && text(&cells, row + 1).is_none();
        let spanning = labelled.iter().filter(spans_rows).count();
        let is_merged = labelled.first() == Some(&0) && 2 * spanning > labelled.len() && cells.len() > 2;
        let is_version = column > 0 && columns.words(column).is_in(Version.name());
        let holds_labels = || is_version || columns.content(column) == Content::Words;
        if !is_merged || !holds_labels() {
            break;
        }
        columns.rows.fill_down(column);
        let filled = columns.rows.sample()?;
        columns.set_sample(filled);
        let name = columns.name(column).to_owned();
        let notice = notice!(
            Reading,
            "an empty cell in the column {name:?} takes the name above it, as in merged cells"
        );
        columns.rows.notice(notice.about(Field::Column, name));
    }
    Ok(())
}
