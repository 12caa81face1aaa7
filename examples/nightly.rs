//! A nightly job: it brings reruns and new versions, takes a bad night back, and refits.

use whichalgo::{Database, OnConflict, Options, Problem, Result, Run, StoreTable, WriteOptions};

/// Stores one night's scores for one version of `boost`, and gives the id of that ingest.
fn ingest_night(
    database: &Database,
    night: &str,
    version: &str,
    scores: [(&str, f64); 2],
) -> Result<Option<u64>> {
    let options =
        WriteOptions::new().source(night).batch(night).tag("machine", "arm").on_conflict(OnConflict::Replace);
    let changes = database.write_with(&options, |tx| {
        scores.iter().try_for_each(|&(problem, score)| {
            tx.add_run(&Run::new(problem, "boost").version(version).metric("accuracy", score))
        })
    })?;
    println!("{night}: {} runs added, {} replaced", changes.runs.added, changes.runs.replaced);
    Ok(changes.ingest)
}

fn main() -> Result<()> {
    let database = Database::in_memory()?;
    database.write(|tx| {
        for (problem, rows) in [("credit", 1_000.0), ("spam", 4_601.0)] {
            tx.add_problem(&Problem::new(problem).feature("rows", rows))?;
            tx.add_run(&Run::new(problem, "tree").metric("accuracy", 0.80))?;
            tx.add_run(&Run::new(problem, "stump").metric("accuracy", 0.60))?;
        }
        Ok(())
    })?;
    ingest_night(&database, "monday", "1.0", [("credit", 0.75), ("spam", 0.94)])?;

    // Files that still say "credit" land in the right place, and version 2.0 now counts.
    database.write(|tx| tx.rename_problem("credit", "german-credit").and_then(|()| tx.retire("stump")))?;
    ingest_night(&database, "tuesday", "2.0", [("credit", 0.83), ("spam", 0.95)])?;

    // A broken build overwrites good scores. Taking its ingest back restores them.
    if let Some(mistake) = ingest_night(&database, "wednesday", "2.0", [("credit", 0.0), ("spam", 0.0)])? {
        database.write(|tx| tx.remove_ingest(mistake))?;
    }

    let options = Options::new();
    database.fit(&options)?;
    database
        .snapshot()?
        .export(StoreTable::Ranks, &options)?
        .write(std::io::stdout(), whichalgo::Format::Csv)?;
    Ok(())
}
