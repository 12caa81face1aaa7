//! How good the advice is: hold problems out, predict them, and score the predictions.

mod bootstrap;
mod compare;
mod experiment;
mod held_out;
mod measures;
mod one_search;
mod refit;
mod results;
mod splits;
mod tables;

pub use experiment::Experiment;
pub use measures::Measure;
pub use results::{Evaluation, Measured, Score};
pub use splits::Protocol;
