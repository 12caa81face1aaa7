//! Runs every recipe on every split.

use std::sync::Arc;

use rayon::prelude::*;

use super::Experiment;
use super::measures::MOST_TRIALS;
use super::one_search::{OneSearch, totals_of_the_others};
use super::sample::Sample;
use super::score::{HeldOutAnswer, Score};
use super::splits::{Protocol, Split};
use super::sums::{FeatureCharge, HeldOutProblem, MeasureSums};
use crate::control::Control;
use crate::error::Result;
use crate::learn::next::Planner;
use crate::learn::{
    Baseline, CommonGround, Method, ModelSpec, Output, Prediction, Totals, TrainingSet, predict_all,
};
use crate::neighbors::{Scale, Scaling};
use crate::snapshot::View;
use crate::targets::FailureScore;

const SPLITS_AT_ONCE: usize = 256;
/// Above this many cells, training parts are copied one at a time.
const CELLS_TO_COPY_FREELY: usize = 2_000_000;

/// What one recipe scored.
#[derive(Clone, Default)]
struct Sheet {
    pub by_problem: Vec<MeasureSums>,
    /// Empty where each split is one problem or group.
    pub by_split: Vec<MeasureSums>,
    /// Kept only on request.
    pub answers: Vec<HeldOutAnswer>,
}

pub(super) struct Trial<'a> {
    pub view: &'a View,
    pub experiment: &'a Experiment,
    pub protocol: Protocol,
    pub scaling: Scaling,
    pub failure_score: FailureScore,
    pub splits: &'a [Split],
    /// The baseline comes first.
    pub recipes: &'a [ModelSpec],
    pub control: &'a Control,
}

/// For each recipe and row, the score and the prediction.
type Scored = Vec<Vec<(MeasureSums, Option<Prediction>)>>;

