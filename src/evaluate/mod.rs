//! How good the advice is: hold problems out, predict them, and score the predictions.

mod applicability;
mod charges;
#[cfg(feature = "tables")]
mod compare;
mod cross_validation;
mod experiment;
mod frontier;
mod leave_out;
mod measures;
mod results;
mod run;
mod sample;
mod schedules;
mod score;
mod scored_rows;
mod split_models;
mod splits;
mod stopped;
mod strategy;
mod sums;
#[cfg(feature = "tables")]
mod tables;
mod training_totals;
pub(crate) mod verdict;

pub use experiment::Experiment;
pub use frontier::{Frontier, FrontierOptions, FrontierPoint};
pub(crate) use frontier::{frontier, with_usual_cost};
pub use measures::Measure;
pub use results::Evaluation;
pub(crate) use run::evaluate;
pub use score::{Measured, Score};
pub use splits::Protocol;
pub use strategy::Strategy;
pub use verdict::Verdict;
