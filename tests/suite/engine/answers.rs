//! Advice that once was false or misleading, and arguments that once were dropped.

use rand::RngExt;
use whichalgo::{
    Answer, Database, Experiment, Field, Measure, Method, NoticeKind, Objective, Options, Problem, Protocol,
    Queries, Run, Snapshot, StoreTable, Trials, WriteOptions,
};

use super::lab::{
    advising_methods, at, export, fail, planted, random, refused, succeed, with, with_trees, write_inputs,
};

/// A store of one error per problem and algorithm; NaN never ran. The feature `x` is noise unless `x_of` says.
fn errors(algorithms: &[&str], rows: &[Vec<f64>], x_of: impl Fn(usize) -> f64) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for (number, row) in rows.iter().enumerate() {
            let name = format!("p{number:04}");
            tx.add_problem(&Problem::new(&name).feature("x", x_of(number)))?;
            for (algorithm, &error) in algorithms.iter().zip(row).filter(|(_, error)| !error.is_nan()) {
                tx.add_run(&Run::new(&name, algorithm).metric("error", error))?;
            }
        }
        Ok(())
    });
    write.unwrap();
    database.snapshot().unwrap()
}

fn answer(store: &Snapshot, x: f64, options: &Options) -> Answer {
    store.recommend(&Queries::one("new", [("x", x)]).unwrap(), options).unwrap().answers.remove(0)
}

fn pick(store: &Snapshot, method: Method) -> String {
    answer(store, 0.5, &with(method)).pick().unwrap().algorithm.clone()
}

fn first_trials(store: &Snapshot) -> Vec<String> {
    let plan = store.next(None, &Trials::new(), &Options::new()).unwrap();
    plan.steps.into_iter().map(|step| step.algorithm).collect()
}

#[test]
fn an_algorithm_that_ran_only_on_easy_problems_is_not_the_single_best() {
    // "easy" loses to "good" on every problem that it ran on, yet leads the others there by far.
    let row = |number: usize| {
        if number.is_multiple_of(2) { vec![0.02, 0.01, 0.31] } else { vec![f64::NAN, 0.5, 0.51] }
    };
    let store = errors(&["easy", "good", "poor"], &(0..60).map(row).collect::<Vec<_>>(), |_| 0.0);
    assert_eq!([Method::Baseline, Method::Auto].map(|method| pick(&store, method)), ["good", "good"]);
    assert_eq!(first_trials(&store)[0], "good");
    for protocol in [Protocol::Loo, Protocol::Kfold] {
        let experiment = Experiment::new().methods([Method::Baseline]).protocol(protocol);
        let baseline = store.evaluate(&experiment, &Options::new()).unwrap().scores.remove(0);
        assert_eq!(baseline.get(Measure::Regret).unwrap().value, 0.0, "{protocol}");
    }
}

#[test]
fn one_lucky_run_makes_no_single_best_but_steady_wins_do() {
    let with_newcomer = |runs: usize| {
        let row =
            |number: usize| vec![0.2, 0.3, if number < runs { 0.1 + number as f64 / 1e3 } else { f64::NAN }];
        errors(&["good", "poor", "recent"], &(0..60).map(row).collect::<Vec<_>>(), |_| 0.0)
    };
    assert_eq!(pick(&with_newcomer(1), Method::Baseline), "good");
    assert_eq!(pick(&with_newcomer(10), Method::Baseline), "recent");
}

#[test]
fn leaving_one_out_of_a_table_with_gaps_gives_the_single_best_of_a_refit() {
    let mut random = random(5);
    let mut cell =
        |column: usize| if column < 2 || random.random_bool(0.6) { random.random() } else { f64::NAN };
    let rows: Vec<Vec<f64>> = (0..14).map(|_| (0..5).map(&mut cell).collect()).collect();
    let store = errors(&["a", "b", "c", "d", "e"], &rows, |_| 0.0);
    let experiment =
        Experiment::new().methods([Method::Baseline]).protocol(Protocol::Loo).keep_predictions(true);
    let held_out = store.evaluate(&experiment, &Options::new()).unwrap().predictions();
    let [problems, algorithms, picks] =
        ["problem", "algorithm", "pick"].map(|name| held_out.texts(name).unwrap());
    let picked: Vec<usize> = (0..picks.len()).filter(|&row| picks[row] == "true").collect();
    assert_eq!(picked.len(), 14);
    for row in picked {
        let refit =
            answer(&store, 0.0, &with(Method::Baseline).filter(&format!("problem!={}", problems[row])));
        assert_eq!(refit.pick().unwrap().algorithm, algorithms[row], "without {}", problems[row]);
    }
}

