//! Held-out figures: equal to real refits, and free of leaks.

use rand::RngExt;
use whichalgo::{
    Database, Evaluation, Experiment, Measure, MetaRules, Method, Options, Problem, Protocol, Queries, Run,
    StoreTable, Table,
};

use super::lab::*;

fn evaluate(database: &Database, experiment: Experiment) -> Evaluation {
    evaluate_with(database, experiment, &Options::new())
}

fn evaluate_with(database: &Database, experiment: Experiment, options: &Options) -> Evaluation {
    database.snapshot().unwrap().evaluate(&experiment.keep_predictions(true), options).unwrap()
}

/// The rows of a table that have these values, with these columns, as text.
fn rows_where(table: &Table, conditions: &[(&str, &str)], columns: &[&str]) -> Vec<String> {
    let tests: Vec<(Vec<String>, &str)> =
        conditions.iter().map(|(column, value)| (table.texts(column).unwrap(), *value)).collect();
    let columns: Vec<Vec<String>> = columns.iter().map(|column| table.texts(column).unwrap()).collect();
    let kept = (0..table.row_count()).filter(|&row| tests.iter().all(|(cells, value)| cells[row] == *value));
    kept.map(|row| columns.iter().map(|cells| cells[row].as_str()).collect::<Vec<_>>().join(" ")).collect()
}

/// Tight groups of uneven size, with duplicates, runs never made, and problems on which one algorithm ran.
fn clustered() -> (Database, Vec<(String, String, Queries)>) {
    let database = Database::in_memory().unwrap();
    let mut random = random(3);
    let mut problems = Vec::new();
    database
        .write(|tx| {
            for number in 0..60u32 {
                let name = format!("p{number:02}");
                let group = number.isqrt();
                let x = f64::from(group) + f64::from(random.random_range(0..4)) / 10.0;
                let y = f64::from(random.random_range(0..3)) / 10.0;
                tx.add_problem(
                    &Problem::new(&name).group(&format!("g{group}")).feature("x", x).feature("y", y),
                )?;
                for algorithm in ALGORITHMS.iter().take(if number % 13 == 5 { 1 } else { 4 }) {
                    if *algorithm == "bayes" || random.random_bool(0.7) {
                        tx.add_run(
                            &Run::new(&name, algorithm)
                                .metric("accuracy", f64::from(random.random_range(1..5)) / 4.0),
                        )?;
                    }
                }
                problems.push((name, format!("g{group}"), at(x, y)));
            }
            Ok(())
        })
        .unwrap();
    (database, problems)
}

#[test]
fn one_search_equals_real_refits() {
    let (database, problems) = clustered();
    let methods = [
        Method::Baseline,
        Method::MlKnn,
        Method::Knn,
        Method::SingleLabel,
        Method::BinaryRelevance,
        Method::LabelPowerset,
        Method::Cluster,
    ];
    let snapshot = database.snapshot().unwrap();
    let columns = ["algorithm", "probability", "recommended", "pick"];
    for protocol in [Protocol::Loo, Protocol::Groups] {
        let held_out = evaluate(&database, Experiment::new().methods(methods).ks([2, 5]).protocol(protocol))
            .predictions();
        for (name, group, features) in &problems {
            // A filter leaves the scale as it is, which is what these protocols ask for.
            let without = if protocol == Protocol::Loo {
                format!("problem!={name}")
            } else {
                format!("group!={group}")
            };
            for (method, k) in methods.into_iter().flat_map(|method| [(method, 2), (method, 5)]) {
                let refit =
                    snapshot.recommend(features, &with(method).k(k).filter(&without)).unwrap().to_table();
                let k = if method == Method::Baseline { String::new() } else { k.to_string() };
                let mut found = rows_where(
                    &held_out,
                    &[("method", method.name()), ("k", &k), ("problem", name)],
                    &columns,
                );
                // A recommendation lists its pick first.
                found.sort_by_key(|row| !row.ends_with("true"));
                assert_eq!(
                    found,
                    rows_where(&refit, &[], &columns),
                    "{method} k={k} on {name} under {protocol}"
                );
            }
        }
    }
}

/// Whether turning one problem's outcomes upside down changes what is predicted for it.
fn leaks(predict: impl Fn(&Database, &str) -> Vec<String>) -> bool {
    [4, 17].into_iter().any(|victim| {
        let flipped = Database::in_memory().unwrap();
        let name = format!("p{victim:05}");
        flipped.write(|tx| (0..33).try_for_each(|number| add_planted(tx, number, number == victim))).unwrap();
        let honest = predict(&planted(33), &name);
        assert!(!honest.is_empty());
        honest != predict(&flipped, &name)
    })
}

#[test]
fn nothing_leaks_under_any_method_and_protocol() {
    for &protocol in Protocol::ALL {
        let predict = |database: &Database, name: &str| {
            let mut experiment = Experiment::new().protocol(protocol);
            if matches!(protocol, Protocol::Kfold | Protocol::GroupKfold | Protocol::Holdout) {
                experiment = experiment.splits(8);
            }
            let evaluate =
                |database, experiment| evaluate_with(database, experiment, &Options::new().trees(8));
            let all = evaluate(database, experiment.clone().methods(advising_methods())).predictions();
            let with_rules = evaluate(
                database,
                experiment.clone().methods([Method::MlKnn, Method::Art]).meta_rules(MetaRules::ALL.to_vec()),
            )
            .predictions();
            // Later trials rightly know the results of earlier ones, so only the first must stay.
            let first_trials =
                evaluate(database, experiment.methods([whichalgo::Strategy::Next])).predictions();
            let columns =
                ["method", "meta_rules", "split", "algorithm", "probability", "recommended", "rank", "pick"];
            let own = [("problem", name), ("pick", "true")];
            [
                rows_where(&all, &own[..1], &columns),
                rows_where(&with_rules, &own[..1], &columns),
                rows_where(&first_trials, &own, &columns),
            ]
            .concat()
        };
        assert!(!leaks(predict), "{protocol}");
    }
}

