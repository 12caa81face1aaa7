//! Exact neighbours among the rows of a matrix in memory.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Stage;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::{quantile, sorted_known};

use super::all_points::{AllPoints, Nearby};
use super::candidates::Skip;
use super::index::Index;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub row: u32,
    pub distance: f64,
}

/// Euclidean distance, summed in the order of the features.
pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    distances(a, [b])[0]
}

/// The same to several points, whose sums need not wait for each other.
fn distances<const N: usize>(query: &[f64], points: [&[f64]; N]) -> [f64; N] {
    let points = points.map(|point| &point[..query.len()]);
    let mut sums = [0.0; N];
    for (axis, own) in query.iter().enumerate() {
        for (sum, point) in sums.iter_mut().zip(points) {
            *sum += (own - point[axis]) * (own - point[axis]);
        }
    }
    let root =
        |at: usize| if sums[at].is_normal() { sums[at].sqrt() } else { extreme_distance(query, points[at]) };
    std::array::from_fn(root)
}

/// The distance where squares overflow or vanish.
#[cold]
fn extreme_distance(a: &[f64], b: &[f64]) -> f64 {
    let gaps = a.iter().zip(b).map(|(a, b)| a - b).filter(|&gap| gap != 0.0);
    gaps.fold(0.0, libm::hypot).min(f64::MAX)
}

/// Scaled points in the order of their names.
#[derive(Serialize, Deserialize)]
pub struct Searcher {
    points: Matrix,
    #[serde(skip)]
    index: OnceLock<Index>,
}

impl Searcher {
    pub fn new(points: Matrix) -> Self {
        Self { index: OnceLock::from(Index::build(&points)), points }
    }

