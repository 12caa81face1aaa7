//! The handle on a store.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, ErrorKind, Result};
use crate::facts::Run;
use crate::message::{Field, command};
use crate::snapshot::{Learned, Snapshot};
use crate::store::{Patience, StoreFile, Writer};
use crate::write::{Changes, OnConflict, Transaction, WriteOptions};

/// A store of benchmark results. Clones share one handle, and any thread may use it.
///
/// An idle handle blocks nobody. Writers, in this process or others, take turns, and readers go on meanwhile.
///
/// ```
/// use whichalgo::{Database, Problem, Run};
///
/// let database = Database::in_memory()?;
/// let changes = database.write(|tx| {
///     tx.add_problem(&Problem::new("iris").feature("rows", 150.0))?;
///     tx.add_run(&Run::new("iris", "tree").metric("accuracy", 0.94))
/// })?;
/// assert_eq!(changes.runs.added, 1);
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Database {
    pub(crate) file: Arc<StoreFile>,
    read_only: bool,
    /// What the latest snapshot learned. It holds no transaction, so it cannot hold up `compact`.
    learned: Arc<Mutex<Option<Arc<Learned>>>>,
}

impl Database {
    pub(crate) fn new(file: StoreFile, read_only: bool) -> Self {
        Self { file: Arc::new(file), read_only, learned: Arc::default() }
    }

    /// Opens the store at `path`, making an empty one first if there is none.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.metadata().ok().is_none_or(|existing| existing.is_file() && existing.len() == 0) {
            place_new_file(path, &StoreFile::from_bytes(&[])?.into_bytes()?)?;
        }
        Self::open(path)
    }

    /// Opens an existing store for reading and writing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_file() {
            let message = format!(
                "there is no store at {}; check the path, or make one with {}",
                path.display(),
                command("ingest")
            );
            return Err(Error::new(ErrorKind::Io, message).about(Field::File, path.display()));
        }
        Ok(Self::new(StoreFile::open(path).map_err(|error| error.in_file(path.display()))?, false))
    }

    /// Opens an existing store for reading alone. It needs no permission to write, except to recover after a crash.
    pub fn open_read_only(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { read_only: true, ..Self::open(path)? })
    }

    /// An empty store that lives in memory alone.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::new(StoreFile::from_bytes(&[])?, false))
    }

    /// The store's file, unless it lives in memory.
    pub fn path(&self) -> Option<&Path> {
        self.file.path()
    }

    /// The store as it is now, with all writes that have returned in any process.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let reader = self.file.read().map_err(|error| self.name_in(error))?;
        let mut latest = self.learned.lock().unwrap_or_else(PoisonError::into_inner);
        let snapshot =
            Snapshot::new(self.file.clone(), reader, latest.as_ref()).map_err(|error| self.name_in(error))?;
        *latest = Some(snapshot.learned());
        Ok(snapshot)
    }

    /// Makes one write: all of it or nothing, and durable when this returns.
    pub fn write(&self, work: impl FnOnce(&mut Transaction<'_>) -> Result<()>) -> Result<Changes> {
        self.write_with(&WriteOptions::new(), work)
    }

    /// Makes one write with settings.
    pub fn write_with(
        &self,
        options: &WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Changes> {
        self.transact(&options.patience(), |writer| Transaction::run(writer, options, work))
    }

    /// Records one outcome. If that run is stored already, this one becomes its next repetition.
    ///
    /// Many outcomes can share a commit through [`write_with`](Self::write_with) and [`OnConflict::Append`].
    pub fn record(&self, run: &Run<'_>) -> Result<Changes> {
        self.write_with(&WriteOptions::new().on_conflict(OnConflict::Append), |tx| tx.add_run(run))
    }

    pub(crate) fn require_writable(&self) -> Result<()> {
        if self.read_only {
            let message = "this store is open for reading alone; open it for writing, or copy it with `whichalgo merge SOURCE --store FILE`";
            return Err(Error::new(ErrorKind::ReadOnly, message));
        }
        Ok(())
    }

    pub(crate) fn transact<T>(
        &self,
        patience: &Patience,
        work: impl FnOnce(Writer<'_>) -> Result<(T, bool)>,
    ) -> Result<T> {
        self.require_writable()?;
        self.file.write(patience, work).map_err(|error| self.name_in(error))
    }

    pub(crate) fn forget_learned(&self) {
        *self.learned.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Names the file in an error that is about the store itself.
    pub(crate) fn name_in(&self, error: Error) -> Error {
        let is_about_store = matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Busy)
            || error.to_string().starts_with("cannot use the store");
        match self.path() {
            Some(path) if is_about_store => error.in_file(path.display()),
            _ => error,
        }
    }
}

/// Puts a whole file in place, or leaves the one that another job put there first.
fn place_new_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let place = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create = |name: &Path| std::fs::File::create_new(name);
        let mut file = tempfile::Builder::new().prefix(".whichalgo-").make_in(folder, create)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(taken) if taken.error.kind() == std::io::ErrorKind::AlreadyExists => {
                // Locking the empty file lets only one job replace it.
                let existing = std::fs::File::open(path)?;
                if existing.metadata()?.len() == 0 {
                    existing.lock()?;
                    if path.metadata()?.len() == 0 {
                        taken.file.persist(path)?;
                    }
                }
            }
            other => drop(other?),
        }
        // Not every system can sync a folder, and the store works without.
        _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
        std::io::Result::Ok(())
    };
    place().map_err(|cause| Error::io("create", path, cause))
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").field("path", &self.path()).finish_non_exhaustive()
    }
}
