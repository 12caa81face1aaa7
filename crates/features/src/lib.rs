//! Datasets, and the meta-features that describe them.

pub mod dataset;
pub mod metafeatures;
