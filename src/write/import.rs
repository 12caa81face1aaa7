//! A write as the destination of the readers of files.

use std::path::Path;

use whichalgo_core::algorithm::{Algorithm, FeatureStep};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::facts::{Direction, Problem, Run};
use whichalgo_core::message::{Notice, message, setting};
use whichalgo_core::names::Names;
use whichalgo_core::objective::Objective;
use whichalgo_import::reading::Reading;
use whichalgo_import::{Destination, Inputs};

use super::state::WriteState;
use super::{OnConflict, WriteOptions, algorithms, edit, facts, metrics, runs, steps, suggestions};
use crate::store::Role;
use crate::targets::Goal;

/// Refuses the settings of a write that would take no effect if these inputs were all that it adds.
pub fn check_write_options(inputs: &Inputs, options: &WriteOptions) -> Result<()> {
    if options.cutoff.is_some() && !inputs.has_runs() {
        bail!(message![
            setting("cutoff"),
            " applies only to the runs in ",
            setting("results"),
            "; leave it out"
        ]);
    }
    let of_the_ingest = [
        ("tag", !options.tags.is_empty()),
        ("batch", options.batch.is_some()),
        ("source", options.source.is_some()),
    ];
    if let Some((name, _)) = of_the_ingest.iter().find(|(_, is_given)| *is_given && inputs.is_empty()) {
        bail!(message![setting(name), " describes the data of an ingest, and none is given; leave it out"]);
    }
    Ok(())
}

impl Destination for WriteState<'_> {
    fn add_problem(&mut self, problem: &Problem<'_>) -> Result<()> {
        facts::add_problem(self, problem)
    }

    fn add_run(&mut self, run: &Run<'_>) -> Result<()> {
        // A reader has settled what its statuses mean.
        runs::add_run_as(self, run, Role::New)
    }

    fn add_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()> {
        algorithms::add_algorithm(self, algorithm)
    }

    fn suggest_algorithm(&mut self, algorithm: &Algorithm<'_>) -> Result<()> {
        algorithms::suggest_algorithm(self, algorithm)
    }

    fn add_feature_step(&mut self, step: &FeatureStep<'_>) -> Result<()> {
        steps::add_feature_step(self, step)
    }

    fn restore(&mut self, folder: &Path) -> Result<()> {
        #[cfg(feature = "formats")]
        return super::transaction::restore(self, folder);
        #[cfg(not(feature = "formats"))]
        Err(whichalgo_tables::needs_formats("restoring a dump").in_file(folder.display()))
    }

    fn begin_source(&mut self, name: &str, unit: &'static str) {
        self.sources.begin(name, unit);
    }

    fn at(&mut self, number: u64) {
        self.sources.place.number = number;
    }

    fn suggest_tag(&mut self, key: &str, value: &str) {
        if let Some(ingest) = self.ingests.records.get_mut(&self.ingests.current) {
            ingest.tags.entry(key.into()).or_insert_with(|| value.into());
        }
    }

    fn notice(&mut self, notice: Notice) {
        self.changes.notify(notice);
    }

    fn add_reading(&mut self, reading: Reading) {
        self.changes.readings.push(reading);
    }

    fn control(&self) -> Control {
        self.options.control.clone()
    }

    fn set_direction(&mut self, metric: &str, direction: Direction) -> Result<()> {
        metrics::set_direction(self, metric, direction)
    }

    fn infer_direction_as(&mut self, metric: &str, direction: Direction) {
        suggestions::infer_direction_as(self, metric, direction);
    }

    fn take_given_direction(&mut self) -> Option<Direction> {
        suggestions::take_given_direction(self)
    }

    fn stated_direction(&self, metric: &str) -> Option<Direction> {
        suggestions::stated_direction(self, metric)
    }

    fn known_direction(&self, metric: &str) -> Option<Direction> {
        suggestions::known_direction(self, metric)
    }

    fn set_default_objective(&mut self, objective: &Objective) -> Result<()> {
        metrics::set_default_objective(self, objective)
    }

    fn suggest_objective(&mut self, metric: &str, failure_score: Option<f64>) {
        suggestions::suggest_objective(self, metric, failure_score);
    }

    fn offer_objective(&mut self, metric: &str) {
        suggestions::offer_objective(self, metric);
    }

    fn chosen_metric(&self) -> Option<&str> {
        suggestions::chosen_metric(self)
    }

    fn default_metric(&self) -> Result<String> {
        Ok(Goal::new(&Objective::new(), &self.catalog)?.name)
    }

    fn declare_metric(&mut self, metric: &str) {
        self.catalog.metrics.intern(metric);
    }

    fn metric_names(&self) -> &Names {
        &self.catalog.metrics
    }

    fn feature_names(&self) -> &Names {
        &self.catalog.features
    }

    fn categories(&self, feature: &str) -> Option<Vec<&str>> {
        self.catalog.sorted_categories(self.catalog.features.id(feature)?)
    }

    fn algorithm_names(&self) -> &Names {
        &self.catalog.algorithms
    }

    fn has_runs(&self) -> bool {
        suggestions::has_runs(self)
    }

    fn stored_scores(&self, metric: &str, most: usize) -> Result<Vec<f64>> {
        suggestions::stored_scores(self, metric, most)
    }

    fn problem_tag(&mut self, problem: &str, key: &str) -> Result<Option<String>> {
        edit::problem_tag(self, problem, key)
    }

    fn appends(&self) -> bool {
        self.options.on_conflict == OnConflict::Append
    }

    fn default_cutoff(&self) -> Option<f64> {
        self.options.cutoff
    }
}
