//! What is known before a results table is read: the user's settings, and the store's metrics.

use foldhash::{HashMap, HashSet};
use whichalgo_core::facts::Direction;
use whichalgo_core::names::name_key;
use whichalgo_tables::Source;

use crate::Inputs;

pub(super) struct Background<'a> {
    pub inputs: &'a Inputs,
    /// The name of the file, for a table that names no problem.
    pub stem: String,
    /// The direction that the user gave for no metric in particular.
    pub bare_direction: Option<Direction>,
    /// The cutoff of runs that state none.
    pub cutoff: Option<f64>,
    /// Whether a run that comes again becomes a further repetition.
    pub appends: bool,
    /// The default metric that the user chose, now or earlier.
    pub chosen_metric: Option<String>,
    /// The default metric of a store that holds runs.
    pub stored_metric: Option<String>,
    /// The metrics that have a direction already, by their `name_key`.
    pub metrics: HashMap<String, KnownMetric>,
    /// The store's features, by their `name_key`.
    pub features: HashSet<String>,
    /// Whether the runs will be stored. Trials that only guide a query need no directions.
    pub is_stored: bool,
}

pub(super) struct KnownMetric {
    pub direction: Direction,
    /// Whether the user stated it in this write.
    pub is_stated: bool,
}

impl<'a> Background<'a> {
    /// For runs that go to no store.
    pub fn new(inputs: &'a Inputs, source: &Source) -> Self {
        Self {
            inputs,
            stem: source.stem(),
            bare_direction: None,
            cutoff: None,
            appends: false,
            chosen_metric: None,
            stored_metric: None,
            metrics: HashMap::default(),
            features: HashSet::default(),
            is_stored: false,
        }
    }

    pub fn known(&self, metric: &str) -> Option<&KnownMetric> {
        self.metrics.get(&name_key(metric))
    }

    pub fn is_feature(&self, name: &str) -> bool {
        self.features.contains(&name_key(name))
    }

    pub fn is_chosen(&self, metric: &str) -> bool {
        self.chosen_metric.as_ref().is_some_and(|chosen| name_key(chosen) == name_key(metric))
    }

    /// Whether the user takes a column of this name for a metric, whatever else it could be.
    pub fn is_wanted_as_metric(&self, name: &str) -> bool {
        self.known(name).is_some() || self.is_chosen(name)
    }
}
