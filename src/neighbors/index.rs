//! The filter: f32 points with duplicates collapsed, searched by tree or by scan.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::batch::offer_all_to_batch;
use super::projection::Projection;
use super::scan::{PADDING, offer_slots, visit_distances};
use super::shortlist::{Shortlist, Skip, narrow};
use super::tree::{Tree, arrange};
use crate::matrix::Matrix;

/// Below this many distinct points a scan always wins.
const TREE_FROM: usize = 10_000;
/// Building the tree costs about this many scans, so a process that asks less never builds it.
const SCANS_BEFORE_TREE: usize = 6;
/// The greatest share of the points that the tree may leave to measure, for one query and for a batch.
const WORTH_A_TREE: (f64, f64) = (0.3, 0.02);
const PROBES: usize = 24;

/// Which items lie at which point.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub width: usize,
    /// Where each slot's items start, and one more for the end.
    starts: Vec<u32>,
    pub items: Vec<u32>,
    /// The tree's axes, and the share of the points that it left to measure on trial queries.
    projection: Option<(Projection, f64)>,
}

impl Layout {
    pub fn slot_count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub(super) fn items_at(&self, slot: usize) -> &[u32] {
        &self.items[self.starts[slot] as usize..self.starts[slot + 1] as usize]
    }
}

pub(crate) struct Index {
    pub layout: Layout,
    pub points: Vec<f32>,
    tree: OnceLock<Option<Tree>>,
    scans: AtomicUsize,
}

#[derive(PartialEq)]
struct Row<'a>(&'a [f64]);

impl Eq for Row<'_> {}

impl Hash for Row<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(bytemuck::cast_slice(self.0));
    }
}

fn padded(width: usize, rows: &[&[f64]]) -> Vec<f32> {
    let mut points = vec![0.0; rows.len() * width];
    points.par_chunks_mut(width).zip(rows).with_min_len(1024).for_each(|(point, row)| {
        point.iter_mut().zip(*row).for_each(|(coordinate, &value)| *coordinate = narrow(value));
    });
    points
}

impl Index {
    pub fn new(layout: Layout, points: Vec<f32>) -> Self {
        Self { layout, points, tree: OnceLock::new(), scans: AtomicUsize::new(0) }
    }

    /// One item per row, for a few rows that will soon be others: no duplicates collapsed, and no tree.
    pub fn plain(columns: usize, rows: &[&[f64]]) -> Self {
        let width = columns.next_multiple_of(PADDING).max(PADDING);
        let count = rows.len() as u32;
        let layout =
            Layout { width, starts: (0..=count).collect(), items: (0..count).collect(), projection: None };
        Self::new(layout, padded(width, rows))
    }

    /// The items are the rows' numbers. Among equal distances the lower number wins.
    pub fn build(scaled: &Matrix) -> Self {
        let mut slots = HashMap::<Row<'_>, u32>::default();
        slots.reserve(scaled.row_count());
        let mut distinct = Vec::new();
        let mut slot_for = |row| {
            *slots.entry(Row(row)).or_insert_with(|| {
                distinct.push(row);
                distinct.len() as u32 - 1
            })
        };
        let mut slot_of: Vec<u32> = scaled.rows().map(&mut slot_for).collect();
        drop(slots);
        let mut index = Self::plain(scaled.column_count(), &distinct);
        if let Some((projection, share, order)) = index.plan_tree() {
            let mut moved = vec![0; order.len()];
            order.iter().zip(0..).for_each(|(&old, new)| moved[old as usize] = new);
            slot_of.iter_mut().for_each(|slot| *slot = moved[*slot as usize]);
            index.points = Vec::new();
            index.points = padded(
                index.layout.width,
                &order.iter().map(|&old| distinct[old as usize]).collect::<Vec<_>>(),
            );
            index.layout.projection = Some((projection, share));
        }
        let layout = &mut index.layout;
        layout.items = (0..slot_of.len() as u32).collect();
        layout.items.sort_by_key(|&item| slot_of[item as usize]);
        let same = layout.items.chunk_by(|&a, &b| slot_of[a as usize] == slot_of[b as usize]);
        for (slot, items) in same.enumerate() {
            layout.starts[slot + 1] = layout.starts[slot] + items.len() as u32;
        }
        index
    }

    /// Tries a few queries to see whether a tree would prune, and if so orders the slots for it.
    fn plan_tree(&self) -> Option<(Projection, f64, Vec<u32>)> {
        let slots = self.layout.slot_count();
        let width = self.layout.width;
        let projection = (slots >= TREE_FROM).then(|| Projection::fit(&self.points, width))??;
        let shadows = projection.apply_all(&self.points);
        let probes: Vec<&[f32]> = self.points.chunks(width).step_by(slots / PROBES).collect();
        let shortlist = |probe: &&[f32]| {
            let query: Vec<f64> = probe.iter().copied().map(f64::from).collect();
            Shortlist::new(&self.layout, &query, 32, 0, &|_, _| false)
        };
        let mut shortlists: Vec<Shortlist<'_>> = probes.iter().map(shortlist).collect();
        offer_all_to_batch(&self.points, width, &mut shortlists);
        let shares =
            shortlists.iter().map(|found| projection.share_within(&shadows, &found.query, found.limit));
        let share = shares.sum::<f64>() / probes.len() as f64;
        (share <= WORTH_A_TREE.0).then(|| {
            let mut order: Vec<_> = shadows.into_iter().zip(0..).collect();
            arrange(&mut order);
            (projection, share, order.into_iter().map(|slot| slot.1).collect())
        })
    }

