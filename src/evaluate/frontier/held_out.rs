//! Forecasts the score and the cost of every algorithm on problems that the forecasts were not trained on.

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, command, message, notice, setting};
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::neighbors::{Scale, Scaling};
use whichalgo_learn::tradeoff::{LocalMeans, Point, Prospects, RoutedProblem};
use whichalgo_learn::{Method, Model, ModelSpec, TrainingSet};

use super::super::splits::Split;
use crate::options::Options;
use crate::prices::PriceList;
use crate::snapshot::ProblemSet;

/// With fewer groups, resampling them gives no interval to rely on.
const FEWEST_GROUPS: usize = 10;

/// What a router is trained from.
pub(super) struct Router<'a> {
    pub spec: ModelSpec,
    pub scaling: Scaling,
    pub problems: &'a ProblemSet,
    /// The same problems with their stored costs, where those vary.
    pub costs: Option<&'a ProblemSet>,
    pub prices: &'a PriceList,
}

/// The algorithms that are compared, and the held-out problems on which all of them ran.
pub(super) struct HeldOut {
    pub names: Vec<String>,
    pub problems: Vec<RoutedProblem>,
    /// A problem may be held out several times.
    pub problem_count: usize,
}

impl HeldOut {
    pub fn new(
        router: &Router<'_>,
        splits: &[Split],
        names: &[String],
        options: &Options,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let training = &router.problems.training;
        let compared = compared_algorithms(training, !options.scope.algorithms.is_empty());
        let is_complete =
            |&row: &usize| compared.iter().all(|&algorithm| !training.values.row(row)[algorithm].is_nan());
        let scored: Vec<Vec<usize>> =
            splits.iter().map(|split| split.rows.iter().copied().filter(is_complete).collect()).collect();
        let problem_count = distinct(scored.iter().flatten().copied());
        let groups = distinct(scored.iter().flatten().map(|&row| training.groups[row] as usize));
        if compared.len() < 2 || groups < FEWEST_GROUPS {
            bail!(message![
                "a frontier needs {FEWEST_GROUPS} held-out problems, each of another group, on which all the algorithms ran; add results with ",
                command("ingest"),
                ", or name some that ran together with ",
                setting("algorithms")
            ]);
        }
        notices.extend(left_out_notice(names, &compared));
        let incomplete = distinct(splits.iter().flat_map(|split| split.rows.iter().copied())) - problem_count;
        if incomplete > 0 {
            let count = counted(incomplete, "problem");
            notices.push(notice!(LeftOut, "the frontier learns from {count} on which some algorithm did not run, but scores none of those"));
        }

        let stage = options.control.stage("holding out", splits.len());
        let mut problems = Vec::new();
        for (split, rows) in splits.iter().zip(&scored) {
            if !rows.is_empty() {
                problems.extend(router.route(split, rows, &compared, &options.control.quiet())?);
            }
            stage.advance(1)?;
        }
        Ok(Self {
            names: compared.iter().map(|&algorithm| names[algorithm].clone()).collect(),
            problems,
            problem_count,
        })
    }
}

fn distinct(numbers: impl Iterator<Item = usize>) -> usize {
    numbers.collect::<foldhash::HashSet<_>>().len()
}

/// All that the user named. Otherwise one that ran on few problems is left out, since it would leave few to score.
fn compared_algorithms(training: &TrainingSet, are_named: bool) -> Vec<usize> {
    let mut counts = vec![0; training.algorithm_count()];
    training.values.rows().flat_map(|row| row.known()).for_each(|(algorithm, _)| counts[algorithm] += 1);
    let most = counts.iter().copied().max().unwrap_or(0);
    (0..counts.len()).filter(|&algorithm| are_named || 2 * counts[algorithm] >= most).collect()
}

fn left_out_notice(names: &[String], compared: &[usize]) -> Option<Notice> {
    let left_out: Vec<&String> =
        (0..names.len()).filter(|own| compared.binary_search(own).is_err()).map(|own| &names[own]).collect();
    let notice = notice!(
        LeftOut,
        message![
            "the frontier leaves out what ran on few problems: ",
            list_names(&left_out),
            "; naming ",
            setting("algorithms"),
            " compares them where all of them ran"
        ]
    );
    (!left_out.is_empty()).then(|| notice.about_each(Field::Algorithm, left_out))
}

impl Router<'_> {
    /// For some `rows` of a split, with only the `compared` algorithms.
    fn route(
        &self,
        split: &Split,
        rows: &[usize],
        compared: &[usize],
        control: &Control,
    ) -> Result<Vec<RoutedProblem>> {
        let training = &self.problems.training;
        let gain_sign = -training.cost_sign();
        let scores = self.forecast(training, split, rows, control)?;
        let costs =
            self.costs.map(|costs| self.forecast(&costs.training, split, rows, control)).transpose()?;
        let route = |(position, &row): (usize, &usize)| {
            let expected_costs =
                self.prices.costs(|own| costs.as_ref().map_or(f64::NAN, |costs| costs[position][own]));
            let actual_costs = self
                .prices
                .costs(|own| self.costs.map_or(f64::NAN, |costs| costs.training.values.row(row)[own]));
            // What never ran in the training part is the last choice.
            let gain = |&own: &usize| (gain_sign * scores[position][own]).max(f64::MIN / 4.0);
            let actual = |&own: &usize| Point {
                cost: actual_costs[own],
                gain: gain_sign * training.values.row(row)[own],
            };
            RoutedProblem {
                group: training.groups[row],
                expected: Prospects {
                    gains: compared.iter().map(gain).collect(),
                    costs: compared.iter().map(|&own| expected_costs[own]).collect(),
                },
                actual: compared.iter().map(actual).collect(),
            }
        };
        Ok(rows.iter().enumerate().map(route).collect())
    }

    /// For each of `rows`, every algorithm's expected value, learned without the split.
    fn forecast(
        &self,
        all: &TrainingSet,
        split: &Split,
        rows: &[usize],
        control: &Control,
    ) -> Result<Vec<Vec<f64>>> {
        let mut part = all.subset(&split.training_rows(all.problem_count()));
        part.scale =
            Arc::new(Scale::fit_with_vectors(self.scaling, &part.features, &part.categories, &part.vectors));
        let model =
            (self.spec.method == Method::Auto).then(|| Model::fit(&self.spec, &part, control)).transpose()?;
        let features = rows.iter().map(|&row| all.features.row(row));
        let estimates = match model.filter(Model::expects_values) {
            Some(model) => features.par_map(16, |own| model.predict(own).expected.unwrap_or_default()),
            None => {
                let means = LocalMeans::fit(&part, self.spec.neighbors_for_means());
                features.par_map(16, |own| means.expected(own))
            }
        };
        Ok(estimates.iter().map(|row| row.iter().map(|estimate| estimate.mean).collect()).collect())
    }
}
