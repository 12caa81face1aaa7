//! Matches names that people vary in letter case and spacing.

use foldhash::{HashMap, HashSet};

use super::Names;
use crate::files::name_key;

impl Names {
    /// Each name as it is stored, where it is not stored as given but under one other spelling that is not given too.
    pub fn respell<'a>(&'a self, given: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let given: Vec<&str> = given.collect();
        if given.iter().all(|name| self.id(name).is_some()) {
            return given;
        }
        let taken: HashSet<&str> = given.iter().copied().collect();
        let stored = (0..self.id_limit() as u32).map(|id| self.name(id));
        let mut free = HashMap::<String, Option<&str>>::default();
        for name in stored.filter(|name| !name.is_empty() && !taken.contains(name)) {
            free.entry(name_key(name)).and_modify(|only| *only = None).or_insert(Some(name));
        }
        let mut spellings = HashMap::default();
        let mut respell =
            |name| *spellings.entry(name).or_insert_with(|| free.remove(&name_key(name)).flatten());
        given
            .into_iter()
            .map(|name| self.id(name).map_or_else(|| respell(name), |_| None).unwrap_or(name))
            .collect()
    }
}