    pub fn slots_by_item(&self) -> HashMap<u32, usize> {
        (0..self.layout.slot_count())
            .flat_map(|slot| self.layout.items_at(slot).iter().map(move |&item| (item, slot)))
            .collect()
    }

    /// Builds the tree now, if there is to be one, so that no later query has to.
    pub fn warm(&self) {
        if let (Some((projection, _)), None) = (&self.layout.projection, self.tree.get()) {
            // Built outside the cell: rayon may run another query on this thread meanwhile.
            let tree = Tree::build(projection, &self.points, self.layout.width);
            self.tree.get_or_init(|| tree);
        }
    }

    fn tree_after(&self, scans: usize) -> Option<&Tree> {
        if self.layout.projection.is_some() && self.tree.get().is_none() {
            let before = self.scans.fetch_add(scans, Ordering::Relaxed);
            if (before..before + scans).contains(&SCANS_BEFORE_TREE) {
                self.warm();
            }
        }
        self.tree.get()?.as_ref()
    }

    /// Gives the number of points that were measured in full.
    fn search(&self, shortlist: &mut Shortlist<'_>, tree: Option<&Tree>) -> usize {
        tree.and_then(|tree| tree.search(&self.points, shortlist)).unwrap_or_else(|| {
            offer_slots(&self.points, 0..self.layout.slot_count(), shortlist);
            self.layout.slot_count()
        })
    }

    /// Every item that may be among one query's k nearest, and the points measured, on the calling thread alone.
    pub fn shortlist(&self, query: &[f64], k: usize, skip: Skip<'_>) -> (Vec<u32>, usize) {
        let mut shortlist = Shortlist::new(&self.layout, query, k, 0, skip);
        let measured = self.search(&mut shortlist, self.tree_after(1));
        (shortlist.items(), measured)
    }

    /// The same for any number of queries, in parallel. `skip` is given each query's position.
    pub fn shortlists(&self, queries: &[&[f64]], k: usize, skip: Skip<'_>) -> Vec<Vec<u32>> {
        const FEW: usize = 8;
        let start = |(number, query): (usize, &&[f64])| Shortlist::new(&self.layout, query, k, number, skip);
        let mut shortlists: Vec<Shortlist<'_>> = queries.iter().enumerate().map(start).collect();
        let prunes_hard = self.layout.projection.as_ref().is_some_and(|(_, share)| *share <= WORTH_A_TREE.1);
        let tree = if queries.len() < FEW || prunes_hard {
            self.tree_after(queries.len().div_ceil(16))
        } else {
            None
        };
        match (shortlists.as_mut_slice(), tree) {
            ([only], None) if self.points.len() > 1 << 21 => *only = self.scan_in_parallel(only),
            ([only], _) => drop(self.search(only, tree)),
            (all, None) if all.len() >= FEW => {
                let share = all.len().div_ceil(rayon::current_num_threads()).next_multiple_of(64).min(512);
                all.par_chunks_mut(share)
                    .for_each(|some| offer_all_to_batch(&self.points, self.layout.width, some));
            }
            (all, _) => all.par_iter_mut().for_each(|shortlist| _ = self.search(shortlist, tree)),
        }
        shortlists.into_iter().map(Shortlist::items).collect()
    }

    fn scan_in_parallel<'a>(&self, empty: &Shortlist<'a>) -> Shortlist<'a> {
        let slots = self.layout.slot_count();
        let parts = rayon::current_num_threads();
        let scan = |part: usize| {
            let mut shortlist = empty.clone();
            offer_slots(&self.points, slots * part / parts..slots * (part + 1) / parts, &mut shortlist);
            shortlist
        };
        (0..parts).into_par_iter().map(scan).reduce(|| empty.clone(), Shortlist::join)
    }

    /// Every item that may lie within its own `radius` of the query: the reverse neighbours.
    pub fn reaching(&self, query: &[f64], radius: impl Fn(u32) -> f64) -> Vec<u32> {
        let bounds = Shortlist::new(&self.layout, query, 1, 0, &|_, _| false);
        let mut found = Vec::new();
        visit_distances(&self.points, &bounds.query, 0..self.layout.slot_count(), |slot, squared| {
            let reach = bounds.widened(0.0);
            let may_reach = |item: &&u32| {
                let radius = bounds.widened(radius(**item)) + reach;
                f64::from(squared) <= radius * radius
            };
            found.extend(self.layout.items_at(slot).iter().filter(may_reach));
        });
        found
    }
}
