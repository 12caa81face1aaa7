//! What every command needs: its store, its inputs, and a place for its answer.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use clap::{ArgMatches, Args, ValueEnum};
use whichalgo::frontend::{
    Given, Setting, Settings, check_chart_file, check_distinct, check_writable, message, offered,
};
use whichalgo::{
    Changes, Control, Database, DatasetOptions, Error, ErrorKind, Format, Notice, NoticeKind, Options,
    Result, Source, Table, Transaction, WriteOptions,
};

use super::flags;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum OutputFormat {
    Table,
    Csv,
    Tsv,
    Json,
    Markdown,
    Latex,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct GlobalFlags {
    /// The store's file, or builtin:NAME. Commands that only read fall back on the built-in knowledge base
    #[arg(long, global = true, value_name = "FILE")]
    store: Option<PathBuf>,
    /// How the table is printed
    #[arg(long, global = true, default_value = "table")]
    pub format: OutputFormat,
    /// Write to this file instead, in the format of its ending: csv, tsv, json, parquet, arrow, md or tex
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
    pub wait: Duration,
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

impl OutputFormat {
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Table => None,
            Self::Csv => Some(Format::Csv),
            Self::Tsv => Some(Format::Tsv),
            Self::Json => Some(Format::Json),
            Self::Markdown => Some(Format::Markdown),
            Self::Latex => Some(Format::Latex),
        }
    }
}

/// A command's answer.
#[derive(Default)]
pub(super) struct Output {
    /// Nothing where it was written out already.
    pub table: Option<Table>,
    /// What a person is shown in place of the plain table. It is safe to print.
    pub summary: Option<String>,
    pub notices: Vec<Notice>,
    /// Why the command should end with a failure after showing its table.
    pub failure: Option<Error>,
    /// Whether the command has made its write. It has then succeeded, whatever becomes of its answer.
    pub has_written: bool,
    /// The exit status, unless something fails.
    pub status: u8,
}

impl Output {
    pub fn text(text: String) -> Self {
        Self { summary: Some(text), ..Self::default() }
    }

    /// The report of a write.
    pub fn written(table: Table) -> Self {
        Self { has_written: true, ..table.into() }
    }

    /// A failure to hand the answer over. After a write it is only a notice, since a failing exit status
    /// promises that nothing changed.
    pub fn undelivered(&self, error: Error) -> Result<Notice> {
        if !self.has_written {
            return Err(error);
        }
        Ok(Notice::new(
            NoticeKind::LeftOut,
            message!["the write was made, but its report was not: ", error.message()],
        ))
    }
}

impl From<Changes> for Output {
    fn from(changes: Changes) -> Self {
        Self::written(changes.to_table())
    }
}

impl From<Table> for Output {
    fn from(table: Table) -> Self {
        Self { notices: table.notices().to_vec(), table: Some(table), ..Self::default() }
    }
}

pub(super) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

pub(super) struct Session<'a> {
    pub global_flags: &'a GlobalFlags,
    /// The command's settings that were given, with their words.
    given: Vec<(Setting, Vec<String>)>,
    control: Control,
    /// Files that this command will write.
    outputs: Mutex<Vec<PathBuf>>,
}

impl<'a> Session<'a> {
    pub fn new(global_flags: &'a GlobalFlags, matches: &ArgMatches, control: Control) -> Self {
        let mut given = Vec::new();
        if let Some((command, matches)) = matches.subcommand() {
            for setting in offered(command) {
                given.extend(flags::words(matches, &setting).map(|words| (setting, words)));
            }
        }
        Self { given, global_flags, control, outputs: Default::default() }
    }

    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// What was given of the settings of a type, and the seed.
    pub fn given<S: Settings>(&self) -> Given {
        let declared = S::declared();
        let is_of_type = |setting: &Setting| declared.iter().any(|own| own.owner == setting.owner);
        let own = self.given.iter().filter(|(setting, _)| is_of_type(setting));
        let seed = ("seed", vec![self.global_flags.seed.to_string()]);
        Given(own.map(|(setting, words)| (setting.name, words.clone())).chain([seed]).collect())
    }

    /// The same settings, with those that the flags give.
    pub fn apply<S: Settings>(&self, settings: S) -> Result<S> {
        self.given::<S>().apply(settings)
    }

    /// The options that the flags give.
    pub fn options(&self) -> Result<Options> {
        self.apply(Options::new().control(self.control()))
    }

