//! The neighbours of all the points of an index, among each other.
//!
//! Points in consecutive slots are near each other, so they need much the same other points. A tile of them
//! goes down a tree of boxes together, and meets the points of each leaf in one matrix product.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use whichalgo_core::error::Result;

use super::box_tree::{BoxTree, LEAF};
use super::candidates::{Candidates, Skip};
use super::index::Index;
use super::layout::Layout;
use super::order::spatial_order;
use super::tile::{Lanes, Tile, floats, shrunk_norms};

/// Leaves mostly hold a multiple of this.
const POINTS_AT_ONCE: usize = 4;
const SLOTS_PER_TASK: usize = 256;
/// So many slots are searched between two calls of the visitor.
const SLOTS_PER_STEP: usize = 1 << 15;

/// The items that may be among one item's k nearest.
pub struct Nearby {
    pub item: u32,
    /// If there are just k, they are the k nearest, in no order.
    pub candidates: Vec<u32>,
    /// No less than the distance of the k-th nearest.
    pub radius: f64,
}

pub struct AllPoints<'a> {
    index: &'a Index,
    /// Further points, in spatial order.
    added: Option<Index>,
}

/// An index, with what the search needs of it.
struct Part<'a> {
    index: &'a Index,
    tree: BoxTree,
    norms: Vec<f32>,
}

impl<'a> AllPoints<'a> {
    /// None where no tree would prune, so that batches of queries do better.
    pub fn new(index: &'a Index) -> Option<Self> {
        index.layout.tree_plan.as_ref().map(|_| Self { index, added: None })
    }

    /// Adds the points of a [plain](Index::plain) index, as the items from `first_item` on.
    pub fn with_added(mut self, plain: &Index, first_item: u32) -> Self {
        let plan = self.index.layout.tree_plan.as_ref().filter(|_| !plain.points.is_empty());
        self.added = plan.map(|plan| {
            let order = spatial_order(plan.projection.apply_all(&plain.points));
            let points = order.iter().flat_map(|&slot| plain.point(slot as usize)).copied().collect();
            let items = order.iter().map(|slot| first_item + slot).collect();
            Index::new(Layout::one_per_slot(plain.layout.width, items), points)
        });
        self
    }

    /// Searches around every item that `is_query`, and hands the results to `visit` in batches.
    ///
    /// `skip` is given the item that is searched around and the other, which may be the same.
    pub fn search(
        &self,
        k: usize,
        is_query: &(dyn Fn(u32) -> bool + Sync),
        skip: Skip<'_>,
        visit: &mut dyn FnMut(Vec<Nearby>) -> Result<()>,
    ) -> Result<()> {
        let mut parts: Vec<Part<'_>> =
            std::iter::once(self.index).chain(&self.added).map(Part::new).collect();
        for _ in 0..parts.len() {
            let search = Search { parts: &parts, k, is_query, skip };
            for step in pieces(0..parts[0].index.layout.slot_count(), SLOTS_PER_STEP) {
                let tasks = pieces(step, SLOTS_PER_TASK).into_par_iter();
                visit(tasks.flat_map_iter(|slots| Arch::new().dispatch(Task { search, slots })).collect())?;
            }
            parts.rotate_left(1);
        }
        Ok(())
    }
}

fn pieces(whole: Range<usize>, size: usize) -> Vec<Range<usize>> {
    whole.clone().step_by(size).map(|start| start..whole.end.min(start + size)).collect()
}

impl<'a> Part<'a> {
    fn new(index: &'a Index) -> Self {
        let width = index.layout.width;
        let norms = |points| Arch::new().dispatch(Norms { points, width });
        Self {
            index,
            tree: BoxTree::new(index),
            norms: index.points.par_chunks(4096 * width).flat_map_iter(norms).collect(),
        }
    }
}

struct Norms<'a> {
    points: &'a [f32],
    width: usize,
}

impl WithSimd for Norms<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        shrunk_norms(simd, self.points, self.width)
    }
}

/// The queries are in the first of the parts.
#[derive(Clone, Copy)]
struct Search<'a> {
    parts: &'a [Part<'a>],
    k: usize,
    is_query: &'a (dyn Fn(u32) -> bool + Sync),
    skip: Skip<'a>,
}

