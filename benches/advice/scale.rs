//! `auto` on large generated stores: the time to fit, and that of a selector's pick.

use std::time::Instant;

use cpu_time::{ProcessTime, ThreadTime};
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::{Database, Options, Problem, Run, SelectorOptions};

use crate::{Outcome, mean};

const FEATURES: usize = 80;
const PICKS: usize = 2000;
/// Problems, algorithms, and algorithms run on each problem.
const SHAPES: [(usize, usize, usize); 3] = [(100_000, 20, 20), (100_000, 20, 1), (2_000, 2_000, 200)];

/// The expected loss, which three of the features decide.
fn loss(features: &[f64], algorithm: usize, algorithms: usize) -> f64 {
    let phase = std::f64::consts::TAU * algorithm as f64 / algorithms as f64;
    2.0 + (phase + 4.0 * features[0] + 2.0 * features[1]).sin() + features[2]
}

fn point(random: &mut Random) -> Vec<f64> {
    (0..FEATURES).map(|_| random.random()).collect()
}

fn generate((problems, algorithms, runs): (usize, usize, usize), random: &mut Random) -> Outcome<Database> {
    let database = Database::in_memory()?;
    let feature_names: Vec<String> = (0..FEATURES).map(|feature| format!("f{feature:02}")).collect();
    database.write(|transaction| {
        for problem in 0..problems {
            let name = format!("p{problem:06}");
            let features = point(random);
            let named = feature_names.iter().map(String::as_str).zip(features.iter().copied());
            transaction.add_problem(&Problem::new(&name).features(named))?;
            for algorithm in sample(random, algorithms, runs) {
                let loss = loss(&features, algorithm, algorithms) + 0.5 * random.random::<f64>();
                transaction.add_run(&Run::new(&name, &algorithm.to_string()).metric("loss", loss))?;
            }
        }
        Ok(())
    })?;
    Ok(database)
}

pub fn run() -> Outcome {
    println!(
        "| Problems | Algorithms | Runs each | Fit, CPU s | Wall s | Pick, median CPU ms | 99th percentile | Regret |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut notices = Vec::new();
    for shape @ (problems, algorithms, runs) in SHAPES {
        let mut random = Random::seed_from_u64(1);
        let store = generate(shape, &mut random)?.snapshot()?;
        let cpu = ProcessTime::now();
        let wall = Instant::now();
        let selector = store.selector(&SelectorOptions::new(), &Options::new())?;
        let cpu = cpu.elapsed().as_secs_f64();
        let wall = wall.elapsed().as_secs_f64();

        let mut times = Vec::new();
        let mut regrets = Vec::new();
        for _ in 0..PICKS {
            let features = point(&mut random);
            let start = ThreadTime::now();
            let choice = selector.pick(&features)?;
            times.push(1e3 * start.elapsed().as_secs_f64());
            let best = (0..algorithms)
                .map(|algorithm| loss(&features, algorithm, algorithms))
                .fold(f64::NAN, f64::min);
            regrets.push(loss(&features, choice.algorithm.parse()?, algorithms) - best);
        }
        times.sort_by(f64::total_cmp);
        let median = times[PICKS / 2];
        let slow = times[PICKS * 99 / 100];
        let regret = mean(regrets);
        println!(
            "| {problems} | {algorithms} | {runs} | {cpu:.1} | {wall:.1} | {median:.2} | {slow:.2} | {regret:.3} |"
        );
        assert!(regret < 0.2, "a pick at random has a regret of 1, and auto has {regret}");
        notices.extend_from_slice(selector.notices());
    }
    notices.iter().for_each(|notice| println!("\n{notice}"));
    Ok(())
}
