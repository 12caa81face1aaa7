//! Taking an ingest back gives what a replay of the other ingests gives, or is refused.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use whichalgo::{
    Algorithm, Changes, CheckOptions, Database, Direction, ErrorKind, FeatureStep, Field, Objective,
    OnConflict, Options, Problem, Removal, Result, Run, StoreTable, Transaction, WriteOptions,
};

use super::lab::*;

/// One ingest, which is made again from its seed.
#[derive(Clone, Copy, Debug)]
struct Ingest {
    seed: u64,
    rule: OnConflict,
    /// Whether a fact of its gave way to a stored one.
    has_yielded: bool,
}

/// Values are few, so that ingests often repeat and contradict each other.
fn some_value(random: &mut Random) -> f64 {
    *[0.25, 0.5, 0.75].choose(random).unwrap()
}

fn add_some_run(tx: &mut Transaction<'_>, problem: &str, algorithm: &str, random: &mut Random) -> Result<()> {
    let mut run = Run::new(problem, algorithm).repetition(u32::from(random.random_bool(0.2)));
    for metric in ["accuracy", "auc"] {
        match random.random_range(0..8) {
            0..4 => run = run.metric(metric, some_value(random)),
            4 => run = run.metric(metric, f64::NAN),
            _ => {}
        }
    }
    if random.random_bool(0.3) {
        run = run.runtime(some_value(random));
    }
    if random.random_bool(0.1) {
        run = run.status("crash");
    }
    tx.add_run(&run)
}

fn add_some_fact(tx: &mut Transaction<'_>, name: &str, random: &mut Random) -> Result<()> {
    let problem = Problem::new(name);
    match random.random_range(0..16) {
        0 => tx.add_problem(&problem.feature("x", some_value(random))),
        1 => tx.add_problem(&problem.task(["sat", "mip"].choose(random).unwrap())),
        2 => tx.add_problem(&problem.step_cost("probe", some_value(random))),
        3 => tx.add_algorithm(&Algorithm::new("a").family("tree").parameter("depth", some_value(random))),
        4 => tx.add_feature_step(&FeatureStep::new("probe").is_default(random.random())),
        5 => tx.add_problem(&problem),
        _ => Ok(()),
    }
}

impl Ingest {
    fn apply(self, database: &Database) -> Result<Changes> {
        let mut random = random(self.seed);
        database.write_with(&self.options(self.rule), |tx| {
            let problem = ["p", "q"].choose(&mut random).unwrap();
            add_some_fact(tx, problem, &mut random)?;
            add_some_runs(tx, problem, &mut random)
        })
    }

    fn options(self, rule: OnConflict) -> WriteOptions {
        WriteOptions::new().on_conflict(rule).batch(&self.seed.to_string())
    }

    fn yields_in(self, database: &Database) -> bool {
        let mut random = random(self.seed);
        let problem = ["p", "q"].choose(&mut random).unwrap();
        let trial = WriteOptions::new().dry_run(true);
        database.write_with(&trial, |tx| add_some_fact(tx, problem, &mut random)).is_err()
    }

    /// What it gave stands against the values that an undo brought back, where a new ingest would be refused.
    fn replay(self, database: &Database) -> Result<Changes> {
        let mut random = random(self.seed);
        let problem = ["p", "q"].choose(&mut random).unwrap();
        let for_facts = if self.has_yielded { OnConflict::Keep } else { OnConflict::Replace };
        let for_runs = if self.rule == OnConflict::Error { OnConflict::Replace } else { self.rule };
        database.write_with(&WriteOptions::new().on_conflict(for_facts), |tx| {
            add_some_fact(tx, problem, &mut random)
        })?;
        database.write_with(&self.options(for_runs), |tx| add_some_runs(tx, problem, &mut random))
    }
}

fn add_some_runs(tx: &mut Transaction<'_>, problem: &str, random: &mut Random) -> Result<()> {
    for algorithm in ["a", "b"] {
        if random.random_bool(0.6) {
            add_some_run(tx, problem, algorithm, random)?;
        }
    }
    Ok(())
}

fn replay(ingests: &BTreeMap<u64, Ingest>) -> Result<Database> {
    let database = Database::in_memory()?;
    ingests.values().try_for_each(|ingest| ingest.replay(&database).map(drop))?;
    Ok(database)
}

