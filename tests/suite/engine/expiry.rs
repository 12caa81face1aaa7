//! Dropping old ingests by age and by count.

use std::time::Duration;

use whichalgo::{
    Algorithm, Changes, CheckOptions, Database, Direction, OnConflict, Options, Problem, Removal, Run,
    StoreTable, WriteOptions,
};

use super::lab::*;

fn night(database: &Database, options: WriteOptions, seconds: f64) {
    database.write_with(&options, |tx| tx.add_run(&Run::new("p", "a").runtime(seconds))).unwrap();
}

fn appending(source: &str) -> WriteOptions {
    WriteOptions::new().on_conflict(OnConflict::Append).source(source)
}

fn remove(database: &Database, removal: Removal) -> Changes {
    let changes = database.write(|tx| tx.remove(&removal)).unwrap();
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
    changes
}

fn column(database: &Database, table: StoreTable, name: &str) -> Vec<f64> {
    export(&database.snapshot().unwrap(), table, &Options::new()).numbers(name).unwrap()
}

#[test]
fn the_last_ingests_of_a_source_or_a_tag_stay_with_their_repetitions() {
    let database = Database::in_memory().unwrap();
    for number in 0..6 {
        let options = appending(["tuner", "lab"][number % 2]).tag("machine", ["arm", "x86"][number / 4]);
        night(&database, options, number as f64);
    }
    assert_eq!(remove(&database, Removal::new().keep_last(1).source("tuner")).runs.removed, 2);
    assert_eq!(column(&database, StoreTable::Runs, "runtime"), [1.0, 3.0, 4.0, 5.0]);
    assert_eq!(column(&database, StoreTable::Runs, "repetition"), [1.0, 3.0, 4.0, 5.0]);
    remove(&database, Removal::new().keep_last(1).tag("machine", "arm"));
    assert_eq!(column(&database, StoreTable::Runs, "runtime"), [3.0, 4.0, 5.0]);
    assert_eq!(column(&database, StoreTable::Ingests, "id"), [4.0, 5.0, 6.0]);
}

#[test]
fn an_ingest_expires_only_if_it_is_old_and_not_among_the_last() {
    let database = Database::in_memory().unwrap();
    (0..3).for_each(|number| night(&database, appending("lab"), number.into()));
    let day = Duration::from_secs(86_400);
    assert_eq!(remove(&database, Removal::new().older_than(day).keep_last(1)).runs.removed, 0);
    assert_eq!(remove(&database, Removal::new().older_than(Duration::ZERO).keep_last(2)).runs.removed, 1);
    assert_eq!(remove(&database, Removal::new().older_than(Duration::ZERO)).problems.removed, 1);
}

#[test]
fn age_goes_by_the_time_of_each_ingest() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::copy(crate::support::local("tests/fixtures/format-2/store.whichalgo"), folder.join("store"))
        .unwrap();
    let database = Database::open(folder.join("store")).unwrap();
    night(&database, appending("today"), 7.0);
    fail(folder, "remove --store store --older-than 90", 2, "with its unit");
    fail(folder, "remove --store store --source today", 1, "--older-than or --keep-last");
    fail(folder, "remove --store store --keep-last 1 --problem p", 1, "cannot narrow");
    succeed(folder, "remove --store store --older-than 5min");
    assert_eq!(column(&database, StoreTable::Runs, "runtime"), [7.0]);
}

#[test]
fn what_a_newer_ingest_also_gave_stays() {
    let database = Database::in_memory().unwrap();
    let replacing = |commit: &str| WriteOptions::new().on_conflict(OnConflict::Replace).tag("commit", commit);
    for (commit, seconds) in [("a", 1.0), ("b", 2.0), ("c", 2.0)] {
        night(&database, replacing(commit), seconds);
    }
    let changes = remove(&database, Removal::new().keep_last(1));
    assert_eq!((changes.runs.removed, changes.runs.replaced), (0, 0));
    assert_eq!(column(&database, StoreTable::Runs, "runtime"), [2.0]);
    assert_eq!(column(&database, StoreTable::Ingests, "id"), [3.0]);
}

#[test]
fn what_is_left_keeps_its_description_and_the_store_its_settings() {
    let database = Database::in_memory().unwrap();
    let run = |problem, accuracy| Run::new(problem, "a").metric("accuracy", accuracy);
    database
        .write(|tx| {
            tx.set_direction("accuracy", Direction::Minimize)?;
            tx.add_algorithm(&Algorithm::new("a").parameter("depth", 3))?;
            for problem in ["gone", "left"] {
                tx.add_problem(&Problem::new(problem).feature("size", 8.0))?;
                tx.add_run(&run(problem, 0.1))?;
            }
            Ok(())
        })
        .unwrap();
    database.record(&run("left", 0.2)).unwrap();
    assert_eq!(remove(&database, Removal::new().keep_last(1)).problems.removed, 1);
    assert_eq!(column(&database, StoreTable::Runs, "accuracy"), [0.2]);
    assert_eq!(column(&database, StoreTable::Features, "size"), [8.0]);
    assert_eq!(column(&database, StoreTable::Parameters, "depth"), [3.0]);
    assert!(csv(&database.snapshot().unwrap().info().unwrap().to_table()).contains("minimize accuracy"));
    remove(&database, Removal::new().keep_last(0));
    assert_eq!(column(&database, StoreTable::Ingests, "id"), [0.0; 0]);
}

#[test]
fn an_ingest_that_a_newer_one_relies_on_stays() {
    let database = Database::in_memory().unwrap();
    for size in [1.0, 2.0] {
        database
            .write_with(&WriteOptions::new().on_conflict(OnConflict::Keep), |tx| {
                tx.add_problem(&Problem::new("p").feature("size", size))?;
                tx.add_run(&Run::new("other", &size.to_string()).runtime(size))
            })
            .unwrap();
    }
    let changes = remove(&database, Removal::new().keep_last(1));
    assert!(changes.notices[0].text().contains("rely on"));
    assert_eq!(column(&database, StoreTable::Runs, "runtime"), [1.0, 2.0]);
}

#[test]
fn writing_and_expiring_for_ever_keeps_the_file_bounded() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let database = Database::create(&path).unwrap();
    let mut sizes = Vec::new();
    for batch in 0..120 {
        let write = |tx: &mut whichalgo::Transaction<'_>| {
            for request in 0..20 {
                let name = format!("{batch}-{request}-{}", "long name ".repeat(20));
                tx.add_problem(&Problem::new(&name).feature("size", f64::from(batch * 20 + request)))?;
                tx.add_run(&Run::new(&name, "a").runtime(1.0))?;
            }
            tx.remove(&Removal::new().keep_last(3).source("tuner"))
        };
        database.write_with(&appending("tuner"), write).unwrap();
        sizes.push(path.metadata().unwrap().len());
    }
    assert_eq!(database.snapshot().unwrap().problem_count(), 60);
    assert!(sizes[40..].iter().max() <= sizes[..40].iter().max(), "{sizes:?}");
}
