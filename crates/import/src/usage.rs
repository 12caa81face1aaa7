//! Refuses the settings of an ingest that took no effect.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_features::dataset::TargetChoice;
use whichalgo_features::metafeatures::Family;

use super::Inputs;

/// Stands for every setting, once a table had no rows to show which it needs.
const ALL: &str = "*";

/// The settings that some table has used. Clones share the record.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage(Arc<Mutex<BTreeSet<String>>>);

impl Usage {
    fn used(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, setting: &str) {
        self.used().insert(setting.into());
    }

    pub fn excuse_all(&self) {
        self.record(ALL);
    }

    fn lacks(&self, setting: &str) -> bool {
        let used = self.used();
        !used.contains(setting) && !used.contains(ALL)
    }
}

impl Inputs {
    /// Refuses a setting for a kind of input that is not among these.
    pub(super) fn check_settings_apply(&self) -> Result<()> {
        let for_datasets = [
            ("target", matches!(self.dataset_options.target, TargetChoice::Named(_))),
            ("no_target", matches!(self.dataset_options.target, TargetChoice::Absent)),
            ("drop", !self.dataset_options.drop.is_empty()),
            ("families", self.feature_options.families != Family::ALL),
            ("skip_bad_files", self.skip_bad_files),
        ];
        if let Some((name, _)) = for_datasets.iter().find(|(_, is_given)| *is_given && !self.has_datasets()) {
            let [dataset, datasets] = ["dataset", "datasets"].map(setting);
            bail!(message![
                setting(name),
                " applies only to raw datasets; leave it out, or give ",
                dataset,
                " or ",
                datasets
            ]);
        }
        let for_results = [
            ("status", !self.statuses.is_empty()),
            ("unit", !self.units.is_empty()),
            ("exact_names", self.exact_names),
            ("algorithm", self.algorithm_name.is_some()),
            ("layout", self.layout.is_some()),
            ("reading", self.reading.is_some()),
        ];
        if let Some((name, _)) = for_results.iter().find(|(_, is_given)| *is_given && self.results.is_empty())
        {
            bail!(message![setting(name), " applies only to ", setting("results"), "; leave it out"]);
        }
        self.check_consistent()
    }

    fn check_consistent(&self) -> Result<()> {
        if let Some((word, _)) = contradiction(&self.statuses) {
            bail!([Value: word], message!["the status {word:?} is given both meanings; give ", setting("status"), " once for it"]);
        }
        if let Some((column, _)) = contradiction(&self.units) {
            bail!([Column: column], message!["{column:?} is given two units; give ", setting("unit"), " once for it"]);
        }
        if let Some((metric, _)) = contradiction(&self.directions) {
            let [maximize, minimize] = ["maximize", "minimize"].map(setting);
            bail!([Metric: metric], message![maximize, " and ", minimize, " contradict each other on {metric:?}; give one"]);
        }
        Ok(())
    }

    /// Refuses a setting that none of the tables had a use for. Call it once they are read.
    pub(super) fn check_settings_used(&self) -> Result<()> {
        self.read_options.check_used()?;
        if let Some(mapping) = self.columns.iter().find(|mapping| self.usage.lacks(&mapping.as_setting())) {
            let role = mapping.role;
            let column = &mapping.column;
            bail!([Column: column], message![setting("column").to(format_args!("{role}={column}")), " has no effect, as no table that takes that role has a column {column:?}; correct \
             it, or leave it out"]);
        }
        if let Some((column, unit)) =
            self.units.iter().find(|(column, _)| self.usage.lacks(&format!("unit {column}")))
        {
            let given = setting("unit").to(format_args!("{column}={unit}"));
            bail!([Column: column], message![given, " has no effect, as no metric or time has that name; correct it, or leave it out"]);
        }
        if self.problem_name.is_some() && self.dataset.len() != 1 && self.usage.lacks("problem") {
            bail!(message![
                setting("problem"),
                " has no effect, as it names the problem of one dataset, or of results that name \
             none; leave it out"
            ]);
        }
        if self.algorithm_name.is_some() && self.usage.lacks("algorithm") {
            bail!(message![
                setting("algorithm"),
                " has no effect, as the results name their algorithms; leave it out"
            ]);
        }
        if let Some(layout) = self.layout.filter(|_| self.usage.lacks("layout")) {
            bail!(message![
                setting("layout").to(layout),
                " fits none of the results; correct it, or leave it out"
            ]);
        }
        if !self.names.is_empty() && self.usage.lacks("names") {
            bail!(message![
                setting("names"),
                " has no effect, as no benchmark harness wrote these results; leave it out, or give roles with ",
                setting("column")
            ]);
        }
        if self.family.is_some() && self.usage.lacks("family") {
            bail!(message![
                setting("family"),
                " has no effect, as no table has algorithms in its rows without a family; leave it \
             out"
            ]);
        }
        if (self.task.is_some() || self.dataset_options.task.is_some())
            && !self.has_datasets()
            && self.usage.lacks("task")
        {
            bail!(message![
                setting("task"),
                " has no effect, as no table of problems, results or features is given; leave it out"
            ]);
        }
        Ok(())
    }
}

/// An entry whose name comes again with another value.
fn contradiction<T: PartialEq>(entries: &[(String, T)]) -> Option<&(String, T)> {
    entries.iter().find(|(name, value)| entries.iter().any(|(other, its)| other == name && its != value))
}
