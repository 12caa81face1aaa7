//! Scenarios of the Algorithm Selection Library (Bischl et al. 2016).

use std::collections::BTreeMap;
use std::path::Path;

use super::columns::{counts, optional, text};
use super::scenario::{Measure, Scenario};
use super::{each_block, with_rows};
use crate::error::{Result, bail, list_names};
use crate::facts::{Problem, Run};
use crate::files::{ReadOptions, Rows};
use crate::message::notice;
use crate::targets::RUNTIME;
use crate::write::Transaction;

const REMEDY: &str = "ASlib's format requires it";

pub(super) fn add(transaction: &mut Transaction<'_>, folder: &Path, options: &ReadOptions) -> Result<()> {
    let description = folder.join("description.txt");
    if !description.is_file() {
        bail!("{} has no description.txt; give --aslib the folder of one scenario", folder.display());
    }
    let scenario = Scenario::read(&description)?;
    let options = ReadOptions { encoding: options.encoding.clone(), ..ReadOptions::new() };
    let mut read =
        |file: &str, required: bool, add: &dyn Fn(&mut Transaction<'_>, &mut Rows) -> Result<()>| {
            let path = folder.join(file);
            if !required && !path.exists() {
                return Ok(());
            }
            with_rows(transaction, &path.into(), &options, |transaction, rows| match rows.peek()? {
                None if required => Err(rows.error("it has no rows, so it seems cut short; copy it again")),
                _ => add(transaction, rows),
            })
        };
    read("algorithm_runs.arff", true, &|transaction, rows| add_runs(transaction, rows, &scenario))?;
    read("feature_values.arff", true, &add_features)?;
    read("feature_costs.arff", false, &add_costs)?;
    read("cv.arff", false, &add_folds)
}

/// The columns that are not among `keys`.
fn other_columns(rows: &Rows, keys: &[&str]) -> Vec<usize> {
    let keys: Vec<usize> = keys.iter().filter_map(|key| rows.find(key)).collect();
    (0..rows.header.len()).filter(|column| !keys.contains(column)).collect()
}

/// Each measure with its column: that of its name, or else that in its place.
fn measure_columns<'a>(rows: &Rows, scenario: &'a Scenario) -> Result<Vec<(&'a Measure, usize)>> {
    let values = other_columns(rows, &["instance_id", "repetition", "algorithm", "runstatus"]);
    let column = |(position, measure): (usize, &'a Measure)| {
        let in_place = (values.len() == scenario.measures.len()).then(|| values[position]);
        match rows.find(&measure.name).or(in_place) {
            Some(column) => Some(Ok((measure, column))),
            None if position > 0 => None,
            None => {
                Some(rows.require(&measure.name, "description.txt names it").map(|column| (measure, column)))
            }
        }
    };
    scenario.measures.iter().enumerate().filter_map(column).collect()
}

fn add_runs(transaction: &mut Transaction<'_>, rows: &mut Rows, scenario: &Scenario) -> Result<()> {
    let [instance, algorithm, status] =
        ["instance_id", "algorithm", "runstatus"].map(|name| rows.require(name, REMEDY));
    let instance = instance?;
    let algorithm = algorithm?;
    let status = status?;
    let repetition = rows.find("repetition");
    let mut metrics = measure_columns(rows, scenario)?;
    let clock =
        metrics.iter().position(|(measure, _)| measure.is_runtime).map(|position| metrics.remove(position));
    metrics.retain(|(measure, _)| measure.name != RUNTIME);
    metrics
        .iter()
        .try_for_each(|(measure, _)| transaction.set_direction(&measure.name, measure.direction))?;
    let main = &scenario.measures[0];
    let is_penalised = clock.is_some_and(|(_, column)| rows.header[column].to_lowercase().starts_with("par"));
    // What failed runs score, where the scenario gives them all one value.
    let mut failure_scores = std::collections::BTreeSet::new();
    each_block(rows, transaction.control(), |rows, block| {
        let instances = rows.names(block, instance)?;
        let algorithms = rows.names(block, algorithm)?;
        let statuses = rows.texts(block, status)?;
        let repetitions = optional(repetition, |column| counts(rows, block, column))?;
        let runtimes = optional(clock.map(|clock| clock.1), |column| rows.finite_numbers(block, column))?;
        let scores =
            metrics.iter().map(|metric| rows.finite_numbers(block, metric.1)).collect::<Result<Vec<_>>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut run = Run::new(instances.value(row), algorithms.value(row));
            run.repetition = repetitions.as_ref().and_then(|cells| cells[row]).unwrap_or(1);
            run.metrics.extend(
                metrics.iter().zip(&scores).map(|(metric, cells)| (metric.0.name.as_str(), cells[row])),
            );
            run.status = text(&statuses, row).filter(|status| *status != "ok");
            (run.runtime, run.cutoff) = (runtimes.as_ref().map(|cells| cells[row]), scenario.cutoff);
            if let (Some(runtime), Some(cutoff)) = (run.runtime, run.cutoff)
                && runtime > cutoff
            {
                run.status = run.status.or(main.is_runtime.then_some("timeout"));
                run.runtime = Some(if is_penalised { cutoff } else { runtime });
            }
            if let (Some(_), Some(score), false) = (run.status, run.metrics.first(), main.is_runtime) {
                failure_scores.insert(score.1.to_bits());
            }
            transaction.at(place);
            transaction.add_run(&run)?;
        }
        Ok(())
    })?;
    let failure_score = failure_scores.first().map(|bits| f64::from_bits(*bits));
    let failure_score = failure_score.filter(|score| failure_scores.len() == 1 && score.is_finite());
    transaction.suggest_objective(if main.is_runtime { RUNTIME } else { &main.name }, failure_score);
    Ok(())
}

