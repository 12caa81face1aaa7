//! The tables that describe problems: features, labels, ranks and disagreement.

use arrow_array::StringArray;
use foldhash::HashMap;

use super::columns::{NamedColumn, TableColumns, optional, text};
pub(super) use super::problems::read_problems;
use whichalgo_core::error::{Error, Result, counted};
use whichalgo_core::facts::Problem;
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Field, notice};
use whichalgo_tables::{Block, FeatureCells, Rows, Source};

use super::{Inputs, adopt_spelling, each_block};
use crate::Destination;
use crate::features::{FeatureType, late_texts, refuse_free_text};
use crate::reading::{ColumnRole, Layout, Reading};

/// What the cells of a table with a row per problem are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wide {
    Features,
    Labels,
    Ranks,
}

/// Refuses a second row for one name.
pub(super) struct Seen {
    noun: &'static str,
    field: Field,
    places: HashMap<Box<str>, u64>,
}

impl Seen {
    pub fn new(noun: &'static str, field: Field) -> Self {
        Self { noun, field, places: HashMap::default() }
    }

    pub fn check(&mut self, name: &str, rows: &Rows, place: u64) -> Result<()> {
        let Some(first) = self.places.insert(name.into(), place) else { return Ok(()) };
        let message = format!(
            "the {} {name:?} is given twice (first at {} {first}); keep one row",
            self.noun, rows.unit
        );
        Err(rows.place(place).locate(Error::input(message).about(self.field, name)))
    }
}

pub(super) fn add_wide(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    source: &Source,
    kind: Wide,
    inputs: &Inputs,
) -> Result<Reading> {
    let texts = match kind {
        Wide::Features => late_texts(rows, source, &inputs.read_options, &destination.control())?,
        Wide::Labels | Wide::Ranks => Vec::new(),
    };
    let mut columns =
        TableColumns::new(rows, inputs, &[ColumnRole::Problem], &[ColumnRole::Group, ColumnRole::Task])?;
    let naming = columns.required_problem()?;
    if columns.find_free("task").is_some_and(|column| columns.holds_words(column)) {
        columns.claim(ColumnRole::Task);
    }
    let [group, task] = [ColumnRole::Group, ColumnRole::Task].map(|role| columns.first_with(role));
    let mut values = columns.named(columns.free());
    let (what, description, stored) = match kind {
        Wide::Features => ("a feature", counted(values.len(), "feature"), destination.feature_names()),
        Wide::Labels => (
            "an algorithm",
            format!("labels of {}", counted(values.len(), "algorithm")),
            destination.algorithm_names(),
        ),
        Wide::Ranks => (
            "an algorithm",
            format!("ranks of {}", counted(values.len(), "algorithm")),
            destination.algorithm_names(),
        ),
    };
    match kind {
        Wide::Features => refuse_free_text(&columns, &values)?,
        Wide::Labels | Wide::Ranks => columns.check_numbers(&values, what)?,
    }
    let reading = Reading::new(&columns.rows.name, Layout::Facts, description, columns.readings());
    let type_of = |column| {
        if texts.contains(&column) { FeatureType::Text } else { FeatureType::in_sample(&columns, column) }
    };
    let types: Vec<FeatureType> = values.iter().map(|named| type_of(named.column)).collect();
    if values.is_empty() {
        rows.notice(notice!(Suspicious, "it has no column for {what}"));
    }
    adopt_spelling(values.iter_mut().map(|column| &mut column.name), stored, rows);
    let task_of_all = inputs.task_of_all();
    let embedder = |named: &NamedColumn| Some((named.name.clone(), rows.embedder(named.column)?.to_owned()));
    let embedders: Vec<(String, String)> = values.iter().filter_map(embedder).collect();
    let mut seen = Seen::new("problem", Field::Problem);
    each_block(rows, &destination.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let groups = optional(group, |column| rows.texts(block, column))?;
        let tasks = optional(task, |column| rows.texts(block, column))?;
        let read = |(named, own): (&NamedColumn, &FeatureType)| {
            kind.read(rows, block, named.column, own.or_stored(&named.name, destination))
        };
        let cells: Vec<FeatureCells> = values.iter().zip(&types).map(read).collect::<Result<_>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut problem = kind.problem(names.value(row), &values, &cells, row);
            problem.group = groups.as_ref().and_then(|cells| text(cells, row));
            problem.task = tasks.as_ref().and_then(|cells| text(cells, row)).or(task_of_all);
            problem
                .embedders
                .extend(embedders.iter().map(|(feature, name)| (feature.as_str(), name.as_str())));
            seen.check(problem.name, rows, place)?;
            destination.at(place);
            destination.add_problem(&problem)?;
        }
        Ok(())
    })?;
    Ok(reading)
}

