//! Turns the rows of a results table into runs, a block at a time.

use std::collections::BTreeMap;
use std::rc::Rc;

use arrow_array::StringArray;
use foldhash::HashMap;
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::facts::{Direction, Run};
use whichalgo_core::message::{Field, notice, setting};
use whichalgo_core::vocabulary::Outcome;
use whichalgo_tables::{Block, Rows};

use super::cells::{self, Scores};
use super::gather::Gathered;
use super::plan::{COMMON_METRIC, Plan, RowMetric, ScoreColumn, Series};
use super::statuses::{StatusColumn, StatusCounts, StatusWord, WRONG};
use crate::columns::{optional, text};
use crate::doubt::Doubt;
use crate::naming::{Naming, without_addresses};
use crate::reading::MetricReading;
use crate::{Inputs, each_block};

/// Takes a run, with its line or row.
pub(super) type OnRun<'a> = dyn FnMut(u64, &mut Run<'_>) -> Result<()> + 'a;
/// Takes a block of rows, with the names of its problems and algorithms where columns give them.
pub(super) type OnBlock<'a> = dyn FnMut(&Rows, &Block, &Keys) -> Result<()> + 'a;

pub(super) struct Stream<'a> {
    plan: &'a Plan,
    inputs: &'a Inputs,
    /// The metrics that are read, by their names in the table.
    metrics: HashMap<String, &'a MetricReading>,
    /// By column and cell.
    words: BTreeMap<usize, HashMap<String, StatusWord>>,
    statuses: StatusCounts,
    unfinished: usize,
}

impl<'a> Stream<'a> {
    pub fn new(plan: &'a Plan, inputs: &'a Inputs, metrics: HashMap<String, &'a MetricReading>) -> Self {
        let statuses = StatusCounts::default();
        Self { plan, inputs, metrics, words: BTreeMap::new(), statuses, unfinished: 0 }
    }

    /// Reads all the rows, and returns the statuses that they have.
    pub fn run(
        mut self,
        rows: &mut Rows,
        control: &Control,
        on_block: &mut OnBlock<'_>,
        on_run: &mut OnRun<'_>,
    ) -> Result<StatusCounts> {
        let mut gathered = Gathered::new(self.plan);
        each_block(rows, control, |rows, block| {
            let block =
                &self.plan.edits.iter().try_fold(block.clone(), |block, edit| edit.apply(rows, &block))?;
            let keys = Keys::read(self.plan, rows, block)?;
            on_block(rows, block, &keys)?;
            self.read_block(rows, block, &keys, &mut |place, run| match &mut gathered {
                Some(gathered) => gathered.add(place, run).map_err(|error| rows.place(place).locate(error)),
                None => on_run(place, run),
            })
        })?;
        if self.unfinished > 0 {
            let notice = notice!(LeftOut, "left out {}", counted(self.unfinished, "unfinished trial"));
            rows.notice(notice.about(Field::Count, self.unfinished));
        }
        gathered.map_or(Ok(()), |gathered| gathered.finish(rows, on_run))?;
        self.words.values().flatten().for_each(|(cell, word)| word.report(cell, &mut self.statuses));
        Ok(self.statuses)
    }

    fn read_block(&mut self, rows: &Rows, block: &Block, keys: &Keys, on_run: &mut OnRun<'_>) -> Result<()> {
        let plan = self.plan;
        let details = Details::read(plan, rows, block)?;
        let all_cells: Vec<SeriesCells> =
            plan.series.iter().map(|series| self.read_series(series, rows, block)).collect::<Result<_>>()?;
        let by_row =
            plan.row_metric.as_ref().map(|metric| RowMetrics::read(metric, rows, block)).transpose()?;
        let mut run = Run::default();
        for (row, &place) in block.places.iter().enumerate() {
            let mut is_unfinished = false;
            for (series, cells) in plan.series.iter().zip(&all_cells) {
                keys.fill(&mut run, series, row);
                details.fill(&mut run, series, row);
                cells.fill(&mut run, series, row);
                if cells.endings[row] == Ending::Unfinished {
                    is_unfinished = true;
                    continue;
                }
                let has_result =
                    run.runtime.is_some() || run.metrics.iter().any(|(_, value)| !value.is_nan());
                if plan.is_matrix() && !has_result && run.status.is_none() {
                    continue;
                }
                match &by_row {
                    Some(by_row) => {
                        by_row.emit(&mut run, row, &self.metrics, &mut |run| on_run(place, run))?
                    }
                    None => on_run(place, &mut run)?,
                }
            }
            self.unfinished += usize::from(is_unfinished);
        }
        Ok(())
    }

