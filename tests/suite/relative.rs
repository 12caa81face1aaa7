//! Ratios of losses, gains over a default algorithm, and times that follow a dataset's size.

use whichalgo::evidence::Candidate;
use whichalgo::{
    Advice, Database, Dataset, DatasetOptions, Experiment, Measure, Method, Objective, Options, Problem,
    Queries, Run, Task, Trials,
};

const ROWS: &str = "statistical.ins_num";

/// `steady` has 0.8 of the default's error everywhere. `lucky` has 0.7 on the one problem whose unit is huge, and
/// 1.1 elsewhere. The default's R² is 0.75, and it takes a millisecond per row; `steady` takes 0.1 s per root of one.
fn store() -> Database {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for number in 0..24 {
            let name = format!("p{number:02}");
            let rows = 100.0 * 1.3f64.powi(number);
            let unit = if number == 0 { 1e9 } else { 1.0 + f64::from(number) };
            tx.add_problem(&Problem::new(&name).feature(ROWS, rows))?;
            let lucky = if number == 0 { 0.7 } else { 1.1 };
            for (algorithm, ratio, seconds) in
                [("default", 1.0, rows / 1000.0), ("steady", 0.8, 0.1 * rows.sqrt()), ("lucky", lucky, 1.0)]
            {
                let run = Run::new(&name, algorithm).metric("rmse", unit * ratio).runtime(seconds);
                tx.add_run(&run.metric("r2", 1.0 - 0.25 * ratio * ratio))?;
            }
        }
        tx.set_default_objective(&Objective::new().metric("rmse").relative_to(["default"]))
    });
    write.unwrap();
    database
}

fn candidate<'a>(advice: &'a Advice, name: &str) -> &'a Candidate {
    advice.answers[0].candidates.iter().find(|candidate| candidate.algorithm == name).unwrap()
}

fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not near {expected}");
}

#[test]
fn a_problem_with_a_huge_unit_does_not_decide_the_pick() {
    let snapshot = store().snapshot().unwrap();
    let new = Queries::one("new", [(ROWS, 3000.0)]).unwrap();
    let pick = |objective| {
        let advice = snapshot.recommend(&new, &Options::new().method(Method::Baseline).objective(objective));
        advice.unwrap().answers[0].pick().unwrap().algorithm.clone()
    };
    assert_eq!(pick(Objective::new()), "steady");
    assert_eq!(pick(Objective::new().relative_to(["none"])), "lucky");
}

#[test]
fn gains_scores_and_times_are_those_that_were_planted() {
    let snapshot = store().snapshot().unwrap();
    // The target is -30 and 30 in turn, so a constant has an RMSE of 30, and the default one of 15.
    let cells: Vec<f64> =
        (0..2000).flat_map(|row| [f64::from(row), f64::from(row % 2) * 60.0 - 30.0]).collect();
    let regression = DatasetOptions::new().task(Task::Regression);
    let dataset = Dataset::from_slice("new", &["x", "y"], &cells, &regression).unwrap();
    let queries = snapshot.queries(&dataset, &Options::new()).unwrap();
    for method in [Method::Auto, Method::Knn] {
        let advice = snapshot.recommend(&queries, &Options::new().method(method)).unwrap();
        assert_eq!(advice.default_algorithm.as_deref(), Some("default"));
        let steady = &advice.answers[0].candidates[0];
        assert!(steady.pick && steady.algorithm == "steady");
        assert_near(steady.gain.unwrap().mean, 0.2, 0.02);
        assert_near(steady.expected.unwrap().mean, 12.0, 0.01);
        assert_near(steady.expected_seconds.unwrap(), 0.1 * 2000f64.sqrt(), 0.05);
        assert_near(candidate(&advice, "default").expected_seconds.unwrap(), 2.0, 0.05);
        assert!(candidate(&advice, "default").gain.unwrap().mean.abs() < 1e-9);
        let nearest = &advice.answers[0].neighbors[0];
        assert_eq!((nearest.problem.as_str(), nearest.outcomes[0].value), ("p11", Some(12.0 * 0.8)));
        let evidence = advice.gain_table().unwrap().texts("evidence").unwrap();
        assert!(evidence[0].ends_with("similar problems, such as p11"), "{evidence:?}");
    }
}

