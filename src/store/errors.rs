//! The store's errors, and redb's in their terms.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{Field, command, message};

/// Damage that may leave other parts readable. Its `Value` field is the cause alone.
pub(super) fn damaged(cause: impl Display) -> Error {
    let salvage = command("check").with("salvage").to("NEW");
    let message = message![
        "the store is damaged ({cause}); ",
        salvage,
        " saves what can be read; failing that, go back to a copy or a dump"
    ];
    Error::new(ErrorKind::Damaged, message).about(Field::Value, cause)
}

/// Damage to the few pages that every read needs leaves nothing to salvage, so this takes that advice out.
pub(crate) fn beyond_salvage(error: Error) -> Error {
    let Some(cause) = error.field(Field::Value).filter(|_| error.kind() == ErrorKind::Damaged) else {
        return error;
    };
    let message =
        format!("the store is damaged ({cause}), and nothing in it can be read; go back to a copy or a dump");
    Error::new(ErrorKind::Damaged, message).about(Field::Value, cause)
}

pub(super) fn too_new(what: impl Display) -> Error {
    let message = format!("a later release wrote this store: {what}; upgrade whichalgo");
    Error::new(ErrorKind::NewerFormat, message)
}

pub(super) fn unusable(cause: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot use the store: {cause}; what was stored before is safe"))
        .about(Field::Value, cause)
}

/// A failure after the write that makes a commit count. A sync that failed does not say what reached the disk.
pub(super) fn uncertain(cause: impl Display) -> Error {
    let message = message![
        "the disk failed as the write was being completed ({cause}), so it is uncertain \
             whether the write is stored; it is there whole or not at all, so look before you \
             repeat it, as with ",
        command("export").with("table").to("ingests")
    ];
    Error::new(ErrorKind::Uncertain, message)
}

pub(super) fn translate(error: impl Into<redb::Error>) -> Error {
    match error.into() {
        redb::Error::Backend(cause) => {
            cause.downcast_ref::<Error>().cloned().unwrap_or_else(|| unusable(&cause))
        }
        redb::Error::Io(cause) if cause.kind() != std::io::ErrorKind::InvalidData => unusable(cause),
        redb::Error::PreviousIo => damaged("or the disk failed: an earlier read or write went wrong"),
        cause @ (redb::Error::Io(_) | redb::Error::Corrupted(_) | redb::Error::TableDoesNotExist(_)) => {
            damaged(cause)
        }
        cause => unusable(cause),
    }
}

/// Calls redb, which may panic on pages that pass their checksum but do not belong together.
pub(super) fn guarded<T, E: Into<redb::Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(translate),
        Err(_) => Err(damaged("its pages do not fit together")),
    }
}
