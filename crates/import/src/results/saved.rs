//! A reading as a small file: the columns that a table must have, and the settings that leave nothing to infer.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, message, setting};
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::settings::Settings;
use whichalgo_tables::Rows;

use super::algorithms::IS_A_SETTING;
use super::directions::Metrics;
use super::measures::OF_ONE_SERIES;
use super::plan::Plan;
use super::subsets;
use crate::columns::{GIVEN, NAMES_THE_PROBLEM, TableColumns};
use crate::reading::{ColumnRole, Reading};
use crate::{Destination, Inputs};

const VERSION: u32 = 1;
/// The settings that may have several values.
const LISTS: [&str; 4] = ["column", "names", "status", "unit"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedFile {
    whichalgo_reading: u32,
    tables: Vec<SavedTable>,
}

/// How the tables with one header are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SavedTable {
    pub header: Vec<String>,
    /// In place of a header, the harness whose output it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harness: Option<String>,
    /// Settings of `Inputs`, by name.
    settings: BTreeMap<String, Vec<String>>,
    /// The metric of cells that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    metric: Option<String>,
    pub objective: Option<String>,
    directions: BTreeMap<String, String>,
    /// Whether a run that comes again is a further repetition.
    pub repeats: bool,
    /// By column, the value of the only rows that are read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    only_rows: BTreeMap<String, String>,
}

impl SavedTable {
    /// All that is settled before the rows are read.
    pub(super) fn of_plan(plan: &Plan, columns: &TableColumns<'_>, inputs: &Inputs) -> Self {
        let mut settings = given_settings(inputs);
        if plan.tool.is_none() {
            settings.insert("layout".into(), vec![plan.layout.to_string()]);
        }
        settings.insert("column".into(), roles(plan, columns));
        settings.retain(|_, words| !words.is_empty());
        let metric = plan.cell_metric.clone().or(inputs.metric_name.clone());
        Self {
            settings,
            metric,
            repeats: plan.numbers_repeats,
            only_rows: plan.only_rows.clone(),
            ..Self::default()
        }
    }

    /// A harness's format settles the roles, so only the user's settings are left to save.
    pub(crate) fn of_harness(name: &str, inputs: &Inputs) -> Self {
        let mut saved =
            Self { harness: Some(name.into()), settings: given_settings(inputs), ..Self::default() };
        let columns = inputs.columns.iter().map(|mapping| format!("{}={}", mapping.role, mapping.column));
        saved.add_words("column", columns.collect());
        saved.add_words("names", inputs.names.clone());
        saved
    }

    /// Adds what only the end of the ingest settles.
    pub(super) fn finish(&mut self, metrics: &Metrics, statuses: Vec<String>) {
        let directed = metrics.kept.iter().filter(|metric| metric.name != RUNTIME);
        self.directions =
            directed.map(|metric| (metric.name.clone(), metric.direction.to_string())).collect();
        self.objective = metrics.objective.as_ref().map(|objective| objective.metric.clone());
        self.add_words("status", statuses);
    }

    fn add_words(&mut self, name: &str, words: Vec<String>) {
        for word in words {
            let own = self.settings.entry(name.into()).or_default();
            own.extend((!own.contains(&word)).then_some(word));
        }
    }

    /// The inputs with the saved settings. Those that the caller gives now come first.
    fn add_settings(&self, inputs: &Inputs) -> Result<Inputs> {
        let given = given_settings(inputs);
        let mut inputs = inputs.clone();
        inputs.metric_name = self.metric.clone().or(inputs.metric_name);
        let mut open = self
            .settings
            .iter()
            .filter(|(name, _)| LISTS.contains(&name.as_str()) || !given.contains_key(*name));
        open.try_fold(inputs, |inputs, (name, words)| {
            if words.is_empty() || Inputs::declared().iter().all(|setting| setting.name != name) {
                return Err(Error::input(format!("{name:?} is no setting with a value; mend it")));
            }
            inputs.set(name, words)
        })
    }

