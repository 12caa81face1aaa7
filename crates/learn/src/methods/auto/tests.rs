use rand::RngExt;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::{Random, seeded};

use super::*;
use crate::Relative;

const NAN: f64 = f64::NAN;

fn problems(count: usize, seed: u64, values: impl Fn(usize, &[f64], &mut Random) -> Vec<f64>) -> TrainingSet {
    let mut random = seeded(seed, 7);
    let features = Matrix::new(count, 4, (0..4 * count).map(|_| random.random()).collect());
    let values: Vec<Vec<f64>> =
        features.rows().enumerate().map(|(row, x)| values(row, x, &mut random)).collect();
    TrainingSet::from_values(features, Matrix::from_rows(values[0].len(), values), false)
}

/// The second feature decides between the first two algorithms, and the third is never best by much.
fn planted(features: &[f64], random: &mut Random) -> Vec<f64> {
    [features[1], 1.0 - features[1], 0.7]
        .iter()
        .map(|cost| 10.0 + cost + 0.2 * random.random::<f64>())
        .collect()
}

fn only(kept: usize, values: Vec<f64>) -> Vec<f64> {
    values
        .into_iter()
        .enumerate()
        .map(|(algorithm, value)| if algorithm == kept { value } else { NAN })
        .collect()
}

fn fit(training: &TrainingSet) -> Auto {
    Auto::fit(training, &Settings { trees: Some(50), ..Settings::default() }, &Control::new()).unwrap()
}

fn picks(model: &Auto) -> [usize; 2] {
    [0.1, 0.9].map(|decisive| model.pick(&[0.5, decisive, 0.5, 0.5]))
}

fn falls_back(model: &Auto) -> bool {
    model.notices().iter().any(|notice| notice.text().contains("falls back on the baseline"))
}

/// What holds of every answer.
fn assert_sound(model: &Auto, features: &[f64]) -> Prediction {
    let answer = model.predict(features);
    assert_eq!(answer.pick, model.pick(features));
    assert!(answer.recommended.as_ref().unwrap()[answer.pick]);
    assert!(answer.probabilities.as_ref().unwrap().iter().all(|chance| 0.0 < *chance && *chance < 1.0));
    let expected = answer.expected.as_ref().unwrap();
    for estimate in expected.iter().filter(|estimate| !estimate.mean.is_nan()) {
        assert!(estimate.low <= estimate.mean && estimate.mean <= estimate.high, "{estimate:?}");
    }
    answer
}

#[test]
fn learns_a_planted_rule_with_honest_probabilities_and_intervals() {
    let model = fit(&problems(400, 1, |_, x, random| planted(x, random)));
    assert_eq!((picks(&model), model.notices()), ([0, 1], vec![]));
    assert!(model.importances().unwrap()[1] > 0.7);
    let test = problems(1000, 2, |_, x, random| planted(x, random));
    let mut covered = 0.0;
    let mut bins = [0.0; 10];
    for row in 0..1000 {
        let answer = assert_sound(&model, test.features.row(row));
        let chance = answer.probabilities.unwrap()[0];
        let estimate = answer.expected.unwrap()[0];
        bins[(10.0 * chance) as usize] += (chance - f64::from(test.labels.row(row)[0].unwrap())) / 1000.0;
        covered += f64::from((estimate.low..=estimate.high).contains(&test.values.row(row)[0])) / 1000.0;
    }
    assert!((0.7..0.95).contains(&covered), "{covered}");
    assert!(bins.iter().map(|miss| miss.abs()).sum::<f64>() < 0.06, "{bins:?}");
}

#[test]
fn the_unit_and_the_direction_do_not_matter() {
    for factor in [1e-200, 1e200, 1.5e307, -1.0] {
        let mut training = problems(100, 1, |_, x, random| planted(x, random));
        training.values = training.values.map(|_, _, value| value * factor);
        training.maximize = factor < 0.0;
        let model = fit(&training);
        let answer = assert_sound(&model, &[0.5, 0.1, 0.5, NAN]);
        assert!(picks(&model) == [0, 1] && (answer.expected.unwrap()[0].mean / factor - 10.2).abs() < 0.15);
    }
}

