//! No method advises an algorithm where the features say that it never ran.

use rand::{RngExt, SeedableRng};
use whichalgo::{
    Action, Database, Experiment, Measure, Method, Options, Problem, Protocol, Queries, Run, ScheduleOptions,
    SelectorOptions, Snapshot, Transaction, Trials,
};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// An algorithm's seconds on a problem with the features `m` and `n`, if it runs there.
type Timing = fn(&str, [f64; 2], &mut Random) -> Option<f64>;

const KERNELS: [&str; 4] = ["big", "generic", "small", "small_too"];

fn store(problems: usize, timing: Timing) -> Snapshot {
    let mut random = Random::seed_from_u64(1);
    let database = Database::in_memory().unwrap();
    let fill = |tx: &mut Transaction<'_>| {
        for number in 0..problems {
            let name = format!("p{number}");
            let [m, n] = [(); 2].map(|()| random.random_range(1.0..100.0));
            tx.add_problem(&Problem::new(&name).feature("m", m).feature("n", n))?;
            for kernel in KERNELS {
                if let Some(seconds) = timing(kernel, [m, n], &mut random) {
                    tx.add_run(&Run::new(&name, kernel).runtime(seconds).cutoff(100.0))?;
                }
            }
        }
        Ok(())
    };
    database.write(fill).unwrap();
    database.snapshot().unwrap()
}

fn specialists(kernel: &str, [m, _]: [f64; 2], _: &mut Random) -> Option<f64> {
    match kernel {
        "generic" => Some(40.0),
        "big" => (m > 50.0).then_some(20.0),
        "small" => (m <= 50.0).then_some(2.0),
        _ => (m <= 50.0).then_some(3.0),
    }
}

fn query(m: f64) -> Queries {
    Queries::one("new", [("m", m), ("n", 50.0)]).unwrap()
}

fn pick(snapshot: &Snapshot, method: Method, m: f64) -> String {
    let advice = snapshot.recommend(&query(m), &Options::new().method(method)).unwrap();
    advice.answers[0].pick().unwrap().algorithm.clone()
}

fn predicting_methods() -> impl Iterator<Item = Method> {
    Method::ALL.iter().copied()
}

fn runs_at(kernel: &str, m: f64) -> bool {
    specialists(kernel, [m, 0.0], &mut Random::seed_from_u64(0)).is_some()
}

#[test]
fn every_method_advises_only_what_ran_on_that_side() {
    let snapshot = store(80, specialists);
    for method in predicting_methods() {
        for (m, best) in [(10.0, "small"), (90.0, "big")] {
            assert_eq!(pick(&snapshot, method, m), best, "{method}");
            let advice = snapshot.recommend(&query(m), &Options::new().method(method)).unwrap();
            assert!(advice.answers[0].recommended().all(|own| runs_at(&own.algorithm, m)), "{method}");
        }
    }
}

#[test]
fn trials_schedules_and_exploration_keep_to_what_ran() {
    let snapshot = store(80, specialists);
    let selector = snapshot.selector(&SelectorOptions::new().explore(1.0), &Options::new()).unwrap();
    let scheduler = snapshot.scheduler(&ScheduleOptions::new(), &Options::new()).unwrap();
    for (m, count) in [(10.0, 3), (90.0, 2)] {
        let plan = snapshot.next(Some(&query(m)), &Trials::new(), &Options::new()).unwrap();
        assert_eq!(plan.steps.len(), count);
        assert!(plan.steps.iter().all(|step| runs_at(&step.algorithm, m)));

        for _ in 0..50 {
            let choice = selector.pick(&[m, 50.0]).unwrap();
            assert!(runs_at(choice.algorithm, m));
            assert_eq!(choice.probability, 1.0 / count as f64);
        }

        let rest = scheduler.rest(&[m, 50.0]).unwrap();
        let mut runs = scheduler.opening().iter().chain(&rest).filter(|step| step.action == Action::Run);
        assert!(runs.all(|step| runs_at(&step.name, m)));
        assert!(rest.iter().any(|step| step.name != "generic"));
    }
}

#[test]
fn a_fallback_that_ran_alone_shows_where_the_others_cannot() {
    let only_small: Timing =
        |kernel, features, random| specialists(kernel, features, random).filter(|_| kernel != "big");
    let snapshot = store(80, only_small);
    for method in [Method::Auto, Method::Baseline, Method::Knn] {
        assert_eq!([10.0, 90.0].map(|m| pick(&snapshot, method, m)), ["small", "generic"], "{method}");
    }
}

