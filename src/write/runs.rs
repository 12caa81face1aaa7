//! Checking and buffering runs.

use std::ops::Range;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::Outcome;

use super::cells::MergeRule;
use super::checks::{ANY, NOT_NEGATIVE, SHARE, check_name, check_number};
use super::flush::flush;
use super::metrics;
use super::outcome::Place;
use super::state::WriteState;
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

pub(super) fn add_run(write: &mut WriteState<'_>, run: &Run<'_>) -> Result<()> {
    if run.failure().is_some_and(|status| Outcome::of(status) == Some(Outcome::Succeeded)) {
        return add_run_as(write, &Run { status: None, ..run.clone() }, Role::New);
    }
    add_run_as(write, run, Role::New)
}

pub(super) fn add_run_as(write: &mut WriteState<'_>, run: &Run<'_>, role: Role) -> Result<()> {
    buffer_run(write, run, role, write.merge_rule()).map_err(|error| write.sources.locate_here(error))?;
    flush_runs_if_due(write)
}

pub(super) fn flush_runs_if_due(write: &mut WriteState<'_>) -> Result<()> {
    match write.pending_runs.runs.len() {
        BUFFERED.. => flush(write),
        count if count.is_multiple_of(4096) => write.control().check(),
        _ => Ok(()),
    }
}

/// Nothing is merged meanwhile, so the run meets the store together with the next one.
pub(super) fn buffer_run(
    write: &mut WriteState<'_>,
    run: &Run<'_>,
    role: Role,
    rule: MergeRule,
) -> Result<()> {
    let first_score = write.pending_runs.scores.len() as u32;
    let runtime = buffer_scores(write, run)?.or(known(run.runtime));
    check_number("the runtime", runtime.unwrap_or(0.0), NOT_NEGATIVE)?;
    let notes = checked_notes(write, run, role)?;
    let mut row = RunRow {
        ingest: write.ingests.current,
        algorithm: write.algorithm_id(run.algorithm)?,
        repetition: run.repetition,
        fold: run.fold,
        runtime,
        notes: None,
    };
    row.set_notes(notes);
    let pending = PendingRun {
        problem: write.problem_id(run.problem)?,
        rule,
        row,
        scores: first_score..write.pending_runs.scores.len() as u32,
        place: write.sources.place,
    };
    write.pending_runs.runs.push(pending);
    write.metric_choices.was_given_runs = true;
    Ok(())
}

/// Gives the runtime, if that came as one of the metrics.
fn buffer_scores(write: &mut WriteState<'_>, run: &Run<'_>) -> Result<Option<f64>> {
    let first = write.pending_runs.scores.len();
    let mut runtime = None;
    for (position, &(name, value)) in run.metrics.iter().enumerate() {
        check_number(format_args!("the metric {name:?}"), value, ANY)?;
        if name == RUNTIME {
            runtime = known(Some(value)).or(runtime);
            continue;
        }
        let metric = recent_metric_id(write, name, position)?;
        if write.pending_runs.scores[first..].iter().any(|&(earlier, _)| earlier == metric) {
            bail!([Metric: name], "the metric {name:?} is given twice for one run; give it once");
        }
        write.pending_runs.scores.push((metric, value));
    }
    Ok(runtime)
}

fn recent_metric_id(write: &mut WriteState<'_>, name: &str, position: usize) -> Result<u32> {
    if let Some(Some((recent, id))) = write.pending_runs.recent_metrics.get(position)
        && recent == name
    {
        return Ok(*id);
    }
    let id = metrics::metric_id(write, name)?;
    let recent = &mut write.pending_runs.recent_metrics;
    recent.resize(recent.len().max(position + 1), None);
    recent[position] = Some((name.into(), id));
    Ok(id)
}

fn checked_notes(write: &mut WriteState<'_>, run: &Run<'_>, role: Role) -> Result<RunNotes> {
    let cutoff = known(run.cutoff).or(known(write.options.cutoff));
    check_number("the cutoff", cutoff.unwrap_or(0.0), 0.0..=LONGEST_CUTOFF)?;
    let choice_probability = known(run.choice_probability);
    check_number("the choice probability", choice_probability.unwrap_or(0.0), SHARE)?;
    if let Some(status) = run.failure()
        && write.catalog.words.id(status).is_none()
        && Outcome::of(status) != Some(Outcome::Failed)
    {
        let notice = notice!(
            Suspicious,
            "the status {status:?} counts as a failure, since it is no word for success, such as \"ok\""
        );
        write.notice(notice.about(Field::Value, status));
    }
    let failure = word_id(write, "status", run.failure())?;
    let version = word_id(write, "version", run.version.filter(|version| !version.is_empty()))?;
    Ok(RunNotes { failure, version, cutoff, choice_probability, role })
}

fn word_id(write: &mut WriteState<'_>, kind: &str, word: Option<&str>) -> Result<Option<u32>> {
    let Some(word) = word else { return Ok(None) };
    check_name(kind, word)?;
    Ok(Some(write.catalog.words.intern(word)))
}
