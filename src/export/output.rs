//! A table on its way out, and the places that it can go.

use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::Notice;
use whichalgo_tables::table::{Columns, Table};
use whichalgo_tables::{Format, save_batches, write_batches};

use crate::snapshot::{LabelCaveats, Snapshot};
use crate::store::ProblemRecord;
use crate::targets::Goal;

/// A table with a column per algorithm may be very wide, and then has fewer problems in each part.
const MOST_CELLS_PER_PART: usize = 8_000_000;

/// Some rows, with what a reader should know about them.
pub(super) struct Part {
    pub batch: RecordBatch,
    pub caveats: LabelCaveats,
}

impl From<Columns> for Part {
    fn from(columns: Columns) -> Self {
        Self { batch: columns.batch(), caveats: LabelCaveats::default() }
    }
}

/// A table whose parts are made as they are asked for.
pub(super) struct Stream<'a> {
    pub schema: SchemaRef,
    pub parts: Box<dyn Iterator<Item = Result<Part>> + 'a>,
}

impl<'a> Stream<'a> {
    pub fn whole(columns: Columns) -> Self {
        let part = Part::from(columns);
        Self { schema: part.batch.schema(), parts: Box::new(std::iter::once(Ok(part))) }
    }

    /// `build` makes the rows of each batch, and must give the same columns for an empty one.
    pub fn of_batches<T: 'a, P: Into<Part>>(
        mut batches: impl Iterator<Item = Result<Vec<T>>> + 'a,
        build: impl Fn(&[T]) -> P + 'a,
    ) -> Self {
        let schema = build(&[]).into().batch.schema();
        let most_items = (MOST_CELLS_PER_PART / schema.fields().len().max(1)).max(1);
        let mut waiting = Vec::new();
        let next_part = move || {
            if waiting.is_empty() {
                match batches.next()? {
                    Ok(items) => waiting = items,
                    Err(error) => return Some(Err(error)),
                }
            }
            let items: Vec<T> = waiting.drain(..most_items.min(waiting.len())).collect();
            Some(Ok(build(&items).into()))
        };
        Self { schema, parts: Box::new(std::iter::from_fn(next_part)) }
    }

    /// The rows of the problems for which `read` gives something, in the order of their names.
    pub fn of_problems<T: Send + 'a, P: Into<Part>>(
        snapshot: &'a Snapshot,
        control: &'a Control,
        read: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
        build: impl Fn(&[T]) -> P + 'a,
    ) -> Result<Self> {
        Ok(Self::of_batches(snapshot.batches(control, read)?, build))
    }
}

/// A table on its way out. It is read from the store batch by batch, so it needs little memory.
#[non_exhaustive]
pub struct Export<'a> {
    pub(super) stream: Stream<'a>,
    pub(super) goal: Goal,
    /// What the filter could only infer.
    pub(super) filter_notice: Option<Notice>,
}

impl Export<'_> {
    /// Gathers it in memory.
    pub fn to_table(self) -> Result<Table> {
        let schema = self.stream.schema.clone();
        let mut batches = Vec::new();
        let notices = self.drain(|_, stream| {
            batches = stream.collect::<Result<_>>()?;
            Ok(())
        })?;
        Ok(Table { schema, batches, notices })
    }

    /// Writes it in a format, and gives the notices.
    pub fn write(self, writer: impl Write, format: Format) -> Result<Vec<Notice>> {
        self.drain(|schema, batches| write_batches(writer, format, schema, batches))
    }

    /// Writes it to a file, in the format of its ending, and gives the notices.
    pub fn save(self, path: impl AsRef<Path>) -> Result<Vec<Notice>> {
        self.drain(|schema, batches| save_batches(path.as_ref(), schema, batches))
    }

    fn drain(
        self,
        take: impl FnOnce(SchemaRef, &mut dyn Iterator<Item = Result<RecordBatch>>) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let mut caveats = LabelCaveats::default();
        let mut note = |part: Part| {
            caveats.join(part.caveats);
            part.batch
        };
        take(self.stream.schema, &mut self.stream.parts.map(|part| part.map(&mut note)))?;
        Ok(self.filter_notice.into_iter().chain(caveats.notices(&self.goal)).collect())
    }
}

impl std::fmt::Debug for Export<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Export").finish_non_exhaustive()
    }
}
