//! What a reader should know about an answer that is no failure.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Details, Field, Message, Remedy, Wording};
use crate::choice::choice;

choice! {
    /// What a notice reports, for programs that react to some and show the rest.
    #[derive(Serialize, Deserialize)]
    #[non_exhaustive]
    NoticeKind, "kind of notice" {
        /// How an input was read, where another reading was possible.
        Reading = "reading",
        /// Rows, columns, files or algorithms that were left out.
        LeftOut = "left_out",
        /// A column or a name that looks like a mistake, and was kept.
        Suspicious = "suspicious",
        /// The write stored nothing: it was a dry run, or had been made before.
        NothingStored = "nothing_stored",
        /// Features that the query has and the store lacks.
        UnknownFeatures = "unknown_features",
        /// Features that the store has and a query or a problem lacks.
        MissingFeatures = "missing_features",
        /// Features from different versions of the extractor.
        ExtractorVersion = "extractor_version",
        /// The task that was taken.
        Task = "task",
        /// Runs that failed, or have no score.
        FailedRuns = "failed_runs",
        /// Given labels or ranks that override the derived ones.
        Overridden = "overridden",
        /// Too few problems, groups, runs or blocks for what was asked.
        LittleEvidence = "little_evidence",
        /// A query that is unlike the stored problems.
        Unfamiliar = "unfamiliar",
        /// A simpler model or a smaller setting took the place of the one asked for.
        Fallback = "fallback",
        /// Only a sample of the data was used.
        Sampled = "sampled",
        /// A saved model that no longer matches the store.
        StaleModel = "stale_model",
        /// Work that takes long, with the faster way where there is one.
        SlowWork = "slow_work",
        /// A time budget that cut a plan short.
        Budget = "budget",
        /// How a figure or a model was made.
        Method = "method",
        /// Figures that flatter the method.
        Optimistic = "optimistic",
        /// Whether advice beats the baseline.
        Verdict = "verdict",
        /// Damage that was found in a store.
        Damage = "damage",
        /// A store that was brought to the current format.
        Migrated = "migrated",
    }
}

/// A remark that comes with an answer: its kind, its text, and what it is about.
///
/// ```
/// use whichalgo::{Database, NoticeKind, Problem, WriteOptions};
///
/// let dry_run = WriteOptions::new().dry_run(true);
/// let changes = Database::in_memory()?.write_with(&dry_run, |tx| tx.add_problem(&Problem::new("iris")))?;
/// assert_eq!(changes.notices[0].kind(), NoticeKind::NothingStored);
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    kind: NoticeKind,
    details: Details,
}

impl Notice {
    /// A notice of a front end's own.
    pub fn new(kind: NoticeKind, message: impl Into<Message>) -> Self {
        Self { kind, details: Details::new(message.into()) }
    }

    /// What it reports.
    pub fn kind(&self) -> NoticeKind {
        self.kind
    }

    /// The words for a person.
    pub fn text(&self) -> &str {
        &self.details.text
    }

    /// The first file, column, problem or other thing of this sort that it is about.
    pub fn field(&self, field: Field) -> Option<&str> {
        self.details.field(field)
    }

    /// All that it is about. A field may come several times.
    pub fn fields(&self) -> impl Iterator<Item = (Field, &str)> {
        self.details.fields()
    }

    /// The settings and commands that its text points to.
    pub fn remedies(&self) -> Vec<Remedy> {
        self.details.remedies()
    }

    /// The same notice, with its remedies spelled a front end's way.
    #[must_use]
    pub fn worded(mut self, wording: Wording) -> Self {
        self.details.reword(wording);
        self
    }

    #[doc(hidden)]
    pub fn about(mut self, field: Field, value: impl fmt::Display) -> Self {
        self.details.add_field(field, value);
        self
    }

    #[doc(hidden)]
    pub fn about_each<V: fmt::Display>(self, field: Field, values: impl IntoIterator<Item = V>) -> Self {
        values.into_iter().fold(self, |notice, value| notice.about(field, value))
    }

    /// Puts the place in front, as in `runs.csv: ...`.
    #[doc(hidden)]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.details.add_place(place);
        self
    }

    /// Puts the file in front, and keeps it as a field.
    #[doc(hidden)]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(&file).about(Field::File, file)
    }

    /// Takes a place off the front again, for a notice that will be shown under another name.
    #[doc(hidden)]
    pub fn without_place(mut self, place: &str) -> Self {
        self.details.remove_place(place);
        self
    }
}

/// A notice reads as its text.
impl std::ops::Deref for Notice {
    type Target = str;

    fn deref(&self) -> &str {
        self.text()
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Makes a notice of a kind, from a format string or a [`Message`].
#[macro_export]
macro_rules! _notice {
    ($kind:ident, $text:literal $($arguments:tt)*) => {
        $crate::_notice!($kind, format!($text $($arguments)*))
    };
    ($kind:ident, $message:expr $(,)?) => {
        $crate::message::Notice::new($crate::message::NoticeKind::$kind, $message)
    };
}
pub use _notice as notice;
