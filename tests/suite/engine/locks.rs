//! What the layer under redb assumes of it, and what Windows demands of both.
//!
//! `LockFileEx` makes locks mandatory: an exclusive lock denies other handles reading and writing its bytes, and
//! a shared one denies everybody writing them. Locks of one handle may not overlap an exclusive one, and
//! `UnlockFile` needs the very range that was locked. So a handle is safe from others' locks if it touches
//! bytes that anybody locks only while it holds that lock itself.

use std::ops::{Bound, Range};
use std::sync::{Arc, Mutex};

use redb::{BackendError, StorageBackend};
use whichalgo::internals::on_disk;
use whichalgo::{CheckOptions, WriteOptions};

use super::lab::*;

const HEADER: Range<u64> = 0..320;
/// Locks from here on stand for things, and cover no data.
const BEYOND_ANY_FILE: u64 = 1 << 62;

#[derive(Debug)]
struct Lock {
    range: Range<u64>,
    is_exclusive: bool,
}

#[derive(Debug, Default)]
struct State {
    bytes: Vec<u8>,
    locks: Vec<Lock>,
    header_writes: usize,
    violations: Vec<String>,
}

#[derive(Debug, Default)]
struct StrictDisk {
    state: Mutex<State>,
}

fn range(start: Bound<u64>, end: Bound<u64>) -> Range<u64> {
    match (start, end) {
        (Bound::Included(start), Bound::Included(end)) => start..end + 1,
        (Bound::Included(start), Bound::Excluded(end)) => start..end,
        other => panic!("a lock on {other:?} may cover data"),
    }
}

impl StrictDisk {
    fn lock(&self, range: Range<u64>, is_exclusive: bool) -> Result<(), BackendError> {
        let state = &mut *self.state.lock().unwrap();
        let overlaps = |held: &Lock| held.range.start < range.end && range.start < held.range.end;
        if range != HEADER && range.start < BEYOND_ANY_FILE || state.locks.iter().any(overlaps) {
            state.violations.push(format!("a lock on {range:?} beside {:?}", state.locks));
        }
        state.locks.push(Lock { range, is_exclusive });
        Ok(())
    }
}

impl StorageBackend for StrictDisk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.state.lock().unwrap().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let state = &mut *self.state.lock().unwrap();
        if offset < HEADER.end && !state.locks.iter().any(|lock| lock.range == HEADER) {
            state.violations.push(format!("a read of {} bytes of the header without its lock", out.len()));
        }
        out.copy_from_slice(&state.bytes[offset as usize..][..out.len()]);
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let state = &mut *self.state.lock().unwrap();
        if offset < HEADER.end {
            state.header_writes += 1;
            if !state.locks.iter().any(|lock| lock.range == HEADER && lock.is_exclusive) {
                state.violations.push("a write of the header without its exclusive lock".into());
            }
        }
        state.bytes[offset as usize..][..data.len()].copy_from_slice(data);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.state.lock().unwrap().bytes.resize(length as usize, 0);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool, BackendError> {
        self.lock_range(start, end).map(|()| true)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool, BackendError> {
        self.lock_shared_range(start, end).map(|()| true)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.lock(range(start, end), true)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.lock(range(start, end), false)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        let state = &mut *self.state.lock().unwrap();
        match state.locks.iter().position(|lock| lock.range == range(start, end)) {
            Some(position) => drop(state.locks.remove(position)),
            None => state.violations.push(format!("an unlock of {start:?} to {end:?}, which is not held")),
        }
        Ok(())
    }

    fn query_lock_range(&self, _: Bound<u64>, _: Bound<u64>) -> Result<bool, BackendError> {
        Ok(false)
    }
}

#[test]
fn the_header_is_touched_only_under_its_lock_and_no_other_lock_covers_data() {
    let bytes = std::fs::read(crate::support::local("tests/fixtures/format-1/store.whichalgo")).unwrap();
    let disk = Arc::new(StrictDisk { state: Mutex::new(State { bytes, ..State::default() }) });
    let database = on_disk(disk.clone()).unwrap();
    fill(&database, 0..50).unwrap();
    database.compact(&WriteOptions::new()).unwrap();
    assert!(database.check(&CheckOptions::new()).unwrap().is_sound());
    drop(database);
    let state = disk.state.lock().unwrap();
    assert!(state.header_writes > 4);
    assert_eq!(state.violations, Vec::<String>::new());
}

/// Read from a file that redb made by itself, with nothing of ours under it.
#[test]
fn redb_has_the_header_that_the_format_assumes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = redb::Database::create(file.path()).unwrap();
    let table = redb::TableDefinition::<u8, u8>::new("table");
    let first_page = |value: u8| {
        let transaction = database.begin_write().unwrap();
        transaction.open_table(table).unwrap().insert(0, value).unwrap();
        transaction.commit().unwrap();
        let mut page = vec![0; 4096];
        // The handle's lock would deny the read on Windows.
        std::io::Read::read_exact(&mut file.reopen().unwrap(), &mut page).map(|()| page)
    };
    let pages = first_page(1).and_then(|before| Ok([before, first_page(2)?]));
    // Windows does not let a locked header be read.
    if cfg!(windows) && pages.is_err() {
        return;
    }
    let [before, after] = pages.unwrap();
    assert_eq!(after[12..16], 4096u32.to_le_bytes(), "the page size");
    assert_ne!(before[9] & 1, after[9] & 1, "the bit that a commit flips");
    assert_eq!(before[10..64], after[10..64], "the commit slots begin at 64");
    let transaction = |page: &[u8]| {
        let slot = 64 + 128 * usize::from(page[9] & 1);
        u64::from_le_bytes(page[slot + 104..][..8].try_into().unwrap())
    };
    assert_eq!(transaction(&after), transaction(&before) + 1, "the transaction's number");
    assert!(after[304..320].iter().any(|&byte| byte != 0), "the last slot's checksum ends at 320");
    assert!(after[320..].iter().all(|&byte| byte == 0), "nothing follows it in the first page");
}
