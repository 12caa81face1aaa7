//! Finds names that differ only as typing does, such as `TREE` beside `tree`.

use std::collections::{BTreeMap, BTreeSet};

use arrow_array::StringArray;
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use whichalgo_core::error::Result;
use whichalgo_core::message::{Field, Notice, message, notice, setting};

use super::edits::{Change, composed};
use crate::columns::{TableColumns, text};

/// A name without its letter case, its Unicode form, a full stop at its end, and what joins its words. A dash
/// before a digit may be a sign.
fn loose_key(name: &str) -> String {
    let letters: Vec<char> = name.trim_end_matches('.').to_lowercase().nfkc().collect();
    let is_joint = |at: usize| {
        let is_in_word = at > 0
            && letters[at - 1].is_alphabetic()
            && letters.get(at + 1).is_some_and(|next| next.is_alphabetic());
        letters[at].is_whitespace() || letters[at] == '_' || letters[at] == '-' && is_in_word
    };
    let spaced: String = (0..letters.len()).map(|at| if is_joint(at) { ' ' } else { letters[at] }).collect();
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn distinct(names: &StringArray) -> BTreeSet<&str> {
    names.iter().flatten().collect::<foldhash::HashSet<&str>>().into_iter().collect()
}

/// Composes the accents of each column in which a label comes both with and without them composed.
pub(super) fn merge_unicode_forms(columns: &mut TableColumns<'_>) -> Result<()> {
    for column in 0..columns.rows.header.len() {
        let Some(cells) = columns.sample.strings(column).filter(|cells| !cells.value_data().is_ascii())
        else {
            continue;
        };
        let labels = distinct(cells);
        if labels.iter().map(|label| composed(label)).collect::<BTreeSet<_>>().len() < labels.len() {
            columns.edit(column, Change::ComposeAccents)?;
        }
    }
    Ok(())
}

/// Chooses one spelling for each algorithm.
#[derive(Default)]
pub(super) struct Spellings {
    /// By loose key. None where several spellings are different algorithms.
    chosen: HashMap<String, Option<String>>,
    /// The names that stand as they are, whatever else looks like them.
    exact: foldhash::HashSet<String>,
    /// By name, the spelling that it was given.
    respelled: BTreeMap<String, String>,
    /// Names that look alike, and were kept apart.
    kept_apart: BTreeSet<String>,
}

impl Spellings {
    /// The store's spelling comes first, and then the most frequent one in the table.
    ///
    /// Two spellings that meet on one problem are two algorithms.
    pub fn new(stored: &[String], algorithms: &StringArray, problems: Option<&StringArray>) -> Self {
        let mut spellings = Self { exact: stored.iter().cloned().collect(), ..Self::default() };
        for name in stored {
            spellings
                .chosen
                .entry(loose_key(name))
                .and_modify(|only| *only = None)
                .or_insert(Some(name.into()));
        }
        let mut by_key = BTreeMap::<String, Vec<&str>>::new();
        distinct(algorithms)
            .into_iter()
            .for_each(|name| by_key.entry(loose_key(name)).or_default().push(name));
        by_key.retain(|_, names| names.len() > 1);
        let mut problems_by_name: HashMap<&str, BTreeSet<Option<&str>>> =
            by_key.values().flatten().map(|&name| (name, BTreeSet::new())).collect();
        for (row, name) in algorithms.iter().enumerate() {
            if let Some(own) = problems_by_name.get_mut(name.unwrap_or_default()) {
                own.insert(problems.and_then(|problems| text(problems, row)));
            }
        }
        for (key, names) in by_key {
            let all_problems: BTreeSet<_> = names.iter().flat_map(|name| &problems_by_name[name]).collect();
            if all_problems.len() < names.iter().map(|name| problems_by_name[name].len()).sum() {
                spellings.kept_apart.extend(
                    names.iter().filter(|&&name| !spellings.exact.contains(name)).map(|&name| name.into()),
                );
                spellings.chosen.insert(key, None);
            } else {
                let usual = names.iter().max_by_key(|&name| problems_by_name[name].len());
                spellings.chosen.entry(key).or_insert(usual.map(|&name| name.into()));
            }
        }
        spellings
    }

    /// The spelling to store a name under, if it is another. Ask once for each name.
    pub fn respell(&mut self, name: &str) -> Option<String> {
        if self.exact.contains(name) {
            return None;
        }
        let chosen = self.chosen.entry(loose_key(name)).or_insert_with(|| Some(name.into()));
        let other = chosen.clone().filter(|chosen| chosen != name)?;
        self.respelled.insert(name.into(), other.clone());
        Some(other)
    }

    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        if !self.respelled.is_empty() {
            let pairs = self.respelled.iter().take(8).map(|(name, chosen)| format!("{name:?} as {chosen:?}"));
            let pairs = pairs.collect::<Vec<_>>().join(", ");
            let notice = notice!(
                Reading,
                message![
                    "read {pairs}, since only the spelling differs; ",
                    setting("exact_names"),
                    " keeps them apart"
                ]
            );
            notices.push(notice.about_each(Field::Algorithm, self.respelled.keys()));
        }
        if !self.kept_apart.is_empty() {
            let names = whichalgo_core::error::list_names(&self.kept_apart);
            let notice = notice!(
                Suspicious,
                "{names} differ from other algorithms only in spelling, but meet them on a problem, \
                 so they are kept apart"
            );
            notices.push(notice.about_each(Field::Algorithm, &self.kept_apart));
        }
        notices
    }
}

/// Points out two problems that differ only in spelling. They stay two, since other tables name them too.
pub(super) fn problems_alike(problems: &StringArray) -> Option<Notice> {
    let mut by_key = HashMap::default();
    let (first, second) = distinct(problems)
        .into_iter()
        .find_map(|name| Some((by_key.insert(loose_key(name), name)?, name)))?;
    let notice = notice!(
        Suspicious,
        "the problems {first:?} and {second:?} differ only in spelling, and count as two"
    );
    Some(notice.about_each(Field::Problem, [first, second]))
}
