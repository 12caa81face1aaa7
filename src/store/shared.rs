//! One process's handles on a store's file, which other processes may share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use whichalgo_core::error::{ErrorKind, Result};

use super::errors::{beyond_salvage, guarded};
use super::identity::FileIdentity;
use super::locks::OpenFiles;
use super::pages::{CheckedPages, Owner};
use super::tables::Reader;
use super::wait::Wait;
use super::writable::{CACHE_BYTES, Writable, builder};

/// Enough for the upper levels of every table.
const SMALL_CACHE_BYTES: usize = 8 << 20;

pub(super) struct SharedFile {
    identity: FileIdentity,
    pub owner: Owner,
    pub files: OpenFiles,
    /// Reads go through a read-only handle, which never waits for a writer.
    reader: Mutex<Arc<redb::ReadOnlyDatabase>>,
    /// The size of that handle's cache of pages.
    cache_bytes: AtomicUsize,
    /// Opened by the first write.
    writer: Mutex<Option<Writable>>,
}

fn pages_for_reading(identity: &FileIdentity, owner: &Owner, files: &OpenFiles) -> Result<CheckedPages> {
    let disk = files.open(identity, false)?;
    let pages = CheckedPages::new(disk, Arc::default(), Some(owner.clone()));
    pages.check_start()?;
    Ok(pages)
}

fn open_writable(identity: &FileIdentity, owner: &Owner, files: &OpenFiles, wait: &Wait) -> Result<Writable> {
    let disk = files.open(identity, true)?;
    Writable::open(disk, identity.clone(), Some(owner.clone()), wait)
}

/// Nothing where a writer was killed, and the store must be recovered first.
fn try_open_reader(
    identity: &FileIdentity,
    owner: &Owner,
    files: &OpenFiles,
    cache_bytes: usize,
) -> Result<Option<redb::ReadOnlyDatabase>> {
    let pages = pages_for_reading(identity, owner, files)?;
    let opened =
        guarded(|| match builder(true).set_cache_size(cache_bytes).open_read_only_with_backend(pages) {
            Err(redb::DatabaseError::RepairAborted) => Ok(None),
            other => other.map(Some),
        })?;
    if opened.is_none() {
        // Opening for writing recovers, unless a live writer is at it already.
        match open_writable(identity, owner, files, &Wait::up_to(Duration::ZERO)) {
            Err(error) if error.kind() != ErrorKind::Busy => return Err(error),
            _ => {}
        }
    }
    Ok(opened)
}

fn open_reader(
    identity: &FileIdentity,
    owner: &Owner,
    files: &OpenFiles,
    cache_bytes: usize,
) -> Result<Arc<redb::ReadOnlyDatabase>> {
    let opened = Wait::up_to(Wait::USUAL).retry(|| try_open_reader(identity, owner, files, cache_bytes));
    opened.map(Arc::new).map_err(beyond_salvage)
}

impl SharedFile {
    pub fn open(identity: FileIdentity) -> Result<Self> {
        let owner = Owner::this_process();
        let files = OpenFiles::default();
        let reader = Mutex::new(open_reader(&identity, &owner, &files, CACHE_BYTES)?);
        Ok(Self { identity, owner, files, reader, cache_bytes: CACHE_BYTES.into(), writer: Mutex::new(None) })
    }

    pub fn read(&self) -> Result<Reader> {
        self.begin_read().or_else(|_| {
            self.reopen()?;
            self.begin_read()
        })
    }

    fn begin_read(&self) -> Result<Reader> {
        let database = self.reader.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Ok(Reader::new(database.as_ref(), self.identity.clone())?.keeping_open(database))
    }

    /// After one failed read a redb handle refuses all others, so this starts afresh.
    pub fn reopen(&self) -> Result<()> {
        let fresh =
            open_reader(&self.identity, &self.owner, &self.files, self.cache_bytes.load(Ordering::Relaxed))?;
        *self.reader.lock().unwrap_or_else(PoisonError::into_inner) = fresh;
        Ok(())
    }

    /// Says whether the cache was larger.
    pub fn shrink_cache(&self) -> Result<bool> {
        let was_larger = self.cache_bytes.swap(SMALL_CACHE_BYTES, Ordering::Relaxed) > SMALL_CACHE_BYTES;
        if was_larger {
            self.reopen()?;
        }
        Ok(was_larger)
    }

    /// Lends the writable handle to one thread at a time.
    pub fn with_writable<T>(&self, wait: &Wait, work: impl FnOnce(&mut Writable) -> Result<T>) -> Result<T> {
        let mut slot = wait.lock(&self.writer)?;
        let mut writable = match slot.take() {
            Some(writable) => writable,
            None => open_writable(&self.identity, &self.owner, &self.files, wait)?,
        };
        let result = work(&mut writable);
        // A handle that met a failing disk stays unusable, so the next write opens another.
        let is_unusable = result.as_ref().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::Io | ErrorKind::Damaged | ErrorKind::Uncertain)
        });
        if !is_unusable {
            *slot = Some(writable);
        }
        result
    }

    /// Closing is what finally cuts the free end off the file.
    pub fn close_writable(&self) {
        if let Ok(mut slot) = self.writer.try_lock() {
            *slot = None;
        }
    }

    /// Reads every page in use, and verifies redb's own checksums too.
    pub fn verify(&self) -> Result<()> {
        // This recovers the store, should a writer have been killed.
        drop(open_reader(&self.identity, &self.owner, &self.files, SMALL_CACHE_BYTES)?);
        let pages = pages_for_reading(&self.identity, &self.owner, &self.files)?;
        guarded(|| builder(true).set_check_integrity_on_open(true).open_read_only_with_backend(pages))
            .map(drop)
    }
}
