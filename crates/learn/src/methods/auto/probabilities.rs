//! Keeps probabilities near 0 and 1 honest.
//!
//! A mean of labels is 0 wherever no similar problem was a surprise, and a least-squares fit hardly minds the few
//! surprises that follow. So each tail is raised to the share of surprises on held-out groups.

use serde::{Deserialize, Serialize};

/// The upper ends of the bins of a tail. A blend can go below 0.
const EDGES: [f64; 6] = [-0.03, 0.005, 0.02, 0.05, 0.1, 0.2];
/// From here on, a probability stays as it is.
const END_OF_TAIL: f64 = 0.3;
/// The prediction itself counts for this many held-out answers in its bin.
const ANSWERS_OF_PRIOR: f64 = 20.0;

/// A held-out probability, and the label that followed: 0 or 1.
#[derive(Clone, Copy)]
pub(super) struct Labelled {
    pub probability: f64,
    pub label: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tails {
    low: Tail,
    high: Tail,
}

impl Tails {
    pub fn fit(answers: &[Labelled]) -> Self {
        let mirror = |one: &Labelled| Labelled { probability: 1.0 - one.probability, label: 1.0 - one.label };
        Self { low: Tail::fit(answers.iter().copied()), high: Tail::fit(answers.iter().map(mirror)) }
    }

    pub fn calibrated(&self, probability: f64) -> f64 {
        if probability > 1.0 - END_OF_TAIL {
            1.0 - self.high.raised(1.0 - probability)
        } else {
            self.low.raised(probability)
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Knot {
    predicted: f64,
    observed: f64,
}

/// A rising line through its knots.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Tail(Vec<Knot>);

impl Tail {
    fn fit(answers: impl Iterator<Item = Labelled>) -> Self {
        let mut bins = vec![Vec::new(); EDGES.len() + 1];
        for answer in answers {
            bins[EDGES.partition_point(|&edge| edge < answer.probability)].push(answer);
        }
        let mut knots = Vec::new();
        let mut observed = 0.0f64;
        for bin in bins[..EDGES.len()].iter().filter(|bin| !bin.is_empty()) {
            let count = bin.len() as f64;
            let predicted = bin.iter().map(|answer| answer.probability).sum::<f64>() / count;
            let hits: f64 = bin.iter().map(|answer| answer.label).sum();
            let share = (hits + ANSWERS_OF_PRIOR * predicted.max(0.0)) / (count + ANSWERS_OF_PRIOR);
            observed = observed.max(share).min(END_OF_TAIL);
            knots.push(Knot { predicted, observed: observed.max(predicted) });
        }
        knots.push(Knot { predicted: END_OF_TAIL, observed: END_OF_TAIL });
        Self(if knots.len() > 1 { knots } else { Vec::new() })
    }

    fn raised(&self, probability: f64) -> f64 {
        let next = self.0.partition_point(|knot| knot.predicted <= probability);
        let Some(after) = self.0.get(next).filter(|_| !probability.is_nan()) else { return probability };
        let Some(before) = self.0[..next].last() else {
            // Nothing so low was held out, so it keeps the first knot's surplus.
            return probability.max(0.0) + after.observed - after.predicted.max(0.0);
        };
        let fraction = (probability - before.predicted) / (after.predicted - before.predicted);
        before.observed + fraction * (after.observed - before.observed)
    }
}
