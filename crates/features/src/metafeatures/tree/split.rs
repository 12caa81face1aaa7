//! C4.5's tests of one attribute (Quinlan 1993, with the thresholds of Quinlan 1996).

use super::sorted::{CaseTable, LevelOfCase};
use super::weight::Weight;
use crate::dataset::MISSING;
use crate::metafeatures::sample::Sample;

/// A test needs two branches of this weight.
pub(super) const FEWEST_CASES: f64 = 2.0;
/// Weights and gains that differ by less are equal.
pub(in crate::metafeatures) const TOLERANCE: f64 = 1e-6;

/// A row, or the part of one that went down a branch for want of a value.
#[derive(Clone, Copy)]
pub(in crate::metafeatures) struct Case {
    pub row: u32,
    pub class: u32,
    pub weight: f64,
}

impl Case {
    pub fn whole(sample: &Sample, row: usize) -> Self {
        Self { row: row as u32, class: sample.classes[row], weight: 1.0 }
    }
}

#[derive(Clone, Copy)]
pub(in crate::metafeatures) struct Test {
    pub attribute: usize,
    /// The highest level of a numeric attribute's first branch. A nominal one has a branch per level.
    threshold: Option<u32>,
}

impl Test {
    /// None for a missing value.
    #[inline]
    pub fn branch(&self, sample: &Sample, row: usize) -> Option<u32> {
        let level = sample.attributes[self.attribute].codes[row];
        (level != MISSING).then(|| self.threshold.map_or(level, |threshold| u32::from(level > threshold)))
    }

    pub fn branch_count(&self, sample: &Sample) -> usize {
        if self.threshold.is_some() { 2 } else { sample.attributes[self.attribute].levels }
    }
}

#[derive(Clone, Copy)]
pub(in crate::metafeatures) struct Split {
    pub test: Test,
    /// Bits per case.
    pub gain: f64,
    /// The entropy of the branches, with the missing values as one more.
    pub information: f64,
    /// The thresholds that this one was chosen from; 1 for a nominal attribute.
    pub candidates: usize,
}

impl Split {
    pub fn gain_ratio(&self) -> f64 {
        self.gain / self.information
    }
}

pub(in crate::metafeatures) struct Splitter<'a> {
    sample: &'a Sample,
    /// `n log2 n` for whole weights, which most are.
    whole_terms: Vec<f64>,
}

