//! Learns across configurations: what one setting did on one problem says something about those near it.
//!
//! A Gaussian process over the parameters has a part that all problems share, parts that grow with single
//! features, and a part that is each problem's own. [`Surrogate`] fits the first two to the store, and
//! [`Tuner`] infers the last from the trials on a new problem.

mod calibration;
mod history;
mod ranker;
mod regression;
mod space;
mod surrogate;
mod tuner;

pub use history::standardised;
pub use ranker::Ranker;
pub use space::{Configurations, Point};
pub use surrogate::Surrogate;
pub use tuner::{Arm, Tuner};

/// The variance of a problem's own response to the parameters.
const OWN_VARIANCE: f64 = 1.0;
/// That of the response which all problems share. Problems differ more than they agree.
const SHARED_VARIANCE: f64 = 0.2;
/// That of the response which grows with one feature.
const FEATURE_VARIANCE: f64 = 0.1;
/// The variance of what no parameter explains.
const NOISE_VARIANCE: f64 = 0.2;
/// So large that a problem's level says nothing: only differences within it count.
const LEVEL_VARIANCE: f64 = 100.0;
