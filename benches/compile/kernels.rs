//! Slowdowns on GPU kernels, on the supplied folds.

use whichalgo::{Database, FeatureValue, Method, Options, Problem, Run, Selector, SelectorOptions, Snapshot};

use crate::Outcome;
use crate::workloads::kernels::{KernelProblem, KernelSet, SETS, Value};

const FOLDS: std::ops::RangeInclusive<u32> = 1..=5;
/// `tree` is what `compile` writes.
const METHODS: [Method; 3] = [Method::Baseline, Method::Tree, Method::Auto];

#[derive(Clone, Copy, Default)]
struct Score {
    log_slowdowns: f64,
    /// Picks without `among` that did not run on their problem.
    inapplicable: f64,
}

pub fn run() -> Outcome {
    println!("Geometric-mean slowdown among the kernels that ran, and inapplicable picks without `among`\n");
    println!(
        "| Data | One fixed order | Compiled, at most 64 leaves | `auto` | Inapplicable, compiled | Inapplicable, `auto` |\n\
         |---|--:|--:|--:|--:|--:|"
    );
    let mut mean_excess = [0.0; METHODS.len()];
    for name in SETS {
        let set = KernelSet::read(name)?;
        let scores = cross_validate(&set)?;
        let count = set.problems.len() as f64;
        let slowdowns = scores.map(|score| (score.log_slowdowns / count).exp());
        for (mean, slowdown) in mean_excess.iter_mut().zip(slowdowns) {
            *mean += 100.0 * (slowdown - 1.0) / SETS.len() as f64;
        }
        let [fixed, tree, auto] = slowdowns;
        let [_, of_tree, of_auto] = scores.map(|score| 100.0 * score.inapplicable / count);
        println!("| {name} | {fixed:.4} | {tree:.4} | {auto:.4} | {of_tree:.2}% | {of_auto:.2}% |");
    }
    let [fixed, tree, auto] = mean_excess;
    println!("| mean excess | {fixed:.2}% | {tree:.2}% | {auto:.2}% | | |\n");
    Ok(())
}

fn cross_validate(set: &KernelSet) -> Outcome<[Score; METHODS.len()]> {
    let settings = SelectorOptions::new().features(&set.feature_names).large_model(true);
    let mut scores = [Score::default(); METHODS.len()];
    for fold in FOLDS {
        let (held_out, training): (Vec<_>, Vec<_>) =
            set.problems.iter().partition(|problem| problem.fold == fold);
        let snapshot = store(&set.feature_names, &training)?;
        for (score, method) in scores.iter_mut().zip(METHODS) {
            let selector = snapshot.selector(&settings, &Options::new().method(method))?;
            held_out.iter().try_for_each(|problem| score.add(&selector, problem))?;
        }
    }
    Ok(scores)
}

impl Score {
    fn add(&mut self, selector: &Selector, problem: &KernelProblem) -> Outcome {
        let features = features(problem);
        let pick = selector.pick_among(&features, &Vec::from_iter(problem.seconds.keys()))?.algorithm;
        self.log_slowdowns += problem.slowdown(pick).ok_or("a pick was not among those offered")?.ln();
        self.inapplicable +=
            f64::from(!problem.seconds.contains_key(selector.pick_with(&features)?.algorithm));
        Ok(())
    }
}

fn features(problem: &KernelProblem) -> Vec<FeatureValue<'_>> {
    let values = problem.features.iter().map(|value| match value {
        Value::Number(number) => FeatureValue::Number(*number),
        Value::Category(text) => FeatureValue::Category(text),
    });
    values.collect()
}

fn store(feature_names: &[String], problems: &[&KernelProblem]) -> Outcome<Snapshot> {
    let database = Database::in_memory()?;
    database.write(|transaction| {
        for problem in problems {
            let named = feature_names.iter().map(String::as_str).zip(features(problem));
            transaction.add_problem(&Problem::new(&problem.name).group(&problem.group).features(named))?;
            for (kernel, &seconds) in &problem.seconds {
                transaction.add_run(&Run::new(&problem.name, kernel).runtime(seconds))?;
            }
        }
        Ok(())
    })?;
    Ok(database.snapshot()?)
}
