//! What an application might choose among: three real jobs, and recorded timings of GPU kernels.
//!
//! A benchmark includes it with `#[path = "../workloads/mod.rs"] mod workloads;`.

// Each benchmark uses a part.
#![allow(dead_code)]

pub mod jobs;
pub mod kernels;
