//! C4.5's tests of one attribute (Quinlan 1993, with the thresholds of Quinlan 1996).

use crate::dataset::MISSING;
use crate::metafeatures::sample::{Attribute, Sample};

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

/// A case with its level of the attribute in hand.
#[derive(Clone, Copy, Default)]
struct Cell {
    level: u32,
    class: u32,
    weight: f64,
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

    /// The attribute's test of highest gain, if it has one. The classes of `cases` are below `classes`.
    pub fn split(&self, attribute: usize, cases: &[Case], classes: usize) -> Option<Split> {
        let column = &self.sample.attributes[attribute];
        let cells = sorted_cells(column, cases)?;
        let mut by_class = vec![0.0; classes];
        cells.iter().for_each(|cell| by_class[cell.class as usize] += cell.weight);
        let known: f64 = by_class.iter().sum();
        let total =
            if cells.len() == cases.len() { known } else { cases.iter().map(|case| case.weight).sum() };
        let before = self.term(known) - by_class.iter().map(|&weight| self.term(weight)).sum::<f64>();
        let parts = match &column.numbers {
            Some(numbers) => self.at_best_threshold(&cells, by_class, numbers)?,
            None => self.by_level(&cells, classes)?,
        };
        Some(Split {
            test: Test { attribute, threshold: parts.threshold },
            gain: (before - parts.branch_terms + parts.class_terms) / total,
            information: (self.term(total) - parts.branch_terms - self.term(total - known)) / total,
            candidates: parts.candidates,
        })
    }

    fn by_level(&self, cells: &[Cell], classes: usize) -> Option<Parts> {
        let mut parts = Parts { threshold: None, branch_terms: 0.0, class_terms: 0.0, candidates: 1 };
        let mut by_class = vec![0.0; classes];
        let mut large_branches = 0;
        for branch in cells.chunk_by(|a, b| a.level == b.level) {
            branch.iter().for_each(|cell| by_class[cell.class as usize] += cell.weight);
            let mut weight = 0.0;
            for cell in branch {
                let class_weight = std::mem::take(&mut by_class[cell.class as usize]);
                if class_weight > 0.0 {
                    parts.class_terms += self.term(class_weight);
                    weight += class_weight;
                }
            }
            parts.branch_terms += self.term(weight);
            large_branches += usize::from(weight > FEWEST_CASES - TOLERANCE);
        }
        (large_branches >= 2).then_some(parts)
    }

    fn at_best_threshold(&self, cells: &[Cell], by_class: Vec<f64>, numbers: &[f64]) -> Option<Parts> {
        let known: f64 = by_class.iter().sum();
        let fewest = (0.1 * known / self.sample.class_count as f64).clamp(FEWEST_CASES, 25.0) - TOLERANCE;
        // Each class's weight below the threshold, and its part of `class_terms`.
        let mut moved: Vec<(f64, f64)> = by_class.iter().map(|&weight| (0.0, self.term(weight))).collect();
        let mut class_terms: f64 = moved.iter().map(|class| class.1).sum();
        let mut below = 0.0;
        let mut candidates = 0;
        let mut lowest_entropy = f64::INFINITY;
        let mut best = None;
        let mut levels = cells.chunk_by(|a, b| a.level == b.level).peekable();
        while let (Some(level), Some(next)) = (levels.next(), levels.peek()) {
            for cell in level {
                moved[cell.class as usize].0 += cell.weight;
                below += cell.weight;
            }
            let mut refresh = |class: usize| {
                let (weight, terms) = &mut moved[class];
                let now = self.term(*weight) + self.term(by_class[class] - *weight);
                class_terms += now - std::mem::replace(terms, now);
            };
            if level.len() < by_class.len() {
                level.iter().for_each(|cell| refresh(cell.class as usize));
            } else {
                (0..by_class.len()).for_each(refresh);
            }
            if below > fewest && known - below > fewest {
                candidates += 1;
                let branch_terms = self.term(below) + self.term(known - below);
                if branch_terms - class_terms < lowest_entropy - TOLERANCE * known {
                    lowest_entropy = branch_terms - class_terms;
                    best = Some((level[0].level as usize, next[0].level as usize, branch_terms, class_terms));
                }
            }
        }
        let (low, high, branch_terms, class_terms) = best?;
        let middle = numbers[low].midpoint(numbers[high]);
        let threshold = low + numbers[low + 1..high].partition_point(|&number| number <= middle);
        Some(Parts { threshold: Some(threshold as u32), branch_terms, class_terms, candidates })
    }

    /// `weight log2 weight`, which entropies are sums of.
    fn term(&self, weight: f64) -> f64 {
        match weight as u32 {
            whole if f64::from(whole) == weight => self.whole_terms[whole as usize],
            _ if weight < TOLERANCE => 0.0,
            _ => weight * libm::log2(weight),
        }
    }
}

/// A division of the known cases, as sums of `weight log2 weight` over its branches and over their classes.
struct Parts {
    threshold: Option<u32>,
    branch_terms: f64,
    class_terms: f64,
    candidates: usize,
}

/// The cases that have a value, by level; none unless they have two levels.
fn sorted_cells(attribute: &Attribute, cases: &[Case]) -> Option<Vec<Cell>> {
    let cell = |case: &Case| Cell {
        level: attribute.codes[case.row as usize],
        class: case.class,
        weight: case.weight,
    };
    let known = || cases.iter().map(cell).filter(|cell| cell.level != MISSING);
    let first = known().next()?;
    known().find(|cell| cell.level != first.level)?;
    // A counting sort wins unless most of its counters would stay empty.
    if attribute.levels > 16 * cases.len() {
        let mut cells: Vec<Cell> = known().collect();
        cells.sort_by_key(|cell| cell.level);
        return Some(cells);
    }
    let mut places = vec![0_u32; attribute.levels];
    known().for_each(|cell| places[cell.level as usize] += 1);
    let count = places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut cells = vec![Cell::default(); count as usize];
    for cell in known() {
        let place = &mut places[cell.level as usize];
        cells[*place as usize] = cell;
        *place += 1;
    }
    Some(cells)
}
