//! `recommend`, `rank`, `neighbors` and `next`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use whichalgo::{
    Advice, AlgorithmTable, Database, Dataset, Method, NeighborOptions, Notice, NoticeKind, Options, Queries,
    ReadOptions, Result, Snapshot, Trials,
};

use super::flags::set_if_given;
use super::session::{Output, Session, usage};
use super::summary;

/// The new problem: a dataset, or a table of features.
#[derive(Args)]
pub(super) struct QueryFlags {
    /// A dataset: CSV, TSV, ARFF, Parquet, Arrow or xlsx, perhaps gzipped; - is standard input
    #[arg(value_name = "DATASET")]
    file: Option<PathBuf>,
    /// In place of a dataset: problem, then a column per meta-feature
    #[arg(long, value_name = "FILE", conflicts_with_all = ["file", "target", "no_target", "drop", "nominal", "numeric"])]
    features: Option<PathBuf>,
}

/// What a command asks, and of which snapshot.
struct PreparedQuery {
    snapshot: Snapshot,
    queries: Queries,
    options: Options,
}

impl QueryFlags {
    /// The scope's options, with the task that these flags name.
    pub fn options(&self, session: &Session<'_>) -> Result<Options> {
        let options = session.options()?;
        Ok(set_if_given(options, session.given_for_datasets().task()?, Options::task))
    }

    pub fn queries(&self, session: &Session<'_>, snapshot: &Snapshot) -> Result<Option<Queries>> {
        self.read_queries(session, snapshot, &session.apply(ReadOptions::new())?)
    }

    fn read_queries(
        &self,
        session: &Session<'_>,
        snapshot: &Snapshot,
        reading: &ReadOptions,
    ) -> Result<Option<Queries>> {
        if let Some(features) = &self.features {
            return Queries::read(session.source(features)?, reading).map(Some);
        }
        let Some(file) = &self.file else {
            if let Some(name) =
                ["target", "no_target", "drop"].into_iter().find(|name| session.word(name).is_some())
            {
                return Err(usage(format!("--{} describes a dataset; name one", name.replace('_', "-"))));
            }
            return Ok(None);
        };
        let source = session.source(file)?;
        let dataset_options = session.given_for_datasets().dataset_options()?.control(session.control());
        let dataset = Dataset::read(source, reading, &dataset_options)?;
        let options = self.options(session)?;
        snapshot.queries(&dataset, &options).map(Some)
    }

    /// Opens the store and reads the new problem, for the commands that need one.
    fn prepare(&self, session: &Session<'_>) -> Result<PreparedQuery> {
        let missing = || {
            usage("name a dataset, or a table of meta-features with --features FILE; `next` needs neither")
        };
        if self.file.is_none() && self.features.is_none() {
            return Err(missing());
        }
        let snapshot = Database::with_builtin_knowledge(session.database()?.snapshot()?)?;
        let options = self.options(session)?;
        let queries = self.queries(session, &snapshot)?.ok_or_else(missing)?;
        Ok(PreparedQuery { snapshot, queries, options })
    }
}

#[derive(Args)]
struct CandidateFlags {
    /// Choose among these, whether or not they ever ran: algorithm, family, then a column per parameter
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,
}

impl CandidateFlags {
    /// `notices` gets what reading the candidates has to say.
    fn apply(
        &self,
        session: &Session<'_>,
        reading: &ReadOptions,
        options: Options,
        notices: &mut Vec<Notice>,
    ) -> Result<Options> {
        let Some(file) = &self.candidates else { return Ok(options) };
        let table = AlgorithmTable::read(session.source(file)?, reading)?;
        notices.extend_from_slice(table.notices());
        Ok(options.candidates(table.algorithms()))
    }
}

#[derive(Args)]
struct AdviceFlags {
    /// Give the evidence instead: how each algorithm did on each neighbour
    #[arg(long, conflicts_with = "show_parameters")]
    evidence: bool,
    #[command(flatten)]
    candidates: CandidateFlags,
    #[command(flatten)]
    query: QueryFlags,
}

impl AdviceFlags {
    fn advice(
        &self,
        session: &Session<'_>,
        ask: fn(&Snapshot, &Queries, &Options) -> Result<Advice>,
    ) -> Result<Advice> {
        let PreparedQuery { snapshot, queries, options } = self.query.prepare(session)?;
        let mut notices = Vec::new();
        let options = self.candidates.apply(
            session,
            &session.apply(ReadOptions::new())?.shared(),
            options,
            &mut notices,
        )?;
        let mut advice = ask(&snapshot, &queries, &options)?;
        advice.notices.extend(notices);
        Ok(advice)
    }

