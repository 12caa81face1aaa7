//! Making a store, which appears under its name only once it is whole.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use whichalgo_core::draft::{DRAFT_PREFIX, Draft};
use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::Field;

use super::file::StoreFile;
use super::wait::Wait;

/// Whether there is no store at `path` yet. An empty file, such as `mktemp` leaves, is none.
pub(crate) fn is_vacant(path: &Path) -> bool {
    path.metadata().ok().is_none_or(|existing| existing.is_file() && existing.len() == 0)
}

/// A store in the making. Other jobs that would make the same one wait, and then find it made.
pub(crate) struct NewStore {
    draft: Draft,
    _lock: CreationLock,
}

impl NewStore {
    /// Begins an empty store for `path`, unless there is a store by the time that it is this job's turn.
    pub fn begin(path: &Path, wait: &Wait) -> Result<Option<Self>> {
        if !is_vacant(path) {
            return Ok(None);
        }
        let failed = |cause| Error::io("create", path, cause);
        let lock_path = lock_path(path);
        let lock = wait.retry(|| CreationLock::try_take(&lock_path).map_err(failed))?;
        if !is_vacant(path) {
            return Ok(None);
        }
        let mut draft = Draft::beside(path).map_err(failed)?;
        draft.file().write_all(&StoreFile::from_bytes(&[])?.into_bytes()?).map_err(failed)?;
        Ok(Some(Self { draft, _lock: lock }))
    }

    /// Where it can be opened meanwhile.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Gives it its name. Every handle on the draft must be closed.
    pub fn finish(self, path: &Path) -> Result<()> {
        let placed =
            if path.exists() && is_vacant(path) { self.draft.replace() } else { self.draft.place_new() };
        placed.map_err(|cause| error_of_placing(path, &cause))
    }
}

fn error_of_placing(path: &Path, cause: &io::Error) -> Error {
    if is_vacant(path) || cause.kind() == io::ErrorKind::AlreadyExists {
        return Error::io("create", path, cause);
    }
    let message = format!(
        "{} was made, but the disk failed as its name was saved ({cause}), so a crash may lose it; \
         delete it and write again",
        path.display()
    );
    Error::new(ErrorKind::Uncertain, message).about(Field::File, path.display())
}

fn lock_path(store: &Path) -> PathBuf {
    let name = store.file_name().unwrap_or_default().as_encoded_bytes();
    store.with_file_name(format!("{DRAFT_PREFIX}{:08x}.lock", crc32fast::hash(name)))
}

/// A locked file beside the store, which is deleted with the lock.
struct CreationLock {
    path: PathBuf,
    _handle: Handle,
}

impl CreationLock {
    fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other?,
        }
        // Its last holder may have deleted it between the opening and the locking.
        let handle = Handle::from_file(file)?;
        let is_in_place = Handle::from_path(path).is_ok_and(|named| named == handle);
        Ok(is_in_place.then(|| Self { path: path.into(), _handle: handle }))
    }
}

impl Drop for CreationLock {
    fn drop(&mut self) {
        // One that stays behind does no harm: the next job locks it anew.
        _ = std::fs::remove_file(&self.path);
    }
}
