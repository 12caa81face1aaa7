//! Does the advice beat the baseline, by how much, and how surely?

use maud::html;
use whichalgo_core::error::{ErrorKind, Result};
use whichalgo_learn::rules::MetaRules;
use whichalgo_report::markup::{Markup, bold, text};
use whichalgo_report::page::{note, number, percent, section, table};

use super::contents::StoreContents;
use crate::evaluate::{Evaluation, Experiment, Measure, Measured, Verdict, evaluate};
use crate::report::measures::title_of;

/// The most problems that are held out and trained on.
const JUDGED: usize = 10_000;
/// From this many problems on, two thirds of them teach about as much as nine tenths, in far fewer fits.
const MANY_PROBLEMS: usize = 3_000;
const MANY_GROUPS: usize = 100;
const FOLDS_OF_MANY: usize = 3;

const ROWS: [(Measure, &str); 6] = [
    (Measure::Slowdown, "the pick's time over the best, as a geometric mean; lower is better"),
    (Measure::Regret, "what the pick loses to the best; lower is better"),
    (Measure::Spearman, "agreement with the true ranking"),
    (Measure::HammingLoss, "wrongly in or out of the set; lower is better"),
    (Measure::FMeasure, "overlap with the appropriate set"),
    (Measure::HitRatio, "some recommended algorithm is appropriate"),
];

/// The main finding, and the section that it heads.
pub(super) struct Finding {
    pub sentence: String,
    pub section: Markup,
}

impl Finding {
    fn new(sentence: String, blocks: impl IntoIterator<Item = Markup>) -> Self {
        Self { section: section("verdict", &sentence, blocks), sentence }
    }
}

pub(super) fn verdict(store: &StoreContents) -> Result<Finding> {
    let mut experiment = Experiment::new().most_problems(store.limit(JUDGED));
    let is_large = store.set.problems.len() >= MANY_PROBLEMS && store.group_count() >= MANY_GROUPS;
    let is_wide = store.scope.algorithms.len() > store.set.problems.len();
    if is_large && !is_wide && !store.options.method.votes_by_neighbors() {
        experiment = experiment.splits(FOLDS_OF_MANY);
    }
    match evaluate(store.snapshot, &experiment, store.options) {
        Ok(evaluation) => {
            let blocks = [method(store, &evaluation), tiles(&evaluation), figures(&evaluation)];
            Ok(Finding::new(headline(&evaluation), blocks))
        }
        Err(error) if error.kind() == ErrorKind::Input => {
            let reason = html! { p { (format!("The reason: {error}.")) } };
            Ok(Finding::new("Advice from this store cannot be judged yet".into(), [reason]))
        }
        Err(error) => Err(error),
    }
}

fn gain(evaluation: &Evaluation, measure: Measure) -> Option<Measured> {
    evaluation.scores[1].minus(&evaluation.scores[0], measure)
}

fn standing(evaluation: &Evaluation, measure: Measure) -> Option<Verdict> {
    evaluation.verdict(&evaluation.scores[1], measure)
}

/// The kinds of advice that got this verdict, as in `picks and sets`.
fn kinds_with(evaluation: &Evaluation, verdict: Verdict) -> Option<String> {
    let kinds = [
        ("picks", evaluation.measure_of_picks()),
        ("rankings", Measure::Spearman),
        ("sets", Measure::HammingLoss),
    ];
    let matching = kinds.iter().filter(|(_, measure)| standing(evaluation, *measure) == Some(verdict));
    let kinds: Vec<&str> = matching.map(|(kind, _)| *kind).collect();
    match kinds.as_slice() {
        [] => None,
        [only] => Some((*only).to_owned()),
        [most @ .., last] => Some(format!("{} and {last}", most.join(", "))),
    }
}

