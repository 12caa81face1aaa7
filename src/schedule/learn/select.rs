//! Validates the choices of a schedule inside the training part: the feature steps, the pre-solvers, the
//! number of solvers, and whether to use features at all.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::summary::mean;
use whichalgo_learn::Eligible;

use super::allocate::{Allocator, Strategy};
use super::forest::{Forest, ForestData, Weighted};
use super::gain::Gain;
use super::neighborhood::{Unsolved, thinned};
use super::presolve::{self, PlannedProblem, Presolving};
use super::runs::{Comparison, TimeScale};
use super::slots::{Slot, Spread};
use super::{SolverRuns, StepGraph};

const VALIDATION_TREES: usize = 160;
const MOST_VALIDATED: usize = 1_500;
const STATIC_FOLDS: u32 = 10;
/// With fewer solvable problems, nothing can be learned from features.
const FEWEST_PROBLEMS: usize = 8;
/// Steps that cost less than this share of the gap are not worth a choice.
const NEGLIGIBLE_COST: f32 = 0.003;
/// The most steps that are tried one by one, for leaving out or for adding.
const MOST_RECONSIDERED: usize = 4;
/// The share of the gap that a further solver must gain.
const LEAST_GAIN: f32 = 0.003;

/// The first stays unless another is clearly better.
const STRATEGIES: [Strategy; 5] = [
    Strategy { spread: Spread::Wide, most_slots: 4 },
    Strategy { spread: Spread::Narrow, most_slots: 4 },
    Strategy { spread: Spread::Wide, most_slots: 1 },
    Strategy { spread: Spread::Wide, most_slots: 2 },
    Strategy { spread: Spread::Wide, most_slots: 8 },
];
/// A few timeouts decide PAR10, so validation is noisy, and a usual choice gives way only to a gain of this
/// many standard errors.
const CLEARLY: f32 = 1.0;
/// The best of several challengers needs more.
const AMONG_SEVERAL: f32 = 2.0;
/// Features must foretell which solver is faster by this many standard errors.
const SURELY: f32 = 2.5;

/// What validation chose.
pub(super) struct Design {
    pub presolvers: Vec<Slot>,
    /// `None` for a static schedule.
    pub steps: Option<Vec<usize>>,
    pub strategy: Strategy,
}

pub(super) struct Validation<'a> {
    training: &'a SolverRuns,
    graph: &'a StepGraph,
    scale: TimeScale,
    cores: usize,
    seed: u64,
    control: &'a Control,
    /// The problems that are scored.
    rows: Vec<usize>,
    step_costs: Vec<f32>,
}

/// A set of feature steps, with each validation problem's neighbours among the other groups.
struct StepSet {
    steps: Vec<usize>,
    unsolved: Unsolved,
    neighbors: Vec<Vec<Weighted>>,
}

/// A choice, and each validation problem's PAR10 under it.
struct Validated {
    strategy: Strategy,
    presolving: Presolving,
}

struct BestSteps {
    candidate: StepSet,
    validated: Validated,
}

#[derive(Default)]
struct StepSearch {
    tried: Vec<Vec<usize>>,
    best: Option<BestSteps>,
}

impl Validated {
    fn gain_over(&self, other: &Self) -> Gain {
        Gain::between(&other.presolving.par10s, &self.presolving.par10s)
    }
}

/// The usual choice, unless some other is clearly better.
fn usual_or_better(usual: Validated, others: impl IntoIterator<Item = Validated>) -> Validated {
    let sure_gain = |other: &Validated| other.gain_over(&usual).at_least(AMONG_SEVERAL);
    let better = others.into_iter().filter(|other| sure_gain(other) > 0.0);
    better.max_by(|a, b| sure_gain(a).total_cmp(&sure_gain(b))).unwrap_or(usual)
}

