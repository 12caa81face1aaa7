//! The rows and attributes that learners are trained on, with every cell as a small code.

use rayon::prelude::*;

use super::sampling::Selection;
use super::{Classes, Extraction};
use crate::dataset::{Cells, Column, MISSING, RankedNumbers, count_codes};

pub(super) struct Sample {
    pub classes: Vec<u32>,
    pub class_count: usize,
    pub attributes: Vec<Attribute>,
}

pub(super) struct Attribute {
    /// Each row's level, or `MISSING`. Every level occurs.
    pub codes: Vec<u32>,
    pub levels: usize,
    /// The number that each level stands for, lowest first; none for a nominal attribute.
    pub numbers: Option<Vec<f64>>,
}

impl Extraction<'_> {
    pub(super) fn sample(&self, classes: &Classes, selection: Selection) -> Sample {
        let codes = selection.rows.iter().map(|&row| classes.codes[row]).collect();
        let classes = Attribute::from_codes(codes, classes.sizes.len());
        Sample {
            classes: classes.codes,
            class_count: classes.levels,
            attributes: self.attributes_in(&selection),
        }
    }

    pub(super) fn attributes_in(&self, Selection { rows, attributes }: &Selection) -> Vec<Attribute> {
        attributes.par_iter().map(|&place| Attribute::new(self.attributes[place], rows)).collect()
    }
}

impl Sample {
    pub fn row_count(&self) -> usize {
        self.classes.len()
    }

    /// The rows of each class.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.class_count];
        for (row, &class) in self.classes.iter().enumerate() {
            members[class as usize].push(row);
        }
        members
    }
}

impl Attribute {
    pub fn new(column: &Column, rows: &[usize]) -> Self {
        match &column.cells {
            Cells::Nominal(nominal) => Self::from_codes(nominal.codes.gather(rows), nominal.names.len()),
            Cells::Numeric(numbers) => Self::from_numbers(&numbers.gather(rows)),
        }
    }

    pub fn from_numbers(numbers: &[f64]) -> Self {
        let RankedNumbers { codes, distinct } = RankedNumbers::new(numbers);
        Self { codes, levels: distinct.len(), numbers: Some(distinct) }
    }

    /// From codes below `distinct`, of which some may not occur.
    fn from_codes(mut codes: Vec<u32>, distinct: usize) -> Self {
        let mut renumbered = Vec::new();
        let mut levels = 0;
        for count in count_codes(&codes, distinct) {
            renumbered.push(levels as u32);
            levels += usize::from(count > 0);
        }
        for code in codes.iter_mut().filter(|code| **code != MISSING) {
            *code = renumbered[*code as usize];
        }
        Self { codes, levels, numbers: None }
    }

    /// Each row's number, mapped to 0..1, or NaN. A nominal or constant attribute has none.
    pub fn scaled(&self) -> Option<Vec<f64>> {
        let [low, .., high] = self.numbers.as_deref()? else { return None };
        // Halved where the range would overflow.
        let unit = if (high - low).is_finite() { 1.0 } else { 0.5 };
        let scale = |number: &f64| (number * unit - low * unit) / (high * unit - low * unit);
        let numbers = self.numbers.as_deref()?;
        Some(self.codes.iter().map(|&code| numbers.get(code as usize).map_or(f64::NAN, scale)).collect())
    }
}
