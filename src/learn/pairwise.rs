//! One cost-sensitive forest per pair of algorithms (Xu, Hutter, Hoos and Leyton-Brown 2012).

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::forest::{Bins, Cut, Shape, Task, Tree, add_gains, bootstrap};
use super::{Learner, Prediction, Settings, TrainingSet};
use crate::control::Control;
use crate::error::{Result, bail, counted};
use crate::matrix::Matrix;
use crate::random::{Random, seeded};
use crate::stats::ranks::round_for_ranking;

const TREES: usize = 50;
const FEWEST_TREES: usize = 3;
/// Forests shrink so that their trees together are grown on about this many rows, which bounds memory.
const ROW_BUDGET: usize = 25_000_000;
const MOST_ALGORITHMS: usize = 500;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pairwise {
    bins: Bins,
    algorithms: usize,
    duels: Vec<Duel>,
    importances: Option<Vec<f64>>,
    notices: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Duel {
    first: usize,
    second: usize,
    /// With each leaf's lead of the first algorithm, from -1 to 1. Empty where the two always tied.
    trees: Vec<(Tree, Vec<f32>)>,
}

/// What the forests of all pairs share.
struct Arena {
    codes: Matrix<u16>,
    /// One row per algorithm; lower is better.
    costs: Matrix,
    trees: usize,
    rows_per_tree: usize,
}

impl Learner for Pairwise {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let algorithms = training.algorithm_count();
        let pairs: Vec<(usize, usize)> = match algorithms {
            ..=MOST_ALGORITHMS => (0..algorithms).flat_map(|b| (0..b).map(move |a| (a, b))).collect(),
            _ => bail!(
                "pairwise grows a forest per pair and takes at most {MOST_ALGORITHMS} algorithms, not \
                 {algorithms}; use auto or art, or ask about fewer algorithms"
            ),
        };
        let ranked = training.ranked_rows();
        let (bins, codes) = Bins::fit(&training.features.select_rows(&ranked));
        let rows_per_pair = ROW_BUDGET / pairs.len().max(1);
        let trees =
            settings.trees.unwrap_or((rows_per_pair / ranked.len().max(1)).clamp(FEWEST_TREES, TREES));
        let rows_per_tree = ranked.len().min(rows_per_pair / FEWEST_TREES);
        let arena = Arena { codes, costs: costs_by_algorithm(training, &ranked), trees, rows_per_tree };

        let mut notices = Vec::new();
        if (settings.trees.is_none() && trees < TREES) || rows_per_tree < ranked.len() {
            notices.push(format!(
                "to bound its memory, pairwise gives each of {} {} on {}",
                counted(pairs.len(), "pair"),
                counted(trees, "tree"),
                counted(rows_per_tree, "problem"),
            ));
            control.warn_slow(&format!("pairwise grows {}; auto is faster", counted(pairs.len(), "forest")));
        }
        let stage = control.stage("growing a forest per pair", pairs.len());
        let grow = |(number, &pair)| {
            let duel = arena.duel(pair, &mut seeded(settings.seed, number as u64));
            stage.advance(1).map(|()| duel)
        };
        let grown = pairs.par_iter().enumerate().map(grow).collect::<Result<Vec<_>>>()?;

        let mut gains = vec![0.0; arena.codes.row_count()];
        grown.iter().flatten().for_each(|(_, gained)| add_gains(&mut gains, gained));
        let importances = bins.shares(&gains, training.features.column_count());
        let duels = grown.into_iter().flatten().map(|(duel, _)| duel).collect();
        Ok(Self { bins, algorithms, duels, importances, notices })
    }

    /// An algorithm that met only some of the others has its votes scaled up to all of them.
    fn predict(&self, features: &[f64]) -> Prediction {
        let codes = self.bins.encode(features);
        let mut votes = vec![0.0; self.algorithms];
        let mut met = vec![0.0; self.algorithms];
        for duel in &self.duels {
            let lead: f32 = duel.trees.iter().map(|(tree, leads)| leads[tree.leaf(&codes)]).sum();
            let vote = if lead == 0.0 { 0.5 } else { f64::from(lead > 0.0) };
            votes[duel.first] += vote;
            votes[duel.second] += 1.0 - vote;
            met[duel.first] += 1.0;
            met[duel.second] += 1.0;
        }
        let others = (self.algorithms - 1) as f64;
        Prediction::highest_first(votes.iter().zip(met).map(|(votes, met)| votes * others / met).collect())
    }

    fn notices(&self) -> Vec<String> {
        self.notices.clone()
    }

    fn importances(&self) -> Option<Vec<f64>> {
        self.importances.clone()
    }
}

fn costs_by_algorithm(training: &TrainingSet, rows: &[usize]) -> Matrix {
    let cost =
        |row, algorithm: usize| round_for_ranking(training.cost_sign() * training.values.row(row)[algorithm]);
    let costs = |algorithm| rows.iter().map(|&row| cost(row, algorithm)).collect::<Vec<f64>>();
    Matrix::from_rows(rows.len(), (0..training.algorithm_count()).map(costs))
}

impl Arena {
    /// The pair's forest and its gains, or nothing where the two never ran on the same problem.
    fn duel(&self, (first, second): (usize, usize), random: &mut Random) -> Option<(Duel, Vec<f64>)> {
        let leads: Vec<f64> =
            self.costs.row(first).iter().zip(self.costs.row(second)).map(|(a, b)| b - a).collect();
        let largest = leads.iter().map(|lead| lead.abs()).filter(|lead| lead.is_finite()).reduce(f64::max)?;
        let weights: Vec<f32> =
            leads.iter().map(|lead| (lead.abs() / largest).clamp(0.0, 1.0) as f32).collect();
        let winners = Matrix::new(leads.len(), 1, leads.iter().map(|lead| lead.signum() as f32).collect());
        let decided: Vec<u32> = (0..leads.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        let shape = Shape { cut: Cut::Random, tries: self.codes.row_count().isqrt() + 1, leaf_rows: 2 };
        let task = Task { codes: &self.codes, targets: &winners, weights: Some(&weights), shape };
        let lead_in = |rows: &[u32]| {
            let weight = |&row: &u32| weights[row as usize];
            let lead: f32 = rows.iter().map(|row| weight(row) * winners.cells()[*row as usize]).sum();
            lead / rows.iter().map(weight).sum::<f32>()
        };

        let mut trees = Vec::new();
        let mut gains = vec![0.0; self.codes.row_count()];
        for _ in 0..if decided.is_empty() { 0 } else { self.trees } {
            let grown = task.grow(bootstrap(&decided, decided.len().min(self.rows_per_tree), random), random);
            add_gains(&mut gains, &grown.gains);
            trees.push((grown.tree, grown.leaves.iter().map(lead_in).collect()));
        }
        Some((Duel { first, second, trees }, gains))
    }
}
