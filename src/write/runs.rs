//! Adding runs.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::flush::Merged;
use super::transaction::{Place, check_name, check_number};
use super::{OnConflict, Transaction};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::facts::{Direction, Run};
use crate::message::notice;
use crate::store::{Catalog, Role, RunKey, RunLog, RunNotes, RunRow, Stored};
use crate::targets::RUNTIME;

/// Runs held back before they are merged into the store: about 200 MB.
const BUFFERED: usize = 1 << 21;
pub(super) const MOST_ALGORITHMS: usize = 100_000;

/// The columns of a results table that are no metrics.
const RESERVED: [&str; 10] = [
    "problem",
    "algorithm",
    "repetition",
    "fold",
    "cutoff",
    "status",
    "version",
    "ingest",
    "choice_probability",
    "role",
];

pub(super) struct PendingRun {
    pub problem: u32,
    row: RunRow,
    scores: std::ops::Range<u32>,
    place: Place,
}

#[derive(Default)]
pub(super) struct PendingRuns {
    pub runs: Vec<PendingRun>,
    pub scores: Vec<(u32, f64)>,
    /// Files name the same few things row after row, and these spare the catalog's slower maps.
    pub algorithm_ids: HashMap<String, u32>,
    metric_ids: Vec<(String, u32)>,
}

impl Transaction<'_> {
    /// Adds a run, and its problem and algorithm if they are new.
    ///
    /// A run that is stored already is left alone if it is equal, gains the metrics that it lacked, and is
    /// otherwise treated as [`OnConflict`] says.
    pub fn add_run(&mut self, run: &Run<'_>) -> Result<()> {
        self.add_run_as(run, Role::New)
    }

    pub(crate) fn add_run_as(&mut self, run: &Run<'_>, role: Role) -> Result<()> {
        self.buffer_run(run, role).map_err(|error| self.located(error, self.place))?;
        match self.pending_runs.runs.len() {
            BUFFERED.. => self.flush(),
            count if count.is_multiple_of(4096) => self.control().check(),
            _ => Ok(()),
        }
    }

    fn buffer_run(&mut self, run: &Run<'_>, role: Role) -> Result<()> {
        let known = |value: Option<f64>| value.filter(|value| !value.is_nan());
        let start = self.pending_runs.scores.len();
        let mut runtime = known(run.runtime);
        for (position, &(name, value)) in run.metrics.iter().enumerate() {
            check_number(format_args!("the metric {name:?}"), value, f64::MIN..=f64::MAX)?;
            if name == RUNTIME {
                runtime = known(Some(value)).or(runtime);
                continue;
            }
            let metric = self.metric_id(name, position)?;
            if self.pending_runs.scores[start..].iter().any(|score| score.0 == metric) {
                bail!("the metric {name:?} is given twice for one run; give it once");
            }
            self.pending_runs.scores.push((metric, value));
        }
        let cutoff = known(run.cutoff).or(known(self.options.cutoff));
        let choice_probability = known(run.choice_probability);
        check_number("the runtime", runtime.unwrap_or(0.0), 0.0..=f64::MAX)?;
        check_number("the cutoff", cutoff.unwrap_or(0.0), 0.0..=f64::MAX / 10.0)?;
        check_number("the choice probability", choice_probability.unwrap_or(0.0), 0.0..=1.0)?;
        let failure = run.failure();
        if let Some(status) =
            failure.filter(|status| self.catalog.words.id(status).is_none() && !reads_as_failure(status))
        {
            self.notice(notice!(
                Suspicious,
                "the status {status:?} counts as a failure, as does every status but \"ok\""
            ));
        }
        let mut word = |kind, word: Option<&str>| {
            word.map(|word| check_name(kind, word).map(|()| self.catalog.words.intern(word))).transpose()
        };
        let failure = word("status", failure)?;
        let version = word("version", run.version.filter(|version| !version.is_empty()))?;
        let algorithm = self.algorithm_id(run.algorithm)?;
        let mut row = RunRow {
            ingest: self.ingest,
            algorithm,
            repetition: run.repetition,
            fold: run.fold,
            runtime,
            notes: None,
        };
        row.set_notes(RunNotes { failure, version, cutoff, choice_probability, role });
        let problem = self.problem_id(run.problem)?;
        let scores = start as u32..self.pending_runs.scores.len() as u32;
        self.pending_runs.runs.push(PendingRun { problem, row, scores, place: self.place });
        Ok(())
    }

    pub(super) fn algorithm_id(&mut self, name: &str) -> Result<u32> {
        if let Some(&id) = self.pending_runs.algorithm_ids.get(name) {
            return Ok(id);
        }
        check_algorithm_name(name)?;
        if self.pending_runs.algorithm_ids.len() >= MOST_ALGORITHMS {
            bail!("there are more than {MOST_ALGORITHMS} algorithms; check which column names the algorithm");
        }
        let id = self.catalog.algorithms.intern(name);
        self.pending_runs.algorithm_ids.insert(name.into(), id);
        Ok(id)
    }

    fn metric_id(&mut self, name: &str, position: usize) -> Result<u32> {
        if let Some((_, id)) = self.pending_runs.metric_ids.get(position).filter(|(known, _)| known == name) {
            return Ok(*id);
        }
        check_name("metric", name)?;
        if RESERVED.contains(&name) {
            bail!("{name:?} cannot name a metric, since results tables use that column; choose another name");
        }
        let id = self.catalog.metrics.intern(name);
        if !self.directed.contains_key(&id) {
            let implied = Direction::implied_by(name);
            let is_stored = self.catalog.metrics.uses(id) > 0;
            let given = self.options.direction.filter(|_| implied.is_none());
            self.took_given_direction |= given.is_some();
            match given.or(implied.filter(|_| !is_stored)) {
                Some(direction) => self.direct(id, direction),
                None if is_stored => {}
                None => bail!(
                    "the column {name:?} is read as a metric, but its name does not say which way is better; add --maximize or --minimize (with several such columns, --maximize={name} or --minimize={name}), or remove the column"
                ),
            }
            self.directed.insert(id, false);
        }
        self.first_metric.get_or_insert(id);
        self.pending_runs
            .metric_ids
            .resize(self.pending_runs.metric_ids.len().max(position + 1), (RUNTIME.into(), 0));
        self.pending_runs.metric_ids[position] = (name.into(), id);
        Ok(id)
    }
}

