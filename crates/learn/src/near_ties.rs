//! Ranks that are continuous in the values.
//!
//! A plain rank jumps when a tie is broken, however slightly: a millionth of a price, taken from scores of 0 and 1,
//! would order every problem by price. So costs that nearly tie share their ranks, as those that tie do.

/// A difference below this share of the usual one is negligible.
pub(super) const NEGLIGIBLE: f64 = 0.002;

/// Each rank averaged with those of like costs: fully within `resolution(cost)`, and not at all from twice that.
///
/// A cell whose cost or rank is unknown keeps its rank.
pub(super) fn shared_ranks(costs: &[f64], ranks: &[f64], resolution: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut order: Vec<usize> =
        (0..costs.len()).filter(|&cell| !costs[cell].is_nan() && !ranks[cell].is_nan()).collect();
    order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
    let mut running_totals = vec![0.0];
    for (position, &cell) in order.iter().enumerate() {
        running_totals.push(running_totals[position] + ranks[cell]);
    }
    let mut shared = ranks.to_vec();
    for &cell in &order {
        let cost = costs[cell];
        let resolution = resolution(cost);
        let within = |reach: f64| {
            let start = order.partition_point(|&other| cost - costs[other] > reach);
            start..order.partition_point(|&other| costs[other] - cost <= reach)
        };
        let tied = within(resolution);
        let near = within(2.0 * resolution);
        let mut total = running_totals[tied.end] - running_totals[tied.start];
        let mut count = tied.len() as f64;
        for &other in order[near.start..tied.start].iter().chain(&order[tied.end..near.end]) {
            let weight = 2.0 - (costs[other] - cost).abs() / resolution;
            total += weight * ranks[other];
            count += weight;
        }
        shared[cell] = total / count;
    }
    shared
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rank_moves_steadily_from_a_tie_to_a_win() {
        let first_rank = |lead: f64| shared_ranks(&[-lead, 0.0, 9.0], &[1.0, 2.0, 3.0], |_| 1.0)[0];
        assert_eq!([1e-9, 1.0, 1.5, 2.0, 5.0].map(first_rank), [1.5, 1.5, 4.0 / 3.0, 1.0, 1.0]);
    }
}
