//! `ingest`.

use std::path::PathBuf;

use clap::Args;

use super::flags::{ObjectiveFlags, maybe, one_of};
use super::read_flags::{DatasetFlags, ReadFlags, feature_options};
use super::session::{Output, Session, usage};
use crate::{ColumnRole, Family, Inputs, Objective, OnConflict, Result, Source, WriteOptions};

const EXAMPLES: &str = "\
Examples:
  whichalgo ingest --store lab.whichalgo --results runs.csv --features features.csv
  whichalgo ingest --store lab.whichalgo --problems problems.csv --datasets data/
  whichalgo ingest --store lab.whichalgo --results rerun.csv --on-conflict replace --tag machine=arm

The flags under \"What counts as best\" become the store's defaults.";

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write it as KEY=VALUE")
}

fn column(text: &str) -> Result<(ColumnRole, String), String> {
    let (role, name) = pair(text).map_err(|_| "write it as ROLE=COLUMN, such as algorithm=solver")?;
    Ok((role.parse().map_err(|error: crate::Error| error.to_string())?, name))
}

/// Flags of any write that brings data.
#[derive(Args)]
#[command(next_help_heading = "The write")]
pub(super) struct WriteFlags {
    /// What to do with a value that differs from the stored one
    #[arg(long, default_value = "error", value_parser = one_of(OnConflict::ALL, OnConflict::name))]
    on_conflict: OnConflict,
    /// Tag this ingest, so that --where can choose its runs
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    tag: Vec<(String, String)>,
    /// Show what would change, and store nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl WriteFlags {
    pub fn options(&self, session: &Session<'_>) -> WriteOptions {
        self.tag.iter().fold(
            session.write_options().on_conflict(self.on_conflict).dry_run(self.dry_run),
            |options, (key, value)| options.tag(key, value),
        )
    }
}

/// Add results, features and other facts to a store, making it if need be
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Ingest {
    /// Runs: problem, algorithm and a column per metric; a wide table; or another tool's export
    #[arg(long, value_name = "FILE", num_args = 1..)]
    results: Vec<PathBuf>,
    /// problem, then a column per meta-feature
    #[arg(long, value_name = "FILE", num_args = 1..)]
    features: Vec<PathBuf>,
    /// problem, then a column of 0 and 1 per algorithm
    #[arg(long, value_name = "FILE", num_args = 1..)]
    labels: Vec<PathBuf>,
    /// problem, then a column of ranks per algorithm
    #[arg(long, value_name = "FILE", num_args = 1..)]
    ranks: Vec<PathBuf>,
    /// problem, and any of group, fold, file, target and tag.KEY
    #[arg(long, value_name = "FILE", num_args = 1..)]
    problems: Vec<PathBuf>,
    /// problem, algorithm_a, algorithm_b, disagreement
    #[arg(long, value_name = "FILE", num_args = 1..)]
    disagreement: Vec<PathBuf>,
    /// Extract features from each problem's file in this folder
    #[arg(long, value_name = "DIR")]
    datasets: Option<PathBuf>,
    /// Extract features from this dataset, as a problem named after the file
    #[arg(long, value_name = "FILE", num_args = 1..)]
    dataset: Vec<PathBuf>,
    /// A scenario of the Algorithm Selection Library
    #[arg(long, value_name = "DIR")]
    aslib: Vec<PathBuf>,
    /// A folder that `dump` wrote
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Say what a column holds, such as algorithm=solver
    #[arg(long, value_name = "ROLE=COLUMN", value_parser = column)]
    column: Vec<(ColumnRole, String)>,
    /// The problem of results that name none
    #[arg(long, value_name = "NAME")]
    problem: Option<String>,
    /// Extract only these families from datasets
    #[arg(long, value_name = "F,G", value_delimiter = ',', value_parser = one_of(Family::ALL, Family::name))]
    families: Vec<Family>,
    /// Leave out the datasets that cannot be read, instead of failing
    #[arg(long)]
    skip_bad_files: bool,
    /// The cutoff of runs that state none
    #[arg(long, value_name = "SECONDS")]
    cutoff: Option<f64>,
    /// An id for this batch. Ingesting it again does nothing, so a retry is harmless
    #[arg(long, value_name = "ID")]
    batch: Option<String>,
    /// What the list of ingests names as the source [default: the files]
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    objective: ObjectiveFlags,
    #[command(flatten)]
    dataset_flags: DatasetFlags,
    #[command(flatten)]
    read: ReadFlags,
}

type Add = fn(Inputs, Source) -> Inputs;

impl Ingest {
    fn tables(&self) -> impl Iterator<Item = (&PathBuf, Add)> {
        let all: [(&Vec<PathBuf>, Add); 7] = [
            (&self.results, Inputs::results),
            (&self.features, Inputs::features),
            (&self.labels, Inputs::labels),
            (&self.ranks, Inputs::ranks),
            (&self.problems, Inputs::problems),
            (&self.disagreement, Inputs::disagreement),
            (&self.dataset, Inputs::dataset),
        ];
        all.into_iter().flat_map(|(paths, add)| paths.iter().map(move |path| (path, add)))
    }

    fn inputs(&self, session: &Session<'_>) -> Result<Inputs> {
        let mut inputs =
            Inputs::new().read_options(self.read.options()).dataset_options(self.dataset_flags.options());
        for (path, add) in self.tables() {
            inputs = add(inputs, session.source(path)?);
        }
        self.aslib
            .iter()
            .chain(&self.datasets)
            .chain(&self.dump)
            .try_for_each(|folder| session.protect(folder))?;
        inputs =
            maybe(self.aslib.iter().fold(inputs, Inputs::aslib), self.datasets.as_ref(), Inputs::datasets);
        inputs = self.column.iter().fold(inputs, |inputs, (role, name)| inputs.column(*role, name));
        inputs = maybe(
            maybe(inputs, self.problem.as_deref(), Inputs::problem_name),
            self.objective.metric.as_deref(),
            Inputs::metric_name,
        );
        Ok(inputs
            .feature_options(feature_options(&self.families, session))
            .skip_bad_files(self.skip_bad_files))
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let inputs = self.inputs(session)?;
        let objective = self.objective.objective();
        let directions = self.objective.directions()?;
        let has_inputs = !inputs.is_empty() || self.dump.is_some();
        if !has_inputs && directions.is_empty() && objective == Objective::new() {
            return Err(usage(
                "there is nothing to ingest; give --results, --features, --problems, --aslib or another input",
            ));
        }
        let unnamed = directions.iter().find(|(metric, _)| metric.is_none()).map(|given| given.1);
        let mut options = maybe(
            maybe(self.write.options(session), self.cutoff, WriteOptions::cutoff),
            unnamed,
            WriteOptions::direction,
        );
        options = maybe(
            maybe(options, self.batch.as_deref(), WriteOptions::batch),
            self.source.as_deref(),
            WriteOptions::source,
        );
        let objective = maybe(objective, unnamed.filter(|_| inputs.is_empty()), Objective::direction);
        let changes = session.create_and_write(&options, |tx| {
            self.dump.iter().try_for_each(|folder| tx.restore(folder))?;
            directions
                .iter()
                .filter_map(|&(metric, direction)| Some((metric?, direction)))
                .try_for_each(|(metric, direction)| tx.set_direction(metric, direction))?;
            tx.set_default_objective(&objective)?;
            if inputs.is_empty() { Ok(()) } else { tx.add_inputs(&inputs) }
        })?;
        Ok(changes.into())
    }
}
