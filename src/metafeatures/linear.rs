//! The nonlinearity of a linear classifier (L3): its error on points between rows of one class.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Extraction;
use super::distances::Neighborhood;
use super::products::dot;
use super::sample::Sample;
use super::sampling::Stream;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::random::Random;
use crate::stats::summary::mean;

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
    let Neighborhood { sample, points, .. } = neighborhood;
    let members = sample.members();
    let pairs: Vec<(usize, usize)> =
        (0..members.len()).flat_map(|first| (0..first).map(move |second| (first, second))).collect();
    let error = |place: usize| {
        data.control.check()?;
        let (first, second) = pairs[place];
        let rows = [members[first].as_slice(), &members[second]].concat();
        let signs: Vec<f64> =
            (0..rows.len()).map(|place| if place < members[first].len() { 1.0 } else { -1.0 }).collect();
        let encoding = Encoding::new(sample, points, &rows);
        let encode = |points: &Matrix<f32>| {
            rows.iter().map(|&row| encoding.encode(points.row(row))).collect::<Vec<_>>()
        };
        let weights = train(&encode(points), &signs, encoding.width, data.sampler.random(Stream::Descent));
        let is_wrong = |(point, sign): &(&Vector, &f64)| (point.dot(&weights) > 0.0) != (**sign > 0.0);
        Ok(encode(between).iter().zip(&signs).filter(is_wrong).count() as f64 / rows.len() as f64)
    };
    let chosen = data.sampler.choose(pairs.len(), MOST_PAIRS, Stream::ClassPairs);
    Ok(mean(chosen.into_par_iter().map(error).collect::<Result<Vec<f64>>>()?))
}

/// Standardises the numbers, and gives each nominal value a weight of its own. Constant attributes are left out.
struct Encoding {
    /// Each numeric attribute, its mean and the reciprocal of its standard deviation.
    numeric: Vec<(usize, f64, f64)>,
    /// Each nominal attribute and the place of its first weight.
    nominal: Vec<(usize, usize)>,
    width: usize,
}

/// Numbers that start with a 1 for the intercept, and the places of further ones.
struct Vector {
    numbers: Vec<f64>,
    ones: Vec<usize>,
}

impl Encoding {
    fn new(sample: &Sample, points: &Matrix<f32>, rows: &[usize]) -> Self {
        let column = |attribute: usize| rows.iter().map(move |&row| f64::from(points.row(row)[attribute]));
        let varies = |attribute: &usize| {
            column(*attribute).any(|cell| cell != f64::from(points.row(rows[0])[*attribute]))
        };
        let (numeric, nominal): (Vec<usize>, Vec<usize>) = (0..points.column_count())
            .filter(varies)
            .partition(|&attribute| sample.attributes[attribute].numbers.is_some());
        let standardize = |attribute: usize| {
            let centre = mean(column(attribute));
            (
                attribute,
                centre,
                1.0 / mean(column(attribute).map(|cell| (cell - centre) * (cell - centre))).sqrt(),
            )
        };
        let mut width = 1 + numeric.len();
        let allot = |attribute: usize| {
            let start = width;
            width += sample.attributes[attribute].levels + 1;
            (attribute, start)
        };
        let nominal = nominal.into_iter().map(allot).collect();
        Self { numeric: numeric.into_iter().map(standardize).collect(), nominal, width }
    }

    fn encode(&self, point: &[f32]) -> Vector {
        let numbers = self
            .numeric
            .iter()
            .map(|&(attribute, centre, scale)| (f64::from(point[attribute]) - centre) * scale);
        Vector {
            numbers: std::iter::once(1.0).chain(numbers).collect(),
            ones: self.nominal.iter().map(|&(attribute, start)| start + point[attribute] as usize).collect(),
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
