//! The last ingest against its history: noise, machines and steps.

use whichalgo::history::Basis;
use whichalgo::{Change, ChangeOptions, Direction, Objective, Run, Scope};

use super::{Job, NOTHING, changed, names, scaled, suite};
use crate::support::all_text;

#[test]
fn a_step_is_reported_once_and_is_then_the_level() {
    for count in [1, 3, 12] {
        let mut job = Job::new();
        job.nights(20, &suite(count));
        assert_eq!(job.changed(), NOTHING);
        let slower = scaled(&suite(count), 1.2, |at| at == 0);
        job.night(&slower);
        let report = job.report();
        assert_eq!(changed(&report), ["p00 worse"]);
        let result = &report.results[0];
        assert!((result.before - 1.0).abs() < 0.02 && (result.ratio() - 1.2).abs() < 0.04, "{result:?}");
        assert_eq!(result.since, Some(21));
        for night in 0..12 {
            job.night(&slower);
            assert_eq!(job.changed(), NOTHING, "{count} benchmarks, night {night}");
        }
        job.night(&suite(count));
        assert_eq!(job.changed(), ["p00 better"]);
    }
}

#[test]
fn a_spike_leaves_the_level_as_it_was() {
    let mut job = Job::new();
    job.nights(20, &suite(8));
    job.night(&scaled(&suite(8), 3.0, |at| at == 2));
    assert_eq!(job.changed(), ["p02 worse"]);
    job.night(&suite(8));
    assert_eq!(job.changed(), NOTHING);
    job.nights(9, &suite(8));
    job.night(&scaled(&suite(8), 1.15, |at| at == 2));
    assert_eq!(job.changed(), ["p02 worse"]);
}

#[test]
fn a_benchmark_that_often_spikes_is_reported_once_it_stays_there() {
    let mut job = Job::new();
    let spiking = |factor| scaled(&suite(8), factor, |at| at == 2);
    for _ in 0..2 {
        job.nights(12, &suite(8));
        job.night(&spiking(1.6));
    }
    job.nights(12, &suite(8));
    job.night(&spiking(1.4));
    assert_eq!(job.changed(), NOTHING);
    job.night(&spiking(1.4));
    assert_eq!(job.changed(), ["p02 worse"]);
    assert_eq!(job.report().results[0].since, Some(39));
}

#[test]
fn a_step_too_small_for_one_night_is_told_from_where_it_began() {
    let mut job = Job::new();
    (0..40).for_each(|night| job.exact_night(&[1.0 + 0.012 * (2.4 * f64::from(night)).sin()]));
    let mut reported = Vec::new();
    for night in 0..10 {
        job.exact_night(&[1.027 + 1e-5 * f64::from(night)]);
        let result = job.report().results.remove(0);
        reported.extend(result.since.map(|since| (night > 0, since, result.change)));
    }
    assert_eq!(reported, [(true, 41, Change::Worse)]);
}

#[test]
fn an_exact_result_that_turns_noisy_stops_alarming() {
    let mut job = Job::new();
    (0..20).for_each(|_| job.exact_night(&[1.0]));
    job.nights(6, &[1.0]);
    let mut alarms = 0;
    for _ in 0..12 {
        job.night(&[1.0]);
        alarms += job.changed().len();
    }
    assert!(alarms <= 1, "{alarms}");
    job.night(&[1.3]);
    assert_eq!(job.changed(), ["p00 worse"]);
}

#[test]
fn each_benchmark_is_judged_by_its_own_noise() {
    let mut job = Job::new();
    for _ in 0..30 {
        let times: Vec<f64> = (0..10).map(|at| job.noise(if at < 2 { 0.002 } else { 0.1 })).collect();
        job.exact_night(&times);
    }
    job.exact_night(&[1.04, 1.0, 1.15, 0.85, 1.1, 0.9, 1.05, 0.95, 1.0, 1.0]);
    assert_eq!(job.changed(), ["p00 worse"]);
}

#[test]
fn runners_of_several_kinds_are_taken_out() {
    let mut job = Job::new();
    let other_kind = scaled(&scaled(&suite(12), 1.4, |_| true), 1.25, |at| at % 3 == 0);
    for night in 0..40 {
        let load = job.noise(0.08);
        job.night(&scaled(&if night % 4 == 1 { other_kind.clone() } else { suite(12) }, load, |_| true));
    }
    job.night(&other_kind);
    assert!(!job.report().has(Change::Worse));
    job.night(&scaled(&other_kind, 1.12, |at| at == 4));
    assert_eq!(job.changed(), ["p04 worse"]);
}

#[test]
fn a_shift_of_everything_is_one_finding_on_one_night() {
    let mut job = Job::new();
    job.nights(20, &suite(12));
    let slower = scaled(&scaled(&suite(12), 1.3, |_| true), 1.2, |at| at == 5);
    job.night(&slower);
    let report = job.report();
    assert_eq!(changed(&report), ["p05 worse"]);
    assert!((report.results[0].net_ratio - 1.2).abs() < 0.04);
    let shift = report.shift.unwrap();
    assert!(shift.change == Change::Worse && (shift.ratio - 1.3).abs() < 0.02, "{shift:?}");
    for _ in 0..8 {
        job.night(&slower);
        assert!(!job.report().has(Change::Worse) && !job.report().has(Change::Better));
    }
    assert!(job.report().results.iter().all(|result| (result.ratio() - 1.0).abs() < 0.05));
}

