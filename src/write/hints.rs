//! What an input file knows about its metrics. The user's word and the store's come first.

use super::Transaction;
use super::transaction::Place;
use crate::facts::Direction;
use crate::targets::RUNTIME;

impl Transaction<'_> {
    /// Whether the store or the caller has said which way a metric gets better.
    pub(crate) fn knows_direction(&self, metric: &str) -> bool {
        let is_settled = |id: u32| self.directed.contains_key(&id) || self.catalog.metrics.uses(id) > 0;
        self.options.direction.is_some() || self.catalog.metrics.id(metric).is_some_and(is_settled)
    }

    /// Gives a new metric the direction that `customary` finds for it.
    pub(crate) fn suggest_direction(&mut self, metric: &str, customary: fn(&str) -> Option<Direction>) {
        if metric.is_empty() || metric == RUNTIME {
            return;
        }
        let id = self.catalog.metrics.intern(metric);
        if !self.directed.contains_key(&id)
            && self.catalog.metrics.uses(id) == 0
            && let Some(direction) = customary(metric)
        {
            self.direct(id, direction);
            self.directed.insert(id, false);
        }
    }

    /// Sets the default objective of a store that has none, and held no run before.
    #[cfg(feature = "formats")]
    pub(crate) fn suggest_objective(&mut self, metric: &str, failure_score: Option<f64>) {
        let settings = &mut self.catalog.objective.settings;
        if self.stored_catalog.run_count == 0 && !settings.contains_key("metric") {
            settings.insert("metric".into(), metric.into());
            if let Some(score) = failure_score {
                settings.entry("failure-score".into()).or_insert_with(|| score.to_string());
            }
        }
    }

    /// Further additions are the caller's own, and have no file or line.
    pub(crate) fn end_source(&mut self) {
        self.place = Place::default();
    }
}
