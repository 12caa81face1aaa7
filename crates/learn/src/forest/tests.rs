use rand::RngExt;
use whichalgo_core::control::Control;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;

use super::*;
use crate::methods::art::Art;
use crate::methods::pairwise::Pairwise;
use crate::sparse::Sparse;
use crate::{Learner, Settings, TrainingSet};

const NAN: f64 = f64::NAN;

fn grow(features: &Matrix, targets: &Matrix, weights: Option<&[f32]>, leaf_rows: usize) -> (Bins, Grown) {
    let (bins, codes) = Bins::fit(features, &[]);
    let shape = Shape { cut: Cut::Median, tries: usize::MAX, leaf_rows, steady: false };
    let spec = TreeSpec {
        codes: &codes,
        targets: &Sparse::from_dense(targets).map(|_, _, cell| cell as f32).to_dense(),
        weights,
        shape,
    };
    (bins, spec.grow((0..features.row_count() as u32).collect(), &mut seeded(0, 0)))
}

#[test]
fn codes_keep_order_and_mark_gaps_once() {
    let stored =
        Matrix::from_rows(4, [[5.0, 7.0, NAN, NAN], [-1e308, 7.0, 1.0, 4.0], [1e308, 7.0, 2.0, 4.0]]);
    let (bins, codes) = Bins::fit(&stored, &[]);
    assert_eq!(codes.rows().collect::<Vec<_>>(), [[1, 0, 2], [1, 0, 1], [1, 0, 0]]);
    assert_eq!(bins.encode(&[NAN, 0.0, 1.4, NAN]), [1, 0, 0]);
}

#[test]
fn a_long_column_has_few_codes_and_keeps_a_rare_value_apart() {
    let value = |row: u32| if row < 90_000 { f64::from(row) } else { 1e9 + f64::from(row > 90_000) };
    let (_, codes) = Bins::fit(&Matrix::new(200_000, 1, (0..200_000).map(value).collect()), &[]);
    let codes = codes.row(0);
    assert!(codes.is_sorted() && codes[199_999] < 5000 && codes[90_000] < codes[90_001]);
}

#[test]
fn a_split_gains_the_fall_in_weighted_squared_error() {
    let mut random = seeded(1, 0);
    let features = Matrix::new(10, 1, (0..10).map(f64::from).collect());
    let targets = Matrix::new(10, 40, (0..400).map(|_| random.random()).collect());
    let weights: Vec<f32> = (0..10).map(|_| random.random_range(0.5..2.0)).collect();
    let error = |rows: std::ops::Range<usize>| -> f64 {
        let sum = |term: &dyn Fn(usize) -> f64| -> f64 {
            rows.clone().map(|row| f64::from(weights[row]) * term(row)).sum()
        };
        let of_column = |column: usize| {
            let centre = sum(&|row| targets.row(row)[column]) / sum(&|_| 1.0);
            sum(&|row| (targets.row(row)[column] - centre).powi(2))
        };
        (0..40).map(of_column).sum()
    };
    let (_, grown) = grow(&features, &targets, Some(&weights), 5);
    assert_eq!(grown.leaves.iter().collect::<Vec<_>>(), [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]);
    assert!((grown.gains[0] - (error(0..10) - error(0..5) - error(5..10))).abs() < 1e-4);
}

#[test]
fn an_unknown_target_is_no_zero() {
    let features = Matrix::new(4, 1, vec![1.0, 2.0, 3.0, 4.0]);
    let (_, grown) = grow(&features, &Matrix::new(4, 1, vec![9.0, 9.0, NAN, NAN]), None, 1);
    assert_eq!(grown.leaves.iter().len(), 1);
}

