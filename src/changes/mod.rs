//! What changed: the last ingest against its history, or two ingests, tags or versions against each other.
//!
//! [`history`] reads the results as series. [`nightly`] or [`sides`] has the [`detector`] judge them, which gives
//! [`rows`]. New [`winners`] and the cost of saved [`selectors`] follow from those.

mod answer;
mod detector;
#[cfg(feature = "report")]
pub(crate) mod drawing;
mod history;
mod nightly;
mod options;
mod output;
mod replay;
mod rows;
mod scale;
mod selection;
mod selectors;
mod sides;
mod trace;
mod winners;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::message::{Notice, command, message, notice, setting};

pub use self::answer::{Basis, Change, ChangeReport, NewWinner, ResultChange, SelectorCost, Shift};
use self::detector::{LEAST_NIGHTS, NIGHTS_TO_READ};
use self::history::Depth;
pub(crate) use self::history::{Series, series_of};
pub use self::options::ChangeOptions;
use self::rows::Row;
use self::selection::{Ingests, Selection};
use self::sides::Named;
use self::trace::{MOST_TRACES, Trace, size_of_move};
use crate::snapshot::{ResolvedScope, Snapshot};

/// From this many times the usual scatter on, a night is said to be unlike the others.
const UNFAMILIAR_SCATTER: f64 = 2.0;

struct Request<'a> {
    snapshot: &'a Snapshot,
    settings: &'a ChangeOptions,
    scope: &'a ResolvedScope,
    ingests: Ingests<'a>,
    control: &'a Control,
}

/// Every result's verdict.
struct Comparison {
    before: String,
    after: String,
    rows: Vec<Row>,
    shift: Option<detector::Shift>,
    scatter: f64,
    traces: Vec<Trace>,
}

pub(crate) fn changes(snapshot: &Snapshot, settings: &ChangeOptions) -> Result<ChangeReport> {
    let scope = &snapshot.resolve_all_tasks(&settings.options.scope)?;
    let request = Request {
        snapshot,
        settings,
        scope,
        ingests: Ingests::of(snapshot)?,
        control: &settings.options.control,
    };
    let Comparison { before, after, mut rows, shift, scatter, traces } = request.compare()?;

    let cost_sign = scope.goal.cost_sign();
    rows.sort_by(|a, b| (&a.result.problem, a.algorithm).cmp(&(&b.result.problem, b.algorithm)));
    let problems: Vec<&[Row]> = rows.chunk_by(|a, b| a.problem_id == b.problem_id).collect();
    let winners = problems.iter().filter_map(|rows| winners::new_winner(rows, cost_sign)).collect();
    let selectors = selectors::costs(&request, &problems)?;

    let mut results: Vec<ResultChange> =
        rows.into_iter().filter(|row| row.is_listed).map(|row| row.result).collect();
    results.sort_by(|a, b| a.change.cmp(&b.change).then(size_of_change(b).total_cmp(&size_of_change(a))));
    let notices = [scope.notices.clone(), notices(&results, scatter)].concat();
    let shift = shift.map(|shift| judged_shift(shift, cost_sign));
    let metric = scope.goal.name.clone();
    Ok(ChangeReport { before, after, metric, results, shift, winners, selectors, notices, traces })
}

