//! A store's tables, streamed out as Arrow batches.

#[cfg(feature = "formats")]
mod dump;
#[cfg(feature = "formats")]
mod restore;
mod rows;

use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use crate::choice::choice;
use crate::control::Control;
use crate::error::Result;
use crate::files::{Format, save_batches, write_batches};
use crate::message::{Notice, Notices};
use crate::options::Options;
use crate::snapshot::{Frame, Known, Remarks, Snapshot};
use crate::store::{ProblemRecord, Stored, TableId};
use crate::table::{Columns, Table};

choice! {
    /// A table of a store. `schema/arrow.txt` lists their columns.
    StoreTable, "table" {
        /// Groups, folds, files and tags.
        Problems = "problems",
        /// One column per feature.
        Features = "features",
        /// Every run, with the ingest that brought it.
        Runs = "runs",
        /// One column per algorithm, as queries see them.
        Labels = "labels",
        /// One column per algorithm, as queries see them.
        Ranks = "ranks",
        /// How often the predictions of two algorithms differ.
        Disagreement = "disagreement",
        /// Each algorithm's value, rank and test on each problem.
        Summary = "summary",
        /// What came when and from where, oldest first.
        Ingests = "ingests",
        /// Each algorithm, with its aliases and whether it is retired.
        Algorithms = "algorithms",
    }
}

type Batches<'a> = Box<dyn Iterator<Item = Result<(RecordBatch, Remarks)>> + 'a>;

/// A table on its way out. It is read from the store batch by batch, so it needs little memory.
#[non_exhaustive]
pub struct Export<'a> {
    schema: SchemaRef,
    batches: Batches<'a>,
    goal: crate::targets::Goal,
}

impl Export<'_> {
    /// Gathers it in memory.
    pub fn to_table(self) -> Result<Table> {
        let schema = self.schema.clone();
        let mut batches = Vec::new();
        let notices = self.drain(|_, stream| stream.collect::<Result<_>>().map(|all| batches = all))?;
        Ok(Table { schema, batches, notices: notices.into() })
    }

    /// Writes it in a format, and gives the notices.
    pub fn write(self, writer: impl Write, format: Format) -> Result<Vec<String>> {
        Ok(Notices::texts_of(&self.write_with_details(writer, format)?))
    }

    /// As [`write`](Self::write), giving each notice with its kind and fields.
    pub fn write_with_details(self, writer: impl Write, format: Format) -> Result<Vec<Notice>> {
        self.drain(|schema, batches| write_batches(writer, format, schema, batches))
    }

    /// Saves it in the format that the path's ending names, and gives the notices. A file is replaced only by a whole one.
    pub fn save(self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        Ok(Notices::texts_of(&self.save_with_details(path)?))
    }

    /// As [`save`](Self::save), giving each notice with its kind and fields.
    pub fn save_with_details(self, path: impl AsRef<Path>) -> Result<Vec<Notice>> {
        self.drain(|schema, batches| save_batches(path.as_ref(), schema, batches))
    }

    fn drain(
        self,
        take: impl FnOnce(SchemaRef, &mut dyn Iterator<Item = Result<RecordBatch>>) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let mut remarks = Remarks::default();
        let mut note = |(batch, own): (RecordBatch, Remarks)| {
            remarks.join(own);
            batch
        };
        take(self.schema, &mut self.batches.map(|batch| batch.map(&mut note)))?;
        Ok(remarks.notices(&self.goal))
    }
}

impl std::fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Export").finish_non_exhaustive()
    }
}

impl Snapshot {
    /// One of the store's tables, in the order of the problems' names, in the shape that `ingest` reads.
    ///
    /// The objective, algorithms, families and filters of `options` apply.
    ///
    /// ```
    /// use whichalgo::{Database, Options, StoreTable};
    ///
    /// let (snapshot, options) = (Database::builtin("weka13")?.snapshot()?, Options::new());
    /// let labels = snapshot.export(StoreTable::Labels, &options)?.to_table()?;
    /// assert_eq!(labels.row_count(), snapshot.problem_count());
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn export<'a>(&'a self, table: StoreTable, options: &'a Options) -> Result<Export<'a>> {
        let frame = self.frame(&options.scope, None)?;
        let catalog = self.catalog();
        let control = &options.control;
        let own = frame.clone();
        let seen = frame.clone();
        let admitted = move |id, record: ProblemRecord| Ok(seen.admits(self, id, &record)?.then_some(record));
        // Retired algorithms keep their runs, so only a list of algorithms leaves any out.
        let chosen = (!options.scope.algorithms.is_empty()).then(|| frame.clone());
        let wanted = move |id: u32| chosen.as_ref().is_none_or(|frame| frame.algorithms.column(id).is_some());
        let batches = match table {
            StoreTable::Problems => {
                self.stream(control, admitted, move |records| rows::problems(records, catalog))?
            }
            StoreTable::Features => {
                self.stream(control, admitted, move |records| rows::features(records, &own.features))?
            }
            StoreTable::Disagreement => {
                self.stream(control, admitted, move |records| rows::disagreements(records, catalog, &wanted))?
            }
            StoreTable::Runs => {
                let read = move |id, record: ProblemRecord| {
                    Ok(own
                        .runs(self, id, &record)?
                        .map(|runs| Stored { runs: rows::in_export_order(&runs, catalog, &wanted), record }))
                };
                self.stream(control, read, move |stored| rows::runs(stored, catalog, ""))?
            }
            StoreTable::Labels => self.stream_known(control, own, rows::labels)?,
            StoreTable::Ranks => self.stream_known(control, own, rows::ranks)?,
            StoreTable::Summary => self.stream_known(control, own, rows::summary)?,
            StoreTable::Ingests => whole(rows::ingests(&self.tables().all(TableId::Ingests)?)),
            StoreTable::Algorithms => whole(rows::algorithms(catalog)),
        };
        Ok(Export { schema: batches.0, batches: batches.1, goal: frame.goal.clone() })
    }

    fn stream<'a, T: Send + 'a>(
        &'a self,
        control: &'a Control,
        read: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
        build: impl Fn(&[T]) -> Columns + 'a,
    ) -> Result<(SchemaRef, Batches<'a>)> {
        let schema = build(&[]).batch().schema();
        Ok((
            schema,
            Box::new(
                self.batches(control, read)?
                    .map(move |items| Ok((build(&items?).batch(), Remarks::default()))),
            ),
        ))
    }

    fn stream_known<'a>(
        &'a self,
        control: &'a Control,
        frame: std::sync::Arc<Frame>,
        build: fn(&[Known], &Frame) -> Columns,
    ) -> Result<(SchemaRef, Batches<'a>)> {
        let schema = build(&[], &frame).batch().schema();
        let seen = frame.clone();
        let batch = move |problems: Result<Vec<Known>>| {
            let problems = problems?;
            let mut remarks = Remarks::default();
            problems.iter().for_each(|known| remarks.note(&known.targets));
            Ok((build(&problems, &frame).batch(), remarks))
        };
        Ok((
            schema,
            Box::new(self.batches(control, move |id, record| seen.known(self, id, &record))?.map(batch)),
        ))
    }
}

fn whole<'a>(columns: Columns) -> (SchemaRef, Batches<'a>) {
    let batch = columns.batch();
    (batch.schema(), Box::new(std::iter::once(Ok((batch, Remarks::default())))))
}
