//! The 77 meta-features of Wang, Song, Zhang and Zhang (2014). `docs/features.md` defines each.

mod complexity;
mod covariance;
mod distances;
mod landmark;
mod linear;
mod naive_bayes;
mod output;
mod profile;
mod sample;
mod sampling;
mod statistical;
mod structural;
mod tree;

use std::sync::OnceLock;

use rayon::prelude::*;

pub use output::MetaFeatures;

use crate::choice::{choice, setters};
use crate::control::Control;
use crate::dataset::{Column, Dataset, Nominal};
use crate::error::{Result, bail};
use distances::Neighborhood;
use profile::Profile;
use sampling::Sampler;

/// Rises whenever a release changes the value of any meta-feature. Stores record it with the features.
pub const EXTRACTOR_VERSION: u32 = 1;

choice! {
    /// A family of meta-features. Its name starts theirs, as in `tree.height`.
    Family, "feature family" {
        /// 31 counts, moments, correlations and entropies.
        Statistical = "statistical",
        /// 15 measures of the shape of a pruned C4.5 tree.
        Tree = "tree",
        /// The accuracies of 6 simple learners.
        Landmark = "landmark",
        /// 7 measures of how hard the classes are to separate.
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
    pub(crate) families: Vec<Family>,
    pub(crate) seed: u64,
    pub(crate) control: Control,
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
type Value = std::result::Result<f64, Reason>;
/// Values under their names within a family.
type Named = Vec<(&'static str, Value)>;

const TOO_LARGE: Reason = "the numbers are too large or too small to compute it";

fn named<const N: usize>(names: [&'static str; N], values: std::result::Result<[Value; N], Reason>) -> Named {
    names.into_iter().zip(values.unwrap_or_else(|reason| [Err(reason); N])).collect()
}

impl Dataset {
    /// Extracts the meta-features. They depend on neither the order of the rows nor the number of threads.
    pub fn features(&self, options: &FeatureOptions) -> Result<MetaFeatures> {
        let families: Vec<Family> =
            Family::ALL.iter().copied().filter(|family| options.families.contains(family)).collect();
        if families.is_empty() {
            bail!("no feature family is chosen; choose at least one");
        }
        let stage = options.control.stage("extracting features", families.len());
        stage.advance(0)?;
        let extraction = Extraction::new(self, options);
        let mut values = Vec::new();
        for family in families {
            let extracted = match family {
                Family::Statistical => statistical::extract(&extraction),
                Family::Tree => tree::extract(&extraction),
                Family::Landmark => landmark::extract(&extraction),
                Family::Complexity => complexity::extract(&extraction),
                Family::Structural => structural::extract(&extraction),
            };
            values.extend(extracted?.into_iter().map(|(name, value)| {
                let finite =
                    value.and_then(|value| if value.is_finite() { Ok(value + 0.0) } else { Err(TOO_LARGE) });
                (format!("{family}.{name}"), finite)
            }));
            stage.advance(1)?;
        }
        Ok(MetaFeatures {
            problem: self.name().into(),
            target: self.target().map(Into::into),
            task: self.task(),
            values,
            notices: self.notices.clone(),
        })
    }
}

/// One dataset, with the work that several families share.
struct Extraction<'a> {
    rows: usize,
    attributes: Vec<&'a Column>,
    classes: std::result::Result<&'a Nominal, Reason>,
    sampler: Sampler<'a>,
    control: &'a Control,
    profiles: OnceLock<Vec<Option<Profile>>>,
    neighborhood: OnceLock<Neighborhood>,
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
            classes: dataset.class_column().ok_or(no_classes),
            sampler: Sampler::new(dataset, options.seed),
            control: &options.control,
            profiles: OnceLock::new(),
            neighborhood: OnceLock::new(),
        }
    }

    /// One per attribute; none for a nominal or wholly missing one.
    fn profiles(&self) -> &[Option<Profile>] {
        self.profiles.get_or_init(|| {
            self.attributes.par_iter().map(|column| Profile::new(column.numbers()?)).collect()
        })
    }

    fn neighborhood(&self) -> std::result::Result<&Neighborhood, Reason> {
        let classes = self.classes?;
        Ok(self
            .neighborhood
            .get_or_init(|| Neighborhood::new(self.sample(classes, self.sampler.for_distances()))))
    }
}
