//! From tables, scenarios and datasets to the problems and runs of a transaction.

#[cfg(feature = "formats")]
mod aslib;
mod columns;
mod dataset_list;
mod datasetoids;
mod datasets;
mod facts;
mod inputs;
mod naming;
mod parameters;
mod problems;
mod results;
mod steps;
mod usage;

pub use inputs::Inputs;
pub use parameters::AlgorithmTable;
pub(crate) use results::read_results;

use crate::error::{Result, bail};
use crate::files::{Block, Rows, Source};
use crate::message::{Field, notice, setting};
use crate::store::Names;
use crate::targets::Objective;
use crate::write::Transaction;
use facts::Wide;

impl Transaction<'_> {
    /// Reads the inputs and adds what they hold. Tables stream, so they may be larger than the memory.
    ///
    /// [`Changes::readings`](crate::Changes::readings) then says how each table was read.
    pub fn add_inputs(&mut self, inputs: &Inputs) -> Result<()> {
        let added = self.all_or_nothing(|transaction| ingest(transaction, &inputs.for_one_ingest()));
        self.end_source();
        added
    }
}

fn ingest(transaction: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    let has_settings = !inputs.directions.is_empty() || inputs.objective != Objective::new();
    if inputs.is_empty() && !has_settings {
        let [results, features, problems, aslib] = ["results", "features", "problems", "aslib"].map(setting);
        bail!("there is nothing to ingest; give {results}, {features}, {problems}, {aslib} or another input");
    }
    inputs.check_settings_apply()?;
    if let Some(folder) = &inputs.dump {
        restore(transaction, folder)?;
    }
    inputs
        .directions
        .iter()
        .try_for_each(|(metric, direction)| transaction.set_direction(metric, *direction))?;
    let mut objective = inputs.objective.clone();
    // Without a metric, its direction is for the default one, which the results may only now bring.
    let direction_of_default = objective.direction.take_if(|_| objective.metric.is_none());
    transaction.set_default_objective(&objective)?;
    add_scenarios(transaction, inputs)?;
    results::add_all(transaction, inputs, direction_of_default)?;
    add_tables(transaction, inputs)?;
    datasets::add_problems_and_datasets(transaction, inputs)?;
    if let Some(direction) = direction_of_default.filter(|_| inputs.results.is_empty()) {
        transaction.set_default_objective(&Objective::new().direction(direction))?;
    }
    inputs.check_settings_used()
}

#[cfg(feature = "formats")]
fn restore(transaction: &mut Transaction<'_>, folder: &std::path::Path) -> Result<()> {
    transaction.restore(folder)
}

#[cfg(not(feature = "formats"))]
fn restore(_: &mut Transaction<'_>, folder: &std::path::Path) -> Result<()> {
    Err(crate::files::needs_formats("restoring a dump").in_file(folder.display()))
}

#[cfg(feature = "formats")]
fn add_scenarios(transaction: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    for folder in &inputs.aslib {
        inputs.read_options.apply(&[crate::files::ReadSetting::Encoding])?;
        aslib::add(transaction, folder, &inputs.read_options)?;
    }
    Ok(())
}

#[cfg(not(feature = "formats"))]
fn add_scenarios(_: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    let Some(folder) = inputs.aslib.first() else { return Ok(()) };
    Err(crate::files::needs_formats("reading ASlib").in_file(folder.display()))
}

type AddTable = fn(&mut Transaction<'_>, &mut Rows, &Inputs) -> Result<()>;

fn add_tables(transaction: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    let kinds: [(&[Source], AddTable); 7] = [
        (&inputs.parameters, parameters::add),
        (&inputs.features, |to, rows, inputs| facts::add_wide(to, rows, Wide::Features, inputs)),
        (&inputs.labels, |to, rows, inputs| facts::add_wide(to, rows, Wide::Labels, inputs)),
        (&inputs.ranks, |to, rows, inputs| facts::add_wide(to, rows, Wide::Ranks, inputs)),
        (&inputs.disagreement, facts::add_disagreement),
        (&inputs.steps, steps::add_steps),
        (&inputs.step_costs, steps::add_step_costs),
    ];
    for (sources, add) in kinds {
        for source in sources {
            with_rows(transaction, source, &inputs.read_options, |to, rows| add(to, rows, inputs))?;
        }
    }
    Ok(())
}

/// Opens a source, and passes its name, reading and notices on to the transaction.
fn with_rows<T>(
    transaction: &mut Transaction<'_>,
    source: &Source,
    options: &crate::ReadOptions,
    read: impl FnOnce(&mut Transaction<'_>, &mut Rows) -> Result<T>,
) -> Result<T> {
    let mut rows = Rows::open(source, options)?;
    rows.check_distinct_names()?;
    if rows.peek()?.is_none() {
        rows.notice(notice!(Reading, "it has a header, but no rows"));
    }
    transaction.begin_source(&rows.name, rows.unit);
    let value = read(transaction, &mut rows)?;
    rows.reading.into_iter().for_each(|reading| transaction.add_reading(reading));
    rows.notices.into_iter().for_each(|notice| transaction.notice(notice));
    Ok(value)
}

/// Calls `read` on each block, and reports progress.
fn each_block(
    rows: &mut Rows,
    control: &crate::Control,
    mut read: impl FnMut(&Rows, &Block) -> Result<()>,
) -> Result<()> {
    let stage = control.stage("reading rows", rows.length.unwrap_or(0));
    while let Some(block) = rows.next_block()? {
        read(rows, &block)?;
        stage.advance(block.len())?;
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
