//! Finds the attributes that give the target away.
//!
//! Each is first tried on a few rows with a lenient limit, and only the rare suspect on all of them.

use rayon::prelude::*;
use whichalgo_core::message::{Notice, NoticeKind, message, setting};

use super::Dataset;
use super::column::{Cells, Column, MISSING, Nominal, RankedNumbers, average_ranks, count_codes};
use super::column_set::about_columns;

/// With fewer rows, an attribute can fit the target by chance.
const FEWEST_ROWS: usize = 30;
/// The same goes for the rows outside the largest class, and for those of an average value.
const FEWEST_IN_MINORITY: usize = 10;
const FEWEST_PER_VALUE: usize = 5;
const SCREENED_ROWS: usize = 400;
/// Of what there is to know about the target, a leak leaves at most these shares: of the errors of a constant
/// guess, and of the variance.
const ERRORS_LEFT: f64 = 0.02;
const VARIANCE_LEFT: f64 = 0.001;
/// A sample may leave this many times as much.
const LENIENCE: f64 = 10.0;

pub(super) fn check(dataset: &Dataset) -> Option<Notice> {
    let target = dataset.target.as_deref().filter(|_| dataset.rows >= FEWEST_ROWS)?;
    let screen = Subset::new(target, screened_rows(target, dataset.rows));
    let whole = Subset::new(target, (0..dataset.rows).collect());
    let leaks = |column: &Column| {
        // A sparse column says the same of all rows that it does not list.
        2 * column.stored_count() >= whole.minority
            && screen.is_given_away_by(column, LENIENCE)
            && whole.is_given_away_by(column, 1.0)
    };
    let leaking = dataset.attributes.par_iter().filter(|column| leaks(column));
    let names: Vec<&str> = leaking.map(|column| column.name.as_str()).collect();
    let remark = message![
        "the target ",
        format!("{:?}", target.name),
        " away; if it is not known when predicting, leave it out with ",
        setting("drop")
    ];
    about_columns(NoticeKind::Suspicious, &names, ["gives", "each give"], &remark)
}

/// Rows from all over the table; for classes, about as many from each.
fn screened_rows(target: &Column, rows: usize) -> Vec<usize> {
    let Some(classes) = target.nominal() else {
        return (0..rows).step_by(rows.div_ceil(SCREENED_ROWS)).collect();
    };
    let sizes = classes.counts();
    let per_class = (SCREENED_ROWS / sizes.len()).max(FEWEST_PER_VALUE);
    let mut seen = vec![0_usize; sizes.len()];
    let mut chosen = Vec::new();
    for (row, &class) in classes.codes.dense().iter().enumerate() {
        let class = class as usize;
        if seen[class].is_multiple_of(sizes[class].div_ceil(per_class)) {
            chosen.push(row);
        }
        seen[class] += 1;
    }
    chosen
}

/// The target on some of the rows.
struct Subset<'a> {
    target: &'a Column,
    rows: Vec<usize>,
    /// Each row's class, or the place of its number among the different ones.
    levels: Vec<u32>,
    level_count: usize,
    /// The rows that do not have the commonest level.
    minority: usize,
}

impl<'a> Subset<'a> {
    fn new(target: &'a Column, rows: Vec<usize>) -> Self {
        let levels = levels_of(target, &rows);
        let level_count = levels.iter().max().map_or(0, |&highest| highest as usize + 1);
        let commonest = count_codes(&levels, level_count).into_iter().max().unwrap_or_default();
        Self { target, minority: rows.len() - commonest, rows, levels, level_count }
    }

