//! The tables of features: those of instances with their steps, costs and statuses, and those of algorithms.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::algorithm::{Algorithm, FeatureStep, ParameterValue};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::names::name_key;
use whichalgo_core::stats::summary::Mean;
use whichalgo_tables::{Kind, Rows};

use super::description::{Scenario, StepDescription};
use super::{REMEDY, other_columns};
use crate::Destination;
use crate::each_block;

const INSTANCE: &str = "instance_id";
/// A column with more distinct words holds names, not categories.
const MOST_CATEGORIES: usize = 200;

/// One cell of a table, over its repetitions.
#[derive(Clone, Default)]
struct Repeated {
    numbers: Mean,
    words: Vec<String>,
}

impl Repeated {
    /// The earliest among equals.
    fn most_frequent_word(&self) -> Option<&str> {
        let frequency = |word: &&String| self.words.iter().filter(|other| other == word).count();
        self.words.iter().rev().max_by_key(frequency).map(String::as_str)
    }

    /// NaN where no repetition is known.
    fn share_of(&self, word: &str) -> f64 {
        self.words.iter().filter(|own| *own == word).count() as f64 / self.words.len() as f64
    }
}

/// An instance or an algorithm.
struct KeyedRow {
    first_line: u64,
    cells: Vec<Repeated>,
}

/// A table with one row for each key and repetition.
struct KeyedTable {
    columns: Vec<String>,
    /// By column: whether it has a word that is no number.
    has_words: Vec<bool>,
    entries: BTreeMap<String, KeyedRow>,
}

impl KeyedTable {
    fn read(rows: &mut Rows, key: &str, control: &Control) -> Result<Self> {
        let key_column = rows.require(key, REMEDY)?;
        let columns = other_columns(rows, &[key, "repetition"]);
        let mut has_words = vec![false; columns.len()];
        let mut entries = BTreeMap::<String, KeyedRow>::new();
        let mut infinite = BTreeSet::new();
        each_block(rows, control, |rows, block| {
            let names = rows.names(block, key_column)?;
            let mut cells_of = Vec::new();
            for &column in &columns {
                let may_have_words = matches!(rows.kinds[column], Kind::Nominal | Kind::Text);
                cells_of.push(match may_have_words {
                    true => Cells::Words(rows.texts(block, column)?),
                    false => Cells::Numbers(rows.numbers(block, column)?),
                });
            }
            for (row, &first_line) in block.places.iter().enumerate() {
                let new_entry = || KeyedRow { first_line, cells: vec![Repeated::default(); columns.len()] };
                let entry = entries.entry(names.value(row).into()).or_insert_with(new_entry);
                for (at, cells) in cells_of.iter().enumerate() {
                    let word = cells.word(row);
                    let number = cells.number(row);
                    has_words[at] |= number.is_none();
                    entry.cells[at].words.extend(word.map(Into::into));
                    match number {
                        Some(number) if number.is_infinite() => _ = infinite.insert(columns[at]),
                        number => entry.cells[at].numbers.add(number.unwrap_or(f64::NAN)),
                    }
                }
            }
            Ok(())
        })?;
        if !infinite.is_empty() {
            let names = list_names(infinite.iter().map(|&column| &rows.header[column]));
            rows.notice(notice!(Reading, "infinite values of {names} count as unknown"));
        }
        Ok(Self {
            columns: columns.iter().map(|&column| rows.header[column].clone()).collect(),
            has_words,
            entries,
        })
    }

    fn categories(&self, column: usize) -> BTreeSet<&str> {
        self.entries.values().flat_map(|entry| &entry.cells[column].words).map(String::as_str).collect()
    }
}

/// One column of a block.
enum Cells {
    Numbers(Vec<f64>),
    Words(arrow_array::StringArray),
}

impl Cells {
    fn word(&self, row: usize) -> Option<&str> {
        match self {
            Self::Numbers(_) => None,
            Self::Words(words) => crate::columns::text(words, row),
        }
    }

    /// NaN where the cell is unknown, and nothing where it is no number.
    fn number(&self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(numbers) => Some(numbers[row]),
            Self::Words(_) => self.word(row).map_or(Some(f64::NAN), |word| word.parse().ok()),
        }
    }
}

/// A stored feature: a column's number, or the indicator of one of its categories.
struct Feature<'a> {
    name: String,
    column: usize,
    category: Option<&'a str>,
}

fn stored_features<'a>(table: &'a KeyedTable, rows: &mut Rows) -> Vec<Feature<'a>> {
    let mut features = Vec::new();
    for (column, name) in table.columns.iter().enumerate() {
        if !table.has_words[column] {
            features.push(Feature { name: name.clone(), column, category: None });
            continue;
        }
        let categories = table.categories(column);
        let count = categories.len();
        let notice = if count > MOST_CATEGORIES {
            notice!(LeftOut, "{name:?} has {count} different words, too many for categories, and is left out")
        } else {
            let indicator =
                |category| Feature { name: format!("{name}={category}"), column, category: Some(category) };
            features.extend(categories.into_iter().map(indicator));
            notice!(Reading, "{name:?} is categorical, and becomes a 0/1 feature {name}=VALUE for each value")
        };
        rows.notice(notice.about(Field::Column, name));
    }
    features
}

