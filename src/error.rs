//! The one error type of the crate.

use std::fmt;
use std::path::Path;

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
    /// The reader at the other end of a pipe has gone, as `head` does once it has enough.
    BrokenPipe,
}

/// A failure, worded for the person who can mend it: where it is, and what to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error of the caller's own, for instance to abandon a transaction.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()))
    }

    /// Puts the place in front, as in `runs.csv, line 7: ...`.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        match self.kind {
            ErrorKind::Cancelled => self,
            kind => Self::new(kind, format!("{place}: {}", self.message)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Returns an input error with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::input(format!($($message)*)))
    };
}
pub(crate) use bail;

/// The first few names, quoted, for a message.
pub(crate) fn list_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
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
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
