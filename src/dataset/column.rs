//! One column of a dataset: numbers, or codes of named values.

use foldhash::HashMap;

/// The code of a missing nominal cell.
pub(crate) const MISSING: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) struct Column {
    pub name: String,
    /// Its place in the table that it came from, counted from 0.
    pub position: usize,
    pub cells: Cells,
}

#[derive(Debug)]
pub(crate) enum Cells {
    /// Finite numbers, and NaN for a missing one.
    Numeric(Vec<f64>),
    Nominal(Nominal),
}

/// Holds only values that occur, ordered by name, so neither a declaration nor the order of rows shows.
#[derive(Debug)]
pub(crate) struct Nominal {
    pub codes: Vec<u32>,
    pub names: Vec<String>,
}

impl Column {
    pub fn numbers(&self) -> Option<&[f64]> {
        match &self.cells {
            Cells::Numeric(numbers) => Some(numbers),
            Cells::Nominal(_) => None,
        }
    }

    pub fn nominal(&self) -> Option<&Nominal> {
        match &self.cells {
            Cells::Numeric(_) => None,
            Cells::Nominal(nominal) => Some(nominal),
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match &self.cells {
            Cells::Numeric(numbers) => numbers[row].is_nan(),
            Cells::Nominal(nominal) => nominal.codes[row] == MISSING,
        }
    }

    /// The number of different values, counted up to two.
    pub fn variety(&self) -> usize {
        match &self.cells {
            Cells::Nominal(nominal) => nominal.names.len().min(2),
            Cells::Numeric(numbers) => {
                let mut known = numbers.iter().filter(|number| !number.is_nan());
                known.next().map_or(0, |first| 1 + usize::from(known.any(|number| number != first)))
            }
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        self.with_cells(match &self.cells {
            Cells::Numeric(numbers) => Cells::Numeric(rows.iter().map(|&row| numbers[row]).collect()),
            Cells::Nominal(nominal) => Cells::Nominal(Nominal::new(
                rows.iter().map(|&row| nominal.codes[row]).collect(),
                &nominal.names,
            )),
        })
    }

    pub fn with_cells(&self, cells: Cells) -> Self {
        Self { name: self.name.clone(), position: self.position, cells }
    }
}

impl Nominal {
    /// From codes into `names`, which are distinct but may be unused and in any order.
    pub fn new(mut codes: Vec<u32>, names: &[impl AsRef<str>]) -> Self {
        let counts = count_codes(&codes, names.len());
        let mut used: Vec<usize> = (0..names.len()).filter(|&code| counts[code] > 0).collect();
        used.sort_unstable_by_key(|&code| names[code].as_ref());
        let mut renumbered = vec![MISSING; names.len()];
        for (new, &old) in used.iter().enumerate() {
            renumbered[old] = new as u32;
        }
        for code in codes.iter_mut().filter(|code| **code != MISSING) {
            *code = renumbered[*code as usize];
        }
        Self { codes, names: used.iter().map(|&code| names[code].as_ref().to_owned()).collect() }
    }

    /// Each different number becomes a value, named as it prints.
    pub fn from_numbers(numbers: &[f64]) -> Self {
        let (codes, values) = rank_numbers(numbers);
        Self::new(codes, &values.iter().map(f64::to_string).collect::<Vec<_>>())
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Vec<usize> {
        count_codes(&self.codes, self.names.len())
    }
}

/// Numbers texts in the order in which they first appear.
#[derive(Default)]
pub(super) struct Names<'a> {
    codes: HashMap<&'a str, u32>,
    pub in_order: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn code(&mut self, text: Option<&'a str>) -> u32 {
        let Some(text) = text else { return MISSING };
        *self.codes.entry(text).or_insert_with(|| {
            self.in_order.push(text);
            self.in_order.len() as u32 - 1
        })
    }
}

/// How often each of the codes below `distinct` occurs.
pub(crate) fn count_codes(codes: &[u32], distinct: usize) -> Vec<usize> {
    let mut counts = vec![0; distinct];
    for &code in codes.iter().filter(|&&code| code != MISSING) {
        counts[code as usize] += 1;
    }
    counts
}

/// Each number's place among the different numbers, and those numbers, lowest first.
pub(crate) fn rank_numbers(numbers: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let mut known: Vec<(f64, usize)> =
        numbers.iter().copied().zip(0..).filter(|cell| !cell.0.is_nan()).collect();
    known.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut codes = vec![MISSING; numbers.len()];
    let mut values = Vec::new();
    for (number, row) in known {
        if values.last() != Some(&number) {
            values.push(number);
        }
        codes[row] = values.len() as u32 - 1;
    }
    (codes, values)
}
