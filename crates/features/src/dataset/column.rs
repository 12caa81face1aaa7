//! One column of a dataset: numbers, or codes of named values.

use super::values::Values;

/// The code of a missing nominal cell.
pub const MISSING: u32 = u32::MAX;

#[derive(Debug)]
pub struct Column {
    pub name: String,
    /// Its place in the table that it came from, counted from 0.
    pub position: usize,
    pub cells: Cells,
    /// Whether the table or the user says that the values are names, whatever they look like.
    pub declared_nominal: bool,
}

#[derive(Debug)]
pub enum Cells {
    /// Finite numbers, and NaN for a missing one.
    Numeric(Values<f64>),
    Nominal(Nominal),
}

/// Holds only values that occur, ordered by name, so neither a declaration nor the order of rows shows.
#[derive(Debug)]
pub struct Nominal {
    pub codes: Values<u32>,
    pub names: Vec<String>,
}

impl Cells {
    pub fn from_numbers(numbers: Vec<f64>) -> Self {
        Self::Numeric(Values::Dense(numbers))
    }
}

impl Column {
    pub fn numbers(&self) -> Option<&Values<f64>> {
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
            Cells::Numeric(numbers) => numbers.get(row).is_nan(),
            Cells::Nominal(nominal) => nominal.codes.get(row) == MISSING,
        }
    }

    /// The rows that have no value, rising.
    pub fn missing_rows(&self) -> Vec<usize> {
        match &self.cells {
            Cells::Numeric(numbers) => rows_where(numbers, f64::is_nan),
            Cells::Nominal(nominal) => rows_where(&nominal.codes, |code| code == MISSING),
        }
    }

    /// How many cells take memory.
    pub fn stored_count(&self) -> usize {
        match &self.cells {
            Cells::Numeric(numbers) => numbers.stored().len(),
            Cells::Nominal(nominal) => nominal.codes.stored().len(),
        }
    }

    /// The number of different values, counted up to two.
    pub fn distinct_up_to_two(&self) -> usize {
        match &self.cells {
            Cells::Nominal(nominal) => nominal.names.len().min(2),
            Cells::Numeric(numbers) => {
                let fill = numbers.as_sparse().map(|sparse| &sparse.fill);
                let mut known = numbers.stored().iter().chain(fill).filter(|number| !number.is_nan());
                let Some(first) = known.next() else { return 0 };
                1 + usize::from(known.any(|number| number != first))
            }
        }
    }

    /// The column with only these rows, which are rising.
    pub fn select(&self, rows: &[usize]) -> Self {
        self.with_cells(match &self.cells {
            Cells::Numeric(numbers) => Cells::Numeric(numbers.select(rows)),
            Cells::Nominal(nominal) => {
                Cells::Nominal(Nominal::new(nominal.codes.select(rows), &nominal.names))
            }
        })
    }

    pub fn with_cells(&self, cells: Cells) -> Self {
        Self { name: self.name.clone(), cells, ..*self }
    }
}

fn rows_where<T: Copy>(values: &Values<T>, test: impl Fn(T) -> bool) -> Vec<usize> {
    match values.as_sparse() {
        Some(sparse) if !test(sparse.fill) => {
            sparse.entries().filter_map(|(row, value)| test(value).then_some(row)).collect()
        }
        _ => {
            values.dense().iter().enumerate().filter_map(|(row, &value)| test(value).then_some(row)).collect()
        }
    }
}

impl Nominal {
    /// From codes into `names`, which are distinct but may be unused and in any order.
    pub fn new(mut codes: Values<u32>, names: &[impl AsRef<str>]) -> Self {
        let counts = count_values(&codes, names.len());
        let mut used: Vec<usize> = (0..names.len()).filter(|&code| counts[code] > 0).collect();
        used.sort_unstable_by_key(|&code| names[code].as_ref());
        let mut renumbered = vec![MISSING; names.len()];
        for (new, &old) in used.iter().enumerate() {
            renumbered[old] = new as u32;
        }
        codes.map_in_place(|code| renumbered.get(code as usize).copied().unwrap_or(MISSING));
        Self { codes, names: used.iter().map(|&code| names[code].as_ref().to_owned()).collect() }
    }

    /// Each different number becomes a value, named as it prints.
    pub fn from_numbers(numbers: &[f64]) -> Self {
        let ranked = RankedNumbers::new(numbers);
        let names: Vec<String> = ranked.distinct.iter().map(f64::to_string).collect();
        Self::new(Values::Dense(ranked.codes), &names)
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Vec<usize> {
        count_values(&self.codes, self.names.len())
    }

    /// Each row's number, given the number that each value stands for.
    pub fn to_numbers(&self, by_value: &[f64]) -> Vec<f64> {
        let number = |&code: &u32| by_value.get(code as usize).copied().unwrap_or(f64::NAN);
        self.codes.dense().iter().map(number).collect()
    }
}

/// How often each of the codes below `distinct` occurs.
pub fn count_codes(codes: &[u32], distinct: usize) -> Vec<usize> {
    let mut counts = vec![0; distinct];
    for &code in codes.iter().filter(|&&code| code != MISSING) {
        counts[code as usize] += 1;
    }
    counts
}

fn count_values(codes: &Values<u32>, distinct: usize) -> Vec<usize> {
    let mut counts = count_codes(codes.stored(), distinct);
    if let Some(sparse) = codes.as_sparse().filter(|sparse| sparse.fill != MISSING) {
        counts[sparse.fill as usize] += sparse.fill_count();
    }
    counts
}

/// Numbers as their places among the different numbers.
pub struct RankedNumbers {
    /// `MISSING` for NaN.
    pub codes: Vec<u32>,
    /// Lowest first.
    pub distinct: Vec<f64>,
}

impl RankedNumbers {
    pub fn new(numbers: &[f64]) -> Self {
        let known = numbers.iter().enumerate().filter(|(_, number)| !number.is_nan());
        let mut known: Vec<(i64, usize)> = known.map(|(row, &number)| (sort_key(number), row)).collect();
        known.sort_unstable_by_key(|&(key, _)| key);
        let mut codes = vec![MISSING; numbers.len()];
        let mut distinct = Vec::new();
        for (key, row) in known {
            let number = from_sort_key(key);
            if distinct.last() != Some(&number) {
                distinct.push(number);
            }
            codes[row] = distinct.len() as u32 - 1;
        }
        Self { codes, distinct }
    }
}

/// Each row's rank from 0, with the rows of one level sharing their mean rank; NaN for a gap.
pub fn average_ranks(codes: &[u32], levels: usize) -> Vec<f64> {
    let mut ranks = Vec::with_capacity(levels);
    let mut below = 0.0;
    for count in count_codes(codes, levels) {
        ranks.push(below + (count as f64 - 1.0) / 2.0);
        below += count as f64;
    }
    codes.iter().map(|&code| ranks.get(code as usize).copied().unwrap_or(f64::NAN)).collect()
}

/// An integer that orders as the number does. Integers sort about twice as fast.
#[inline]
pub fn sort_key(number: f64) -> i64 {
    flip_negative(number.to_bits().cast_signed())
}

#[inline]
pub fn from_sort_key(key: i64) -> f64 {
    f64::from_bits(flip_negative(key).cast_unsigned())
}

#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}