#[test]
fn a_learner_that_trains_on_everything_fails_the_leak_test() {
    assert!(leaks(|database, name| {
        let snapshot = database.snapshot().unwrap();
        let own = export(&snapshot, StoreTable::Features, &Options::new().filter(&format!("problem={name}")));
        let features = at(own.numbers("x").unwrap()[0], own.numbers("y").unwrap()[0]);
        rows_where(
            &snapshot.recommend(&features, &with(Method::MlKnn)).unwrap().to_table(),
            &[],
            &["algorithm", "probability"],
        )
    }));
}

#[test]
fn the_verdict_and_the_warnings_are_in_plain_words() {
    let database = planted(120);
    let good = evaluate(
        &database,
        Experiment::new().methods([Method::Knn]).ks(["10%".parse::<whichalgo::NeighborCount>().unwrap()]),
    );
    assert_eq!((good.protocol, good.scores[1].k), (Protocol::Groups, Some(12)));
    noticed(&good.notices, "knn beats baseline on hamming_loss, spearman, regret");
    let spearman = good.scores[1].get(Measure::Spearman).unwrap();
    assert!(0.7 < spearman.low && spearman.low < spearman.value && spearman.value < spearman.high);
    let comparison = good.compare(&[Measure::Spearman, Measure::Regret]).unwrap();
    assert_eq!(comparison.numbers("units").unwrap(), [40.0, 40.0]);
    assert!(comparison.numbers("p_value").unwrap().iter().all(|&p| p < 1e-4));

    let blind = database
        .snapshot()
        .unwrap()
        .evaluate(&Experiment::new().protocol(Protocol::Kfold), &with(Method::Knn).families(["y"]))
        .unwrap();
    noticed(&blind.notices, "knn does not beat baseline");
    noticed(&blind.notices, "optimistic");
    assert!(blind.scores[1].get(Measure::Spearman).unwrap().spread.is_some());
    refused(
        planted(5)
            .snapshot()
            .unwrap()
            .evaluate(&Experiment::new().protocol(Protocol::Kfold), &Options::new()),
        "at least 10 problems",
    );
}

#[test]
fn regret_is_withheld_where_few_picks_have_a_known_outcome() {
    let database = planted(12);
    database
        .write(|tx| {
            (0..200).try_for_each(|number| {
                let name = format!("request-{number}");
                tx.add_problem(&Problem::new(&name).feature("x", 0.5).feature("y", number as f64))?;
                tx.add_run(&Run::new(&name, ALGORITHMS[number % 4]).metric("accuracy", 0.5))
            })
        })
        .unwrap();
    let sparse = evaluate(&database, Experiment::new().methods([Method::Knn]).protocol(Protocol::Kfold));
    assert!(
        sparse.scores[1].get(Measure::Regret).is_none()
            && sparse.scores[1].get(Measure::KnownPicks).unwrap().value < 0.4
    );
    noticed(&sparse.notices, "regret is withheld for knn");
}

#[test]
fn feature_costs_are_charged_and_can_cause_a_timeout() {
    let database = Database::in_memory().unwrap();
    database
        .write(|tx| {
            [("p", 0, 1.0), ("q", 1, 9.5)].into_iter().try_for_each(|(name, fold, cost)| {
                tx.add_problem(&Problem::new(name).fold(fold).feature("x", cost).feature_cost(cost))?;
                [("fast", 1.0), ("slow", 5.0)].into_iter().try_for_each(|(solver, seconds)| {
                    tx.add_run(&Run::new(name, solver).runtime(seconds).cutoff(10.0))
                })
            })
        })
        .unwrap();
    let charged = evaluate(
        &database,
        Experiment::new().methods([Method::Knn]).protocol(Protocol::Folds).charge_feature_costs(true),
    )
    .to_table();
    assert_eq!(
        [charged.numbers("value").unwrap(), charged.numbers("solved").unwrap()],
        [[1.0, 51.0], [1.0, 0.5]]
    );
}

#[test]
fn cluster_is_not_refitted_for_each_of_thousands_of_problems() {
    let database = planted(2_100);
    let protocol_of = |method: Method| evaluate(&database, Experiment::new().methods([method])).protocol;
    assert!(matches!(protocol_of(Method::Knn), Protocol::Loo | Protocol::Groups));
    assert!(matches!(protocol_of(Method::Cluster), Protocol::Kfold | Protocol::GroupKfold));
}

#[test]
fn a_long_tuning_history_is_judged_on_a_part_of_its_problems() {
    let database = Database::in_memory().unwrap();
    let add_trials = |tx: &mut whichalgo::Transaction<'_>, number: usize| {
        let name = format!("p{number}");
        tx.add_problem(&Problem::new(&name).feature("x", number as f64))?;
        (0..5).try_for_each(|trial| {
            tx.add_run(&Run::new(&name, &format!("{number}-{trial}")).metric("loss", f64::from(trial)))
        })
    };
    database.write(|tx| (0..2_100).try_for_each(|number| add_trials(tx, number))).unwrap();
    let evaluation = evaluate(&database, Experiment::new().methods([Method::BinaryRelevance]));
    noticed(&evaluation.notices, "with 10500 algorithms, only 700 of the 2100 problems are held out");
}
