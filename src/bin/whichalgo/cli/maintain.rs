//! The commands that look after a store.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use whichalgo::{CheckOptions, Database, Removal, Result};

use super::ingest::WriteFlags;
use super::session::{Output, Session};

/// Train a model and save it in the store, so that later queries need not train
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo fit --store lab.whichalgo --method auto")]
pub(super) struct Fit {}

impl Fit {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let database = session.named_database()?;
        Ok(Output::written(database.fit_with(&session.options()?, &session.write_options())?.to_table()))
    }
}

/// Describe a store
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo info --store lab.whichalgo")]
pub(super) struct Info {}

impl Info {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        Ok(session.database()?.snapshot()?.info()?.to_table().into())
    }
}

/// Add all that another store holds; into a new store, copy it
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo merge colleague.whichalgo --store lab.whichalgo\n  whichalgo merge builtin:weka13 --store my-copy.whichalgo"
)]
pub(super) struct Merge {
    /// The other store's file, or builtin:NAME
    other: PathBuf,
    #[command(flatten)]
    write: WriteFlags,
}

impl Merge {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        session.protect(&self.other)?;
        let other = Database::open_named(&self.other)?.snapshot()?;
        Ok(session.create_and_write(&self.write.options(session)?, |tx| tx.merge(&other))?.into())
    }
}

/// Rename a problem or an algorithm; the old name stays an alias
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo rename --store lab.whichalgo --algorithm j48 --to c4.5")]
#[command(group(ArgGroup::new("old").required(true)))]
pub(super) struct Rename {
    /// The problem's present name
    #[arg(long, value_name = "OLD", group = "old")]
    problem: Option<String>,
    /// The algorithm's present name
    #[arg(long, value_name = "OLD", group = "old")]
    algorithm: Option<String>,
    /// The new name
    #[arg(long, value_name = "NEW")]
    to: String,
}

impl Rename {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let changes = session.named_database()?.write_with(&session.write_options(), |tx| {
            self.problem.iter().try_for_each(|old| tx.rename_problem(old, &self.to))?;
            self.algorithm.iter().try_for_each(|old| tx.rename_algorithm(old, &self.to))
        })?;
        Ok(changes.into())
    }
}

/// Keep an algorithm's runs, but never recommend it again
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo retire --store lab.whichalgo --algorithm old-solver\n  whichalgo retire --store lab.whichalgo --algorithm old-solver --undo"
)]
pub(super) struct Retire {
    /// The algorithm
    #[arg(long, value_name = "NAME", required = true)]
    algorithm: Vec<String>,
    /// Bring it back
    #[arg(long)]
    undo: bool,
}

impl Retire {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let changes = session.named_database()?.write_with(&session.write_options(), |tx| {
            self.algorithm
                .iter()
                .try_for_each(|name| if self.undo { tx.unretire(name) } else { tx.retire(name) })
        })?;
        Ok(changes.into())
    }
}

/// Remove problems or algorithms, take an ingest back, or clear given labels and ranks
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo remove --store lab.whichalgo --ingest 7\n  whichalgo remove --store lab.whichalgo --labels --ranks\n\n\
        The flags narrow each other: --problem P --algorithm A removes A's runs on P."
)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
pub(super) struct Remove {
    /// A problem, with all its runs; with --algorithm, --step, --labels or --ranks, only those of it
    #[arg(long, value_name = "NAME", group = "what")]
    problem: Vec<String>,
    /// An algorithm, with all its runs and its parameters; with --labels or --ranks, only those of it
    #[arg(long, value_name = "NAME", group = "what")]
    algorithm: Vec<String>,
    /// A feature step, with its costs; its features stay
    #[arg(long, value_name = "NAME", group = "what")]
    step: Vec<String>,
    /// What one ingest added; the values that it replaced come back
    #[arg(long, value_name = "ID", group = "what")]
    ingest: Vec<u64>,
    /// The given labels
    #[arg(long, group = "what")]
    labels: bool,
    /// The given ranks
    #[arg(long, group = "what")]
    ranks: bool,
    /// The saved models
    #[arg(long, group = "what")]
    models: bool,
    /// Take the ingest back even where later ones rely on its values, which then go too
    #[arg(long, requires = "ingest")]
    force: bool,
    /// Show what would change, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Remove {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let mut removal =
            Removal::new().labels(self.labels).ranks(self.ranks).models(self.models).force(self.force);
        if !self.problem.is_empty() {
            removal = removal.problems(&self.problem);
        }
        if !self.algorithm.is_empty() {
            removal = removal.algorithms(&self.algorithm);
        }
        if !self.step.is_empty() {
            removal = removal.steps(&self.step);
        }
        if !self.ingest.is_empty() {
            removal = removal.ingests(self.ingest.iter().copied());
        }
        let options = session.write_options().dry_run(self.dry_run);
        Ok(session.named_database()?.write_with(&options, |tx| tx.remove(&removal))?.into())
    }
}

/// Renew a large store's scale and index, and give free space back
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo compact --store lab.whichalgo")]
pub(super) struct Compact {}

impl Compact {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        Ok(Output::written(session.named_database()?.compact(&session.write_options())?.to_table()))
    }
}

/// Verify the whole file, and that derived data agrees with the runs
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo check --store lab.whichalgo\n  whichalgo check --store lab.whichalgo --salvage rescued.whichalgo"
)]
pub(super) struct Check {
    /// First build all derived data again, and drop saved models
    #[arg(long)]
    rebuild: bool,
    /// Copy every problem that can be read into this new store
    #[arg(long, value_name = "NEW")]
    salvage: Option<PathBuf>,
}

impl Check {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let database = if self.rebuild { session.named_database() } else { session.database() }?;
        let mut options = CheckOptions::new().rebuild(self.rebuild);
        if let Some(path) = &self.salvage {
            session.will_write(path)?;
            options = options.salvage(path);
        }
        let checkup = database.check_with(&options, &session.write_options())?;
        if self.rebuild || self.salvage.is_some() {
            return Ok(Output::written(checkup.to_table()));
        }
        Ok(Output { failure: checkup.require_sound().err(), ..checkup.to_table().into() })
    }
}
