//! A problem's older history, in segments that later writes neither read nor write again.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use super::catalog::Catalog;
use super::errors::damaged;
use super::facts::Facts;
use super::problem::ProblemRecord;
use super::record::Record;
use super::runs::RunLog;
use super::summary::RunSummary;
use super::tables::{TableId, Tables, Writer};

/// Each is about a page, so that recent history can be read without the rest.
const SEGMENT_ROWS: usize = 128;
const SEGMENT_LAYERS: usize = 32;

/// How much of a problem is sealed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sealed {
    pub run_segments: u32,
    pub fact_segments: u32,
    /// The record's first layers are this many copies of the sealed ones that still count.
    pub live_layers: usize,
}

fn segment_key(problem: u32, number: u32) -> [u8; 8] {
    (u64::from(problem) << 32 | u64::from(number)).to_be_bytes()
}

/// What one write seals of a problem. Encoding needs no writer, so any thread can do it.
#[derive(Default)]
pub(crate) struct NewSegments {
    runs: Vec<([u8; 8], Vec<u8>)>,
    facts: Vec<([u8; 8], Vec<u8>)>,
    summary: Option<([u8; 4], Vec<u8>)>,
}

impl NewSegments {
    /// Seals the rows after the sealed ones. The summary covers both.
    pub fn seal_runs(&mut self, id: u32, record: &mut ProblemRecord, recent: &RunLog, summary: &RunSummary) {
        let count = recent.rows.len();
        for start in (0..count).step_by(SEGMENT_ROWS) {
            let segment = recent.select(start..count.min(start + SEGMENT_ROWS));
            self.runs.push((segment_key(id, record.sealed.run_segments), segment.encode()));
            record.sealed.run_segments += 1;
        }
        self.summary = Some((id.to_be_bytes(), summary.encode()));
    }

    /// Seals the layers that fill segments. The last layer stays, since its ingest may add to it.
    pub fn seal_facts(&mut self, id: u32, record: &mut ProblemRecord, catalog: &Catalog) {
        let sealed = &mut record.sealed;
        let recent = &record.layers[sealed.live_layers..];
        let count = recent.len().saturating_sub(1) / SEGMENT_LAYERS * SEGMENT_LAYERS;
        if count == 0 {
            return;
        }
        for layers in recent[..count].chunks(SEGMENT_LAYERS) {
            let segment = ProblemRecord { layers: layers.to_vec(), ..ProblemRecord::default() };
            self.facts.push((segment_key(id, sealed.fact_segments), segment.encode()));
            sealed.fact_segments += 1;
        }
        let unsealed = record.layers.split_off(sealed.live_layers + count);
        record.layers = layers_that_count(std::mem::take(&mut record.layers), catalog);
        sealed.live_layers = record.layers.len();
        record.layers.extend(unsealed);
    }
}

/// The live layers, and one for each overridden category, since the catalog counts those by the record alone.
fn layers_that_count(layers: Vec<Facts>, catalog: &Catalog) -> Vec<Facts> {
    let are_live = Facts::are_live(&layers);
    let mut categories = BTreeSet::new();
    let mut kept = Vec::new();
    for (layer, is_live) in layers.into_iter().zip(are_live).rev() {
        let known = categories.len();
        categories.extend(layer.categories(catalog));
        if is_live || categories.len() > known {
            kept.push(layer);
        }
    }
    kept.reverse();
    kept
}

impl ProblemRecord {
    /// The whole log, in order of arrival.
    pub fn runs(&self, tables: &dyn Tables, id: u32) -> Result<RunLog> {
        let recent = self.recent_runs(tables, id)?;
        if self.sealed.run_segments == 0 {
            return Ok(recent);
        }
        let mut log = RunLog::default();
        let append = |segment: RunLog| log.append(&segment);
        self.each_segment(tables, TableId::SealedRuns, id, self.sealed.run_segments, append)?;
        log.append(&recent);
        Ok(log)
    }

