//! Answers laid out for a person, where the plain table would hide the point.

use std::fmt::Write;

use super::terminal::{grid, plain, short};
use crate::{Advice, Answer, Candidate, Evaluation, Measure, MetaRules, Score};

const SHOWN: usize = 5;
/// Beyond this, a table serves better than prose.
pub(super) const MOST_PROBLEMS: usize = 3;

fn header(columns: &[(&str, bool)]) -> Vec<(String, bool)> {
    columns.iter().map(|&(name, is_number)| (name.into(), is_number)).collect()
}

fn some_of(names: Vec<&str>, most: usize) -> String {
    let rest = names.len().saturating_sub(most);
    plain(&names[..names.len() - rest].join(", "))
        + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

fn candidates(answer: &Answer, metric: &str) -> String {
    let row = |candidate: &Candidate| {
        vec![
            candidate.algorithm.clone(),
            candidate.probability.map(|probability| format!("{probability:.2}")).unwrap_or_default(),
            if candidate.pick {
                "pick"
            } else if candidate.recommended {
                "yes"
            } else {
                ""
            }
            .into(),
            candidate
                .expected
                .map(|expected| {
                    format!("{} ({} to {})", short(expected.mean), short(expected.low), short(expected.high))
                })
                .unwrap_or_default(),
        ]
    };
    let expected = format!("expected {metric} (80% range)");
    grid(
        &header(&[("algorithm", false), ("probability", true), ("recommended", false), (&expected, false)]),
        answer.candidates.iter().map(row),
    )
}

fn neighbors(answer: &Answer) -> String {
    let row = |neighbor: &crate::Neighbor| {
        let best = neighbor.outcomes.iter().filter_map(|outcome| outcome.rank).fold(f64::NAN, f64::min);
        let winners = answer
            .candidates
            .iter()
            .zip(&neighbor.outcomes)
            .filter(|(_, outcome)| outcome.rank == Some(best));
        vec![
            neighbor.problem.clone(),
            short(neighbor.distance),
            some_of(winners.map(|(candidate, _)| candidate.algorithm.as_str()).collect(), 2),
        ]
    };
    grid(
        &header(&[("most similar problems", false), ("distance", true), ("best there", false)]),
        answer.neighbors.iter().take(SHOWN).map(row),
    )
}

/// The meta-rules that hold, the surest first.
pub(super) fn fired_rules(answer: &Answer) -> Vec<String> {
    let mut rules: Vec<_> = answer.rules.iter().collect();
    rules.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let sentence = |rule: &&crate::FiredRule| {
        format!("{} beats {} when {} (confidence {:.2})", rule.better, rule.worse, rule.rule, rule.confidence)
    };
    let rest = rules.len().saturating_sub(2 * SHOWN);
    rules
        .iter()
        .take(2 * SHOWN)
        .map(sentence)
        .chain((rest > 0).then(|| format!("and {rest} more; `rules` lists them all")))
        .collect()
}

pub(super) fn decisive_features(advice: &Advice) -> Option<String> {
    let names: Vec<String> = advice
        .importances
        .iter()
        .take(3)
        .map(|(name, share)| format!("{name} ({:.0}%)", 100.0 * share))
        .collect();
    (!names.is_empty()).then(|| names.join(", "))
}

pub(super) fn recommendation(advice: &Advice) -> String {
    let mut text = String::new();
    for answer in &advice.answers {
        let pick = answer.pick().map_or("", |pick| &pick.algorithm);
        let others: Vec<&str> = answer
            .recommended()
            .filter(|candidate| !candidate.pick)
            .map(|candidate| candidate.algorithm.as_str())
            .collect();
        let then = if others.is_empty() {
            String::new()
        } else {
            format!(" Also worth trying: {}.", some_of(others, 3))
        };
        _ = writeln!(text, "For {}, try {} first.{then}", plain(&answer.problem), plain(pick));
        if answer.unfamiliar {
            text += "Warning: it is unlike anything in the store, so treat this as a guess.\n";
        }
        _ = write!(text, "\n{}\n", candidates(answer, &advice.metric));
        if !answer.neighbors.is_empty() {
            _ = writeln!(text, "{}", neighbors(answer));
        }
        if !answer.rules.is_empty() {
            _ = writeln!(
                text,
                "Rules that fired:\n{}",
                fired_rules(answer).iter().map(|rule| format!("  {}\n", plain(rule))).collect::<String>()
            );
        }
    }
    match decisive_features(advice) {
        Some(features) => text + &format!("Features that mattered most: {}\n", plain(&features)),
        None => text.trim_end().to_owned() + "\n",
    }
}

/// Measures down the side where the methods are few; otherwise methods down the side, with the main measures.
pub(super) fn evaluation(evaluation: &Evaluation) -> String {
    let name = |score: &Score| {
        let rules = if score.meta_rules == MetaRules::None {
            String::new()
        } else {
            format!("+{}", score.meta_rules)
        };
        format!("{}{rules}{}", score.method, score.k.map(|k| format!(" k={k}")).unwrap_or_default())
    };
    let cell = |score: &Score, measure: Measure| {
        score
            .get(measure)
            .map(|figure| {
                format!("{} ({} to {})", short(figure.value), short(figure.low), short(figure.high))
            })
            .unwrap_or_default()
    };
    let says_something = |measure: &Measure| {
        let usual = match measure {
            Measure::KnownPicks => 1.0,
            Measure::FailedPicks => 0.0,
            _ => f64::NAN,
        };
        evaluation.scores.iter().any(|score| score.get(*measure).is_some_and(|figure| figure.value != usual))
    };
    let scores = &evaluation.scores;
    let mut measures = evaluation.measures();
    measures.retain(says_something);
    let titles = |first: &str, rest: Vec<String>| {
        std::iter::once(first.to_owned()).chain(rest).map(|title| (title, false)).collect::<Vec<_>>()
    };
    let table = if scores.len() <= 4 {
        let row = |&measure: &Measure| {
            std::iter::once(measure.to_string())
                .chain(scores.iter().map(|score| cell(score, measure)))
                .collect()
        };
        grid(&titles("measure", scores.iter().map(name).collect()), measures.iter().map(row))
    } else {
        measures.retain(|measure| {
            matches!(measure, Measure::HammingLoss | Measure::Spearman | Measure::Regret | Measure::RegretAt5)
        });
        let row = |score: &Score| {
            std::iter::once(name(score)).chain(measures.iter().map(|&measure| cell(score, measure))).collect()
        };
        grid(&titles("method", measures.iter().map(Measure::to_string).collect()), scores.iter().map(row))
            + "\n--format csv has every measure.\n"
    };
    format!(
        "{} problems held out by {}, with 95% intervals\n\n{table}",
        evaluation.problem_count(),
        evaluation.protocol
    )
}