#[test]
fn an_undo_equals_a_replay_of_the_other_ingests_or_is_refused() {
    let mut undone = 0;
    let mut refused = 0;
    for seed in 0..short_or_full(60, 3000) as u64 {
        let mut random = random(seed);
        let mut database = Database::in_memory().unwrap();
        let mut ingests = BTreeMap::new();
        for step in 0..14 {
            let rule = *[OnConflict::ALL, &[OnConflict::Replace]].concat().choose(&mut random).unwrap();
            let mut ingest = Ingest { seed: random.random(), rule, has_yielded: false };
            ingest.has_yielded = rule == OnConflict::Keep && ingest.yields_in(&database);
            ingests.extend(ingest.apply(&database).ok().and_then(|changes| Some((changes.ingest?, ingest))));
            if step == 7 && seed % 4 == 0 {
                database = through_a_dump(&database);
            }
            let ids = Vec::from_iter(ingests.keys().copied());
            let Some(&id) = ids.choose(&mut random).filter(|_| step > 3 && step % 2 == 1) else { continue };
            match database.write(|tx| tx.remove_ingest(id)) {
                Ok(_) => undone += usize::from(ingests.remove(&id).is_some()),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Conflict, "{error}");
                    refused += 1;
                }
            }
            let replayed =
                replay(&ingests).unwrap_or_else(|error| panic!("seed {seed}, step {step}: {error}"));
            assert_eq!(stored_values(&database), stored_values(&replayed), "seed {seed}, step {step}");
        }
        assert!(database.check(&CheckOptions::new()).unwrap().is_sound(), "seed {seed}");
    }
    assert!(refused > 0 && undone > 3 * refused, "{undone} undone, {refused} refused");
}

fn write_run(database: &Database, rule: OnConflict, run: &Run<'_>) {
    database.write_with(&WriteOptions::new().on_conflict(rule), |tx| tx.add_run(run)).unwrap();
}

fn column(database: &Database, name: &str) -> Vec<f64> {
    export(&database.snapshot().unwrap(), StoreTable::Runs, &Options::new()).numbers(name).unwrap()
}

/// A replacement once held a copy of the scores that it kept, and the copy outlived their ingest.
#[test]
fn a_replaced_score_comes_back_from_under_a_later_replacement() {
    let database = Database::in_memory().unwrap();
    let run = Run::new("p", "a");
    write_run(&database, OnConflict::Error, &run.clone().metric("accuracy", 0.9).metric("auc", 0.7));
    write_run(&database, OnConflict::Replace, &run.clone().metric("accuracy", 0.01));
    write_run(&database, OnConflict::Replace, &run.metric("auc", 0.5));
    database.write(|tx| tx.remove_ingest(2)).unwrap();
    assert_eq!([column(&database, "accuracy"), column(&database, "auc")], [[0.9], [0.5]]);
}

/// The same three ingests, as the first release stored them.
#[test]
fn a_store_of_format_1_refuses_an_undo_that_it_cannot_make_exactly() {
    let packed =
        std::fs::File::open(crate::support::local("tests/fixtures/format-1/replaced-twice.whichalgo.gz"));
    let mut file = tempfile::NamedTempFile::new().unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(packed.unwrap()), &mut file).unwrap();
    let database = Database::open(file.path()).unwrap();
    refused(database.write(|tx| tx.remove_ingest(2)), "take back ingest 3 too");
    database.write(|tx| tx.remove_ingest(3)).unwrap();
    database.write(|tx| tx.remove_ingest(2)).unwrap();
    assert_eq!([column(&database, "accuracy"), column(&database, "auc")], [[0.9], [0.7]]);
}

#[test]
fn a_fact_that_a_later_ingest_yielded_to_goes_only_with_that_one_or_by_force() {
    let sized = |size: f64| Problem::new("p").feature("size", size);
    let keeping = WriteOptions::new().on_conflict(OnConflict::Keep);
    let first = Run::new("p", "a").metric("accuracy", 0.9);
    let second = Run::new("p", "b").metric("accuracy", 0.8);
    for (removal, left) in [
        (Removal::new().ingests([1, 2]), 0),
        (Removal::new().ingests([1]).force(true), 1),
        (Removal::new().ingests([2]), 1),
    ] {
        let database = Database::in_memory().unwrap();
        database.write(|tx| tx.add_problem(&sized(1.0)).and_then(|()| tx.add_run(&first))).unwrap();
        database
            .write_with(&keeping, |tx| tx.add_problem(&sized(2.0)).and_then(|()| tx.add_run(&second)))
            .unwrap();
        let error = database.write(|tx| tx.remove_ingest(1)).unwrap_err();
        assert_eq!(error.field(Field::Ingest), Some("2"));
        database.write(|tx| tx.remove(&removal)).unwrap();
        assert_eq!(database.snapshot().unwrap().run_count(), left);
    }
}

#[test]
fn appended_runs_move_up() {
    let database = Database::in_memory().unwrap();
    for score in [0.1, 0.2, 0.3] {
        database.record(&Run::new("p", "a").metric("accuracy", score)).unwrap();
    }
    database.write(|tx| tx.remove_ingest(1)).unwrap();
    assert_eq!([column(&database, "repetition"), column(&database, "accuracy")], [[0.0, 1.0], [0.2, 0.3]]);
}

