use rand::RngExt;
use whichalgo_core::control::Control;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::{Random, seeded};

use super::condition::threshold_between;
use super::*;
use crate::TrainingSet;

const NAN: f64 = f64::NAN;

fn size(random: &mut Random) -> f64 {
    libm::exp2(random.random_range(0.0..12.0)).round()
}

/// Runtimes of problems with three sizes each, unless `make` changes those.
fn timings<const N: usize>(
    count: usize,
    make: impl Fn(&mut [f64; 3], &mut Random) -> [f64; N],
) -> TrainingSet {
    let mut random = seeded(7, 0);
    let mut features = Vec::new();
    let mut values = Vec::new();
    for _ in 0..count {
        let mut sizes = [(); 3].map(|()| size(&mut random));
        values.push(make(&mut sizes, &mut random));
        features.push(sizes);
    }
    let training =
        TrainingSet::from_values(Matrix::from_rows(3, features), Matrix::from_rows(N, values), false);
    TrainingSet { by_slowdown: true, ..training }
}

fn fit(training: &TrainingSet) -> (SmallTree, Option<HeldOut>) {
    let table = CostTable::new(training, 0, &Control::new()).unwrap();
    let fitted = FittedTree::new(&table, USUAL_LEAVES, 0, &Control::new()).unwrap();
    (fitted.tree.clone(), fitted.held_out(&table))
}

fn first_wins_if(condition: bool) -> [f64; 2] {
    if condition { [1.0, 2.0] } else { [2.0, 1.0] }
}

#[test]
fn one_fork_finds_a_product_a_ratio_or_an_alignment() {
    let rules: [fn(&[f64; 3]) -> bool; 4] = [
        |[m, n, _]| m * n < 5e3,
        |[m, n, k]| m * n * k < 1e5,
        |[m, _, k]| *m < 3.3 * k,
        |[_, n, _]| n % 8.0 == 0.0,
    ];
    let fresh = timings(500, |sizes, _| {
        sizes.reverse();
        [1.0]
    });
    for rule in rules {
        let (tree, _) = fit(&timings(800, |sizes, _| first_wins_if(rule(sizes))));
        assert_eq!(tree.leaves().count(), 2);
        let is_wrong =
            |sizes: &&[f64]| (tree.leaf(sizes).pick() == 0) != rule(&[sizes[0], sizes[1], sizes[2]]);
        assert!(fresh.features.rows().filter(is_wrong).count() <= 5);
    }
}

#[test]
fn the_cost_of_a_wrong_pick_counts_and_not_the_number_of_wins() {
    let training = timings(400, |_, random| if random.random_bool(0.8) { [1.0, 1.01] } else { [5.0, 1.0] });
    let (tree, held_out) = fit(&training);
    assert_eq!((tree.leaves().count(), tree.kept()), (1, vec![1]));
    let wins = training.values.rows().filter(|row| row[0] == 1.0).count() as f64;
    assert!((held_out.unwrap().tree - libm::pow(1.01, wins / 400.0)).abs() < 1e-6);
}

#[test]
fn an_algorithm_that_wins_only_by_noise_is_dropped_but_still_ordered() {
    let training = timings(600, |[m, ..], random| {
        let [first, second] = first_wins_if(*m < 50.0);
        [first, second, 1.02 * first].map(|seconds| seconds * random.random_range(0.95..1.05))
    });
    let (tree, _) = fit(&training);
    assert_eq!(tree.kept(), [0, 1]);
    assert_eq!(tree.pick_among(tree.leaf(&[4.0, 9.0, 9.0]), |algorithm| algorithm > 0), Some(2));
    assert_eq!(tree.pick_among(tree.leaf(&[4.0, 9.0, 9.0]), |_| false), None);
}

#[test]
fn problems_of_one_group_do_not_vouch_for_each_other() {
    // Each shape comes eight times, with a winner that nothing predicts.
    let shapes = timings(60, |_, random| first_wins_if(random.random()));
    let repeated = shapes.subset(&Vec::from_iter((0..480).map(|row| row / 8)));
    let (tree, held_out) = fit(&repeated);
    assert_eq!(tree.leaves().count(), 1);
    assert!(held_out.unwrap().tree > 1.25);
}