#[test]
fn a_change_of_half_or_most_benchmarks_is_not_taken_for_the_machine() {
    for count in [6, 8] {
        let mut job = Job::new();
        job.nights(20, &suite(12));
        let slower = scaled(&suite(12), 1.2, |at| at < count);
        job.night(&slower);
        assert_eq!(job.changed(), Vec::from_iter(names(count).iter().map(|name| format!("{name} worse"))));
        assert_eq!(job.report().shift, None);
        for _ in 0..3 {
            job.night(&slower);
            assert!(!job.report().has(Change::Worse) && !job.report().has(Change::Better));
        }
    }
}

#[test]
fn any_move_of_a_count_is_a_change_but_not_a_clocks_flicker() {
    let mut job = Job::new();
    (0..20).for_each(|night| job.exact_night(&[1_000_000.0, if night % 7 == 3 { 13.0 } else { 12.0 }, 0.0]));
    job.exact_night(&[1_000_001.0, 13.0, 2.0]);
    let report = job.report();
    assert_eq!(changed(&report), ["p00 worse", "p02 worse"]);
    assert_eq!((report.results[1].before, report.results[1].basis), (1_000_000.0, Some(Basis::Exact)));
    job.exact_night(&[1_000_001.0, 12.0, 0.0]);
    assert_eq!(job.changed(), ["p02 better"]);
}

#[test]
fn a_fall_is_worse_where_higher_is_better() {
    let mut job = Job::new();
    for night in 0..16 {
        let [rate, reward] = if night < 15 { [500.0, -20.0] } else { [400.0, -15.0] };
        let [rate, reward] = [rate, reward].map(|score| score * job.noise(0.01));
        job.write(
            &[
                Run::new("rate", "ours").metric("score", rate),
                Run::new("reward", "ours").metric("score", reward),
            ],
            &[],
        );
    }
    let highest = Scope::new().objective(Objective::new().direction(Direction::Maximize));
    let report = job.ask(&ChangeOptions::new().scope(highest)).unwrap();
    assert_eq!(changed(&report), ["rate worse", "reward better"]);
}

#[test]
fn too_little_history_is_said_and_samples_stand_in_for_it() {
    let mut job = Job::new();
    job.night(&suite(2));
    assert_eq!(job.changed(), ["p00 new", "p01 new"]);
    job.night(&[1.3, 2.0]);
    let report = job.report();
    assert_eq!(changed(&report), NOTHING);
    assert!(all_text(&report.notices).contains("too little history to know the noise of 2 results"));

    let mut job = Job::new();
    for factor in [1.0, 1.15] {
        let mut runs = Vec::new();
        for repetition in 0..10 {
            for (name, noise) in [("quiet", 0.01), ("restless", 0.2)] {
                runs.push(Run::new(name, "ours").repetition(repetition).runtime(factor * job.noise(noise)));
            }
        }
        job.write(&runs, &[]);
    }
    assert_eq!(job.changed(), ["quiet worse"]);
    assert_eq!(job.report().results[0].basis, Some(Basis::Samples));
}

#[test]
fn what_is_new_gone_or_failing_is_reported_once() {
    let mut job = Job::new();
    job.nights(10, &[1.0, 2.0, f64::NAN]);
    job.night(&[1.0, f64::NAN, 3.0]);
    assert_eq!(job.changed(), ["p01 gone", "p02 new"]);
    for expected in [&["p00 worse"][..], &[]] {
        job.write(&[Run::new("p00", "ours").status("crash"), Run::new("p02", "ours").runtime(3.0)], &[]);
        assert_eq!(job.changed(), expected);
    }
    job.night(&[1.0, 2.0, 3.0]);
    assert_eq!(job.changed(), ["p00 better"]);
}

#[test]
fn jobs_that_take_turns_do_not_miss_each_others_results() {
    let mut job = Job::new();
    for _ in 0..12 {
        job.night(&[1.0, f64::NAN]);
        job.night(&[f64::NAN, 2.0]);
    }
    job.night(&[1.3, f64::NAN]);
    assert_eq!(job.changed(), ["p00 worse"]);
    assert_eq!(job.report().results.len(), 1);
}

#[test]
fn a_long_history_is_read_from_its_end_and_through_a_filter() {
    let mut job = Job::new();
    for night in 0..300 {
        let is_main = night % 2 == 0;
        let time = if !is_main {
            5.0
        } else if night < 298 {
            1.0
        } else {
            1.2
        };
        let runs = [0, 1]
            .map(|repetition| Run::new("p", "ours").repetition(repetition).runtime(time * job.noise(0.01)));
        job.write(&runs, &[("branch", if is_main { "main" } else { "other" })]);
    }
    let report = job.ask(&ChangeOptions::new().scope(Scope::new().filter("branch=main"))).unwrap();
    assert_eq!(changed(&report), ["p worse"]);
    assert_eq!(report.after, "ingest 299 (branch=main, commit=c299)");
    assert_eq!(report.before, "the 119 ingests before it");
}
