//! Merges what a write has buffered with what is stored, a batch of problems at a time.

use rayon::prelude::*;

use super::accounts::{Footprint, Rewrite, Runs};
use super::facts::merge_facts;
use super::runs::{PendingRun, RunMerger};
use super::transaction::Place;
use super::{Changes, OnConflict, Transaction};
use crate::error::{Error, Result};
use crate::store::{Facts, ProblemRecord, Stored};

/// Problems merged at once; it bounds memory, and keeps every thread busy.
const BATCH: usize = 2048;

/// What merging did to one problem.
#[derive(Default)]
pub(super) struct Merged {
    pub changes: Changes,
    pub kept: usize,
    ingests: Vec<u32>,
}

impl Merged {
    /// Something of this ingest was stored.
    pub fn note(&mut self, ingest: u32) {
        if self.ingests.last() != Some(&ingest) {
            self.ingests.push(ingest);
        }
    }
}

type Arrivals<'a> = (u32, Vec<(Place, Facts)>, &'a [PendingRun]);

fn without_runs(record: ProblemRecord) -> Stored {
    Stored { record, ..Stored::default() }
}

impl Transaction<'_> {
    /// Merges what is buffered into the store.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.all_or_nothing(|this| {
            let mut facts = std::mem::take(&mut this.pending_facts.facts);
            let mut runs = std::mem::take(&mut this.pending_runs.runs);
            let scores = std::mem::take(&mut this.pending_runs.scores);
            this.pending_facts.cells = 0;
            facts.sort_by_key(|facts| facts.0);
            if !runs.is_sorted_by_key(|run| run.problem) {
                runs.par_sort_by_key(|run| run.problem);
            }
            let stage = this.control().stage("storing", facts.len() + runs.len());
            let mut facts = facts.into_iter().peekable();
            let mut by_problem = runs.chunk_by(|a, b| a.problem == b.problem).peekable();
            let mut arrivals = std::iter::from_fn(|| {
                let id = facts
                    .peek()
                    .map(|facts| facts.0)
                    .into_iter()
                    .chain(by_problem.peek().map(|runs| runs[0].problem))
                    .min()?;
                let own = std::iter::from_fn(|| facts.next_if(|facts| facts.0 == id))
                    .map(|(_, place, facts)| (place, facts));
                Some((
                    id,
                    own.collect(),
                    by_problem.next_if(|runs| runs[0].problem == id).unwrap_or_default(),
                ))
            });
            loop {
                let batch: Vec<Arrivals<'_>> = arrivals.by_ref().take(BATCH).collect();
                if batch.is_empty() {
                    this.new_problems.clear();
                    return Ok(());
                }
                let steps = batch.iter().map(|(_, facts, runs)| facts.len() + runs.len()).sum();
                this.merge_batch(batch, &scores)?;
                stage.advance(steps)?;
            }
        })
    }

    fn merge_batch(&mut self, batch: Vec<Arrivals<'_>>, scores: &[(u32, f64)]) -> Result<()> {
        let rule = if self.verbatim { OnConflict::Replace } else { self.options.on_conflict };
        let merger = RunMerger { catalog: &self.catalog, rule, verbatim: self.verbatim, scores };
        let tables = self.writer.tables();
        let new_problems = &self.new_problems;
        let merge = |(id, facts, runs): Arrivals<'_>| -> Result<(Rewrite, Merged), (Error, Place)> {
            let is_about_algorithms =
                !runs.is_empty() || facts.iter().any(|(_, facts)| facts.algorithms().next().is_some());
            let (is_unread, stored) = match new_problems.get(&id) {
                Some(name) => {
                    (false, Ok(without_runs(ProblemRecord { name: name.clone(), ..Default::default() })))
                }
                None if is_about_algorithms => (false, Stored::load(tables, id)),
                None => (true, ProblemRecord::load(tables, id).map(without_runs)),
            };
            let mut stored = stored.map_err(|error| (error, Place::default()))?;
            let mut before = Footprint::of(&stored);
            let mut merged = Merged::default();
            before.exists |= is_unread;
            for (place, facts) in facts {
                merge_facts(&mut stored.record, facts, merger.catalog, rule, &mut merged)
                    .map_err(|error| (error, place))?;
            }
            let facts_changed = !merged.ingests.is_empty();
            let rows = stored.runs.rows.len();
            if !runs.is_empty() {
                merger.merge(&mut stored, runs, &mut merged)?;
            }
            let runs = match stored.runs.rows.len() > rows {
                true => Runs::Changed,
                false if is_unread => Runs::Unread,
                false => Runs::Same,
            };
            Ok((Rewrite { id, before, stored, facts_changed, runs }, merged))
        };
        let results: Vec<_> = batch.into_par_iter().with_min_len(8).map(merge).collect();
        let mut rewrites = Vec::with_capacity(results.len());
        for result in results {
            let (rewrite, merged) = result.map_err(|(error, place)| self.located(error, place))?;
            let all = &mut self.changes;
            let own = merged.changes;
            all.runs.absorb(own.runs);
            all.feature_values.absorb(own.feature_values);
            all.labels.absorb(own.labels);
            all.ranks.absorb(own.ranks);
            all.disagreements.absorb(own.disagreements);
            all.details.absorb(own.details);
            self.accounts.remarks.kept += merged.kept;
            if !merged.ingests.is_empty() {
                rewrites.push(rewrite);
            }
            self.accounts.ingests_used.extend(merged.ingests);
        }
        self.rewrite(rewrites)
    }
}
