//! One cost-sensitive forest per pair of algorithms (Xu, Hutter, Hoos and Leyton-Brown 2012).

use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{Notice, notice};
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::{Random, seeded};
use whichalgo_core::stats::ranks::round_for_ranking;

use crate::forest::{Bins, Cut, Shape, Tree, TreeSpec, add_gains, bootstrap};
use crate::tie_breaks::TieBreaks;
use crate::{Learner, Prediction, Settings, TrainingSet};

const TREES: usize = 50;
const FEWEST_TREES: usize = 3;
/// Forests shrink so that their trees together are grown on about this many rows, which bounds memory.
const ROW_BUDGET: usize = 25_000_000;
const MOST_ALGORITHMS: usize = 500;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pairwise {
    bins: Bins,
    algorithms: usize,
    forests: Vec<PairForest>,
    importances: Option<Vec<f64>>,
    /// Set where the forests had to shrink.
    reduced_size: Option<ForestSize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ForestSize {
    trees: usize,
    rows_per_tree: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct PairForest {
    pair: [usize; 2],
    /// With each leaf's lead of the first algorithm, from -1 to 1. Empty where the two always tied.
    trees: Vec<(Tree, Vec<f32>)>,
}

/// What the forests of all pairs are grown from.
struct PairData {
    codes: Matrix<u16>,
    /// One row per algorithm; lower is better.
    costs: Matrix,
    /// What values were multiplied by to make the costs.
    cost_factor: f64,
    tie_breaks: Option<TieBreaks>,
    size: ForestSize,
}

impl Learner for Pairwise {
    fn fit(training: &TrainingSet, settings: &Settings, control: &Control) -> Result<Self> {
        let algorithms = training.algorithm_count();
        if algorithms > MOST_ALGORITHMS {
            bail!(
                [Count: algorithms],
                "pairwise grows a forest per pair and takes at most {MOST_ALGORITHMS} algorithms, not \
                 {algorithms}; use auto or art, or ask about fewer algorithms"
            );
        }
        let pairs: Vec<[usize; 2]> =
            (0..algorithms).flat_map(|second| (0..second).map(move |first| [first, second])).collect();
        let ranked = training.ranked_rows();
        let rows_per_pair = ROW_BUDGET / pairs.len().max(1);
        let affordable_trees = (rows_per_pair / ranked.len().max(1)).clamp(FEWEST_TREES, TREES);
        let size = ForestSize {
            trees: settings.trees.unwrap_or(affordable_trees),
            rows_per_tree: ranked.len().min(rows_per_pair / FEWEST_TREES),
        };
        let is_reduced =
            (settings.trees.is_none() && size.trees < TREES) || size.rows_per_tree < ranked.len();
        if is_reduced {
            control.warn_slow(format!("pairwise grows {}; auto is faster", counted(pairs.len(), "forest")));
        }

        let (bins, codes) = Bins::fit(&training.features.select_rows(&ranked), &training.categories);
        let cost_factor = training.cost_factor();
        let costs = costs_by_algorithm(training, &ranked, cost_factor);
        let data = PairData { codes, costs, cost_factor, tie_breaks: TieBreaks::of(training, &ranked), size };
        let stage = control.stage("growing a forest per pair", pairs.len());
        let grow = |(number, &pair)| {
            let forest = data.grow(pair, &mut seeded(settings.seed, number as u64));
            stage.advance(1).map(|()| forest)
        };
        let grown = pairs.iter().enumerate().try_par_map(1, grow)?;

        let mut gains = vec![0.0; data.codes.row_count()];
        let mut forests = Vec::new();
        for (forest, forest_gains) in grown.into_iter().flatten() {
            add_gains(&mut gains, &forest_gains);
            forests.push(forest);
        }
        let importances = bins.shares(&gains, training.features.column_count());
        Ok(Self { bins, algorithms, forests, importances, reduced_size: is_reduced.then_some(size) })
    }

    /// An algorithm that met only some of the others has its votes scaled up to all of them.
    fn predict(&self, features: &[f64]) -> Prediction {
        let codes = self.bins.encode(features);
        let mut votes = vec![0.0; self.algorithms];
        let mut met = vec![0.0; self.algorithms];
        for PairForest { pair: [first, second], trees } in &self.forests {
            let lead: f32 = trees.iter().map(|(tree, leads)| leads[tree.leaf(&codes)]).sum();
            let vote = if lead == 0.0 { 0.5 } else { f64::from(lead > 0.0) };
            votes[*first] += vote;
            votes[*second] += 1.0 - vote;
            met[*first] += 1.0;
            met[*second] += 1.0;
        }
        let others = (self.algorithms - 1) as f64;
        Prediction::highest_first(votes.iter().zip(met).map(|(votes, met)| votes * others / met).collect())
    }

    fn notices(&self) -> Vec<Notice> {
        let Some(size) = self.reduced_size else { return Vec::new() };
        vec![notice!(
            Sampled,
            "to bound its memory, pairwise gives each of {} {} on {}",
            counted(self.algorithms * (self.algorithms - 1) / 2, "pair"),
            counted(size.trees, "tree"),
            counted(size.rows_per_tree, "problem"),
        )]
    }

    fn importances(&self) -> Option<Vec<f64>> {
        self.importances.clone()
    }
}

fn costs_by_algorithm(training: &TrainingSet, rows: &[usize], cost_factor: f64) -> Matrix {
    let mut costs = Matrix::filled(training.algorithm_count(), rows.len(), f64::NAN);
    for (position, &row) in rows.iter().enumerate() {
        for (algorithm, value) in training.values.row(row).known() {
            costs.row_mut(algorithm)[position] = round_for_ranking(cost_factor * value);
        }
    }
    costs
}

impl PairData {
    /// The pair's forest and its gains, or nothing where the two never ran on the same problem.
    fn grow(&self, pair: [usize; 2], random: &mut Random) -> Option<(PairForest, Vec<f64>)> {
        let [first, second] = pair.map(|algorithm| self.costs.row(algorithm));
        let leads: Vec<f64> = first.iter().zip(second).map(|(first, second)| second - first).collect();
        let largest = leads.iter().map(|lead| lead.abs()).filter(|lead| lead.is_finite()).reduce(f64::max)?;
        let weights: Vec<f32> =
            leads.iter().map(|lead| (lead.abs() / largest).clamp(0.0, 1.0) as f32).collect();
        let winners = Matrix::new(leads.len(), 1, leads.iter().map(|lead| lead.signum() as f32).collect());
        let decided = self.decided_rows(pair, &weights);
        let shape = Shape {
            cut: Cut::Random,
            tries: self.codes.row_count().isqrt() + 1,
            leaf_rows: 2,
            steady: false,
        };
        let spec = TreeSpec { codes: &self.codes, targets: &winners, weights: Some(&weights), shape };

        let mut trees = Vec::new();
        let mut gains = vec![0.0; self.codes.row_count()];
        let tree_count = if decided.is_empty() { 0 } else { self.size.trees };
        for _ in 0..tree_count {
            let rows = bootstrap(&decided, decided.len().min(self.size.rows_per_tree), random);
            let grown = spec.grow(rows, random);
            add_gains(&mut gains, &grown.gains);
            let leaf_leads = grown.leaves.iter().map(|rows| weighted_mean(rows, winners.cells(), &weights));
            trees.push((grown.tree, leaf_leads.collect()));
        }
        Some((PairForest { pair, trees }, gains))
    }

    /// The rows on which one of the pair won. Tie-breaks count only where it never differs by more, since a leaf of
    /// them would vote as firmly as any other.
    fn decided_rows(&self, pair: [usize; 2], weights: &[f32]) -> Vec<u32> {
        let mut rows: Vec<u32> =
            (0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect();
        let Some(tie_breaks) = &self.tie_breaks else { return rows };
        let is_real_win = |&row: &u32| {
            let [first, second] =
                pair.map(|algorithm| self.costs.row(algorithm)[row as usize] / self.cost_factor);
            !tie_breaks.is_one(first, second)
        };
        if rows.iter().any(is_real_win) {
            rows.retain(is_real_win);
        }
        rows
    }
}

fn weighted_mean(rows: &[u32], values: &[f32], weights: &[f32]) -> f32 {
    let sum: f32 = rows.iter().map(|&row| weights[row as usize] * values[row as usize]).sum();
    sum / rows.iter().map(|&row| weights[row as usize]).sum::<f32>()
}
