//! Says how a suite was read.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{counted, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::Unit;

use super::Suite;
use super::benchmark::Sample;
use super::formats::Format;
use super::problems::{Layout, Problem};
use super::store::failure;
use crate::Destination;
use crate::reading::{
    self, AlgorithmMean, ColumnReading, ColumnRole, MetricReading, ObjectiveReading, Reading, StatusReading,
};
use crate::results::SavedTable;

const BY_THE_HARNESS: &str = "as the harness writes it";

/// One for each harness, however many files it wrote.
pub(super) fn readings(suite: &Suite<'_>, layout: &Layout, destination: &dyn Destination) -> Vec<Reading> {
    let mut parts = BTreeMap::<&str, Part<'_>>::new();
    for problem in layout.problems.values() {
        let first = problem.algorithms.values().flatten().next().copied().unwrap_or_default();
        let format = suite.report(first).format;
        parts
            .entry(format.name)
            .or_insert(Part { suite, format, problems: Vec::new() })
            .problems
            .push(problem);
    }
    parts.values().map(|part| part.reading(destination)).collect()
}

/// The problems that one harness measured.
struct Part<'a> {
    suite: &'a Suite<'a>,
    format: &'static Format,
    problems: Vec<&'a Problem>,
}

impl Part<'_> {
    fn reading(&self, destination: &dyn Destination) -> Reading {
        let benchmarks = self.problems.iter().flat_map(|problem| problem.algorithms.values());
        let samples: Vec<Sample> =
            benchmarks.flat_map(|positions| self.suite.repetitions(positions)).collect();
        let metrics = metrics(&samples, destination);
        let chosen_name = destination.chosen_metric().filter(|&name| name != RUNTIME);
        let chosen = metrics.iter().find(|metric| Some(metric.name.as_str()) == chosen_name);
        let objective = ObjectiveReading {
            metric: chosen.map_or(RUNTIME, |metric| &metric.name).into(),
            direction: chosen.map_or(Direction::Minimize, |metric| metric.direction),
            reason: if chosen.is_some() { "the store's metric" } else { "the harness measures it" }.into(),
        };
        let compared = self.most_compared();
        Reading {
            saved: Some(SavedTable::of_harness(self.format.name, self.suite.inputs)),
            tool: Some(self.format.name.into()),
            ranking: self.ranking(&compared, &objective),
            shared_problems: Some(compared.len()).filter(|&count| count < self.problems.len()),
            ranked_task: compared.first().and_then(|problem| problem.task.clone()),
            objective: Some(objective),
            statuses: statuses(&samples),
            metrics,
            ..Reading::new(
                &self.source(),
                reading::Layout::Long,
                self.description(samples.len()),
                self.columns(),
            )
        }
    }

    fn source(&self) -> String {
        let own = self.suite.reports.iter().filter(|report| report.format.name == self.format.name);
        let mut given: Vec<&str> = own.map(|report| report.given.as_str()).collect();
        given.dedup();
        match given[..] {
            [first, _, ..] => format!("{first} and {} more", given.len() - 1),
            _ => given.concat(),
        }
    }

    fn description(&self, runs: usize) -> String {
        let algorithms: BTreeSet<_> =
            self.problems.iter().flat_map(|problem| problem.algorithms.keys()).collect();
        let tasks: BTreeSet<_> = self.problems.iter().filter_map(|problem| problem.task.as_ref()).collect();
        let of_tasks = match tasks.len() {
            0 => String::new(),
            1 => format!(" of the task {}", list_names(tasks)),
            _ => format!(" of the tasks {}", list_names(tasks)),
        };
        let runs = counted(runs, "run");
        let algorithms = counted(algorithms.len(), "algorithm");
        let problems = counted(self.problems.len(), "problem");
        format!("recognised {}: {runs} of {algorithms} on {problems}{of_tasks}", self.format.name)
    }

    fn columns(&self) -> Vec<ColumnReading> {
        let column =
            |name: &str, role, reason: &str| ColumnReading { name: name.into(), role, reason: reason.into() };
        let inputs = self.problems.iter().flat_map(|problem| &problem.inputs);
        let features: BTreeSet<&str> = inputs.map(|input| input.name.as_str()).collect();
        let mut columns = vec![column(self.format.time, ColumnRole::Runtime, BY_THE_HARNESS)];
        columns
            .extend(features.into_iter().map(|name| column(name, ColumnRole::Feature, "it is an argument")));
        columns
    }

    /// The problems of one task and one set of algorithms that hold the most comparisons.
    fn most_compared(&self) -> Vec<&Problem> {
        let mut by_field = BTreeMap::<_, Vec<&Problem>>::new();
        for &problem in self.problems.iter().filter(|problem| problem.algorithms.len() > 1) {
            by_field
                .entry((&problem.task, Vec::from_iter(problem.algorithms.keys())))
                .or_default()
                .push(problem);
        }
        let comparisons = |problems: &Vec<&Problem>| problems.len() * problems[0].algorithms.len();
        by_field.into_values().rev().max_by_key(comparisons).unwrap_or_default()
    }

    /// The problems all have the same algorithms.
    fn ranking(&self, problems: &[&Problem], objective: &ObjectiveReading) -> Vec<AlgorithmMean> {
        let Some(first) = problems.first() else { return Vec::new() };
        let means =
            first.algorithms.keys().map(|algorithm| self.mean(algorithm, problems, &objective.metric));
        let mut ranking: Vec<AlgorithmMean> = means.collect();
        let sign = if objective.direction == Direction::Maximize { -1.0 } else { 1.0 };
        let worst = ranking.iter().map(|entry| sign * entry.mean).fold(f64::NAN, f64::max);
        ranking.iter_mut().filter(|entry| entry.mean.is_nan()).for_each(|entry| entry.mean = sign * worst);
        ranking.retain(|entry| !entry.mean.is_nan());
        ranking.sort_by(|a, b| {
            let by_failures = (a.failures * b.runs).cmp(&(b.failures * a.runs));
            by_failures.then((sign * a.mean).total_cmp(&(sign * b.mean)))
        });
        ranking
    }

    /// Each problem counts once, however many samples it has. NaN if no run succeeded.
    fn mean(&self, algorithm: &str, problems: &[&Problem], metric: &str) -> AlgorithmMean {
        let mut entry = AlgorithmMean { algorithm: algorithm.into(), mean: 0.0, runs: 0, failures: 0 };
        let mut means = Vec::new();
        for problem in problems {
            let samples = self.suite.repetitions(&problem.algorithms[algorithm]);
            let values: Vec<f64> = samples.iter().filter_map(|sample| value_of(sample, metric)).collect();
            entry.runs += samples.len();
            entry.failures += samples.len() - values.len();
            means.extend(Some(mean(&values)).filter(|mean| !mean.is_nan()));
        }
        AlgorithmMean { mean: mean(&means), ..entry }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn value_of(sample: &Sample, metric: &str) -> Option<f64> {
    let other = || sample.metrics.iter().find_map(|(name, value)| (name == metric).then_some(*value));
    if metric == RUNTIME { sample.seconds } else { other() }.filter(|_| failure(sample).is_none())
}

fn metrics(samples: &[Sample], destination: &dyn Destination) -> Vec<MetricReading> {
    let runtime = MetricReading {
        name: RUNTIME.into(),
        direction: Direction::Minimize,
        reason: "it is a time".into(),
        unit: Some(Unit::Seconds),
        unit_reason: "converted from the harness's unit".into(),
    };
    let other = |name: &String| MetricReading {
        name: name.clone(),
        direction: destination.known_direction(name).unwrap_or(Direction::Minimize),
        reason: if destination.stated_direction(name).is_some() { "as given" } else { "by its name" }.into(),
        unit: None,
        unit_reason: String::new(),
    };
    let names: BTreeSet<&String> =
        samples.iter().flat_map(|sample| &sample.metrics).map(|(name, _)| name).collect();
    [runtime].into_iter().chain(names.into_iter().map(other)).collect()
}

fn statuses(samples: &[Sample]) -> Vec<StatusReading> {
    let mut counts = BTreeMap::<(&str, bool), usize>::new();
    for status in samples.iter().filter_map(|sample| sample.status.as_ref()) {
        *counts.entry((&status.word, status.succeeded)).or_default() += 1;
    }
    let reading = |((word, succeeded), runs): ((&str, bool), usize)| StatusReading {
        word: word.into(),
        succeeded,
        runs,
        reason: BY_THE_HARNESS.into(),
    };
    counts.into_iter().map(reading).collect()
}
