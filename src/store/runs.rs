//! A problem's runs: a log in order of arrival, in which a later row may shadow an earlier one.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_core::facts::STOPPED;

use super::catalog::Catalog;
use super::difference::Difference;
use super::record::{Record, from_body, with_version};
use super::version::VersionOrder;

/// The NaN that stands for a score which a run named as unknown, as opposed to not naming it.
const NAMED_UNKNOWN: f64 = f64::from_bits(0x7ff8_0000_0000_0001);

fn is_named(score: f64) -> bool {
    !score.is_nan() || score.to_bits() == NAMED_UNKNOWN.to_bits()
}

/// How a row relates to an earlier one with the same key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    New,
    /// Takes the earlier row's place, with copies of the scores that it kept. Only format 1 wrote these.
    Replaces,
    /// Repeats the earlier row, or adds values that it lacks. It overrides one that it differs from, as it
    /// may once the rows between them are left out.
    Extends,
    /// Takes the earlier row's place. Unless it failed, the scores that it does not name stay.
    Overrides,
    /// A new row that came with a repetition which was taken, and got the next free one.
    Appended { given_repetition: u32 },
    /// Like `Extends`, but an earlier row that it differs from stays.
    Yields,
}

impl Role {
    pub fn shadows(self) -> bool {
        !matches!(self, Self::New | Self::Appended { .. })
    }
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

/// What the repetitions of a run share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Series {
    algorithm: u32,
    version: Option<u32>,
    fold: u32,
}

/// What tells one run of a problem from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RunKey {
    pub series: Series,
    pub repetition: u32,
}

impl RunRow {
    pub fn notes(&self) -> RunNotes {
        self.notes.unwrap_or_default()
    }

    pub fn set_notes(&mut self, notes: RunNotes) {
        self.notes = (notes != RunNotes::default()).then_some(notes);
    }

    pub fn role(&self) -> Role {
        self.notes().role
    }

    pub fn set_role(&mut self, role: Role) {
        self.set_notes(RunNotes { role, ..self.notes() });
    }

    pub fn key(&self) -> RunKey {
        let series = Series { algorithm: self.algorithm, version: self.notes().version, fold: self.fold };
        RunKey { series, repetition: self.repetition }
    }

    /// Whether the run was ended early from outside, so that its runtime is only a lower bound.
    pub fn is_stopped(&self, catalog: &Catalog) -> bool {
        self.notes().failure.is_some_and(|status| catalog.words.name(status).eq_ignore_ascii_case(STOPPED))
    }

    /// Takes from `other` what this row lacks.
    fn fill_from(&mut self, other: &Self) {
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
        self.column(metric).map_or(f64::NAN, |column| self.scores(row)[column])
    }

    fn column(&self, metric: u32) -> Option<usize> {
        self.metrics.iter().position(|&id| id == metric)
    }

    /// A row's known scores with their metrics.
    pub fn known_scores(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        self.named_scores(row).filter(|(_, score)| !score.is_nan())
    }

    /// The same, and as NaN the scores that the row clears where it overrides another.
    pub fn named_scores(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        let all = self.metrics.iter().copied().zip(self.scores(row).iter().copied());
        all.filter(|&(_, score)| is_named(score))
    }

    /// One of those, if the row has it.
    #[cfg(feature = "formats")]
    pub fn named_score(&self, row: usize, metric: u32) -> Option<f64> {
        Some(self.score(row, metric)).filter(|&score| is_named(score))
    }

    /// The metrics of which some row has a score.
    pub fn scored_metrics(&self) -> impl Iterator<Item = u32> {
        let is_scored = |column: usize| (0..self.rows.len()).any(|row| !self.scores(row)[column].is_nan());
        (0..self.metrics.len()).filter(move |&column| is_scored(column)).map(|column| self.metrics[column])
    }

    pub fn push(&mut self, row: RunRow, scores: impl IntoIterator<Item = (u32, f64)>) {
        let position = self.rows.len();
        self.rows.push(row);
        self.scores.resize(self.rows.len() * self.metrics.len(), f64::NAN);
        for (metric, score) in scores {
            if score.is_nan() && !matches!(row.role(), Role::Overrides | Role::Extends) {
                continue;
            }
            let column = self.column(metric).unwrap_or_else(|| self.add_metric(metric));
            let cell = position * self.metrics.len() + column;
            self.scores[cell] = if score.is_nan() { NAMED_UNKNOWN } else { score };
        }
    }

