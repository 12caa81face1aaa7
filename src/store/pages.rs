//! A layer under redb that checksums every page, since redb itself trusts what it reads.

use std::fmt;
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::{BackendError, StorageBackend};
use whichalgo_core::error::{Error, Result};

use super::errors::{damaged, translate, unusable};
use super::header::{CRC, FORMAT_VERSION, HEADER_SIZE, Header, REDB_HEADER, checksum};
use super::wait::Wait;

/// The header has the first sector to itself, which a disk writes whole or not at all.
const FIRST_SECTOR: u64 = 512;
const PAGE: usize = 4096;
/// A page with its checksum.
const FRAME: usize = PAGE + CRC;
/// redb locks these bytes while it reads or writes its header.
const HEADER_LOCK_START: Bound<u64> = Bound::Included(0);
const HEADER_LOCK_END: Bound<u64> = Bound::Excluded(REDB_HEADER as u64);

type BackendResult<T> = std::result::Result<T, BackendError>;

/// The process that opened a file. A forked child shares the open file with it, and so its locks.
#[derive(Clone)]
pub(super) struct Owner(Arc<AtomicU32>);

impl Owner {
    pub fn this_process() -> Self {
        Self(Arc::new(AtomicU32::new(std::process::id())))
    }

    pub fn is_this_process(&self) -> bool {
        self.0.load(Ordering::Relaxed) == std::process::id()
    }

