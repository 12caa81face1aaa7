//! The rows and attributes that learners are trained on, with every cell as a small code.

use rayon::prelude::*;

use super::Extraction;
use super::sampling::Selection;
use crate::dataset::{Cells, Column, MISSING, Nominal, count_codes, rank_numbers};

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
    pub(super) fn sample(&self, classes: &Nominal, selection: Selection) -> Sample {
        let Selection { rows, attributes } = selection;
        let classes = Attribute::from_nominal(classes, &rows);
        Sample {
            classes: classes.codes,
            class_count: classes.levels,
            attributes: attributes
                .par_iter()
                .map(|&place| Attribute::new(self.attributes[place], &rows))
                .collect(),
        }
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
            Cells::Nominal(nominal) => Self::from_nominal(nominal, rows),
            Cells::Numeric(numbers) => {
                let (codes, numbers) =
                    rank_numbers(&rows.iter().map(|&row| numbers[row]).collect::<Vec<_>>());
                Self { codes, levels: numbers.len(), numbers: Some(numbers) }
            }
        }
    }

    fn from_nominal(nominal: &Nominal, rows: &[usize]) -> Self {
        let mut codes: Vec<u32> = rows.iter().map(|&row| nominal.codes[row]).collect();
        let mut renumbered = Vec::new();
        let mut levels = 0;
        for count in count_codes(&codes, nominal.names.len()) {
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
