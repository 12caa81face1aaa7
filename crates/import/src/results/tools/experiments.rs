//! Prepares the exports of Weka, the AutoML Benchmark and MLflow.

use std::collections::BTreeMap;

use arrow_array::StringArray;
use foldhash::HashSet;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, message, notice, setting};
use whichalgo_core::vocabulary::{MetricMeaning, ValueRange};
use whichalgo_tables::{Block, Rows, iso_seconds};

use super::{are_highest, cells, problem_columns, required_cells, row_keys};
use crate::Inputs;
use crate::columns::text;

/// The AutoML Benchmark's own columns of scores, the usual main ones first.
pub(super) const AUTOML_METRICS: &str = "auc logloss rmse acc balacc mae mse msle rmsle r2 f1 pr_auc";

/// Weka's `AveragingResultProducer` puts `Avg_` before each result, and its `LearningRateResultProducer` runs
/// every scheme on ever more instances. Of such a curve, the end counts.
pub(super) fn prepare_weka(rows: &mut Rows, whole: Block, inputs: &Inputs) -> Result<Block> {
    const SIZE: &str = "Key_Total_instances";
    for name in &mut rows.header {
        *name = name.strip_prefix("Avg_").unwrap_or(name).to_owned();
    }
    let (Some(column), false) = (rows.find(SIZE), inputs.maps(SIZE)) else { return Ok(whole) };
    let sizes = rows.numbers_or(&whole, column, |_| None)?;
    let keep = are_highest(&row_keys(rows, &whole, problem_columns(rows, inputs, "key_dataset"))?, &sizes);
    let [dataset, size] = ["Key_Dataset", SIZE].map(|name| setting("column").to(format!("problem={name}")));
    let notice = notice!(
        LeftOut,
        message![
            "these are learning curves, and only each dataset's largest {SIZE:?} is kept; ",
            dataset,
            " ",
            size,
            " makes a problem of each size"
        ]
    );
    rows.notice(notice.about(Field::Column, SIZE));
    whole.filter(&keep)
}

pub(super) fn prepare_automl_benchmark(rows: &mut Rows, mut whole: Block, _: &Inputs) -> Result<Block> {
    if let Some(budgets) = cells(rows, &whole, "constraint")?
        && budgets.iter().any(|budget| Some(budget) != budgets.iter().next())
    {
        rows.set_column(&mut whole, "(constraint)", budgets);
    }
    let results = rows.numbers(&whole, rows.require("result", "export it again")?)?;
    let metrics = match cells(rows, &whole, "metric")? {
        Some(metrics) => metrics,
        None => infer_metrics(rows, &whole, &results)?,
    };
    // Whatever the version calls it, a loss below zero has been negated.
    let named = metrics.iter().zip(&results).map(|(metric, &result)| {
        let meaning = MetricMeaning::of(metric?);
        let is_loss = meaning.direction == Some(Direction::Minimize) && meaning.range != ValueRange::Any;
        Some(format!("{}{}", if is_loss && result < 0.0 { "neg_" } else { "" }, metric?))
    });
    let named = named.collect();
    rows.set_column(&mut whole, "metric", named);
    Ok(whole)
}

/// The files of 2019 do not name the metric. `result` repeats one of the metrics' own columns.
fn infer_metrics(rows: &Rows, whole: &Block, results: &[f64]) -> Result<StringArray> {
    let mut own = Vec::new();
    for (name, column) in AUTOML_METRICS.split(' ').filter_map(|name| Some((name, rows.find(name)?))) {
        own.push((name, rows.numbers(whole, column)?));
    }
    let tasks = required_cells(rows, whole, "task")?;
    let mut rows_by_task = BTreeMap::<Option<&str>, Vec<usize>>::new();
    for row in (0..whole.len()).filter(|&row| !results[row].is_nan()) {
        rows_by_task.entry(text(&tasks, row)).or_default().push(row);
    }
    let mut metric_by_task = BTreeMap::new();
    for (task, scored) in rows_by_task {
        let is_near = |value: f64, result: f64| (value.abs() - result.abs()).abs() <= 1e-5 * result.abs();
        let is_repeated = |values: &[f64]| scored.iter().all(|&row| is_near(values[row], results[row]));
        let Some(&(name, _)) = own.iter().find(|(_, values)| is_repeated(values)) else {
            let message = "no column of a metric repeats this task's results, so their direction is unknown; add a column \"metric\"";
            return Err(rows.cell_error(
                whole,
                scored[0],
                rows.require("result", "export it again")?,
                message,
            ));
        };
        metric_by_task.insert(task, name);
    }
    Ok(tasks.iter().map(|task| metric_by_task.get(&task).copied()).collect())
}