impl<'a> Validation<'a> {
    pub fn new(
        training: &'a SolverRuns,
        graph: &'a StepGraph,
        cores: usize,
        seed: u64,
        control: &'a Control,
    ) -> Self {
        let mut rows = training.solvable_rows();
        // Only a feature step can solve these, which speaks for that step.
        rows.extend(
            (0..training.problem_count()).filter(|&row| training.step_solves.row(row).contains(&true)),
        );
        rows.sort_unstable();
        rows.dedup();
        Self {
            rows: thinned(&rows, MOST_VALIDATED).collect(),
            scale: training.time_scale(),
            step_costs: training.mean_step_costs(),
            training,
            graph,
            cores,
            seed,
            control,
        }
    }

    pub fn allocator(&self, strategy: Strategy, presolvers: &[Slot]) -> Allocator {
        let mut already_run = vec![0.0; self.training.algorithm_count()];
        presolvers.iter().for_each(|slot| already_run[slot.algorithm] = slot.time);
        Allocator {
            strategy,
            cores: self.cores,
            lengths: self.scale.lengths,
            least_gain: LEAST_GAIN * self.scale.gap,
            already_run,
            eligible: Eligible::all(),
        }
    }

    /// A static schedule knows no features, so it takes only solvers that apply everywhere, if there are any.
    pub fn static_allocator(&self, strategy: Strategy) -> Allocator {
        self.allocator(strategy, &[]).limited_to(self.universal_solvers().unwrap_or_default())
    }

    fn universal_solvers(&self) -> Option<Eligible> {
        Eligible::from_flags(self.training.applies_everywhere.iter().copied())
    }

    pub fn grow_forest(&self, rows: &[usize], steps: &[usize], trees: usize) -> Result<Forest> {
        let features = self.graph.usable_features(steps);
        let data = ForestData { training: self.training, scale: self.scale, rows, features: &features };
        Forest::grow(&data, trees, self.seed, self.control)
    }

    pub fn choose(&self) -> Result<Design> {
        let usual = self.validate_static(STRATEGIES[0]);
        let fixed = usual_or_better(usual, STRATEGIES[1..].iter().map(|&other| self.validate_static(other)));
        let static_design = Design { presolvers: Vec::new(), steps: None, strategy: fixed.strategy };
        let runs_all_at_once = self.cores >= self.training.algorithm_count()
            && !self.training.applies_everywhere.contains(&false);
        if self.rows.len() < FEWEST_PROBLEMS || runs_all_at_once {
            return Ok(static_design);
        }
        let Some(BestSteps { candidate, validated: usual }) = self.best_steps()? else {
            return Ok(static_design);
        };
        let others = STRATEGIES[1..].iter().map(|&other| self.validate(&candidate, other));
        let chosen = usual_or_better(usual, others);
        // Features that tell solvers apart get the benefit of the doubt. Others must win outright.
        let margin = if self.foretells_the_faster(&candidate) { -CLEARLY } else { SURELY };
        if self.universal_solvers().is_none() || chosen.gain_over(&fixed).at_least(margin) > 0.0 {
            let steps = Some(candidate.steps);
            Ok(Design { presolvers: chosen.presolving.slots, steps, strategy: chosen.strategy })
        } else {
            Ok(static_design)
        }
    }

    /// The best of the sets by cost, after each dear step has been tried in or out of it.
    fn best_steps(&self) -> Result<Option<BestSteps>> {
        let costs = &self.step_costs;
        let stage = self.control.stage("choosing feature steps", 0);
        let mut search = StepSearch::default();
        for steps in self.graph.candidates(costs, NEGLIGIBLE_COST * self.scale.gap) {
            self.consider(&mut search, steps, 0.0)?;
            stage.advance(1)?;
        }
        for step in self.dearest_steps() {
            let kept = search.best.as_ref().map(|best| best.candidate.steps.clone()).unwrap_or_default();
            if kept.contains(&step) {
                self.consider(&mut search, self.graph.without(&kept, step, costs), 0.0)?;
            } else {
                self.consider(&mut search, self.graph.with(&kept, step, costs), CLEARLY)?;
            }
            stage.advance(1)?;
        }
        Ok(search.best)
    }

