//! Transactions.

use whichalgo::{
    CheckOptions, Control, Database, Direction, Error, ErrorKind, Inputs, Objective, OnConflict, Options,
    Problem, Run, Source, StoreTable, WriteOptions,
};

use super::lab::*;

fn scored(score: f64) -> Run<'static> {
    Run::new("p", "a").metric("accuracy", score)
}

fn column(database: &Database, name: &str, options: &Options) -> Vec<f64> {
    export(&database.snapshot().unwrap(), StoreTable::Runs, options).numbers(name).unwrap()
}

#[test]
fn a_failed_or_cancelled_or_dry_write_stores_nothing() {
    let database = planted(5);
    let before = contents(&database).unwrap();
    let cancelled = Control::new();
    cancelled.cancel();
    refused(
        database
            .write(|tx| tx.add_run(&scored(0.5)).and(Err(Error::new(ErrorKind::Input, "second thoughts")))),
        "second thoughts",
    );
    refused(
        database.write_with(&WriteOptions::new().control(cancelled), |tx| tx.add_run(&scored(0.5))),
        "cancelled",
    );
    assert_eq!(
        database
            .write_with(&WriteOptions::new().dry_run(true), |tx| tx.add_run(&scored(0.5)))
            .unwrap()
            .runs
            .added,
        1
    );
    for (bad, part) in [
        (scored(f64::INFINITY), "infinite"),
        (scored(0.5).runtime(-1.0), "0 or more"),
        (scored(0.5).metric("widgets", 3.0), "which way is better"),
        (Run::new(" ", "a"), "no name"),
    ] {
        refused(database.write(|tx| tx.add_run(&scored(0.4).fold(9)).and_then(|()| tx.add_run(&bad))), part);
    }
    refused(
        database.write(|tx| tx.add_run(&scored(0.5)).and_then(|()| tx.add_run(&scored(0.5)))),
        "given twice",
    );
    refused(database.write(|tx| tx.rename_problem("p00000", "p00001")), "in use");
    refused(database.write(|tx| tx.rename_algorithm("knn", "tree")), "in use");
    refused(database.write(|tx| tx.remove_ingest(9)), "no ingest 9");
    refused(
        database.write(|tx| ALGORITHMS.iter().try_for_each(|name| tx.retire(name))),
        "every algorithm retired",
    );
    assert_eq!(contents(&database).unwrap(), before);
}

#[test]
fn the_same_data_twice_changes_nothing() {
    let database = planted(5);
    let revision = database.snapshot().unwrap().revision();
    fill(&database, 0..5).unwrap();
    assert_eq!(database.snapshot().unwrap().revision(), revision);
    assert_eq!(export(&database.snapshot().unwrap(), StoreTable::Ingests, &Options::new()).row_count(), 1);
}

#[test]
fn many_problems_written_at_once_leave_those_between_them_alone() {
    let at_once = planted(300);
    let singly = planted(300);
    let add = |tx: &mut whichalgo::Transaction<'_>, (round, number): (usize, usize)| {
        tx.add_problem(&Problem::new(&format!("p{number:05}")).feature(&format!("z{round}"), number as f64))
    };
    // A stretch of stored problems, every other one, and a stretch that ends with new ones.
    for (round, numbers) in
        [(100..200).step_by(1), (0..300).step_by(2), (250..400).step_by(1)].into_iter().enumerate()
    {
        at_once.write(|tx| numbers.clone().try_for_each(|number| add(tx, (round, number)))).unwrap();
        numbers.for_each(|number| drop(singly.write(|tx| add(tx, (round, number))).unwrap()));
    }
    assert_eq!(contents(&at_once).unwrap(), contents(&singly).unwrap());
    assert_eq!(at_once.snapshot().unwrap().run_count(), 1200);
    assert!(at_once.check(&CheckOptions::new()).unwrap().is_sound());
}

#[test]
fn a_snapshot_is_not_disturbed_and_a_reader_cannot_write() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::create(folder.path().join("store")).unwrap();
    fill(&database, 0..5).unwrap();
    let snapshot = database.snapshot().unwrap();
    let reader = Database::open_read_only(folder.path().join("store")).unwrap();
    fill(&database, 5..9).unwrap();
    let rows =
        std::thread::spawn(move || export(&snapshot, StoreTable::Features, &Options::new()).row_count());
    assert_eq!((rows.join().unwrap(), reader.snapshot().unwrap().problem_count()), (5, 9));
    assert_eq!(fill(&reader, 9..10).unwrap_err().kind(), ErrorKind::ReadOnly);
}

