//! Collects each problem's features from the rows of a results table.

use std::collections::BTreeMap;

use whichalgo_core::error::{Error, Result};
use whichalgo_core::facts::Problem;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Field, message, setting};
use whichalgo_core::names::Names;
use whichalgo_core::vector::digest;
use whichalgo_tables::{Block, FeatureCells, Rows};

use super::stream::Keys;
use crate::columns::TableColumns;
use crate::features::FeatureType;
use crate::reading::ColumnRole;
use crate::{Destination, adopt_spelling};

struct FeatureColumn {
    name: String,
    column: usize,
    feature_type: FeatureType,
}

#[derive(Clone, Copy, PartialEq)]
enum LoggedValue {
    Unknown,
    Number(f64),
    /// By its number among the texts.
    Text(u32),
    /// By its digest.
    Vector(u64),
}

/// The values that are too large to keep in every problem.
#[derive(Default)]
struct LargeValues {
    texts: Names,
    vectors: BTreeMap<u64, Vec<f32>>,
}

struct LoggedProblem {
    /// Its first row.
    place: u64,
    cells: Vec<LoggedValue>,
}

pub(super) struct LoggedFeatures {
    columns: Vec<FeatureColumn>,
    large: LargeValues,
    by_problem: BTreeMap<String, LoggedProblem>,
}

impl LoggedFeatures {
    pub fn new(columns: &TableColumns<'_>) -> Self {
        let feature = |column| FeatureColumn {
            name: columns.name(column).into(),
            column,
            feature_type: FeatureType::in_sample(columns, column),
        };
        let columns = columns.with_role(ColumnRole::Feature).into_iter().map(feature).collect();
        Self { columns, large: LargeValues::default(), by_problem: BTreeMap::new() }
    }

    pub fn adopt(&mut self, destination: &dyn Destination, rows: &mut Rows) {
        adopt_spelling(
            self.columns.iter_mut().map(|feature| &mut feature.name),
            destination.feature_names(),
            rows,
        );
        for feature in &mut self.columns {
            feature.feature_type = feature.feature_type.or_stored(&feature.name, destination);
        }
    }

    pub fn add(&mut self, rows: &Rows, block: &Block, keys: &Keys) -> Result<()> {
        let Some(first) = self.columns.first() else { return Ok(()) };
        let Some(problems) = &keys.problems else {
            let message =
                "the problems are in the header, so no column can hold a feature; give a features table";
            return Err(rows.column_error(first.column, message));
        };
        let columns: Vec<FeatureCells> = self
            .columns
            .iter()
            .map(|feature| feature.feature_type.read(rows, block, feature.column))
            .collect::<Result<_>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let name = problems.value(row);
            let new = || LoggedProblem { place, cells: vec![LoggedValue::Unknown; columns.len()] };
            let problem = self.by_problem.entry(name.into()).or_insert_with(new);
            for ((feature, cells), known) in self.columns.iter().zip(&columns).zip(&mut problem.cells) {
                let cell = LoggedValue::new(cells.value(row), &mut self.large);
                if *known == LoggedValue::Unknown {
                    *known = cell;
                } else if cell != LoggedValue::Unknown && cell != *known {
                    let values = [*known, cell].map(|cell| cell.value(&self.large));
                    return Err(rows.place(place).locate_cell(&feature.name, feature.differs(name, values)));
                }
            }
        }
        Ok(())
    }

    pub fn store(&self, destination: &mut dyn Destination) -> Result<()> {
        for (name, problem) in &self.by_problem {
            let names = self.columns.iter().map(|feature| feature.name.as_str());
            let values = problem.cells.iter().map(|cell| cell.value(&self.large));
            destination.at(problem.place);
            destination.add_problem(&Problem::new(name).features(names.zip(values)))?;
        }
        Ok(())
    }
}

impl FeatureColumn {
    fn differs(&self, problem: &str, [first, second]: [FeatureValue<'_>; 2]) -> Error {
        let message = message![
            "the problem {problem:?} has both {first} and {second} as this feature; give it one, or leave the \
             column out with ",
            setting("column").to(format_args!("ignore={}", self.name))
        ];
        Error::input(message).about(Field::Problem, problem)
    }
}

impl LoggedValue {
    fn new(value: FeatureValue<'_>, large: &mut LargeValues) -> Self {
        match (value, value.as_category()) {
            (_, Some(text)) => Self::Text(large.texts.intern(text)),
            (FeatureValue::Vector(vector), _) => {
                let digest = digest(vector) as u64;
                large.vectors.entry(digest).or_insert_with(|| vector.to_vec());
                Self::Vector(digest)
            }
            (FeatureValue::Number(number), _) if !number.is_nan() => Self::Number(number),
            _ => Self::Unknown,
        }
    }

    fn value(self, large: &LargeValues) -> FeatureValue<'_> {
        match self {
            Self::Unknown => FeatureValue::UNKNOWN,
            Self::Number(number) => number.into(),
            Self::Text(text) => large.texts.name(text).into(),
            Self::Vector(digest) => large.vectors[&digest].as_slice().into(),
        }
    }
}
