//! The handle that a write is made through.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::accounts::Accounts;
use super::facts::PendingFacts;
use super::runs::PendingRuns;
use super::{Changes, WriteOptions};
use crate::control::Control;
use crate::error::{Error, Result, bail, counted, list_names};
use crate::facts::Direction;
use crate::message::{Notice, Notices, notice};
use crate::store::{Catalog, IngestRecord, ProblemRecord, TableId, Writer};
use crate::targets::{Derived, Objective, RUNTIME, Roster};

/// The longest name, in bytes.
const LONGEST_NAME: usize = 4096;

/// Where an added fact came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place {
    /// 0 for a direct call, else one more than the position in `sources`.
    pub source: u32,
    pub number: u64,
}

/// One write. Nothing of it is stored unless all of it is.
///
/// Additions are buffered, so a conflict with the store may surface only when the write ends.
#[non_exhaustive]
pub struct Transaction<'t> {
    pub(super) writer: Writer<'t>,
    pub(crate) catalog: Catalog,
    pub(super) options: &'t WriteOptions,
    pub(super) changes: Changes,
    pub(super) accounts: Accounts,
    pub(super) pending_runs: PendingRuns,
    pub(super) pending_facts: PendingFacts,
    pub(super) problem_ids: HashMap<String, u32>,
    /// Names of the problems that are not written yet.
    pub(super) new_problems: HashMap<u32, String>,
    pub(super) sources: Vec<(String, &'static str)>,
    pub(super) place: Place,
    /// The ingest that additions belong to.
    pub(super) ingest: u32,
    /// Each is stored only if something that it brought is.
    pub(super) ingests: BTreeMap<u32, IngestRecord>,
    /// Metrics whose direction this write has settled, and whether the caller stated it.
    pub(super) directed: BTreeMap<u32, bool>,
    pub(super) first_metric: Option<u32>,
    pub(super) took_given_direction: bool,
    /// Whether additions are copied in as they are, shadowed rows and all.
    pub(crate) verbatim: bool,
    pub(super) stored_catalog: Catalog,
    /// A failure that left the write half done, in case the caller swallows it.
    broken: Option<Error>,
}

pub(super) fn check_name(kind: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        bail!("the {kind} has no name; give it one");
    }
    if name.len() > LONGEST_NAME {
        bail!("the {kind}'s name has {} bytes; shorten it to {LONGEST_NAME}", name.len());
    }
    Ok(())
}

pub(super) fn check_number(
    what: impl std::fmt::Display,
    value: f64,
    range: std::ops::RangeInclusive<f64>,
) -> Result<()> {
    if value.is_infinite() {
        bail!("{what} is infinite; give a finite number, or leave it empty");
    }
    if value < *range.start() {
        bail!("{what} is {value}; give {} or more", range.start());
    }
    if value > *range.end() {
        bail!("{what} is {value}; give at most {}", range.end());
    }
    Ok(())
}

impl<'t> Transaction<'t> {
    /// Runs `work`, and says whether there is anything to commit.
    pub(crate) fn run(
        writer: Writer<'t>,
        options: &'t WriteOptions,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<(Changes, bool)> {
        let catalog = Catalog::load(writer.tables())?;
        if let Some(batch) = &options.batch
            && let Some(ingest) = writer.tables().get::<u32>(TableId::Batches, batch.as_bytes())?
        {
            let notices = vec![notice!(
                NothingStored,
                "batch {batch:?} is stored already, as ingest {ingest}; nothing was added"
            )];
            return Ok((
                Changes {
                    notices: Notices::texts_of(&notices),
                    notice_details: notices,
                    ..Changes::default()
                },
                false,
            ));
        }
        check_number("the cutoff", options.cutoff.unwrap_or(0.0), 0.0..=f64::MAX)?;
        options.tags.keys().try_for_each(|key| check_name("tag", key))?;
        let mut transaction = Self {
            writer,
            options,
            changes: Changes::default(),
            accounts: Accounts::default(),
            pending_runs: PendingRuns::default(),
            pending_facts: PendingFacts::default(),
            problem_ids: HashMap::default(),
            new_problems: HashMap::default(),
            sources: Vec::new(),
            place: Place::default(),
            ingest: catalog.last_ingest + 1,
            ingests: BTreeMap::from([(catalog.last_ingest + 1, options.ingest_record())]),
            directed: BTreeMap::new(),
            first_metric: None,
            took_given_direction: false,
            verbatim: false,
            stored_catalog: catalog.clone(),
            catalog,
            broken: None,
        };
        work(&mut transaction)?;
        transaction.finish()
    }

