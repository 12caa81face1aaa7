//! The handle that a write is made through.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{Field, Notice, notice};

use super::algorithms::PendingAlgorithm;
use super::checks::{NOT_NEGATIVE, check_algorithm_name, check_name, check_number};
use super::facts::PendingFacts;
use super::metrics::MetricChoices;
use super::outcome::{MergeOutcome, Place, Reliance};
use super::runs::PendingRuns;
use super::twins::NewFingerprint;
use super::{Changes, WriteOptions};
use crate::store::{Catalog, Decision, IngestRecord, ProblemRecord, Writer};

/// The most that one write may name.
const MOST_ALGORITHMS: usize = 1_000_000;

/// A file that additions come from.
pub(super) struct SourceFile {
    pub name: String,
    /// What its places are called, such as `line`.
    unit: &'static str,
}

/// What a write has done so far, beside what it reports in its `Changes`.
#[derive(Default)]
pub(super) struct Effects {
    /// Whether anything that the user stored has changed, repeats aside.
    pub changed_data: bool,
    pub removed_step: bool,
    /// Steps that a copied store requires, and may lack.
    pub open_requirements: BTreeSet<String>,
    /// The ingests that stored a value again, each with the last one that had given it.
    pub repeats: BTreeSet<Reliance>,
    pub removed_models: bool,
    /// The ingests of which something was stored.
    pub ingests_used: BTreeSet<u32>,
    pub reliances: BTreeSet<Reliance>,
    /// Stored values that were kept although the new ones differed.
    pub kept: usize,
    pub written_problems: Vec<u32>,
    /// Problems that gained runs, and have labels that no test covers.
    pub untested_problems: HashSet<u32>,
    /// Whether the stored targets of some problems are of an objective that no longer holds.
    pub has_outdated_targets: bool,
    /// By problem. They are filed when the write ends.
    pub fingerprints: HashMap<u32, NewFingerprint>,
}

/// One write. Nothing of it is stored unless all of it is.
///
/// Additions are buffered, so a conflict with the store may surface only when the write ends.
#[non_exhaustive]
pub struct Transaction<'t> {
    pub(super) writer: Writer<'t>,
    pub(crate) catalog: Catalog,
    /// The catalog before this write, but for the algorithms' names, which may be many.
    pub(super) stored_catalog: Catalog,
    /// By id: whether the store knew the algorithm before this write.
    pub(super) knew_algorithm: Vec<bool>,
    pub(super) options: &'t WriteOptions,
    pub(crate) changes: Changes,
    pub(super) effects: Effects,
    pub(super) metric_choices: MetricChoices,
    pub(super) pending_runs: PendingRuns,
    pub(super) pending_facts: PendingFacts,
    pub(super) pending_algorithms: Vec<PendingAlgorithm>,
    /// Files name the same few things row after row, and these spare the slower look-ups.
    pub(super) problem_ids: HashMap<String, u32>,
    pub(super) algorithm_ids: HashMap<String, u32>,
    /// Names of the problems that are not written yet.
    pub(super) new_problems: HashMap<u32, String>,
    pub(super) sources: Vec<SourceFile>,
    pub(super) place: Place,
    /// The ingest that additions belong to.
    pub(super) ingest: u32,
    /// Each is stored only if something that it brought is.
    pub(super) ingests: BTreeMap<u32, IngestRecord>,
    /// Whether additions are another store's history, to be stored as they are.
    pub(super) copies_history: bool,
    /// The ingests being merged that the store has already, under other ids.
    pub(super) merged_again: BTreeSet<u32>,
    /// Whether an empty store is becoming a copy of another.
    pub(super) copies_whole_store: bool,
    /// A failure that left the write half done, in case the caller swallows it.
    broken: Option<Error>,
}

impl<'t> Transaction<'t> {
    /// Runs `work`, and says whether there is anything to commit.
    pub(crate) fn run(
        writer: Writer<'t>,
        options: &'t WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Decision<Changes>> {
        if let Some(batch) = &options.batch
            && let Some(ingest) = writer.tables().ingest_of_batch(batch)?
        {
            let notice = notice!(
                NothingStored,
                "batch {batch:?} is stored already, as ingest {ingest}; nothing was added"
            );
            let mut changes = Changes::default();
            changes.notify(notice.about(Field::Ingest, ingest));
            return Ok(Decision::Discard(changes));
        }
        check_number("the cutoff", options.cutoff.unwrap_or(0.0), NOT_NEGATIVE)?;
        options.tags.keys().try_for_each(|key| check_name("tag", key))?;
        let mut transaction = Self::new(writer, options)?;
        work(&mut transaction)?;
        transaction.finish()
    }