    /// The log in parts, the newest first. A part is read only when it is asked for.
    pub fn runs_from_end<'a>(
        &'a self,
        tables: &'a dyn Tables,
        id: u32,
    ) -> impl Iterator<Item = Result<RunLog>> + 'a {
        let segment = move |number: u32| {
            let missing = || damaged(format_args!("some history of {:?} has gone missing", self.name));
            RunLog::decode(&tables.bytes(TableId::SealedRuns, &segment_key(id, number))?.ok_or_else(missing)?)
        };
        std::iter::once(self.recent_runs(tables, id)).chain((0..self.sealed.run_segments).rev().map(segment))
    }

    /// A log that amounts to the same runs, and may lack what has been replaced.
    pub fn live_runs(&self, tables: &dyn Tables, id: u32) -> Result<RunLog> {
        match self.summary(tables, id)?.filter(RunSummary::has_all_runs) {
            Some(RunSummary { mut live, .. }) => {
                live.append(&self.recent_runs(tables, id)?);
                Ok(live)
            }
            None => self.runs(tables, id),
        }
    }

    /// The rows that are not sealed.
    pub fn recent_runs(&self, tables: &dyn Tables, id: u32) -> Result<RunLog> {
        if !self.has_runs {
            return Ok(RunLog::default());
        }
        let missing = || damaged(format_args!("the runs of {:?} have gone missing", self.name));
        tables.record(TableId::Runs, id)?.ok_or_else(missing)
    }

    /// That of the sealed rows, unless there are none or a rebuild has dropped it.
    pub fn summary(&self, tables: &dyn Tables, id: u32) -> Result<Option<RunSummary>> {
        if self.sealed.run_segments == 0 { Ok(None) } else { tables.record(TableId::Summaries, id) }
    }

    /// The record as it would be if no layer were sealed.
    pub fn with_all_layers(mut self, tables: &dyn Tables, id: u32) -> Result<Self> {
        if self.sealed.fact_segments == 0 {
            return Ok(self);
        }
        let mut layers = Vec::new();
        let append = |segment: Self| layers.extend(segment.layers);
        self.each_segment(tables, TableId::SealedFacts, id, self.sealed.fact_segments, append)?;
        self.layers.splice(..self.sealed.live_layers, layers);
        self.sealed = Sealed { fact_segments: 0, live_layers: 0, ..self.sealed };
        Ok(self)
    }

    fn each_segment<T: Record>(
        &self,
        tables: &dyn Tables,
        table: TableId,
        id: u32,
        count: u32,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        let mut seen = 0;
        tables.scan(table, &segment_key(id, 0), &mut |key, bytes| {
            if key != segment_key(id, seen) {
                return Ok(false);
            }
            visit(T::decode(bytes)?);
            seen += 1;
            Ok(seen < count)
        })?;
        if seen < count {
            return Err(damaged(format_args!("some history of {:?} has gone missing", self.name)));
        }
        Ok(())
    }
}

impl dyn Tables + '_ {
    /// An upper bound on the rows of all segments.
    pub fn most_sealed_runs(&self) -> Result<usize> {
        Ok(self.count(TableId::SealedRuns)? * SEGMENT_ROWS)
    }

    pub fn has_sealed_runs(&self) -> Result<bool> {
        Ok(self.count(TableId::SealedRuns)? > 0)
    }
}

impl Writer<'_> {
    pub fn put_segments(&mut self, problems: Vec<NewSegments>) -> Result<()> {
        let mut runs = Vec::new();
        let mut facts = Vec::new();
        let mut summaries = Vec::new();
        for problem in problems {
            runs.extend(problem.runs);
            facts.extend(problem.facts);
            summaries.extend(problem.summary);
        }
        self.put_all(TableId::SealedRuns, runs)?;
        self.put_all(TableId::SealedFacts, facts)?;
        self.put_all(TableId::Summaries, summaries)
    }

    pub fn delete_segments(&mut self, problem: u32, sealed: Sealed) -> Result<()> {
        for number in 0..sealed.fact_segments {
            self.delete(TableId::SealedFacts, &segment_key(problem, number))?;
        }
        for number in 0..sealed.run_segments {
            self.delete(TableId::SealedRuns, &segment_key(problem, number))?;
        }
        if sealed.run_segments > 0 {
            self.delete(TableId::Summaries, &problem.to_be_bytes())?;
        }
        Ok(())
    }

    pub fn clear_summaries(&mut self) -> Result<()> {
        self.clear(TableId::Summaries)
    }
}
