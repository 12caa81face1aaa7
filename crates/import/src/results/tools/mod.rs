//! Other tools' exports, recognised by their columns. [`TOOLS`] says all that is known of each.

mod experiments;
mod known;
pub(super) mod openml;
mod searches;

use std::collections::BTreeMap;

use whichalgo_core::error::{Result, list_names};
use whichalgo_core::message::{message, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::vocabulary::{MetricMeaning, columns as names, is_listed};
use whichalgo_tables::{Block, Rows};

use self::known::TOOLS;
use super::background::Background;
use super::configurations::{ParameterSource, ValueSyntax};
use super::layout;
use super::plan::{Plan, ScoreColumn, Series, UNNAMED_METRIC};
use crate::Inputs;
use crate::columns::{NamedColumn, TableColumns, text};
use crate::naming::{NamePart, Naming};
use crate::reading::ColumnRole::{self, *};

pub(super) use self::known::Tool;
const CUSTOM: &str = "as the tool writes it";

/// The tool whose export this is. A table that has `problem` and `algorithm` is a plain one.
pub(super) fn recognise(rows: &Rows) -> Option<&'static Tool> {
    let keys: Vec<String> = rows.header.iter().map(|name| name_key(name)).collect();
    let has = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => keys.iter().any(|key| key.len() > prefix.len() && key.starts_with(prefix)),
        None => keys.iter().any(|key| key == pattern),
    };
    let is_matched = |tool: &&Tool| tool.signature.split(' ').all(|choices| choices.split('|').any(has));
    TOOLS.iter().find(is_matched).filter(|_| !(has("problem") && has("algorithm")))
}

impl Tool {
    /// Gathers the export in memory, so that the whole of it is the sample.
    pub fn prepare(&self, rows: &mut Rows, inputs: &Inputs) -> Result<()> {
        let Some(mut whole) = rows.whole()? else { return Ok(()) };
        if let Some(prepare) = self.prepare {
            whole = prepare(rows, whole, inputs)?;
        }
        rows.put_back(whole);
        Ok(())
    }

    pub fn plan(
        &self,
        columns: &mut TableColumns<'_>,
        background: &Background<'_>,
    ) -> Result<(Plan, ParameterSource)> {
        let mut plan = Plan {
            tool: Some(self.name),
            tool_direction: self.direction,
            numbers_repeats: true,
            ..Plan::default()
        };
        let mut parameters = self.parameter_source(columns, background);
        for role in [Problem, Algorithm, Repetition, Fold] {
            columns.claim(role);
        }
        if !self.needs_problem && self.roles.iter().all(|(role, _)| *role != Problem) {
            claim_dataset_parameter(columns);
        }
        let mut problem = None;
        for &(role, patterns) in self.roles {
            let parts = assign(columns, role, patterns);
            let naming = (!parts.is_empty()).then_some(Naming::Columns(parts));
            match role {
                Problem => problem = naming,
                Algorithm => plan.algorithm = naming,
                _ => {}
            }
        }
        self.check_keys(columns, background)?;
        let declared = self.declared_metrics(columns, background);
        layout::plan_rows(&mut plan, columns, background)?;
        if matches!(plan.problem, Some(Naming::Columns(_))) && problem.is_some() {
            plan.problem = problem;
        }
        parameters.finish(columns);
        layout::plan_measures(&mut plan, columns, background, declared)?;
        if let Some(row_metric) = &mut plan.row_metric {
            row_metric.has_common = self.roles.contains(&(Metric, "result"));
        }
        if self.has_fold_columns && !columns.is_given(Metric) {
            spread_over_folds(&mut plan, columns);
        }
        parameters.family_column = columns.first_with(Family);
        Ok((plan, parameters))
    }

