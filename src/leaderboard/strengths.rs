//! The Bradley-Terry model: each pair of algorithms plays a game on each problem that both ran on.

use nalgebra::{DMatrix, DVector};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_learn::sparse::Sparse;

use super::pairs::{laplacian, meetings, solver};
use super::resample::{Figure, Resamples};

/// The precision of a weak normal prior, which keeps the strength of an unbeaten algorithm finite.
const PRIOR: f64 = 0.01;
/// Newton's method may overshoot with longer steps.
const LONGEST_STEP: f64 = 2.0;
const MOST_STEPS: usize = 100;
const CONVERGED: f64 = 1e-9;

pub(super) struct Strengths<'a> {
    ranks: &'a Sparse<f64>,
    /// How many games each pair played.
    games: DMatrix<f64>,
    /// By algorithm, a tie counting half.
    wins: DVector<f64>,
    /// A difference of two is the logarithm of the odds of a win. Their mean is 0.
    strengths: DVector<f64>,
}

/// What the model says of each algorithm.
pub(super) struct Ratings {
    pub strength: Figure,
    /// Over all problems and rivals. The model decides the games that were not played.
    pub win_rate: Figure,
}

impl<'a> Strengths<'a> {
    pub fn fit(ranks: &'a Sparse<f64>, control: &Control) -> Result<Self> {
        let mut games = meetings(ranks, |_| 1.0);
        games.fill_diagonal(0.0);
        let mut wins = DVector::zeros(ranks.column_count());
        for row in ranks.rows() {
            row.entries().for_each(|(algorithm, rank)| wins[algorithm] += row.cells().len() as f64 - rank);
        }
        let mut model = Self { ranks, games, wins, strengths: DVector::zeros(ranks.column_count()) };
        for _ in 0..MOST_STEPS {
            control.check()?;
            let chances = model.chances();
            let expected_wins = model.games.component_mul(&chances).row_sum_tr();
            let slope = &model.wins - expected_wins - PRIOR * &model.strengths;
            let step = solver(curvature(&model.games, &chances), PRIOR).solve(&slope);
            let length = step.amax();
            model.strengths += step * (LONGEST_STEP / length).min(1.0);
            if length < CONVERGED {
                break;
            }
        }
        Ok(model)
    }

    pub fn ratings(self, resamples: &Resamples, control: &Control) -> Result<Ratings> {
        let problems = self.ranks.row_count() as f64;
        let all_games = problems * (self.wins.len() - 1) as f64;
        let mut unplayed = self.games.map(|played| problems - played);
        unplayed.fill_diagonal(0.0);
        let chances = self.chances();
        let win_rates = (&self.wins + unplayed.component_mul(&chances).row_sum_tr()) / all_games;

        let solver = solver(curvature(&self.games, &chances), PRIOR);
        let unplayed_curvature = curvature(&unplayed, &chances);
        let mut on_wins = self.surprises(&chances, resamples);
        let mut on_strengths = resamples.no_influences(self.wins.len());
        let stage = control.stage("resampling", on_wins.ncols());
        for (mut on_wins, mut on_strengths) in on_wins.column_iter_mut().zip(on_strengths.column_iter_mut()) {
            let shift = solver.solve(&on_wins);
            on_wins += &unplayed_curvature * &shift;
            on_strengths.copy_from(&shift);
            stage.advance(1)?;
        }
        Ok(Ratings {
            strength: Figure { values: self.strengths, influences: on_strengths },
            win_rate: Figure { values: win_rates, influences: on_wins / all_games },
        })
    }

    /// The chance that the column's algorithm beats the row's.
    fn chances(&self) -> DMatrix<f64> {
        let odds = self.strengths.map(libm::exp);
        DMatrix::from_fn(odds.len(), odds.len(), |rival, own| odds[own] / (odds[own] + odds[rival]))
    }

    /// By algorithm and unit, its wins less those that the model expects. They sum to zero over the units.
    fn surprises(&self, chances: &DMatrix<f64>, resamples: &Resamples) -> DMatrix<f64> {
        let count = self.wins.len();
        let against_all = chances.row_sum_tr();
        let mut surprises = resamples.no_influences(count);
        for (row, &unit) in self.ranks.rows().zip(&resamples.units) {
            let players: Vec<usize> = row.entries().map(|(algorithm, _)| algorithm).collect();
            for (algorithm, rank) in row.entries() {
                let own = &chances.as_slice()[algorithm * count..][..count];
                let against_players = || players.iter().map(|&rival| own[rival]).sum();
                let with_itself = if row.is_complete() { against_all[algorithm] } else { against_players() };
                surprises[(algorithm, unit)] += (players.len() as f64 - rank) - (with_itself - 0.5);
            }
        }
        let left_by_prior = surprises.column_sum();
        surprises.ger(-1.0, &left_by_prior, &resamples.shares, 1.0);
        surprises
    }
}

/// How the wins that are expected of these games change with the strengths.
fn curvature(games: &DMatrix<f64>, chances: &DMatrix<f64>) -> DMatrix<f64> {
    laplacian(games.zip_map(chances, |games, chance| games * chance * (1.0 - chance)))
}
