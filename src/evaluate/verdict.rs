//! Whether a method beats the baseline. Every such claim, in notices and on pages, is decided here.

use whichalgo_core::choice::choice;
use whichalgo_core::error::counted;
use whichalgo_core::message::{Field, Notice, notice};
use whichalgo_core::stats::friedman::holm;
use whichalgo_core::stats::jackknife::{FEWEST_GROUPS, are_enough};

use super::{Evaluation, Measure, Score, Strategy};

/// The chance of any false claim among those that are decided together.
const LEVEL: f64 = 0.05;

choice! {
    /// How a method stands against the baseline on one measure.
    Verdict, "verdict" {
        /// Better, beyond noise.
        Better = "better",
        /// Worse, beyond noise.
        Worse = "worse",
        /// The difference could be noise.
        WithinNoise = "within_noise",
        /// There are too few independent groups to tell.
        TooFewGroups = "too_few_groups",
    }
}

/// A method's lead over the baseline on one measure, before any correction for other claims.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lead {
    is_ahead: bool,
    /// Two-sided; NaN with too few groups.
    p_value: f64,
}

impl Lead {
    /// Nothing where either lacks the measure, or most of the method's picks cannot be scored.
    pub fn new(score: &Score, baseline: &Score, measure: Measure) -> Option<Self> {
        if !score.can_win(measure) {
            return None;
        }
        let held_out = score.estimate_minus(baseline, measure)?;
        let is_ahead = measure.sign() * held_out.value > 0.0;
        let mut p_value = held_out.p_value();
        if is_ahead && !p_value.is_nan() {
            let in_hindsight = score.sample.minus(&score.hindsight_baseline, measure);
            let holds = measure.sign() * in_hindsight.value > 0.0 && !in_hindsight.p_value().is_nan();
            p_value = if holds { p_value.max(in_hindsight.p_value()) } else { 1.0 };
        }
        Some(Self { is_ahead, p_value })
    }
}

/// Decides claims that are made together, with Holm's correction.
pub(crate) fn decide(leads: &[Lead]) -> Vec<Verdict> {
    let p_values: Vec<f64> = leads.iter().map(|lead| lead.p_value).collect();
    let verdict = |(lead, p_value): (&Lead, f64)| match p_value {
        _ if p_value.is_nan() => Verdict::TooFewGroups,
        LEVEL.. => Verdict::WithinNoise,
        _ if lead.is_ahead => Verdict::Better,
        _ => Verdict::Worse,
    };
    leads.iter().zip(holm(&p_values)).map(verdict).collect()
}

/// A verdict on one score of an evaluation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judgement {
    /// The score's position.
    pub score: usize,
    pub measure: Measure,
    pub verdict: Verdict,
}

/// One measure for each kind of advice that the method gives.
fn deciding_measures(method: Strategy, by_slowdown: bool) -> &'static [Measure] {
    match method {
        Strategy::Next => &[Measure::RegretAt3, Measure::RegretAt5, Measure::RegretAt10],
        _ if by_slowdown => &[Measure::HammingLoss, Measure::Spearman, Measure::Regret, Measure::Slowdown],
        _ => &[Measure::HammingLoss, Measure::Spearman, Measure::Regret],
    }
}

/// Judges every score against the first, which is the baseline's.
pub(super) fn judge(scores: &[Score], by_slowdown: bool) -> Vec<Judgement> {
    let mut claims = Vec::new();
    let mut leads = Vec::new();
    for (position, score) in scores.iter().enumerate().skip(1) {
        for &measure in deciding_measures(score.method, by_slowdown) {
            if let Some(lead) = Lead::new(score, &scores[0], measure) {
                claims.push((position, measure));
                leads.push(lead);
            }
        }
    }
    let judgement = |((score, measure), verdict)| Judgement { score, measure, verdict };
    claims.into_iter().zip(decide(&leads)).map(judgement).collect()
}

impl Evaluation {
    /// How a score stands against the baseline; nothing for a measure that does not decide or is not known,
    /// and for a method most of whose picks have no known outcome.
    ///
    /// Sets are judged by `hamming_loss`, rankings by `spearman`, picks and schedules by `regret`, and series
    /// of trials by `regret_at_3`, `_5` and `_10`. Picks that were learned from slowdowns are judged by `slowdown` too.
    ///
    /// Where no method is better than the baseline, the chance
    /// that any is called better is at most about 5%.
    pub fn verdict(&self, score: &Score, measure: Measure) -> Option<Verdict> {
        let position = self.scores.iter().position(|own| {
            own.method == score.method && own.k == score.k && own.meta_rules == score.meta_rules
        })?;
        let mut judgements = self.judgements.iter();
        judgements.find(|own| own.score == position && own.measure == measure).map(|own| own.verdict)
    }

