//! Writes all that the user stored, and nothing derived, as Parquet.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::Float64Array;
use whichalgo_core::algorithm::ParameterValue;
use whichalgo_core::control::Control;
use whichalgo_core::draft::Draft;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_tables::table::{Columns, Table};
use whichalgo_tables::{Format, write_batches};

use super::dump_files::{DUMP_VERSION, FILES, SETTINGS, UNFINISHED};
use super::output::Stream;
use super::{catalog, problems};
use crate::snapshot::Snapshot;
use crate::store::{
    AlgorithmRecord, Catalog, DETAILS, Facts, IngestRecord, ProblemRecord, Role, RunLog, StoredProblem,
};
use crate::targets::ColumnIndex;

pub(crate) fn dump(snapshot: &Snapshot, folder: &Path, control: &Control) -> Result<Table> {
    require_no_other_files(folder)?;
    let failed = |cause: io::Error| Error::io("write a dump to", folder, cause);
    std::fs::create_dir_all(folder).map_err(failed)?;
    let mut drafts = Vec::new();
    for (file, stream) in FILES.iter().zip(streams(snapshot, control)?) {
        let batches = stream.parts.map(|part| Ok(part?.batch));
        let write = |draft: &mut std::fs::File| write_batches(draft, Format::Parquet, stream.schema, batches);
        drafts.push(Draft::filled(&folder.join(file), write)?);
    }
    let sizes = put_in_place(drafts, folder).map_err(failed)?;
    let notices = Vec::from_iter(snapshot.tables().notice_of_unknown_tables());
    Ok(Columns::new().text("file", FILES).count("bytes", sizes).table(notices))
}

fn require_no_other_files(folder: &Path) -> Result<()> {
    let holds = |file: &str| folder.join(file).exists();
    if !holds(SETTINGS)
        && !holds(UNFINISHED)
        && let Some(file) = FILES.iter().find(|file| holds(file))
    {
        let folder = folder.display();
        bail!([File: folder], "{folder} holds a {file} that is no part of a dump; name another folder");
    }
    Ok(())
}

/// Gives the files' sizes.
fn put_in_place(drafts: Vec<Draft>, folder: &Path) -> io::Result<Vec<usize>> {
    // Files of two dumps must never pass for one.
    let marker = folder.join(UNFINISHED);
    std::fs::write(&marker, "")?;
    drafts.into_iter().try_for_each(Draft::replace)?;
    std::fs::remove_file(&marker)?;
    FILES.iter().map(|file| Ok(folder.join(file).metadata()?.len() as usize)).collect()
}

/// In the order of `FILES`.
fn streams<'a>(snapshot: &'a Snapshot, control: &'a Control) -> Result<[Stream<'a>; FILES.len()]> {
    const ALGORITHMS_PER_BATCH: usize = 4096;
    let tables = snapshot.tables();
    let catalog = snapshot.catalog();
    let features = ColumnIndex::new(&catalog.features, catalog.features.in_use());
    let record = move |id, record: ProblemRecord| record.with_all_layers(tables, id).map(Some);
    let with_runs = move |id, record| StoredProblem::with_runs(tables, id, record).map(Some);
    let described: Vec<u32> =
        catalog.algorithms.by_name().filter(|id| catalog.described.contains(id)).collect();
    let batches: Vec<Vec<u32>> = described.chunks(ALGORITHMS_PER_BATCH).map(Vec::from).collect();
    let algorithm = move |id: u32| Ok((catalog.algorithms.name(id), tables.described_algorithm(id)?));
    let algorithms = batches.into_iter().map(move |ids| ids.into_iter().map(algorithm).collect());
    Ok([
        Stream::of_problems(snapshot, control, record, move |records| layers(records, &features, catalog))?,
        Stream::of_problems(snapshot, control, record, move |records| given(records, catalog))?,
        Stream::of_problems(snapshot, control, with_runs, move |problems| runs(problems, catalog))?,
        Stream::whole(ingests(&tables.ingests()?)),
        Stream::of_batches(algorithms, parameters),
        Stream::whole(steps(catalog)),
        Stream::whole(settings(catalog)),
    ])
}