#[test]
fn a_further_metric_joins_stored_runs_and_can_be_taken_back_alone() {
    let database = Database::in_memory().unwrap();
    database.write(|tx| tx.add_run(&scored(0.5))).unwrap();
    database.write(|tx| tx.add_run(&Run::new("p", "a").metric("f1", 0.25))).unwrap();
    assert_eq!(
        [column(&database, "accuracy", &Options::new()), column(&database, "f1", &Options::new())],
        [[0.5], [0.25]]
    );
    database.write(|tx| tx.remove_ingest(1)).unwrap();
    let runs = export(&database.snapshot().unwrap(), StoreTable::Runs, &Options::new());
    assert!(runs.numbers("accuracy").is_err() && runs.numbers("f1").unwrap() == [0.25]);
}

#[test]
fn a_word_for_success_is_no_failure() {
    let database = Database::in_memory().unwrap();
    for status in ["success", "SAT", "COMPLETE", "timeout"] {
        database.record(&scored(0.5).status(status)).unwrap();
    }
    let runs = export(&database.snapshot().unwrap(), StoreTable::Runs, &Options::new());
    assert_eq!(runs.texts("status").unwrap(), ["ok", "ok", "ok", "timeout"]);
}

#[test]
fn a_batch_id_makes_a_retry_harmless() {
    let database = Database::in_memory().unwrap();
    let options = WriteOptions::new().on_conflict(OnConflict::Append);
    for batch in ["monday", "monday", "tuesday"] {
        database.write_with(&options.clone().batch(batch), |tx| tx.add_run(&scored(0.5))).unwrap();
    }
    assert_eq!(column(&database, "repetition", &Options::new()), [0.0, 1.0]);
}

#[test]
fn tags_choose_problems_and_runs() {
    let database = Database::in_memory().unwrap();
    for (machine, score) in [("arm", 0.25), ("x86", 0.75)] {
        database
            .write_with(&WriteOptions::new().tag("machine", machine).on_conflict(OnConflict::Replace), |tx| {
                tx.add_run(&scored(score))
            })
            .unwrap();
    }
    database
        .write(|tx| {
            tx.add_problem(&Problem::new("q").tag("suite", "007").feature("rows", 9.0))
                .and_then(|()| tx.add_run(&Run::new("q", "a").metric("accuracy", 0.5)))
        })
        .unwrap();
    let scores = |condition: &str| column(&database, "accuracy", &Options::new().filter(condition));
    assert_eq!(
        [
            scores("machine=arm"),
            scores("machine=x86"),
            scores("suite=007"),
            scores("rows>=9"),
            scores("group!=q")
        ],
        [[0.25], [0.75], [0.5], [0.5], [0.75]]
    );
    assert!(scores("suite=7").is_empty());
    refused(
        database.snapshot().unwrap().export(StoreTable::Runs, &Options::new().filter("colour=red")),
        "no tag or feature \"colour\"",
    );
}

#[test]
fn twins_are_pointed_out() {
    let database = Database::in_memory().unwrap();
    let add = |name: &str, rows: f64| {
        database.write(|tx| tx.add_problem(&Problem::new(name).feature("rows", rows))).unwrap().notices
    };
    assert!(add("iris", 150.0).is_empty() && add("wine", 178.0).is_empty());
    noticed(&add("iris-v2", 150.0), "\"iris-v2\" has those of \"iris\"");
}

