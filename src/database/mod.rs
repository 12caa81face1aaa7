//! The handle on a store.

#[cfg(feature = "internals")]
pub(crate) mod hooks;
mod maintenance;

pub use maintenance::fit_waiting;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, command, message};

use crate::snapshot::{Cache, Snapshot};
use crate::store::{NewStore, StoreFile, is_vacant};
use crate::write::{Changes, OnConflict, Transaction, WriteOptions};

/// What a name begins with that stands for a built-in knowledge base.
const BUILTIN_PREFIX: &str = "builtin:";

fn builtin_name(store: &Path) -> Option<&str> {
    store.to_str()?.strip_prefix(BUILTIN_PREFIX)
}

/// A store of benchmark results. Clones share one handle, and any thread may use it.
///
/// An idle handle blocks nobody. Writers, in this process or others, take turns, and readers go on meanwhile.
/// A forked child may use the handle that it inherits, but should take its own snapshots.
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
    file: Arc<StoreFile>,
    read_only: bool,
    /// That of the latest snapshot. It holds no transaction, so it cannot hold up `compact`.
    cache: Arc<Mutex<Option<Arc<Cache>>>>,
}

impl Database {
    pub(crate) fn new(file: StoreFile, read_only: bool) -> Self {
        Self { file: Arc::new(file), read_only, cache: Arc::default() }
    }

    /// Opens the store at `path`, making an empty one first if there is none.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if let Some(new) = NewStore::begin(path, &WriteOptions::new().waiting())? {
            new.finish(path)?;
        }
        Self::open(path)
    }

    /// Makes one write to the store at `path`, making the store too if there is none.
    ///
    /// A first write that fails, or is a dry run, leaves no store behind.
    ///
    /// ```
    /// use whichalgo::{Database, Problem, WriteOptions};
    ///
    /// let folder = tempfile::tempdir().unwrap();
    /// let path = folder.path().join("lab.whichalgo");
    /// let nameless = Problem::new("");
    /// assert!(Database::create_and_write(&path, &WriteOptions::new(), |tx| tx.add_problem(&nameless)).is_err());
    /// assert!(!path.exists());
    /// ```
    pub fn create_and_write(
        path: impl AsRef<Path>,
        options: &WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Changes> {
        let path = path.as_ref();
        if builtin_name(path).is_some() {
            return Self::open_named(path)?.write_with(options, work);
        }
        if options.dry_run && is_vacant(path) {
            return Self::in_memory()?.write_with(options, work);
        }
        let Some(new) = NewStore::begin(path, &options.waiting())? else {
            return Self::open(path)?.write_with(options, work);
        };
        let changes = match Self::open(new.draft_path())?.write_with(options, work) {
            // Whatever reached the draft goes with it.
            Err(error) if error.kind() == ErrorKind::Uncertain => {
                return Err(Error::io("create", path, "the disk failed, and nothing was stored"));
            }
            other => other?,
        };
        new.finish(path)?;
        Ok(changes)
    }

    /// Opens what a user named: `builtin:NAME` for a built-in knowledge base, or else a store's file.
    #[doc(hidden)]
    pub fn open_named(store: impl AsRef<Path>) -> Result<Self> {
        match builtin_name(store.as_ref()) {
            #[cfg(feature = "builtin")]
            Some(name) => Self::builtin(name),
            #[cfg(not(feature = "builtin"))]
            Some(name) => {
                Err(Error::input(format!("builtin:{name} needs whichalgo's `builtin` feature; turn it on")))
            }
            None => Self::open(store),
        }
    }

    /// Opens an existing store for reading and writing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_file() {
            let message = message![
                "there is no store at ",
                path.display(),
                "; check the path, or make one with ",
                command("ingest")
            ];
            return Err(Error::new(ErrorKind::Io, message).about(Field::File, path.display()));
        }
        Ok(Self::new(StoreFile::open(path)?, false))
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
        let reader = self.file.read()?;
        let earlier = self.latest_cache().clone();
        let snapshot = Snapshot::new(self.file.clone(), reader, earlier.as_ref())
            .map_err(|error| self.file.name_in(error))?;
        *self.latest_cache() = Some(snapshot.cache.clone());
        // The index holds the vectors in memory, and a cache of pages would only hold them again.
        let catalog = snapshot.catalog();
        if catalog.index_revision.is_some() && !catalog.vectors.is_empty() && self.file.shrink_cache()? {
            return self.snapshot();
        }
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
        self.writable()?.write(&options.waiting(), |writer| Transaction::run(writer, options, work))
    }

    /// Records one outcome. If that run is stored already, this one becomes its next repetition.
    ///
    /// Many outcomes can share a commit through [`write_with`](Self::write_with) and [`OnConflict::Append`].
    pub fn record(&self, run: &Run<'_>) -> Result<Changes> {
        self.write_with(&WriteOptions::new().on_conflict(OnConflict::Append), |tx| tx.add_run(run))
    }

    /// Call it in a forked child, if the parent was writing or held a snapshot at the moment of the fork.
    ///
    /// The child then does not keep those locks alive, should the parent be killed. Elsewhere it does nothing.
    pub fn after_fork(&self) {
        self.file.after_fork();
    }

    fn writable(&self) -> Result<&Arc<StoreFile>> {
        if self.read_only {
            let message = message![
                "this store is open for reading alone; open it for writing, or copy it into a new \
             one with ",
                command("merge")
            ];
            return Err(Error::new(ErrorKind::ReadOnly, message));
        }
        Ok(&self.file)
    }

    fn latest_cache(&self) -> MutexGuard<'_, Option<Arc<Cache>>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").field("path", &self.path()).finish_non_exhaustive()
    }
}
