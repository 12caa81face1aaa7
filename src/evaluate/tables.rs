//! An evaluation as tables.

use whichalgo_learn::Prediction;
use whichalgo_tables::table::{Columns, Table};

use super::score::{Answer, HeldOutAnswer};
use super::{Evaluation, Measure, Measured, Protocol, Score, Strategy};
use crate::schedule::{ProblemPlan, plan_columns};

/// One measure, for each score.
struct MeasureColumn {
    measure: Measure,
    figures: Vec<Option<Measured>>,
}

impl MeasureColumn {
    fn add_to(&self, columns: Columns, suffix: &str, part: fn(Measured) -> Option<f64>) -> Columns {
        let cells = self.figures.iter().map(|figure| figure.and_then(part));
        columns.number(&format!("{}{suffix}", self.measure), cells)
    }
}

/// What one held-out answer says of one algorithm.
struct PredictionRow<'a> {
    score: &'a Score,
    held_out: &'a HeldOutAnswer,
    prediction: &'a Prediction,
    algorithm: usize,
}

impl PredictionRow<'_> {
    fn probability(&self) -> Option<f64> {
        self.prediction.probabilities.as_ref().map(|all| all[self.algorithm])
    }

    fn is_recommended(&self) -> bool {
        self.prediction.recommended.as_ref().is_some_and(|all| all[self.algorithm])
    }
}

impl Evaluation {
    /// The measures that the table has columns for.
    pub fn measures(&self) -> Vec<Measure> {
        let plans_trials = self.scores.iter().any(|score| score.method == Strategy::Next);
        let applies = |measure: &Measure| match measure {
            Measure::Value | Measure::SingleBest | Measure::VirtualBest | Measure::Solved => {
                self.protocol == Protocol::Folds || self.score_of_schedules().is_some()
            }
            _ if measure.is_of_times() => self.scope.goal.is_time(),
            _ => plans_trials || measure.trials().is_none(),
        };
        Measure::ALL.iter().copied().filter(applies).collect()
    }

    /// One row per score: `method, k, problems`, the measures, `meta_rules, protocol`, and then each
    /// measure's `_low` and `_high`, and its `_sd` over the splits where there are several.
    pub fn to_table(&self) -> Table {
        let scores = &self.scores;
        let column = |measure: Measure| MeasureColumn {
            measure,
            figures: scores.iter().map(|score| score.get(measure)).collect(),
        };
        let measures: Vec<MeasureColumn> = self.measures().into_iter().map(column).collect();
        let mut columns = Columns::new()
            .text("method", scores.iter().map(|score| score.method.name()))
            .optional_count("k", scores.iter().map(|score| score.k))
            .count("problems", scores.iter().map(|_| self.problem_count()));
        for measure in &measures {
            columns = measure.add_to(columns, "", |figure| Some(figure.value));
        }
        columns = columns
            .text("meta_rules", scores.iter().map(|score| score.meta_rules.name()))
            .text("protocol", scores.iter().map(|_| self.protocol.name()));
        for measure in &measures {
            columns = measure.add_to(columns, "_low", |figure| Some(figure.low));
            columns = measure.add_to(columns, "_high", |figure| Some(figure.high));
            if !self.protocol.leaves_one_out() {
                columns = measure.add_to(columns, "_sd", |figure| figure.spread);
            }
        }
        columns.table(self.notices.clone())
    }

    /// Every held-out answer: `method, k, split, problem, algorithm, probability, recommended, rank, pick,
    /// meta_rules`. It has no rows unless the experiment kept its predictions.
    ///
    /// Where schedules were evaluated it holds those instead, as [`Scheduler::to_table`](crate::Scheduler::to_table)
    /// gives them. Under `holdout`, which holds a problem out several times, they also have a `split`.
    pub fn predictions(&self) -> Table {
        if let Some(score) = self.score_of_schedules() {
            return self.held_out_schedules(score);
        }
        let mut rows = Vec::new();
        for score in &self.scores {
            for held_out in &score.answers {
                let Answer::Prediction(prediction) = &held_out.answer else { continue };
                let order = prediction.order();
                rows.extend(order.into_iter().map(|algorithm| PredictionRow {
                    score,
                    held_out,
                    prediction,
                    algorithm,
                }));
            }
        }
        Columns::new()
            .text("method", rows.iter().map(|row| row.score.method.name()))
            .optional_count("k", rows.iter().map(|row| row.score.k))
            .count("split", rows.iter().map(|row| row.held_out.split))
            .text("problem", rows.iter().map(|row| &self.problem_set.problems[row.held_out.row].name))
            .text("algorithm", rows.iter().map(|row| &self.scope.algorithms.names[row.algorithm]))
            .number("probability", rows.iter().map(PredictionRow::probability))
            .flag("recommended", rows.iter().map(PredictionRow::is_recommended))
            .number("rank", rows.iter().map(|row| row.prediction.ranks[row.algorithm]))
            .flag("pick", rows.iter().map(|row| row.prediction.pick == row.algorithm))
            .text("meta_rules", rows.iter().map(|row| row.score.meta_rules.name()))
            .table(Vec::new())
    }

    fn score_of_schedules(&self) -> Option<&Score> {
        self.scores.iter().find(|score| score.method == Strategy::Schedule)
    }

    fn held_out_schedules(&self, score: &Score) -> Table {
        let mut plans = Vec::new();
        let mut splits = Vec::new();
        for held_out in &score.answers {
            let Answer::Schedule(steps) = &held_out.answer else { continue };
            plans.push(ProblemPlan { problem: &self.problem_set.problems[held_out.row].name, steps });
            splits.extend(steps.iter().map(|_| held_out.split));
        }
        let columns = plan_columns(&plans, self.shows_cores);
        let columns =
            if self.protocol == Protocol::Holdout { columns.count("split", splits) } else { columns };
        columns.table(Vec::new())
    }
}
