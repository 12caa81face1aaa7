//! Trees of algorithms that behave alike.

use rand::RngExt;
use rayon::prelude::*;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{message, setting};
use whichalgo_core::random::{Random, seeded};
use whichalgo_core::stats::ranks::position_of_lowest;

use crate::sparse::Sparse;

/// A table of distances between more algorithms than this would take gigabytes.
const MOST_ALGORITHMS: usize = 10_000;
/// The table of distances, and the half of it that the linkage works on.
const BYTES_PER_PAIR: f64 = 12.0;

/// Refuses work on every pair of algorithms where they are too many.
pub fn require_few_algorithms(count: usize) -> Result<()> {
    if count > MOST_ALGORITHMS {
        let gigabytes = (count as f64).powi(2) * BYTES_PER_PAIR / 1e9;
        bail!([Count: count], message!["clusters and meta-rules compare every pair of algorithms, and take at most \
             {MOST_ALGORITHMS}, not {count}, which would need {gigabytes:.1} GB; name fewer with ", setting("algorithms")]);
    }
    Ok(())
}

/// Euclidean distances between the algorithms' rank columns.
///
/// A pair is compared on the problems that know both, scaled up to all ranked problems. A pair that shares
/// none is as far apart as the farthest that does.
pub(crate) fn rank_distances(ranks: &Sparse<f64>, control: &Control) -> Result<Matrix> {
    let count = ranks.column_count();
    let ranked = ranks.rows().filter(|row| row.known().next().is_some()).count() as f64;
    let stage = control.stage("comparing algorithms", count);
    let mut distances = Matrix::filled(count, count, 0.0);
    distances.cells_mut().par_chunks_mut(count.max(1)).enumerate().try_for_each(|(algorithm, row)| {
        row.copy_from_slice(&distances_from(algorithm, ranks, ranked));
        stage.advance(1)
    })?;
    let farthest = distances.cells().iter().copied().fold(0.0, f64::max);
    for unknown in distances.cells_mut().iter_mut().filter(|cell| cell.is_nan()) {
        *unknown = farthest;
    }
    Ok(distances)
}

fn distances_from(algorithm: usize, ranks: &Sparse<f64>, ranked_problems: f64) -> Vec<f64> {
    let mut squares = vec![0.0; ranks.column_count()];
    let mut shared = vec![0.0; ranks.column_count()];
    for row in ranks.rows().filter(|row| !row[algorithm].is_nan()) {
        let own = row[algorithm];
        for (other, rank) in row.known() {
            squares[other] += (rank - own) * (rank - own);
            shared[other] += 1.0;
        }
    }
    let scaled = squares.iter().zip(shared).map(|(sum, shared)| (sum * (ranked_problems / shared)).sqrt());
    let mut distances: Vec<f64> = scaled.collect();
    distances[algorithm] = 0.0;
    distances
}

/// Each algorithm's cluster, numbered from 0 in order of appearance: the complete-linkage tree, cut at the
/// widest gap between merge heights. Where there is no gap, only algorithms at distance 0 share a cluster.
pub(crate) fn clusters_at_widest_gap(distances: &Matrix) -> Vec<usize> {
    let mut tree = complete_linkage(distances);
    tree.reverse();
    let widest = position_of_lowest(tree.windows(2).map(|pair| pair[0].height - pair[1].height));
    let cut = widest.filter(|&at| tree[at].height < tree[at + 1].height).map_or(0.0, |at| tree[at].height);
    let mut leaders: Vec<usize> = (0..distances.row_count()).collect();
    for Contrast { sides: [first, second], .. } in tree.iter().filter(|contrast| contrast.height <= cut) {
        second.iter().for_each(|&algorithm| leaders[algorithm] = first[0]);
    }
    let earlier_leaders = |leader: usize| (0..leader).filter(|&other| leaders[other] == other).count();
    leaders.iter().map(|&leader| earlier_leaders(leader)).collect()
}

