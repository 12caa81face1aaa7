//! Reads a dump back.

use std::collections::BTreeMap;
use std::path::Path;

use whichalgo_core::algorithm::{Configuration, ParameterValue};
use whichalgo_core::error::{Error, ErrorKind, Result, bail};
use whichalgo_core::names::Names;
use whichalgo_core::vector::digest;

use super::cursor::Cursor;
use super::dump_files::{
    DUMP_VERSION, GIVEN, INGESTS, PARAMETERS, PROBLEMS, RUNS, SETTINGS, STEPS, UNFINISHED,
};
use crate::store::{
    AlgorithmRecord, Catalog, Cells, ConfigurationLayer, DETAILS, DetailKind, DetailValue, Facts,
    IngestHistory, IngestRecord, Role, RunNotes, RunRow, StepDefinition, StepLayer, StoredProblem,
    VectorSpace,
};
use crate::write::{StoreCopy, WriteState};

/// How much a dump holds.
#[derive(Default, PartialEq)]
struct Totals {
    problems: usize,
    runs: usize,
    described_algorithms: usize,
}

struct Settings {
    version: u32,
    totals: Totals,
    /// It gains the names that the other files use as they are read.
    catalog: Catalog,
}

pub(crate) fn restore(write: &mut WriteState<'_>, folder: &Path) -> Result<()> {
    let Settings { version, totals, mut catalog } = read_settings(folder)?;
    let stage = write.control().stage("restoring", totals.problems);
    let mut copy = StoreCopy::begin(write, &catalog, read_ingests(folder)?, false)?;
    let mut found = Totals::default();
    let mut problems = ProblemFiles::open(folder, &mut catalog)?;
    while let Some(problem) = problems.next(&mut catalog)? {
        found.problems += 1;
        found.runs += problem.runs.effective().rows.len();
        copy.add_problem(&catalog, &problem)?;
        stage.advance(1)?;
    }
    if version >= 2 {
        let mut parameters = Cursor::open(folder, PARAMETERS)?;
        while parameters.has_row() {
            let name = parameters.required_text("algorithm")?.to_owned();
            copy.add_algorithm(&name, read_algorithm(&mut parameters, &name)?)?;
            found.described_algorithms += 1;
        }
        catalog.step_layers = read_steps(folder)?;
    }
    if found != totals {
        bail!(
            [File: folder.display()],
            "the files in {} do not hold the problems and runs that its settings count; \
             restore a dump as it was written",
            folder.display()
        );
    }
    copy.finish(&catalog)
}

fn read_settings(folder: &Path) -> Result<Settings> {
    if folder.join(UNFINISHED).exists() {
        bail!([File: folder.display()], "the dump in {} was cut off; make it again", folder.display());
    }
    let mut cursor = Cursor::open(folder, SETTINGS)?;
    let mut catalog = Catalog::default();
    let mut about = BTreeMap::new();
    while cursor.has_row() {
        let name = cursor.required_text("name")?;
        let value = cursor.required_text("value")?;
        match cursor.required_text("kind")? {
            "metric" => {
                let id = catalog.metrics.intern(name);
                catalog.maximized.extend((value == "maximize").then_some(id));
            }
            "objective" => _ = catalog.objective.settings.insert(name.into(), value.into()),
            "alias" => {
                let id = catalog.algorithms.intern(value);
                catalog.algorithms.add_alias(name, id);
            }
            "retired" => _ = catalog.retired.insert(catalog.algorithms.intern(name)),
            _ => _ = about.insert(name.to_owned(), value.to_owned()),
        }
        cursor.advance()?;
    }
    let count = |name: &str| about.get(name).and_then(|count| count.parse().ok()).unwrap_or(0);
    catalog.last_ingest = count("last_ingest") as u32;
    let totals = Totals {
        problems: count("problems"),
        runs: count("runs"),
        described_algorithms: count("algorithms_with_parameters"),
    };
    let version = about.get("version").ok_or_else(|| cursor.lacks("version"))?;
    Ok(Settings { version: readable_version(version)?, totals, catalog })
}

fn readable_version(version: &str) -> Result<u32> {
    version.parse().ok().filter(|version| (1..=DUMP_VERSION).contains(version)).ok_or_else(|| {
        let message = format!(
            "the dump has format {version:?}, and this release reads up to {DUMP_VERSION}; upgrade whichalgo"
        );
        Error::new(ErrorKind::NewerFormat, message)
    })
}

