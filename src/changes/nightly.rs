//! One ingest against the history before it.

use whichalgo_core::error::{Result, counted};

use super::detector::NIGHTS_TO_READ;
use super::history::{Point, Series, ingests_of};
use super::replay::Replay;
use super::rows::Row;
use super::trace::Trace;
use super::{Comparison, Request, most_moved};

/// `tonight` is an ingest that some of the series have.
pub(super) fn compare(request: &Request<'_>, all: &[Series], tonight: u32) -> Result<Comparison> {
    let scope = request.scope;
    let cost_sign = scope.goal.cost_sign();
    let (measured, absent): (Vec<&Series>, Vec<&Series>) =
        all.iter().partition(|series| series.at(tonight).is_some());
    let replay = Replay::new(measured, tonight, NIGHTS_TO_READ, request.control)?;
    let verdict = replay.verdicts.last().expect("tonight is among the nights");

    let mut rows = Vec::new();
    for (at, series) in replay.series.iter().enumerate() {
        let earlier = series.nights().rfind(|point| point.ingest < tonight);
        let row = Row::new(series, scope, earlier, series.at(tonight));
        rows.push(match &verdict.judgements[at] {
            Some(judgement) => {
                let since = judgement.since.map(|night| replay.nights[night]);
                row.judged(judgement, since, replay.scales[at], cost_sign)
            }
            None => row,
        });
    }
    let trace = |at: usize| Trace::new(&replay, at, &rows[at].result.algorithm, cost_sign);
    let traces = most_moved(&rows).into_iter().map(trace).collect();

    let ingests = ingests_of(all);
    rows.extend(absent.into_iter().filter_map(|series| absent_row(request, series, &ingests, tonight)));
    Ok(Comparison {
        before: match replay.nights.len() - 1 {
            0 => "no earlier ingest".into(),
            1 => request.ingests.describe(replay.nights[0]),
            count => format!("the {} before it", counted(count, "ingest")),
        },
        after: request.ingests.describe(tonight),
        rows,
        shift: verdict.shift,
        scatter: verdict.scatter,
        traces,
    })
}

/// A result is gone on the night on which it was next due, so jobs that take turns do not miss each other's.
fn absent_row(request: &Request<'_>, series: &Series, ingests: &[u32], tonight: u32) -> Option<Row> {
    let turn = |ingest: u32| ingests.partition_point(|&other| other < ingest);
    let earlier: Vec<&Point> = series.nights().filter(|point| point.ingest < tonight).collect();
    let mut gaps: Vec<usize> =
        earlier.windows(2).map(|pair| turn(pair[1].ingest) - turn(pair[0].ingest)).collect();
    gaps.sort_unstable();
    let usual_gap = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(1);
    let last = *earlier.last()?;
    let is_due = turn(tonight) - turn(last.ingest) == usual_gap;
    Some(if is_due {
        Row::new(series, request.scope, Some(last), None)
    } else {
        Row::rival(series, request.scope, last)
    })
}