/// The download puts an apostrophe before a negative number, so that no spreadsheet takes it for a formula.
pub(super) fn prepare_mlflow_download(rows: &mut Rows, mut whole: Block, inputs: &Inputs) -> Result<Block> {
    for (column, name) in rows.header.clone().iter().enumerate() {
        let cells = rows.texts(&whole, column)?;
        if cells.iter().flatten().any(|cell| guarded_number(cell).is_some()) {
            let bare = cells.iter().map(|cell| cell.map(|cell| guarded_number(cell).unwrap_or(cell)));
            rows.set_column(&mut whole, name, bare.collect());
            rows.set_decimal_point(name);
        }
    }
    prepare_mlflow(rows, whole, inputs)
}

fn guarded_number(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|number| number.starts_with(['-', '+']) && number.parse::<f64>().is_ok())
}

/// MLflow lists the newest run first. Sorted by their start, runs keep their repetitions in a later export.
pub(super) fn prepare_mlflow(rows: &mut Rows, mut whole: Block, _: &Inputs) -> Result<Block> {
    let starts = moments(rows, &whole, "start_time")?;
    if let (Some(starts), Some(ends)) = (&starts, moments(rows, &whole, "end_time")?) {
        let between = |(start, end): (&f64, f64)| ((end - start) * 1e6).round() / 1e6;
        let durations = starts.iter().zip(ends).map(between);
        let durations = durations.map(|seconds| (seconds >= 0.0).then(|| seconds.to_string())).collect();
        rows.set_column(&mut whole, "(duration)", durations);
        rows.set_decimal_point("(duration)");
    }
    let ids = cells(rows, &whole, "run_id")?;
    let id = |row: usize| ids.as_ref().and_then(|ids| text(ids, row));
    // Of a run that comes twice, the row that has ended counts, or else the later one.
    let statuses = cells(rows, &whole, "status")?;
    let is_running =
        |row: usize| statuses.as_ref().and_then(|statuses| text(statuses, row)) == Some("RUNNING");
    let mut order: Vec<usize> = (0..whole.len()).rev().collect();
    order.sort_by_key(|&row| is_running(row));
    let mut seen = HashSet::default();
    order.retain(|&row| id(row).is_none_or(|id| seen.insert(id)));
    if let twice @ 1.. = whole.len() - order.len() {
        let notice = notice!(
            LeftOut,
            "left out {} of a run that comes again under the same id",
            counted(twice, "row")
        );
        rows.notice(notice.about(Field::Count, twice));
    }
    let start = |row: usize| starts.as_ref().map_or(0.0, |starts| starts[row]);
    order.sort_by(|&a, &b| start(a).total_cmp(&start(b)).then(id(a).cmp(&id(b))).then(a.cmp(&b)));
    whole.take(&order)
}

/// A column of dates, in seconds. MLflow's bare numbers are milliseconds.
fn moments(rows: &Rows, whole: &Block, name: &str) -> Result<Option<Vec<f64>>> {
    let Some(column) = rows.find(name) else { return Ok(None) };
    let per_second = if whole.is_temporal(column) { 1.0 } else { 1e3 };
    let ticks = rows.numbers_or(whole, column, |cell| {
        Some(iso_seconds(cell).map_or(f64::NAN, |seconds| seconds * per_second))
    })?;
    Ok(Some(ticks.into_iter().map(|ticks| ticks / per_second).collect()))
}
