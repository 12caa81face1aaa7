//! Replays ASlib scenarios as a service would meet them: each request is a new problem with one run.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::{
    Database, Method, Options, Problem, Run, Selector, SelectorOptions, StoreTable, Transaction,
};

use crate::data::scenario;
use crate::{Outcome, mean};

const SCENARIOS: [&str; 3] = ["SAT11-HAND", "CPMP-2015", "MIP-2016"];
const REQUESTS_PER_INSTANCE: usize = 50;
/// The exploring service makes a new selector after each of these batches of requests.
const BATCHES: [usize; 3] = [1000, 1000, 2000];
const EXPLORE: f64 = 0.3;

struct Instance {
    fold: f64,
    features: Vec<f64>,
    /// PAR10, by solver.
    seconds: Vec<f64>,
}

struct Replay {
    features: Vec<String>,
    solvers: Vec<String>,
    instances: Vec<Instance>,
}

impl Replay {
    fn read(name: &str) -> Outcome<Self> {
        let store = scenario(name)?;
        let options = Options::new();
        let table = |table| store.export(table, &options)?.to_table();
        let owned = |names: Vec<&str>| -> Vec<String> { names.into_iter().map(Into::into).collect() };
        let features = owned(store.feature_names());
        let solvers = owned(store.algorithms());
        let feature_table = table(StoreTable::Features)?;
        let columns =
            features.iter().map(|name| feature_table.numbers(name)).collect::<Result<Vec<_>, _>>()?;
        let folds = table(StoreTable::Problems)?.numbers("fold")?;
        let values = table(StoreTable::Summary)?.numbers("value")?;
        assert_eq!((values.len(), feature_table.row_count()), (folds.len() * solvers.len(), folds.len()));
        let instance = |(row, seconds): (usize, &[f64])| Instance {
            fold: folds[row],
            features: columns.iter().map(|column| column[row]).collect(),
            seconds: seconds.to_vec(),
        };
        let instances = values.chunks(solvers.len()).enumerate().map(instance).collect();
        Ok(Self { features, solvers, instances })
    }

    fn record(
        &self,
        transaction: &mut Transaction<'_>,
        name: &str,
        instance: &Instance,
        solvers: impl IntoIterator<Item = usize>,
    ) -> whichalgo::Result<()> {
        let features = self.features.iter().map(String::as_str).zip(instance.features.iter().copied());
        transaction.add_problem(&Problem::new(name).features(features))?;
        solvers.into_iter().try_for_each(|solver| {
            transaction.add_run(&Run::new(name, &self.solvers[solver]).runtime(instance.seconds[solver]))
        })
    }

    fn add_results(&self, database: &Database, training: &[&Instance]) -> Outcome {
        database.write(|transaction| {
            training.iter().enumerate().try_for_each(|(number, instance)| {
                self.record(transaction, &format!("instance-{number}"), instance, 0..self.solvers.len())
            })
        })?;
        Ok(())
    }

    fn add_requests(&self, database: &Database, batch: usize, requests: &[(&Instance, usize)]) -> Outcome {
        database.write(|transaction| {
            requests.iter().enumerate().try_for_each(|(number, &(instance, solver))| {
                self.record(transaction, &format!("request-{batch}-{number}"), instance, [solver])
            })
        })?;
        Ok(())
    }

    fn selector(&self, database: &Database, method: Method, explore: f64) -> Outcome<Selector> {
        let settings =
            SelectorOptions::new().features(&self.features).candidates(&self.solvers).explore(explore);
        Ok(database.snapshot()?.selector(&settings, &Options::new().method(method))?)
    }

    fn pick(&self, selector: &Selector, instance: &Instance) -> Outcome<usize> {
        let choice = selector.pick(&instance.features)?;
        Ok(self.solvers.iter().position(|solver| solver == choice.algorithm).ok_or("an unknown solver")?)
    }

    fn regret(&self, database: &Database, method: Method, test: &[&Instance]) -> Outcome<f64> {
        let selector = self.selector(database, method, 0.0)?;
        test.iter().map(|instance| Ok(instance.regret(self.pick(&selector, instance)?))).sum()
    }

    /// A store that began empty, and holds the outcomes of an exploring selector's own choices.
    fn serve(&self, training: &[&Instance], random: &mut Random) -> Outcome<Database> {
        let database = Database::in_memory()?;
        for (batch, size) in BATCHES.into_iter().enumerate() {
            let selector = self.selector(&database, Method::Auto, EXPLORE)?;
            let request = |_| {
                let instance = training[random.random_range(0..training.len())];
                Ok((instance, self.pick(&selector, instance)?))
            };
            self.add_requests(&database, batch, &(0..size).map(request).collect::<Outcome<Vec<_>>>()?)?;
        }
        Ok(database)
    }

    /// Total regrets on one fold: each method's without requests, each one's with them, `auto`'s from
    /// requests alone, the exploring selector's, and last the single best's.
    fn play(&self, fold: u32, methods: &[Method]) -> Outcome<Vec<f64>> {
        let (test, training): (Vec<_>, Vec<_>) =
            self.instances.iter().partition(|instance| instance.fold == f64::from(fold));
        let mut random = Random::seed_from_u64(fold.into());
        let repeated =
            training.iter().flat_map(|&instance| std::iter::repeat_n(instance, REQUESTS_PER_INSTANCE));
        let requests: Vec<_> =
            repeated.map(|instance| (instance, random.random_range(0..self.solvers.len()))).collect();
        let both = Database::in_memory()?;
        let alone = Database::in_memory()?;
        let mut regrets = Vec::new();
        self.add_results(&both, &training)?;
        for with_requests in [false, true] {
            if with_requests {
                self.add_requests(&both, 0, &requests)?;
            }
            for &method in methods {
                regrets.push(self.regret(&both, method, &test)?);
            }
        }
        self.add_requests(&alone, 0, &requests)?;
        regrets.push(self.regret(&alone, Method::Auto, &test)?);
        regrets.push(self.regret(&self.serve(&training, &mut random)?, Method::Auto, &test)?);

        let cost = |solver: usize| mean(training.iter().map(|instance| instance.seconds[solver]));
        let single_best =
            (0..self.solvers.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).ok_or("no solver")?;
        regrets.push(test.iter().map(|instance| instance.regret(single_best)).sum());
        Ok(regrets)
    }
}

impl Instance {
    fn regret(&self, solver: usize) -> f64 {
        self.seconds[solver] - self.seconds.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

pub fn run() -> Outcome {
    let methods: Vec<Method> = Method::ALL.to_vec();
    println!("| Scenario | Method | Trained on | gap_closed | Change |\n|---|---|---|--:|--:|");
    for name in SCENARIOS {
        let replay = Replay::read(name)?;
        let folds = (1..=10).map(|fold| replay.play(fold, &methods)).collect::<Outcome<Vec<_>>>()?;
        let total = |position: usize| folds.iter().map(|regrets| regrets[position]).sum::<f64>();
        let gap = |position: usize| 1.0 - total(position) / total(2 * methods.len() + 2);
        for (position, method) in methods.iter().enumerate() {
            let before = gap(position);
            let after = gap(methods.len() + position);
            println!("| {name} | {method} | results and requests | {after:.3} | {:+.3} |", after - before);
        }
        println!("| {name} | auto | requests alone | {:.3} | |", gap(2 * methods.len()));
        println!("| {name} | auto | its own choices, from empty | {:.3} | |", gap(2 * methods.len() + 1));
    }
    Ok(())
}
