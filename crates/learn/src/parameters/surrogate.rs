//! Fits the response to the parameters, and tests it on held-out groups.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::{mean, standard_deviation};

use super::calibration::{Calibration, Labelled};
use super::history::{History, histories};
use super::ranker::ScaledFeature;
use super::regression::{Equations, Regression, Term, covariances, landmarks};
use super::{Point, Ranker};
use crate::{Input, TrainingSet};

/// With this many results for each algorithm, the forests have enough to learn from by name.
const AMPLE_RESULTS: usize = 100;
const FOLDS: usize = 5;
const MOST_FEATURE_TERMS: usize = 4;
/// A name's mean cost is drawn towards 0 as if by this many more results.
const PRIOR_COUNT: f64 = 3.0;

/// Predicts the cost of any configuration on any problem.
#[derive(Debug)]
pub struct Surrogate {
    landmarks: Vec<Point>,
    terms: Vec<Term>,
    /// That of each term but the first.
    features: Vec<ScaledFeature>,
    calibration: Calibration,
    /// Whether it predicted held-out problems better than each name's mean does.
    is_validated: bool,
}

impl Surrogate {
    /// Whether there are parameters, and the algorithms that ran did so on few problems, and on under half of
    /// them. With more results, a name says more than its parameters.
    fn is_worth_trying(training: &TrainingSet) -> bool {
        if training.configurations.is_none() {
            return false;
        }
        let mut has_run = vec![false; training.algorithm_count()];
        let rows = training.ranked_rows();
        let mut results = 0;
        for (algorithm, _) in rows.iter().flat_map(|&row| training.values.row(row).known()) {
            has_run[algorithm] = true;
            results += 1;
        }
        let algorithms = has_run.iter().filter(|&&has_run| has_run).count();
        2 * results < rows.len() * algorithms && results < AMPLE_RESULTS * algorithms
    }

    /// Only where it is worth trying, and validation says that the parameters help.
    pub fn fit_if_helpful(training: &TrainingSet, seed: u64, control: &Control) -> Result<Option<Self>> {
        if !Self::is_worth_trying(training) {
            return Ok(None);
        }
        Ok(Self::fit(training, seed, control)?.filter(|surrogate| surrogate.is_helpful(training)))
    }

    /// Whether algorithms that have run are better judged by their parameters than by their names.
    pub fn is_helpful(&self, training: &TrainingSet) -> bool {
        self.is_validated && Self::is_worth_trying(training)
    }

    /// Nothing without parameters, or without a problem whose results differ.
    pub fn fit(training: &TrainingSet, seed: u64, control: &Control) -> Result<Option<Self>> {
        let points = training.points();
        let histories = histories(training, seed);
        if points.is_empty() || histories.is_empty() {
            return Ok(None);
        }
        let landmarks = landmarks(points, &histories, seed);
        let scales: Vec<ScaledFeature> = Input::all(&training.features, &training.categories)
            .into_iter()
            .map(|input| ScaledFeature::fit(&training.features, input))
            .collect();
        let data = FoldedData::new(training, &histories, &landmarks, &scales, control)?;
        let held_out = data.cross_validate(control)?;

        let feature_terms = helpful_feature_terms(&held_out);
        let loss = mean(held_out.iter().map(|problem| problem.loss(feature_terms)));
        let is_validated = loss < mean(held_out.iter().map(|problem| problem.loss_of(&problem.by_name)));
        let labelled: Vec<Labelled> =
            held_out.iter().flat_map(|problem| problem.labelled(training, feature_terms)).collect();
        let terms = data.regression(None).fit(feature_terms);
        let features = terms.iter().filter_map(|term| Some(scales[term.feature?].clone())).collect();
        Ok(Some(Self { landmarks, terms, features, calibration: Calibration::fit(&labelled), is_validated }))
    }

    pub fn ranker(&self, points: &[Point]) -> Ranker {
        let effects_of = |point: &Point| -> Vec<f64> {
            let kernel = self.landmarks.iter().map(|landmark| landmark.covariance(point));
            let kernel = DVector::from_iterator(self.landmarks.len(), kernel);
            self.terms.iter().map(|term| term.weights.dot(&kernel)).collect()
        };
        let effects: Vec<Vec<f64>> = points.iter().par_map(1, effects_of);
        Ranker {
            features: self.features.clone(),
            effects: Matrix::from_rows(self.terms.len(), effects),
            calibration: self.calibration,
            is_validated: self.is_validated,
        }
    }
}

/// The histories as equations, with whole groups dealt into folds.
struct FoldedData<'a> {
    points: &'a [Point],
    histories: &'a [History],
    landmarks: Vec<&'a Point>,
    prior: DMatrix<f64>,
    features: Matrix,
    /// By history, as are the equations.
    folds: Vec<usize>,
    equations: Vec<Equations>,
    /// By fold.
    grams: Vec<DMatrix<f64>>,
}

impl<'a> FoldedData<'a> {
    fn new(
        training: &'a TrainingSet,
        histories: &'a [History],
        landmarks: &'a [Point],
        scales: &[ScaledFeature],
        control: &Control,
    ) -> Result<Self> {
        let points = training.points();
        let landmarks: Vec<&Point> = landmarks.iter().collect();
        let stage = control.stage("relating configurations", histories.len());
        let whiten = |history| stage.advance(1).map(|()| Equations::new(history, points, &landmarks));
        let equations: Vec<Equations> = histories.iter().try_par_map(1, whiten)?;
        let folds = folds(training, histories);
        let gram = |fold: usize| {
            let members = equations.iter().zip(&folds).filter(|&(_, &own)| own == fold);
            Equations::gram(landmarks.len(), members.map(|(equations, _)| equations))
        };
        let grams = (0..FOLDS).par_map(1, gram);
        let scaled = |row: &[f64]| scales.iter().map(|scale| scale.of(row)).collect::<Vec<f64>>();
        let features = Matrix::from_rows(scales.len(), training.features.rows().map(scaled));
        let prior = covariances(&landmarks, &landmarks);
        Ok(Self { points, histories, landmarks, prior, features, folds, equations, grams })
    }

