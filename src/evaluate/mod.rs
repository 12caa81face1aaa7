//! How good the advice is: hold problems out, predict them, and score the predictions.

mod compare;
mod experiment;
mod held_out;
mod measures;
mod one_search;
mod results;
mod sample;
mod score;
mod splits;
mod sums;
mod tables;
pub(crate) mod verdict;

pub use experiment::Experiment;
pub use measures::Measure;
pub use results::Evaluation;
#[cfg(feature = "report")]
pub(crate) use sample::Unit;
pub use score::{Measured, Score};
pub use splits::Protocol;
pub use verdict::Verdict;
