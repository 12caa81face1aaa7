//! The settings and commands that a message points to.
//!
//! The same remedy is `--on-conflict keep` on the command line and `on_conflict="keep"` in Python, so the
//! library does not spell it. It stays a value in the message, which is worded for whoever reads it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A setting or a command that would mend what an error or a notice reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remedy {
    /// The command to run, such as `ingest`. Without one, the setting belongs to the call that was made.
    pub command: Option<String>,
    /// The setting, such as `on_conflict`.
    pub setting: Option<String>,
    /// The value to give it, where the message suggests one.
    pub value: Option<String>,
}

/// How a front end spells a remedy.
pub type Wording = fn(&Remedy) -> String;

/// A setting of the call that was made.
pub fn setting(name: &str) -> Remedy {
    Remedy::default().with(name)
}

/// Another command.
pub fn command(name: &str) -> Remedy {
    Remedy { command: Some(name.into()), ..Remedy::default() }
}

impl Remedy {
    /// Names a setting of the command.
    #[doc(hidden)]
    pub fn with(self, setting: &str) -> Self {
        Self { setting: Some(setting.into()), ..self }
    }

    /// Suggests a value for the setting.
    #[doc(hidden)]
    pub fn to(self, value: impl fmt::Display) -> Self {
        Self { value: Some(value.to_string()), ..self }
    }
}

/// Settings read as the library's builder methods do.
pub(super) fn in_library_terms(remedy: &Remedy) -> String {
    let setting = remedy.setting.as_ref().map(|setting| match &remedy.value {
        Some(value) => format!("`{setting}({value})`"),
        None => format!("`{setting}`"),
    });
    match (&remedy.command, setting) {
        (Some(command), Some(setting)) => format!("`{command}` with {setting}"),
        (Some(command), None) => format!("`{command}`"),
        (None, setting) => setting.unwrap_or_default(),
    }
}
