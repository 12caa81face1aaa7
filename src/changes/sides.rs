//! Two ingests, tags or versions against each other.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};

use super::answer::Change;
use super::detector::{NIGHTS_TO_READ, Side};
use super::history::{Point, Series};
use super::replay::Replay;
use super::rows::Row;
use super::selection::Selection;
use super::trace::{Step, Trace};
use super::{Comparison, Request, most_moved};

/// One of the two sides, as the user named it.
pub(super) struct Named {
    pub selection: Selection,
    pub description: String,
}

impl Named {
    fn points<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = &'a Point> {
        let ingests = series.points.chunk_by(|a, b| a.ingest == b.ingest);
        ingests.filter_map(|versions| versions.iter().rfind(|point| self.selection.has(point)))
    }

    /// From the first to the last ingest that has results of it. It is an error if there is none.
    pub fn ingests(&self, all: &[Series]) -> Result<RangeInclusive<u32>> {
        let ingests = || all.iter().flat_map(|series| self.points(series)).map(|point| point.ingest);
        let (Some(first), Some(last)) = (ingests().min(), ingests().max()) else {
            let description = &self.description;
            bail!(
                "{description} has no results of this metric among the chosen problems and algorithms; name another"
            );
        };
        Ok(first..=last)
    }

    /// Where it has several nights, they are its samples.
    fn summary(&self, series: &Series, is_time: bool) -> Option<Point> {
        let points: Vec<&Point> = self.points(series).collect();
        let values: Vec<f64> =
            points.iter().filter(|point| !point.has_failed()).map(|point| point.value).collect();
        match points[..] {
            [] => None,
            [only] => Some(*only),
            [first, ..] => {
                Some(Point::summing_up(first.ingest, &values, points.len() - values.len(), is_time))
            }
        }
    }

    fn side(&self, replay: &Replay<'_>, is_time: bool) -> Side {
        let scaled = replay.series.iter().zip(&replay.scales);
        Side {
            observations: scaled
                .map(|(series, scale)| scale.observation(self.summary(series, is_time).as_ref()))
                .collect(),
            nights: replay.series.iter().map(|series| self.points(series).count()).collect(),
        }
    }
}

pub(super) fn compare(
    request: &Request<'_>,
    all: &[Series],
    before: &Named,
    after: &Named,
) -> Result<Comparison> {
    let scope = request.scope;
    let is_time = scope.goal.is_time();
    let [earlier_ingests, later_ingests] = [before.ingests(all)?, after.ingests(all)?];
    let mut points = all.iter().flat_map(|series| &series.points);
    if points.all(|point| before.selection.has(point) == after.selection.has(point)) {
        let description = &before.description;
        bail!(message![
            "both sides are {description}; give ",
            setting("before"),
            " and ",
            setting("after"),
            " different results"
        ]);
    }
    let versioned = algorithms_of_versions(all, [before, after]);
    let is_on_a_side = |series: &&Series| {
        let is_meant = versioned.is_empty() || versioned.contains(&series.algorithm);
        is_meant && before.points(series).chain(after.points(series)).next().is_some()
    };
    let (compared, others): (Vec<&Series>, Vec<&Series>) = all.iter().partition(is_on_a_side);
    // Noise is learned before the later side begins, or the difference of the sides would count as noise.
    let later_start = *earlier_ingests.start().max(later_ingests.start());
    let replay = Replay::new(compared, later_start.saturating_sub(1), NIGHTS_TO_READ, request.control)?;

    // Who names a version asks what it did, also where it did the same to everything.
    let keeps_shift = matches!(after.selection, Selection::Version(_));
    let verdict =
        replay.detector.compare(&before.side(&replay, is_time), &after.side(&replay, is_time), keeps_shift);
    let mut rows = Vec::new();
    for (at, series) in replay.series.iter().enumerate() {
        let [earlier, later] = [before, after].map(|side| side.summary(series, is_time));
        let row = Row::new(series, scope, earlier.as_ref(), later.as_ref());
        rows.push(match &verdict.judgements[at] {
            Some(judgement) => {
                let since = judgement.since.and(later).map(|point| point.ingest);
                row.judged(judgement, since, replay.scales[at], scope.goal.cost_sign())
            }
            None => row,
        });
    }
    let traces =
        most_moved(&rows).into_iter().map(|at| trace(replay.series[at], &rows[at], before, after)).collect();
    let end = *earlier_ingests.end().max(later_ingests.end());
    rows.extend(
        others.into_iter().filter_map(|series| Some(Row::rival(series, scope, series.through(end).last()?))),
    );
    Ok(Comparison {
        before: before.description.clone(),
        after: after.description.clone(),
        rows,
        shift: verdict.shift,
        scatter: verdict.scatter,
        traces,
    })
}

/// A side that names a version asks about the algorithms that have it. The others are only their rivals.
fn algorithms_of_versions(all: &[Series], sides: [&Named; 2]) -> BTreeSet<usize> {
    let versions = sides.into_iter().filter(|side| matches!(side.selection, Selection::Version(_)));
    let having =
        versions.flat_map(|side| all.iter().filter(move |series| side.points(series).next().is_some()));
    having.map(|series| series.algorithm).collect()
}

/// The nights of one side, and then those of the other.
fn trace(series: &Series, row: &Row, before: &Named, after: &Named) -> Trace {
    let result = &row.result;
    let mut trace = Trace::empty(&result.problem, &result.algorithm);
    for point in before.points(series).chain(after.points(series)) {
        trace.ingests.push(point.ingest);
        trace.values.push(point.value);
    }
    if matches!(result.change, Change::Worse | Change::Better) {
        let position = before.points(series).count();
        trace.steps.push(Step { position, ratio: result.ratio(), is_worse: result.change == Change::Worse });
    }
    trace
}