    /// Sets which way a metric gets better, whatever its name implies.
    pub fn set_direction(&mut self, metric: &str, direction: Direction) -> Result<()> {
        if metric == RUNTIME {
            return if direction == Direction::Minimize {
                Ok(())
            } else {
                Err(Error::input("runtime is always minimised; leave out --maximize"))
            };
        }
        check_name("metric", metric)?;
        let id = self.catalog.metrics.intern(metric);
        self.direct(id, direction);
        self.directed.insert(id, true);
        Ok(())
    }

    pub(super) fn direct(&mut self, metric: u32, direction: Direction) {
        let maximized = &mut self.catalog.maximized;
        let changed = if direction == Direction::Maximize {
            maximized.insert(metric)
        } else {
            maximized.remove(&metric)
        };
        if changed && self.stored_catalog.metrics.uses(metric) > 0 {
            self.notice(notice!(
                Suspicious,
                "the stored metric {:?} is now to {direction}",
                self.catalog.metrics.name(metric)
            ));
        }
    }

    /// Makes what `objective` sets the store's default; the rest stays as it is.
    pub fn set_default_objective(&mut self, objective: &Objective) -> Result<()> {
        let settings = objective.settings();
        let stored = &mut self.catalog.objective.settings;
        if settings.get("metric").is_some_and(|metric| stored.get("metric").is_some_and(|old| old != metric))
        {
            stored.retain(|name, _| name != "time-weight" && name != "failure-score");
        }
        stored.extend(settings);
        if let Some(direction) = objective.direction {
            let metric = objective
                .metric
                .clone()
                .map_or_else(|| Objective::new().resolve(&self.catalog).map(|goal| goal.name), Ok)?;
            self.set_direction(&metric, direction)?;
        }
        Ok(())
    }

    /// Names the file that the next additions come from, and what its places are called.
    pub(crate) fn begin_source(&mut self, name: &str, unit: &'static str) {
        self.sources.push((name.into(), unit));
        self.place = Place { source: self.sources.len() as u32, number: 0 };
    }

    /// The line or row of the next addition.
    pub(crate) fn at(&mut self, number: u64) {
        self.place.number = number;
    }

    pub(crate) fn notice(&mut self, notice: Notice) {
        if !self.changes.notice_details.contains(&notice) {
            self.changes.notices.push(notice.to_string());
            self.changes.notice_details.push(notice);
        }
    }