    /// Adds the rows of a later log.
    pub fn append(&mut self, later: &Self) {
        if self.metrics == later.metrics {
            self.rows.extend_from_slice(&later.rows);
            self.scores.extend_from_slice(&later.scores);
        } else {
            (0..later.rows.len()).for_each(|row| self.push(later.rows[row], later.named_scores(row)));
        }
    }

    /// Pushes the whole run that `row` makes of this log's row at `earlier`, as its role says.
    ///
    /// Says whether the row counts. One that does not leaves a copy of the earlier run.
    pub fn push_over(&mut self, earlier: Option<usize>, mut row: RunRow, scores: &[(u32, f64)]) -> bool {
        let role = row.role();
        row.set_role(Role::New);
        let Some(earlier) = earlier.filter(|_| role.shadows() && role != Role::Replaces) else {
            self.push(row, scores.iter().copied());
            return true;
        };
        let mut kept: Vec<(u32, f64)> = self.known_scores(earlier).collect();
        match (self.compare(earlier, &row, scores), role) {
            (Difference::None, _) | (Difference::Conflict(_), Role::Yields) => {
                self.push(self.rows[earlier], kept);
                return false;
            }
            (Difference::Gains, _) => row.fill_from(&self.rows[earlier]),
            (Difference::Conflict(_), _) if row.notes().failure.is_some() => kept.clear(),
            (Difference::Conflict(_), _) => {
                kept.retain(|&(metric, _)| scores.iter().all(|&(named, _)| named != metric));
            }
        }
        self.push(row, kept.into_iter().chain(scores.iter().copied()));
        true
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
        rows.into_iter().for_each(|row| selected.push(self.rows[row], self.named_scores(row)));
        selected
    }

    pub fn filter(&self, keep: impl Fn(&RunRow) -> bool) -> Self {
        self.select((0..self.rows.len()).filter(|&row| keep(&self.rows[row])))
    }

    /// One row per key, as the last ingest that changed it left it. Other versions of an algorithm are still there.
    pub fn effective(&self) -> Cow<'_, Self> {
        if !self.rows.iter().any(|row| row.role().shadows()) {
            return Cow::Borrowed(self);
        }
        let Resolved { whole, latest, .. } = self.resolve();
        Cow::Owned(whole.select((0..self.rows.len()).filter(|&row| latest[&self.rows[row].key()] == row)))
    }

    /// How many rows changed a run that came before them.
    pub fn replacement_count(&self) -> usize {
        if self.rows.iter().any(|row| row.role().shadows()) { self.resolve().replacements } else { 0 }
    }

    pub(super) fn resolve(&self) -> Resolved {
        let mut resolved = Resolved::default();
        let mut scores = Vec::new();
        for (position, row) in self.rows.iter().enumerate() {
            scores.clear();
            scores.extend(self.named_scores(position));
            let earlier = resolved.latest.get(&row.key()).copied();
            if resolved.whole.push_over(earlier, *row, &scores) {
                resolved.latest.insert(row.key(), position);
                resolved.replacements += usize::from(earlier.is_some());
            }
        }
        resolved
    }

    /// For each row, whether it is of the version of its algorithm that counts.
    ///
    /// That is the one that came last, unless another is known to be higher.
    pub fn is_current(&self, order: &VersionOrder) -> Vec<bool> {
        if self.rows.iter().all(|row| row.notes().version.is_none()) {
            return vec![true; self.rows.len()];
        }
        let mut current = HashMap::<u32, Option<u32>>::default();
        for row in self.rows.iter().rev() {
            let version = row.notes().version;
            let highest = current.entry(row.algorithm).or_insert(version);
            if order.is_higher(version, *highest) {
                *highest = version;
            }
        }
        self.rows.iter().map(|row| current[&row.algorithm] == row.notes().version).collect()
    }
}

/// What the rows of a log amount to.
#[derive(Default)]
pub(super) struct Resolved {
    /// Row by row, the whole run as it then stood.
    pub whole: RunLog,
    /// The last row that changed each run.
    pub latest: HashMap<RunKey, usize>,
    replacements: usize,
}

impl Record for RunLog {
    const NOUN: &str = "a problem's runs";
    /// Version 2 added the roles `Overrides` and `Appended`, and version 3 `Yields`.
    const VERSION: u8 = 3;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(_version: u8, body: &[u8]) -> Result<Self> {
        from_body(body)
    }
}
