//! A store at one moment, as a query sees it.
//!
//! [`ResolvedScope`] fixes the task, objective, algorithms, features and problems. A small store is then read whole
//! into a [`ProblemSet`]; a large one is searched through a [`SearchIndex`]. [`models`] gets a trained model.
//! All of these are kept in the [`Cache`]. What a snapshot can be asked is in `api.rs`.

#[cfg(feature = "report")]
mod attribute;
mod borrower;
mod cache;
pub(crate) mod costs;
mod filter;
mod graph;
mod index;
pub(crate) mod models;
mod problems;
mod reading;
mod saved;
mod scope;
mod scored;
mod selection;
mod task;
mod training;

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;

use crate::options::Scope;
use crate::store::{Catalog, ProblemRecord, Reader, StoreFile, Tables};

#[cfg(feature = "report")]
pub(crate) use attribute::Attribute;
pub(crate) use cache::Cache;
pub(crate) use index::{IndexHit, SearchIndex};
pub(crate) use models::{Predictor, Trained};
pub(crate) use problems::ProblemSet;
pub(crate) use reading::{require_some, totals};
pub(crate) use saved::ModelHeader;
pub(crate) use scope::ResolvedScope;
pub(crate) use scored::{LabelCaveats, ScoredProblem};
pub(crate) use task::{several_tasks, tasks_with_a_choice};
pub(crate) use training::{train_standalone, training_sample};

/// A store at one moment. It is cheap to take and to clone, and later writes do not disturb it.
///
/// Queries never write. What one learns is kept for the next, also across snapshots of an unchanged store, up to
/// about 512 MB. While a snapshot lives, the file cannot reuse the pages that it sees and `compact` waits, so a
/// long-lived program should hold a [`Selector`](crate::Selector) or take snapshots as it needs them.
#[derive(Clone)]
#[non_exhaustive]
pub struct Snapshot {
    reader: Arc<Reader>,
    /// Keeps the store open for the reader, should the last handle go first.
    _file: Arc<StoreFile>,
    pub(crate) cache: Arc<Cache>,
}

/// Access to the stored data, for the rest of the crate.
impl Snapshot {
    pub(crate) fn new(file: Arc<StoreFile>, reader: Reader, earlier: Option<&Arc<Cache>>) -> Result<Self> {
        let catalog = Catalog::load(&reader)?;
        let cache = match earlier {
            Some(earlier) if earlier.catalog == catalog => earlier.clone(),
            _ => Arc::new(Cache::new(catalog, earlier.map(AsRef::as_ref))),
        };
        Ok(Self { reader: Arc::new(reader), _file: file, cache })
    }

    /// A number that rises with every write that changes the stored data.
    pub fn revision(&self) -> u64 {
        self.catalog().revision
    }

    /// The number of problems.
    pub fn problem_count(&self) -> usize {
        self.catalog().problem_count as usize
    }

    /// The number of runs, those of older versions included.
    pub fn run_count(&self) -> usize {
        self.catalog().run_count as usize
    }

    /// The algorithms that are not retired, in the order of their names.
    pub fn algorithms(&self) -> Vec<&str> {
        self.catalog().active_algorithms().into_iter().map(|id| self.catalog().algorithms.name(id)).collect()
    }

    /// The names of the features, in order.
    pub fn feature_names(&self) -> Vec<&str> {
        self.catalog().features.names_in_use()
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.cache.catalog
    }

    pub(crate) fn tables(&self) -> &dyn Tables {
        self.reader.as_ref()
    }

    /// Resolves a scope to learn from, which has one task. With `offered`, only those features count.
    pub(crate) fn resolve(&self, scope: &Scope, offered: Option<&[String]>) -> Result<Arc<ResolvedScope>> {
        scope::resolve(self, scope, offered, task::IfUnnamed::ChooseOne)
    }

    /// Resolves a scope to list, which has every task unless it names one.
    pub(crate) fn resolve_all_tasks(&self, scope: &Scope) -> Result<Arc<ResolvedScope>> {
        scope::resolve(self, scope, None, task::IfUnnamed::TakeAll)
    }

    /// All of a scope's problems in memory.
    pub(crate) fn problems(&self, scope: &ResolvedScope, control: &Control) -> Result<Arc<ProblemSet>> {
        problems::load(self, scope, usize::MAX, control)
    }

    /// The same, but at most about `most` of them, evenly spread over the names.
    pub(crate) fn sample_of_problems(
        &self,
        scope: &ResolvedScope,
        most: usize,
        control: &Control,
    ) -> Result<Arc<ProblemSet>> {
        problems::load(self, scope, most, control)
    }

    /// The index to search a large store by; nothing for a small one.
    pub(crate) fn search_index(
        &self,
        scope: &ResolvedScope,
        control: &Control,
    ) -> Result<Option<Arc<SearchIndex>>> {
        index::for_scope(self, scope, control)
    }

    /// Maps every problem in parallel, in the order of the names, and yields the results in batches.
    pub(crate) fn batches<'a, T: Send>(
        &'a self,
        control: &'a Control,
        map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
    ) -> Result<impl Iterator<Item = Result<Vec<T>>> + 'a> {
        Ok(reading::batches(self, reading::problem_ids(self)?, control, map))
    }

    /// The same in smaller batches, for results that also hold the runs which were replaced.
    #[cfg(feature = "tables")]
    pub(crate) fn batches_with_history<'a, T: Send>(
        &'a self,
        control: &'a Control,
        map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
    ) -> Result<impl Iterator<Item = Result<Vec<T>>> + 'a> {
        let runs = self.run_count() + self.tables().most_sealed_runs()?;
        Ok(reading::batches_of_runs(self, reading::problem_ids(self)?, runs, control, map))
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("revision", &self.revision()).finish_non_exhaustive()
    }
}
