//! Settings of `changes`.

use std::fmt::Display;
use std::path::PathBuf;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::settings::{Value, ValueType, settings};

use crate::options::{Options, Scope, shared_setters};

/// Settings of [`Snapshot::changes`](crate::Snapshot::changes). Of the scope's objective, only the metric and its
/// direction count.
#[derive(Clone, Debug, Default)]
pub struct ChangeOptions {
    pub(super) before: Option<String>,
    pub(super) after: Option<String>,
    pub(super) selector: Option<PathBuf>,
    pub(crate) options: Options,
}

shared_setters!(ChangeOptions: );

settings! {
    impl ChangeOptions, "What is compared", includes options: Options {
        /// Compare with this, and not with the history: an ingest's number, a tag such as `commit=3f2a`, or
        /// `version=1.2`.
        "before": one<SideName> "WHICH"
        fn before(self, which: impl Display) { self.before = Some(which.to_string()) }

        /// Judge this, and not the last ingest. It is named in the same way.
        "after": one<SideName> "WHICH"
        fn after(self, which: impl Display) { self.after = Some(which.to_string()) }
    }
}

impl ChangeOptions {
    /// Also says whether the picks of this [compiled](crate::Snapshot::compile) file now cost more.
    #[must_use]
    pub fn selector(mut self, file: impl Into<PathBuf>) -> Self {
        self.selector = Some(file.into());
        self
    }
}

/// Text, or an ingest's number.
struct SideName(String);

impl Display for SideName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl Value for SideName {
    fn value_type() -> ValueType {
        ValueType::NumberOrText
    }

    fn from_word(word: &str) -> Result<Self> {
        Ok(Self(word.into()))
    }
}
