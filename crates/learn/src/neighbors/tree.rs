//! A k-d tree over blocks of near points, in the leading principal components.
//!
//! The tree names the blocks that may matter, a box around each rules out more, and the rest are read from end
//! to end, which memory does fastest.

use std::num::NonZero;
use std::ops::Range;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

use super::candidates::{Candidates, rounding};
use super::index::Index;
use super::order::BLOCK;
use super::projection::{AXES, Projected, Projection, squared_gap};
use super::scan::{enclose, offer_slots, visit_box_distances};

/// Holds the projections of one block's points.
#[derive(Clone, Copy)]
struct BoundingSphere {
    block: usize,
    center: Projected,
    radius: f32,
}

impl BoundingSphere {
    fn around(block: usize, points: &[Projected]) -> Self {
        let mean = |axis: usize| points.iter().map(|point| point[axis]).sum::<f32>() / points.len() as f32;
        let center = std::array::from_fn(mean);
        let radius = points.iter().map(|point| squared_gap(point, &center)).fold(0.0, f32::max).sqrt();
        Self { block, center, radius }
    }
}

/// A block, and the least squared distance of its box from the query.
struct NearBlock {
    block: usize,
    squared: f32,
}

pub(super) struct Tree {
    projection: Projection,
    centers: ImmutableKdTree<f32, AXES>,
    radii: Vec<f32>,
    /// The greatest radius that a search of the tree allows for.
    usual_radius: f32,
    /// The few blocks beyond it. Every query looks at them, so that outliers do not widen every search.
    wide: Vec<BoundingSphere>,
    /// For each block, the lowest value of every coordinate, then the highest.
    boxes: Vec<f32>,
}

impl Tree {
    pub fn build(projection: &Projection, points: &[f32], width: usize) -> Option<Self> {
        let mut boxes = vec![0.0; (points.len() / width).div_ceil(BLOCK) * 2 * width];
        let blocks = points.par_chunks(BLOCK * width).zip(boxes.par_chunks_mut(2 * width));
        let bound = |(block, (points, corners))| {
            enclose(points, corners);
            BoundingSphere::around(block, &projection.apply_each(points))
        };
        let spheres: Vec<BoundingSphere> = blocks.enumerate().map(bound).collect();
        let centers: Vec<Projected> = spheres.iter().map(|sphere| sphere.center).collect();
        let radii: Vec<f32> = spheres.iter().map(|sphere| sphere.radius).collect();
        let mut sorted_radii = radii.clone();
        let (_, &mut usual_radius, _) =
            sorted_radii.select_nth_unstable_by(radii.len() * 15 / 16, f32::total_cmp);
        Some(Self {
            projection: projection.clone(),
            centers: ImmutableKdTree::new_from_slice(&centers).ok()?,
            wide: spheres.into_iter().filter(|sphere| sphere.radius > usual_radius).collect(),
            radii,
            usual_radius,
            boxes,
        })
    }

    /// Finds the candidates, and gives the number of points that it measured in full; or nothing,
    /// where the points that are near in the tree are too few to bound the search.
    pub fn search(&self, index: &Index, candidates: &mut Candidates<'_>) -> Option<usize> {
        let projected = self.projection.apply(&candidates.query);
        let mut blocks_read = self.set_first_limit(index, &projected, candidates);
        let in_reach = self.blocks_in_reach(&projected, candidates)?;
        let mut near = Vec::new();
        visit_box_distances(&self.boxes, &candidates.query, &in_reach, |block, squared| {
            if squared <= candidates.limit {
                near.push(NearBlock { block, squared });
            }
        });
        // The nearest first, since they tighten the limit for the others.
        near.sort_unstable_by(|a, b| a.squared.total_cmp(&b.squared).then(a.block.cmp(&b.block)));
        for NearBlock { block, squared } in near {
            if squared > candidates.limit {
                break;
            }
            offer_slots(index, slots_of(block, index), candidates);
            blocks_read += 1;
        }
        Some(blocks_read * BLOCK)
    }

    /// Measures the few nearest blocks, and more if items are skipped. Gives the number that it read.
    fn set_first_limit(
        &self,
        index: &Index,
        projected: &Projected,
        candidates: &mut Candidates<'_>,
    ) -> usize {
        let mut blocks_read = 0;
        for wanted in [2 + candidates.k / 8, 4 * candidates.k].into_iter().filter_map(NonZero::new) {
            if candidates.limit.is_infinite() && wanted.get() * 4 < self.radii.len() {
                let near = self.centers.query(projected).nearest_n::<SquaredEuclidean<f32>>(wanted).execute();
                offer_slots(
                    index,
                    near.iter().flat_map(|found| slots_of(found.item as usize, index)),
                    candidates,
                );
                candidates.prune();
                candidates.restart();
                blocks_read += wanted.get();
            }
        }
        blocks_read
    }

    /// The blocks whose spheres come within the limit of the query's projection.
    fn blocks_in_reach(&self, projected: &Projected, candidates: &Candidates<'_>) -> Option<Vec<usize>> {
        let reach = candidates.widened(f64::from(candidates.limit).sqrt());
        let error = 4.0 * rounding(candidates.query.len());
        let reach =
            Some(reach + error * (2.0 * candidates.norm + reach)).filter(|reach| reach.is_finite())?;
        // The last term is for a radius whose square vanished in f32.
        let bound = |radius: f32| {
            let gap = (reach + f64::from(radius)) * (1.0 + error) + 1e-18;
            (gap * gap) as f32
        };
        let wide =
            self.wide.iter().filter(|sphere| squared_gap(projected, &sphere.center) <= bound(sphere.radius));
        let mut blocks: Vec<usize> = wide.map(|sphere| sphere.block).collect();
        let within = self.centers.query(projected).within::<SquaredEuclidean<f32>>(bound(self.usual_radius));
        within.unsorted().visit(|found| {
            let radius = self.radii[found.item as usize];
            if radius <= self.usual_radius && found.distance <= bound(radius) {
                blocks.push(found.item as usize);
            }
        });
        Some(blocks)
    }
}

fn slots_of(block: usize, index: &Index) -> Range<usize> {
    block * BLOCK..index.layout.slot_count().min((block + 1) * BLOCK)
}
