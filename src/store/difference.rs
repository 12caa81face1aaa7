//! How a run differs from the stored one with its key.

use super::catalog::Catalog;
use super::runs::{RunLog, RunRow};

pub(crate) enum Difference {
    None,
    /// It only has values that the stored one lacks.
    Gains,
    Conflict(Conflict),
}

pub(crate) enum Conflict {
    Status { stored: Option<u32>, given: Option<u32> },
    Value { quantity: Quantity, stored: f64, given: f64 },
}

/// One of the numbers that a run may have.
#[derive(Clone, Copy)]
pub(crate) enum Quantity {
    Score { metric: u32 },
    Runtime,
    Cutoff,
    ChoiceProbability,
}

impl Conflict {
    /// Such as `accuracy 0.9, not 0.8`.
    pub fn in_words(&self, catalog: &Catalog) -> String {
        let status = |failure: Option<u32>| failure.map_or("ok", |word| catalog.words.name(word));
        match *self {
            Self::Status { stored, given } => format!("status {:?}, not {:?}", status(stored), status(given)),
            Self::Value { quantity, stored, given } => {
                format!("{} {stored}, not {given}", quantity.name(catalog))
            }
        }
    }
}

impl Quantity {
    fn name(self, catalog: &Catalog) -> &str {
        match self {
            Self::Score { metric } => catalog.metrics.name(metric),
            Self::Runtime => "runtime",
            Self::Cutoff => "cutoff",
            Self::ChoiceProbability => "choice probability",
        }
    }

    /// The known numbers of a run.
    pub fn all_of(row: &RunRow, scores: &[(u32, f64)]) -> impl Iterator<Item = (Self, f64)> {
        let notes = row.notes();
        let scores = scores.iter().map(|&(metric, score)| (Self::Score { metric }, Some(score)));
        let others = [
            (Self::Runtime, row.runtime),
            (Self::Cutoff, notes.cutoff),
            (Self::ChoiceProbability, notes.choice_probability),
        ];
        let given = scores.chain(others).filter_map(|(quantity, value)| Some((quantity, value?)));
        given.filter(|(_, value)| !value.is_nan())
    }
}

impl RunLog {
    pub fn value(&self, position: usize, quantity: Quantity) -> Option<f64> {
        let row = &self.rows[position];
        match quantity {
            Quantity::Score { metric } => Some(self.score(position, metric)).filter(|score| !score.is_nan()),
            Quantity::Runtime => row.runtime,
            Quantity::Cutoff => row.notes().cutoff,
            Quantity::ChoiceProbability => row.notes().choice_probability,
        }
    }

    /// Compares a run with the row at `position`.
    pub fn compare(&self, position: usize, row: &RunRow, scores: &[(u32, f64)]) -> Difference {
        let stored = self.rows[position].notes().failure;
        let given = row.notes().failure;
        if stored != given {
            return Difference::Conflict(Conflict::Status { stored, given });
        }
        let mut difference = Difference::None;
        for (quantity, given) in Quantity::all_of(row, scores) {
            match self.value(position, quantity) {
                Some(stored) if stored != given => {
                    return Difference::Conflict(Conflict::Value { quantity, stored, given });
                }
                Some(_) => {}
                None => difference = Difference::Gains,
            }
        }
        difference
    }
}