#[test]
fn runs_missing_at_random_and_lone_runs_exclude_nothing() {
    let at_random: Timing =
        |kernel, _, random| random.random_bool(if kernel == "big" { 0.2 } else { 0.7 }).then_some(1.0);
    let chosen_by_size: Timing = |kernel, [m, _], _| (kernel == KERNELS[m as usize / 25]).then_some(1.0);
    for timing in [at_random, chosen_by_size] {
        let settings = SelectorOptions::new().explore(1.0);
        let selector =
            store(200, timing).selector(&settings, &Options::new().method(Method::Baseline)).unwrap();
        for step in 0..400 {
            let features = [f64::from(step % 20) * 5.0, f64::from(step / 20) * 5.0];
            assert_eq!(selector.pick(&features).unwrap().probability, 0.25);
        }
    }
}

#[test]
fn held_out_picks_can_run_also_where_runs_are_lost() {
    let with_losses: Timing = |kernel, features, random| {
        specialists(kernel, features, random).filter(|_| kernel != "small_too" || random.random_bool(0.6))
    };
    let snapshot = store(200, with_losses);
    for protocol in [Protocol::Loo, Protocol::Kfold] {
        let experiment = Experiment::new().methods([Method::Knn, Method::MlKnn]).protocol(protocol);
        for score in snapshot.evaluate(&experiment, &Options::new()).unwrap().scores {
            assert!(score.get(Measure::KnownPicks).unwrap().value > 0.99, "{score:?}");
        }
    }
}

#[test]
fn a_held_out_problem_does_not_tell_what_ran_on_it() {
    // Without the largest problem on which `small` ran, nothing says that it runs there.
    let snapshot = store(80, specialists);
    let experiment =
        Experiment::new().methods([Method::Baseline]).protocol(Protocol::Loo).keep_predictions(true);
    let predictions = snapshot.evaluate(&experiment, &Options::new()).unwrap().predictions();
    let algorithms = predictions.texts("algorithm").unwrap();
    let ranks = predictions.numbers("rank").unwrap();
    let generic_first = (0..ranks.len()).filter(|&row| algorithms[row] == "generic" && ranks[row] == 1.0);
    assert_eq!(generic_first.count(), 2, "the problems on either side of the border");
}

#[test]
fn a_large_store_knows_where_its_algorithms_ran() {
    let snapshot = store(10_100, specialists);
    for method in [Method::Baseline, Method::Knn] {
        assert_eq!([10.0, 90.0].map(|m| pick(&snapshot, method, m)), ["small", "big"], "{method}");
    }
}

#[test]
fn a_kernel_is_advised_only_for_multiples_of_its_tile() {
    for (tile, step, stated) in [(8, 4, false), (8, 1, false), (3, 1, false), (6, 1, false), (8, 4, true)] {
        let database = Database::in_memory().unwrap();
        let add = |tx: &mut Transaction<'_>, m: u32| {
            let name = format!("p{m}");
            tx.add_problem(&Problem::new(&name).feature("m", f64::from(m)).feature("n", 50.0))?;
            tx.add_run(&Run::new(&name, "plain").runtime(3.0))?;
            tx.add_run(&Run::new(&name, "unrolled").runtime(2.0))?;
            match m % tile {
                0 => tx.add_run(&Run::new(&name, "tiled").runtime(1.0)),
                _ if stated => tx.add_run(&Run::new(&name, "tiled").status("inapplicable")),
                _ => Ok(()),
            }
        };
        database.write(|tx| (1..=100).try_for_each(|number| add(tx, number * step))).unwrap();
        let snapshot = database.snapshot().unwrap();
        for method in [Method::Auto, Method::Baseline, Method::Knn] {
            let picks = [96.0, 100.0, 101.0, 96.5, 1200.0].map(|m| pick(&snapshot, method, m));
            let expected = ["tiled", "unrolled", "unrolled", "unrolled", "tiled"];
            assert_eq!(picks, expected, "{method}, tile {tile}, step {step}");
        }
    }
}

#[test]
fn runs_missing_at_random_show_no_rule_of_divisibility() {
    for seed in 0..10 {
        let mut random = Random::seed_from_u64(seed);
        let database = Database::in_memory().unwrap();
        let mut add = |tx: &mut Transaction<'_>, m: u32| {
            let name = format!("p{m}");
            tx.add_problem(&Problem::new(&name).feature("m", f64::from(m)))?;
            let mut ran = KERNELS.iter().filter(|_| random.random_bool(0.6));
            ran.try_for_each(|kernel| tx.add_run(&Run::new(&name, kernel).runtime(1.0)))
        };
        database.write(|tx| (1..=120).try_for_each(|m| add(tx, m))).unwrap();
        let settings = SelectorOptions::new().explore(1.0);
        let options = Options::new().method(Method::Baseline);
        let selector = database.snapshot().unwrap().selector(&settings, &options).unwrap();
        assert!((1..=256).all(|m| selector.pick(&[f64::from(m)]).unwrap().probability == 0.25), "{seed}");
    }
}
