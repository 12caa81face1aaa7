//! The evidence that an autotuner starts from.

use std::collections::BTreeMap;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::facts::INAPPLICABLE;
use whichalgo_learn::bandit::{AlgorithmSet, MOST_OBSERVATIONS, Observation, Origin};

use super::job::Job;
use super::tags::{MACHINE, Note};
use crate::snapshot::Snapshot;
use crate::store::{Catalog, Facts, ProblemRecord, RunLog, RunRow, VersionOrder};

/// What a run counts for beside one of this machine's.
const UNNAMED_MACHINE: f32 = 0.5;
const OTHER_MACHINE: f32 = 0.2;
/// The newest so many are handed to the learner, which keeps the most useful.
const MOST_READ: usize = 5 * MOST_OBSERVATIONS;

struct Ingest {
    time: i64,
    origin: Origin,
    weight: f32,
    note: Option<Note>,
}

struct Dated {
    /// The ingest's time and number, and the run's place in it.
    age: (i64, u32, u32),
    observation: Observation,
}

struct Reader<'a> {
    job: &'a Job,
    snapshot: &'a Snapshot,
    catalog: &'a Catalog,
    ingests: BTreeMap<u32, Ingest>,
    /// By the catalog's numbers.
    candidates: BTreeMap<u32, usize>,
    features: BTreeMap<u32, usize>,
    versions: VersionOrder,
}

/// The runs of the job's candidates on its task's problems, and on those without a task. Oldest first.
pub(super) fn observations(job: &Job, snapshot: &Snapshot) -> Result<Vec<Observation>> {
    let catalog = snapshot.catalog();
    let by_id = |names: &[String], known: &whichalgo_core::names::Names| -> BTreeMap<u32, usize> {
        names.iter().zip(0..).filter_map(|(name, at)| Some((known.id(name)?, at))).collect()
    };
    let reader = Reader {
        ingests: ingests(job, snapshot)?,
        candidates: by_id(&job.settings.candidates, &catalog.algorithms),
        features: by_id(&job.settings.features, &catalog.features),
        versions: VersionOrder::of(&catalog.words),
        job,
        snapshot,
        catalog,
    };
    let mut all: Vec<Dated> = Vec::new();
    let control = Control::new();
    for batch in snapshot.batches(&control, |id, record| reader.read(id, &record))? {
        all.extend(batch?.into_iter().flatten());
        if all.len() > 2 * MOST_READ {
            keep_newest(&mut all);
        }
    }
    keep_newest(&mut all);
    let mut observations: Vec<Observation> = all.into_iter().map(|dated| dated.observation).collect();
    offer_untried(job, &mut observations);
    Ok(observations)
}

fn keep_newest(all: &mut Vec<Dated>) {
    all.sort_by_key(|dated| dated.age);
    all.drain(..all.len().saturating_sub(MOST_READ));
}

/// A candidate without a run is new, and may suit any request.
fn offer_untried(job: &Job, observations: &mut [Observation]) {
    let tried: AlgorithmSet = observations.iter().map(|observation| observation.algorithm).collect();
    for untried in job.active.iter().filter(|&candidate| !tried.contains(candidate)) {
        observations.iter_mut().for_each(|observation| observation.offered.insert(untried));
    }
}

fn ingests(job: &Job, snapshot: &Snapshot) -> Result<BTreeMap<u32, Ingest>> {
    let mut origins = BTreeMap::from([(Some(job.machine.clone()), Origin::HERE)]);
    let mut ingests = BTreeMap::new();
    for (id, record) in snapshot.tables().ingests()? {
        let machine = record.tags.get(MACHINE).cloned();
        let foreign_weight = if machine.is_some() { OTHER_MACHINE } else { UNNAMED_MACHINE };
        let next = Origin(origins.len().try_into().unwrap_or(u16::MAX));
        let origin = *origins.entry(machine).or_insert(next);
        let weight = if origin == Origin::HERE { 1.0 } else { foreign_weight };
        ingests.insert(id, Ingest { time: record.time, origin, weight, note: Note::read(&record) });
    }
    Ok(ingests)
}

