//! `auto` where some features are vectors.
//!
//! A tree sees one coordinate at a time, which suits neither a dense vector nor outcomes as noisy as right or wrong.
//! So vectors go to ridge regressions, on their coordinates and on their likeness to the centres of clusters, and
//! the other features go to the forests. Held-out groups decide how far each of them is followed.

mod basis;
mod calibration;
mod levels;
mod loss_line;
mod regression;
mod ridge;
mod stack;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{Notice, notice};
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;

use self::basis::Basis;
use self::calibration::{Calibration, HeldOut};
use self::levels::Levels;
use self::loss_line::LossLine;
use self::regression::{Examples, Regression};
use self::ridge::products;
use self::stack::Share;
use super::validation::FEWEST_GROUPS;
use super::{Auto, MOST_CELLS};
use crate::forest::sample;
use crate::twins::{group_count, renumbered};
use crate::{Learner, Prediction, Settings, TrainingSet};

const FOLDS: usize = 4;
const MOST_PROBLEMS: usize = 50_000;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct VectorAuto {
    /// Nothing where the vectors do not help and there are other features, so that the forests answer alone.
    blend: Option<Blend>,
    forests: Option<Forests>,
    notices: Vec<Notice>,
}

/// `auto` on the features that are no vectors.
#[derive(Debug, Serialize, Deserialize)]
struct Forests {
    columns: Vec<usize>,
    auto: Auto,
}

#[derive(Debug, Serialize, Deserialize)]
struct Blend {
    regressions: Regressions,
    shares: Shares,
    calibration: Calibration,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Shares {
    regressions: Share,
    forest_values: Share,
    forest_losses: Share,
    loss_line: LossLine,
}

#[derive(Debug, Serialize, Deserialize)]
struct Regressions {
    vectors: Vec<Range<usize>>,
    centres: Matrix<f32>,
    members: Vec<(Regression, Share)>,
}

/// The problems that it learns from. Below, a row is a position in `rows`.
struct Data<'a> {
    training: &'a TrainingSet,
    rows: Vec<usize>,
    groups: Vec<u32>,
    folds: Vec<usize>,
    levels: Levels,
}

struct FittedRegressions {
    regressions: Regressions,
    /// By row.
    held_out: Matrix<f32>,
    help: bool,
}

impl Learner for VectorAuto {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let has_results = |&row: &usize| training.values.row(row).known().next().is_some();
        let usable: Vec<usize> = (0..training.problem_count()).filter(has_results).collect();
        let most = (MOST_CELLS / training.algorithm_count()).clamp(1000, MOST_PROBLEMS);
        let data = Data::new(
            training,
            sample(usable.clone(), most, &mut seeded(settings.seed, u64::MAX - 1)),
            settings.seed,
        );
        let FittedRegressions { regressions, held_out, help } =
            data.fit_regressions(settings.seed, control)?;

        let has_singles = !training.single_columns().is_empty();
        let forests = (has_singles || usable.is_empty())
            .then(|| Forests::fit(training, settings, control))
            .transpose()?;
        if forests.is_some() && !help {
            let mut notices: Vec<Notice> =
                forests.iter().flat_map(|forests| forests.auto.notices()).collect();
            notices.push(notice!(
                Fallback,
                "auto leaves out the vectors, which did not help on held-out problems"
            ));
            return Ok(Self { blend: None, forests, notices });
        }
        let forests = forests.filter(|forests| forests.auto.decision.uses_features);
        let mut held_out =
            HeldOut { rows: data.rows.clone(), predicted: held_out, truths: data.levels.deviations.clone() };
        let mut shares =
            Shares { regressions: Share { difficulty: 1.0, contrast: 1.0 }, ..Shares::default() };
        if forests.is_some() {
            (shares, held_out) = data.stack_with_forests(&held_out, settings, control)?;
        }
        let calibration = Calibration::new(training, &data.levels, &held_out);
        let blend = Blend { regressions, shares, calibration };
        Ok(Self { blend: Some(blend), forests, notices: data.notices(help, usable.len()) })
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        let of_forests = self.forests.as_ref().map(|forests| forests.predict(features));
        let Some(blend) = &self.blend else { return of_forests.expect("without a blend there are forests") };
        let count = blend.calibration.algorithm_count();
        let mut deviations = vec![0.0; count];
        blend.shares.regressions.add(&blend.regressions.deviations(features, count), &mut deviations);
        if let Some(prediction) = &of_forests {
            blend.shares.forest_losses.add(&blend.shares.loss_line.contrasts(prediction), &mut deviations);
            blend.shares.forest_values.add(&blend.calibration.deviations(prediction), &mut deviations);
        }
        blend.calibration.prediction(&deviations)
    }

    fn notices(&self) -> Vec<Notice> {
        self.notices.clone()
    }
}

impl VectorAuto {
    pub fn has_forests(&self) -> bool {
        self.forests.is_some()
    }
}

impl Forests {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        Ok(Self {
            columns: training.single_columns(),
            auto: Auto::fit(&training.without_vectors(), settings, control)?,
        })
    }

    fn predict(&self, features: &[f64]) -> Prediction {
        self.auto.predict(&Vec::from_iter(self.columns.iter().map(|&column| features[column])))
    }
}

impl Regressions {
    fn deviations(&self, features: &[f64], algorithms: usize) -> Vec<f32> {
        let mut sums = vec![0.0; algorithms];
        if let Some(point) = basis::point(features, &self.vectors) {
            let cosines = products(&self.centres, &point);
            for (regression, share) in &self.members {
                share.add(&regression.deviations(&point, &cosines), &mut sums);
            }
        }
        sums
    }
}

