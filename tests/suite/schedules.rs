//! Solver schedules, scored by a scorer that shares no code with the library.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use whichalgo::{
    Action, Database, Experiment, FeatureStep, Inputs, Measure, Options, Problem, Protocol, Queries,
    ReadOptions, Run, ScheduleOptions, Scheduler, Snapshot, Table, Transaction,
};

use crate::support::shared;

const CUTOFF: f64 = 100.0;

/// A run or a feature step on one instance.
#[derive(Clone, Copy)]
struct Effort {
    seconds: f64,
    solves: bool,
}

#[derive(Clone, Default)]
struct Instance {
    features: Vec<(&'static str, f64)>,
    runs: BTreeMap<String, Effort>,
    steps: BTreeMap<String, Effort>,
}

#[derive(Clone)]
pub struct Benchmark {
    cutoff: f64,
    instances: BTreeMap<String, Instance>,
}

fn run(seconds: f64) -> Effort {
    Effort { seconds: seconds.min(CUTOFF), solves: seconds < CUTOFF }
}

fn step(seconds: f64) -> Effort {
    Effort { seconds, solves: false }
}

impl Benchmark {
    /// Three solvers, of which the feature `kind` tells the one that finishes, in 40 to 70 s. The step `probe`
    /// gives it for `probe_cost`, and requires `parse`. The step `dear` gives noise for 45 s.
    pub fn planted(count: usize, probe_cost: f64) -> Self {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(7);
        let mut instances = BTreeMap::new();
        for number in 0..count {
            let kind = number % 3;
            let mut instance = Instance {
                features: vec![("size", random.random()), ("kind", kind as f64), ("noise", random.random())],
                ..Instance::default()
            };
            for (solver, name) in ["a", "b", "c"].into_iter().enumerate() {
                let seconds = if solver == kind { random.random_range(40.0..70.0) } else { CUTOFF };
                instance.runs.insert(name.into(), run(seconds));
            }
            for (name, seconds) in [("parse", 0.1), ("probe", probe_cost), ("dear", 45.0)] {
                instance.steps.insert(name.into(), step(seconds));
            }
            instances.insert(format!("i{number:03}"), instance);
        }
        Self { cutoff: CUTOFF, instances }
    }

    fn changed(mut self, change: impl Fn(usize, &mut Instance)) -> Self {
        self.instances.values_mut().enumerate().for_each(|(number, instance)| change(number, instance));
        self
    }

    fn write(&self, tx: &mut Transaction<'_>) -> whichalgo::Result<()> {
        tx.add_feature_step(&FeatureStep::new("parse").provides(["size"]))?;
        tx.add_feature_step(&FeatureStep::new("probe").requires(["parse"]).provides(["kind"]))?;
        tx.add_feature_step(&FeatureStep::new("dear").provides(["noise"]))?;
        for ((name, instance), number) in self.instances.iter().zip(0..) {
            let mut problem = Problem::new(name).fold(number % 2).features(instance.features.clone());
            for (step, effort) in &instance.steps {
                let status = if effort.solves { "presolved" } else { "ok" };
                problem = problem.step_cost(step, effort.seconds).step_status(step, status);
            }
            tx.add_problem(&problem)?;
            for (solver, effort) in &instance.runs {
                let run = Run::new(name, solver).runtime(effort.seconds).cutoff(self.cutoff);
                tx.add_run(&if effort.solves { run } else { run.status("failed") })?;
            }
        }
        Ok(())
    }

    pub fn store(&self) -> Snapshot {
        let database = Database::in_memory().unwrap();
        database.write(|tx| self.write(tx)).unwrap();
        database.snapshot().unwrap()
    }

    fn scheduler(&self, settings: ScheduleOptions) -> Scheduler {
        self.store().scheduler(&settings, &Options::new().trees(40)).unwrap()
    }

    fn queries(&self) -> Queries {
        let mut queries = Queries::new(["size", "kind", "noise"]).unwrap();
        for (name, instance) in &self.instances {
            let values: Vec<f64> = instance.features.iter().map(|&(_, value)| value).collect();
            queries.push(name, &values).unwrap();
        }
        queries
    }

