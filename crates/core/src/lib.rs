//! What all parts of whichalgo share: problems and runs, errors, progress and statistics.

pub mod algorithm;
pub mod choice;
pub mod control;
pub mod draft;
pub mod error;
pub mod facts;
pub mod feature;
pub mod matrix;
pub mod memory;
pub mod message;
pub mod names;
pub mod objective;
pub mod parallel;
pub mod random;
pub mod settings;
pub mod simd;
pub mod stats;
pub mod vector;
pub mod vocabulary;