    pub(super) fn state_directions(&self, destination: &mut dyn Destination) -> Result<()> {
        for (metric, direction) in &self.directions {
            if destination.stated_direction(metric).is_none() {
                destination.set_direction(metric, direction.parse::<Direction>()?)?;
            }
        }
        Ok(())
    }

    /// Leaves out the rows and the columns that were left out then.
    pub(super) fn leave_out(&self, columns: &mut TableColumns<'_>) -> Result<()> {
        for (name, value) in &self.only_rows {
            subsets::keep_rows(columns, columns.rows.require(name, "mend the saved reading")?, value)?;
        }
        columns.free().into_iter().for_each(|column| columns.assign(ColumnRole::Ignore, column, "as saved"));
        Ok(())
    }

    /// Joins the readings of two tables with one header, of which one may have shown more than the other.
    fn absorb(&mut self, other: &Self) -> Result<()> {
        let singles = |table: &Self| {
            let mut settings = table.settings.clone();
            settings.retain(|name, _| !LISTS.contains(&name.as_str()));
            (settings, table.metric.clone(), table.objective.clone())
        };
        if singles(self) != singles(other) {
            let columns = list_names(&self.header);
            return Err(Error::input(format!(
                "tables with the columns {columns} were read in two ways; save each on its own"
            )));
        }
        LISTS
            .iter()
            .for_each(|name| self.add_words(name, other.settings.get(*name).cloned().unwrap_or_default()));
        self.directions.extend(other.directions.clone());
        self.only_rows.extend(other.only_rows.clone());
        self.repeats |= other.repeats;
        Ok(())
    }
}

/// The caller's settings, but for the columns' roles.
fn given_settings(inputs: &Inputs) -> BTreeMap<String, Vec<String>> {
    let status = |(word, is_ok): &(String, bool)| format!("{word}={}", if *is_ok { "ok" } else { "failed" });
    let all = [
        ("layout", Vec::from_iter(inputs.layout.map(|layout| layout.to_string()))),
        ("problem", Vec::from_iter(inputs.problem_name.clone())),
        ("algorithm", Vec::from_iter(inputs.algorithm_name.clone())),
        ("task", Vec::from_iter(inputs.task.clone())),
        ("family", Vec::from_iter(inputs.family.clone())),
        ("exact_names", Vec::from_iter(inputs.exact_names.then(|| "true".into()))),
        ("status", inputs.statuses.iter().map(status).collect()),
        ("unit", inputs.units.iter().map(|(name, unit)| format!("{name}={unit}")).collect()),
    ];
    all.into_iter().filter(|(_, words)| !words.is_empty()).map(|(name, words)| (name.into(), words)).collect()
}

/// The roles as settings, without those that follow from others or from the tool.
fn roles(plan: &Plan, columns: &TableColumns<'_>) -> Vec<String> {
    let mut words = Vec::new();
    for &role in ColumnRole::ALL {
        for column in columns.with_role(role) {
            let saved = match columns.reason_for(role, column) {
                Some(GIVEN) => role,
                _ if plan.tool.is_some() || role == ColumnRole::Ignore => continue,
                Some(NAMES_THE_PROBLEM) => continue,
                Some(IS_A_SETTING) if role == ColumnRole::Algorithm => continue,
                Some(OF_ONE_SERIES) => ColumnRole::Metric,
                _ => role,
            };
            words.push(format!("{saved}={}", columns.name(column)));
        }
    }
    words
}

fn has_same_columns(first: &[String], second: &[String]) -> bool {
    let sorted = |names: &[String]| {
        let mut names = names.to_vec();
        names.sort_unstable();
        names
    };
    sorted(first) == sorted(second)
}

