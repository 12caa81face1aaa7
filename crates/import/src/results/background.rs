//! What is known before a results table is read: the user's settings, and the store's metrics.

use foldhash::{HashMap, HashSet};
use whichalgo_core::control::Control;
use whichalgo_core::facts::Direction;
use whichalgo_core::names::name_key;
use whichalgo_tables::{ReadOptions, Source};

use super::SavedTable;
use super::layout::is_clear_metric;
use crate::Inputs;

pub(super) struct Background<'a> {
    pub inputs: &'a Inputs,
    pub source: Source,
    pub read_options: &'a ReadOptions,
    /// How the table is to be read, where a saved reading says so.
    pub saved: Option<&'a SavedTable>,
    pub control: Control,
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
    /// The algorithms in the store and in the earlier tables of this ingest, under all their names.
    pub algorithms: Vec<String>,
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
            source: source.clone(),
            read_options: &inputs.read_options,
            saved: None,
            control: Control::new(),
            stem: source.stem(),
            bare_direction: None,
            cutoff: None,
            appends: false,
            chosen_metric: None,
            stored_metric: None,
            metrics: HashMap::default(),
            features: HashSet::default(),
            algorithms: Vec::new(),
            is_stored: false,
        }
    }

    /// The metric that the user names, or else the one that ends the names of several files, as in `tree_auc.csv`.
    pub fn metric_of_files(&self) -> Option<&str> {
        let is_shared = |metric: &&str| {
            let has_it = |source: &Source| without_ending(&source.stem(), metric).is_some();
            self.inputs.results.len() > 1 && is_clear_metric(metric) && self.inputs.results.iter().all(has_it)
        };
        self.inputs.metric_name.as_deref().or_else(|| self.stem.rsplit(JOINTS).next().filter(is_shared))
    }

    /// The algorithm of a file that holds one: its name without the metric, or its folder's if the files are namesakes.
    pub fn algorithm_of_file(&self) -> String {
        let has_namesakes =
            self.inputs.results.iter().filter(|source| source.stem() == self.stem).count() > 1;
        let folder = self.source.path().and_then(|path| path.parent()?.file_name()).filter(|_| has_namesakes);
        let own = self.metric_of_files().and_then(|metric| without_ending(&self.stem, metric));
        folder.map_or_else(|| own.unwrap_or(&self.stem).into(), |folder| folder.to_string_lossy().into())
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

const JOINTS: [char; 4] = ['_', '-', '.', ' '];

fn without_ending<'a>(stem: &'a str, metric: &str) -> Option<&'a str> {
    let (rest, ending) = stem.split_at_checked(stem.len().checked_sub(metric.len())?)?;
    rest.strip_suffix(JOINTS).filter(|rest| !rest.is_empty() && ending.eq_ignore_ascii_case(metric))
}
