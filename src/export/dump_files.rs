//! What writing and reading a dump must agree on. `schema/format.md` describes the files.

pub(super) const DUMP_VERSION: u32 = 3;

pub(super) const PROBLEMS: &str = "problems.parquet";
pub(super) const GIVEN: &str = "given.parquet";
pub(super) const RUNS: &str = "runs.parquet";
pub(super) const INGESTS: &str = "ingests.parquet";
/// Since version 2.
pub(super) const PARAMETERS: &str = "parameters.parquet";
/// Since version 2.
pub(super) const STEPS: &str = "steps.parquet";
pub(super) const SETTINGS: &str = "settings.parquet";

/// The settings come last, so a folder that has them is whole.
pub(super) const FILES: [&str; 7] = [PROBLEMS, GIVEN, RUNS, INGESTS, PARAMETERS, STEPS, SETTINGS];

/// Marks a folder whose files are being replaced.
pub(super) const UNFINISHED: &str = ".unfinished-dump";