impl Trial<'_> {
    /// The rows of a split about which something is known.
    pub fn scored_rows(&self, split: &Split) -> Vec<usize> {
        let is_known = |&row: &usize| {
            let outcomes = self.view.training.outcomes(row);
            outcomes.labels.known().next().is_some() || outcomes.values.known().next().is_some()
        };
        split.rows.iter().copied().filter(is_known).collect()
    }

    pub fn run(&self) -> Result<Vec<Score>> {
        let training = &self.view.training;
        let mut recipes = self.recipes.to_vec();
        if recipes.iter().any(|recipe| recipe.method.only_ranks())
            && !recipes.contains(&ModelSpec::for_set_size())
        {
            recipes.push(ModelSpec::for_set_size());
        }
        let votes = self.protocol.leaves_one_out() && recipes.iter().any(|recipe| recipe.plain_k().is_some());
        let search = if votes {
            OneSearch::new(training, self.view.neighbor_set(), self.splits, &recipes, self.control)?
        } else {
            None
        };
        let refits = recipes.iter().any(|recipe| {
            recipe.method != Method::Baseline && (search.is_none() || recipe.plain_k().is_none())
        });
        let at_once = if refits
            && training.features.cells().len() + training.values.cells().len() > CELLS_TO_COPY_FREELY
        {
            1
        } else {
            SPLITS_AT_ONCE
        };
        let stage = self.control.stage("holding out", self.splits.len());
        let common_ground = CommonGround::new(training);
        let quiet = self.control.quiet();
        let empty =
            Sheet { by_problem: vec![MeasureSums::default(); training.problem_count()], ..Sheet::default() };
        let mut sheets = vec![empty; self.recipes.len()];
        for (block, (splits, outside)) in
            self.splits.chunks(SPLITS_AT_ONCE).zip(self.totals_outside_blocks()).enumerate()
        {
            let work: Vec<(usize, (&Split, Totals))> = (block * SPLITS_AT_ONCE..)
                .zip(splits.iter().zip(self.training_totals(splits, outside)))
                .collect();
            for work in work.chunks(at_once) {
                // The first split speaks for all where a method warns that it will be slow.
                let score = |(position, (split, totals)): &(usize, (&Split, Totals))| {
                    let control = if *position == 0 { &self.control.without_progress() } else { &quiet };
                    let scored = self.score_split(
                        &recipes,
                        search.as_ref(),
                        (*position, split),
                        totals,
                        &common_ground,
                        control,
                    )?;
                    stage.advance(1).map(|()| scored)
                };
                let scored: Vec<Scored> = work
                    .par_iter()
                    .with_max_len(if refits { 1 } else { 32 })
                    .map(score)
                    .collect::<Result<_>>()?;
                work.iter()
                    .zip(scored)
                    .for_each(|((_, (split, _)), scored)| self.enter(&mut sheets, split, scored));
            }
        }
        Ok(self.scores(sheets))
    }

    fn scores(&self, sheets: Vec<Sheet>) -> Vec<Score> {
        let groups: Arc<[u32]> = self.view.training.groups.as_slice().into();
        let hindsight_baseline = Arc::new(Sample::new(self.score_baseline_in_hindsight(), groups.clone()));
        let score = |(recipe, sheet): (&ModelSpec, Sheet)| Score {
            method: recipe.method,
            k: recipe.settings.k,
            meta_rules: recipe.meta_rules,
            sample: Sample::new(sheet.by_problem, groups.clone()),
            by_split: sheet.by_split,
            answers: sheet.answers,
            hindsight_baseline: hindsight_baseline.clone(),
        };
        self.recipes.iter().zip(sheets).map(score).collect()
    }

    /// The baseline of all problems, scored on each as often as that is held out.
    fn score_baseline_in_hindsight(&self) -> Vec<MeasureSums> {
        let training = &self.view.training;
        let prediction = Baseline::of(training).prediction();
        let mut times_held_out = vec![0; training.problem_count()];
        self.splits.iter().flat_map(|split| &split.rows).for_each(|&row| times_held_out[row] += 1);
        let score = |(row, times): (usize, usize)| {
            let problem = self.truth(row, prediction.pick, Method::Baseline);
            let once = MeasureSums::of_prediction(&prediction, &problem);
            let mut sums = MeasureSums::default();
            (0..times).for_each(|_| sums.add(&once));
            sums
        };
        times_held_out.into_par_iter().enumerate().map(score).collect()
    }

    fn enter(&self, sheets: &mut [Sheet], split: &Split, scored: Scored) {
        let rows = self.scored_rows(split);
        for (sheet, scored) in sheets.iter_mut().zip(scored) {
            if !self.protocol.leaves_one_out() {
                sheet.by_split.push(MeasureSums::default());
            }
            for (&row, (tally, prediction)) in rows.iter().zip(scored) {
                sheet.by_problem[row].add(&tally);
                sheet.by_split.last_mut().into_iter().for_each(|total| total.add(&tally));
                sheet.answers.extend(prediction.map(|prediction| HeldOutAnswer {
                    split: split.number,
                    row,
                    prediction,
                }));
            }
        }
    }

    fn totals_outside_blocks(&self) -> Vec<Totals> {
        let training = &self.view.training;
        let empty = Totals::of(&self.view.training, []);
        let total = |splits: &[Split]| {
            Totals::of(training, splits.iter().flat_map(|split| split.rows.iter().copied()))
        };
        totals_of_the_others(
            &self.splits.par_chunks(SPLITS_AT_ONCE).map(total).collect::<Vec<_>>(),
            &empty,
            &empty,
        )
    }

    fn training_totals(&self, splits: &[Split], outside: Totals) -> Vec<Totals> {
        let training = &self.view.training;
        if !self.protocol.leaves_one_out() {
            return splits
                .par_iter()
                .map(|split| Totals::of(training, split.training_rows(training.problem_count())))
                .collect();
        }
        let parts: Vec<Totals> =
            splits.iter().map(|split| Totals::of(training, split.rows.iter().copied())).collect();
        totals_of_the_others(&parts, &outside, &Totals::of(training, []))
    }

    fn score_split(
        &self,
        recipes: &[ModelSpec],
        search: Option<&OneSearch<'_>>,
        (position, split): (usize, &Split),
        totals: &Totals,
        common_ground: &CommonGround<'_>,
        control: &Control,
    ) -> Result<Scored> {
        let all = &self.view.training;
        let rows = self.scored_rows(split);
        let single_best = || common_ground.single_best_without(&split.rows);
        let baseline = Baseline::from_totals(totals, all.cost_sign(), single_best).prediction();
        if rows.is_empty() {
            return Ok(vec![Vec::new(); self.recipes.len()]);
        }
        let without_refit = |recipe: &ModelSpec| match (recipe.plain_k(), search) {
            _ if recipe.method == Method::Baseline => Some(Ok(vec![baseline.clone(); rows.len()])),
            (Some(k), Some(search)) => {
                Some(search.predict((recipe.method, k), position, split, &rows, totals))
            }
            _ => None,
        };
        let mut predictions: Vec<Option<Vec<Prediction>>> =
            recipes.iter().map(|recipe| without_refit(recipe).transpose()).collect::<Result<_>>()?;
        let rescale = (!self.protocol.leaves_one_out()).then_some(self.scaling);
        let part = predictions.iter().any(Option::is_none).then(|| training_part(all, split, rescale));
        if let Some(part) = &part {
            let features: Vec<&[f64]> = rows.iter().map(|&row| all.features.row(row)).collect();
            let is_due = |&at: &usize| {
                predictions[at].is_none() && recipes[at].method.capabilities().output != Output::Plan
            };
            let due: Vec<usize> = (0..recipes.len()).filter(is_due).collect();
            let specs: Vec<ModelSpec> = due.iter().map(|&at| recipes[at]).collect();
            for (at, made) in due.into_iter().zip(predict_all(&specs, part, &features, control)?) {
                predictions[at] = Some(made);
            }
        }
        let sizer = recipes
            .iter()
            .position(|recipe| *recipe == ModelSpec::for_set_size())
            .and_then(|at| predictions[at].as_ref());
        let sizes: Vec<usize> = sizer.into_iter().flatten().map(Prediction::set_size).collect();
        let score = |(recipe, predictions): (&ModelSpec, Option<Vec<Prediction>>)| {
            let truth = |row: usize| self.truth(row, baseline.pick, recipe.method);
            let Some(predictions) = predictions else {
                return self.score_trials(recipe, part.as_ref().unwrap_or(all), &rows, truth, control);
            };
            let score = |(at, mut prediction): (usize, Prediction)| {
                if prediction.recommended.is_none() {
                    prediction.recommend_top(sizes[at]);
                }
                (
                    MeasureSums::of_prediction(&prediction, &truth(rows[at])),
                    self.experiment.keep_predictions.then_some(prediction),
                )
            };
            Ok(predictions.into_iter().enumerate().map(score).collect())
        };
        self.recipes.iter().zip(predictions).map(score).collect()
    }

    fn truth(&self, row: usize, single_best: usize, method: Method) -> HeldOutProblem<'_> {
        let problem = &self.view.problems[row];
        let charged = self.experiment.charge_feature_costs && method != Method::Baseline;
        HeldOutProblem {
            outcomes: self.view.training.outcomes(row),
            failures: self.view.failures.row(row),
            cost_sign: self.view.training.cost_sign(),
            single_best,
            feature_charge: problem.feature_cost.filter(|_| charged).map(|seconds| FeatureCharge {
                seconds,
                cutoff: problem.cutoff,
                timeout_value: match self.failure_score {
                    FailureScore::Value(score) => score,
                    _ => 10.0 * problem.cutoff.unwrap_or(f64::NAN),
                },
            }),
        }
    }

    /// Plays `next`: each trial is chosen knowing the results of those before it.
    fn score_trials<'t>(
        &self,
        recipe: &ModelSpec,
        training: &TrainingSet,
        rows: &[usize],
        truth: impl Fn(usize) -> HeldOutProblem<'t> + Sync,
        control: &Control,
    ) -> Result<Vec<(MeasureSums, Option<Prediction>)>> {
        let planner = Planner::fit(training, &recipe.settings, control)?;
        let play = |&row: &usize| {
            let truth = truth(row);
            let features = Some(self.view.training.features.row(row)).filter(|features| !features.is_empty());
            let order = planner.replay(features, truth.outcomes.values, truth.failures, MOST_TRIALS);
            let mut steps = vec![f64::NAN; training.algorithm_count()];
            order.iter().enumerate().for_each(|(step, &algorithm)| steps[algorithm] = step as f64);
            let mut prediction = Prediction::lowest_first(steps);
            prediction.recommend_top(order.len());
            (
                MeasureSums::of_trials(prediction.pick, &order, &truth),
                self.experiment.keep_predictions.then_some(prediction),
            )
        };
        Ok(rows.par_iter().map(play).collect())
    }
}

/// The training part, at its own scale where `rescale` names one.
fn training_part(all: &TrainingSet, split: &Split, rescale: Option<Scaling>) -> TrainingSet {
    let mut part = all.subset(&split.training_rows(all.problem_count()));
    if let Some(scaling) = rescale {
        part.scale = Arc::new(Scale::fit(scaling, &part.features));
    }
    part
}
