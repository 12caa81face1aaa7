//! A service that picks a solver for each request, and learns from that one solver's outcome.

use std::sync::mpsc;

use whichalgo::{
    Database, OnConflict, Options, Problem, Result, Run, Selector, SelectorOptions, WriteOptions,
};

const CUTOFF: f64 = 10.0;
const BATCH: usize = 200;

struct Outcome {
    request: String,
    density: f64,
    solver: String,
    probability: f64,
    seconds: f64,
}

/// Stands for running a real solver: one suits sparse problems, the other dense ones.
fn solve(solver: &str, density: f64) -> f64 {
    1.0 + 12.0 * if solver == "sparse-solver" { density } else { 1.0 - density }
}

fn make_selector(database: &Database) -> Result<Selector> {
    let settings = SelectorOptions::new()
        .features(["density"])
        .candidates(["sparse-solver", "dense-solver"])
        .explore(0.1);
    database.snapshot()?.selector(&settings, &Options::new())
}

/// Stores a batch in one commit. The batch id makes it safe to try again after a failure.
fn record(database: &Database, outcomes: &[Outcome]) -> Result<()> {
    let options =
        WriteOptions::new().on_conflict(OnConflict::Append).cutoff(CUTOFF).batch(&outcomes[0].request);
    database.write_with(&options, |tx| {
        for outcome in outcomes {
            let status = if outcome.seconds < CUTOFF { "ok" } else { "timeout" };
            let run = Run::new(&outcome.request, &outcome.solver).runtime(outcome.seconds).status(status);
            tx.add_problem(&Problem::new(&outcome.request).feature("density", outcome.density))?;
            tx.add_run(&run.choice_probability(outcome.probability))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn main() -> Result<()> {
    let database = Database::in_memory()?;
    let mut selector = make_selector(&database)?;
    let (report, batches) = mpsc::sync_channel::<Vec<Outcome>>(0);
    let (publish, selectors) = mpsc::channel();
    let learner = std::thread::spawn(move || {
        batches.iter().try_for_each(|outcomes| {
            record(&database, &outcomes)?;
            make_selector(&database).map(|newer| _ = publish.send(newer))
        })
    });

    for batch in 0..6 {
        // The request path only ever swaps in a selector that is ready.
        selector = selectors.try_iter().last().unwrap_or(selector);
        let mut outcomes = Vec::new();
        for number in batch * BATCH..(batch + 1) * BATCH {
            let density = (number as f64 * 0.618).fract();
            let choice = selector.pick(&[density])?;
            let request = format!("request-{number}");
            let solver = choice.algorithm.into();
            let seconds = solve(choice.algorithm, density).min(CUTOFF);
            outcomes.push(Outcome { request, density, solver, probability: choice.probability, seconds });
        }
        let mean = outcomes.iter().map(|outcome| outcome.seconds).sum::<f64>() / BATCH as f64;
        println!("batch {batch}, selector of revision {}: {mean:.1} s per request", selector.revision());
        _ = report.send(outcomes);
    }
    drop(report);
    learner.join().expect("the learner does not panic")
}
