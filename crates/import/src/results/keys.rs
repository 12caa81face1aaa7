//! Finds the columns that tell runs apart: problem, algorithm, repetition and fold.

use arrow_array::Array;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, notice, setting};
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Words, columns as names};

use super::background::Background;
use super::content::Content;
use super::plan::Plan;
use super::{statuses, subsets};
use crate::columns::{BY_NAME, TableColumns, text};
use crate::doubt::Doubt;
use crate::reading::ColumnRole::{self, Algorithm, Fold, MetricName, Problem, Repetition, Version};
use crate::reading::Layout;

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

fn recurs_often(columns: &TableColumns<'_>, column: usize) -> bool {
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
        |&column: &usize| recurs(column) && tells_apart(columns, column) && !is_tally(columns, column);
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
fn is_tally(columns: &TableColumns<'_>, column: usize) -> bool {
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
                columns.listed(list).into_iter().filter(|&column| !is_tally(columns, column));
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
        } else if let differing @ [_, ..] = &unexplained(columns, &counters)[..] {
            return Err(ambiguous(columns, differing, roles, background));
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

/// A column such as `run` may number all the runs, and not the repeats of one. Their settings then differ.
pub(super) fn check_repetitions(columns: &TableColumns<'_>, roles: &[ColumnRole]) -> Result<()> {
    let Some(counter) = columns.first_with(Repetition).filter(|_| !columns.is_given(Repetition)) else {
        return Ok(());
    };
    let mut keys = key_columns(columns);
    keys.retain(|&column| column != counter);
    let [mut settings, mut sizes] =
        [names::HYPERPARAMETER, names::INPUT_SIZE].map(|list| columns.listed(list));
    settings.retain(|&column| !columns.determines(&keys, column));
    sizes.retain(|&column| !columns.determines(&keys, column) && is_crossed(columns, column));
    let differing = [settings, sizes].concat();
    if differing.is_empty() {
        return Ok(());
    }
    let beside_others = |role: ColumnRole, more: &[usize]| match roles.contains(&role) {
        true => columns.remedies(role, &[&columns.with_role(role), more].concat()),
        false => Vec::new(),
    };
    let name = columns.name(counter);
    let doubt = Doubt::new(format!(
        "{name:?} may count repetitions, but those differ in {}",
        columns.list(&differing)
    ))
    .reading(format!("each {name:?} is another configuration"), beside_others(Algorithm, &[counter]))
    .reading("they are settings of the algorithm", beside_others(Algorithm, &differing))
    .reading("they are a part of the problem", beside_others(Problem, &differing))
    .reading("such runs are repetitions all the same", [columns.remedy(Repetition, counter)]);
    Err(columns.rows.column_error(counter, doubt))
}

/// The columns that could be a setting or a part of the problem: no measures, and with values that recur.
fn unexplained(columns: &TableColumns<'_>, counters: &[usize]) -> Vec<usize> {
    let could_be_key = |column: usize| {
        // `nodes` is the input's size where the algorithms share its values.
        let is_plain = match columns.kind(column) {
            None | Some(MetricKind::Bookkeeping) => !columns.holds_times(column),
            Some(MetricKind::Resource) => is_crossed(columns, column),
            Some(MetricKind::Quality) => columns.words(column).has_any("param parameter"),
            _ => false,
        };
        (is_plain && columns.content(column) == Content::Numbers || !columns.holds_scores(column))
            && !columns.words(column).is_in(names::UNNAMED_SCORE)
    };
    let mut candidates = columns.free();
    candidates.retain(|&column| could_be_key(column) && !counters.contains(&column));
    candidates.retain(|&column| tells_apart(columns, column));
    candidates.retain(|&column| statuses::recognise(columns, column).is_none());
    candidates.retain(|&column| !columns.words(column).has_any("host hostname machine node"));
    // That a crashed run lacks its last epoch is no setting.
    candidates.retain(|&column| {
        counters.is_empty()
            || recurs_often(columns, column)
                && !(columns.words(column).has_any("epoch step") && columns.labels(column).len() < 2)
    });
    // Columns whose values recur are the likelier keys, and words likelier than numbers.
    candidates.sort_by_key(|&column| (!recurs_often(columns, column), columns.holds_scores(column)));
    candidates
}

/// Whether there are several algorithms, and most have each value of the column.
fn is_crossed(columns: &TableColumns<'_>, column: usize) -> bool {
    let algorithm = columns.with_role(Algorithm);
    let pairs = columns.distinct(&[&algorithm[..], &[column]].concat());
    columns.has_several(Algorithm)
        && 4 * pairs > 3 * columns.distinct(&algorithm) * columns.distinct(&[column])
}

/// Asks about the first of the columns that differ. Repetitions would cover up the others too, so it names those.
fn ambiguous(
    columns: &TableColumns<'_>,
    differing: &[usize],
    roles: &[ColumnRole],
    background: &Background<'_>,
) -> Error {
    let column = differing[0];
    let has_others = differing.len() > 1;
    let beside_others = |role: ColumnRole| match roles.contains(&role) {
        true => columns.remedies(role, &[columns.with_role(role), vec![column]].concat()),
        false => Vec::new(),
    };
    // The header or the file's name may have been taken for the algorithms in error.
    let inputs = background.inputs;
    let may_name = !roles.contains(&Algorithm)
        && inputs.layout.is_none()
        && inputs.algorithm_name.is_none()
        && !columns.holds_scores(column);
    let as_algorithm = [setting("layout").to(Layout::Long), columns.remedy(Algorithm, column)];
    let may_count = columns.holds_counts(column, u32::MAX) && columns.first_with(Repetition).is_none();
    let doubt = Doubt::new(format!(
        "runs of one algorithm on one problem differ in the column {:?}",
        columns.name(column)
    ))
    .reading("it is a setting of the algorithm", beside_others(Algorithm))
    .reading(
        "it names the algorithms, and the numbers are metrics",
        as_algorithm.into_iter().filter(|_| may_name),
    )
    .reading("it is a part of the problem", beside_others(Problem))
    .reading("it counts repetitions", may_count.then(|| columns.remedy(Repetition, column)))
    .reading("it does not matter", has_others.then(|| columns.remedy(ColumnRole::Ignore, column)))
    .reading(
        format!("such runs are repetitions, though they differ in {}", columns.list(differing)),
        [setting("on_conflict").to("append")],
    );
    columns.rows.column_error(column, doubt)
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
