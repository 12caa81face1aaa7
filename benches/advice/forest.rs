//! `art` against scikit-learn's multi-output random forest on ranks: time on one thread, and accuracy.

use cpu_time::ProcessTime;
use whichalgo::{Measure, Method, Options, Protocol, SelectorOptions, Snapshot};

use crate::Outcome;
use crate::data::{Peers, evaluate, scenario, tables, value};

/// The least CPU seconds of three fits. An earlier one has read the store.
fn fit_seconds(store: &Snapshot) -> Outcome<f64> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut least = f64::INFINITY;
    for seed in 0..4 {
        let start = ProcessTime::now();
        pool.install(|| {
            store.selector(&SelectorOptions::new(), &Options::new().method(Method::Art).seed(seed))
        })?;
        if seed > 0 {
            least = least.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}

pub fn run() -> Outcome {
    let weka = tables("weka13")?;
    println!("| Data | art, CPU ms | scikit-learn | Ratio |\n|---|--:|--:|--:|");
    let others = [
        ("ASP-POTASSCO", scenario("ASP-POTASSCO")?),
        ("GRAPHS-2015", scenario("GRAPHS-2015")?),
        ("oboe", tables("oboe")?),
    ];
    for (name, store) in
        [("weka13", &weka)].into_iter().chain(others.iter().map(|(name, store)| (*name, store)))
    {
        let ours = fit_seconds(store)?;
        let theirs = Peers::new(store)?.run("time", 0)?["seconds"];
        println!("| {name} | {:.1} | {:.0} | {:.1} |", 1e3 * ours, 1e3 * theirs, theirs / ours);
    }
    let ours =
        value(&evaluate(&weka, Method::Art.into(), Protocol::Holdout, 0)?.scores[1], Measure::Spearman);
    let theirs = Peers::new(&weka)?.evaluate("ranker", Protocol::Holdout, 0)?["spearman"];
    println!("\nSpearman on weka13 under holdout: art {ours:.4}, scikit-learn {theirs:.4}");
    Ok(())
}
