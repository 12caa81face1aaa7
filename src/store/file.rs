//! An open store, in a file or in memory.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use redb::backends::InMemoryBackend;
use redb::{BackendError, StorageBackend};
use whichalgo_core::error::{Error, Result, bail};

use super::errors::{beyond_salvage, damaged, guarded, translate};
use super::identity::FileIdentity;
use super::pages::Owner;
use super::shared::SharedFile;
use super::tables::{Reader, Writer};
use super::wait::Wait;
use super::writable::{Decision, Writable};

enum Storage {
    /// A forked child puts handles of its own in place of its parent's.
    Shared(Mutex<Arc<SharedFile>>),
    /// Memory, or a test's disk.
    Private(Box<PrivateStore>),
}

struct PrivateStore {
    disk: Arc<dyn StorageBackend>,
    writable: RwLock<Writable>,
    /// Held by the one thread that writes.
    turn: Mutex<()>,
}

pub(crate) struct StoreFile {
    identity: FileIdentity,
    storage: Storage,
}

impl StoreFile {
    pub fn open(path: &Path) -> Result<Self> {
        let identity = FileIdentity::of_path(path).map_err(|cause| Error::io("open", path, cause))?;
        let shared = SharedFile::open(identity.clone()).map_err(|error| error.in_file(path.display()))?;
        Ok(Self { identity, storage: Storage::Shared(Mutex::new(Arc::new(shared))) })
    }

    /// A store in memory with the contents of a file; an empty one for no bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let memory = InMemoryBackend::new();
        memory.set_len(bytes.len() as u64).and_then(|()| memory.write(0, bytes)).map_err(translate)?;
        Self::on_disk(Arc::new(Unclosed { memory }), None)
    }

    /// A store on any kind of storage. With an `owner`, it takes locks as a file does.
    pub(super) fn on_disk(disk: Arc<dyn StorageBackend>, owner: Option<Owner>) -> Result<Self> {
        let identity = FileIdentity::in_memory();
        let writable = Writable::open(disk.clone(), identity.clone(), owner, &Wait::up_to(Wait::USUAL))?;
        let private = PrivateStore { disk, writable: RwLock::new(writable), turn: Mutex::new(()) };
        Ok(Self { identity, storage: Storage::Private(Box::new(private)) })
    }

    /// Closes a store in memory, and gives the bytes of its file.
    pub(super) fn into_bytes(self) -> Result<Vec<u8>> {
        let Storage::Private(private) = self.storage else { bail!("the store is a file already") };
        let database = private.writable.into_inner().unwrap_or_else(PoisonError::into_inner).database;
        guarded(|| database.close())?;
        let mut bytes = vec![0; private.disk.len().map_err(translate)? as usize];
        private.disk.read(0, &mut bytes).map_err(translate)?;
        Ok(bytes)
    }

    pub fn path(&self) -> Option<&Path> {
        self.identity.path()
    }

    /// Names the file in an error that is about the store.
    pub fn name_in(&self, error: Error) -> Error {
        self.identity.name_in(error)
    }

    fn own_handles(&self, handles: &Mutex<Arc<SharedFile>>) -> Result<Arc<SharedFile>> {
        let mut handles = handles.lock().unwrap_or_else(PoisonError::into_inner);
        if !handles.owner.is_this_process() {
            *handles = Arc::new(SharedFile::open(self.identity.clone())?);
        }
        Ok(handles.clone())
    }

    /// In a forked child, lets go of the locks that the parent held at the fork.
    pub fn after_fork(&self) {
        if let Storage::Shared(handles) = &self.storage
            && let Ok(handles) = handles.try_lock()
            && !handles.owner.is_this_process()
        {
            handles.files.disown_locks();
        }
    }

    pub fn read(&self) -> Result<Reader> {
        let reader = match &self.storage {
            Storage::Shared(handles) => self.own_handles(handles).and_then(|handles| handles.read()),
            Storage::Private(private) => {
                let writable = private.writable.read().unwrap_or_else(PoisonError::into_inner);
                Reader::new(&writable.database, self.identity.clone())
            }
        };
        reader.map_err(|error| self.name_in(beyond_salvage(error)))
    }

    /// Lets reading go on after damage was met.
    pub fn reopen(&self) -> Result<()> {
        match &self.storage {
            Storage::Shared(handles) => self.own_handles(handles)?.reopen(),
            Storage::Private(_) => Ok(()),
        }
    }

    /// Has later readers keep few pages in memory, and says whether that is a change.
    pub fn shrink_cache(&self) -> Result<bool> {
        match &self.storage {
            Storage::Shared(handles) => self.own_handles(handles)?.shrink_cache(),
            Storage::Private(_) => Ok(false),
        }
    }

    /// Runs `work` in a transaction. Committing one migrates a store of an earlier format.
    pub fn write<T>(&self, wait: &Wait, work: impl FnOnce(Writer<'_>) -> Result<Decision<T>>) -> Result<T> {
        let written = match &self.storage {
            // Readers of a private store share the handle, and go on meanwhile.
            Storage::Private(private) => wait.lock(&private.turn).and_then(|_turn| {
                private.writable.read().unwrap_or_else(PoisonError::into_inner).transact(wait, work)
            }),
            Storage::Shared(_) => self.exclusively(wait, |writable| writable.transact(wait, work)),
        };
        written.map_err(|error| self.name_in(error))
    }

    fn exclusively<T>(&self, wait: &Wait, work: impl FnOnce(&mut Writable) -> Result<T>) -> Result<T> {
        match &self.storage {
            Storage::Shared(handles) => self.own_handles(handles)?.with_writable(wait, work),
            Storage::Private(private) => {
                let _turn = wait.lock(&private.turn)?;
                work(&mut private.writable.write().unwrap_or_else(PoisonError::into_inner))
            }
        }
    }

    /// Gives free pages back to the file system. Waits until nobody reads.
    pub fn shrink(&self, wait: &Wait) -> Result<()> {
        self.exclusively(wait, |writable| writable.shrink(wait)).map_err(|error| self.name_in(error))?;
        if let Storage::Shared(handles) = &self.storage {
            self.own_handles(handles)?.close_writable();
        }
        Ok(())
    }

    /// Reads every page in use, and verifies redb's own checksums too.
    pub fn verify(&self) -> Result<()> {
        if let Storage::Shared(handles) = &self.storage {
            return self.own_handles(handles)?.verify();
        }
        let is_clean = self.exclusively(&Wait::up_to(Wait::USUAL), Writable::is_intact)?;
        if is_clean { Ok(()) } else { Err(damaged("its free space was recorded wrongly")) }
    }

    #[cfg(feature = "internals")]
    pub(super) fn pretend_fork(&self) {
        if let Storage::Shared(handles) = &self.storage {
            handles.lock().unwrap_or_else(PoisonError::into_inner).owner.pretend_fork();
        }
    }
}

/// Memory that stays readable after redb closes it.
#[derive(Debug)]
struct Unclosed {
    memory: InMemoryBackend,
}

impl StorageBackend for Unclosed {
    fn len(&self) -> Result<u64, BackendError> {
        self.memory.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.memory.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.memory.set_len(length)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.memory.write(offset, data)
    }
}
