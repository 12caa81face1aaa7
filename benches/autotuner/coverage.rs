//! How often the intervals from a log hold the truth, which the recorded timings give.

use whichalgo::{Database, Estimate, Interval, Options, Problem, Result, Run};

use crate::SEEDS;
use crate::replay::{Request, autotune, requests};
use crate::workloads::jobs::Random;
use crate::workloads::kernels::{KernelProblem, KernelSet};

const REQUESTS: usize = 4000;

#[derive(Default)]
struct Tally {
    held: usize,
    given: usize,
    withheld: usize,
}

impl Tally {
    fn add(&mut self, interval: Option<Interval>, truth: f64) {
        match interval {
            Some(Interval { low, high, .. }) => {
                self.given += 1;
                self.held += usize::from((low..=high).contains(&truth));
            }
            None => self.withheld += 1,
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.given == 0 {
            return write!(f, "none given ({} withheld)", self.withheld);
        }
        let share = 100.0 * self.held as f64 / self.given as f64;
        write!(f, "{share:.1}% of {} ({} withheld)", self.given, self.withheld)
    }
}

/// Logs a kernel drawn evenly from those offered, without saying which those were.
fn log_at_random(database: &Database, set: &KernelSet, requests: &[Request], seed: u64) -> Result<()> {
    let mut random = Random(!seed);
    let written = database.write(|tx| {
        requests.iter().enumerate().try_for_each(|(number, request)| {
            let name = number.to_string();
            let offered = &request.problem.seconds;
            let (kernel, seconds) = offered.iter().nth(random.below(offered.len())).unwrap();
            let features = set.feature_names.iter().map(String::as_str).zip(request.features());
            tx.add_problem(&Problem::new(&name).features(features))?;
            let run = Run::new(&name, kernel).runtime(seconds * request.noise);
            tx.add_run(&run.choice_probability(1.0 / offered.len() as f64))
        })
    });
    written.map(drop)
}

/// For a kernel that every problem of the set offers: its mean and geometric-mean time over them.
fn truth(set: &KernelSet, Estimate { name, .. }: &Estimate) -> Option<[f64; 2]> {
    let time = |problem: &KernelProblem| problem.seconds.get(name).copied();
    let seconds: Vec<f64> = set.problems.iter().map(time).collect::<Option<_>>()?;
    let count = seconds.len() as f64;
    Some([seconds.iter().sum::<f64>() / count, (seconds.iter().map(|it| it.ln()).sum::<f64>() / count).exp()])
}

pub fn print(sets: &[&str]) -> Result<()> {
    let logs = 4 * SEEDS;
    println!(
        "\nThe 95% intervals of fixed choices that hold the truth; {logs} logs of {REQUESTS} requests each\n"
    );
    println!("| Set | Logged by | Mean | Geometric mean |\n|---|---|---|---|");
    for name in sets {
        let set = KernelSet::read(name)?;
        for logger in ["chance", "the autotuner"] {
            let [mut means, mut geometric_means] = [Tally::default(), Tally::default()];
            for seed in 0..logs {
                let requests = requests(&set, REQUESTS, SEEDS + seed);
                let database = Database::in_memory()?;
                match logger {
                    "chance" => log_at_random(&database, &set, &requests, seed)?,
                    _ => drop(autotune(&database, &set, &requests, seed)?),
                }
                for estimate in database.snapshot()?.log(&Options::new())?.evaluate().estimates {
                    let Some([mean, geometric_mean]) = truth(&set, &estimate) else { continue };
                    means.add(estimate.mean, mean);
                    geometric_means.add(estimate.geometric_mean, geometric_mean);
                }
            }
            println!("| {name} | {logger} | {means} | {geometric_means} |");
        }
    }
    Ok(())
}
