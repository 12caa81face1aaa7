//! The native half of the Python package.
//!
//! Each function turns its keywords into the library's own options, calls the library, and gives an
//! `Answer`. The signatures and docstrings that users see are in the Python half.

mod answer;
mod autotuner;
mod call;
mod candidates;
mod changes;
#[path = "../../src/bin/whichalgo/cli/mod.rs"]
mod cli;
mod compile;
mod datasets;
mod facts;
mod ingest;
mod keywords;
mod leaderboard;
mod maintain;
mod messages;
mod plots;
mod pools;
mod queries;
mod scheduler;
mod schema;
mod selector;
mod settings;
mod sparse;
mod store;
mod stream;
mod transaction;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

/// The `whichalgo` program; gives its exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        answer::Answer,
        autotuner::{Autotuner, Ticket, evaluate_log},
        changes::changes,
        compile::compile,
        datasets::{datasetoids, features, load},
        ingest::ingest,
        leaderboard::{crossovers, leaderboard},
        maintain::{check, compact, dump, export, fit, info, remove},
        plots::{range_plot, typeset},
        queries::{compare, evaluate, frontier, neighbors, next, rank, recommend, report, rules, study},
        run,
        scheduler::{Scheduler, portfolio, schedule},
        schema::Schema,
        selector::Selector,
        settings::settings,
        store::Store,
        transaction::Transaction,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
