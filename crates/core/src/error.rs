//! The one error type of the crate.

use std::fmt;
use std::path::Path;

use crate::message::{Details, Field, Message, Piece, Remedy, Wording, message};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react to some failures and report the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Data or settings that cannot be used as given.
    Input,
    /// A value that differs from the stored one; see `OnConflict`.
    Conflict,
    /// A command line that does not parse.
    Usage,
    /// The file is not a whichalgo store.
    NotAStore,
    /// The store was written by a later release.
    NewerFormat,
    /// The store's bytes are not those that were written.
    Damaged,
    /// Another handle kept the store for longer than this one waits.
    Busy,
    /// A write through a read-only handle.
    ReadOnly,
    /// The caller cancelled the work.
    Cancelled,
    /// The operating system refused a read or a write.
    Io,
    /// The disk failed at the moment of a commit. The write is stored either whole or not at all.
    Uncertain,
    /// The reader at the other end of a pipe has gone, as `head` does once it has enough.
    BrokenPipe,
}

/// A failure, worded for the person who can mend it: where it is, and what to do.
///
/// ```
/// use whichalgo::{Database, ErrorKind, Field};
///
/// let error = Database::open("no-such.whichalgo").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io);
/// assert_eq!(error.field(Field::File), Some("no-such.whichalgo"));
/// assert_eq!(error.remedies()[0].command.as_deref(), Some("ingest"));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    kind: ErrorKind,
    /// Boxed to keep every `Result` small.
    details: Box<Details>,
}

impl Error {
    /// An error of the caller's own, for instance to abandon a transaction.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        Self { kind, details: Box::new(Details::new(message.into())) }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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

    /// The same error, with its remedies spelled a front end's way.
    #[must_use]
    pub fn worded(mut self, wording: Wording) -> Self {
        self.details.reword(wording);
        self
    }

    #[doc(hidden)]
    pub fn input(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    #[doc(hidden)]
    pub fn io(action: &str, path: &Path, cause: impl Piece) -> Self {
        let path = path.display();
        Self::new(ErrorKind::Io, message!["cannot {action} {path}: ", cause]).about(Field::File, path)
    }

    #[doc(hidden)]
    pub fn about(mut self, field: Field, value: impl fmt::Display) -> Self {
        self.details.add_field(field, value);
        self
    }

    /// Puts the place in front, as in `runs.csv, line 7: ...`.
    #[doc(hidden)]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        if self.kind != ErrorKind::Cancelled {
            self.details.add_place(place);
        }
        self
    }

    /// Puts the file in front, and keeps it as a field.
    #[doc(hidden)]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(&file).about(Field::File, file)
    }

    /// Puts the problem in front, and keeps it as a field.
    #[doc(hidden)]
    pub fn on_problem(self, problem: &str) -> Self {
        self.at(format_args!("problem {problem:?}")).about(Field::Problem, problem)
    }

    /// The text to put inside another message. Unlike `to_string`, it leaves the remedies to be worded later.
    #[doc(hidden)]
    pub fn message(&self) -> &Message {
        &self.details.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.details.text)
    }
}

impl std::error::Error for Error {}

/// Returns an input error from a format string or a [`Message`]. Its fields may go first: `bail!([Column: name], "...")`.
#[macro_export]
macro_rules! _bail {
    ([$($field:ident: $value:expr),+], $($message:tt)*) => {
        return Err($crate::_bail!(@error $($message)*)$(.about($crate::message::Field::$field, &$value))+)
    };
    (@error $text:literal $($arguments:tt)*) => { $crate::error::Error::input(format!($text $($arguments)*)) };
    (@error $message:expr $(,)?) => { $crate::error::Error::input($message) };
    ($($message:tt)*) => { return Err($crate::_bail!(@error $($message)*)) };
}
pub use _bail as bail;

/// The first few names, quoted, for a message.
pub fn list_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    match (shown.len(), names.count()) {
        (0, _) => "none".into(),
        (_, 0) => shown.join(", "),
        (_, rest) => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// A count with its noun, as in `1 problem` and `3 problems`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
