//! The timings of GPU kernels in `../shared/data/kernels`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use whichalgo::{ReadOptions, Result, Table};

pub const SETS: [&str; 4] = ["mixed-mm", "mm", "flex-attention", "pad-mm"];

#[derive(Clone, Debug)]
pub enum Value {
    Number(f64),
    /// A data type, or `true` or `false`.
    Category(String),
}

pub struct KernelProblem {
    pub name: String,
    /// Its shape.
    pub group: String,
    pub fold: u32,
    /// In the order of the set's `feature_names`.
    pub features: Vec<Value>,
    /// By kernel, for those that were offered.
    pub seconds: BTreeMap<String, f64>,
}

impl KernelProblem {
    /// Nothing for a kernel that was not offered.
    pub fn slowdown(&self, kernel: &str) -> Option<f64> {
        Some(self.seconds.get(kernel)? / self.seconds.values().copied().fold(f64::INFINITY, f64::min))
    }
}

pub struct KernelSet {
    pub feature_names: Vec<String>,
    pub problems: Vec<KernelProblem>,
}

/// A set's `runs.parquet`, `features.csv` or `problems.csv`.
pub fn file(set: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/kernels").join(set).join(name)
}

impl KernelSet {
    pub fn read(set: &str) -> Result<Self> {
        let read = |name: &str| Table::read(file(set, name), &ReadOptions::new());
        let features = read("features.csv")?;
        let feature_names: Vec<String> =
            features.column_names().into_iter().skip(1).map(String::from).collect();
        let columns = feature_names.iter().map(|name| features.texts(name)).collect::<Result<Vec<_>>>()?;
        let feature_rows: BTreeMap<String, usize> = features.texts("problem")?.into_iter().zip(0..).collect();
        let mut seconds = seconds_by_problem(&read("runs.parquet")?)?;

        let listed = read("problems.csv")?;
        let groups = listed.texts("group")?;
        let folds = listed.numbers("fold")?;
        let problem = |(row, name): (usize, String)| KernelProblem {
            group: groups[row].clone(),
            fold: folds[row] as u32,
            features: columns.iter().map(|cells| value(&cells[feature_rows[&name]])).collect(),
            seconds: seconds.remove(&name).unwrap_or_default(),
            name,
        };
        let problems = listed.texts("problem")?.into_iter().enumerate().map(problem).collect();
        Ok(Self { feature_names, problems })
    }
}

fn value(cell: &str) -> Value {
    cell.parse().map_or_else(|_| Value::Category(cell.to_lowercase()), Value::Number)
}

fn seconds_by_problem(runs: &Table) -> Result<BTreeMap<String, BTreeMap<String, f64>>> {
    let mut all = BTreeMap::<String, BTreeMap<String, f64>>::new();
    let results = runs.texts("algorithm")?.into_iter().zip(runs.numbers("runtime")?);
    for (problem, (kernel, seconds)) in runs.texts("problem")?.into_iter().zip(results) {
        all.entry(problem).or_default().insert(kernel, seconds);
    }
    Ok(all)
}
