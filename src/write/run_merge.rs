//! Merges runs into one problem's log.

use foldhash::HashMap;
use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, setting};
use whichalgo_core::objective::RUNTIME;

use super::OnConflict;
use super::cells::MergeRule;
use super::outcome::{MergeOutcome, Place, PlacedError};
use super::runs::PendingRun;
use crate::store::{Catalog, Role, RunKey, RunLog, RunRow, Series};

/// How a run differs from the stored one with its key.
pub(super) enum Difference {
    None,
    /// It only has values that the stored one lacks.
    Gains,
    /// In words, such as `accuracy 0.9, not 0.8`.
    Conflict(String),
}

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
    pub fn compare(
        &self,
        position: usize,
        row: &RunRow,
        scores: &[(u32, f64)],
        catalog: &Catalog,
    ) -> Difference {
        let stored = &self.whole.rows[position];
        let old = stored.notes();
        let new = row.notes();
        if old.failure != new.failure {
            let status = |failure: Option<u32>| failure.map_or("ok", |word| catalog.words.name(word));
            let how = format!("status {:?}, not {:?}", status(old.failure), status(new.failure));
            return Difference::Conflict(how);
        }
        let known = |score: f64| (!score.is_nan()).then_some(score);
        let metrics = scores.iter().map(|&(id, score)| {
            (catalog.metrics.name(id), known(self.whole.score(position, id)), known(score))
        });
        let others = [
            (RUNTIME, stored.runtime, row.runtime),
            ("cutoff", old.cutoff, new.cutoff),
            ("choice probability", old.choice_probability, new.choice_probability),
        ];
        let mut difference = Difference::None;
        for cell in metrics.chain(others) {
            match cell {
                (name, Some(old), Some(new)) if old != new => {
                    return Difference::Conflict(format!("{name} {old}, not {new}"));
                }
                (_, None, Some(_)) => difference = Difference::Gains,
                _ => {}
            }
        }
        difference
    }

    /// The ingests that gave the run at `position` its status, and those of its values that `row` has too.
    fn suppliers(&self, position: usize, row: &RunRow, scores: &[(u32, f64)]) -> Vec<u32> {
        let mut rows = vec![position];
        if self.shadowed[position].is_some() {
            let supplier = |has: &dyn Fn(usize) -> bool| self.history(position).find(|&earlier| has(earlier));
            for &(metric, _) in scores.iter().filter(|(_, score)| !score.is_nan()) {
                rows.extend(supplier(&|earlier| !self.log.score(earlier, metric).is_nan()));
            }
            let values: [fn(&RunRow) -> Option<f64>; 3] =
                [|row| row.runtime, |row| row.notes().cutoff, |row| row.notes().choice_probability];
            for value in values.into_iter().filter(|value| value(row).is_some()) {
                rows.extend(supplier(&|earlier| value(&self.log.rows[earlier]).is_some()));
            }
        }
        rows.into_iter().map(|position| self.log.rows[position].ingest).collect()
    }
}

pub(super) fn describe_run(problem: &str, row: &RunRow, catalog: &Catalog) -> String {
    let algorithm = catalog.algorithms.name(row.algorithm);
    format!("the run of {algorithm:?} on {problem:?} in repetition {}, fold {}", row.repetition, row.fold)
}

struct RunMerger<'a> {
    problem: &'a str,
    catalog: &'a Catalog,
    log: IndexedLog,
    /// Row by row, where this write last named that run.
    named_at: Vec<Option<Place>>,
    /// The ingests that are known to rely on all that this log holds.
    relying_on_all: Vec<u32>,
    outcome: &'a mut MergeOutcome,
}

/// Adds to the log those of the runs that change it. `scores` are all the buffered ones.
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
        return Ok(());
    }
    let named_at = vec![None; log.rows.len()];
    let mut merger = RunMerger {
        problem,
        catalog,
        log: IndexedLog::of(log),
        named_at,
        relying_on_all: Vec::new(),
        outcome,
    };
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
        if run.rule == MergeRule::Resolve(OnConflict::Append) {
            self.log.append(&mut row)?;
        }
        match self.log.find(&row) {
            None => self.outcome.changes.runs.added += 1,
            Some(_) if run.rule == MergeRule::Copy && row.role().shadows() => {}
            Some(position) => {
                self.require_named_once(position, &row, run.place)?;
                let Some(role) = self.role_over(position, &row, scores, run.rule)? else { return Ok(()) };
                row.set_role(role);
                self.outcome.changes.runs.replaced += 1;
            }
        }
        self.log.push(row, scores);
        self.named_at.push(Some(run.place));
        self.outcome.ingests.insert(row.ingest);
        Ok(())
    }

    fn require_named_once(&mut self, position: usize, row: &RunRow, place: Place) -> Result<()> {
        let earlier = self.named_at[position].replace(place);
        let Some(earlier) = earlier.filter(|earlier| earlier.source == place.source) else { return Ok(()) };
        let first =
            if earlier.number == 0 { String::new() } else { format!(" (first at {})", earlier.number) };
        let cause = format!(
            "is given twice{first}; remove the duplicate, give it its own repetition or fold, or use {}",
            setting("on_conflict").to("append")
        );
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
        match (self.log.compare(position, row, scores, self.catalog), rule) {
            (Difference::Gains, _) => return Ok(Some(Role::Extends)),
            (Difference::Conflict(_), MergeRule::Resolve(OnConflict::Replace)) => {
                return Ok(Some(Role::Overrides));
            }
            (Difference::Conflict(_), MergeRule::Resolve(OnConflict::Keep)) => self.outcome.kept += 1,
            (Difference::Conflict(how), _) => {
                let keep = setting("on_conflict").to("keep");
                let cause = format!("is stored with {how}; use {keep}, replace or append");
                return Err(self.error(ErrorKind::Conflict, row, &cause));
            }
            (Difference::None, _) => {}
        }
        self.outcome.changes.runs.unchanged += 1;
        self.note_reliances(position, row, scores);
        Ok(None)
    }

    fn note_reliances(&mut self, position: usize, row: &RunRow, scores: &[(u32, f64)]) {
        let rows = &self.log.log.rows;
        let mut ingests = self.log.suppliers(position, row, scores);
        // An appended run owes its repetition to all the runs that came before it.
        let was_appended = |earlier: usize| matches!(rows[earlier].role(), Role::Appended { .. });
        if self.log.history(position).any(was_appended) && !self.relying_on_all.contains(&row.ingest) {
            self.relying_on_all.push(row.ingest);
            ingests.extend(rows.iter().map(|earlier| earlier.ingest));
        }
        ingests.into_iter().for_each(|earlier| self.outcome.note_reliance(row.ingest, earlier));
    }

    fn error(&self, kind: ErrorKind, row: &RunRow, cause: &str) -> Error {
        Error::new(kind, format!("{} {cause}", describe_run(self.problem, row, self.catalog)))
            .about(Field::Problem, self.problem)
            .about(Field::Algorithm, self.catalog.algorithms.name(row.algorithm))
    }
}
