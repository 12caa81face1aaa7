//! Rank correlations, in time n log n.

use std::cmp::Ordering;

/// Both are NaN where the truth all ties, and 0 where the prediction does.
#[derive(Clone, Copy, Debug)]
pub struct Correlations {
    pub spearman: f64,
    /// Tau-b.
    pub kendall: f64,
}

/// A value's place among the known ones. Equal values have equal places.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    below: usize,
    above: usize,
}

impl Place {
    /// Twice the distance of its average rank from the middle.
    fn centred(self) -> f64 {
        self.below as f64 - self.above as f64
    }
}

/// On the cells that both know.
pub fn correlations(truth: &[f64], predicted: &[f64]) -> Correlations {
    let known: Vec<usize> =
        (0..truth.len()).filter(|&at| !truth[at].is_nan() && !predicted[at].is_nan()).collect();
    let truth = places(truth, &known);
    let predicted = places(predicted, &known);
    let product = |a: &[Place], b: &[Place]| a.iter().zip(b).map(|(a, b)| a.centred() * b.centred()).sum();
    let untied_pairs = |places: &[Place]| places.iter().map(|place| place.below as f64).sum();
    Correlations {
        spearman: normalised(
            product(&truth, &predicted),
            product(&truth, &truth),
            product(&predicted, &predicted),
        ),
        kendall: normalised(concordance(&truth, &predicted), untied_pairs(&truth), untied_pairs(&predicted)),
    }
}

fn normalised(both: f64, truth: f64, predicted: f64) -> f64 {
    if truth == 0.0 {
        f64::NAN
    } else if predicted == 0.0 {
        0.0
    } else {
        both / (truth * predicted).sqrt()
    }
}

fn places(values: &[f64], known: &[usize]) -> Vec<Place> {
    let value = |cell: &usize| values[known[*cell]];
    let mut order: Vec<usize> = (0..known.len()).collect();
    order.sort_unstable_by(|a, b| value(a).partial_cmp(&value(b)).unwrap_or(Ordering::Equal));
    let mut places = vec![Place::default(); known.len()];
    let mut below = 0;
    for tied in order.chunk_by(|a, b| value(a) == value(b)) {
        let place = Place { below, above: known.len() - below - tied.len() };
        tied.iter().for_each(|&cell| places[cell] = place);
        below += tied.len();
    }
    places
}

/// Concordant pairs less discordant ones. Each cell is set against those that are truly lower.
fn concordance(truth: &[Place], predicted: &[Place]) -> f64 {
    let mut order: Vec<usize> = (0..truth.len()).collect();
    order.sort_unstable_by_key(|&cell| truth[cell].below);
    let mut lower = PrefixCounts(vec![0; truth.len() + 1]);
    let mut balance = 0;
    for tied in order.chunk_by(|&a, &b| truth[a] == truth[b]) {
        for &cell in tied {
            let concordant = lower.before(predicted[cell].below);
            let discordant = truth[cell].below - lower.before(predicted[cell].below + 1);
            balance += concordant as i64 - discordant as i64;
        }
        tied.iter().for_each(|&cell| lower.add(predicted[cell].below));
    }
    balance as f64
}

/// A Fenwick tree.
struct PrefixCounts(Vec<usize>);

impl PrefixCounts {
    fn add(&mut self, position: usize) {
        let mut node = position + 1;
        while let Some(count) = self.0.get_mut(node) {
            *count += 1;
            node += node & node.wrapping_neg();
        }
    }

    /// How many were added at lower positions.
    fn before(&self, position: usize) -> usize {
        let mut count = 0;
        let mut node = position;
        while node > 0 {
            count += self.0[node];
            node &= node - 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn correlations_equal_scipy() {
        // The example of scipy.stats.kendalltau, and scipy.stats.spearmanr on the same numbers.
        let found = correlations(&[12.0, 2.0, 1.0, 12.0, 2.0, 3.0], &[1.0, 4.0, 7.0, 1.0, 0.0, f64::NAN]);
        assert!((found.kendall + 0.47140452079103173).abs() < 1e-12);
        assert!((found.spearman + 0.5407380704358752).abs() < 1e-12);
    }

    #[test]
    fn ties_leave_out_the_truth_and_zero_the_prediction() {
        let of_tied_truth = correlations(&[1.5, 1.5], &[1.0, 2.0]);
        assert!(of_tied_truth.spearman.is_nan() && of_tied_truth.kendall.is_nan());
        let of_tied_prediction = correlations(&[1.0, 2.0], &[1.5, 1.5]);
        assert_eq!([of_tied_prediction.spearman, of_tied_prediction.kendall], [0.0; 2]);
    }
}
