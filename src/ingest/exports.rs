//! Other tools' results, recognised by their columns.

use std::collections::BTreeMap;

use super::Inputs;
use super::columns::{ColumnRole, Naming, Picker};
use super::plan::{Plan, RowMetric, Slot, UNNAMED_METRIC};
use crate::error::{Result, list_names};
use crate::facts::Direction;
use crate::files::{Source, name_key};
use crate::message::notice;

pub(super) fn recognise(picker: &mut Picker<'_>, source: &Source, inputs: &Inputs) -> Result<Option<Plan>> {
    let has_all = |names: &[&str]| names.iter().all(|name| picker.has(name));
    let has_prefix = |prefix: &str| !picker.prefixed(prefix).is_empty();
    let mut export = if has_prefix("mean_test_") || has_prefix("split0_test_") {
        (picker.has("params") || has_prefix("param_"))
            .then_some(("scikit-learn's cv_results_", scikit_learn as Recipe))
    } else {
        None
    };
    let has_scores = picker.has("value") || has_prefix("values_");
    let others: [(bool, &str, Recipe); 5] = [
        (has_all(&["key_dataset", "key_scheme"]), "Weka's Experimenter", weka),
        (has_all(&["data_name", "flow_name", "function"]), "OpenML's evaluations", openml),
        (has_all(&["task", "framework", "metric", "result"]), "the AutoML Benchmark", automl_benchmark),
        (has_prefix("metrics.") && (picker.has("status") || picker.has("run_id")), "MLflow's runs", mlflow),
        (picker.has("state") && has_scores && has_prefix("params_"), "Optuna's trials", optuna),
    ];
    export = export.or(others.into_iter().find(|other| other.0).map(|(_, tool, recipe)| (tool, recipe)));
    let Some((tool, recipe)) = export else { return Ok(None) };
    let mut plan = recipe(&mut Export { picker, source, inputs })?;
    plan.is_log = true;
    let chosen = picker.mapped(ColumnRole::Metric);
    if !chosen.is_empty() && plan.row_metric.is_none() {
        let name = |column| picker.name(column).trim_start_matches("metrics.").to_owned();
        plan.slots = vec![Slot {
            metrics: chosen.into_iter().map(|column| (name(column), column)).collect(),
            ..Slot::default()
        }];
    }
    let summary = describe(&plan, picker);
    picker.rows.notice(notice!(Reading, "recognised {tool}: {summary}"));
    Ok(Some(plan))
}

fn describe(plan: &Plan, picker: &Picker<'_>) -> String {
    let naming = |naming: &Naming| match naming {
        Naming::Fixed(name) => format!("{name:?} (--problem names another)"),
        Naming::Columns(parts) => format!("in {}", list_names(parts.iter().map(|part| picker.name(part.1)))),
    };
    let metrics = match &plan.row_metric {
        Some(RowMetric { name, common: None, .. }) => format!("named in {:?}", picker.name(*name)),
        Some(RowMetric { name, common: Some(common), .. }) => {
            format!("{common:?} and those named in {:?}", picker.name(*name))
        }
        None => list_names(plan.slots[0].metrics.iter().map(|metric| &metric.0)),
    };
    let algorithm = plan.algorithm.as_ref().map(naming).unwrap_or_default();
    format!(
        "the problem is {}, the algorithm is {algorithm}, and the metrics are {metrics}",
        naming(&plan.problem)
    )
}

type Recipe = fn(&mut Export<'_, '_>) -> Result<Plan>;

struct Export<'a, 'r> {
    picker: &'a mut Picker<'r>,
    source: &'a Source,
    inputs: &'a Inputs,
}

