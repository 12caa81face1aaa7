//! From tables, scenarios and datasets to the problems and runs of a transaction.

#[cfg(feature = "formats")]
mod aslib;
mod columns;
mod dataset_list;
mod datasetoids;
mod datasets;
mod exports;
mod facts;
mod inputs;
mod plan;
mod results;
#[cfg(feature = "formats")]
mod scenario;
mod trials;

pub use columns::ColumnRole;
pub use inputs::Inputs;
pub(crate) use results::read_results;

use crate::error::{Result, bail};
use crate::files::{Block, Rows, Source};
use crate::message::notice;
use crate::store::Names;
use crate::write::Transaction;
use facts::Wide;

impl Transaction<'_> {
    /// Reads the inputs and adds what they hold. Tables stream, so they may be larger than the memory.
    pub fn add_inputs(&mut self, inputs: &Inputs) -> Result<()> {
        if inputs.is_empty() {
            bail!(
                "there is nothing to ingest; give --results, --features, --problems, --aslib or another input"
            );
        }
        let added = self.all_or_nothing(|transaction| add_each(transaction, inputs));
        self.end_source();
        added
    }
}

fn add_each(transaction: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    #[cfg(feature = "formats")]
    inputs.aslib.iter().try_for_each(|folder| aslib::add(transaction, folder, &inputs.read_options))?;
    #[cfg(not(feature = "formats"))]
    if let Some(folder) = inputs.aslib.first() {
        return Err(crate::files::needs_formats("reading ASlib").in_file(folder.display()));
    }
    let mut add_all =
        |sources: &[Source], add: &dyn Fn(&mut Transaction<'_>, &mut Rows, &Source) -> Result<()>| {
            sources.iter().try_for_each(|source| {
                with_rows(transaction, source, &inputs.read_options, |to, rows| add(to, rows, source))
            })
        };
    add_all(&inputs.results, &|to, rows, source| results::add(to, rows, source, inputs))?;
    for (sources, kind) in
        [(&inputs.features, Wide::Features), (&inputs.labels, Wide::Labels), (&inputs.ranks, Wide::Ranks)]
    {
        add_all(sources, &|to, rows, _| facts::add_wide(to, rows, kind, inputs))?;
    }
    add_all(&inputs.disagreement, &|to, rows, _| facts::add_disagreement(to, rows, inputs))?;
    datasets::add_problems_and_datasets(transaction, inputs)
}

/// Opens a source, and passes its name and notices on to the transaction.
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
        rows.notice(notice!(
            Reading,
            "columns are matched to stored names of another spelling, as {name:?} to {spelling:?}"
        ));
    }
    names.into_iter().zip(spellings).for_each(|(name, spelling)| *name = spelling);
}