/// Per instance: its first line, and the mean of each column's known values over the repetitions.
fn means(
    rows: &mut Rows,
    columns: &[usize],
    control: &crate::Control,
) -> Result<BTreeMap<String, (u64, Vec<f64>)>> {
    let instance = rows.require("instance_id", REMEDY)?;
    let mut sums = BTreeMap::<String, (u64, Vec<(f64, f64)>)>::new();
    let mut infinite = std::collections::BTreeSet::new();
    each_block(rows, control, |rows, block| {
        let names = rows.names(block, instance)?;
        let numbers =
            columns.iter().map(|&column| rows.numbers(block, column)).collect::<Result<Vec<_>>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let entry = sums
                .entry(names.value(row).into())
                .or_insert_with(|| (place, vec![(0.0, 0.0); columns.len()]));
            for ((sum, cells), &column) in entry.1.iter_mut().zip(&numbers).zip(columns) {
                if cells[row].is_finite() {
                    *sum = (sum.0 + cells[row], sum.1 + 1.0);
                } else if cells[row].is_infinite() {
                    infinite.insert(column);
                }
            }
        }
        Ok(())
    })?;
    if !infinite.is_empty() {
        let names = list_names(infinite.iter().map(|&column| &rows.header[column]));
        rows.notice(notice!(Reading, "infinite values of {names} count as unknown"));
    }
    let mean = |sums: Vec<(f64, f64)>| sums.into_iter().map(|(sum, count)| sum / count).collect();
    Ok(sums.into_iter().map(|(name, (place, sums))| (name, (place, mean(sums)))).collect())
}

fn add_features(transaction: &mut Transaction<'_>, rows: &mut Rows) -> Result<()> {
    let columns = other_columns(rows, &["instance_id", "repetition"]);
    for (name, (place, values)) in means(rows, &columns, transaction.control())? {
        let names = columns.iter().map(|&column| rows.header[column].as_str());
        transaction.at(place);
        transaction.add_problem(&Problem::new(&name).features(names.zip(values)))?;
    }
    Ok(())
}

/// Every feature is stored, so every step is paid for.
fn add_costs(transaction: &mut Transaction<'_>, rows: &mut Rows) -> Result<()> {
    let columns = other_columns(rows, &["instance_id", "repetition"]);
    for (name, (place, steps)) in means(rows, &columns, transaction.control())? {
        transaction.at(place);
        let known = steps.into_iter().filter(|seconds| *seconds > 0.0);
        transaction
            .add_problem(&Problem::new(&name).feature_cost(known.fold(0.0, |sum, seconds| sum + seconds)))?;
    }
    Ok(())
}

fn add_folds(transaction: &mut Transaction<'_>, rows: &mut Rows) -> Result<()> {
    let instance = rows.require("instance_id", REMEDY)?;
    let fold = rows.require("fold", REMEDY)?;
    let repetition = rows.find("repetition");
    each_block(rows, transaction.control(), |rows, block| {
        let names = rows.names(block, instance)?;
        let folds = counts(rows, block, fold)?;
        let repetitions = optional(repetition, |column| counts(rows, block, column))?;
        for (row, &place) in block.places.iter().enumerate() {
            if repetitions.as_ref().is_none_or(|cells| cells[row] == Some(1)) {
                transaction.at(place);
                transaction.add_problem(&Problem { fold: folds[row], ..Problem::new(names.value(row)) })?;
            }
        }
        Ok(())
    })
}
