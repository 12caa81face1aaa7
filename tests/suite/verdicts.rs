//! No verdict is false: noise wins nothing, and figures mean what they say.

use rand::{RngExt, SeedableRng};
use whichalgo::{Database, Experiment, Measure, Method, Options, Problem, Run, Snapshot, Verdict};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug)]
struct Shape {
    groups: usize,
    group_size: usize,
    algorithms: usize,
}

/// Features and scores that have nothing to do with each other, though both are alike within a group.
fn noise(shape: Shape, seed: u64) -> Snapshot {
    let mut random = Random::seed_from_u64(seed);
    let mut draw = |count: usize| -> Vec<f64> { (0..count).map(|_| random.random()).collect() };
    let database = Database::in_memory().unwrap();
    let fill = |tx: &mut whichalgo::Transaction<'_>| {
        for group in 0..shape.groups {
            let shared = draw(2 + shape.algorithms);
            for member in 0..shape.group_size {
                let name = format!("p{group}-{member}");
                let own: Vec<f64> = draw(shared.len()).iter().zip(&shared).map(|(a, b)| a + b).collect();
                let problem = Problem::new(&name).feature("x", own[0]).feature("y", own[1]);
                tx.add_problem(&problem.group(&format!("g{group}")))?;
                for (algorithm, &score) in own[2..].iter().enumerate() {
                    tx.add_run(&Run::new(&name, &format!("a{algorithm}")).metric("accuracy", score / 2.0))?;
                }
            }
        }
        Ok(())
    };
    database.write(fill).unwrap();
    database.snapshot().unwrap()
}

fn knn() -> Options {
    Options::new().method(Method::Knn)
}

/// Whether the notices, `compare`, and the interval of `gap_closed` claim a win.
fn claims(snapshot: &Snapshot) -> [bool; 3] {
    let experiment = Experiment::new().methods([Method::Knn, Method::MlKnn]);
    let evaluation = snapshot.evaluate(&experiment, &Options::new()).unwrap();
    let tests = evaluation.compare(&[]).unwrap();
    let against = tests.texts("against").unwrap();
    let measures = tests.texts("measure").unwrap();
    let differences = tests.numbers("difference").unwrap();
    let p_values = tests.numbers("p_value").unwrap();
    let is_win = |row: usize| {
        let is_loss = ["regret", "hamming_loss"].contains(&measures[row].as_str());
        against[row] == "baseline" && p_values[row] < 0.05 && (differences[row] < 0.0) == is_loss
    };
    [
        evaluation.notices.iter().any(|notice| notice.contains("beats baseline")),
        (0..tests.row_count()).any(is_win),
        evaluation.scores[1].get(Measure::GapClosed).is_some_and(|gap| gap.low > 0.0),
    ]
}

#[test]
fn noise_wins_in_at_most_one_seed_of_twenty() {
    let seeds = if std::env::var_os("WHICHALGO_FULL").is_some() { 400 } else { 40 };
    for (groups, group_size) in [(1, 30), (2, 15), (5, 6), (6, 5), (30, 1), (30, 3)] {
        for algorithms in [2, 5] {
            let shape = Shape { groups, group_size, algorithms };
            let mut wins = [0; 3];
            for seed in 0..if groups < 6 { 4 } else { seeds } {
                let claimed = claims(&noise(shape, seed));
                wins.iter_mut().zip(claimed).for_each(|(count, is_win)| *count += u64::from(is_win));
            }
            println!("{shape:?}: {wins:?}");
            let allowed = if groups < 6 { 0 } else { seeds / 20 };
            assert!(wins.iter().all(|&count| count <= allowed), "{shape:?}: {wins:?} of {seeds}");
        }
    }
}

#[test]
fn too_few_groups_give_no_verdict_and_no_interval() {
    for groups in [1, 2, 5] {
        let snapshot = noise(Shape { groups, group_size: 12, algorithms: 3 }, 1);
        let evaluation = snapshot.evaluate(&Experiment::new(), &knn()).unwrap();
        assert!(evaluation.notices.iter().any(|notice| notice.contains("no verdict")));
        let table = evaluation.to_table();
        assert!(table.numbers("regret").unwrap().iter().all(|regret| regret.is_finite()));
        assert!(table.numbers("regret_low").unwrap().iter().all(|end| end.is_nan()));
        assert!(evaluation.compare(&[]).unwrap().numbers("p_value").unwrap().iter().all(|p| p.is_nan()));
        #[cfg(feature = "report")]
        assert!(snapshot.report(None, &knn()).unwrap().verdict.contains("no verdict"));
    }
}

