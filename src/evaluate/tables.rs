//! An evaluation as tables.

use super::{Evaluation, Measure, Measured, Protocol};
use crate::learn::Method;
use crate::table::{Columns, Table};

impl Evaluation {
    /// The measures that the table has columns for.
    pub fn measures(&self) -> Vec<Measure> {
        let plans_trials = self.scores.iter().any(|score| score.method == Method::Next);
        let applies = |measure: &Measure| match measure {
            Measure::Value | Measure::SingleBest | Measure::VirtualBest | Measure::Solved => {
                self.protocol == Protocol::Folds
            }
            _ => plans_trials || !measure.is_of_trials(),
        };
        Measure::ALL.iter().copied().filter(applies).collect()
    }

    /// One row per score: `method, k, problems`, the measures, `meta_rules, protocol`, and then each
    /// measure's `_low` and `_high`, and its `_sd` over the splits where there are several.
    pub fn to_table(&self) -> Table {
        let scores = || self.scores.iter();
        let figures: Vec<(Measure, Vec<Option<Measured>>)> = self
            .measures()
            .into_iter()
            .map(|measure| (measure, scores().map(|score| score.get(measure)).collect()))
            .collect();
        let add = |columns: Columns,
                   (measure, figures): &(Measure, Vec<Option<Measured>>),
                   suffix: &str,
                   part: fn(Measured) -> Option<f64>| {
            columns.number(
                &format!("{measure}{suffix}"),
                figures.iter().map(|figure| figure.and_then(part).unwrap_or(f64::NAN)),
            )
        };
        let mut columns = Columns::new()
            .text("method", scores().map(|score| score.method.name()))
            .optional_count("k", scores().map(|score| score.k))
            .count("problems", scores().map(|_| self.problem_count()));
        columns = figures
            .iter()
            .fold(columns, |columns, figures| add(columns, figures, "", |figure| Some(figure.value)));
        columns = columns
            .text("meta_rules", scores().map(|score| score.meta_rules.name()))
            .text("protocol", scores().map(|_| self.protocol.name()));
        for figures in &figures {
            columns =
                add(add(columns, figures, "_low", |figure| Some(figure.low)), figures, "_high", |figure| {
                    Some(figure.high)
                });
            if !self.protocol.leaves_one_out() {
                columns = add(columns, figures, "_sd", |figure| figure.spread);
            }
        }
        columns.table(self.notice_details.clone())
    }

    /// Every held-out answer: `method, k, split, problem, algorithm, probability, recommended, rank, pick,
    /// meta_rules`. It has no rows unless the experiment kept its predictions.
    pub fn predictions(&self) -> Table {
        let answers = self
            .scores
            .iter()
            .flat_map(|score| score.sheet.predictions.iter().map(move |answer| (score, answer)));
        let rows: Vec<_> = answers
            .flat_map(|(score, (split, row, prediction))| {
                prediction.order().into_iter().map(move |at| (score, *split, *row, prediction, at))
            })
            .collect();
        Columns::new()
            .text("method", rows.iter().map(|row| row.0.method.name()))
            .optional_count("k", rows.iter().map(|row| row.0.k))
            .count("split", rows.iter().map(|row| row.1))
            .text("problem", rows.iter().map(|row| &self.view.problems[row.2].name))
            .text("algorithm", rows.iter().map(|row| &self.frame.algorithms.names[row.4]))
            .number(
                "probability",
                rows.iter().map(|row| row.3.probabilities.as_ref().map_or(f64::NAN, |all| all[row.4])),
            )
            .flag(
                "recommended",
                rows.iter().map(|row| row.3.recommended.as_ref().is_some_and(|all| all[row.4])),
            )
            .number("rank", rows.iter().map(|row| row.3.ranks[row.4]))
            .flag("pick", rows.iter().map(|row| row.3.pick == row.4))
            .text("meta_rules", rows.iter().map(|row| row.0.meta_rules.name()))
            .table(Vec::new())
    }
}
