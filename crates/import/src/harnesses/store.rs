//! Adds a suite's problems and runs to a destination.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, Result};
use whichalgo_core::facts::{Direction, Problem, Run};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::notice;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricMeaning, Outcome};

use super::benchmark::{Argument, Origin, Sample};
use super::problems::Layout;
use super::{Suite, notices, summary};
use crate::Destination;

/// pytest-benchmark takes up to a million samples of a quick function, which say no more than a thousand means do.
const MOST_REPETITIONS: usize = 1000;

impl Suite<'_> {
    /// Where it `is_alone` in the ingest, it must have runs, and the runtime becomes the default of a new store.
    pub fn store(mut self, destination: &mut dyn Destination, is_alone: bool) -> Result<()> {
        if !self.is_empty() {
            let layout = self.layout(destination.appends())?;
            self.apply_statuses(destination.default_cutoff());
            self.declare_metrics(destination);
            self.tag_ingest(destination);
            self.store_problems(&layout, destination)?;
            self.store_runs(&layout, destination)?;
            if is_alone {
                suggest_runtime(destination)?;
            }
            summary::readings(&self, &layout, destination)
                .into_iter()
                .for_each(|reading| destination.add_reading(reading));
            self.notices.extend(notices::of(&self, &layout));
        } else if let Some(given) = self.given.filter(|_| is_alone) {
            let message = "no run was found in it; give a table with rows below its header, or a harness's output with nothing added";
            return Err(Error::input(message).in_file(given));
        }
        self.notices.into_iter().for_each(|notice| destination.notice(notice));
        Ok(())
    }

    /// The user's word on a status comes first. A run beyond the cutoff is a timeout.
    fn apply_statuses(&mut self, cutoff: Option<f64>) {
        for sample in self.benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.samples) {
            if let Some(status) = &mut sample.status {
                status.succeeded = self.inputs.status_of(&status.word).unwrap_or(status.succeeded);
            }
            let is_late =
                sample.seconds.zip(cutoff).is_some_and(|(seconds, cutoff)| cutoff > 0.0 && seconds > cutoff);
            if is_late && failure(sample).is_none() {
                sample.status = Sample::failed("timeout").status;
            }
        }
    }

    /// A metric of the user's own is kept only if its direction is known.
    fn declare_metrics(&mut self, destination: &mut dyn Destination) {
        let samples = self.benchmarks.iter().flat_map(|benchmark| &benchmark.samples);
        let names: BTreeSet<String> =
            samples.flat_map(|sample| &sample.metrics).map(|(name, _)| name.clone()).collect();
        let mut undecided = BTreeSet::new();
        for name in names {
            match destination.known_direction(&name).or_else(|| direction_of(&name)) {
                Some(direction) => destination.infer_direction_as(&name, direction),
                None => _ = undecided.insert(name),
            }
        }
        for sample in self.benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.samples) {
            sample.metrics.retain(|(name, _)| !undecided.contains(name));
        }
        self.notices.extend(notices::undecided_metrics(&undecided));
    }

    fn tag_ingest(&mut self, destination: &mut dyn Destination) {
        let mut tag = |key: &str, value_of: fn(&Origin) -> Option<&String>| {
            let values: BTreeSet<_> =
                self.benchmarks.iter().map(|benchmark| value_of(&benchmark.origin)).collect();
            match Vec::from_iter(values)[..] {
                [Some(only)] => destination.suggest_tag(key, only),
                [None] => {}
                _ => self
                    .notices
                    .push(notice!(Reading, "the results have no one {key}, so the ingest has no such tag")),
            }
        };
        tag("commit", |origin| origin.commit.as_ref());
        tag("machine", |origin| origin.machine.as_ref());
    }

    fn store_problems(&self, layout: &Layout, destination: &mut dyn Destination) -> Result<()> {
        let types = FeatureTypes::new(layout, destination);
        destination.begin_source(&self.reports[0].given, "line");
        for (name, problem) in &layout.problems {
            let known = problem.inputs.iter().filter(|input| !input.value.is_empty());
            let features: Vec<_> = known.map(|input| types.feature(problem.task.as_deref(), input)).collect();
            destination.add_problem(&Problem {
                task: problem.task.as_deref(),
                features: features.iter().map(|(name, value)| (&**name, *value)).collect(),
                ..Problem::new(name)
            })?;
        }
        Ok(())
    }

    fn store_runs(&self, layout: &Layout, destination: &mut dyn Destination) -> Result<()> {
        let control = destination.control();
        let stage = control.stage("reading benchmarks", self.benchmarks.len());
        let mut source = &self.reports[0].given;
        self.pass_runs(layout, &mut |position, run| {
            let report = self.report(position);
            if *source != report.given {
                source = &report.given;
                destination.begin_source(source, "line");
            }
            destination.at(if report.name == report.given { self.benchmarks[position].line } else { 0 });
            stage.advance(usize::from(run.repetition == 0))?;
            destination.add_run(run)
        })
    }

    /// Calls `each` with every run, and the position of its benchmark. They come in the order of the files.
    pub(super) fn pass_runs(
        &self,
        layout: &Layout,
        each: &mut dyn FnMut(usize, &Run<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for (name, problem) in &layout.problems {
            pairs
                .extend(problem.algorithms.iter().map(|(algorithm, positions)| (positions, name, algorithm)));
        }
        pairs.sort();
        for (positions, problem, algorithm) in pairs {
            let version = self.benchmarks[positions[0]].origin.commit.as_deref();
            for (repetition, sample) in (0..).zip(&self.repetitions(positions)) {
                let failure = failure(sample);
                let run = Run {
                    repetition,
                    runtime: sample.seconds,
                    metrics: sample.metrics.iter().map(|(name, value)| (name.as_str(), *value)).collect(),
                    status: failure.as_deref(),
                    version,
                    ..Run::new(problem, algorithm)
                };
                each(positions[0], &run)?;
            }
        }
        Ok(())
    }

    /// The samples of these benchmarks as they are stored.
    pub(super) fn repetitions(&self, positions: &[usize]) -> Vec<Sample> {
        let samples: Vec<&Sample> =
            positions.iter().flat_map(|&position| &self.benchmarks[position].samples).collect();
        let is_plain = |sample: &&Sample| sample.metrics.is_empty() && failure(sample).is_none();
        if samples.len() <= MOST_REPETITIONS || !samples.iter().all(is_plain) {
            return samples.into_iter().cloned().collect();
        }
        let mean_of_batch = |batch: usize| {
            let [start, end] = [batch, batch + 1].map(|edge| edge * samples.len() / MOST_REPETITIONS);
            let total: f64 = samples[start..end].iter().filter_map(|sample| sample.seconds).sum();
            Sample::timed(total / (end - start) as f64)
        };
        (0..MOST_REPETITIONS).map(mean_of_batch).collect()
    }
}

