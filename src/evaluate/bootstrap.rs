//! Resamples whole groups. Every method gets the same draws, so differences are paired.

use rand::RngExt;
use rayon::prelude::*;

use super::measures::Tally;
use crate::random::seeded;
use crate::simd::vectorized;

/// A few resamples go over a few groups at a time, which then stay in the first-level cache.
const RESAMPLES_AT_ONCE: usize = 20;
const GROUPS_AT_ONCE: usize = 40;

/// From each method's tally of each group, its total in each resample.
pub(super) fn bootstrap(methods: &[Vec<Tally>], seed: u64) -> Vec<Vec<Tally>> {
    let groups = methods.first().map_or(0, Vec::len);
    let draw = |number: usize| {
        let mut random = seeded(seed, 1 << 40 | number as u64);
        let mut times = vec![0u8; groups];
        (0..groups).for_each(|_| times[random.random_range(0..groups as u32) as usize] += 1);
        times
    };
    let mut resampled = vec![vec![Tally::default(); if groups > 5_000 { 200 } else { 1_000 }]; methods.len()];
    let mut parts: Vec<Vec<&mut [Tally]>> = Vec::new();
    for (number, totals) in resampled.iter_mut().flat_map(|own| own.chunks_mut(RESAMPLES_AT_ONCE).enumerate())
    {
        parts.resize_with(parts.len().max(number + 1), Vec::new);
        parts[number].push(totals);
    }
    parts.into_par_iter().enumerate().for_each(|(number, by_method)| {
        let draws: Vec<Vec<u8>> = (number * RESAMPLES_AT_ONCE..).take(RESAMPLES_AT_ONCE).map(draw).collect();
        for (tallies, totals) in methods.iter().zip(by_method) {
            vectorized(
                #[inline(always)]
                || add_draws(tallies, &draws, totals),
            );
        }
    });
    resampled
}

#[inline(always)]
fn add_draws(tallies: &[Tally], draws: &[Vec<u8>], totals: &mut [Tally]) {
    for (first, tallies) in (0..).step_by(GROUPS_AT_ONCE).zip(tallies.chunks(GROUPS_AT_ONCE)) {
        for (total, times) in totals.iter_mut().zip(draws) {
            // A copy, which the compiler keeps in registers.
            let mut sum = total.clone();
            for (tally, &times) in tallies.iter().zip(&times[first..]) {
                sum.add_times(tally, times.into());
            }
            *total = sum;
        }
    }
}
