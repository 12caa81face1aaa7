//! Transactions: checking what arrives, merging it with what is stored, and keeping derived data in step.
//!
//! `transaction` has every public method. Each calls a function that works on the write's `state`.
//!
//! | Step | Files |
//! |---|---|
//! | Check an addition, and buffer it | `runs`, `facts`, `algorithms`, `steps`, `metrics`; from files, `import` |
//! | Merge the buffers with the stored problems | `flush`, with `window`, `cells` and `run_merge` |
//! | Change what is stored | `rename`, `removal`, `undo`, `expiry`, all through `edit` |
//! | Copy another store in | `copy` and the files named after it |
//! | Write the problems that changed | `rewrite`, with `usage` and `twins` |
//! | Check the whole, derive, and report | `finish`, with `derived` |

mod algorithms;
mod categories;
mod cells;
mod changes;
mod checks;
mod copy;
mod copy_ingests;
mod copy_known;
mod copy_named;
pub(crate) mod derived;
mod edit;
mod expiry;
mod facts;
mod finish;
mod flush;
#[cfg(feature = "import")]
pub(crate) mod import;
mod ingests;
mod metrics;
mod options;
mod outcome;
mod removal;
mod removal_options;
mod rename;
mod rewrite;
mod run_merge;
mod runs;
mod sources;
mod state;
mod steps;
#[cfg(feature = "import")]
mod suggestions;
mod transaction;
mod twins;
mod undo;
mod usage;
mod vectors;
mod window;

pub use changes::{Changes, Counts};
pub(crate) use checks::check_name;
pub(crate) use copy::StoreCopy;
pub use options::{OnConflict, WriteOptions};
pub use removal_options::Removal;
pub(crate) use state::WriteState;
pub use transaction::Transaction;
pub(crate) use usage::{Usage, recount_configurations};
