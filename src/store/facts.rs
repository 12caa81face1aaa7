//! What one ingest said about a problem, and the list of a problem's details.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whichalgo_core::facts::Problem;
use whichalgo_core::feature::FeatureValue;

use super::catalog::Catalog;
use super::cells::Cells;

/// What one ingest said about a problem, its runs aside.
///
/// The skipped fields are the [`DETAILS`] and the vectors. A detail is stored by number, so a new one changes no layout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub ingest: u32,
    #[serde(skip)]
    pub group: Option<String>,
    #[serde(skip)]
    pub fold: Option<u32>,
    #[serde(skip)]
    pub file: Option<String>,
    #[serde(skip)]
    pub target: Option<String>,
    #[serde(skip)]
    pub feature_cost: Option<f64>,
    #[serde(skip)]
    pub extractor_version: Option<u32>,
    #[serde(skip)]
    pub task: Option<String>,
    pub tags: BTreeMap<u32, String>,
    pub features: Cells,
    /// By feature. Each has its digest among the `features`, which stands for it wherever facts are compared.
    #[serde(skip)]
    pub vectors: BTreeMap<u32, Arc<[f32]>>,
    pub labels: BTreeMap<u32, bool>,
    pub ranks: BTreeMap<u32, f64>,
    /// The lower algorithm number comes first.
    pub disagreements: BTreeMap<(u32, u32), f64>,
    /// Seconds, by the step's number.
    pub step_costs: BTreeMap<u32, f64>,
    /// Such as `ok`, `presolved` and `timeout`, by the step's number.
    pub step_statuses: BTreeMap<u32, String>,
}

/// Lists fields that `Problem` and `Facts` both have, under one name.
macro_rules! details {
    ($($field:ident: $kind:ident, $noun:literal;)+) => {
        &[$(Detail {
            column: stringify!($field),
            noun: $noun,
            kind: DetailKind::$kind,
            given: |problem| problem.$field.map(|value| DetailValue::$kind(value.into())),
            get: |facts| facts.$field.clone().map(DetailValue::$kind),
            set: |facts, value| {
                facts.$field = match value {
                    Some(DetailValue::$kind(value)) => Some(value),
                    _ => None,
                }
            },
        }),+]
    };
}

/// The single values that describe a problem. Storing, conflicts, undo, merging, export and dumps all
/// go by this list. A detail's position is its number in the file, so a new one goes last.
pub(crate) const DETAILS: &[Detail] = details! {
    group: Text, "the group";
    fold: Count, "the fold";
    file: Text, "the file";
    target: Text, "the target";
    feature_cost: Seconds, "the feature cost";
    extractor_version: Count, "the extractor's version";
    task: Text, "the task";
};

pub(crate) struct Detail {
    /// Its column in exports and dumps.
    pub column: &'static str,
    /// What it is called in a message.
    pub noun: &'static str,
    pub kind: DetailKind,
    pub given: fn(&Problem<'_>) -> Option<DetailValue>,
    pub get: fn(&Facts) -> Option<DetailValue>,
    pub set: fn(&mut Facts, Option<DetailValue>),
}

#[derive(Clone, Copy)]
pub(crate) enum DetailKind {
    Text,
    Count,
    Seconds,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum DetailValue {
    Text(String),
    Count(u32),
    Seconds(f64),
}

impl DetailValue {
    pub fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_count(self) -> Option<usize> {
        if let Self::Count(count) = self { Some(count as usize) } else { None }
    }

    pub fn into_seconds(self) -> Option<f64> {
        if let Self::Seconds(seconds) = self { Some(seconds) } else { None }
    }
}

impl fmt::Debug for DetailValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Seconds(seconds) => seconds.fmt(f),
        }
    }
}

impl Facts {
    /// Lays later facts over these.
    pub fn overlay(&mut self, later: Self) {
        self.ingest = later.ingest;
        for detail in DETAILS {
            if let Some(value) = (detail.get)(&later) {
                (detail.set)(self, Some(value));
            }
        }
        self.tags.extend(later.tags);
        self.vectors.extend(later.vectors);
        self.labels.extend(later.labels);
        self.ranks.extend(later.ranks);
        self.disagreements.extend(later.disagreements);
        self.step_costs.extend(later.step_costs);
        self.step_statuses.extend(later.step_statuses);
        if self.features.len() == 0 || self.features.has_same_features(&later.features) {
            self.features = later.features;
        } else if later.features.len() > 0 {
            let cells: BTreeMap<u32, f64> = self.features.iter().chain(later.features.iter()).collect();
            self.features = Cells::from_sorted(cells);
        }
    }