#[test]
fn no_expected_score_is_below_that_of_a_constant() {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for name in ["a", "b", "c"] {
            tx.add_problem(&Problem::new(name).feature(ROWS, 100.0 + f64::from(name.as_bytes()[0])))?;
            tx.add_run(&Run::new(name, "default").metric("accuracy", 0.6))?;
            tx.add_run(&Run::new(name, "other").metric("accuracy", 0.7))?;
        }
        tx.set_default_objective(&Objective::new().relative_to(["default"]))
    });
    write.unwrap();
    let cells: Vec<f64> = (0..200).flat_map(|row| [f64::from(row), f64::from(row < 10)]).collect();
    let dataset = Dataset::from_slice("rare", &["x", "y"], &cells, &DatasetOptions::new()).unwrap();
    let snapshot = database.snapshot().unwrap();
    let advice = snapshot.recommend(&snapshot.queries(&dataset, &Options::new()).unwrap(), &Options::new());
    assert_near(candidate(&advice.unwrap(), "default").expected.unwrap().low, 0.95, 1e-12);
}

#[test]
fn a_nearly_perfect_problem_does_not_decide_the_pick() {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for number in 0..8 {
            let name = format!("p{number}");
            let [default, other] = if number == 0 { [0.0001, 0.0008] } else { [0.5, 0.45] };
            tx.add_problem(&Problem::new(&name).feature(ROWS, 100.0 + f64::from(number)))?;
            tx.add_run(&Run::new(&name, "default").metric("log_loss", default))?;
            tx.add_run(&Run::new(&name, "other").metric("log_loss", other))?;
        }
        tx.set_default_objective(&Objective::new().relative_to(["default"]))
    });
    write.unwrap();
    let new = Queries::one("new", [(ROWS, 104.0)]).unwrap();
    let advice = database.snapshot().unwrap().recommend(&new, &Options::new()).unwrap();
    assert_eq!(advice.answers[0].pick().unwrap().algorithm, "other");
}

#[test]
fn regret_is_the_logarithm_of_a_ratio() {
    let experiment = Experiment::new().methods([Method::Baseline]);
    let evaluation = store().snapshot().unwrap().evaluate(&experiment, &Options::new()).unwrap();
    assert_near(evaluation.scores[0].get(Measure::Regret).unwrap().value, (0.8f64 / 0.7).ln() / 24.0, 0.02);
}

#[test]
fn a_plan_learns_from_its_trials_that_this_machine_is_slower() {
    let snapshot = store().snapshot().unwrap();
    let new = Queries::one("new", [(ROWS, 400.0)]).unwrap();
    let plan = |trials: Trials| snapshot.next(Some(&new), &trials, &Options::new()).unwrap().steps;
    assert_near(plan(Trials::new())[0].expected_seconds.unwrap(), 2.0, 0.05);

    let slow = Trials::new()
        .known(&Run::new("new", "default").metric("rmse", 5.0).runtime(10.0 * 0.4))
        .known(&Run::new("new", "lucky").metric("rmse", 5.5).runtime(10.0));
    assert!((12.0..20.0).contains(&plan(slow.clone())[0].expected_seconds.unwrap()));
    assert!(plan(slow.budget(10.0)).is_empty());
}

#[test]
fn scores_that_have_no_ratio_are_refused() {
    let database = store();
    database.write(|tx| tx.add_run(&Run::new("p00", "odd").metric("rmse", -1.0))).unwrap();
    let new = Queries::one("new", [(ROWS, 400.0)]).unwrap();
    let error = |objective| {
        database
            .snapshot()
            .unwrap()
            .recommend(&new, &Options::new().objective(objective))
            .unwrap_err()
            .to_string()
    };
    assert!(
        error(Objective::new()).starts_with("problem \"p00\": ratios of losses need scores of 0 or more")
    );
    assert!(error(Objective::new().relative_to(["absent"])).contains("no algorithm \"absent\""));
}
