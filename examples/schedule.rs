//! Factorises numbers under a schedule, with each solver in a child process, and records what happened.
//!
//! The solvers are this program again: `schedule trial N` and `schedule fermat N`.

use std::process::Command;
use std::time::{Duration, Instant};

use whichalgo::{
    Action, Database, FeatureStep, Options, Problem, Run, ScheduleOptions, ScheduleStep, Scheduler,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CUTOFF: f64 = 0.25;
const SOLVERS: [&str; 2] = ["trial", "fermat"];
const LARGE_PRIME: u64 = 2_147_483_647;

/// Trial division soon finds a small factor, and Fermat's method two that are close.
fn find_factor(solver: &str, number: u64) -> Option<u64> {
    if solver == "trial" {
        return (3..number).step_by(2).find(|&factor| number.is_multiple_of(factor));
    }
    let number = u128::from(number);
    (number.isqrt() + 1..number).find_map(|middle| {
        let square = middle * middle - number;
        (square.isqrt().pow(2) == square).then(|| (middle - square.isqrt()) as u64)
    })
}

/// Short numbers have a small factor, and long ones two large ones.
fn instance(serial: u64) -> u64 {
    let from = if serial.is_multiple_of(2) { 1_000 + 50 * serial } else { LARGE_PRIME - 1_000 * serial };
    let is_prime = |candidate: &u64| (2..=candidate.isqrt()).all(|factor| !candidate.is_multiple_of(factor));
    LARGE_PRIME * (from..).find(is_prime).unwrap_or(LARGE_PRIME)
}

struct Outcome {
    solver: String,
    seconds: f64,
    status: &'static str,
}

/// Runs a solver for at most `limit` seconds.
fn run_solver(solver: &str, number: u64, limit: f64) -> Result<Outcome> {
    let start = Instant::now();
    let mut child = Command::new(std::env::current_exe()?).arg(solver).arg(number.to_string()).spawn()?;
    let status = loop {
        if let Some(exit) = child.try_wait()? {
            break if exit.success() { "ok" } else { "crash" };
        }
        if start.elapsed().as_secs_f64() >= limit {
            child.kill()?;
            child.wait()?;
            // A run that was stopped early has not failed: all we know is that it needs longer.
            break if limit < CUTOFF { "stopped" } else { "timeout" };
        }
        std::thread::sleep(Duration::from_millis(1));
    };
    Ok(Outcome { solver: solver.into(), seconds: start.elapsed().as_secs_f64().min(limit), status })
}

/// The work on one number.
struct Job {
    number: u64,
    start: Instant,
    bits: Option<f64>,
    feature_seconds: f64,
    outcomes: Vec<Outcome>,
}

impl Job {
    fn new(number: u64) -> Self {
        Self { number, start: Instant::now(), bits: None, feature_seconds: 0.0, outcomes: Vec::new() }
    }

    fn compute_features(&mut self) {
        let start = Instant::now();
        self.bits = Some(self.number.ilog2().into());
        self.feature_seconds = start.elapsed().as_secs_f64();
    }

    fn is_solved(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.status == "ok")
    }

    fn follow(&mut self, steps: &[ScheduleStep]) -> Result<()> {
        for step in steps {
            let left = CUTOFF - self.start.elapsed().as_secs_f64();
            if self.is_solved() || left <= 0.0 {
                break;
            }
            if step.action == Action::Features {
                self.compute_features();
            } else {
                let limit = step.seconds.map_or(left, |seconds| seconds.min(left));
                self.outcomes.push(run_solver(&step.name, self.number, limit)?);
            }
        }
        Ok(())
    }

    fn solve(&mut self, scheduler: &Scheduler) -> Result<()> {
        self.follow(scheduler.opening())?;
        // A static schedule asks for no feature.
        let features: Vec<f64> =
            scheduler.feature_names().iter().map(|_| self.bits.unwrap_or(f64::NAN)).collect();
        self.follow(&scheduler.rest(&features)?)
    }

    fn record(&self, database: &Database) -> Result<()> {
        let name = self.number.to_string();
        database.write(|tx| {
            if let Some(bits) = self.bits {
                tx.add_problem(
                    &Problem::new(&name).feature("bits", bits).step_cost("size", self.feature_seconds),
                )?;
            }
            // A pre-solver may run again later, so each run gets a repetition of its own.
            for (outcome, repetition) in self.outcomes.iter().zip(0..) {
                let run = Run::new(&name, &outcome.solver).repetition(repetition).status(outcome.status);
                tx.add_run(&run.runtime(outcome.seconds).cutoff(CUTOFF))?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

fn main() -> Result<()> {
    if let [solver, number] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        return find_factor(solver, number.parse()?).map(drop).ok_or("the number is prime".into());
    }
    let database = Database::in_memory()?;
    database.write(|tx| tx.add_feature_step(&FeatureStep::new("size").provides(["bits"])))?;

    // First every solver runs on some numbers, for the whole cutoff.
    for serial in 1..=20 {
        let mut job = Job::new(instance(serial));
        job.compute_features();
        for solver in SOLVERS {
            job.outcomes.push(run_solver(solver, job.number, CUTOFF)?);
        }
        job.record(&database)?;
    }

    let scheduler = database.snapshot()?.scheduler(&ScheduleOptions::new(), &Options::new())?;
    for serial in 21..=26 {
        let mut job = Job::new(instance(serial));
        job.solve(&scheduler)?;
        job.record(&database)?;
        for outcome in &job.outcomes {
            println!("{}: {} {} after {:.3} s", job.number, outcome.solver, outcome.status, outcome.seconds);
        }
    }
    Ok(())
}
