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
mod order;
mod projection;
mod scale;
mod scan;
mod searcher;
mod tile;
#[cfg(feature = "kd-tree")]
mod tree;

pub use all_points::{AllPoints, Nearby};
pub use index::Index;
pub use layout::Layout;
pub use scale::Scale;
pub use scale::Scaling;
pub use searcher::{Hit, Searcher, distance};

/// Without the feature no tree is ever built, so every search is a scan.
#[cfg(not(feature = "kd-tree"))]
mod tree {
    use super::candidates::Candidates;
    use super::index::Index;
    use super::projection::Projection;

    pub(super) enum Tree {}

    impl Tree {
        pub fn build(_: &Projection, _: &[f32], _: usize) -> Option<Self> {
            None
        }

        pub fn search(&self, _: &Index, _: &mut Candidates<'_>) -> Option<usize> {
            match *self {}
        }
    }
}
