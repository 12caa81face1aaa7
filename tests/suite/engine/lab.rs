//! Small stores, and ways to look into them.

use std::path::Path;
use std::process::{Command, Output};

use rand::{RngExt, SeedableRng};
use whichalgo::{
    Database, Method, Options, Problem, Queries, Result, Run, Snapshot, StoreTable, Table, Transaction,
};

pub use crate::inputs::csv_text as csv;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

pub const ALGORITHMS: [&str; 4] = ["bayes", "forest", "knn", "tree"];

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// The short count in CI, the full one under `tools/release-check`.
pub fn short_or_full(short: usize, full: usize) -> usize {
    if std::env::var_os("WHICHALGO_FULL").is_some() { full } else { short }
}

pub fn advising_methods() -> impl Iterator<Item = Method> {
    Method::ALL.iter().copied()
}

/// The method, with few trees if it grows any.
pub fn with_trees(method: Method, trees: usize) -> Options {
    let grows_trees = matches!(method, Method::Auto | Method::Art | Method::Pairwise);
    if grows_trees { with(method).trees(trees) } else { with(method) }
}

/// Adds a problem on which the best algorithm follows the feature `x`, or with `flipped` runs against it.
pub fn add_planted(tx: &mut Transaction<'_>, number: usize, flipped: bool) -> Result<()> {
    let mut random = random(number as u64);
    let name = format!("p{number:05}");
    let group = format!("g{}", number / 3);
    let (x, y): (f64, f64) = (random.random(), random.random());
    tx.add_problem(
        &Problem::new(&name).group(&group).fold(number as u32 % 3).feature("x", x).feature("y", y),
    )?;
    for (at, algorithm) in ALGORITHMS.iter().enumerate() {
        let miss = (x - at as f64 / 3.0).abs() + 0.1 * random.random::<f64>();
        tx.add_run(
            &Run::new(&name, algorithm)
                .metric("accuracy", if flipped { miss / 2.0 } else { 1.0 - miss / 2.0 })
                .runtime(1.0 + at as f64),
        )?;
    }
    Ok(())
}

pub fn fill(database: &Database, numbers: impl IntoIterator<Item = usize>) -> Result<()> {
    database.write(|tx| numbers.into_iter().try_for_each(|number| add_planted(tx, number, false))).map(drop)
}

pub fn planted(problems: usize) -> Database {
    let database = Database::in_memory().unwrap();
    fill(&database, 0..problems).unwrap();
    database
}

pub fn at(x: f64, y: f64) -> Queries {
    Queries::one("new", [("x", x), ("y", y)]).unwrap()
}

pub fn with(method: Method) -> Options {
    Options::new().method(method)
}

pub fn export(snapshot: &Snapshot, table: StoreTable, options: &Options) -> Table {
    snapshot.export(table, options).unwrap().to_table().unwrap()
}

/// All that the user stored, as text.
pub fn contents(database: &Database) -> Result<String> {
    let snapshot = database.snapshot()?;
    let options = Options::new();
    let tables = [StoreTable::Problems, StoreTable::Features, StoreTable::Runs, StoreTable::Labels];
    tables.iter().map(|&table| Ok(csv(&snapshot.export(table, &options)?.to_table()?))).collect()
}

#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

#[track_caller]
pub fn noticed(notices: &[whichalgo::Notice], part: &str) {
    assert!(notices.iter().any(|notice| notice.contains(part)), "{notices:?} lacks {part:?}");
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let agree = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance || a.is_nan() && b.is_nan();
    assert!(found.iter().zip(expected).all(agree), "{found:?} is not {expected:?}");
}

/// The command, in a folder, with arguments that hold no spaces.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_whichalgo"));
    command.current_dir(folder).args(arguments.split_whitespace());
    command
}

#[track_caller]
pub fn succeed(folder: &Path, arguments: &str) -> String {
    let Output { status, stdout, stderr } = command(folder, arguments).output().unwrap();
    assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
pub fn fail(folder: &Path, arguments: &str, code: i32, part: &str) {
    let Output { status, stderr, .. } = command(folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&stderr);
    assert!(status.code() == Some(code) && message.contains(part), "{arguments}: {status}, {message}");
}

/// Writes `NAME-runs.csv` and `NAME-features.csv` for these planted problems, and gives the flags to ingest them.
pub fn write_inputs(folder: &Path, name: &str, numbers: std::ops::Range<usize>) -> String {
    let database = Database::in_memory().unwrap();
    fill(&database, numbers).unwrap();
    for table in [StoreTable::Runs, StoreTable::Features] {
        export(&database.snapshot().unwrap(), table, &Options::new())
            .save(folder.join(format!("{name}-{table}.csv")))
            .unwrap();
    }
    format!("--results {name}-runs.csv --features {name}-features.csv")
}

/// Every stored row with its values by name, whatever the ingests' ids and the order of the columns.
pub fn stored_values(database: &Database) -> Vec<String> {
    use StoreTable::*;
    let snapshot = database.snapshot().unwrap();
    let mut rows = Vec::new();
    for kind in [Problems, Features, Runs, Parameters, Steps, StepCosts] {
        let table = export(&snapshot, kind, &Options::new());
        let mut cells = vec![String::from(kind.name()); table.row_count()];
        let mut names = table.column_names();
        names.sort_unstable();
        for name in names.into_iter().filter(|name| *name != "ingest") {
            let values = table.texts(name).unwrap();
            for (row, value) in cells.iter_mut().zip(values).filter(|(_, value)| !value.is_empty()) {
                *row += &format!(" {name}={value}");
            }
        }
        rows.extend(cells);
    }
    rows
}

pub fn through_a_dump(database: &Database) -> Database {
    let folder = tempfile::tempdir().unwrap();
    database.snapshot().unwrap().dump(folder.path(), &whichalgo::Control::new()).unwrap();
    let restored = Database::in_memory().unwrap();
    restored.write(|tx| tx.restore(folder.path())).unwrap();
    restored
}