pub(super) fn add_features(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    scenario: &Scenario,
) -> Result<()> {
    let table = KeyedTable::read(rows, INSTANCE, &destination.control())?;
    let features = stored_features(&table, rows);
    for (name, entry) in &table.entries {
        let value = |feature: &Feature<'_>| {
            let cell = &entry.cells[feature.column];
            feature.category.map_or(cell.numbers.get(), |category| cell.share_of(category))
        };
        let values = features.iter().map(|feature| (feature.name.as_str(), value(feature)));
        destination.at(entry.first_line);
        destination.add_problem(&Problem::new(name).features(values))?;
    }
    add_steps(destination, rows, &scenario.steps, &table.columns, &features)
}

fn add_steps(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    steps: &[StepDescription],
    columns: &[String],
    features: &[Feature<'_>],
) -> Result<()> {
    let providers: Vec<Vec<usize>> = columns.iter().map(|column| providers_of(column, steps)).collect();
    let unclaimed: Vec<&String> =
        (0..columns.len()).filter(|&at| providers[at].is_empty()).map(|at| &columns[at]).collect();
    if !steps.is_empty() && !unclaimed.is_empty() {
        let names = list_names(&unclaimed);
        let notice = notice!(
            Suspicious,
            "no feature step provides {names}, so a schedule must pay every step for them"
        );
        rows.notice(notice.about_each(Field::Feature, unclaimed));
    }
    for (position, step) in steps.iter().enumerate() {
        let is_provided = |feature: &&Feature<'_>| {
            providers[feature.column].is_empty() || providers[feature.column].contains(&position)
        };
        let definition = FeatureStep::new(&step.name)
            .requires(step.requires.iter().map(String::as_str))
            .provides(features.iter().filter(is_provided).map(|feature| feature.name.as_str()))
            .is_default(step.is_default);
        destination.add_feature_step(&definition)?;
    }
    Ok(())
}

/// The steps that name a column exactly or, if none does, in another spelling.
fn providers_of(column: &str, steps: &[StepDescription]) -> Vec<usize> {
    let naming = |is_column: &dyn Fn(&String) -> bool| -> Vec<usize> {
        (0..steps.len()).filter(|&step| steps[step].provides.iter().any(is_column)).collect()
    };
    let exact = naming(&|name| name == column);
    if exact.is_empty() { naming(&|name| name_key(name) == name_key(column)) } else { exact }
}

/// The columns of a table of steps, spelled as the description does.
fn step_names<'a>(table: &'a KeyedTable, scenario: &'a Scenario) -> Vec<&'a str> {
    let described = |column: &'a String| {
        let names = scenario.steps.iter().map(|step| &step.name);
        let exact = names.clone().find(|name| *name == column);
        exact
            .or_else(|| names.clone().find(|name| name_key(name) == name_key(column)))
            .unwrap_or(column)
            .as_str()
    };
    table.columns.iter().map(described).collect()
}

/// A problem's `feature_cost` is that of all steps, since every feature is stored.
pub(super) fn add_costs(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    scenario: &Scenario,
) -> Result<()> {
    let table = KeyedTable::read(rows, INSTANCE, &destination.control())?;
    if let Some(column) = table.has_words.iter().position(|&has_words| has_words) {
        let name = &table.columns[column];
        return Err(rows
            .error(format!("the costs of {name:?} are not numbers; give seconds"))
            .about(Field::Column, name));
    }
    let steps = step_names(&table, scenario);
    for (name, entry) in &table.entries {
        let mut problem = Problem::new(name);
        let mut total = 0.0;
        for (step, cell) in steps.iter().zip(&entry.cells) {
            // Some scenarios mark an unknown cost with a negative number.
            let seconds = cell.numbers.get();
            if seconds >= 0.0 {
                problem = problem.step_cost(step, seconds);
                total += seconds;
            }
        }
        destination.at(entry.first_line);
        destination.add_problem(&problem.feature_cost(total))?;
    }
    Ok(())
}

pub(super) fn add_statuses(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    scenario: &Scenario,
) -> Result<()> {
    let table = KeyedTable::read(rows, INSTANCE, &destination.control())?;
    let steps = step_names(&table, scenario);
    for (name, entry) in &table.entries {
        let mut problem = Problem::new(name);
        for (step, cell) in steps.iter().zip(&entry.cells) {
            if let Some(status) = cell.most_frequent_word() {
                problem = problem.step_status(step, status);
            }
        }
        destination.at(entry.first_line);
        destination.add_problem(&problem)?;
    }
    Ok(())
}

/// An algorithm's features become its parameters.
pub(super) fn add_algorithm_features(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    _: &Scenario,
) -> Result<()> {
    let table = KeyedTable::read(rows, "algorithm", &destination.control())?;
    for (name, entry) in &table.entries {
        let mut algorithm = Algorithm::new(name);
        for (at, cell) in entry.cells.iter().enumerate() {
            let value = match table.has_words[at] {
                true => cell.most_frequent_word().map(ParameterValue::from_text),
                false => {
                    Some(cell.numbers.get()).filter(|number| !number.is_nan()).map(ParameterValue::Number)
                }
            };
            if let Some(value) = value {
                algorithm = algorithm.parameter(&table.columns[at], value);
            }
        }
        destination.at(entry.first_line);
        destination.add_algorithm(&algorithm)?;
    }
    Ok(())
}
