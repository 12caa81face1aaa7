//! Merges runs into one problem's log.

use foldhash::HashMap;
use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, Message, message, setting};

use super::OnConflict;
use super::cells::MergeRule;
use super::outcome::{MergeOutcome, Place, PlacedError};
use super::runs::PendingRun;
use crate::store::{Catalog, Difference, Quantity, Role, RunKey, RunLog, RunRow, Series};

/// A log that knows what each of its runs amounts to, as rows are added.
#[derive(Default)]
pub(super) struct IndexedLog {
    /// The rows as they are stored.
    pub log: RunLog,
    /// Row by row, the whole run that the stored row makes of those that it shadows.
    whole: RunLog,
    /// Row by row, the row that it shadows.
    shadowed: Vec<Option<usize>>,
    latest: HashMap<RunKey, usize>,
    last_repetition: HashMap<Series, u32>,
}

impl IndexedLog {
    pub fn of(log: &RunLog) -> Self {
        let mut indexed = Self::default();
        let mut scores = Vec::new();
        for (position, row) in log.rows.iter().enumerate() {
            scores.clear();
            scores.extend(log.named_scores(position));
            indexed.push(*row, &scores);
        }
        indexed
    }

    pub fn push(&mut self, row: RunRow, scores: &[(u32, f64)]) {
        let key = row.key();
        let shadowed = self.latest.insert(key, self.log.rows.len());
        let last = self.last_repetition.entry(key.series).or_default();
        *last = key.repetition.max(*last);
        self.shadowed.push(shadowed);
        self.whole.push_over(shadowed, row, scores);
        self.log.push(row, scores.iter().copied());
    }

    /// The last row with this row's key.
    pub fn find(&self, row: &RunRow) -> Option<usize> {
        self.latest.get(&row.key()).copied()
    }

    /// The row at `position`, then those that it shadows.
    pub fn history(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |&later| self.shadowed[later])
    }

    /// Gives a row whose key is taken the next free repetition.
    pub fn append(&self, row: &mut RunRow) -> Result<()> {
        if self.find(row).is_some() {
            let next = self.last_repetition[&row.key().series].checked_add(1);
            let full = || Error::input("no higher repetition can be numbered; give this run its own");
            row.set_role(Role::Appended { given_repetition: row.repetition });
            row.repetition = next.ok_or_else(full)?;
        }
        Ok(())
    }

    /// Compares a run with the whole run at `position`.
    pub fn compare(&self, position: usize, row: &RunRow, scores: &[(u32, f64)]) -> Difference {
        self.whole.compare(position, row, scores)
    }

    /// The ingests that last gave the run at `position`, and each of the values that `row` has too.
    fn suppliers(&self, position: usize, row: &RunRow, scores: &[(u32, f64)]) -> Vec<u32> {
        let supplier = |(quantity, value): (Quantity, f64)| {
            self.history(position).find(|&earlier| self.log.value(earlier, quantity) == Some(value))
        };
        let rows = Quantity::all_of(row, scores).filter_map(supplier).chain([position]);
        let mut ingests: Vec<u32> = rows.map(|position| self.log.rows[position].ingest).collect();
        ingests.dedup();
        ingests
    }
}

pub(super) fn describe_run(problem: &str, row: &RunRow, catalog: &Catalog) -> String {
    let algorithm = catalog.algorithms.name(row.algorithm);
    format!("the run of {algorithm:?} on {problem:?} in repetition {}, fold {}", row.repetition, row.fold)
}

#[derive(Clone, Copy)]
struct Naming {
    ingest: u32,
    place: Place,
}

struct RunMerger<'a> {
    problem: &'a str,
    catalog: &'a Catalog,
    log: IndexedLog,
    /// Row by row, where this write last named that run.
    named_at: Vec<Option<Naming>>,
    /// That of the run before, which appending may have changed.
    last_repetition: u32,
    outcome: &'a mut MergeOutcome,
}

/// Adds the runs to the log, also those that repeat stored ones. `scores` are all the buffered ones.
pub(super) fn merge_runs(
    problem: &str,
    log: &mut RunLog,
    pending: &[PendingRun],
    scores: &[(u32, f64)],
    catalog: &Catalog,
    outcome: &mut MergeOutcome,
) -> Result<(), PlacedError> {
    let own_scores = |run: &PendingRun| &scores[run.scores.start as usize..run.scores.end as usize];
    if are_all_new(log, pending) {
        for run in pending {
            log.push(run.row, own_scores(run).iter().copied());
            outcome.ingests.insert(run.row.ingest);
        }
        outcome.changes.runs.added += pending.len();
        outcome.has_news = true;
        return Ok(());
    }
    let named_at = vec![None; log.rows.len()];
    let mut merger =
        RunMerger { problem, catalog, log: IndexedLog::of(log), named_at, last_repetition: 0, outcome };
    for run in pending {
        merger.merge(run, own_scores(run)).map_err(|error| PlacedError { error, place: run.place })?;
    }
    *log = merger.log.log;
    Ok(())
}

