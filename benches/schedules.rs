//! The gap that schedules close on ASlib's runtime scenarios, on their own folds, with every cost charged.
//!
//! `cargo bench --bench schedules [-- SCENARIO... --seeds N --first-seed N --resume FILE]` reads `../shared`.
//! With `--resume`, each finished evaluation is appended to the file, and those already there are not repeated.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use cpu_time::ProcessTime;
use whichalgo::{
    Database, Experiment, Inputs, Measure, Options, Protocol, ReadOptions, ScheduleOptions, Snapshot,
    StoreTable, Table,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROTOTYPES: [&str; 4] = ["forest", "static_schedule", "presolvers_and_forest", "schedule_per_instance"];

struct Arguments {
    scenarios: Vec<String>,
    seeds: u64,
    first_seed: u64,
    resume: Option<PathBuf>,
}

impl Arguments {
    fn parse() -> Result<Self> {
        let mut parsed = Self { scenarios: Vec::new(), seeds: 5, first_seed: 101, resume: None };
        let mut words = std::env::args().skip(1);
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or(format!("{word} needs a value"));
            match word.as_str() {
                "--bench" => {}
                "--seeds" => parsed.seeds = value()?.parse()?,
                "--first-seed" => parsed.first_seed = value()?.parse()?,
                "--resume" => parsed.resume = Some(value()?.into()),
                _ => parsed.scenarios.push(word),
            }
        }
        Ok(parsed)
    }

    fn gap_closed(&self, store: &Snapshot, scenario: &str, seed: u64) -> Result<f64> {
        let key = format!("{scenario},{seed},");
        let finished =
            self.resume.iter().find_map(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
        if let Some(gap) = finished.lines().find_map(|line| line.strip_prefix(&key)) {
            return Ok(gap.parse()?);
        }
        let experiment = Experiment::new().methods([whichalgo::Strategy::Schedule]).protocol(Protocol::Folds);
        let evaluation = store.evaluate(&experiment, &Options::new().seed(seed))?;
        let gap = evaluation.scores[1].get(Measure::GapClosed).ok_or("no gap to close")?.value;
        if let Some(file) = &self.resume {
            writeln!(OpenOptions::new().create(true).append(true).open(file)?, "{key}{gap}")?;
        }
        Ok(gap)
    }
}

/// The CPU seconds of one fit, and the mean CPU microseconds of the second phase.
fn time_of_fit_and_plan(store: &Snapshot) -> Result<[f64; 2]> {
    let start = ProcessTime::now();
    let scheduler = store.scheduler(&ScheduleOptions::new(), &Options::new())?;
    let fit = start.elapsed().as_secs_f64();
    let table = store.export(StoreTable::Features, &Options::new())?.to_table()?;
    let columns = scheduler.feature_names().iter().map(|name| table.numbers(name));
    let columns = columns.collect::<whichalgo::Result<Vec<_>>>()?;
    let start = ProcessTime::now();
    for row in 0..table.row_count() {
        scheduler.rest(&columns.iter().map(|column| column[row]).collect::<Vec<_>>())?;
    }
    Ok([fit, 1e6 * start.elapsed().as_secs_f64() / table.row_count() as f64])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn cells(values: impl IntoIterator<Item = f64>) -> String {
    values.into_iter().map(|value| format!(" {value:.3} |")).collect()
}

fn main() -> Result<()> {
    let arguments = Arguments::parse()?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/aslib");
    let prototypes = Table::read(folder.join("schedules.csv"), &ReadOptions::new())?;
    println!(
        "| Scenario | Forest's pick | Static | Pre-solvers, forest | Prototype | `schedule` | Seeds | Fit, s | Plan, µs |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut columns = vec![Vec::new(); PROTOTYPES.len() + 1];
    for (row, scenario) in prototypes.texts("scenario")?.iter().enumerate() {
        if !arguments.scenarios.is_empty() && !arguments.scenarios.contains(scenario) {
            continue;
        }
        let database = Database::in_memory()?;
        database.write(|tx| tx.add_inputs(&Inputs::new().aslib(folder.join(scenario))))?;
        let store = database.snapshot()?;
        let seeds = (arguments.first_seed..).take(arguments.seeds as usize);
        let gaps =
            seeds.map(|seed| arguments.gap_closed(&store, scenario, seed)).collect::<Result<Vec<_>>>()?;
        let mut figures = Vec::new();
        for name in PROTOTYPES {
            figures.push(prototypes.numbers(name)?[row]);
        }
        figures.push(mean(&gaps));
        columns.iter_mut().zip(&figures).for_each(|(column, &figure)| column.push(figure));
        let lowest = gaps.iter().copied().fold(f64::NAN, f64::min);
        let highest = gaps.iter().copied().fold(f64::NAN, f64::max);
        let [fit, plan] = time_of_fit_and_plan(&store)?;
        println!("| {scenario} |{} {lowest:.2} to {highest:.2} | {fit:.1} | {plan:.0} |", cells(figures));
    }
    println!("| Mean |{} | | |", cells(columns.iter().map(|column| mean(column))));
    Ok(())
}
