//! What problems can be told apart by: anything that may stand on the left of a condition.

use std::collections::BTreeSet;

use whichalgo_core::error::Result;

use super::Snapshot;
use super::filter::{Subject, unknown_key};
use crate::store::ProblemRecord;

/// A tag, a feature, `group`, `fold` or `problem`.
pub(crate) struct Attribute(Subject);

impl Attribute {
    pub fn named(key: &str, snapshot: &Snapshot) -> Result<Self> {
        let ingests = snapshot.tables().ingests()?;
        let subject = Subject::named(key, snapshot.catalog(), &ingests);
        subject.map(Self).ok_or_else(|| unknown_key(key, snapshot.catalog(), &ingests))
    }

    /// The problem's own value, as a condition would spell it.
    pub fn value_of(&self, record: &ProblemRecord) -> Option<String> {
        let facts = record.facts();
        match &self.0 {
            Subject::Fold => facts.fold.map(|fold| fold.to_string()),
            Subject::Feature(wanted) => {
                facts.features.known().find(|(id, _)| id == wanted).map(|(_, value)| value.to_string())
            }
            subject => subject.text_of(record, &facts).map(Into::into),
        }
    }

    /// The values that it has as a tag of ingests. Those divide a problem's runs, and not the problems.
    pub fn values_of_ingests(&self) -> BTreeSet<String> {
        match &self.0 {
            Subject::Tag { by_ingest, .. } => by_ingest.values().cloned().collect(),
            _ => BTreeSet::new(),
        }
    }
}