fn suggest_runtime(destination: &mut dyn Destination) -> Result<()> {
    destination.offer_objective(RUNTIME);
    if destination.default_metric()? != RUNTIME {
        destination.suggest_objective(RUNTIME, None);
    }
    Ok(())
}

/// The status to store, unless the sample succeeded. A bare exit code would not read as a failure in an export.
pub(super) fn failure(sample: &Sample) -> Option<Cow<'_, str>> {
    let word = &sample.status.as_ref().filter(|status| !status.succeeded)?.word;
    Some(if Outcome::of(word) == Some(Outcome::Failed) {
        word.into()
    } else {
        format!("failed ({word})").into()
    })
}

/// A cost for each call is better low, and a rate high.
fn direction_of(metric: &str) -> Option<Direction> {
    if metric.ends_with("_per_op") {
        Some(Direction::Minimize)
    } else if metric.ends_with("_per_second") {
        Some(Direction::Maximize)
    } else {
        MetricMeaning::of(metric).direction
    }
}

/// A feature holds numbers or categories for the whole store, but one task's `size` may be 64 and another's `small`.
struct FeatureTypes<'a> {
    /// By task and argument, whether all its values are numbers.
    is_numeric: BTreeMap<(Option<&'a str>, &'a str), bool>,
    /// By argument, whether the feature of that name holds numbers.
    owners: BTreeMap<&'a str, bool>,
}

impl<'a> FeatureTypes<'a> {
    fn new(layout: &'a Layout, destination: &dyn Destination) -> Self {
        let mut is_numeric = BTreeMap::new();
        for problem in layout.problems.values() {
            for input in problem.inputs.iter().filter(|input| !input.value.is_empty()) {
                let key = (problem.task.as_deref(), input.name.as_str());
                *is_numeric.entry(key).or_insert(true) &= input.number().is_some();
            }
        }
        let mut owners = BTreeMap::new();
        for (&(_, name), &holds_numbers) in &is_numeric {
            *owners.entry(name).or_insert(false) |= holds_numbers;
        }
        for (name, holds_numbers) in &mut owners {
            if destination.feature_names().id(name).is_some() {
                *holds_numbers = destination.categories(name).is_none();
            }
        }
        Self { is_numeric, owners }
    }

    fn feature(&self, task: Option<&'a str>, input: &'a Argument) -> (Cow<'a, str>, FeatureValue<'a>) {
        let name = input.name.as_str();
        let number = input.number().filter(|_| self.is_numeric[&(task, name)]);
        let stored_name = match (number, self.owners[name]) {
            (Some(_), false) => format!("{name}_number").into(),
            (None, true) => format!("{name}_name").into(),
            _ => name.into(),
        };
        (stored_name, number.map_or(FeatureValue::Category(&input.value), FeatureValue::Number))
    }
}
