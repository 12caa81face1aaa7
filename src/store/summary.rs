//! What a write must know of a problem's sealed runs, so that it need not read them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;

use super::difference::{Difference, Quantity};
use super::record::{Record, from_body, with_version};
use super::runs::{RunKey, RunLog, RunRow};

/// How many versions of an algorithm are listed, since every night may bring one.
const LISTED_VERSIONS: usize = 8;
/// With this many rows to a run, a log is mostly history, and a copy of all its runs costs little.
const MOSTLY_HISTORY: usize = 4;

/// Spans of repetitions: the last of each by its first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repetitions {
    spans: BTreeMap<u32, u32>,
}

/// Which runs of one algorithm are sealed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct AlgorithmRuns {
    /// By version, then by fold.
    listed: BTreeMap<Option<u32>, BTreeMap<u32, Repetitions>>,
    /// Versions up to this number are no longer listed.
    unlisted: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunSummary {
    pub first_ingest: Option<u32>,
    row_count: usize,
    pub run_count: usize,
    /// Those of which some row has a score.
    pub metrics: BTreeSet<u32>,
    algorithms: BTreeMap<u32, AlgorithmRuns>,
    /// Copies of the rows that still count: for each run that came more than once, or for all.
    pub live: RunLog,
    pub live_run_count: usize,
}

/// What a summary knows of the runs that share a row's algorithm, version and fold.
pub(crate) enum SealedSeries<'a> {
    Absent,
    Present(&'a Repetitions),
    Unknown,
}

impl Repetitions {
    pub fn contains(&self, repetition: u32) -> bool {
        self.spans.range(..=repetition).next_back().is_some_and(|(_, &last)| repetition <= last)
    }

    pub fn last(&self) -> Option<u32> {
        self.spans.values().next_back().copied()
    }

    /// Says whether it is new.
    fn insert(&mut self, repetition: u32) -> bool {
        if self.contains(repetition) {
            return false;
        }
        let following = repetition.checked_add(1).and_then(|next| self.spans.remove(&next));
        let last = following.unwrap_or(repetition);
        match self.spans.range_mut(..repetition).next_back() {
            Some((_, end)) if *end + 1 == repetition => *end = last,
            _ => _ = self.spans.insert(repetition, last),
        }
        true
    }
}

impl AlgorithmRuns {
    /// Versions are numbered as they first come, so the lowest numbers are the least likely to come again.
    fn unlist_old_versions(&mut self) {
        let versions: Vec<u32> = self.listed.keys().flatten().copied().collect();
        for &version in &versions[..versions.len().saturating_sub(LISTED_VERSIONS)] {
            self.listed.remove(&Some(version));
            self.unlisted = Some(version);
        }
    }
}

impl RunSummary {
    /// Takes in the next rows. One that shadows an earlier run must find that among the live ones.
    pub fn including(mut self, log: &RunLog) -> Self {
        let had_all_runs = self.has_all_runs();
        self.first_ingest = self.first_ingest.or(log.rows.first().map(|row| row.ingest));
        self.row_count += log.rows.len();
        self.metrics.extend(log.scored_metrics());
        for row in &log.rows {
            let folds = self.algorithms.entry(row.algorithm).or_default().listed.entry(row.notes().version);
            self.run_count +=
                usize::from(folds.or_default().entry(row.fold).or_default().insert(row.repetition));
        }
        self.algorithms.values_mut().for_each(AlgorithmRuns::unlist_old_versions);
        self.live.append(log);
        self.thin_live_rows(had_all_runs && self.row_count >= MOSTLY_HISTORY * self.run_count);
        self
    }

    fn thin_live_rows(&mut self, keeps_all_runs: bool) {
        let mut kept = Vec::new();
        self.live_run_count = 0;
        for positions in positions_by_run(&self.live).into_values() {
            if keeps_all_runs || positions.iter().any(|&row| self.live.rows[row].role().shadows()) {
                let rows = rows_that_count(&self.live.select(positions.iter().copied()));
                kept.extend(rows.into_iter().map(|row| positions[row]));
                self.live_run_count += 1;
            }
        }
        kept.sort_unstable();
        self.live = self.live.select(kept);
    }

