use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;

use super::regrets::Regrets;
use super::*;
use crate::sparse::Sparse;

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

fn fit(training: &TrainingSet) -> Planner {
    Planner::fit(training, &Settings::default(), &Control::new()).unwrap()
}

fn results(known: &[(usize, f64)]) -> Vec<TrialResult> {
    known
        .iter()
        .map(|&(algorithm, value)| TrialResult::new(algorithm, value, value.is_nan().into()))
        .collect()
}

fn query<'a>(features: Option<&'a [f64]>, known: &'a [TrialResult]) -> PlanQuery<'a> {
    static ALL: Eligible = Eligible::all();
    PlanQuery { features, eligible: &ALL, known }
}

fn algorithms(plan: &[PlannedTrial]) -> Vec<usize> {
    plan.iter().map(|step| step.algorithm).collect()
}

#[test]
fn complements_come_before_a_near_copy_and_the_unknown_last() {
    assert_eq!(algorithms(&fit(&accuracies()).plan(query(None, &[]), 99, None)), [0, 2, 3, 4, 1, 5]);
}

#[test]
fn trials_and_features_each_steer_the_plan() {
    let planner = fit(&accuracies());
    let next = |features, known: &[(usize, f64)]| {
        planner.plan(query(features, &results(known)), 1, None)[0].algorithm
    };
    assert_eq!([0.8, 0.7, 0.6].map(|accuracy| next(None, &[(0, accuracy)])), [2, 3, 4]);
    assert_eq!(next(None, &[(0, 0.7), (2, NAN)]), 3);
    assert_eq!(algorithms(&planner.plan(query(Some(&[2.0]), &[]), 2, None)), [0, 4]);
}

#[test]
fn a_plan_keeps_to_its_budget_and_favours_what_is_cheap() {
    let mut training = accuracies();
    training.runtimes = training.values.map(|_, algorithm, _| [90.0, 2.0, 5.0, 5.0, 200.0][algorithm]);
    let plan = fit(&training).plan(query(None, &[]), 6, Some(100.0));
    assert_eq!(algorithms(&plan)[..3], [1, 2, 3]);
    assert!(!algorithms(&plan).contains(&0) && (plan[0].expected_seconds - 2.0).abs() < 1e-3);
    assert_eq!(fit(&training).plan(query(None, &[]), 6, Some(1.0)), []);
}

#[test]
fn lone_runs_order_the_algorithms_by_their_means() {
    let values = Matrix::from_rows(3, [[3.0, NAN, NAN], [NAN, 1.0, NAN], [NAN, NAN, 2.0]]);
    let planner = fit(&TrainingSet::from_values(Matrix::filled(3, 0, 0.0), values, false));
    assert_eq!(algorithms(&planner.plan(query(None, &[]), 3, None)), [1, 2, 0]);
    assert_eq!(algorithms(&planner.plan(query(Some(&[]), &results(&[(1, NAN)])), 3, None)), [2, 0]);
}

#[test]
fn one_problem_gives_its_own_order() {
    let training =
        TrainingSet::from_values(Matrix::filled(1, 1, 0.0), Matrix::from_rows(3, [[2.0, 3.0, 1.0]]), false);
    assert_eq!(algorithms(&fit(&training).plan(query(Some(&[NAN]), &results(&[(2, 5.0)])), 3, None)), [0, 1]);
}

#[test]
fn the_gains_on_missing_cells_equal_a_plain_sum_over_the_guesses() {
    use rand::RngExt;
    let mut random = seeded(3, 0);
    let cells = (0..40 * 9).map(|_| if random.random_bool(0.5) { random.random() } else { NAN }).collect();
    let regrets = Regrets::new(&Sparse::from_dense(&Matrix::new(40, 9, cells)));
    let weights: Vec<f32> = (0..40).map(|_| random.random()).collect();
    let reached: Vec<f32> = (0..40).map(|row| regrets.get(row, 4)).collect();
    for (algorithm, gain) in regrets.gains(&reached, &weights).into_iter().enumerate() {
        let on_row = |row: usize| weights[row] * (reached[row] - regrets.get(row, algorithm)).max(0.0);
        assert!((gain - (0..40).map(on_row).sum::<f32>()).abs() < 1e-4, "algorithm {algorithm}");
    }
}