pub(crate) fn save_readings(readings: &[Reading], path: &Path) -> Result<()> {
    let mut tables: Vec<SavedTable> = Vec::new();
    for table in readings.iter().flat_map(|reading| &reading.saved) {
        let is_alike = |earlier: &&mut SavedTable| {
            earlier.harness == table.harness && has_same_columns(&earlier.header, &table.header)
        };
        match tables.iter_mut().find(is_alike) {
            Some(earlier) => earlier.absorb(table)?,
            None => tables.push(table.clone()),
        }
    }
    if tables.is_empty() {
        return Err(Error::input("no table of results was read, so there is no reading to save"));
    }
    let text = serde_json::to_string_pretty(&SavedFile { whichalgo_reading: VERSION, tables });
    let text = text.map_err(|error| Error::io("write", path, error))?;
    replace_file(path, |file| writeln!(file, "{text}").map_err(|error| Error::io("write", path, error)))
}

/// A saved table, and the ingest's inputs with its settings.
pub(super) struct Replay {
    pub saved: SavedTable,
    pub inputs: Inputs,
}

/// The tables of the saved reading that the inputs name, if they name one.
pub(super) fn load(inputs: &Inputs) -> Result<Option<Vec<Replay>>> {
    let Some(path) = &inputs.reading else { return Ok(None) };
    let text = std::fs::read_to_string(path).map_err(|error| Error::io("read", path, error))?;
    let refuse = |cause: String| {
        Error::input(format!("it is no saved reading ({cause}); save one again")).in_file(path.display())
    };
    let file: SavedFile = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| refuse(error.to_string()))?;
    if file.whichalgo_reading != VERSION {
        return Err(refuse(format!(
            "it has version {}, and this release reads {VERSION}",
            file.whichalgo_reading
        )));
    }
    let replay = |saved: SavedTable| Ok(Replay { inputs: saved.add_settings(inputs)?, saved });
    let replays: Result<_> = file.tables.into_iter().map(replay).collect();
    replays.map(Some).map_err(|error: Error| error.in_file(path.display()))
}

/// The inputs for the output of harnesses, all of which were saved with the same settings.
pub(super) fn for_harnesses(replays: &[Replay]) -> Option<&Inputs> {
    replays.iter().find(|replay| replay.saved.harness.is_some()).map(|replay| &replay.inputs)
}

/// Refuses the output of a harness that the saved reading is not for.
pub(super) fn check_harness(replays: &[Replay], name: &str) -> Result<()> {
    if replays.iter().any(|replay| replay.saved.harness.as_deref() == Some(name)) {
        return Ok(());
    }
    let remedy = setting("reading");
    Err(Error::input(message![
        "it is {name}, which the saved reading is not for; leave out ",
        remedy,
        " and save a new one"
    ]))
}

/// The saved table that has just these columns, in any order.
pub(super) fn matching<'a>(replays: &'a [Replay], rows: &Rows) -> Result<&'a Replay> {
    if let Some(replay) = replays.iter().find(|replay| has_same_columns(&replay.saved.header, &rows.header)) {
        return Ok(replay);
    }
    let beyond = |own: &[String], other: &[String]| {
        let other: foldhash::HashSet<&String> = other.iter().collect();
        Vec::from_iter(own.iter().filter(|name| !other.contains(name)).cloned())
    };
    let changes = |replay: &Replay| {
        [beyond(&rows.header, &replay.saved.header), beyond(&replay.saved.header, &rows.header)]
    };
    let [new, missing] = replays
        .iter()
        .map(changes)
        .min_by_key(|[new, missing]| new.len() + missing.len())
        .unwrap_or_default();
    let message = message![
        "its columns are not those of the saved reading (new: ",
        list_names(&new),
        "; missing: ",
        list_names(&missing),
        "); mend it, or leave out ",
        setting("reading"),
        " and save a new one"
    ];
    Err(new.iter().chain(&missing).fold(rows.error(message), |error, name| error.about(Field::Column, name)))
}
