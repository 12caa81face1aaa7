//! Grows one tree that reduces the squared error of many targets at once.

use std::hint::select_unpredictable;
use std::ops::Range;

use rand::RngExt;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::{Random, seeded};
use whichalgo_core::simd::vectorized;

use super::median::{STRIP, median};
use super::tree::{Leaves, Node, Tree};

/// Targets are summed in blocks of this many. The compiler turns a block into vector instructions, and
/// since each lane is summed on its own, every CPU gets the same sums.
const LANES: usize = 16;
type Block = [f32; LANES];

/// In a steady tree, a split must gain this many times as much as an earlier one to replace it.
const CLEAR_GAIN: f32 = 1.001;

/// Where a column is cut when it is tried.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// At the node's median.
    Median,
    /// Anywhere between the node's lowest and highest code (Geurts, Ernst and Wehenkel 2006).
    Random,
}

/// How a tree is grown.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub cut: Cut,
    /// Columns tried at each node, not counting those that are constant there.
    pub tries: usize,
    /// A node of at most this many rows is a leaf.
    pub leaf_rows: usize,
    /// Whether a negligible change of the targets should leave the tree as it is. Splits that nearly tie then go to
    /// the first, and each node draws its own random numbers, so that a split that does change moves no other branch.
    pub steady: bool,
}

/// What a tree learns from.
#[derive(Clone, Copy)]
pub struct TreeSpec<'a> {
    /// One row per column, as `Bins::fit` gives them.
    pub codes: &'a Matrix<u16>,
    /// One row per problem; NaN is unknown, and counts as the mean of its node.
    pub targets: &'a Matrix<f32>,
    /// Positive, one per problem; `None` weighs all alike.
    pub weights: Option<&'a [f32]>,
    pub shape: Shape,
}

pub struct Grown {
    pub tree: Tree,
    /// The rows that the tree was grown on.
    pub leaves: Leaves,
    /// The squared error that each column's splits removed.
    pub gains: Vec<f64>,
}

/// A node that is yet to be grown.
struct Pending {
    rows: Range<usize>,
    /// The position of the node whose right child it is.
    parent: Option<usize>,
    /// Its own, in a steady tree.
    random: Option<Random>,
}

struct Split {
    column: usize,
    threshold: u16,
    gain: f32,
}

impl TreeSpec<'_> {
    /// Grows a tree on `rows`, in which a problem may come more than once.
    pub fn grow(&self, mut rows: Vec<u32>, random: &mut Random) -> Grown {
        let mut splitter = Splitter::new(*self, rows.len());
        let mut nodes = Vec::new();
        let mut ends = Vec::new();
        let mut gains = vec![0.0; self.codes.row_count()];
        let offspring = |random: &mut Random| self.shape.steady.then(|| seeded(random.random(), 0));
        let mut pending = vec![Pending { rows: 0..rows.len(), parent: None, random: offspring(random) }];
        while let Some(Pending { rows: range, parent, random: mut own_random }) = pending.pop() {
            let random = own_random.as_mut().unwrap_or(random);
            let position = nodes.len();
            if let Some(Node::Split { right, .. }) = parent.map(|parent: usize| &mut nodes[parent]) {
                *right = position as u32;
            }
            let Some(split) = splitter.best_split(&rows[range.clone()], random) else {
                nodes.push(Node::Leaf(ends.len() as u32));
                ends.push(range.end as u32);
                continue;
            };
            gains[split.column] += f64::from(split.gain);
            nodes.push(Node::Split { column: split.column as u32, threshold: split.threshold, right: 0 });
            let middle = range.start + splitter.partition(&mut rows[range.clone()], &split);
            pending.push(Pending {
                rows: middle..range.end,
                parent: Some(position),
                random: offspring(random),
            });
            pending.push(Pending { rows: range.start..middle, parent: None, random: offspring(random) });
        }
        Grown { tree: Tree::new(nodes), leaves: Leaves::new(rows, ends), gains }
    }
}

