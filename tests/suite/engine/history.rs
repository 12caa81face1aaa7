//! Long histories, whose older part is sealed so that a write need not read it.

use std::collections::BTreeMap;

use rand::RngExt;
use whichalgo::{
    Changes, CheckOptions, Database, OnConflict, Options, Problem, Removal, Result, Run, StoreTable,
    WriteOptions,
};

use super::lab::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Replaces,
    Appends,
    NamesVersions,
}

/// One run and the features of `p`. Night 0 also has a run of a rival.
fn night(database: &Database, job: Job, number: u32) -> Result<Changes> {
    let rule = if job == Job::Appends { OnConflict::Append } else { OnConflict::Replace };
    let options = WriteOptions::new().on_conflict(rule).tag("night", &number.to_string());
    let version = if job == Job::NamesVersions { number.to_string() } else { String::new() };
    let size = if job == Job::Appends { 0 } else { number };
    database.write_with(&options, |tx| {
        tx.add_problem(&Problem::new("p").feature("size", f64::from(size)))?;
        if number == 0 {
            tx.add_problem(&Problem::new("p").feature("first", 1.0))?;
            tx.add_run(&Run::new("p", "rival").runtime(100.0))?;
        }
        tx.add_run(&Run::new("p", "a").version(&version).runtime(f64::from(number)))
    })
}

fn nights(job: Job, count: u32) -> Database {
    let database = Database::in_memory().unwrap();
    (0..count).for_each(|number| _ = night(&database, job, number).unwrap());
    database
}

fn numbers(database: &Database, table: StoreTable, column: &str, options: &Options) -> Vec<f64> {
    export(&database.snapshot().unwrap(), table, options).numbers(column).unwrap()
}

fn assert_sound(database: &Database) {
    let checkup = database.check(&CheckOptions::new()).unwrap();
    assert!(checkup.is_sound(), "{}", csv(&checkup.to_table()));
}

#[cfg(feature = "internals")]
#[test]
fn a_write_reads_no_sealed_history_and_a_query_notices_its_loss() {
    for job in [Job::Replaces, Job::Appends, Job::NamesVersions] {
        let database = nights(job, 70);
        for table in ["sealed_runs", "sealed_facts"] {
            whichalgo::internals::drop_record(&database, table, &[0; 8], None).unwrap();
        }
        (70..140).for_each(|number| _ = night(&database, job, number).unwrap());
        refused(contents(&database), "damaged");
        assert_eq!(database.check(&CheckOptions::new()).unwrap().damaged_problems, ["p"], "{job:?}");
    }
}

#[test]
fn sealed_nights_can_be_chosen_dumped_taken_back_and_expired() {
    let database = nights(Job::Replaces, 140);
    let all = Options::new();
    assert_eq!(numbers(&database, StoreTable::Runs, "runtime", &all.clone().filter("night=5")), [5.0]);
    assert_eq!(numbers(&database, StoreTable::Ranks, "a", &all), [2.0]);
    for database in [through_a_dump(&database), database] {
        database.write(|tx| tx.remove(&Removal::new().ingests(91..=140))).unwrap();
        assert_eq!(numbers(&database, StoreTable::Runs, "runtime", &all), [89.0, 100.0]);
        assert_eq!(numbers(&database, StoreTable::Ranks, "a", &all), [1.0]);
        assert_eq!(numbers(&database, StoreTable::Features, "size", &all), [89.0]);
        assert_sound(&database);
        database.write(|tx| tx.remove(&Removal::new().keep_last(2))).unwrap();
        assert_eq!(numbers(&database, StoreTable::Runs, "runtime", &all), [89.0]);
        assert_eq!(numbers(&database, StoreTable::Features, "first", &all), [1.0]);
        assert_sound(&database);
    }
}

#[test]
fn a_sealed_run_still_conflicts_with_another_value() {
    for job in [Job::Replaces, Job::Appends, Job::NamesVersions] {
        let database = nights(job, 70);
        let version = if job == Job::NamesVersions { "3" } else { "" };
        refused(
            database.write(|tx| tx.add_run(&Run::new("p", "a").version(version).runtime(0.5))),
            "is stored with",
        );
        let repeated = database.write(|tx| tx.add_run(&Run::new("p", "rival").runtime(100.0))).unwrap();
        assert_eq!(repeated.runs.unchanged, 1);
    }
}

