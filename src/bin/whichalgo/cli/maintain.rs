//! The commands that look after a store.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Command};
use whichalgo::frontend::{fit_waiting, settings_of};
use whichalgo::{CheckOptions, Database, Removal, Result};

use super::session::{Output, Session};

/// Train a model and save it in the store, so that later queries need not train
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo fit --store lab.whichalgo --method auto")]
pub(super) struct Fit {}

impl Fit {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let database = session.named_database()?;
        Ok(Output::written(
            fit_waiting(&database, &session.options()?, session.global_flags.wait)?.to_table(),
        ))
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
}

impl Merge {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        session.protect(&self.other)?;
        let other = Database::open_named(&self.other)?.snapshot()?;
        Ok(session.create_and_write(&session.write_options()?, |tx| tx.merge(&other))?.into())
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
        let changes = session.named_database()?.write_with(&session.write_options()?, |tx| {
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
        let changes = session.named_database()?.write_with(&session.write_options()?, |tx| {
            self.algorithm
                .iter()
                .try_for_each(|name| if self.undo { tx.unretire(name) } else { tx.retire(name) })
        })?;
        Ok(changes.into())
    }
}

/// Remove problems or algorithms, take an ingest back, expire old ones, or clear given labels and ranks
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo remove --store lab.whichalgo --ingest 7\n  whichalgo remove --store lab.whichalgo --older-than 90d --keep-last 10\n  whichalgo remove --store lab.whichalgo --labels --ranks\n\n\
        The flags narrow each other: --problem P --algorithm A removes A's runs on P."
)]
pub(super) struct Remove {}

impl Remove {
    /// Something must be named to remove.
    pub fn constrain(command: Command) -> Command {
        let names = settings_of::<Removal>().into_iter().map(|setting| setting.name);
        let what = ArgGroup::new("what").args(names.filter(|&name| name != "force"));
        command.group(what.required(true).multiple(true)).mut_arg("force", |force| force.requires("ingest"))
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let removal = session.apply(Removal::new())?;
        let options = session.write_options()?;
        Ok(session.named_database()?.write_with(&options, |tx| tx.remove(&removal))?.into())
    }
}

/// Renew a large store's scale and index, and give free space back
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo compact --store lab.whichalgo")]
pub(super) struct Compact {}

impl Compact {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        Ok(Output::written(session.named_database()?.compact(&session.write_options()?)?.to_table()))
    }
}

/// Verify the whole file, and that derived data agrees with the runs
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo check --store lab.whichalgo\n  whichalgo check --store lab.whichalgo --salvage rescued.whichalgo"
)]
pub(super) struct Check {
    /// Copy every problem that can be read into this new store
    #[arg(long, value_name = "NEW")]
    salvage: Option<PathBuf>,
}

impl Check {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let rebuilds = session.word("rebuild").is_some();
        let database = if rebuilds { session.named_database() } else { session.database() }?;
        let mut options =
            session.apply(CheckOptions::new().wait(session.global_flags.wait).control(session.control()))?;
        if let Some(path) = &self.salvage {
            session.will_write(path)?;
            options = options.salvage(path);
        }
        let checkup = database.check(&options)?;
        if rebuilds || self.salvage.is_some() {
            return Ok(Output::written(checkup.to_table()));
        }
        Ok(Output { failure: checkup.require_sound().err(), ..checkup.to_table().into() })
    }
}
