//! Scenarios of the Algorithm Selection Library (Bischl et al. 2016).

mod description;
mod features;
mod runs;

use std::path::Path;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{message, setting};
use whichalgo_tables::{ReadOptions, Rows};

use self::description::Scenario;
use super::columns::{counts, optional};
use super::{each_block, with_rows};
use crate::Destination;

const REMEDY: &str = "ASlib's format requires it";

struct ScenarioFile {
    name: &'static str,
    is_required: bool,
    add: fn(&mut dyn Destination, &mut Rows, &Scenario) -> Result<()>,
}

const FILES: [ScenarioFile; 6] = [
    ScenarioFile { name: "algorithm_runs.arff", is_required: true, add: runs::add_runs },
    ScenarioFile { name: "feature_values.arff", is_required: true, add: features::add_features },
    ScenarioFile { name: "feature_costs.arff", is_required: false, add: features::add_costs },
    ScenarioFile { name: "feature_runstatus.arff", is_required: false, add: features::add_statuses },
    ScenarioFile {
        name: "algorithm_feature_values.arff",
        is_required: false,
        add: features::add_algorithm_features,
    },
    ScenarioFile { name: "cv.arff", is_required: false, add: add_folds },
];

pub(super) fn add(destination: &mut dyn Destination, folder: &Path, options: &ReadOptions) -> Result<()> {
    let description = folder.join("description.txt");
    if !description.is_file() {
        let folder = folder.display();
        bail!([File: folder], message!["{folder} has no description.txt; give ", setting("aslib"), " the folder of one scenario"]);
    }
    let scenario = Scenario::read(&description)?;
    let options = options.only_encoding();
    for file in FILES {
        let path = folder.join(file.name);
        if !file.is_required && !path.exists() {
            continue;
        }
        with_rows(destination, &path.into(), &options, |destination, rows| match rows.peek()? {
            None if file.is_required => {
                Err(rows.error("it has no rows, so it seems cut short; copy it again"))
            }
            _ => (file.add)(destination, rows, &scenario),
        })?;
    }
    Ok(())
}

/// The columns that are not among `keys`.
fn other_columns(rows: &Rows, keys: &[&str]) -> Vec<usize> {
    let keys: Vec<usize> = keys.iter().filter_map(|key| rows.find(key)).collect();
    (0..rows.header.len()).filter(|column| !keys.contains(column)).collect()
}

/// Those of the first repetition.
fn add_folds(destination: &mut dyn Destination, rows: &mut Rows, _: &Scenario) -> Result<()> {
    let instance = rows.require("instance_id", REMEDY)?;
    let fold = rows.require("fold", REMEDY)?;
    let repetition = rows.find("repetition");
    each_block(rows, &destination.control(), |rows, block| {
        let names = rows.names(block, instance)?;
        let folds = counts(rows, block, fold)?;
        let repetitions = optional(repetition, |column| counts(rows, block, column))?;
        for (row, &place) in block.places.iter().enumerate() {
            if repetitions.as_ref().is_none_or(|cells| cells[row] == Some(1)) {
                destination.at(place);
                destination.add_problem(&Problem { fold: folds[row], ..Problem::new(names.value(row)) })?;
            }
        }
        Ok(())
    })
}
