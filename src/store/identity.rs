//! Which file a handle has open, whatever has become of its name since.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;
use whichalgo_core::error::{Error, ErrorKind, Result};

struct NamedFile {
    path: PathBuf,
    handle: Handle,
}

/// Equal for two handles on one store.
#[derive(Clone)]
pub(crate) struct FileIdentity {
    /// Nothing for a store in memory, which only its own handle can reach.
    file: Arc<Option<NamedFile>>,
}

impl FileIdentity {
    pub(super) fn in_memory() -> Self {
        Self { file: Arc::new(None) }
    }

    pub(super) fn of_path(path: &Path) -> std::io::Result<Self> {
        let file = NamedFile { path: std::path::absolute(path)?, handle: Handle::from_path(path)? };
        Ok(Self { file: Arc::new(Some(file)) })
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().as_ref().map(|file| file.path.as_path())
    }

    /// Fails unless the path still leads to this file.
    pub(super) fn require_in_place(&self) -> Result<()> {
        match self.file.as_ref() {
            Some(_) => self.open(false).map(drop),
            None => Ok(()),
        }
    }

    /// Opens the file again, and never another that has taken its name.
    pub(super) fn open(&self, write: bool) -> Result<File> {
        let failed = |cause| Error::new(ErrorKind::Io, format!("cannot open the store: {cause}"));
        let gone = || {
            let message = "the store's file was deleted, moved or replaced after it was opened; \
                           open the store again";
            Error::new(ErrorKind::Io, message)
        };
        let named = self.file.as_ref().as_ref().ok_or_else(gone)?;
        let file = match File::options().read(true).write(write).open(&named.path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Err(gone()),
            other => other.map_err(failed)?,
        };
        let handle = file.try_clone().and_then(Handle::from_file).map_err(failed)?;
        if handle == named.handle { Ok(file) } else { Err(gone()) }
    }

    /// Names the file in an error that is about the store, and names no other file.
    pub fn name_in(&self, error: Error) -> Error {
        use ErrorKind::{Busy, Damaged, Io, NewerFormat, Uncertain};
        let is_about_store = matches!(error.kind(), Damaged | Busy | NewerFormat | Io | Uncertain)
            && error.field(whichalgo_core::message::Field::File).is_none();
        match self.path() {
            Some(path) if is_about_store => error.in_file(path.display()),
            _ => error,
        }
    }
}

impl PartialEq for FileIdentity {
    fn eq(&self, other: &Self) -> bool {
        match (self.file.as_ref(), other.file.as_ref()) {
            (Some(own), Some(others)) => own.handle == others.handle,
            _ => Arc::ptr_eq(&self.file, &other.file),
        }
    }
}
