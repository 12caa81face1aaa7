//! Requests drawn from recorded kernel timings, served by the autotuner and by Vowpal Wabbit.

use std::collections::BTreeSet;
use std::process::Command;

use rayon::prelude::*;
use serde_json::json;
use whichalgo::{AutotunerOptions, Database, FeatureValue, Feedback, Result};

use crate::SEEDS;
use crate::workloads::jobs::Random;
use crate::workloads::kernels::{KernelProblem, KernelSet, Value};

const REQUESTS: usize = 20_000;
const NOISE: f64 = 0.05;

pub struct Request<'a> {
    pub problem: &'a KernelProblem,
    /// Its position in the set.
    row: usize,
    /// What its timing is multiplied by.
    pub noise: f64,
}

impl Request<'_> {
    pub fn features(&self) -> Vec<FeatureValue<'_>> {
        let values = self.problem.features.iter().map(|value| match value {
            Value::Number(number) => FeatureValue::Number(*number),
            Value::Category(text) => FeatureValue::Category(text),
        });
        values.collect()
    }
}

pub fn requests(set: &KernelSet, count: usize, seed: u64) -> Vec<Request<'_>> {
    let mut random = Random(seed);
    let request = |_| {
        let row = random.below(set.problems.len());
        let [radius, angle] = [(); 2].map(|()| (1 + random.below(1 << 30)) as f64 / f64::from(1 << 30));
        let normal = (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * angle).cos();
        Request { problem: &set.problems[row], row, noise: (NOISE * normal).exp() }
    };
    (0..count).map(request).collect()
}

pub fn kernels(set: &KernelSet) -> BTreeSet<&String> {
    set.problems.iter().flat_map(|problem| problem.seconds.keys()).collect()
}

/// The kernel that served each request.
pub fn autotune(
    database: &Database,
    set: &KernelSet,
    requests: &[Request],
    seed: u64,
) -> Result<Vec<String>> {
    let settings = AutotunerOptions::new().features(&set.feature_names).candidates(kernels(set));
    let tuner = database.autotuner("kernel", &settings.background(false).seed(seed))?;
    let serve = |request: &Request| {
        let pick = tuner.among(request.problem.seconds.keys())?.pick(&request.features())?;
        let kernel = pick.algorithm;
        tuner.report(pick, Feedback::new().runtime(request.problem.seconds[kernel] * request.noise))?;
        Ok(kernel.into())
    };
    requests.iter().map(serve).collect()
}

fn vowpal_wabbit(set: &KernelSet, requests: &[Request], seed: u64) -> Option<Vec<String>> {
    let problem = |problem: &KernelProblem| {
        let features = problem.features.iter().map(|value| match value {
            Value::Number(number) => json!(number),
            Value::Category(text) => json!(text),
        });
        json!({ "features": features.collect::<Vec<_>>(), "seconds": problem.seconds })
    };
    let task = json!({
        "names": set.feature_names,
        "problems": set.problems.iter().map(problem).collect::<Vec<_>>(),
        "requests": requests.iter().map(|request| (request.row, request.noise)).collect::<Vec<_>>(),
        "seed": seed,
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, task.to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/autotuner/vowpal_wabbit.py");
    let python = std::env::var("PYTHON").unwrap_or("python3".into());
    let output = Command::new(python).arg(script).arg(file.path()).output().ok()?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).ok()
}

/// The geometric-mean slowdown of all requests and of the last quarter, with the range over the seeds.
fn figures(requests: &[Vec<Request>], picks: &[Vec<String>]) -> String {
    let from = |first: usize| {
        let mean_log = |(requests, picks): (&Vec<Request>, &Vec<String>)| {
            let slowdowns =
                requests.iter().zip(picks).filter_map(|(request, pick)| request.problem.slowdown(pick));
            slowdowns.skip(first).map(f64::ln).sum::<f64>() / (REQUESTS - first) as f64
        };
        let mut logs: Vec<f64> = requests.iter().zip(picks).map(mean_log).collect();
        logs.sort_by(f64::total_cmp);
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        format!("{:.3} ({:.3} to {:.3})", mean.exp(), logs[0].exp(), logs[logs.len() - 1].exp())
    };
    format!("{} | {}", from(0), from(REQUESTS / 4 * 3))
}

pub fn print(sets: &[&str]) -> Result<()> {
    println!("\nGeometric-mean slowdown over {REQUESTS} requests, exploration included; {SEEDS} seeds\n");
    println!("| Set | Tuner | All requests | The last quarter |\n|---|---|---|---|");
    for name in sets {
        let set = KernelSet::read(name)?;
        let requests: Vec<Vec<Request>> = (0..SEEDS).map(|seed| requests(&set, REQUESTS, seed)).collect();
        let by_seed = || requests.par_iter().enumerate();
        let ours = by_seed().map(|(seed, it)| autotune(&Database::in_memory()?, &set, it, seed as u64));
        println!("| {name} | whichalgo | {} |", figures(&requests, &ours.collect::<Result<Vec<_>>>()?));
        match by_seed().map(|(seed, it)| vowpal_wabbit(&set, it, seed as u64)).collect::<Option<Vec<_>>>() {
            Some(theirs) => println!("| {name} | Vowpal Wabbit | {} |", figures(&requests, &theirs)),
            None => println!("| {name} | Vowpal Wabbit did not run; see benches/requirements.txt | | |"),
        }
    }
    Ok(())
}
