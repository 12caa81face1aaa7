//! The 77 meta-features of Wang, Song, Zhang and Zhang (2014), and those of a regression problem.
//! `docs/reference/features.md` defines each.

mod complexity;
mod covariance;
mod distances;
mod entropy;
mod landmark;
mod linear;
mod naive_bayes;
pub mod output;
mod products;
mod profile;
mod regression;
mod sample;
mod sampling;
mod statistical;
mod structural;
mod tree;

use std::borrow::Cow;
use std::sync::OnceLock;

use rayon::prelude::*;
use whichalgo_core::choice::{choice, setters};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};

use crate::dataset::{Column, Dataset, Nominal, Values};
use distances::Neighborhood;
use output::Feature;
use profile::Profile;
use sampling::Sampler;

pub use output::MetaFeatures;

/// Rises whenever a release changes the value of any meta-feature. Stores record it with the features.
pub const EXTRACTOR_VERSION: u32 = 1;

choice! {
    /// A family of meta-features. Its name starts theirs, as in `tree.height`.
    Family, "feature family" {
        /// 31 counts, moments, correlations and entropies; for regression, 11 more about the target.
        Statistical = "statistical",
        /// 15 measures of the shape of a pruned C4.5 tree.
        Tree = "tree",
        /// The accuracies of 6 simple learners; for regression, the R² of 9.
        Landmark = "landmark",
        /// 7 measures of how hard the classes are to separate; for regression, 7 of non-linearity and noise.
        Complexity = "complexity",
        /// 18 quantiles of the frequencies of values and of pairs of values.
        Structural = "structural",
    }
}

/// Which meta-features to extract, and how.
///
/// ```
/// use whichalgo::{Family, FeatureOptions};
/// let quick = FeatureOptions::new().families(&[Family::Statistical, Family::Structural]);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeatureOptions {
    #[doc(hidden)]
    pub families: Vec<Family>,
    #[doc(hidden)]
    pub seed: u64,
    #[doc(hidden)]
    pub control: Control,
}

impl Default for FeatureOptions {
    fn default() -> Self {
        Self { families: Family::ALL.to_vec(), seed: 0, control: Control::new() }
    }
}

impl FeatureOptions {
    /// Every family, with seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Only these families. A family's values do not depend on which others are extracted.
        families: &[Family] => |families| families.to_vec();
        /// The seed of samples, folds and random choices.
        seed: u64 => |seed| seed;
        /// Reports progress and cancels.
        control: Control => |control| control;
    }
}

/// Why a value is undefined.
type Reason = &'static str;
type Value = Result<f64, Reason>;
/// Values under their names within a family.
type Named = Vec<(&'static str, Value)>;

const TOO_LARGE: Reason = "the numbers are too large or too small to compute it";

fn named<const N: usize>(names: [&'static str; N], values: Result<[Value; N], Reason>) -> Named {
    names.into_iter().zip(values.unwrap_or_else(|reason| [Err(reason); N])).collect()
}

impl Dataset {
    /// Extracts the meta-features. They depend on neither the order of the rows nor the number of threads.
    ///
    /// Every dataset has the same 77, missing where they are undefined. A regression problem has 27 more, in
    /// place of those that need classes.
    pub fn features(&self, options: &FeatureOptions) -> Result<MetaFeatures> {
        let families: Vec<Family> =
            Family::ALL.iter().copied().filter(|family| options.families.contains(family)).collect();
        if families.is_empty() {
            bail!(message!["no feature family is chosen; give ", setting("families"), " at least one"]);
        }
        let stage = options.control.stage("extracting features", families.len());
        stage.advance(0)?;
        let described = self.without_identifiers();
        let extraction = Extraction::new(&described, options);
        let mut features = Vec::new();
        for family in families {
            for (name, value) in extraction.family(family)? {
                features.push(Feature { name: format!("{family}.{name}"), value: value.and_then(finite) });
            }
            stage.advance(1)?;
        }
        Ok(MetaFeatures {
            problem: self.name().into(),
            target: self.target().map(Into::into),
            task: self.task(),
            features,
            notices: self.notices.clone(),
        })
    }
}

/// Adding 0 leaves no negative zero.
fn finite(value: f64) -> Value {
    if value.is_finite() { Ok(value + 0.0) } else { Err(TOO_LARGE) }
}

/// The target of a classification problem.
struct Classes<'a> {
    /// Each row's class.
    codes: Cow<'a, [u32]>,
    /// Each class's rows.
    sizes: Vec<usize>,
}

impl<'a> Classes<'a> {
    fn new(target: &'a Nominal) -> Self {
        Self { codes: target.codes.dense(), sizes: target.counts() }
    }
}

/// One dataset, with the work that several families share. That is done when the first of them needs it.
struct Extraction<'a> {
    rows: usize,
    attributes: Vec<&'a Column>,
    classes: Result<Classes<'a>, Reason>,
    /// The target of a regression problem.
    quantity: Option<Cow<'a, [f64]>>,
    sampler: Sampler<'a>,
    control: &'a Control,
    profiles: OnceLock<Vec<Option<Profile>>>,
    neighborhood: OnceLock<Neighborhood>,
    regression_landmarks: OnceLock<Result<Option<regression::Landmarks>>>,
}

impl<'a> Extraction<'a> {
    fn new(dataset: &'a Dataset, options: &'a FeatureOptions) -> Self {
        let no_classes = match dataset.target() {
            Some(_) => "it needs classes, and this is a regression problem",
            None => "it needs classes, and the dataset has no target",
        };
        Self {
            rows: dataset.row_count(),
            attributes: dataset.attributes().collect(),
            classes: dataset.class_column().map(Classes::new).ok_or(no_classes),
            quantity: dataset.target_numbers().map(Values::dense),
            sampler: Sampler::new(dataset, options.seed),
            control: &options.control,
            profiles: OnceLock::new(),
            neighborhood: OnceLock::new(),
            regression_landmarks: OnceLock::new(),
        }
    }

    fn family(&self, family: Family) -> Result<Named> {
        let mut values = match family {
            Family::Statistical => statistical::extract(self),
            Family::Tree => tree::extract(self),
            Family::Landmark => landmark::extract(self),
            Family::Complexity => complexity::extract(self),
            Family::Structural => structural::extract(self),
        }?;
        if let Some(target) = &self.quantity {
            values.extend(regression::extract(self, target, family)?);
        }
        Ok(values)
    }

    fn classes(&self) -> Result<&Classes<'a>, Reason> {
        self.classes.as_ref().map_err(|reason| *reason)
    }

    /// One per attribute; none for a nominal or wholly missing one.
    fn profiles(&self) -> &[Option<Profile>] {
        let profile = |column: &&Column| Profile::new(column.numbers()?);
        self.profiles.get_or_init(|| self.attributes.par_iter().map(profile).collect())
    }

    fn neighborhood(&self) -> Result<&Neighborhood, Reason> {
        let classes = self.classes()?;
        let build = || Neighborhood::new(self.sample(classes, self.sampler.for_distances()));
        Ok(self.neighborhood.get_or_init(build))
    }
}
