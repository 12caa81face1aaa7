//! Predicts how long an algorithm takes on a dataset from that dataset's size.
//!
//! The logarithm of the time is taken to be linear in the logarithms of the rows, attributes and classes, near
//! the size in question. Each algorithm has its own slopes, drawn towards those of a typical learner.

use nalgebra::{Matrix4, Vector4};

use super::TrainingSet;

const SIZE_FEATURES: [&str; 3] = ["statistical.ins_num", "statistical.attr_num", "statistical.target_num"];
/// How a typical learner's time grows with each of those.
const USUAL_SLOPES: [f64; 3] = [0.7, 0.55, 0.6];
/// How many problems' worth of evidence the usual slopes count for.
const SLOPE_PRIOR: f64 = 1.5;
/// A problem of this many times the rows, as a logarithm, has 0.6 of the weight.
const BANDWIDTH: f64 = 1.0;
const LEAST_WEIGHT: f64 = 0.01;
/// The variance of the logarithm of a time, before an algorithm's own runs tell it.
const USUAL_VARIANCE: f64 = 0.3;
const MOST_RUNS: usize = 400;
/// Shorter times are the clock's rounding.
pub(super) const LEAST_SECONDS: f64 = 1e-4;

/// Where a dataset's rows, attributes and classes are among the features.
#[derive(Clone, Copy, Debug)]
pub struct SizeColumns {
    rows: usize,
    attributes: Option<usize>,
    classes: Option<usize>,
}

impl SizeColumns {
    /// Nothing unless the features are those of datasets.
    pub fn among(features: &[String]) -> Option<Self> {
        let [rows, attributes, classes] =
            SIZE_FEATURES.map(|wanted| features.iter().position(|name| name == wanted));
        Some(Self { rows: rows?, attributes, classes })
    }

    /// A size that is not known counts as 1, which is right for the classes of a regression.
    fn log_size(&self, features: &[f64]) -> Option<[f64; 3]> {
        let logarithm = |column: Option<usize>| column.map_or(0.0, |at| libm::log(features[at].max(1.0)));
        let is_known = !features[self.rows].is_nan();
        is_known.then(|| [Some(self.rows), self.attributes, self.classes].map(logarithm))
    }
}

#[derive(Clone, Copy, Debug)]
struct TimedRun {
    log_size: [f64; 3],
    log_seconds: f64,
}

/// A time that is log-normally distributed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuntimeEstimate {
    /// The median.
    pub seconds: f64,
    /// The standard deviation of its logarithm.
    pub deviation: f64,
}

#[derive(Debug)]
pub struct RuntimeModel {
    columns: SizeColumns,
    by_algorithm: Vec<Vec<TimedRun>>,
}

impl RuntimeModel {
    /// Nothing unless the problems are datasets.
    pub fn fit(training: &TrainingSet) -> Option<Self> {
        let columns = training.size_columns?;
        let mut by_algorithm = vec![Vec::new(); training.algorithm_count()];
        let step = training.problem_count().div_ceil(MOST_RUNS * training.runtimes.sparsity() as usize);
        for row in (0..training.problem_count()).step_by(step.max(1)) {
            let Some(log_size) = columns.log_size(training.features.row(row)) else { continue };
            for (algorithm, seconds) in training.runtimes.row(row).known() {
                let log_seconds = libm::log(seconds.max(LEAST_SECONDS));
                by_algorithm[algorithm].push(TimedRun { log_size, log_seconds });
            }
        }
        Some(Self { columns, by_algorithm })
    }

    pub fn bytes(&self) -> usize {
        self.by_algorithm.iter().map(|runs| size_of_val(&**runs)).sum()
    }

    /// By algorithm. Nothing where the dataset's rows are not known, nor for an algorithm that was never timed.
    pub fn predict(&self, features: &[f64]) -> Option<Vec<Option<RuntimeEstimate>>> {
        let log_size = self.columns.log_size(features)?;
        Some(self.by_algorithm.iter().map(|runs| estimate(runs, log_size)).collect())
    }
}

fn estimate(runs: &[TimedRun], mut log_size: [f64; 3]) -> Option<RuntimeEstimate> {
    // Small tables' times are mostly overhead, so beyond the largest one timed the time follows the rows.
    let most_rows = runs.iter().map(|run| run.log_size[0]).reduce(f64::max)?;
    let beyond = (log_size[0] - most_rows).max(0.0);
    log_size[0] -= beyond;

    let points: Vec<Point> = runs.iter().map(|run| Point::new(run, log_size)).collect();
    let mut normal = Matrix4::from_diagonal(&Vector4::new(0.0, SLOPE_PRIOR, SLOPE_PRIOR, SLOPE_PRIOR));
    let mut moments = Vector4::zeros();
    for point in &points {
        normal += point.weight * point.terms * point.terms.transpose();
        moments += point.weight * point.unexplained * point.terms;
    }
    let coefficients = normal.cholesky()?.solve(&moments);

    let squared_error =
        |point: &Point| point.weight * (point.unexplained - coefficients.dot(&point.terms)).powi(2);
    let total_weight: f64 = points.iter().map(|point| point.weight).sum();
    let variance = (points.iter().map(squared_error).sum::<f64>() + USUAL_VARIANCE) / (total_weight + 1.0);
    Some(RuntimeEstimate {
        seconds: libm::exp(coefficients[0] + beyond).min(f64::MAX),
        deviation: variance.sqrt(),
    })
}

/// A timed run as seen from the size in question.
struct Point {
    /// 1, and how much larger the run's dataset is in each respect.
    terms: Vector4<f64>,
    /// The logarithm of its time, less what the usual slopes explain.
    unexplained: f64,
    weight: f64,
}

impl Point {
    fn new(run: &TimedRun, log_size: [f64; 3]) -> Self {
        let larger: [f64; 3] = std::array::from_fn(|at| run.log_size[at] - log_size[at]);
        let usual: f64 = larger.iter().zip(USUAL_SLOPES).map(|(larger, slope)| larger * slope).sum();
        Self {
            terms: Vector4::new(1.0, larger[0], larger[1], larger[2]),
            unexplained: run.log_seconds - usual,
            weight: libm::exp(-0.5 * (larger[0] / BANDWIDTH).powi(2)) + LEAST_WEIGHT,
        }
    }
}
