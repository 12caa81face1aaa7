//! Tests the differences between methods.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Notice, message, notice, setting};
use whichalgo_core::stats::friedman::holm;
use whichalgo_core::stats::wilcoxon::{Alternative, signed_rank};
use whichalgo_learn::Method;
use whichalgo_tables::table::{Columns, Table};

use super::{Evaluation, Measure, Measured, Score, Strategy};

const USUAL_MEASURES: [Measure; 5] =
    [Measure::HammingLoss, Measure::FMeasure, Measure::Spearman, Measure::Kendall, Measure::Regret];
const MEASURES_OF_TRIALS: [Measure; 3] = [Measure::RegretAt3, Measure::RegretAt5, Measure::RegretAt10];

struct Comparison<'a> {
    own: &'a Score,
    other: &'a Score,
    measure: Measure,
    difference: Measured,
    /// Uncorrected; NaN with too few independent groups.
    p_value: f64,
    units: usize,
}

impl Evaluation {
    /// Wilcoxon's two-sided signed-rank test for every pair of scores and each of these measures; with none
    /// given, for `hamming_loss`, `f_measure`, `spearman`, `kendall` and the regrets.
    ///
    /// The unit is the group under a group protocol, and the problem otherwise. `difference` is `method`
    /// minus `against`, and `p_value` has Holm's correction over all the rows. It is empty with too few
    /// independent groups, and where most picks of the one that leads have no known outcome.
    pub fn compare(&self, measures: &[Measure]) -> Result<Table> {
        if let Some(pooled) = measures.iter().find(|measure| !measure.is_per_problem()) {
            bail!(
                [Value: pooled],
                "{pooled} has no value per problem to test; compare regret or hamming_loss instead"
            );
        }
        if self.scores.len() < 2 {
            bail!(message![
                "there is nothing to compare baseline with; name another method with ",
                setting("method")
            ]);
        }
        let rows = self.comparisons(&self.measures_to_compare(measures));
        if let Some(unknown) = measures.iter().find(|&&asked| rows.iter().all(|row| row.measure != asked)) {
            bail!([Value: unknown], message!["no two of these methods have a figure for {unknown}; choose another ", setting("measure")]);
        }
        let p_values: Vec<f64> = rows.iter().map(|row| row.p_value).collect();
        let mut notices = self.notices.clone();
        notices.push(self.notice_of_tests(rows.len()));
        Ok(Columns::new()
            .text("method", rows.iter().map(|row| self.label(row.own)))
            .text("against", rows.iter().map(|row| self.label(row.other)))
            .text("measure", rows.iter().map(|row| row.measure.name()))
            .number("difference", rows.iter().map(|row| row.difference.value))
            .number("p_value", holm(&p_values))
            .number("p_uncorrected", p_values)
            .number("difference_low", rows.iter().map(|row| row.difference.low))
            .number("difference_high", rows.iter().map(|row| row.difference.high))
            .count("units", rows.iter().map(|row| row.units))
            .table(notices))
    }

    fn notice_of_tests(&self, count: usize) -> Notice {
        notice!(
            Method,
            message![
                "the unit of the tests is the ",
                self.protocol.unit().name(),
                ", and p_value has Holm's correction over all {count} comparisons; ",
                setting("measure"),
                " makes fewer"
            ]
        )
    }

    fn measures_to_compare(&self, asked: &[Measure]) -> Vec<Measure> {
        let mut measures = Vec::new();
        for &measure in if asked.is_empty() { &USUAL_MEASURES[..] } else { asked } {
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        if asked.is_empty() && self.measure_of_picks() == Measure::Slowdown {
            measures.push(Measure::Slowdown);
        }
        if asked.is_empty() && self.scores.iter().any(|score| score.method == Strategy::Next) {
            measures.extend(MEASURES_OF_TRIALS);
        }
        measures
    }

    fn comparisons(&self, measures: &[Measure]) -> Vec<Comparison<'_>> {
        // The baseline goes last, so that it is always the one that a method is set against.
        let scores: Vec<&Score> = self.scores.iter().skip(1).chain(self.scores.first()).collect();
        let mut rows = Vec::new();
        for (position, own) in scores.iter().enumerate() {
            for other in &scores[position + 1..] {
                rows.extend(measures.iter().filter_map(|&measure| self.comparison(own, other, measure)));
            }
        }
        rows
    }

    fn comparison<'a>(&self, own: &'a Score, other: &'a Score, measure: Measure) -> Option<Comparison<'a>> {
        let difference = own.minus(other, measure)?;
        let unit = self.protocol.unit();
        let differences = own.differences(other, [measure; 2], unit);
        let mut p_value = signed_rank(&differences, Alternative::TwoSided);
        let is_ahead = measure.sign() * difference.value > 0.0;
        if other.method == Method::Baseline && is_ahead {
            p_value = (2.0 * own.p_better_in_hindsight(measure, unit)).clamp(p_value, 1.0);
        }
        let leader = if is_ahead { own } else { other };
        if !difference.has_interval() || !leader.can_win(measure) {
            p_value = f64::NAN;
        }
        Some(Comparison { own, other, measure, difference, p_value, units: differences.len() })
    }
}
