//! Finds the requests that a chooser logged: the runs that have a probability of being chosen.

use std::collections::BTreeMap;

use whichalgo_core::error::Result;
use whichalgo_core::facts::INAPPLICABLE;
use whichalgo_core::stats::summary::{quantile, sorted_known};
use whichalgo_learn::bandit::{AlgorithmSet, MOST_OBSERVATIONS};

use super::super::tags::{Account, Note};
use crate::options::Options;
use crate::snapshot::{ResolvedScope, Snapshot};
use crate::store::ProblemRecord;

/// A failure counts as this many times its cutoff, or else its own time or the usual one, whichever is longer.
const FAILURE_FACTOR: f64 = 10.0;

pub(crate) struct Request {
    /// The ingest's time and number, and the problem's number.
    age: (i64, u32, u32),
    /// As the store keeps them, in the scope's order.
    pub features: Box<[f64]>,
    pub offered: AlgorithmSet,
    /// A column of the scope.
    pub algorithm: usize,
    pub probability: f64,
    /// In the metric's units.
    pub value: f64,
    pub failed: bool,
    cutoff: Option<f64>,
}

/// The latest requests, and what the autotuners that wrote any of them said of their own work.
#[derive(Default)]
pub(crate) struct Requests {
    /// Oldest first.
    pub latest: Vec<Request>,
    pub count: usize,
    pub account: Option<Account>,
    pub default: Option<String>,
}

pub(super) fn requests(snapshot: &Snapshot, scope: &ResolvedScope, options: &Options) -> Result<Requests> {
    let ingests = snapshot.tables().ingests()?;
    let times: BTreeMap<u32, i64> = ingests.iter().map(|(id, ingest)| (*id, ingest.time)).collect();
    let notes: BTreeMap<u32, Note> =
        ingests.iter().filter_map(|(id, it)| Some((*id, Note::read(it)?))).collect();
    let reader = Reader { snapshot, scope, times, notes };

    let mut found = Requests::default();
    let mut used_notes = BTreeMap::new();
    for batch in snapshot.batches(&options.control, |id, record| reader.read(id, &record))? {
        for request in batch?.into_iter().flatten() {
            used_notes.extend(reader.notes.get_key_value(&request.age.1));
            found.count += 1;
            found.latest.push(request);
        }
        if found.latest.len() > 2 * MOST_OBSERVATIONS {
            keep_latest(&mut found.latest);
        }
    }
    keep_latest(&mut found.latest);
    score_failures(&mut found.latest, scope);
    for note in used_notes.into_values() {
        found.account.get_or_insert_default().add(&note.account);
        found.default = Some(note.default.clone());
    }
    Ok(found)
}

fn keep_latest(requests: &mut Vec<Request>) {
    requests.sort_by_key(|request| request.age);
    requests.drain(..requests.len().saturating_sub(MOST_OBSERVATIONS));
}

/// Under a score, a failure gets the worst that was logged.
fn score_failures(requests: &mut Vec<Request>, scope: &ResolvedScope) {
    let successes =
        sorted_known(requests.iter().filter(|request| !request.failed).map(|request| request.value));
    if successes.is_empty() {
        return requests.clear();
    }
    let usual = quantile(&successes, 0.5);
    let worst = quantile(&successes, if scope.goal.maximize { 0.0 } else { 1.0 });
    for request in requests.iter_mut().filter(|request| request.failed) {
        request.value = match scope.goal.metric {
            None => FAILURE_FACTOR * request.cutoff.unwrap_or(request.value.max(usual)),
            Some(_) => worst,
        };
    }
}

struct Reader<'a> {
    snapshot: &'a Snapshot,
    scope: &'a ResolvedScope,
    times: BTreeMap<u32, i64>,
    notes: BTreeMap<u32, Note>,
}

impl Reader<'_> {
    /// A problem that was met again has a request for each time.
    fn read(&self, id: u32, record: &ProblemRecord) -> Result<Option<Vec<Request>>> {
        let Self { snapshot, scope, .. } = *self;
        let Some(log) = scope.runs(snapshot, id, record)? else { return Ok(None) };
        let catalog = snapshot.catalog();
        let runs = log.effective();
        let facts = record.facts();
        let request = |row: usize| {
            let run = &runs.rows[row];
            let notes = run.notes();
            let probability = notes.choice_probability.filter(|&probability| probability > 0.0)?;
            let status = notes.failure.map(|word| catalog.words.name(word));
            if run.is_stopped(catalog) || status.is_some_and(|word| word.eq_ignore_ascii_case(INAPPLICABLE)) {
                return None;
            }
            let value = scope.goal.metric.map_or(run.runtime.unwrap_or(f64::NAN), |it| runs.score(row, it));
            let algorithm = scope.algorithms.column(run.algorithm)?;
            let withheld =
                self.notes.get(&run.ingest).into_iter().flat_map(|note| note.withheld(&facts, catalog));
            let withheld: AlgorithmSet =
                withheld.filter_map(|name| scope.algorithms.column(catalog.algorithms.id(name)?)).collect();
            let is_offered = |&column: &usize| column == algorithm || !withheld.contains(column);
            let known =
                facts.features.known().filter_map(|(id, value)| Some((scope.features.column(id)?, value)));
            let mut features = vec![f64::NAN; scope.features.len()];
            known.for_each(|(column, value)| features[column] = value);
            (status.is_some() || value.is_finite()).then(|| Request {
                age: (self.times.get(&run.ingest).copied().unwrap_or(0), run.ingest, id),
                features: features.into(),
                offered: (0..scope.algorithms.len()).filter(is_offered).collect(),
                algorithm,
                probability,
                value,
                failed: status.is_some(),
                cutoff: notes.cutoff,
            })
        };
        Ok(Some((0..runs.rows.len()).filter_map(request).collect()))
    }
}
