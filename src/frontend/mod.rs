//! What a front end needs, such as the command line or the Python package. Other programs need none of it.

#[cfg(feature = "full")]
mod settings;

pub use whichalgo_core::draft::{check_distinct, check_writable};
pub use whichalgo_core::message::{Message, Wording, message};
#[cfg(feature = "tables")]
pub use whichalgo_tables::table::{Columns, arrow_error};
#[cfg(feature = "tables")]
pub use whichalgo_tables::{escape_controls, format_number, markdown_text, precise_number, write_error};

pub use crate::database::fit_waiting;
pub use crate::options::exact_condition;
#[cfg(feature = "import")]
pub use crate::write::import::check_write_options;
#[cfg(feature = "full")]
pub use settings::{Given, offered, settings_of};
pub use whichalgo_core::settings::{Arity, Setting, Settings, ValueType};
#[cfg(feature = "import")]
pub use whichalgo_import::reading::ingest_notes;
#[cfg(feature = "report")]
pub use whichalgo_report::chart::check_chart_file;
#[cfg(feature = "report")]
pub use whichalgo_report::charts::{RangeRow, range_plot};

/// How long a write waits for other writers, unless it is told.
pub const USUAL_WAIT: std::time::Duration = crate::store::Wait::USUAL;
