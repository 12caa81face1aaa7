//! Learns schedules from a training set, and never sees the store.
//!
//! A forest weighs the training problems by their similarity to a new one, and time is divided among the solvers
//! so as to minimise PAR10 on those problems. All times here are shares of the cutoff.

mod allocate;
mod forest;
mod gain;
mod model;
mod neighborhood;
mod presolve;
mod runs;
mod select;
mod slots;
mod steps;

pub(super) use model::Model;
pub(super) use runs::SolverRuns;
pub(super) use slots::Slot;
pub(super) use steps::{StepGraph, StepNode};
