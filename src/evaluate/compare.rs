//! Tests the differences between methods.

use super::{Evaluation, Measure, Score};
use crate::error::{Result, bail};
use crate::learn::Method;
use crate::message::notice;
use crate::stats::friedman::holm;
use crate::stats::wilcoxon::{Alternative, signed_rank};
use crate::table::{Columns, Table};

struct Comparison<'a> {
    own: &'a Score,
    other: &'a Score,
    measure: Measure,
    p_value: f64,
    units: usize,
}

impl Evaluation {
    /// Wilcoxon's two-sided signed-rank test for every pair of scores and each of these measures; with none
    /// given, for `hamming_loss`, `f_measure`, `spearman`, `kendall` and the regrets.
    ///
    /// The unit is the group under a group protocol, and the problem otherwise. `difference` is `method`
    /// minus `against`, and `p_value` has Holm's correction over all the rows.
    pub fn compare(&self, measures: &[Measure]) -> Result<Table> {
        if let Some(pooled) =
            measures.iter().find(|measure| matches!(measure, Measure::GapClosed | Measure::CalibrationError))
        {
            bail!("{pooled} has no value per problem to test; compare regret or hamming_loss instead");
        }
        if self.scores.len() < 2 {
            bail!("there is nothing to compare baseline with; name another method with --method");
        }
        let mut usual = vec![
            Measure::HammingLoss,
            Measure::FMeasure,
            Measure::Spearman,
            Measure::Kendall,
            Measure::Regret,
        ];
        if self.scores.iter().any(|score| score.method == Method::Next) {
            usual.extend([Measure::RegretAt3, Measure::RegretAt5, Measure::RegretAt10]);
        }
        let rows = self.comparisons(if measures.is_empty() { &usual } else { measures });
        let differences: Vec<_> =
            rows.iter().filter_map(|row| row.own.minus(row.other, row.measure)).collect();
        let unit = if self.protocol.keeps_groups() { "group" } else { "problem" };
        let mut notices = self.notice_details.clone();
        notices.push(notice!(Method, "the unit of the tests is the {unit}, and p_value has Holm's correction over all {} comparisons; --measure makes fewer", rows.len()));
        Ok(Columns::new()
            .text("method", rows.iter().map(|row| self.label(row.own)))
            .text("against", rows.iter().map(|row| self.label(row.other)))
            .text("measure", rows.iter().map(|row| row.measure.name()))
            .number("difference", differences.iter().map(|difference| difference.value))
            .number("p_value", holm(&rows.iter().map(|row| row.p_value).collect::<Vec<_>>()))
            .number("p_uncorrected", rows.iter().map(|row| row.p_value))
            .number("difference_low", differences.iter().map(|difference| difference.low))
            .number("difference_high", differences.iter().map(|difference| difference.high))
            .count("units", rows.iter().map(|row| row.units))
            .table(notices))
    }

    fn comparisons(&self, measures: &[Measure]) -> Vec<Comparison<'_>> {
        let scores: Vec<&Score> = self.scores.iter().skip(1).chain(self.scores.first()).collect();
        let by_measure = |score: &&Score| {
            measures
                .iter()
                .map(|&measure| self.values_by_unit(score, measure, self.protocol.keeps_groups()))
                .collect()
        };
        let (values, mut rows): (Vec<Vec<Vec<f64>>>, _) =
            (scores.iter().map(by_measure).collect(), Vec::new());
        for (first, &own) in scores.iter().enumerate() {
            for (second, &other) in scores.iter().enumerate().skip(first + 1) {
                for (at, &measure) in
                    measures.iter().enumerate().filter(|(_, measure)| own.minus(other, **measure).is_some())
                {
                    let differences =
                        values[first][at].iter().zip(&values[second][at]).map(|(own, other)| own - other);
                    let differences: Vec<f64> =
                        differences.filter(|difference| !difference.is_nan()).collect();
                    rows.push(Comparison {
                        own,
                        other,
                        measure,
                        p_value: signed_rank(&differences, Alternative::TwoSided),
                        units: differences.len(),
                    });
                }
            }
        }
        rows
    }
}