    fn check_keys(&self, columns: &TableColumns<'_>, background: &Background<'_>) -> Result<()> {
        let has_problem = columns.first_with(Problem).is_some() || background.inputs.problem_name.is_some();
        if !self.needs_problem || has_problem && columns.first_with(Algorithm).is_some() {
            return Ok(());
        }
        let mut candidates = [matching(columns, "params.*"), matching(columns, "tags.*")].concat();
        if candidates.is_empty() {
            candidates = columns
                .named(columns.free().into_iter().filter(|&column| columns.holds_words(column)).collect());
        }
        Err(columns.rows.error(message![
            "these are MLflow's runs, which do not say what is problem and what algorithm; give ",
            setting("column").to("algorithm=NAME"),
            " and ",
            setting("column").to("problem=NAME"),
            " (or ",
            setting("problem").to("NAME"),
            "), from ",
            list_names(candidates.iter().map(|candidate| columns.name(candidate.column)))
        ]))
    }

    fn declared_metrics(
        &self,
        columns: &TableColumns<'_>,
        background: &Background<'_>,
    ) -> Option<Vec<NamedColumn>> {
        if self.metrics.is_empty() {
            return None;
        }
        let mut metrics: Vec<NamedColumn> =
            self.metrics.split_whitespace().flat_map(|pattern| matching(columns, pattern)).collect();
        for metric in &mut metrics {
            if metric.name == UNNAMED_METRIC {
                metric.name = background.inputs.metric_name.clone().unwrap_or(UNNAMED_METRIC.into());
            } else if metric.name.parse::<u32>().is_ok() {
                metric.name = format!("values_{}", metric.name);
            }
        }
        if self.sorts_metrics {
            metrics.sort();
        }
        Some(metrics)
    }

    fn parameter_source(&self, columns: &TableColumns<'_>, background: &Background<'_>) -> ParameterSource {
        let found = |&(pattern, syntax): &(&str, ValueSyntax)| {
            let matched = if pattern.is_empty() {
                unmarked_parameters(columns, background)
            } else {
                matching_any(columns, pattern)
            };
            (!matched.is_empty()).then_some((matched, syntax))
        };
        let (columns, syntax) =
            self.parameters.iter().find_map(found).unwrap_or((Vec::new(), ValueSyntax::Text));
        ParameterSource { columns, syntax, family_column: None, usual_family: self.family, is_export: true }
    }
}

/// A tuner knows no problems, so people sweep over the dataset as if it were a setting.
fn claim_dataset_parameter(columns: &mut TableColumns<'_>) {
    let names_datasets = |&column: &usize| {
        let phrase = columns.words(column).phrase();
        let mut prefixes = names::PARAMETER_PREFIXES.split(' ');
        let bare = prefixes.find_map(|prefix| phrase.strip_prefix(prefix)?.strip_prefix('_'));
        is_listed(bare.unwrap_or(&phrase), names::PROBLEM_PARAMETER) && columns.distinct(&[column]) > 1
    };
    if let (None, Some(column)) =
        (columns.first_with(Problem), columns.free().into_iter().find(names_datasets))
    {
        columns.assign(Problem, column, "it names several datasets");
    }
}

/// Gives the tool's columns their role, unless others have it. Returns them as the parts of a name.
fn assign(columns: &mut TableColumns<'_>, role: ColumnRole, patterns: &str) -> Vec<NamePart> {
    if role != Ignore && columns.first_with(role).is_some() {
        return Vec::new();
    }
    let mut parts = Vec::new();
    for pattern in patterns.split(' ') {
        let (label, pattern) =
            pattern.split_once('=').map_or((None, pattern), |(label, rest)| (Some(label), rest));
        let mut found =
            if role == Family { matching_any(columns, pattern) } else { matching(columns, pattern) };
        found.sort();
        for NamedColumn { name, column } in found {
            let is_setting = name_key(&name) != name_key(columns.name(column));
            let label = label.or(is_setting.then_some(&name));
            parts.push(
                label.map_or(NamePart::value(column), |label| NamePart::setting(label, column, columns)),
            );
            columns.assign(role, column, CUSTOM);
        }
    }
    parts
}

/// The free columns that a pattern matches. Those matched by a prefix go by the rest of their names.
fn matching(columns: &TableColumns<'_>, pattern: &str) -> Vec<NamedColumn> {
    let mut found = matching_any(columns, pattern);
    found.retain(|named| columns.is_free(named.column));
    found
}

