//! Two algorithms on the problems that both ran, and Wilcoxon's test between them.

use whichalgo_core::parallel::Parallel;
use whichalgo_core::stats::friedman::holm;
use whichalgo_core::stats::summary::mean;
use whichalgo_core::stats::wilcoxon::{Alternative, signed_rank};

use super::results::{CostScale, Results};
use crate::targets::Goal;

/// One problem of a duel.
pub(super) struct Game {
    pub row: usize,
    /// How much lower the first algorithm's cost is than the second's.
    pub lead: f64,
}

/// What the test says of an algorithm and one of its rivals.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// Two-sided, with Holm's correction for all the rivals.
    pub p_value: f64,
    /// Whether the differences lean in the algorithm's favour.
    pub is_ahead: bool,
}

impl Test {
    pub fn shows_a_lead(self, level: f64) -> bool {
        self.is_ahead && self.p_value < level
    }
}

pub(super) struct Duels<'a> {
    results: &'a Results,
    groups: &'a [usize],
    scale: CostScale,
}

impl<'a> Duels<'a> {
    pub fn new(results: &'a Results, groups: &'a [usize], goal: &Goal) -> Self {
        Self { results, groups, scale: CostScale::new(results, goal) }
    }

    pub fn games(&self, algorithm: usize, rival: usize) -> Vec<Game> {
        let mut games = Vec::new();
        for (row, results) in self.results.rows.iter().enumerate() {
            let (Some(own), Some(other)) = (results.cell(algorithm), results.cell(rival)) else { continue };
            let size =
                (self.scale.cost(other) - self.scale.cost(own)).abs().clamp(f64::MIN_POSITIVE, f64::MAX);
            let is_walkover = own.is_failure() || other.is_failure() || size.is_nan();
            let size = if is_walkover { f64::INFINITY } else { size };
            let lead = if own.rank == other.rank { 0.0 } else { size.copysign(other.rank - own.rank) };
            games.push(Game { row, lead });
        }
        // A failure may have the same value as the worst success, but it loses by more than any success does.
        let sizes = games.iter().map(|game| game.lead.abs()).filter(|size| size.is_finite());
        let walkover = 2.0 * sizes.fold(f64::MIN_POSITIVE, f64::max);
        games.iter_mut().for_each(|game| game.lead = game.lead.clamp(-walkover, walkover));
        games
    }

    /// One test for each rival. Problems of one group are not independent evidence, so each group counts once.
    pub fn tests(&self, algorithm: usize, rivals: &[usize]) -> Vec<Test> {
        let mut tests = rivals.iter().par_map(1, |&rival| self.uncorrected_test(algorithm, rival));
        let corrected = holm(&Vec::from_iter(tests.iter().map(|test| test.p_value)));
        tests.iter_mut().zip(corrected).for_each(|(test, p_value)| test.p_value = p_value);
        tests
    }

    fn uncorrected_test(&self, algorithm: usize, rival: usize) -> Test {
        let mut games = self.games(algorithm, rival);
        games.sort_by_key(|game| self.groups[game.row]);
        let by_group = games.chunk_by(|a, b| self.groups[a.row] == self.groups[b.row]);
        let leads: Vec<f64> = by_group.map(|games| mean(games.iter().map(|game| game.lead))).collect();
        let [ahead, behind] = [Alternative::Greater, Alternative::Less].map(|side| signed_rank(&leads, side));
        Test { p_value: (2.0 * ahead.min(behind)).min(1.0), is_ahead: ahead < behind }
    }
}
