//! Opening a store, and taking turns with other processes.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError};
use std::time::{Duration, Instant};

use redb::backends::{FileBackend, InMemoryBackend};
use redb::{CompactionMode, ConcurrencyMode, ReadableDatabase, StorageBackend};

use super::pages::{CheckedPages, LockPatience, check_preamble};
use super::tables::{Reader, Writer, guarded, translate};
use super::{Catalog, damaged};
use crate::control::Control;
use crate::error::{Error, ErrorKind, Result, bail};

const CACHE_BYTES: usize = 128 << 20;

/// How long to wait for a turn.
#[derive(Clone, Debug)]
pub(crate) struct Patience {
    pub limit: Duration,
    pub control: Control,
}

impl Patience {
    pub const USUAL: Duration = Duration::from_secs(60);

    fn of(limit: Duration) -> Self {
        Self { limit, control: Control::new() }
    }

    pub(super) fn retry<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let started = Instant::now();
        let mut pause = Duration::from_micros(100);
        let waiting = self.control.stage("waiting for another job", 0);
        loop {
            if let Some(done) = attempt()? {
                return Ok(done);
            }
            // Locks on the header are held for moments, and should not count as another job's turn.
            if started.elapsed() > self.limit.max(Duration::from_millis(250)) {
                let seconds = self.limit.as_secs_f64();
                let message = format!(
                    "the store is busy: another job used it for all of {seconds} s; try again, or raise --wait"
                );
                return Err(Error::new(ErrorKind::Busy, message));
            }
            waiting.advance(0)?;
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }
}

/// A writable redb handle, whose closing takes a turn too.
struct Writable {
    database: redb::Database,
    patience: LockPatience,
}

impl Drop for Writable {
    fn drop(&mut self) {
        // Closing only tidies up, and the job that has the turn will do that when it closes.
        *lock(&self.patience) = Some(Patience::of(Duration::ZERO));
    }
}

enum Place {
    /// Reads go through a read-only handle, which never waits for a writer.
    Shared {
        path: PathBuf,
        reader: RwLock<redb::ReadOnlyDatabase>,
        writer: Mutex<Option<Writable>>,
    },
    Private {
        disk: Arc<dyn StorageBackend>,
        database: RwLock<redb::Database>,
        turn: Mutex<()>,
    },
}

pub(crate) struct StoreFile {
    place: Place,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take_turn<'a, T>(mutex: &'a Mutex<T>, patience: &Patience) -> Result<MutexGuard<'a, T>> {
    patience.retry(|| match mutex.try_lock() {
        Ok(guard) => Ok(Some(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Ok(Some(poisoned.into_inner())),
        Err(TryLockError::WouldBlock) => Ok(None),
    })
}

fn builder(mode: ConcurrencyMode) -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(mode);
    builder
}

fn open_pages(path: &Path, write: bool, patience: &LockPatience) -> Result<CheckedPages> {
    let failed = |cause| Error::new(ErrorKind::Io, format!("cannot open the store: {cause}"));
    let file = OpenOptions::new().read(true).write(write).open(path).map_err(failed)?;
    let disk = Arc::new(FileBackend::new(file));
    check_preamble(disk.as_ref())?;
    Ok(CheckedPages { disk, patience: patience.clone() })
}

fn open_writable(path: &Path, patience: &Patience) -> Result<Writable> {
    let patience = Arc::new(Mutex::new(Some(patience.clone())));
    let pages = open_pages(path, true, &patience)?;
    let database = guarded(|| builder(ConcurrencyMode::MultiWriter).create_with_backend(pages))?;
    *lock(&patience) = None;
    Ok(Writable { database, patience })
}

fn open_reader(path: &Path) -> Result<redb::ReadOnlyDatabase> {
    let patience = Patience::of(Patience::USUAL);
    patience.retry(|| {
        let pages = open_pages(path, false, &LockPatience::default())?;
        let opened =
            guarded(|| match builder(ConcurrencyMode::MultiWriter).open_read_only_with_backend(pages) {
                Err(redb::DatabaseError::RepairAborted) => Ok(None),
                other => other.map(Some),
            })?;
        if opened.is_none() {
            // A writer was killed. Opening for writing recovers, unless a live writer is at it already.
            match open_writable(path, &Patience::of(Duration::ZERO)) {
                Err(error) if error.kind() != ErrorKind::Busy => return Err(error),
                _ => {}
            }
        }
        Ok(opened)
    })
}

fn begin_write(database: &redb::Database, patience: &Patience) -> Result<redb::WriteTransaction> {
    patience.retry(|| {
        guarded(|| match database.try_begin_write() {
            Err(redb::TransactionError::WouldBlock) => Ok(None),
            other => other.map(Some),
        })
    })
}

