//! The columns of results as series, one row for each ingest that measured them.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::Result;
use whichalgo_tables::table::Columns;

use crate::changes::Series;
use crate::snapshot::{ResolvedScope, Snapshot};
use crate::store::IngestRecord;

struct Ingest {
    time: String,
    tags: BTreeMap<String, String>,
}

pub(super) struct HistoryColumns {
    ingests: BTreeMap<u32, Ingest>,
    tag_keys: BTreeSet<String>,
}

impl HistoryColumns {
    pub fn new(snapshot: &Snapshot) -> Result<Self> {
        let with_time = |(id, record): (u32, IngestRecord)| {
            (id, Ingest { time: record.time_in_words(), tags: record.tags })
        };
        let ingests: BTreeMap<u32, Ingest> =
            snapshot.tables().ingests()?.into_iter().map(with_time).collect();
        let tag_keys = ingests.values().flat_map(|ingest| ingest.tags.keys().cloned()).collect();
        Ok(Self { ingests, tag_keys })
    }

    /// `problems` has the series of each problem.
    pub fn of(&self, problems: &[Vec<Series>], snapshot: &Snapshot, scope: &ResolvedScope) -> Columns {
        let series =
            || problems.iter().flatten().flat_map(|series| series.points.iter().map(move |_| series));
        let points = || problems.iter().flatten().flat_map(|series| &series.points);
        let ingests = || points().map(|point| self.ingests.get(&point.ingest));
        let words = &snapshot.catalog().words;
        let mut columns = Columns::new()
            .text("problem", series().map(|series| &series.problem))
            .text("algorithm", series().map(|series| &scope.algorithms.names[series.algorithm]))
            .count("ingest", points().map(|point| point.ingest as usize))
            .optional_text("time", ingests().map(|ingest| Some(&ingest?.time)))
            .optional_text("version", points().map(|point| Some(words.name(point.version?))))
            .number("value", points().map(|point| point.value))
            .number("spread", points().map(|point| point.spread))
            .count("samples", points().map(|point| point.samples))
            .count("failures", points().map(|point| point.failures));
        for key in &self.tag_keys {
            columns =
                columns.optional_text(&format!("tag.{key}"), ingests().map(|ingest| ingest?.tags.get(key)));
        }
        columns
    }
}