fn reads_as_failure(status: &str) -> bool {
    let status = status.to_lowercase();
    ["out", "crash", "fail", "error", "kill", "prune", "not_applicable", "other"]
        .iter()
        .any(|word| status.contains(word))
}

pub(super) fn check_algorithm_name(name: &str) -> Result<()> {
    if name == "problem" {
        bail!(
            "\"problem\" cannot name an algorithm, since tables of labels use that column; choose another name"
        );
    }
    check_name("algorithm", name)
}

/// Merges pending runs into one problem's log.
pub(super) struct RunMerger<'a> {
    pub catalog: &'a Catalog,
    pub rule: OnConflict,
    pub verbatim: bool,
    pub scores: &'a [(u32, f64)],
}

enum Difference {
    None,
    Gains,
    Conflict(String),
}

impl RunMerger<'_> {
    pub fn merge(
        &self,
        stored: &mut Stored,
        pending: &[PendingRun],
        merged: &mut Merged,
    ) -> Result<(), (Error, Place)> {
        let mut current = stored.runs.effective().into_owned();
        let mut latest: HashMap<RunKey, (usize, Option<Place>)> = HashMap::default();
        latest.reserve(current.rows.len() + pending.len());
        latest.extend(current.rows.iter().enumerate().map(|(position, row)| (row.key(), (position, None))));
        for run in pending {
            let mut row = run.row;
            let scores = &self.scores[run.scores.start as usize..run.scores.end as usize];
            if self.rule == OnConflict::Append && latest.contains_key(&row.key()) {
                let (algorithm, version, fold, _) = row.key();
                let last = latest
                    .keys()
                    .filter(|key| (key.0, key.1, key.2) == (algorithm, version, fold))
                    .map(|key| key.3)
                    .max();
                let full = || {
                    (Error::input("no higher repetition can be numbered; give this run its own"), run.place)
                };
                row.repetition = last.and_then(|last| last.checked_add(1)).ok_or_else(full)?;
            }
            match latest.entry(row.key()) {
                Entry::Occupied(mut entry) if !self.verbatim => {
                    let (position, earlier) = std::mem::replace(entry.get_mut(), (0, Some(run.place)));
                    entry.get_mut().0 = position;
                    let describe = || self.describe(&stored.record.name, &row);
                    if let Some(earlier) = earlier.filter(|earlier| earlier.source == run.place.source) {
                        let first = if earlier.number == 0 {
                            String::new()
                        } else {
                            format!(" (first at {})", earlier.number)
                        };
                        let remedy = "remove the duplicate, give it its own repetition or fold, or use --on-conflict append";
                        return Err((
                            Error::input(format!("{} is given twice{first}; {remedy}", describe())),
                            run.place,
                        ));
                    }
                    let role = match (self.compare(&current, position, &row, scores), self.rule) {
                        (Difference::Gains, _) => Role::Extends,
                        (Difference::Conflict(_), OnConflict::Replace) => Role::Replaces,
                        (Difference::Conflict(how), OnConflict::Error | OnConflict::Append) => {
                            let message = format!(
                                "{} is stored with {how}; use --on-conflict keep, replace or append",
                                describe()
                            );
                            return Err((Error::new(ErrorKind::Conflict, message), run.place));
                        }
                        (difference, _) => {
                            merged.kept += usize::from(matches!(difference, Difference::Conflict(_)));
                            merged.changes.runs.unchanged += 1;
                            continue;
                        }
                    };
                    row.set_notes(RunNotes { role, ..row.notes() });
                    // A replacement keeps the metrics that it does not mention.
                    let carries = |old: &(u32, f64)| {
                        role == Role::Extends
                            || row.notes().failure.is_none() && scores.iter().all(|new| new.0 != old.0)
                    };
                    let whole: Vec<(u32, f64)> = current
                        .known_scores(position)
                        .filter(carries)
                        .chain(scores.iter().copied())
                        .collect();
                    stored
                        .runs
                        .push(row, if role == Role::Extends { scores } else { &whole }.iter().copied());
                    if role == Role::Extends {
                        row.fill_from(&current.rows[position]);
                    }
                    entry.get_mut().0 = current.rows.len();
                    current.push(row, whole);
                    merged.changes.runs.replaced += 1;
                }
                entry => {
                    let is_new = matches!(entry, Entry::Vacant(_));
                    entry.insert_entry((current.rows.len(), Some(run.place)));
                    stored.runs.push(row, scores.iter().copied());
                    current.push(row, scores.iter().copied());
                    *(if is_new {
                        &mut merged.changes.runs.added
                    } else {
                        &mut merged.changes.runs.replaced
                    }) += 1;
                }
            }
            merged.note(row.ingest);
        }
        Ok(())
    }

    fn compare(&self, log: &RunLog, position: usize, row: &RunRow, scores: &[(u32, f64)]) -> Difference {
        let stored = &log.rows[position];
        let old = log.rows[position].notes();
        let new = row.notes();
        if old.failure != new.failure {
            let status = |failure: Option<u32>| failure.map_or("ok", |word| self.catalog.words.name(word));
            return Difference::Conflict(format!(
                "status {:?}, not {:?}",
                status(old.failure),
                status(new.failure)
            ));
        }
        let known = |score: f64| (!score.is_nan()).then_some(score);
        let metrics = scores.iter().map(|&(id, score)| {
            (self.catalog.metrics.name(id), known(log.score(position, id)), known(score))
        });
        let others = [
            (RUNTIME, stored.runtime, row.runtime),
            ("cutoff", old.cutoff, new.cutoff),
            ("choice probability", old.choice_probability, new.choice_probability),
        ];
        let mut difference = Difference::None;
        for cell in metrics.chain(others) {
            match cell {
                (name, Some(old), Some(new)) if old != new => {
                    return Difference::Conflict(format!("{name} {old}, not {new}"));
                }
                (_, None, Some(_)) => difference = Difference::Gains,
                _ => {}
            }
        }
        difference
    }

    fn describe(&self, problem: &str, row: &RunRow) -> String {
        let algorithm = self.catalog.algorithms.name(row.algorithm);
        format!("the run of {algorithm:?} on {problem:?} in repetition {}, fold {}", row.repetition, row.fold)
    }
}