/// An inner node of a tree. The m - 1 nodes of one tree are orthogonal contrasts; parents are listed first.
#[derive(Clone, Debug, PartialEq)]
pub struct Contrast {
    /// The algorithms of each branch, in order; the first branch has the earliest.
    pub sides: [Vec<usize>; 2],
    /// The largest distance between two algorithms below this node.
    pub height: f64,
}

impl Contrast {
    fn new(mut sides: [Vec<usize>; 2], height: f64) -> Self {
        sides.iter_mut().for_each(|side| side.sort_unstable());
        sides.sort();
        Self { sides, height }
    }
}

/// The tree built from the bottom up, highest node first. An unknown distance counts as the largest.
pub(crate) fn complete_linkage(distances: &Matrix) -> Vec<Contrast> {
    let count = distances.row_count();
    let farthest = distances.cells().iter().copied().fold(0.0, f64::max);
    let above_diagonal = (0..count).flat_map(|row| &distances.row(row)[row + 1..]);
    let mut condensed: Vec<f64> = above_diagonal.map(|distance| distance.min(farthest)).collect();
    let mut members: Vec<Vec<usize>> = (0..count).map(|algorithm| vec![algorithm]).collect();
    let mut tree = Vec::new();
    for step in kodama::linkage(&mut condensed, count, kodama::Method::Complete).steps() {
        let sides = [step.cluster1, step.cluster2].map(|cluster| std::mem::take(&mut members[cluster]));
        members.push(sides.concat());
        tree.push(Contrast::new(sides, step.dissimilarity));
    }
    tree.reverse();
    tree
}

/// The tree built from the top down, by the best of a few runs of 2-means at each node.
pub(crate) fn bisecting_k_means(distances: &Matrix, seed: u64) -> Vec<Contrast> {
    const TRIALS: usize = 5;
    let mut random = seeded(seed, u64::MAX);
    let mut open = vec![(0..distances.row_count()).collect::<Vec<_>>()];
    let mut tree = Vec::new();
    while let Some(members) = open.pop() {
        if members.len() < 2 {
            continue;
        }
        let mut trials: Vec<_> = (0..TRIALS).map(|_| two_means(distances, &members, &mut random)).collect();
        let costs = trials.iter().map(|[a, b]| scatter(distances, a) + scatter(distances, b));
        let best = position_of_lowest(costs).unwrap_or(0);
        let within = members.iter().flat_map(|&a| members.iter().map(move |&b| distances.row(a)[b]));
        let contrast = Contrast::new(trials.swap_remove(best), within.fold(0.0, f64::max));
        open.extend(contrast.sides.iter().rev().cloned());
        tree.push(contrast);
    }
    tree
}

/// Lloyd's algorithm on distances alone, so that unknown ranks need no filling. Neither side is empty.
fn two_means(distances: &Matrix, members: &[usize], random: &mut Random) -> [Vec<usize>; 2] {
    const MOST_ROUNDS: usize = 20;
    let assign = |sides: &[Vec<usize>; 2]| {
        let scatters = sides.each_ref().map(|side| scatter(distances, side));
        let to_centre = |algorithm: usize, side: usize| {
            (squared_sum(distances, algorithm, &sides[side]) - scatters[side]) / sides[side].len() as f64
        };
        let assigned =
            <[Vec<usize>; 2]>::from(members.iter().partition(|&&a| to_centre(a, 0) <= to_centre(a, 1)));
        assigned.iter().all(|side| !side.is_empty()).then_some(assigned)
    };
    let size = members.len() as u32;
    let first = random.random_range(0..size);
    let second = (first + random.random_range(1..size)) % size;
    let (front, back) = members.split_at(members.len() / 2);
    let mut sides = assign(&[first, second].map(|start| vec![members[start as usize]]))
        .unwrap_or_else(|| [front.to_vec(), back.to_vec()]);
    for _ in 0..MOST_ROUNDS {
        match assign(&sides) {
            Some(next) if next != sides => sides = next,
            _ => break,
        }
    }
    sides
}