    fn is_given_away_by(&self, attribute: &Column, lenience: f64) -> bool {
        if self.minority < FEWEST_IN_MINORITY {
            return false;
        }
        let cells = levels_of(attribute, &self.rows);
        let allowed = |minority: usize| lenience * ERRORS_LEFT * minority as f64;
        match (&self.target.cells, &attribute.cells) {
            (Cells::Nominal(_), Cells::Nominal(values)) => {
                self.repeats(values) && lookup_errors(&cells, &self.levels) as f64 <= allowed(self.minority)
            }
            (Cells::Nominal(_), Cells::Numeric(_)) => {
                let errors = interval_errors(&cells, &self.levels).min(self.errors_as_codes(&cells));
                FEWEST_PER_VALUE * self.level_count <= self.rows.len()
                    && errors as f64 <= allowed(self.minority)
            }
            (Cells::Numeric(_), Cells::Nominal(values)) => {
                // Bands that were cut from the target. Two could be a cause as well as an effect.
                let largest = count_codes(&cells, values.names.len()).into_iter().max().unwrap_or_default();
                let minority = self.rows.len() - largest;
                let are_bands = || interval_errors(&self.levels, &cells) as f64 <= allowed(minority);
                values.names.len() > 2
                    && self.repeats(values)
                    && minority >= FEWEST_IN_MINORITY
                    && are_bands()
            }
            (Cells::Numeric(_), Cells::Numeric(_)) => {
                1.0 - squared_rank_correlation(&cells, &self.levels) <= lenience * VARIANCE_LEFT
            }
        }
    }

    fn repeats(&self, values: &Nominal) -> bool {
        FEWEST_PER_VALUE * values.names.len() <= values.codes.len()
    }

    /// The errors of a numeric attribute whose values are taken as names, if they repeat enough for that.
    fn errors_as_codes(&self, cells: &[u32]) -> usize {
        let known = cells.iter().filter(|&&level| level != MISSING);
        let distinct = known.max().map_or(0, |&highest| highest as usize + 1);
        if FEWEST_PER_VALUE * distinct <= cells.len() {
            lookup_errors(cells, &self.levels)
        } else {
            usize::MAX
        }
    }
}

fn levels_of(column: &Column, rows: &[usize]) -> Vec<u32> {
    match &column.cells {
        Cells::Nominal(nominal) => nominal.codes.gather(rows),
        Cells::Numeric(numbers) => RankedNumbers::new(&numbers.gather(rows)).codes,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LevelAndClass {
    level: u32,
    class: u32,
}

fn sorted_cells(levels: &[u32], classes: &[u32]) -> Vec<LevelAndClass> {
    let mut cells: Vec<LevelAndClass> =
        levels.iter().zip(classes).map(|(&level, &class)| LevelAndClass { level, class }).collect();
    cells.sort_unstable();
    cells
}

/// The rows of the commonest class among cells of one level.
fn majority(level: &[LevelAndClass]) -> &[LevelAndClass] {
    level.chunk_by(|a, b| a == b).max_by_key(|class| class.len()).unwrap_or_default()
}

/// The errors of giving each level, missing among them, its commonest class.
fn lookup_errors(levels: &[u32], classes: &[u32]) -> usize {
    let cells = sorted_cells(levels, classes);
    cells.chunk_by(|a, b| a.level == b.level).map(|level| level.len() - majority(level).len()).sum()
}

/// About the errors of giving each class one interval of the levels: the rows that are outvoted on their
/// level, and one for every further interval that a class needs.
fn interval_errors(levels: &[u32], classes: &[u32]) -> usize {
    let cells = sorted_cells(levels, classes);
    let mut outvoted = 0;
    let mut intervals = Vec::new();
    for level in cells.chunk_by(|a, b| a.level == b.level) {
        let majority = majority(level);
        outvoted += level.len() - majority.len();
        if level[0].level != MISSING {
            intervals.push(majority[0].class);
        }
    }
    intervals.dedup();
    let needed = intervals.len();
    intervals.sort_unstable();
    intervals.dedup();
    outvoted + needed - intervals.len()
}

/// Spearman's, with missing values at the middle rank. It is 0 for a constant.
fn squared_rank_correlation(first: &[u32], second: &[u32]) -> f64 {
    let first = centered_ranks(first);
    let second = centered_ranks(second);
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let shared = product(&first, &second);
    if shared == 0.0 { 0.0 } else { shared * shared / (product(&first, &first) * product(&second, &second)) }
}

fn centered_ranks(levels: &[u32]) -> Vec<f64> {
    let known = levels.iter().filter(|&&level| level != MISSING);
    let middle = (known.clone().count() as f64 - 1.0) / 2.0;
    let ranks = average_ranks(levels, known.max().map_or(0, |&highest| highest as usize + 1));
    ranks.into_iter().map(|rank| if rank.is_nan() { 0.0 } else { rank - middle }).collect()
}
