//! `auto` and `next` on real results. `cargo bench --bench advice` has the full comparison.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::Measure::{CalibrationError, GapClosed, HammingLoss, Regret, RegretAt5, RegretAt10, Spearman};
use whichalgo::{
    Database, Experiment, Inputs, Measure, Method, Options, Problem, Protocol, Run, Score, Snapshot,
    StoreTable,
};

use crate::inputs::ingested;
use crate::support::shared;

/// The baseline's score and the method's.
fn scores(store: &Snapshot, method: impl Into<whichalgo::Strategy>, protocol: Protocol) -> [Score; 2] {
    let experiment = Experiment::new().methods([method]).protocol(protocol);
    store.evaluate(&experiment, &Options::new()).unwrap().scores.try_into().unwrap()
}

fn value(score: &Score, measure: Measure) -> f64 {
    score.get(measure).unwrap().value
}

fn weka13() -> Snapshot {
    Database::builtin("weka13").unwrap().snapshot().unwrap()
}

/// The same groups, values and labels, with each problem given another's features.
fn with_shuffled_features(store: &Snapshot) -> whichalgo::Result<Snapshot> {
    let options = Options::new();
    let table = |table| store.export(table, &options)?.to_table();
    let problems = table(StoreTable::Problems)?;
    let features = table(StoreTable::Features)?;
    let summary = table(StoreTable::Summary)?;
    let names = problems.texts("problem")?;
    let groups = problems.texts("group")?;
    let algorithms = store.algorithms();
    let values = summary.numbers("value")?;
    let labels = summary.texts("appropriate")?;
    let columns: Vec<_> =
        store.feature_names().into_iter().map(|name| (name, features.numbers(name).unwrap())).collect();
    let mut donors: Vec<usize> = (0..names.len()).collect();
    donors.shuffle(&mut Random::seed_from_u64(1));

    let database = Database::in_memory()?;
    database.write(|transaction| {
        for (row, donor) in donors.into_iter().enumerate() {
            let features = columns.iter().map(|(name, column)| (*name, column[donor]));
            let mut problem = Problem::new(&names[row]).group(&groups[row]).features(features);
            for (cell, algorithm) in (row * algorithms.len()..).zip(&algorithms) {
                problem = problem.label(algorithm, labels[cell] == "true");
                transaction.add_run(&Run::new(&names[row], algorithm).metric("accuracy", values[cell]))?;
            }
            transaction.add_problem(&problem)?;
        }
        Ok(())
    })?;
    database.snapshot()
}

#[test]
fn auto_beats_the_baseline_on_new_families_of_datasets() {
    let [baseline, auto] = scores(&weka13(), Method::Auto, Protocol::GroupKfold);
    assert!(value(&auto, HammingLoss) < 0.325 && value(&auto, Spearman) > 0.37);
    assert!(value(&auto, CalibrationError) < 0.04 && value(&auto, Regret) <= value(&baseline, Regret));
}

#[test]
fn with_shuffled_features_auto_is_no_worse_than_the_baseline() {
    let [baseline, auto] =
        scores(&with_shuffled_features(&weka13()).unwrap(), Method::Auto, Protocol::GroupKfold);
    assert!((0.35..0.42).contains(&value(&baseline, HammingLoss)), "the labels were not carried over");
    for (measure, noise) in [(HammingLoss, 0.01), (Spearman, 0.015), (Regret, 0.002)] {
        let difference = auto.minus(&baseline, measure).unwrap().value;
        assert!(difference.abs() < noise, "{measure} differs by {difference}");
    }
}

/// The figures to beat are scikit-learn's, in `aslib/scikit-learn-selectors.csv`.
#[test]
#[ignore = "needs ../shared"]
fn auto_beats_a_random_forest_on_sat11_hand() {
    let store = ingested(&Inputs::new().aslib(shared("data/aslib/SAT11-HAND")));
    let [_, auto] = scores(&store, Method::Auto, Protocol::Folds);
    assert!(value(&auto, GapClosed) > 0.6681 && value(&auto, Spearman) > 0.5883);
}

/// The greedy portfolio's regrets are those of `oboe/expected-regret.csv`.
#[test]
#[ignore = "needs ../shared"]
fn next_has_a_tenth_less_regret_than_the_greedy_portfolio() {
    let file = |name: &str| shared("data/oboe").join(name);
    let inputs = Inputs::new().results(file("results.parquet")).features(file("features.csv"));
    let [_, next] =
        scores(&ingested(&inputs.problems(file("problems.csv"))), whichalgo::Strategy::Next, Protocol::Folds);
    assert!(value(&next, RegretAt5) < 0.9 * 0.01207 && value(&next, RegretAt10) < 0.9 * 0.00785);
}