#[test]
fn categories_and_missing_values_get_their_own_branches() {
    let mut training = timings(600, |[kind, n, _], random| {
        *kind = f64::from(random.random_range(0..6));
        *n = if random.random_bool(0.2) { NAN } else { *n };
        let [first, second] = first_wins_if(*kind == 1.0 || *kind == 4.0);
        [first, second, if n.is_nan() { 0.5 } else { 3.0 }]
    });
    training.categories[0] = Some(Vec::from_iter("abcdef".chars().map(String::from)));
    let (tree, _) = fit(&training);
    assert!(tree.leaves().count() <= 4);
    let picks = [[1.0, 9.0], [4.0, 9.0], [2.0, 9.0], [6.0, 9.0], [NAN, 9.0], [1.0, NAN]]
        .map(|[kind, n]| tree.leaf(&[kind, n, 9.0]).pick());
    assert_eq!(picks, [0, 0, 1, 1, 1, 2]);

    let outside = [[5.0, NAN, 9.0], [6.0, 9.0, 9.0], [NAN, 9.0, 9.0], [0.0, 9.0, 1e6], [0.0, 9.0, 0.5]]
        .map(|features| tree.is_outside(|column| features[column]));
    assert_eq!(outside, [false, true, true, true, true]);
}

#[test]
fn no_algorithm_is_picked_where_it_never_ran() {
    let (tree, _) = fit(&timings(600, |[m, ..], _| [if *m <= 16.0 { 1.0 } else { NAN }, 3.0, 4.0]));
    assert_eq!(tree.leaf(&[16.0, 9.0, 9.0]).order, [0, 1, 2]);
    assert_eq!(tree.leaf(&[17.0, 9.0, 9.0]).order, [1, 2]);
}

#[test]
fn a_log_of_lone_runs_teaches_it_although_times_span_orders_of_magnitude() {
    let training = timings(3000, |[m, n, _], random| {
        let mut seconds = first_wins_if(*m < 64.0).map(|factor| factor * *m * *n * 1e-9);
        seconds[random.random_range(0..2_u32) as usize] = NAN;
        seconds
    });
    let (tree, held_out) = fit(&training);
    let is_wrong = |sizes: &&[f64]| (tree.leaf(sizes).pick() == 0) != (sizes[0] < 64.0);
    assert!(training.features.rows().filter(is_wrong).count() < 90);
    assert_eq!(held_out, None);
}

#[test]
fn extreme_values_and_tiny_tables_give_a_sound_tree() {
    let odd = [0.0, -0.0, 5e-324, 1e308, -1e308, NAN, 1.0];
    for (count, by_slowdown) in [(1, true), (2, false), (7, true), (200, true), (200, false)] {
        let training = timings(count, |sizes, random| {
            let mut draw = || odd[random.random_range(0..7_u32) as usize];
            *sizes = [draw().abs(), draw().abs(), draw()];
            [draw(), draw(), sizes[0].min(1e300)]
        });
        let (tree, held_out) = fit(&TrainingSet { by_slowdown, ..training });
        assert!(tree.is_sound(3, 3));
        assert!(held_out.is_none_or(|held_out| held_out.tree.is_finite()));
    }
}

#[test]
fn thresholds_are_short_and_part_their_neighbours() {
    assert_eq!(threshold_between(16.0, 17.0), 16.0);
    assert_eq!(threshold_between(64.0, 128.0), 90.0);
    assert_eq!(threshold_between(0.1234, 0.1299), 0.127);
    assert_eq!(threshold_between(-3.0, 3.0), 0.0);
    assert_eq!(threshold_between(0.1, 0.1_f64.next_up()), 0.1);
    assert_eq!(threshold_between(5.0, f64::INFINITY), 5.0);
}
