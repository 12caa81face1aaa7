//! The small model of a scope, as source code. `whichalgo_learn::small` fits it, and `whichalgo_compile` writes it.

mod check;
mod options;

use std::io::Write;
use std::path::Path;

use whichalgo_compile::{Feature, Language, NamedTree, Origin, SIGNATURE};
use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, Result, list_names};
use whichalgo_core::feature::{FeatureValue, check_count};
use whichalgo_core::message::{Notice, command, message, setting};
use whichalgo_learn::small::{CostTable, FittedTree, HeldOut, Loss};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

pub use self::check::Drift;
pub use self::options::CompileOptions;
use crate::options::Scope;
use crate::snapshot::{ResolvedScope, Snapshot, tasks_with_a_choice, training_sample};

/// A small decision tree that can be written as source with no dependency; see [`Snapshot::compile`].
pub struct Compiled {
    pub(crate) named: NamedTree,
    pub(crate) fitted: FittedTree,
    costs: CostTable,
    settings: CompileOptions,
    notices: Vec<Notice>,
}

pub(crate) fn compile(snapshot: &Snapshot, settings: &CompileOptions) -> Result<Compiled> {
    settings.check()?;
    let options = &settings.options;
    let scope = snapshot.resolve(&with_task(snapshot, &options.scope)?.without_vectors(), None)?;
    scope.require_choice(snapshot.catalog())?;
    require_features(&scope)?;

    let sample = training_sample(snapshot, &scope, &options.control)?;
    let training = &sample.training;
    let costs = CostTable::new(training, options.seed, &options.control)?;
    let fitted = FittedTree::new(&costs, settings.most_leaves(), options.seed, &options.control)?;

    let origin = Origin {
        task: scope.task.clone(),
        metric: scope.goal.name.clone(),
        filters: options.scope.filters.clone(),
        problems: costs.row_count(),
        results: costs.result_count(),
        checksum: checksum(&costs),
        held_out: fitted.held_out(&costs),
    };
    let feature = |(name, categories): (&String, &Option<Vec<String>>)| Feature {
        name: name.clone(),
        categories: categories.clone(),
    };
    let named = NamedTree {
        origin,
        features: scope.features.names.iter().zip(&training.categories).map(feature).collect(),
        algorithms: scope.algorithms.names.clone(),
        tree: fitted.tree.clone(),
    };
    Ok(Compiled { named, fitted, costs, settings: settings.clone(), notices: scope.notices.clone() })
}

/// Source is committed and called, so its task is never a guess among several.
fn with_task(snapshot: &Snapshot, scope: &Scope) -> Result<Scope> {
    if scope.task.is_some() {
        return Ok(scope.clone());
    }
    let mut tasks = tasks_with_a_choice(snapshot)?;
    if let [first, _, ..] = &tasks[..] {
        let remedy = setting("task").to(first);
        return Err(Error::input(message![
            "the store has the tasks ",
            list_names(&tasks),
            ", and a tree is for one; name it, as in ",
            remedy
        ]));
    }
    Ok(Scope { task: tasks.pop(), ..scope.clone() })
}

fn require_features(scope: &ResolvedScope) -> Result<()> {
    scope.require_more_than_vectors("a compiled tree")?;
    if scope.features.len() == 0 {
        let remedy = command("ingest").with("features");
        return Err(Error::input(message![
            "the problems have no features for a tree to ask about; add them with ",
            remedy
        ]));
    }
    Ok(())
}

fn checksum(costs: &CostTable) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for value in costs.measurements() {
        // NaN has other bits on other processors.
        hasher.update(&if value.is_nan() { u64::MAX } else { value.to_bits() }.to_le_bytes());
    }
    hasher.finalize()
}

impl Compiled {
    /// The source, which is the same for the same results and settings.
    pub fn source(&self, language: Language) -> String {
        self.named.source(language, self.settings.c_prefix())
    }

    /// Writes the source in the language of the file's ending: `.rs`, `.h`, `.py` or `.json`.
    ///
    /// A file that already has this source is left as it is, so a build does not see a change. One that
    /// holds anything but generated source is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let source = self.source(Language::from_path(path)?);
        if path.is_file() {
            let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
            let old = String::from_utf8_lossy(&bytes);
            if old == source {
                return Ok(());
            }
            if !old.trim().is_empty() && !old.contains(SIGNATURE) {
                let text = "whichalgo did not generate this file; choose another name, or delete it first";
                return Err(Error::input(text).in_file(path.display()));
            }
        }
        replace_file(path, |file| {
            file.write_all(source.as_bytes()).map_err(|cause| Error::io("write", path, cause))
        })
    }

    /// The features that [`shortlist`](Self::shortlist) takes, in order.
    pub fn feature_names(&self) -> Vec<&str> {
        self.named.features.iter().map(|feature| feature.name.as_str()).collect()
    }

    /// The algorithms that ran on such inputs, as the source gives them: the pick first, then best to worst.
    pub fn shortlist(&self, features: &[FeatureValue<'_>]) -> Result<Vec<&str>> {
        let leaf = self.named.tree.leaf(&self.codes(features)?);
        Ok(leaf.order.iter().map(|&algorithm| self.named.algorithms[algorithm].as_str()).collect())
    }

    /// Whether some feature is unlike all that were measured. The pick is then a guess.
    pub fn is_outside(&self, features: &[FeatureValue<'_>]) -> Result<bool> {
        let codes = self.codes(features)?;
        Ok(self.named.tree.is_outside(|column| codes[column]))
    }

    fn codes(&self, values: &[FeatureValue<'_>]) -> Result<Vec<f64>> {
        check_count(values.len(), self.named.features.len())?;
        let pairs = values.iter().zip(&self.named.features);
        pairs.map(|(value, feature)| value.code(&feature.name, feature.categories.as_deref())).collect()
    }

    /// How many leaves validation chose.
    pub fn leaf_count(&self) -> usize {
        self.named.tree.leaves().count()
    }

    /// The algorithms that it picks. The others did not pay for their place.
    pub fn kept_algorithms(&self) -> Vec<&str> {
        self.named
            .tree
            .kept()
            .into_iter()
            .map(|algorithm| self.named.algorithms[algorithm].as_str())
            .collect()
    }

    /// The geometric-mean slowdown on held-out groups. Nothing where the objective is not the slowdown, or nothing
    /// could be held out.
    pub fn held_out_slowdown(&self) -> Option<f64> {
        self.named
            .origin
            .held_out
            .filter(|held_out| held_out.loss == Loss::Slowdown)
            .map(|held_out| held_out.tree)
    }

    /// What came up while it was made.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// One row: the tree's size, and its held-out slowdown or regret beside the best fixed choice's.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let held_out = self.named.origin.held_out;
        let measure = |held_out: HeldOut| if held_out.loss == Loss::Slowdown { "slowdown" } else { "regret" };
        Columns::new()
            .count("problems", [self.named.origin.problems])
            .count("leaves", [self.leaf_count()])
            .count("algorithms", [self.named.algorithms.len()])
            .count("kept", [self.kept_algorithms().len()])
            .optional_text("measure", [held_out.map(measure)])
            .number("held_out", [held_out.map(|held_out| held_out.tree)])
            .number("fixed_choice", [held_out.map(|held_out| held_out.fixed_choice)])
            .table(self.notices.clone())
    }
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Compiled").field("origin", &self.named.origin).finish_non_exhaustive()
    }
}