#[test]
fn a_long_history_of_the_last_release_is_sealed_by_the_next_write() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let packed =
        std::fs::File::open(crate::support::local("tests/fixtures/format-2/nights.whichalgo.gz")).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut std::fs::File::create(&path).unwrap())
        .unwrap();
    let database = Database::open(&path).unwrap();
    let runtimes = || numbers(&database, StoreTable::Runs, "runtime", &Options::new());
    (70..72).for_each(|number| _ = night(&database, Job::Replaces, number).unwrap());
    assert_eq!(runtimes(), [71.0]);
    assert_sound(&database);
    database.write(|tx| tx.remove(&Removal::new().ingests(11..=72))).unwrap();
    assert_eq!(runtimes(), [9.0]);
}

#[test]
fn a_category_that_only_sealed_facts_have_comes_back_with_an_undo() {
    let database = Database::in_memory().unwrap();
    for number in 0..40 {
        let options = WriteOptions::new().on_conflict(OnConflict::Replace).tag("night", &number.to_string());
        let kind = if matches!(number, 0 | 39) { "dense" } else { "sparse" };
        database
            .write_with(&options, |tx| tx.add_problem(&Problem::new("p").category("kind", kind)))
            .unwrap();
    }
    assert_sound(&database);
    database.write(|tx| tx.remove(&Removal::new().ingests(2..=40))).unwrap();
    let features = export(&database.snapshot().unwrap(), StoreTable::Features, &Options::new());
    assert_eq!(features.texts("kind").unwrap(), ["dense"]);
}

#[test]
fn compacting_and_rebuilding_change_no_answer() {
    let database = nights(Job::Appends, 70);
    let before = contents(&database).unwrap();
    database.compact(&WriteOptions::new()).unwrap();
    assert_eq!(contents(&database).unwrap(), before);
    assert!(database.check(&CheckOptions::new().rebuild(true)).unwrap().is_sound());
    (70..72).for_each(|number| _ = night(&database, Job::Appends, number).unwrap());
    let expected: Vec<f64> = (0..72).chain([0]).map(f64::from).collect();
    assert_eq!(numbers(&database, StoreTable::Runs, "repetition", &Options::new()), expected);
    assert_sound(&database);
}

/// The scores of each run of `p`, by algorithm and repetition.
type Model = BTreeMap<(&'static str, u32), [Option<f64>; 2]>;

/// The documented rules of conflict. Says whether the write is accepted.
fn apply(model: &mut Model, rule: OnConflict, mut key: (&'static str, u32), new: [Option<f64>; 2]) -> bool {
    if rule == OnConflict::Append && model.contains_key(&key) {
        key.1 = model.keys().filter(|other| other.0 == key.0).map(|other| other.1 + 1).max().unwrap();
    }
    let stored = model.entry(key).or_default();
    let conflicts = stored.iter().zip(&new).any(|(old, new)| old.is_some() && new.is_some() && old != new);
    if !conflicts || rule == OnConflict::Replace {
        *stored = [new[0].or(stored[0]), new[1].or(stored[1])];
    }
    !conflicts || rule != OnConflict::Error
}

#[test]
fn random_small_writes_leave_what_the_rules_of_conflict_say() {
    const METRICS: [&str; 2] = ["accuracy", "auc"];
    use OnConflict::{Append, Error, Keep, Replace};
    for (seed, rules) in
        [[Replace, Replace, Keep, Error], [Append, Append, Replace, Keep]].into_iter().enumerate()
    {
        let mut random = random(seed as u64);
        let database = Database::in_memory().unwrap();
        let mut model = Model::new();
        for number in 0..350 {
            let rule = rules[random.random_range(0..4)];
            let key = (ALGORITHMS[random.random_range(0..2)], random.random_range(0..3) * (1 + number / 120));
            let named = random.random_range(1..4);
            let scores =
                [1, 2].map(|bit| (named & bit > 0).then(|| f64::from(random.random_range(1..4)) / 4.0));
            let given = METRICS.into_iter().zip(scores).filter_map(|(metric, score)| Some((metric, score?)));
            let run = given.fold(Run::new("p", key.0).repetition(key.1), |run, (metric, score)| {
                run.metric(metric, score)
            });
            let options = WriteOptions::new().on_conflict(rule).tag("write", &number.to_string());
            let written = database.write_with(&options, |tx| tx.add_run(&run));
            assert_eq!(written.is_ok(), apply(&mut model, rule, key, scores), "seed {seed}, write {number}");
            if number % 25 == 24 {
                for (position, metric) in METRICS.into_iter().enumerate() {
                    let expected: Vec<f64> =
                        model.values().map(|run| run[position].unwrap_or(f64::NAN)).collect();
                    assert_close(
                        &numbers(&database, StoreTable::Runs, metric, &Options::new()),
                        &expected,
                        0.0,
                    );
                }
                assert_sound(&database);
            }
        }
    }
}
