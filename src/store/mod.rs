//! The file: checksummed pages, redb tables of plain bytes, and versioned postcard records.
//!
//! This is the only user of redb and postcard. `schema/format.md` describes every byte.

mod catalog;
mod file;
#[cfg(feature = "internals")]
pub(crate) mod hooks;
mod index;
mod pages;
mod problem;
mod runs;
mod spelling;
mod tables;

pub(crate) use catalog::{Catalog, IngestRecord, Names};
pub(crate) use file::{Patience, StoreFile};
pub(crate) use index::{IndexHead, Member, StoredIndex};
pub(crate) use pages::FORMAT_VERSION;
pub(crate) use problem::{Cells, Facts, ProblemRecord, Stored};
pub(crate) use runs::{Role, RunKey, RunLog, RunNotes, RunRow};
pub(crate) use tables::{BLOB_CHUNK, Reader, TableId, Tables, Writer, decode, encode, id_in};

use crate::error::{Error, ErrorKind};

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Error {
    let remedy = "`check --salvage NEW` saves what can be read; failing that, go back to a copy or a dump";
    Error::new(ErrorKind::Damaged, format!("the store is damaged ({cause}); {remedy}"))
}
