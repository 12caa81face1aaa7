//! Held-out figures are not flattered by twins, by picks that cannot be scored, or by stopped runs.

use rand::{RngExt, SeedableRng};
use whichalgo::{
    Database, Experiment, Measure, Method, Options, PortfolioOptions, Problem, Protocol, Result, Run,
    Snapshot, Transaction, Trials,
};

type Random = rand_xoshiro::Xoshiro256PlusPlus;

fn store(problems: usize, mut add: impl FnMut(&mut Transaction<'_>, &str, usize) -> Result<()>) -> Snapshot {
    let database = Database::in_memory().unwrap();
    database.write(|tx| (0..problems).try_for_each(|number| add(tx, &format!("p{number}"), number))).unwrap();
    database.snapshot().unwrap()
}

/// Problems that repeat some sources, whose features say nothing of their scores.
fn copies(problems: usize, sources: usize) -> Snapshot {
    store(problems, |tx, name, number| {
        let mut random = Random::seed_from_u64((number % sources) as u64);
        tx.add_problem(&Problem::new(name).feature("x", random.random()).feature("y", random.random()))?;
        ["a", "b", "c"]
            .iter()
            .try_for_each(|own| tx.add_run(&Run::new(name, own).metric("accuracy", random.random())))
    })
}

fn gap_closed(snapshot: &Snapshot, experiment: Experiment) -> f64 {
    let evaluation = snapshot.evaluate(&experiment.methods([Method::Knn]).ks([1]), &Options::new()).unwrap();
    evaluation.scores[1].get(Measure::GapClosed).unwrap().value
}

#[test]
fn twins_are_held_out_together() {
    let snapshot = copies(200, 40);
    assert!(gap_closed(&snapshot, Experiment::new()) < 0.5);
    for protocol in [Protocol::Loo, Protocol::Kfold, Protocol::Holdout, Protocol::GroupKfold] {
        assert!(gap_closed(&snapshot, Experiment::new().protocol(protocol)) < 0.5, "{protocol}");
    }
}

#[test]
fn twins_that_differ_by_rounding_are_held_out_together() {
    let roundings: [fn(f64) -> f64; 2] = [|value| value * (1.0 + 1e-15), |value| f64::from(value as f32)];
    for rounded in roundings {
        let snapshot = store(120, |tx, name, number| {
            let mut random = Random::seed_from_u64(number as u64 / 2);
            let [x, y] = [random.random(), random.random()]
                .map(|own| if number % 2 == 0 { own } else { rounded(own) });
            tx.add_problem(&Problem::new(name).feature("x", x).feature("y", y))?;
            ["a", "b", "c"]
                .iter()
                .try_for_each(|own| tx.add_run(&Run::new(name, own).metric("accuracy", random.random())))
        });
        assert!(gap_closed(&snapshot, Experiment::new()) < 0.5);
    }
}

#[test]
fn timestamps_seconds_apart_are_no_twins() {
    let snapshot = store(180, |tx, name, number| {
        let (hour, second) = (number / 3, number % 3);
        tx.add_problem(&Problem::new(name).feature("time", 1.7e9 + (3600 * hour + second) as f64))?;
        tx.add_run(&Run::new(name, "a").metric("accuracy", (hour % 2) as f64))?;
        tx.add_run(&Run::new(name, "b").metric("accuracy", 0.5))
    });
    assert_eq!(gap_closed(&snapshot, Experiment::new()), 1.0);
}

#[test]
fn auto_is_not_rewarded_for_looking_twins_up() {
    let snapshot = copies(200, 40);
    let selector = snapshot.selector(&whichalgo::SelectorOptions::new(), &Options::new()).unwrap();
    let pick =
        |step: i32| selector.pick(&[f64::from(step % 10) / 10.0, f64::from(step / 10) / 10.0]).unwrap();
    assert!((0..100).all(|step| pick(step).algorithm == pick(0).algorithm));
}

#[test]
fn a_few_kinds_of_problems_are_no_twins() {
    assert_eq!(gap_closed(&copies(80, 4), Experiment::new()), 1.0);
}

#[test]
fn a_method_whose_picks_mostly_never_ran_wins_nothing() {
    let mut random = Random::seed_from_u64(0);
    let snapshot = store(300, |tx, name, number| {
        let x: f64 = random.random();
        tx.add_problem(&Problem::new(name).feature("x", x))?;
        for (algorithm, score) in [("a", x / 2.0), ("b", 0.5 - x / 2.0), ("c", 0.01)] {
            tx.add_run(&Run::new(name, algorithm).metric("accuracy", score))?;
        }
        if number % 4 == 0 {
            tx.add_run(&Run::new(name, "seldom").metric("accuracy", 0.9))?;
        }
        Ok(())
    });
    let evaluation = snapshot.evaluate(&Experiment::new().methods([Method::Knn]), &Options::new()).unwrap();
    let knn = &evaluation.scores[1];
    assert!(knn.get(Measure::KnownPicks).unwrap().value < 0.5);
    assert!(knn.minus(&evaluation.scores[0], Measure::Spearman).unwrap().low > 0.0);
    assert_eq!(evaluation.verdict(knn, Measure::Spearman), None);
    assert!(evaluation.notices.iter().all(|notice| !notice.to_string().contains("beats baseline")));
    assert!(evaluation.compare(&[Measure::Spearman]).unwrap().numbers("p_value").unwrap()[0].is_nan());
}

#[test]
fn a_stopped_pick_counts_as_the_longer_runs_do() {
    let snapshot = store(40, |tx, name, number| {
        let fast = Run::new(name, "fast").cutoff(100.0);
        tx.add_run(&match number % 10 {
            0 => fast.runtime(20.0),
            1 | 2 => fast.runtime(10.0).status("stopped"),
            _ => fast.runtime(1.0),
        })?;
        tx.add_run(&Run::new(name, "slow").runtime(50.0).cutoff(100.0))
    });
    let experiment = Experiment::new().methods([whichalgo::Strategy::Schedule]);
    for score in snapshot.evaluate(&experiment, &Options::new()).unwrap().scores {
        let figure = |measure| score.get(measure).unwrap().value;
        assert!((figure(Measure::Value) - (0.7 * 1.0 + 0.3 * 20.0)).abs() < 1e-9, "{score:?}");
        assert_eq!(figure(Measure::KnownPicks), 0.8);
    }
}

#[test]
fn a_stopped_trial_is_no_failure() {
    // Where `probe` does badly, `rescue` is best.
    let snapshot = store(60, |tx, name, number| {
        let seconds = if number % 4 == 0 { [90.0, 1.0, 50.0] } else { [5.0, 50.0, 1.0] };
        let mut runs = ["probe", "rescue", "usual"].into_iter().zip(seconds);
        runs.try_for_each(|(algorithm, seconds)| tx.add_run(&Run::new(name, algorithm).runtime(seconds)))
    });
    let next_after = |status| {
        let trials = Trials::new().known(&Run::new("new", "probe").runtime(0.5).status(status));
        let plan = snapshot.next(None, &trials, &Options::new()).unwrap();
        plan.steps.into_iter().map(|step| step.algorithm).collect::<Vec<_>>()
    };
    assert_eq!(next_after("crash"), ["rescue", "usual"]);
    assert_eq!(next_after("stopped"), ["usual", "rescue"]);
}

#[test]
fn the_only_solver_of_a_problem_is_worth_something_without_a_cutoff() {
    let snapshot = store(2, |tx, name, number| {
        let quick = Run::new(name, "quick");
        tx.add_run(&if number == 0 { quick.runtime(1.0) } else { quick.runtime(60.0).status("timeout") })?;
        tx.add_run(&Run::new(name, "sure").runtime(10.0))
    });
    let portfolio = snapshot.portfolio(&PortfolioOptions::new().size(1)).unwrap();
    assert_eq!(portfolio.contributions[0].algorithm, "sure");
    let all = snapshot.portfolio(&PortfolioOptions::new()).unwrap().contributions;
    assert_eq!([all[0].marginal, all[1].alone], [(600.0 - 10.0) / 2.0, (600.0 + 1.0) / 2.0]);
}
