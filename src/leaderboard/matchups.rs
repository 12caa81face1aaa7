//! One algorithm against each of the others.

use whichalgo_core::stats::summary::mean;

use super::duels::{Duels, Game, Test};
use super::ratios::{has_losses, log_ratio};
use super::read::Part;
use super::resample::group_numbers;
use crate::targets::Goal;

/// How the algorithm that [`against`](crate::LeaderboardOptions::against) names does on the problems that it shares
/// with one rival.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Matchup {
    /// The value of [`by`](crate::LeaderboardOptions::by) that it is for.
    pub part: Option<String>,
    /// The other algorithm.
    pub rival: String,
    /// On how many problems it beats the rival.
    pub wins: usize,
    /// On how many they tie.
    pub ties: usize,
    /// On how many the rival beats it.
    pub losses: usize,
    /// The geometric mean of its loss or time over the rival's. Nothing where the values are no losses.
    pub ratio: Option<f64>,
    /// Of Wilcoxon's test, with Holm's correction for all the rivals.
    pub p_value: f64,
    /// Whether it is the better of the two. Nothing where the test cannot tell.
    pub is_better: Option<bool>,
    /// The problem on which it wins by most.
    pub widest_win: Option<String>,
    /// The problem on which it loses by most.
    pub widest_loss: Option<String>,
}

impl Matchup {
    /// On how many problems both ran.
    pub fn problems(&self) -> usize {
        self.wins + self.ties + self.losses
    }

    /// The share of those that it wins, a tie counting half.
    pub fn win_rate(&self) -> f64 {
        (self.wins as f64 + self.ties as f64 / 2.0) / self.problems() as f64
    }
}

/// One for each rival that shares a problem with the algorithm, the toughest first.
pub(super) fn matchups(part: &Part, algorithm: usize, goal: &Goal) -> Vec<Matchup> {
    let results = &part.results;
    let groups = group_numbers(results);
    let duels = Duels::new(results, &groups, goal);
    let own_rows = results.rows.iter().filter(|row| row.cell(algorithm).is_some());
    let mut rivals: Vec<usize> = own_rows.flat_map(|row| &row.cells).map(|cell| cell.algorithm).collect();
    rivals.sort_unstable();
    rivals.dedup();
    rivals.retain(|&rival| rival != algorithm);

    let has_losses = has_losses(results, goal);
    let loss =
        |game: &Game, player| results.rows[game.row].cell(player).map_or(f64::NAN, |cell| cell.loss(goal));
    let mut matchups = Vec::new();
    for (&rival, test) in rivals.iter().zip(duels.tests(algorithm, &rivals)) {
        let games = duels.games(algorithm, rival);
        let log_ratios = games.iter().map(|game| log_ratio(loss(game, algorithm), loss(game, rival)));
        let ratio = Some(libm::exp(mean(log_ratios))).filter(|ratio| has_losses && !ratio.is_nan());
        matchups.push(Matchup { ratio, ..tally(part, rival, &games, test, goal.level) });
    }
    matchups.sort_by(|a, b| a.win_rate().total_cmp(&b.win_rate()));
    matchups
}

fn tally(part: &Part, rival: usize, games: &[Game], test: Test, level: f64) -> Matchup {
    let won = games.iter().filter(|game| game.lead > 0.0);
    let lost = games.iter().filter(|game| game.lead < 0.0);
    let by_margin = |a: &&Game, b: &&Game| a.lead.abs().total_cmp(&b.lead.abs());
    let problem = |game: &Game| part.results.rows[game.row].problem.clone();
    Matchup {
        part: part.label.clone(),
        rival: part.results.algorithms[rival].clone(),
        wins: won.clone().count(),
        ties: games.iter().filter(|game| game.lead == 0.0).count(),
        losses: lost.clone().count(),
        ratio: None,
        p_value: test.p_value,
        is_better: (test.p_value < level).then_some(test.is_ahead),
        widest_win: won.max_by(by_margin).map(problem),
        widest_loss: lost.max_by(by_margin).map(problem),
    }
}