fn headline(evaluation: &Evaluation) -> String {
    if let Some(reason) = evaluation.lack_of_groups() {
        return format!("There is no verdict on advice from this store: {reason}");
    }
    let won = kinds_with(evaluation, Verdict::Better);
    let drawn = kinds_with(evaluation, Verdict::WithinNoise);
    let lost = kinds_with(evaluation, Verdict::Worse);
    let finding = match (won, drawn, lost) {
        (None, None, None) => {
            return "There is no verdict on advice from this store: too little is known".into();
        }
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

fn method(store: &StoreContents, evaluation: &Evaluation) -> Markup {
    let score = &evaluation.scores[1];
    let protocol = evaluation.protocol;
    let k = score.k.map(|k| format!(" with k = {k}")).unwrap_or_default();
    let rules = if score.meta_rules == MetaRules::None {
        String::new()
    } else {
        format!(" and {} rules", score.meta_rules)
    };
    let unit = protocol.unit().name();
    let resampled = if store.set.has_groups { "groups" } else { "problems" };
    let mut sentences = format!(
        "The baseline uses no features: it advises what usually wins. Both it and {}{k}{rules} were tried on {}, \
         and never trained on the {unit} at hand ({protocol}). Intervals are 95%, from a jackknife over {resampled}. \
         The readings allow for several being made, so an interval may just miss 0 and still be within noise.",
        score.method,
        store.share_of_problems(evaluation.problem_count()),
    );
    if store.set.has_groups && !protocol.keeps_groups() {
        sentences +=
            " The figures are optimistic, since problems of a held-out problem's own group were trained on.";
    }
    note(sentences)
}

fn interval(figure: Measured, show: fn(f64) -> String) -> String {
    if figure.has_interval() {
        format!("{} to {}", show(figure.low), show(figure.high))
    } else {
        String::new()
    }
}

fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, number(value))
}

fn tiles(evaluation: &Evaluation) -> Markup {
    let tile = |figure: Option<Measured>, meaning: &str, show: fn(f64) -> String| {
        let figure = figure?;
        Some(html! { div { b { (show(figure.value)) } div { (meaning) } span { (interval(figure, show)) } } })
    };
    let tiles = [
        tile(evaluation.scores[1].get(Measure::GapClosed), "of the gap to a perfect pick closed", percent),
        tile(gain(evaluation, Measure::Spearman), "in rank correlation", signed),
        tile(gain(evaluation, Measure::HammingLoss), "in Hamming loss", signed),
    ];
    html! { div.tiles { @for tile in tiles.into_iter().flatten() { (tile) } } }
}

fn figures(evaluation: &Evaluation) -> Markup {
    let method = evaluation.scores[1].method.name();
    let headings = ["Measure", method, "baseline", "Difference", "95% interval", "Reading"];
    let rows = ROWS
        .into_iter()
        .filter(|&(measure, _)| measure != Measure::Slowdown || measure == evaluation.measure_of_picks());
    table(1, headings, rows.map(|(measure, meaning)| figures_of(evaluation, measure, meaning)))
}

fn figures_of(evaluation: &Evaluation, measure: Measure, meaning: &str) -> Vec<Markup> {
    let value_or_nan = |figure: Option<Measured>| figure.map_or(f64::NAN, |figure| figure.value);
    let baseline = evaluation.scores[0].get(measure);
    let advice = evaluation.scores[1].get(measure);
    let gain = gain(evaluation, measure);
    let reading = match standing(evaluation, measure) {
        Some(Verdict::Better) => bold("▲ better"),
        Some(Verdict::Worse) => bold("▼ worse"),
        Some(Verdict::WithinNoise) => text("within noise"),
        Some(Verdict::TooFewGroups) => text("no verdict"),
        None if gain.is_some() => Markup::default(),
        None => text("too little known"),
    };
    vec![
        html! { (title_of(measure)) " " small { (meaning) } },
        text(number(value_or_nan(advice))),
        text(number(value_or_nan(baseline))),
        text(signed(value_or_nan(gain))),
        text(gain.map(|gain| interval(gain, signed)).unwrap_or_default()),
        reading,
    ]
}
