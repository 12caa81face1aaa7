//! A problem's runs: a log in order of arrival, in which a later row may shadow an earlier one.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// How a row relates to an earlier one with the same key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    New,
    Replaces,
    /// Adds values that the earlier row lacks.
    Extends,
}

/// What most runs lack, so that it costs them one byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunNotes {
    /// The status, where it is not `ok`.
    pub failure: Option<u32>,
    pub version: Option<u32>,
    pub cutoff: Option<f64>,
    pub choice_probability: Option<f64>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunRow {
    pub ingest: u32,
    pub algorithm: u32,
    pub repetition: u32,
    pub fold: u32,
    pub runtime: Option<f64>,
    pub notes: Option<RunNotes>,
}

/// Algorithm, version, fold and repetition.
pub(crate) type RunKey = (u32, Option<u32>, u32, u32);

impl RunRow {
    pub fn notes(&self) -> RunNotes {
        self.notes.unwrap_or_default()
    }

    pub fn set_notes(&mut self, notes: RunNotes) {
        self.notes = (notes != RunNotes::default()).then_some(notes);
    }

    pub fn key(&self) -> RunKey {
        (self.algorithm, self.notes().version, self.fold, self.repetition)
    }

    /// Takes from `other` what this row lacks.
    pub fn fill_from(&mut self, other: &Self) {
        let own = self.notes();
        let others = other.notes();
        self.runtime = self.runtime.or(other.runtime);
        self.set_notes(RunNotes {
            cutoff: own.cutoff.or(others.cutoff),
            choice_probability: own.choice_probability.or(others.choice_probability),
            ..own
        });
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunLog {
    pub metrics: Vec<u32>,
    pub rows: Vec<RunRow>,
    /// One per row and metric; NaN is none.
    scores: Vec<f64>,
}

impl RunLog {
    pub fn scores(&self, row: usize) -> &[f64] {
        &self.scores[row * self.metrics.len()..][..self.metrics.len()]
    }

    pub fn score(&self, row: usize, metric: u32) -> f64 {
        self.metrics.iter().position(|&id| id == metric).map_or(f64::NAN, |column| self.scores(row)[column])
    }

    /// A row's known scores with their metrics.
    pub fn known_scores(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        self.metrics.iter().copied().zip(self.scores(row).iter().copied()).filter(|score| !score.1.is_nan())
    }

    pub fn push(&mut self, row: RunRow, scores: impl IntoIterator<Item = (u32, f64)>) {
        self.rows.push(row);
        self.scores.resize(self.rows.len() * self.metrics.len(), f64::NAN);
        for (metric, score) in scores.into_iter().filter(|score| !score.1.is_nan()) {
            let column =
                self.metrics.iter().position(|&id| id == metric).unwrap_or_else(|| self.add_metric(metric));
            self.scores[(self.rows.len() - 1) * self.metrics.len() + column] = score;
        }
    }

    fn add_metric(&mut self, metric: u32) -> usize {
        let widened = (0..self.rows.len()).flat_map(|row| self.scores(row).iter().copied().chain([f64::NAN]));
        self.scores = widened.collect();
        self.metrics.push(metric);
        self.metrics.len() - 1
    }

    /// These rows alone, without the metrics that none of them has.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::default();
        rows.into_iter().for_each(|row| selected.push(self.rows[row], self.known_scores(row)));
        selected
    }

    pub fn filter(&self, keep: impl Fn(&RunRow) -> bool) -> Self {
        self.select((0..self.rows.len()).filter(|&row| keep(&self.rows[row])))
    }

    /// One row per key, as the latest ingest left it. Older versions of an algorithm are still there.
    pub fn effective(&self) -> Cow<'_, Self> {
        if self.rows.iter().all(|row| row.notes().role == Role::New) {
            return Cow::Borrowed(self);
        }
        let mut merged = Self::default();
        let mut latest = HashMap::<RunKey, usize>::default();
        for (position, mut row) in self.rows.iter().copied().enumerate() {
            let mut scores = Vec::new();
            if let (Role::Extends, Some(earlier)) = (row.notes().role, latest.insert(row.key(), position)) {
                row.fill_from(&merged.rows[earlier]);
                scores.extend(merged.known_scores(earlier));
            }
            row.set_notes(RunNotes { role: Role::New, ..row.notes() });
            merged.push(row, scores.into_iter().chain(self.known_scores(position)));
        }
        Cow::Owned(merged.select((0..self.rows.len()).filter(|&row| latest[&self.rows[row].key()] == row)))
    }

    /// For each row, whether it is of the version of its algorithm that came last.
    pub fn is_current(&self) -> Vec<bool> {
        if self.rows.iter().all(|row| row.notes().version.is_none()) {
            return vec![true; self.rows.len()];
        }
        let last: HashMap<u32, Option<u32>> =
            self.rows.iter().map(|row| (row.algorithm, row.notes().version)).collect();
        self.rows.iter().map(|row| last[&row.algorithm] == row.notes().version).collect()
    }
}
