//! Does the advice beat the baseline, by how much, and how surely?

use std::cmp::Ordering;

use super::Subject;
use super::markup::{Markup, tag, text};
use super::page::{number, percent, section, table, title_of};
use crate::error::{ErrorKind, Result, counted};
use crate::evaluate::{Evaluation, Experiment, Measure, Measured};
use crate::learn::rules::MetaRules;

/// The most problems that are held out and trained on.
const JUDGED: usize = 10_000;
/// Below this many groups a bootstrap understates the noise.
const ENOUGH_GROUPS: usize = 10;

/// The three kinds of advice, and the measure that decides each.
const KINDS: [(&str, Measure); 3] =
    [("picks", Measure::Regret), ("rankings", Measure::Spearman), ("sets", Measure::HammingLoss)];

const ROWS: [(Measure, &str); 5] = [
    (Measure::Regret, "what the pick loses to the best; lower is better"),
    (Measure::Spearman, "agreement with the true ranking"),
    (Measure::HammingLoss, "wrongly in or out of the set; lower is better"),
    (Measure::FMeasure, "overlap with the appropriate set"),
    (Measure::HitRatio, "some recommended algorithm is appropriate"),
];

/// The sentence, and the section that it heads.
pub(super) fn verdict(subject: &Subject) -> Result<(String, Markup)> {
    let experiment = Experiment::new().most_problems(subject.limit(JUDGED));
    let (sentence, blocks) = match subject.snapshot.evaluate(&experiment, subject.options) {
        Ok(evaluation) => (
            headline(&evaluation),
            vec![method(subject, &evaluation), tiles(&evaluation), figures(&evaluation)],
        ),
        Err(error) if error.kind() == ErrorKind::Input => (
            "Advice from this store cannot be judged yet".into(),
            vec![tag("p").text(format!("The reason: {error}."))],
        ),
        Err(error) => return Err(error),
    };
    let section = section("verdict", &sentence, blocks);
    Ok((sentence, section))
}

fn gain(evaluation: &Evaluation, measure: Measure) -> Option<Measured> {
    evaluation.scores[1].minus(&evaluation.scores[0], measure)
}

/// `Greater` where the method is better than the baseline beyond noise, and `Less` where it is worse.
fn standing(evaluation: &Evaluation, measure: Measure) -> Option<Ordering> {
    let gain = gain(evaluation, measure)?;
    Some(match [gain.low, gain.high].map(|end| end * measure.sign()) {
        [a, b] if a > 0.0 && b > 0.0 => Ordering::Greater,
        [a, b] if a < 0.0 && b < 0.0 => Ordering::Less,
        _ => Ordering::Equal,
    })
}

fn headline(evaluation: &Evaluation) -> String {
    let kinds = |wanted: Ordering| {
        let matching = KINDS.iter().filter(|(_, measure)| standing(evaluation, *measure) == Some(wanted));
        match matching.map(|(kind, _)| *kind).collect::<Vec<_>>().as_slice() {
            [] => None,
            [only] => Some((*only).to_owned()),
            [most @ .., last] => Some(format!("{} and {last}", most.join(", "))),
        }
    };
    let finding = match (kinds(Ordering::Greater), kinds(Ordering::Equal), kinds(Ordering::Less)) {
        (None, _, None) => "does not beat the baseline beyond noise".into(),
        (None, _, Some(lost)) => format!("does not beat the baseline, and its {lost} are worse"),
        (Some(won), _, Some(lost)) => format!("beats the baseline in its {won}, but its {lost} are worse"),
        (Some(won), Some(drawn), None) => {
            format!("beats the baseline in its {won}, but not surely in its {drawn}")
        }
        (Some(won), None, None) => format!("beats the baseline in its {won}"),
    };
    format!("Advice from this store {finding}")
}

fn method(subject: &Subject, evaluation: &Evaluation) -> Markup {
    let score = &evaluation.scores[1];
    let protocol = evaluation.protocol;
    let k = score.k.map(|k| format!(" with k = {k}")).unwrap_or_default();
    let rules = if score.meta_rules == MetaRules::None {
        String::new()
    } else {
        format!(" and {} rules", score.meta_rules)
    };
    let unit = if protocol.keeps_groups() { "group" } else { "problem" };
    let resampled = if subject.view.has_groups { "groups" } else { "problems" };
    let mut sentences = format!(
        "The baseline uses no features: it advises what usually wins. Both it and {}{k}{rules} were tried on {}, \
         and never trained on the {unit} at hand ({protocol}). Intervals are 95%, from a bootstrap over {resampled}.",
        score.method,
        subject.share_of_problems(evaluation.problem_count()),
    );
    if subject.group_count() < ENOUGH_GROUPS {
        sentences += &format!(
            " With only {}, they are too narrow to be trusted.",
            counted(subject.group_count(), "group")
        );
    }
    if subject.view.has_groups && unit == "problem" {
        sentences +=
            " The figures are optimistic, since problems of a held-out problem's own group were trained on.";
    }
    tag("p").class("note").text(sentences)
}

fn interval(figure: Measured, show: fn(f64) -> String) -> String {
    format!("{} to {}", show(figure.low), show(figure.high))
}

fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
}

fn tiles(evaluation: &Evaluation) -> Markup {
    let tile = |figure: Option<Measured>, meaning: &str, show: fn(f64) -> String| {
        let figure = figure?;
        Some(tag("div").with([
            tag("b").text(show(figure.value)),
            tag("div").text(meaning),
            tag("span").text(interval(figure, show)),
        ]))
    };
    let tiles = [
        tile(evaluation.scores[1].get(Measure::GapClosed), "of the gap to a perfect pick closed", percent),
        tile(gain(evaluation, Measure::Spearman), "in rank correlation", signed),
        tile(gain(evaluation, Measure::HammingLoss), "in Hamming loss", signed),
    ];
    tag("div").class("tiles").with(tiles.into_iter().flatten())
}

fn figures(evaluation: &Evaluation) -> Markup {
    let row = |(measure, meaning): (Measure, &str)| {
        let value = |score: usize| {
            text(number(evaluation.scores[score].get(measure).map_or(f64::NAN, |figure| figure.value)))
        };
        let gain = gain(evaluation, measure);
        let reading = match standing(evaluation, measure) {
            Some(Ordering::Greater) => tag("b").text("▲ better"),
            Some(Ordering::Less) => tag("b").text("▼ worse"),
            Some(Ordering::Equal) => text("within noise"),
            None => text("too little known"),
        };
        vec![
            [text(format!("{} ", title_of(measure))), tag("small").text(meaning)].into_iter().collect(),
            value(1),
            value(0),
            text(signed(gain.map_or(f64::NAN, |gain| gain.value))),
            text(gain.map(|gain| interval(gain, signed)).unwrap_or_default()),
            reading,
        ]
    };
    let headings =
        ["Measure", evaluation.scores[1].method.name(), "baseline", "Difference", "95% interval", "Reading"];
    table(1, headings, ROWS.map(row))
}
