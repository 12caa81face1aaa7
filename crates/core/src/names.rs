//! The small numbers that stand for names in records.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct NameEntry {
    /// Empty once the name is forgotten.
    name: String,
    /// How many problems use it.
    uses: u64,
}

/// Gives names their numbers. A number is never given twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// By number.
    entries: Vec<NameEntry>,
    /// Names and aliases.
    #[serde(deserialize_with = "sorted_map")]
    ids: BTreeMap<String, u32>,
}

/// Builds the map in one go, where serde would search it for the place of each name.
fn sorted_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, u32>, D::Error> {
    Vec::<(String, u32)>::deserialize(deserializer).map(BTreeMap::from_iter)
}

impl Names {
    pub fn id(&self, name: &str) -> Option<u32> {
        self.ids.get(name).copied()
    }

    pub fn name(&self, id: u32) -> &str {
        self.entries.get(id as usize).map_or("", |entry| &entry.name)
    }

    pub fn uses(&self, id: u32) -> u64 {
        self.entries.get(id as usize).map_or(0, |entry| entry.uses)
    }

    /// One more than the highest number.
    pub fn id_limit(&self) -> usize {
        self.entries.len()
    }

    pub fn intern(&mut self, name: &str) -> u32 {
        if let Some(id) = self.id(name) {
            return id;
        }
        let id = self.entries.len() as u32;
        self.entries.push(NameEntry { name: name.into(), uses: 0 });
        self.ids.insert(name.into(), id);
        id
    }

    pub fn count_use(&mut self, id: u32, change: i64) {
        if let Some(entry) = self.entries.get_mut(id as usize) {
            entry.uses = entry.uses.saturating_add_signed(change);
        }
    }

    pub fn add_alias(&mut self, alias: &str, id: u32) {
        self.ids.insert(alias.into(), id);
    }

    pub fn rename(&mut self, id: u32, name: &str) {
        self.add_alias(name, id);
        self.entries[id as usize].name = name.into();
    }

    /// Every number that has a name, in the order of the names.
    pub fn by_name(&self) -> impl Iterator<Item = u32> {
        self.ids.iter().filter(|&(name, &id)| self.name(id) == name).map(|(_, &id)| id)
    }

    /// The numbers that some problem uses, in the order of their names.
    pub fn in_use(&self) -> Vec<u32> {
        self.by_name().filter(|&id| self.uses(id) > 0).collect()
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

    /// Each name as it is stored, for names that people vary in letter case and spacing.
    ///
    /// A name is respelled where it is stored under exactly one other spelling, which is not given too.
    pub fn respell<'a>(&'a self, given: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut given: Vec<&str> = given.collect();
        if given.iter().all(|name| self.id(name).is_some()) {
            return given;
        }
        let mut candidates = self.only_spellings(&given);
        let mut chosen = HashMap::default();
        for name in given.iter_mut().filter(|name| self.id(name).is_none()) {
            let stored = chosen.entry(*name).or_insert_with(|| candidates.remove(&name_key(name)).flatten());
            *name = stored.unwrap_or(name);
        }
        given
    }

    /// The stored names that are not among `given`, by their key. A key that several share has `None`.
    fn only_spellings(&self, given: &[&str]) -> HashMap<String, Option<&str>> {
        let given: HashSet<&str> = given.iter().copied().collect();
        let stored = self.entries.iter().map(|entry| entry.name.as_str());
        let mut spellings = HashMap::<String, Option<&str>>::default();
        for name in stored.filter(|name| !name.is_empty() && !given.contains(name)) {
            spellings.entry(name_key(name)).and_modify(|only| *only = None).or_insert(Some(name));
        }
        spellings
    }

    pub fn clear_counts(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.uses = 0);
    }

    /// Frees the names that no problem uses, but for those that are `kept`.
    pub fn forget_unused(&mut self, kept: impl Fn(u32) -> bool) {
        let mut has_forgotten = false;
        for (id, entry) in (0..).zip(&mut self.entries) {
            if entry.uses == 0 && !entry.name.is_empty() && !kept(id) {
                entry.name.clear();
                has_forgotten = true;
            }
        }
        if has_forgotten {
            let entries = &self.entries;
            self.ids.retain(|_, id| !entries[*id as usize].name.is_empty());
        }
    }
}

/// A name without what people vary freely: letter case, and spaces, dashes or underscores between words.
pub fn name_key(name: &str) -> String {
    let words =
        name.split(|c: char| c.is_whitespace() || c == '_' || c == '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}
