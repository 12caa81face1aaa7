//! Where no tree prunes, `evaluate` scores a sample.

use rand::{RngExt, SeedableRng};
use whichalgo::{Database, Experiment, Measure, Method, Options, Problem, Protocol};

use crate::support::all_text;

#[test]
fn a_sample_of_many_uniform_problems_scores_as_all_of_them_do() {
    let names: Vec<String> = (0..24).map(|feature| format!("x{feature}")).collect();
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let database = Database::in_memory().unwrap();
    let mut add = |tx: &mut whichalgo::Transaction<'_>, row: usize| {
        let values: Vec<f64> = names.iter().map(|_| random.random()).collect();
        let (name, is_low) = (row.to_string(), values[0] < 0.5);
        let problem = Problem::new(&name).features(names.iter().map(String::as_str).zip(values));
        tx.add_problem(&problem.label("low", is_low).label("high", !is_low))
    };
    database.write(|tx| (0..26_000).try_for_each(|row| add(tx, row))).unwrap();

    let snapshot = database.snapshot().unwrap();
    let experiment = Experiment::new().methods([Method::MlKnn]);
    let sampled = snapshot.evaluate(&experiment, &Options::new()).unwrap();
    let whole = snapshot.evaluate(&experiment.protocol(Protocol::Loo), &Options::new()).unwrap();
    assert_eq!((sampled.problem_count(), whole.problem_count()), (20_000, 26_000));
    assert!(all_text(&sampled.notices).contains("a sample of 20000 of the 26000 problems"));
    let [part, all] = [sampled, whole].map(|own| own.scores[1].get(Measure::HammingLoss).unwrap().value);
    assert!(all < 0.3 && (part - all).abs() < 0.01, "{part} against {all}");
}
