//! A store's tables, streamed out as Arrow batches; and dumps.

mod catalog;
#[cfg(feature = "formats")]
mod cursor;
#[cfg(feature = "formats")]
mod dump;
#[cfg(feature = "formats")]
mod dump_files;
mod history;
mod outcomes;
mod output;
mod parameters;
mod problems;
#[cfg(feature = "formats")]
mod restore;
mod tables;

#[cfg(feature = "formats")]
pub(crate) use dump::dump;
pub use output::Export;
pub(crate) use parameters::ParameterColumns;
#[cfg(feature = "formats")]
pub(crate) use restore::restore;
pub use tables::StoreTable;
pub(crate) use tables::table;
