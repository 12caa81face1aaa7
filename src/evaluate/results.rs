//! Measures with their intervals, and the verdict in words.

use std::sync::Arc;

use super::bootstrap::bootstrap;
use super::held_out::Sheet;
use super::measures::Tally;
use super::{Measure, Protocol};
use crate::learn::rules::MetaRules;
use crate::learn::{Method, Recipe};
use crate::message::{Notice, Notices, notice};
use crate::snapshot::{Frame, View};
use crate::stats::summary::{quantile, sorted_known, standard_deviation};

/// Where fewer picks than this have a known outcome, regret says more about what was run than about the method.
const KNOWN_ENOUGH: f64 = 0.5;

/// A figure with its 95% interval, from a bootstrap over groups.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// The figure on all held-out problems.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
    /// The standard deviation over the splits, under a protocol with folds or repeated splits.
    pub spread: Option<f64>,
}

impl Measured {
    fn new(value: f64, resampled: impl Iterator<Item = f64>, spread: f64) -> Option<Self> {
        let sorted = sorted_known(resampled);
        let low = quantile(&sorted, 0.025).min(value);
        let high = quantile(&sorted, 0.975).max(value);
        (!value.is_nan()).then_some(Self { value, low, high, spread: (!spread.is_nan()).then_some(spread) })
    }
}

/// How one method, with one k and one kind of rules, did.
#[derive(Clone)]
#[non_exhaustive]
pub struct Score {
    /// The method.
    pub method: Method,
    /// The neighbours that voted, for a method that has any.
    pub k: Option<usize>,
    /// The meta-rules that it used.
    pub meta_rules: MetaRules,
    pub(super) sheet: Sheet,
    total: Tally,
    resampled: Vec<Tally>,
}

impl Score {
    /// A measure, unless it does not apply to the method or is withheld.
    pub fn get(&self, measure: Measure) -> Option<Measured> {
        let by_split: Vec<f64> = self.sheet.by_split.iter().map(|tally| tally.value(measure)).collect();
        Measured::new(
            self.value(measure),
            self.resampled.iter().map(|tally| tally.value(measure)),
            standard_deviation(&by_split),
        )
    }

    /// This score minus another of the same evaluation, with the interval of the paired difference.
    pub fn minus(&self, other: &Self, measure: Measure) -> Option<Measured> {
        let differences = self
            .resampled
            .iter()
            .zip(&other.resampled)
            .map(|(own, other)| own.value(measure) - other.value(measure));
        Measured::new(self.value(measure) - other.value(measure), differences, f64::NAN)
    }

    pub(crate) fn value(&self, measure: Measure) -> f64 {
        if measure.rests_on_picks() && self.total.value(Measure::KnownPicks) < KNOWN_ENOUGH {
            f64::NAN
        } else {
            self.total.value(measure)
        }
    }
}

impl std::fmt::Debug for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Score").field("method", &self.method).field("k", &self.k).finish_non_exhaustive()
    }
}

/// The held-out figures of an experiment.
#[derive(Clone)]
#[non_exhaustive]
pub struct Evaluation {
    /// How problems were held out.
    pub protocol: Protocol,
    /// The baseline first, then the methods in the order asked for.
    pub scores: Vec<Score>,
    /// What the reader should know, with the verdict on each method.
    pub notices: Vec<String>,
    /// The same notices, each with its kind and fields.
    pub notice_details: Vec<Notice>,
    pub(super) view: Arc<View>,
    pub(super) frame: Arc<Frame>,
    pub(super) scored_rows: Vec<usize>,
}