    /// The mean PAR10 of a table of plans, by the rules of the 2017 Open Algorithm Selection Challenge.
    fn score(&self, plans: &Table) -> f64 {
        let [problems, actions, names] = ["problem", "action", "name"].map(|name| plans.texts(name).unwrap());
        let [steps, limits] = ["step", "seconds"].map(|name| plans.numbers(name).unwrap());
        let mut scores = BTreeMap::new();
        let mut clock = 0.0;
        for row in 0..plans.row_count() {
            let instance = &self.instances[&problems[row]];
            let efforts = if actions[row] == "features" { &instance.steps } else { &instance.runs };
            let effort = efforts[&names[row]];
            let limit = if limits[row].is_nan() { f64::INFINITY } else { limits[row] };
            clock = if steps[row] == 1.0 { 0.0 } else { clock } + effort.seconds.min(limit);
            let score = scores.entry(&problems[row]).or_insert(10.0 * self.cutoff);
            if effort.solves && effort.seconds <= limit && clock <= self.cutoff {
                *score = clock.min(*score);
            }
        }
        assert_eq!(scores.len(), self.instances.len());
        scores.values().sum::<f64>() / scores.len() as f64
    }
}

fn opening(scheduler: &Scheduler) -> Vec<String> {
    scheduler.opening().iter().map(|step| format!("{} {}", step.action, step.name)).collect()
}

/// The library's figure for its held-out plans, which the scorer must repeat.
fn checked_gap(benchmark: &Benchmark, store: &Snapshot, experiment: Experiment) -> f64 {
    let experiment =
        experiment.methods([whichalgo::Strategy::Schedule]).protocol(Protocol::Folds).keep_predictions(true);
    let evaluation = store.evaluate(&experiment, &Options::new().trees(40)).unwrap();
    let figure = |measure| evaluation.scores[1].get(measure).unwrap().value;
    let scored = benchmark.score(&evaluation.predictions());
    assert!(
        (figure(Measure::Value) / scored - 1.0).abs() < 1e-9,
        "{} is not {scored}",
        figure(Measure::Value)
    );
    let gap =
        (figure(Measure::SingleBest) - scored) / (figure(Measure::SingleBest) - figure(Measure::VirtualBest));
    assert!((figure(Measure::GapClosed) - gap).abs() < 1e-9);
    gap
}

#[test]
fn only_the_steps_that_pay_are_computed() {
    let benchmark = Benchmark::planted(60, 5.0);
    let scheduler = benchmark.scheduler(ScheduleOptions::new());
    assert_eq!(opening(&scheduler), ["features parse", "features probe"]);
    assert_eq!(scheduler.feature_names(), ["kind", "size"]);
    let plans = scheduler.to_table(Some(&benchmark.queries())).unwrap();
    assert_eq!(plans.column_names(), ["problem", "step", "action", "name", "seconds"]);
    assert!(benchmark.score(&plans) < 70.0);
    assert_eq!(scheduler.to_table(None).unwrap().texts("name").unwrap(), ["parse", "probe"]);
    assert!(scheduler.rest(&[f64::NAN; 2]).unwrap().last().unwrap().seconds.is_none());
}

#[test]
fn held_out_plans_score_as_the_challenge_says() {
    // Some instances are solved by a feature step, and on some a solver crashes early.
    let benchmark = Benchmark::planted(60, 5.0).changed(|number, instance| {
        instance.steps.get_mut("probe").unwrap().solves = number % 7 == 0;
        if number % 5 == 0 {
            instance.runs.insert("a".into(), Effort { seconds: 3.0, solves: false });
        }
    });
    let store = benchmark.store();
    assert!(checked_gap(&benchmark, &store, Experiment::new()) > 0.8);
    assert!(checked_gap(&benchmark, &store, Experiment::new().cores(2)) > 0.8);
}

#[test]
fn a_fast_solver_runs_before_dear_features() {
    let benchmark = Benchmark::planted(90, 20.0).changed(|number, instance| {
        instance.runs.insert("quick".into(), run(if number % 2 == 0 { 0.2 } else { CUTOFF }));
    });
    assert_eq!(opening(&benchmark.scheduler(ScheduleOptions::new()))[..2], ["run quick", "features parse"]);
}

#[test]
fn useless_or_unaffordable_features_give_a_static_schedule() {
    let quick = |benchmark: Benchmark| {
        benchmark.changed(|_, instance| {
            instance.runs.values_mut().filter(|run| run.solves).for_each(|run| run.seconds /= 2.5);
        })
    };
    let useless = quick(Benchmark::planted(60, 0.0)).changed(|_, instance| instance.features[1].1 = 0.0);
    for benchmark in [useless, quick(Benchmark::planted(60, 90.0))] {
        let scheduler = benchmark.scheduler(ScheduleOptions::new());
        assert!(scheduler.is_static() && scheduler.notices().iter().any(|notice| notice.contains("static")));
        // Each solver needs at most 28 s, so thirds of the cutoff solve everything.
        assert!(benchmark.score(&scheduler.to_table(Some(&benchmark.queries())).unwrap()) < CUTOFF);
    }
}

#[test]
fn each_core_gets_its_own_solvers() {
    let benchmark = Benchmark::planted(30, 5.0);
    let scheduler = benchmark.scheduler(ScheduleOptions::new().cores(4));
    let plans = scheduler.to_table(None).unwrap();
    assert_eq!(plans.numbers("core").unwrap(), [1.0, 2.0, 3.0]);
    assert!(
        scheduler.rest(&[]).unwrap().iter().all(|step| step.action == Action::Run && step.seconds.is_none())
    );
}

/// `slow` solves everything in 80 s. `fast` needs 10 s, but most of its runs were ended after 1 s.
#[test]
fn a_stopped_run_is_a_lower_bound() {
    let first_run = |status: &str| {
        let database = Database::in_memory().unwrap();
        let add = |tx: &mut Transaction<'_>, number: usize| {
            let name = number.to_string();
            let fast = Run::new(&name, "fast").cutoff(CUTOFF);
            tx.add_run(&if number.is_multiple_of(10) {
                fast.runtime(10.0)
            } else {
                fast.runtime(1.0).status(status)
            })?;
            tx.add_run(&Run::new(&name, "slow").runtime(80.0).cutoff(CUTOFF))
        };
        database.write(|tx| (0..40).try_for_each(|number| add(tx, number))).unwrap();
        let scheduler = database.snapshot().unwrap().scheduler(&ScheduleOptions::new(), &Options::new());
        scheduler.unwrap().rest(&[]).unwrap().remove(0).name
    };
    assert_eq!([first_run("stopped"), first_run("crash")], ["fast", "slow"]);
}