#[test]
fn exports_and_dumps_come_back_the_same_with_awkward_names() {
    let database = Database::in_memory().unwrap();
    let names = ["007", "1e5", "NA", "=1+1", "a,b", "<b>\"x\"", "'q"];
    database
        .write_with(&WriteOptions::new().tag("machine", "arm").batch("b1"), |tx| {
            tx.set_direction("score", Direction::Minimize)?;
            tx.set_default_objective(&Objective::new().level(0.1))?;
            for (name, number) in names.iter().zip(1..) {
                tx.add_problem(
                    &Problem::new(name)
                        .group(name)
                        .tag("t", name)
                        .feature(name, 1.0 / f64::from(number))
                        .feature("gap", f64::NAN)
                        .disagreement("007", "NA", 0.5),
                )?;
                names.iter().zip(1..).try_for_each(|(algorithm, score)| {
                    tx.add_run(
                        &Run::new(name, algorithm)
                            .metric("score", f64::from(score * number % 5))
                            .version(name),
                    )
                })?;
            }
            Ok(())
        })
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let snapshot = database.snapshot().unwrap();
    for ending in ["csv", "parquet", "arrow"] {
        let copy = Database::in_memory().unwrap();
        let options = Options::new();
        let saved = |table: StoreTable| {
            let path = folder.path().join(format!("{table}.{ending}"));
            snapshot.export(table, &options).unwrap().save(&path).unwrap();
            Source::from(path)
        };
        let inputs = Inputs::new()
            .results(saved(StoreTable::Runs))
            .features(saved(StoreTable::Features))
            .problems(saved(StoreTable::Problems));
        copy.write_with(&WriteOptions::new().direction(Direction::Minimize), |tx| tx.add_inputs(&inputs))
            .unwrap();
        assert_eq!(contents(&copy).unwrap(), contents(&database).unwrap(), "{ending}");
    }
    let restored = Database::in_memory().unwrap();
    let dump = folder.path().join("dump");
    snapshot.dump(&dump, &Control::new()).unwrap();
    restored.write(|tx| tx.restore(&dump)).unwrap();
    assert_eq!(contents(&restored).unwrap(), contents(&database).unwrap());
    assert_eq!(
        csv(&restored.snapshot().unwrap().info().unwrap().to_table()),
        csv(&snapshot.info().unwrap().to_table())
    );
    std::fs::copy(dump.join("ingests.parquet"), dump.join("runs.parquet")).unwrap();
    refused(Database::in_memory().unwrap().write(|tx| tx.restore(&dump)), "as it was written");
}

#[test]
fn a_direction_follows_the_words_of_a_name_and_doubtful_input_is_pointed_out() {
    let database = Database::in_memory().unwrap();
    let run = Run::new("p", "a")
        .metric("sentiment_accuracy", 0.9)
        .metric("logloss", 0.2)
        .metric("brier_score", 0.1);
    let notices = database
        .write(|tx| tx.add_run(&run).and_then(|()| tx.add_run(&Run::new("p", "b").status("wobbly"))))
        .unwrap()
        .notices;
    noticed(&notices, "\"wobbly\" counts as a failure");
    assert!(
        csv(&database.snapshot().unwrap().info().unwrap().to_table())
            .contains("brier_score (minimize), logloss (minimize), sentiment_accuracy (maximize)")
    );
    database.write(|tx| tx.add_run(&Run::new("p", "c").metric("logloss", 0.1))).unwrap();
    let ranks = export(&database.snapshot().unwrap(), StoreTable::Ranks, &Options::new());
    assert!(ranks.numbers("c").unwrap()[0].is_nan());
    refused(database.write(|tx| tx.set_default_objective(&Objective::new().time_weight(0.1))), "no runtime");
    refused(
        database.write(|tx| {
            tx.set_default_objective(&Objective::new().metric("f1").direction(Direction::Maximize))
        }),
        "no run has the metric",
    );
}

#[test]
fn a_merge_follows_renames_and_an_undo_counts_what_comes_back() {
    let database = planted(3);
    let renamed = planted(4);
    renamed
        .write(|tx| tx.rename_algorithm("tree", "cart").and_then(|()| tx.rename_problem("p00000", "first")))
        .unwrap();
    database.write(|tx| tx.merge(&renamed.snapshot()?)).unwrap();
    assert_eq!(
        (database.snapshot().unwrap().algorithms(), database.snapshot().unwrap().run_count()),
        (ALGORITHMS.to_vec(), 16)
    );
    let mistake = database
        .write_with(&WriteOptions::new().on_conflict(OnConflict::Replace), |tx| add_planted(tx, 1, true))
        .unwrap();
    assert_eq!(database.write(|tx| tx.remove_ingest(mistake.ingest.unwrap())).unwrap().runs.replaced, 4);
}
