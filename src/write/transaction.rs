//! All that a [`Transaction`] can do. Each method calls the function of the file that does the work.

#[cfg(feature = "formats")]
use std::path::Path;

use whichalgo_core::algorithm::{Algorithm, FeatureStep};
use whichalgo_core::error::Result;
use whichalgo_core::facts::{Direction, Problem, Run};
use whichalgo_core::message::{Field, notice};
use whichalgo_core::objective::Objective;
#[cfg(feature = "import")]
use whichalgo_import::Inputs;

use super::checks::{NOT_NEGATIVE, check_name, check_number};
use super::state::WriteState;
use super::{
    Changes, Removal, WriteOptions, algorithms, copy, facts, finish, metrics, removal, rename, runs, steps,
    undo,
};
use crate::snapshot::Snapshot;
use crate::store::{Decision, Writer};

/// One write. Nothing of it is stored unless all of it is.
///
/// Additions are buffered, so a conflict with the store may surface only when the write ends.
#[non_exhaustive]
pub struct Transaction<'t> {
    pub(crate) state: WriteState<'t>,
}

impl<'t> Transaction<'t> {
    /// Adds a run, and its problem and algorithm if they are new.
    ///
    /// A run that is stored already stays as it is if it is equal, gains the metrics that it lacked, and is
    /// otherwise treated as [`OnConflict`](crate::OnConflict) says.
    pub fn add_run(&mut self, run: &Run<'_>) -> Result<()> {
        runs::add_run(&mut self.state, run)
    }

    /// Adds a problem, or facts to a stored one. A fact that differs is treated as
    /// [`OnConflict`](crate::OnConflict) says.
    ///
    /// An unknown value never replaces a known one.
    pub fn add_problem(&mut self, problem: &Problem<'_>) -> Result<()> {
        facts::add_problem(&mut self.state, problem)
    }

    /// Adds an algorithm's family and parameters. A value that differs is treated as [`OnConflict`](crate::OnConflict) says.
    ///
    /// The algorithm need not have run, but is recommended only once it has.
    ///
    /// ```
    /// use whichalgo::{Algorithm, Database};
    ///
    /// let changes = Database::in_memory()?.write(|tx| {
    ///     tx.add_algorithm(&Algorithm::new("svm-3").family("svm").parameter("C", 10.0))
    /// })?;
    /// assert_eq!(changes.parameters.added, 2);
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn add_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()> {
        algorithms::add_algorithm(&mut self.state, algorithm)
    }

    /// Defines a feature step. A definition that differs is treated as [`OnConflict`](crate::OnConflict) says.
    ///
    /// The steps that it requires must be known by the end of the write.
    /// [`Problem::step_cost`](crate::Problem::step_cost) gives its cost on a problem.
    pub fn add_feature_step(&mut self, step: &FeatureStep<'_>) -> Result<()> {
        steps::add_feature_step(&mut self.state, step)
    }

    /// Reads the inputs and adds what they hold. Tables in files stream, so they may be larger than the memory.
    /// `docs/reference/inputs.md` lists the kinds that are held, such as results from a pipe.
    ///
    /// `Changes::readings` then says how each table was read.
    #[cfg(feature = "import")]
    pub fn add_inputs(&mut self, inputs: &Inputs) -> Result<()> {
        let added = self.state.all_or_nothing(|write| whichalgo_import::ingest(write, inputs));
        self.state.sources.end();
        added
    }

    /// Adds all that another store holds. Its ingests become new ingests here, with their tags.
    ///
    /// Values that differ are treated as [`OnConflict`](crate::OnConflict) says, but appending leaves out
    /// the ingests that this store has already. A store that holds nothing yet becomes a whole copy, with
    /// the same ingest ids and the same default objective.
    pub fn merge(&mut self, other: &Snapshot) -> Result<()> {
        self.state.all_or_nothing(|write| copy::copy_store(write, other.tables(), other.catalog()))
    }

    /// Adds what [`Snapshot::dump`] wrote, as [`merge`](Self::merge) adds a store.
    #[cfg(feature = "formats")]
    pub fn restore(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        restore(&mut self.state, folder.as_ref())
    }

    /// Sets which way a metric gets better, whatever its name implies.
    ///
    /// Reversing a stored metric reverses the ranks of all its problems, so it needs a write that adds no run.
    pub fn set_direction(&mut self, metric: &str, direction: Direction) -> Result<()> {
        metrics::set_direction(&mut self.state, metric, direction)
    }

    /// Makes what `objective` sets the store's default; the rest stays as it is.
    pub fn set_default_objective(&mut self, objective: &Objective) -> Result<()> {
        metrics::set_default_objective(&mut self.state, objective)
    }

    /// Renames a problem. The old name stays an alias, so old files still land in the right place.
    pub fn rename_problem(&mut self, old: &str, new: &str) -> Result<()> {
        rename::rename_problem(&mut self.state, old, new)
    }

    /// Renames an algorithm. The old name stays an alias.
    pub fn rename_algorithm(&mut self, old: &str, new: &str) -> Result<()> {
        rename::rename_algorithm(&mut self.state, old, new)
    }

    /// Keeps an algorithm's runs, but leaves it out of all advice, labels and ranks.
    pub fn retire(&mut self, algorithm: &str) -> Result<()> {
        rename::retire(&mut self.state, algorithm)
    }

    /// Brings a retired algorithm back.
    pub fn unretire(&mut self, algorithm: &str) -> Result<()> {
        rename::unretire(&mut self.state, algorithm)
    }

    /// Removes all that a [`Removal`] lists. This cannot be taken back.
    pub fn remove(&mut self, removal: &Removal) -> Result<()> {
        removal::remove(&mut self.state, removal)
    }

    /// Takes back what one ingest added, leaving what the other ingests would have made without it.
    ///
    /// The values and settings that it replaced count again, and runs that were appended after it move up.
    /// A value that another ingest gave too stays. Where another ingest cannot stand without this one, it is
    /// refused with [`ErrorKind::Conflict`](crate::ErrorKind::Conflict). A [`Removal`] can take both back, or force it.
    pub fn remove_ingest(&mut self, ingest: u64) -> Result<()> {
        undo::take_back(&mut self.state, &[ingest], false)
    }

    /// Runs `work`, and says whether there is anything to commit.
    pub(crate) fn run(
        writer: Writer<'t>,
        options: &'t WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Decision<Changes>> {
        if let Some(batch) = &options.batch
            && let Some(ingest) = writer.tables().ingest_of_batch(batch)?
        {
            let notice = notice!(
                NothingStored,
                "batch {batch:?} is stored already, as ingest {ingest}; nothing was added"
            );
            let mut changes = Changes::default();
            changes.notify(notice.about(Field::Ingest, ingest));
            return Ok(Decision::Discard(changes));
        }
        check_number("the cutoff", options.cutoff.unwrap_or(0.0), NOT_NEGATIVE)?;
        options.tags.keys().try_for_each(|key| check_name("tag", key))?;
        let mut transaction = Self { state: WriteState::new(writer, options)? };
        work(&mut transaction)?;
        finish::finish(&mut transaction.state)
    }
}

#[cfg(feature = "formats")]
pub(super) fn restore(write: &mut WriteState<'_>, folder: &Path) -> Result<()> {
    write.sources.begin(&folder.display().to_string(), "row");
    let restored = write.all_or_nothing(|write| crate::export::restore(write, folder));
    write.sources.end();
    restored
}

impl std::fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}
