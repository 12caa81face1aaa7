//! The tables that describe problems: features, labels, ranks, disagreement, and problems themselves.

use arrow_array::StringArray;
use foldhash::HashMap;

use super::columns::{ColumnRole, Picker, counts, optional, text};
use super::{Inputs, adopt_spelling, each_block};
use crate::control::Control;
use crate::error::{Error, Result, list_names};
use crate::facts::Problem;
use crate::files::Rows;
use crate::message::notice;
use crate::write::Transaction;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wide {
    Features,
    Labels,
    Ranks,
}

/// Refuses a second row for one problem.
#[derive(Default)]
struct Seen(HashMap<Box<str>, u64>);

impl Seen {
    fn check(&mut self, name: &str, rows: &Rows, place: u64) -> Result<()> {
        let Some(first) = self.0.insert(name.into(), place) else { return Ok(()) };
        let message =
            format!("the problem {name:?} is given twice (first at {} {first}); keep one row", rows.unit);
        Err(Error::input(message).at(rows.place(place)))
    }
}

pub(super) fn add_wide(
    transaction: &mut Transaction<'_>,
    rows: &mut Rows,
    kind: Wide,
    inputs: &Inputs,
) -> Result<()> {
    let mut picker = Picker::new(rows, inputs, &[ColumnRole::Problem])?;
    let naming = picker.required_problem()?;
    let mut columns = picker.named(picker.free());
    let catalog = &transaction.catalog;
    let (what, stored) = if kind == Wide::Features {
        ("a feature", &catalog.features)
    } else {
        ("an algorithm", &catalog.algorithms)
    };
    picker.check_numbers(&columns, what)?;
    if columns.is_empty() {
        rows.notice(notice!(Reading, "it has no column for {what}"));
    }
    adopt_spelling(columns.iter_mut().map(|column| &mut column.0), stored, rows);
    let mut seen = Seen::default();
    each_block(rows, transaction.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let numbers =
            columns.iter().map(|column| rows.finite_numbers(block, column.1)).collect::<Result<Vec<_>>>()?;
        for (row, &place) in block.places.iter().enumerate() {
            let mut problem = Problem::new(names.value(row));
            seen.check(problem.name, rows, place)?;
            let cells = columns.iter().zip(&numbers).map(|(column, cells)| (column.0.as_str(), cells[row]));
            match kind {
                Wide::Features => problem.features.extend(cells),
                Wide::Ranks => problem.ranks.extend(cells),
                Wide::Labels => {
                    for ((name, label), column) in cells.zip(&columns).filter(|(cell, _)| !cell.1.is_nan()) {
                        if label != 0.0 && label != 1.0 {
                            let message = format!("{label} is not a label; give 0 or 1, or leave it empty");
                            return Err(rows.cell_error(block, row, column.1, message));
                        }
                        problem.labels.push((name, label == 1.0));
                    }
                }
            }
            transaction.at(place);
            transaction.add_problem(&problem)?;
        }
        Ok(())
    })
}

pub(super) fn add_disagreement(
    transaction: &mut Transaction<'_>,
    rows: &mut Rows,
    inputs: &Inputs,
) -> Result<()> {
    let naming = Picker::new(rows, inputs, &[ColumnRole::Problem])?.required_problem()?;
    let column = |name| rows.require(name, "give problem, algorithm_a, algorithm_b and disagreement");
    let first = column("algorithm_a")?;
    let second = column("algorithm_b")?;
    let share = column("disagreement")?;
    each_block(rows, transaction.control(), |rows, block| {
        let names = naming.read(rows, block)?;
        let shares = rows.finite_numbers(block, share)?;
        let firsts = rows.names(block, first)?;
        let seconds = rows.names(block, second)?;
        if let Some(row) = shares.iter().position(|share| *share < 0.0 || *share > 1.0) {
            return Err(rows.cell_error(
                block,
                row,
                share,
                format!("{} is no share; give 0 to 1", shares[row]),
            ));
        }
        let all: Vec<usize> = (0..block.len()).collect();
        all.chunk_by(|&a, &b| names.value(a) == names.value(b)).try_for_each(|together| {
            let mut problem = Problem::new(names.value(together[0]));
            let mut given = HashMap::default();
            for &row in together {
                let a = firsts.value(row);
                let b = seconds.value(row);
                if given
                    .insert((a.min(b), a.max(b)), shares[row].to_bits())
                    .is_some_and(|old| old != shares[row].to_bits())
                {
                    let message = format!("{a:?} and {b:?} have two different values; keep one row");
                    return Err(rows.cell_error(block, row, share, message));
                }
                problem.disagreements.push((a, b, shares[row]));
            }
            transaction.at(block.places[together[0]]);
            transaction.add_problem(&problem)
        })
    })
}

/// Calls `each` with every row of a problems table, and its line or row.
pub(super) fn read_problems(
    rows: &mut Rows,
    inputs: &Inputs,
    control: &Control,
    mut each: impl FnMut(u64, &Problem<'_>) -> Result<()>,
) -> Result<()> {
    use ColumnRole::{File, Fold, Group, Target};
    // Where results come too, a mapped fold is theirs.
    let roles = [ColumnRole::Problem, Group, File, Target, Fold];
    let mut picker = Picker::new(rows, inputs, &roles[..if inputs.results.is_empty() { 5 } else { 4 }])?;
    let naming = picker.required_problem()?;
    let [group, fold, file, target] = [Group, Fold, File, Target].map(|role| picker.role(role));
    if inputs.datasets.is_some() && file.is_none() {
        return Err(picker.lacks(File));
    }
    let cost = picker.take("feature_cost");
    let version = picker.take("extractor_version");
    let tags = picker.prefixed("tag.");
    let unknown = picker.free().into_iter().filter(|&column| tags.iter().all(|tag| tag.1 != column));
    let unknown = picker.named(unknown.collect());
    if !unknown.is_empty() {
        let names = list_names(unknown.iter().map(|column| &column.0));
        rows.notice(notice!(
            LeftOut,
            "left out the unknown columns {names}; name one tag.KEY to keep it as a tag"
        ));
    }
    let mut seen = Seen::default();
    each_block(rows, control, |rows, block| {
        let names = naming.read(rows, block)?;
        let texts = |column| rows.texts(block, column);
        let groups = optional(group, texts)?;
        let files = optional(file, texts)?;
        let targets = optional(target, texts)?;
        let [folds, versions] =
            [fold, version].map(|column| optional(column, |column| counts(rows, block, column)));
        let folds = folds?;
        let versions = versions?;
        let costs = optional(cost, |column| rows.finite_numbers(block, column))?;
        let values: Vec<StringArray> = tags.iter().map(|tag| texts(tag.1)).collect::<Result<_>>()?;
        block.places.iter().enumerate().try_for_each(|(row, &place)| {
            seen.check(names.value(row), rows, place)?;
            let [group, file, target] = [&groups, &files, &targets].map(|cells| text(cells.as_ref()?, row));
            let [fold, extractor_version] = [&folds, &versions].map(|cells| cells.as_ref()?[row]);
            let feature_cost = costs.as_ref().map(|costs| costs[row]);
            let tags =
                tags.iter().zip(&values).filter_map(|(tag, cells)| Some((tag.0.as_str(), text(cells, row)?)));
            let named = Problem { tags: tags.collect(), ..Problem::new(names.value(row)) };
            each(place, &Problem { group, fold, file, target, feature_cost, extractor_version, ..named })
        })
    })
}
