//! The command line. The Python package compiles this module too, for its own `whichalgo` script.

mod advise;
mod changes;
mod compile;
mod datasets;
mod evaluate;
mod explain;
mod export;
mod flags;
mod frontier;
mod ingest;
mod leaderboard;
#[cfg(test)]
mod listing;
mod maintain;
mod schedule;
mod session;
mod summary;
mod terminal;
mod wording;

use std::ffi::OsString;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use whichalgo::{Control, Error, ErrorKind, Result};

use self::session::{GlobalFlags, Output, Session};

const EXAMPLES: &str = "\
Examples:
  whichalgo recommend my-data.csv --target churn
  whichalgo ingest --store lab.whichalgo --results runs.csv --features features.csv
  whichalgo leaderboard --store lab.whichalgo
  whichalgo evaluate --store lab.whichalgo --method mlknn,knn

Tables go to standard output, notices to standard error.
Exit status: 0 done, 1 bad input or store, 2 bad usage, 4 found by changes --fail-on.";

/// Keeps benchmark results in one file, and says which algorithms to try on a new problem
#[derive(Parser)]
#[command(name = "whichalgo", bin_name = "whichalgo", version, after_help = EXAMPLES, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: GlobalFlags,
}

#[derive(Subcommand)]
enum Command {
    Changes(changes::Changes),
    Recommend(advise::Recommend),
    Rank(advise::Rank),
    Neighbors(advise::Neighbors),
    Next(advise::Next),
    Schedule(schedule::Schedule),
    Portfolio(schedule::Portfolio),
    Compile(compile::Compile),
    Features(datasets::Features),
    Datasetoids(datasets::Datasetoids),
    Ingest(Box<ingest::Ingest>),
    Leaderboard(leaderboard::Leaderboard),
    Crossovers(leaderboard::Crossovers),
    Evaluate(evaluate::Evaluate),
    Compare(evaluate::Compare),
    Frontier(frontier::Frontier),
    Rules(explain::Rules),
    Report(explain::Report),
    Study(explain::Study),
    Fit(maintain::Fit),
    Info(maintain::Info),
    Export(export::Export),
    Dump(export::Dump),
    Merge(maintain::Merge),
    Rename(maintain::Rename),
    Retire(maintain::Retire),
    Remove(maintain::Remove),
    Compact(maintain::Compact),
    Check(maintain::Check),
    /// Print the completion script for a shell
    #[command(
        after_help = "Example:\n  whichalgo completions bash > ~/.local/share/bash-completion/completions/whichalgo"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether `--out` names something other than the command's table.
    fn writes_out_itself(&self, session: &Session<'_>) -> bool {
        matches!(self, Self::Compile(_) | Self::Dump(_) | Self::Report(_))
            || matches!(self, Self::Study(_)) && explain::page_file(session).is_some()
    }

    fn run(&self, session: &Session<'_>) -> Result<Output> {
        match self {
            Self::Changes(command) => command.run(session),
            Self::Recommend(command) => command.run(session),
            Self::Rank(command) => command.run(session),
            Self::Neighbors(command) => command.run(session),
            Self::Next(command) => command.run(session),
            Self::Schedule(command) => command.run(session),
            Self::Portfolio(command) => command.run(session),
            Self::Compile(command) => command.run(session),
            Self::Features(command) => command.run(session),
            Self::Datasetoids(command) => command.run(session),
            Self::Ingest(command) => command.run(session),
            Self::Leaderboard(command) => command.run(session),
            Self::Crossovers(command) => command.run(session),
            Self::Evaluate(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Frontier(command) => command.run(session),
            Self::Rules(command) => command.run(session),
            Self::Report(command) => command.run(session),
            Self::Study(command) => command.run(session),
            Self::Fit(command) => command.run(session),
            Self::Info(command) => command.run(session),
            Self::Export(command) => command.run(session),
            Self::Dump(command) => command.run(session),
            Self::Merge(command) => command.run(session),
            Self::Rename(command) => command.run(session),
            Self::Retire(command) => command.run(session),
            Self::Remove(command) => command.run(session),
            Self::Compact(command) => command.run(session),
            Self::Check(command) => command.run(session),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut definition(), "whichalgo", &mut script);
                Ok(Output::text(String::from_utf8_lossy(&script).into_owned()))
            }
        }
    }
}

/// The commands, with their own flags and those of the library's settings.
fn definition() -> clap::Command {
    Arguments::command()
        .mut_subcommands(flags::add_settings)
        .mut_subcommand("next", advise::Next::constrain)
        .mut_subcommand("remove", maintain::Remove::constrain)
}

fn execute(arguments: &Arguments, matches: &ArgMatches, control: Control) -> Result<Output> {
    let session = Session::new(&arguments.common, matches, control);
    let work = || {
        let command_writes_out = arguments.command.writes_out_itself(&session);
        session.check_out_flag(command_writes_out)?;
        let output = arguments.command.run(&session)?;
        if command_writes_out { Ok(output) } else { session.deliver(output) }
    };
    let Some(threads) = arguments.common.threads else { return work() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build();
    let pool = pool.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot start {threads} threads: {cause}; ask for fewer"))
    })?;
    pool.install(work)
}

/// Runs a command as the `whichalgo` program does, and gives its exit status.
///
/// The first argument is the program's name. It prints, and takes over Ctrl-C for the whole process.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let matches = definition().try_get_matches_from(arguments.into_iter().map(Into::<OsString>::into));
    let (arguments, matches) =
        match matches.and_then(|matches| Ok((Arguments::from_arg_matches(&matches)?, matches))) {
            Ok(parsed) => parsed,
            Err(error) => {
                _ = error.print();
                return error.exit_code() as u8;
            }
        };
    let terminal = terminal::Terminal::new(arguments.common.quiet);
    // An export prints as it goes, perhaps into a pager that a spinner would draw over.
    if !matches!(arguments.command, Command::Export(_)) || arguments.common.out.is_some() {
        terminal.start_spinner();
    }
    let result = execute(&arguments, &matches, terminal.control());
    terminal.finish(result, &arguments.common)
}