/// Finds splits, with buffers that all nodes of a tree share.
struct Splitter<'a> {
    spec: TreeSpec<'a>,
    columns: Vec<usize>,
    /// Where in `columns` each of the node's draws came from.
    choices: Vec<usize>,
    /// Blocks per row.
    width: usize,
    /// For each row of the node: its weight, then its weighted distances from the node's means.
    residuals: Vec<Block>,
    weights: Vec<f32>,
    codes: Vec<u16>,
    positions: Vec<u32>,
}

impl<'a> Splitter<'a> {
    fn new(spec: TreeSpec<'a>, rows: usize) -> Self {
        let width = (spec.targets.column_count() + 1).div_ceil(LANES);
        Self {
            spec,
            columns: (0..spec.codes.row_count()).collect(),
            choices: Vec::new(),
            width,
            residuals: vec![[0.0; LANES]; rows * width],
            weights: vec![0.0; rows],
            codes: vec![0; rows.next_multiple_of(STRIP)],
            positions: vec![0; rows],
        }
    }

    fn best_split(&mut self, rows: &[u32], random: &mut Random) -> Option<Split> {
        if rows.len() <= self.spec.shape.leaf_rows {
            return None;
        }
        let weight = self.centre(rows)?;
        let mut best = None::<Split>;
        let mut tried = 0;
        let margin = if self.spec.shape.steady { CLEAR_GAIN } else { 1.0 };
        self.choices.clear();
        for drawn in 0..self.columns.len() {
            let choice = random.random_range(drawn as u32..self.columns.len() as u32);
            self.columns.swap(drawn, choice as usize);
            self.choices.push(choice as usize);
            let column = self.columns[drawn];
            let Some(threshold) = self.threshold(column, rows, random) else { continue };
            let gain = self.gain(rows.len(), threshold, weight);
            if best.as_ref().is_none_or(|best| gain > margin * best.gain) {
                best = Some(Split { column, threshold, gain });
            }
            tried += 1;
            if tried == self.spec.shape.tries {
                break;
            }
        }
        if self.spec.shape.steady {
            for (drawn, &choice) in self.choices.iter().enumerate().rev() {
                self.columns.swap(drawn, choice);
            }
        }
        best
    }

    /// Fills `residuals` and returns the node's weight, or nothing where all its rows agree.
    fn centre(&mut self, rows: &[u32]) -> Option<f32> {
        let cells = self.spec.targets.cells();
        let count = self.spec.targets.column_count();
        let residuals = &mut self.residuals[..rows.len() * self.width];
        let weights = &mut self.weights[..rows.len()];
        let mut total = 0.0;
        for ((&row, blocks), weight) in
            rows.iter().zip(residuals.chunks_exact_mut(self.width)).zip(&mut *weights)
        {
            let lanes = blocks.as_flattened_mut();
            lanes[0] = 0.0;
            lanes[1..=count].copy_from_slice(&cells[row as usize * count..][..count]);
            *weight = self.spec.weights.map_or(1.0, |weights| weights[row as usize]);
            total += *weight;
        }
        let mut varies = false;
        for block in 0..self.width {
            varies |= vectorized(
                #[inline(always)]
                || centre_blocks(&mut residuals[block..], self.width, weights),
            );
        }
        residuals.iter_mut().step_by(self.width).zip(weights).for_each(|(block, weight)| block[0] = *weight);
        varies.then_some(total)
    }

    /// Fills `codes` and returns the highest code that goes left, or nothing for a constant column.
    fn threshold(&mut self, column: usize, rows: &[u32], random: &mut Random) -> Option<u16> {
        let column = self.spec.codes.row(column);
        let codes = &mut self.codes[..];
        for (code, &row) in codes.iter_mut().zip(rows) {
            *code = column[row as usize];
        }
        // Apart from the gathering, so that it vectorises.
        let mut lowest = u16::MAX;
        let mut highest = 0;
        for &code in &codes[..rows.len()] {
            lowest = lowest.min(code);
            highest = highest.max(code);
        }
        (lowest < highest).then(|| match self.spec.shape.cut {
            Cut::Random => random.random_range(lowest..highest),
            Cut::Median => median(codes, rows.len(), lowest, highest).min(highest - 1),
        })
    }

