//! Answers for new problems: recommendations, rankings, neighbours, trials to make, and picks per request.
//!
//! An answer takes four steps, which [`advise`] spells out: resolve the [`Request`], train, predict and explain.

mod answer;
mod candidates;
mod constant;
mod explain;
mod gains;
mod neighbors;
mod next;
mod parameters;
mod predict;
mod query;
mod request;
mod rules;
mod search;
mod selector;
mod tables;
mod tree;
mod trials;

pub(crate) use answer::Question;
pub use answer::{Advice, Answer, Candidate, Expected, FiredRule, Neighbor, Outcome};
pub(crate) use neighbors::neighbors;
pub(crate) use next::next;
pub use next::{Plan, Step};
pub(crate) use parameters::ParameterColumns;
pub(crate) use query::{advise, queries_for};
pub(crate) use request::Request;
pub(crate) use rules::rules;
#[cfg(feature = "report")]
pub(crate) use rules::{ranked_problems, rule_book};
pub use selector::{Choice, Selector, SelectorOptions};
pub(crate) use tree::algorithm_tree;
pub use trials::Trials;
