//! A k-d tree over blocks of near points, in the leading principal components.
//!
//! Distances between these shadows never exceed the true ones. The tree names the blocks that may matter,
//! a box around each rules out more, and the rest are read from end to end, which memory does fastest.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

use super::projection::{AXES, Projection, Shadow, squared_gap};
use super::scan::{offer_slots, visit_box_distances};
use super::shortlist::{Shortlist, rounding};

/// Consecutive slots that are measured or ruled out together.
const BLOCK: usize = 32;

/// Sorts slots so that each block holds near points, and near blocks are near in memory.
pub(super) fn arrange(slots: &mut [(Shadow, u32)]) {
    if slots.len() <= BLOCK {
        return;
    }
    let spread = |axis: usize| {
        let values = slots.iter().step_by(slots.len() / BLOCK).map(|slot| slot.0[axis]);
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    };
    let (_, axis) =
        (0..AXES).map(|axis| (spread(axis), axis)).fold((-1.0, 0), |a, b| if b.0 > a.0 { b } else { a });
    let middle = (slots.len() / 2).next_multiple_of(BLOCK);
    slots.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (lower, upper) = slots.split_at_mut(middle);
    rayon::join(|| arrange(lower), || arrange(upper));
}

/// Holds the shadows of one block.
#[derive(Clone, Copy)]
struct Ball {
    centre: Shadow,
    radius: f32,
}

impl Ball {
    fn around(shadows: &[Shadow]) -> Self {
        let centre = std::array::from_fn(|axis| {
            shadows.iter().map(|shadow| shadow[axis]).sum::<f32>() / shadows.len() as f32
        });
        Self {
            centre,
            radius: shadows.iter().map(|shadow| squared_gap(shadow, &centre)).fold(0.0, f32::max).sqrt(),
        }
    }
}

pub(super) struct Tree {
    projection: Projection,
    centres: ImmutableKdTree<f32, AXES>,
    radii: Vec<f32>,
    /// The greatest radius that a search of the tree allows for.
    usual_radius: f32,
    /// The few blocks beyond it. Every query looks at them, so that outliers do not widen every search.
    wide: Vec<(usize, Ball)>,
    /// For each block, the lowest value of every coordinate, then the highest.
    boxes: Vec<f32>,
}

impl Tree {
    pub fn build(projection: &Projection, points: &[f32], width: usize) -> Option<Self> {
        let mut boxes = vec![0.0; (points.len() / width).div_ceil(BLOCK) * 2 * width];
        let enclose = |(block, corners): (&[f32], &mut [f32])| {
            let (low, high) = corners.split_at_mut(width);
            low.fill(f32::MAX);
            high.fill(f32::MIN);
            for point in block.chunks_exact(width) {
                for ((low, high), &value) in low.iter_mut().zip(&mut *high).zip(point) {
                    (*low, *high) =
                        (if value < *low { value } else { *low }, if value > *high { value } else { *high });
                }
            }
            Ball::around(&projection.apply_each(block))
        };
        let balls: Vec<Ball> =
            points.par_chunks(BLOCK * width).zip(boxes.par_chunks_mut(2 * width)).map(enclose).collect();
        let (centres, radii): (Vec<Shadow>, Vec<f32>) =
            balls.iter().map(|ball| (ball.centre, ball.radius)).unzip();
        let usual_radius = *radii.clone().select_nth_unstable_by(radii.len() * 15 / 16, f32::total_cmp).1;
        Some(Self {
            projection: projection.clone(),
            centres: ImmutableKdTree::new_from_slice(&centres).ok()?,
            wide: balls.into_iter().enumerate().filter(|(_, ball)| ball.radius > usual_radius).collect(),
            radii,
            usual_radius,
            boxes,
        })
    }

    /// Fills the shortlist, and gives the number of points that it measured in full; or nothing,
    /// where the points that are near in the tree are too few to bound the search.
    pub fn search(&self, points: &[f32], shortlist: &mut Shortlist<'_>) -> Option<usize> {
        let shadow = self.projection.apply(&shortlist.query);
        let width = shortlist.query.len();
        let slots = |block: usize| block * BLOCK..((block + 1) * BLOCK).min(points.len() / width);
        let mut blocks_read = 0;
        for wanted in [2 + shortlist.k / 8, 4 * shortlist.k] {
            if shortlist.limit.is_infinite() && wanted * 4 < self.radii.len() {
                let near = self
                    .centres
                    .query(&shadow)
                    .nearest_n::<SquaredEuclidean<f32>>(NonZero::new(wanted)?)
                    .execute();
                offer_slots(points, near.iter().flat_map(|found| slots(found.item as usize)), shortlist);
                shortlist.prune();
                shortlist.restart();
                blocks_read += wanted;
            }
        }
        let mut blocks = Vec::new();
        visit_box_distances(
            &self.boxes,
            &shortlist.query,
            &self.blocks_in_reach(&shadow, shortlist)?,
            |block, squared| {
                if squared <= shortlist.limit {
                    blocks.push((squared, block));
                }
            },
        );
        // The nearest first, since they tighten the limit for the others.
        blocks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for (squared, block) in blocks {
            if squared > shortlist.limit {
                break;
            }
            offer_slots(points, slots(block), shortlist);
            blocks_read += 1;
        }
        Some(blocks_read * BLOCK)
    }

    /// The blocks whose balls come within the shortlist's limit of the query's shadow.
    fn blocks_in_reach(&self, shadow: &Shadow, shortlist: &Shortlist<'_>) -> Option<Vec<usize>> {
        let reach = shortlist.widened(f64::from(shortlist.limit).sqrt());
        let error = 4.0 * rounding(shortlist.query.len());
        let reach = Some(reach + error * (2.0 * shortlist.norm + reach)).filter(|reach| reach.is_finite())?;
        // The last term is for a radius whose square vanished in f32.
        let bound = |radius: f32| {
            let gap = (reach + f64::from(radius)) * (1.0 + error) + 1e-18;
            (gap * gap) as f32
        };
        let wide =
            self.wide.iter().filter(|(_, ball)| squared_gap(shadow, &ball.centre) <= bound(ball.radius));
        let mut blocks: Vec<usize> = wide.map(|(block, _)| *block).collect();
        let within = self.centres.query(shadow).within::<SquaredEuclidean<f32>>(bound(self.usual_radius));
        within.unsorted().visit(|found| {
            let radius = self.radii[found.item as usize];
            if radius <= self.usual_radius && found.distance <= bound(radius) {
                blocks.push(found.item as usize);
            }
        });
        Some(blocks)
    }
}
