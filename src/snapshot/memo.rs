//! A small cache that readers use without a lock.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use crate::error::Result;

/// The first entries stay for good; later ones take turns in a few places, so memory is bounded.
pub(crate) struct Memo<K, V> {
    settled: [OnceLock<(K, Arc<V>)>; 8],
    passing: RwLock<Vec<(K, Arc<V>)>>,
}

const PASSING: usize = 4;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { settled: Default::default(), passing: RwLock::default() }
    }
}

impl<K: PartialEq + Clone, V> Memo<K, V> {
    pub fn find(&self, matches: impl Fn(&K) -> bool) -> Option<Arc<V>> {
        let value_of = |(key, value): &(K, Arc<V>)| matches(key).then(|| value.clone());
        let passing =
            || self.passing.read().unwrap_or_else(PoisonError::into_inner).iter().find_map(value_of);
        self.settled.iter().map_while(OnceLock::get).find_map(value_of).or_else(passing)
    }

    /// Two threads that miss at once both do the work: waiting for each other could deadlock a rayon pool.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(found) = self.find(|own| *own == key) {
            return Ok(found);
        }
        let value = Arc::new(make()?);
        for place in &self.settled {
            let (own, settled) = place.get_or_init(|| (key.clone(), value.clone()));
            if *own == key {
                return Ok(settled.clone());
            }
        }
        let mut passing = self.passing.write().unwrap_or_else(PoisonError::into_inner);
        passing.insert(0, (key, value.clone()));
        passing.truncate(PASSING);
        Ok(value)
    }

    pub fn entries(&self) -> Vec<(K, Arc<V>)> {
        let passing = self.passing.read().unwrap_or_else(PoisonError::into_inner);
        self.settled.iter().map_while(OnceLock::get).chain(passing.iter()).cloned().collect()
    }
}
