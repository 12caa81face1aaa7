//! The new problems that advice is asked for.

#[cfg(feature = "tables")]
mod read;

use std::collections::BTreeMap;

use whichalgo_core::error::{Result, bail};
use whichalgo_core::feature::{FeatureValue, are_booleans, check_count, infinite};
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
/// let mut kernels = whichalgo::Queries::new(["m", "dtype"])?;
/// kernels.push_values("c", &[16.0.into(), "int8".into()])?;
/// let prompt = whichalgo::Queries::one("d", [("embedding", [0.6_f32, -0.8].as_slice())])?;
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Queries {
    pub(crate) features: Vec<String>,
    pub(crate) problems: Vec<String>,
    /// Row by row. A boolean is 1 or 0 here, and text or a vector is NaN.
    pub(crate) values: Vec<f64>,
    /// The values that are text or booleans, by their position in `values`.
    categories: BTreeMap<usize, String>,
    /// The same for vectors.
    vectors: BTreeMap<usize, Vec<f32>>,
    /// By feature, where the table records what made its vectors.
    pub(crate) embedders: BTreeMap<usize, String>,
    /// A table's words such as `NA` and `none`, likewise. They are gaps, unless the store's feature holds text.
    names_or_gaps: BTreeMap<usize, String>,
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

    /// One problem with its named features: numbers, or [`FeatureValue`]s of any type.
    pub fn one<'a, S: Into<String>, V: Into<FeatureValue<'a>>>(
        problem: &str,
        features: impl IntoIterator<Item = (S, V)>,
    ) -> Result<Self> {
        let (names, values): (Vec<S>, Vec<FeatureValue<'_>>) =
            features.into_iter().map(|(name, value)| (name, value.into())).unzip();
        let mut queries = Self::new(names)?;
        queries.push_values(problem, &values)?;
        Ok(queries)
    }

    /// Adds a problem, with one number per feature name.
    pub fn push(&mut self, problem: &str, values: &[f64]) -> Result<()> {
        check_values(&self.features, values).map_err(|error| error.on_problem(problem))?;
        self.problems.push(problem.into());
        self.values.extend_from_slice(values);
        Ok(())
    }

    /// Adds a problem of which some features are text, booleans or vectors.
    pub fn push_values(&mut self, problem: &str, values: &[FeatureValue<'_>]) -> Result<()> {
        check_values(&self.features, values).map_err(|error| error.on_problem(problem))?;
        self.problems.push(problem.into());
        values.iter().for_each(|&value| self.push_value(value));
        Ok(())
    }

    fn push_value(&mut self, value: FeatureValue<'_>) {
        if let Some(category) = value.as_category() {
            self.categories.insert(self.values.len(), category.into());
        }
        if let FeatureValue::Vector(vector) = value {
            self.vectors.insert(self.values.len(), vector.into());
        }
        self.values.push(match value.normalized() {
            FeatureValue::Number(number) => number,
            FeatureValue::Boolean(flag) => f64::from(flag),
            _ => f64::NAN,
        });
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

    /// Each problem's name and numbers. A boolean is 1 or 0, and text or a vector is NaN.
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

    /// The category that a word such as `NA` stands for, if the feature is stored with categories of text.
    pub(crate) fn name(
        &self,
        row: usize,
        column: usize,
        stored: Option<&[String]>,
    ) -> Option<FeatureValue<'_>> {
        let word = self.names_or_gaps.get(&(row * self.features.len() + column))?;
        (!are_booleans(stored?)).then(|| word.as_str().into())
    }

    #[inline]
    pub(crate) fn value(&self, row: usize, column: usize) -> FeatureValue<'_> {
        let position = row * self.features.len() + column;
        if let Some(vector) = self.vectors.get(&position) {
            return vector.as_slice().into();
        }
        self.categories
            .get(&position)
            .map_or(self.values[position].into(), |category| category.as_str().into())
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.features.len()..][..self.features.len()]
    }
}

/// Refuses a slice of the wrong length, and infinite values.
#[inline]
pub(crate) fn check_values<'a>(
    features: &[String],
    values: &[impl Into<FeatureValue<'a>> + Copy],
) -> Result<()> {
    check_count(values.len(), features.len())?;
    let is_infinite = |value| matches!(value, FeatureValue::Number(number) if number.is_infinite());
    match values.iter().position(|&value| is_infinite(value.into())) {
        Some(column) => Err(infinite(&features[column])),
        None => Ok(()),
    }
}
