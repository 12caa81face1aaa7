//! What needs a clock: real jobs under an autotuner with its default settings and a store on disk.

use std::hint::black_box;
use std::time::Instant;

use cpu_time::ProcessTime;
use tempfile::TempDir;
use whichalgo::{Autotuner, AutotunerOptions, Database, Feedback, Result};

use crate::SEEDS;
use crate::workloads::jobs::{Intersection, Job, Random, Search, Sorting, fixed_choices, time_each};

const CALLS: usize = 5000;
/// A favourite has lost its place when it serves under an eighth of so many calls.
const WINDOW: usize = 100;
const SLOWDOWN: u32 = 5;

fn start<J: Job>(default: usize, seed: u64) -> Result<(Autotuner, TempDir)> {
    let folder = tempfile::tempdir().unwrap();
    let settings = AutotunerOptions::new().features(J::FEATURES).candidates(J::ALGORITHMS.iter().copied());
    let settings = settings.default_algorithm(J::ALGORITHMS[default]).seed(seed);
    Ok((Database::create(folder.path().join("store"))?.autotuner(J::NAME, &settings)?, folder))
}

fn position<J: Job>(algorithm: &str) -> usize {
    J::ALGORITHMS.iter().position(|own| *own == algorithm).unwrap()
}

/// The seconds of each call, on a fresh copy of its input.
fn time_calls<J: Job>(inputs: &[J::Input], mut call: impl FnMut(&mut J::Input) -> usize) -> Vec<f64> {
    let time = |input: &J::Input| {
        let mut copy = input.clone();
        let start = Instant::now();
        black_box(call(black_box(&mut copy)));
        start.elapsed().as_secs_f64()
    };
    inputs.iter().map(time).collect()
}

/// How many calls the favourite keeps its place after it slows down.
fn calls_to_demote<J: Job>(tuner: &Autotuner, inputs: &[J::Input], favourite: usize) -> Option<usize> {
    let mut served = Vec::new();
    for input in inputs {
        let mut copy = input.clone();
        let work = |algorithm: &str| {
            let start = Instant::now();
            black_box(J::run(position::<J>(algorithm), &mut copy));
            let is_slowed = algorithm == J::ALGORITHMS[favourite];
            let until = start.elapsed() * if is_slowed { SLOWDOWN } else { 0 };
            while start.elapsed() < until {}
            is_slowed
        };
        served.push(tuner.run(&J::features(input), work).unwrap());
    }
    let count = |window: &[bool]| window.iter().filter(|&&is_favourite| is_favourite).count();
    served.windows(WINDOW).position(|window| count(window) < WINDOW / 8).map(|first| first + WINDOW)
}

fn job<J: Job>() -> Result<()> {
    // Finding the best fixed choice on few inputs spares running a quadratic one on all.
    let sample = time_each::<J>(&J::inputs(300, SEEDS), &fixed_choices::<J>());
    let totals: Vec<f64> = sample.iter().map(|seconds| seconds.iter().sum()).collect();
    let least = totals.iter().copied().fold(f64::INFINITY, f64::min);
    let contenders = || (0..totals.len()).filter(|&algorithm| totals[algorithm] < 3.0 * least);

    for seed in 0..SEEDS {
        let inputs = J::inputs(CALLS, seed);
        let always =
            |algorithm| time_calls::<J>(&inputs, |input| J::run(algorithm, input)).iter().sum::<f64>();
        let fixed = contenders()
            .map(|algorithm| always(algorithm).min(always(algorithm)))
            .fold(f64::INFINITY, f64::min);

        // The first candidate is the default, so the tuner is not told which is best.
        let (tuner, _folder) = start::<J>(0, seed)?;
        let mut picks = Vec::with_capacity(CALLS);
        let processor = ProcessTime::now();
        let clock = Instant::now();
        let tuned = time_calls::<J>(&inputs, |input| {
            let features = J::features(input);
            let work = |algorithm: &str| {
                picks.push(position::<J>(algorithm));
                J::run(picks[picks.len() - 1], input)
            };
            tuner.run(&features, work).unwrap()
        });
        let on_this_thread = clock.elapsed();
        tuner.flush()?;
        let background = processor.elapsed().saturating_sub(on_this_thread).as_secs_f64();

        let share =
            |algorithm: &usize| picks[CALLS * 3 / 4..].iter().filter(|&pick| pick == algorithm).count();
        let favourite = (0..J::ALGORITHMS.len()).max_by_key(share).unwrap();
        let demoted =
            calls_to_demote::<J>(&tuner, &inputs, favourite).map_or("never".into(), |it| it.to_string());
        let total: f64 = tuned.iter().sum();
        let [fixed_ms, total_ms, background_ms] = [fixed, total, background].map(|seconds| 1e3 * seconds);
        let ratio = total / fixed;
        println!(
            "| {} | {seed} | {fixed_ms:.1} | {total_ms:.1} | {ratio:.2} | {background_ms:.0} | {demoted} |",
            J::NAME
        );
    }
    Ok(())
}

/// Picks and reports with made-up times, as fast as they come.
fn ten_million() -> Result<()> {
    const MILLION: usize = 1_000_000;
    let (tuner, folder) = start::<Sorting>(0, 0)?;
    let mut random = Random(0);
    let requests: Vec<[f64; 3]> =
        (0..1000).map(|_| Sorting::features(&Sorting::generate(&mut random))).collect();
    println!(
        "\n| Requests | ns per pick and report | Evidence | Runs written | Dropped | File, MB |\n|---|---|---|---|---|---|"
    );
    for millions in 1..=10 {
        let start = Instant::now();
        for features in requests.iter().cycle().take(MILLION) {
            let pick = tuner.pick(black_box(features))?;
            let best = (features[1] > 200.0) as usize + 2 * (features[0] > 0.2) as usize;
            let seconds = 1e-8 * features[1] * if pick.position == best { 1.0 } else { 1.5 };
            tuner.report(pick, Feedback::new().runtime(seconds))?;
        }
        let nanoseconds = start.elapsed().as_secs_f64() * 1e9 / MILLION as f64;
        tuner.flush()?;
        let status = tuner.status();
        let megabytes = std::fs::metadata(folder.path().join("store")).unwrap().len() as f64 / 1e6;
        if [1, 2, 5, 10].contains(&millions) {
            let (evidence, stored, dropped) = (status.evidence, status.stored, status.dropped);
            println!(
                "| {} | {nanoseconds:.0} | {evidence} | {stored} | {dropped} | {megabytes:.1} |",
                status.requests
            );
        }
    }
    Ok(())
}

pub fn print() -> Result<()> {
    println!("\n{CALLS} calls from an empty store, with features, picks and reports charged\n");
    println!(
        "| Job | Seed | Best fixed, ms | Autotuned, ms | Ratio | Its own threads, CPU ms | Calls to demote |"
    );
    println!("|---|---|---|---|---|---|---|");
    job::<Sorting>()?;
    job::<Intersection>()?;
    job::<Search>()?;
    ten_million()
}
