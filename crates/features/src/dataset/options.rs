//! How a table is read as a dataset.

use whichalgo_core::choice::{choice, setters};
use whichalgo_core::control::Control;
use whichalgo_core::settings::settings;

choice! {
    /// What a dataset's target holds.
    Task, "task" {
        /// Classes.
        Classification = "classification",
        /// A quantity.
        Regression = "regression",
    }
}

#[derive(Clone, Debug, Default)]
pub enum TargetChoice {
    #[default]
    Last,
    Named(String),
    Absent,
}

/// Which column is the target, how to read it, and which columns to leave out.
///
/// ```
/// use whichalgo::{DatasetOptions, Task};
/// let options = DatasetOptions::new().target("stars").task(Task::Classification).drop(["review_id"]);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DatasetOptions {
    #[doc(hidden)]
    pub target: TargetChoice,
    #[doc(hidden)]
    pub task: Option<Task>,
    #[doc(hidden)]
    pub drop: Vec<String>,
    pub(crate) control: Control,
}

impl DatasetOptions {
    /// The last column is the target, and its values tell the task.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Progress and cancellation, while `Dataset::read` reads a file.
        control: Control => |control| control;
    }
}

settings! {
    impl DatasetOptions, "Datasets" {
        /// The target column. By default it is the last.
        "target": text<String> "COLUMN"
        fn target(self, name: &str) { self.target = TargetChoice::Named(name.into()) }

        /// The table has no target: every column is an attribute.
        "no_target": one<bool> ""
        fn no_target(self, has_none: bool) {
            if has_none {
                self.target = TargetChoice::Absent;
            } else if matches!(self.target, TargetChoice::Absent) {
                self.target = TargetChoice::Last;
            }
        }

        /// Reads the target as classes or as numbers, whatever its values suggest.
        "task": one<Task> "TASK"
        fn task(self, task: Task) { self.task = Some(task) }

        /// Leaves these columns out, besides any named before.
        "drop": list<String> "COLUMN,COLUMN"
        fn drop(self, columns: impl IntoIterator<Item = impl Into<String>>) {
            self.drop.extend(columns.into_iter().map(Into::into))
        }
    }
}
