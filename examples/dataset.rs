//! From a raw table to advice and a plan of trials, by the built-in knowledge base.

use std::io::stdout;

use whichalgo::{
    Database, Dataset, DatasetOptions, FeatureOptions, Format, Options, Queries, ReadOptions, Result, Trials,
};

fn main() -> Result<()> {
    let columns = DatasetOptions::new().target("churn");
    let dataset = Dataset::read("examples/churn.csv", &ReadOptions::new(), &columns)?;
    let queries = Queries::from_features(&[dataset.features(&FeatureOptions::new())?])?;

    let snapshot = Database::builtin("tabular")?.snapshot()?;
    let advice = snapshot.recommend(&queries, &Options::new())?;
    let plan = snapshot.next(Some(&queries), &Trials::new().steps(3), &Options::new())?;

    advice.to_table().write(stdout(), Format::Csv)?;
    plan.to_table().write(stdout(), Format::Csv)
}