    pub(crate) fn control(&self) -> &'t Control {
        &self.options.control
    }

    pub(super) fn located(&self, error: Error, place: Place) -> Error {
        match place.source.checked_sub(1).map(|source| &self.sources[source as usize]) {
            Some((name, _)) if place.number == 0 => error.in_file(name),
            Some((name, unit)) => error.at(format_args!("{name}, {unit} {}", place.number)),
            None => error,
        }
    }

    pub(super) fn problem_id(&mut self, name: &str) -> Result<u32> {
        if let Some(&id) = self.problem_ids.get(name) {
            return Ok(id);
        }
        check_name("problem", name)?;
        let stored = if self.catalog.problem_count == 0 {
            None
        } else {
            ProblemRecord::find(self.writer.tables(), name)?
        };
        let id = stored.unwrap_or_else(|| {
            self.new_problems.insert(self.catalog.next_problem, name.into());
            self.catalog.next_problem += 1;
            self.catalog.next_problem - 1
        });
        self.problem_ids.insert(name.into(), id);
        Ok(id)
    }

    /// Remembers a failure of `work`, after which the write cannot be committed.
    pub(crate) fn all_or_nothing(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.broken.clone().map_or(Ok(()), Err)?;
        work(self).inspect_err(|error| self.broken = Some(error.clone()))
    }

    fn finish(mut self) -> Result<(Changes, bool)> {
        if let (Some(direction), Some(first), false) =
            (self.options.direction, self.first_metric, self.took_given_direction)
            && self.directed.get(&first) != Some(&true)
        {
            self.direct(first, direction);
        }
        self.flush()?;
        if self.catalog.objective != self.stored_catalog.objective {
            self.check_new_objective()?;
        }
        self.file_fingerprints()?;
        self.catalog.forget_unused();
        self.record_ingests()?;
        self.summarise();
        let now = &self.catalog;
        let before = &self.stored_catalog;
        let same_settings = (&now.objective, &now.maximized, &now.retired)
            == (&before.objective, &before.maximized, &before.retired);
        let changed =
            self.accounts.wrote || !same_settings || now.algorithms.aliases().ne(before.algorithms.aliases());
        if changed {
            self.keep_up()?;
            self.catalog.save(&mut self.writer)?;
        }
        self.control().check()?;
        if self.options.dry_run {
            self.changes.ingest = None;
            self.notice(notice!(NothingStored, "this was a dry run: nothing was stored"));
        }
        Ok((self.changes, changed && !self.options.dry_run))
    }

    /// Refuses a default that no query could use.
    fn check_new_objective(&self) -> Result<()> {
        let goal = Objective::new().resolve(&self.catalog)?;
        let metrics = &self.catalog.metrics;
        if goal.metric.is_some_and(|id| metrics.uses(id) == 0) && !metrics.in_use().is_empty() {
            bail!(
                "no run has the metric {:?}; choose one of {}",
                goal.name,
                list_names(metrics.names_in_use())
            );
        }
        if goal.time_weight == 0.0 {
            return Ok(());
        }
        let tables = self.writer.tables();
        let roster = Roster::new(&self.catalog.algorithms, self.catalog.active_algorithms());
        let derive = |id, record: ProblemRecord| {
            Derived::from_runs(&record.runs(tables, id)?, &goal, &roster)
                .map(drop)
                .map_err(|error| error.on_problem(&record.name))
        };
        ProblemRecord::map_all(tables, &self.catalog, derive, |_| self.control().check())
    }

    fn record_ingests(&mut self) -> Result<()> {
        let mut names: Vec<&str> = self.sources.iter().map(|source| source.0.as_str()).collect();
        names.dedup();
        let read = if names.is_empty() { "library".into() } else { names.join(", ") };
        for (id, mut record) in std::mem::take(&mut self.ingests) {
            if self.accounts.ingests_used.contains(&id) {
                if record.source.is_empty() {
                    record.source.clone_from(&read);
                }
                self.writer.put(TableId::Ingests, &id.to_be_bytes(), &record)?;
                if let Some(batch) = &record.batch {
                    self.writer.put(TableId::Batches, batch.as_bytes(), &id)?;
                }
                self.catalog.last_ingest = self.catalog.last_ingest.max(id);
                self.changes.ingest = Some(id.into());
            }
        }
        Ok(())
    }

    fn summarise(&mut self) {
        let in_use = |catalog: &Catalog| catalog.algorithms.in_use().into_iter().collect::<BTreeSet<u32>>();
        let now = in_use(&self.catalog);
        let before = in_use(&self.stored_catalog);
        self.changes.algorithms.added = now.difference(&before).count();
        self.changes.algorithms.removed = before.difference(&now).count();
        let accounts = std::mem::take(&mut self.accounts.remarks);
        if let Some((new, old)) = accounts.twins.first() {
            let count = counted(accounts.twins.len(), "problem");
            let names = list_names(accounts.twins.iter().map(|twin| &twin.0));
            self.notice(notice!(
                Suspicious, "{count} ({names}) came with exactly the features of another, as {new:?} has those of {old:?}; such twins \
                 flatter a held-out figure, so give them one group, or `rename` the old problem instead"
            ));
        }
        if !accounts.untested.is_empty() {
            let problems = counted(accounts.untested.len(), "problem");
            self.notice(notice!(LittleEvidence, "on {problems} some algorithms share fewer than 5 blocks, which allows no test; there those within the tolerance of the best value are appropriate"));
        }
        if accounts.kept > 0 {
            self.notice(notice!(
                Suspicious,
                "kept {} that differed from the new ones",
                counted(accounts.kept, "stored value")
            ));
        }
        if self.catalog.extractors.len() > 1 && self.catalog.extractors != self.stored_catalog.extractors {
            self.notice(notice!(ExtractorVersion, "the store now holds features from several versions of the extractor, which may not be comparable; ingest the older datasets again with --on-conflict replace"));
        }
    }
}

impl std::fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}
