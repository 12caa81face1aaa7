//! What the words in a table mean: columns, metrics, statuses and units. Each is one table of data.
//!
//! A list of words is one string with spaces between its entries. `_` joins the words of a phrase.

pub mod columns;
mod metrics;
mod quantities;
mod statuses;
mod units;
mod words;

pub use metrics::{MetricKind, MetricMeaning, ValueRange, confirms, implied_direction, is_statistic};
pub use quantities::{Dimension, WrittenUnit, quantity};
pub use statuses::Outcome;
pub use units::Unit;
pub use units::{duration_seconds, shifted};
pub use words::{Words, is_listed};
