//! Each algorithm's usual cost, and the deviations from it that the regressions learn.

use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::{mean, standard_deviation};

use super::ridge::{Moments, dot};
use super::stack::difficulty;
use crate::TrainingSet;
use crate::sparse::Sparse;

/// An algorithm that ran on this share of the problems is regular. The others are learned through the regular ones.
const REGULAR_SHARE: f64 = 0.8;
const MOST_REGULARS: usize = 128;
/// With fewer results, an algorithm only follows the others.
pub(super) const FEWEST_RESULTS: usize = 20;
const BALANCING_ROUNDS: usize = 8;

pub(super) struct Levels {
    /// By algorithm, its mean cost had it run on every problem; NaN where it never ran.
    pub means: Vec<f64>,
    /// The cost that a deviation of 1 stands for.
    pub unit: f64,
    /// The known costs less their algorithms' means.
    pub deviations: Sparse<f32>,
    /// The deviations that every problem has: those of the regular algorithms, or without any, their mean.
    pub shared: Matrix<f32>,
    /// By algorithm, how it follows each column of `shared`.
    pub loadings: Matrix<f32>,
    /// Those that have results and are not regular, the one with the most first.
    pub irregulars: Vec<Irregular>,
}

pub(super) struct Irregular {
    pub algorithm: usize,
    pub rows: Vec<usize>,
}

impl Levels {
    /// A row of the result is a position in `rows`.
    pub fn new(training: &TrainingSet, rows: &[usize]) -> Self {
        let scale = training.cost_scale();
        let algorithms = training.algorithm_count();
        let mut costs = Sparse::new(algorithms);
        for &row in rows {
            costs.push_entries(
                training.values.row(row).known().map(|(column, value)| (column, scale.cost(value))),
            );
        }
        let means = balanced_means(&costs);
        let deviations = costs.map(|_, algorithm, cost| cost - means[algorithm]);
        let unit = deviations.cells().iter().fold(f64::MIN_POSITIVE, |largest, cell| cell.abs().max(largest));
        let deviations = deviations.map(|_, _, deviation| (deviation / unit) as f32);

        let mut irregulars = by_result_count(&deviations);
        let is_regular = |own: &&Irregular| own.rows.len() as f64 >= REGULAR_SHARE * rows.len() as f64;
        let regular_count = irregulars.iter().take(MOST_REGULARS).take_while(is_regular).count();
        let regulars: Vec<usize> = irregulars.drain(..regular_count).map(|own| own.algorithm).collect();
        let shared = shared_deviations(&deviations, &regulars);
        let evenly = 1.0 / shared.column_count() as f32;
        let loadings = Matrix::filled(algorithms, shared.column_count(), evenly);
        let mut levels = Self { means, unit, deviations, shared, loadings, irregulars };
        for (column, &algorithm) in regulars.iter().enumerate() {
            levels.loadings.row_mut(algorithm).fill(0.0);
            levels.loadings.row_mut(algorithm)[column] = 1.0;
        }
        levels.place_irregulars(&regulars);
        levels.deviations = costs.map(|_, algorithm, cost| ((cost - levels.means[algorithm]) / unit) as f32);
        levels
    }

    /// Finds which regular algorithms each other one resembles, and corrects its mean by how those did on its
    /// problems. A mean of few results is then drawn towards that of all algorithms.
    fn place_irregulars(&mut self, regulars: &[usize]) {
        let usual = mean(self.means.iter().copied());
        let spread = mean(self.means.iter().map(|own| ((own - usual) / self.unit).powi(2)));
        let noise = mean(self.deviations.cells().iter().map(|&cell| f64::from(cell).powi(2)));
        for Irregular { algorithm, rows } in &self.irregulars {
            let has_regular =
                |&row: &usize| regulars.iter().any(|&own| self.deviations.row(row).get(own).is_some());
            let compared: Vec<usize> = rows.iter().copied().filter(has_regular).collect();
            if compared.len() >= FEWEST_RESULTS {
                let own: Vec<f32> =
                    compared.iter().map(|&row| self.deviations.row(row)[*algorithm]).collect();
                let own_mean = mean(own.iter().copied().map(f64::from));
                let targets = Matrix::new(own.len(), 1, own);
                let all = Vec::from_iter(0..compared.len());
                let others = self.shared.select_rows(&compared);
                let ridge = Moments::new(&others, &targets, &all).solve();
                // Among problems of one difficulty nothing shows how it follows the others, so it is taken to.
                let unexplained = (1.0 - ridge.weights.row(0).iter().sum::<f32>()).max(0.0);
                let assumed = unusualness(&others) * unexplained / others.column_count() as f32;
                let loadings: Vec<f32> = ridge.weights.row(0).iter().map(|weight| weight + assumed).collect();
                let foreseen = f64::from(dot(&loadings, &ridge.input_means));
                self.means[*algorithm] += self.unit * (own_mean - foreseen);
                self.loadings.row_mut(*algorithm).copy_from_slice(&loadings);
            }
            let doubt = noise / (noise + spread * rows.len() as f64).max(f64::MIN_POSITIVE);
            self.means[*algorithm] += doubt * (usual - self.means[*algorithm]);
        }
    }
}

/// 0 where some problems are as hard as a random sample may be, and near 1 where they are clearly easier or harder.
fn unusualness(deviations: &Matrix<f32>) -> f32 {
    let difficulties: Vec<f64> = deviations.rows().map(|row| difficulty(row).into()).collect();
    let by_chance = 2.0 * standard_deviation(&difficulties) / (difficulties.len() as f64).sqrt();
    (1.0 - (by_chance / mean(difficulties)).powi(2)).max(0.0) as f32
}

/// Means that allow for the difficulty of the problems that each algorithm ran on.
fn balanced_means(costs: &Sparse<f64>) -> Vec<f64> {
    let mut means = costs.column_means();
    for _ in (0..BALANCING_ROUNDS).filter(|_| costs.sparsity() > 1.0) {
        let difficulties: Vec<f64> = costs
            .rows()
            .map(|row| mean(row.entries().map(|(algorithm, cost)| cost - means[algorithm])))
            .collect();
        means = costs.map(|row, _, cost| cost - difficulties[row]).column_means();
    }
    means
}

fn by_result_count(deviations: &Sparse<f32>) -> Vec<Irregular> {
    let rows = deviations.map(|row, _, _| row).by_column();
    let mut all: Vec<Irregular> =
        rows.into_iter().zip(0..).map(|(rows, algorithm)| Irregular { algorithm, rows }).collect();
    all.retain(|own| !own.rows.is_empty());
    all.sort_by_key(|own| std::cmp::Reverse(own.rows.len()));
    all
}

/// A missing result counts as the mean of the problem's others.
fn shared_deviations(deviations: &Sparse<f32>, regulars: &[usize]) -> Matrix<f32> {
    let rows = deviations.rows().map(|row| {
        let difficulty = row.cells().iter().sum::<f32>() / row.cells().len() as f32;
        match regulars {
            [] => vec![difficulty],
            _ => regulars.iter().map(|&algorithm| row.get(algorithm).unwrap_or(difficulty)).collect(),
        }
    });
    Matrix::from_rows(regulars.len().max(1), rows)
}
