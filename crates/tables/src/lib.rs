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
mod features;
mod fields;
mod formula;
mod header;
#[cfg(feature = "formats")]
mod ipc_size;
mod json;
mod json_records;
pub mod limits;
mod lines;
mod markdown;
pub mod numbers;
mod open;
mod options;
mod place;
mod read;
mod rows;
mod source;
pub mod table;
mod text_table;
mod typeset;
mod vectors;
#[cfg(feature = "formats")]
mod workbook;
mod write;

pub use arff::SparseRows;
pub use arff_date::iso_seconds;
pub use block::{Block, excerpt};
pub use features::FeatureCells;
pub use json::Json;
pub use lines::Text;
pub use open::Opened;
pub use options::ReadSetting;
pub use options::{DecimalMark, ReadOptions};
pub use place::Place;
pub use read::NAME_COLUMNS;
pub use rows::{Kind, Rows};
pub use source::Source;
pub use typeset::{escape_controls, format_number, markdown_text, precise_number};
pub use vectors::EMBEDDER_KEY;
pub use write::Format;
pub use write::{save_batches, write_batches, write_error};

pub fn needs_formats(what: &str) -> whichalgo_core::error::Error {
    whichalgo_core::error::Error::input(format!(
        "{what} needs whichalgo's `formats` feature; turn it on, or use CSV"
    ))
}