#[test]
fn the_settings_that_an_ingest_stated_go_back_unless_a_later_one_stated_them_too() {
    let database = Database::in_memory().unwrap();
    let ingest = |problem: &str, states: bool| {
        database.write(|tx| {
            let run = Run::new(problem, "a").metric("accuracy", 0.9);
            if !states {
                return tx.add_run(&run);
            }
            tx.set_direction("auc", Direction::Minimize)?;
            tx.set_default_objective(&Objective::new().metric("auc"))?;
            tx.add_run(&run.metric("auc", 0.7))
        })
    };
    let has_objective = |words| has_objective(&database, words);
    for (problem, states) in [("p", false), ("q", true), ("r", true)] {
        ingest(problem, states).unwrap();
    }
    database.record(&Run::new("s", "a").metric("auc", 0.7)).unwrap();
    database.write(|tx| tx.remove_ingest(2)).unwrap();
    assert!(has_objective("minimize auc"));
    database.write(|tx| tx.remove_ingest(3)).unwrap();
    assert!(has_objective("maximize accuracy") && has_objective("auc (maximize)"));
}

#[test]
fn a_merged_problem_keeps_its_history() {
    let other = Database::in_memory().unwrap();
    write_run(&other, OnConflict::Error, &Run::new("new", "a").metric("accuracy", 0.9));
    write_run(&other, OnConflict::Replace, &Run::new("new", "a").metric("accuracy", 0.1));
    let database = Database::in_memory().unwrap();
    write_run(&database, OnConflict::Error, &Run::new("old", "a").metric("accuracy", 0.5));
    database.write(|tx| tx.merge(&other.snapshot()?)).unwrap();
    database.write(|tx| tx.remove_ingest(3)).unwrap();
    assert_eq!(column(&database, "accuracy"), [0.9, 0.5]);
}

fn has_objective(database: &Database, words: &str) -> bool {
    csv(&database.snapshot().unwrap().info().unwrap().to_table()).contains(words)
}

#[test]
fn a_direction_stated_for_a_new_metric_goes_back_to_what_its_name_says() {
    let scored = |problem| Run::new(problem, "a").metric("accuracy", 0.9);
    let database = Database::in_memory().unwrap();
    let mistake = WriteOptions::new().direction(Direction::Minimize);
    database.write_with(&mistake, |tx| tx.add_run(&scored("p"))).unwrap();
    database.write(|tx| tx.add_run(&scored("q"))).unwrap();

    // A direction that came with a copy is not the copying write's own.
    let copy = Database::in_memory().unwrap();
    let own = copy.write(|tx| tx.merge(&database.snapshot()?).and_then(|()| tx.add_run(&scored("r"))));
    copy.write(|tx| tx.remove_ingest(own?.ingest.unwrap())).unwrap();
    assert!(has_objective(&copy, "minimize accuracy"));

    database.write(|tx| tx.remove_ingest(1)).unwrap();
    assert!(has_objective(&database, "maximize accuracy"));
}

#[test]
fn a_failure_score_does_not_pass_to_another_metric() {
    let failing_at_0 = Objective::new().failure_score(whichalgo::FailureScore::Value(0.0));
    let two_metrics = |objective: &Objective| {
        let database = Database::in_memory().unwrap();
        database.write(|tx| tx.add_run(&Run::new("p", "a").metric("accuracy", 0.9))).unwrap();
        database.write(|tx| tx.add_run(&Run::new("q", "a").metric("rmse", 3.0))).unwrap();
        database.write(|tx| tx.set_default_objective(objective)).unwrap();
        assert!(has_objective(&database, "maximize accuracy, time weight 0, failure score 0"));
        database
    };
    let changes: [fn(&mut Transaction<'_>) -> Result<()>; 3] = [
        |tx| tx.remove_ingest(1),
        |tx| tx.remove(&Removal::new().problems(["p"])),
        |tx| tx.set_default_objective(&Objective::new().metric("rmse")),
    ];
    for objective in [failing_at_0.clone(), failing_at_0.metric("accuracy")] {
        for change in changes {
            let database = two_metrics(&objective);
            database.write(change).unwrap();
            assert!(has_objective(&database, "minimize rmse, time weight 0, failure score worst"));
        }
    }
}

#[test]
fn the_runtime_is_not_the_default_metric_once_every_run_is_taken_back() {
    let database = Database::in_memory().unwrap();
    database.write(|tx| tx.add_run(&Run::new("p", "a").runtime(1.0))).unwrap();
    database.write(|tx| tx.set_default_objective(&Objective::new().metric("runtime"))).unwrap();
    database.write(|tx| tx.remove_ingest(1)).unwrap();
    database.write(|tx| tx.add_run(&Run::new("p", "a").metric("accuracy", 0.9))).unwrap();
    assert!(has_objective(&database, "maximize accuracy"));
}
