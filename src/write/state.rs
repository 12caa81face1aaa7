//! All that a write holds while it is made.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::Notice;

use super::algorithms::PendingAlgorithm;
use super::cells::MergeRule;
use super::checks::{check_algorithm_name, check_name};
use super::facts::PendingFacts;
use super::ingests::Ingests;
use super::metrics::MetricChoices;
use super::outcome::{MergeOutcome, Reliance};
use super::runs::PendingRuns;
use super::sources::Sources;
use super::twins::NewFingerprint;
use super::{Changes, WriteOptions};
use crate::store::{Catalog, ProblemRecord, Tables, Writer};

/// The most that one write may name.
const MOST_ALGORITHMS: usize = 1_000_000;

/// What a write has done so far, beside what it reports in its `Changes`.
#[derive(Default)]
pub(super) struct Effects {
    /// Whether anything that the user stored has changed, repeats aside.
    pub changed_data: bool,
    pub removed_step: bool,
    /// Whether a vector was given, new or not.
    pub has_vectors: bool,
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

/// The store as the write has changed it so far, and the additions that wait to be merged into it.
pub(crate) struct WriteState<'t> {
    pub(super) writer: Writer<'t>,
    pub(super) catalog: Catalog,
    /// The catalog before this write, but for the algorithms' names, which may be many.
    pub(super) stored_catalog: Catalog,
    /// By id: whether the store knew the algorithm before this write.
    pub(super) knew_algorithm: Vec<bool>,
    pub(super) options: &'t WriteOptions,
    pub(super) changes: Changes,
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
    pub(super) sources: Sources,
    pub(super) ingests: Ingests,
    /// A failure that left the write half done, in case the caller swallows it.
    broken: Option<Error>,
}

impl<'t> WriteState<'t> {
    pub(super) fn new(writer: Writer<'t>, options: &'t WriteOptions) -> Result<Self> {
        let mut catalog = Catalog::load(writer.tables())?;
        let algorithm_ids = 0..catalog.algorithms.id_limit() as u32;
        let knew_algorithm = algorithm_ids.map(|id| catalog.knows_algorithm(id)).collect();
        let algorithms = std::mem::take(&mut catalog.algorithms);
        let stored_catalog = catalog.clone();
        catalog.algorithms = algorithms;
        let ingests = Ingests::new(catalog.last_ingest + 1, options.ingest_record());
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
            sources: Sources::default(),
            ingests,
            broken: None,
        })
    }

    pub(crate) fn notice(&mut self, notice: Notice) {
        self.changes.notify(notice);
    }

    pub(crate) fn control(&self) -> &'t Control {
        &self.options.control
    }

    /// Whether these tables are of the file that is being written.
    pub(crate) fn writes_to(&self, tables: &dyn Tables) -> bool {
        tables.identity() == self.writer.tables().identity()
    }

    /// How the next addition meets a stored value.
    pub(super) fn merge_rule(&self) -> MergeRule {
        self.ingests.merge_rule(self.options.on_conflict)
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
        if self.algorithm_ids.len() >= MOST_ALGORITHMS && !self.ingests.copies_whole_store {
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