impl Reader<'_> {
    fn read(&self, id: u32, record: &ProblemRecord) -> Result<Option<Vec<Dated>>> {
        let facts = record.facts();
        if !self.is_of_task(&facts) {
            return Ok(None);
        }
        let Some(features) = self.codes(&facts) else { return Ok(None) };
        let log = record.runs(self.snapshot.tables(), id)?;
        let runs = log.effective();
        let is_current = runs.is_current(&self.versions);
        let usable = |&row: &usize| self.counts(&runs.rows[row], is_current[row]);
        let rows: Vec<usize> = (0..runs.rows.len()).filter(usable).collect();
        let ran: AlgorithmSet = rows.iter().map(|&row| self.candidates[&runs.rows[row].algorithm]).collect();

        let dated = |row: usize| {
            let run = &runs.rows[row];
            let ingest = self.ingests.get(&run.ingest)?;
            let observation = Observation {
                features: features.clone(),
                offered: self.offered(&facts, ingest, ran),
                algorithm: self.candidates[&run.algorithm],
                cost: self.cost(&runs, row)?,
                weight: ingest.weight,
                origin: ingest.origin,
            };
            // A benchmark's runs have no order in time, so any part of them should be a fair sample.
            let shuffled =
                || crc32fast::hash(format!("{} {}", record.name, observation.algorithm).as_bytes());
            let place = if ingest.note.is_some() { id } else { shuffled() };
            Some(Dated { age: (ingest.time, run.ingest, place), observation })
        };
        Ok(Some(rows.into_iter().filter_map(dated).collect()))
    }

    fn is_of_task(&self, facts: &Facts) -> bool {
        let has_one_task = self.catalog.tasks.len() == 1;
        facts.task.is_none() || facts.task == self.job.task || (self.job.task.is_none() && has_one_task)
    }

    /// Nothing for a problem that has none of the job's features.
    fn codes(&self, facts: &Facts) -> Option<Box<[f64]>> {
        let mut codes = vec![f64::NAN; self.job.features.len()];
        for (id, stored) in facts.features.known() {
            if let Some(&at) = self.features.get(&id) {
                codes[at] = self.job.features[at].code(self.catalog.feature_value(id, stored)).ok()?;
            }
        }
        let is_ours = facts.task.is_some() || codes.is_empty() || codes.iter().any(|code| !code.is_nan());
        is_ours.then(|| codes.into())
    }

    fn counts(&self, run: &RunRow, is_current: bool) -> bool {
        let Some(&candidate) = self.candidates.get(&run.algorithm) else { return false };
        let settings = &self.job.settings;
        let word = |id: u32| self.catalog.words.name(id);
        let is_of_version = match settings.versions.get(&settings.candidates[candidate]) {
            Some(version) => run.notes().version.map(word) == Some(version),
            None => is_current,
        };
        let is_inapplicable =
            run.notes().failure.is_some_and(|id| word(id).eq_ignore_ascii_case(INAPPLICABLE));
        self.job.active.contains(candidate)
            && is_of_version
            && !is_inapplicable
            && !run.is_stopped(self.catalog)
    }

    /// Nothing for a run that lacks the tuned value, and `Some(None)` for a failure.
    fn cost(&self, runs: &RunLog, row: usize) -> Option<Option<f64>> {
        if runs.rows[row].notes().failure.is_some() {
            return Some(None);
        }
        let value = match &self.job.settings.metric {
            Some(metric) => runs.score(row, self.catalog.metrics.id(metric)?),
            None => runs.rows[row].runtime?,
        };
        let settings = &self.job.settings;
        let recorded = match settings.cost_metric() {
            Some(metric) => self.catalog.metrics.id(metric).map(|id| runs.score(row, id)),
            None => runs.rows[row].runtime,
        };
        let charge = settings.charge(self.candidates[&runs.rows[row].algorithm], recorded)?;
        value.is_finite().then(|| Some(self.job.cost(value) + charge))
    }

    /// A benchmark ran what it could. A lone run could have been any, unless its autotuner said otherwise.
    fn offered(&self, facts: &Facts, ingest: &Ingest, ran: AlgorithmSet) -> AlgorithmSet {
        if ran.iter().nth(1).is_some() {
            return ran;
        }
        let withheld = ingest.note.iter().flat_map(|note| note.withheld(facts, self.catalog));
        let withheld: AlgorithmSet =
            withheld.filter_map(|name| self.job.positions.get(name).copied()).collect();
        self.job
            .active
            .iter()
            .filter(|&candidate| ran.contains(candidate) || !withheld.contains(candidate))
            .collect()
    }
}