#[test]
fn each_row_is_routed_to_its_own_leaf() {
    let mut random = seeded(2, 0);
    let features = Matrix::new(200, 3, (0..600).map(|_| f64::from(random.random_range(0..9))).collect());
    let (bins, grown) =
        grow(&features, &Matrix::new(200, 2, (0..400).map(|_| random.random()).collect()), None, 5);
    for (row, features) in features.rows().enumerate() {
        let codes = bins.encode(features);
        let leaf = grown.tree.leaf(&codes);
        assert!(grown.leaves.rows(leaf).contains(&(row as u32)));
        assert_eq!(Tree::leaves([&grown.tree; 2].into_iter(), &codes), [leaf; 2]);
    }
}

#[test]
fn held_out_weights_avoid_the_whole_group() {
    let (rows, groups): (Vec<usize>, Vec<u32>) = (0..60).map(|row| (row, row as u32 / 6)).unzip();
    let (bins, codes) = Bins::fit(&Matrix::new(60, 1, (0..60).map(f64::from).collect()), &[]);
    let cells = |&row: &usize| (0..50).map(|algorithm| (row * algorithm % 7) as f64).collect::<Vec<_>>();
    let targets = Sparse::from_dense(&Matrix::from_rows(50, rows.iter().map(cells))).centred();
    let spec = ForestSpec {
        codes: &codes,
        targets: &targets,
        groups: &groups,
        trees: 20,
        column_share: 1.0,
        leaf_rows: 2,
        seed: 0,
    };
    let planted = spec.grow(&Control::new().stage("", 0)).unwrap();
    for row in rows {
        let codes = bins.encode(&[row as f64]);
        let own_group =
            |weights: Weights| weights.iter().any(|&(other, _)| groups[other as usize] == groups[row]);
        let held_out = planted.held_out_weights(&codes, groups[row]);
        assert!((held_out.iter().map(|(_, weight)| weight).sum::<f32>() - 1.0).abs() < 1e-5);
        assert!(!own_group(held_out) && own_group(planted.forest.weights(&codes)));
    }
}

/// The order of three algorithms turns round at 50, and every third problem lacks the middle one.
fn turning_order() -> TrainingSet {
    let features = Matrix::from_rows(2, (0..100).map(|row| [f64::from(row * 37 % 11), f64::from(row)]));
    let values = (0..100).map(|row| {
        let middle = if row % 3 == 0 { NAN } else { 2.0 };
        if row < 50 { [1.0, middle, 3.0] } else { [3.0, middle, 1.0] }
    });
    TrainingSet::from_values(features, Matrix::from_rows(3, values), false)
}

fn assert_learns_the_turn<L: Learner>() {
    let model = L::fit(&turning_order(), &Settings::default(), &Control::new()).unwrap();
    assert_eq!(model.predict(&[3.0, 10.0]).ranks, [1.0, 2.0, 3.0]);
    assert_eq!(model.predict(&[NAN, 90.0]).ranks, [3.0, 2.0, 1.0]);
    assert!(model.importances().unwrap()[1] > 0.8);
}

#[test]
fn art_and_pairwise_learn_a_planted_order() {
    assert_learns_the_turn::<Art>();
    assert_learns_the_turn::<Pairwise>();
}

#[test]
fn pairwise_prefers_rare_large_wins_to_frequent_small_ones() {
    let values =
        Matrix::from_rows(2, (0..40).map(|row| if row % 4 == 0 { [100.0, 1.0] } else { [1.0, 1.1] }));
    let training = TrainingSet::from_values(Matrix::filled(40, 1, 0.0), values, false);
    let settings = Settings::default();
    let control = Control::new();
    assert_eq!(Pairwise::fit(&training, &settings, &control).unwrap().predict(&[0.0]).pick, 1);
    assert_eq!(Art::fit(&training, &settings, &control).unwrap().predict(&[0.0]).pick, 0);
}

#[test]
fn pairwise_refuses_too_many_algorithms() {
    let training = TrainingSet::from_values(Matrix::filled(1, 1, 0.0), Matrix::filled(1, 501, 1.0), false);
    let error = Pairwise::fit(&training, &Settings::default(), &Control::new()).unwrap_err();
    assert!(error.to_string().contains("at most 500 algorithms, not 501"), "{error}");
}
