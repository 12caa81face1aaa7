//! Names in which two things vary, such as `direct_read`, `direct_call`, `cached_read` and `cached_call`.

use std::collections::{BTreeMap, BTreeSet};

/// What stands for an empty half, as in `merge` beside `merge_parallel`.
const PLAIN: &str = "plain";

/// A name in two.
#[derive(Clone, Copy)]
pub(super) struct Halves<'a> {
    pub start: &'a str,
    pub end: &'a str,
}

/// By name, the halves of those that share both with others. Nothing unless most names do.
pub(super) fn halves<'a>(names: &BTreeSet<&'a str>) -> Option<BTreeMap<&'a str, Halves<'a>>> {
    let mut cuts: Vec<(&str, Halves<'_>)> =
        names.iter().flat_map(|&name| cuts_of(name).map(move |halves| (name, halves))).collect();
    // Dropping a cut with a half of its own may leave another such cut.
    let uses = loop {
        let uses = Uses::of(cuts.iter().map(|&(_, halves)| halves));
        let before = cuts.len();
        cuts.retain(|&(_, halves)| uses.crossings(halves) > 0);
        if cuts.len() == before {
            break uses;
        }
    };
    cuts.sort_by_key(|&(_, halves)| (uses.crossings(halves), halves.end.len()));
    let named = |half: &'a str| if half.is_empty() { PLAIN } else { half };
    let mut best = BTreeMap::new();
    for (name, Halves { start, end }) in cuts {
        best.insert(name, Halves { start: named(start), end: named(end) });
    }
    (2 * best.len() > names.len()).then_some(best)
}

/// Before each word, and after the last.
fn cuts_of(name: &str) -> impl Iterator<Item = Halves<'_>> {
    let starts_word = |&(at, letter): &(usize, char)| {
        let before = &name[..at];
        letter.is_alphanumeric() && !before.ends_with(char::is_alphanumeric)
            || letter.is_uppercase() && name[at..].chars().nth(1).is_some_and(char::is_lowercase)
            || letter.is_uppercase() && before.ends_with(char::is_lowercase)
    };
    let places = name.char_indices().filter(starts_word).map(|(at, _)| at).chain([name.len()]);
    places.map(|at| Halves {
        start: name[..at].trim_end_matches(['_', '-', ' ', ':', '/', '.']),
        end: &name[at..],
    })
}

/// How many names have each half.
#[derive(Default)]
struct Uses<'a> {
    starts: BTreeMap<&'a str, usize>,
    ends: BTreeMap<&'a str, usize>,
}

impl<'a> Uses<'a> {
    fn of(cuts: impl Iterator<Item = Halves<'a>>) -> Self {
        let mut uses = Self::default();
        for Halves { start, end } in cuts {
            *uses.starts.entry(start).or_default() += 1;
            *uses.ends.entry(end).or_default() += 1;
        }
        uses
    }

    fn crossings(&self, halves: Halves<'_>) -> usize {
        (self.starts[halves.start] - 1) * (self.ends[halves.end] - 1)
    }
}
