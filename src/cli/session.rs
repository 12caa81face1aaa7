//! What every command needs: its store, its inputs, and a place for its answer.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::Context;
use super::wording::as_flags;
use crate::message::Notice;
use crate::table::Columns;
use crate::{
    Changes, Control, Database, Error, ErrorKind, Format, Result, Source, Table, Transaction, WriteOptions,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Printed {
    Table,
    Csv,
    Tsv,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct Common {
    /// The store's file, or builtin:NAME. Commands that only read fall back on the built-in knowledge base
    #[arg(long, global = true, value_name = "FILE")]
    store: Option<PathBuf>,
    /// How the table is printed
    #[arg(long, global = true, default_value = "table")]
    pub format: Printed,
    /// Write to this file instead, in the format of its ending: csv, tsv, json, parquet or arrow
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The seed of all that is random
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Seconds that a write waits for other jobs
    #[arg(long, global = true, default_value = "60", value_name = "SECONDS", value_parser = seconds)]
    wait: Duration,
    /// Print no notices and no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds, 0 or more")
}

impl Printed {
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Table => None,
            Self::Csv => Some(Format::Csv),
            Self::Tsv => Some(Format::Tsv),
            Self::Json => Some(Format::Json),
        }
    }
}

/// A command's answer.
#[derive(Default)]
pub(super) struct Output {
    /// Nothing where it was written out already.
    pub table: Option<Table>,
    /// What a person is shown in place of the plain table. It is safe to print.
    pub glance: Option<String>,
    pub notices: Vec<Notice>,
    /// Why the command should end with a failure after showing its table.
    pub failure: Option<Error>,
}

impl Output {
    pub fn text(text: String) -> Self {
        Self { glance: Some(text), ..Self::default() }
    }

    pub fn into_table(self) -> Table {
        let table = self.table.unwrap_or_else(|| Columns::new().text("text", self.glance).table(Vec::new()));
        let notices: Vec<Notice> = self.notices.into_iter().map(|notice| notice.worded(as_flags)).collect();
        Table { notices: notices.into(), ..table }
    }
}

impl From<Table> for Output {
    fn from(table: Table) -> Self {
        Self { notices: table.notice_details().to_vec(), table: Some(table), ..Self::default() }
    }
}

pub(super) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Opens a store's file, or `builtin:NAME`.
pub(super) fn open_named(store: &Path) -> Result<Database> {
    store
        .to_str()
        .and_then(|name| name.strip_prefix("builtin:"))
        .map_or_else(|| Database::open(store), Database::builtin)
}

pub(super) struct Session<'a> {
    pub common: &'a Common,
    context: &'a Context,
    /// Whether the answer goes to standard output, rather than to a calling program.
    pub prints: bool,
    /// Files that this command will write.
    outputs: std::sync::Mutex<Vec<PathBuf>>,
}

impl<'a> Session<'a> {
    pub fn new(common: &'a Common, context: &'a Context, prints: bool) -> Self {
        Self { common, context, prints, outputs: Default::default() }
    }

    pub fn control(&self) -> Control {
        self.context.control.clone()
    }

    /// Whether a person will read the answer.
    pub fn is_glanced_at(&self) -> bool {
        self.prints && self.common.out.is_none() && self.common.format == Printed::Table
    }

    /// Refuses a bad `--out` before any work is done.
    pub fn check_out(&self, is_no_table: bool) -> Result<()> {
        let Some(out) = &self.common.out else { return Ok(()) };
        self.will_write(out)?;
        if is_no_table { Ok(()) } else { Format::from_path(out).map(drop) }
    }

    /// Call it before naming the inputs, so that none of them can be overwritten.
    pub fn will_write(&self, path: &Path) -> Result<()> {
        let mut outputs = self.outputs.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if outputs.iter().any(|other| std::path::absolute(other).ok() == std::path::absolute(path).ok()) {
            return Err(Error::input(format!(
                "{} is named for two outputs; give each its own file",
                path.display()
            )));
        }
        outputs.push(path.into());
        drop(outputs);
        let store = self.common.store.as_deref().or(self.context.database.as_ref().and_then(Database::path));
        store.map_or(Ok(()), |store| self.protect(store))
    }