/// The usual case, which needs no index of the log.
fn are_all_new(log: &RunLog, pending: &[PendingRun]) -> bool {
    let mut keys = foldhash::HashSet::default();
    keys.reserve(pending.len());
    pending.iter().all(|run| keys.insert(run.row.key()))
        && !log.rows.iter().any(|row| keys.contains(&row.key()))
}

impl RunMerger<'_> {
    fn merge(&mut self, run: &PendingRun, scores: &[(u32, f64)]) -> Result<()> {
        let mut row = run.row;
        if run.rule == MergeRule::Shadowed {
            row.repetition = self.last_repetition;
        } else if run.rule.on_conflict() == Some(OnConflict::Append) {
            self.log.append(&mut row)?;
        }
        self.last_repetition = row.repetition;
        match self.log.find(&row) {
            None => {
                self.outcome.changes.runs.added += 1;
                self.outcome.has_news = true;
            }
            Some(position) if run.rule == MergeRule::Shadowed => {
                self.outcome.note_repeat(row.ingest, self.log.log.rows[position].ingest);
            }
            Some(_) if run.rule == MergeRule::Copy && row.role().shadows() => self.outcome.has_news = true,
            Some(position) => {
                self.require_named_once(position, &row, run.place)?;
                let Some(role) = self.role_over(position, &row, scores, run.rule)? else { return Ok(()) };
                row.set_role(role);
            }
        }
        self.log.push(row, scores);
        self.named_at.push(Some(Naming { ingest: row.ingest, place: run.place }));
        self.outcome.ingests.insert(row.ingest);
        Ok(())
    }

    fn require_named_once(&mut self, position: usize, row: &RunRow, place: Place) -> Result<()> {
        let earlier = self.named_at[position].replace(Naming { ingest: row.ingest, place });
        let is_same_source =
            |earlier: &Naming| earlier.ingest == row.ingest && earlier.place.source == place.source;
        let Some(Naming { place: earlier, .. }) = earlier.filter(is_same_source) else { return Ok(()) };
        let first =
            if earlier.number == 0 { String::new() } else { format!(" (first at {})", earlier.number) };
        let cause = message![
            "is given twice{first}; remove the duplicate, give it its own repetition or fold, or \
             use ",
            setting("on_conflict").to("append")
        ];
        Err(self.error(ErrorKind::Input, row, &cause))
    }

    /// How `row` is stored over the run at `position`; nothing where it is not.
    fn role_over(
        &mut self,
        position: usize,
        row: &RunRow,
        scores: &[(u32, f64)],
        rule: MergeRule,
    ) -> Result<Option<Role>> {
        let on_conflict = rule.on_conflict();
        let agreeing = if on_conflict == Some(OnConflict::Keep) { Role::Yields } else { Role::Extends };
        match (self.log.compare(position, row, scores), on_conflict) {
            (Difference::Gains, _) => return Ok(Some(self.replacing(agreeing))),
            (Difference::Conflict(_), Some(OnConflict::Replace)) => {
                return Ok(Some(self.replacing(Role::Overrides)));
            }
            (Difference::Conflict(_), Some(OnConflict::Keep)) => self.outcome.kept += 1,
            (Difference::Conflict(conflict), _) => {
                let how = conflict.in_words(self.catalog);
                let keep = setting("on_conflict").to("keep");
                let cause = message!["is stored with {how}; use ", keep, ", replace or append"];
                return Err(self.error(ErrorKind::Conflict, row, &cause));
            }
            (Difference::None, _) => {}
        }
        self.outcome.changes.runs.unchanged += 1;
        let suppliers = self.log.suppliers(position, row, scores);
        if suppliers == [row.ingest] || !rule.stores_repeats() {
            return Ok(None);
        }
        suppliers.into_iter().for_each(|earlier| self.outcome.note_repeat(row.ingest, earlier));
        Ok(Some(agreeing))
    }

    /// Counts a row that changes a stored run.
    fn replacing(&mut self, role: Role) -> Role {
        self.outcome.changes.runs.replaced += 1;
        self.outcome.has_news = true;
        role
    }

    fn error(&self, kind: ErrorKind, row: &RunRow, cause: &Message) -> Error {
        Error::new(kind, message![describe_run(self.problem, row, self.catalog), " ", cause])
            .about(Field::Problem, self.problem)
            .about(Field::Algorithm, self.catalog.algorithms.name(row.algorithm))
    }
}
