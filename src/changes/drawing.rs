//! Charts of results over their ingests, and the steps of a whole history.

use std::collections::BTreeMap;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_report::chart::{Chart, standalone};
use whichalgo_report::charts::{Course, CourseStep, courses};
use whichalgo_report::markup::Markup;

use super::answer::ChangeReport;
use super::history::{self, Depth};
pub(crate) use super::output::in_percent;
use super::replay::Replay;
pub(crate) use super::selection::Ingests;
use super::trace::Trace;
use crate::snapshot::{ResolvedScope, Snapshot};

/// A history is drawn over this many nights, or fewer where all results together would have more points than this.
const MOST_NIGHTS: usize = 1_000;
const MOST_POINTS: usize = 500_000;
const FEWEST_NIGHTS: usize = 30;
/// A result with fewer nights has no course to show.
const LEAST_NIGHTS_TO_DRAW: usize = 3;

impl ChangeReport {
    /// The course of the six results that changed most or, if none did, moved most. Nothing where all are new.
    pub fn chart(&self) -> Option<Chart> {
        (!self.traces.is_empty()).then(|| standalone(draw(&self.traces, &self.metric)))
    }
}

#[derive(Default)]
pub(crate) struct Traces {
    /// Every result that has a history, those with the largest steps first.
    pub results: Vec<Trace>,
    /// The ratio by which everything shifted, by ingest.
    pub shifts: BTreeMap<u32, f64>,
}

pub(crate) fn traces(snapshot: &Snapshot, scope: &ResolvedScope, control: &Control) -> Result<Traces> {
    if snapshot.tables().ingest_count()? < LEAST_NIGHTS_TO_DRAW {
        return Ok(Traces::default());
    }
    let results = (snapshot.problem_count() * scope.algorithms.len()).min(snapshot.run_count());
    let nights = (MOST_POINTS / results.max(1)).clamp(FEWEST_NIGHTS, MOST_NIGHTS);
    let has_course = |series: &history::Series| series.nights().count() >= LEAST_NIGHTS_TO_DRAW;
    let all = history::read(snapshot, scope, Depth::latest(nights), control, has_course)?;
    let replay = Replay::new(all.iter().collect(), u32::MAX, nights, control)?;
    let trace = |at: usize| {
        Trace::new(&replay, at, &scope.algorithms.names[all[at].algorithm], scope.goal.cost_sign())
    };
    let mut traces: Vec<Trace> = (0..all.len()).map(trace).filter(|trace| !trace.values.is_empty()).collect();
    traces.sort_by(|a, b| b.largest_step().total_cmp(&a.largest_step()));
    let mut shifts = BTreeMap::new();
    for (&ingest, verdict) in replay.nights.iter().zip(&replay.verdicts) {
        let shift = verdict.shift.filter(|shift| shift.is_judged);
        shifts.extend(shift.map(|shift| (ingest, libm::exp(shift.size))));
    }
    Ok(Traces { results: traces, shifts })
}

pub(crate) fn draw(traces: &[Trace], metric: &str) -> Markup {
    let has_one_algorithm = traces.iter().all(|trace| trace.algorithm == traces[0].algorithm);
    let drawn: Vec<Course<'_>> =
        traces.iter().map(|trace| course(trace, has_one_algorithm && traces.len() > 1)).collect();
    courses(metric, &drawn)
}

fn course(trace: &Trace, omits_algorithm: bool) -> Course<'_> {
    let steps = trace.steps.iter();
    let steps = steps.map(|step| CourseStep {
        position: step.position,
        label: in_percent(step.ratio),
        is_worse: step.is_worse,
    });
    Course {
        name: if omits_algorithm {
            trace.problem.clone()
        } else {
            format!("{} · {}", trace.problem, trace.algorithm)
        },
        ingests: &trace.ingests,
        values: &trace.values,
        levels: trace.levels(),
        steps: steps.collect(),
    }
}