#[test]
fn noise_gives_the_baseline_which_picks_by_value_and_not_by_rank() {
    let gamble = |random: &mut Random| vec![if random.random_bool(0.2) { 100.0 } else { 1.0 }, 2.0];
    let models = [1, 2, 3, 4, 5, 6].map(|seed| fit(&problems(150, seed, |_, _, random| gamble(random))));
    assert!(models.iter().filter(|model| falls_back(model)).count() >= 5);
    for model in models.iter().filter(|model| falls_back(model)) {
        let answer = assert_sound(model, &[0.5; 4]);
        assert_eq!((answer.ranks, answer.pick, model.importances()), (vec![1.0, 2.0], 1, None));
    }
}

#[test]
fn ratios_follow_the_features_only_as_far_as_those_tell_the_leaders_apart() {
    let relative = |training| TrainingSet { relative: Some(Relative { default: None }), ..training };
    // The first is the best by a little, the next four are noisy, and the features say how bad the rest are.
    let values = |_, features: &[f64], random: &mut Random| {
        let noisy: Vec<f64> = (0..4).map(|_| random.random_range(-0.25..0.35)).collect();
        let poor = features.iter().map(|feature| 1.0 + 3.0 * feature).collect();
        [vec![0.0], noisy, poor].concat()
    };
    let training = problems(300, 1, values);
    let queries = problems(200, 2, values).features;
    let model = fit(&relative(training));
    assert!(!falls_back(&model));
    assert!(queries.rows().filter(|features| model.pick(features) == 0).count() >= 190);
    assert_eq!(picks(&fit(&relative(problems(400, 1, |_, x, random| planted(x, random))))), [0, 1]);
}

#[test]
fn features_that_only_name_the_group_do_not_help() {
    let sources = problems(30, 3, |_, _, random| (0..4).map(|_| random.random()).collect());
    let mut copies = sources.subset(&(0..300).map(|row| row / 10).collect::<Vec<_>>());
    assert!(falls_back(&fit(&copies)));
    copies.groups = (0..300).collect();
    assert!(!falls_back(&fit(&copies)));
    // In too few groups, each problem is held out with its twins.
    copies.groups.fill(0);
    assert!(falls_back(&fit(&copies)));
    let mut one_group = problems(300, 1, |_, x, random| planted(x, random));
    one_group.groups.fill(0);
    assert!(fit(&one_group).notices()[0].text().contains("validated on single problems"));
}

#[test]
fn learns_from_lone_runs_alone() {
    let model = fit(&problems(900, 1, |row, x, random| only(row % 3, planted(x, random))));
    assert_eq!(picks(&model), [0, 1]);
    assert_eq!(assert_sound(&model, &[0.5, 0.9, 0.5, 0.5]).ranks, [3.0, 1.0, 2.0]);
}

#[test]
fn misleading_lone_runs_do_no_harm() {
    // The poor third algorithm got all the easy requests.
    let lone = |row: usize| only(row % 3, vec![50.0, 50.0, 1.0]);
    for compared in [20, 100] {
        let model = fit(&problems(
            3000,
            1,
            |row, x, random| if row < compared { planted(x, random) } else { lone(row) },
        ));
        assert_eq!(picks(&model), [0, 1], "with {compared} compared problems");
    }
}

#[test]
fn lone_runs_teach_what_a_few_comparisons_cannot() {
    let values = |row: usize, x: &[f64], random: &mut Random| {
        if row < 6 { planted(x, random) } else { only(row % 3, planted(x, random)) }
    };
    assert_eq!(picks(&fit(&problems(900, 1, values))), [0, 1]);
}

#[test]
fn a_handful_of_problems_shows_a_clear_rule() {
    for count in [6, 8, 12, 20] {
        let kind = |row: usize| (row % 2) as f64;
        let features = Matrix::from_rows(1, (0..count).map(|row| [100.0 * kind(row) + row as f64]));
        let values = Matrix::from_rows(2, (0..count).map(|row| [kind(row), 1.0 - kind(row)]));
        let model = fit(&TrainingSet::from_values(features, values, false));
        assert_eq!([3.0, 103.0].map(|feature| model.pick(&[feature])), [0, 1], "with {count} problems");
    }
}

