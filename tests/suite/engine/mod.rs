//! The database itself: storing, deriving, advising, evaluating, and surviving.

mod advice;
mod answers;
mod command_line;
mod configurations;
mod damage;
mod descriptions;
mod evaluation;
mod expiry;
#[cfg(feature = "internals")]
mod faults;
#[cfg(feature = "internals")]
mod format;
mod history;
mod lab;
mod labels;
mod large;
#[cfg(feature = "internals")]
mod locks;
mod lost_writes;
mod methods;
mod model;
mod processes;
mod real_data;
mod service;
mod stored_results;
mod undo;
mod writes;
