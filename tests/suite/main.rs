//! Tests through the public API and the command line, in one binary so that it links once.
//!
//! Those marked `ignore` read the third-party data in `../shared`; `.ci/run` includes them.

mod applicability;
mod arrow_types;
mod aslib;
mod auto;
mod autotuner;
mod bulk;
mod changes;
mod compile;
mod crossovers;
mod datasets;
mod engine;
mod fuzz;
mod harnesses;
mod held_out;
mod ingest;
mod inputs;
#[cfg(feature = "internals")]
mod jrip;
mod json_records;
mod leaderboard;
mod many_algorithms;
mod metafeatures;
mod odd_features;
mod other_tools;
#[cfg(feature = "report")]
mod pages;
mod parameter_tables;
mod portfolio;
mod pymfe;
mod readers;
mod reading_cases;
mod reading_settings;
mod readings;
mod relative;
mod rules;
mod sampled;
mod schedules;
mod spreadsheets;
#[cfg(feature = "report")]
mod study;
mod support;
mod tie_breaks;
mod verdicts;
mod writers;
