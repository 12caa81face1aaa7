//! The advice for new problems, with their neighbours.

use foldhash::HashMap;
use maud::html;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::message::{command, message, notice};
use whichalgo_report::markup::{Markup, bold, clip, text};
use whichalgo_report::page::{NAME_ROOM, note, number, percent, section, table};

use super::contents::StoreContents;
use crate::advice::{Advice, Answer, Candidate, Neighbor, Question, advise};
use crate::queries::Queries;

const PROBLEMS_SHOWN: usize = 10;
pub(super) const ROWS_SHOWN: usize = 15;

pub(super) struct NewProblems {
    /// Those that are shown.
    pub queries: Queries,
    pub advice: Advice,
    /// For each answer, the values of the store's features; NaN where the query has none.
    pub features: Vec<Vec<f64>>,
}

impl NewProblems {
    pub fn new(store: &StoreContents, queries: &Queries) -> Result<Self> {
        let mut first = queries.clone();
        let count = queries.problems.len();
        first.problems.truncate(PROBLEMS_SHOWN);
        first.values.truncate(PROBLEMS_SHOWN * first.features.len());
        let mut advice = advise(store.snapshot, &first, store.options, Question::Recommend)?;
        if count > PROBLEMS_SHOWN {
            advice.notices.push(notice!(
                LeftOut,
                message![
                    "the report shows the first {PROBLEMS_SHOWN} of {count} new problems; ",
                    command("recommend"),
                    " answers all"
                ]
            ));
        }
        let offered = store.snapshot.resolve(&store.options.scope, Some(&first.features))?;
        let align = |row: usize| {
            let codes: HashMap<&String, f64> =
                offered.features.names.iter().zip(offered.encode(&first, row)?).collect();
            Ok(store
                .scope
                .features
                .names
                .iter()
                .map(|name| codes.get(name).copied().unwrap_or(f64::NAN))
                .collect())
        };
        let features = (0..first.problems.len()).map(align).collect::<Result<_>>()?;
        Ok(Self { queries: first, advice, features })
    }

    pub fn section(&self) -> Markup {
        section("advice", "Recommendation", self.advice.answers.iter().flat_map(|answer| self.blocks(answer)))
    }

    fn blocks(&self, answer: &Answer) -> [Markup; 3] {
        let pick = answer.pick().map_or("", |pick| &pick.algorithm);
        let mut summary = format!(
            "{} recommended, of {}.",
            counted(answer.recommended().count(), "algorithm"),
            answer.candidates.len()
        );
        if answer.candidates.len() > ROWS_SHOWN {
            summary += &format!(" These are the first {ROWS_SHOWN}.");
        }
        if answer.unfamiliar {
            summary += " This problem is unlike those in the store, so trust the advice less than usual.";
        }
        let expected = format!("Expected {}", clip(&self.advice.metric, NAME_ROOM));
        let candidates = answer.candidates.iter().take(ROWS_SHOWN).map(candidate_row);
        let neighbors =
            answer.neighbors.iter().take(ROWS_SHOWN).map(|neighbor| neighbor_row(answer, neighbor));
        [
            html! { h3 { "For " (clip(&answer.problem, NAME_ROOM)) ", run " (clip(pick, NAME_ROOM)) " first" } },
            note(summary),
            html! {
                div.columns {
                    (table(2, ["Algorithm", "Advice", "Appropriate", &expected], candidates))
                    (table(2, ["Neighbour", "Best there", "Distance"], neighbors))
                }
            },
        ]
    }
}

fn candidate_row(candidate: &Candidate) -> Vec<Markup> {
    let advice = match candidate {
        Candidate { pick: true, .. } => bold("★ pick"),
        Candidate { recommended: true, .. } => text("✓ try"),
        _ => Markup::default(),
    };
    let expected = html! {
        @if let Some(expected) = candidate.expected {
            (number(expected.mean)) small { " " (number(expected.low)) " to " (number(expected.high)) }
        }
    };
    let chance = percent(candidate.probability.unwrap_or(f64::NAN));
    vec![text(clip(&candidate.algorithm, NAME_ROOM)), advice, text(chance), expected]
}

fn neighbor_row(answer: &Answer, neighbor: &Neighbor) -> Vec<Markup> {
    let outcomes = answer.candidates.iter().zip(&neighbor.outcomes);
    let best_rank = neighbor.outcomes.iter().filter_map(|outcome| outcome.rank).reduce(f64::min);
    let winners = outcomes.filter(|(_, outcome)| outcome.rank.is_some() && outcome.rank == best_rank);
    let best = winners.map(|(candidate, _)| candidate.algorithm.as_str()).min().unwrap_or("–");
    vec![
        text(clip(&neighbor.problem, NAME_ROOM)),
        text(clip(best, NAME_ROOM)),
        text(number(neighbor.distance)),
    ]
}
