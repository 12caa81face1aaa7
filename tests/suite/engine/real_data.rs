//! Against the expected values that come with the data, from a separate NumPy and SciPy implementation.

use std::collections::BTreeMap;

use whichalgo::{
    Experiment, Inputs, Measure, Method, Objective, Options, Protocol, Queries, ReadOptions, StoreTable,
    Table,
};

use super::lab::*;
use crate::inputs::ingested;
use crate::support::shared;

fn read(path: &str) -> Table {
    Table::read(shared(path), &ReadOptions::new()).unwrap()
}

fn cells(wide: &Table) -> BTreeMap<(String, String), f64> {
    let problems = wide.texts("problem").unwrap();
    let column = |name: &&str| {
        problems
            .iter()
            .map(|problem| (problem.clone(), name.to_string()))
            .zip(wide.numbers(name).unwrap())
            .collect::<Vec<_>>()
    };
    wide.column_names()[1..].iter().flat_map(column).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn weka13_gives_the_expected_labels_ranks_and_evaluation() {
    let file = |name: &str| shared("data/weka13").join(name);
    let snapshot = ingested(
        &Inputs::new()
            .results(file("results.parquet"))
            .features(file("features.csv"))
            .problems(file("problems.csv")),
    );
    let weighted = |weight: f64| Options::new().objective(Objective::new().time_weight(weight));
    for weight in [0.0, 0.001, 0.01, 0.1] {
        for table in [StoreTable::Labels, StoreTable::Ranks] {
            let found = cells(&export(&snapshot, table, &weighted(weight)));
            let expected = cells(&read(&format!("data/weka13/expected/{table}-{weight}.csv")));
            let wrong: Vec<_> =
                expected.iter().filter(|(key, value)| found.get(key) != Some(value)).take(5).collect();
            assert!(wrong.is_empty() && found.len() == expected.len(), "{table} at {weight}: {wrong:?}");
        }
    }
    let expected = read("data/weka13/expected/evaluation.csv");
    let protocols = expected.texts("protocol").unwrap();
    let methods = expected.texts("method").unwrap();
    for (row, weight) in expected.numbers("time_weight").unwrap().into_iter().enumerate() {
        let experiment = Experiment::new()
            .methods([methods[row].parse::<Method>().unwrap()])
            .protocol(protocols[row].parse().unwrap());
        let evaluation = snapshot.evaluate(&experiment, &weighted(weight)).unwrap();
        for &measure in &Measure::ALL[..7] {
            let found = evaluation.scores.last().unwrap().get(measure).unwrap().value;
            let wanted = expected.numbers(measure.name()).unwrap()[row];
            assert!(
                wanted.is_nan() || (found - wanted).abs() < 0.003,
                "row {row}, {measure}: {found}, not {wanted}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn mlknn_gives_the_expected_probabilities_on_emotions() {
    let snapshot = ingested(
        &Inputs::new()
            .features(shared("data/emotions/features.csv"))
            .labels(shared("data/emotions/labels.csv")),
    );
    let queries = Queries::read(shared("data/emotions/test-features.csv"), &ReadOptions::new()).unwrap();
    let expected = cells(&read("data/emotions/expected-probabilities-k10.csv"));
    let advice = snapshot.recommend(&queries, &with(Method::MlKnn).k(10)).unwrap();
    let mut found = Vec::new();
    let mut wanted = Vec::new();
    for answer in advice.answers {
        found.extend(answer.candidates.iter().map(|candidate| candidate.probability.unwrap()));
        wanted.extend(
            answer
                .candidates
                .into_iter()
                .map(|candidate| expected[&(answer.problem.clone(), candidate.algorithm)]),
        );
    }
    assert_eq!(found.len(), expected.len());
    assert_close(&found, &wanted, 1e-6);
}

#[test]
#[ignore = "needs ../shared"]
fn aslib_folds_give_the_published_single_and_virtual_best() {
    let published = read("data/aslib/scikit-learn-selectors.csv");
    for scenario in ["SAT11-HAND", "MIP-2016"] {
        let row = published.texts("scenario").unwrap().iter().position(|name| name == scenario).unwrap();
        let snapshot = ingested(&Inputs::new().aslib(shared("data/aslib").join(scenario)));
        let table = snapshot
            .evaluate(&Experiment::new().protocol(Protocol::Folds), &with(Method::Baseline))
            .unwrap()
            .to_table();
        let found = ["value", "single_best", "virtual_best"].map(|column| table.numbers(column).unwrap()[0]);
        assert_close(
            &found,
            &["sbs", "sbs", "vbs"].map(|column| published.numbers(column).unwrap()[row]),
            1e-3,
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_baseline_order_has_the_expected_regret_on_oboe() {
    let file = |name: &str| shared("data/oboe").join(name);
    let snapshot = ingested(&Inputs::new().results(file("results.parquet")).problems(file("problems.csv")));
    let evaluation =
        snapshot.evaluate(&Experiment::new().protocol(Protocol::Folds), &with(Method::Baseline)).unwrap();
    let expected = read("data/oboe/expected-regret.csv");
    let row = expected
        .texts(expected.column_names()[0])
        .unwrap()
        .iter()
        .position(|name| name == "average_rank")
        .unwrap();
    for measure in [Measure::RegretAt1, Measure::RegretAt3, Measure::RegretAt5, Measure::RegretAt10] {
        assert_close(
            &[evaluation.scores[0].get(measure).unwrap().value],
            &[expected.numbers(measure.name()).unwrap()[row]],
            1e-4,
        );
    }
}
