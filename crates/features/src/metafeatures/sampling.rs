//! Seeded, stratified samples of rows and attributes, and the sizes above which they are taken.

use rand::seq::SliceRandom;
use whichalgo_core::random::{Random, seeded};

use crate::dataset::{Cells, Column, Dataset, Nominal, Values, sort_key};

/// Measures of pairs of attributes are exact up to these rows, attributes and rows x attributes^2.
const PAIR_ROWS: usize = 100_000;
const PAIR_ATTRIBUTES: usize = 1_500;
const PAIR_STEPS: u64 = 2_000_000_000;
/// Above that they take fewer attributes, since a correlation needs many more rows than attributes.
const SAMPLED_PAIR_ATTRIBUTES: usize = 500;

const LEARNER_ATTRIBUTES: usize = 2_000;
const TREE_ROWS: usize = 30_000;
const TREE_CELLS: usize = 2_000_000;
const DISTANCE_ROWS: usize = 2_000;
const DISTANCE_CELLS: usize = 2_000_000;

const TARGET_ROWS: usize = 10_000;
const TARGET_CELLS: usize = 2_000_000;

/// The uses of randomness, each with a generator of its own.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Rows,
    Attributes,
    RandomNode,
    Interpolation,
    ClassPairs,
    Descent,
}

/// Rows in shuffled order, and the places of attributes in rising order.
pub(super) struct Selection {
    pub rows: Vec<usize>,
    pub attributes: Vec<usize>,
}

pub(super) struct Sampler<'a> {
    seed: u64,
    /// Every row, in an order that depends only on the seed and on what the rows hold.
    pub shuffled: Vec<usize>,
    classes: Option<&'a Nominal>,
    attributes: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(dataset: &'a Dataset, seed: u64) -> Self {
        // Equal rows are neighbours once sorted by content; the shuffle lets a sample take some of them.
        let mut shuffled = sorted_by_content(dataset);
        shuffled.shuffle(&mut seeded(seed, Stream::Rows as u64));
        Self { seed, shuffled, classes: dataset.class_column(), attributes: dataset.attributes().len() }
    }

    pub fn random(&self, stream: Stream) -> Random {
        seeded(self.seed, stream as u64)
    }

    /// For work on every pair among `attributes`.
    pub fn for_pairs(&self, attributes: usize) -> Selection {
        self.for_products(attributes, attributes)
    }

    /// For eigenvalues, which a table of few rows gives cheaply however wide it is.
    pub fn for_eigenvalues(&self, attributes: usize) -> Selection {
        self.for_products(attributes, attributes.min(self.shuffled.len()))
    }

    fn for_products(&self, attributes: usize, side: usize) -> Selection {
        let rows = self.shuffled.len();
        let steps = (rows as u64 * attributes as u64).saturating_mul(side as u64);
        if rows <= PAIR_ROWS && side <= PAIR_ATTRIBUTES && steps <= PAIR_STEPS {
            return Selection { rows: self.rows(rows), attributes: (0..attributes).collect() };
        }
        let kept = attributes.clamp(1, SAMPLED_PAIR_ATTRIBUTES);
        let rows = self.rows(PAIR_ROWS.min(PAIR_STEPS as usize / (kept * kept)));
        Selection { rows, attributes: self.choose(attributes, kept, Stream::Attributes) }
    }

    pub fn for_tree(&self) -> Selection {
        self.for_learner(TREE_ROWS, TREE_CELLS)
    }

    pub fn for_distances(&self) -> Selection {
        self.for_learner(DISTANCE_ROWS, DISTANCE_CELLS)
    }

    /// For the correlations of the attributes with a numeric target.
    pub fn for_target_correlations(&self) -> Selection {
        self.for_learner(TARGET_ROWS, TARGET_CELLS)
    }

    fn for_learner(&self, rows: usize, cells: usize) -> Selection {
        let attributes = self.choose(self.attributes, LEARNER_ATTRIBUTES, Stream::Attributes);
        Selection { rows: self.rows(rows.min(cells / attributes.len())), attributes }
    }

    /// At most `limit` of the numbers below `count`, in rising order.
    pub fn choose(&self, count: usize, limit: usize, stream: Stream) -> Vec<usize> {
        let mut chosen: Vec<usize> = (0..count).collect();
        if count > limit {
            chosen.shuffle(&mut self.random(stream));
            chosen.truncate(limit);
            chosen.sort_unstable();
        }
        chosen
    }

    fn rows(&self, limit: usize) -> Vec<usize> {
        let Some(classes) = self.classes.filter(|_| self.shuffled.len() > limit) else {
            return self.shuffled.iter().copied().take(limit).collect();
        };
        let mut quotas = self.quotas(classes, limit);
        let codes = classes.codes.dense();
        let mut rows = Vec::with_capacity(limit);
        for &row in &self.shuffled {
            let quota = &mut quotas[codes[row] as usize];
            if *quota > 0 {
                *quota -= 1;
                rows.push(row);
            }
        }
        rows
    }

    /// Two rows for each class, so that a rare one keeps a neighbour, and the rest in proportion. Where there
    /// are too many classes for that, those that come first in the shuffle stand for all.
    fn quotas(&self, classes: &Nominal, limit: usize) -> Vec<usize> {
        let sizes = classes.counts();
        let mut quotas = vec![0; sizes.len()];
        let mut kept = Vec::new();
        for class in self.shuffled.iter().map(|&row| classes.codes.get(row) as usize) {
            if kept.len() == sizes.len().min(limit / 4) {
                break;
            }
            if quotas[class] == 0 {
                quotas[class] = sizes[class].min(2);
                kept.push(class);
            }
        }
        let spare: u64 = kept.iter().map(|&class| (sizes[class] - quotas[class]) as u64).sum();
        let room = spare.min((limit - quotas.iter().sum::<usize>()) as u64);
        let share = |rows: u64| rows * room / spare.max(1);
        let mut before = 0;
        for class in kept {
            let after = before + (sizes[class] - quotas[class]) as u64;
            quotas[class] += (share(after) - share(before)) as usize;
            before = after;
        }
        quotas
    }
}

