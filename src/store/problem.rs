//! A problem's record: one layer of facts per ingest, so that an ingest can be taken back.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use super::cells::Cells;
use super::errors::{damaged, too_new};
use super::facts::{DETAILS, DetailValue, Facts};
use super::record::{Record, from_body, with_version};
use super::runs::RunLog;
use super::sealed::Sealed;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ProblemRecord {
    pub name: String,
    pub aliases: Vec<String>,
    /// Lets a reader tell a problem without runs from one whose runs went missing.
    pub has_runs: bool,
    /// Oldest first. Sealed layers that no longer count are left out; see `with_all_layers`.
    pub layers: Vec<Facts>,
    /// It follows the details, from version 3 on.
    #[serde(skip)]
    pub sealed: Sealed,
}

/// A list of these follows the record.
#[derive(Serialize, Deserialize)]
struct StoredDetail {
    layer: usize,
    /// Its position among the `DETAILS`.
    number: usize,
    value: DetailValue,
}

/// A list of these ends the record, in version 4.
#[derive(Serialize, Deserialize)]
struct StoredVector {
    layer: usize,
    feature: u32,
    values: Arc<[f32]>,
}

impl ProblemRecord {
    /// All layers as one.
    pub fn facts(&self) -> Cow<'_, Facts> {
        if let [only] = self.layers.as_slice() {
            return Cow::Borrowed(only);
        }
        let mut whole = Facts::default();
        self.layers.iter().for_each(|layer| whole.overlay(layer.clone()));
        Cow::Owned(whole)
    }
}

impl Facts {
    /// A problem without a group is a group of its own.
    pub fn group_of<'a>(&'a self, record: &'a ProblemRecord) -> &'a str {
        self.group.as_ref().unwrap_or(&record.name)
    }
}

impl Record for ProblemRecord {
    const NOUN: &str = "a problem's record";
    const VERSION: u8 = 4;

    fn encode(&self) -> Vec<u8> {
        let mut details = Vec::new();
        let mut vectors = Vec::new();
        for (layer, facts) in self.layers.iter().enumerate() {
            for (number, detail) in DETAILS.iter().enumerate() {
                details.extend((detail.get)(facts).map(|value| StoredDetail { layer, number, value }));
            }
            for (&feature, values) in &facts.vectors {
                vectors.push(StoredVector { layer, feature, values: values.clone() });
            }
        }
        if !vectors.is_empty() {
            return with_version(Self::VERSION, &(self, details, self.sealed, vectors));
        }
        if self.sealed == Sealed::default() {
            return with_version(2, &(self, details));
        }
        with_version(3, &(self, details, self.sealed))
    }

    fn decode_body(version: u8, body: &[u8]) -> Result<Self> {
        if version == 1 {
            return from_body::<ProblemRecordV1>(body).map(Self::from);
        }
        let (mut record, details, sealed, vectors): (Self, Vec<StoredDetail>, Sealed, Vec<StoredVector>) =
            match version {
                2 => from_body(body)
                    .map(|(record, details)| (record, details, Sealed::default(), Vec::new()))?,
                3 => {
                    from_body(body).map(|(record, details, sealed)| (record, details, sealed, Vec::new()))?
                }
                _ => from_body(body)?,
            };
        if sealed.live_layers > record.layers.len() {
            return Err(damaged("a record does not decode"));
        }
        record.sealed = sealed;
        for StoredDetail { layer, number, value } in details {
            let (Some(detail), Some(facts)) = (DETAILS.get(number), record.layers.get_mut(layer)) else {
                return Err(too_new(format_args!("{:?} has a detail that this release lacks", record.name)));
            };
            (detail.set)(facts, Some(value));
        }
        for StoredVector { layer, feature, values } in vectors {
            let facts = record.layers.get_mut(layer).ok_or_else(|| damaged("a record does not decode"))?;
            facts.vectors.insert(feature, values);
        }
        Ok(record)
    }
}

#[derive(Deserialize)]
struct ProblemRecordV1 {
    name: String,
    aliases: Vec<String>,
    has_runs: bool,
    layers: Vec<FactsV1>,
}

#[derive(Deserialize)]
struct FactsV1 {
    ingest: u32,
    group: Option<String>,
    fold: Option<u32>,
    file: Option<String>,
    target: Option<String>,
    feature_cost: Option<f64>,
    extractor_version: Option<u32>,
    tags: BTreeMap<u32, String>,
    features: Cells,
    labels: BTreeMap<u32, bool>,
    ranks: BTreeMap<u32, f64>,
    disagreements: BTreeMap<(u32, u32), f64>,
}

impl From<ProblemRecordV1> for ProblemRecord {
    fn from(old: ProblemRecordV1) -> Self {
        let layers = old.layers.into_iter().map(Facts::from).collect();
        Self {
            name: old.name,
            aliases: old.aliases,
            has_runs: old.has_runs,
            layers,
            sealed: Sealed::default(),
        }
    }
}

impl From<FactsV1> for Facts {
    fn from(old: FactsV1) -> Self {
        Self {
            ingest: old.ingest,
            group: old.group,
            fold: old.fold,
            file: old.file,
            target: old.target,
            feature_cost: old.feature_cost,
            extractor_version: old.extractor_version,
            tags: old.tags,
            features: old.features,
            labels: old.labels,
            ranks: old.ranks,
            disagreements: old.disagreements,
            ..Self::default()
        }
    }
}

/// All that the user stored about one problem.
#[derive(Clone, Debug, Default)]
pub(crate) struct StoredProblem {
    pub record: ProblemRecord,
    pub runs: RunLog,
}

impl StoredProblem {
    pub fn is_empty(&self) -> bool {
        self.record.layers.is_empty() && self.runs.rows.is_empty()
    }
}