/// Forty problems on which `left` wins where `x` is low, and `right` elsewhere. Each has a feature cost.
fn two_sided(metric: &str, good: f64, bad: f64) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let add = |tx: &mut whichalgo::Transaction<'_>, number: u32| {
        let name = format!("p{number:02}");
        let [left, right] = if number < 24 { [good, bad] } else { [bad, good] };
        let x = f64::from(number + if number < 24 { 0 } else { 100 });
        tx.add_problem(&Problem::new(&name).feature("x", x).feature_cost(2.0))?;
        tx.add_run(&Run::new(&name, "left").metric(metric, left))?;
        tx.add_run(&Run::new(&name, "right").metric(metric, right))
    };
    database.write(|tx| (0..40).try_for_each(|number| add(tx, number))).unwrap();
    database.snapshot().unwrap()
}

#[test]
fn scores_near_the_largest_float_give_finite_figures() {
    let snapshot = two_sided("score", 1.6e308, -1.6e308);
    let options = knn().k(3);
    let evaluation = snapshot.evaluate(&Experiment::new(), &options).unwrap();
    let regret = evaluation.scores[0].get(Measure::Regret).unwrap();
    // Twice 1.6e308, on 16 of the 40.
    assert!((regret.value / 1.28e308 - 1.0).abs() < 1e-12);
    assert!(0.0 < regret.low && regret.low < regret.value && regret.high.is_finite());
    assert_eq!(evaluation.scores[1].get(Measure::GapClosed).unwrap().value, 1.0);
    assert_eq!(evaluation.verdict(&evaluation.scores[1], Measure::Regret), Some(Verdict::Better));
    #[cfg(feature = "report")]
    {
        let html = snapshot.report(None, &options).unwrap().html;
        assert!(["NaN", ">inf", "−inf", " inf<"].iter().all(|overflow| !html.contains(overflow)));
    }
}

#[test]
fn feature_costs_are_charged_only_to_seconds() {
    let charged = |metric: &str| {
        let experiment = Experiment::new().charge_feature_costs(true);
        two_sided(metric, 0.1, 0.9).evaluate(&experiment, &knn().k(3))
    };
    assert!(charged("error").unwrap_err().to_string().contains("cannot be charged"));
    let scores = charged("solve_time").unwrap().scores;
    for measure in [Measure::Regret, Measure::RegretAt3] {
        assert!((scores[1].get(measure).unwrap().value - 2.0).abs() < 1e-12);
    }
}

#[test]
fn a_difference_counts_only_the_problems_that_both_methods_know() {
    // `special` is never better than `usual`. It wins the vote by its name where both are close to the best,
    // and never ran on the far problems on which `usual` loses much.
    let database = Database::in_memory().unwrap();
    let add = |tx: &mut whichalgo::Transaction<'_>, number: u32| {
        let name = format!("p{number:02}");
        let is_hard = number.is_multiple_of(4);
        tx.add_problem(&Problem::new(&name).feature("x", number.into()))?;
        tx.add_run(&Run::new(&name, "usual").metric("accuracy", if is_hard { 0.5 } else { 0.9 }))?;
        tx.add_run(&Run::new(&name, "weak").metric("accuracy", if is_hard { 0.6 } else { 0.1 }))?;
        if is_hard { Ok(()) } else { tx.add_run(&Run::new(&name, "special").metric("accuracy", 0.9)) }
    };
    database.write(|tx| (0..60).try_for_each(|number| add(tx, number))).unwrap();
    let evaluation = database.snapshot().unwrap().evaluate(&Experiment::new(), &knn()).unwrap();
    let [baseline, method] = &evaluation.scores[..] else { panic!("two scores") };
    assert_eq!(method.minus(baseline, Measure::Regret).unwrap().value, 0.0);
}

#[cfg(feature = "cli")]
#[test]
fn a_flag_without_effect_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let cases = [
        ("evaluate --method art -k 5", "-k"),
        ("evaluate --method knn --trees 5", "--trees"),
        ("evaluate --method next --meta-rules pmr", "--meta-rules"),
        ("evaluate --method knn --protocol loo --splits 3", "--splits"),
        ("evaluate --method baseline --families tree", "--families"),
        ("compare --method auto --scale standard", "--scale"),
        ("report -k 5 --out", "-k"),
        ("report --method knn --trees 5 --out", "--trees"),
        ("study --time-weight 0.1", "--time-weight"),
        ("study --table sweep --out", "--table"),
    ];
    for (arguments, flag) in cases {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_whichalgo"));
        command.args(arguments.split(' ')).args(arguments.ends_with("--out").then_some(&page));
        let output = command.args(["--store", "builtin:weka13"]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(&format!("{flag} has no effect")), "{message}");
    }
}
