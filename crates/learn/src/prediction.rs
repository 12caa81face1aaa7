//! What a learner answers for one problem.

use whichalgo_core::stats::ranks::{average_ranks, position_of_lowest};

use super::Eligible;

/// An algorithm's expected value, in the objective's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// The low end of the range that holds the value four times in five.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

/// One entry per algorithm in every vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The method's own score, shown to the user.
    pub scores: Vec<f64>,
    /// 1 is best and ties are averaged; never NaN.
    pub ranks: Vec<f64>,
    pub probabilities: Option<Vec<f64>>,
    /// `None` for a ranking method, whose set is cut from the ranking afterwards.
    pub recommended: Option<Vec<bool>>,
    pub pick: usize,
    /// What the pick minimises, for a method that does not pick the first of its ranking.
    pub pick_losses: Option<Vec<f64>>,
    pub expected: Option<Vec<Estimate>>,
}

impl Prediction {
    /// Ranks by scores of which the lowest is best, such as mean ranks. NaN comes last.
    pub fn lowest_first(scores: Vec<f64>) -> Self {
        Self::ranked(scores, 1.0)
    }

    /// Ranks by scores of which the highest is best, such as votes. NaN comes last.
    pub fn highest_first(scores: Vec<f64>) -> Self {
        Self::ranked(scores, -1.0)
    }

    /// Recommends what is more likely than not, or else the most probable.
    pub fn from_probabilities(probabilities: Vec<f64>) -> Self {
        let ranked = Self::highest_first(probabilities.clone());
        let mut recommended: Vec<bool> = probabilities.iter().map(|&probability| probability > 0.5).collect();
        recommended[ranked.pick] = true;
        Self { probabilities: Some(probabilities), recommended: Some(recommended), ..ranked }
    }

    fn ranked(scores: Vec<f64>, sign: f64) -> Self {
        let keys: Vec<f64> =
            scores.iter().map(|score| if score.is_nan() { f64::INFINITY } else { sign * score }).collect();
        let ranks = average_ranks(&keys);
        let pick = (0..ranks.len()).min_by(|&a, &b| ranks[a].total_cmp(&ranks[b])).unwrap_or(0);
        Self {
            scores,
            ranks,
            probabilities: None,
            recommended: None,
            pick,
            pick_losses: None,
            expected: None,
        }
    }

    /// Ranks the other algorithms last, and expects nothing of them. The pick moves to the best that is left.
    pub fn limited_to(mut self, eligible: &Eligible) -> Self {
        if eligible.is_all() {
            return self;
        }
        for algorithm in (0..self.ranks.len()).filter(|&algorithm| !eligible.contains(algorithm)) {
            self.exclude(algorithm);
        }
        self.ranks = average_ranks(&self.ranks);
        let loses_pick = !eligible.contains(self.pick);
        if loses_pick {
            let by_loss =
                self.pick_losses.as_ref().and_then(|losses| position_of_lowest(losses.iter().copied()));
            self.pick = by_loss.unwrap_or_else(|| self.order()[0]);
        }
        if let Some(recommended) = &mut self.recommended {
            recommended[self.pick] |= loses_pick || !recommended.contains(&true);
        }
        self
    }

    /// Nothing for an algorithm that was ruled out: should it run after all, it may well be the best.
    pub fn probability(&self, algorithm: usize) -> Option<f64> {
        let probability = self.probabilities.as_ref()?[algorithm];
        let is_ruled_out = probability == 0.0 && self.scores[algorithm].is_nan();
        (!is_ruled_out && !probability.is_nan()).then_some(probability)
    }

    fn exclude(&mut self, algorithm: usize) {
        self.scores[algorithm] = f64::NAN;
        self.ranks[algorithm] = f64::INFINITY;
        if let Some(probabilities) = &mut self.probabilities {
            probabilities[algorithm] = 0.0;
        }
        if let Some(recommended) = &mut self.recommended {
            recommended[algorithm] = false;
        }
        if let Some(losses) = &mut self.pick_losses {
            losses[algorithm] = f64::NAN;
        }
        if let Some(expected) = &mut self.expected {
            expected[algorithm] = Estimate { mean: f64::NAN, low: f64::NAN, high: f64::NAN };
        }
    }

    /// Gives a ranking method its set: the first `size` algorithms.
    pub fn recommend_top(&mut self, size: usize) {
        let mut recommended = vec![false; self.ranks.len()];
        self.order().into_iter().take(size).for_each(|algorithm| recommended[algorithm] = true);
        self.recommended = Some(recommended);
    }

    pub fn recommend_where(&mut self, is_recommended: impl Fn(usize) -> bool) {
        self.recommended = Some((0..self.ranks.len()).map(is_recommended).collect());
    }

    pub fn set_size(&self) -> usize {
        self.recommended.iter().flatten().filter(|&&recommended| recommended).count()
    }

    /// The algorithms, best first; the earlier name among equals.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.ranks.len()).collect();
        order.sort_by(|&a, &b| self.ranks[a].total_cmp(&self.ranks[b]));
        order
    }
}
