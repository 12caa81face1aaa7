//! `schedule` and `portfolio`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::{Options, PortfolioOptions, Queries, ReadOptions, Result, ScheduleOptions};

use super::flags::set_if_given;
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
}

impl Schedule {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let reading = session.apply(ReadOptions::new())?.shared();
        let read = |file: &PathBuf| Queries::read(session.source(file)?, &reading);
        let queries = self.features.as_ref().map(read).transpose()?;
        reading.check_used()?;
        let mut options = session.options()?;
        if session.word("task").is_none() {
            options = set_if_given(options, queries.as_ref().and_then(Queries::task), Options::task);
        }
        let settings = session.apply(ScheduleOptions::new())?;
        snapshot.scheduler(&settings, &options)?.to_table(queries.as_ref()).map(Output::from)
    }
}

/// Say what each algorithm is worth: alone, its marginal contribution, and its Shapley value
#[derive(Args)]
#[command(after_help = "Examples:\n  whichalgo portfolio --store sat.whichalgo\n  whichalgo portfolio -n 3")]
pub(super) struct Portfolio {}

impl Portfolio {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let settings = session.apply(PortfolioOptions::new().control(session.control()))?;
        Ok(snapshot.portfolio(&settings)?.to_table().into())
    }
}