    fn table(&self, session: &Session<'_>, advice: &Advice) -> Output {
        let mut output =
            Output::from(if self.evidence { advice.evidence_table() } else { advice.to_table() });
        output.notices.extend(advice.explanation());
        let is_auto = session.word("method").is_none_or(|method| method == Method::Auto.name());
        if !self.evidence && is_auto && session.word("k").is_some() {
            let text = "for auto, -k sets only how many neighbours --evidence shows";
            output.notices.push(Notice::new(NoticeKind::Method, text));
        }
        output
    }
}

/// Say which algorithms to try on a new problem
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo recommend my-data.csv --target churn\n  whichalgo recommend --store lab.whichalgo --features new.csv --method mlknn"
)]
pub(super) struct Recommend {
    /// Give every algorithm's gain over the default one, with its time and its evidence
    #[arg(long, conflicts_with_all = ["evidence", "show_parameters"])]
    gains: bool,
    #[command(flatten)]
    flags: AdviceFlags,
}

impl Recommend {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let flags = &self.flags;
        let advice = flags.advice(session, Snapshot::recommend)?;
        if self.gains {
            return Ok(advice.gain_table()?.into());
        }
        let wants_table = flags.evidence || session.word("show_parameters").is_some();
        if session.prints_for_person() && !wants_table && advice.answers.len() <= summary::MOST_PROBLEMS {
            let text = summary::recommendation(&advice, session.word("k").is_some());
            return Ok(Output { notices: advice.notices, ..Output::text(text) });
        }
        Ok(flags.table(session, &advice))
    }
}

/// Put the algorithms in order for a new problem
#[derive(Args)]
#[command(
    after_help = "Example:\n  whichalgo rank my-data.csv --target churn --method knn -k 10\n\nTo order the algorithms by their stored results, use `leaderboard`."
)]
pub(super) struct Rank {
    #[command(flatten)]
    flags: AdviceFlags,
}

impl Rank {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let flags = &self.flags;
        Ok(flags.table(session, &flags.advice(session, Snapshot::rank)?))
    }
}

/// List the stored problems most like a new one; with an objective or --algorithms, also what did best on each
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo neighbors my-data.csv --target churn -k 10")]
pub(super) struct Neighbors {
    #[command(flatten)]
    query: QueryFlags,
}

impl Neighbors {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let PreparedQuery { snapshot, queries, .. } = self.query.prepare(session)?;
        let settings = session.apply(NeighborOptions::new().control(session.control()))?;
        Ok(snapshot.neighbors(&queries, &settings)?.to_table().into())
    }
}

/// Plan a few trials that complement each other and the results so far
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo next -n 3\n  whichalgo next my-data.csv --target churn --known tried.csv --budget 60",
    group = ArgGroup::new("input").args(["file", "features", "known", "candidates"]).multiple(true)
)]
pub(super) struct Next {
    /// A results table of the trials made so far
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    #[command(flatten)]
    candidates: CandidateFlags,
    #[command(flatten)]
    query: QueryFlags,
}

fn reading_needs_an_input(flag: clap::Arg) -> clap::Arg {
    match (flag.get_id().as_str(), flag.get_help_heading()) {
        ("nominal" | "numeric", _) => flag.requires("file"),
        (_, Some("Reading files")) => flag.requires("input"),
        _ => flag,
    }
}

impl Next {
    /// Adds what concerns the flags of the library's settings.
    pub fn constrain(command: clap::Command) -> clap::Command {
        command.mut_arg("steps", |flag| flag.short('n')).mut_args(reading_needs_an_input)
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = Database::with_builtin_knowledge(session.database()?.snapshot()?)?;
        let reading = session.apply(ReadOptions::new())?.shared();
        let mut trials = session.apply(Trials::new())?;
        if let Some(known) = &self.known {
            trials = trials.read(session.source(known)?, &reading)?;
        }
        let options = self.query.options(session)?;
        let queries = self.query.read_queries(session, &snapshot, &reading)?;
        let mut notices = Vec::new();
        let options = self.candidates.apply(session, &reading, options, &mut notices)?;
        reading.check_used()?;
        let mut plan = snapshot.next(queries.as_ref(), &trials, &options)?;
        plan.notices.extend(notices);
        Ok(plan.to_table().into())
    }
}
