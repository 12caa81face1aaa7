//! Twins are problems whose features agree but for rounding. A method that has seen one can look the other up, so they are held
//! out together.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::matrix::Matrix;

use crate::ranges::bounds;

/// With fewer distinct rows of features than this, repeated ones are kinds of problems.
const FEW_KINDS: usize = 10;
/// With this many, they are instances, however often each is repeated.
const MANY_INSTANCES: usize = 50;
/// A feature whose range is below this share of its size varies only in its later digits.
const NARROW: f64 = 0.01;

/// A number for each row, consecutively from 0, which twins share.
///
/// A problem without features is nobody's twin. Nor are there twins where the features are so coarse that equal
/// ones mark a kind of problem: a new problem will then have the features of stored ones too.
pub fn twin_numbers(features: &Matrix) -> Vec<u32> {
    let dropped: Vec<u32> =
        (0..features.column_count()).map(|column| rounding_bits(features, column)).collect();
    let bits =
        |row: usize| features.row(row).iter().zip(&dropped).map(|(&value, &bits)| comparable(value, bits));
    let has_features = |&row: &usize| features.row(row).iter().any(|value| !value.is_nan());
    let mut rows: Vec<usize> = (0..features.row_count()).filter(has_features).collect();
    rows.sort_by(|&a, &b| bits(a).cmp(bits(b)));
    let alike: Vec<&[usize]> = rows.chunk_by(|&a, &b| bits(a).eq(bits(b))).collect();

    let mut first_twins: Vec<u32> = (0..features.row_count() as u32).collect();
    if alike.len() == rows.len() || are_kinds(features, &dropped, &alike) {
        return first_twins;
    }
    for twins in alike {
        for &row in twins {
            first_twins[row] = twins[0] as u32;
        }
    }
    renumbered(first_twins)
}

/// How many of a feature's last bits may be rounding: those that a single float lacks. A feature that varies only in
/// its later digits, as a timestamp does, keeps about twelve.
fn rounding_bits(features: &Matrix, column: usize) -> u32 {
    let [low, high] = bounds(features.column(column));
    if high - low < NARROW * high.abs() { 12 } else { f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS }
}

/// Rounds off the last bits. Zeros of either sign are equal, and so are missing values.
fn comparable(value: f64, dropped: u32) -> u64 {
    if value.is_nan() { u64::MAX } else { ((value + 0.0).to_bits() + (1 << (dropped - 1))) >> dropped }
}

/// Whether sets of rows with equal features are a few kinds, each met many times.
fn are_kinds(features: &Matrix, dropped: &[u32], alike: &[&[usize]]) -> bool {
    let problems: usize = alike.iter().map(|rows| rows.len()).sum();
    if alike.len() < FEW_KINDS {
        return problems >= 2 * alike.len();
    }
    if alike.len() >= MANY_INSTANCES || problems < 4 * alike.len() {
        return false;
    }
    // Problems do not agree by chance in two features that each take many values.
    let is_fine = |&column: &usize| {
        let values: BTreeSet<u64> =
            alike.iter().map(|rows| comparable(features.row(rows[0])[column], dropped[column])).collect();
        2 * values.len() > alike.len()
    };
    (0..features.column_count()).filter(is_fine).count() < 2
}

/// Joins the groups that twins connect. The groups are numbered consecutively from 0, and so is the result.
///
/// Where that would chain most problems into one group, as when each machine is a group and ran the same problems,
/// the groups cut across the twins on purpose, and stay as they are.
pub fn join_groups(groups: &[u32], twins: &[u32]) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..groups.len() as u32).collect();
    let mut first_groups = vec![None; groups.len()];
    for (&group, &twin) in groups.iter().zip(twins) {
        let first_group = *first_groups[twin as usize].get_or_insert(group);
        let own_root = root(&mut parents, group);
        parents[own_root as usize] = root(&mut parents, first_group);
    }
    let joined = renumbered(groups.iter().map(|&group| root(&mut parents, group)));
    let is_chained = 2 * largest_size(&joined) > groups.len() && largest_size(&joined) > largest_size(twins);
    if is_chained && 2 * largest_size(groups) <= groups.len() { groups.to_vec() } else { joined }
}

fn root(parents: &mut [u32], mut group: u32) -> u32 {
    while parents[group as usize] != group {
        parents[group as usize] = parents[parents[group as usize] as usize];
        group = parents[group as usize];
    }
    group
}

fn largest_size(groups: &[u32]) -> usize {
    let mut sizes = vec![0; groups.len()];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes.into_iter().max().unwrap_or(0)
}

/// Numbers consecutively from 0, in the order of first appearance.
pub fn renumbered<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<u32> {
    let mut numbers = BTreeMap::new();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

/// How many there are of some numbers that go consecutively from 0.
pub fn group_count(groups: &[u32]) -> usize {
    groups.iter().max().map_or(0, |&last| last as usize + 1)
}
