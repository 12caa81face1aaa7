//! How a table is read as a dataset.

use whichalgo_core::choice::{choice, setters};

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
}

impl DatasetOptions {
    /// The last column is the target, and its values tell the task.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The name of the target column.
        target: &str => |name| TargetChoice::Named(name.into());
        /// Forces a reading of the target, whatever its values suggest.
        task: Task => |task| Some(task);
    }

    /// The table has no target: every column is an attribute.
    #[must_use]
    pub fn no_target(mut self) -> Self {
        self.target = TargetChoice::Absent;
        self
    }

    /// Leaves these columns out, besides any named before.
    #[must_use]
    pub fn drop<S: Into<String>>(mut self, columns: impl IntoIterator<Item = S>) -> Self {
        self.drop.extend(columns.into_iter().map(Into::into));
        self
    }
}
