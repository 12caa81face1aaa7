//! Reads tables, other tools' results, scenarios and datasets as problems and runs.
//!
//! It never sees a store: all that it reads goes to a [`Destination`].

#[cfg(feature = "formats")]
mod aslib;
mod columns;
mod dataset_list;
mod datasetoids;
mod datasets;
mod destination;
mod doubt;
mod facts;
mod features;
mod harnesses;
mod inputs;
mod naming;
mod overrides;
mod parameters;
mod problems;
pub mod reading;
mod results;
mod steps;
mod usage;

pub use destination::Destination;
pub use inputs::Inputs;
pub use parameters::AlgorithmTable;
pub use results::read_results;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::names::Names;
use whichalgo_core::objective::Objective;
use whichalgo_tables::{Block, Rows, Source};

use facts::Wide;
use reading::Reading;

/// Reads the inputs, and adds what they hold to the destination.
pub fn ingest(destination: &mut dyn Destination, inputs: &Inputs) -> Result<()> {
    let inputs = &inputs.for_one_ingest();
    let has_settings = !inputs.directions.is_empty() || inputs.objective != Objective::new();
    if inputs.is_empty() && !has_settings {
        let [results, features, problems, aslib] = ["results", "features", "problems", "aslib"].map(setting);
        bail!(message![
            "there is nothing to ingest; give ",
            results,
            ", ",
            features,
            ", ",
            problems,
            ", ",
            aslib,
            " or another input"
        ]);
    }
    inputs.check_settings_apply()?;
    if let Some(folder) = &inputs.dump {
        destination.restore(folder)?;
    }
    inputs
        .directions
        .iter()
        .try_for_each(|(metric, direction)| destination.set_direction(metric, *direction))?;
    let mut objective = inputs.objective.clone();
    // Without a metric, its direction is for the default one, which the results may only now bring.
    let direction_of_default = objective.direction.take_if(|_| objective.metric.is_none());
    destination.set_default_objective(&objective)?;
    add_scenarios(destination, inputs)?;
    results::add_all(destination, inputs, direction_of_default)?;
    add_tables(destination, inputs)?;
    datasets::add_problems_and_datasets(destination, inputs)?;
    if let Some(direction) = direction_of_default.filter(|_| inputs.results.is_empty()) {
        destination.set_default_objective(&Objective::new().direction(direction))?;
    }
    inputs.check_settings_used()
}

#[cfg(feature = "formats")]
fn add_scenarios(destination: &mut dyn Destination, inputs: &Inputs) -> Result<()> {
    for folder in &inputs.aslib {
        inputs.read_options.apply(&[whichalgo_tables::ReadSetting::Encoding])?;
        aslib::add(destination, folder, &inputs.read_options)?;
    }
    Ok(())
}

#[cfg(not(feature = "formats"))]
fn add_scenarios(_: &mut dyn Destination, inputs: &Inputs) -> Result<()> {
    let Some(folder) = inputs.aslib.first() else { return Ok(()) };
    Err(whichalgo_tables::needs_formats("reading ASlib").in_file(folder.display()))
}

type AddTable = fn(&mut dyn Destination, &mut Rows, &Source, &Inputs) -> Result<Reading>;

fn add_tables(destination: &mut dyn Destination, inputs: &Inputs) -> Result<()> {
    let kinds: [(&[Source], AddTable); 7] = [
        (&inputs.parameters, |to, rows, _, inputs| parameters::add(to, rows, inputs)),
        (&inputs.features, |to, rows, source, inputs| {
            facts::add_wide(to, rows, source, Wide::Features, inputs)
        }),
        (&inputs.labels, |to, rows, source, inputs| facts::add_wide(to, rows, source, Wide::Labels, inputs)),
        (&inputs.ranks, |to, rows, source, inputs| facts::add_wide(to, rows, source, Wide::Ranks, inputs)),
        (&inputs.disagreement, |to, rows, _, inputs| facts::add_disagreement(to, rows, inputs)),
        (&inputs.steps, |to, rows, _, inputs| steps::add_steps(to, rows, inputs)),
        (&inputs.step_costs, |to, rows, _, inputs| steps::add_step_costs(to, rows, inputs)),
    ];
    for (sources, add) in kinds {
        for source in sources {
            let reading = with_rows(destination, source, &inputs.read_options, |to, rows| {
                add(to, rows, source, inputs)
            })?;
            destination.add_reading(reading);
        }
    }
    Ok(())
}

/// Opens a source, and passes its name and notices on to the destination.
fn with_rows<T>(
    destination: &mut dyn Destination,
    source: &Source,
    options: &whichalgo_tables::ReadOptions,
    read: impl FnOnce(&mut dyn Destination, &mut Rows) -> Result<T>,
) -> Result<T> {
    let mut rows = Rows::open(source, options)?;
    rows.check_distinct_names()?;
    if rows.peek()?.is_none() {
        rows.notice(notice!(Reading, "it has a header, but no rows"));
    }
    destination.begin_source(&rows.name, rows.unit);
    let value = read(destination, &mut rows)?;
    rows.notices.into_iter().for_each(|notice| destination.notice(notice));
    Ok(value)
}

/// Calls `read` on each block, and reports progress.
fn each_block(
    rows: &mut Rows,
    control: &whichalgo_core::control::Control,
    mut read: impl FnMut(&Rows, &Block) -> Result<()>,
) -> Result<()> {
    let stage = control.stage("reading rows", rows.length.unwrap_or(0));
    while let Some(block) = rows.next_block()? {
        for slice in block.slices() {
            read(rows, &slice)?;
            stage.advance(slice.len())?;
        }
    }
    Ok(())
}

/// Spells the `names` of a header as the store does, where they differ only in letter case or spacing.
fn adopt_spelling<'a>(names: impl IntoIterator<Item = &'a mut String>, stored: &Names, rows: &mut Rows) {
    let names: Vec<&mut String> = names.into_iter().collect();
    let spellings: Vec<String> =
        stored.respell(names.iter().map(|name| name.as_str())).into_iter().map(Into::into).collect();
    if let Some((name, spelling)) = names.iter().zip(&spellings).find(|(name, spelling)| **name != *spelling)
    {
        let notice = notice!(
            Reading,
            "columns are matched to stored names of another spelling, as {name:?} to {spelling:?}"
        );
        rows.notice(notice.about(Field::Column, name));
    }
    names.into_iter().zip(spellings).for_each(|(name, spelling)| *name = spelling);
}
