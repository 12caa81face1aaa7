//! Exact nearest neighbours. The only user of kiddo.
//!
//! An [`Index`] of f32 points only filters: it names every item that could be among the k nearest.
//! The caller then orders those few by their f64 distances, so no answer depends on the CPU.

mod batch;
mod index;
mod projection;
mod scale;
mod scan;
mod searcher;
mod shortlist;
mod tree;

pub(crate) use index::{Index, Layout};
pub(crate) use scale::Scale;
pub use scale::Scaling;
pub(crate) use searcher::{Hit, Searcher, distance};
