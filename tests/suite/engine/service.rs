//! Selectors.

use whichalgo::{Database, Method, OnConflict, Options, Problem, Run, SelectorOptions, WriteOptions};

use super::lab::*;

#[test]
fn exploration_follows_its_seed_and_states_true_probabilities() {
    let snapshot = planted(60).snapshot().unwrap();
    let picks = |seed: u64| {
        let selector = snapshot
            .selector(
                &SelectorOptions::new().candidates(["new"]).explore(0.25).seed(seed),
                &with(Method::Knn),
            )
            .unwrap();
        (0..4000)
            .map(|_| {
                selector
                    .pick(&[0.0, 0.5])
                    .map(|choice| (choice.algorithm.to_owned(), choice.probability))
                    .unwrap()
            })
            .collect::<Vec<_>>()
    };
    let drawn = picks(1);
    assert!(drawn == picks(1) && drawn != picks(2));
    for (algorithm, expected) in [("bayes", 0.8), ("new", 0.05), ("tree", 0.05)] {
        let stated: Vec<f64> = drawn.iter().filter(|pick| pick.0 == algorithm).map(|pick| pick.1).collect();
        assert_close(&[stated[0], stated.len() as f64 / 4000.0], &[expected, expected], 0.02);
    }
}

#[test]
fn a_selector_outlives_its_store_and_checks_its_input() {
    let database = planted(30);
    database.write(|tx| tx.retire("bayes")).unwrap();
    let selector = database
        .snapshot()
        .unwrap()
        .selector(&SelectorOptions::new().candidates(["bayes"]).explore(1.0), &with(Method::Knn))
        .unwrap();
    database.compact(&WriteOptions::new()).unwrap();
    drop(database);
    assert!((0..200).all(|_| selector.pick(&[0.0, f64::NAN]).unwrap().algorithm != "bayes"));
    refused(selector.pick(&[0.0]), "1 values for 2 features");
    refused(selector.pick(&[0.0, f64::INFINITY]), "infinite");
}

#[test]
fn from_an_empty_store_a_selector_learns_from_its_own_requests() {
    let database = Database::in_memory().unwrap();
    let settings = SelectorOptions::new().features(["size"]).candidates(["small", "large"]).explore(0.3);
    let seconds = |solver: &str, size: f64| 1.0 + 10.0 * if solver == "small" { size } else { 1.0 - size };
    for round in 0..4 {
        let selector = database.snapshot().unwrap().selector(&settings, &Options::new()).unwrap();
        database
            .write_with(&WriteOptions::new().on_conflict(OnConflict::Append), |tx| {
                (0..100).try_for_each(|step| {
                    let name = format!("request-{round}-{step}");
                    let size = f64::from(step) / 100.0 + f64::from(round) / 400.0;
                    let choice = selector.pick(&[size])?;
                    tx.add_problem(&Problem::new(&name).feature("size", size))?;
                    tx.add_run(
                        &Run::new(&name, choice.algorithm)
                            .runtime(seconds(choice.algorithm, size))
                            .choice_probability(choice.probability),
                    )
                })
            })
            .unwrap();
    }
    let selector = database.snapshot().unwrap().selector(&SelectorOptions::new(), &Options::new()).unwrap();
    assert_eq!(
        [selector.pick(&[0.1]).unwrap().algorithm, selector.pick(&[0.9]).unwrap().algorithm],
        ["small", "large"]
    );
}

#[test]
fn lucky_lone_runs_do_not_move_the_baseline() {
    let database = planted(30);
    let pick = || {
        database.snapshot().unwrap().rank(&at(0.5, 0.5), &with(Method::Baseline)).unwrap().answers[0]
            .pick()
            .unwrap()
            .algorithm
            .clone()
    };
    let before = pick();
    database
        .write(|tx| {
            (0..99).try_for_each(|number| {
                tx.add_run(&Run::new(&format!("easy-{number}"), "tree").metric("accuracy", 1.0))
            })
        })
        .unwrap();
    assert!(before != "tree" && pick() == before);
}