impl Wide {
    fn read(
        self,
        rows: &Rows,
        block: &Block,
        column: usize,
        feature_type: FeatureType,
    ) -> Result<FeatureCells> {
        if self == Self::Features {
            return feature_type.read(rows, block, column);
        }
        let numbers = rows.finite_numbers(block, column)?;
        let is_no_label = |number: &f64| !number.is_nan() && *number != 0.0 && *number != 1.0;
        if self == Self::Labels
            && let Some(row) = numbers.iter().position(is_no_label)
        {
            let message = format!("{} is not a label; give 0 or 1, or leave it empty", numbers[row]);
            return Err(rows.cell_error(block, row, column, message));
        }
        Ok(FeatureCells::Numbers(numbers))
    }

    fn problem<'a>(
        self,
        name: &'a str,
        columns: &'a [NamedColumn],
        cells: &'a [FeatureCells],
        row: usize,
    ) -> Problem<'a> {
        let mut problem = Problem::new(name);
        let values =
            columns.iter().zip(cells).map(|(column, cells)| (column.name.as_str(), cells.value(row)));
        let numbers = values.clone().filter_map(|(name, value)| match value {
            FeatureValue::Number(number) if !number.is_nan() => Some((name, number)),
            _ => None,
        });
        match self {
            Self::Features => problem.features.extend(values),
            Self::Ranks => problem.ranks.extend(numbers),
            Self::Labels => {
                problem.labels.extend(numbers.map(|(algorithm, label)| (algorithm, label == 1.0)))
            }
        }
        problem
    }
}

pub(super) fn add_disagreement(
    destination: &mut dyn Destination,
    rows: &mut Rows,
    inputs: &Inputs,
) -> Result<Reading> {
    let mut columns = TableColumns::new(rows, inputs, &[ColumnRole::Problem], &[])?;
    let naming = columns.required_problem()?;
    let description = "disagreement between pairs of algorithms".into();
    let reading = Reading::new(&columns.rows.name, Layout::Facts, description, columns.readings());
    let column = |name| rows.require(name, "give problem, algorithm_a, algorithm_b and disagreement");
    let first = column("algorithm_a")?;
    let second = column("algorithm_b")?;
    let share = column("disagreement")?;
    each_block(rows, &destination.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let pairs = Pairs {
            firsts: rows.names(block, first)?,
            seconds: rows.names(block, second)?,
            shares: rows.finite_numbers(block, share)?,
        };
        let all: Vec<usize> = (0..block.len()).collect();
        for together in all.chunk_by(|&a, &b| names.value(a) == names.value(b)) {
            let refuse = |row, message| rows.cell_error(block, row, share, message);
            let problem = pairs.of_problem(names.value(together[0]), together, refuse)?;
            destination.at(block.places[together[0]]);
            destination.add_problem(&problem)?;
        }
        Ok(())
    })?;
    Ok(reading)
}

/// One block of a table of disagreement.
struct Pairs {
    firsts: StringArray,
    seconds: StringArray,
    shares: Vec<f64>,
}

impl Pairs {
    fn of_problem<'a>(
        &'a self,
        name: &'a str,
        rows: &[usize],
        refuse: impl Fn(usize, String) -> Error,
    ) -> Result<Problem<'a>> {
        let mut problem = Problem::new(name);
        let mut given = HashMap::default();
        for &row in rows {
            let first = self.firsts.value(row);
            let second = self.seconds.value(row);
            let share = self.shares[row];
            if !share.is_nan() && !(0.0..=1.0).contains(&share) {
                return Err(refuse(row, format!("{share} is no share; give 0 to 1")));
            }
            let earlier = given.insert((first.min(second), first.max(second)), share.to_bits());
            if earlier.is_some_and(|earlier| earlier != share.to_bits()) {
                return Err(refuse(
                    row,
                    format!("{first:?} and {second:?} have two different values; keep one row"),
                ));
            }
            problem.disagreements.push((first, second, share));
        }
        Ok(problem)
    }
}