    fn read_series(&mut self, series: &Series, rows: &Rows, block: &Block) -> Result<SeriesCells> {
        let may_diverge = self.plan.tool.is_some() || series.has_times_and_statuses();
        let read = |score: &ScoreColumn| Scores::read(score, rows, block, may_diverge);
        let metrics: Vec<Scores> = series.metrics.iter().map(read).collect::<Result<_>>()?;
        let times: Vec<Scores> = series.runtime.iter().map(read).collect::<Result<_>>()?;
        let sum = |row: usize| times.iter().map(|time| time.values[row]).reduce(|sum, part| sum + part);
        let mut cells = SeriesCells {
            runtimes: (0..block.len()).map(|row| sum(row).filter(|time| !time.is_nan())).collect(),
            endings: vec![Ending::Succeeded; block.len()],
            metrics: Vec::new(),
        };
        // A word in a lesser column, such as `OOM` for the memory, is no failure of a run that has its result.
        let main = metrics.first().into_iter().chain(&times);
        for (&row, word) in main.flat_map(|scores| &scores.failures) {
            if cells.endings[row] == Ending::Succeeded {
                self.statuses.add(word, false, 1, "it stands in place of a result");
                cells.endings[row] = Ending::Failed(word.as_str().into());
            }
        }
        cells.metrics = metrics.into_iter().map(|scores| scores.values).collect();
        series.statuses.iter().try_for_each(|status| self.read_statuses(status, &mut cells, rows, block))?;
        for (score, time) in series.runtime.iter().zip(&times) {
            time.check_not_negative(score.column, rows, block)?;
        }
        Ok(cells)
    }

    fn read_statuses(
        &mut self,
        status: &StatusColumn,
        cells: &mut SeriesCells,
        rows: &Rows,
        block: &Block,
    ) -> Result<()> {
        let words = self.words.entry(status.column).or_default();
        for (row, cell) in rows.texts(block, status.column)?.iter().enumerate() {
            let cell = cell.filter(|cell| !rows.missing.among_categories(cell)).unwrap_or_default();
            let word = match words.get_mut(cell) {
                Some(word) => word,
                None => words.entry(cell.into()).or_insert(StatusWord::new(cell, status, self.inputs)),
            };
            word.runs += 1;
            let ending = match word.meaning.outcome {
                Some(Outcome::Succeeded) => continue,
                Some(Outcome::Unfinished) => Ending::Unfinished,
                None if cells.has_result(row) => {
                    let meaning = |meaning: &str| [setting("status").to(format_args!("{cell}={meaning}"))];
                    let doubt = Doubt::new(format!("the status {cell:?} may mean success or failure"))
                        .reading("such runs succeeded", meaning("ok"))
                        .reading("they failed", meaning("failed"));
                    let error = rows.cell_error(block, row, status.column, doubt);
                    return Err(error.about(Field::Value, cell));
                }
                _ => Ending::Failed(word.meaning.status.clone()),
            };
            // An empty status beside empty cells is a run never made.
            let is_absent = cell.is_empty() && self.plan.is_matrix() && !cells.has_result(row);
            if cells.endings[row] == Ending::Succeeded && !is_absent {
                cells.endings[row] = ending;
            }
        }
        let Some(expected) = status.expected else { return Ok(()) };
        let answers = rows.texts(block, status.column)?;
        let expected = rows.texts(block, expected)?;
        for (row, ending) in cells.endings.iter_mut().enumerate() {
            if *ending == Ending::Succeeded && status.is_wrong(&answers, &expected, row) {
                self.statuses.add(WRONG, false, 1, "the answer is not the expected one");
                *ending = Ending::Failed(WRONG.into());
            }
        }
        Ok(())
    }
}

