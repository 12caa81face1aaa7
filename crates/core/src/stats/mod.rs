//! Ranks, summaries and hypothesis tests, as pure functions.

pub mod correlation;
mod dunnett;
pub mod friedman;
pub mod jackknife;
pub mod normality;
pub mod parametric;
pub mod pca;
pub mod ranks;
pub mod summary;
pub mod wilcoxon;
