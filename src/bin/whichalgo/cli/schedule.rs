//! `schedule` and `portfolio`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::{Options, Queries, Result, ScheduleOptions};

use super::flags::{ScopeFlags, set_if_given};
use super::read_flags::ReadFlags;
use super::session::{Output, Session};

/// Plan solver runs within a cutoff: pre-solvers, the feature steps that pay, and the remaining time divided
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo schedule --store sat.whichalgo\n  whichalgo schedule --store sat.whichalgo --features new.csv --cutoff 600"
)]
pub(super) struct Schedule {
    /// New problems: problem, then a column per feature. Without it, only the opening is given
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// The time for one problem, features included [default: that of the stored runs]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    cutoff: Option<f64>,
    /// Give a schedule for each of N cores, in a core column
    #[arg(long, value_name = "N")]
    cores: Option<usize>,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Schedule {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let reading = self.read.options().shared();
        let read = |file: &PathBuf| Queries::read(session.source(file)?, &reading);
        let queries = self.features.as_ref().map(read).transpose()?;
        reading.check_used()?;
        let mut options = self.scope.options(session, &snapshot.algorithms())?;
        if self.scope.task.is_none() {
            options = set_if_given(options, queries.as_ref().and_then(Queries::task), Options::task);
        }
        let mut settings = set_if_given(ScheduleOptions::new(), self.cutoff, ScheduleOptions::cutoff);
        settings = set_if_given(settings, self.cores, ScheduleOptions::cores);
        snapshot.scheduler(&settings, &options)?.to_table(queries.as_ref()).map(Output::from)
    }
}

/// Say what each algorithm is worth: alone, its marginal contribution, and its Shapley value
#[derive(Args)]
#[command(after_help = "Examples:\n  whichalgo portfolio --store sat.whichalgo\n  whichalgo portfolio -n 3")]
pub(super) struct Portfolio {
    /// Only the best subset of this many algorithms
    #[arg(short, value_name = "N")]
    n: Option<usize>,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Portfolio {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let options = self.scope.options(session, &snapshot.algorithms())?;
        Ok(snapshot.portfolio(self.n, &options)?.to_table().into())
    }
}