    /// Has this process behave as a forked child does.
    #[cfg(feature = "internals")]
    pub fn pretend_fork(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

/// What the holder of a redb handle tells the layer under it.
#[derive(Default)]
pub(super) struct PageSettings {
    /// While set, it bounds every wait for a lock; redb's own waits have no limit.
    lock_wait: Mutex<Option<Wait>>,
    /// Whether a transaction of this release is being committed, as opposed to redb's own tidying.
    pub is_committing: AtomicBool,
    /// Whether that commit got as far as the write that makes it count.
    pub may_have_committed: AtomicBool,
}

impl PageSettings {
    pub fn limit_lock_waits(&self, wait: Option<Wait>) {
        *self.lock_wait.lock().unwrap_or_else(PoisonError::into_inner) = wait;
    }
}

pub(super) struct CheckedPages {
    disk: Arc<dyn StorageBackend>,
    settings: Arc<PageSettings>,
    /// Nothing for a store in memory, which takes no locks.
    owner: Option<Owner>,
    holds_header_lock: AtomicBool,
    last_header: Mutex<Option<Header>>,
}

fn frame_offset(page: u64) -> u64 {
    FIRST_SECTOR + (page - 1) * FRAME as u64
}

/// Passes one of this crate's errors through redb.
fn carried(error: Error) -> BackendError {
    BackendError::Other(Box::new(error))
}

fn first_page(offset: u64, length: usize) -> BackendResult<u64> {
    if offset == 0 || !offset.is_multiple_of(PAGE as u64) || !length.is_multiple_of(PAGE) {
        return Err(carried(unusable("redb made an access that is neither its header nor whole pages")));
    }
    Ok(offset / PAGE as u64)
}

fn is_header_lock(start: Bound<u64>, end: Bound<u64>) -> bool {
    start == HEADER_LOCK_START && end == HEADER_LOCK_END
}

impl CheckedPages {
    pub fn new(disk: Arc<dyn StorageBackend>, settings: Arc<PageSettings>, owner: Option<Owner>) -> Self {
        Self {
            disk,
            settings,
            owner,
            holds_header_lock: AtomicBool::new(false),
            last_header: Mutex::new(None),
        }
    }

    /// Refuses what is no store, or a newer one, before redb can touch it.
    pub fn check_start(&self) -> Result<()> {
        self.locked_header().map_err(translate)?;
        if self.disk.len().map_err(translate)? < frame_offset(2) {
            return Err(damaged("its start is altered or cut short"));
        }
        Ok(())
    }

    fn is_inherited(&self) -> bool {
        self.owner.as_ref().is_some_and(|owner| !owner.is_this_process())
    }

    /// A child that wrote or locked through its parent's file would pass for the parent.
    fn require_own(&self) -> BackendResult<()> {
        if self.is_inherited() {
            return Err(carried(unusable("this transaction began before the process was forked")));
        }
        Ok(())
    }

    fn header_bytes(&self) -> BackendResult<[u8; HEADER_SIZE]> {
        let mut bytes = [0; HEADER_SIZE];
        if let Err(error) = self.disk.read(0, &mut bytes) {
            match self.disk.len()? as usize {
                short @ ..HEADER_SIZE => self.disk.read(0, &mut bytes[..short])?,
                _ => return Err(error),
            }
        }
        Ok(bytes)
    }

    /// Reads the header under its lock, which redb leaves out for its first look.
    ///
    /// Without the lock the read could meet half a write, and Windows, whose locks are mandatory, would
    /// refuse it whenever another handle commits.
    fn locked_header(&self) -> BackendResult<Header> {
        let needs_lock = self.owner.is_some() && !self.holds_header_lock.load(Ordering::Relaxed);
        if needs_lock {
            self.lock_shared_range(HEADER_LOCK_START, HEADER_LOCK_END)?;
        }
        let bytes = self.header_bytes();
        if needs_lock {
            self.unlock_range(HEADER_LOCK_START, HEADER_LOCK_END)?;
        }
        let header = Header::parse(&bytes?).map_err(carried)?;
        let mut last = self.last_header();
        // redb goes by the commit's number alone, and would mix its cached pages with the other store's.
        if last.is_some_and(|last| last.contradicts(&header)) {
            return Err(carried(unusable("another store was copied over its file while it was open")));
        }
        *last = Some(header);
        Ok(header)
    }

    fn last_header(&self) -> MutexGuard<'_, Option<Header>> {
        self.last_header.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The format's number changes in the very write that makes a transaction count, and in no other.
    fn write_header(&self, redb: [u8; REDB_HEADER]) -> BackendResult<()> {
        let mut header = Header { format: FORMAT_VERSION, redb };
        let stored = self.header_bytes()?;
        let is_new_file = stored.iter().all(|&byte| byte == 0);
        if !is_new_file {
            let stored = Header::parse(&stored).map_err(carried)?;
            let commits = self.settings.is_committing.load(Ordering::Relaxed)
                && header.primary_slot() != stored.primary_slot();
            if commits {
                self.settings.may_have_committed.store(true, Ordering::Relaxed);
            } else {
                header.format = stored.format;
            }
        }
        self.disk.write(0, &header.to_bytes())?;
        *self.last_header() = Some(header);
        Ok(())
    }

    fn read_pages(&self, first: u64, out: &mut [u8]) -> BackendResult<()> {
        let offset = frame_offset(first);
        let mut frames = vec![0; out.len() / PAGE * FRAME];
        if let Err(error) = self.disk.read(offset, &mut frames) {
            let is_short = self.disk.len().is_ok_and(|length| length < offset + frames.len() as u64);
            return Err(if is_short { carried(damaged("it is cut short")) } else { error });
        }
        for ((page, frame), out) in (first..).zip(frames.chunks(FRAME)).zip(out.chunks_mut(PAGE)) {
            let (bytes, crc) = frame.split_at(PAGE);
            if crc != checksum(page, bytes) {
                return Err(carried(damaged(format_args!("page {page} fails its checksum"))));
            }
            out.copy_from_slice(bytes);
        }
        Ok(())
    }

    /// Only the parent's lock keeps an inherited snapshot's pages from being reused, and it may have let go.
    fn require_no_commit_since_fork(&self) -> BackendResult<()> {
        let inherited = *self.last_header();
        match (inherited, Header::parse(&self.header_bytes()?)) {
            (Some(inherited), Ok(now)) if inherited.has_same_commits(&now) => Ok(()),
            _ => Err(carried(unusable(
                "this snapshot was taken before the process was forked, and the store has changed since, \
                 so take a new one",
            ))),
        }
    }

    fn wait_for_lock(
        &self,
        attempt: impl Fn() -> BackendResult<bool>,
        block: impl Fn() -> BackendResult<()>,
    ) -> BackendResult<()> {
        self.require_own()?;
        let wait = self.settings.lock_wait.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some(wait) = wait else { return block() };
        wait.retry(|| Ok(attempt().map(|locked| locked.then_some(())).transpose())).map_err(carried)?
    }

    fn note_lock(&self, start: Bound<u64>, end: Bound<u64>, is_held: bool) {
        if is_header_lock(start, end) {
            self.holds_header_lock.store(is_held, Ordering::Relaxed);
        }
    }
}

impl StorageBackend for CheckedPages {
    fn len(&self) -> BackendResult<u64> {
        Ok(match self.disk.len()?.checked_sub(FIRST_SECTOR) {
            Some(framed) => (framed / FRAME as u64 + 1) * PAGE as u64,
            None => 0,
        })
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> BackendResult<()> {
        if offset == 0 && out.len() <= REDB_HEADER {
            out.copy_from_slice(&self.locked_header()?.redb[..out.len()]);
            return Ok(());
        }
        let read = self.read_pages(first_page(offset, out.len())?, out);
        if self.is_inherited() {
            self.require_no_commit_since_fork()?;
        }
        read
    }

    fn write(&self, offset: u64, data: &[u8]) -> BackendResult<()> {
        self.require_own()?;
        if let (0, Ok(header)) = (offset, data.try_into()) {
            return self.write_header(header);
        }
        let first = first_page(offset, data.len())?;
        let mut frames = Vec::with_capacity(data.len() / PAGE * FRAME);
        for (page, bytes) in (first..).zip(data.chunks(PAGE)) {
            frames.extend_from_slice(bytes);
            frames.extend(checksum(page, bytes));
        }
        self.disk.write(frame_offset(first), &frames)
    }

    fn set_len(&self, length: u64) -> BackendResult<()> {
        self.require_own()?;
        self.disk.set_len(if length == 0 { 0 } else { frame_offset(length.div_ceil(PAGE as u64)) })
    }

    fn sync_data(&self) -> BackendResult<()> {
        self.disk.sync_data()
    }

    fn close(&self) -> BackendResult<()> {
        if self.is_inherited() { Ok(()) } else { self.disk.close() }
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.require_own()?;
        self.disk.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.require_own()?;
        self.disk.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        self.wait_for_lock(|| self.disk.try_lock_range(start, end), || self.disk.lock_range(start, end))?;
        self.note_lock(start, end, true);
        Ok(())
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        let attempt = || self.disk.try_lock_shared_range(start, end);
        self.wait_for_lock(attempt, || self.disk.lock_shared_range(start, end))?;
        self.note_lock(start, end, true);
        Ok(())
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<()> {
        if self.is_inherited() {
            return Ok(());
        }
        self.note_lock(start, end, false);
        self.disk.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> BackendResult<bool> {
        self.disk.query_lock_range(start, end)
    }
}

impl fmt::Debug for CheckedPages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CheckedPages")
    }
}
