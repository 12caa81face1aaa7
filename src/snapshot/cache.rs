//! What queries have worked out about one revision of a store, bounded in bytes.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use whichalgo_learn::{ModelSpec, Settings};

use whichalgo_core::error::Result;

use super::task::IfUnnamed;
use super::{SearchIndex, Trained};
use crate::options::Scope;
use crate::store::Catalog;

const MOST_BYTES: usize = 512 << 20;
/// Entries are searched one by one.
const MOST_ENTRIES: usize = 128;

/// A value that can be cached.
pub(super) trait Cached: Any + Send + Sync {
    /// About how much memory it takes.
    fn bytes(&self) -> usize;
}

/// What a value was made for. `scope` is a resolved scope's key.
#[derive(Clone, PartialEq)]
pub(super) enum Key {
    Scope { scope: Box<Scope>, offered: Option<Vec<String>>, if_unnamed: IfUnnamed },
    Tasks,
    Problems { scope: Arc<str>, most: usize },
    Totals { scope: Arc<str> },
    Applicability { scope: Arc<str> },
    Index { scope: Arc<str> },
    Model { scope: Arc<str>, spec: ModelSpec },
    StaleModel { saved_as: String, revision: u64 },
    Planner { scope: Arc<str>, settings: Settings },
    Surrogate { scope: Arc<str>, seed: u64 },
    CostRanges { scope: Arc<str> },
    LocalMeans { scope: Arc<str>, k: Option<usize> },
    CostCurve { scope: Arc<str>, spec: ModelSpec, costs: String },
}

struct CachedValue {
    key: Key,
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    last_used: AtomicU64,
}

/// Drops the least recently used values beyond a budget. One that a query still holds stays, since dropping it
/// would free nothing; so a query that needs more than the budget still finds its values the next time.
pub(super) struct Lru {
    entries: RwLock<Vec<CachedValue>>,
    clock: AtomicU64,
    most_bytes: usize,
}

impl Lru {
    fn new(most_bytes: usize) -> Self {
        Self { entries: RwLock::default(), clock: AtomicU64::new(0), most_bytes }
    }

    pub fn find<V: Cached>(&self, matches: impl Fn(&Key) -> bool) -> Option<Arc<V>> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.iter().find(|entry| matches(&entry.key))?;
        entry.last_used.store(self.tick(), Ordering::Relaxed);
        entry.value.clone().downcast().ok()
    }

    /// Two threads that miss at once both do the work: waiting for each other could deadlock a rayon pool.
    pub fn get_or_make<V: Cached>(&self, key: Key, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(found) = self.find(|own| *own == key) {
            return Ok(found);
        }
        let value = Arc::new(make()?);
        let entry =
            CachedValue { key, bytes: value.bytes(), value: value.clone(), last_used: self.tick().into() };
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|other| other.key != entry.key);
        entries.push(entry);
        self.evict(&mut entries);
        Ok(value)
    }

    fn evict(&self, entries: &mut Vec<CachedValue>) {
        entries.sort_by_key(|entry| entry.last_used.load(Ordering::Relaxed));
        let mut bytes: usize = entries.iter().map(|entry| entry.bytes).sum();
        let mut count = entries.len();
        entries.retain(|entry| {
            let is_in_use = Arc::strong_count(&entry.value) > 1;
            let stays = is_in_use || (bytes <= self.most_bytes && count <= MOST_ENTRIES);
            if !stays {
                bytes -= entry.bytes;
                count -= 1;
            }
            stays
        });
    }

    fn all<V: Cached>(&self) -> Vec<(Key, Arc<V>)> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let of_this_type =
            |entry: &CachedValue| Some((entry.key.clone(), entry.value.clone().downcast().ok()?));
        entries.iter().filter_map(of_this_type).collect()
    }

    fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed)
    }
}

/// All that is worth keeping for one revision of a store.
pub(crate) struct Cache {
    pub(super) catalog: Catalog,
    pub(super) values: Lru,
    /// A large store has one, which most queries need, so it is outside the budget.
    pub(super) stored_index: OnceLock<Arc<SearchIndex>>,
    /// From earlier revisions of a large store, to be brought up to date instead of built anew.
    pub(super) earlier_index: Option<Arc<SearchIndex>>,
    earlier_models: Vec<(Key, Arc<Trained>)>,
}

impl Cache {
    pub(super) fn new(catalog: Catalog, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| {
            catalog.index_revision.is_some()
                && earlier.catalog.index_revision == catalog.index_revision
                && earlier.catalog.revision < catalog.revision
        });
        Self {
            catalog,
            values: Lru::new(MOST_BYTES),
            stored_index: OnceLock::new(),
            earlier_index: earlier.and_then(Self::latest_index),
            earlier_models: earlier.map(Self::latest_updatable_models).unwrap_or_default(),
        }
    }

    pub(super) fn earlier_model(&self, key: &Key) -> Option<Arc<Trained>> {
        self.earlier_models.iter().find(|(own, _)| own == key).map(|(_, model)| model.clone())
    }

    fn latest_index(&self) -> Option<Arc<SearchIndex>> {
        self.stored_index.get().or(self.earlier_index.as_ref()).cloned()
    }

    fn latest_updatable_models(&self) -> Vec<(Key, Arc<Trained>)> {
        let mut models = self.values.all::<Trained>();
        models.retain(|(_, model)| model.graph().is_some());
        if models.is_empty() { self.earlier_models.clone() } else { models }
    }
}

/// As [`OnceLock::get_or_init`], but no thread waits for another, which could deadlock a rayon pool.
pub(super) fn get_or_race<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Cached for Vec<u8> {
        fn bytes(&self) -> usize {
            self.len()
        }
    }

    #[test]
    fn the_least_recently_used_go_once_the_bytes_run_out() {
        let cache = Lru::new(100);
        let key = |name: &str| Key::Totals { scope: name.into() };
        let put = |name: &str, bytes: usize| cache.get_or_make(key(name), || Ok(vec![0u8; bytes])).unwrap();
        let kept = || cache.all::<Vec<u8>>().iter().map(|(_, value)| value.len()).collect::<Vec<_>>();
        for (name, bytes) in [("a", 40), ("b", 41), ("a", 40), ("c", 42)] {
            put(name, bytes);
        }
        assert_eq!(kept(), [40, 42]);

        let in_use = put("huge", 500);
        put("d", 1);
        assert_eq!(kept(), [500, 1]);
        drop(in_use);
        put("e", 2);
        assert_eq!(kept(), [1, 2]);
    }
}
