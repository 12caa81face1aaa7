//! What an autotuner stores beside its runs, as tags.

use whichalgo_learn::bandit::{AlgorithmSet, Ledger};

use crate::WriteOptions;
use crate::store::{Catalog, Facts, IngestRecord};

pub(super) const MACHINE: &str = "machine";
/// On a problem that offered only some candidates: a hexadecimal digit for each four of them.
pub(super) const AMONG: &str = "among";
/// On an ingest: a [`Note`], as JSON.
const NOTE: &str = "autotuner";

/// What some requests cost, in seconds or in the metric's units, turned so that lower is better.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Account {
    pub requests: f64,
    pub spent: f64,
    pub saved: f64,
    pub lost_exploring: f64,
}

impl Account {
    pub(super) fn of(entry: &Ledger, requests: f64) -> Self {
        Self {
            requests,
            spent: requests * entry.spent,
            saved: requests * entry.saved,
            lost_exploring: requests * entry.lost_exploring,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.spent += other.spent;
        self.saved += other.saved;
        self.lost_exploring += other.lost_exploring;
    }
}

/// What an autotuner said of one of its writes.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Note {
    pub runs: usize,
    /// What the digits of [`AMONG`] stand for. Empty where no problem has that tag.
    pub candidates: Vec<String>,
    pub default: String,
    /// Of all its requests, sampled or not.
    pub account: Account,
}

impl Note {
    pub fn attach(&self, options: WriteOptions) -> WriteOptions {
        options.tag(NOTE, &serde_json::json!(self).to_string())
    }

    /// Nothing for another's write.
    pub fn read(ingest: &IngestRecord) -> Option<Self> {
        serde_json::from_str(ingest.tags.get(NOTE)?).ok()
    }

    /// The candidates that one of its problems did not offer.
    pub fn withheld<'a>(&'a self, facts: &'a Facts, catalog: &Catalog) -> impl Iterator<Item = &'a str> {
        let digits = catalog.problem_tags.id(AMONG).and_then(|tag| facts.tags.get(&tag));
        let digits = digits.map_or("", |text| text.trim_start_matches('x')).chars();
        let bits = digits
            .filter_map(|digit| digit.to_digit(16))
            .flat_map(|digit| [1, 2, 4, 8].map(|bit| digit & bit));
        self.candidates.iter().zip(bits).filter(|&(_, bit)| bit == 0).map(|(name, _)| name.as_str())
    }
}

/// The tag [`AMONG`]. Its first letter keeps an export from being read back as a number.
pub(super) fn among_tag(offered: &AlgorithmSet, candidates: usize) -> String {
    let digit = |first: usize| (0..4).map(|bit| u32::from(offered.contains(first + bit)) << bit).sum();
    let digits = (0..candidates).step_by(4).filter_map(|first| char::from_digit(digit(first), 16));
    std::iter::once('x').chain(digits).collect()
}