struct Task<'a> {
    search: Search<'a>,
    slots: Range<usize>,
}

#[derive(Clone, Copy)]
struct Query {
    slot: usize,
    item: u32,
}

impl WithSimd for Task<'_> {
    type Output = Vec<Nearby>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Nearby> {
        let Search { parts, k, is_query, skip } = self.search;
        let own = parts[0].index;
        let in_slot = |slot: usize| own.layout.items_at(slot).iter().map(move |&item| Query { slot, item });
        let queries: Vec<Query> = self.slots.flat_map(in_slot).filter(|query| is_query(query.item)).collect();
        let start =
            |query: &Query| Candidates::around(own.point(query.slot).to_vec(), k, query.item as usize, skip);
        let mut results = Vec::with_capacity(queries.len());
        for group in queries.chunks(Tile::<S, VECTORS>::QUERIES) {
            let mut descent = Descent::new(simd, group.iter().map(start).collect());
            let mut home = Some(group[group.len() / 2].slot);
            for part in parts {
                descent.run(part, home.take());
            }
            for (query, mut found) in group.iter().zip(descent.queries) {
                let candidates = found.items();
                let radius = found.widened(f64::from(found.limit).sqrt());
                results.push(Nearby { item: query.item, candidates, radius });
            }
        }
        results
    }
}

/// Small tiles prune best.
const VECTORS: usize = 2;

/// One tile on its way down the trees.
struct Descent<'a, S: Simd> {
    simd: S,
    tile: Tile<S, VECTORS>,
    queries: Vec<Candidates<'a>>,
}

/// A node that is still to be looked at, with each query's least squared distance from it.
struct Pending<S: Simd> {
    node: usize,
    distances: Lanes<S, VECTORS>,
}

impl<'a, S: Simd> Descent<'a, S> {
    #[inline(always)]
    fn new(simd: S, queries: Vec<Candidates<'a>>) -> Self {
        Self { simd, tile: Tile::new(simd, &queries), queries }
    }

    /// Goes first towards the slot `home`, among the queries, where the limits shrink fastest.
    #[inline(always)]
    fn run(&mut self, Part { index, tree, norms }: &Part<'_>, mut home: Option<usize>) {
        let zeros = [self.simd.splat_f32s(0.0); VECTORS];
        let width = index.layout.width;
        let mut scores = [zeros; LEAF];
        let mut stack = vec![Pending::<S> { node: 0, distances: zeros }];
        while let Some(Pending { node, distances }) = stack.pop() {
            if !self.is_in_reach(&distances) {
                continue;
            }
            let node = &tree.nodes[node];
            if let Some(first_child) = node.first_child {
                stack.extend(self.children(tree, first_child, home));
                continue;
            }
            let block = &index.points[node.slots.start * width..node.slots.end * width];
            self.tile.score::<POINTS_AT_ONCE>(block, &norms[node.slots.clone()], &mut scores);
            let scores = &mut scores[..node.slots.len()];
            if home.take().is_some() {
                self.tile.offer_best_first(scores, index, node.slots.start, &mut self.queries);
            } else {
                self.tile.offer(scores, index, node.slots.start, &mut self.queries);
            }
        }
    }

    #[inline(always)]
    fn is_in_reach(&self, distances: &Lanes<S, VECTORS>) -> bool {
        floats::<S>(distances).iter().zip(&self.queries).any(|(distance, query)| *distance <= query.limit)
    }

    /// The one to look at first comes last.
    #[inline(always)]
    fn children(&self, tree: &BoxTree, first: usize, home: Option<usize>) -> [Pending<S>; 2] {
        let lower = Pending::<S> { node: first, distances: self.tile.box_distances(tree.corners(first)) };
        let upper =
            Pending::<S> { node: first + 1, distances: self.tile.box_distances(tree.corners(first + 1)) };
        let total =
            |child: &Pending<S>| floats::<S>(&child.distances)[..self.queries.len()].iter().sum::<f32>();
        let lower_first = match home {
            Some(slot) => tree.nodes[first].slots.contains(&slot),
            None => total(&lower) <= total(&upper),
        };
        if lower_first { [upper, lower] } else { [lower, upper] }
    }
}