impl<'a> Data<'a> {
    fn new(training: &'a TrainingSet, rows: Vec<usize>, seed: u64) -> Self {
        let groups = training.validation_groups(&rows, FEWEST_GROUPS);
        let mut fold_of_group: Vec<usize> = (0..group_count(&groups)).map(|group| group % FOLDS).collect();
        fold_of_group.shuffle(&mut seeded(seed, u64::MAX));
        let folds = groups.iter().map(|&group| fold_of_group[group as usize]).collect();
        Self { training, levels: Levels::new(training, &rows), rows, groups, folds }
    }

    fn fit_regressions(&self, seed: u64, control: &Control) -> Result<FittedRegressions> {
        let vectors = self.training.vectors.clone();
        let dimensions = vectors.iter().map(Range::len).sum();
        let with_point = |(row, &own): (usize, &usize)| {
            Some((row, basis::point(self.training.features.row(own), &vectors)?))
        };
        let (rows, points): (Vec<usize>, Vec<Vec<f32>>) =
            self.rows.iter().enumerate().filter_map(with_point).unzip();
        if group_count(&renumbered(rows.iter().map(|&row| self.groups[row]))) < FEWEST_GROUPS {
            let regressions =
                Regressions { vectors, centres: Matrix::filled(0, dimensions, 0.0), members: Vec::new() };
            let held_out = Matrix::filled(self.rows.len(), self.training.algorithm_count(), 0.0);
            return Ok(FittedRegressions { regressions, held_out, help: false });
        }
        let points = Matrix::from_rows(dimensions, points);
        let centres = basis::centres(&points, seed, control)?;
        let cosines = Matrix::from_rows(
            centres.row_count(),
            points.rows().par_map(64, |point| products(&centres, point)),
        );
        let in_fold = |fold: usize| (0..rows.len()).filter(|&at| self.folds[rows[at]] == fold).collect();
        let folds = (0..FOLDS).map(in_fold).collect();
        let bases = Basis::candidates(dimensions, &cosines);
        let examples = Examples { levels: &self.levels, rows, points, cosines, folds };
        let stage = control.stage("learning from vectors", bases.len() * FOLDS);
        let fitted =
            bases.into_iter().try_par_map(1, |basis| Regression::cross_fit(basis, &examples, &stage))?;

        let predictions: Vec<&Matrix<f32>> = fitted.iter().map(|own| &own.held_out).collect();
        let truths = &self.levels.deviations;
        let mut shares = stack::shares(&predictions, truths);
        let help =
            stack::tells_algorithms_apart(&stack::blended(&predictions, &shares), truths, &self.groups);
        if !help {
            shares.iter_mut().for_each(|share| share.contrast = 0.0);
        }
        let held_out = stack::blended(&predictions, &shares);
        let members = fitted.into_iter().map(|own| own.regression).zip(shares);
        let members = members.filter(|(_, share)| *share != Share::default()).collect();
        Ok(FittedRegressions { regressions: Regressions { vectors, centres, members }, held_out, help })
    }

    /// Judges the regressions beside the forests on one fold, since forests are dear to grow.
    fn stack_with_forests(
        &self,
        all: &HeldOut,
        settings: &Settings,
        control: &Control,
    ) -> Result<(Shares, HeldOut)> {
        let Self { training, levels, .. } = self;
        let (fold, others): (Vec<usize>, Vec<usize>) =
            (0..self.rows.len()).partition(|&row| self.folds[row] == 0);
        let in_training = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| self.rows[row]));
        let forests = Forests::fit(&training.subset(&in_training(&others)), settings, control)?;
        let rows = in_training(&fold);
        let predictions = rows.iter().par_map(16, |&row| forests.predict(training.features.row(row)));
        let truths = all.truths.select_rows(&fold);
        let cost_scale = training.cost_scale();
        let values = predictions
            .iter()
            .map(|own| Calibration::deviations_of(cost_scale, &levels.means, levels.unit, own));
        let of_values = Matrix::from_rows(levels.means.len(), values);
        let loss_line = LossLine::fit(&predictions, &truths);
        let of_losses =
            Matrix::from_rows(levels.means.len(), predictions.iter().map(|own| loss_line.contrasts(own)));

        let learners = [&all.predicted.select_rows(&fold), &of_values, &of_losses];
        let found = stack::shares(&learners, &truths);
        let shares =
            Shares { regressions: found[0], forest_values: found[1], forest_losses: found[2], loss_line };
        Ok((shares, HeldOut { rows, predicted: stack::blended(&learners, &found), truths }))
    }

    fn notices(&self, vectors_help: bool, usable: usize) -> Vec<Notice> {
        let problems = self.rows.len();
        let mut notices = Vec::new();
        if group_count(&self.groups) < FEWEST_GROUPS {
            notices.push(notice!(
                Fallback,
                "auto falls back on the baseline: it has {} to learn from, and needs {FEWEST_GROUPS} to \
                 test whether the features help",
                counted(problems, "problem"),
            ));
        } else if !vectors_help {
            notices.push(notice!(
                Fallback,
                "auto falls back on the baseline: the features did not help on held-out problems"
            ));
        }
        if problems < usable {
            notices
                .push(notice!(Sampled, "auto learned from a sample of {problems} of the {usable} problems"));
        }
        notices
    }
}
