//! The weight at which the mean cost of the picks keeps within a bound.

use super::{Prospects, are_alike};

/// New problems are another sample, so the mean must lie this many standard errors below the bound.
const STANDARD_ERRORS: f64 = 2.0;

/// The mean cost of the picks on a sample of problems, as the weight rises.
#[derive(Debug)]
pub struct CostCurve {
    steps: Vec<Step>,
    /// The mean cost where every pick is the cheapest.
    pub least_cost: f64,
}

#[derive(Debug)]
struct Step {
    weight: f64,
    /// The mean cost is unlikely to be higher than this. It never rises from one step to the next.
    ceiling: f64,
}

/// One problem's pick becomes cheaper.
struct Saving {
    weight: f64,
    from: f64,
    to: f64,
}

impl CostCurve {
    pub fn new(problems: &[Prospects]) -> Self {
        let mut dearest = Vec::new();
        let mut savings = Vec::new();
        for problem in problems {
            let switches = problem.switches();
            dearest.extend(switches.first().map(|first| problem.costs[first.algorithm]));
            for pair in switches.windows(2) {
                let [from, to] = [0, 1].map(|side| problem.costs[pair[side].algorithm]);
                savings.push(Saving { weight: pair[1].weight, from, to });
            }
        }
        savings.sort_by(|a, b| a.weight.total_cmp(&b.weight));

        let count = dearest.len() as f64;
        let mut sum: f64 = dearest.iter().sum();
        let mut squares: f64 = dearest.iter().map(|cost| cost * cost).sum();
        let upper_end = |sum: f64, squares: f64| {
            let variance = (squares / count - (sum / count).powi(2)).max(0.0);
            sum / count + STANDARD_ERRORS * (variance / count).sqrt()
        };
        let mut ceiling = upper_end(sum, squares).min(dearest.iter().copied().fold(f64::NAN, f64::max));
        let mut steps = vec![Step { weight: 0.0, ceiling }];
        let mut at_once = savings.chunk_by(|a, b| are_alike(a.weight, b.weight)).peekable();
        while let Some(savings) = at_once.next() {
            for Saving { from, to, .. } in savings {
                sum += to - from;
                squares += to * to - from * from;
            }
            ceiling = ceiling.min(upper_end(sum, squares));
            // Between two switches, rounding cannot undo either.
            let own = savings[0].weight;
            let weight = own.midpoint(at_once.peek().map_or(2.0 * own, |next| next[0].weight));
            steps.push(Step { weight, ceiling });
        }
        Self { steps, least_cost: sum / count }
    }

    /// The lowest weight that keeps within a mean cost. Nothing where even the cheapest picks cost more.
    pub fn weight_for(&self, max_cost: f64) -> Option<f64> {
        let bound = max_cost + 1e-9 * max_cost.abs();
        let step = self.steps.get(self.steps.partition_point(|step| step.ceiling > bound));
        step.map(|step| step.weight).or((self.least_cost <= bound).then_some(f64::INFINITY))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.steps)
    }
}
