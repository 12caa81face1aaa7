//! Answers laid out for a person, where the plain table would hide the point.

use std::fmt::Write;

use whichalgo::evidence::{Candidate, Expected, Neighbor};
use whichalgo::{Advice, Answer};

use super::terminal::{Heading, escape_controls, format_number, grid};

/// Beyond this, a table serves better than prose.
pub(super) const MOST_PROBLEMS: usize = 3;
const SHORTLIST: usize = 3;
const MOST_NEIGHBORS: usize = 5;
const MOST_RULES: usize = 10;

/// With `all_neighbors`, however many there are.
pub(super) fn recommendation(advice: &Advice, all_neighbors: bool) -> String {
    let mut text = String::new();
    for answer in &advice.answers {
        _ = writeln!(text, "{}", headline(advice, answer));
        if answer.unfamiliar {
            text += "Warning: it is unlike anything in the store, so treat this as a guess.\n";
        }
        match &advice.default_algorithm {
            Some(default) => _ = write!(text, "\n{}\n", shortlist(advice, answer, default)),
            None => _ = write!(text, "\n{}\n", candidates(answer, advice)),
        }
        if !answer.neighbors.is_empty() && (advice.default_algorithm.is_none() || all_neighbors) {
            let most = if all_neighbors { usize::MAX } else { MOST_NEIGHBORS };
            _ = writeln!(text, "{}", neighbors(answer, most));
        }
        if !answer.rules.is_empty() {
            _ = writeln!(text, "Rules that fired:\n{}", fired_rules(answer));
        }
    }
    match advice.main_features().filter(|_| advice.default_algorithm.is_none()) {
        Some(features) => {
            text + &format!(
                "Across all stored problems, the model relies most on: {}\n",
                escape_controls(&features)
            )
        }
        None => text.trim_end().to_owned() + "\n",
    }
}

fn headline(advice: &Advice, answer: &Answer) -> String {
    let pick = answer.pick().map_or("", |pick| &pick.algorithm);
    let mut line = format!("For {}, try {} first.", escape_controls(&answer.problem), escape_controls(pick));
    let others = answer.recommended().filter(|candidate| !candidate.pick);
    let others: Vec<&str> = others.map(|candidate| candidate.algorithm.as_str()).collect();
    if !others.is_empty() && advice.default_algorithm.is_none() {
        _ = write!(line, " Also worth trying: {}.", abridged_list(&others, 3));
    }
    if let Some(task) = &advice.task {
        let target =
            advice.target.as_ref().map(|target| format!(", with the target {}", escape_controls(target)));
        _ = write!(line, "\nThe task is {}{}.", escape_controls(task), target.unwrap_or_default());
    }
    line
}

/// Such as "a, b and 3 more".
fn abridged_list(names: &[&str], most: usize) -> String {
    let shown = escape_controls(&names[..names.len().min(most)].join(", "));
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

/// The first few candidates, by what they gain over the default algorithm.
fn shortlist(advice: &Advice, answer: &Answer, default: &str) -> String {
    let header = [
        Heading::text("algorithm"),
        Heading::number("gain"),
        Heading::text("80% range"),
        Heading::number("time"),
        Heading::text("evidence"),
    ];
    let rows =
        answer.candidates.iter().take(SHORTLIST).map(|candidate| shortlist_row(advice, answer, candidate));
    format!(
        "{}\nGain is how much less {} to expect than from {}. Time is for one core.\n\
         --gains lists all {}.\n",
        grid(&header, rows),
        escape_controls(&advice.loss),
        escape_controls(default),
        answer.candidates.len()
    )
}

fn shortlist_row(advice: &Advice, answer: &Answer, candidate: &Candidate) -> Vec<String> {
    let range = |gain: Expected| format!("{} to {}", percent(gain.low), percent(gain.high));
    vec![
        candidate.algorithm.clone(),
        candidate.gain.map(|gain| format!("{:+.1}%", 100.0 * gain.mean)).unwrap_or_default(),
        candidate.gain.map(range).unwrap_or_default(),
        candidate.expected_seconds.map(duration).unwrap_or_default(),
        advice.evidence_for(answer, candidate).unwrap_or_default(),
    ]
}

fn percent(share: f64) -> String {
    // Adding 0 turns -0 into 0.
    format!("{:+.0}%", (100.0 * share).round() + 0.0)
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..0.05 => "<0.1 s".into(),
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        _ => format!("{:.0} min", seconds / 60.0),
    }
}

fn candidates(answer: &Answer, advice: &Advice) -> String {
    let mut header = vec![
        Heading::text("algorithm"),
        Heading::number("probability"),
        Heading::text("recommended"),
        Heading::text(format!("expected {} (80% range)", advice.metric)),
    ];
    header.extend(advice.cost.iter().map(|cost| Heading::number(format!("expected {cost}"))));
    let row = |candidate: &Candidate| {
        let cost =
            advice.cost.as_ref().map(|_| candidate.expected_cost.map(format_number).unwrap_or_default());
        candidate_row(candidate).into_iter().chain(cost).collect::<Vec<_>>()
    };
    grid(&header, answer.candidates.iter().map(row))
}

fn candidate_row(candidate: &Candidate) -> Vec<String> {
    let recommended = match (candidate.pick, candidate.recommended) {
        (true, _) => "pick",
        (false, true) => "yes",
        (false, false) => "",
    };
    let range = |Expected { mean, low, high, .. }| {
        format!("{} ({} to {})", format_number(mean), format_number(low), format_number(high))
    };
    vec![
        candidate.algorithm.clone(),
        candidate.probability.map(|probability| format!("{probability:.2}")).unwrap_or_default(),
        recommended.into(),
        candidate.expected.map(range).unwrap_or_default(),
    ]
}

fn neighbors(answer: &Answer, most: usize) -> String {
    let header =
        [Heading::text("most similar problems"), Heading::number("distance"), Heading::text("best there")];
    grid(&header, answer.neighbors.iter().take(most).map(|neighbor| neighbor_row(answer, neighbor)))
}

fn neighbor_row(answer: &Answer, neighbor: &Neighbor) -> Vec<String> {
    let best_rank = neighbor.outcomes.iter().filter_map(|outcome| outcome.rank).fold(f64::NAN, f64::min);
    let mut best = Vec::new();
    for (candidate, outcome) in answer.candidates.iter().zip(&neighbor.outcomes) {
        if outcome.rank == Some(best_rank) {
            best.push(candidate.algorithm.as_str());
        }
    }
    vec![neighbor.problem.clone(), format_number(neighbor.distance), abridged_list(&best, 2)]
}

fn fired_rules(answer: &Answer) -> String {
    let mut text = String::new();
    for rule in answer.surest_rules().iter().take(MOST_RULES) {
        _ = writeln!(text, "  {}", escape_controls(&rule.to_string()));
    }
    if answer.rules.len() > MOST_RULES {
        _ = writeln!(text, "  and {} more; `rules` lists them all", answer.rules.len() - MOST_RULES);
    }
    text
}