    /// For each layer, oldest first, whether it is the last to name some value.
    pub fn are_live(layers: &[Self]) -> Vec<bool> {
        let mut named_later = Self::default();
        let mut are_live = vec![false; layers.len()];
        for (position, layer) in layers.iter().enumerate().rev() {
            if !named_later.names_all_of(layer) {
                are_live[position] = true;
                named_later.overlay(layer.clone());
            }
        }
        are_live
    }

    /// Whether these facts have a value, equal or not, for everything that `other` has one for.
    fn names_all_of(&self, other: &Self) -> bool {
        fn has_keys<K: Ord, T>(own: &BTreeMap<K, T>, other: &BTreeMap<K, T>) -> bool {
            other.keys().all(|key| own.contains_key(key))
        }
        // Every field is named, so that a new one cannot be forgotten: its values would be lost.
        #[rustfmt::skip]
        let Self {
            ingest: _, group: _, fold: _, file: _, target: _, feature_cost: _, extractor_version: _, task: _,
            tags, features, vectors: _, labels, ranks, disagreements, step_costs, step_statuses,
        } = other;
        DETAILS.iter().all(|detail| (detail.get)(other).is_none() || (detail.get)(self).is_some())
            && self.features.has_features_of(features)
            && has_keys(&self.tags, tags)
            && has_keys(&self.labels, labels)
            && has_keys(&self.ranks, ranks)
            && has_keys(&self.disagreements, disagreements)
            && has_keys(&self.step_costs, step_costs)
            && has_keys(&self.step_statuses, step_statuses)
    }

    /// Whether `whole` has all the known values of these facts.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        fn within<K: Ord, T: PartialEq>(part: &BTreeMap<K, T>, whole: &BTreeMap<K, T>) -> bool {
            part.iter().all(|(key, value)| whole.get(key) == Some(value))
        }
        let has_detail =
            |detail: &Detail| (detail.get)(self).is_none_or(|own| (detail.get)(whole) == Some(own));
        DETAILS.iter().all(has_detail)
            && within(&self.features.known().collect(), &whole.features.known().collect())
            && within(&self.tags, &whole.tags)
            && within(&self.labels, &whole.labels)
            && within(&self.ranks, &whole.ranks)
            && within(&self.disagreements, &whole.disagreements)
            && within(&self.step_costs, &whole.step_costs)
            && within(&self.step_statuses, &whole.step_statuses)
    }

    /// One of its `features` as the user gave it.
    pub fn feature_value<'a>(&'a self, catalog: &'a Catalog, feature: u32, stored: f64) -> FeatureValue<'a> {
        self.vector(feature).map_or_else(|| catalog.feature_value(feature, stored), FeatureValue::Vector)
    }

    pub fn vector(&self, feature: u32) -> Option<&[f32]> {
        self.vectors.get(&feature).map(AsRef::as_ref)
    }

    pub fn has_given(&self) -> bool {
        !self.labels.is_empty() || !self.ranks.is_empty()
    }

    /// The algorithms that it names, some of them twice.
    pub fn algorithms(&self) -> impl Iterator<Item = u32> {
        let pairs = self.disagreements.keys().flat_map(|&(first, second)| [first, second]);
        self.labels.keys().chain(self.ranks.keys()).copied().chain(pairs)
    }

    /// The categories that it names, each as the numbers of its feature and of itself.
    pub fn categories(&self, catalog: &Catalog) -> impl Iterator<Item = (u32, u32)> {
        let categorical =
            self.features.known().filter(|(feature, _)| catalog.categories.contains_key(feature));
        categorical.map(|(feature, category)| (feature, category as u32))
    }

    /// The feature steps that it names, some of them twice.
    pub fn steps(&self) -> impl Iterator<Item = u32> {
        self.step_costs.keys().chain(self.step_statuses.keys()).copied()
    }
}
