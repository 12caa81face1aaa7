//! `export` and `dump`.

use clap::Args;
use whichalgo::{Notice, Result, Snapshot, StoreTable};

use super::flags::one_of;
use super::session::{Output, Session, usage};

/// The store, or with `skip_damaged` what can be read of it, and a notice that names the rest.
fn readable(session: &Session<'_>, skip_damaged: bool) -> Result<(Snapshot, Option<Notice>)> {
    if !skip_damaged {
        return Ok((session.database()?.snapshot()?, None));
    }
    session.database()?.snapshot_skipping_damage(&session.control())
}

/// Write one of the store's tables
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo export --store lab.whichalgo --table runs --out runs.parquet\n  whichalgo export --table summary --time-weight 0.1 --format csv"
)]
pub(super) struct Export {
    /// The table
    #[arg(long, value_parser = one_of(StoreTable::ALL, StoreTable::name))]
    table: StoreTable,
    /// Leave out the problems that are damaged, instead of failing
    #[arg(long)]
    skip_damaged: bool,
}

impl Export {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let (snapshot, notice) = readable(session, self.skip_damaged)?;
        let options = session.options()?;
        let export = snapshot.export(self.table, &options)?;
        let written = |notices| Output { notices, ..Output::default() };
        let mut output = match (&session.global_flags.out, session.global_flags.format.format()) {
            (Some(out), _) => written(export.save(out)?),
            (None, Some(format)) => written(export.write(std::io::stdout().lock(), format)?),
            _ => export.to_table()?.into(),
        };
        output.notices.extend(notice);
        Ok(output)
    }
}

/// Write all that was stored, and nothing derived, as Parquet files in the folder that --out names
#[derive(Args)]
#[command(
    after_help = "Example:\n  whichalgo dump --store lab.whichalgo --out backup/\n  whichalgo ingest --store copy.whichalgo --dump backup/"
)]
pub(super) struct Dump {
    /// Leave out the problems that are damaged, instead of failing
    #[arg(long)]
    skip_damaged: bool,
}

impl Dump {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let folder = session
            .global_flags
            .out
            .as_ref()
            .ok_or_else(|| usage("name the folder to write to with --out DIR"))?;
        let (snapshot, notice) = readable(session, self.skip_damaged)?;
        let mut output = Output::from(snapshot.dump(folder, &session.control())?);
        output.notices.extend(notice);
        Ok(output)
    }
}
