//! Every file format, in and out. Whatever is read becomes [`Rows`]: a header, then blocks of columns.

mod arff;
mod arff_date;
mod arff_header;
mod arrow_types;
mod block;
#[cfg(feature = "formats")]
mod columnar;
mod delimited;
mod edit;
mod fields;
mod formula;
mod header;
#[cfg(feature = "formats")]
mod ipc_size;
pub(crate) mod limits;
mod lines;
mod markdown;
pub(crate) mod numbers;
mod open;
mod options;
mod place;
mod queries;
mod read;
mod rows;
mod save;
mod source;
mod text_table;
#[cfg(feature = "formats")]
mod workbook;
mod write;

pub(crate) use arff::SparseRows;
pub(crate) use arff_date::iso_seconds;
pub(crate) use block::{Block, excerpt};
#[cfg(feature = "formats")]
pub(crate) use options::ReadSetting;
pub use options::{DecimalMark, ReadOptions};
pub(crate) use place::Place;
pub(crate) use rows::{Kind, Rows, name_key};
pub(crate) use save::{DRAFT_PREFIX, Draft, replace_file, save_batches};
pub use save::{check_distinct, check_writable};
pub use source::Source;
pub use write::Format;
pub(crate) use write::{write_batches, write_error};

#[cfg(not(feature = "formats"))]
pub(crate) fn needs_formats(what: &str) -> crate::Error {
    crate::Error::input(format!("{what} needs whichalgo's `formats` feature; turn it on, or use CSV"))
}
