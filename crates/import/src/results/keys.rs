//! Finds the columns that tell runs apart: problem, algorithm, repetition and fold.

use arrow_array::Array;
use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, Message, message, notice};
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, Words, columns as names};

use super::content::{Content, share_of, share_of_algorithms};
use super::statuses::{self, StatusColumn};
use crate::columns::{BY_NAME, TableColumns, text};
use crate::reading::ColumnRole::{self, Algorithm, Fold, MetricName, Problem, Repetition, Version};

const KEY_ROLES: [ColumnRole; 6] = [Problem, Algorithm, Repetition, Fold, Version, MetricName];

/// Gives their roles to the key columns whose names say what they are.
pub(super) fn claim_named(columns: &mut TableColumns<'_>) {
    if columns.claim(Problem).is_none() {
        let candidates = columns.listed(names::PROBLEM);
        claim_best(columns, Problem, &candidates, |columns, column| columns.holds_labels(column));
    }
    if columns.claim(Algorithm).is_none() {
        let mut candidates = columns.listed(names::ALGORITHM);
        claim_solved_model(columns, &mut candidates);
        // What has one value per problem, as its file of a model does, describes the problem.
        let has_runs = columns.repeats(&columns.with_role(Problem));
        let describes =
            |column: usize| is_fact_of_problem(columns, column) && columns.distinct(&[column]) > 1;
        candidates.retain(|&column| !(has_runs && describes(column)));
        candidates.sort_by_key(|&column| columns.content(column) != Content::Words);
        claim_best(columns, Algorithm, &candidates, |columns, column| {
            columns.content(column) == Content::Words || columns.words(column).has_any("id")
        });
    }
    claim_blocks(columns);
}

/// Where runs end in a solver's answer, a `model` beside another candidate for the algorithm is what was solved.
fn claim_solved_model(columns: &mut TableColumns<'_>, candidates: &mut Vec<usize>) {
    let has_rival = candidates.len() > 1 || !columns.listed(names::ALGORITHM_DETAIL).is_empty();
    let model = columns.find_free("model").filter(|_| has_rival && columns.first_with(Problem).is_none());
    let holds_answers = |&column: &usize| {
        statuses::recognise(columns, column)
            .is_some_and(|kind| StatusColumn::new(columns, column, kind).holds_answers)
    };
    if let Some(model) = model.filter(|_| columns.free().iter().any(holds_answers)) {
        columns.assign(Problem, model, "solvers answer about a model");
        candidates.retain(|&column| column != model);
    }
}

/// Whether a column of labels has one value per problem.
pub(super) fn is_fact_of_problem(columns: &TableColumns<'_>, column: usize) -> bool {
    let problem = columns.with_role(Problem);
    !problem.is_empty()
        && columns.holds_labels(column)
        && columns.distinct(&[&problem[..], &[column]].concat()) == columns.distinct(&problem)
}

