//! `changes`, on made-up nights whose truth is known.

mod command;
mod comparing;
mod findings;
mod noise;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use whichalgo::{Change, ChangeOptions, ChangeReport, Database, OnConflict, Run, WriteOptions};

/// A nightly job.
struct Job {
    database: Database,
    random: Xoshiro256PlusPlus,
    nights: usize,
}

impl Job {
    fn new() -> Self {
        Self::on(Database::in_memory().unwrap())
    }

    fn on(database: Database) -> Self {
        Self { database, random: Xoshiro256PlusPlus::seed_from_u64(1), nights: 0 }
    }

    /// A factor around 1 with this standard deviation. It is uniform, so no test hangs on a rare draw.
    fn noise(&mut self, size: f64) -> f64 {
        1.0 + size * 3_f64.sqrt() * self.random.random_range(-1.0..1.0)
    }

    /// One ingest, tagged `commit=c1` and so on.
    fn write(&mut self, runs: &[Run<'_>], tags: &[(&str, &str)]) {
        self.nights += 1;
        let options =
            WriteOptions::new().on_conflict(OnConflict::Replace).tag("commit", &format!("c{}", self.nights));
        let options = tags.iter().fold(options, |options, (key, value)| options.tag(key, value));
        self.database.write_with(&options, |tx| runs.iter().try_for_each(|run| tx.add_run(run))).unwrap();
    }

    /// A night with these times of `p00` and so on. NaN is not run.
    fn exact_night(&mut self, times: &[f64]) {
        let names = names(times.len());
        let measured = names.iter().zip(times).filter(|(_, time)| !time.is_nan());
        let runs: Vec<Run<'_>> = measured.map(|(name, &time)| Run::new(name, "ours").runtime(time)).collect();
        self.write(&runs, &[]);
    }

    /// The same with noise of 1%.
    fn night(&mut self, times: &[f64]) {
        let noisy: Vec<f64> = times.iter().map(|time| time * self.noise(0.01)).collect();
        self.exact_night(&noisy);
    }

    fn nights(&mut self, count: usize, times: &[f64]) {
        (0..count).for_each(|_| self.night(times));
    }

    fn ask(&self, settings: &ChangeOptions) -> whichalgo::Result<ChangeReport> {
        self.database.snapshot()?.changes(settings)
    }

    fn report(&self) -> ChangeReport {
        self.ask(&ChangeOptions::new()).unwrap()
    }

    fn changed(&self) -> Vec<String> {
        changed(&self.report())
    }
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("p{number:02}")).collect()
}

/// Times of 1, 2 and so on.
fn suite(count: usize) -> Vec<f64> {
    (1..=count).map(|number| number as f64).collect()
}

/// The same times, with those that `is_changed` picks multiplied.
fn scaled(times: &[f64], factor: f64, is_changed: impl Fn(usize) -> bool) -> Vec<f64> {
    times.iter().enumerate().map(|(at, time)| if is_changed(at) { time * factor } else { *time }).collect()
}

/// Such as `p03 worse`, in the order of the names.
fn changed(report: &ChangeReport) -> Vec<String> {
    let changed = report.results.iter().filter(|result| result.change != Change::None);
    let mut lines: Vec<String> =
        changed.map(|result| format!("{} {}", result.problem, result.change)).collect();
    lines.sort();
    lines
}

const NOTHING: [&str; 0] = [];
