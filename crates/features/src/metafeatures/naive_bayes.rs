//! Naive Bayes: a normal density per class for numbers, Laplace's counts for nominal values, missing values skipped.

use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::ranks::position_of_lowest;

use super::landmark::Fold;
use super::sample::{Attribute, Sample};
use crate::dataset::MISSING;

pub(super) struct NaiveBayes<'a> {
    sample: &'a Sample,
    scaled: Vec<Option<Vec<f64>>>,
    /// The logarithm of every count that can occur.
    logarithms: Vec<f64>,
}

impl<'a> NaiveBayes<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        Self {
            sample,
            scaled: sample.attributes.iter().map(Attribute::scaled).collect(),
            logarithms: (0..=2 * sample.row_count()).map(|count| libm::log(count as f64)).collect(),
        }
    }

    /// The class of each test row.
    pub fn predict(&self, fold: &Fold) -> Vec<u32> {
        let mut sizes = vec![0; self.sample.class_count];
        fold.train.iter().for_each(|&row| sizes[self.class(row)] += 1);
        let priors: Vec<f64> = sizes.iter().map(|&size| -self.logarithms[size]).collect();
        // Minus the log of each class's probability, for each test row; infinite for a class not trained on.
        let mut costs = Matrix::from_rows(priors.len(), fold.test.iter().map(|_| &priors));
        for (attribute, scaled) in self.sample.attributes.iter().zip(&self.scaled) {
            match scaled {
                Some(numbers) => self.add_numeric(numbers, attribute.levels, fold, &mut costs),
                None if attribute.levels > 1 => self.add_nominal(attribute, fold, &mut costs),
                None => {}
            }
        }
        costs.rows().map(|costs| position_of_lowest(costs.iter().copied()).unwrap_or(0) as u32).collect()
    }

    fn class(&self, row: usize) -> usize {
        self.sample.classes[row] as usize
    }

    fn add_numeric(&self, numbers: &[f64], levels: usize, fold: &Fold, costs: &mut Matrix) {
        let mut by_class = vec![Moments::default(); self.sample.class_count];
        let mut overall = Moments::default();
        for &row in fold.train.iter().filter(|&&row| !numbers[row].is_nan()) {
            by_class[self.class(row)].add(numbers[row]);
            overall.add(numbers[row]);
        }
        // No class is narrower than a sixth of the mean step between values, or one constant would veto it.
        let narrowest = 1.0 / (6.0 * (levels - 1) as f64);
        if overall.count == 0.0 {
            return;
        }
        let normal =
            |own: &Moments| if own.count > 0.0 { own.normal(narrowest) } else { overall.normal(narrowest) };
        let normals: Vec<Normal> = by_class.iter().map(normal).collect();
        for (place, &row) in fold.test.iter().enumerate().filter(|(_, row)| !numbers[**row].is_nan()) {
            for (cost, normal) in costs.row_mut(place).iter_mut().zip(&normals) {
                *cost += normal.cost(numbers[row]);
            }
        }
    }

    fn add_nominal(&self, attribute: &Attribute, fold: &Fold, costs: &mut Matrix) {
        let mut totals = vec![attribute.levels; self.sample.class_count];
        let mut counts = Matrix::filled(attribute.levels, self.sample.class_count, 1_u32);
        for &row in fold.train.iter().filter(|&&row| attribute.codes[row] != MISSING) {
            totals[self.class(row)] += 1;
            counts.row_mut(attribute.codes[row] as usize)[self.class(row)] += 1;
        }
        for (place, &row) in fold.test.iter().enumerate().filter(|(_, row)| attribute.codes[**row] != MISSING)
        {
            let counts = counts.row(attribute.codes[row] as usize);
            for ((cost, &count), &total) in costs.row_mut(place).iter_mut().zip(counts).zip(&totals) {
                *cost += self.logarithms[total] - self.logarithms[count as usize];
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, number: f64) {
        self.count += 1.0;
        self.sum += number;
        self.squares += number * number;
    }

    fn normal(&self, narrowest: f64) -> Normal {
        let mean = self.sum / self.count;
        let variance = (self.squares / self.count - mean * mean).max(narrowest * narrowest);
        Normal { mean, half_precision: 0.5 / variance, log_deviation: 0.5 * libm::log(variance) }
    }
}

struct Normal {
    mean: f64,
    half_precision: f64,
    log_deviation: f64,
}

impl Normal {
    /// Minus the logarithm of the density, but for a constant.
    fn cost(&self, number: f64) -> f64 {
        (number - self.mean) * (number - self.mean) * self.half_precision + self.log_deviation
    }
}