    fn regression(&self, without: Option<usize>) -> Regression<'_> {
        let mut gram = DMatrix::zeros(self.landmarks.len(), self.landmarks.len());
        for fold in (0..FOLDS).filter(|&fold| Some(fold) != without) {
            gram += &self.grams[fold];
        }
        let kept = self.equations.iter().zip(&self.folds).filter(|&(_, &fold)| Some(fold) != without);
        let problems = kept.map(|(equations, _)| equations).collect();
        Regression { problems, gram, prior: &self.prior, features: &self.features }
    }

    fn cross_validate(&self, control: &Control) -> Result<Vec<HeldOut<'a>>> {
        let stage = control.stage("validating parameters", FOLDS);
        let hold_out = |fold: usize| stage.advance(1).map(|()| self.hold_out(fold));
        let by_fold: Vec<Vec<HeldOut<'a>>> = (0..FOLDS).try_par_map(1, hold_out)?;
        Ok(by_fold.into_iter().flatten().collect())
    }

    fn hold_out(&self, fold: usize) -> Vec<HeldOut<'a>> {
        let terms = self.regression(Some(fold)).fit(MOST_FEATURE_TERMS);
        let with_folds = || self.histories.iter().zip(&self.folds);
        let others = with_folds().filter(|&(_, &own)| own != fold).map(|(history, _)| history);
        let means = means_by_name(self.points.len(), others);
        let held_out = with_folds().filter(|&(_, &own)| own == fold);
        held_out.map(|(history, _)| self.predict(history, &terms, &means)).collect()
    }

    fn predict(&self, history: &'a History, terms: &[Term], means: &[f64]) -> HeldOut<'a> {
        let tried: Vec<&Point> =
            history.algorithms.iter().map(|&algorithm| &self.points[algorithm]).collect();
        let kernel = covariances(&tried, &self.landmarks);
        let mut costs = DVector::zeros(tried.len());
        let mut by_terms = Vec::new();
        for term in terms {
            let factor = term.feature.map_or(1.0, |feature| self.features.row(history.row)[feature]);
            costs += &kernel * &term.weights * factor;
            by_terms.push(costs.as_slice().to_vec());
        }
        by_terms.resize(MOST_FEATURE_TERMS + 1, costs.as_slice().to_vec());
        HeldOut { history, by_terms, by_name: history.algorithms.iter().map(|&at| means[at]).collect() }
    }
}

/// With fewer groups than folds, single problems are dealt out.
fn folds(training: &TrainingSet, histories: &[History]) -> Vec<usize> {
    let group = |history: &History| training.groups[history.row];
    let groups = Vec::from_iter(histories.iter().map(group).collect::<BTreeSet<u32>>());
    if groups.len() < FOLDS {
        return (0..histories.len()).map(|position| position % FOLDS).collect();
    }
    histories.iter().map(|history| groups.partition_point(|&other| other < group(history)) % FOLDS).collect()
}

fn means_by_name<'a>(algorithms: usize, histories: impl Iterator<Item = &'a History>) -> Vec<f64> {
    let mut sums = vec![0.0; algorithms];
    let mut counts = vec![PRIOR_COUNT; algorithms];
    for (&algorithm, cost) in histories.flat_map(|history| history.algorithms.iter().zip(&history.costs)) {
        sums[algorithm] += cost;
        counts[algorithm] += 1.0;
    }
    sums.into_iter().zip(counts).map(|(sum, count)| sum / count).collect()
}

/// The costs predicted for a history by models that saw nothing of its group.
struct HeldOut<'a> {
    history: &'a History,
    /// With no feature's term, with one, and so on.
    by_terms: Vec<Vec<f64>>,
    by_name: Vec<f64>,
}

impl HeldOut<'_> {
    fn loss(&self, feature_terms: usize) -> f64 {
        self.loss_of(&self.by_terms[feature_terms])
    }

    /// The mean squared error of the differences within the problem.
    fn loss_of(&self, predicted: &[f64]) -> f64 {
        let level = mean(predicted.iter().copied());
        let errors =
            predicted.iter().zip(&self.history.costs).map(|(predicted, cost)| predicted - level - cost);
        mean(errors.map(|error| error * error))
    }

    fn labelled(&self, training: &TrainingSet, feature_terms: usize) -> Vec<Labelled> {
        let labels = training.labels.row(self.history.row);
        let predicted = self.history.algorithms.iter().zip(&self.by_terms[feature_terms]);
        predicted.filter_map(|(&at, &cost)| Some(Labelled { cost, is_appropriate: labels[at]? })).collect()
    }
}

/// The number whose held-out gain over none is greatest, less its standard error.
fn helpful_feature_terms(held_out: &[HeldOut<'_>]) -> usize {
    let mut best = 0;
    let mut best_gain = 0.0;
    for count in 1..=MOST_FEATURE_TERMS {
        let gains: Vec<f64> = held_out.iter().map(|problem| problem.loss(0) - problem.loss(count)).collect();
        let sure_gain =
            mean(gains.iter().copied()) - standard_deviation(&gains) / (gains.len() as f64).sqrt();
        if sure_gain > best_gain {
            best_gain = sure_gain;
            best = count;
        }
    }
    best
}
