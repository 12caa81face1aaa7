//! The new problems that advice is asked for.

#[cfg(feature = "tables")]
mod read;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::Notice;

/// The meta-features of one or more new problems.
///
/// NaN is a missing value, and takes the store's median. A feature that is not named at all counts for nothing.
///
/// ```
/// let one = whichalgo::Queries::one("new", [("rows", 5000.0), ("classes", 3.0)])?;
/// let mut many = whichalgo::Queries::new(["rows", "classes"])?;
/// many.push("a", &[120.0, 2.0])?;
/// many.push("b", &[9000.0, f64::NAN])?;
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Queries {
    pub(crate) features: Vec<String>,
    pub(crate) problems: Vec<String>,
    pub(crate) values: Vec<f64>,
    pub(crate) task: Option<String>,
    /// The target column, where the problem is one dataset.
    pub(crate) target: Option<String>,
    /// What predicting a constant scores under each metric, where the problem is one dataset.
    pub(crate) constant_scores: Vec<(&'static str, f64)>,
    pub(crate) extractor_version: Option<u32>,
    pub(crate) notices: Vec<Notice>,
}

impl Queries {
    /// No problems yet, with these feature names.
    pub fn new<S: Into<String>>(features: impl IntoIterator<Item = S>) -> Result<Self> {
        let features: Vec<String> = features.into_iter().map(Into::into).collect();
        let mut seen = foldhash::HashSet::default();
        if let Some(twice) = features.iter().find(|name| !seen.insert(name.as_str())) {
            bail!([Feature: twice], "the feature {twice:?} is named twice; give each feature once");
        }
        Ok(Self { features, ..Self::default() })
    }

    /// One problem with its named features.
    pub fn one<S: Into<String>>(problem: &str, features: impl IntoIterator<Item = (S, f64)>) -> Result<Self> {
        let (names, values): (Vec<S>, Vec<f64>) = features.into_iter().unzip();
        let mut queries = Self::new(names)?;
        queries.push(problem, &values)?;
        Ok(queries)
    }

    /// Adds a problem, with one value per feature name.
    pub fn push(&mut self, problem: &str, values: &[f64]) -> Result<()> {
        check_values(&self.features, values).map_err(|error| error.on_problem(problem))?;
        self.problems.push(problem.into());
        self.values.extend_from_slice(values);
        Ok(())
    }

    /// Says what task the problems have, such as `regression`. Advice draws only on stored problems of that task.
    #[must_use]
    pub fn with_task(mut self, task: &str) -> Self {
        self.task = Some(task.into());
        self
    }

    /// The problems' task, where it is known.
    pub fn task(&self) -> Option<&str> {
        self.task.as_deref()
    }

    /// The names of the features.
    pub fn feature_names(&self) -> &[String] {
        &self.features
    }

    /// Each problem's name and values.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&str, &[f64])> {
        self.problems.iter().enumerate().map(|(row, name)| (name.as_str(), self.row(row)))
    }

    /// What reading or extracting the features had to say.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    pub(crate) fn constant_score(&self, metric: &str) -> Option<f64> {
        let is_one_dataset = self.problems.len() == 1;
        self.constant_scores
            .iter()
            .find_map(|&(name, score)| (is_one_dataset && name == metric).then_some(score))
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.features.len()..][..self.features.len()]
    }
}

/// Refuses a slice of the wrong length, and infinite values.
pub(crate) fn check_values(features: &[String], values: &[f64]) -> Result<()> {
    if values.len() != features.len() {
        bail!(
            "{} values for {} features; give one value per feature, NaN where it is unknown",
            values.len(),
            features.len()
        );
    }
    if let Some(column) = values.iter().position(|value| value.is_infinite()) {
        let name = &features[column];
        bail!([Feature: name], "the feature {name:?} is infinite; give a finite number, or NaN for unknown");
    }
    Ok(())
}
