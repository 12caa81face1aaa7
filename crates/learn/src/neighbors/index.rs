//! The filter: f32 points with duplicates collapsed, searched by tree or by scan.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;

use super::batch::offer_all_to_batch;
use super::candidates::{Candidates, Skip, narrow};
use super::layout::{Layout, TreePlan};
use super::order::spatial_order;
use super::projection::{Projected, Projection};
use super::scan::{PADDING, offer_range, offer_slots, visit_distances};
use super::tree::Tree;

/// Below this many distinct points a scan always wins.
const TREE_FROM: usize = 10_000;
/// Building the tree costs about this many scans, so a process that asks less never builds it.
const SCANS_BEFORE_TREE: usize = 6;
/// The greatest share of the points that the tree may leave to measure, for one query and for a batch.
const MOST_MEASURED_FOR_ONE: f64 = 0.3;
const MOST_MEASURED_FOR_BATCH: f64 = 0.02;
const TRIAL_QUERIES: usize = 24;
const TRIAL_NEIGHBORS: usize = 32;
/// From so many queries on, a matrix product beats a scan for each.
const SMALLEST_BATCH: usize = 8;
/// From so many coordinates on, one query's scan is worth sharing between threads.
const PARALLEL_SCAN_FROM: usize = 1 << 21;

pub struct Index {
    pub layout: Layout,
    /// Slot after slot, each padded to the layout's width.
    pub points: Vec<f32>,
    tree: OnceLock<Option<Tree>>,
    scans: AtomicUsize,
}

impl Index {
    pub fn new(layout: Layout, points: Vec<f32>) -> Self {
        Self { layout, points, tree: OnceLock::new(), scans: AtomicUsize::new(0) }
    }

    /// One item per row, for a few rows that will soon be others: no duplicates collapsed, and no tree.
    pub fn plain(columns: usize, rows: &[&[f64]]) -> Self {
        let width = columns.next_multiple_of(PADDING).max(PADDING);
        Self::new(Layout::one_per_slot(width, (0..rows.len() as u32).collect()), padded(width, rows))
    }

    /// The items are the rows' numbers. Among equal distances the lower number wins.
    pub fn build(scaled: &Matrix) -> Self {
        let (distinct, mut slot_of) = distinct_rows(scaled);
        let mut index = Self::plain(scaled.column_count(), &distinct);
        if let Some((plan, projected)) = index.plan_tree() {
            let order = spatial_order(projected);
            let mut new_slots = vec![0; order.len()];
            for (new, &old) in order.iter().enumerate() {
                new_slots[old as usize] = new as u32;
            }
            slot_of.iter_mut().for_each(|slot| *slot = new_slots[*slot as usize]);
            let rows: Vec<&[f64]> = order.iter().map(|&old| distinct[old as usize]).collect();
            // Freed first, so that the points are never held twice.
            index.points = Vec::new();
            index.points = padded(index.layout.width, &rows);
            index.layout.tree_plan = Some(plan);
        }
        index.layout.assign(&slot_of);
        index
    }

    /// Tries a few queries to see whether a tree would prune. If so, also gives every point's projection.
    fn plan_tree(&self) -> Option<(TreePlan, Vec<Projected>)> {
        let slots = Some(self.layout.slot_count()).filter(|&slots| slots >= TREE_FROM)?;
        let projection = Projection::fit(&self.points, self.layout.width)?;
        let projected = projection.apply_all(&self.points);
        let trial = |slot| Candidates::around(self.point(slot).to_vec(), TRIAL_NEIGHBORS, 0, &|_, _| false);
        let mut trials: Vec<Candidates<'_>> = (0..slots).step_by(slots / TRIAL_QUERIES).map(trial).collect();
        offer_all_to_batch(self, &mut trials);
        let shares =
            trials.iter().map(|trial| projection.share_within(&projected, &trial.query, trial.limit));
        let measured_share = shares.sum::<f64>() / trials.len() as f64;
        (measured_share <= MOST_MEASURED_FOR_ONE)
            .then_some((TreePlan { projection, measured_share }, projected))
    }

    #[inline(always)]
    pub(super) fn point(&self, slot: usize) -> &[f32] {
        &self.points[slot * self.layout.width..][..self.layout.width]
    }

    pub fn slots_by_item(&self) -> HashMap<u32, usize> {
        (0..self.layout.slot_count())
            .flat_map(|slot| self.layout.items_at(slot).iter().map(move |&item| (item, slot)))
            .collect()
    }

    /// Whether a tree leaves so few points to measure that it serves many queries better than a scan.
    pub fn prunes_hard(&self) -> bool {
        self.layout.tree_plan.as_ref().is_some_and(|plan| plan.measured_share <= MOST_MEASURED_FOR_BATCH)
    }

    /// Builds the tree now, if there is to be one, so that no later query has to.
    pub fn warm(&self) {
        if let (Some(plan), None) = (&self.layout.tree_plan, self.tree.get()) {
            // Built outside the cell: rayon may run another query on this thread meanwhile.
            let tree = Tree::build(&plan.projection, &self.points, self.layout.width);
            self.tree.get_or_init(|| tree);
        }
    }

