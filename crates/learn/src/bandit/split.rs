//! Splits drawn at random, of which the best is kept, as in extremely randomised trees.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;
use whichalgo_core::random::Random;

use super::space::{Point, Points};

/// A test of one coordinate, or of the sum or difference of two: a product or ratio of features. Missing fails it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Split {
    first: u8,
    second: u8,
    /// What the second is multiplied by. Where it is 0, the second is the first.
    sign: f32,
    low: f32,
    high: f32,
}

impl Split {
    #[inline]
    fn admits(&self, first: f32, second: f32) -> bool {
        let value = first + self.sign * second;
        (self.low <= value) & (value <= self.high)
    }

    #[inline]
    pub fn holds(&self, point: &Point) -> bool {
        self.admits(point[usize::from(self.first)], point[usize::from(self.second)])
    }

    /// The test of a row of `points`.
    #[inline]
    pub fn on(self, points: &Points) -> impl Fn(u32) -> bool + '_ {
        let first = points.columns[usize::from(self.first)].as_slice();
        let second = points.columns[usize::from(self.second)].as_slice();
        move |row| self.admits(first[row as usize], second[row as usize])
    }

    /// A split between two of the rows, unless they agree on what it drew.
    fn draw(points: &Points, rows: &[u32], random: &mut Random) -> Option<Self> {
        let mut below = |count: usize| ((u64::from(random.random::<u32>()) * count as u64) >> 32) as usize;
        let mut first = *points.varying.get(below(points.varying.len()))?;
        let mut second = first;
        if points.numeric.len() > 1 && below(4) == 0 {
            first = points.numeric[below(points.numeric.len())];
            second = points.numeric[below(points.numeric.len())];
        }
        let sign = if first == second { 0.0 } else { [1.0, -1.0][below(2)] };
        let value =
            |row: u32| points.columns[first][row as usize] + sign * points.columns[second][row as usize];
        let one = value(rows[below(rows.len())]);
        let other = value(rows[below(rows.len())]);
        let (low, high) = match (one.is_nan(), other.is_nan()) {
            (true, true) => return None,
            (true, false) | (false, true) => (f32::NEG_INFINITY, f32::INFINITY),
            _ if one == other => return None,
            _ if points.is_category(first) => (one, one),
            _ => (f32::NEG_INFINITY, one.midpoint(other)),
        };
        Some(Self { first: first as u8, second: second as u8, sign, low, high })
    }

    /// Of about `tries` random splits, the one that gains most, if any gains.
    pub fn best(
        points: &Points,
        rows: &[u32],
        tries: usize,
        random: &mut Random,
        mut gain: impl FnMut(Self) -> f32,
    ) -> Option<Self> {
        let mut best = None;
        let mut highest = 0.0;
        for split in (0..4 * tries).filter_map(|_| Self::draw(points, rows, random)).take(tries) {
            let gain = gain(split);
            if gain > highest {
                highest = gain;
                best = Some(split);
            }
        }
        best
    }

    /// Reorders the rows, and gives those that pass and those that fail.
    pub fn divide<'r>(self, points: &Points, rows: &'r mut [u32]) -> [&'r mut [u32]; 2] {
        let passes = self.on(points);
        let mut passed = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            rows.swap(at, passed);
            passed += usize::from(passes(row));
        }
        rows.split_at_mut(passed).into()
    }
}

/// In random order, or thinning could fall in step with requests that come in a cycle.
pub(super) fn shuffled(rows: Range<usize>, random: &mut Random) -> Vec<u32> {
    let mut rows: Vec<u32> = rows.map(|row| row as u32).collect();
    rows.shuffle(random);
    rows
}

/// At most about `most` of the rows, evenly spread. A large node's split is chosen on those.
pub(super) fn thinned(rows: &[u32], most: usize) -> impl Iterator<Item = u32> + '_ {
    rows.iter().copied().step_by(rows.len().div_ceil(most).max(1))
}