fn read_ingests(folder: &Path) -> Result<Vec<(u32, IngestRecord)>> {
    let mut cursor = Cursor::open(folder, INGESTS)?;
    let tags = cursor.prefixed("tag.");
    let mut ingests = Vec::new();
    while cursor.has_row() {
        let time: jiff::Timestamp =
            cursor.required_text("time")?.parse().map_err(|_| cursor.lacks("time"))?;
        let history = match cursor.text("history") {
            Some(json) => serde_json::from_str(json).map_err(|_| cursor.lacks("history"))?,
            None => IngestHistory::default(),
        };
        let record = IngestRecord {
            time: time.as_second(),
            source: cursor.required_text("source")?.into(),
            batch: cursor.text("batch").map(Into::into),
            tags: tags
                .iter()
                .filter_map(|tag| Some((tag.name.clone(), cursor.text(&tag.column)?.into())))
                .collect(),
            history,
        };
        ingests.push((cursor.required_count("id")?, record));
        cursor.advance()?;
    }
    Ok(ingests)
}

/// A column of features or metrics, with the number that stands for its name.
struct NumberColumn {
    column: String,
    id: u32,
}

fn number_columns(cursor: &Cursor, prefix: &str, names: &mut Names) -> Vec<NumberColumn> {
    let columns = cursor.prefixed(prefix).into_iter();
    columns.map(|found| NumberColumn { id: names.intern(&found.name), column: found.column }).collect()
}

fn numbers<'a>(cursor: &'a Cursor, columns: &'a [NumberColumn]) -> impl Iterator<Item = (u32, f64)> {
    columns.iter().filter_map(|column| Some((column.id, cursor.number(&column.column)?)))
}

/// The three files that are in the order of the problems' names, read side by side.
struct ProblemFiles {
    layers: Cursor,
    given: Cursor,
    runs: Cursor,
    features: Vec<NumberColumn>,
    metrics: Vec<NumberColumn>,
}

impl ProblemFiles {
    fn open(folder: &Path, catalog: &mut Catalog) -> Result<Self> {
        let layers = Cursor::open(folder, PROBLEMS)?;
        let given = Cursor::open(folder, GIVEN)?;
        let runs = Cursor::open(folder, RUNS)?;
        let features = number_columns(&layers, "feature.", &mut catalog.features);
        let metrics = number_columns(&runs, "metric.", &mut catalog.metrics);
        Ok(Self { layers, given, runs, features, metrics })
    }

    fn next(&mut self, catalog: &mut Catalog) -> Result<Option<StoredProblem>> {
        let next_names = [&self.layers, &self.given, &self.runs].map(|cursor| cursor.text("problem"));
        let Some(name) = next_names.into_iter().flatten().min().map(String::from) else { return Ok(None) };
        let mut problem = StoredProblem::default();
        while self.layers.text("problem") == Some(&name) {
            problem.record.layers.push(read_layer(&self.layers, &self.features, catalog)?);
            self.layers.advance()?;
        }
        while self.given.text("problem") == Some(&name) {
            read_given(&self.given, &mut problem, catalog)?;
            self.given.advance()?;
        }
        while self.runs.text("problem") == Some(&name) {
            problem.runs.push(read_run(&self.runs, catalog)?, numbers(&self.runs, &self.metrics));
            self.runs.advance()?;
        }
        problem.record.name = name;
        Ok(Some(problem))
    }
}

fn read_layer(cursor: &Cursor, features: &[NumberColumn], catalog: &mut Catalog) -> Result<Facts> {
    let mut facts = Facts::default();
    for detail in DETAILS {
        let value = match detail.kind {
            DetailKind::Text => cursor.text(detail.column).map(|text| DetailValue::Text(text.into())),
            DetailKind::Count => cursor.count(detail.column).map(DetailValue::Count),
            DetailKind::Seconds => cursor.number(detail.column).map(DetailValue::Seconds),
        };
        (detail.set)(&mut facts, value);
    }
    let cell = |feature: &NumberColumn| {
        let value = read_vector(cursor, feature, catalog, &mut facts);
        Some((feature.id, value.or_else(|| read_feature(cursor, feature, catalog))?))
    };
    let features = Cells::from_sorted(features.iter().filter_map(cell));
    Ok(Facts { ingest: cursor.required_count("ingest")?, features, ..facts })
}

/// Adds a vector to the facts, and gives its digest.
fn read_vector(
    cursor: &Cursor,
    feature: &NumberColumn,
    catalog: &mut Catalog,
    facts: &mut Facts,
) -> Option<f64> {
    let vector = cursor.vector(&feature.column)?;
    if vector.is_empty() {
        return Some(f64::NAN);
    }
    let embedder = cursor.embedder(&feature.column).map(Into::into);
    catalog.vectors.entry(feature.id).or_insert(VectorSpace { dimensions: vector.len(), embedder });
    Some(digest(facts.vectors.entry(feature.id).or_insert(vector)))
}

fn read_feature(cursor: &Cursor, feature: &NumberColumn, catalog: &mut Catalog) -> Option<f64> {
    cursor.number(&feature.column).or_else(|| match cursor.text(&feature.column)? {
        "" => Some(f64::NAN),
        category => Some(catalog.categories.entry(feature.id).or_default().intern(category).into()),
    })
}

