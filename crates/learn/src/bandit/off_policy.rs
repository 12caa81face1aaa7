//! What other choices would have cost, from a log of lone runs and their probabilities.
//!
//! The estimate is doubly robust: a model's prediction for the choice, plus its error on the runs that made that
//! choice, weighted by one over their probability. Each request is predicted by a model that did not see its outcome.

use rand::RngExt;
use rayon::prelude::*;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::jackknife::effective_groups;
use whichalgo_core::stats::summary::mean;

use super::estimates::{Estimates, Units};
use super::history::{Observation, Scale};
use super::{Effort, Setup};

const FOLDS: usize = 4;
/// An estimate needs the evidence of this many equally weighted runs.
const FEWEST_EFFECTIVE: f64 = 30.0;
/// The weights have a mean of 1 if the log could have made the choice on every request. It may fall this far short,
/// and never further than chance explains.
const LEAST_SUPPORT: f64 = 0.7;
const SUPPORT_ERRORS: f64 = 3.0;
const SLIGHT_SHORTFALL: f64 = 0.02;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    pub value: f64,
    pub margin: f64,
}

/// What a way of choosing would have given, on one scale.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub mean: Mean,
    /// The same, less what the log had.
    pub excess: Mean,
    pub effective_sample_size: f64,
    /// Nothing where the log can bear it out.
    pub lack: Option<Lack>,
}

/// Why a log cannot bear an estimate out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    /// It made the choice too seldom.
    Runs,
    /// On some requests it could not have made the choice.
    Coverage,
}

#[derive(Clone, Copy, Debug)]
pub struct Appraisal {
    pub costs: Figure,
    /// Of the costs' logarithms, where they compare by ratio.
    pub levels: Figure,
    /// The share of requests that offered its choice. The others count as they were logged.
    pub offered: f64,
}

#[derive(Clone, Copy)]
struct Prediction {
    algorithm: u16,
    level: f32,
    doubt: f32,
}

struct Request {
    algorithm: usize,
    cost: f64,
    probability: f64,
    /// For each algorithm that it offered, in units around the centre.
    predictions: Vec<Prediction>,
    units: Units,
}

/// One request's part in an estimate.
struct Term {
    predicted: f64,
    logged: f64,
    /// Nothing where the choice was not offered.
    weight: Option<f64>,
}

impl Term {
    fn value(&self) -> f64 {
        self.weight.map_or(self.logged, |weight| self.predicted + weight * (self.logged - self.predicted))
    }
}

/// A log with its cross-fitted predictions.
pub struct Logged {
    scale: Scale,
    requests: Vec<Request>,
}

impl Logged {
    /// Every observation has a cost, and its probability at the same position.
    pub fn new(setup: &Setup, observations: &[Observation], probabilities: &[f64]) -> Self {
        // At random, since requests may come in a cycle.
        let mut random = seeded(setup.seed, FOLDS as u64);
        let fold_of: Vec<usize> =
            observations.iter().map(|_| random.random_range(0..FOLDS as u32) as usize).collect();
        let without_fold = |fold: usize| {
            let held_out = || (0..observations.len()).filter(|&row| fold_of[row] == fold);
            let mut training = observations.to_vec();
            held_out().for_each(|row| training[row].weight = 0.0);
            let estimates =
                Estimates::fit(setup, &training, 0, Effort::THOROUGH, &mut seeded(setup.seed, fold as u64));
            let request = |row: usize| Request::new(&observations[row], probabilities[row], &estimates, row);
            held_out().map(request).collect::<Vec<_>>().into_iter()
        };
        let mut folds: Vec<_> = (0..FOLDS).into_par_iter().map(without_fold).collect();
        let requests = fold_of.iter().filter_map(|&fold| folds[fold].next()).collect();
        Self { scale: setup.scale, requests }
    }

    /// What the model that did not see a request would choose for it.
    pub fn learned_choice(&self, row: usize) -> usize {
        let wary = |prediction: &Prediction| prediction.level + prediction.doubt;
        let best = self.requests[row].predictions.iter().min_by(|a, b| wary(a).total_cmp(&wary(b)));
        best.map_or(self.requests[row].algorithm, |prediction| prediction.algorithm.into())
    }

    /// The log's own figures.
    pub fn as_logged(&self) -> Appraisal {
        let figure = |on_scale: &dyn Fn(f64) -> f64| Figure {
            mean: Mean::of(&self.requests.iter().map(|request| on_scale(request.cost)).collect::<Vec<_>>()),
            excess: Mean { value: 0.0, margin: 0.0 },
            effective_sample_size: self.requests.len() as f64,
            lack: None,
        };
        Appraisal {
            costs: figure(&|cost| cost),
            levels: figure(&|cost| self.scale.level(cost)),
            offered: 1.0,
        }
    }

