//! Reads a dump back.

use std::collections::BTreeMap;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::dump::{DUMP_VERSION, FILES, ROLES, UNFINISHED};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::store::{Catalog, Cells, Facts, IngestRecord, RunNotes, RunRow, Stored};
use crate::table::arrow_error;
use crate::write::Transaction;

/// Steps through the rows of one file.
struct Cursor {
    name: String,
    batches: ParquetRecordBatchReader,
    batch: Option<RecordBatch>,
    row: usize,
    columns: foldhash::HashMap<String, usize>,
}

impl Cursor {
    fn open(folder: &Path, file: &str) -> Result<Self> {
        let path = folder.join(file);
        let opened = std::fs::File::open(&path).map_err(|cause| {
            Error::io("read", &path, format_args!("{cause}; name a folder that `dump` wrote"))
        })?;
        let unreadable = |cause| {
            Error::input(format!(
                "{} is not a whole Parquet file ({cause}); make the dump again",
                path.display()
            ))
        };
        let builder = ParquetRecordBatchReaderBuilder::try_new(opened).map_err(unreadable)?;
        let columns = builder.schema().fields().iter().map(|field| field.name().clone()).zip(0..).collect();
        let mut cursor = Self {
            name: path.display().to_string(),
            batches: builder.build().map_err(unreadable)?,
            batch: None,
            row: 0,
            columns,
        };
        cursor.advance().map(|()| cursor)
    }

    fn advance(&mut self) -> Result<()> {
        self.row += 1;
        if self.batch.as_ref().is_none_or(|batch| self.row >= batch.num_rows()) {
            (self.batch, self.row) = (
                self.batches.next().transpose().map_err(|error| arrow_error(error).in_file(&self.name))?,
                0,
            );
        }
        Ok(())
    }

    fn cells(&self, column: &str) -> Option<&dyn Array> {
        Some(self.batch.as_ref()?.column(*self.columns.get(column)?).as_ref())
            .filter(|cells| cells.is_valid(self.row))
    }

    fn text(&self, column: &str) -> Option<&str> {
        Some(self.cells(column)?.as_string_opt::<i32>()?.value(self.row))
    }

    fn number(&self, column: &str) -> Option<f64> {
        Some(self.cells(column)?.as_primitive_opt::<Float64Type>()?.value(self.row))
    }

    fn count(&self, column: &str) -> Option<u32> {
        self.cells(column)?.as_primitive_opt::<Int64Type>()?.value(self.row).try_into().ok()
    }

    fn need<T>(&self, column: &str, cell: impl FnOnce(&Self, &str) -> Option<T>) -> Result<T> {
        cell(self, column).ok_or_else(|| {
            Error::input(format!(
                "{}: a row lacks its {column:?}; restore a dump as it was written",
                self.name
            ))
        })
    }

    fn owned(&self, column: &str) -> Result<String> {
        self.need(column, |this, column| this.text(column).map(String::from))
    }

