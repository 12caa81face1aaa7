//! The request path: its checks, its failures, and threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use whichalgo::FeatureValue;

use super::*;

fn refusal<T: std::fmt::Debug>(result: whichalgo::Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn money_that_may_be_earned_needs_a_direction() {
    let start = |metric: &str| Database::in_memory().unwrap().autotuner("job", &settings().metric(metric));
    assert!(refusal(start("revenue_usd")).contains("revenue_usd"));
    assert!(start("price").is_ok());
}

#[test]
fn bad_settings_are_refused_at_the_start() {
    let start =
        |settings: AutotunerOptions| refusal(Database::in_memory().unwrap().autotuner("job", &settings));
    assert!(start(AutotunerOptions::new()).contains("nothing to choose among"));
    assert!(start(settings().candidates(["a", "a"])).contains("\"a\" twice"));
    assert!(start(settings().candidates(["a", " "])).contains("has no name"));
    assert!(start(settings().default_algorithm("other")).contains("\"other\" is no candidate"));
    assert!(start(settings().budget(f64::NAN)).contains("share from 0 to 1"));
    assert!(start(settings().features((0..33).map(|at| format!("f{at}")))).contains("at most 32"));
}

#[test]
fn bad_requests_and_reports_are_refused() {
    let tuner = in_memory(&settings());
    let pick = || tuner.pick(&[1.0]).unwrap();
    assert!(refusal(tuner.report(pick(), Feedback::new().runtime(-1.0))).contains("0 or more"));
    assert!(refusal(tuner.report(pick(), Feedback::new())).contains("no runtime"));
    assert!(refusal(in_memory(&settings()).report(pick(), Duration::ZERO)).contains("another autotuner"));
    assert!(refusal(tuner.pick(&[1.0, 2.0])).contains("2 values for 1 features"));
    assert!(refusal(tuner.pick(&[f64::INFINITY])).contains("infinite"));
    assert!(refusal(tuner.pick(&["large"])).contains("holds numbers"));
    assert!(refusal(tuner.among(["linear", "other"])).contains("\"other\", which is no candidate"));
    assert!(refusal(tuner.among([""; 0])).contains("names no candidate"));
}

#[test]
fn text_may_join_the_booleans_of_a_feature() {
    let tuner = in_memory(&settings().features(["tf32"]));
    for value in [true.into(), FeatureValue::Category("not float"), 0.0.into()] {
        tuner.run(&[value], |_| ()).unwrap();
    }
    tuner.flush().unwrap();
    assert_eq!(tuner.status().stored, 3);
    assert!(refusal(tuner.pick(&[2.0])).contains("holds categories"));
}

#[test]
fn a_request_allocates_nothing() {
    let tuner = in_memory(&settings().features(["size", "dtype"]).background(true));
    let serve = |request: usize| {
        let features = [size(request).into(), FeatureValue::Category("int8")];
        tuner.run(&features, |_| ()).unwrap();
        let pick = tuner.among(["linear", "quadratic"]).unwrap().pick(&features).unwrap();
        tuner.report(pick, Duration::from_micros(5)).unwrap();
    };
    assert!(allocation_counter::measure(|| serve(0)).count_total > 0, "a new category is copied");
    assert_eq!(allocation_counter::measure(|| (1..500).for_each(serve)).count_total, 0);
}

#[test]
fn odd_values_do_no_harm() {
    let tuner = in_memory(&settings().features(["size", "constant", "never"]));
    for request in 0..400 {
        let size = [0.0, -5.0, f64::NAN, f64::MAX, 1e-300, 7.0][request % 6];
        let pick = tuner.pick(&[size.into(), true.into(), FeatureValue::UNKNOWN]).unwrap();
        assert!(pick.probability > 0.0 && pick.probability <= 1.0, "{pick:?}");
        tuner.report(pick, Feedback::new().runtime([0.0, 1e30, 1.0, 1e-12, 2.0][request % 5])).unwrap();
    }
    tuner.flush().unwrap();
    assert_eq!(tuner.status().stored, 400);
}

#[test]
fn picks_keep_to_those_offered_at_their_stated_probabilities() {
    let tuner = in_memory(&settings());
    serve(&tuner, 40, |_, size| size);
    let narrowed = tuner.among(["quadratic", "useless"]).unwrap();
    let picks: Vec<_> = (0..20_000).map(|_| narrowed.pick(&[12.0]).unwrap()).collect();
    assert!(picks.iter().all(|pick| pick.algorithm != "linear"));
    let rival = picks.iter().find(|pick| pick.explored).unwrap();
    let count = picks.iter().filter(|pick| pick.algorithm == rival.algorithm).count();
    assert!((count as f64 / 20_000.0 - rival.probability).abs() < 0.015);
}

#[test]
fn a_panic_or_an_error_reaches_the_caller_and_counts() {
    let tuner = in_memory(&settings());
    assert!(catch_unwind(AssertUnwindSafe(|| tuner.run(&[1.0], |_| panic!("as meant")))).is_err());
    assert_eq!(tuner.try_run(&[1.0], |_| Err::<(), _>("broken")).unwrap(), Err("broken"));
    assert_eq!(tuner.run(&[1.0], str::len).unwrap(), "linear".len());
    assert_eq!(tuner.status().failures, 2);
}

#[test]
fn threads_share_one_that_learns_in_the_background() {
    let tuner = in_memory(&settings().background(true));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| serve(&tuner, 200, seconds)))));
    tuner.flush().unwrap();
    assert_eq!((tuner.status().requests, tuner.status().stored), (800, 800));
    let has_learned = |_| {
        std::thread::sleep(Duration::from_millis(20));
        slowdown(&serve(&tuner, 50, seconds)) < 1.05
    };
    assert!((0..2000).any(has_learned));
}
