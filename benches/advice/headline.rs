//! `auto` and `next` on held-out problems, beside scikit-learn on the same features and splits.

use std::collections::BTreeMap;

use whichalgo::Measure::{CalibrationError, GapClosed, HammingLoss, Regret, RegretAt5, RegretAt10, Spearman};
use whichalgo::{Database, Measure, Method, Protocol, Snapshot};

use crate::data::{Peers, evaluate, scenario, tables, value};
use crate::{Outcome, mean};

const SCENARIOS: [&str; 12] = [
    "ASP-POTASSCO",
    "BNSL-2016",
    "CPMP-2015",
    "CSP-2010",
    "MAXSAT-PMS-2016",
    "MAXSAT12-PMS",
    "MIP-2016",
    "OPENML-WEKA-2017",
    "QBF-2011",
    "SAT11-HAND",
    "SAT11-INDU",
    "SAT15-INDU",
];
/// No seed from here on was used to develop the methods.
const FIRST_SEED: u64 = 1001;

/// One store's figures, one of each per seed.
struct Contest {
    ours: Vec<whichalgo::Evaluation>,
    peers: Vec<BTreeMap<String, f64>>,
}

impl Contest {
    fn hold(
        store: &Snapshot,
        method: whichalgo::Strategy,
        protocol: Protocol,
        task: &str,
        seeds: [u64; 2],
    ) -> Outcome<Self> {
        let peers = Peers::new(store)?;
        let [own, peer] = seeds.map(|count| FIRST_SEED..FIRST_SEED + count);
        let run_peers = || {
            let figures =
                peer.map(|seed| peers.evaluate(task, protocol, seed).map_err(|error| error.to_string()));
            figures.collect::<Result<_, _>>()
        };
        std::thread::scope(|scope| {
            let peers = scope.spawn(run_peers);
            let ours = own.map(|seed| evaluate(store, method, protocol, seed)).collect::<Outcome<_>>()?;
            Ok(Self { ours, peers: peers.join().map_err(|_| "the peers' thread panicked")?? })
        })
    }

    fn peer(&self, measure: Measure) -> f64 {
        mean(self.peers.iter().map(|figures| figures[measure.name()]))
    }
}

/// Prints the mean over the contests, with the least and the greatest of its values by seed.
fn row(data: &str, contests: &[&Contest], measure: Measure, peer: &str) {
    let figure = |score: usize, seed: usize| {
        mean(contests.iter().map(|contest| value(&contest.ours[seed].scores[score], measure)))
    };
    let by_seed = |score: usize| (0..contests[0].ours.len()).map(move |seed| figure(score, seed));
    let least = by_seed(1).fold(f64::NAN, f64::min);
    let greatest = by_seed(1).fold(f64::NAN, f64::max);
    let theirs = mean(contests.iter().map(|contest| contest.peer(measure)));
    let ours = mean(by_seed(1));
    let baseline = mean(by_seed(0));
    println!(
        "| {data} | {measure} | {ours:.4} | {least:.4} to {greatest:.4} | {baseline:.4} | {theirs:.4} | {peer} |"
    );
}

pub fn run(seeds: u64, peer_seeds: u64) -> Outcome {
    const FOREST: &str = "random forest on values";
    const EXTRA: &str = "extra trees on ranks";
    let seeds = [seeds, peer_seeds];
    println!("Means over {} seeds; the peers' over {}.\n", seeds[0], seeds[1]);
    println!(
        "| Data | Measure | Ours | By seed | Baseline | Peer | The peer |\n|---|---|--:|--:|--:|--:|---|"
    );
    let weka = Database::builtin("weka13")?.snapshot()?;
    let name = format!("weka13, {} features", weka.feature_names().len());
    let weka = Contest::hold(&weka, Method::Auto.into(), Protocol::GroupKfold, "labels", seeds)?;
    for measure in [HammingLoss, Spearman, Regret, CalibrationError] {
        row(&name, &[&weka], measure, "extra trees");
    }
    let oboe =
        Contest::hold(&tables("oboe")?, whichalgo::Strategy::Next, Protocol::Folds, "portfolio", seeds)?;
    for measure in [RegretAt5, RegretAt10] {
        row("oboe", &[&oboe], measure, "greedy portfolio");
    }
    let mut contests = Vec::new();
    for name in SCENARIOS {
        let contest =
            Contest::hold(&scenario(name)?, Method::Auto.into(), Protocol::Folds, "selectors", seeds)?;
        row(name, &[&contest], GapClosed, FOREST);
        row(name, &[&contest], Spearman, EXTRA);
        contests.push((name, contest));
    }
    let without = |left_out: &str| -> Vec<&Contest> {
        contests.iter().filter(|(name, _)| *name != left_out).map(|(_, contest)| contest).collect()
    };
    row("ASlib, all twelve", &without(""), GapClosed, FOREST);
    row("ASlib without MIP-2016", &without("MIP-2016"), GapClosed, FOREST);
    row("ASlib, all twelve", &without(""), Spearman, EXTRA);
    Ok(())
}
