//! Streams the runs of a results table.

use arrow_array::StringArray;

use super::columns::{Picker, counts, optional, text};
use super::plan::{Plan, ROLES, Slot, UNNAMED_METRIC};
use super::trials::{self, Trials};
use super::{Inputs, adopt_spelling, each_block};
use crate::control::Control;
use crate::error::Result;
use crate::facts::Run;
use crate::files::{Block, ReadOptions, Rows, Source};
use crate::message::{Notice, notice};
use crate::targets::RUNTIME;
use crate::write::Transaction;

/// Takes a run with its line or row.
pub(super) type Sink<'a> = dyn FnMut(u64, &Run<'_>) -> Result<()> + 'a;

const SUCCESS: [&str; 9] =
    ["ok", "success", "succeeded", "successful", "finished", "complete", "completed", "done", "solved"];
const UNFINISHED: [&str; 3] = ["running", "waiting", "scheduled"];

pub(super) fn add(
    transaction: &mut Transaction<'_>,
    rows: &mut Rows,
    source: &Source,
    inputs: &Inputs,
) -> Result<()> {
    let mut plan = Plan::of(&mut Picker::new(rows, inputs, ROLES)?, source, inputs)?;
    // The metric that the caller chose may head its column in another spelling.
    if let Some(chosen) = transaction.catalog.objective.settings.get("metric").filter(|name| *name != RUNTIME)
    {
        transaction.catalog.metrics.intern(chosen);
    }
    let metrics = plan.slots.iter_mut().flat_map(|slot| &mut slot.metrics).map(|metric| &mut metric.0);
    adopt_spelling(metrics, &transaction.catalog.metrics, rows);
    adopt_spelling(
        plan.slots.iter_mut().flat_map(|slot| &mut slot.algorithm),
        &transaction.catalog.algorithms,
        rows,
    );
    if plan.is_log {
        skip_undirected(&mut plan, transaction, rows);
    }
    let is_unnamed = plan.slots[0].metrics.iter().any(|metric| metric.0 == UNNAMED_METRIC);
    if is_unnamed && (plan.is_log || plan.algorithm.is_none()) && !transaction.knows_direction(UNNAMED_METRIC)
    {
        return Err(rows.error(
            "the table does not say whether higher or lower values are better; add --maximize or --minimize, \
             or name the metric, as in --metric accuracy",
        ));
    }
    stream(rows, &plan, transaction.control(), &mut |place, run| {
        if plan.is_log {
            for (metric, _) in &run.metrics {
                transaction.suggest_direction(metric, plan.direction);
            }
        }
        transaction.at(place);
        transaction.add_run(run)
    })
}

/// A tracker also logs numbers that are no scores, such as epochs. They are left out if others remain.
fn skip_undirected(plan: &mut Plan, transaction: &Transaction<'_>, rows: &mut Rows) {
    let chosen = transaction.catalog.objective.settings.get("metric");
    let is_wanted = |name: &String| {
        (plan.direction)(name).is_some() || transaction.knows_direction(name) || chosen == Some(name)
    };
    let (wanted, others): (Vec<_>, Vec<_>) =
        plan.slots[0].metrics.iter().cloned().partition(|metric| is_wanted(&metric.0));
    if !wanted.is_empty() && !others.is_empty() {
        let names = crate::error::list_names(others.iter().map(|metric| &metric.0));
        rows.notice(notice!(
            LeftOut,
            "left out {names}, of unknown direction; --maximize=NAME or --minimize=NAME keeps one"
        ));
        plan.slots[0].metrics = wanted;
    }
}