/// A null is a feature that the ingest did not name, and NaN, empty text or an empty list one that it named as unknown.
fn layers(records: &[ProblemRecord], features: &ColumnIndex, catalog: &Catalog) -> Columns {
    let names = records.iter().flat_map(|record| record.layers.iter().map(|_| &record.name));
    let layers: Vec<&Facts> = records.iter().flat_map(|record| &record.layers).collect();
    let ingests = layers.iter().map(|layer| layer.ingest as usize);
    let mut columns =
        problems::details(Columns::new().text("problem", names).count("ingest", ingests), DETAILS, &layers);
    let mut values = vec![vec![None; layers.len()]; features.len()];
    for (row, layer) in layers.iter().enumerate() {
        for (column, value) in
            layer.features.iter().filter_map(|(id, value)| Some((features.column(id)?, value)))
        {
            values[column][row] = Some(value);
        }
    }
    for (&id, values) in features.ids.iter().zip(values) {
        let name = format!("feature.{}", catalog.features.name(id));
        columns = if let Some(space) = catalog.vectors.get(&id) {
            let named = layers.iter().zip(values);
            let vectors = named.map(|(layer, value)| value.map(|_| layer.vector(id).unwrap_or_default()));
            columns.vectors(&name, space.embedder.as_deref(), vectors)
        } else if catalog.categories.contains_key(&id) {
            let category = |value| catalog.feature_value(id, value).as_category().unwrap_or_default();
            columns.optional_text(&name, values.into_iter().map(|value| value.map(category)))
        } else {
            columns.array(&name, Arc::new(Float64Array::from(values)))
        };
    }
    columns
}

/// A row of the files that have one value per row.
#[derive(Clone, Copy, Default)]
struct ValueRow<'a> {
    /// The problem, algorithm or step that it belongs to.
    owner: &'a str,
    ingest: u32,
    kind: &'a str,
    name: &'a str,
    text: Option<&'a str>,
    number: Option<f64>,
}

impl<'a> ValueRow<'a> {
    fn of(owner: &'a str, ingest: u32) -> Self {
        Self { owner, ingest, ..Self::default() }
    }

    fn named(self, kind: &'a str, name: &'a str) -> Self {
        Self { kind, name, ..self }
    }

    fn text(self, text: &'a str) -> Self {
        Self { text: Some(text), ..self }
    }

    fn number(self, number: impl Into<f64>) -> Self {
        Self { number: Some(number.into()), ..self }
    }
}

fn entry_columns(owner: &str, entries: &[ValueRow<'_>]) -> Columns {
    Columns::new()
        .text(owner, entries.iter().map(|entry| entry.owner))
        .count("ingest", entries.iter().map(|entry| entry.ingest as usize))
        .text("kind", entries.iter().map(|entry| entry.kind))
        .text("name", entries.iter().map(|entry| entry.name))
        .optional_text("text", entries.iter().map(|entry| entry.text))
        .number("number", entries.iter().map(|entry| entry.number))
}

fn given(records: &[ProblemRecord], catalog: &Catalog) -> Columns {
    let mut entries = Vec::new();
    for record in records {
        entries
            .extend(record.aliases.iter().map(|alias| ValueRow::of(&record.name, 0).named("alias", alias)));
        for layer in &record.layers {
            add_given(ValueRow::of(&record.name, layer.ingest), layer, catalog, &mut entries);
        }
    }
    entry_columns("problem", &entries)
}

fn add_given<'a>(
    entry: ValueRow<'a>,
    layer: &'a Facts,
    catalog: &'a Catalog,
    entries: &mut Vec<ValueRow<'a>>,
) {
    let algorithm = |id: u32| catalog.algorithms.name(id);
    for (&key, value) in &layer.tags {
        entries.push(entry.named("tag", catalog.problem_tags.name(key)).text(value));
    }
    for (&id, &label) in &layer.labels {
        entries.push(entry.named("label", algorithm(id)).number(label));
    }
    for (&id, &rank) in &layer.ranks {
        entries.push(entry.named("rank", algorithm(id)).number(rank));
    }
    for (&(first, second), &share) in &layer.disagreements {
        entries.push(entry.named("disagreement", algorithm(first)).text(algorithm(second)).number(share));
    }
    for (&step, &seconds) in &layer.step_costs {
        entries.push(entry.named("step_cost", catalog.steps.name(step)).number(seconds));
    }
    for (&step, status) in &layer.step_statuses {
        entries.push(entry.named("step_status", catalog.steps.name(step)).text(status));
    }
}

