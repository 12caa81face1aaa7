//! Each algorithm's distance from the best on each stored problem, with a cautious guess where it never ran.

use whichalgo_core::stats::summary::mean;

use crate::sparse::Sparse;

/// The guess for a missing cell is its algorithm's usual regret times its problem's spread. Guesses are never
/// stored, so the cost follows the runs.
#[derive(Debug)]
pub(super) struct Regrets {
    /// In a common unit, with the problems of widest spread toned down so that they do not decide alone.
    known: Sparse<f32>,
    /// By algorithm, in spreads of the problem.
    usual: Vec<f64>,
    /// By problem: its mean regret, in the unit of `known`.
    spreads: Vec<f64>,
    /// By problem: its greatest regret, guesses included.
    pub worst: Vec<f32>,
}

impl Regrets {
    pub fn new(costs: &Sparse<f64>) -> Self {
        let best: Vec<f64> =
            costs.rows().map(|row| row.cells().iter().copied().fold(f64::NAN, f64::min)).collect();
        let regrets = costs.map(|row, _, cost| cost - best[row]);
        let spreads: Vec<f64> =
            regrets.rows().map(|row| mean(row.cells().iter().copied()).max(0.0)).collect();
        let unit = mean(spreads.iter().copied()).max(f64::MIN_POSITIVE);
        let in_common_unit = |row: usize, regret: f64| regret / unit / (spreads[row] / unit + 0.3).sqrt();

        let in_spreads =
            regrets.map(|row, _, regret| if spreads[row] > 0.0 { regret / spreads[row] } else { 1.0 });
        // A prior count of one run of average regret keeps a lucky run from looking like a habit.
        let cautious_mean = |cells: Vec<f64>| (cells.iter().sum::<f64>() + 1.0) / (cells.len() + 1) as f64;
        let mut table = Self {
            known: regrets.map(|row, _, regret| in_common_unit(row, regret) as f32),
            usual: in_spreads.by_column().into_iter().map(cautious_mean).collect(),
            spreads: (0..spreads.len()).map(|row| in_common_unit(row, spreads[row])).collect(),
            worst: Vec::new(),
        };
        table.worst = table.worst_by_problem();
        table
    }

    pub fn get(&self, row: usize, algorithm: usize) -> f32 {
        self.known
            .row(row)
            .get(algorithm)
            .unwrap_or_else(|| (self.usual[algorithm] * self.spreads[row]) as f32)
    }

    pub fn bytes(&self) -> usize {
        self.known.bytes() + size_of_val(&*self.usual)
    }

    /// For each algorithm, by how much it would lower the regrets `reached`, summed over the weighted problems.
    pub fn gains(&self, reached: &[f32], weights: &[f32]) -> Vec<f32> {
        let mut gains = vec![0.0; self.usual.len()];
        for (row, regrets) in self.known.rows().enumerate() {
            for (algorithm, regret) in regrets.entries() {
                gains[algorithm] += weights[row] * (reached[row] - regret).max(0.0);
            }
        }
        if self.known.sparsity() > 1.0 {
            for (gain, guessed) in gains.iter_mut().zip(self.guessed_gains(reached, weights)) {
                *gain += guessed as f32;
            }
        }
        gains
    }

    /// The gains on the missing cells: those of guessing every cell, less those of the cells that are known.
    fn guessed_gains(&self, reached: &[f32], weights: &[f32]) -> Vec<f64> {
        // A guess gains on the problems whose break-even lies above the algorithm's usual regret.
        let break_even = |row: usize| f64::from(reached[row]) / self.spreads[row];
        let has_guesses = |&row: &usize| !self.known.row(row).is_complete() && self.spreads[row] > 0.0;
        let mut rows: Vec<usize> = (0..reached.len()).filter(has_guesses).collect();
        rows.sort_by(|&a, &b| break_even(b).total_cmp(&break_even(a)));

        let mut reached_sums = vec![0.0];
        let mut spread_sums = vec![0.0];
        let mut on_known_cells = vec![0.0; self.usual.len()];
        for (position, &row) in rows.iter().enumerate() {
            let weighted_reached = f64::from(weights[row]) * f64::from(reached[row]);
            let weighted_spread = f64::from(weights[row]) * self.spreads[row];
            reached_sums.push(reached_sums[position] + weighted_reached);
            spread_sums.push(spread_sums[position] + weighted_spread);
            for (algorithm, _) in self.known.row(row).entries() {
                on_known_cells[algorithm] +=
                    (weighted_reached - self.usual[algorithm] * weighted_spread).max(0.0);
            }
        }
        let gain = |(&usual, on_known_cells): (&f64, f64)| {
            let gaining = rows.partition_point(|&row| break_even(row) > usual);
            let gain = reached_sums[gaining] - usual * spread_sums[gaining] - on_known_cells;
            // What the subtraction leaves of nothing must not break ties.
            if gain > 1e-12 * reached_sums[gaining] { gain } else { 0.0 }
        };
        self.usual.iter().zip(on_known_cells).map(gain).collect()
    }

    fn worst_by_problem(&self) -> Vec<f32> {
        let mut worst_first: Vec<usize> = (0..self.usual.len()).collect();
        worst_first.sort_by(|&a, &b| self.usual[b].total_cmp(&self.usual[a]));
        let worst_of = |row: usize| {
            let known = self.known.row(row);
            let worst_missing = worst_first.iter().find(|&&algorithm| known.get(algorithm).is_none());
            let worst_guess = worst_missing.map_or(0.0, |&algorithm| self.get(row, algorithm));
            known.cells().iter().copied().fold(worst_guess, f32::max)
        };
        (0..self.known.row_count()).map(worst_of).collect()
    }
}
