//! Jobs with several implementations each, and inputs of mixed sizes and shapes.
//!
//! This folder needs only the standard library, so that `rustc` alone can build it beside a compiled selector.

mod intersection;
mod search;
mod sorting;

use std::hint::black_box;
use std::time::Instant;

pub use self::intersection::Intersection;
pub use self::search::Search;
pub use self::sorting::Sorting;

/// Each timing is the median of this many passes over all inputs.
const PASSES: usize = 5;

pub trait Job {
    const NAME: &str;
    const ALGORITHMS: &[&str];
    const FEATURES: [&str; 3];
    /// What [`by_hand`](Self::by_hand) does.
    const RULE: &str;

    /// A run may change it, so each gets a copy.
    type Input: Clone;

    fn generate(random: &mut Random) -> Self::Input;

    /// They take a small, bounded time.
    fn features(input: &Self::Input) -> [f64; 3];

    /// Runs the algorithm at this position of `ALGORITHMS`.
    fn run(algorithm: usize, input: &mut Self::Input) -> usize;

    /// What an engineer would write without measuring much.
    fn by_hand(input: &Self::Input) -> usize;

    /// Whether a run gave the right answer for `before`, and left it as `after`.
    fn is_right(before: &Self::Input, after: &Self::Input, answer: usize) -> bool;

    fn inputs(count: usize, seed: u64) -> Vec<Self::Input> {
        let mut random = Random(seed);
        (0..count).map(|_| Self::generate(&mut random)).collect()
    }
}

/// One way to do a job.
pub type Contestant<'a, J> = Box<dyn Fn(&mut <J as Job>::Input) -> usize + 'a>;

/// A contestant for each algorithm.
pub fn fixed_choices<'a, J: Job>() -> Vec<Contestant<'a, J>> {
    let always = |algorithm| Box::new(move |input: &mut J::Input| J::run(algorithm, input)) as Contestant<J>;
    (0..J::ALGORITHMS.len()).map(always).collect()
}

/// Seconds by contestant and input. Every answer is checked.
///
/// An input is never timed twice in a row, or the processor would learn its branches.
pub fn time_each<J: Job>(inputs: &[J::Input], contestants: &[Contestant<J>]) -> Vec<Vec<f64>> {
    let mut timings = vec![vec![[0.0; PASSES]; inputs.len()]; contestants.len()];
    for pass in 0..PASSES {
        for (contestant, timings) in contestants.iter().zip(&mut timings) {
            for (input, timings) in inputs.iter().zip(timings) {
                let mut copy = input.clone();
                let start = Instant::now();
                let answer = black_box(contestant(black_box(&mut copy)));
                timings[pass] = start.elapsed().as_secs_f64();
                assert!(pass > 0 || J::is_right(input, &copy, answer), "a wrong answer in {}", J::NAME);
            }
        }
    }
    timings.into_iter().map(|by_input| by_input.into_iter().map(median).collect()).collect()
}

fn median(mut timings: [f64; PASSES]) -> f64 {
    timings.sort_by(f64::total_cmp);
    timings[PASSES / 2]
}

/// The mean nanoseconds of `pick` over some requests, in the quickest of many passes.
pub fn nanoseconds_per_pick<R, T>(requests: &[R], pick: impl Fn(&R) -> T) -> f64 {
    let pass = |_| {
        let start = Instant::now();
        for request in requests {
            black_box(pick(black_box(request)));
        }
        start.elapsed().as_secs_f64() * 1e9 / requests.len() as f64
    };
    (0..20).map(pass).fold(f64::INFINITY, f64::min)
}

/// SplitMix64, from its seed.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// Evenly spread in its logarithm.
    pub fn size(&mut self, least: usize, most: usize) -> usize {
        let share = self.below(1 << 20) as f64 / f64::from(1 << 20);
        (least as f64 * (most as f64 / least as f64).powf(share)).round() as usize
    }
}
