//! The handle's methods for looking after its store. The work is done in `maintain`.

use std::path::Path;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{Field, Notice, message, notice, setting};

use super::Database;
use crate::maintain::{self, CheckOptions, Checkup, Compaction, Fit, Salvage};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::store::{Decision, is_vacant};
use crate::write::WriteOptions;

impl Database {
    /// Trains a model and saves it, so that queries with the same options need not train.
    ///
    /// No writer waits while it trains. A later write makes the model stale, except for MLkNN's, which follows.
    pub fn fit(&self, options: &Options) -> Result<Fit> {
        self.fit_with(options, &WriteOptions::new().control(options.control.clone()))
    }

    /// The same, with the wait and the dry run of `write`.
    pub fn fit_with(&self, options: &Options, write: &WriteOptions) -> Result<Fit> {
        maintain::fit(self.writable()?, &self.snapshot()?, options, write)
    }

    /// Removes every saved model, and gives how many there were.
    pub fn remove_models(&self, options: &WriteOptions) -> Result<usize> {
        self.writable()?.write(&options.waiting(), |mut writer| {
            let count = writer.clear_models()?;
            Ok(Decision::commit_if(count > 0 && !options.dry_run, count))
        })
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
    /// Damage is reported in the result. An error means that not even the store's catalog can be read.
    pub fn check(&self, control: &Control) -> Result<Checkup> {
        maintain::check(&self.file, control)
    }

    /// The same, with a rebuild or a salvage. An error means that nothing was changed or made.
    pub fn check_with(&self, check: &CheckOptions, options: &WriteOptions) -> Result<Checkup> {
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
        let mut checkup = self.check(&control)?;
        checkup.notices.extend(salvaged);
        Ok(checkup)
    }

    /// Throws away all that is derived, saved models included, and builds it again from what the user stored.
    ///
    /// Where pages of the file are damaged, use [`salvage`](Self::salvage) instead.
    pub fn rebuild(&self, options: &WriteOptions) -> Result<()> {
        *self.latest_cache() = None;
        maintain::rebuild(self.writable()?, options)
    }

    /// Copies every problem that can still be read into another store, and names those that cannot.
    pub fn salvage(&self, into: &Database, options: &WriteOptions) -> Result<Vec<String>> {
        let mut salvage = Salvage::begin(&self.file)?;
        into.write_with(options, |tx| salvage.copy_into(tx))?;
        Ok(salvage.lost)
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
        let lost = self.salvage(&copy, &WriteOptions::new().control(control.clone()))?;
        Ok((copy.snapshot()?, maintain::notice_of_lost(&lost)))
    }
}
