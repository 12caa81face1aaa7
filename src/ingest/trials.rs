//! What logs of trials need beyond plain tables: repeats, a run spread over rows, lists and clock times.

use foldhash::HashMap;

use super::columns::{optional, text};
use super::plan::Plan;
use super::results::Sink;
use crate::error::{Result, bail, counted};
use crate::facts::Run;
use crate::files::{Block, Rows, excerpt, iso_seconds};
use crate::message::notice;

/// Problem, algorithm, version, repetition and fold.
type Key = (String, String, Option<String>, u32, u32);

struct Trial {
    place: u64,
    key: Key,
    metrics: Vec<(String, f64)>,
    status: Option<String>,
    /// The run's numbers, without its text.
    numbers: Run<'static>,
}

/// Gathers runs, so that one row per metric makes one run and a repeated trial makes a repetition.
pub(super) struct Trials {
    trials: Vec<Trial>,
    /// The trials of each key, and how many of them have each first metric.
    by_key: HashMap<Key, (Vec<usize>, HashMap<String, usize>)>,
    may_repeat: bool,
}

impl Trials {
    /// None for a table whose rows are runs as they stand.
    pub fn new(plan: &Plan) -> Option<Self> {
        (plan.is_log || plan.row_metric.is_some()).then(|| Self {
            trials: Vec::new(),
            by_key: HashMap::default(),
            may_repeat: plan.is_log,
        })
    }

    pub fn add(&mut self, place: u64, run: &Run<'_>) -> Result<()> {
        let key =
            (run.problem.into(), run.algorithm.into(), run.version.map(Into::into), run.repetition, run.fold);
        let (positions, seen) = self.by_key.entry(Key::clone(&key)).or_default();
        let metric = run.metrics.first().map_or("", |metric| metric.0);
        let earlier = seen.entry(metric.into()).or_default();
        if *earlier > 0 && !self.may_repeat {
            bail!(
                "{metric:?} of {:?} on {:?} is given twice; remove the duplicate, or give it its own repetition",
                run.algorithm,
                run.problem
            );
        }
        if *earlier == positions.len() {
            let Run { runtime, cutoff, choice_probability, .. } = *run;
            let numbers = Run { runtime, cutoff, choice_probability, ..Run::default() };
            positions.push(self.trials.len());
            self.trials.push(Trial { place, key, metrics: Vec::new(), status: None, numbers });
        }
        let trial = &mut self.trials[positions[*earlier]];
        trial.metrics.extend(run.metrics.iter().map(|&(name, value)| (name.to_owned(), value)));
        trial.status = trial.status.take().or(run.status.map(Into::into));
        *earlier += 1;
        Ok(())
    }

    pub fn finish(mut self, rows: &mut Rows, sink: &mut Sink<'_>) -> Result<()> {
        // Repeats are numbered beyond the repetitions that the table itself names.
        let stride = self.trials.iter().map(|trial| trial.key.3.saturating_add(1)).max().unwrap_or(1);
        for (positions, _) in self.by_key.values() {
            for (repeat, &position) in (0u32..).zip(positions) {
                let repetition = &mut self.trials[position].key.3;
                *repetition = repetition.saturating_add(repeat.saturating_mul(stride));
            }
        }
        if let repeats @ 1.. = self.trials.len() - self.by_key.len() {
            rows.notice(notice!(
                Reading,
                "{} of a configuration became repetitions",
                counted(repeats, "repeated trial")
            ));
        }
        self.trials.iter().try_for_each(|Trial { place, key, metrics, status, numbers }| {
            let metrics: Vec<(&str, f64)> =
                metrics.iter().map(|(name, value)| (name.as_str(), *value)).collect();
            let unscored =
                self.may_repeat && !metrics.is_empty() && metrics.iter().all(|metric| metric.1.is_nan());
            let status = status.as_deref().or(unscored.then_some("failed"));
            let problem = &key.0;
            let algorithm = &key.1;
            let version = key.2.as_deref();
            sink(
                *place,
                &Run {
                    problem,
                    algorithm,
                    version,
                    repetition: key.3,
                    fold: key.4,
                    metrics,
                    status,
                    ..*numbers
                },
            )
        })
    }
}

