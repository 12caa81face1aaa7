//! The autotuner from an empty store, over five seeds.
//!
//! `cargo bench --bench autotuner [-- PART...]` runs these parts, by default all:
//!
//! | Part | Measures |
//! |---|---|
//! | `replay` | the slowdown on recorded kernel timings, beside Vowpal Wabbit's; `PYTHON` names an interpreter that has it |
//! | `coverage` | how often the intervals of `Log::evaluate` hold the truth, on logs simulated from those timings |
//! | `timed` | three real jobs, a favourite that slows down, the request path, and ten million requests |
//!
//! The name of a set of kernels, such as `mixed-mm`, narrows the first two. Only `timed` needs a quiet machine.

mod coverage;
mod replay;
mod timed;
#[path = "../workloads/mod.rs"]
mod workloads;

use workloads::kernels::SETS;

const SEEDS: u64 = 5;
const PARTS: [&str; 3] = ["replay", "coverage", "timed"];

/// Those of `all` that the arguments name, or else all.
fn named<'a>(all: &[&'a str]) -> Vec<&'a str> {
    let named: Vec<&str> =
        all.iter().copied().filter(|name| std::env::args().any(|it| it == *name)).collect();
    if named.is_empty() { all.to_vec() } else { named }
}

fn main() -> whichalgo::Result<()> {
    for part in named(&PARTS) {
        match part {
            "replay" => replay::print(&named(&SETS))?,
            "coverage" => coverage::print(&named(&SETS))?,
            _ => timed::print()?,
        }
    }
    Ok(())
}
