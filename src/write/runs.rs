//! Checking and buffering runs.

use std::ops::Range;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::Outcome;

use super::Transaction;
use super::cells::MergeRule;
use super::checks::{ANY, NOT_NEGATIVE, SHARE, check_name, check_number};
use super::outcome::Place;
use crate::store::{Role, RunNotes, RunRow};

/// Runs held back before they are merged into the store: about 250 MB.
const BUFFERED: usize = 1 << 21;
/// Ten cutoffs must still be a number.
const LONGEST_CUTOFF: f64 = f64::MAX / 10.0;

pub(super) struct PendingRun {
    pub problem: u32,
    pub rule: MergeRule,
    pub row: RunRow,
    /// Its part of the buffered scores.
    pub scores: Range<u32>,
    pub place: Place,
}

#[derive(Default)]
pub(super) struct PendingRuns {
    pub runs: Vec<PendingRun>,
    /// Each with its metric.
    pub scores: Vec<(u32, f64)>,
    /// The metrics of the last run, which the next one usually names in the same order.
    recent_metrics: Vec<Option<(String, u32)>>,
}

fn known(value: Option<f64>) -> Option<f64> {
    value.filter(|value| !value.is_nan())
}

impl Transaction<'_> {
    /// Adds a run, and its problem and algorithm if they are new.
    ///
    /// A run that is stored already stays as it is if it is equal, gains the metrics that it lacked, and is
    /// otherwise treated as [`OnConflict`](crate::OnConflict) says.
    pub fn add_run(&mut self, run: &Run<'_>) -> Result<()> {
        if run.failure().is_some_and(|status| Outcome::of(status) == Some(Outcome::Succeeded)) {
            return self.add_run_as(&Run { status: None, ..run.clone() }, Role::New);
        }
        self.add_run_as(run, Role::New)
    }

    pub(super) fn add_run_as(&mut self, run: &Run<'_>, role: Role) -> Result<()> {
        self.buffer_run(run, role, self.merge_rule()).map_err(|error| self.located(error, self.place))?;
        self.flush_runs_if_due()
    }

    pub(super) fn flush_runs_if_due(&mut self) -> Result<()> {
        match self.pending_runs.runs.len() {
            BUFFERED.. => self.flush(),
            count if count.is_multiple_of(4096) => self.control().check(),
            _ => Ok(()),
        }
    }

    /// Nothing is merged meanwhile, so the run meets the store together with the next one.
    pub(super) fn buffer_run(&mut self, run: &Run<'_>, role: Role, rule: MergeRule) -> Result<()> {
        let first_score = self.pending_runs.scores.len() as u32;
        let runtime = self.buffer_scores(run)?.or(known(run.runtime));
        check_number("the runtime", runtime.unwrap_or(0.0), NOT_NEGATIVE)?;
        let notes = self.checked_notes(run, role)?;
        let mut row = RunRow {
            ingest: self.ingest,
            algorithm: self.algorithm_id(run.algorithm)?,
            repetition: run.repetition,
            fold: run.fold,
            runtime,
            notes: None,
        };
        row.set_notes(notes);
        let pending = PendingRun {
            problem: self.problem_id(run.problem)?,
            rule,
            row,
            scores: first_score..self.pending_runs.scores.len() as u32,
            place: self.place,
        };
        self.pending_runs.runs.push(pending);
        self.metric_choices.was_given_runs = true;
        Ok(())
    }

    /// Gives the runtime, if that came as one of the metrics.
    fn buffer_scores(&mut self, run: &Run<'_>) -> Result<Option<f64>> {
        let first = self.pending_runs.scores.len();
        let mut runtime = None;
        for (position, &(name, value)) in run.metrics.iter().enumerate() {
            check_number(format_args!("the metric {name:?}"), value, ANY)?;
            if name == RUNTIME {
                runtime = known(Some(value)).or(runtime);
                continue;
            }
            let metric = self.recent_metric_id(name, position)?;
            if self.pending_runs.scores[first..].iter().any(|&(earlier, _)| earlier == metric) {
                bail!([Metric: name], "the metric {name:?} is given twice for one run; give it once");
            }
            self.pending_runs.scores.push((metric, value));
        }
        Ok(runtime)
    }

    fn recent_metric_id(&mut self, name: &str, position: usize) -> Result<u32> {
        if let Some(Some((recent, id))) = self.pending_runs.recent_metrics.get(position)
            && recent == name
        {
            return Ok(*id);
        }
        let id = self.metric_id(name)?;
        let recent = &mut self.pending_runs.recent_metrics;
        recent.resize(recent.len().max(position + 1), None);
        recent[position] = Some((name.into(), id));
        Ok(id)
    }

    fn checked_notes(&mut self, run: &Run<'_>, role: Role) -> Result<RunNotes> {
        let cutoff = known(run.cutoff).or(known(self.options.cutoff));
        check_number("the cutoff", cutoff.unwrap_or(0.0), 0.0..=LONGEST_CUTOFF)?;
        let choice_probability = known(run.choice_probability);
        check_number("the choice probability", choice_probability.unwrap_or(0.0), SHARE)?;
        if let Some(status) = run.failure()
            && self.catalog.words.id(status).is_none()
            && Outcome::of(status) != Some(Outcome::Failed)
        {
            let notice = notice!(
                Suspicious,
                "the status {status:?} counts as a failure, since it is no word for success, such as \"ok\""
            );
            self.notice(notice.about(Field::Value, status));
        }
        let failure = self.word_id("status", run.failure())?;
        let version = self.word_id("version", run.version.filter(|version| !version.is_empty()))?;
        Ok(RunNotes { failure, version, cutoff, choice_probability, role })
    }

    fn word_id(&mut self, kind: &str, word: Option<&str>) -> Result<Option<u32>> {
        let Some(word) = word else { return Ok(None) };
        check_name(kind, word)?;
        Ok(Some(self.catalog.words.intern(word)))
    }
}