/// A row's values, each with its fold if it came from a list.
pub(super) type Values = Vec<(Option<u32>, f64)>;

pub(super) fn values(
    rows: &Rows,
    block: &Block,
    single: Option<Vec<f64>>,
    lists: Option<usize>,
) -> Result<Vec<Values>> {
    let texts = optional(lists, |column| rows.texts(block, column))?;
    let row_values = |row: usize| {
        let list = texts
            .as_ref()
            .and_then(|texts| text(texts, row))
            .filter(|list| !rows.missing.among_numbers(list));
        let items =
            list.unwrap_or_default().split(['[', ']', ',', ' ', '\n']).filter(|item| !item.is_empty());
        let number = |item: &str| item.parse().ok().or(rows.missing.among_numbers(item).then_some(f64::NAN));
        match items.zip(0..).map(|(item, fold)| Some((Some(fold), number(item)?))).collect::<Option<Values>>()
        {
            Some(values) if values.is_empty() => {
                Ok(vec![(None, single.as_ref().map_or(f64::NAN, |cells| cells[row]))])
            }
            Some(values) => Ok(values),
            None => {
                let message = format!(
                    "{} is not a list of numbers; write it as [0.9, 0.8]",
                    excerpt(list.unwrap_or_default())
                );
                Err(rows.cell_error(block, row, lists.unwrap_or_default(), message))
            }
        }
    };
    (0..block.len()).map(row_values).collect()
}

pub(super) fn runtimes(plan: &Plan, rows: &Rows, block: &Block) -> Result<Option<Vec<f64>>> {
    let mut parts = plan.runtime.iter().map(|&column| seconds(rows, block, column, clock_seconds, 1.0));
    if let Some(first) = parts.next() {
        let add = |sum: Vec<f64>, part: Result<Vec<f64>>| {
            Ok(sum.iter().zip(part?).map(|(sum, part)| sum + part).collect())
        };
        return parts.try_fold(first?, add).map(Some);
    }
    let Some((start, end)) = plan.span else { return Ok(None) };
    // MLflow's bare numbers are milliseconds.
    let [start, end] = [start, end].map(|column| seconds(rows, block, column, iso_seconds, 1e3));
    let between = |(start, end): (f64, f64)| ((end - start) * 1e6).round() / 1e6;
    Ok(Some(
        start?
            .into_iter()
            .zip(end?)
            .map(between)
            .map(|span| if span < 0.0 { f64::NAN } else { span })
            .collect(),
    ))
}

/// A column of times, as numbers or as the text that `parse` reads.
fn seconds(
    rows: &Rows,
    block: &Block,
    column: usize,
    parse: fn(&str) -> Option<f64>,
    per_second: f64,
) -> Result<Vec<f64>> {
    let scale = if block.is_temporal(column) { 1.0 } else { per_second };
    rows.numbers_or(block, column, |cell| Some(parse(cell)? * scale))
        .map(|ticks| ticks.into_iter().map(|ticks| ticks / scale).collect())
}

/// A duration as pandas and spreadsheets write it: `2 days 01:02:03.5`, or without the days.
fn clock_seconds(cell: &str) -> Option<f64> {
    let (days, clock) = cell
        .split_once(" day")
        .map_or(("0", cell), |(days, rest)| (days, rest.trim_start_matches(['s', ',', ' '])));
    let [hours, minutes, seconds] = clock.split(':').collect::<Vec<_>>()[..] else { return None };
    let whole = |part: &str| part.parse::<u32>().ok().map(f64::from);
    Some(
        ((whole(days)? * 24.0 + whole(hours)?) * 60.0 + whole(minutes)?) * 60.0
            + seconds.parse::<f64>().ok()?,
    )
}