/// A null is a metric that the run did not name, and NaN one that it cleared.
fn runs(stored: &[StoredProblem], catalog: &Catalog) -> Columns {
    let roles = || stored.iter().flat_map(|problem| &problem.runs.rows).map(|row| row.role());
    let name = |role| match role {
        Role::New => "new",
        Role::Replaces => "replaces",
        Role::Extends => "extends",
        Role::Overrides => "overrides",
        Role::Appended { .. } => "appended",
        Role::Yields => "yields",
    };
    let given_repetition = |role| match role {
        Role::Appended { given_repetition } => Some(given_repetition as usize),
        _ => None,
    };
    problems::runs(stored, catalog, "metric.", RunLog::named_score)
        .text("role", roles().map(name))
        .optional_count("given_repetition", roles().map(given_repetition))
}

fn ingests(ingests: &[(u32, IngestRecord)]) -> Columns {
    let history = |(_, record): &(u32, IngestRecord)| serde_json::to_string(&record.history).ok();
    catalog::ingests(ingests).optional_text("history", ingests.iter().map(history))
}

fn parameters(algorithms: &[(&str, AlgorithmRecord)]) -> Columns {
    let mut entries = Vec::new();
    for (algorithm, record) in algorithms {
        for layer in &record.layers {
            let entry = ValueRow::of(algorithm, layer.ingest);
            let configuration = &layer.configuration;
            entries.extend(configuration.family.iter().map(|family| entry.named("family", family)));
            entries
                .extend(configuration.parameters.iter().map(|(name, value)| parameter(entry, name, value)));
        }
    }
    entry_columns("algorithm", &entries)
}

fn parameter<'a>(entry: ValueRow<'a>, name: &'a str, value: &'a ParameterValue) -> ValueRow<'a> {
    match value {
        ParameterValue::Number(number) => entry.named("number", name).number(*number),
        ParameterValue::WholeFloat(number) => entry.named("whole_float", name).number(*number),
        ParameterValue::Category(category) => entry.named("category", name).text(category),
        ParameterValue::Boolean(flag) => entry.named("boolean", name).number(*flag),
        ParameterValue::None => entry.named("none", name),
    }
}

/// Each definition begins with its `default` row.
fn steps(catalog: &Catalog) -> Columns {
    let mut entries = Vec::new();
    for layer in &catalog.step_layers {
        let step = &layer.definition;
        let entry = ValueRow::of(&step.name, layer.ingest);
        entries.push(entry.named("default", &step.name).number(step.is_default));
        entries.extend(step.requires.iter().map(|required| entry.named("requires", required)));
        entries.extend(step.provides.iter().map(|feature| entry.named("provides", feature)));
    }
    entry_columns("step", &entries)
}

struct SettingRow<'a> {
    kind: &'a str,
    name: &'a str,
    value: String,
}

fn settings(catalog: &Catalog) -> Columns {
    let mut rows = Vec::new();
    let mut add =
        |kind, name, value: &dyn ToString| rows.push(SettingRow { kind, name, value: value.to_string() });
    add("dump", "version", &DUMP_VERSION);
    add("dump", "last_ingest", &catalog.last_ingest);
    add("dump", "problems", &catalog.problem_count);
    add("dump", "runs", &catalog.run_count);
    add("dump", "algorithms_with_parameters", &catalog.described.len());
    for id in BTreeSet::from_iter(catalog.metrics.in_use()) {
        add("metric", catalog.metrics.name(id), &catalog.direction(id));
    }
    for (name, value) in &catalog.objective.settings {
        add("objective", name, value);
    }
    for (alias, name) in catalog.algorithms.aliases() {
        add("alias", alias, &name);
    }
    for &id in &catalog.retired {
        add("retired", catalog.algorithms.name(id), &"");
    }
    Columns::new()
        .text("kind", rows.iter().map(|row| row.kind))
        .text("name", rows.iter().map(|row| row.name))
        .text("value", rows.iter().map(|row| &row.value))
}
