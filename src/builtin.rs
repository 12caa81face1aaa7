//! The knowledge bases that come with the crate.

use std::io::Read;

use whichalgo_core::error::{Error, ErrorKind, Result, bail, list_names};
use whichalgo_core::message::{Notice, notice};

use crate::database::Database;
use crate::snapshot::Snapshot;
use crate::store::StoreFile;
use crate::{OnConflict, WriteOptions};

/// A gzipped store that `tools/build-builtin` makes.
struct Bundled {
    name: &'static str,
    packed: &'static [u8],
}

/// The first is the default.
const BUNDLED: &[Bundled] = &[
    Bundled { name: "tabular", packed: include_bytes!("../data/tabular.whichalgo.gz") },
    Bundled { name: "weka13", packed: include_bytes!("../data/weka13.whichalgo.gz") },
];

/// The knowledge base whose configurations Python's Auto estimators try.
const AUTO_KNOWLEDGE: &str = "tabular";
/// The source of the ingests that they make.
const AUTO_SOURCES: [&str; 2] = ["AutoClassifier", "AutoRegressor"];
/// The tag by which a copy of a knowledge base is known.
const KNOWLEDGE_TAG: &str = "knowledge_base";

impl Database {
    /// The names of the built-in knowledge bases. The first is the one that commands use when no store is named.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.iter().map(|bundled| bundled.name)
    }

    /// Opens a built-in knowledge base, for reading alone. To add to one, [`merge`](crate::Transaction::merge) it into a store.
    pub fn builtin(name: &str) -> Result<Self> {
        let Some(Bundled { packed, .. }) = BUNDLED.iter().find(|bundled| bundled.name == name) else {
            bail!(
                "there is no built-in knowledge base {name:?}; choose one of {}",
                list_names(Self::builtin_names())
            );
        };
        let mut bytes = Vec::new();
        let unpacked = flate2::read::GzDecoder::new(*packed).read_to_end(&mut bytes);
        unpacked.map_err(|cause| {
            Error::new(
                ErrorKind::Damaged,
                format!("the built-in {name} is damaged ({cause}); install whichalgo again"),
            )
        })?;
        Ok(Self::new(StoreFile::from_bytes(&bytes)?, true))
    }

    /// The evidence to advise from: the snapshot, with `builtin:tabular` merged in if an Auto estimator began the store.
    ///
    /// Such a store holds only the few trials that the built-in knowledge led to, and extends that knowledge.
    pub fn with_builtin_knowledge(own: Snapshot) -> Result<Snapshot> {
        if !extends_builtin(&own)? {
            return Ok(own);
        }
        let builtin = Self::builtin(AUTO_KNOWLEDGE)?.snapshot()?;
        let both = Self::in_memory()?;
        let own_values_first = WriteOptions::new().on_conflict(OnConflict::Keep);
        for part in [&own, &builtin] {
            both.write_with(&own_values_first, |transaction| transaction.merge(part))?;
        }
        both.snapshot()
    }
}

/// What `builtin:tabular` is known not to do for this task. A test holds this to the bundled results.
pub(crate) fn caveat(snapshot: &Snapshot, task: Option<&str>) -> Result<Option<Notice>> {
    if task != Some("classification") {
        return Ok(None);
    }
    let knowledge = snapshot.tables().ingest(1)?.and_then(|first| first.tags.get(KNOWLEDGE_TAG).cloned());
    Ok((knowledge.as_deref() == Some(AUTO_KNOWLEDGE)).then(|| {
        notice!(
            LittleEvidence,
            "for classification, the built-in pick is no better than always choosing the model that is best on \
             average; Python's AutoClassifier does adapt to the table"
        )
    }))
}

fn extends_builtin(snapshot: &Snapshot) -> Result<bool> {
    let first = snapshot.tables().ingest(1)?;
    if !first.is_some_and(|first| AUTO_SOURCES.contains(&first.source.as_str())) {
        return Ok(false);
    }
    let ingests = snapshot.tables().ingests()?;
    let mut copied = ingests.iter().filter_map(|(_, ingest)| ingest.tags.get(KNOWLEDGE_TAG));
    Ok(!copied.any(|name| name == AUTO_KNOWLEDGE))
}