fn read_given(cursor: &Cursor, problem: &mut StoredProblem, catalog: &mut Catalog) -> Result<()> {
    let kind = cursor.required_text("kind")?;
    let name = cursor.required_text("name")?;
    if kind == "alias" {
        problem.record.aliases.push(name.into());
        return Ok(());
    }
    let ingest = cursor.required_count("ingest")?;
    let layer = problem.record.layers.iter_mut().find(|layer| layer.ingest == ingest);
    let facts = layer.ok_or_else(|| cursor.lacks("ingest"))?;
    let text = || cursor.required_text("text");
    let number = || cursor.required_number("number");
    match kind {
        "tag" => _ = facts.tags.insert(catalog.problem_tags.intern(name), text()?.into()),
        "label" => _ = facts.labels.insert(catalog.algorithms.intern(name), number()? != 0.0),
        "rank" => _ = facts.ranks.insert(catalog.algorithms.intern(name), number()?),
        "step_cost" => _ = facts.step_costs.insert(catalog.steps.intern(name), number()?),
        "step_status" => _ = facts.step_statuses.insert(catalog.steps.intern(name), text()?.into()),
        "disagreement" => {
            let pair = (catalog.algorithms.intern(name), catalog.algorithms.intern(text()?));
            facts.disagreements.insert(pair, number()?);
        }
        _ => return Err(cursor.lacks("kind")),
    }
    Ok(())
}

fn read_run(cursor: &Cursor, catalog: &mut Catalog) -> Result<RunRow> {
    let role = match cursor.required_text("role")? {
        "new" => Role::New,
        "replaces" => Role::Replaces,
        "extends" => Role::Extends,
        "overrides" => Role::Overrides,
        "yields" => Role::Yields,
        "appended" => Role::Appended { given_repetition: cursor.required_count("given_repetition")? },
        _ => return Err(cursor.lacks("role")),
    };
    let notes = RunNotes {
        failure: cursor.text("status").map(|status| catalog.words.intern(status)),
        version: cursor.text("version").map(|version| catalog.words.intern(version)),
        cutoff: cursor.number("cutoff"),
        choice_probability: cursor.number("choice_probability"),
        role,
    };
    Ok(RunRow {
        ingest: cursor.required_count("ingest")?,
        algorithm: catalog.algorithms.intern(cursor.required_text("algorithm")?),
        repetition: cursor.required_count("repetition")?,
        fold: cursor.required_count("fold")?,
        runtime: cursor.number("runtime"),
        notes: Some(notes),
    })
}

/// Reads on to the first row of another algorithm.
fn read_algorithm(cursor: &mut Cursor, algorithm: &str) -> Result<AlgorithmRecord> {
    let mut layers = BTreeMap::<u32, Configuration>::new();
    while cursor.text("algorithm") == Some(algorithm) {
        let configuration = layers.entry(cursor.required_count("ingest")?).or_default();
        let name = cursor.required_text("name")?.to_owned();
        match cursor.required_text("kind")? {
            "family" => configuration.family = Some(name),
            kind => _ = configuration.parameters.insert(name, read_parameter(cursor, kind)?),
        }
        cursor.advance()?;
    }
    let layers =
        layers.into_iter().map(|(ingest, configuration)| ConfigurationLayer { ingest, configuration });
    Ok(AlgorithmRecord { layers: layers.collect() })
}

fn read_parameter(cursor: &Cursor, kind: &str) -> Result<ParameterValue> {
    match kind {
        "number" => cursor.required_number("number").map(ParameterValue::Number),
        "whole_float" => cursor.required_number("number").map(ParameterValue::WholeFloat),
        "category" => Ok(cursor.required_text("text")?.into()),
        "boolean" => Ok((cursor.required_number("number")? != 0.0).into()),
        "none" => Ok(ParameterValue::None),
        _ => Err(cursor.lacks("kind")),
    }
}

fn read_steps(folder: &Path) -> Result<Vec<StepLayer>> {
    let mut cursor = Cursor::open(folder, STEPS)?;
    let mut layers: Vec<StepLayer> = Vec::new();
    while cursor.has_row() {
        let name = cursor.required_text("name")?.to_owned();
        match (cursor.required_text("kind")?, layers.last_mut()) {
            ("default", _) => {
                let is_default = cursor.required_number("number")? != 0.0;
                let definition = StepDefinition { name, requires: vec![], provides: vec![], is_default };
                layers.push(StepLayer { ingest: cursor.required_count("ingest")?, definition });
            }
            ("requires", Some(layer)) => layer.definition.requires.push(name),
            ("provides", Some(layer)) => layer.definition.provides.push(name),
            _ => return Err(cursor.lacks("kind")),
        }
        cursor.advance()?;
    }
    Ok(layers)
}
