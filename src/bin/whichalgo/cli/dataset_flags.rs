//! Flags that say how datasets are read.

use clap::Args;
use whichalgo::{DatasetOptions, Family, FeatureOptions, Task};

use super::flags::{one_of, set_if_given};
use super::session::Session;

#[derive(Args)]
#[command(next_help_heading = "Datasets")]
pub(super) struct DatasetFlags {
    /// The target column [default: the last]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The table has no target
    #[arg(long, conflicts_with_all = ["target", "task"])]
    no_target: bool,
    /// Read the target as classes or as numbers, whatever its values suggest
    #[arg(long, value_parser = one_of(Task::ALL, Task::name))]
    task: Option<Task>,
    /// The same as --task classification
    #[arg(long, conflicts_with_all = ["task", "no_target", "regression"])]
    classification: bool,
    /// The same as --task regression
    #[arg(long, conflicts_with_all = ["task", "no_target"])]
    regression: bool,
    /// Leave these columns out
    #[arg(long, value_name = "COLUMN,COLUMN", value_delimiter = ',')]
    drop: Vec<String>,
}

impl DatasetFlags {
    pub fn options(&self) -> DatasetOptions {
        let by_name = self
            .classification
            .then_some(Task::Classification)
            .or(self.regression.then_some(Task::Regression));
        let mut options = DatasetOptions::new().drop(&self.drop);
        options = set_if_given(options, self.target.as_deref(), DatasetOptions::target);
        options = set_if_given(options, self.task.or(by_name), DatasetOptions::task);
        if self.no_target { options.no_target() } else { options }
    }
}

/// No families means all.
pub(super) fn feature_options(families: &[Family], session: &Session<'_>) -> FeatureOptions {
    FeatureOptions::new()
        .families(if families.is_empty() { Family::ALL } else { families })
        .seed(session.global_flags.seed)
        .control(session.control())
}
