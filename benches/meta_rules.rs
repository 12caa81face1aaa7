//! The experiments of Sun and Pfahringer (2014). Needs `../shared`.
//!
//! `cargo bench --bench meta_rules -- accuracy` gives their Table 1, and `-- time` their Table 2 and Figure 3.

use std::collections::BTreeSet;
use std::path::Path;

use cpu_time::ProcessTime;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use whichalgo::MetaRules::{HmrBkm, HmrHc, Pmr};
use whichalgo::{
    Database, Evaluation, Experiment, Inputs, Measure, MetaRules, Method, Options, Problem, Protocol,
    ReadOptions, Result, Run, Score, Snapshot, Table,
};

const KINDS: [MetaRules; 4] = [MetaRules::None, HmrHc, HmrBkm, Pmr];
/// Oboe has two features, so the errors of this many configurations serve as further ones.
const LANDMARKERS: usize = 30;
const SIZES: [usize; 7] = [20, 40, 70, 100, 110, 150, 189];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wants = |part: &str| asked.is_empty() || asked.iter().any(|argument| argument == part);
    assert!(wants("time") || wants("accuracy"), "choose `time` or `accuracy`");
    if wants("time") {
        time()?;
    }
    if wants("accuracy") {
        accuracy()?;
    }
    Ok(())
}

/// A store of this many of oboe's configurations. A seeded shuffle chooses them and the landmarkers.
fn oboe(size: usize) -> Result<Snapshot> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/oboe");
    let results = Table::read(folder.join("results.parquet"), &ReadOptions::new())?;
    let problems = results.texts("problem")?;
    let algorithms = results.texts("algorithm")?;
    let mut names: Vec<&String> = algorithms.iter().collect::<BTreeSet<_>>().into_iter().collect();
    names.shuffle(&mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0));
    let landmarkers = &names[..LANDMARKERS];
    let ranked = &names[LANDMARKERS..][..size];
    let database = Database::in_memory()?;
    database.write(|tx| {
        tx.add_inputs(&Inputs::new().features(folder.join("features.csv")))?;
        for ((problem, algorithm), error) in
            problems.iter().zip(&algorithms).zip(results.numbers("balanced_error")?)
        {
            if landmarkers.contains(&algorithm) {
                tx.add_problem(&Problem::new(problem).feature(algorithm, error))?;
            } else if ranked.contains(&algorithm) {
                tx.add_run(&Run::new(problem, algorithm).metric("balanced_error", error))?;
            }
        }
        Ok(())
    })?;
    database.snapshot()
}

fn time() -> Result<()> {
    println!("CPU seconds to learn the rules from all 418 problems; the least of 5 runs, or 2 for pmr\n");
    println!("| Algorithms | hmr-hc | hmr-bkm | pmr |\n|--:|--:|--:|--:|");
    let mut times = Vec::new();
    for size in SIZES {
        let snapshot = oboe(size)?;
        let seconds = |kind: MetaRules| {
            (0..if kind == Pmr { 2 } else { 5 }).try_fold(f64::INFINITY, |least, _| {
                let start = ProcessTime::now();
                snapshot
                    .rules(&whichalgo::RuleOptions::new().meta_rules(kind))
                    .map(|_| least.min(start.elapsed().as_secs_f64()))
            })
        };
        let row = [seconds(HmrHc)?, seconds(HmrBkm)?, seconds(Pmr)?];
        println!("| {size} | {:.3} | {:.3} | {:.2} |", row[0], row[1], row[2]);
        times.push(row);
    }
    let [hc, bkm, pmr] = [0, 1, 2].map(|kind| exponent(times.iter().map(|row| row[kind])));
    println!("| Fitted exponent | {hc:.2} | {bkm:.2} | {pmr:.2} |\n");
    Ok(())
}

/// The least-squares slope of log time over log size: 1 is linear, 2 quadratic.
fn exponent(seconds: impl Iterator<Item = f64>) -> f64 {
    let logs = SIZES.map(|size| (size as f64).ln());
    let centred = logs.map(|log| log - logs.iter().sum::<f64>() / logs.len() as f64);
    centred.iter().zip(seconds).map(|(x, seconds)| x * seconds.ln()).sum::<f64>()
        / centred.iter().map(|x| x * x).sum::<f64>()
}

fn accuracy() -> Result<()> {
    let stores = [
        ("weka13", Database::builtin("weka13")?.snapshot()?),
        ("oboe 70", oboe(70)?),
        ("oboe 110", oboe(110)?),
    ];
    for protocol in [Protocol::Holdout, Protocol::GroupKfold] {
        println!(
            "Spearman under {protocol}, ± over the splits. • is better than without rules and ○ worse, at 0.05"
        );
        println!("after Holm's correction; in brackets, only before it.\n");
        println!(
            "| Method | Store | baseline | none | hmr-hc | hmr-bkm | pmr |\n|---|---|--:|---|---|---|---|"
        );
        let experiment =
            Experiment::new().methods([Method::Art, Method::Knn]).meta_rules(KINDS).protocol(protocol);
        for (name, snapshot) in &stores {
            print_rows(name, &snapshot.evaluate(&experiment, &Options::new())?)?;
        }
        println!();
    }
    Ok(())
}

fn print_rows(store: &str, evaluation: &Evaluation) -> Result<()> {
    let tests = evaluation.compare(&[Measure::Spearman])?;
    let pairs: Vec<(String, String)> =
        tests.texts("method")?.into_iter().zip(tests.texts("against")?).collect();
    let corrected = tests.numbers("p_value")?;
    let uncorrected = tests.numbers("p_uncorrected")?;
    let spearman = |score: &Score| score.get(Measure::Spearman).expect("the stores have ranks");
    for scores in evaluation.scores[1..].chunks(KINDS.len()) {
        let method = scores[0].method;
        let cell = |score: &Score| {
            let pair = (method.to_string(), format!("{method}+{}", score.meta_rules));
            let sign = if spearman(score).value > spearman(&scores[0]).value { "•" } else { "○" };
            let mark = match pairs.iter().position(|tested| *tested == pair) {
                Some(row) if corrected[row] < 0.05 => format!(" {sign}"),
                Some(row) if uncorrected[row] < 0.05 => format!(" ({sign})"),
                _ => String::new(),
            };
            format!("{:.3} ± {:.3}{mark}", spearman(score).value, spearman(score).spread.unwrap_or(f64::NAN))
        };
        let cells: Vec<String> = scores.iter().map(cell).collect();
        println!(
            "| {method} | {store} | {:.3} | {} |",
            spearman(&evaluation.scores[0]).value,
            cells.join(" | ")
        );
    }
    Ok(())
}
