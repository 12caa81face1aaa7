//! Keeps the locks that make others wait off the descriptors that a forked child inherits.
//!
//! On Unix a lock lasts until every copy of its descriptor is closed, so an idle child would keep the locks
//! of a parent that was killed. Each such lock therefore gets a descriptor of its own, for as long as it is held.

use std::ops::Bound;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use foldhash::HashMap;
use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};
use whichalgo_core::error::Result;

use super::identity::FileIdentity;

/// The first byte of redb's lock on its header.
const HEADER: u64 = 0;
/// The byte that redb locks for a write transaction.
const WRITER: u64 = 1 << 62;
/// From here on redb locks a byte for each commit that is being read.
const SNAPSHOTS: u64 = WRITER + 1024;

type BackendResult<T> = std::result::Result<T, BackendError>;

/// The descriptor of each lock that has its own, by the lock's first byte.
type Holders = HashMap<u64, Arc<FileBackend>>;

/// The files that one handle on a store has open.
#[derive(Default)]
pub(super) struct OpenFiles(Mutex<Vec<Weak<LockingFile>>>);

impl OpenFiles {
    pub fn open(&self, identity: &FileIdentity, is_writable: bool) -> Result<Arc<LockingFile>> {
        let data = Arc::new(FileBackend::new(identity.open(is_writable)?));
        let identity = identity.clone();
        let file = Arc::new(LockingFile { data, identity, is_writable, holders: Mutex::default() });
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.retain(|file| file.strong_count() > 0);
        files.push(Arc::downgrade(&file));
        Ok(file)
    }

    /// In a forked child, closes the descriptors of the locks that the parent held. The parent keeps them.
    ///
    /// It never waits, since the thread that had a mutex at the fork is not in the child.
    pub fn disown_locks(&self) {
        let Ok(files) = self.0.try_lock() else { return };
        for file in files.iter().filter_map(Weak::upgrade) {
            if let Ok(mut holders) = file.holders.try_lock() {
                holders.clear();
            }
        }
    }
}

pub(super) struct LockingFile {
    data: Arc<FileBackend>,
    identity: FileIdentity,
    is_writable: bool,
    holders: Mutex<Holders>,
}

impl LockingFile {
    fn holders(&self) -> MutexGuard<'_, Holders> {
        self.holders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first byte of a lock that gets its own descriptor.
    ///
    /// The others only announce an open handle, or are looked for by this handle, which must not find its own.
    fn separate(&self, start: Bound<u64>) -> Option<u64> {
        let Bound::Included(byte) = start else { return None };
        let makes_others_wait = matches!(byte, HEADER | WRITER) || byte >= SNAPSHOTS && !self.is_writable;
        // Windows has no fork, and lets only the handle that locked some bytes use them.
        (cfg!(unix) && makes_others_wait).then_some(byte)
    }

    /// `take` says whether it got the lock.
    fn lock(
        &self,
        start: Bound<u64>,
        take: impl FnOnce(&FileBackend) -> BackendResult<bool>,
    ) -> BackendResult<bool> {
        let Some(byte) = self.separate(start) else { return take(&self.data) };
        let held = self.holders().get(&byte).cloned();
        let holder = held.unwrap_or_else(|| self.new_holder());
        let is_taken = take(&holder)?;
        if is_taken {
            self.holders().insert(byte, holder);
        }
        Ok(is_taken)
    }

    /// A file that has lost its name cannot be opened again, and is still read.
    fn new_holder(&self) -> Arc<FileBackend> {
        match self.identity.open(self.is_writable) {
            Ok(file) => Arc::new(FileBackend::new(file)),
            Err(_) => self.data.clone(),
        }
    }
}

impl StorageBackend for LockingFile {
    fn len(&self) -> BackendResult<u64> {
        self.data.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> BackendResult<()> {
        self.data.read(offset, out)
    }

    fn write(&self, offset: u64, data: &[u8]) -> BackendResult<()> {
        self.data.write(offset, data)
    }

    fn set_len(&self, length: u64) -> BackendResult<()> {
        self.data.set_len(length)
    }

    fn sync_data(&self) -> BackendResult<()> {
        self.data.sync_data()
    }

    fn close(&self) -> BackendResult<()> {
        let holders = std::mem::take(&mut *self.holders());
        let closed = holders.values().try_for_each(|holder| holder.close());
        self.data.close().and(closed)
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.lock(start, |file| file.try_lock_range(start, end))
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.lock(start, |file| file.try_lock_shared_range(start, end))
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        self.lock(start, |file| file.lock_range(start, end).map(|()| true)).map(drop)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        self.lock(start, |file| file.lock_shared_range(start, end).map(|()| true)).map(drop)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        let holder = self.separate(start).and_then(|byte| self.holders().remove(&byte));
        holder.as_ref().unwrap_or(&self.data).unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.data.query_lock_range(start, end)
    }
}

impl std::fmt::Debug for LockingFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("LockingFile")
    }
}
