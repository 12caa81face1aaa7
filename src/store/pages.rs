//! A layer under redb that checksums every page, since redb itself trusts what it reads.

use std::fmt;
use std::io;
use std::ops::Bound;
use std::sync::{Arc, Mutex, PoisonError};

use redb::{BackendError, StorageBackend};

use super::{Patience, damaged};
use crate::error::{Error, ErrorKind, Result};

/// The format that this release writes, and the newest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 1;

const MAGIC: &[u8; 12] = b"whichalgo\0\r\n";
const CRC: usize = 4;
const PREAMBLE: usize = MAGIC.len() + 4 + CRC;
const REDB_HEADER: usize = 320;
/// The preamble and redb's header share the first sector, which a disk writes whole or not at all.
const FIRST_SECTOR: u64 = 512;
const PAGE: usize = 4096;
const FRAME: usize = PAGE + CRC;

type Outcome<T> = std::result::Result<T, BackendError>;

/// While set, it bounds every wait for a lock; redb's own waits have no limit.
pub(super) type LockPatience = Arc<Mutex<Option<Patience>>>;

pub(super) struct CheckedPages {
    pub disk: Arc<dyn StorageBackend>,
    pub patience: LockPatience,
}

fn checksum(page: u64, bytes: &[u8]) -> [u8; CRC] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&page.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

fn frame_offset(page: u64) -> u64 {
    FIRST_SECTOR + (page - 1) * FRAME as u64
}

fn carried(error: Error) -> BackendError {
    BackendError::Other(Box::new(error))
}

/// Refuses what is no store, or a newer one, before redb can touch it.
pub(super) fn check_preamble(disk: &dyn StorageBackend) -> Result<()> {
    let mut bytes = [0; PREAMBLE];
    let failed = |error: BackendError| Error::new(ErrorKind::Io, format!("cannot read the store: {error}"));
    if disk.len().map_err(failed)? >= PREAMBLE as u64 {
        disk.read(0, &mut bytes).map_err(failed)?;
    }
    let (signed, crc) = bytes.split_at(PREAMBLE - CRC);
    let Some(&[a, b, c, d]) = signed.strip_prefix(MAGIC) else {
        let message =
            "this is not a whichalgo store, or its start is damaged; name a file that `ingest` made";
        return Err(Error::new(ErrorKind::NotAStore, message));
    };
    if crc != checksum(0, signed) || disk.len().map_err(failed)? < frame_offset(2) {
        return Err(damaged("its start is altered or cut short"));
    }
    match u32::from_le_bytes([a, b, c, d]) {
        ..=FORMAT_VERSION => Ok(()),
        newer => Err(Error::new(
            ErrorKind::NewerFormat,
            format!(
                "the store has format {newer}, and this release reads up to format {FORMAT_VERSION}; upgrade whichalgo"
            ),
        )),
    }
}

impl CheckedPages {
    fn read_exactly(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        self.disk.read(offset, out).map_err(|error| match self.disk.len() {
            Ok(length) if length < offset + out.len() as u64 => carried(damaged("it is cut short")),
            _ => error,
        })
    }

    fn read_header(&self, out: &mut [u8]) -> Outcome<()> {
        let mut bytes = [0; REDB_HEADER + CRC];
        // redb peeks at the header without a lock, so another process may be in the middle of writing it.
        for _ in 0..4 {
            self.read_exactly(PREAMBLE as u64, &mut bytes)?;
            if bytes[REDB_HEADER..] == checksum(0, &bytes[..REDB_HEADER]) {
                out.copy_from_slice(&bytes[..out.len()]);
                return Ok(());
            }
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Err(carried(damaged("its header fails its checksum")))
    }

    fn write_header(&self, header: &[u8]) -> Outcome<()> {
        let mut bytes = [MAGIC.as_slice(), &FORMAT_VERSION.to_le_bytes()].concat();
        bytes.extend(checksum(0, &bytes));
        bytes.extend(header);
        bytes.extend(checksum(0, header));
        self.disk.write(0, &bytes)
    }

    fn first_page(offset: u64, length: usize) -> Outcome<u64> {
        if offset == 0 || !offset.is_multiple_of(PAGE as u64) || !length.is_multiple_of(PAGE) {
            return Err(BackendError::Io(io::Error::other("an access that is not whole pages")));
        }
        Ok(offset / PAGE as u64)
    }

    fn wait(&self, attempt: impl Fn() -> Outcome<bool>, block: impl Fn() -> Outcome<()>) -> Outcome<()> {
        let patience = self.patience.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some(patience) = patience else { return block() };
        patience.retry(|| Ok(attempt().map(|locked| locked.then_some(())).transpose())).map_err(carried)?
    }
}

impl StorageBackend for CheckedPages {
    fn len(&self) -> Outcome<u64> {
        Ok(match self.disk.len()?.checked_sub(FIRST_SECTOR) {
            Some(framed) => (framed / FRAME as u64 + 1) * PAGE as u64,
            None => 0,
        })
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        if offset == 0 && out.len() <= REDB_HEADER {
            return self.read_header(out);
        }
        let first = Self::first_page(offset, out.len())?;
        let mut frames = vec![0; out.len() / PAGE * FRAME];
        self.read_exactly(frame_offset(first), &mut frames)?;
        for ((page, frame), out) in (first..).zip(frames.chunks(FRAME)).zip(out.chunks_mut(PAGE)) {
            let (bytes, crc) = frame.split_at(PAGE);
            if crc != checksum(page, bytes) {
                return Err(carried(damaged(format_args!("page {page} fails its checksum"))));
            }
            out.copy_from_slice(bytes);
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        if offset == 0 && data.len() == REDB_HEADER {
            return self.write_header(data);
        }
        let first = Self::first_page(offset, data.len())?;
        let mut frames = Vec::with_capacity(data.len() / PAGE * FRAME);
        for (page, bytes) in (first..).zip(data.chunks(PAGE)) {
            frames.extend_from_slice(bytes);
            frames.extend(checksum(page, bytes));
        }
        self.disk.write(frame_offset(first), &frames)
    }

    fn set_len(&self, length: u64) -> Outcome<()> {
        self.disk.set_len(if length == 0 { 0 } else { frame_offset(length.div_ceil(PAGE as u64)) })
    }

    fn sync_data(&self) -> Outcome<()> {
        self.disk.sync_data()
    }

    fn close(&self) -> Outcome<()> {
        self.disk.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.disk.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.disk.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.wait(|| self.disk.try_lock_range(start, end), || self.disk.lock_range(start, end))
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.wait(|| self.disk.try_lock_shared_range(start, end), || self.disk.lock_shared_range(start, end))
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.disk.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.disk.query_lock_range(start, end)
    }
}

impl fmt::Debug for CheckedPages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CheckedPages")
    }
}