/// The sum of squared distances from the members to their centre.
fn scatter(distances: &Matrix, members: &[usize]) -> f64 {
    members.iter().map(|&member| squared_sum(distances, member, members)).sum::<f64>()
        / (2 * members.len()) as f64
}

fn squared_sum(distances: &Matrix, from: usize, to: &[usize]) -> f64 {
    let row = distances.row(from);
    to.iter().map(|&other| row[other] * row[other]).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank_distances(ranks: &Matrix) -> Matrix {
        super::rank_distances(&Sparse::from_dense(ranks), &Control::new()).unwrap()
    }

    #[test]
    fn the_tree_equals_scipy() {
        let ranks = [
            [1, 2, 3, 5, 4, 6],
            [2, 1, 3, 4, 6, 5],
            [5, 6, 4, 1, 2, 3],
            [1, 3, 2, 6, 5, 4],
            [6, 4, 5, 2, 1, 3],
            [2, 1, 6, 3, 4, 5],
            [1, 2, 4, 5, 3, 6],
        ];
        let distances = rank_distances(&Matrix::from_rows(6, ranks.map(|row| row.map(f64::from))));
        // scipy.cluster.hierarchy.linkage(pdist(ranks.T), "complete"), with the heights squared.
        let expected = [
            ([vec![0, 1, 2], vec![3, 4, 5]], 94.0),
            ([vec![0, 1], vec![2]], 40.0),
            ([vec![3, 4], vec![5]], 21.0),
            ([vec![3], vec![4]], 13.0),
            ([vec![0], vec![1]], 13.0),
        ];
        let expected = expected.map(|(sides, square): (_, f64)| Contrast { sides, height: square.sqrt() });
        assert_eq!(complete_linkage(&distances), expected);
        assert_eq!(clusters_at_widest_gap(&distances), [0, 0, 0, 1, 1, 1]);
    }

    #[test]
    fn unknown_ranks_are_no_evidence() {
        let unknown = f64::NAN;
        let ranks = Matrix::from_rows(3, [[1.0, 3.0, unknown], [2.0, unknown, 1.0], [unknown; 3]]);
        assert_eq!(rank_distances(&ranks).row(2), [2f64.sqrt(), 8f64.sqrt(), 0.0]);
    }

    #[test]
    fn the_smallest_trees_are_cut() {
        assert_eq!(clusters_at_widest_gap(&Matrix::filled(1, 1, 0.0)), [0]);
        assert_eq!(clusters_at_widest_gap(&Matrix::from_rows(2, [[0.0, 1.0], [1.0, 0.0]])), [0, 1]);
        assert_eq!(clusters_at_widest_gap(&Matrix::filled(3, 3, 0.0)), [0, 0, 0]);
        assert_eq!(bisecting_k_means(&Matrix::filled(4, 4, 0.0), 0).len(), 3);
    }

    #[test]
    fn both_trees_recover_planted_clusters() {
        let mut random = seeded(1, 0);
        let mut problem = || {
            let families: [f64; 3] = std::array::from_fn(|_| random.random());
            let values: Vec<f64> = (0..12).map(|a| families[a % 3] + 0.3 * random.random::<f64>()).collect();
            whichalgo_core::stats::ranks::average_ranks(&values)
        };
        let distances = rank_distances(&Matrix::from_rows(12, (0..100).map(|_| problem())));
        assert_eq!(clusters_at_widest_gap(&distances), [0, 1, 2].repeat(4));
        for tree in [complete_linkage(&distances), bisecting_k_means(&distances, 0)] {
            assert_eq!(tree.len(), 11);
            for family in 0..3 {
                let members: Vec<usize> = (family..12).step_by(3).collect();
                assert!(tree.iter().any(|contrast| contrast.sides.contains(&members)), "family {family}");
            }
        }
    }
}
