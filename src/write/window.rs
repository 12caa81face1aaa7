//! The part of a problem's log that a write holds, so that its cost follows its own size.
//!
//! Once the log has grown far beyond what a write adds, it is sealed. Later writes hold the rows since, and in
//! front of them stand-ins for the sealed runs that they could meet. Those come from the log's summary.

use std::borrow::Cow;

use foldhash::HashSet;
use whichalgo_core::error::Result;

use super::OnConflict;
use super::cells::MergeRule;
use super::runs::PendingRun;
use super::usage::Usage;
use crate::store::{
    Catalog, NewSegments, ProblemRecord, Role, RunKey, RunLog, RunNotes, RunRow, RunSummary, SealedSeries,
    StoredProblem, Tables,
};

/// A write seals the recent rows once they are this many times its own.
const SEALING_RATIO: usize = 64;

/// How the rows in a write's hands relate to the stored ones. By default they are all, and none is sealed.
#[derive(Default)]
pub(super) struct Window {
    /// That of the sealed rows, where they were not read.
    summary: Option<RunSummary>,
    /// The rows before this one are sealed ones, or stand in for them.
    first_recent: usize,
    /// How many sealed runs have no stand-in.
    unread_runs: usize,
    seals: bool,
}

impl Window {
    /// Reads as much of a problem's log as merging these runs needs.
    pub fn open(
        tables: &dyn Tables,
        id: u32,
        record: &ProblemRecord,
        pending: &[PendingRun],
    ) -> Result<(Self, RunLog)> {
        let recent = record.recent_runs(tables, id)?;
        let seals = recent.rows.len() > SEALING_RATIO * pending.len().max(1);
        if record.sealed.run_segments == 0 {
            return Ok((Self { seals, ..Self::default() }, recent));
        }
        if let Some(summary) = record.summary(tables, id)?
            && let Some(mut log) = stand_ins(&summary, pending)
        {
            let first_recent = log.rows.len();
            let held_runs = summary.live_run_count + first_recent - summary.live.rows.len();
            let unread_runs = summary.run_count.saturating_sub(held_runs);
            log.append(&recent);
            return Ok((Self { summary: Some(summary), first_recent, unread_runs, seals }, log));
        }
        // Sealing renews the summary, which then has the runs that this write met.
        let log = record.runs(tables, id)?;
        let first_recent = log.rows.len() - recent.rows.len();
        Ok((Self { first_recent, seals: true, ..Self::default() }, log))
    }

    /// For a whole log that is written anew, and sealed again if it was.
    pub fn of_edited(log: &RunLog, was_sealed: bool) -> Self {
        Self { seals: was_sealed && log.rows.len() > SEALING_RATIO, ..Self::default() }
    }

    /// Whether the rows at hand amount to all the problem's runs, so that its targets can be derived.
    pub fn has_all_runs(&self) -> bool {
        self.summary.as_ref().is_none_or(RunSummary::has_all_runs)
    }

    /// The ingest of the problem's oldest run.
    pub fn first_ingest(&self, log: &RunLog) -> Option<u32> {
        match &self.summary {
            Some(summary) => summary.first_ingest,
            None => log.rows.first().map(|row| row.ingest),
        }
    }

    pub fn usage(&self, problem: &StoredProblem, catalog: &Catalog) -> Usage {
        let usage = Usage::of(problem, catalog);
        match &self.summary {
            Some(summary) => usage.with_sealed(summary, self.unread_runs),
            None => usage,
        }
    }

    /// Seals the log if that is due, and gives the rows that are then the recent ones.
    pub fn close<'l>(
        self,
        id: u32,
        record: &mut ProblemRecord,
        log: &'l RunLog,
        segments: &mut NewSegments,
    ) -> Cow<'l, RunLog> {
        let recent = match self.first_recent {
            0 => Cow::Borrowed(log),
            first => Cow::Owned(log.select(first..log.rows.len())),
        };
        if !self.seals {
            return recent;
        }
        let summary = match self.summary {
            Some(summary) => summary.including(&recent),
            None => RunSummary::default().including(log),
        };
        segments.seal_runs(id, record, &recent, &summary);
        Cow::default()
    }
}

/// The live rows, and an empty row for each other run whose number appending must know to be taken.
///
/// Nothing where a run may meet a sealed one whose values the summary lacks.
fn stand_ins(summary: &RunSummary, pending: &[PendingRun]) -> Option<RunLog> {
    let live: HashSet<RunKey> = summary.live.rows.iter().map(RunRow::key).collect();
    let mut taken = HashSet::default();
    let mut log = summary.live.clone();
    for PendingRun { row, rule, .. } in pending {
        let repetitions = match summary.series_of(row) {
            SealedSeries::Absent => continue,
            SealedSeries::Present(repetitions) if *rule != MergeRule::Shadowed => repetitions,
            _ => return None,
        };
        let is_sealed = repetitions.contains(row.repetition);
        if rule.on_conflict() != Some(OnConflict::Append) {
            if is_sealed && !live.contains(&row.key()) {
                return None;
            }
            continue;
        }
        for repetition in is_sealed.then_some(row.repetition).into_iter().chain(repetitions.last()) {
            let notes = RunNotes { version: row.notes().version, role: Role::New, ..RunNotes::default() };
            let empty = RunRow { repetition, runtime: None, notes: Some(notes), ..*row };
            if !live.contains(&empty.key()) && taken.insert(empty.key()) {
                log.push(empty, []);
            }
        }
    }
    Some(log)
}
