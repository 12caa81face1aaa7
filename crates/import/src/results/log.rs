//! Finds the features that stand beside the results, as in an application's log.

use foldhash::{HashMap, HashSet};
use whichalgo_core::vocabulary::{MetricKind, MetricMeaning, columns as names};

use super::background::Background;
use super::content::Content;
use super::{keys, statuses};
use crate::columns::{NAMES_THE_PROBLEM, TableColumns};
use crate::features::holds_free_text;
use crate::reading::ColumnRole::{self, Algorithm, Feature, Problem, Task};

const HOLDS_VECTORS: &str = "it holds vectors";

/// Takes the columns that hold vectors and are named for them, even where each problem has one run.
pub(super) fn claim_vectors(columns: &mut TableColumns<'_>) {
    for column in columns.free() {
        if columns.rows.holds_embeddings(&columns.sample, column) {
            columns.assign(Feature, column, HOLDS_VECTORS);
        }
    }
}

/// Gives back those that differ between a problem's runs, as `weight_vector` may. A plain `embedding` should not.
pub(super) fn release_vectors_of_runs(columns: &mut TableColumns<'_>) {
    let problem = columns.with_role(Problem);
    for column in columns.with_role(Feature) {
        let is_guess = columns.reason_for(Feature, column) == Some(HOLDS_VECTORS)
            && !columns.words(column).is_in("embedding vector");
        if is_guess && !columns.determines(&problem, column) {
            columns.unassign(column);
        }
    }
}

/// Where the user names the features and nothing names the problems, equal features are one problem.
pub(super) fn name_problems_by_given_features(columns: &mut TableColumns<'_>, background: &Background<'_>) {
    if !keys::lacks_problem(columns, background) {
        return;
    }
    let features = columns.with_role(Feature);
    // A prompt makes a better name than its embedding.
    let names_vectors = |&column: &usize| {
        columns.reason(Feature) == Some(HOLDS_VECTORS)
            && columns.holds_words(column)
            && columns.determines(&features, column)
            && columns.distinct(&[column]) == columns.distinct(&features)
    };
    match columns.free().into_iter().find(names_vectors) {
        Some(column) => columns.assign(Problem, column, "it has one name for each vector"),
        None => name_problems(columns, &features),
    }
}

/// In a table of times without a column of problems, takes the columns that tell the inputs apart as features.
///
/// It does nothing where columns with names such as `size` and `file` suffice for that.
pub(super) fn infer_problems_from_features(columns: &mut TableColumns<'_>, background: &Background<'_>) {
    if !is_timed(columns) {
        return;
    }
    let mut features = candidates(columns, background);
    let has_lone_runs = columns.has(ColumnRole::ChoiceProbability.name());
    if !has_lone_runs {
        features = shared_by_algorithms(columns, features);
    }
    let named = keys::PROBLEM_NAMES.map(|list| columns.listed(list)).concat();
    let keys = keys::key_columns(columns);
    let count_with = |more: &[usize]| columns.distinct(&[&keys[..], more].concat());
    let is_one_label = features.len() == 1 && columns.content(features[0]) == Content::Words;
    if is_one_label || count_with(&[&named[..], &features].concat()) == count_with(&named) {
        return;
    }
    for &column in &features {
        columns.assign(Feature, column, "it describes the input");
    }
    name_problems(columns, &features);
}

/// Whether equal features make a problem, so that a run may well come again.
pub(super) fn are_problems_named_by_features(columns: &TableColumns<'_>) -> bool {
    columns.reason(Problem) == Some(NAMES_THE_PROBLEM)
}

pub(super) fn name_problems(columns: &mut TableColumns<'_>, features: &[usize]) {
    if features.is_empty() {
        return;
    }
    // Two decisions may have inputs with the same features.
    for column in columns.claim(Task).into_iter().chain(features.iter().copied()) {
        columns.assign(Problem, column, NAMES_THE_PROBLEM);
    }
}

/// Takes the columns that have one value for each problem, unless the features come from elsewhere.
pub(super) fn claim_features(columns: &mut TableColumns<'_>, background: &Background<'_>) {
    let problem = columns.with_role(Problem);
    let is_other = |column: usize| columns.reason_for(Feature, column) != Some(HOLDS_VECTORS);
    let has_features = columns.with_role(Feature).into_iter().any(is_other);
    if problem.is_empty() || has_features || background.inputs.has_features() {
        return;
    }
    let problems = columns.distinct(&problem);
    let has_lone_runs = !columns.repeats(&problem);
    let is_feature = |&column: &usize| {
        let is_constant = columns.determines(&problem, column);
        let is_stored = background.is_feature(columns.name(column));
        let varies = columns.varies(column) && !holds_free_text(columns, column, problems);
        is_constant && (is_stored || varies && (!has_lone_runs || precedes_the_choice(columns, column)))
    };
    let mut features = candidates(columns, background);
    features.retain(is_feature);
    if is_timed(columns) {
        let is_size = |column: &usize| {
            columns.words(*column).is_in(names::PROBLEM_DETAIL)
                && columns.content(*column) == Content::Numbers
        };
        // A log of one size is often followed by logs of others.
        if !features.is_empty() {
            let is_one_size = |column: &usize| is_size(column) && !columns.varies(*column);
            features.extend(candidates(columns, background).into_iter().filter(is_one_size));
        }
        // Beside a size, a label such as `sorted` is a kind of input.
        let has_size = problem.iter().any(is_size);
        let is_kind =
            |&column: &usize| columns.holds_words(column) && 2 * columns.distinct(&[column]) <= problems;
        features.extend(problem.iter().filter(|column| is_size(column) || has_size && is_kind(column)));
        features.sort_unstable();
        features.dedup();
    }
    for column in features {
        columns.assign(Feature, column, "it has one value for each problem");
    }
}

