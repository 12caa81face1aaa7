//! Saying what to remove.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::settings::{Pair, Value, ValueType, settings};

use crate::store::IngestRecord;

/// Things to remove in one write. Each list narrows the others, and an empty one selects nothing.
///
/// ```
/// use whichalgo::{Database, Problem, Removal};
///
/// let database = Database::in_memory()?;
/// database.write(|tx| tx.add_problem(&Problem::new("iris").label("tree", true)))?;
/// let changes = database.write(|tx| tx.remove(&Removal::new().problems(["iris"]).labels(true)))?;
/// assert_eq!((changes.labels.removed, changes.problems.removed), (1, 0));
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Removal {
    pub(super) problems: Option<Vec<String>>,
    pub(super) algorithms: Option<Vec<String>>,
    pub(super) steps: Option<Vec<String>>,
    pub(super) ingests: Option<Vec<u64>>,
    pub(super) labels: bool,
    pub(super) ranks: bool,
    pub(super) models: bool,
    pub(super) force: bool,
    pub(super) expiry: Expiry,
}

/// Which ingests are old.
#[derive(Clone, Debug, Default)]
pub(super) struct Expiry {
    pub older_than: Option<Duration>,
    pub keep_last: Option<usize>,
    source: Option<String>,
    /// An ingest needs one of the values of each key.
    tags: BTreeMap<String, BTreeSet<String>>,
}

impl Expiry {
    /// The first setting that says what is old.
    pub fn limit(&self) -> Option<&'static str> {
        self.older_than.map(|_| "older_than").or(self.keep_last.map(|_| "keep_last"))
    }

    pub fn applies_to(&self, record: &IngestRecord) -> bool {
        let has_tag = |(key, values): (&String, &BTreeSet<String>)| {
            record.tags.get(key).is_some_and(|value| values.contains(value))
        };
        self.source.as_ref().is_none_or(|source| *source == record.source) && self.tags.iter().all(has_tag)
    }
}

/// A time with its unit. A bare number is refused, since days taken for seconds would expire everything.
struct Age(Duration);

impl Value for Age {
    fn value_type() -> ValueType {
        ValueType::Text
    }

    fn from_word(word: &str) -> Result<Self> {
        let refusal =
            |_| Error::input(format!("{word:?} is no age; give one with its unit, such as 90d or 12h"));
        humantime::parse_duration(word).map(Self).map_err(refusal)
    }
}

impl From<Age> for Duration {
    fn from(age: Age) -> Self {
        age.0
    }
}

/// Each once, since the second removal of a name would not find it.
fn owned(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    BTreeSet::from_iter(names.into_iter().map(Into::into)).into_iter().collect()
}

impl Removal {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses settings that do not go together.
    pub(super) fn check(&self) -> Result<()> {
        if self.force && self.ingests.is_none() {
            bail!(message![setting("force"), " has no effect without ", setting("ingest"), "; leave it out"]);
        }
        let by_id = self.ingests.as_ref().map(|_| "ingest");
        match (self.expiry.limit(), self.first_selection().or(by_id)) {
            (Some(limit), Some(other)) => bail!(message![
                setting(limit),
                " expires whole ingests, which ",
                setting(other),
                " cannot narrow; give one of them"
            ]),
            (None, _) if self.expiry.source.is_some() || !self.expiry.tags.is_empty() => bail!(message![
                setting("source"),
                " and ",
                setting("tag"),
                " only narrow an expiry; add ",
                setting("older_than"),
                " or ",
                setting("keep_last")
            ]),
            _ => {}
        }
        let has_ingests = self.ingests.as_ref().is_some_and(|ingests| !ingests.is_empty());
        if let Some(other) = self.first_selection().filter(|_| has_ingests) {
            bail!(message![
                setting("ingest"),
                " takes back a whole ingest, which ",
                setting(other),
                " cannot narrow; give one of them"
            ]);
        }
        Ok(())
    }

    /// The first setting that selects stored things by what they are.
    pub(super) fn first_selection(&self) -> Option<&'static str> {
        let all = [
            ("problem", self.problems.is_some()),
            ("algorithm", self.algorithms.is_some()),
            ("step", self.steps.is_some()),
            ("labels", self.labels),
            ("ranks", self.ranks),
        ];
        all.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }

    pub(super) fn is_part_of_problems(&self) -> bool {
        self.algorithms.is_some() || self.steps.is_some() || self.labels || self.ranks
    }
}

settings! {
    impl Removal, "What to remove" {
        /// These problems, with all their runs. With algorithms, steps, labels or ranks, only those of them.
        "problem": repeated<String> "NAME"
        fn problems(self, names: impl IntoIterator<Item = impl Into<String>>) { self.problems = Some(owned(names)) }

        /// These algorithms, with their runs and parameters. With problems, only their runs on those; with labels
        /// or ranks, only those.
        "algorithm": repeated<String> "NAME"
        fn algorithms(self, names: impl IntoIterator<Item = impl Into<String>>) {
            self.algorithms = Some(owned(names))
        }

        /// These feature steps, with their costs. With problems, only their costs on those. The features stay.
        "step": repeated<String> "NAME"
        fn steps(self, names: impl IntoIterator<Item = impl Into<String>>) { self.steps = Some(owned(names)) }

        /// What these ingests added. The values that they replaced come back.
        ///
        /// Nothing narrows them. See [`Transaction::remove_ingest`](crate::Transaction::remove_ingest).
        "ingest": repeated<u64> "ID"
        fn ingests(self, ids: impl IntoIterator<Item = u64>) { self.ingests = Some(ids.into_iter().collect()) }

        /// Expires the ingests that are older than this, such as `90d`. What a newer ingest also gave stays.
        ///
        /// Their runs go, and so do the problems of which nothing else is left. Any other problem keeps its
        /// features, and the store its settings.
        ///
        /// ```
        /// use std::time::Duration;
        /// use whichalgo::{Database, Removal};
        ///
        /// let old_nights = Removal::new().older_than(Duration::from_secs(90 * 86_400)).source("nightly");
        /// Database::in_memory()?.write(|tx| tx.remove(&old_nights))?;
        /// # Ok::<(), whichalgo::Error>(())
        /// ```
        "older_than": into<Age> "AGE"
        fn older_than(self, age: Duration) { self.expiry.older_than = Some(age) }

        /// Expires all ingests but this many of the newest. With an age too, these stay however old they are.
        "keep_last": one<usize> "N"
        fn keep_last(self, count: usize) { self.expiry.keep_last = Some(count) }

        /// Only the ingests of this source expire, and are counted.
        "source": text<String> "TEXT"
        fn source(self, source: &str) { self.expiry.source = Some(source.into()) }

        /// Only the ingests with this tag expire, and are counted.
        ///
        /// Of several values for one key, any will do.
        "tag": pairs<Pair> "KEY=VALUE"
        fn tag(self, key: &str, value: &str) { self.expiry.tags.entry(key.into()).or_default().insert(value.into()) }

        /// The given labels, so that those derived from runs count again.
        "labels": one<bool> ""
        fn labels(self, labels: bool) { self.labels = labels }

        /// The given ranks, so that those derived from runs count again.
        "ranks": one<bool> ""
        fn ranks(self, ranks: bool) { self.ranks = ranks }

        /// The saved models.
        "models": one<bool> ""
        fn models(self, models: bool) { self.models = models }

        /// Takes ingests back even where later ones rely on their values, which then go too.
        "force": one<bool> ""
        fn force(self, force: bool) { self.force = force }
    }
}
