//! `ingest`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::frontend::{check_writable, check_write_options, ingest_notes};
use whichalgo::reading::Reading;
use whichalgo::{Family, Inputs, Objective, Result, Source};

use super::datasets::empty_inputs;
use super::flags::{one_of, set_if_given};
use super::session::{Output, Session};

const EXAMPLES: &str = "\
Examples:
  whichalgo ingest --store lab.whichalgo --results runs.csv --features features.csv
  whichalgo ingest --store lab.whichalgo --results log.csv --column algorithm=solver --dry-run
  whichalgo ingest --store lab.whichalgo --results target/criterion
  whichalgo ingest --store lab.whichalgo --problems problems.csv --datasets data/
  whichalgo ingest --store lab.whichalgo --results rerun.csv --on-conflict replace --tag machine=arm

How the tables were read is printed on standard error. The flags under
\"What counts as best\" become the store's defaults.";

/// Add results, features and other facts to a store, making it if need be
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Ingest {
    /// Runs: problem, algorithm and a column per metric; a wide table; a harness's or another tool's output; or a folder
    #[arg(long, value_name = "PATH", num_args = 1..)]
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
    /// Read the tables of results as this saved reading says, and fail if their columns have changed
    #[arg(long, value_name = "FILE")]
    reading: Option<PathBuf>,
    /// Save how the tables of results were read, for --reading
    #[arg(long, value_name = "FILE")]
    save_reading: Option<PathBuf>,
    /// Give the readings as the table, a row for each part with its reason
    #[arg(long)]
    explain: bool,
    /// Extract only these families from datasets
    #[arg(long, value_name = "F,G", value_delimiter = ',', value_parser = one_of(Family::ALL, Family::name))]
    families: Vec<Family>,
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
        let mut inputs = empty_inputs(session, &self.families)?;
        for (path, add) in self.tables() {
            inputs = add(inputs, session.source(path)?);
        }
        for folder in self.aslib.iter().chain(&self.datasets).chain(&self.dump).chain(&self.reading) {
            session.protect(folder)?;
        }
        inputs = self.aslib.iter().fold(inputs, Inputs::aslib);
        inputs = set_if_given(inputs, self.datasets.as_ref(), Inputs::datasets);
        inputs = set_if_given(inputs, self.dump.as_ref(), Inputs::dump);
        inputs = set_if_given(inputs, self.reading.as_ref(), Inputs::reading);
        session.given::<Objective>().add_objective(inputs)
    }

    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        if let Some(file) = &self.save_reading {
            session.will_write(file)?;
            check_writable(file)?;
        }
        let inputs = self.inputs(session)?;
        let options = session.write_options()?;
        check_write_options(&inputs, &options)?;
        let changes = session.create_and_write(&options, |tx| tx.add_inputs(&inputs))?;
        let table = if self.explain { Reading::table(&changes.readings) } else { changes.to_table() };
        let notices = ingest_notes(&changes.readings, &changes.notices);
        let mut output = Output { notices, ..Output::written(table) };
        if let Some(Err(error)) =
            self.save_reading.as_ref().map(|file| Reading::save(&changes.readings, file))
        {
            output.notices.push(output.undelivered(error)?);
        }
        Ok(output)
    }
}