    /// The residuals sum to zero, so one side's sums give the fall in squared error.
    fn gain(&mut self, rows: usize, threshold: u16, weight: f32) -> f32 {
        let mut count = 0;
        // As a slice of its own, so that the loop need not load its address and length again after each store.
        let positions = &mut self.positions[..rows];
        for (position, &code) in self.codes[..rows].iter().enumerate() {
            positions[count] = position as u32;
            count += usize::from(code <= threshold);
        }
        let mut squares = [0.0; LANES];
        let mut left_weight = 0.0;
        for block in 0..self.width {
            let mut sums = vectorized(
                #[inline(always)]
                || sum_blocks(&self.residuals[block..], self.width, &self.positions[..count]),
            );
            if block == 0 {
                left_weight = std::mem::take(&mut sums[0]);
            }
            squares.iter_mut().zip(sums).for_each(|(square, sum)| *square += sum * sum);
        }
        let balance = left_weight * (weight - left_weight) / weight;
        // A side so light that rounding hides it gains nothing.
        if balance > 1e-6 * weight { sum_lanes(squares) / balance } else { 0.0 }
    }

    /// Moves the rows that go left to the front, keeping their order, and counts them.
    fn partition(&mut self, rows: &mut [u32], split: &Split) -> usize {
        let codes = self.spec.codes.row(split.column);
        let mut left = 0;
        let mut right = 0;
        for position in 0..rows.len() {
            let row = rows[position];
            let goes_left = codes[row as usize] <= split.threshold;
            // Written to both sides, so that the loop needs no branch.
            rows[left] = row;
            self.positions[right] = row;
            left += usize::from(goes_left);
            right += usize::from(!goes_left);
        }
        rows[left..].copy_from_slice(&self.positions[..right]);
        left
    }
}

/// Turns targets into weighted distances from their means, 0 where unknown, and tells whether any differ.
#[inline(always)]
fn centre_blocks(blocks: &mut [Block], stride: usize, weights: &[f32]) -> bool {
    let if_known = |target: f32, value: f32| select_unpredictable(target.is_nan(), 0.0, value);
    let mut sums = [0.0; LANES];
    let mut known = [0.0; LANES];
    for (row, &weight) in weights.iter().enumerate() {
        let block = &blocks[row * stride];
        for lane in 0..LANES {
            sums[lane] += if_known(block[lane], weight * block[lane]);
            known[lane] += if_known(block[lane], weight);
        }
    }
    let means: Block = std::array::from_fn(|lane| sums[lane] / known[lane]);
    let mut farthest = [0.0; LANES];
    for (row, &weight) in weights.iter().enumerate() {
        let block = &mut blocks[row * stride];
        for lane in 0..LANES {
            let distance = if_known(block[lane], block[lane] - means[lane]);
            block[lane] = weight * distance;
            farthest[lane] =
                select_unpredictable(distance.abs() > farthest[lane], distance.abs(), farthest[lane]);
        }
    }
    // The margin is for the rounding of the mean.
    farthest.iter().zip(means).any(|(farthest, mean)| *farthest > 1e-5 * mean.abs())
}

#[inline(always)]
fn sum_blocks(blocks: &[Block], stride: usize, positions: &[u32]) -> Block {
    let mut sums = [0.0; LANES];
    for &position in positions {
        let block = &blocks[position as usize * stride];
        sums = std::array::from_fn(|lane| sums[lane] + block[lane]);
    }
    sums
}

fn sum_lanes(block: Block) -> f32 {
    let quarters: [f32; 4] =
        std::array::from_fn(|lane| (block[lane] + block[lane + 4]) + (block[lane + 8] + block[lane + 12]));
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}