#[test]
fn what_is_missing_is_named() {
    let refusal = |run: for<'a> fn(Run<'a>) -> Run<'a>, settings: ScheduleOptions| {
        let database = Database::in_memory().unwrap();
        database
            .write(|tx| ["a", "b"].iter().try_for_each(|name| tx.add_run(&run(Run::new("p", name)))))
            .unwrap();
        let scheduler = database.snapshot().unwrap().scheduler(&settings, &Options::new());
        scheduler.err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert!(refusal(|run| run.metric("accuracy", 0.5), ScheduleOptions::new()).contains("no runtime"));
    assert!(refusal(|run| run.runtime(2.0), ScheduleOptions::new()).contains("needs a cutoff"));
    assert!(refusal(|run| run.runtime(2.0), ScheduleOptions::new().cutoff(1.0)).contains("finished within"));
    assert_eq!(refusal(|run| run.runtime(2.0), ScheduleOptions::new().cutoff(5.0)), "");
}

#[test]
fn a_held_out_plan_knows_nothing_of_its_instance() {
    let plans_of_fold_0 = |benchmark: Benchmark| {
        let experiment = Experiment::new().methods([whichalgo::Strategy::Schedule]).protocol(Protocol::Folds);
        let evaluation =
            benchmark.store().evaluate(&experiment.keep_predictions(true), &Options::new().trees(20));
        let text = crate::inputs::csv_text(&evaluation.unwrap().predictions());
        text.lines().take_while(|line| !line.starts_with("i001")).map(String::from).collect::<Vec<_>>()
    };
    let honest = Benchmark::planted(40, 5.0);
    let changed = honest.clone().changed(|number, instance| {
        if number % 2 == 0 {
            instance.runs.values_mut().for_each(|effort| *effort = run(1.0));
            instance.steps.values_mut().for_each(|effort| effort.seconds = 0.0);
        }
    });
    assert_eq!(plans_of_fold_0(honest), plans_of_fold_0(changed));
}

/// It has feature costs, steps that require others, presolved instances and unknown costs.
#[test]
#[ignore = "needs ../shared"]
fn plans_on_sat11_indu_score_as_its_own_files_say() {
    let folder = shared("data/aslib/SAT11-INDU");
    let read = |name: &str| Table::read(folder.join(name), &ReadOptions::new()).unwrap();
    let mut benchmark = Benchmark { cutoff: 5000.0, instances: BTreeMap::new() };
    let runs = read("algorithm_runs.arff");
    let [names, solvers, statuses] =
        ["instance_id", "algorithm", "runstatus"].map(|name| runs.texts(name).unwrap());
    for (row, seconds) in runs.numbers("runtime").unwrap().into_iter().enumerate() {
        let instance = benchmark.instances.entry(names[row].clone()).or_default();
        instance.runs.insert(solvers[row].clone(), Effort { seconds, solves: statuses[row] == "ok" });
    }
    let costs = read("feature_costs.arff");
    let statuses = read("feature_runstatus.arff");
    for step in &costs.column_names()[2..] {
        let names = statuses.texts("instance_id").unwrap();
        let status: BTreeMap<String, String> = names.into_iter().zip(statuses.texts(step).unwrap()).collect();
        for (name, cost) in costs.texts("instance_id").unwrap().iter().zip(costs.numbers(step).unwrap()) {
            let effort = Effort { seconds: cost.max(0.0), solves: status[name] == "presolved" };
            benchmark.instances.get_mut(name).unwrap().steps.insert((*step).into(), effort);
        }
    }
    let database = Database::in_memory().unwrap();
    database.write(|tx| tx.add_inputs(&Inputs::new().aslib(&folder))).unwrap();
    assert!(checked_gap(&benchmark, &database.snapshot().unwrap(), Experiment::new()) > 0.0);
}
