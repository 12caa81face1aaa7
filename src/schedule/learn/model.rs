//! A trained schedule.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_learn::{Eligible, Settings};

use super::allocate::Allocator;
use super::forest::Forest;
use super::neighborhood::Unsolved;
use super::select::Validation;
use super::{Slot, SolverRuns, StepGraph};

const TREES: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct Model {
    /// For each core.
    pub presolvers: Vec<Vec<Slot>>,
    /// The feature steps, in the order in which to compute them.
    pub steps: Vec<usize>,
    /// The features that those give.
    pub features: Vec<usize>,
    rest: Rest,
}

/// What follows the opening.
#[derive(Clone, Debug)]
enum Rest {
    Static(Vec<Vec<Slot>>),
    PerProblem(Box<Planner>),
}

#[derive(Clone, Debug)]
struct Planner {
    forest: Forest,
    unsolved: Unsolved,
    allocator: Allocator,
}

impl Model {
    /// Needs a problem that some solver finishes, and no more cores than algorithms.
    pub fn fit(
        training: &SolverRuns,
        graph: &StepGraph,
        cores: usize,
        settings: &Settings,
        control: &Control,
    ) -> Result<Self> {
        let validation = Validation::new(training, graph, cores, settings.seed, control);
        let design = validation.choose()?;
        let mut presolvers = vec![Vec::new(); cores];
        for (position, &slot) in design.presolvers.iter().enumerate() {
            presolvers[position % cores].push(slot);
        }
        let Some(steps) = design.steps else {
            let all = Unsolved::after(training, &[], 0.0, &[]);
            let allocator = validation.static_allocator(design.strategy);
            let rest = Rest::Static(allocator.allocate(&all.evenly(&all.rows).neighbors, 1.0));
            return Ok(Self { presolvers, steps: Vec::new(), features: Vec::new(), rest });
        };
        let presolving_time = presolvers[0].iter().map(|slot| slot.time).sum();
        let unsolved = Unsolved::after(training, &design.presolvers, presolving_time, &steps);
        let forest = validation.grow_forest(&unsolved.rows, &steps, settings.trees.unwrap_or(TREES))?;
        let allocator = validation.allocator(design.strategy, &design.presolvers);
        let rest = Rest::PerProblem(Box::new(Planner { forest, unsolved, allocator }));
        Ok(Self { presolvers, features: graph.usable_features(&steps), steps, rest })
    }

    pub fn is_static(&self) -> bool {
        matches!(self.rest, Rest::Static(_))
    }

    /// Each core's slots once the opening has failed. Only the values of [`Self::features`] are read.
    pub fn rest(&self, features: &[f64], eligible: Eligible) -> Vec<Vec<Slot>> {
        match &self.rest {
            Rest::Static(cores) => cores.clone(),
            Rest::PerProblem(planner) => {
                let found = planner.forest.neighbors(features, None);
                let around = planner.unsolved.around(&found, |_| true);
                planner.allocator.limited_to(eligible).allocate(&around.neighbors, around.available)
            }
        }
    }
}