    /// Refuses to write over this file, or over any existing file in this folder.
    pub fn protect(&self, input: &Path) -> Result<()> {
        let real = |path: &Path| path.canonicalize().ok();
        let overwrites = |out: &&PathBuf| match (real(out), real(input)) {
            (Some(out), Some(input)) => out.starts_with(input) && !out.is_dir(),
            _ => std::path::absolute(out).ok() == std::path::absolute(input).ok(),
        };
        match self.outputs.lock().unwrap_or_else(std::sync::PoisonError::into_inner).iter().find(overwrites) {
            Some(out) => Err(Error::input(format!(
                "writing {} would overwrite the store or an input; name another file",
                out.display()
            ))),
            None => Ok(()),
        }
    }

    /// A file argument: a table of the calling program, `-` for standard input, or a path.
    pub fn source(&self, path: &Path) -> Result<Source> {
        match self.context.tables.iter().find(|(name, _)| path.as_os_str() == name.as_str()) {
            Some((name, table)) => Ok(Source::table(name, table.clone())),
            None if path.as_os_str() == "-" => Ok(Source::stdin()),
            None => self.protect(path).map(|()| path.into()),
        }
    }

    /// The store to read, which is the default knowledge base where none is named.
    pub fn database(&self) -> Result<Database> {
        self.database_or(Database::builtin_names().next().unwrap_or_default())
    }

    pub fn database_or(&self, builtin: &str) -> Result<Database> {
        match (&self.common.store, &self.context.database) {
            (Some(store), _) => open_named(store),
            (None, Some(database)) => Ok(database.clone()),
            (None, None) => Database::builtin(builtin),
        }
    }

    /// The existing store that a command changes.
    pub fn named_database(&self) -> Result<Database> {
        if self.common.store.is_none() && self.context.database.is_none() {
            return Err(usage("this command changes a store; name it with --store FILE"));
        }
        self.database()
    }

    pub fn write_options(&self) -> WriteOptions {
        WriteOptions::new().wait(self.common.wait).control(self.control())
    }

    /// Writes to the store, making it if need be. A first write that fails leaves no store behind.
    ///
    /// `work` may run twice unless `reads_stdin`.
    pub fn create_and_write(
        &self,
        options: &WriteOptions,
        (dry_run, reads_stdin): (bool, bool),
        work: impl Fn(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Changes> {
        let is_file = |store: &&Path| !store.to_string_lossy().starts_with("builtin:");
        let Some(store) = self.common.store.as_deref().filter(is_file) else {
            return self.named_database()?.write_with(options, work);
        };
        if !store.exists() && dry_run {
            return Database::in_memory()?.write_with(options, work);
        }
        if !store.exists() && !reads_stdin {
            let failed = |cause: std::io::Error| Error::io("create", store, cause);
            let folder = std::path::absolute(store).map_err(failed)?.with_file_name("");
            let draft = tempfile::Builder::new()
                .prefix(".whichalgo-")
                .make_in(&folder, |_| Ok(()))
                .map_err(failed)?
                .into_temp_path();
            let changes = Database::create(&draft)?.write_with(options, &work)?;
            match draft.persist_noclobber(store) {
                Ok(()) => {
                    _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
                    return Ok(changes);
                }
                // Another job made the store meanwhile, so this one takes its turn on that.
                Err(taken) if taken.error.kind() == std::io::ErrorKind::AlreadyExists => {}
                Err(other) => return Err(failed(other.error)),
            }
        }
        Database::create(store)?.write_with(options, work)
    }

    /// Saves the table where `--out` says.
    pub fn deliver(&self, mut output: Output) -> Result<Output> {
        if let (Some(out), Some(table)) = (&self.common.out, &output.table) {
            table.save(out)?;
            if self.prints {
                (output.table, output.glance) = (None, None);
            }
        }
        Ok(output)
    }
}