    /// `choices` has an algorithm for each request.
    pub fn appraise(&self, choices: &[usize]) -> Appraisal {
        let term = |(request, &choice): (&Request, &usize)| {
            let logged = self.scale.level(request.cost);
            match request.predictions.iter().find(|prediction| usize::from(prediction.algorithm) == choice) {
                Some(prediction) => Term {
                    predicted: request.units.level(prediction.level),
                    logged,
                    weight: Some(if choice == request.algorithm { 1.0 / request.probability } else { 0.0 }),
                },
                None => Term { predicted: logged, logged, weight: None },
            }
        };
        let levels: Vec<Term> = self.requests.iter().zip(choices).map(term).collect();
        let as_cost = |term: &Term| Term {
            predicted: self.scale.cost(term.predicted),
            logged: self.scale.cost(term.logged),
            weight: term.weight,
        };
        let costs: Vec<Term> = levels.iter().map(as_cost).collect();
        // A total of times rests on the long requests, so it is those that the log must cover.
        let size = |term: &Term| if self.scale == Scale::Ratio { term.predicted } else { 1.0 };
        Appraisal {
            costs: Figure::of(&costs, size),
            levels: Figure::of(&levels, |_| 1.0),
            offered: mean(levels.iter().map(|term| f64::from(term.weight.is_some()))),
        }
    }
}

impl Request {
    fn new(observation: &Observation, probability: f64, estimates: &Estimates, row: usize) -> Self {
        let predictions = estimates.cells(row).iter().map(|cell| Prediction {
            algorithm: cell.algorithm as u16,
            level: estimates.bases[row] + cell.effect,
            doubt: cell.variance.sqrt(),
        });
        Self {
            algorithm: observation.algorithm,
            cost: observation.cost.unwrap_or(f64::NAN),
            probability,
            predictions: predictions.collect(),
            units: estimates.units,
        }
    }
}

impl Figure {
    fn of(terms: &[Term], size: impl Fn(&Term) -> f64) -> Self {
        let offered = || terms.iter().filter_map(|term| Some((term, term.weight?)));
        let usual_size = mean(offered().map(|(term, _)| size(term)));
        let weights: Vec<f64> = offered().map(|(term, weight)| weight * size(term) / usual_size).collect();
        let effective_sample_size = effective_groups(weights.iter().copied());

        let shortfalls: Vec<f64> =
            offered().map(|(term, weight)| (1.0 - weight) * size(term) / usual_size).collect();
        let shortfall = Mean::of(&shortfalls);
        let by_chance = (SUPPORT_ERRORS / 2.0 * shortfall.margin).max(SLIGHT_SHORTFALL);
        let is_covered = shortfall.value <= by_chance.min(1.0 - LEAST_SUPPORT);

        // Where the log has no runs, the model alone speaks, and may be off by as much as it is elsewhere.
        let error = mean(offered().map(|(term, weight)| weight * (term.logged - term.predicted).abs()));
        let unseen = shortfall.value.max(0.0) * error * weights.len() as f64 / terms.len() as f64;
        let widened = |values: Vec<f64>| {
            let plain = Mean::of(&values);
            Mean { margin: plain.margin + unseen, ..plain }
        };
        Self {
            mean: widened(terms.iter().map(Term::value).collect()),
            excess: widened(terms.iter().map(|term| term.value() - term.logged).collect()),
            effective_sample_size,
            lack: match effective_sample_size {
                FEWEST_EFFECTIVE.. => (!is_covered).then_some(Lack::Coverage),
                _ => Some(Lack::Runs),
            },
        }
    }
}

/// `(2 z² + 1) / 6` at the normal quantile `z` of 1.96.
const SKEWNESS_FACTOR: f64 = 1.45;

impl Mean {
    /// Student's interval, with Satterthwaite's degrees of freedom: a few large terms make the variance uncertain.
    fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let value = mean(values.iter().copied());
        let squares = || values.iter().map(|own| (own - value).powi(2));
        let error = (squares().sum::<f64>() / (count * (count - 1.0))).sqrt();
        let freedom = effective_groups(squares()).max(1.0);
        // The Cornish-Fisher expansion of the quantile.
        let quantile = 1.96 + 2.37 / freedom + 2.82 / freedom.powi(2) + 2.56 / freedom.powi(3);
        // Its term for skewness: a sample that lacks the rare large values has a low mean and a low variance too.
        let cubes: f64 = values.iter().map(|own| (own - value).powi(3)).sum();
        let skewness = cubes.abs() / libm::pow(squares().sum::<f64>(), 1.5).max(f64::MIN_POSITIVE);
        Self { value, margin: (quantile + SKEWNESS_FACTOR * skewness) * error }
    }
}
