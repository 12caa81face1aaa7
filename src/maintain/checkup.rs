//! The settings and the result of checking a store.

use std::path::{Path, PathBuf};
use std::time::Duration;

use whichalgo_core::choice::setters;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, Notice, command, message};
use whichalgo_core::settings::settings;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use crate::store::Wait;
use crate::write::WriteOptions;

/// What to do beside checking.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    pub(crate) rebuild: bool,
    pub(crate) salvage: Option<PathBuf>,
    wait: Option<Duration>,
    pub(crate) control: Control,
}

impl CheckOptions {
    /// Nothing else.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Copies all that can be read into a new store, which a failure does not leave behind.
        salvage: &Path => |path| Some(path.into());
        /// How long a rebuild or a salvage waits for other writers. The default is a minute.
        wait: Duration => |limit| Some(limit);
        /// Progress and cancellation.
        control: Control => |control| control;
    }

    pub(crate) fn write_options(&self) -> WriteOptions {
        WriteOptions::new().wait(self.wait.unwrap_or(Wait::USUAL)).control(self.control.clone())
    }
}

settings! {
    impl CheckOptions, "Beside checking" {
        /// First builds all derived data again, and drops saved models.
        ///
        /// Damaged pages make that an error; salvage such a store instead.
        "rebuild": one<bool> ""
        fn rebuild(self, rebuild: bool) { self.rebuild = rebuild }
    }
}

#[derive(Clone, Debug)]
struct Finding {
    part: &'static str,
    /// The first fault of that part, if it has any.
    fault: Option<String>,
}

/// What `check` found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checkup {
    /// The problems whose own data cannot be read.
    pub damaged_problems: Vec<String>,
    findings: Vec<Finding>,
    pub(crate) notices: Vec<Notice>,
}

impl Checkup {
    /// Whether nothing is wrong.
    pub fn is_sound(&self) -> bool {
        self.damaged_problems.is_empty() && self.findings.iter().all(|finding| finding.fault.is_none())
    }

    /// An error that says what to do, unless nothing is wrong.
    pub fn require_sound(&self) -> Result<()> {
        if self.is_sound() {
            return Ok(());
        }
        let message = message![
            "the store is damaged; ",
            command("check").with("salvage").to("NEW"),
            " copies what can be read into a new store, and ",
            command("export").with("skip_damaged"),
            " exports it"
        ];
        let error = Error::new(ErrorKind::Damaged, message);
        Err(self.damaged_problems.iter().fold(error, |error, name| error.about(Field::Problem, name)))
    }

    /// `part, status, detail`, with a row for each damaged problem.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let problem = |name: &String| Finding { part: "problem", fault: Some(name.clone()) };
        let mut rows = self.findings.clone();
        rows.extend(self.damaged_problems.iter().map(problem));
        Columns::new()
            .text("part", rows.iter().map(|row| row.part))
            .text("status", rows.iter().map(|row| if row.fault.is_some() { "damaged" } else { "ok" }))
            .optional_text("detail", rows.iter().map(|row| row.fault.as_ref()))
            .table(self.notices.clone())
    }

    pub(super) fn note(&mut self, part: &'static str, fault: Option<String>) {
        self.findings.push(Finding { part, fault });
    }
}
