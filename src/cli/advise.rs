//! `recommend`, `rank`, `neighbors` and `next`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{MethodFlags, ScopeFlags, maybe};
use super::glance;
use super::read_flags::{DatasetFlags, ReadFlags, feature_options};
use super::session::{Output, Session, usage};
use crate::message::notice;
use crate::{Advice, Dataset, Family, NeighborCount, Options, Queries, Result, Snapshot, Trials};

/// The new problem: a dataset, or a table of features.
#[derive(Args)]
pub(super) struct QueryFlags {
    /// A dataset: CSV, TSV, ARFF, Parquet, Arrow or xlsx, perhaps gzipped; - is standard input
    #[arg(value_name = "DATASET")]
    file: Option<PathBuf>,
    /// In place of a dataset: problem, then a column per meta-feature
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    features: Option<PathBuf>,
    #[command(flatten)]
    dataset: DatasetFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl QueryFlags {
    /// Extracts only the families that the store can compare.
    pub fn queries(&self, session: &Session<'_>, snapshot: &Snapshot) -> Result<Option<Queries>> {
        if let Some(features) = &self.features {
            return Queries::read(session.source(features)?, &self.read.options()).map(Some);
        }
        let Some(file) = &self.file else { return Ok(None) };
        let dataset = Dataset::read(session.source(file)?, &self.read.options(), &self.dataset.options())?;
        let stored = snapshot.feature_names();
        let is_stored =
            |family: &Family| stored.iter().any(|name| name.split('.').next() == Some(family.name()));
        let families: Vec<Family> = Family::ALL.iter().copied().filter(is_stored).collect();
        Queries::from_features(&[dataset.features(&feature_options(&families, session))?]).map(Some)
    }

    fn ask(&self, session: &Session<'_>, scope: &ScopeFlags) -> Result<(Snapshot, Queries, Options)> {
        let missing = || usage("name a dataset, or a table of meta-features with --features FILE");
        self.file.as_ref().or(self.features.as_ref()).ok_or_else(missing)?;
        let snapshot = session.database()?.snapshot()?;
        let options = scope.options(session, &snapshot.algorithms())?;
        let queries = self.queries(session, &snapshot)?.ok_or_else(missing)?;
        Ok((snapshot, queries, options))
    }
}

#[derive(Args)]
struct AdviceFlags {
    /// Give the evidence instead: how each algorithm did on each neighbour
    #[arg(long)]
    evidence: bool,
    /// Use a saved model even though the store has changed since
    #[arg(long)]
    allow_stale: bool,
    #[command(flatten)]
    query: QueryFlags,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl AdviceFlags {
    fn advise(
        &self,
        session: &Session<'_>,
        ask: fn(&Snapshot, &Queries, &Options) -> Result<Advice>,
    ) -> Result<Advice> {
        let (snapshot, queries, options) = self.query.ask(session, &self.scope)?;
        ask(&snapshot, &queries, &self.method.apply(options).allow_stale(self.allow_stale))
    }

    /// What has no column goes into the notices.
    fn output(&self, advice: &Advice) -> Output {
        let mut output =
            Output::from(if self.evidence { advice.evidence_table() } else { advice.to_table() });
        for answer in advice.answers.iter().take(glance::MOST_PROBLEMS) {
            output.notices.extend(
                glance::fired_rules(answer)
                    .iter()
                    .map(|rule| notice!(Method, "rule fired for {:?}: {rule}", answer.problem)),
            );
        }
        output.notices.extend(
            glance::decisive_features(advice)
                .map(|features| notice!(Method, "the features that mattered most: {features}")),
        );
        output
    }
}

/// Say which algorithms to try on a new problem
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo recommend my-data.csv --target churn\n  whichalgo recommend --store lab.whichalgo --features new.csv --method mlknn"
)]
pub(super) struct Recommend {
    #[command(flatten)]
    flags: AdviceFlags,
}

impl Recommend {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let advice = self.flags.advise(session, Snapshot::recommend)?;
        if session.is_glanced_at() && !self.flags.evidence && advice.answers.len() <= glance::MOST_PROBLEMS {
            return Ok(Output {
                notices: advice.notice_details.clone(),
                ..Output::text(glance::recommendation(&advice))
            });
        }
        Ok(self.flags.output(&advice))
    }
}

/// Put the algorithms in order for a new problem
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo rank my-data.csv --target churn --method knn -k 10")]
pub(super) struct Rank {
    #[command(flatten)]
    flags: AdviceFlags,
}

impl Rank {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        Ok(self.flags.output(&self.flags.advise(session, Snapshot::rank)?))
    }
}

/// List the stored problems most like a new one
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo neighbors my-data.csv --target churn -k 10")]
pub(super) struct Neighbors {
    /// How many: a number, or a share such as 10% [default: 5]
    #[arg(short, long = "k", value_name = "K")]
    k: Option<NeighborCount>,
    /// List the neighbours that this method votes with: its usual k, and only problems with results
    #[arg(long, value_parser = super::flags::one_of(crate::Method::ALL, crate::Method::name))]
    method: Option<crate::Method>,
    #[command(flatten)]
    query: QueryFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Neighbors {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let (snapshot, queries, options) = self.query.ask(session, &self.scope)?;
        let options = maybe(options, self.k, Options::k);
        Ok(match self.method {
            Some(method) => snapshot.rank(&queries, &options.method(method))?.neighbor_table(),
            None => snapshot.neighbors(&queries, &options)?.to_table(),
        }
        .into())
    }
}

/// Plan a few trials that complement each other and the results so far
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo next -n 3\n  whichalgo next my-data.csv --target churn --known tried.csv --budget 60"
)]
pub(super) struct Next {
    /// A results table of the trials made so far
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// How many trials to plan [default: 5]
    #[arg(short = 'n', long, value_name = "N")]
    steps: Option<usize>,
    /// The time that the planned trials may take together
    #[arg(long, value_name = "SECONDS")]
    budget: Option<f64>,
    #[command(flatten)]
    query: QueryFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Next {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let mut trials = maybe(maybe(Trials::new(), self.steps, Trials::steps), self.budget, Trials::budget);
        if let Some(known) = &self.known {
            trials = trials.read(session.source(known)?, &self.query.read.options())?;
        }
        let options = self.scope.options(session, &snapshot.algorithms())?;
        Ok(snapshot
            .next(self.query.queries(session, &snapshot)?.as_ref(), &trials, &options)?
            .to_table()
            .into())
    }
}