impl<'a> Splitter<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        let term = |count: usize| count as f64 * libm::log2(count.max(1) as f64);
        Self { sample, whole_terms: (0..=sample.row_count()).map(term).collect() }
    }

    /// The attribute's test of highest gain, if it has one. `cells` are those of the cases in `table`.
    pub fn split(&self, attribute: usize, cells: &[LevelOfCase], table: &CaseTable) -> Option<Split> {
        if cells.first()?.level == cells.last()?.level {
            return None;
        }
        if table.are_whole() {
            self.split_with::<u32>(attribute, cells, table)
        } else {
            self.split_with::<f64>(attribute, cells, table)
        }
    }

    fn split_with<W: Weight>(
        &self,
        attribute: usize,
        cells: &[LevelOfCase],
        table: &CaseTable,
    ) -> Option<Split> {
        let term = |weight: f64| weight.term(&self.whole_terms);
        let by_class: Vec<W> = class_weights(cells, table);
        let known: f64 = by_class.iter().map(|&weight| weight.into()).sum();
        let total = if cells.len() == table.len() { known } else { table.total_weight() };
        let before = term(known) - by_class.iter().map(|weight| weight.term(&self.whole_terms)).sum::<f64>();
        let division = match &self.sample.attributes[attribute].numbers {
            Some(numbers) => self.at_best_threshold(cells, table, &by_class, numbers)?,
            None => self.by_level::<W>(cells, table)?,
        };
        Some(Split {
            test: Test { attribute, threshold: division.threshold },
            gain: (before - division.branch_terms + division.class_terms) / total,
            information: (term(total) - division.branch_terms - term(total - known)) / total,
            candidates: division.candidates,
        })
    }

    fn by_level<W: Weight>(&self, cells: &[LevelOfCase], table: &CaseTable) -> Option<Division> {
        let mut division = Division { threshold: None, branch_terms: 0.0, class_terms: 0.0, candidates: 1 };
        let mut by_class = vec![W::default(); table.class_count()];
        let mut large_branches = 0;
        for branch in cells.chunk_by(|a, b| a.level == b.level) {
            branch.iter().for_each(|&cell| by_class[table.class(cell)] += W::of_case(table, cell));
            let mut weight = W::default();
            for &cell in branch {
                let class_weight = std::mem::take(&mut by_class[table.class(cell)]);
                if class_weight.into() > 0.0 {
                    division.class_terms += class_weight.term(&self.whole_terms);
                    weight += class_weight;
                }
            }
            division.branch_terms += weight.term(&self.whole_terms);
            large_branches += usize::from(weight.into() > FEWEST_CASES - TOLERANCE);
        }
        (large_branches >= 2).then_some(division)
    }

    /// Moves the cases below the threshold level by level.
    fn at_best_threshold<W: Weight>(
        &self,
        cells: &[LevelOfCase],
        table: &CaseTable,
        by_class: &[W],
        numbers: &[f64],
    ) -> Option<Division> {
        let terms = self.whole_terms.as_slice();
        let known = by_class.iter().fold(W::default(), |known, &weight| known + weight);
        let fewest =
            (0.1 * known.into() / self.sample.class_count as f64).clamp(FEWEST_CASES, 25.0) - TOLERANCE;
        let tolerance = TOLERANCE * known.into();
        let start = |&total: &W| ClassSides { total, below: W::default(), terms: total.term(terms) };
        let mut classes: Vec<ClassSides<W>> = by_class.iter().map(start).collect();
        let mut class_terms: f64 = classes.iter().map(|class| class.terms).sum();
        let mut below = W::default();
        let mut level_start = 0;
        let mut candidates = 0;
        let mut to_beat = f64::INFINITY;
        let mut best = None;
        for (place, pair) in cells.windows(2).enumerate() {
            let class = &mut classes[table.class(pair[0])];
            class.below += W::of_case(table, pair[0]);
            below += W::of_case(table, pair[0]);
            if pair[0].level == pair[1].level {
                continue;
            }
            class_terms += if level_start == place {
                class.update(terms)
            } else {
                update_classes(&mut classes, &cells[level_start..=place], table, terms)
            };
            level_start = place + 1;
            if below.into() > fewest && (known - below).into() > fewest {
                candidates += 1;
                let branch_terms = below.term(terms) + (known - below).term(terms);
                if branch_terms - class_terms < to_beat {
                    to_beat = branch_terms - class_terms - tolerance;
                    best = Some((pair, Division { threshold: None, branch_terms, class_terms, candidates }));
                }
            }
        }
        let (pair, division) = best?;
        let threshold = level_at_middle(numbers, pair[0].level.into(), pair[1].level.into());
        Some(Division { threshold: Some(threshold), candidates, ..division })
    }
}

/// A division of the known cases, as sums of `weight log2 weight` over its branches and over their classes.
struct Division {
    threshold: Option<u32>,
    branch_terms: f64,
    class_terms: f64,
    candidates: usize,
}

/// One class on the two sides of a threshold.
struct ClassSides<W> {
    total: W,
    below: W,
    /// Its part of `class_terms`, as last updated.
    terms: f64,
}

impl<W: Weight> ClassSides<W> {
    /// Gives the change in its terms.
    #[inline]
    fn update(&mut self, whole_terms: &[f64]) -> f64 {
        let now = self.below.term(whole_terms) + (self.total - self.below).term(whole_terms);
        now - std::mem::replace(&mut self.terms, now)
    }
}

/// Updates the classes of the cells that have moved, or all if that is less work.
fn update_classes<W: Weight>(
    classes: &mut [ClassSides<W>],
    moved: &[LevelOfCase],
    table: &CaseTable,
    terms: &[f64],
) -> f64 {
    if moved.len() < classes.len() {
        moved.iter().map(|&cell| classes[table.class(cell)].update(terms)).sum()
    } else {
        classes.iter_mut().map(|class| class.update(terms)).sum()
    }
}

fn class_weights<W: Weight>(cells: &[LevelOfCase], table: &CaseTable) -> Vec<W> {
    if cells.len() == table.len() {
        return table.class_weights().iter().map(|&weight| W::from_total(weight)).collect();
    }
    let mut weights = vec![W::default(); table.class_count()];
    for &cell in cells {
        weights[table.class(cell)] += W::of_case(table, cell);
    }
    weights
}

/// The highest level of the sample that is not above the middle between two levels.
fn level_at_middle(numbers: &[f64], low: usize, high: usize) -> u32 {
    let middle = numbers[low].midpoint(numbers[high]);
    (low + numbers[low + 1..high].partition_point(|&number| number <= middle)) as u32
}
