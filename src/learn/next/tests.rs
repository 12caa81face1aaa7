use super::*;

const NAN: f64 = f64::NAN;

/// Three kinds of problem, named by the one feature. Algorithm 0 is good on all, 1 is its near-copy, and 2 to
/// 4 are each best on one kind. Algorithm 5 never ran.
fn accuracies() -> TrainingSet {
    let kinds = [
        [0.80, 0.79, 0.95, 0.3, 0.3, NAN],
        [0.70, 0.69, 0.3, 0.90, 0.3, NAN],
        [0.60, 0.59, 0.3, 0.3, 0.85, NAN],
    ];
    let kind = |row: usize| [0, 0, 0, 1, 1, 2][row % 6];
    let features = Matrix::from_rows(1, (0..120).map(|row| [kind(row) as f64]));
    TrainingSet::from_values(features, Matrix::from_rows(6, (0..120).map(|row| kinds[kind(row)])), true)
}

fn fit(training: &TrainingSet) -> Portfolio {
    Portfolio::fit(training, &Settings::default(), &Control::new()).unwrap()
}

fn algorithms(plan: &[Step]) -> Vec<usize> {
    plan.iter().map(|step| step.algorithm).collect()
}

#[test]
fn complements_come_before_a_near_copy_and_the_unknown_last() {
    assert_eq!(algorithms(&fit(&accuracies()).plan(None, &[], 99, None)), [0, 2, 3, 4, 1, 5]);
}

#[test]
fn trials_and_features_each_steer_the_plan() {
    let portfolio = fit(&accuracies());
    let next = |features, known: &[(usize, f64)]| portfolio.plan(features, known, 1, None)[0].algorithm;
    assert_eq!([0.8, 0.7, 0.6].map(|accuracy| next(None, &[(0, accuracy)])), [2, 3, 4]);
    assert_eq!(next(None, &[(0, 0.7), (2, NAN)]), 3);
    assert_eq!(algorithms(&portfolio.plan(Some(&[2.0]), &[], 2, None)), [0, 4]);
}

#[test]
fn a_plan_keeps_to_its_budget_and_favours_what_is_cheap() {
    let mut training = accuracies();
    training.runtimes = Matrix::from_rows(6, [[90.0, 2.0, 5.0, 5.0, 200.0, NAN]; 120]);
    let plan = fit(&training).plan(None, &[], 6, Some(100.0));
    assert_eq!(algorithms(&plan)[..3], [1, 2, 3]);
    assert!(!algorithms(&plan).contains(&0) && (plan[0].expected_seconds - 2.0).abs() < 1e-3);
    assert_eq!(fit(&training).plan(None, &[], 6, Some(1.0)), []);
}

#[test]
fn lone_runs_order_the_algorithms_by_their_means() {
    let values = Matrix::from_rows(3, [[3.0, NAN, NAN], [NAN, 1.0, NAN], [NAN, NAN, 2.0]]);
    let portfolio = fit(&TrainingSet::from_values(Matrix::filled(3, 0, 0.0), values, false));
    assert_eq!(algorithms(&portfolio.plan(None, &[], 3, None)), [1, 2, 0]);
    assert_eq!(algorithms(&portfolio.plan(Some(&[]), &[(1, NAN)], 3, None)), [2, 0]);
}

#[test]
fn one_problem_gives_its_own_order() {
    let training =
        TrainingSet::from_values(Matrix::filled(1, 1, 0.0), Matrix::from_rows(3, [[2.0, 3.0, 1.0]]), false);
    assert_eq!(algorithms(&fit(&training).plan(Some(&[NAN]), &[(2, 5.0)], 3, None)), [0, 1]);
}