    /// The measure of what the picks were trained to keep low.
    pub(crate) fn measure_of_picks(&self) -> Measure {
        if self.problem_set.training.by_slowdown { Measure::Slowdown } else { Measure::Regret }
    }

    /// Why there is no verdict on anything, if so.
    pub(crate) fn lack_of_groups(&self) -> Option<String> {
        if are_enough(self.groups.effective) {
            return None;
        }
        let noun = if self.groups.count == self.problem_count() { "problem" } else { "group" };
        let found = counted(self.groups.count, noun);
        let effective = self.groups.effective.round() as usize;
        let uneven = match effective < self.groups.count {
            true => format!(", so uneven in size that they count as {effective}"),
            false => String::new(),
        };
        Some(format!("it takes {FEWEST_GROUPS} independent {noun}s, and the store has {found}{uneven}"))
    }

    pub(super) fn verdict_notices(&self) -> Vec<Notice> {
        let mut notices: Vec<Notice> =
            self.scores.iter().filter_map(|own| self.withheld_regret(own)).collect();
        notices.extend(self.scores.iter().filter_map(|own| self.unscored_picks(own)));
        match self.lack_of_groups() {
            Some(reason) => notices.push(
                notice!(Verdict, "there is no verdict, and no interval: {reason}")
                    .about(Field::Count, self.groups.count),
            ),
            None => notices.extend((1..self.scores.len()).filter_map(|score| self.verdict_notice(score))),
        }
        notices
    }

    fn unscored_picks(&self, score: &Score) -> Option<Notice> {
        let known = score.sample.total.ratio(Measure::KnownPicks);
        let scored = known.sum.round() as usize;
        let picks = known.weight.round() as usize;
        let has_stopped_runs = !self.problem_set.training.stopped.cells().is_empty();
        (scored < picks).then(|| {
            notice!(
                LeftOut,
                "{scored} of the {picks} picks of {} could be scored; the others never ran on their problem{}",
                self.label(score),
                if has_stopped_runs { ", or were stopped and count as an estimate" } else { "" }
            )
            .about(Field::Method, score.method)
            .about(Field::Count, scored)
        })
    }

    fn withheld_regret(&self, score: &Score) -> Option<Notice> {
        let percent = 100.0 * score.value(Measure::KnownPicks);
        score.withholds(Measure::Regret).then(|| {
            notice!(
                LittleEvidence,
                "regret is withheld for {}: only {percent:.0}% of its picks have a known outcome, \
                 and those need not be typical",
                self.label(score)
            )
            .about(Field::Method, score.method)
        })
    }

    fn verdict_notice(&self, position: usize) -> Option<Notice> {
        let measures_with = |verdicts: &[Verdict]| {
            let own = self.judgements.iter().filter(|own| own.score == position);
            let matching = own.filter(|own| verdicts.contains(&own.verdict));
            let names: Vec<&str> = matching.map(|own| own.measure.name()).collect();
            (!names.is_empty()).then(|| names.join(", "))
        };
        let won = measures_with(&[Verdict::Better]);
        let not_won = measures_with(&[Verdict::Worse, Verdict::WithinNoise]);
        let mut findings = Vec::new();
        findings.extend(match (won, not_won) {
            (None, None) => None,
            (Some(won), None) => Some(format!("beats baseline on {won}")),
            (None, Some(rest)) => Some(format!("does not beat baseline beyond noise on any of {rest}")),
            (Some(won), Some(rest)) => {
                Some(format!("beats baseline on {won}, but does not beat baseline beyond noise on {rest}"))
            }
        });
        if let Some(unknown) = measures_with(&[Verdict::TooFewGroups]) {
            findings.push(format!("has no verdict on {unknown}, which too few groups know"));
        }
        let score = &self.scores[position];
        (!findings.is_empty()).then(|| {
            notice!(Verdict, "{} {}", self.label(score), findings.join("; it "))
                .about(Field::Method, score.method)
        })
    }
}