fn transact<T>(
    database: &redb::Database,
    patience: &Patience,
    work: impl FnOnce(Writer<'_>) -> Result<(T, bool)>,
) -> Result<T> {
    let mut transaction = begin_write(database, patience)?;
    // A torn page of an unfinished commit is then never read, so it cannot pass for damage.
    transaction.set_quick_repair(true);
    let (result, keep) = work(Writer::new(&transaction)?)?;
    if keep {
        guarded(|| transaction.commit())?;
    }
    Ok(result)
}

impl StoreFile {
    pub fn open(path: &Path) -> Result<Self> {
        let reader = RwLock::new(open_reader(path)?);
        let path = std::path::absolute(path).map_err(|cause| Error::io("open", path, cause))?;
        Ok(Self { place: Place::Shared { path, reader, writer: Mutex::new(None) } })
    }

    /// A store in memory with the contents of a file; an empty one for no bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let disk = InMemoryBackend::new();
        disk.set_len(bytes.len() as u64).and_then(|()| disk.write(0, bytes)).map_err(translate)?;
        Self::on_disk(Arc::new(Unclosed(disk)), false)
    }

    /// A store that no other handle shares, on any kind of storage.
    pub fn on_disk(disk: Arc<dyn StorageBackend>, with_locks: bool) -> Result<Self> {
        let mode = if with_locks { ConcurrencyMode::MultiWriter } else { ConcurrencyMode::ExclusiveWriter };
        let is_new = disk.len().map_err(translate)? == 0;
        if !is_new {
            check_preamble(disk.as_ref())?;
        }
        let pages = CheckedPages { disk: disk.clone(), patience: LockPatience::default() };
        let database = guarded(|| builder(mode).create_with_backend(pages))?;
        if is_new {
            let start = |mut writer: Writer<'_>| Ok((Catalog::default().save(&mut writer)?, true));
            transact(&database, &Patience::of(Patience::USUAL), start)?;
        }
        Ok(Self { place: Place::Private { disk, database: RwLock::new(database), turn: Mutex::new(()) } })
    }

    /// Closes a private store and gives the bytes of its file.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let Place::Private { disk, database, .. } = self.place else { bail!("the store is a file already") };
        guarded(|| database.into_inner().unwrap_or_else(PoisonError::into_inner).close())?;
        let mut bytes = vec![0; disk.len().map_err(translate)? as usize];
        disk.read(0, &mut bytes).map_err(translate)?;
        Ok(bytes)
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::Shared { path, .. } => Some(path),
            Place::Private { .. } => None,
        }
    }

    pub fn read(&self) -> Result<Reader> {
        fn begin(database: &RwLock<impl ReadableDatabase>) -> Result<Reader> {
            Reader::new(&guarded(|| database.read().unwrap_or_else(PoisonError::into_inner).begin_read())?)
        }
        match &self.place {
            Place::Private { database, .. } => begin(database),
            Place::Shared { reader, .. } => {
                begin(reader).or_else(|_| self.reopen().and_then(|()| begin(reader)))
            }
        }
    }

    /// After one failed read a redb handle refuses all others, so this starts afresh.
    pub fn reopen(&self) -> Result<()> {
        if let Place::Shared { path, reader, .. } = &self.place {
            *reader.write().unwrap_or_else(PoisonError::into_inner) = open_reader(path)?;
        }
        Ok(())
    }

    /// Runs `work` in a transaction, which is committed if it returns `true` beside its result.
    pub fn write<T>(
        &self,
        patience: &Patience,
        work: impl FnOnce(Writer<'_>) -> Result<(T, bool)>,
    ) -> Result<T> {
        match &self.place {
            Place::Private { database, turn, .. } => {
                let _turn = take_turn(turn, patience)?;
                transact(&database.read().unwrap_or_else(PoisonError::into_inner), patience, work)
            }
            Place::Shared { .. } => self.exclusively(patience, |database| transact(database, patience, work)),
        }
    }

    fn exclusively<T>(
        &self,
        patience: &Patience,
        work: impl FnOnce(&mut redb::Database) -> Result<T>,
    ) -> Result<T> {
        match &self.place {
            Place::Private { database, turn, .. } => {
                let _turn = take_turn(turn, patience)?;
                work(&mut database.write().unwrap_or_else(PoisonError::into_inner))
            }
            Place::Shared { path, writer, .. } => {
                let mut slot = take_turn(writer, patience)?;
                let mut writable = slot.take().map_or_else(|| open_writable(path, patience), Ok)?;
                let result = work(&mut writable.database);
                // A handle that met a failing disk stays unusable, so the next write opens another.
                if !matches!(&result, Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Damaged))
                {
                    *slot = Some(writable);
                }
                result
            }
        }
    }

    /// Gives free pages back to the file system. Waits until nobody reads.
    pub fn shrink(&self, patience: &Patience) -> Result<()> {
        self.exclusively(patience, |database| {
            patience.retry(|| {
                drop(begin_write(database, patience)?);
                guarded(|| match database.compact(CompactionMode::Maximum) {
                    Err(redb::CompactionError::TransactionInProgress) => Ok(None),
                    other => other.map(|_| Some(())),
                })
            })
        })
    }

    /// Reads every page in use, and verifies redb's own checksums too.
    pub fn verify(&self) -> Result<()> {
        let Place::Shared { path, .. } = &self.place else {
            let clean = self.exclusively(&Patience::of(Patience::USUAL), |database| {
                guarded(|| database.check_integrity())
            })?;
            return if clean { Ok(()) } else { Err(damaged("its free space was recorded wrongly")) };
        };
        drop(open_reader(path)?);
        let pages = open_pages(path, false, &LockPatience::default())?;
        let mut builder = builder(ConcurrencyMode::MultiWriter);
        guarded(|| builder.set_check_integrity_on_open(true).open_read_only_with_backend(pages)).map(drop)
    }
}

/// Memory that stays readable after redb closes it.
#[derive(Debug)]
struct Unclosed(InMemoryBackend);

impl StorageBackend for Unclosed {
    fn len(&self) -> Result<u64, redb::BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), redb::BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result<(), redb::BackendError> {
        self.0.set_len(length)
    }

    fn sync_data(&self) -> Result<(), redb::BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), redb::BackendError> {
        self.0.write(offset, data)
    }
}
