//! The handle's methods for looking after its store. The work is done in `maintain`.

use std::path::Path;
use std::time::Duration;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};

use super::Database;
use crate::maintain::{self, CheckOptions, Checkup, Compaction, Fit, Salvage};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::store::{Wait, is_vacant};
use crate::write::WriteOptions;

impl Database {
    /// Trains a model and saves it, so that queries with the same options need not train.
    ///
    /// No writer waits while it trains. A later write makes the model stale, except for MLkNN's, which follows.
    pub fn fit(&self, options: &Options) -> Result<Fit> {
        fit_waiting(self, options, Wait::USUAL)
    }

    /// Brings a large store's scale and index up to date, and gives free space back to the file system.
    ///
    /// It waits until no snapshot is alive in any process, and readers wait for it.
    pub fn compact(&self, options: &WriteOptions) -> Result<Compaction> {
        let size = || Some(self.path()?.metadata().ok()?.len() as usize);
        let bytes_before = size();
        maintain::compact(self.writable()?, options)?;
        Ok(Compaction { bytes_before, bytes_after: size() })
    }

    /// Reads the whole file, and verifies that all derived data agrees with what the user stored.
    ///
    /// Damage is reported in the result. An error means that not even the store's catalog can be read, or that
    /// a rebuild or a salvage failed. Nothing was then changed or made.
    pub fn check(&self, check: &CheckOptions) -> Result<Checkup> {
        let options = &check.write_options();
        if check.rebuild {
            self.writable()?.verify().map_err(|error| self.file.name_in(error))?;
        }
        // The salvage needs no derived data. It comes first, so that its failure leaves this store alone.
        let salvaged = check.salvage.as_ref().map(|path| self.salvage_to(path, options)).transpose()?;
        if check.rebuild
            && let Err(error) = self.rebuild(options)
        {
            _ = check.salvage.as_ref().map(std::fs::remove_file);
            return Err(error);
        }
        let has_written = check.rebuild || salvaged.is_some();
        let control =
            if has_written { options.control.without_cancellation() } else { options.control.clone() };
        let mut checkup = maintain::check(&self.file, &control)?;
        checkup.notices.extend(salvaged);
        Ok(checkup)
    }

    fn rebuild(&self, options: &WriteOptions) -> Result<()> {
        *self.latest_cache() = None;
        maintain::rebuild(self.writable()?, options)
    }

    /// Gives a notice of what the new store lacks.
    fn salvage_to(&self, path: &Path, options: &WriteOptions) -> Result<Notice> {
        let name = path.display();
        if !is_vacant(path) {
            bail!([File: name], message!["{name} exists already; name a new file for ", setting("salvage")]);
        }
        let mut salvage = Salvage::begin(&self.file)?;
        Self::create_and_write(path, options, |tx| salvage.copy_into(tx))?;
        let lost = counted(salvage.lost.len(), "damaged problem");
        let notice = notice!(Damage, "{name} holds all but {lost}").about(Field::File, name);
        Ok(notice.about_each(Field::Problem, &salvage.lost))
    }

    /// A snapshot of what can be read of a damaged store, by way of a copy in memory, and a notice of the rest.
    pub fn snapshot_skipping_damage(&self, control: &Control) -> Result<(Snapshot, Option<Notice>)> {
        let copy = Self::in_memory()?;
        let mut salvage = Salvage::begin(&self.file)?;
        copy.write_with(&WriteOptions::new().control(control.clone()), |tx| salvage.copy_into(tx))?;
        Ok((copy.snapshot()?, maintain::notice_of_lost(&salvage.lost)))
    }
}

/// [`Database::fit`], under a front end's limit on waiting for other writers.
pub fn fit_waiting(database: &Database, options: &Options, limit: Duration) -> Result<Fit> {
    let wait = Wait { limit, control: options.control.clone() };
    maintain::fit(database.writable()?, &database.snapshot()?, options, &wait)
}