/// The names of a block's problems and algorithms, unless the header gives them.
pub(super) struct Keys {
    pub problems: Option<StringArray>,
    pub algorithms: Option<StringArray>,
}

impl Keys {
    pub fn read(plan: &Plan, rows: &Rows, block: &Block) -> Result<Self> {
        let read =
            |naming: &Option<Naming>| naming.as_ref().map(|naming| naming.read(rows, block)).transpose();
        let mut algorithms = read(&plan.algorithm)?;
        let has_addresses = |names: &StringArray| {
            // A slice shares the bytes of the whole table.
            let offsets = names.value_offsets();
            let bytes = &names.value_data()[offsets[0] as usize..offsets[offsets.len() - 1] as usize];
            memchr::memmem::find(bytes, b" at 0x").is_some()
        };
        if let Some(names) = algorithms.as_mut().filter(|names| has_addresses(names)) {
            *names = names.iter().map(|name| name.map(without_addresses)).collect();
        }
        if let Some(names) = algorithms.as_mut().filter(|_| !plan.spellings.is_empty()) {
            let respell = |name| plan.spellings.get(name).map_or(name, String::as_str);
            *names = names.iter().map(|name| name.map(respell)).collect();
        }
        Ok(Self { problems: read(&plan.problem)?, algorithms })
    }

    #[inline]
    fn fill<'a>(&'a self, run: &mut Run<'a>, series: &'a Series, row: usize) {
        let name = |own: &'a Option<String>, cells: &'a Option<StringArray>| {
            own.as_deref().or_else(|| text(cells.as_ref()?, row)).unwrap_or_default()
        };
        run.problem = name(&series.problem, &self.problems);
        run.algorithm = name(&series.algorithm, &self.algorithms);
    }
}

/// What all the runs of a row share, besides their names.
struct Details {
    repetitions: Option<Vec<Option<u32>>>,
    folds: Option<Vec<Option<u32>>>,
    cutoffs: Option<Vec<f64>>,
    versions: Option<StringArray>,
    choice_probabilities: Option<Vec<f64>>,
}

impl Details {
    fn read(plan: &Plan, rows: &Rows, block: &Block) -> Result<Self> {
        let repetitions = match (plan.repetition, plan.fold) {
            (Some(column), _) => Some(cells::block_numbers(rows, block, column)?),
            (None, Some(column)) => cells::repetitions_in_folds(rows, block, column)?,
            (None, None) => None,
        };
        let cutoffs =
            plan.cutoff.as_ref().map(|cutoff| Scores::read(cutoff, rows, block, false)).transpose()?;
        Ok(Self {
            repetitions,
            folds: optional(plan.fold, |column| cells::block_numbers(rows, block, column))?,
            cutoffs: cutoffs.map(|cutoffs| cutoffs.values),
            versions: optional(plan.version, |column| rows.texts(block, column))?,
            choice_probabilities: optional(plan.choice_probability, |column| {
                rows.finite_numbers(block, column)
            })?,
        })
    }

    #[inline]
    fn fill<'a>(&'a self, run: &mut Run<'a>, series: &Series, row: usize) {
        let count = |cells: &Option<Vec<Option<u32>>>| cells.as_ref().and_then(|cells| cells[row]);
        let number = |cells: &Option<Vec<f64>>| Some(cells.as_ref()?[row]).filter(|number| !number.is_nan());
        run.repetition = series.repetition.or(count(&self.repetitions)).unwrap_or(0);
        run.fold = series.fold.or(count(&self.folds)).unwrap_or(0);
        run.cutoff = number(&self.cutoffs);
        run.version = self.versions.as_ref().and_then(|versions| text(versions, row));
        run.choice_probability = number(&self.choice_probabilities);
    }
}