impl Export<'_, '_> {
    /// The user's mapping comes before the tool's own columns.
    fn plan(&mut self, problem: &str, algorithm: Vec<(String, usize)>, runtime: &[&str]) -> Result<Plan> {
        let picker = &mut *self.picker;
        let problem = picker.all(ColumnRole::Problem, &[problem]);
        let fixed = || Naming::Fixed(self.inputs.problem_name.clone().unwrap_or_else(|| self.source.stem()));
        let problem = picker.naming(&problem).unwrap_or_else(fixed);
        let own = (!algorithm.is_empty()).then_some(Naming::Columns(algorithm));
        let algorithm = picker.naming(&picker.mapped(ColumnRole::Algorithm)).or(own);
        let algorithm = algorithm.ok_or_else(|| picker.lacks(ColumnRole::Algorithm))?;
        let mut plan = Plan::new(picker, problem, Some(algorithm));
        if plan.runtime.is_empty() {
            plan.runtime = picker.all(ColumnRole::Runtime, runtime);
        }
        plan.direction = customary_direction;
        Ok(plan)
    }

    /// Those of the columns that the table has, each with its label.
    fn parts(&mut self, parts: &[(&str, &str)]) -> Vec<(String, usize)> {
        parts.iter().filter_map(|&(label, name)| Some((label.into(), self.picker.take(name)?))).collect()
    }

    fn settings(&self, prefix: &str) -> Vec<(String, usize)> {
        let mut settings = self.picker.prefixed(prefix);
        settings.sort();
        settings.into_iter().map(|(name, column)| (format!("{name}="), column)).collect()
    }
}

fn scikit_learn(export: &mut Export<'_, '_>) -> Result<Plan> {
    let mut algorithm = export.parts(&[("", "params")]);
    if algorithm.is_empty() {
        algorithm = export.settings("param_");
    }
    // A halving search tries one configuration with ever more data.
    algorithm.extend(export.parts(&[("n_resources=", "n_resources")]));
    let mut plan = export.plan("problem", algorithm, &["mean_fit_time", "mean_score_time"])?;
    let mut folds = BTreeMap::<u32, Vec<(String, usize)>>::new();
    for (rest, column) in export.picker.prefixed("split") {
        if let Some((fold, metric)) = name_key(&rest).split_once("_test_")
            && let Ok(fold) = fold.parse()
        {
            folds.entry(fold).or_default().push((metric.into(), column));
        }
    }
    if folds.is_empty() {
        plan.slots[0].metrics = export.picker.prefixed("mean_test_");
    } else {
        plan.slots = folds
            .into_iter()
            .map(|(fold, metrics)| Slot { algorithm: None, fold: Some(fold), metrics })
            .collect();
    }
    plan.direction = |_| Some(Direction::Maximize);
    Ok(plan)
}

fn weka(export: &mut Export<'_, '_>) -> Result<Plan> {
    const METRICS: [&str; 15] = [
        "Percent_correct",
        "Correlation_coefficient",
        "Percent_incorrect",
        "Kappa_statistic",
        "Mean_absolute_error",
        "Root_mean_squared_error",
        "Relative_absolute_error",
        "Root_relative_squared_error",
        "IR_precision",
        "IR_recall",
        "F_measure",
        "Area_under_ROC",
        "Matthews_correlation",
        "Weighted_avg_F_measure",
        "Weighted_avg_area_under_ROC",
    ];
    let algorithm = export.parts(&[("", "key_scheme"), ("", "key_scheme_options")]);
    let clock = if export.picker.has("usercpu_time_training") { "usercpu" } else { "elapsed" };
    let runtime = [format!("{clock}_time_training"), format!("{clock}_time_testing")];
    let mut plan = export.plan("key_dataset", algorithm, &[&runtime[0], &runtime[1]])?;
    plan.repetition = plan.repetition.or_else(|| export.picker.take("key_run"));
    plan.fold = plan.fold.or_else(|| export.picker.take("key_fold"));
    plan.slots[0].metrics = export.parts(&METRICS.map(|name| (name, name)));
    Ok(plan)
}

fn openml(export: &mut Export<'_, '_>) -> Result<Plan> {
    let algorithm = export.parts(&[("", "flow_name"), ("setup=", "setup_id")]);
    let mut plan = export.plan("data_name", algorithm, &[])?;
    let picker = &mut *export.picker;
    let name =
        picker.one(ColumnRole::MetricName, "function").ok_or_else(|| picker.lacks(ColumnRole::MetricName))?;
    let value = picker.one(ColumnRole::Metric, "value");
    let per_fold = picker.take("values");
    value.or(per_fold).ok_or_else(|| picker.lacks(ColumnRole::Metric))?;
    plan.row_metric = Some(RowMetric { name, value, per_fold, common: None });
    Ok(plan)
}

