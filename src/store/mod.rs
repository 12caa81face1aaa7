//! The file: checksummed pages, redb tables of plain bytes, and versioned postcard records.
//!
//! This is the only user of redb and postcard, and the only module that knows keys and bytes. Others go
//! through the methods in `read` and `write`. `schema/format.md` describes every byte.

mod catalog;
mod cells;
mod configuration;
mod create;
mod difference;
mod errors;
mod facts;
mod file;
mod header;
#[cfg(feature = "internals")]
pub(crate) mod hooks;
mod identity;
mod index;
mod ingest;
mod locks;
mod pages;
mod problem;
mod read;
mod record;
mod runs;
mod sealed;
mod shared;
mod summary;
mod tables;
mod version;
mod wait;
mod writable;
mod write;

pub(crate) use catalog::{Catalog, SUGGESTED_METRIC, StepDefinition, StepLayer, VectorSpace, count_name};
pub(crate) use cells::Cells;
pub(crate) use configuration::{AlgorithmRecord, ConfigurationLayer};
pub(crate) use create::{NewStore, is_vacant};
pub(crate) use difference::{Difference, Quantity};
pub(crate) use errors::beyond_salvage;
pub(crate) use facts::{DETAILS, Detail, DetailKind, DetailValue, Facts};
pub(crate) use file::StoreFile;
pub(crate) use header::FORMAT_VERSION;
pub(crate) use index::{IndexHead, Member, StoredIndex};
pub(crate) use ingest::{IngestHistory, IngestRecord, Setting, StatedSetting};
pub(crate) use problem::{ProblemRecord, StoredProblem};
pub(crate) use record::encoded_size;
pub(crate) use runs::{Role, RunKey, RunLog, RunNotes, RunRow, Series};
pub(crate) use sealed::{NewSegments, Sealed};
pub(crate) use summary::{RunSummary, SealedSeries};
pub(crate) use tables::{Reader, Tables, Writer};
pub(crate) use version::VersionOrder;
pub(crate) use wait::Wait;
pub(crate) use writable::Decision;
pub(crate) use write::{EncodedProblem, Fingerprint, ProblemName};
