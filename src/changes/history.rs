//! Results as series: one point for each ingest that measured them, whether or not a later one replaced it.

use std::collections::BTreeSet;

use foldhash::HashMap;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known, standard_deviation};

use crate::snapshot::{ResolvedScope, Snapshot};
use crate::store::{ProblemRecord, RunLog};

/// From this many samples on, their spread is taken from their quartiles, which an outlier does not move.
const SAMPLES_FOR_QUARTILES: usize = 8;
/// The distance of the quartiles of normal samples, in standard deviations.
const QUARTILE_RANGE: f64 = 1.349;

/// What one ingest measured of one algorithm on one problem.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub ingest: u32,
    pub version: Option<u32>,
    /// The median of times and the mean of other scores. NaN where most runs failed.
    pub value: f64,
    /// The standard deviation of the samples; NaN for one.
    pub spread: f64,
    pub samples: usize,
    pub failures: usize,
}

impl Point {
    pub fn has_failed(&self) -> bool {
        self.value.is_nan()
    }

    /// `samples` are those of the runs that succeeded.
    pub fn summing_up(ingest: u32, samples: &[f64], failures: usize, is_time: bool) -> Self {
        let (value, spread) = match samples {
            _ if failures > samples.len() => (f64::NAN, f64::NAN),
            [only] => (*only, f64::NAN),
            _ => centre_and_spread(samples, is_time),
        };
        Self { ingest, version: None, value, spread, samples: samples.len(), failures }
    }
}

fn centre_and_spread(samples: &[f64], is_time: bool) -> (f64, f64) {
    let sorted = sorted_known(samples.iter().copied());
    if sorted.first() == sorted.last() {
        return (quantile(&sorted, 0.5), 0.0);
    }
    let by_quartiles = (quantile(&sorted, 0.75) - quantile(&sorted, 0.25)) / QUARTILE_RANGE;
    let has_quartiles = is_time && sorted.len() >= SAMPLES_FOR_QUARTILES && by_quartiles > 0.0;
    let centre = if is_time { quantile(&sorted, 0.5) } else { mean(sorted.iter().copied()) };
    (centre, if has_quartiles { by_quartiles } else { standard_deviation(&sorted) })
}

/// One algorithm on one problem.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub problem: String,
    pub problem_id: u32,
    /// Its column in the scope.
    pub algorithm: usize,
    /// Oldest first. Of the versions in one ingest, the one that counts is last.
    pub points: Vec<Point>,
}

impl Series {
    /// One point for each ingest.
    pub fn nights(&self) -> impl DoubleEndedIterator<Item = &Point> {
        self.points.chunk_by(|a, b| a.ingest == b.ingest).filter_map(<[Point]>::last)
    }

    pub fn at(&self, ingest: u32) -> Option<&Point> {
        self.through(ingest).last().filter(|point| point.ingest == ingest)
    }

    /// The points of this ingest and those before it.
    pub fn through(&self, ingest: u32) -> &[Point] {
        &self.points[..self.points.partition_point(|point| point.ingest <= ingest)]
    }
}

/// The ingests that measured any of these, oldest first.
pub(super) fn ingests_of<'a>(series: impl IntoIterator<Item = &'a Series>) -> Vec<u32> {
    let points = series.into_iter().flat_map(|series| &series.points);
    let distinct: foldhash::HashSet<u32> = points.map(|point| point.ingest).collect();
    BTreeSet::from_iter(distinct).into_iter().collect()
}

/// How far back to read.
#[derive(Clone, Copy)]
pub(super) struct Depth {
    /// At least this many nights of each problem...
    pub nights: usize,
    /// ...of those up to this ingest,
    pub through: u32,
    /// and all from this ingest on.
    pub all_from: u32,
}

impl Depth {
    pub fn latest(nights: usize) -> Self {
        Self { nights, through: u32::MAX, all_from: u32::MAX }
    }
}

/// Counts a problem's nights while its log is read from the end.
struct NightCounter {
    depth: Depth,
    by_algorithm: HashMap<u32, CountedNights>,
}

#[derive(Default)]
struct CountedNights {
    count: usize,
    oldest: Option<u32>,
}

