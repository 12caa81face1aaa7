//! From runs to labels and ranks. Expected values are worked out by hand from the definitions.

use whichalgo::{
    Database, FailureScore, Inputs, LabelTest, Method, Objective, Options, Problem, Queries, Removal, Run,
    StoreTable, Table,
};

use super::lab::*;
use crate::support::local;

fn case(results: &str) -> Database {
    let database = Database::in_memory().unwrap();
    database
        .write(|tx| tx.add_inputs(&Inputs::new().results(local("tests/fixtures/cases").join(results))))
        .unwrap();
    database
}

fn summary(database: &Database, objective: Objective) -> Table {
    export(&database.snapshot().unwrap(), StoreTable::Summary, &Options::new().objective(objective))
}

fn store_of(runs: &[Run<'_>]) -> Database {
    let database = Database::in_memory().unwrap();
    database.write(|tx| runs.iter().try_for_each(|run| tx.add_run(run))).unwrap();
    database
}

fn table(database: &Database, table: StoreTable) -> String {
    csv(&export(&database.snapshot().unwrap(), table, &Options::new()))
}

#[test]
fn where_all_tie_all_are_appropriate() {
    let summary = summary(&case("all-tied.csv"), Objective::new());
    assert!(summary.numbers("appropriate").unwrap().iter().all(|&label| label == 1.0));
    assert!(summary.numbers("p_value").unwrap().iter().all(|&p| p == 1.0));
}

#[test]
fn one_order_in_every_fold_leaves_only_the_best() {
    let summary = summary(&case("same-order-every-fold.csv"), Objective::new());
    assert_eq!(summary.numbers("friedman_statistic").unwrap()[0], 20.0);
    assert_eq!(summary.numbers("appropriate").unwrap()[..3], [0.0, 0.0, 1.0]);
}

#[test]
fn a_run_never_made_is_unknown_and_k_shrinks_to_the_store() {
    let database = case("absent-runs.csv");
    assert_eq!(table(&database, StoreTable::Labels), "problem,bayes,knn,tree\np1,0,0,1\np2,0,,1\np3,0,0,1\n");
    database
        .write(|tx| {
            tx.add_inputs(&Inputs::new().features(local("tests/fixtures/cases/k-exceeds-problems.csv")))
        })
        .unwrap();
    let new = Queries::one("new", [("f_rows", 500.0), ("f_entropy", 1.0)]).unwrap();
    let advice = database.snapshot().unwrap().rank(&new, &with(Method::Knn).k(10)).unwrap();
    noticed(&advice.notices, "from 10 to 3");
    // On p2 bayes is second of two, which stretches to third of three.
    assert_close(&advice.to_table().numbers("score").unwrap(), &[1.0, 7.0 / 3.0, 3.0], 1e-12);
}

#[test]
fn one_block_allows_no_test() {
    let summary = summary(&case("one-score-per-algorithm.csv"), Objective::new());
    assert_eq!(summary.numbers("rank").unwrap(), [2.0, 3.0, 1.0]);
    assert_eq!(summary.numbers("appropriate").unwrap(), [0.0, 0.0, 1.0]);
    noticed(summary.notices(), "no test");
}

#[test]
fn failures_count_as_the_failure_score_and_rank_last() {
    let timed = |algorithm, fold, seconds, status| {
        Run::new("p", algorithm).fold(fold).runtime(seconds).cutoff(10.0).status(status)
    };
    let database = store_of(&[
        timed("a", 0, 1.0, "ok"),
        timed("a", 1, 9.0, "timeout"),
        timed("b", 0, 4.0, "ok"),
        timed("b", 1, 6.0, "ok"),
        timed("c", 0, 0.1, "crash"),
    ]);
    let values = |score| summary(&database, Objective::new().failure_score(score)).numbers("value").unwrap();
    assert_eq!(summary(&database, Objective::new()).numbers("value").unwrap(), [50.5, 5.0, 100.0]);
    assert_eq!(values(FailureScore::Worst), [3.5, 5.0, 6.0]);
    assert_eq!(values(FailureScore::Value(0.0)), [0.5, 5.0, 0.0]);
    let generous = summary(&database, Objective::new().failure_score(FailureScore::Value(0.0)));
    assert_eq!(generous.numbers("rank").unwrap(), [1.0, 2.0, 3.0]);
    assert_eq!(generous.numbers("appropriate").unwrap(), [1.0, 0.0, 0.0]);
}

#[test]
fn a_time_weight_needs_runtimes_and_a_metric_to_maximise() {
    let database = store_of(
        &["a", "b"].map(|algorithm| Run::new("p", algorithm).metric("accuracy", 0.5).metric("log_loss", 0.7)),
    );
    let labels = |objective: Objective| {
        database
            .snapshot()?
            .export(StoreTable::Labels, &Options::new().objective(objective.time_weight(0.1)))?
            .to_table()
    };
    refused(labels(Objective::new()), "no runtime");
    refused(labels(Objective::new().metric("log_loss")), "metric to maximise");
    refused(labels(Objective::new().metric("auc")), "no metric \"auc\"");
}

#[test]
fn given_labels_and_ranks_override_until_cleared() {
    let database = case("one-score-per-algorithm.csv");
    let derived = table(&database, StoreTable::Labels);
    let problem = export(&database.snapshot().unwrap(), StoreTable::Problems, &Options::new())
        .texts("problem")
        .unwrap()
        .remove(0);
    let given = [
        Problem::new(&problem).label("knn", true).label("tree", false),
        Problem::new("ranked").rank("bayes", 1.0).rank("knn", 1.0).rank("tree", 9.0),
    ];
    database.write(|tx| given.iter().try_for_each(|facts| tx.add_problem(facts))).unwrap();
    let summary = summary(&database, Objective::new());
    assert_eq!(summary.numbers("appropriate").unwrap(), [0.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
    assert_eq!(summary.numbers("rank").unwrap()[3..], [1.5, 1.5, 3.0]);
    assert_eq!(summary.numbers("value").unwrap()[3..], [-1.5, -1.5, -3.0]);
    noticed(summary.notices(), "override");
    database
        .write(|tx| {
            tx.remove(&Removal::new().labels(true))
                .and_then(|()| tx.remove(&Removal::new().problems(["ranked"])))
        })
        .unwrap();
    assert_eq!(table(&database, StoreTable::Labels), derived);
}

#[test]
fn anova_falls_back_where_a_run_failed() {
    let scores = [0.81, 0.79, 0.80, 0.83, 0.78, 0.80, 0.82, 0.77];
    let mut runs = Vec::new();
    for (fold, score) in (0..).zip(scores) {
        for problem in ["clean", "crashed"] {
            let status = if problem == "crashed" && fold == 0 { "crash" } else { "ok" };
            runs.extend([("a", score), ("b", score - 0.001), ("c", score - 0.2)].map(|(name, score)| {
                Run::new(problem, name).fold(fold).metric("accuracy", score).status(status)
            }));
        }
    }
    // b loses every fold by a hair, which ranks see and means do not.
    let database = store_of(&runs);
    assert_eq!(summary(&database, Objective::new()).numbers("appropriate").unwrap()[..3], [1.0, 0.0, 0.0]);
    let parametric = summary(&database, Objective::new().test(LabelTest::Anova));
    assert_eq!(parametric.numbers("appropriate").unwrap()[..3], [1.0, 1.0, 0.0]);
    noticed(parametric.notices(), "on 1 problem, normality");
}
