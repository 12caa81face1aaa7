//! The one record that names everything, and the record of an ingest.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{TableId, Tables, Writer, damaged};
use crate::error::Result;

/// Gives names the small numbers that records use. A number is never given twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Names {
    /// By number: the name, and how many problems use it.
    entries: Vec<(String, u64)>,
    /// Names and aliases.
    ids: BTreeMap<String, u32>,
}

impl Names {
    pub fn id(&self, name: &str) -> Option<u32> {
        self.ids.get(name).copied()
    }

    pub fn name(&self, id: u32) -> &str {
        self.entries.get(id as usize).map_or("", |entry| &entry.0)
    }

    pub fn uses(&self, id: u32) -> u64 {
        self.entries.get(id as usize).map_or(0, |entry| entry.1)
    }

    /// One more than the highest number.
    pub fn id_limit(&self) -> usize {
        self.entries.len()
    }

    pub fn intern(&mut self, name: &str) -> u32 {
        self.id(name).unwrap_or_else(|| {
            self.entries.push((name.into(), 0));
            self.ids.insert(name.into(), self.entries.len() as u32 - 1);
            self.entries.len() as u32 - 1
        })
    }

    pub fn count_use(&mut self, id: u32, change: i64) {
        if let Some(entry) = self.entries.get_mut(id as usize) {
            entry.1 = entry.1.saturating_add_signed(change);
        }
    }

    pub fn add_alias(&mut self, alias: &str, id: u32) {
        self.ids.insert(alias.into(), id);
    }

    pub fn rename(&mut self, id: u32, name: &str) {
        self.add_alias(name, id);
        self.entries[id as usize].0 = name.into();
    }

    /// The numbers in use, in the order of their names.
    pub fn in_use(&self) -> Vec<u32> {
        let current = self.ids.iter().filter(|&(name, &id)| self.name(id) == name && self.uses(id) > 0);
        current.map(|(_, &id)| id).collect()
    }

    pub fn names_in_use(&self) -> Vec<&str> {
        self.in_use().into_iter().map(|id| self.name(id)).collect()
    }

    /// Each alias with the current name.
    pub fn aliases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.ids
            .iter()
            .map(|(alias, &id)| (alias.as_str(), self.name(id)))
            .filter(|(alias, name)| alias != name)
    }

    fn forget_unused(&mut self) {
        let entries = &mut self.entries;
        self.ids.retain(|_, id| entries[*id as usize].1 > 0);
        entries.iter_mut().filter(|entry| entry.1 == 0).for_each(|entry| entry.0.clear());
    }
}

/// The parts of the default objective that the user chose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredObjective {
    /// Settings by the names of their flags, such as `metric` and `time-weight`.
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// Rises with every write that changes what the user stored.
    pub revision: u64,
    pub problem_count: u64,
    pub run_count: u64,
    pub next_problem: u32,
    pub last_ingest: u32,
    pub algorithms: Names,
    pub retired: BTreeSet<u32>,
    pub features: Names,
    pub metrics: Names,
    pub maximized: BTreeSet<u32>,
    /// Statuses and versions.
    pub words: Names,
    pub problem_tags: Names,
    /// How many problems have features from each version of the extractor.
    pub extractors: BTreeMap<u32, u64>,
    /// How many problems have given labels or ranks.
    pub given_count: u64,
    pub objective: StoredObjective,
    /// Describes what the `targets` table was derived for.
    pub targets_key: String,
    /// The revision at which the stored index was built, where the store is large enough to have one.
    pub index_revision: Option<u64>,
}

impl Catalog {
    pub fn load(tables: &dyn Tables) -> Result<Self> {
        tables.get(TableId::Catalog, b"catalog")?.ok_or_else(|| damaged("its catalog has gone missing"))
    }

    pub fn save(&self, writer: &mut Writer<'_>) -> Result<()> {
        writer.put(TableId::Catalog, b"catalog", self)
    }

    /// The algorithms that may be recommended, in the order of their names.
    pub fn active_algorithms(&self) -> Vec<u32> {
        self.algorithms.in_use().into_iter().filter(|id| !self.retired.contains(id)).collect()
    }

    /// A copy with every count at zero, to count the problems again.
    pub fn uncounted(&self) -> Self {
        let mut blank = Self {
            problem_count: 0,
            run_count: 0,
            given_count: 0,
            extractors: BTreeMap::new(),
            ..self.clone()
        };
        for names in [&mut blank.algorithms, &mut blank.features, &mut blank.metrics, &mut blank.problem_tags]
        {
            names.entries.iter_mut().for_each(|entry| entry.1 = 0);
        }
        blank
    }

    /// Frees the names that no problem uses, so that a removal leaves no trace.
    pub fn forget_unused(&mut self) {
        for names in [&mut self.algorithms, &mut self.features, &mut self.metrics, &mut self.problem_tags] {
            names.forget_unused();
        }
        self.retired.retain(|&id| self.algorithms.uses(id) > 0);
        self.maximized.retain(|&id| self.metrics.uses(id) > 0);
        self.extractors.retain(|_, problems| *problems > 0);
        if self
            .objective
            .settings
            .get("metric")
            .is_some_and(|name| name != "runtime" && self.metrics.id(name).is_none())
        {
            self.objective.settings.remove("metric");
        }
    }
}

/// One write that added or replaced something.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct IngestRecord {
    /// Seconds since 1970, UTC.
    pub time: i64,
    pub source: String,
    pub batch: Option<String>,
    pub tags: BTreeMap<String, String>,
}

impl IngestRecord {
    pub fn time_in_words(&self) -> String {
        jiff::Timestamp::from_second(self.time).unwrap_or_default().to_string()
    }
}
