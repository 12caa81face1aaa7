//! The user's answers about names, as in `algorithm=whole_name` and `algorithm=word:radix`.

use std::collections::BTreeSet;

use whichalgo_core::message::{Remedy, setting};
use whichalgo_core::names::name_key;

use crate::Inputs;
use crate::reading::ColumnRole;

/// What `column` calls a name that is in doubt, its halves, and an argument by one of its values.
pub(super) const WHOLE: &str = "whole_name";
pub(super) const START: &str = "name_start";
pub(super) const END: &str = "name_end";
pub(super) const WORD: &str = "word";

pub(super) struct Answer<'a> {
    pub role: ColumnRole,
    pub part: &'static str,
    /// With one, the answer holds only where a benchmark has this for that part.
    pub example: Option<&'a str>,
}

impl<'a> Answer<'a> {
    pub fn of(role: ColumnRole, column: &'a str) -> Option<Self> {
        let (part, example) =
            column.split_once(':').map_or((column, None), |(part, rest)| (part, Some(rest)));
        let part = [WHOLE, START, END, WORD].into_iter().find(|known| *known == name_key(part))?;
        (part != WORD || example.is_some()).then_some(Self { role, part, example })
    }

    pub fn all(inputs: &'a Inputs) -> impl Iterator<Item = Self> {
        inputs.columns.iter().filter_map(|mapping| Self::of(mapping.role, &mapping.column))
    }
}

pub(super) fn offer(role: ColumnRole, part: &str, example: Option<&str>) -> Remedy {
    let example = example.map_or(String::new(), |example| format!(":{example}"));
    setting("column").to(format_args!("{role}={part}{example}"))
}

/// The name that the fewest sets have, so that an answer with it reaches no further than its question.
pub(super) fn rarest<'a>(names: &'a BTreeSet<String>, sets: &BTreeSet<BTreeSet<String>>) -> &'a str {
    let reach = |name: &&String| (sets.iter().filter(|set| set.contains(*name)).count(), name.len());
    names.iter().min_by_key(reach).map_or("", String::as_str)
}