/// Calls `each` with every run of a results table, and returns the notices.
pub(crate) fn read_results(
    source: impl Into<Source>,
    options: &ReadOptions,
    each: &mut dyn FnMut(&Run<'_>) -> Result<()>,
) -> Result<Vec<Notice>> {
    let source = source.into();
    let inputs = Inputs::new();
    let mut rows = Rows::open(&source, &options.clone().shared())?;
    rows.check_distinct_names()?;
    let plan = Plan::of(&mut Picker::new(&mut rows, &inputs, ROLES)?, &source, &inputs)?;
    let name = rows.name.clone();
    let unit = rows.unit;
    stream(&mut rows, &plan, &Control::new(), &mut |place, run| {
        each(run).map_err(|error| error.at(format_args!("{name}, {unit} {place}")))
    })?;
    Ok(rows.notices)
}

fn stream(rows: &mut Rows, plan: &Plan, control: &Control, sink: &mut Sink<'_>) -> Result<()> {
    let mut trials = Trials::new(plan);
    let mut unfinished = 0;
    let mut succeeded = false;
    let mut failure = None;
    each_block(rows, control, |rows, block| {
        let cells = Cells::read(plan, rows, block)?;
        let scores = Scores::read(plan, rows, block)?;
        let mut run = Run::default();
        for (row, &place) in block.places.iter().enumerate() {
            cells.fill(&mut run, row, rows);
            if plan.is_log && run.status.is_some_and(|status| is_among(status, &UNFINISHED)) {
                unfinished += 1;
                continue;
            }
            succeeded |= run.status.is_none();
            if let (None, Some(status)) = (&failure, run.status) {
                failure = Some(status.to_owned());
            }
            scores.emit(plan, &mut run, row, &mut |run| match &mut trials {
                Some(trials) => trials.add(place, run).map_err(|error| error.at(rows.place(place))),
                None => sink(place, run),
            })?;
        }
        Ok(())
    })?;
    if unfinished > 0 {
        rows.notice(notice!(LeftOut, "left out {}", crate::error::counted(unfinished, "unfinished trial")));
    }
    if let (false, Some(status)) = (succeeded, failure) {
        rows.notice(notice!(
            Reading,
            "every run counts as failed, since no status is \"ok\"; the first is {status:?}"
        ));
    }
    trials.map_or(Ok(()), |trials| trials.finish(rows, sink))
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// All of a block's runs but their scores.
struct Cells {
    problems: StringArray,
    algorithms: Option<StringArray>,
    repetitions: Option<Vec<Option<u32>>>,
    folds: Option<Vec<Option<u32>>>,
    runtimes: Option<Vec<f64>>,
    cutoffs: Option<Vec<f64>>,
    statuses: Option<StringArray>,
    failures: Option<StringArray>,
    versions: Option<StringArray>,
    choice_probabilities: Option<Vec<f64>>,
}

impl Cells {
    fn read(plan: &Plan, rows: &Rows, block: &Block) -> Result<Self> {
        let texts = |column| rows.texts(block, column);
        let numbers = |column| rows.finite_numbers(block, column);
        Ok(Self {
            problems: plan.problem.read(rows, block)?,
            algorithms: plan.algorithm.as_ref().map(|naming| naming.read(rows, block)).transpose()?,
            repetitions: optional(plan.repetition, |column| counts(rows, block, column))?,
            folds: optional(plan.fold, |column| counts(rows, block, column))?,
            runtimes: trials::runtimes(plan, rows, block)?,
            cutoffs: optional(plan.cutoff, numbers)?,
            statuses: optional(plan.status, texts)?,
            failures: optional(plan.failure, texts)?,
            versions: optional(plan.version, texts)?,
            choice_probabilities: optional(plan.choice_probability, numbers)?,
        })
    }

    #[inline]
    fn fill<'a>(&'a self, run: &mut Run<'a>, row: usize, rows: &Rows) {
        let word = |cells: &'a Option<StringArray>| text(cells.as_ref()?, row);
        let count =
            |cells: &Option<Vec<Option<u32>>>| cells.as_ref().and_then(|cells| cells[row]).unwrap_or(0);
        let number = |cells: &Option<Vec<f64>>| Some(cells.as_ref()?[row]).filter(|number| !number.is_nan());
        let is_said = |word: &&str| !rows.missing.among_categories(word);
        run.problem = self.problems.value(row);
        run.algorithm = word(&self.algorithms).unwrap_or_default();
        (run.repetition, run.fold) = (count(&self.repetitions), count(&self.folds));
        (run.runtime, run.cutoff) = (number(&self.runtimes), number(&self.cutoffs));
        run.status = word(&self.statuses).filter(|status| !is_among(status, &SUCCESS)).filter(is_said);
        run.status = run.status.or(word(&self.failures).filter(is_said).map(|_| "failed"));
        run.version = word(&self.versions);
        run.choice_probability = number(&self.choice_probabilities);
    }
}

struct Scores {
    /// By slot, metric and row.
    columns: Vec<Vec<Vec<f64>>>,
    /// By row: the metric's name, and its value in each fold or its only one.
    by_row: Option<(StringArray, Vec<trials::Values>)>,
}

impl Scores {
    fn read(plan: &Plan, rows: &Rows, block: &Block) -> Result<Self> {
        // A diverged trial logs an infinite loss; that is a failure, where in a table of one's own it is a slip.
        let numbers = |column| match plan.is_log {
            true => Ok(rows
                .numbers(block, column)?
                .into_iter()
                .map(|x| if x.is_finite() { x } else { f64::NAN })
                .collect()),
            false => rows.finite_numbers(block, column),
        };
        let slot = |slot: &Slot| slot.metrics.iter().map(|metric| numbers(metric.1)).collect::<Result<_>>();
        let by_row = plan.row_metric.as_ref().map(|metric| {
            let values = trials::values(rows, block, optional(metric.value, numbers)?, metric.per_fold)?;
            Ok((rows.texts(block, metric.name)?, values))
        });
        Ok(Self { columns: plan.slots.iter().map(slot).collect::<Result<_>>()?, by_row: by_row.transpose()? })
    }

    #[inline]
    fn emit<'a>(
        &'a self,
        plan: &'a Plan,
        run: &mut Run<'a>,
        row: usize,
        emit: &mut impl FnMut(&Run<'_>) -> Result<()>,
    ) -> Result<()> {
        if let (Some((names, values)), Some(metric)) = (&self.by_row, &plan.row_metric) {
            let name = text(names, row);
            let sign =
                if name.and_then(plan.direction) == Some(crate::Direction::Minimize) { -1.0 } else { 1.0 };
            return values[row].iter().try_for_each(|&(fold, value)| {
                run.fold = fold.unwrap_or(run.fold);
                run.metrics.clear();
                run.metrics.extend(metric.common.map(|common| (common, sign * value)));
                run.metrics.extend(name.or(metric.common.is_none().then_some("")).map(|name| (name, value)));
                emit(run)
            });
        }
        for (slot, columns) in plan.slots.iter().zip(&self.columns) {
            if let Some(algorithm) = &slot.algorithm {
                if columns[0][row].is_nan() {
                    continue;
                }
                run.algorithm = algorithm;
            }
            run.fold = slot.fold.unwrap_or(run.fold);
            run.metrics.clear();
            run.metrics.extend(
                slot.metrics.iter().zip(columns).map(|(metric, cells)| (metric.0.as_str(), cells[row])),
            );
            emit(run)?;
        }
        Ok(())
    }
}
