//! Transactions: checking what arrives, merging it with what is stored, and keeping derived data in step.
//!
//! Additions are checked and buffered (`facts`, `runs`, `algorithms`). `flush` merges them with the stored
//! problems (`cells`, `run_merge`), and `rewrite` writes those that changed.

mod algorithms;
mod cells;
mod changes;
mod checks;
mod copy;
mod copy_known;
pub(crate) mod derived;
mod edit;
mod facts;
mod finish;
mod flush;
#[cfg(feature = "import")]
pub(crate) mod import;
mod metrics;
mod options;
mod outcome;
mod removal;
mod rewrite;
mod run_merge;
mod runs;
mod steps;
mod transaction;
mod twins;
mod undo;
mod usage;

pub use changes::{Changes, Counts};
pub use options::{OnConflict, WriteOptions};
pub use removal::Removal;
pub use transaction::Transaction;
pub(crate) use usage::{Usage, recount_configurations};