#[derive(Clone, PartialEq)]
enum Ending {
    Succeeded,
    /// With its status.
    Failed(Rc<str>),
    Unfinished,
}

/// One block's cells of one series.
struct SeriesCells {
    /// By metric and row.
    metrics: Vec<Vec<f64>>,
    runtimes: Vec<Option<f64>>,
    endings: Vec<Ending>,
}

impl SeriesCells {
    fn has_result(&self, row: usize) -> bool {
        self.metrics.first().map_or(self.runtimes[row].is_some(), |values| !values[row].is_nan())
    }

    #[inline]
    fn fill<'a>(&'a self, run: &mut Run<'a>, series: &'a Series, row: usize) {
        run.runtime = self.runtimes[row];
        run.status = match &self.endings[row] {
            Ending::Failed(word) => Some(word),
            _ => None,
        };
        run.metrics.clear();
        let scores = series.metrics.iter().zip(&self.metrics);
        run.metrics.extend(scores.map(|(metric, values)| (metric.name.as_str(), values[row])));
    }
}

/// One block's cells of a table that names each row's metric.
struct RowMetrics<'a> {
    plan: &'a RowMetric,
    names: StringArray,
    per_fold: Option<Vec<Vec<f64>>>,
    /// By metric and row.
    others: Vec<Vec<f64>>,
}

impl<'a> RowMetrics<'a> {
    fn read(plan: &'a RowMetric, rows: &Rows, block: &Block) -> Result<Self> {
        let other = |score| Scores::read(score, rows, block, true).map(|scores| scores.values);
        Ok(Self {
            plan,
            // A failed run may have no metric to name.
            names: if plan.has_common {
                rows.texts(block, plan.name)?
            } else {
                rows.names(block, plan.name)?
            },
            per_fold: optional(plan.per_fold, |column| cells::fold_lists(rows, block, column))?,
            others: plan.others.iter().map(other).collect::<Result<_>>()?,
        })
    }

    /// Gives the run its row's metric in place of the unnamed value, once for each fold in the row.
    fn emit<'r>(
        &'r self,
        run: &mut Run<'r>,
        row: usize,
        metrics: &HashMap<String, &'r MetricReading>,
        emit: &mut dyn FnMut(&mut Run<'_>) -> Result<()>,
    ) -> Result<()> {
        let metric = text(&self.names, row).and_then(|name| metrics.get(name)).copied();
        if metric.is_none() && !self.plan.has_common {
            return Ok(());
        }
        let single = [run.metrics.first().map_or(f64::NAN, |&(_, value)| value)];
        let listed = self.per_fold.as_ref().map(|lists| &lists[row][..]).filter(|list| !list.is_empty());
        for (fold, &value) in (0..).zip(listed.unwrap_or(&single)) {
            run.fold = if listed.is_some() { fold } else { run.fold };
            run.metrics.clear();
            if self.plan.has_common {
                let is_loss = metric.is_some_and(|metric| metric.direction == Direction::Minimize);
                run.metrics.push((COMMON_METRIC, if is_loss { -value } else { value }));
            }
            run.metrics.extend(metric.map(|metric| (metric.name.as_str(), value)));
            for (other, values) in self.plan.others.iter().zip(&self.others) {
                let name = metrics.get(&other.name).map(|metric| metric.name.as_str());
                let is_new = |name: &&str| run.metrics.iter().all(|(given, _)| given != name);
                if let Some(name) = name.filter(is_new).filter(|_| !values[row].is_nan()) {
                    run.metrics.push((name, values[row]));
                }
            }
            emit(run)?;
        }
        Ok(())
    }
}
