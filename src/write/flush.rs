//! Merges what a write has buffered with what is stored, a batch of problems at a time.

use std::iter::Peekable;

use foldhash::HashMap;
use rayon::prelude::*;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;

use super::algorithms;
use super::facts::{PendingLayer, merge_facts};
use super::outcome::{MergeOutcome, PlacedError};
use super::rewrite::{Rewrite, RunsState, rewrite};
use super::run_merge::merge_runs;
use super::runs::PendingRun;
use super::state::WriteState;
use super::window::Window;
use crate::store::{Catalog, ProblemRecord, StoredProblem, Tables};

/// Problems merged at once; it bounds memory, and keeps every thread busy.
const BATCH: usize = 2048;

/// All that is buffered for one problem.
struct Additions<'a> {
    problem: u32,
    layers: Vec<PendingLayer>,
    runs: &'a [PendingRun],
}

/// Groups what is buffered by problem. Both lists are in the order of the problems.
struct ByProblem<'a> {
    layers: Peekable<std::vec::IntoIter<PendingLayer>>,
    runs: &'a [PendingRun],
}

impl<'a> Iterator for ByProblem<'a> {
    type Item = Additions<'a>;

    fn next(&mut self) -> Option<Additions<'a>> {
        let with_facts = self.layers.peek().map(|layer| layer.problem);
        let with_runs = self.runs.first().map(|run| run.problem);
        let problem = with_facts.into_iter().chain(with_runs).min()?;
        let layers = std::iter::from_fn(|| self.layers.next_if(|layer| layer.problem == problem)).collect();
        let run_count = self.runs.iter().take_while(|run| run.problem == problem).count();
        let (runs, rest) = self.runs.split_at(run_count);
        self.runs = rest;
        Some(Additions { problem, layers, runs })
    }
}

/// What the threads that merge problems share.
struct ProblemMerger<'a> {
    tables: &'a dyn Tables,
    catalog: &'a Catalog,
    new_problems: &'a HashMap<u32, String>,
    scores: &'a [(u32, f64)],
}

struct MergedProblem {
    rewrite: Rewrite,
    outcome: MergeOutcome,
}

impl ProblemMerger<'_> {
    fn merge(&self, additions: Additions<'_>) -> Result<MergedProblem, PlacedError> {
        let mut rewrite = self.load(&additions)?;
        let mut outcome = MergeOutcome::default();
        let StoredProblem { record, runs } = &mut rewrite.problem;
        let first_run = rewrite.window.first_ingest(runs);
        for layer in additions.layers {
            let place = layer.place;
            merge_facts(record, first_run, layer, self.catalog, &mut outcome)
                .map_err(|error| PlacedError { error, place })?;
        }
        rewrite.facts_changed = !outcome.ingests.is_empty();
        let stored_rows = runs.rows.len();
        if !additions.runs.is_empty() {
            merge_runs(&record.name, runs, additions.runs, self.scores, self.catalog, &mut outcome)?;
        }
        if runs.rows.len() > stored_rows {
            rewrite.runs = RunsState::Changed;
        }
        Ok(MergedProblem { rewrite, outcome })
    }

    /// The problem as it is stored. Its runs stay on the disk unless the additions bear on them.
    fn load(&self, additions: &Additions<'_>) -> Result<Rewrite> {
        let id = additions.problem;
        let mut problem = StoredProblem::default();
        let mut runs = RunsState::Same;
        let mut window = Window::default();
        if let Some(name) = self.new_problems.get(&id) {
            problem.record.name.clone_from(name);
        } else {
            problem.record = ProblemRecord::load(self.tables, id)?;
            let names_algorithms = |layer: &PendingLayer| layer.facts.algorithms().next().is_some();
            let needs_runs = !additions.runs.is_empty()
                || additions.layers.iter().any(names_algorithms)
                || problem.record.layers.is_empty();
            if needs_runs {
                (window, problem.runs) = Window::open(self.tables, id, &problem.record, additions.runs)?;
            } else {
                runs = RunsState::Unread;
            }
        }
        let before = window.usage(&problem, self.catalog);
        Ok(Rewrite { id, before, problem, facts_changed: false, runs, window })
    }
}

/// Merges what is buffered into the store.
pub(super) fn flush(write: &mut WriteState<'_>) -> Result<()> {
    write.all_or_nothing(|write| {
        algorithms::flush_algorithms(write)?;
        flush_problems(write)
    })
}

fn flush_problems(write: &mut WriteState<'_>) -> Result<()> {
    let mut layers = std::mem::take(&mut write.pending_facts.layers);
    let mut runs = std::mem::take(&mut write.pending_runs.runs);
    let scores = std::mem::take(&mut write.pending_runs.scores);
    write.pending_facts.size = 0;
    layers.sort_by_key(|layer| layer.problem);
    if !runs.is_sorted_by_key(|run| run.problem) {
        runs.par_sort_by_key(|run| run.problem);
    }
    let stage = write.control().stage("storing", layers.len() + runs.len());
    let mut by_problem = ByProblem { layers: layers.into_iter().peekable(), runs: &runs }.peekable();
    while by_problem.peek().is_some() {
        let batch: Vec<Additions<'_>> = by_problem.by_ref().take(BATCH).collect();
        let steps = batch.iter().map(|additions| additions.layers.len() + additions.runs.len()).sum();
        merge_batch(write, batch, &scores)?;
        stage.advance(steps)?;
    }
    write.new_problems.clear();
    Ok(())
}

fn merge_batch(write: &mut WriteState<'_>, batch: Vec<Additions<'_>>, scores: &[(u32, f64)]) -> Result<()> {
    let merger = ProblemMerger {
        tables: write.writer.tables(),
        catalog: &write.catalog,
        new_problems: &write.new_problems,
        scores,
    };
    let results: Vec<_> = batch.into_iter().par_map(8, |additions| merger.merge(additions));
    let mut rewrites = Vec::with_capacity(results.len());
    for result in results {
        let merged = result.map_err(|PlacedError { error, place }| write.sources.locate(error, place))?;
        if !merged.outcome.ingests.is_empty() {
            rewrites.push(merged.rewrite);
        }
        write.absorb(merged.outcome);
    }
    rewrite(write, rewrites)
}
