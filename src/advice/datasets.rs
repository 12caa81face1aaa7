//! Datasets as the problems to give advice on.

use std::collections::BTreeSet;

use whichalgo_core::error::{Result, bail};
use whichalgo_features::dataset::{Dataset, Task};
use whichalgo_features::metafeatures::output::{feature_names, notices};
use whichalgo_features::metafeatures::{EXTRACTOR_VERSION, Family, FeatureOptions, MetaFeatures};

use super::constant::constant_scores;
use super::request::scope_with_task;
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::Snapshot;

impl Queries {
    /// Asks about the datasets that these features were extracted from.
    pub fn from_features(problems: &[MetaFeatures]) -> Result<Self> {
        if problems.is_empty() {
            bail!("there is no dataset to ask about; give at least one");
        }
        let names = feature_names(problems);
        let mut queries = Self::new(names.iter().copied())?;
        for problem in problems {
            let values: Vec<f64> = names.iter().map(|name| problem.number(name)).collect();
            queries.push(problem.problem(), &values)?;
        }
        // Datasets of both tasks can be gathered, but no stored problem has both, so advice on them is refused.
        let tasks: BTreeSet<&str> =
            problems.iter().filter_map(|problem| Some(problem.task()?.name())).collect();
        queries.task = (!tasks.is_empty()).then(|| Vec::from_iter(tasks).join(" and "));
        if let [only] = problems {
            queries.target = only.target().map(Into::into);
        }
        queries.extractor_version = Some(EXTRACTOR_VERSION);
        queries.notices = notices(problems);
        Ok(queries)
    }
}

/// Extracts only the families that the store can compare.
pub(crate) fn queries_for(snapshot: &Snapshot, dataset: &Dataset, options: &Options) -> Result<Queries> {
    // A task of another name says nothing about the target, and so cannot contradict it.
    let named_task = options.scope.task.as_deref().filter(|task| task.parse::<Task>().is_err());
    let asked = scope_with_task(options, named_task.or(dataset.task().map(Task::name)))?;
    let stored = &snapshot.resolve(&asked, None)?.features.names;
    let is_stored = |family: &Family| stored.iter().any(|name| name.split('.').next() == Some(family.name()));
    let families: Vec<Family> = Family::ALL.iter().copied().filter(is_stored).collect();
    let extraction = FeatureOptions::new()
        .families(if families.is_empty() { Family::ALL } else { &families })
        .seed(options.seed)
        .control(options.control.clone());
    let mut queries = Queries::from_features(&[dataset.features(&extraction)?])?;
    queries.task = named_task.map(Into::into).or(queries.task);
    queries.constant_scores = constant_scores(dataset);
    Ok(queries)
}