#[test]
fn scores_near_the_largest_number_give_the_answers_of_small_ones() {
    let store_at = |unit: f64| {
        let x_of = |number: usize| number as f64 / 59.0;
        let row =
            |number| vec![unit * 0.2, unit * (1.7 * x_of(number) - 0.9), unit * (0.9 - 1.8 * x_of(number))];
        errors(&["flat", "low", "high"], &(0..60).map(row).collect::<Vec<_>>(), x_of)
    };
    let small = store_at(1.0);
    let huge = store_at(1.7e308);
    for method in advising_methods() {
        let [small, huge] = [&small, &huge].map(|store| answer(store, 0.9, &with_trees(method, 20)));
        assert_eq!(huge.pick().unwrap().algorithm, small.pick().unwrap().algorithm, "{method}");
        for (small, huge) in small.candidates.iter().zip(&huge.candidates) {
            let [small, huge] = [small, huge].map(|candidate| candidate.expected.unwrap());
            for (small, huge) in [(small.mean, huge.mean), (small.low, huge.low), (small.high, huge.high)] {
                assert!((huge / 1.7e308 - small).abs() < 0.05, "{method}: {huge} for {small}");
            }
        }
    }
    assert_eq!(first_trials(&huge), first_trials(&small));
}

#[test]
fn huge_scores_give_finite_values() {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for fold in 0..6 {
            tx.add_run(&Run::new("p", "huge").fold(fold).metric("accuracy", 1.5e308).runtime(1.0))?;
            tx.add_run(&Run::new("p", "large").fold(fold).metric("accuracy", 1e308).runtime(1.0))?;
            tx.add_run(&Run::new("p", "zero").fold(fold).metric("accuracy", 0.0).runtime(1.0))?;
        }
        Ok(())
    });
    write.unwrap();
    let values = |objective: Objective| {
        let summary =
            export(&database.snapshot().unwrap(), StoreTable::Summary, &Options::new().objective(objective));
        summary.numbers("value").unwrap()
    };
    assert!((values(Objective::new())[1] / 1e308 - 1.0).abs() < 1e-12);
    assert!(values(Objective::new().time_weight(0.1)).iter().all(|ratio| ratio.is_finite()));
}

#[test]
fn auto_neither_levels_its_estimates_nor_ties_what_differs() {
    // The last four mostly time out, each at its own rate. The second gambles, so it is often not the pick
    // where its mean is best.
    let mut random = random(11);
    let mut row = |number: usize| {
        let x = number as f64 / 300.0;
        let mut or_timeout = |rate: f64, cost: f64| if random.random_bool(rate) { 100.0 } else { cost };
        let front = [10.0 + 10.0 * x, or_timeout(0.1, 15.0 - 14.0 * x)];
        [&front[..], &[0.8, 0.85, 0.9, 0.95].map(|rate| or_timeout(rate, 50.0 * rate))].concat()
    };
    let rows: Vec<Vec<f64>> = (0..300).map(&mut row).collect();
    let store = errors(&["a", "b", "c", "d", "e", "f"], &rows, |number| number as f64 / 300.0);
    for step in 0..40 {
        // Between stored problems, since one that was measured gets its own results, timeouts and all.
        let new = Queries::one("new", [("x", (f64::from(step) + 0.25) / 40.0)]).unwrap();
        let answer = store.rank(&new, &Options::new().trees(30)).unwrap().answers.remove(0);
        let [first, second] = [0, 1].map(|at| answer.candidates[at].expected.unwrap().mean);
        assert_ne!(first, second, "{answer:?}");
        assert!(answer.candidates.windows(2).all(|pair| pair[0].score < pair[1].score), "{answer:?}");
    }
}

#[test]
fn the_model_s_features_are_not_given_as_the_query_s_reasons() {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), &format!("ingest --store s {}", write_inputs(folder.path(), "a", 0..60)));
    std::fs::write(folder.path().join("new.csv"), "problem,x,y\nnew,0.1,0.5\n").unwrap();
    let screen = succeed(folder.path(), "recommend --store s --features new.csv --trees 20");
    assert!(screen.contains("Across all stored problems, the model relies most on: x ("), "{screen}");
}

