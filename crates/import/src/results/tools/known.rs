//! All that is known of each tool's export.

use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction;
use whichalgo_tables::{Block, Rows};

use super::{experiments, openml, searches};
use crate::Inputs;
use crate::reading::ColumnRole::{self, *};
use crate::results::configurations::ValueSyntax;

/// Rewrites a whole export before its columns get their roles.
type Preparation = fn(&mut Rows, Block, &Inputs) -> Result<Block>;

/// In the patterns, `a|b` is the first of the two that the table has, and `a*` is every column that starts so.
pub(in crate::results) struct Tool {
    pub name: &'static str,
    /// Patterns, between spaces, that must all match.
    pub signature: &'static str,
    /// The columns of each role, unless the user names others. `label=a` and `a*` put `name=value` in a name.
    pub roles: &'static [(ColumnRole, &'static str)],
    /// The columns of scores. Without any, they are found as in a plain table.
    pub metrics: &'static str,
    /// Whether the columns `splitN_test_*` hold the scores of fold N.
    pub has_fold_columns: bool,
    /// Whether the order of the scores' columns means nothing.
    pub sorts_metrics: bool,
    /// The direction of all its scores.
    pub direction: Option<Direction>,
    /// Where the parameters are, and how they are written.
    pub parameters: &'static [(&'static str, ValueSyntax)],
    /// The family of configurations that name none.
    pub family: Option<&'static str>,
    /// Whether only the user can say what the problem is.
    pub needs_problem: bool,
    pub prepare: Option<Preparation>,
}

const PLAIN: Tool = Tool {
    name: "",
    signature: "",
    roles: &[],
    metrics: "",
    has_fold_columns: false,
    sorts_metrics: false,
    direction: None,
    parameters: &[],
    family: None,
    needs_problem: false,
    prepare: None,
};

/// The columns that a preparation adds have names in brackets, and `(none)` matches nothing.
pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "scikit-learn's cv_results_",
        signature: "mean_test_*|split0_test_* params|param_*",
        roles: &[
            (Algorithm, "params|param_* n_resources=n_resources"),
            (Runtime, "mean_fit_time mean_score_time"),
            (Status, "(round)"),
        ],
        metrics: "mean_test_*",
        has_fold_columns: true,
        direction: Some(Direction::Maximize),
        parameters: &[("params", ValueSyntax::PythonDict), ("param_*", ValueSyntax::Text)],
        family: Some("scikit-learn"),
        prepare: Some(searches::keep_last_rounds),
        ..PLAIN
    },
    Tool {
        name: "Weka's Experimenter",
        signature: "key_dataset key_scheme",
        roles: &[
            (Problem, "key_dataset"),
            (Algorithm, "key_scheme key_scheme_options"),
            (Family, "key_scheme"),
            (Repetition, "key_run"),
            (Fold, "key_fold"),
            (
                Runtime,
                "usercpu_time_training|elapsed_time_training usercpu_time_testing|elapsed_time_testing",
            ),
        ],
        metrics: "Percent_correct Correlation_coefficient Percent_incorrect Kappa_statistic Mean_absolute_error \
            Root_mean_squared_error Relative_absolute_error Root_relative_squared_error IR_precision IR_recall \
            F_measure Area_under_ROC Matthews_correlation Weighted_avg_F_measure Weighted_avg_area_under_ROC \
            Log_likelihood",
        parameters: &[("key_scheme_options", ValueSyntax::Options)],
        prepare: Some(experiments::prepare_weka),
        ..PLAIN
    },
    Tool {
        name: openml::NAME,
        signature: "data_name flow_name function",
        roles: &[
            (Problem, "data_name data_id=(shared_name)"),
            (Algorithm, "flow_name setup=setup_id"),
            (Family, "flow_name"),
            (MetricName, "function"),
        ],
        parameters: &[("parameters", ValueSyntax::JsonInPythonDict), ("(parameter)*", ValueSyntax::Json)],
        prepare: Some(openml::prepare),
        ..PLAIN
    },
    Tool {
        name: "the AutoML Benchmark",
        signature: "task framework result metric|acc|auc|logloss|rmse|r2",
        roles: &[
            (Problem, "task"),
            (Algorithm, "framework constraint=(constraint)"),
            (Runtime, "duration"),
            (MetricName, "metric"),
            (Metric, "result"),
        ],
        metrics: experiments::AUTOML_METRICS,
        prepare: Some(experiments::prepare_automl_benchmark),
        ..PLAIN
    },
    Tool {
        name: "MLflow's runs",
        signature: "metrics.* status|run_id",
        roles: &[(Runtime, "(duration)")],
        metrics: "metrics.*",
        sorts_metrics: true,
        parameters: &[("params.*", ValueSyntax::Text)],
        needs_problem: true,
        prepare: Some(experiments::prepare_mlflow),
        ..PLAIN
    },
    Tool {
        name: "MLflow's runs, from its download button",
        signature: "run_id source_type source_name status",
        roles: &[(Runtime, "duration"), (Ignore, "start_time run_id source_type source_name user")],
        parameters: &[("", ValueSyntax::Text)],
        needs_problem: true,
        prepare: Some(experiments::prepare_mlflow_download),
        ..PLAIN
    },
    Tool {
        name: "Optuna's trials",
        signature: "state value|value_*|values_* params_*",
        roles: &[(Algorithm, "params_*"), (Runtime, "duration"), (Status, "state")],
        metrics: "value|value_* values_*",
        parameters: &[("params_*", ValueSyntax::Text)],
        family: Some("optuna"),
        prepare: Some(searches::fail_infeasible_trials),
        ..PLAIN
    },
    Tool {
        name: "Ray Tune's results",
        signature: "trial_id|logdir time_total_s config/*",
        roles: &[
            (Algorithm, "config/*"),
            (Runtime, "time_total_s"),
            (Status, "(outcome)"),
            (Ignore, "time_this_iter_s time_since_restore iterations_since_restore training_iteration done"),
        ],
        parameters: &[("config/*", ValueSyntax::Text)],
        family: Some("ray-tune"),
        prepare: Some(searches::fail_unfinished_trials),
        ..PLAIN
    },
];
