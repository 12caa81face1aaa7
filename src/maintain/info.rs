//! What a store holds.

use std::collections::BTreeMap;

use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction;
use whichalgo_core::message::Notice;
use whichalgo_core::objective::Objective;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use crate::snapshot::{ModelHeader, Snapshot};
use crate::store::{Catalog, VectorSpace};
use crate::targets::Goal;
use crate::write::derived::allowed_writes;

/// What a store holds; see [`Snapshot::info`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The number of the file's format.
    pub format: u32,
    /// A number that grows with every write that changes the store.
    pub revision: u64,
    /// The number of problems.
    pub problems: u64,
    /// The number of algorithms that are not retired.
    pub algorithms: usize,
    /// The number of retired algorithms.
    pub retired_algorithms: usize,
    /// The number of features.
    pub features: usize,
    /// The features that are vectors, in the order of their names.
    pub vectors: Vec<VectorFeature>,
    /// The number of runs.
    pub runs: u64,
    /// The number of problems with given labels or ranks.
    pub labelled_problems: u64,
    /// The number of ingests.
    pub ingests: usize,
    /// Each metric, and which way it gets better.
    pub metrics: BTreeMap<String, Direction>,
    /// The versions of the extractor that made the stored meta-features.
    pub extractor_versions: Vec<u32>,
    /// In words, whether the features' scale follows every write.
    pub scale: String,
    /// The default objective in words; empty without runs.
    pub objective: String,
    /// Each task, with its number of problems.
    pub tasks: BTreeMap<String, u64>,
    /// The number of algorithms that have a family or parameters.
    pub described_algorithms: usize,
    /// Each family, with its number of algorithms.
    pub families: BTreeMap<String, u64>,
    /// The number of parameters.
    pub parameters: usize,
    /// The feature steps.
    pub feature_steps: Vec<String>,
    /// The saved models that queries can use.
    pub saved_models: Vec<String>,
    /// The saved models that the store has changed under.
    pub stale_models: Vec<String>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

/// A feature that is a vector.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VectorFeature {
    /// Its name.
    pub name: String,
    /// The length of its vectors.
    pub dimensions: usize,
    /// The model that made them, where an ingest named it.
    pub embedder: Option<String>,
}

impl VectorFeature {
    fn of(catalog: &Catalog, id: u32) -> Option<Self> {
        let VectorSpace { dimensions, embedder } = catalog.vectors.get(&id)?.clone();
        Some(Self { name: catalog.features.name(id).into(), dimensions, embedder })
    }

    fn in_words(&self) -> String {
        let maker = self.embedder.as_ref().map(|embedder| format!(", by {embedder}")).unwrap_or_default();
        format!("{} ({} dimensions{maker})", self.name, self.dimensions)
    }
}

pub(crate) fn info(snapshot: &Snapshot) -> Result<Info> {
    let catalog = snapshot.catalog();
    let tables = snapshot.tables();
    let metric = |id: u32| (catalog.metrics.name(id).to_owned(), catalog.direction(id));
    let mut saved_models = Vec::new();
    let mut stale_models = Vec::new();
    for (key, label) in tables.model_labels::<ModelHeader>()? {
        let is_usable = label.is_current(snapshot) || label.follows_writes;
        if is_usable { saved_models.push(key) } else { stale_models.push(key) }
    }
    Ok(Info {
        format: tables.format()?,
        revision: catalog.revision,
        problems: catalog.problem_count,
        algorithms: catalog.active_algorithms().len(),
        retired_algorithms: catalog.retired.len(),
        features: catalog.features.in_use().len(),
        vectors: catalog.features.by_name().filter_map(|id| VectorFeature::of(catalog, id)).collect(),
        runs: catalog.run_count,
        labelled_problems: catalog.given_count,
        ingests: tables.ingest_count()?,
        metrics: catalog.metrics.in_use().into_iter().map(metric).collect(),
        extractor_versions: catalog.extractors.keys().copied().collect(),
        scale: scale(snapshot)?,
        objective: objective(catalog),
        tasks: catalog.tasks.clone(),
        described_algorithms: catalog.described.len(),
        families: catalog.families.clone(),
        parameters: catalog.parameters.len(),
        feature_steps: catalog.feature_steps().into_iter().map(|step| step.name).collect(),
        saved_models,
        stale_models,
        notices: Vec::from_iter(tables.notice_of_unknown_tables()),
    })
}

#[cfg(feature = "tables")]
impl Info {
    /// `item, value`, without the items that the store has none of.
    pub fn to_table(&self) -> Table {
        let metrics = self.metrics.iter().map(|(name, direction)| format!("{name} ({direction})"));
        let mut rows = vec![
            ("format", self.format.to_string()),
            ("revision", self.revision.to_string()),
            ("problems", self.problems.to_string()),
            ("algorithms", self.algorithms.to_string()),
            ("retired algorithms", self.retired_algorithms.to_string()),
            ("features", self.features.to_string()),
            ("vectors", joined(self.vectors.iter().map(VectorFeature::in_words))),
            ("runs", self.runs.to_string()),
            ("problems with given labels or ranks", self.labelled_problems.to_string()),
            ("ingests", self.ingests.to_string()),
            ("metrics", joined(metrics)),
            ("extractor version", joined(self.extractor_versions.iter().map(u32::to_string))),
            ("scale", self.scale.clone()),
            ("objective", self.objective.clone()),
            ("tasks", with_counts(&self.tasks)),
            ("algorithms with parameters", unless_zero(self.described_algorithms)),
            ("families", with_counts(&self.families)),
            ("parameters", unless_zero(self.parameters)),
            ("feature steps", self.feature_steps.join(", ")),
        ];
        rows.extend(self.saved_models.iter().map(|key| ("saved model", key.clone())));
        rows.extend(self.stale_models.iter().map(|key| ("stale model", key.clone())));
        rows.retain(|(_, value)| !value.is_empty());
        let (items, values): (Vec<&str>, Vec<String>) = rows.into_iter().unzip();
        Columns::new().text("item", items).text("value", values).table(self.notices.clone())
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn with_counts(counts: &BTreeMap<String, u64>) -> String {
    joined(counts.iter().map(|(name, count)| format!("{name} ({count})")))
}

fn unless_zero(count: usize) -> String {
    if count == 0 { String::new() } else { count.to_string() }
}

fn objective(catalog: &Catalog) -> String {
    match Goal::new(&Objective::new(), catalog) {
        _ if catalog.run_count == 0 => String::new(),
        Ok(goal) => goal.to_string(),
        Err(error) => error.to_string(),
    }
}

fn scale(snapshot: &Snapshot) -> Result<String> {
    let Some(revision) = snapshot.catalog().index_revision else { return Ok("follows every write".into()) };
    let written = snapshot.tables().count_written_since_index()?;
    let allowed = allowed_writes(snapshot.catalog());
    Ok(format!(
        "kept since revision {revision}, with {written} problems written since; \
         renewed above {allowed}, by a new feature, or by `compact`"
    ))
}