/// Takes the first candidate that varies, or else the first.
fn claim_best(
    columns: &mut TableColumns<'_>,
    role: ColumnRole,
    candidates: &[usize],
    fits: fn(&TableColumns<'_>, usize) -> bool,
) {
    let fitting: Vec<usize> = candidates.iter().copied().filter(|&column| fits(columns, column)).collect();
    // A wide table's only column of labels may have one value, and `task` may be the kind of task.
    let is_telling = |&&column: &&usize| columns.distinct(&[column]) > 1 && !holds_tasks(columns, column);
    let has_rival = fitting.len() > 1;
    if let Some(&column) = fitting.iter().find(|column| has_rival && is_telling(column)).or(fitting.first()) {
        columns.assign(role, column, BY_NAME);
    }
}

fn holds_tasks(columns: &TableColumns<'_>, column: usize) -> bool {
    let is_task = |cell: &str| Words::of(cell).is_in("classification regression binary multiclass");
    share_of(&columns.known_cells(column), is_task) == 1.0
}

pub(super) fn claim_blocks(columns: &mut TableColumns<'_>) {
    if columns.claim(Fold).is_none() {
        let is_fold =
            |&column: &usize| columns.holds_counts(column, u32::MAX) || columns.holds_fold_labels(column);
        let named = columns.listed(names::FOLD).into_iter().find(is_fold);
        let others = || [columns.unnamed(), columns.listed("id")].concat();
        if let Some(column) =
            named.or_else(|| others().into_iter().find(|&column| columns.holds_fold_labels(column)))
        {
            columns.assign(Fold, column, "it holds folds");
        }
    }
    if columns.claim(Repetition).is_none() {
        // A seed of each run's own would leave no block that two algorithms share.
        let has_algorithms = columns.first_with(Algorithm).is_some();
        let is_shared =
            |&column: &usize| !has_algorithms || 2 * columns.distinct(&[column]) <= columns.sample.len();
        let mut counts = columns
            .listed(names::REPETITION)
            .into_iter()
            .filter(|&column| columns.holds_counts(column, u32::MAX));
        if let Some(column) = counts.find(is_shared) {
            columns.assign(Repetition, column, BY_NAME);
        }
    }
}

/// Finds the columns `metric` and `value` of a table with a row per metric. Returns whether it is one.
pub(super) fn claim_metric_name(columns: &mut TableColumns<'_>) -> bool {
    if columns.first_with(MetricName).is_some() {
        return true;
    }
    let is_plain = columns.find_free("metric").is_some() && columns.has("value");
    let names_metrics = |&column: &usize| {
        let is_metric = |cell: &str| MetricMeaning::of(cell).direction.is_some();
        let mut cells = columns.known_cells(column);
        cells.sort_unstable();
        cells.dedup();
        is_plain || share_of(&cells, is_metric) >= 0.5
    };
    let Some(column) = columns.listed(names::METRIC_NAME).into_iter().find(names_metrics) else {
        return false;
    };
    columns.assign(MetricName, column, "it holds names of metrics");
    true
}

/// The free columns of words, and those without a name.
fn label_columns(columns: &TableColumns<'_>) -> Vec<usize> {
    let mut labels = [columns.unnamed(), columns.free()].concat();
    labels.retain(|&column| !columns.holds_scores(column));
    labels.retain(|&column| statuses::recognise(columns, column).is_none());
    labels
}

pub(super) fn key_columns(columns: &TableColumns<'_>) -> Vec<usize> {
    KEY_ROLES.iter().flat_map(|&role| columns.with_role(role)).collect()
}

/// Whether the rows are different runs once this column is among the keys.
fn completes_keys(columns: &TableColumns<'_>, column: usize) -> bool {
    !columns.repeats(&[key_columns(columns), vec![column]].concat())
}

/// In a table whose columns are metrics, finds the algorithms under a name that does not say so.
pub(super) fn infer_algorithm(columns: &mut TableColumns<'_>) {
    let has_problem = columns.first_with(Problem).is_some();
    if has_problem && !columns.repeats(&key_columns(columns)) {
        return;
    }
    let mut labels = label_columns(columns);
    labels.retain(|&column| columns.distinct(&[column]) > 1 || columns.sample.len() == 1);
    let is_known = |&column: &usize| share_of_algorithms(&columns.known_cells(column)) >= 0.5;
    let is_detail = |&column: &usize| columns.words(column).is_in(names::ALGORITHM_DETAIL);
    let complete: Vec<usize> =
        labels.iter().copied().filter(|&column| completes_keys(columns, column)).collect();
    let only = |candidates: &[usize]| candidates.first().copied().filter(|_| candidates.len() == 1);
    let by_elimination = || {
        let named = complete.iter().copied().find(is_detail);
        named.or(only(&complete)).or(only(&labels).filter(|_| has_problem))
    };
    let known: Vec<usize> = labels.iter().copied().filter(is_known).collect();
    if let Some(column) =
        by_elimination().or(only(&known)).or(labels.iter().copied().find(is_detail).filter(|_| has_problem))
    {
        let is_problem =
            !has_problem && columns.words(column).is_in(names::MAYBE_PROBLEM) && !is_detail(&column);
        if !is_problem {
            columns.assign(Algorithm, column, "it tells the runs apart");
        }
    }
}

/// The settings in front of the scores, where nothing else names the algorithms, as in a grid search.
pub(super) fn leading_settings(columns: &TableColumns<'_>) -> Vec<usize> {
    let is_setting = |&column: &usize| {
        !super::layout::is_clear_metric(columns.name(column)) && columns.content(column) != Content::Durations
    };
    let mut settings: Vec<usize> = columns.free().into_iter().take_while(is_setting).collect();
    let is_counter =
        |column: usize| columns.words(column).has_any("epoch step iteration iter id index seed n time");
    let is_count_of =
        |column: usize| columns.words(column).all().len() > 1 && columns.words(column).has_any("n");
    settings.retain(|&column| !is_counter(column) || is_count_of(column));
    let keys = key_columns(columns);
    let tells_apart = columns.repeats(&keys) && !columns.repeats(&[&keys[..], &settings].concat());
    if tells_apart && settings.len() < columns.free().len() { settings } else { Vec::new() }
}

/// In a table whose algorithms are known, finds the problems under a name that does not say so.
pub(super) fn infer_problem(columns: &mut TableColumns<'_>) {
    let labels = label_columns(columns);
    let recurs = |&column: &usize| columns.repeats(&[column]) && columns.holds_labels(column);
    let keys = key_columns(columns);
    let adds = |&column: &usize| columns.distinct(&[&keys[..], &[column]].concat()) > columns.distinct(&keys);
    let named = columns.listed(names::MAYBE_PROBLEM);
    // A solver solves a model.
    let has_solver =
        columns.first_with(Algorithm).is_some_and(|column| columns.words(column).has_any("solver"));
    let models = columns.listed(if has_solver { "model" } else { "" });
    let sizes = columns.listed(names::PROBLEM_DETAIL);
    let is_grid = |&column: &usize| {
        recurs(&column)
            && completes_keys(columns, column)
            && !columns.words(column).is_in(names::ALGORITHM_DETAIL)
    };
    let is_row_label =
        |&column: &usize| columns.rows.is_unnamed(column) && (adds(&column) || recurs(&column));
    let mut others =
        labels.iter().copied().filter(|column| is_row_label(column) || adds(column) && is_grid(column));
    let is_other_role =
        |&column: &usize| columns.words(column).is_in(names::ALGORITHM) || holds_splits(columns, column);
    let by_name =
        [named.clone(), models, sizes].concat().into_iter().find(|column| recurs(column) && adds(column));
    // A file of one problem still names it.
    let constant =
        || named.iter().copied().find(|column| labels.contains(column) && columns.distinct(&[*column]) == 1);
    if let Some(column) = by_name.or_else(|| others.find(|column| !is_other_role(column))).or_else(constant) {
        columns.assign(Problem, column, "it tells the runs of an algorithm apart");
    }
}

/// What is to be done about rows that agree in all their keys.
#[derive(PartialEq)]
pub(super) enum Repeats {
    /// There are none, or they are mistakes.
    Refused,
    Numbered,
}

/// Where rows agree in all their keys, looks for the columns in which they differ.
pub(super) fn tell_runs_apart(columns: &mut TableColumns<'_>) -> Result<Repeats> {
    while columns.repeats(&key_columns(columns)) {
        let keys = key_columns(columns);
        let count = columns.distinct(&keys);
        let adds = |&column: &usize| columns.distinct(&[&keys[..], &[column]].concat()) > count;
        let first_of = |list: &str| {
            let mut candidates = columns.listed(list).into_iter();
            candidates
                .find(|column| columns.holds_labels(*column) && columns.repeats(&[*column]) && adds(column))
        };
        let problem =
            [names::PROBLEM, names::MAYBE_PROBLEM, names::PROBLEM_DETAIL].into_iter().find_map(first_of);
        let algorithm = [names::ALGORITHM, names::ALGORITHM_DETAIL].into_iter().find_map(first_of);
        let counters = [columns.listed(names::REPETITION), columns.listed(names::MAYBE_REPETITION)].concat();
        let labels = label_columns(columns);
        let split = labels.iter().copied().find(|column| holds_splits(columns, *column) && adds(column));
        let unique_name = || columns.listed(names::ALGORITHM_DETAIL).into_iter().find(adds);
        if let Some(column) = split {
            keep_held_out_rows(columns, column)?;
        } else if let Some(column) = problem.filter(|_| !columns.is_given(Problem)) {
            columns.assign(Problem, column, "it tells problems of one name apart");
        } else if let Some(column) = algorithm.filter(|_| !columns.is_given(Algorithm)) {
            columns.assign(Algorithm, column, "it tells algorithms of one name apart");
        } else if let Some(column) = unexplained(columns, &labels, &counters).into_iter().find(adds) {
            return Err(ambiguous(columns, column));
        } else if let Some(column) = counters.into_iter().find(adds) {
            columns.assign(
                ColumnRole::Ignore,
                column,
                "repeated runs are numbered in the order of their rows",
            );
            return Ok(Repeats::Numbered);
        } else if let Some(column) = unique_name().filter(|_| !columns.is_given(Algorithm)) {
            columns.assign(Algorithm, column, "it tells algorithms of one name apart");
        } else {
            break;
        }
    }
    Ok(Repeats::Refused)
}

/// The columns that could be a setting or a part of the problem: no measures, and with values that recur.
fn unexplained(columns: &TableColumns<'_>, labels: &[usize], counters: &[usize]) -> Vec<usize> {
    let is_no_measure = |column: usize| {
        matches!(MetricMeaning::of(columns.name(column)).kind, None | Some(MetricKind::Bookkeeping))
    };
    let mut candidates = columns.free();
    candidates.retain(|&column| labels.contains(&column) || is_no_measure(column));
    candidates.retain(|column| !counters.contains(column) && statuses::recognise(columns, *column).is_none());
    // That a crashed run lacks its last epoch is no setting.
    let has_only_gaps_apart = |column: usize| {
        let cells = columns.known_cells(column);
        !counters.is_empty()
            && columns.words(column).has_any("epoch step")
            && cells.iter().all(|cell| *cell == cells[0])
    };
    candidates.retain(|&column| !has_only_gaps_apart(column));
    let is_needed =
        |column: usize| counters.is_empty() || 2 * columns.distinct(&[column]) <= columns.sample.len();
    candidates
        .retain(|&column| is_needed(column) && !columns.words(column).has_any("host hostname machine node"));
    candidates
}

fn ambiguous(columns: &TableColumns<'_>, column: usize) -> whichalgo_core::error::Error {
    let remedy = |role: ColumnRole| {
        let all = [columns.with_role(role), vec![column]].concat();
        Message::join(&Vec::from_iter(all.iter().map(|&column| message![columns.remedy(role, column)])), " ")
    };
    let message = message![
        "runs of one algorithm on one problem differ in the column ",
        format!("{:?}", columns.name(column)),
        "; if it is a setting give ",
        remedy(Algorithm),
        ", if it is a part of the problem ",
        remedy(Problem),
        ", and if it counts repetitions ",
        columns.remedy(Repetition, column)
    ];
    columns.rows.column_error(column, message)
}

fn holds_splits(columns: &TableColumns<'_>, column: usize) -> bool {
    share_of(&columns.known_cells(column), |cell| Words::of(cell).is_in(names::DATA_SPLITS)) == 1.0
}

/// Keeps the scores on the test data, or on the data that come closest.
fn keep_held_out_rows(columns: &mut TableColumns<'_>, column: usize) -> Result<()> {
    let preference = |cell: &String| Words::of(cell).position_in(names::DATA_SPLITS);
    let kept = columns.known_cells(column).into_iter().min_by_key(preference).unwrap_or_default();
    if let Some(whole) = columns.rows.whole()? {
        let splits = columns.rows.texts(&whole, column)?;
        let keep: Vec<bool> = (0..whole.len()).map(|row| text(&splits, row) == Some(&kept)).collect();
        columns.sample = whole.filter(&keep)?;
        columns.rows.put_back(columns.sample.clone());
    }
    let name = columns.name(column).to_owned();
    let remedy = columns.remedy(Problem, column);
    let notice = notice!(
        LeftOut,
        message![
            "kept only the rows whose {name:?} is {kept:?}; with ",
            remedy,
            " beside the problem's column, all are kept"
        ]
    );
    columns.rows.notice(notice.about(Field::Column, name));
    columns.assign(ColumnRole::Ignore, column, format!("only its rows of {kept:?} are read"));
    Ok(())
}

/// Fills down the labels that are written once for several rows, as merged cells are saved in CSV.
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
        columns.sample = columns.rows.sample()?;
        let name = columns.name(column).to_owned();
        let notice = notice!(
            Reading,
            "an empty cell in the column {name:?} takes the name above it, as in merged cells"
        );
        columns.rows.notice(notice.about(Field::Column, name));
    }
    Ok(())
}