/// Orders the rows by a 64-bit hash of their cells, and then by a numeric target. Rows that tie are, in
/// practice, equal.
fn sorted_by_content(dataset: &Dataset) -> Vec<usize> {
    let hashes = hash_rows(dataset);
    let target = dataset.target_numbers().map(Values::dense);
    let key = |row: usize| RowKey {
        hash: hashes[row],
        target: target.as_ref().map_or(0, |target| sort_key(target[row])),
        row,
    };
    let mut keys: Vec<RowKey> = (0..hashes.len()).map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key.row).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    hash: u64,
    target: i64,
    row: usize,
}

fn hash_rows(dataset: &Dataset) -> Vec<u64> {
    /// Up to here every cell is hashed. A larger table is sparse, and only its other cells than 0 are.
    const MOST_CELLS: usize = 1_000_000_000;
    let mut hashes: Vec<u64> = match dataset.class_column() {
        Some(classes) => classes.codes.dense().iter().map(|&class| mix(0, class.into())).collect(),
        None => vec![0; dataset.row_count()],
    };
    let skips_zeros = hashes.len().saturating_mul(dataset.attributes().len()) > MOST_CELLS;
    for (position, Column { cells, .. }) in dataset.attributes().enumerate() {
        let salt = skips_zeros.then(|| mix(0, position as u64));
        match cells {
            Cells::Numeric(numbers) => mix_column(&mut hashes, numbers, f64::to_bits, salt),
            Cells::Nominal(nominal) => mix_column(&mut hashes, &nominal.codes, u64::from, salt),
        }
    }
    hashes
}

/// With a `salt`, which stands for the column, the cells whose bits are 0 are skipped.
fn mix_column<T: Copy>(hashes: &mut [u64], cells: &Values<T>, bits: impl Fn(T) -> u64, salt: Option<u64>) {
    let Some(salt) = salt else {
        for (hash, &cell) in hashes.iter_mut().zip(cells.dense().iter()) {
            *hash = mix(*hash, bits(cell));
        }
        return;
    };
    let mut add = |(row, cell): (usize, T)| {
        if bits(cell) != 0 {
            hashes[row] = mix(hashes[row] ^ salt, bits(cell));
        }
    };
    match cells.as_sparse() {
        Some(sparse) if bits(sparse.fill) == 0 => sparse.entries().for_each(add),
        _ => cells.dense().iter().copied().enumerate().for_each(&mut add),
    }
}

/// SplitMix64's step. The hashers of crates may change between versions and machines; this one may not.
#[inline]
fn mix(hash: u64, cell: u64) -> u64 {
    let mixed = (hash ^ cell).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}
