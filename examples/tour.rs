//! Who wins, which sort suits an input, and what changed, from timings of five real sorts.

use whichalgo::{
    Change, ChangeOptions, CompileOptions, Database, Inputs, LeaderboardOptions, OnConflict, ReadOptions,
    Result, Run, Snapshot, Table, WriteOptions,
};

const TIMINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sort-timings.csv");
const NIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sort-nights.csv");

fn who_wins(snapshot: &Snapshot) -> Result<()> {
    let board = snapshot.leaderboard(&LeaderboardOptions::new())?;
    println!("Who wins? Each sort's time over the quickest, on {} inputs:", board.placings[0].problems);
    let mut slowdowns: Vec<_> =
        board.placings.iter().filter_map(|it| Some((it.slowdown?, &it.algorithm))).collect();
    slowdowns.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
    for (slowdown, name) in slowdowns {
        println!("  {name:<10} {:.2}  ({:.2} to {:.2})", slowdown.value, slowdown.low, slowdown.high);
    }
    Ok(())
}

fn which_one(snapshot: &Snapshot) -> Result<()> {
    let selector = snapshot.compile(&CompileOptions::new())?;
    if let Some(slowdown) = selector.held_out_slowdown() {
        println!(
            "\nWhich one for this input? A compiled selector has {slowdown:.2} on inputs that it never saw:"
        );
    }
    // The features are the share of descents, the length, and the spread of the keys.
    for (input, features) in [
        ("5,000 keys below 100", [0.5, 5000.0, 100.0]),
        ("5,000 random keys", [0.5, 5000.0, 4e9]),
        ("50 random keys", [0.5, 50.0, 4e9]),
    ] {
        println!("  {input:<21} {}", selector.shortlist(&features.map(Into::into))?[0]);
    }
    Ok(())
}

/// Stores each night as an ingest of its own, as a nightly job would.
fn history() -> Result<Database> {
    let table = Table::read(NIGHTS, &ReadOptions::new())?;
    let nights = table.numbers("night")?;
    let problems = table.texts("problem")?;
    let algorithms = table.texts("algorithm")?;
    let seconds = table.numbers("runtime")?;
    let rows: Vec<usize> = (0..table.row_count()).collect();

    let database = Database::in_memory()?;
    let replacing = WriteOptions::new().on_conflict(OnConflict::Replace);
    for night in rows.chunk_by(|&a, &b| nights[a] == nights[b]) {
        let run = |&row: &usize| Run::new(&problems[row], &algorithms[row]).runtime(seconds[row]);
        database.write_with(&replacing, |tx| night.iter().map(run).try_for_each(|run| tx.add_run(&run)))?;
    }
    Ok(database)
}

fn what_changed(snapshot: &Snapshot) -> Result<()> {
    let report = snapshot.changes(&ChangeOptions::new())?;
    println!("\nWhat changed? The last of a series of runs, in which quick was made a stable sort:");
    for result in report.results.iter().filter(|result| result.change != Change::None) {
        println!("  {} takes {:.2} times as long on {}", result.algorithm, result.ratio(), result.problem);
    }
    Ok(())
}

fn main() -> Result<()> {
    let database = Database::in_memory()?;
    database.write(|tx| tx.add_inputs(&Inputs::new().results(TIMINGS)))?;
    let snapshot = database.snapshot()?;
    who_wins(&snapshot)?;
    which_one(&snapshot)?;
    what_changed(&history()?.snapshot()?)
}
