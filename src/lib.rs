//! An embedded database of benchmark results that recommends algorithms for new problems.
//!
//! A [`Database`] is one file. Write [`Problem`]s and [`Run`]s to it in a [`Transaction`], or read them from
//! files with [`Inputs`]. Take a [`Snapshot`] to ask for advice, to [`evaluate`](Snapshot::evaluate) that
//! advice, or to make a [`Selector`] for a service. [`Dataset`] turns a raw table into meta-features.
//!
//! ```
#![doc = include_str!("../examples/quickstart.rs")]
//! ```
//!
//! The library prints nothing. It reports progress to a [`Control`], which can also cancel it, and works in
//! the rayon pool that it is called from.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `formats` | Parquet, Arrow IPC, xlsx, ASlib and dumps. CSV, TSV and ARFF need no feature |
//! | `report` | the HTML pages |
//! | `cli` (default) | both of those, and the command line |

mod advice;
mod algorithm;
mod api;
mod builtin;
mod choice;
#[cfg(feature = "cli")]
pub mod cli;
mod control;
mod database;
mod dataset;
mod error;
mod evaluate;
mod export;
mod facts;
mod files;
mod ingest;
mod learn;
mod maintain;
mod matrix;
mod memory;
mod message;
mod metafeatures;
mod neighbors;
mod options;
mod portfolio;
mod queries;
mod random;
mod reading;
#[cfg(feature = "report")]
mod report;
mod schedule;
mod simd;
mod snapshot;
mod sparse;
mod stats;
mod store;
#[cfg(feature = "report")]
mod study;
mod table;
mod targets;
mod vocabulary;
mod write;

pub use advice::{
    Advice, Answer, Candidate, Choice, Expected, FiredRule, Neighbor, Outcome, Plan, Selector,
    SelectorOptions, Step, Trials,
};
pub use algorithm::{Algorithm, FeatureStep, ParameterValue};
pub use control::{Control, Progress};
pub use database::Database;
pub use dataset::{Dataset, DatasetOptions, SparseMatrix, Task};
pub use error::{Error, ErrorKind, Result};
pub use evaluate::{Evaluation, Experiment, Measure, Measured, Protocol, Score, Verdict};
pub use export::{Export, StoreTable};
pub use facts::{Direction, Problem, Run};
pub use files::{DecimalMark, Format, ReadOptions, Source, check_distinct, check_writable};
pub use ingest::{AlgorithmTable, Inputs};
pub use learn::Method;
pub use learn::rules::MetaRules;
pub use maintain::{CheckOptions, Checkup};
pub use message::{Field, Notice, NoticeKind, Remedy, Wording};
pub use metafeatures::{EXTRACTOR_VERSION, Family, FeatureOptions, MetaFeatures};
pub use neighbors::Scaling;
pub use options::{NeighborCount, Options};
pub use portfolio::{Contribution, Portfolio};
pub use queries::Queries;
pub use reading::{
    AlgorithmMean, ColumnReading, ColumnRole, Layout, MetricReading, ObjectiveReading, Reading, StatusReading,
};
#[cfg(feature = "report")]
pub use report::Page;
pub use schedule::{Action, ScheduleOptions, ScheduleStep, Scheduler};
pub use snapshot::Snapshot;
#[cfg(feature = "report")]
pub use study::{Study, StudyTable};
pub use table::Table;
pub use targets::{FailureScore, LabelTest, Objective};
pub use vocabulary::Unit;
pub use write::{Changes, Counts, OnConflict, Removal, Transaction, WriteOptions};

/// The Arrow arrays that [`Table`] converts to and from.
pub use arrow_array;
/// The Arrow schemas that [`Table`] converts to and from.
pub use arrow_schema;
/// The arrays that datasets can be made from.
pub use ndarray;

/// Hooks for this repository's benchmarks and peer checks. No promise covers them.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::database::hooks::{drop_record, on_disk, pretend_fork, raw_records};
    pub use crate::learn::rules::hooks::RipperClassifier;
}
