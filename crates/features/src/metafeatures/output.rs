//! Extracted meta-features, and the tables and queries made of them.

use std::iter::repeat_n;

use whichalgo_core::message::{Field, Notice};
use whichalgo_tables::table::{Columns, Table};

use super::{EXTRACTOR_VERSION, Value};
use crate::dataset::Task;

/// The meta-features of one dataset. Each is a finite number, or is missing for a reason.
///
/// ```
/// use whichalgo::{Dataset, DatasetOptions, FeatureOptions, Problem};
///
/// let dataset = Dataset::from_slice("sizes", &["size"], &[1.0, 2.0, 6.0], &DatasetOptions::new().no_target(true))?;
/// let features = dataset.features(&FeatureOptions::new())?;
/// assert_eq!(features.get("statistical.var"), Some(7.0));
/// assert_eq!(features.reason("tree.height"), Some("it needs classes, and the dataset has no target"));
/// let to_store = Problem::from(&features).group("examples");
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetaFeatures {
    pub(super) problem: String,
    pub(super) target: Option<String>,
    pub(super) task: Option<Task>,
    pub(super) features: Vec<Feature>,
    pub(super) notices: Vec<Notice>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Feature {
    pub name: String,
    pub value: Value,
}

impl MetaFeatures {
    /// The name of the dataset.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// The name of the dataset's target column, if it has one.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// How the target was read, if there is one.
    pub fn task(&self) -> Option<Task> {
        self.task
    }

    /// Each feature's name and value, which is NaN where it is missing.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.features.iter().map(|feature| (feature.name.as_str(), feature.value.unwrap_or(f64::NAN)))
    }

    /// A feature's value, unless it is missing or was not extracted.
    pub fn get(&self, feature: &str) -> Option<f64> {
        self.find(feature)?.ok()
    }

    /// Why a feature is missing, if it is.
    pub fn reason(&self, feature: &str) -> Option<&str> {
        self.find(feature)?.err()
    }

    /// What was left out of the dataset or looks wrong in it.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// One row per problem: `problem`, then a column for each feature that any of them has.
    pub fn table(problems: &[Self]) -> Table {
        let table = Columns::new().text("problem", problems.iter().map(Self::problem));
        let add =
            |table: Columns, name| table.number(name, problems.iter().map(|problem| problem.number(name)));
        feature_names(problems).into_iter().fold(table, add).table(notices(problems))
    }

    /// One row per problem and feature: `problem`, `feature`, `value`, and the `reason` where that is missing.
    pub fn explain(problems: &[Self]) -> Table {
        let features = || problems.iter().flat_map(|problem| &problem.features);
        let names = problems.iter().flat_map(|problem| repeat_n(problem.problem(), problem.features.len()));
        Columns::new()
            .text("problem", names)
            .text("feature", features().map(|feature| &feature.name))
            .number("value", features().map(|feature| feature.value.unwrap_or(f64::NAN)))
            .optional_text("reason", features().map(|feature| feature.value.err()))
            .table(notices(problems))
    }

    /// The notices with the problem's name in front, for showing among those of others.
    #[doc(hidden)]
    pub fn notices_by_name(&self) -> impl Iterator<Item = Notice> {
        let name = self.problem();
        self.notices().iter().map(move |notice| notice.clone().at(name).about(Field::Problem, name))
    }

    fn find(&self, name: &str) -> Option<Value> {
        self.features.iter().find(|feature| feature.name == name).map(|feature| feature.value)
    }

    #[doc(hidden)]
    pub fn number(&self, feature: &str) -> f64 {
        self.get(feature).unwrap_or(f64::NAN)
    }
}

impl<'a> From<&'a MetaFeatures> for whichalgo_core::facts::Problem<'a> {
    /// The problem with these features, its task and the extractor's version, ready to be stored.
    fn from(features: &'a MetaFeatures) -> Self {
        let problem = Self::new(features.problem()).features(features.values());
        Self { task: features.task.map(Task::name), ..problem.extractor_version(EXTRACTOR_VERSION) }
    }
}

pub fn feature_names(problems: &[MetaFeatures]) -> Vec<&str> {
    let mut seen = foldhash::HashSet::default();
    problems
        .iter()
        .flat_map(MetaFeatures::values)
        .map(|(name, _)| name)
        .filter(|name| seen.insert(*name))
        .collect()
}

pub fn notices(problems: &[MetaFeatures]) -> Vec<Notice> {
    problems.iter().flat_map(MetaFeatures::notices_by_name).collect()
}