#[test]
fn a_condition_can_name_a_value_with_a_comma() {
    let database = Database::in_memory().unwrap();
    let values = ["Xeon, 2 GHz", "Xeon", "2 GHz", "M1", "12\" disk"];
    for (number, value) in values.iter().enumerate() {
        let name = number.to_string();
        let write = database.write_with(&WriteOptions::new().tag("machine", value), |tx| {
            tx.add_problem(&Problem::new(&name).group(value).tag("cpu", value))?;
            tx.add_run(&Run::new(&name, "a").metric("error", 0.1))
        });
        write.unwrap();
    }
    let store = database.snapshot().unwrap();
    let chosen =
        |options: Options| export(&store, StoreTable::Problems, &options).texts("problem").unwrap().concat();
    for key in ["cpu", "machine", "group"] {
        let meeting = |condition: &str| chosen(Options::new().filter(&format!("{key}{condition}")));
        assert_eq!(meeting("=Xeon, 2 GHz"), "0");
        assert_eq!(meeting("!=Xeon, 2 GHz"), "1234");
        assert_eq!(meeting("=Xeon,M1"), "13");
        assert_eq!(meeting(r#"="Xeon, 2 GHz", M1"#), "03");
        assert_eq!(meeting(r#"="Xeon", "2 GHz""#), "12");
        assert_eq!(meeting("=12\" disk,M1"), "34");
        assert_eq!(chosen(Options::new().filter_any(key, [values[0], values[4]])), "04");
    }
}

#[test]
fn an_empty_list_selects_nothing() {
    let store = planted(12).snapshot().unwrap();
    let none: [&str; 0] = [];
    for options in
        [Options::new().algorithms(none), Options::new().families(none), Options::new().filter_any("x", none)]
    {
        refused(store.recommend(&at(0.1, 0.1), &options), "selects nothing");
    }
}

#[test]
fn a_regression_dataset_gets_no_classifiers() {
    let folder = tempfile::tempdir().unwrap();
    let rows: String =
        (0..200).map(|row| format!("{},{}\n", row % 17, 1000.5 + 3.25 * f64::from(row))).collect();
    std::fs::write(folder.path().join("houses.csv"), format!("rooms,price\n{rows}")).unwrap();
    for command in ["recommend", "rank", "neighbors", "next"] {
        let arguments = format!("{command} houses.csv --store builtin:weka13");
        fail(folder.path(), &arguments, 1, "the task is regression, but the store holds only classification");
    }
    let store = Database::builtin("weka13").unwrap().snapshot().unwrap();
    let query = Queries::one("houses", [("statistical.ins_num", 200.0)]).unwrap().with_task("regression");
    assert_eq!(store.rank(&query, &Options::new()).unwrap_err().field(Field::Task), Some("regression"));

    // A store that knows nothing of tasks or classes may well hold regression problems.
    let unknown = planted(12).snapshot().unwrap();
    assert!(unknown.rank(&at(0.1, 0.1).with_task("regression"), &with(Method::Knn)).is_ok());
}

#[test]
fn every_flag_takes_effect_or_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(folder, &format!("ingest --store s {}", write_inputs(folder, "a", 0..30)));
    std::fs::write(folder.join("new.csv"), "problem,x,y\nnew,0.0,0.5\n").unwrap();
    let refusals = [
        ("recommend --features new.csv --method knn --trees 9", 1, "--trees has no effect on the method knn"),
        ("rank --features new.csv --method baseline --meta-rules pmr", 1, "--meta-rules has no effect"),
        ("rank --features new.csv --metric accuracy --minimize=runtime", 2, "one metric"),
        ("recommend --features new.csv --target y", 2, "--target"),
        ("recommend --features new.csv --drop y", 2, "--drop"),
        ("neighbors --features new.csv --nominal y", 2, "--nominal"),
        ("next --target y", 2, "--target describes a dataset"),
        ("next --separator tab", 2, "required"),
        ("next --families x", 1, "--families has no effect"),
        ("next --features new.csv --scale none", 2, "'--scale'"),
        ("next --tolerance 0.2", 1, "--tolerance has no effect"),
        ("rules --level 0.1", 1, "--level has no effect"),
        ("rules --scale none", 2, "'--scale'"),
        ("rules --tree --families x", 1, "--families has no effect"),
    ];
    for (arguments, status, message) in refusals {
        fail(folder, &format!("{arguments} --store s"), status, message);
    }
    let nearest = |flags: &str| {
        succeed(folder, &format!("neighbors --store s --features new.csv -k 1 --format csv {flags}"))
    };
    assert!(nearest("").starts_with("problem,neighbor,distance\n"));
    assert!(nearest("--metric runtime").ends_with(",bayes,bayes\n"));
    assert!(nearest("--algorithms knn,tree").ends_with(",knn,knn\n"));
}

/// Dense tables of these 300 problems by 30,000 algorithms would take 260 MB, and the regression gigabytes.
#[test]
fn algorithms_that_each_ran_once_cost_no_more_than_their_runs() {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for number in 0..300 {
            let name = format!("p{number:03}");
            tx.add_problem(&Problem::new(&name).feature("x", number.into()))?;
            for trial in 0..100 {
                let error = if number == 7 && trial == 3 { 0.0 } else { 0.5 + f64::from(trial) / 1e3 };
                tx.add_run(&Run::new(&name, &format!("{name}/{trial}")).metric("error", error))?;
            }
        }
        Ok(())
    });
    write.unwrap();
    let store = database.snapshot().unwrap();
    for method in [Method::Baseline, Method::Auto] {
        assert_eq!(
            answer(&store, 7.0, &with_trees(method, 5)).pick().unwrap().algorithm,
            "p007/3",
            "{method}"
        );
    }
    assert_eq!(answer(&store, 7.0, &with(Method::SingleLabel).k(1)).pick().unwrap().algorithm, "p007/3");
    assert_eq!(first_trials(&store).len(), 5);
    refused(store.rank(&Queries::one("new", [("x", 7.0)]).unwrap(), &with(Method::Cluster)), "at most 10000");
}

/// Twelve problems of each task. Each task has algorithms, a metric and a feature of its own, and both have `x`.
fn two_tasks() -> Database {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for number in 0..12 {
            let x = f64::from(number);
            let name = format!("c{number}");
            tx.add_problem(
                &Problem::new(&name).task("classification").feature("x", x).feature("classes", x),
            )?;
            tx.add_run(&Run::new(&name, "bayes").metric("accuracy", 0.9).metric("fit_time", 1.0))?;
            tx.add_run(&Run::new(&name, "forest").metric("accuracy", 0.8).metric("fit_time", 2.0))?;
        }
        for number in 0..12 {
            let name = format!("r{number}");
            tx.add_problem(&Problem::new(&name).task("regression").feature("x", 100.0 * f64::from(number)))?;
            tx.add_run(&Run::new(&name, "forest").metric("fit_time", 1.0).metric("rmse", 5.0))?;
            tx.add_run(&Run::new(&name, "ridge").metric("fit_time", 2.0).metric("rmse", 3.0))?;
        }
        Ok(())
    });
    write.unwrap();
    database
}

