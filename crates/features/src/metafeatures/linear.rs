//! The nonlinearity of a linear classifier (L3): its error on points between rows of one class.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::Random;
use whichalgo_core::stats::summary::mean;

use super::Extraction;
use super::distances::Neighborhood;
use super::products::dot;
use super::sample::Sample;
use super::sampling::Stream;

/// All the pairs of ten classes; with more, a sample of the pairs.
const MOST_PAIRS: usize = 45;
/// The support vector machine's C.
const PENALTY: f64 = 2.0;
const MOST_PASSES: usize = 60;
/// Descent stops once no row's margin is further than this from what the optimum demands.
const PRECISION: f64 = 0.05;

/// The mean error over pairs of classes. `between` has a point for each row, of that row's class.
pub(super) fn nonlinearity(
    data: &Extraction,
    neighborhood: &Neighborhood,
    between: &Matrix<f32>,
) -> Result<f64> {
    let members = neighborhood.sample.members();
    let pairs: Vec<[&[usize]; 2]> = (0..members.len())
        .flat_map(|first| members[..first].iter().zip(std::iter::repeat(&members[first])))
        .map(|(second, first)| [first.as_slice(), second])
        .collect();
    let error = |place: usize| {
        data.control.check()?;
        Ok(pair_error(neighborhood, between, pairs[place], data.sampler.random(Stream::Descent)))
    };
    let chosen = data.sampler.choose(pairs.len(), MOST_PAIRS, Stream::ClassPairs);
    Ok(mean(chosen.into_par_iter().map(error).collect::<Result<Vec<f64>>>()?))
}

/// Trains on the rows of two classes, and tests on their points in `between`.
fn pair_error(
    Neighborhood { sample, points, .. }: &Neighborhood,
    between: &Matrix<f32>,
    [first, second]: [&[usize]; 2],
    random: Random,
) -> f64 {
    let rows = [first, second].concat();
    let signs = [vec![1.0; first.len()], vec![-1.0; second.len()]].concat();
    let encoding = Encoding::new(sample, points, &rows);
    let encode =
        |points: &Matrix<f32>| rows.iter().map(|&row| encoding.encode(points.row(row))).collect::<Vec<_>>();
    let weights = train(&encode(points), &signs, encoding.width, random);
    let is_wrong = |(point, sign): &(&Vector, &f64)| (point.dot(&weights) > 0.0) != (**sign > 0.0);
    encode(between).iter().zip(&signs).filter(is_wrong).count() as f64 / rows.len() as f64
}

/// Standardises the numbers, and gives each nominal value a weight of its own. Constant attributes are left out.
struct Encoding {
    numeric: Vec<Standardization>,
    nominal: Vec<Indicators>,
    width: usize,
}

struct Standardization {
    attribute: usize,
    mean: f64,
    /// The reciprocal of the standard deviation.
    scale: f64,
}

struct Indicators {
    attribute: usize,
    first_weight: usize,
}

/// Numbers that start with a 1 for the intercept, and the places of further ones.
struct Vector {
    numbers: Vec<f64>,
    ones: Vec<usize>,
}

impl Encoding {
    fn new(sample: &Sample, points: &Matrix<f32>, rows: &[usize]) -> Self {
        let mut numeric = Vec::new();
        let mut nominal_attributes = Vec::new();
        let cells = points.cells();
        for (attribute, own) in sample.attributes.iter().enumerate() {
            let cell = |&row: &usize| f64::from(cells[row * sample.attributes.len() + attribute]);
            let column: Vec<f64> = rows.iter().map(cell).collect();
            if column.iter().all(|cell| *cell == column[0]) {
                continue;
            }
            if own.numbers.is_some() {
                let center = mean(column.iter().copied());
                let variance = mean(column.iter().map(|cell| (cell - center) * (cell - center)));
                numeric.push(Standardization { attribute, mean: center, scale: 1.0 / variance.sqrt() });
            } else {
                nominal_attributes.push(attribute);
            }
        }
        let mut width = 1 + numeric.len();
        let mut nominal = Vec::new();
        for attribute in nominal_attributes {
            nominal.push(Indicators { attribute, first_weight: width });
            width += sample.attributes[attribute].levels + 1;
        }
        Self { numeric, nominal, width }
    }

    fn encode(&self, point: &[f32]) -> Vector {
        let standardized = |own: &Standardization| (f64::from(point[own.attribute]) - own.mean) * own.scale;
        Vector {
            numbers: std::iter::once(1.0).chain(self.numeric.iter().map(standardized)).collect(),
            ones: self.nominal.iter().map(|own| own.first_weight + point[own.attribute] as usize).collect(),
        }
    }
}

impl Vector {
    fn dot(&self, weights: &[f64]) -> f64 {
        dot(&self.numbers, &weights[..self.numbers.len()])
            + self.ones.iter().map(|&place| weights[place]).sum::<f64>()
    }

    fn add_to(&self, weights: &mut [f64], times: f64) {
        weights.iter_mut().zip(&self.numbers).for_each(|(weight, number)| *weight += times * number);
        self.ones.iter().for_each(|&place| weights[place] += times);
    }
}

/// A hinge-loss support vector machine, by dual coordinate descent (Hsieh et al. 2008).
fn train(points: &[Vector], signs: &[f64], width: usize, mut random: Random) -> Vec<f64> {
    let squares: Vec<f64> =
        points.iter().map(|point| dot(&point.numbers, &point.numbers) + point.ones.len() as f64).collect();
    let mut weights = vec![0.0; width];
    let mut summed = vec![0.0; width];
    let mut multipliers = vec![0.0; points.len()];
    let mut order: Vec<usize> = (0..points.len()).collect();
    for pass in 0..MOST_PASSES {
        order.shuffle(&mut random);
        let mut furthest: f64 = 0.0;
        for &row in &order {
            let shortfall = 1.0 - signs[row] * points[row].dot(&weights);
            let step = (multipliers[row] + shortfall / squares[row]).clamp(0.0, PENALTY) - multipliers[row];
            if step != 0.0 {
                multipliers[row] += step;
                points[row].add_to(&mut weights, step * signs[row]);
                furthest = furthest.max(step.abs() * squares[row]);
            }
        }
        if furthest < PRECISION {
            return weights;
        }
        // Where classes overlap, the weights circle the optimum long before they settle: average them.
        if 2 * pass >= MOST_PASSES {
            summed.iter_mut().zip(&weights).for_each(|(sum, weight)| *sum += weight);
        }
    }
    summed
}
