//! An evaluation laid out for a person.

use whichalgo::{Evaluation, Measure, MetaRules, Score};

use crate::cli::terminal::{Heading, format_number, grid};

/// With more scores than this, they go down the side, with only the main measures.
const MOST_COLUMNS: usize = 4;
const MAIN_MEASURES: [Measure; 5] =
    [Measure::HammingLoss, Measure::Spearman, Measure::Regret, Measure::RegretAt5, Measure::Slowdown];

pub(super) fn summary(evaluation: &Evaluation) -> String {
    let scores = &evaluation.scores;
    let mut measures = evaluation.measures();
    measures.retain(|&measure| scores.iter().any(|score| is_worth_showing(score, measure)));
    let table = if scores.len() <= MOST_COLUMNS {
        let row = |&measure: &Measure| headed(measure, scores.iter().map(|score| cell(score, measure)));
        grid(&header("measure", scores.iter().map(name)), measures.iter().map(row))
    } else {
        measures.retain(|measure| MAIN_MEASURES.contains(measure));
        let row = |score: &Score| headed(name(score), measures.iter().map(|&measure| cell(score, measure)));
        let table = grid(&header("method", measures.iter().map(Measure::to_string)), scores.iter().map(row));
        table + "\n--format csv has every measure.\n"
    };
    let has_intervals =
        measures.iter().filter_map(|&measure| scores[0].get(measure)).any(|own| own.has_interval());
    let intervals = if has_intervals { ", with 95% intervals" } else { "" };
    format!(
        "{} problems held out by {}{intervals}\n\n{table}",
        evaluation.problem_count(),
        evaluation.protocol
    )
}

fn is_worth_showing(score: &Score, measure: Measure) -> bool {
    score.get(measure).is_some_and(|figure| match measure {
        Measure::KnownPicks => figure.value < 1.0,
        Measure::FailedPicks => figure.value > 0.0,
        _ => true,
    })
}

fn name(score: &Score) -> String {
    let mut name = score.method.to_string();
    if score.meta_rules != MetaRules::None {
        name += &format!("+{}", score.meta_rules);
    }
    if let Some(k) = score.k {
        name += &format!(" k={k}");
    }
    name
}

fn cell(score: &Score, measure: Measure) -> String {
    match score.get(measure) {
        None => String::new(),
        Some(figure) if !figure.has_interval() => format_number(figure.value),
        Some(figure) => format!(
            "{} ({} to {})",
            format_number(figure.value),
            format_number(figure.low),
            format_number(figure.high)
        ),
    }
}

fn headed(first: impl ToString, rest: impl Iterator<Item = String>) -> Vec<String> {
    std::iter::once(first.to_string()).chain(rest).collect()
}

/// Columns of text, not of numbers.
fn header(first: &str, rest: impl Iterator<Item = String>) -> Vec<Heading> {
    headed(first, rest).into_iter().map(Heading::text).collect()
}