fn matching_any(columns: &TableColumns<'_>, pattern: &str) -> Vec<NamedColumn> {
    let of_choice = |choice: &str| match choice.strip_suffix('*') {
        Some(prefix) => columns.all_prefixed(prefix),
        None => Vec::from_iter(
            columns.rows.find(choice).map(|column| NamedColumn { name: choice.into(), column }),
        ),
    };
    pattern.split('|').map(of_choice).find(|found| !found.is_empty()).unwrap_or_default()
}

/// Where parameters, metrics and tags stand side by side unmarked, the parameters come before the first metric.
fn unmarked_parameters(columns: &TableColumns<'_>, background: &Background<'_>) -> Vec<NamedColumn> {
    let first = columns.rows.find("status").map_or(0, |status| status + 1);
    let is_metric = |column: usize| {
        let name = columns.name(column);
        let is_named = MetricMeaning::of(name).direction.is_some() || background.is_wanted_as_metric(name);
        is_named && columns.holds_scores(column) && !columns.holds_counts(column, u32::MAX)
    };
    let end = (first..columns.rows.header.len()).find(|&column| is_metric(column));
    columns.named((first..end.unwrap_or(first)).collect())
}

/// Makes a series of each fold that has its own columns, such as `split3_test_accuracy`.
fn spread_over_folds(plan: &mut Plan, columns: &mut TableColumns<'_>) {
    let mut folds = BTreeMap::<u32, Vec<ScoreColumn>>::new();
    for NamedColumn { name, column } in columns.prefixed("split") {
        if let Some((fold, metric)) = name_key(&name).split_once("_test_")
            && let Ok(fold) = fold.parse()
        {
            folds
                .entry(fold)
                .or_default()
                .push(ScoreColumn { is_declared: true, ..ScoreColumn::new(metric, column) });
            columns.assign(Metric, column, CUSTOM);
        }
    }
    if let Some(common) = plan.series.pop_if(|_| !folds.is_empty()) {
        let series = |(fold, metrics)| Series { fold: Some(fold), metrics, ..common.clone() };
        plan.series = folds.into_iter().map(series).collect();
    }
}

/// The cells of a column by its name, if the table has it.
fn cells(rows: &Rows, whole: &Block, name: &str) -> Result<Option<arrow_array::StringArray>> {
    rows.find(name).map(|column| rows.texts(whole, column)).transpose()
}

/// A text for each row that is equal where the cells of these columns are.
fn row_keys(rows: &Rows, whole: &Block, columns: impl IntoIterator<Item = usize>) -> Result<Vec<String>> {
    let parts = columns.into_iter().map(|column| rows.texts(whole, column)).collect::<Result<Vec<_>>>()?;
    Ok((0..whole.len())
        .map(|row| format!("{:?}", Vec::from_iter(parts.iter().map(|cells| text(cells, row)))))
        .collect())
}

/// The user's columns of the problem, or else the usual one.
fn problem_columns(rows: &Rows, inputs: &Inputs, usual: &str) -> Vec<usize> {
    let mapped = inputs.columns.iter().filter(|mapping| mapping.role == Problem);
    let columns: Vec<usize> = mapped.filter_map(|mapping| rows.find(&mapping.column)).collect();
    if columns.is_empty() { Vec::from_iter(rows.find(usual)) } else { columns }
}

/// By row, whether no row with its key has a higher value.
fn are_highest(keys: &[String], values: &[f64]) -> Vec<bool> {
    let mut highest = foldhash::HashMap::<&String, f64>::default();
    for (key, &value) in keys.iter().zip(values) {
        highest.entry(key).and_modify(|most| *most = most.max(value)).or_insert(value);
    }
    keys.iter().zip(values).map(|(key, &value)| value == highest[key]).collect()
}

/// The cells of a column that the tool's signature promises.
fn required_cells(rows: &Rows, whole: &Block, name: &str) -> Result<arrow_array::StringArray> {
    rows.texts(whole, rows.require(name, "export it again")?)
}
