//! Which of two versions of an algorithm is higher.
//!
//! People write semantic versions, Python's, dates and build numbers, and also commit hashes, which have no
//! order. No one scheme's parser reads them all, and a lenient one would order the hashes.

use std::cmp::Ordering;

use whichalgo_core::names::Names;

/// The order of a store's versions, as far as they have one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VersionOrder {
    /// By the number of the word.
    versions: Vec<Option<Version>>,
}

impl VersionOrder {
    pub fn of(words: &Names) -> Self {
        Self { versions: (0..words.id_limit() as u32).map(|id| Version::parse(words.name(id))).collect() }
    }

    /// False where either is missing, or the two have no order.
    pub fn is_higher(&self, first: Option<u32>, second: Option<u32>) -> bool {
        let version = |word: Option<u32>| self.versions.get(word? as usize)?.as_ref();
        match (version(first), version(second)) {
            (Some(first), Some(second)) => first.compare(second) == Some(Ordering::Greater),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Version {
    /// The word before the numbers, as in `cplex-12.10`. Only versions that share it have an order.
    prefix: String,
    /// Without zeros at the end, so that 1.0 is 1.0.0.
    release: Vec<u64>,
    /// Nothing for an ending that says nothing of the order, such as `-g3f2a1b`.
    stage: Option<(Stage, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Development,
    Alpha,
    Beta,
    Candidate,
    Final,
    Patch,
}

const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];

impl Version {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let without_build = text.split('+').next()?;
        let (prefix, rest) = without_build.split_at(without_build.find(|c: char| c.is_ascii_digit())?);
        let end = rest.find(|c: char| !c.is_ascii_digit() && !SEPARATORS.contains(&c)).unwrap_or(rest.len());
        let (numbers, ending) = rest.split_at(end);
        let numbers = numbers.split(SEPARATORS).filter(|number| !number.is_empty());
        let mut release: Vec<u64> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let stage = Stage::parse(ending);
        let may_be_hash = !ending.is_empty() && without_build.bytes().all(|byte| byte.is_ascii_hexdigit());
        if may_be_hash || release.len() == 1 && stage.is_none() {
            return None;
        }
        while release.pop_if(|last| *last == 0).is_some() {}
        let prefix = prefix.trim_end_matches(SEPARATORS);
        let prefix = if matches!(prefix, "v" | "version") { "" } else { prefix };
        Some(Self { prefix: prefix.into(), release, stage })
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        if self.prefix != other.prefix {
            return None;
        }
        match self.release.cmp(&other.release) {
            Ordering::Equal => Some(self.stage?.cmp(&other.stage?)),
            unequal => Some(unequal),
        }
    }
}

impl Stage {
    /// With its number, as in `rc2`.
    fn parse(ending: &str) -> Option<(Self, u64)> {
        let word = ending.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = ending[word.len()..].parse().ok();
        let stage = match (word.trim_end_matches(SEPARATORS), number) {
            ("dev" | "snapshot" | "nightly", _) => Self::Development,
            ("alpha", _) | ("a", Some(_)) => Self::Alpha,
            ("beta", _) | ("b", Some(_)) => Self::Beta,
            ("rc" | "pre" | "preview", _) => Self::Candidate,
            ("" | "final" | "release", _) => Self::Final,
            ("post" | "patch", _) | ("p", Some(_)) => Self::Patch,
            _ => return None,
        };
        Some((stage, number.unwrap_or(0)))
    }
}
