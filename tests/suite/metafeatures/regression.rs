//! The features of regression problems.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::{Dataset, DatasetOptions, Family, FeatureOptions, MetaFeatures, ReadOptions, Table, Task};

use super::assert_near;
use crate::datasets::{features, read};
use crate::support::{local, shared};

/// Rows of attributes, each followed by its target.
fn regression(rows: &[Vec<f64>]) -> Dataset {
    let names: Vec<String> = (0..rows[0].len()).map(|column| format!("c{column}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    Dataset::from_slice("made", &names, &rows.concat(), &DatasetOptions::new().task(Task::Regression))
        .unwrap()
}

/// Six uniform attributes, and the target with a little noise.
fn rows_of(count: usize, target: impl Fn(&[f64]) -> f64) -> Vec<Vec<f64>> {
    let mut random = Random::seed_from_u64(11);
    let row = |_| {
        let mut cells: Vec<f64> = (0..6).map(|_| random.random_range(-1.0..1.0)).collect();
        cells.push(target(&cells) + random.random_range(-0.1..0.1));
        cells
    };
    (0..count).map(row).collect()
}

fn known(features: &MetaFeatures) -> Vec<(&str, f64)> {
    features.values().filter(|(_, value)| !value.is_nan()).collect()
}

/// `tests/peers/regression_values.py` wrote both files.
#[test]
fn regression_features_match_scipy_and_scikit_learn() {
    let folder = local("tests/fixtures/regression");
    let found = features(&read(&folder.join("houses.csv"), &DatasetOptions::new()).unwrap());
    let expected = Table::read(folder.join("expected.csv"), &ReadOptions::new()).unwrap();
    let names = expected.texts("feature").unwrap();
    assert_eq!((found.task(), found.target()), (Some(Task::Regression), Some("price")));
    assert_eq!(found.values().len(), 77 + names.len());
    for (name, value) in names.iter().zip(expected.numbers("value").unwrap()) {
        // Between two indicators that split alike scikit-learn draws lots, which moves the elite weights a little.
        let follows_weights = name.contains("elite") || name.starts_with("complexity");
        assert_near(&found, &[(name, value)], if follows_weights { 1e-4 } else { 1e-9 });
    }
}

#[test]
fn the_targets_unit_and_origin_change_nothing() {
    let rows = rows_of(200, |x| x[0] * x[1] + x[2].exp());
    let plain = features(&regression(&rows));
    for (unit, origin) in [(1e-300, 0.0), (3.7, -250.0), (3e307, 0.0)] {
        let mut moved = rows.clone();
        moved.iter_mut().for_each(|row| row[6] = row[6] * unit + origin);
        assert_near(&features(&regression(&moved)), &known(&plain), 1e-6);
    }
}

#[test]
fn the_gains_tell_the_kinds_of_function_apart() {
    let describe = |target: fn(&[f64]) -> f64| {
        let features = features(&regression(&rows_of(600, target)));
        ["nonlinear_gain", "interaction_gain", "smooth_gain", "noise"]
            .map(|name| features.get(&format!("complexity.{name}")).unwrap())
    };
    let [nonlinear, _, smooth, noise] = describe(|x| x[0] + 2.0 * x[1] - x[2]);
    assert!(nonlinear < 0.05 && smooth > 0.5 && noise < 0.01);
    let [nonlinear, interaction, ..] = describe(|x| x[0].abs() + x[1] * x[1]);
    assert!(nonlinear > 1.0 && interaction < 0.1);
    let [_, interaction, smooth, _] = describe(|x| 3.0 * x[0] * x[1]);
    assert!(interaction > 1.0 && smooth > 0.0);
    let [_, _, smooth, _] = describe(|x| f64::from(x[0] > 0.3 && x[1] < 0.2) * 3.0);
    assert!(smooth < -0.3);
    let [.., noise] = describe(|_| 0.0);
    assert!(noise > 0.97);
}

#[test]
fn row_order_and_other_families_change_no_bit_of_a_regression() {
    // Whole numbers, so that many rows have equal attributes and different targets, and the reverse.
    let mut rows: Vec<Vec<f64>> = rows_of(2_100, |x| 9.0 * x[0] + 3.0 * x[2]);
    rows.iter_mut().for_each(|row| *row = [row[0], row[1], row[6]].map(|cell| (2.0 * cell).round()).into());
    let first = features(&regression(&rows));
    rows.shuffle(&mut Random::seed_from_u64(12));
    let alone = regression(&rows).features(&FeatureOptions::new().families(&[Family::Complexity])).unwrap();
    assert_eq!(known(&alone).len(), 8);
    assert_near(&first, &known(&alone), 0.0);
}

#[test]
fn tiny_and_extreme_regressions_give_numbers_or_reasons() {
    let extremes = [0.0, 1.0, 1.0 + f64::EPSILON, -3.5, 1e-310, 1e160, f64::MAX, f64::MIN, f64::NAN];
    let mut random = Random::seed_from_u64(13);
    for _ in 0..150 {
        let width = random.random_range(2..5);
        let pool: Vec<f64> =
            (0..random.random_range(1..5)).map(|_| extremes[random.random_range(0..9)]).collect();
        let count = random.random_range(1..24);
        let mut rows: Vec<Vec<f64>> = (0..count)
            .map(|_| (0..width).map(|_| pool[random.random_range(0..pool.len())]).collect())
            .collect();
        rows[0][width - 1] = 1.0;
        let features = features(&regression(&rows));
        for (name, value) in features.values() {
            assert_eq!(value.is_finite(), features.reason(name).is_none(), "{name} of {rows:?}");
            assert!(!name.ends_with("_r2") || value.is_nan() || (-1.0..=1.0).contains(&value));
        }
    }
}

/// Ratings on a scale of a few points could be either, and are left out.
#[test]
#[ignore = "needs ../shared"]
fn real_regression_targets_are_recognised() {
    let problems = Table::read(shared("data/tables/problems.csv"), &ReadOptions::new()).unwrap();
    let [files, tasks] = ["file", "task"].map(|column| problems.texts(column).unwrap());
    let rows = problems.numbers("rows").unwrap();
    let mut wrong = Vec::new();
    for ((file, task), _) in files.iter().zip(tasks).zip(rows).filter(|(_, rows)| *rows < 30_000.0) {
        let dataset = read(&shared(&format!("data/tables/{file}")), &DatasetOptions::new()).unwrap();
        if dataset.task().unwrap().name() != task && !(3..10).contains(&dataset.classes().len()) {
            wrong.push(file);
        }
    }
    assert!(wrong.len() <= 2, "{wrong:?}");
}
