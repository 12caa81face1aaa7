//! A redb handle that can write, and its transactions.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use redb::{CompactionMode, ConcurrencyMode, StorageBackend};
use whichalgo_core::error::Result;
use whichalgo_core::message::Field;

use super::catalog::Catalog;
use super::errors::{guarded, translate, uncertain};
use super::identity::FileIdentity;
use super::pages::{CheckedPages, Owner, PageSettings};
use super::tables::Writer;
use super::wait::Wait;

pub(super) const CACHE_BYTES: usize = 128 << 20;

/// What becomes of a transaction, with its result.
pub(crate) enum Decision<T> {
    Commit(T),
    Discard(T),
}

impl<T> Decision<T> {
    pub fn commit_if(commit: bool, result: T) -> Self {
        if commit { Self::Commit(result) } else { Self::Discard(result) }
    }
}

pub(super) fn builder(is_shared: bool) -> redb::Builder {
    let mode = if is_shared { ConcurrencyMode::MultiWriter } else { ConcurrencyMode::ExclusiveWriter };
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(mode);
    builder
}

pub(super) struct Writable {
    /// Declared first, so that it is dropped before the database closes.
    settings: SettingsUntilClose,
    pub database: redb::Database,
    identity: FileIdentity,
}

struct SettingsUntilClose {
    shared: Arc<PageSettings>,
}

impl Drop for SettingsUntilClose {
    fn drop(&mut self) {
        // Closing only tidies up, and the job that has the turn will do that when it closes.
        self.shared.limit_lock_waits(Some(Wait::up_to(Duration::ZERO)));
    }
}

impl Writable {
    /// Opens the store on `disk`, after recovering it if need be. With an `owner`, others may share it.
    pub fn open(
        disk: Arc<dyn StorageBackend>,
        identity: FileIdentity,
        owner: Option<Owner>,
        wait: &Wait,
    ) -> Result<Self> {
        // Only a store in memory is begun here; a file is put in place whole.
        let is_new = identity.path().is_none() && disk.len().map_err(translate)? == 0;
        let builder = builder(owner.is_some());
        let settings = Arc::new(PageSettings::default());
        settings.limit_lock_waits(Some(wait.clone()));
        let pages = CheckedPages::new(disk, settings.clone(), owner);
        if !is_new {
            pages.check_start()?;
        }
        let database = guarded(|| builder.create_with_backend(pages))?;
        settings.limit_lock_waits(None);
        let writable = Self { settings: SettingsUntilClose { shared: settings }, database, identity };
        if is_new {
            writable
                .transact(wait, |mut writer| writer.put_catalog(&Catalog::default()).map(Decision::Commit))?;
        }
        Ok(writable)
    }

    fn begin(&self, wait: &Wait) -> Result<redb::WriteTransaction> {
        wait.retry(|| {
            guarded(|| match self.database.try_begin_write() {
                Err(redb::TransactionError::WouldBlock) => Ok(None),
                other => other.map(Some),
            })
        })
    }

    pub fn transact<T>(
        &self,
        wait: &Wait,
        work: impl FnOnce(Writer<'_>) -> Result<Decision<T>>,
    ) -> Result<T> {
        let mut transaction = self.begin(wait)?;
        self.identity.require_in_place()?;
        // A torn page of an unfinished commit is then never read, so it cannot pass for damage.
        transaction.set_quick_repair(true);
        let mut writer = Writer::new(&transaction, self.identity.clone())?;
        writer.migrate()?;
        let result = match work(writer)? {
            Decision::Commit(result) => result,
            Decision::Discard(result) => return Ok(result),
        };
        // Asked before the commit, so that a refusal leaves a moved file as it was.
        self.identity.require_in_place()?;
        self.commit(transaction).map(|()| result)
    }

    fn commit(&self, transaction: redb::WriteTransaction) -> Result<()> {
        let settings = &self.settings.shared;
        settings.is_committing.store(true, Ordering::Relaxed);
        let committed = guarded(|| transaction.commit());
        settings.is_committing.store(false, Ordering::Relaxed);
        let may_have_committed = settings.may_have_committed.swap(false, Ordering::Relaxed);
        match committed {
            Err(error) if may_have_committed => {
                Err(uncertain(error.field(Field::Value).unwrap_or("no cause")))
            }
            other => other,
        }
    }

    /// For a store in memory. redb cannot check one while it is read, and memory has no disk to fail it.
    pub fn is_intact(&mut self) -> Result<bool> {
        guarded(|| match self.database.check_integrity() {
            Err(redb::DatabaseError::TransactionInProgress) => Ok(true),
            other => other,
        })
    }

    /// Gives free pages back to the file system. Waits until nobody reads.
    pub fn shrink(&mut self, wait: &Wait) -> Result<()> {
        self.identity.require_in_place()?;
        wait.retry(|| {
            drop(self.begin(wait)?);
            guarded(|| match self.database.compact(CompactionMode::Maximum) {
                Err(redb::CompactionError::TransactionInProgress) => Ok(None),
                other => other.map(|_| Some(())),
            })
        })
    }
}
