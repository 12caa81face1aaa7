//! Names in which two things vary, such as `direct_read`, `direct_call`, `cached_read` and `cached_call`.

use std::collections::{BTreeMap, BTreeSet};

/// What stands for an empty half, as in `merge` beside `merge_parallel`, and for Google Benchmark's bare `BM`.
const PLAIN: &str = "plain";

/// What stands in the start for an end that was taken from within it.
const GAP: &str = "{}";

/// A name in two.
#[derive(Clone)]
pub(super) struct Halves {
    pub start: String,
    pub end: String,
}

/// By name, the halves of those that share both with others. Empty unless most names do.
pub(super) fn halves(names: &BTreeSet<&str>) -> BTreeMap<String, Halves> {
    let all: Vec<(&str, Halves)> =
        names.iter().flat_map(|&name| cuts_of(name).map(move |halves| (name, halves))).collect();
    let mut cuts: Vec<&(&str, Halves)> = all.iter().collect();
    // Dropping a cut with a half of its own may leave another such cut.
    let uses = loop {
        let uses = Uses::of(cuts.iter().map(|&(_, halves)| halves));
        let before = cuts.len();
        cuts.retain(|(_, halves)| uses.crossings(halves) > 0);
        if cuts.len() == before {
            break uses;
        }
    };
    cuts.sort_by_key(|(name, halves)| {
        let is_at_separator = halves.start.len() + halves.end.len() != name.len();
        (uses.crossings(halves), is_at_separator, halves.end.len())
    });
    let named = |half: &str| if half.is_empty() || half == "BM" { PLAIN } else { half }.to_owned();
    let mut best = BTreeMap::new();
    for (name, Halves { start, end }) in cuts {
        best.insert((*name).to_owned(), Halves { start: named(start), end: named(end) });
    }
    if 2 * best.len() > names.len() { best } else { BTreeMap::new() }
}

/// Before each word and after the last, and around each number and each argument of a command.
fn cuts_of(name: &str) -> impl Iterator<Item = Halves> {
    let starts_word = |&(at, letter): &(usize, char)| {
        let before = &name[..at];
        letter.is_alphanumeric() && !before.ends_with(char::is_alphanumeric)
            || letter.is_uppercase() && name[at..].chars().nth(1).is_some_and(char::is_lowercase)
            || letter.is_uppercase() && before.ends_with(char::is_lowercase)
    };
    let places = name.char_indices().filter(starts_word).map(|(at, _)| at).chain([name.len()]);
    let cut_at =
        |at: usize| (&name[at..], name[..at].trim_end_matches(['_', '-', ' ', ':', '/', '.']).to_owned());
    let mut starts: BTreeMap<&str, String> = places.map(cut_at).collect();
    let numbers = name.split(is_separator).filter(|word| word.parse::<u64>().is_ok());
    for end in numbers.chain(name.split_whitespace().skip(1)) {
        let start = with_gaps(name, end);
        if start.trim_end_matches(GAP).contains(GAP) {
            starts.insert(end, start);
        }
    }
    starts.into_iter().map(|(end, start)| Halves { start, end: end.into() })
}

fn is_separator(letter: char) -> bool {
    !letter.is_alphanumeric()
}

/// The name with a gap wherever the part stands in it as a word.
fn with_gaps(name: &str, part: &str) -> String {
    let mut gapped = name.to_owned();
    for (at, _) in name.rmatch_indices(part) {
        let neighbours = [name[..at].chars().next_back(), name[at + part.len()..].chars().next()];
        if neighbours.into_iter().flatten().all(is_separator) {
            gapped.replace_range(at..at + part.len(), GAP);
        }
    }
    gapped
}

/// How many names have each half.
#[derive(Default)]
struct Uses<'a> {
    starts: BTreeMap<&'a str, usize>,
    ends: BTreeMap<&'a str, usize>,
}

impl<'a> Uses<'a> {
    fn of(cuts: impl Iterator<Item = &'a Halves>) -> Self {
        let mut uses = Self::default();
        for Halves { start, end } in cuts {
            *uses.starts.entry(start).or_default() += 1;
            *uses.ends.entry(end).or_default() += 1;
        }
        uses
    }

    fn crossings(&self, halves: &Halves) -> usize {
        (self.starts[halves.start.as_str()] - 1) * (self.ends[halves.end.as_str()] - 1)
    }
}