#[test]
fn advice_draws_only_on_the_task_s_problems_algorithms_and_metric() {
    let store = two_tasks().snapshot().unwrap();
    let query = Queries::one("new", [("x", 5.5)]).unwrap();
    for (task, metric, algorithms) in
        [("classification", "accuracy", ["bayes", "forest"]), ("regression", "rmse", ["ridge", "forest"])]
    {
        for method in advising_methods() {
            let advice = store.recommend(&query.clone().with_task(task), &with_trees(method, 5)).unwrap();
            assert_eq!((advice.task.as_deref(), advice.metric.as_str()), (Some(task), metric));
            let answer = &advice.answers[0];
            assert!(
                answer.candidates.iter().map(|candidate| &candidate.algorithm).eq(algorithms),
                "{method}"
            );
            assert!(answer.neighbors.iter().all(|neighbor| neighbor.problem[..1] == task[..1]));
        }
        let plan = store.next(None, &Trials::new(), &Options::new().task(task)).unwrap();
        assert!(plan.steps.iter().map(|step| &step.algorithm).eq(algorithms));
    }
    // The other task's problems do not stretch the scale, and its features are not missed.
    let of_task = |task| whichalgo::NeighborOptions::new().scope(whichalgo::Scope::new().task(task));
    let nearest = store.neighbors(&query, &of_task("classification")).unwrap();
    assert!((nearest.answers[0].neighbors[0].distance - 0.5 / 11.0).abs() < 1e-12);
    assert_eq!(store.neighbors(&query, &of_task("regression")).unwrap().notices, []);

    refused(store.rank(&query, &Options::new().task("ranking")), "only classification and regression");
    let accuracy = Options::new().task("regression").objective(Objective::new().metric("accuracy"));
    refused(store.rank(&query, &accuracy), "no problem of the task");
}