/// With one run per problem, only its place in a log of times tells a feature from a measurement.
fn precedes_the_choice(columns: &TableColumns<'_>, column: usize) -> bool {
    is_timed(columns) && columns.first_with(Algorithm).is_some_and(|algorithm| column < algorithm)
}

/// Whether the table has times, and no score of quality. A speedup only restates the times, and a `param_value` is given.
pub(super) fn is_timed(columns: &TableColumns<'_>) -> bool {
    let all = || 0..columns.rows.header.len();
    let has_quality = |column: usize| {
        columns.kind(column) == Some(MetricKind::Quality)
            && !columns.holds_durations(column)
            && !columns.words(column).has_any("speedup param parameter")
    };
    (all().any(|column| columns.holds_times(column)) || columns.is_given(ColumnRole::Runtime))
        && !all().any(has_quality)
}

/// The free columns that could be known before a run, and could be known of a new problem.
fn candidates(columns: &TableColumns<'_>, background: &Background<'_>) -> Vec<usize> {
    let names_winners = |column: usize| {
        let algorithms = columns.first_with(Algorithm).map(|own| columns.labels(own)).unwrap_or_default();
        columns.share(column, |cell| algorithms.contains(&cell)) > 0.5
    };
    let is_candidate = |&column: &usize| {
        let name = columns.name(column);
        let is_unknown =
            !is_measure(columns, column) && !has_other_meaning(columns, column) && !names_winners(column);
        !background.is_wanted_as_metric(name) && (background.is_feature(name) || is_unknown)
    };
    columns.free().into_iter().filter(is_candidate).collect()
}

fn is_measure(columns: &TableColumns<'_>, column: usize) -> bool {
    let meaning = MetricMeaning::of(columns.name(column));
    // A price that the algorithms share is the input's, and not what a run cost.
    if meaning.is_money() && !shared_by_algorithms(columns, vec![column]).is_empty() {
        return false;
    }
    let is_named_so =
        meaning.kind.is_some_and(|kind| kind != MetricKind::Bookkeeping) && meaning.is_wholly_known;
    let holds_scores = || {
        matches!(columns.content(column), Content::Quantities(_))
            || !columns.rows.holds_categories(&columns.sample, column)
    };
    columns.holds_times(column)
        || (is_named_so || meaning.direction.is_some()) && holds_scores()
        || statuses::recognise(columns, column).is_some()
}

fn has_other_meaning(columns: &TableColumns<'_>, column: usize) -> bool {
    let words = columns.words(column);
    let lists = [
        names::ALGORITHM_DETAIL,
        names::REPETITION,
        names::MAYBE_REPETITION,
        names::CUTOFF,
        names::TIME_UNIT,
        names::EXPECTED_ANSWER,
    ];
    lists.iter().any(|list| words.is_in(list))
        || words.has_any(names::NOT_A_FEATURE)
        || words.phrase().parse::<ColumnRole>().is_ok()
        || columns.holds_dates(column)
}

/// Without the columns that would leave each algorithm with inputs of its own, as settings and measurements do.
fn shared_by_algorithms(columns: &TableColumns<'_>, candidates: Vec<usize>) -> Vec<usize> {
    let algorithm = columns.with_role(Algorithm);
    if !columns.has_several(Algorithm) {
        return Vec::new();
    }
    let mut shared = Vec::new();
    for column in candidates {
        let with_algorithm = |own: &[usize]| columns.distinct(&[own, &algorithm].concat());
        let describes_algorithm = columns.varies(column) && columns.determines(&algorithm, column);
        let inputs = [&shared[..], &[column]].concat();
        let is_common = 4 * columns.distinct(&inputs) <= 3 * with_algorithm(&inputs);
        if !describes_algorithm && is_common && !is_setting_of_some(columns, &inputs, column) {
            shared = inputs;
        }
    }
    shared
}

/// Whether the algorithms that still meet all have one value in the column, and those that it sets apart have others.
fn is_setting_of_some(columns: &TableColumns<'_>, inputs: &[usize], column: usize) -> bool {
    let algorithms: Vec<u64> = columns.combinations(&columns.with_role(Algorithm)).collect();
    let mut firsts = HashMap::default();
    let mut rivals = HashSet::default();
    for (input, &algorithm) in columns.combinations(inputs).zip(&algorithms) {
        let first = *firsts.entry(input).or_insert(algorithm);
        if first != algorithm {
            rivals.extend([first, algorithm]);
        }
    }
    let mut values_of_rivals = HashSet::default();
    for (value, algorithm) in columns.combinations(&[column]).zip(&algorithms) {
        if rivals.contains(algorithm) {
            values_of_rivals.insert(value);
        }
    }
    values_of_rivals.len() == 1 && columns.varies(column)
}
