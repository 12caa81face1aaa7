//! Ranks, summaries and hypothesis tests, as pure functions.

pub(crate) mod correlation;
mod dunnett;
pub(crate) mod friedman;
pub(crate) mod jackknife;
#[cfg(feature = "report")]
pub(crate) mod nemenyi;
pub(crate) mod normality;
pub(crate) mod parametric;
pub(crate) mod ranks;
pub(crate) mod summary;
pub(crate) mod wilcoxon;
