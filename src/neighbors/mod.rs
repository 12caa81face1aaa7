//! Exact nearest neighbours. The only user of kiddo.
//!
//! An [`Index`] of f32 points only filters: it names every item that could be among the k nearest.
//! The caller then orders those few by their f64 distances, so no answer depends on the CPU.

mod all_points;
mod batch;
mod box_tree;
mod candidates;
mod index;
mod layout;
mod projection;
mod scale;
mod scan;
mod searcher;
mod tile;
mod tree;

pub(crate) use all_points::{AllPoints, Nearby};
pub(crate) use index::Index;
pub(crate) use layout::Layout;
pub(crate) use scale::Scale;
pub use scale::Scaling;
pub(crate) use searcher::{Hit, Searcher, distance};
