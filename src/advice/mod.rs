//! Answers for new problems: recommendations, rankings, neighbours, trials to make, and picks per request.

mod answer;
mod evidence;
mod next;
mod query;
mod rules;
mod selector;
mod tables;

pub use answer::{Advice, Answer, Candidate, Expected, FiredRule, Neighbor, Outcome};
pub use next::{Plan, Step, Trials};
pub use selector::{Choice, Selector, SelectorOptions};
