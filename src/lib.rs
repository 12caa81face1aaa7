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
//! | none | the store, advice, selectors, compiling, schedules and evaluation |
//! | `kd-tree` | faster search for neighbours among more than about 10,000 problems; the answers are the same |
//! | `autotuner` | the autotuner, and estimates from a log of lone runs |
//! | `builtin` | the built-in knowledge bases |
//! | `tables` | Arrow tables of every answer, exports, `changes`, and CSV, TSV and ARFF files |
//! | `datasets` | `tables`, and the meta-features of raw datasets |
//! | `import` | `datasets`, and the readers of results |
//! | `formats` | `import`, and Parquet, Arrow IPC, xlsx, ASlib and dumps |
//! | `report` | `autotuner`, `datasets`, leaderboards, crossovers, and the HTML pages |
//! | `full` | all of those |
//! | `cli` (default) | `full`, and the command |

// Much of what only a feature reads is worked out beside what every build needs.
#![cfg_attr(not(feature = "full"), allow(dead_code, unused_imports))]

mod advice;
mod api;
#[cfg(feature = "autotuner")]
mod autotuner;
#[cfg(feature = "builtin")]
mod builtin;
#[cfg(feature = "tables")]
mod changes;
mod compile;
#[cfg(feature = "report")]
mod crossovers;
mod database;
mod evaluate;
#[cfg(feature = "tables")]
mod export;
pub mod frontend;
#[cfg(feature = "report")]
mod leaderboard;
mod maintain;
mod options;
mod portfolio;
mod prices;
mod queries;
#[cfg(feature = "report")]
mod report;
mod schedule;
mod snapshot;
mod store;
#[cfg(feature = "report")]
mod study;
mod targets;
mod write;

pub use advice::{
    Advice, AlgorithmTree, Answer, Choice, Outcome, Plan, Prospect, Rule, Rules, Selector, SelectorOptions,
    Step, TreeNode, Trials,
};
#[cfg(feature = "autotuner")]
pub use autotuner::{Among, Autotuner, AutotunerOptions, AutotunerStatus, Feedback, Pick, Ticket};
#[cfg(feature = "autotuner")]
pub use autotuner::{Estimate, Finding, Interval, Log, LogEvaluation};
#[cfg(feature = "tables")]
pub use changes::{Change, ChangeOptions, ChangeReport};
pub use compile::{CompileOptions, Compiled, Drift};
#[cfg(feature = "report")]
pub use crossovers::{CrossoverOptions, Crossovers};
pub use database::Database;
pub use evaluate::{Evaluation, Experiment, Measure, Measured, Protocol, Score, Strategy, Verdict};
pub use evaluate::{Frontier, FrontierOptions, FrontierPoint};
#[cfg(feature = "tables")]
pub use export::{Export, StoreTable};
#[cfg(feature = "report")]
pub use leaderboard::{Leaderboard, LeaderboardOptions};
pub use maintain::CheckOptions;
#[cfg(feature = "report")]
pub use options::StudyOptions;
pub use options::{Dial, NeighborCount, NeighborOptions, Options, PortfolioOptions, RuleOptions, Scope};
pub use portfolio::{Contribution, Portfolio};
pub use queries::Queries;
pub use schedule::{Action, ScheduleOptions, ScheduleStep, Scheduler};
pub use snapshot::Snapshot;
#[cfg(feature = "report")]
pub use study::{Study, StudyTable};
pub use whichalgo_compile::Language;
pub use whichalgo_core::algorithm::{Algorithm, FeatureStep, ParameterValue};
pub use whichalgo_core::control::{Control, Progress};
pub use whichalgo_core::error::{Error, ErrorKind, Result};
pub use whichalgo_core::facts::{Direction, Problem, Run};
pub use whichalgo_core::feature::FeatureValue;
pub use whichalgo_core::message::{Field, Notice, NoticeKind, Remedy};
pub use whichalgo_core::objective::{FailureScore, LabelTest, Objective, TimeObjective};
pub use whichalgo_core::vocabulary::Unit;
#[cfg(feature = "datasets")]
pub use whichalgo_features::dataset::{Dataset, DatasetOptions, SparseMatrix, TableSchema, Task};
#[cfg(feature = "datasets")]
pub use whichalgo_features::metafeatures::{EXTRACTOR_VERSION, Family, FeatureOptions, MetaFeatures};
#[cfg(feature = "import")]
pub use whichalgo_import::{AlgorithmTable, Inputs};
pub use whichalgo_learn::Method;
pub use whichalgo_learn::neighbors::Scaling;
pub use whichalgo_learn::rules::MetaRules;
#[cfg(feature = "report")]
pub use whichalgo_report::{chart::Chart, page::Page};
#[cfg(feature = "tables")]
pub use whichalgo_tables::table::Table;
#[cfg(feature = "tables")]
pub use whichalgo_tables::{DecimalMark, Format, ReadOptions, Source};
pub use write::{Changes, Counts, OnConflict, Removal, Transaction, WriteOptions};

/// What an [`Answer`] rests on.
pub mod evidence {
    pub use crate::advice::{Candidate, Expected, FiredRule, Neighbor};
}

/// The parts of a [`Leaderboard`] and of [`Crossovers`].
#[cfg(feature = "report")]
pub mod comparison {
    pub use crate::crossovers::{Certainty, Crossover, Side};
    pub use crate::leaderboard::{Matchup, Placing};
}

/// The parts of a [`ChangeReport`].
#[cfg(feature = "tables")]
pub mod history {
    pub use crate::changes::{Basis, NewWinner, ResultChange, SelectorCost, Shift};
}

/// How a file of results was understood.
#[cfg(feature = "import")]
pub mod reading {
    pub use whichalgo_import::reading::{
        AlgorithmMean, ColumnReading, ColumnRole, Layout, MetricReading, ObjectiveReading, Reading,
        StatusReading,
    };
}

/// What describing, checking, fitting and compacting a store return.
pub mod upkeep {
    pub use crate::maintain::{Checkup, Compaction, Fit, Info, SavedModel, VectorFeature};
}

/// The Arrow arrays that [`Table`] converts to and from.
#[cfg(feature = "tables")]
pub use arrow_array;
/// The Arrow schemas that [`Table`] converts to and from.
#[cfg(feature = "tables")]
pub use arrow_schema;
/// The arrays that datasets can be made from.
#[cfg(feature = "datasets")]
pub use ndarray;

/// Hooks for this repository's benchmarks and peer checks. No promise covers them.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::database::hooks::{drop_record, on_disk, pretend_fork, raw_records};
    pub use whichalgo_learn::rules::hooks::RipperClassifier;
}
