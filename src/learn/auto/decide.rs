//! From what is expected of each algorithm to a ranking, a set and a pick.

use super::committee::Outlook;
use super::evidence::{LABEL, LOSS, RANK};
use crate::learn::{Estimate, Prediction};
use crate::stats::ranks::position_of_lowest;
use crate::stats::summary::mean;

/// A tie must raise the expected correlation by this factor, since it tells the user less than an order.
const LEAST_TIE_GAIN: f64 = 1.002;

/// What the decision needs to know of the model.
#[derive(serde::Serialize, serde::Deserialize, Debug)]
pub(super) struct Rules {
    pub uses_features: bool,
    pub cost_sign: f64,
    /// No probability comes nearer than this to 0 or 1.
    pub least_doubt: f64,
}

impl Rules {
    pub fn pick(&self, outlooks: &[Outlook]) -> usize {
        let loss =
            |outlook: &Outlook| if self.uses_features { outlook.marks[LOSS] } else { outlook.costs[0] };
        let best_ranked = || position_of_lowest(outlooks.iter().map(|outlook| outlook.marks[RANK]));
        position_of_lowest(outlooks.iter().map(loss)).or_else(best_ranked).unwrap_or(0)
    }

    pub fn decide(&self, outlooks: &[Outlook]) -> Prediction {
        let marks = |mark: usize| outlooks.iter().map(move |outlook| outlook.marks[mark]);
        let algorithms = outlooks.len() as f64;
        // An algorithm that never ran is unknown, not bad: it takes the middle and is not recommended.
        let or = |mark: f64, unknown: f64| if mark.is_nan() { unknown } else { mark };
        let mut ranks: Vec<f64> = marks(RANK).map(|rank| or(rank, algorithms.midpoint(1.0))).collect();
        let usual = mean(marks(LABEL)).min(0.5);
        let probabilities: Vec<f64> = marks(LABEL)
            .map(|label| or(label, usual).clamp(self.least_doubt, 1.0 - self.least_doubt))
            .collect();

        let mut costs: Vec<f64> = outlooks.iter().map(|outlook| outlook.costs[0]).collect();
        let pick = self.pick(outlooks);
        if self.uses_features {
            tie_the_tail(&mut ranks);
            level_with_pick(&mut costs, pick);
        }
        let mut recommended: Vec<bool> = probabilities.iter().map(|&probability| probability > 0.5).collect();
        recommended[pick] = true;
        Prediction {
            probabilities: Some(probabilities),
            recommended: Some(recommended),
            pick,
            expected: Some(
                outlooks.iter().zip(costs).map(|(outlook, cost)| self.estimate(outlook, cost)).collect(),
            ),
            ..Prediction::lowest_first(ranks)
        }
    }

    /// A rare timeout can put the mean beyond the 90th percentile; the interval then stretches to it.
    fn estimate(&self, outlook: &Outlook, cost: f64) -> Estimate {
        let [mean, first, second] =
            [cost, outlook.costs[1], outlook.costs[2]].map(|cost| self.cost_sign * cost + 0.0);
        Estimate { mean, low: first.min(second).min(mean), high: first.max(second).max(mean) }
    }
}

/// Gives the worst algorithms one expected rank where that raises the expected Spearman correlation, as it
/// does when they are all likely to time out and so to tie.
fn tie_the_tail(ranks: &mut [f64]) {
    let mut order: Vec<usize> = (0..ranks.len()).collect();
    order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
    let count = ranks.len() as f64;
    let centre = mean(ranks.iter().copied());
    // The correlation with the expected ranks, up to a constant, when only the first `ordered` are in order.
    let mut sum = 0.0;
    let mut product = 0.0;
    let mut correlations = Vec::new();
    for (ordered, &algorithm) in (1..ranks.len()).map(|ordered| ordered as f64).zip(&order) {
        sum += ranks[algorithm] - centre;
        product += (ranks[algorithm] - centre) * ordered;
        let tied = count - ordered;
        let squares = (count * count * count - count) - (tied * tied * tied - tied);
        correlations.push((product - sum * (ordered + 1.0).midpoint(count)) / squares.sqrt());
    }
    let Some(best) = position_of_lowest(correlations.iter().map(|correlation| -correlation)) else { return };
    if correlations[best] > LEAST_TIE_GAIN * correlations[correlations.len() - 1] {
        let tail = &order[best + 1..];
        let shared = mean(tail.iter().map(|&algorithm| ranks[algorithm]));
        tail.iter().for_each(|&algorithm| ranks[algorithm] = shared);
    }
}

/// The blend that picks knows more than the forests' mean costs do. Where those put others ahead of the
/// pick, they share one mean with it: the nearest costs, in squared distance, under which the pick is best.
fn level_with_pick(costs: &mut [f64], pick: usize) {
    let mut ahead: Vec<usize> =
        (0..costs.len()).filter(|&algorithm| costs[algorithm] < costs[pick]).collect();
    ahead.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
    let mut level = costs[pick];
    let mut pool = vec![pick];
    for algorithm in ahead {
        if costs[algorithm] < level {
            pool.push(algorithm);
            level += (costs[algorithm] - level) / pool.len() as f64;
        }
    }
    pool.into_iter().for_each(|algorithm| costs[algorithm] = level);
}
