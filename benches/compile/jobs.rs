//! The real jobs: time them, compile a selector, build it with `rustc`, and let it run on new inputs.

use std::path::Path;
use std::process::Command;

use whichalgo::{CompileOptions, Database, Inputs, Options, SelectorOptions};

use crate::Outcome;
use crate::workloads::jobs::{
    Intersection, Job, Search, Sorting, fixed_choices, nanoseconds_per_pick, time_each,
};

const TRAINING_INPUTS: usize = 3_000;
const TRAINING_SEED: u64 = 1;

pub fn run() -> Outcome {
    println!(
        "Mean microseconds per held-out input, with features and picks charged, and the share of the gap closed\n"
    );
    println!(
        "| Job | Best fixed choice | By hand | Compiled | Perfect choice | Gap closed by hand | Gap closed, compiled \
         | Compiled pick, ns | Leaves | `Selector` pick, ns |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
    );
    let rules = [row::<Sorting>("Sorting")?, row::<Intersection>("Intersection")?, row::<Search>("Search")?];
    println!("\n{}", rules.join("\n"));
    Ok(())
}

/// A log with the features beside the results.
pub fn timings<J: Job>() -> String {
    let inputs = J::inputs(TRAINING_INPUTS, TRAINING_SEED);
    let seconds = time_each::<J>(&inputs, &fixed_choices::<J>());
    let mut table = format!("problem,{},algorithm,runtime\n", J::FEATURES.join(","));
    for (problem, input) in inputs.iter().enumerate() {
        let features = J::features(input).map(|value| value.to_string()).join(",");
        for (algorithm, seconds) in J::ALGORITHMS.iter().zip(&seconds) {
            table += &format!("input-{problem},{features},{algorithm},{}\n", seconds[problem]);
        }
    }
    table
}

/// Prints a job's row, and gives its hand-written rule.
fn row<J: Job>(type_name: &str) -> Outcome<String> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("timings.csv");
    std::fs::write(&log, timings::<J>())?;
    let database = Database::in_memory()?;
    database.write(|transaction| transaction.add_inputs(&Inputs::new().results(&log)))?;
    let snapshot = database.snapshot()?;

    let compiled = snapshot.compile(&CompileOptions::new())?;
    compiled.save(folder.path().join("pick.rs"))?;
    let cells = run_application::<J>(type_name, folder.path())?;

    let selector = snapshot.selector(&SelectorOptions::new().features(J::FEATURES), &Options::new())?;
    let requests: Vec<[f64; 3]> =
        J::inputs(TRAINING_INPUTS, TRAINING_SEED + 1).iter().map(J::features).collect();
    let nanoseconds = nanoseconds_per_pick(&requests, |features| selector.pick(features).is_ok());
    println!("| {} | {} | {} | {nanoseconds:.0} |", J::NAME, cells.trim(), compiled.leaf_count());
    Ok(format!("By hand, {}: {}.", J::NAME, J::RULE))
}

/// Builds `application.rs` around the `pick.rs` in a folder, and gives what it prints.
fn run_application<J: Job>(type_name: &str, folder: &Path) -> Outcome<String> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
    let [first, second, third] = J::FEATURES;
    let main = format!(
        "#![allow(dead_code, unused_imports)]
        #[path = {:?}] mod jobs;
        #[path = {:?}] mod application;
        mod pick;
        fn named([{first}, {second}, {third}]: [f64; 3]) -> pick::Features {{
            pick::Features {{ {first}, {second}, {third} }}
        }}
        fn main() {{ application::run::<jobs::{type_name}>() }}",
        benches.join("workloads/jobs/mod.rs"),
        benches.join("compile/application.rs"),
    );
    std::fs::write(folder.join("main.rs"), main)?;
    let program = folder.join("application").with_extension(std::env::consts::EXE_EXTENSION);
    output(
        Command::new("rustc")
            .args(["--edition", "2024", "-O", "-o"])
            .arg(&program)
            .arg(folder.join("main.rs")),
    )?;
    output(&mut Command::new(program))
}

fn output(command: &mut Command) -> Outcome<String> {
    let output = command.output().map_err(|cause| format!("{command:?}: {cause}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