    /// Each column whose name has this prefix, with the rest of the name, in order.
    fn prefixed(&self, prefix: &str) -> Vec<(String, String)> {
        let found = self
            .columns
            .iter()
            .filter_map(|(column, at)| Some((at, (column.clone(), column.strip_prefix(prefix)?.to_owned()))));
        found.collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

fn read_settings(folder: &Path) -> Result<(Catalog, BTreeMap<String, String>)> {
    if folder.join(UNFINISHED).exists() {
        bail!("the dump in {} was cut off; make it again", folder.display());
    }
    let mut cursor = Cursor::open(folder, FILES[4])?;
    let mut catalog = Catalog::default();
    let mut about = BTreeMap::new();
    while cursor.batch.is_some() {
        let name = cursor.owned("name")?;
        let value = cursor.owned("value")?;
        match cursor.owned("kind")?.as_str() {
            "metric" => {
                let id = catalog.metrics.intern(&name);
                catalog.maximized.extend((value == "maximize").then_some(id));
            }
            "objective" => _ = catalog.objective.settings.insert(name, value),
            "alias" => {
                let id = catalog.algorithms.intern(&value);
                catalog.algorithms.add_alias(&name, id);
            }
            "retired" => _ = catalog.retired.insert(catalog.algorithms.intern(&name)),
            _ => _ = about.insert(name, value),
        }
        cursor.advance()?;
    }
    if let Some(version) = about.get("version").filter(|version| *version != DUMP_VERSION) {
        return Err(Error::new(
            ErrorKind::NewerFormat,
            format!(
                "the dump has format {version:?}, and this release reads format {DUMP_VERSION}; upgrade whichalgo"
            ),
        ));
    }
    catalog.last_ingest = about.get("last_ingest").and_then(|id| id.parse().ok()).unwrap_or(0);
    Ok((catalog, about))
}

fn read_ingests(folder: &Path) -> Result<Vec<(u32, IngestRecord)>> {
    let mut cursor = Cursor::open(folder, FILES[3])?;
    let mut ingests = Vec::new();
    let keys = cursor.prefixed("tag.");
    while cursor.batch.is_some() {
        let time = cursor
            .need("time", |this, column| this.text(column)?.parse::<jiff::Timestamp>().ok())?
            .as_second();
        let tags = keys
            .iter()
            .filter_map(|(column, key)| Some((key.clone(), cursor.text(column)?.into())))
            .collect();
        ingests.push((
            cursor.need("id", Cursor::count)?,
            IngestRecord {
                time,
                source: cursor.owned("source")?,
                batch: cursor.text("batch").map(Into::into),
                tags,
            },
        ));
        cursor.advance()?;
    }
    Ok(ingests)
}

fn read_layer(cursor: &Cursor, features: &[(String, u32)]) -> Result<Facts> {
    let text = |column: &str| cursor.text(column).map(String::from);
    Ok(Facts {
        ingest: cursor.need("ingest", Cursor::count)?,
        group: text("group"),
        fold: cursor.count("fold"),
        file: text("file"),
        target: text("target"),
        feature_cost: cursor.number("feature_cost"),
        extractor_version: cursor.count("extractor_version"),
        features: Cells::from_sorted(
            features.iter().filter_map(|(column, id)| Some((*id, cursor.number(column)?))),
        ),
        ..Facts::default()
    })
}

fn read_given(cursor: &Cursor, stored: &mut Stored, catalog: &mut Catalog) -> Result<()> {
    let kind = cursor.owned("kind")?;
    let name = cursor.owned("name")?;
    if kind == "alias" {
        stored.record.aliases.push(name);
        return Ok(());
    }
    let layer = cursor.need("ingest", |this, column| {
        stored.record.layers.iter().position(|layer| Some(layer.ingest) == this.count(column))
    })?;
    let facts = &mut stored.record.layers[layer];
    let number = || cursor.need("number", Cursor::number);
    match kind.as_str() {
        "tag" => _ = facts.tags.insert(catalog.problem_tags.intern(&name), cursor.owned("text")?),
        "label" => _ = facts.labels.insert(catalog.algorithms.intern(&name), number()? != 0.0),
        "rank" => _ = facts.ranks.insert(catalog.algorithms.intern(&name), number()?),
        _ => {
            _ = facts.disagreements.insert(
                (catalog.algorithms.intern(&name), catalog.algorithms.intern(&cursor.owned("text")?)),
                number()?,
            )
        }
    }
    Ok(())
}

fn read_run(cursor: &Cursor, catalog: &mut Catalog) -> Result<RunRow> {
    let mut word = |text: Option<&str>| text.map(|text| catalog.words.intern(text));
    let notes = RunNotes {
        failure: word(cursor.text("status")),
        version: word(cursor.text("version")),
        cutoff: cursor.number("cutoff"),
        choice_probability: cursor.number("choice_probability"),
        role: cursor
            .need("role", |this, column| ROLES.iter().find(|role| Some(role.1) == this.text(column)))?
            .0,
    };
    let algorithm = catalog.algorithms.intern(&cursor.owned("algorithm")?);
    let count = |column: &str| cursor.need(column, Cursor::count);
    Ok(RunRow {
        ingest: count("ingest")?,
        algorithm,
        repetition: count("repetition")?,
        fold: count("fold")?,
        runtime: cursor.number("runtime"),
        notes: Some(notes),
    })
}

impl Transaction<'_> {
    /// Adds what [`Snapshot::dump`](crate::Snapshot::dump) wrote, as [`merge`](Self::merge) adds a store.
    pub fn restore(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let (mut catalog, about) = read_settings(folder)?;
        let ingests = read_ingests(folder)?;
        let [mut problems, mut given, mut runs] = [
            Cursor::open(folder, FILES[0])?,
            Cursor::open(folder, FILES[1])?,
            Cursor::open(folder, FILES[2])?,
        ];
        let features: Vec<(String, u32)> = problems
            .prefixed("feature.")
            .into_iter()
            .map(|(column, name)| (column, catalog.features.intern(&name)))
            .collect();
        let metrics: Vec<(String, u32)> = runs
            .prefixed("metric.")
            .into_iter()
            .map(|(column, name)| (column, catalog.metrics.intern(&name)))
            .collect();
        let expected =
            ["problems", "runs"].map(|what| about.get(what).and_then(|count| count.parse::<usize>().ok()));
        self.all_or_nothing(|this| {
            let numbers = this.adopt(&catalog, ingests)?;
            let mut aliases = Vec::new();
            let mut found = [0, 0];
            let stage = this.control().stage("restoring", expected[0].unwrap_or(0));
            this.begin_source(&folder.display().to_string(), "row");
            // Every file is in the order of the problems' names.
            while let Some(name) = [&problems, &given, &runs].iter().filter_map(|cursor| cursor.text("problem")).min().map(String::from) {
                let mut stored = Stored::default();
                while problems.text("problem") == Some(&name) {
                    stored.record.layers.push(read_layer(&problems, &features)?);
                    problems.advance()?;
                }
                while given.text("problem") == Some(&name) {
                    read_given(&given, &mut stored, &mut catalog)?;
                    given.advance()?;
                }
                while runs.text("problem") == Some(&name) {
                    stored.runs.push(read_run(&runs, &mut catalog)?, metrics.iter().filter_map(|(column, id)| Some((*id, runs.number(column)?))));
                    runs.advance()?;
                }
                stored.record.name = name;
                found = [found[0] + 1, found[1] + stored.runs.effective().rows.len()];
                this.copy_problem(&stored, &catalog, &numbers, &mut aliases)?;
                stage.advance(1)?;
            }
            if found.map(Some) != expected {
                bail!("the files in {} do not hold the problems and runs that its settings count; restore a dump as it was written", folder.display());
            }
            this.adopt_names(&catalog, &aliases)
        })
    }
}
