//! A problem's record: one layer of facts per ingest, so that an ingest can be taken back.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Catalog, RunLog, TableId, Tables, damaged, decode, id_in};
use crate::error::Result;

/// Feature values by feature number. Numbers come in long runs, so only the runs are stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cells {
    spans: Vec<(u32, u32)>,
    values: Vec<f64>,
}

impl Cells {
    /// From pairs in rising order of number.
    pub fn from_sorted(cells: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let mut packed = Self::default();
        for (id, value) in cells {
            match packed.spans.last_mut() {
                Some((_, end)) if *end == id => *end += 1,
                _ => packed.spans.push((id, id + 1)),
            }
            packed.values.push(value);
        }
        packed
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.spans.iter().flat_map(|&(start, end)| start..end).zip(self.values.iter().copied())
    }

    pub fn known(&self) -> impl Iterator<Item = (u32, f64)> {
        self.iter().filter(|cell| !cell.1.is_nan())
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Equal for equal known values; `None` where there is none.
    pub fn fingerprint(&self) -> Option<u32> {
        let mut bytes = Vec::with_capacity(self.len() * 12);
        for (id, value) in self.known() {
            bytes.extend(id.to_le_bytes());
            bytes.extend((value + 0.0).to_le_bytes());
        }
        (!bytes.is_empty()).then(|| crc32fast::hash(&bytes))
    }
}

/// What one ingest said about a problem, its runs aside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub ingest: u32,
    pub group: Option<String>,
    pub fold: Option<u32>,
    pub file: Option<String>,
    pub target: Option<String>,
    pub feature_cost: Option<f64>,
    pub extractor_version: Option<u32>,
    pub tags: BTreeMap<u32, String>,
    pub features: Cells,
    pub labels: BTreeMap<u32, bool>,
    pub ranks: BTreeMap<u32, f64>,
    /// The lower algorithm number comes first.
    pub disagreements: BTreeMap<(u32, u32), f64>,
}

impl Facts {
    /// Lays later facts over these.
    pub fn overlay(&mut self, later: Self) {
        self.ingest = later.ingest;
        self.group = later.group.or(self.group.take());
        self.fold = later.fold.or(self.fold);
        self.file = later.file.or(self.file.take());
        self.target = later.target.or(self.target.take());
        self.feature_cost = later.feature_cost.or(self.feature_cost);
        self.extractor_version = later.extractor_version.or(self.extractor_version);
        self.tags.extend(later.tags);
        self.labels.extend(later.labels);
        self.ranks.extend(later.ranks);
        self.disagreements.extend(later.disagreements);
        if self.features.len() == 0 {
            self.features = later.features;
        } else if later.features.len() > 0 {
            let cells: BTreeMap<u32, f64> = self.features.iter().chain(later.features.iter()).collect();
            self.features = Cells::from_sorted(cells);
        }
    }

    /// A problem without a group is a group of its own.
    pub fn group_of<'a>(&'a self, record: &'a ProblemRecord) -> &'a str {
        self.group.as_ref().unwrap_or(&record.name)
    }

    pub fn has_given(&self) -> bool {
        !self.labels.is_empty() || !self.ranks.is_empty()
    }

    pub fn algorithms(&self) -> impl Iterator<Item = u32> {
        let pairs = self.disagreements.keys().flat_map(|&(first, second)| [first, second]);
        self.labels.keys().chain(self.ranks.keys()).copied().chain(pairs)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ProblemRecord {
    pub name: String,
    pub aliases: Vec<String>,
    /// Lets a reader tell a problem without runs from one whose runs went missing.
    pub has_runs: bool,
    /// Oldest first.
    pub layers: Vec<Facts>,
}

impl ProblemRecord {
    pub fn load(tables: &dyn Tables, id: u32) -> Result<Self> {
        tables.get(TableId::Problems, &id.to_be_bytes())?.ok_or_else(|| damaged("a problem has gone missing"))
    }

    /// All layers as one.
    pub fn facts(&self) -> Cow<'_, Facts> {
        match self.layers.as_slice() {
            [only] => Cow::Borrowed(only),
            layers => Cow::Owned(layers.iter().fold(Facts::default(), |mut facts, layer| {
                facts.overlay(layer.clone());
                facts
            })),
        }
    }

    pub fn runs(&self, tables: &dyn Tables, id: u32) -> Result<RunLog> {
        if !self.has_runs {
            return Ok(RunLog::default());
        }
        let missing = || damaged(format_args!("the runs of {:?} have gone missing", self.name));
        tables.get(TableId::Runs, &id.to_be_bytes())?.ok_or_else(missing)
    }

    /// Maps every problem in parallel, and hands the results over in order of id, a batch at a time.
    pub fn map_all<T: Send>(
        tables: &dyn Tables,
        catalog: &Catalog,
        map: impl Fn(u32, Self) -> Result<T> + Sync,
        mut take: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 4096;
        let mut start = 0u32;
        let mut seen = 0;
        loop {
            let mut batch = Vec::new();
            tables.scan(TableId::Problems, &start.to_be_bytes(), &mut |key, bytes| {
                batch.push((id_in(key)?, bytes.to_vec()));
                Ok(batch.len() < BATCH)
            })?;
            let Some((last, _)) = batch.last() else { break };
            (start, seen) = (last + 1, seen + batch.len() as u64);
            let mapped: Vec<Result<T>> =
                batch.into_par_iter().map(|(id, bytes)| map(id, decode(&bytes)?)).collect();
            take(mapped.into_iter().collect::<Result<_>>()?)?;
        }
        if seen == catalog.problem_count { Ok(()) } else { Err(damaged("a problem has gone missing")) }
    }

    /// Every problem's id, in the order of the names.
    pub fn ids_by_name(tables: &dyn Tables, catalog: &Catalog) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        tables.scan(TableId::Names, &[], &mut |_, bytes| {
            if let (id, false) = decode::<(u32, bool)>(bytes)? {
                ids.push(id);
            }
            Ok(true)
        })?;
        if ids.len() as u64 == catalog.problem_count {
            Ok(ids)
        } else {
            Err(damaged("a name has gone missing"))
        }
    }

    /// The problem that has, or once had, this name.
    pub fn find(tables: &dyn Tables, name: &str) -> Result<Option<u32>> {
        Ok(tables.get::<(u32, bool)>(TableId::Names, name.as_bytes())?.map(|(id, _is_alias)| id))
    }
}

/// All that the user stored about one problem.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    pub record: ProblemRecord,
    pub runs: RunLog,
}

impl Stored {
    pub fn load(tables: &dyn Tables, id: u32) -> Result<Self> {
        Self::with_runs(tables, id, ProblemRecord::load(tables, id)?)
    }

    /// For a record that has been read already.
    pub fn with_runs(tables: &dyn Tables, id: u32, record: ProblemRecord) -> Result<Self> {
        Ok(Self { runs: record.runs(tables, id)?, record })
    }

    pub fn is_empty(&self) -> bool {
        self.record.layers.is_empty() && self.runs.rows.is_empty()
    }
}
