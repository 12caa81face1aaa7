//! `ingest`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::frontend::check_write_options;
use whichalgo::{
    Changes, ColumnRole, Family, Inputs, Notice, NoticeKind, Objective, OnConflict, ReadOptions, Reading,
    Result, Source, Unit, WriteOptions,
};

use super::dataset_flags::{DatasetFlags, feature_options};
use super::flags::{one_of, set_if_given};
use super::session::{Output, Session, usage};

const EXAMPLES: &str = "\
Examples:
  whichalgo ingest --store lab.whichalgo --results runs.csv --features features.csv
  whichalgo ingest --store lab.whichalgo --results log.csv --column algorithm=solver --dry-run
  whichalgo ingest --store lab.whichalgo --problems problems.csv --datasets data/
  whichalgo ingest --store lab.whichalgo --results rerun.csv --on-conflict replace --tag machine=arm

Each table's reading is printed on standard error. The flags under
\"What counts as best\" become the store's defaults.";

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("write it as KEY=VALUE")
}

fn column(text: &str) -> Result<(ColumnRole, String), String> {
    let (role, name) = pair(text).map_err(|_| "write it as ROLE=COLUMN, such as algorithm=solver")?;
    Ok((role.parse().map_err(|error: whichalgo::Error| error.to_string())?, name))
}

fn status(text: &str) -> Result<(String, bool), &'static str> {
    match text.rsplit_once('=') {
        Some((word, "ok")) => Ok((word.into(), true)),
        Some((word, "failed")) => Ok((word.into(), false)),
        _ => Err("write it as WORD=ok or WORD=failed"),
    }
}

fn unit(text: &str) -> Result<(String, Unit), String> {
    let (name, unit) = text.rsplit_once('=').ok_or("write it as COLUMN=UNIT, such as runtime=ms")?;
    Ok((name.into(), unit.parse().map_err(|error: whichalgo::Error| error.to_string())?))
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
    pub fn options(&self, session: &Session<'_>) -> Result<WriteOptions> {
        let mut options = session.write_options().on_conflict(self.on_conflict).dry_run(self.dry_run);
        for (key, value) in &self.tag {
            if self.tag.iter().any(|(other, its)| other == key && its != value) {
                return Err(usage(format!("the tag {key:?} is given two values; give --tag once for it")));
            }
            options = options.tag(key, value);
        }
        Ok(options)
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
    /// problem, and any of group, fold, task, file, target and tag.KEY
    #[arg(long, value_name = "FILE", num_args = 1..)]
    problems: Vec<PathBuf>,
    /// problem, algorithm_a, algorithm_b, disagreement
    #[arg(long, value_name = "FILE", num_args = 1..)]
    disagreement: Vec<PathBuf>,
    /// algorithm, optionally family, and a column per parameter
    #[arg(long, value_name = "FILE", num_args = 1..)]
    parameters: Vec<PathBuf>,
    /// Feature steps: step, and any of requires, features and default
    #[arg(long, value_name = "FILE", num_args = 1..)]
    steps: Vec<PathBuf>,
    /// problem, step, cost and status; or problem, then a column of costs per step
    #[arg(long, value_name = "FILE", num_args = 1..)]
    step_costs: Vec<PathBuf>,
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
    /// Say what a status means
    #[arg(long, value_name = "WORD=ok|failed", value_parser = status, allow_hyphen_values = true)]
    status: Vec<(String, bool)>,
    /// Say what a column's numbers count: ns, us, ms, s, min, h, days, percent, fraction, mixed or as-written
    #[arg(long, value_name = "COLUMN=UNIT", value_parser = unit)]
    unit: Vec<(String, Unit)>,
    /// The family of algorithms whose table names none
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
    /// Take every name in results as written: none is another's spelling, a summary or a description
    #[arg(long)]
    exact_names: bool,
    /// Give the readings as the table, a row for each part with its reason
    #[arg(long)]
    explain: bool,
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
    dataset_flags: DatasetFlags,
}

type Add = fn(Inputs, Source) -> Inputs;

impl Ingest {
    fn tables(&self) -> impl Iterator<Item = (&PathBuf, Add)> {
        let all: [(&Vec<PathBuf>, Add); 10] = [
            (&self.results, Inputs::results),
            (&self.features, Inputs::features),
            (&self.labels, Inputs::labels),
            (&self.ranks, Inputs::ranks),
            (&self.problems, Inputs::problems),
            (&self.disagreement, Inputs::disagreement),
            (&self.parameters, Inputs::parameters),
            (&self.steps, Inputs::steps),
            (&self.step_costs, Inputs::step_costs),
            (&self.dataset, Inputs::dataset),
        ];
        all.into_iter().flat_map(|(paths, add)| paths.iter().map(move |path| (path, add)))
    }

    fn inputs(&self, session: &Session<'_>) -> Result<Inputs> {
        let mut inputs = Inputs::new()
            .read_options(session.apply(ReadOptions::new())?)
            .dataset_options(self.dataset_flags.options());
        for (path, add) in self.tables() {
            inputs = add(inputs, session.source(path)?);
        }
        for folder in self.aslib.iter().chain(&self.datasets).chain(&self.dump) {
            session.protect(folder)?;
        }
        inputs = self.aslib.iter().fold(inputs, Inputs::aslib);
        inputs = set_if_given(inputs, self.datasets.as_ref(), Inputs::datasets);
        inputs = set_if_given(inputs, self.dump.as_ref(), Inputs::dump);
        inputs = inputs.feature_options(feature_options(&self.families, session));
        session
            .given::<Objective>()
            .add_objective(self.with_overrides(inputs.skip_bad_files(self.skip_bad_files)))
    }

    fn with_overrides(&self, mut inputs: Inputs) -> Inputs {
        inputs = self.column.iter().fold(inputs, |inputs, (role, name)| inputs.column(*role, name));
        inputs = self.status.iter().fold(inputs, |inputs, (word, is_ok)| inputs.status(word, *is_ok));
        inputs = self.unit.iter().fold(inputs, |inputs, (name, unit)| inputs.unit(name, *unit));
        inputs = set_if_given(inputs, self.problem.as_deref(), Inputs::problem_name);
        set_if_given(inputs, self.family.as_deref(), Inputs::family).exact_names(self.exact_names)
    }

    fn write_options(&self, session: &Session<'_>) -> Result<WriteOptions> {
        let mut options = set_if_given(self.write.options(session)?, self.cutoff, WriteOptions::cutoff);
        options = set_if_given(options, self.batch.as_deref(), WriteOptions::batch);
        Ok(set_if_given(options, self.source.as_deref(), WriteOptions::source))
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let inputs = self.inputs(session)?;
        let options = self.write_options(session)?;
        check_write_options(&inputs, &options)?;
        let changes = session.create_and_write(&options, |tx| tx.add_inputs(&inputs))?;
        let table = if self.explain { Reading::table(&changes.readings) } else { changes.to_table() };
        Ok(Output { notices: with_readings(&changes), ..Output::written(table) })
    }
}

/// The readings, and then the notices that do not repeat a reading's first line.
fn with_readings(changes: &Changes) -> Vec<Notice> {
    let readings: Vec<String> = changes.readings.iter().map(Reading::to_string).collect();
    let is_repeated =
        |notice: &Notice| readings.iter().any(|reading| reading.lines().next() == Some(notice.text()));
    let others = changes.notices.iter().filter(|notice| !is_repeated(notice)).cloned();
    readings.iter().map(|reading| Notice::new(NoticeKind::Reading, reading)).chain(others).collect()
}