    fn new(writer: Writer<'t>, options: &'t WriteOptions) -> Result<Self> {
        let mut catalog = Catalog::load(writer.tables())?;
        let algorithm_ids = 0..catalog.algorithms.id_limit() as u32;
        let knew_algorithm = algorithm_ids.map(|id| catalog.knows_algorithm(id)).collect();
        let algorithms = std::mem::take(&mut catalog.algorithms);
        let stored_catalog = catalog.clone();
        catalog.algorithms = algorithms;
        let ingest = catalog.last_ingest + 1;
        Ok(Self {
            writer,
            stored_catalog,
            knew_algorithm,
            catalog,
            options,
            changes: Changes::default(),
            effects: Effects::default(),
            metric_choices: MetricChoices::default(),
            pending_runs: PendingRuns::default(),
            pending_facts: PendingFacts::default(),
            pending_algorithms: Vec::new(),
            problem_ids: HashMap::default(),
            algorithm_ids: HashMap::default(),
            new_problems: HashMap::default(),
            sources: Vec::new(),
            place: Place::default(),
            ingest,
            ingests: BTreeMap::from([(ingest, options.ingest_record())]),
            copies_history: false,
            merged_again: BTreeSet::new(),
            copies_whole_store: false,
            broken: None,
        })
    }

    /// Names the file that the next additions come from, and what its places are called.
    pub(crate) fn begin_source(&mut self, name: &str, unit: &'static str) {
        self.sources.push(SourceFile { name: name.into(), unit });
        self.place = Place { source: self.sources.len() as u32, number: 0 };
    }

    /// The line or row of the next addition.
    pub(crate) fn at(&mut self, number: u64) {
        self.place.number = number;
    }

    /// Further additions are the caller's own, and have no file or line.
    pub(crate) fn end_source(&mut self) {
        self.place = Place::default();
    }

    pub(crate) fn notice(&mut self, notice: Notice) {
        self.changes.notify(notice);
    }

    pub(crate) fn control(&self) -> &'t Control {
        &self.options.control
    }

    /// Puts the file and the line in front of an error.
    pub(super) fn located(&self, error: Error, place: Place) -> Error {
        let Some(source) = place.source.checked_sub(1) else { return error };
        let SourceFile { name, unit } = &self.sources[source as usize];
        if place.number == 0 {
            return error.in_file(name);
        }
        error
            .at(format_args!("{name}, {unit} {}", place.number))
            .about(Field::File, name)
            .about(Field::Line, place.number)
    }

    /// The id of a stored problem, or else a new one.
    pub(super) fn problem_id(&mut self, name: &str) -> Result<u32> {
        if let Some(&id) = self.problem_ids.get(name) {
            return Ok(id);
        }
        check_name("problem", name)?;
        let stored = match self.catalog.problem_count {
            0 => None,
            _ => ProblemRecord::find(self.writer.tables(), name)?,
        };
        let id = stored.unwrap_or(self.catalog.next_problem);
        if stored.is_none() {
            self.new_problems.insert(id, name.into());
            self.catalog.next_problem += 1;
        }
        self.problem_ids.insert(name.into(), id);
        Ok(id)
    }

    /// The id of a stored algorithm, or else a new one.
    pub(super) fn algorithm_id(&mut self, name: &str) -> Result<u32> {
        if let Some(&id) = self.algorithm_ids.get(name) {
            return Ok(id);
        }
        check_algorithm_name(name)?;
        if self.algorithm_ids.len() >= MOST_ALGORITHMS && !self.copies_whole_store {
            bail!("there are more than {MOST_ALGORITHMS} algorithms; check which column names the algorithm");
        }
        let id = self.catalog.algorithms.intern(name);
        self.algorithm_ids.insert(name.into(), id);
        Ok(id)
    }

    pub(super) fn absorb(&mut self, outcome: MergeOutcome) {
        self.changes.absorb(outcome.changes);
        self.effects.kept += outcome.kept;
        self.effects.changed_data |= outcome.has_news;
        self.effects.repeats.extend(outcome.repeats);
        self.effects.ingests_used.extend(outcome.ingests);
        self.effects.reliances.extend(outcome.reliances);
    }

    /// Remembers a failure of `work`, after which the write cannot be committed.
    pub(crate) fn all_or_nothing(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if let Some(error) = &self.broken {
            return Err(error.clone());
        }
        work(self).inspect_err(|error| self.broken = Some(error.clone()))
    }
}

impl std::fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}
