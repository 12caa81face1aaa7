//! Estimates from a log of lone runs, against the simulation's truth.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use whichalgo::{FeatureValue, Finding, Interval, Log, Options, Problem, Run};

use super::*;
use crate::support::run;

/// The chances depend on the size, so each algorithm's plain mean misleads. `useless` runs on small inputs alone.
fn biased_log(seed: u64) -> Log {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let database = Database::in_memory().unwrap();
    let written = database.write(|tx| {
        (0..600).try_for_each(|request| {
            let size = 10.0 * 100_f64.powf(random.random());
            let chances = if size < 100.0 { [0.2, 0.5, 0.3] } else { [0.7, 0.3, 0.0] };
            let draw: f64 = random.random();
            let chosen = usize::from(draw >= chances[0]) + usize::from(draw >= chances[0] + chances[1]);
            let runtime = seconds(CANDIDATES[chosen], size) * random.random_range(0.7..1.3);
            let name = request.to_string();
            tx.add_problem(&Problem::new(&name).feature("size", size))?;
            tx.add_run(
                &Run::new(&name, CANDIDATES[chosen]).runtime(runtime).choice_probability(chances[chosen]),
            )
        })
    });
    written.unwrap();
    database.snapshot().unwrap().log(&Options::new()).unwrap()
}

fn by_threshold(features: &[FeatureValue<'_>]) -> whichalgo::Result<&'static str> {
    Ok(if matches!(features[0], FeatureValue::Number(..100.0)) { "quadratic" } else { "linear" })
}

#[test]
fn intervals_hold_the_truth_and_an_unsupported_choice_gets_no_verdict() {
    // The integrals of the times over sizes that are uniform in their logarithm.
    let per_log = 1e-6 / 100_f64.ln();
    let (linear, best) = (990.0 * per_log, (49.5 + 900.0) * per_log);
    let holds =
        |interval: Option<Interval>, truth| interval.is_some_and(|it| (it.low..it.high).contains(&truth));
    let mut held = 0;
    for seed in 0..40 {
        let log = biased_log(seed);
        let [_, learned, always_linear, quadratic, useless] = &log.evaluate().estimates[..] else { panic!() };
        assert_eq!((learned.finding, quadratic.finding), (Finding::Better, Finding::Worse));
        assert_eq!(
            (useless.finding, useless.mean, useless.geometric_mean),
            (Finding::Unsupported, None, None)
        );
        assert_eq!((useless.reason, learned.reason), (Some("untried on some inputs"), None));
        held += usize::from(holds(always_linear.mean, linear));
        held += usize::from(holds(log.estimate("threshold", by_threshold).unwrap().mean, best));
        let interval = always_linear.mean.unwrap();
        assert!(interval.high - interval.low < 0.3 * linear);
    }
    assert!(held >= 73, "{held} of 80");
}

#[test]
fn the_command_evaluates_an_autotuners_log_and_reports_its_gain() {
    let folder = tempfile::tempdir().unwrap();
    let [store, page] = ["store", "page.html"].map(|name| folder.path().join(name).display().to_string());
    let settings = settings().default_algorithm("useless");
    serve(&Database::create(&store).unwrap().autotuner("job", &settings).unwrap(), 800, seconds);
    let printed = run(["evaluate", "--log", "--store", &store]).unwrap().out;
    assert!(printed.contains("(logged)") && printed.contains("unsupported"), "{printed}");
    run(["report", "--store", &store, "--out", &page]).unwrap();
    let html = std::fs::read_to_string(page).unwrap();
    assert!(html.contains("Over 800 requests, by its own estimate, the autotuner saved"));
    assert!(html.contains("share of the requests over time"));
}

#[test]
fn a_store_without_a_log_says_what_one_needs() {
    let error = Database::builtin("weka13").unwrap().snapshot().unwrap().log(&Options::new()).unwrap_err();
    assert!(error.to_string().contains("choice_probability"));
}