    /// Whether the live rows make up every sealed run.
    pub fn has_all_runs(&self) -> bool {
        self.live_run_count == self.run_count
    }

    pub fn algorithms(&self) -> impl Iterator<Item = u32> {
        self.algorithms.keys().copied()
    }

    pub fn series_of(&self, row: &RunRow) -> SealedSeries<'_> {
        let Some(runs) = self.algorithms.get(&row.algorithm) else { return SealedSeries::Absent };
        let version = row.notes().version;
        match runs.listed.get(&version).and_then(|folds| folds.get(&row.fold)) {
            Some(repetitions) => SealedSeries::Present(repetitions),
            None if version.is_some() && version <= runs.unlisted => SealedSeries::Unknown,
            None => SealedSeries::Absent,
        }
    }

    /// Whether it is true of the first rows of a problem's whole log, all but the `recent` ones.
    pub fn describes(&self, log: &RunLog, recent: usize) -> bool {
        let sealed = log.select(0..log.rows.len().saturating_sub(recent));
        let fresh = Self::default().including(&sealed);
        let runs = sealed.effective();
        let positions = positions_by_run(&runs);
        let live = self.live.effective();
        let is_as_sealed = |row: usize| {
            positions.get(&live.rows[row].key()).is_some_and(|own| are_equal(&live, row, &runs, own[0]))
        };
        (self.first_ingest, self.row_count, self.run_count)
            == (fresh.first_ingest, fresh.row_count, fresh.run_count)
            && self.metrics == fresh.metrics
            && self.algorithms == fresh.algorithms
            && self.live_run_count == live.rows.len()
            && (0..live.rows.len()).all(is_as_sealed)
    }
}

fn positions_by_run(log: &RunLog) -> HashMap<RunKey, Vec<usize>> {
    let mut positions = HashMap::<RunKey, Vec<usize>>::default();
    for (position, row) in log.rows.iter().enumerate() {
        positions.entry(row.key()).or_default().push(position);
    }
    positions
}

/// Of the rows of one run: the last, the last that changed it, and the last to give each of its values.
///
/// Where those alone would amount to something else, all count.
fn rows_that_count(log: &RunLog) -> Vec<usize> {
    let all = 0..log.rows.len();
    let key = log.rows[0].key();
    let resolved = log.resolve();
    let changed = resolved.latest[&key];
    let scores: Vec<(u32, f64)> = resolved.whole.known_scores(changed).collect();
    let giver = |(quantity, value)| all.clone().rfind(|&row| log.value(row, quantity) == Some(value));
    let givers = Quantity::all_of(&resolved.whole.rows[changed], &scores).filter_map(giver);
    let kept = Vec::from_iter(BTreeSet::from_iter(givers.chain([changed, all.end - 1])));
    let thinned = log.select(kept.iter().copied()).resolve();
    let last_change = thinned.latest[&key];
    let is_same =
        kept[last_change] == changed && are_equal(&thinned.whole, last_change, &resolved.whole, changed);
    if is_same { kept } else { all.collect() }
}

fn are_equal(first: &RunLog, first_row: usize, second: &RunLog, second_row: usize) -> bool {
    let has_all_of = |log: &RunLog, row: usize, other: &RunLog, other_row: usize| {
        let scores: Vec<(u32, f64)> = other.known_scores(other_row).collect();
        matches!(log.compare(row, &other.rows[other_row], &scores), Difference::None)
    };
    has_all_of(first, first_row, second, second_row) && has_all_of(second, second_row, first, first_row)
}

impl Record for RunSummary {
    const NOUN: &str = "the summary of a problem's runs";
    const VERSION: u8 = 1;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(_version: u8, body: &[u8]) -> Result<Self> {
        from_body(body)
    }
}
