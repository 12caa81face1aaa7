//! What an autotuner tunes: its settings, resolved against the store.

use foldhash::HashMap;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::{Direction, Problem, Run};
use whichalgo_core::message::{command, message, setting};
use whichalgo_core::vocabulary::implied_direction;
use whichalgo_learn::bandit::{AlgorithmSet, Scale, Setup};

use super::AutotunerOptions;
use super::Feedback;
use super::features::Feature;
use super::tags::MACHINE;
use crate::store::Catalog;
use crate::{Database, Transaction, WriteOptions};

pub(super) struct Job {
    pub task: Option<String>,
    pub settings: AutotunerOptions,
    pub features: Vec<Feature>,
    pub positions: HashMap<String, usize>,
    /// The candidates that are not retired.
    pub active: AlgorithmSet,
    pub default: usize,
    pub direction: Direction,
    pub machine: String,
}

impl Job {
    pub fn new(task: Option<&str>, settings: &AutotunerOptions, catalog: &Catalog) -> Result<Self> {
        settings.check()?;
        let is_vector =
            |name: &&String| catalog.features.id(name).is_some_and(|id| catalog.vectors.contains_key(&id));
        if let Some(name) = settings.features.iter().find(is_vector) {
            bail!([Feature: name], "the feature {name:?} holds vectors, which an autotuner does not take; use a selector that explores");
        }
        let candidates = &settings.candidates;
        let is_active = |&at: &usize| {
            catalog.algorithms.id(&candidates[at]).is_none_or(|id| !catalog.retired.contains(&id))
        };
        let active: AlgorithmSet = (0..candidates.len()).filter(is_active).collect();
        let Some(first_active) = active.iter().next() else {
            bail!(message![
                "every candidate is retired; bring one back with ",
                command("retire").with("undo")
            ]);
        };
        let positions: HashMap<String, usize> = candidates.iter().cloned().zip(0..).collect();
        let host_name = || gethostname::gethostname().to_string_lossy().into_owned();
        let mut job = Self {
            task: task.map(String::from),
            features: settings.features.iter().map(|name| Feature::new(name, catalog)).collect(),
            default: settings.default.as_ref().map_or(first_active, |name| positions[name]),
            direction: Direction::Minimize,
            machine: settings.machine.clone().unwrap_or_else(host_name),
            settings: settings.clone(),
            positions,
            active,
        };
        let stored = settings.metric.as_ref().and_then(|name| catalog.metrics.id(name));
        job.direction = job.rehearse(settings.direction.or(stored.map(|id| catalog.direction(id))))?;
        Ok(job)
    }

    /// Writes every name to a store in memory, so that a bad one is refused now and not by each later write.
    /// Gives the metric's direction as a store reads it.
    fn rehearse(&self, stated: Option<Direction>) -> Result<Direction> {
        let is_unclear = |name: &&String| stated.is_none() && implied_direction(name).is_none();
        if let Some(name) = self.settings.metric.as_ref().filter(is_unclear) {
            bail!([Metric: name], message![
                "the name of the metric {name:?} does not say which way is better; add ",
                setting("maximize"),
                " or ",
                setting("minimize")
            ]);
        }
        let rehearsal = Database::in_memory()?;
        let mut options = WriteOptions::new().tag(MACHINE, &self.machine);
        options.direction = stated.filter(|_| !self.is_timed());
        rehearsal.write_with(&options, |tx| {
            let features = self.features.iter().map(|feature| (feature.name.as_str(), 0.0));
            tx.add_problem(&self.problem("request").features(features))?;
            (0..self.settings.candidates.len())
                .try_for_each(|at| tx.add_run(&self.run("request", at, Feedback::new().score(0.5))))
        })?;
        let snapshot = rehearsal.snapshot()?;
        if self.settings.cost_metric().is_some() {
            Database::in_memory()?.write(|tx| {
                self.state_directions(tx)?;
                tx.add_run(&self.run("paid", 0, Feedback::new().cost(0.5)))
            })?;
        }
        let read = self.settings.metric.as_ref().and_then(|name| snapshot.catalog().metrics.id(name));
        Ok(stated.or(read.map(|id| snapshot.catalog().direction(id))).unwrap_or(Direction::Minimize))
    }

    /// A cost's name need not say that less is better. The score goes first, since a store's first metric is its default.
    pub fn state_directions(&self, tx: &mut Transaction<'_>) -> Result<()> {
        let (Some(score), Some(cost)) = (&self.settings.metric, self.settings.cost_metric()) else {
            return Ok(());
        };
        tx.set_direction(score, self.direction)?;
        tx.set_direction(cost, Direction::Minimize)
    }

    pub fn problem<'a>(&'a self, name: &'a str) -> Problem<'a> {
        Problem { task: self.task.as_deref(), ..Problem::new(name) }
    }

    pub fn run<'a>(&'a self, problem: &'a str, candidate: usize, feedback: Feedback) -> Run<'a> {
        let algorithm = &self.settings.candidates[candidate];
        let score = self.settings.metric.as_deref().zip(feedback.score);
        Run {
            version: self.settings.versions.get(algorithm).map(String::as_str),
            metrics: score.into_iter().chain(self.settings.cost_metric().zip(feedback.cost)).collect(),
            ..Run::new(problem, algorithm)
        }
    }

    /// What its writes have as their source. Expiry goes by it, so that it takes nothing else.
    pub fn source(&self) -> String {
        match &self.task {
            Some(task) => format!("autotuner of {task} on {}", self.machine),
            None => format!("autotuner on {}", self.machine),
        }
    }

    /// The tuned value, turned so that lower is better.
    #[inline]
    pub fn cost(&self, value: f64) -> f64 {
        if self.direction == Direction::Maximize { -value } else { value }
    }

    #[inline]
    pub fn is_timed(&self) -> bool {
        self.settings.metric.is_none()
    }

    pub fn setup(&self) -> Setup {
        Setup {
            is_category: self.features.iter().map(Feature::is_text).collect(),
            algorithms: self.settings.candidates.len(),
            default: self.default,
            budget: self.settings.budget,
            scale: if self.is_timed() { Scale::Ratio } else { Scale::Difference },
            seed: self.settings.seed,
        }
    }
}
