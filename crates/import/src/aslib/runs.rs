//! `algorithm_runs.arff`.

use std::collections::BTreeSet;

use whichalgo_core::error::Result;
use whichalgo_core::facts::Run;
use whichalgo_core::objective::RUNTIME;
use whichalgo_tables::Rows;

use super::description::{Measure, Scenario};
use super::{REMEDY, other_columns};
use crate::Destination;
use crate::columns::{counts, optional, text};
use crate::each_block;

#[derive(Clone, Copy)]
struct MeasureColumn<'a> {
    measure: &'a Measure,
    column: usize,
}

/// Each measure with its column: that of its name, or else that in its place. Only the first must be there.
fn measure_columns<'a>(rows: &Rows, scenario: &'a Scenario) -> Result<Vec<MeasureColumn<'a>>> {
    let values = other_columns(rows, &["instance_id", "repetition", "algorithm", "runstatus"]);
    let mut found = Vec::new();
    for (position, measure) in scenario.measures.iter().enumerate() {
        let in_place = (values.len() == scenario.measures.len()).then(|| values[position]);
        let column = match rows.find(&measure.name).or(in_place) {
            Some(column) => column,
            None if position > 0 => continue,
            None => rows.require(&measure.name, "description.txt names it")?,
        };
        found.push(MeasureColumn { measure, column });
    }
    Ok(found)
}

pub(super) fn add_runs(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    scenario: &Scenario,
) -> Result<()> {
    let instance = rows.require("instance_id", REMEDY)?;
    let algorithm = rows.require("algorithm", REMEDY)?;
    let status = rows.require("runstatus", REMEDY)?;
    let repetition = rows.find("repetition");
    let mut metrics = measure_columns(rows, scenario)?;
    let clock = metrics.iter().position(|own| own.measure.is_runtime).map(|at| metrics.remove(at).column);
    metrics.retain(|own| own.measure.name != RUNTIME);
    for metric in &metrics {
        destination.set_direction(&metric.measure.name, metric.measure.direction)?;
    }
    let main = &scenario.measures[0];
    let is_penalised = clock.is_some_and(|column| rows.header[column].to_lowercase().starts_with("par"));
    let mut scores_of_failures = BTreeSet::new();
    each_block(rows, &destination.control(), |rows, block| {
        let instances = rows.names(block, instance)?;
        let algorithms = rows.names(block, algorithm)?;
        let statuses = rows.texts(block, status)?;
        let repetitions = optional(repetition, |column| counts(rows, block, column))?;
        let runtimes = optional(clock, |column| rows.finite_numbers(block, column))?;
        let scores = metrics.iter().map(|own| rows.finite_numbers(block, own.column));
        let scores = scores.collect::<Result<Vec<_>>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut run = Run::new(instances.value(row), algorithms.value(row));
            run.repetition = repetitions.as_ref().and_then(|cells| cells[row]).unwrap_or(1);
            let names = metrics.iter().map(|own| own.measure.name.as_str());
            run.metrics.extend(names.zip(scores.iter().map(|cells| cells[row])));
            run.status = text(&statuses, row).filter(|status| *status != "ok");
            run.runtime = runtimes.as_ref().map(|cells| cells[row]);
            run.cutoff = scenario.cutoff;
            if let (Some(runtime), Some(cutoff)) = (run.runtime, run.cutoff)
                && runtime > cutoff
            {
                run.status = run.status.or(main.is_runtime.then_some("timeout"));
                run.runtime = Some(if is_penalised { cutoff } else { runtime });
            }
            if run.status.is_some() && !main.is_runtime {
                scores_of_failures.extend(scores.first().map(|cells| cells[row].to_bits()));
            }
            destination.at(place);
            destination.add_run(&run)?;
        }
        Ok(())
    })?;
    // Where the scenario gives all failed runs one value, that is its failure score.
    let failure_score = scores_of_failures.first().map(|bits| f64::from_bits(*bits));
    let failure_score = failure_score.filter(|score| scores_of_failures.len() == 1 && score.is_finite());
    destination.suggest_objective(if main.is_runtime { RUNTIME } else { &main.name }, failure_score);
    Ok(())
}
