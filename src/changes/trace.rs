//! One result's course with its steps, ready to be drawn.

use whichalgo_core::stats::summary::{quantile, sorted_known};

use super::answer::ratio;
use super::detector::Evidence;
use super::replay::Replay;
use super::scale::Scale;

/// A chart shows this many results.
pub(super) const MOST_TRACES: usize = 6;

/// A change that lasted, or may yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Among the trace's values, the first that has it.
    pub position: usize,
    pub ratio: f64,
    pub is_worse: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub problem: String,
    pub algorithm: String,
    pub ingests: Vec<u32>,
    /// One for each of those, as on the last night's machine before any shift of that night.
    pub values: Vec<f64>,
    /// Oldest first.
    pub steps: Vec<Step>,
}

impl Trace {
    /// `at` is the series' place in the replay. `cost_sign` makes a rise of the value a loss where it is one.
    pub(super) fn new(replay: &Replay<'_>, at: usize, algorithm: &str, cost_sign: f64) -> Self {
        let (series, scale) = (replay.series[at], replay.scales[at]);
        let judgements = || replay.verdicts.iter().filter_map(|verdict| verdict.judgements[at]);
        let is_exact = judgements().next_back().is_some_and(|last| last.evidence == Evidence::Repeats);
        let follows_machine = scale == Scale::Logarithmic && !is_exact;
        let last = replay.verdicts.last();
        // A shift of everything on the last night is news, so it stays in the picture.
        let usual_speed = last.map_or(0.0, |last| last.speed - last.shift.map_or(0.0, |shift| shift.size));

        let mut trace = Self::empty(&series.problem, algorithm);
        for (&ingest, verdict) in replay.nights.iter().zip(&replay.verdicts) {
            let Some(point) = series.at(ingest).filter(|point| !point.has_failed()) else { continue };
            let is_adjusted = follows_machine && Some(&ingest) != replay.nights.last();
            let machine = if is_adjusted { libm::exp(usual_speed - verdict.speed) } else { 1.0 };
            trace.ingests.push(ingest);
            trace.values.push(point.value * machine);
        }
        let mut judgements = judgements().peekable();
        let mut reported = None;
        while let Some(judgement) = judgements.next() {
            let confirmed = reported.take_if(|_| judgement.lasting_since.is_some());
            trace.steps.extend(confirmed);
            let Some(since) = judgement.since else { continue };
            let step = Step {
                position: trace.ingests.partition_point(|&ingest| ingest < replay.nights[since]),
                ratio: scale.ratio(judgement.before, judgement.residual),
                is_worse: cost_sign * judgement.residual > 0.0,
            };
            if judgement.evidence == Evidence::Repeats || judgements.peek().is_none() {
                trace.steps.push(step);
            } else {
                reported = Some(step);
            }
        }
        trace
    }

    pub(super) fn empty(problem: &str, algorithm: &str) -> Self {
        Self {
            problem: problem.into(),
            algorithm: algorithm.into(),
            ingests: vec![],
            values: vec![],
            steps: vec![],
        }
    }

    /// The median of the values before the first step, and after each.
    pub fn levels(&self) -> Vec<f64> {
        let inner = self.steps.iter().map(|step| step.position);
        let ends: Vec<usize> = [0].into_iter().chain(inner).chain([self.values.len()]).collect();
        let level = |ends: &[usize]| {
            let values = self.values.get(ends[0]..ends[1]).unwrap_or_default();
            quantile(&sorted_known(values.iter().copied()), 0.5)
        };
        ends.windows(2).map(level).collect()
    }

    /// How large its largest step is, for putting the most telling traces first.
    pub fn largest_step(&self) -> f64 {
        self.steps.iter().map(|step| size_of_move(step.ratio)).fold(0.0, f64::max)
    }
}

/// The same for a ratio and its inverse. A move that has no ratio is the largest.
pub(super) fn size_of_move(factor: f64) -> f64 {
    if factor > 0.0 { factor.max(ratio(1.0, factor)) } else { f64::INFINITY }
}
