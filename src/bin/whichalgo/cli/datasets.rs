//! `features` and `datasetoids`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::{Family, FeatureOptions, Inputs, ReadOptions, Result};

use super::flags::one_of;
use super::session::{Output, Session};

/// Inputs with the settings that the flags give, and no file yet. No families means all.
pub(super) fn empty_inputs(session: &Session<'_>, families: &[Family]) -> Result<Inputs> {
    let features = FeatureOptions::new()
        .families(if families.is_empty() { Family::ALL } else { families })
        .seed(session.global_flags.seed)
        .control(session.control());
    Ok(session
        .apply(Inputs::new())?
        .read_options(session.apply(ReadOptions::new())?)
        .dataset_options(session.given_for_datasets().dataset_options()?)
        .feature_options(features))
}

#[derive(Args)]
struct Sources {
    /// Datasets: CSV, TSV, ARFF, Parquet, Arrow or xlsx, perhaps gzipped; - is standard input
    #[arg(value_name = "DATASET", required_unless_present = "datasets")]
    files: Vec<PathBuf>,
    /// A table of problems, each with its file and target
    #[arg(long, value_name = "FILE", requires = "datasets")]
    problems: Option<PathBuf>,
    /// The folder that holds the problems' files
    #[arg(long, value_name = "DIR")]
    datasets: Option<PathBuf>,
}

impl Sources {
    fn inputs(&self, session: &Session<'_>, families: &[Family]) -> Result<Inputs> {
        let mut inputs = empty_inputs(session, families)?;
        for file in &self.files {
            inputs = inputs.dataset(session.source(file)?);
        }
        if let Some(problems) = &self.problems {
            inputs = inputs.problems(session.source(problems)?);
        }
        if let Some(folder) = &self.datasets {
            session.protect(folder)?;
            inputs = inputs.datasets(folder);
        }
        Ok(inputs)
    }
}

/// Extract the meta-features of datasets
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo features my-data.csv --target churn --explain")]
pub(super) struct Features {
    /// Only these families
    #[arg(long, value_name = "F,G", value_delimiter = ',', value_parser = one_of(Family::ALL, Family::name))]
    families: Vec<Family>,
    /// One row per feature, with the reason for each missing value
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Features {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let inputs = self.sources.inputs(session, &self.families)?;
        let table = if self.explain { inputs.explain_features()? } else { inputs.extract_features()? };
        Ok(table.into())
    }
}

/// List the further problems made by swapping each nominal attribute with the target
#[derive(Args)]
#[command(after_help = "Example:\n  whichalgo datasetoids my-data.csv --target churn --write variants")]
pub(super) struct Datasetoids {
    /// Also write each as a file in this folder
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
    /// The format of those files
    #[arg(long, value_name = "ENDING", default_value = "arff", requires = "write")]
    write_as: String,
    #[command(flatten)]
    sources: Sources,
}

impl Datasetoids {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let inputs = self.sources.inputs(session, &[])?;
        let table = match &self.write {
            Some(folder) => inputs.save_datasetoids(folder, &self.write_as)?,
            None => inputs.datasetoids()?,
        };
        Ok(table.into())
    }
}