#[test]
fn a_query_without_a_task_takes_that_of_its_metric_and_says_so() {
    let database = two_tasks();
    let store = database.snapshot().unwrap();
    let query = Queries::one("new", [("x", 5.5)]).unwrap();
    for (objective, task) in
        [(Objective::new(), "classification"), (Objective::new().metric("rmse"), "regression")]
    {
        let advice = store.rank(&query, &with(Method::Knn).objective(objective)).unwrap();
        let notice = advice.notices.iter().find(|notice| notice.kind() == NoticeKind::Task).unwrap();
        assert_eq!(notice.field(Field::Task), Some(task));
    }
    assert_eq!(export(&store, StoreTable::Problems, &Options::new()).row_count(), 24);
    assert_eq!(database.fit(&with(Method::Baseline)).unwrap().models.len(), 2);
}

#[test]
fn a_run_that_was_stopped_early_has_not_failed() {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        tx.add_run(&Run::new("p", "early").status("stopped").runtime(2.0).cutoff(2.0))?;
        tx.add_run(&Run::new("p", "late").status("stopped").runtime(100.0).cutoff(100.0))?;
        tx.add_run(&Run::new("p", "solves").runtime(50.0).cutoff(100.0))
    });
    write.unwrap();
    let summary = export(&database.snapshot().unwrap(), StoreTable::Summary, &Options::new());
    assert_eq!(summary.texts("algorithm").unwrap(), ["late", "solves"]);
    assert_eq!(summary.numbers("value").unwrap(), [1000.0, 50.0]);
}

#[test]
fn a_condition_knows_a_problem_by_its_old_name() {
    let database = planted(3);
    database.write(|tx| tx.rename_problem("p00001", "renamed")).unwrap();
    let store = database.snapshot().unwrap();
    let meeting = |condition| {
        export(&store, StoreTable::Problems, &Options::new().filter(condition)).texts("problem").unwrap()
    };
    assert_eq!(meeting("problem=p00001,p00002"), ["p00002", "renamed"]);
    assert_eq!(meeting("problem!=p00001"), ["p00000", "p00002"]);
}

#[test]
fn an_evaluation_of_next_makes_the_trials_that_next_plans_after_a_failure() {
    const ALGORITHMS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
    let names = Vec::from_iter((0..24).map(|problem| format!("p{problem}")));
    let run = |problem: usize, algorithm: usize| {
        let run = Run::new(&names[problem], ALGORITHMS[algorithm]);
        let scrambled = (problem * problem * (algorithm + 3) + 7 * problem + 11 * algorithm) % 23;
        let has_failed = scrambled.is_multiple_of(3);
        if has_failed { run.status("timeout") } else { run.metric("accuracy", scrambled as f64 / 23.0) }
    };
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for (problem, name) in names.iter().enumerate() {
            tx.add_problem(&Problem::new(name).fold(problem as u32 % 3))?;
            (0..ALGORITHMS.len()).try_for_each(|algorithm| tx.add_run(&run(problem, algorithm)))?;
        }
        Ok(())
    });
    write.unwrap();
    let store = database.snapshot().unwrap();
    let experiment = Experiment::new()
        .methods([whichalgo::Strategy::Next])
        .protocol(Protocol::Folds)
        .keep_predictions(true);
    let evaluated = store.evaluate(&experiment, &Options::new()).unwrap().predictions();
    let [methods, problems, algorithms] =
        ["method", "problem", "algorithm"].map(|column| evaluated.texts(column).unwrap());

    let other_folds = Options::new().filter("fold!=0");
    for problem in (0..names.len()).step_by(3) {
        let is_own = |&row: &usize| methods[row] == "next" && problems[row] == names[problem];
        let rows = Vec::from_iter((0..evaluated.row_count()).filter(is_own));
        let mut trials = Trials::new().steps(1);
        for &row in &rows[..4] {
            let planned = store.next(None, &trials, &other_folds).unwrap().steps.remove(0).algorithm;
            assert_eq!(planned, algorithms[row], "p{problem}");
            let algorithm = ALGORITHMS.iter().position(|name| *name == planned).unwrap();
            trials = trials.known(&run(problem, algorithm));
        }
    }
}