    /// The last word that was given for a setting.
    pub fn word(&self, name: &str) -> Option<&str> {
        let (_, words) = self.given.iter().find(|(setting, _)| setting.name == name)?;
        words.last().map(String::as_str)
    }

    /// Whether a person will read the answer.
    pub fn prints_for_person(&self) -> bool {
        self.global_flags.out.is_none() && self.global_flags.format == OutputFormat::Table
    }

    /// Whether the table goes into a document, where there is little room for columns.
    pub fn writes_document(&self) -> bool {
        let of_file = self.global_flags.out.as_ref().and_then(|out| Format::from_path(out).ok());
        matches!(of_file.or(self.global_flags.format.format()), Some(Format::Markdown | Format::Latex))
    }

    /// Refuses a bad `--out` before any work is done.
    pub fn check_out_flag(&self, command_writes_it: bool) -> Result<()> {
        let Some(out) = &self.global_flags.out else { return Ok(()) };
        self.will_write(out)?;
        if command_writes_it {
            return Ok(());
        }
        let format = Format::from_path(out)?;
        if self.global_flags.format.format().is_some_and(|asked| asked != format) {
            let out = out.display();
            return Err(usage(format!("the ending of {out} decides its format; leave out --format")));
        }
        check_writable(out)
    }

    /// Call it before naming the inputs, so that none of them can be overwritten.
    pub fn will_write(&self, path: &Path) -> Result<()> {
        let mut outputs = self.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        if outputs.iter().any(|other| std::path::absolute(other).ok() == std::path::absolute(path).ok()) {
            let message = format!("{} is named for two outputs; give each its own file", path.display());
            return Err(Error::input(message));
        }
        outputs.push(path.into());
        self.global_flags.store.as_deref().map_or(Ok(()), |store| check_distinct(path, store))
    }

    /// Refuses a bad name for a chart's file before any work is done.
    pub fn will_draw(&self, path: &Path) -> Result<()> {
        self.will_write(path)?;
        check_chart_file(path)
    }

    /// Refuses to write over this file, or over any existing file in this folder.
    pub fn protect(&self, input: &Path) -> Result<()> {
        let outputs = self.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        outputs.iter().try_for_each(|output| check_distinct(output, input))
    }

    /// A file argument: `-` for standard input, or a path.
    pub fn source(&self, path: &Path) -> Result<Source> {
        if path.as_os_str() == "-" {
            return Ok(Source::stdin());
        }
        self.protect(path)?;
        Ok(path.into())
    }

    /// The store to read, which is the default knowledge base where none is named.
    pub fn database(&self) -> Result<Database> {
        self.database_or(Database::builtin_names().next().unwrap_or_default())
    }

    pub fn database_or(&self, builtin: &str) -> Result<Database> {
        match &self.global_flags.store {
            Some(store) => Database::open_named(store),
            None => Database::builtin(builtin),
        }
    }

    pub fn names_store(&self) -> bool {
        self.global_flags.store.is_some()
    }

    /// The existing store that a command changes.
    pub fn named_database(&self) -> Result<Database> {
        if !self.names_store() {
            return Err(usage("this command changes a store; name it with --store FILE"));
        }
        self.database()
    }

    /// The settings of a write that the flags give.
    pub fn write_options(&self) -> Result<WriteOptions> {
        let options = WriteOptions::new().wait(self.global_flags.wait).control(self.control());
        self.given::<WriteOptions>().write_options(options)
    }

    /// What was given about datasets, with the task, whichever type declares that.
    pub fn given_for_datasets(&self) -> Given {
        let mut given = self.given::<DatasetOptions>();
        given.0.extend(self.word("task").map(|task| ("task", vec![task.into()])));
        given
    }

    /// Writes to the store, making it if need be. A first write that fails leaves no store behind.
    pub fn create_and_write(
        &self,
        options: &WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Changes> {
        match &self.global_flags.store {
            Some(store) => Database::create_and_write(store, options, work),
            None => self.named_database()?.write_with(options, work),
        }
    }

    /// Saves the table where `--out` says.
    pub fn deliver(&self, mut output: Output) -> Result<Output> {
        let (Some(out), Some(table)) = (&self.global_flags.out, &output.table) else { return Ok(output) };
        match table.save(out) {
            Err(error) => output.notices.push(output.undelivered(error)?),
            Ok(()) => {
                output.table = None;
                output.summary = None;
            }
        }
        Ok(output)
    }
}