    /// The tree, if it is built or these further scans make it worth building.
    pub(super) fn tree_after(&self, scans: usize) -> Option<&Tree> {
        if self.layout.tree_plan.is_some() && self.tree.get().is_none() {
            let before = self.scans.fetch_add(scans, Ordering::Relaxed);
            if (before..before + scans).contains(&SCANS_BEFORE_TREE) {
                self.warm();
            }
        }
        self.tree.get()?.as_ref()
    }

    /// Gives the number of points that were measured in full.
    pub(super) fn search(&self, candidates: &mut Candidates<'_>, tree: Option<&Tree>) -> usize {
        tree.and_then(|tree| tree.search(self, candidates)).unwrap_or_else(|| {
            offer_slots(self, 0..self.layout.slot_count(), candidates);
            self.layout.slot_count()
        })
    }

    /// Every item that may be among one query's k nearest, found on the calling thread alone.
    pub fn candidates(&self, query: &[f64], k: usize, skip: Skip<'_>) -> Vec<u32> {
        let mut candidates = Candidates::new(self.layout.width, query, k, 0, skip);
        self.search(&mut candidates, self.tree_after(1));
        candidates.items()
    }

    /// The same for any number of queries, in parallel. `skip` is given each query's position.
    pub fn candidates_each(&self, queries: &[&[f64]], k: usize, skip: Skip<'_>) -> Vec<Vec<u32>> {
        if self.points.is_empty() {
            return vec![Vec::new(); queries.len()];
        }
        let start = |number: usize| Candidates::new(self.layout.width, queries[number], k, number, skip);
        let is_batch = queries.len() >= SMALLEST_BATCH;
        let wants_tree = !is_batch || self.prunes_hard();
        // A scan for a batch serves about 16 queries in the time of one.
        let tree = wants_tree.then(|| self.tree_after(queries.len().div_ceil(16))).flatten();
        let search_one = |number: usize| {
            let mut candidates = start(number);
            self.search(&mut candidates, tree);
            candidates.items()
        };
        match (queries.len(), tree) {
            (1, None) if self.points.len() > PARALLEL_SCAN_FROM => {
                vec![self.scan_in_parallel(&start(0)).items()]
            }
            (1, _) => vec![search_one(0)],
            (count, None) if is_batch => self.scan_batch(count, &start),
            (count, _) => (0..count).par_map(1, search_one),
        }
    }

    fn scan_batch<'a>(
        &self,
        count: usize,
        start: &(impl Fn(usize) -> Candidates<'a> + Sync),
    ) -> Vec<Vec<u32>> {
        let per_task = count.div_ceil(rayon::current_num_threads()).next_multiple_of(64).min(512);
        let scan = |first: usize| {
            let mut batch: Vec<Candidates<'_>> = (first..count.min(first + per_task)).map(start).collect();
            offer_all_to_batch(self, &mut batch);
            batch.into_iter().map(|mut candidates| candidates.items())
        };
        (0..count).into_par_iter().step_by(per_task).flat_map_iter(scan).collect()
    }

    fn scan_in_parallel<'a>(&self, empty: &Candidates<'a>) -> Candidates<'a> {
        let slots = self.layout.slot_count();
        let parts = rayon::current_num_threads();
        let scan = |part: usize| {
            let mut candidates = empty.clone();
            offer_range(self, slots * part / parts..slots * (part + 1) / parts, &mut candidates);
            candidates
        };
        (0..parts).into_par_iter().map(scan).reduce(|| empty.clone(), Candidates::merge)
    }

    /// Every item that may lie within its own `radius` of the query: the reverse neighbours.
    pub fn reaching(&self, query: &[f64], radius: impl Fn(u32) -> f64) -> Vec<u32> {
        let bounds = Candidates::new(self.layout.width, query, 1, 0, &|_, _| false);
        let margin = bounds.widened(0.0);
        let mut found = Vec::new();
        visit_distances(&self.points, &bounds.query, 0..self.layout.slot_count(), |slot, squared| {
            let may_reach = |item: &&u32| {
                let reach = bounds.widened(radius(**item)) + margin;
                f64::from(squared) <= reach * reach
            };
            found.extend(self.layout.items_at(slot).iter().filter(may_reach));
        });
        found
    }
}

/// A row as the key of a hash map. Scaled rows hold neither NaN nor a negative zero.
#[derive(PartialEq)]
struct RowKey<'a> {
    row: &'a [f64],
}

impl Eq for RowKey<'_> {}

impl Hash for RowKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(bytemuck::cast_slice(self.row));
    }
}

/// The different rows, and each row's place among them.
fn distinct_rows(matrix: &Matrix) -> (Vec<&[f64]>, Vec<u32>) {
    let mut places = HashMap::<RowKey<'_>, u32>::default();
    places.reserve(matrix.row_count());
    let mut distinct = Vec::new();
    let mut place_of = Vec::with_capacity(matrix.row_count());
    for row in matrix.rows() {
        let place = *places.entry(RowKey { row }).or_insert(distinct.len() as u32);
        if place as usize == distinct.len() {
            distinct.push(row);
        }
        place_of.push(place);
    }
    (distinct, place_of)
}

fn padded(width: usize, rows: &[&[f64]]) -> Vec<f32> {
    let mut points = vec![0.0; rows.len() * width];
    points.par_chunks_mut(width).zip(rows).with_min_len(1024).for_each(|(point, row)| {
        point.iter_mut().zip(*row).for_each(|(coordinate, &value)| *coordinate = narrow(value));
    });
    points
}