impl Evaluation {
    pub(super) fn new(
        protocol: Protocol,
        (view, frame): (Arc<View>, Arc<Frame>),
        recipes: &[Recipe],
        sheets: Vec<Sheet>,
        scored_rows: Vec<usize>,
        seed: u64,
        notices: Vec<Notice>,
    ) -> Self {
        let mut evaluation = Self {
            protocol,
            scores: Vec::new(),
            notices: Vec::new(),
            notice_details: notices,
            view,
            frame,
            scored_rows,
        };
        let groups: Vec<Vec<Tally>> = sheets.iter().map(|sheet| evaluation.by_unit(sheet, true)).collect();
        let drawn = groups.iter().zip(bootstrap(&groups, seed));
        for ((recipe, sheet), (groups, resampled)) in recipes.iter().zip(sheets).zip(drawn) {
            let mut total = Tally::default();
            groups.iter().for_each(|group| total.add(group));
            evaluation.scores.push(Score {
                method: recipe.method,
                k: recipe.settings.k,
                meta_rules: recipe.meta_rules,
                sheet,
                total,
                resampled,
            });
        }
        evaluation.notice_details.extend(evaluation.verdicts());
        evaluation.notices = Notices::texts_of(&evaluation.notice_details);
        evaluation
    }

    /// The number of problems that were held out and scored.
    pub fn problem_count(&self) -> usize {
        self.scored_rows.len()
    }

    /// A measure on each scored problem, or on each group; NaN where it is undefined.
    pub(crate) fn values_by_unit(&self, score: &Score, measure: Measure, by_group: bool) -> Vec<f64> {
        self.by_unit(&score.sheet, by_group).iter().map(|tally| tally.value(measure)).collect()
    }

    fn by_unit(&self, sheet: &Sheet, by_group: bool) -> Vec<Tally> {
        let mut rows = self.scored_rows.clone();
        let unit = |row: usize| if by_group { self.view.training.groups[row] as usize } else { row };
        rows.sort_by_key(|&row| unit(row));
        let total = |rows: &[usize]| {
            let mut total = Tally::default();
            rows.iter().for_each(|&row| total.add(&sheet.by_problem[row]));
            total
        };
        rows.chunk_by(|&a, &b| unit(a) == unit(b)).map(total).collect()
    }

    /// The method's name, with whatever tells it from the other rows.
    pub(super) fn label(&self, score: &Score) -> String {
        let is_swept = self.scores.iter().any(|other| other.method == score.method && other.k != score.k);
        let k = score.k.filter(|_| is_swept).map(|k| format!(" k={k}")).unwrap_or_default();
        let rules = if score.meta_rules == MetaRules::None {
            String::new()
        } else {
            format!("+{}", score.meta_rules)
        };
        format!("{}{rules}{k}", score.method)
    }

    fn verdicts(&self) -> Vec<Notice> {
        let mut verdicts = Vec::new();
        for score in &self.scores {
            let known = score.total.value(Measure::KnownPicks);
            if known < KNOWN_ENOUGH {
                verdicts.push(notice!(LittleEvidence, "regret is withheld for {}: only {:.0}% of its picks have a known outcome, and those need not be typical", self.label(score), 100.0 * known));
            }
        }
        for score in self.scores.iter().skip(1) {
            let judged = if score.method == Method::Next {
                [Measure::RegretAt3, Measure::RegretAt5, Measure::RegretAt10]
            } else {
                [Measure::HammingLoss, Measure::Spearman, Measure::Regret]
            };
            let beats = |measure: Measure| {
                score
                    .minus(&self.scores[0], measure)
                    .map(|gain| (measure.sign() * gain.low).min(measure.sign() * gain.high) > 0.0)
            };
            let named = |outcome: bool| {
                judged
                    .iter()
                    .filter(|&&measure| beats(measure) == Some(outcome))
                    .map(|measure| measure.name())
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            verdicts.extend(match (self.label(score), named(true), named(false)) {
                (_, won, lost) if won.is_empty() && lost.is_empty() => None,
                (label, won, lost) if lost.is_empty() => {
                    Some(notice!(Verdict, "{label} beats baseline on {won}"))
                }
                (label, won, lost) if won.is_empty() => {
                    Some(notice!(Verdict, "{label} does not beat baseline beyond noise on any of {lost}"))
                }
                (label, won, lost) => Some(notice!(
                    Verdict,
                    "{label} beats baseline on {won}, but does not beat baseline beyond noise on {lost}"
                )),
            });
        }
        verdicts
    }
}

impl std::fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Evaluation")
            .field("protocol", &self.protocol)
            .field("scores", &self.scores)
            .finish_non_exhaustive()
    }
}