    /// Takes these steps if they gain more than some standard errors.
    fn consider(&self, search: &mut StepSearch, steps: Vec<usize>, standard_errors: f32) -> Result<()> {
        if search.tried.contains(&steps) || self.graph.usable_features(&steps).is_empty() {
            return Ok(());
        }
        search.tried.push(steps.clone());
        let candidate = self.candidate(steps)?;
        let validated = self.validate(&candidate, STRATEGIES[0]);
        let beats = |best: &BestSteps| validated.gain_over(&best.validated).at_least(standard_errors) > 0.0;
        if search.best.as_ref().is_none_or(beats) {
            search.best = Some(BestSteps { candidate, validated });
        }
        Ok(())
    }

    fn dearest_steps(&self) -> Vec<usize> {
        let costs = &self.step_costs;
        let mut dear: Vec<usize> = (0..costs.len()).collect();
        dear.retain(|&step| costs[step] > NEGLIGIBLE_COST * self.scale.gap);
        dear.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
        dear.truncate(MOST_RECONSIDERED);
        dear
    }

    fn candidate(&self, steps: Vec<usize>) -> Result<StepSet> {
        let training = self.training;
        let unsolved = Unsolved::after(training, &[], 0.0, &steps);
        let forest = self.grow_forest(&unsolved.rows, &steps, VALIDATION_TREES)?;
        let neighbors =
            |&row: &usize| forest.neighbors(training.features.row(row), Some(training.groups[row]));
        Ok(StepSet { neighbors: self.rows.iter().par_map(1, neighbors), steps, unsolved })
    }

    fn validate(&self, candidate: &StepSet, strategy: Strategy) -> Validated {
        let training = self.training;
        let allocator = self.allocator(strategy, &[]);
        let plan = |(&row, found): (&usize, &Vec<Weighted>)| {
            let around =
                candidate.unsolved.around(found, |other| training.groups[other] != training.groups[row]);
            PlannedProblem {
                runtimes: training.runtimes.row(row),
                features: training.compute_features(row, &candidate.steps),
                cores: allocator.allocate(&around.neighbors, around.available),
            }
        };
        let problems: Vec<PlannedProblem<'_>> = self.rows.iter().zip(&candidate.neighbors).par_map(1, plan);
        Validated {
            strategy,
            presolving: presolve::choose(&problems, &training.applies_everywhere, self.scale),
        }
    }

    fn validate_static(&self, strategy: Strategy) -> Validated {
        let training = self.training;
        let all = Unsolved::after(training, &[], 0.0, &[]);
        let allocator = self.static_allocator(strategy);
        let fold_of = |row: usize| training.groups[row] % STATIC_FOLDS;
        let plan_without = |fold: u32| {
            let others: Vec<usize> = all.rows.iter().copied().filter(|&row| fold_of(row) != fold).collect();
            allocator.allocate(&all.evenly(&others).neighbors, 1.0)
        };
        let plans: Vec<Vec<Vec<Slot>>> = (0..STATIC_FOLDS).par_map(1, plan_without);
        let par10 = |&row: &usize| {
            Spread::Narrow.run_within(&plans[fold_of(row) as usize], training.runtimes.row(row), 1.0).par10()
        };
        let par10s = self.rows.iter().map(par10).collect();
        Validated { strategy, presolving: Presolving { slots: Vec::new(), par10s } }
    }

    /// Whether a problem's neighbours favour the solvers that it does. Far less noisy than PAR10.
    fn foretells_the_faster(&self, candidate: &StepSet) -> bool {
        let targets = self.training.targets(Comparison::RelativeLogTime, self.scale);
        let usual = |algorithm: usize| {
            mean(candidate.unsolved.rows.iter().map(|&row| f64::from(targets.row(row)[algorithm]))) as f32
        };
        let usual: Vec<f32> = (0..self.training.algorithm_count()).map(usual).collect();
        let covariance = |first: usize, second: usize| -> f32 {
            let cells = targets.row(first).iter().zip(targets.row(second)).zip(&usual);
            cells.map(|((first, second), usual)| (first - usual) * (second - usual)).sum()
        };
        let agreement = |(&row, found): (&usize, &Vec<Weighted>)| {
            found.iter().map(|neighbor| neighbor.weight * covariance(row, neighbor.row as usize)).sum()
        };
        Gain::of(self.rows.iter().zip(&candidate.neighbors).map(agreement)).at_least(SURELY) > 0.0
    }
}