impl Request<'_> {
    fn compare(&self) -> Result<Comparison> {
        let before = self.named(self.settings.before.as_deref(), "before")?;
        let after = self.named(self.settings.after.as_deref(), "after")?;
        let starts = before.iter().chain(&after).map(|side| side.selection.earliest());
        let earliest = starts.min().unwrap_or(u32::MAX);
        let depth = Depth { through: earliest, all_from: earliest, ..Depth::latest(NIGHTS_TO_READ) };
        let all = history::read(self.snapshot, self.scope, depth, self.control, |_| true)?;
        let ends = all.iter().filter_map(|series| series.points.last());
        let last = ends.map(|point| point.ingest).max().ok_or_else(|| self.no_results())?;

        match (before, after) {
            (None, None) => nightly::compare(self, &all, last),
            (None, Some(after)) => nightly::compare(self, &all, *after.ingests(&all)?.end()),
            (Some(before), Some(after)) => sides::compare(self, &all, &before, &after),
            (Some(before), None) => {
                let after = Named {
                    selection: Selection::Ingests([last].into()),
                    description: self.ingests.describe(last),
                };
                sides::compare(self, &all, &before, &after)
            }
        }
    }

    fn named(&self, name: Option<&str>, side: &'static str) -> Result<Option<Named>> {
        let Some(name) = name else { return Ok(None) };
        let selection = self.ingests.select(name, side)?;
        Ok(Some(Named { description: self.ingests.describe_selection(&selection, name), selection }))
    }

    fn no_results(&self) -> Error {
        let metric = &self.scope.goal.name;
        let asked = &self.settings.options.scope;
        Error::input(if self.snapshot.run_count() == 0 {
            message!["the store has no results yet; add them with ", command("ingest").with("results")]
        } else if !asked.filters.is_empty() {
            message!["no result of {metric} passes the filter; loosen ", setting("where")]
        } else {
            message![
                "the chosen problems and algorithms have no results of {metric}, and logged requests do not count; \
                 choose others, or another ",
                setting("metric")
            ]
        })
    }
}

fn judged_shift(shift: detector::Shift, cost_sign: f64) -> Shift {
    let change = match (shift.is_judged, cost_sign * shift.size > 0.0) {
        (false, _) => Change::None,
        (true, true) => Change::Worse,
        (true, false) => Change::Better,
    };
    Shift { ratio: libm::exp(shift.size), change }
}

/// For ordering the results of one verdict. Those that did not change keep the order of their names.
fn size_of_change(result: &ResultChange) -> f64 {
    if matches!(result.change, Change::Worse | Change::Better) { size_of_move(result.net_ratio) } else { 0.0 }
}

/// The positions of the rows that are most worth drawing: those that changed, or else those that came nearest.
fn most_moved(rows: &[Row]) -> Vec<usize> {
    let result = |at: usize| &rows[at].result;
    let mut positions: Vec<usize> = (0..rows.len()).filter(|&at| !result(at).net_ratio.is_nan()).collect();
    if positions.iter().any(|&at| result(at).change != Change::None) {
        positions.retain(|&at| result(at).change != Change::None);
    }
    let size = |at: usize| size_of_move(result(at).net_ratio);
    positions.sort_by(|&a, &b| result(a).change.cmp(&result(b).change).then(size(b).total_cmp(&size(a))));
    positions.truncate(MOST_TRACES);
    positions
}

fn notices(results: &[ResultChange], scatter: f64) -> Vec<Notice> {
    let count = |basis: Basis| results.iter().filter(|result| result.basis == Some(basis)).count();
    let needs = format!("a result needs {LEAST_NIGHTS} earlier ingests, or a few samples in each");
    let mut notices = Vec::new();
    if results.iter().all(|result| result.change == Change::New) {
        notices.push(notice!(
            LittleEvidence,
            "there is too little history, since no result has an earlier value; {needs}"
        ));
    }
    if count(Basis::TooLittle) > 0 {
        let results = counted(count(Basis::TooLittle), "result");
        notices.push(notice!(
            LittleEvidence,
            "there is too little history to know the noise of {results}, so changes may be missed; {needs}"
        ));
    }
    if count(Basis::Samples) > 0 {
        let results = counted(count(Basis::Samples), "result");
        notices.push(notice!(LittleEvidence, "there is too little history for {results}, so the noise is that of the samples alone, which may understate it"));
    }
    if scatter >= UNFAMILIAR_SCATTER {
        notices.push(notice!(Unfamiliar, "the results scatter {scatter:.1} times as widely as usual, as on a new machine or after a broad change, so only large changes can be told"));
    }
    notices
}
