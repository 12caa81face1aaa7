//! What `before` and `after` name: some ingests, or a version.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::message::{Field, command, message, setting};

use super::history::Point;
use crate::snapshot::Snapshot;
use crate::store::{Catalog, IngestRecord};

/// Of a long list, an error names the latest few.
const MOST_LISTED: usize = 5;

pub(super) enum Selection {
    Ingests(BTreeSet<u32>),
    /// By its number among the catalog's words.
    Version(u32),
}

impl Selection {
    pub fn has(&self, point: &Point) -> bool {
        match self {
            Self::Ingests(ids) => ids.contains(&point.ingest),
            Self::Version(version) => point.version == Some(*version),
        }
    }

    /// No earlier ingest can belong to it.
    pub fn earliest(&self) -> u32 {
        match self {
            Self::Ingests(ids) => ids.first().copied().unwrap_or(0),
            Self::Version(_) => 0,
        }
    }
}

/// The store's ingests, and the names that they go by.
pub(crate) struct Ingests<'a> {
    records: BTreeMap<u32, IngestRecord>,
    catalog: &'a Catalog,
}

impl<'a> Ingests<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Result<Self> {
        Ok(Self { records: snapshot.tables().ingests()?.into_iter().collect(), catalog: snapshot.catalog() })
    }

    /// Such as `ingest 12 (commit=3f2a)`.
    pub fn describe(&self, id: u32) -> String {
        let tags = self.records.get(&id).into_iter().flat_map(|record| &record.tags);
        let tags: Vec<String> = tags.map(|(key, value)| format!("{key}={value}")).collect();
        if tags.is_empty() { format!("ingest {id}") } else { format!("ingest {id} ({})", tags.join(", ")) }
    }

    /// `name` is what the user called it.
    pub(super) fn describe_selection(&self, selection: &Selection, name: &str) -> String {
        match selection {
            Selection::Version(version) => format!("version {}", self.catalog.words.name(*version)),
            Selection::Ingests(ids) if ids.len() == 1 => self.describe(selection.earliest()),
            Selection::Ingests(ids) => format!("{name} ({} ingests)", ids.len()),
        }
    }

    /// `side` is the setting that gave the name.
    pub(super) fn select(&self, name: &str, side: &'static str) -> Result<Selection> {
        let found = match name.split_once('=') {
            Some((key, value)) => self.by_key(key.trim(), value.trim()),
            None => self.by_value(name.trim(), side)?,
        };
        found.ok_or_else(|| self.unknown(name, side))
    }

    fn by_key(&self, key: &str, value: &str) -> Option<Selection> {
        let tag = key.strip_prefix("tag.").unwrap_or(key);
        let tagged = self.matching(|record| record.tags.get(tag).is_some_and(|own| own == value));
        tagged.or_else(|| match key {
            "ingest" => self.by_number(value),
            "batch" => self.matching(|record| record.batch.as_deref() == Some(value)),
            "version" => self.by_version(value),
            _ => None,
        })
    }

    fn by_value(&self, value: &str, side: &'static str) -> Result<Option<Selection>> {
        let (numbered, version) = (self.by_number(value), self.by_version(value));
        if numbered.is_some() && version.is_some() {
            let [ingest, version] =
                ["ingest", "version"].map(|key| setting(side).to(format!("{key}={value}")));
            bail!([Value: value], message!["{value} is both an ingest and a version; give ", ingest, " or ", version]);
        }
        let is_named =
            |record: &IngestRecord| record.tags.values().chain(&record.batch).any(|own| own == value);
        Ok(numbered.or(version).or_else(|| self.matching(is_named)))
    }

    fn by_number(&self, number: &str) -> Option<Selection> {
        let id = number.parse().ok().filter(|id| self.records.contains_key(id))?;
        Some(Selection::Ingests([id].into()))
    }

    fn by_version(&self, version: &str) -> Option<Selection> {
        self.catalog.words.id(version).map(Selection::Version)
    }

    fn matching(&self, is_meant: impl Fn(&IngestRecord) -> bool) -> Option<Selection> {
        let ids: BTreeSet<u32> =
            self.records.iter().filter(|(_, record)| is_meant(record)).map(|(&id, _)| id).collect();
        (!ids.is_empty()).then_some(Selection::Ingests(ids))
    }

    fn unknown(&self, name: &str, side: &'static str) -> Error {
        let keys: BTreeSet<&String> = self.records.values().flat_map(|record| record.tags.keys()).collect();
        let listing = command("export").with("table").to("ingests");
        let text = match name.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some((key, value)) if keys.iter().any(|known| *known == key) => {
                let latest = list_names(self.latest_values(key));
                message![
                    "no ingest has the tag {key}={value}; its latest values are {latest}, and ",
                    listing,
                    " lists all"
                ]
            }
            Some(("version", version)) => {
                message![
                    "no run has the version {version:?}; ",
                    command("export").with("table").to("history"),
                    " lists them"
                ]
            }
            Some((key, _)) if !matches!(key, "ingest" | "batch") && keys.is_empty() => {
                message![
                    "no ingest has the tag {key:?}, or any other; give ",
                    setting(side),
                    " an ingest's number, which ",
                    listing,
                    " lists"
                ]
            }
            Some((key, _)) if !matches!(key, "ingest" | "batch") => {
                message!["no ingest has the tag {key:?}; the tags are ", list_names(keys)]
            }
            _ => message![
                "the store has no ingest, tag or version {name:?}; give ",
                setting(side),
                " an ingest's number, KEY=VALUE or version=NAME, and see ",
                listing
            ],
        };
        Error::input(text).about(Field::Value, name)
    }

    fn latest_values(&self, key: &str) -> Vec<&String> {
        let mut values = Vec::new();
        for value in self.records.values().rev().filter_map(|record| record.tags.get(key)) {
            if values.len() < MOST_LISTED && !values.contains(&value) {
                values.push(value);
            }
        }
        values
    }
}
