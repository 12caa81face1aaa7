//! What it picks, as outcomes come in.

use super::*;

#[test]
fn it_learns_which_algorithm_suits_which_input_and_explores_ever_less() {
    let tuner = in_memory(&settings());
    let served = serve(&tuner, 5000, seconds);
    assert!(slowdown(&served[1500..2000]) < 1.03, "{}", slowdown(&served[1500..2000]));
    let explored = |served: &[Served]| served.iter().filter(|it| it.explored).count();
    assert!(2 * explored(&served[4000..]) < explored(&served[..1000]));

    let saved: f64 =
        served.iter().map(|it| seconds("linear", it.size) - seconds(&it.algorithm, it.size)).sum();
    let status = tuner.status();
    assert!((status.saved - saved).abs() < 0.03 * status.total, "{status:?} against {saved}");
}

#[test]
fn a_replay_is_repeatable_and_follows_the_seed() {
    let picks = |seed| {
        Vec::from_iter(
            serve(&in_memory(&settings().seed(seed)), 300, seconds).into_iter().map(|it| it.algorithm),
        )
    };
    assert_eq!(picks(1), picks(1));
    assert_ne!(picks(1), picks(2));
}

#[test]
fn exploration_keeps_to_its_budget_and_starts_on_cheap_inputs() {
    let served = serve(&in_memory(&settings().budget(0.02)), 2000, seconds);
    let time = |it: &Served| seconds(&it.algorithm, it.size);
    let loss = |it: &Served| time(it) - seconds("linear", it.size).min(seconds("quadratic", it.size));
    let lost: f64 = served.iter().filter(|it| it.explored).map(loss).sum();
    assert!(lost > 0.0 && lost < 0.02 * served.iter().map(time).sum::<f64>());
    let early: Vec<&Served> = served[..200].iter().filter(|it| it.explored).collect();
    assert!(2 * early.iter().filter(|it| it.size < 100.0).count() > early.len());
}

#[test]
fn without_a_budget_the_default_serves() {
    let served = serve(&in_memory(&settings().default_algorithm("useless").budget(0.0)), 300, seconds);
    assert_eq!(share(&served, "useless"), 1.0);
}

#[test]
fn a_favourite_that_slows_down_loses_its_place_and_can_win_it_back() {
    let usual = |algorithm: &str, size: f64| size * if algorithm == "linear" { 1e-6 } else { 2e-6 };
    let slowed =
        |algorithm: &str, size| usual(algorithm, size) * if algorithm == "linear" { 5.0 } else { 1.0 };
    let tuner = in_memory(&settings());
    assert!(share(&serve(&tuner, 3000, usual)[2500..], "linear") > 0.9);
    assert_eq!(tuner.status().changes, 0);
    assert!(share(&serve(&tuner, 500, slowed)[200..], "linear") < 0.1);
    assert_eq!(tuner.status().changes, 1);
    assert!(share(&serve(&tuner, 5000, usual)[4500..], "linear") > 0.8);
}

#[test]
fn failures_count_against_an_algorithm_where_they_happen() {
    let fails_when_large = |algorithm: &str, size: f64| match algorithm {
        "quadratic" if size > 100.0 => f64::NAN,
        "quadratic" => 1e-7 * size,
        _ => seconds(algorithm, size),
    };
    let served = serve(&in_memory(&settings()), 2000, fails_when_large);
    let (large, small): (Vec<Served>, Vec<Served>) =
        served.into_iter().skip(1000).partition(|it| it.size > 100.0);
    assert!(share(&large, "quadratic") < 0.05 && share(&small, "quadratic") > 0.8);
}

#[test]
fn a_default_that_always_fails_and_a_favourite_that_begins_to_are_dropped() {
    let broken =
        |algorithm: &str, size| if algorithm == "linear" { f64::NAN } else { seconds(algorithm, size) };
    assert!(share(&serve(&in_memory(&settings()), 300, broken)[100..], "linear") < 0.05);
    let tuner = in_memory(&settings());
    serve(&tuner, 2000, seconds);
    assert!(share(&serve(&tuner, 500, broken)[200..], "linear") < 0.05);
}

#[test]
fn it_tunes_a_score_by_a_category() {
    let tuner = in_memory(&settings().features(["language"]).metric("accuracy"));
    let mut right = 0;
    for request in 0..1500 {
        let best = request % 3;
        let pick = tuner.pick(&[["Welsh", "Basque", "Maltese"][best]]).unwrap();
        let is_best = pick.position == best;
        right += usize::from(is_best && request >= 1000);
        tuner.report(pick, Feedback::new().score(if is_best { 0.9 } else { 0.7 })).unwrap();
    }
    assert!(right > 475, "{right}");
}

#[test]
fn a_default_with_a_constant_score_does_not_end_the_search() {
    for seed in 0..6 {
        let tuner = in_memory(&settings().metric("accuracy").seed(seed));
        let mut found = 0;
        for request in 0..1500 {
            let size = size(request);
            let pick = tuner.pick(&[size]).unwrap();
            let score = [0.7, if size > 200.0 { 0.9 } else { 0.5 }, 0.4][pick.position];
            found += usize::from(request >= 1000 && score > 0.8);
            tuner.report(pick, Feedback::new().score(score)).unwrap();
        }
        // 175 of those requests are large.
        assert!(found > 140, "seed {seed}: {found}");
    }
}
