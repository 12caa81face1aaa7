//! Answers for new problems: recommendations, rankings, neighbours, trials to make, and picks per request.
//!
//! An answer takes four steps, which [`advise`] spells out: resolve the [`Request`], train, predict and explain.

mod answer;
mod candidates;
#[cfg(feature = "datasets")]
mod constant;
#[cfg(feature = "datasets")]
mod datasets;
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
mod selector_model;
mod small_model;
#[cfg(feature = "tables")]
mod tables;
mod tree;
mod trials;
mod weigher;
mod words;

pub(crate) use answer::Question;
pub use answer::{Advice, Answer, Candidate, Expected, FiredRule, Neighbor, Outcome};
#[cfg(feature = "datasets")]
pub(crate) use datasets::queries_for;
pub(crate) use neighbors::neighbors;
pub(crate) use next::next;
pub use next::{Plan, Step};
pub(crate) use query::advise;
pub(crate) use request::Request;
pub(crate) use rules::rules;
pub use rules::{Rule, Rules};
#[cfg(feature = "report")]
pub(crate) use rules::{ranked_problems, rule_book};
pub use selector::{Choice, Prospect, Selector, SelectorOptions};
pub(crate) use tree::algorithm_tree;
pub use tree::{AlgorithmTree, TreeNode};
pub use trials::Trials;
pub(crate) use weigher::Weigher;
