//! Transactions: checking what arrives, merging it with what is stored, and keeping derived data in step.

mod accounts;
mod changes;
mod edit;
mod facts;
mod flush;
mod hints;
mod merge;
mod options;
mod runs;
mod transaction;
mod twins;
pub(crate) mod upkeep;

pub use changes::{Changes, Counts};
pub use options::{OnConflict, WriteOptions};
pub use transaction::Transaction;
