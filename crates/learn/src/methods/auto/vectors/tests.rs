use rand::RngExt;
use whichalgo_core::random::Random;
use whichalgo_core::stats::summary::mean;

use super::*;

const DIMENSIONS: usize = 24;
const TOPICS: usize = 4;

/// A vector near its topic's axis, and then a size from 0 to 1.
fn prompt(topic: usize, random: &mut Random) -> Vec<f64> {
    let coordinate = |axis| random.random_range(-0.3..0.3) + f64::from(axis == topic);
    let vector: Vec<f64> = (0..DIMENSIONS).map(coordinate).collect();
    let length = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    vector.iter().map(|value| value / length).chain([random.random()]).collect()
}

/// Right or wrong, with the `chances` of a problem's number and size. NaN is no run.
fn prompts(count: usize, has_size: bool, chances: impl Fn(usize, f64) -> Vec<f64>) -> TrainingSet {
    let mut random = seeded(7, 0);
    let features: Vec<Vec<f64>> = (0..count).map(|row| prompt(row % TOPICS, &mut random)).collect();
    let mut outcome =
        |chance: f64| if chance.is_nan() { chance } else { f64::from(random.random_bool(chance)) };
    let values: Vec<Vec<f64>> = (0..count)
        .map(|row| chances(row, features[row][DIMENSIONS]).into_iter().map(&mut outcome).collect())
        .collect();
    let width = DIMENSIONS + usize::from(has_size);
    let features = Matrix::from_rows(width, features.iter().map(|row| &row[..width]));
    let training = TrainingSet::from_values(features, Matrix::from_rows(values[0].len(), values), true);
    TrainingSet { vectors: std::iter::once(0..DIMENSIONS).collect(), ..training }
}

fn fit(training: &TrainingSet) -> VectorAuto {
    VectorAuto::fit(training, &Settings { trees: Some(30), ..Settings::default() }, &Control::new()).unwrap()
}

/// An algorithm's mean expected value on new prompts of a topic, with sizes up to 0.4 above this one.
fn expected(model: &VectorAuto, topic: usize, size: f64, algorithm: usize) -> f64 {
    let mut random = seeded(8, 0);
    mean((0..200).map(|_| {
        let features =
            [&prompt(topic, &mut random)[..DIMENSIONS], &[size + 0.4 * random.random::<f64>()]].concat();
        model.predict(&features).expected.unwrap()[algorithm].mean
    }))
}

fn if_topic(row: usize, topic: usize, there: f64, elsewhere: f64) -> f64 {
    if row % TOPICS == topic { there } else { elsewhere }
}

#[test]
fn it_finds_each_topics_chances() {
    let model = fit(&prompts(2000, false, |row, _| vec![0.6, if_topic(row, 1, 0.85, 0.35)]));
    for (topic, algorithm, chance) in [(0, 0, 0.6), (1, 0, 0.6), (0, 1, 0.35), (1, 1, 0.85)] {
        let found = expected(&model, topic, 0.0, algorithm);
        assert!((found - chance).abs() < 0.06, "{found} for {chance}");
    }
}

#[test]
fn a_difficulty_that_all_share_changes_no_pick() {
    let model = fit(&prompts(1000, false, |row, _| {
        [0.0, 0.1, 0.05].map(|lead| lead + if_topic(row, 0, 0.2, 0.7)).into()
    }));
    assert!(model.notices()[0].text().contains("falls back on the baseline"));
    assert!(expected(&model, 0, 0.0, 1) < 0.4 && expected(&model, 2, 0.0, 1) > 0.7);
    let mut random = seeded(9, 0);
    assert!((0..100).all(|row| model.pick(&prompt(row % TOPICS, &mut random)) == 1));
}

#[test]
fn a_new_specialist_takes_its_place() {
    let chances = |row, _| vec![0.6, 0.5, if row < 300 { if_topic(row, 2, 0.95, 0.3) } else { f64::NAN }];
    let model = fit(&prompts(3000, false, chances));
    assert!(expected(&model, 2, 0.0, 2) > 0.75);
    assert!(expected(&model, 0, 0.0, 2) < 0.45);
}

#[test]
fn a_new_algorithm_that_met_only_easy_problems_is_not_overrated() {
    let chances = |row: usize, _| {
        let mut chances = vec![if_topic(row, 0, 0.9, 0.4); 8];
        chances.push(if row < 1200 { if_topic(row, 0, 0.8, f64::NAN) } else { f64::NAN });
        chances
    };
    let model = fit(&prompts(2000, false, chances));
    assert!(expected(&model, 1, 0.0, 8) < expected(&model, 1, 0.0, 0) + 0.05);
}

#[test]
fn it_learns_from_one_run_for_each_problem() {
    let chances = |row: usize, _| match row / TOPICS % 2 {
        0 => vec![0.6, f64::NAN],
        _ => vec![f64::NAN, if_topic(row, 1, 0.9, 0.3)],
    };
    let model = fit(&prompts(2000, false, chances));
    assert!(expected(&model, 1, 0.0, 1) > expected(&model, 1, 0.0, 0) + 0.15);
    assert!(expected(&model, 3, 0.0, 1) < expected(&model, 3, 0.0, 0) - 0.15);
}

#[test]
fn a_vector_and_a_number_both_count() {
    let chances = |row, size| vec![0.5, if_topic(row, 1, 0.45, 0.05) + if size > 0.5 { 0.5 } else { 0.0 }];
    let model = fit(&prompts(2000, true, chances));
    let by_topic = expected(&model, 1, 0.6, 1) - expected(&model, 0, 0.6, 1);
    let by_size = expected(&model, 0, 0.6, 1) - expected(&model, 0, 0.0, 1);
    // The forests are noisy on one feature, so they are followed only in part.
    assert!(by_topic > 0.3 && by_size > 0.25, "{by_topic} for 0.4, and {by_size} for 0.5");
}

#[test]
fn a_useless_vector_leaves_the_forests_alone() {
    let training = prompts(500, true, |_, size| vec![0.5, if size > 0.5 { 0.9 } else { 0.1 }]);
    let settings = Settings { trees: Some(30), ..Settings::default() };
    let alone = Auto::fit(&training.without_vectors(), &settings, &Control::new()).unwrap();
    let features = prompt(0, &mut seeded(1, 0));
    assert_eq!(fit(&training).predict(&features), alone.predict(&features[DIMENSIONS..]));
}

#[test]
fn few_or_equal_results_give_the_means() {
    for count in [1, 3, 6, 40] {
        let prediction = fit(&prompts(count, false, |_, _| vec![0.0, 1.0])).predict(&[f64::NAN; DIMENSIONS]);
        assert_eq!((prediction.pick, prediction.scores), (1, vec![0.0, 1.0]));
    }
}