#[test]
fn a_huge_store_is_sampled_with_a_notice() {
    let training = TrainingSet::from_values(
        Matrix::filled(140_000, 0, 0.0),
        Matrix::from_rows(2, [[2.0, 1.0]].repeat(140_000)),
        false,
    );
    let model = fit(&training);
    assert_eq!(model.pick(&[]), 1);
    assert_eq!(model.notices()[1].text(), "auto learned from a sample of 131072 of the 140000 problems");
}

#[test]
fn an_algorithm_seen_only_in_lone_runs_can_win() {
    let values = |row: usize, x: &[f64], random: &mut Random| match row {
        ..100 => [planted(x, random), vec![NAN]].concat(),
        _ => only(3, vec![9.0; 4]),
    };
    assert_eq!(picks(&fit(&problems(200, 1, values))), [3, 3]);
}

#[test]
fn running_only_on_easy_problems_gains_nothing() {
    let values = |row: usize, _: &[f64], _: &mut Random| {
        if row < 50 { vec![1.0, 2.0, 3.0] } else { vec![101.0, 102.0, NAN] }
    };
    let answer = assert_sound(&fit(&problems(100, 1, values)), &[0.5; 4]);
    assert_eq!((answer.pick, answer.ranks[0]), (0, 1.0));
}

#[test]
fn only_algorithms_with_the_same_results_tie() {
    let times = |x: &[f64]| {
        (0..6).map(|algorithm| if algorithm == usize::from(x[1] > 0.5) { 1.0 } else { 100.0 }).collect()
    };
    let model = fit(&problems(200, 1, |_, x, _| times(x)));
    let ranks = model.predict(&[0.5, 0.9, 0.5, 0.5]).ranks;
    assert_eq!(ranks[1], 1.0);
    assert_eq!(ranks[2..], [ranks[2]; 4]);
}

#[test]
fn answers_for_any_small_or_gappy_store() {
    for seed in 0..150 {
        let mut random = seeded(seed, 0);
        let count = [1, 2, 5, 6, 40][seed as usize % 5];
        let algorithms = [1, 2, 3, 40][seed as usize % 4];
        let known = [1.0, 0.6, 0.1][seed as usize % 3];
        let value = |x: &[f64], algorithm: usize, random: &mut Random| {
            if random.random_bool(known) { (3.0 * x[algorithm % 4]).round() } else { NAN }
        };
        let mut training =
            problems(count, seed, |_, x, random| (0..algorithms).map(|a| value(x, a, random)).collect());
        if seed % 7 == 0 {
            training.features = Matrix::filled(count, 0, 0.0);
        }
        training.groups.iter_mut().for_each(|group| *group = random.random_range(0..1 + seed as u32 % 11));
        let model = fit(&training);
        let width = training.features.column_count();
        assert!(count > 2 || falls_back(&model));
        for feature in [NAN, 0.3, -1e300] {
            let answer = assert_sound(&model, &vec![feature; width]);
            let has_run = |algorithm: usize| training.values.column(algorithm).any(|value| !value.is_nan());
            assert!(has_run(answer.pick) || !(0..algorithms).any(has_run), "seed {seed}");
        }
    }
}

#[test]
fn threads_and_saving_change_nothing_and_cancelling_stops() {
    let training =
        problems(
            300,
            1,
            |row, x, random| if row % 2 == 0 { planted(x, random) } else { only(0, planted(x, random)) },
        );
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let [one, three] =
        [1, 3].map(|threads| postcard::to_stdvec(&pool(threads).install(|| fit(&training))).unwrap());
    assert!(one == three);
    assert_eq!(
        postcard::from_bytes::<Auto>(&one).unwrap().predict(&[0.3; 4]),
        fit(&training).predict(&[0.3; 4])
    );

    let control = Control::new();
    let stopper = control.clone();
    let stopped = Auto::fit(&training, &Settings::default(), &control.on_progress(move |_| stopper.cancel()));
    assert_eq!(stopped.unwrap_err().kind(), whichalgo_core::error::ErrorKind::Cancelled);
}