impl NightCounter {
    /// Takes the next older rows. The oldest night so far may be incomplete, so it does not count.
    fn has_enough_with(&mut self, older: &RunLog) -> bool {
        for row in older.rows.iter().rev().filter(|row| row.ingest <= self.depth.through) {
            let nights = self.by_algorithm.entry(row.algorithm).or_default();
            nights.count += usize::from(nights.oldest.replace(row.ingest) != Some(row.ingest));
        }
        older.rows.first().is_some_and(|oldest| oldest.ingest < self.depth.all_from)
            && self.by_algorithm.values().any(|nights| nights.count > self.depth.nights)
    }
}

/// The series of a scope that `keep` accepts, by problem and algorithm.
pub(super) fn read(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    depth: Depth,
    control: &Control,
    keep: impl Fn(&Series) -> bool + Sync,
) -> Result<Vec<Series>> {
    let read_problem = |id, record: ProblemRecord| {
        let mut counter = NightCounter { depth, by_algorithm: HashMap::default() };
        let runs = scope.latest_runs(snapshot, id, &record, |older| counter.has_enough_with(older))?;
        Ok(runs.map(|runs| Vec::from_iter(series_of(id, &record, &runs, scope).into_iter().filter(&keep))))
    };
    let mut all = Vec::new();
    for batch in snapshot.batches(control, read_problem)? {
        all.extend(batch?.into_iter().flatten());
    }
    Ok(all)
}

/// A run that says something about the metric.
struct Sample {
    algorithm: usize,
    ingest: u32,
    version: Option<u32>,
    block: (u32, u32),
    /// NaN where it failed.
    value: f64,
}

/// In the order of the series. A run that one ingest gave twice counts as it was given last.
fn samples(runs: &RunLog, scope: &ResolvedScope) -> Vec<Sample> {
    let goal = &scope.goal;
    let mut samples = Vec::with_capacity(runs.rows.len());
    for (position, row) in runs.rows.iter().enumerate().rev() {
        let Some(algorithm) = scope.algorithms.column(row.algorithm) else { continue };
        let notes = row.notes();
        let value = match (notes.failure, goal.metric) {
            // A logged request never comes again, and an autotuner's latest write would hide the latest night.
            _ if notes.choice_probability.is_some() => continue,
            (Some(status), _) if goal.stopped_statuses.contains(&status) => continue,
            (Some(status), _) if goal.inapplicable_statuses.contains(&status) => continue,
            (Some(_), _) => f64::NAN,
            (None, Some(metric)) => runs.score(position, metric),
            (None, None) => row.runtime.unwrap_or(f64::NAN),
        };
        if notes.failure.is_some() || !value.is_nan() {
            let block = (row.repetition, row.fold);
            samples.push(Sample { algorithm, ingest: row.ingest, version: notes.version, block, value });
        }
    }
    let key = |sample: &Sample| (sample.algorithm, sample.ingest, sample.version, sample.block);
    samples.sort_by_key(key);
    samples.dedup_by_key(|sample| key(sample));
    samples
}

/// The series of one problem, in the order of the algorithms' names.
pub(crate) fn series_of(
    id: u32,
    record: &ProblemRecord,
    runs: &RunLog,
    scope: &ResolvedScope,
) -> Vec<Series> {
    let is_time = scope.goal.is_time();
    let mut values = Vec::new();
    let mut all = Vec::new();
    for own in samples(runs, scope).chunk_by(|a, b| a.algorithm == b.algorithm) {
        let mut points: Vec<Point> = Vec::new();
        for night in own.chunk_by(|a, b| (a.ingest, a.version) == (b.ingest, b.version)) {
            values.clear();
            values.extend(night.iter().map(|sample| sample.value).filter(|value| !value.is_nan()));
            let point = Point::summing_up(night[0].ingest, &values, night.len() - values.len(), is_time);
            let counts_instead = |other: &Point| {
                other.ingest == point.ingest && scope.goal.versions.is_higher(other.version, night[0].version)
            };
            let place = points.len() - usize::from(points.last().is_some_and(counts_instead));
            points.insert(place, Point { version: night[0].version, ..point });
        }
        all.push(Series {
            problem: record.name.clone(),
            problem_id: id,
            algorithm: own[0].algorithm,
            points,
        });
    }
    all
}
