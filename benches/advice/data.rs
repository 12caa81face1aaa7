//! The stores that the benchmarks read, and the scikit-learn peers that are run on their exports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use whichalgo::{
    Database, Evaluation, Experiment, Inputs, Measure, Method, Options, Protocol, Score, Snapshot, StoreTable,
};

use crate::Outcome;

fn local(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn ingested(inputs: &Inputs) -> Outcome<Snapshot> {
    let database = Database::in_memory()?;
    database.write(|transaction| transaction.add_inputs(inputs))?;
    Ok(database.snapshot()?)
}

pub fn scenario(name: &str) -> Outcome<Snapshot> {
    ingested(&Inputs::new().aslib(local("../shared/data/aslib").join(name)))
}

/// A folder with results, features and problems.
pub fn tables(name: &str) -> Outcome<Snapshot> {
    let file = |file: &str| local("../shared/data").join(name).join(file);
    let inputs = Inputs::new().results(file("results.parquet")).features(file("features.csv"));
    ingested(&inputs.problems(file("problems.csv")))
}

pub fn evaluate(
    store: &Snapshot,
    method: whichalgo::Strategy,
    protocol: Protocol,
    seed: u64,
) -> Outcome<Evaluation> {
    let experiment = Experiment::new().methods([method]).protocol(protocol);
    Ok(store
        .evaluate(&experiment.keep_predictions(method == Method::Baseline), &Options::new().seed(seed))?)
}

pub fn value(score: &Score, measure: Measure) -> f64 {
    score.get(measure).map_or(f64::NAN, |measured| measured.value)
}

/// A store's features and outcomes, as files for `peers.py`.
pub struct Peers<'a> {
    store: &'a Snapshot,
    folder: TempDir,
}

impl<'a> Peers<'a> {
    pub fn new(store: &'a Snapshot) -> Outcome<Self> {
        let folder = tempfile::tempdir()?;
        for table in [StoreTable::Features, StoreTable::Summary] {
            store.export(table, &Options::new())?.save(folder.path().join(format!("{table}.csv")))?;
        }
        Ok(Self { store, folder })
    }

    /// Runs a task on the very splits that `evaluate` makes with this protocol and seed.
    pub fn evaluate(&self, task: &str, protocol: Protocol, seed: u64) -> Outcome<BTreeMap<String, f64>> {
        let splits = evaluate(self.store, Method::Baseline.into(), protocol, seed)?;
        splits.predictions().save(self.folder.path().join("splits.csv"))?;
        self.run(task, seed)
    }

    pub fn run(&self, task: &str, seed: u64) -> Outcome<BTreeMap<String, f64>> {
        let mut python = Command::new("python");
        python.env("OMP_NUM_THREADS", "1").arg(local("benches/advice/peers.py"));
        let output = python.arg(task).arg(self.folder.path()).arg(seed.to_string()).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
