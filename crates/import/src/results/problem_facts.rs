//! What the rows of a results table say about their problems: group, task, file, target and features.

use std::collections::BTreeMap;

use whichalgo_core::error::{Error, Result};
use whichalgo_core::facts::Problem;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Field, message, setting};
use whichalgo_tables::{Block, FeatureCells, Rows};

use super::stream::Keys;
use crate::columns::TableColumns;
use crate::features::FeatureType;
use crate::reading::ColumnRole::{self, Feature, File, Group, Target, Task};
use crate::{Destination, adopt_spelling};

struct FactColumn {
    role: ColumnRole,
    name: String,
    column: usize,
    feature_type: FeatureType,
}

/// A [`FeatureValue`] that outlives its block.
#[derive(Clone)]
enum Fact {
    Number(f64),
    Text(Box<str>),
    Vector(Box<[f32]>),
}

struct Facts {
    /// The problem's first row.
    place: u64,
    /// By column.
    values: Vec<Option<Fact>>,
}

pub(super) struct ProblemFacts<'a> {
    columns: Vec<FactColumn>,
    /// The task that the user gives all problems.
    task: Option<&'a str>,
    by_problem: BTreeMap<String, Facts>,
}

impl<'a> ProblemFacts<'a> {
    pub fn new(table: &TableColumns<'_>, task: Option<&'a str>) -> Self {
        let mut columns = Vec::new();
        for role in [Feature, Group, Task, File, Target] {
            for column in table.with_role(role) {
                let feature_type = FeatureType::in_sample(table, column);
                columns.push(FactColumn { role, name: table.name(column).into(), column, feature_type });
            }
        }
        Self { columns, task, by_problem: BTreeMap::new() }
    }

    /// Gives the features the store's spelling and types.
    pub fn adopt_features(&mut self, destination: &dyn Destination, rows: &mut Rows) {
        let features = self.columns.iter_mut().filter(|own| own.role == Feature);
        adopt_spelling(features.map(|feature| &mut feature.name), destination.feature_names(), rows);
        for own in &mut self.columns {
            own.feature_type = own.feature_type.or_stored(&own.name, destination);
        }
    }

    /// Takes note of a problem, if there is anything to say about it.
    pub fn add_problem(&mut self, name: &str, place: u64) {
        if (self.task.is_some() || !self.columns.is_empty()) && !self.by_problem.contains_key(name) {
            self.by_problem.insert(name.into(), Facts { place, values: vec![None; self.columns.len()] });
        }
    }

    pub fn add(&mut self, rows: &Rows, block: &Block, keys: &Keys) -> Result<()> {
        let Some(problems) = &keys.problems else {
            let Some(FactColumn { role, column, .. }) = self.columns.first() else { return Ok(()) };
            let table = if *role == Feature { "features" } else { "problems" };
            let message = format!(
                "the problems are in the header, so no column can hold their {role}; give it in a {table} table"
            );
            return Err(rows.column_error(*column, message));
        };
        let cells: Vec<FeatureCells> =
            self.columns.iter().map(|own| own.read(rows, block)).collect::<Result<_>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let name = problems.value(row);
            self.add_problem(name, place);
            let Some(facts) = self.by_problem.get_mut(name) else { break };
            for ((own, cells), known) in self.columns.iter().zip(&cells).zip(&mut facts.values) {
                let Some(new) = Fact::new(cells.value(row)) else { continue };
                match known {
                    Some(known) if known.value().normalized() != new.value().normalized() => {
                        return Err(rows.place(place).locate_cell(&own.name, own.differs(name, known, &new)));
                    }
                    _ => *known = Some(new),
                }
            }
        }
        Ok(())
    }

    pub fn task_of(&self, problem: &str) -> Option<&str> {
        self.text(self.by_problem.get(problem)?, Task)
    }

    fn text<'f>(&self, facts: &'f Facts, role: ColumnRole) -> Option<&'f str> {
        let position = self.columns.iter().position(|own| own.role == role)?;
        if let Some(Fact::Text(text)) = &facts.values[position] { Some(text) } else { None }
    }

    pub fn store(&self, destination: &mut dyn Destination) -> Result<()> {
        for (name, facts) in &self.by_problem {
            let [group, task, file, target] = [Group, Task, File, Target].map(|role| self.text(facts, role));
            let problem = Problem { group, task: task.or(self.task), file, target, ..Problem::new(name) };
            let features = self.columns.iter().zip(&facts.values).filter(|(own, _)| own.role == Feature);
            let features = features.map(|(own, fact)| {
                (own.name.as_str(), fact.as_ref().map_or(FeatureValue::UNKNOWN, Fact::value))
            });
            destination.at(facts.place);
            destination.add_problem(&problem.features(features))?;
        }
        Ok(())
    }
}

impl FactColumn {
    fn read(&self, rows: &Rows, block: &Block) -> Result<FeatureCells> {
        match self.role {
            Feature => self.feature_type.read(rows, block, self.column),
            _ => rows.texts(block, self.column).map(FeatureCells::Categories),
        }
    }

    fn differs(&self, problem: &str, first: &Fact, second: &Fact) -> Error {
        let [first, second] = [first, second].map(Fact::value);
        let what = if self.role == Feature { "this feature".into() } else { format!("its {}", self.role) };
        let message = message![
            "the problem {problem:?} has both {first} and {second} as {what}; give it one, or leave the column out with ",
            setting("column").to(format_args!("ignore={}", self.name))
        ];
        Error::input(message).about(Field::Problem, problem)
    }
}

impl Fact {
    /// None for a value that is not known.
    fn new(value: FeatureValue<'_>) -> Option<Self> {
        match value {
            FeatureValue::Number(number) => (!number.is_nan()).then_some(Self::Number(number)),
            FeatureValue::Vector(vector) => Some(Self::Vector(vector.into())),
            FeatureValue::Category("") => None,
            FeatureValue::Category(text) => Some(Self::Text(text.into())),
            _ => value.as_category().map(|text| Self::Text(text.into())),
        }
    }

    fn value(&self) -> FeatureValue<'_> {
        match self {
            Self::Number(number) => FeatureValue::Number(*number),
            Self::Text(text) => FeatureValue::Category(text),
            Self::Vector(vector) => FeatureValue::Vector(vector),
        }
    }
}
