//! A node's cases in the order of each attribute. They are sorted once, and children filter their parent's.

use std::borrow::Cow;

use rayon::prelude::*;

use super::split::Case;
use crate::dataset::MISSING;
use crate::metafeatures::sample::{Attribute, Sample};

/// A child with a smaller share of its parent's cases sorts its own anew.
const FILTERED_FROM: usize = 16;
/// Fewer cells than this are not worth sharing between threads.
pub(super) const CELLS_PER_TASK: usize = 20_000;

/// A case with its level of one attribute. A sample's rows, and so its levels, fit 16 bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::metafeatures) struct LevelOfCase {
    pub level: u16,
    /// The case's place among those of the node.
    case: u16,
}

#[derive(Clone)]
pub(in crate::metafeatures) struct SortedCases {
    /// Each case's row.
    rows: Vec<u32>,
    /// For each attribute, the cases that have a value, by level.
    by_attribute: Vec<Vec<LevelOfCase>>,
}

impl SortedCases {
    /// Sorts `cases`, or picks them from `more`, which has them all.
    pub fn of(sample: &Sample, cases: &[Case], more: Option<Cow<'_, Self>>) -> Self {
        assert!(sample.row_count() < usize::from(u16::MAX), "a sample is smaller");
        let rows: Vec<u32> = cases.iter().map(|case| case.row).collect();
        let per_task = CELLS_PER_TASK.div_ceil(cases.len().max(1));
        let Some(more) = more.filter(|more| FILTERED_FROM * cases.len() >= more.rows.len()) else {
            let attributes = sample.attributes.par_iter().with_min_len(per_task);
            return Self { by_attribute: attributes.map(|attribute| sort(attribute, &rows)).collect(), rows };
        };
        let places = places_among(&more.rows, &rows);
        let mut by_attribute = more.into_owned().by_attribute;
        by_attribute.par_iter_mut().with_min_len(per_task).for_each(|cells| keep(cells, &places));
        Self { rows, by_attribute }
    }

    pub fn of_attribute(&self, attribute: usize) -> &[LevelOfCase] {
        &self.by_attribute[attribute]
    }
}

fn sort(attribute: &Attribute, rows: &[u32]) -> Vec<LevelOfCase> {
    let codes = rows.iter().map(|&row| attribute.codes[row as usize]);
    let known = codes.zip(0..).filter(|&(code, _)| code != MISSING);
    let mut cells: Vec<LevelOfCase> =
        known.map(|(code, case)| LevelOfCase { level: code as u16, case }).collect();
    // A counting sort wins unless most of its counters would stay empty.
    if attribute.levels > 8 * cells.len() {
        cells.sort_unstable();
        return cells;
    }
    let mut starts = vec![0_u32; attribute.levels + 1];
    cells.iter().for_each(|cell| starts[usize::from(cell.level) + 1] += 1);
    for level in 1..starts.len() {
        starts[level] += starts[level - 1];
    }
    let mut sorted = vec![LevelOfCase::default(); cells.len()];
    for cell in cells {
        let start = &mut starts[usize::from(cell.level)];
        sorted[*start as usize] = cell;
        *start += 1;
    }
    sorted
}

/// The place of a case that is not kept.
const DROPPED: u16 = u16::MAX;

/// For each of `all` rows, its place among those `kept`.
fn places_among(all: &[u32], kept: &[u32]) -> Vec<u16> {
    let places: foldhash::HashMap<u32, u16> = kept.iter().copied().zip(0..).collect();
    all.iter().map(|row| places.get(row).copied().unwrap_or(DROPPED)).collect()
}

/// Without a branch, as there is no telling which cells stay.
fn keep(cells: &mut Vec<LevelOfCase>, places: &[u16]) {
    let mut count = 0;
    for place in 0..cells.len() {
        let LevelOfCase { level, case } = cells[place];
        let case = places[usize::from(case)];
        cells[count] = LevelOfCase { level, case };
        count += usize::from(case != DROPPED);
    }
    cells.truncate(count);
}

/// The classes and weights of a node's cases, which its cells refer to.
pub(in crate::metafeatures) struct CaseTable {
    classes: Vec<u16>,
    weights: Vec<f64>,
    class_weights: Vec<f64>,
    total_weight: f64,
    are_whole: bool,
}

impl CaseTable {
    /// The classes of `cases` are below `class_count`.
    pub fn new(cases: &[Case], class_count: usize) -> Self {
        let weights: Vec<f64> = cases.iter().map(|case| case.weight).collect();
        let mut class_weights = vec![0.0; class_count];
        cases.iter().for_each(|case| class_weights[case.class as usize] += case.weight);
        Self {
            classes: cases.iter().map(|case| case.class as u16).collect(),
            class_weights,
            total_weight: weights.iter().sum(),
            are_whole: weights.iter().all(|&weight| weight == 1.0),
            weights,
        }
    }

    #[inline]
    pub fn class(&self, cell: LevelOfCase) -> usize {
        self.classes[usize::from(cell.case)].into()
    }

    #[inline]
    pub fn weight(&self, cell: LevelOfCase) -> f64 {
        self.weights[usize::from(cell.case)]
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    pub fn class_count(&self) -> usize {
        self.class_weights.len()
    }

    pub fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    pub fn are_whole(&self) -> bool {
        self.are_whole
    }
}
