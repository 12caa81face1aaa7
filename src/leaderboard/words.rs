//! A leaderboard's findings as sentences.

use whichalgo_core::error::counted;
use whichalgo_report::markup::clip;
use whichalgo_report::page::{NAME_ROOM, percent};

use super::{Leaderboard, Matchup, Placing};

const MOST_NAMES: usize = 5;
/// With more parts, their sentences would only repeat the table.
const MOST_PARTS: usize = 20;

impl Leaderboard {
    /// Who is first, and who cannot be told from it: one line, or one for each of the first 20 parts.
    pub fn sentences(&self) -> Vec<String> {
        let about = |part: &Option<String>, finding: String| match (&self.by, part) {
            (Some(key), Some(value)) => format!("{key} = {value}: {finding}"),
            _ => finding,
        };
        if let Some(algorithm) = &self.against {
            let parts = self.matchups.chunk_by(|a, b| a.part == b.part).take(MOST_PARTS);
            return parts.map(|part| about(&part[0].part, record(algorithm, part))).collect();
        }
        let parts = self.placings.chunk_by(|a, b| a.part == b.part).take(MOST_PARTS);
        parts.map(|part| about(&part[0].part, lead(part))).collect()
    }
}

fn lead(placings: &[Placing]) -> String {
    let first = &placings[0];
    let tied = placings[1..].iter().filter(|placing| placing.is_tied_with_best);
    let tied: Vec<&str> = tied.map(|placing| placing.algorithm.as_str()).collect();
    let standing = match tied.len() {
        0 => "It is clearly ahead of the rest".into(),
        1 => format!("It cannot be told from {}", listed(&tied)),
        all if all == placings.len() - 1 => "It cannot be told from any of the others".into(),
        _ => format!("It cannot be told from {}", listed(&tied)),
    };
    let name = clip(&first.algorithm, NAME_ROOM);
    format!("{name} is first, with a win rate of {}. {standing}.", percent(first.win_rate.value))
}

fn record(algorithm: &str, matchups: &[Matchup]) -> String {
    let rivals = |outcome: Option<bool>| {
        let with_outcome = matchups.iter().filter(|matchup| matchup.is_better == outcome);
        Vec::from_iter(with_outcome.map(|matchup| matchup.rival.as_str()))
    };
    let beaten = rivals(Some(true)).len();
    let mut text = format!("{algorithm} clearly beats {beaten} of {}.", counted(matchups.len(), "rival"));
    for (outcome, verb) in [(Some(false), "loses to"), (None, "cannot be told from")] {
        let names = rivals(outcome);
        if !names.is_empty() {
            text += &format!(" It {verb} {}.", listed(&names));
        }
    }
    text
}

/// As in `a, b and c`.
fn listed(names: &[&str]) -> String {
    let mut shown: Vec<String> = names.iter().take(MOST_NAMES).map(|name| clip(name, NAME_ROOM)).collect();
    if names.len() > MOST_NAMES {
        shown.push(format!("{} more", names.len() - MOST_NAMES));
    }
    let last = shown.pop().unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}