fn automl_benchmark(export: &mut Export<'_, '_>) -> Result<Plan> {
    let mut algorithm = export.parts(&[("", "framework")]);
    if let (Some(column), Some(first)) = (export.picker.take("constraint"), &export.picker.first) {
        let budgets = export.picker.rows.texts(first, column)?;
        if budgets.iter().any(|budget| Some(budget) != budgets.iter().next()) {
            algorithm.push(("constraint=".into(), column));
        }
    }
    let mut plan = export.plan("task", algorithm, &["duration"])?;
    let picker = &mut *export.picker;
    let name =
        picker.one(ColumnRole::MetricName, "metric").ok_or_else(|| picker.lacks(ColumnRole::MetricName))?;
    let value = picker.one(ColumnRole::Metric, "result");
    plan.row_metric = Some(RowMetric { name, value, per_fold: None, common: Some("result") });
    plan.failure = picker.take("info");
    // Failed runs often lack the version, and would otherwise hide the others or be hidden.
    plan.version = picker.mapped(ColumnRole::Version).pop();
    plan.direction = |name| customary_direction(name).or(Some(Direction::Maximize));
    Ok(plan)
}

fn mlflow(export: &mut Export<'_, '_>) -> Result<Plan> {
    let picker = &*export.picker;
    let is_known = |role: ColumnRole| !picker.mapped(role).is_empty() || picker.has(role.name());
    if !is_known(ColumnRole::Algorithm)
        || !(is_known(ColumnRole::Problem) || export.inputs.problem_name.is_some())
    {
        let candidates = [picker.prefixed("params."), picker.prefixed("tags.")].concat();
        return Err(picker.rows.error(format!(
            "these are MLflow's runs, which do not say what is problem and what algorithm; \
             give --column problem=NAME and --column algorithm=NAME, from {}",
            list_names(candidates.iter().map(|candidate| picker.name(candidate.1)))
        )));
    }
    let algorithm = export.parts(&[("", "algorithm")]);
    let mut plan = export.plan("problem", algorithm, &[])?;
    plan.span = export.picker.take("start_time").zip(export.picker.take("end_time"));
    // MLflow orders its columns at random, and the first metric becomes the default.
    plan.slots[0].metrics = export.picker.prefixed("metrics.");
    plan.slots[0].metrics.sort();
    Ok(plan)
}

fn optuna(export: &mut Export<'_, '_>) -> Result<Plan> {
    let mut plan = export.plan("problem", export.settings("params_"), &["duration"])?;
    plan.status = plan.status.or_else(|| export.picker.take("state"));
    let single = export.inputs.metric_name.as_deref().unwrap_or(UNNAMED_METRIC);
    plan.slots[0].metrics = export.parts(&[(single, "value")]);
    for (name, column) in export.picker.prefixed("values_") {
        let is_numbered = name.parse::<u32>().is_ok();
        plan.slots[0].metrics.push((if is_numbered { format!("values_{name}") } else { name }, column));
    }
    Ok(plan)
}

/// The direction of the metrics that these tools define.
pub(super) fn customary_direction(metric: &str) -> Option<Direction> {
    const MAXIMIZED: [&str; 14] = [
        "acc",
        "balacc",
        "correct",
        "correlation",
        "kappa",
        "precision",
        "recall",
        "measure",
        "roc",
        "r2",
        "mcc",
        "sensitivity",
        "specificity",
        "result",
    ];
    const MINIMIZED: [&str; 8] = ["incorrect", "mae", "mape", "mse", "msle", "rmse", "rmsle", "cost"];
    let key = name_key(metric);
    let has = |words: &[&str]| key.split(['_', '.', '/']).any(|word| words.contains(&word));
    Direction::implied_by(metric)
        .or(has(&MINIMIZED).then_some(Direction::Minimize))
        .or(has(&MAXIMIZED).then_some(Direction::Maximize))
}
