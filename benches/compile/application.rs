//! An application with a compiled selector and no dependency. `jobs.rs` has `rustc` build it.

use crate::jobs::{Job, fixed_choices, nanoseconds_per_pick, time_each};
use crate::{named, pick};

const INPUTS: usize = 2_000;
/// Not that of the training inputs.
const SEED: u64 = 1_000;

/// Prints the cells of the job's row.
pub fn run<J: Job>() {
    // The enum is in the order of the names, as the job's list is.
    assert!(pick::Algorithm::ALL.iter().all(|&algorithm| J::ALGORITHMS[algorithm as usize] == algorithm.name()));
    let inputs = J::inputs(INPUTS, SEED);
    let mut contestants = fixed_choices::<J>();
    contestants.push(Box::new(|input| J::run(J::by_hand(input), input)));
    contestants.push(Box::new(|input| J::run(pick::pick(&named(J::features(input))) as usize, input)));
    let seconds = time_each::<J>(&inputs, &contestants);

    let count = J::ALGORITHMS.len();
    let means: Vec<f64> = seconds.iter().map(|by_input| microseconds(by_input.iter().copied())).collect();
    let quickest = |input: usize| seconds[..count].iter().map(|by_input| by_input[input]).fold(f64::INFINITY, f64::min);
    let perfect = microseconds((0..INPUTS).map(quickest));
    let best = (0..count).min_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0);
    let [fixed, by_hand, compiled] = [means[best], means[count], means[count + 1]];
    let closed = |mean: f64| 100.0 * (fixed - mean) / (fixed - perfect);

    let requests: Vec<pick::Features> = inputs.iter().map(|input| named(J::features(input))).collect();
    println!(
        "{fixed:.2} ({}) | {by_hand:.2} | {compiled:.2} | {perfect:.2} | {:.0}% | {:.0}% | {:.1}",
        J::ALGORITHMS[best],
        closed(by_hand),
        closed(compiled),
        nanoseconds_per_pick(&requests, pick::pick)
    );
}

fn microseconds(seconds: impl Iterator<Item = f64>) -> f64 {
    1e6 * seconds.sum::<f64>() / INPUTS as f64
}