    pub fn len(&self) -> usize {
        self.points.row_count()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn index(&self) -> &Index {
        self.index.get().unwrap_or_else(|| {
            let index = Index::build(&self.points);
            self.index.get_or_init(|| index)
        })
    }

    pub fn into_index(self) -> Index {
        self.index.into_inner().unwrap_or_else(|| Index::build(&self.points))
    }

    fn refine(&self, query: &[f64], k: usize, rows: Vec<u32>) -> Vec<Hit> {
        let mut hits = Vec::with_capacity(rows.len());
        for some in rows.chunks(4) {
            let points = std::array::from_fn(|at| self.points.row(some[at.min(some.len() - 1)] as usize));
            let measured = some.iter().zip(distances::<4>(query, points));
            hits.extend(measured.map(|(&row, distance)| Hit { row, distance }));
        }
        hits.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.row.cmp(&b.row)));
        hits.truncate(k);
        hits
    }

    /// The k nearest rows that are not skipped, found on the calling thread alone.
    pub fn nearest(&self, query: &[f64], k: usize, skip: impl Fn(u32) -> bool + Sync) -> Vec<Hit> {
        self.refine(query, k, self.index().candidates(query, k, &|_, row| skip(row)))
    }

    /// The same for many queries. `skip` is given the query's position and the row.
    pub fn nearest_each(
        &self,
        queries: &[&[f64]],
        k: usize,
        skip: impl Fn(usize, u32) -> bool + Sync,
    ) -> Vec<Vec<Hit>> {
        let candidates = self.index().candidates_each(queries, k, &skip);
        let searches = candidates.into_iter().zip(queries);
        searches.par_map(64, |(rows, query)| self.refine(query, k, rows))
    }

    /// The k nearest to each of some rows of the matrix itself. `skip` is given that row and the other.
    pub fn nearest_to_rows(
        &self,
        rows: &[usize],
        k: usize,
        skip: impl Fn(usize, usize) -> bool + Sync,
        stage: &Stage<'_>,
    ) -> Result<Vec<Vec<Hit>>> {
        // Rows that lie far apart gain nothing from going down a tree together.
        let are_many = 4 * rows.len() >= self.len() && rows.is_sorted_by(|a, b| a < b);
        if let Some(all_points) = AllPoints::new(self.index()).filter(|_| are_many) {
            return self.nearest_to_many_rows(
                &all_points,
                rows,
                k,
                &|row, other| skip(row, other as usize),
                stage,
            );
        }
        let mut found = Vec::with_capacity(rows.len());
        for rows in rows.chunks(1024 * rayon::current_num_threads()) {
            let queries: Vec<&[f64]> = rows.iter().map(|&row| self.points.row(row)).collect();
            found.extend(self.nearest_each(&queries, k, |at, other| skip(rows[at], other as usize)));
            stage.advance(rows.len())?;
        }
        Ok(found)
    }

    /// `rows` are rising.
    fn nearest_to_many_rows(
        &self,
        all_points: &AllPoints<'_>,
        rows: &[usize],
        k: usize,
        skip: Skip<'_>,
        stage: &Stage<'_>,
    ) -> Result<Vec<Vec<Hit>>> {
        let mut places = vec![None; self.len()];
        for (place, &row) in rows.iter().enumerate() {
            places[row] = Some(place);
        }
        let refine = |Nearby { item, candidates, .. }| {
            (places[item as usize], self.refine(self.points.row(item as usize), k, candidates))
        };
        let mut found = vec![Vec::new(); rows.len()];
        all_points.search(k, &|row| places[row as usize].is_some(), skip, &mut |batch| {
            let count = batch.len();
            for (place, hits) in batch.into_iter().par_map(1, refine) {
                found[place.expect("only the wanted rows are searched around")] = hits;
            }
            stage.advance(count)
        })?;
        Ok(found)
    }

    /// The distance within which 19 in 20 rows have a row of another group; NaN where that says little.
    pub fn novelty_threshold(&self, group: impl Fn(usize) -> u64 + Sync) -> f64 {
        let rows: Vec<usize> = (0..self.len()).step_by(self.len().div_ceil(192).max(1)).collect();
        let queries: Vec<&[f64]> = rows.iter().map(|&row| self.points.row(row)).collect();
        let one_group = (0..self.len()).all(|row| group(row) == group(0));
        let skip = |at: usize, other: u32| {
            if one_group { rows[at] == other as usize } else { group(rows[at]) == group(other as usize) }
        };
        let nearest =
            sorted_known(self.nearest_each(&queries, 1, skip).iter().flatten().map(|hit| hit.distance));
        if nearest.len() < 2 { f64::NAN } else { quantile(&nearest, 0.95) }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use whichalgo_core::control::Control;
    use whichalgo_core::random::seeded;

    use super::*;
    use crate::neighbors::candidates::Candidates;

    /// Clusters with a constant column and many exact duplicates, or plain noise.
    fn points(count: usize, clustered: bool, size: f64) -> Matrix {
        let mut random = seeded(7, 0);
        let centres: Vec<Vec<f64>> =
            (0..200).map(|_| (0..30).map(|_| random.random::<f64>()).collect()).collect();
        let row = |number: usize| {
            let noise = if !clustered {
                10.0
            } else if number.is_multiple_of(10) {
                0.0
            } else {
                0.01
            };
            let mut row: Vec<f64> = centres[number % 200]
                .iter()
                .map(|centre| size * (centre + noise * random.random::<f64>()))
                .collect();
            row[3] = size;
            row
        };
        Matrix::from_rows(30, (0..count).map(row))
    }

    fn assert_exact(searcher: &Searcher, queries: &[&[f64]], k: usize) {
        let kept = |row: &u32| !row.is_multiple_of(7);
        let batch = searcher.nearest_each(queries, k, |_, row| !kept(&row));
        for (query, from_batch) in queries.iter().zip(batch) {
            let all = searcher.refine(query, k, (0..searcher.len() as u32).filter(kept).collect());
            assert_eq!(from_batch, all);
            assert_eq!(searcher.nearest(query, k, |row| !kept(&row)), all);
        }
    }

    #[test]
    #[cfg(feature = "kd-tree")]
    fn the_tree_prunes_and_equals_a_full_sort() {
        let stored = points(50_000, true, 1.0);
        let searcher = Searcher::new(stored.clone());
        searcher.index().warm();
        let index = searcher.index();
        let mut candidates = Candidates::new(index.layout.width, stored.row(11), 15, 0, &|_, _| false);
        let measured = index.search(&mut candidates, index.tree_after(1));
        assert!(measured < 2_500, "measured {measured} of 50,000");
        assert_exact(&searcher, &stored.rows().step_by(1999).collect::<Vec<_>>(), 15);
    }

    #[test]
    fn the_search_around_all_points_equals_a_full_sort() {
        let stored = points(12_345, true, 1.0);
        let searcher = Searcher::new(stored.clone());
        assert!(AllPoints::new(searcher.index()).is_some());
        let rows: Vec<usize> = (0..stored.row_count()).filter(|row| row % 5 != 1).collect();
        let skip = |row: usize, other: usize| row % 7 == other % 7;
        let found = searcher.nearest_to_rows(&rows, 6, skip, &Control::new().stage("", 0)).unwrap();
        for (&row, hits) in rows.iter().zip(found).step_by(37) {
            let others = (0..stored.row_count() as u32).filter(|&other| !skip(row, other as usize));
            assert_eq!(hits, searcher.refine(stored.row(row), 6, others.collect()));
        }
    }

    #[test]
    fn added_points_find_and_are_found() {
        let all = points(13_000, true, 1.0);
        let rows: Vec<&[f64]> = all.rows().collect();
        let index = Index::build(&Matrix::from_rows(30, &rows[..12_000]));
        let search = AllPoints::new(&index).unwrap().with_added(&Index::plain(30, &rows[12_000..]), 12_000);
        let mut found = Vec::new();
        let mut keep = |batch| {
            found.extend(batch);
            Ok(())
        };
        search.search(5, &|item| item % 41 == 0, &|own, other| own == other as usize, &mut keep).unwrap();
        assert_eq!(found.len(), 318);
        let searcher = Searcher::new(all.clone());
        for Nearby { item, candidates, radius } in found {
            let query = rows[item as usize];
            let nearest = searcher.refine(query, 5, (0..13_000).filter(|&other| other != item).collect());
            assert_eq!(searcher.refine(query, 5, candidates), nearest);
            assert!((0.0..1e-4).contains(&(radius - nearest[4].distance)));
        }
    }

    #[test]
    fn the_scan_equals_a_full_sort_at_any_magnitude() {
        for size in [1e-30, 1.0, 1e9, 1e40] {
            for clustered in [true, false] {
                let stored = points(1_003, clustered, size);
                assert_exact(
                    &Searcher::new(stored.clone()),
                    &stored.rows().step_by(14).collect::<Vec<_>>(),
                    9,
                );
            }
        }
    }

    #[test]
    fn identical_points_fall_to_the_earlier_rows() {
        let searcher = Searcher::new(Matrix::filled(100, 3, 0.5));
        let rows: Vec<u32> =
            searcher.nearest(&[0.0; 3], 3, |row| row == 1).iter().map(|hit| hit.row).collect();
        assert_eq!(rows, [0, 2, 3]);
        assert!(Searcher::new(Matrix::filled(0, 3, 0.0)).nearest(&[0.0; 3], 3, |_| false).is_empty());
    }
}
