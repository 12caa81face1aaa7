//! Verifies a store's pages, and that its derived data agrees with what the user stored.

use std::collections::BTreeSet;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, counted};
use whichalgo_learn::neighbors::Index;

use super::checkup::Checkup;
use super::salvage::{Attempt, TolerantReader};
use crate::snapshot::{ModelHeader, Snapshot, Trained};
use crate::store::{Catalog, ProblemRecord, StoreFile, StoredIndex, StoredProblem, Tables};
use crate::targets::{FeatureColumns, Standings, follows_current_rules};
use crate::write::derived::Derivation;
use crate::write::{Usage, recount_configurations};

/// What is wrong, in words, if anything is.
type Fault = Option<String>;

fn fault_of(attempt: Attempt<Fault>) -> Fault {
    attempt.unwrap_or_else(Some)
}

pub(crate) fn check(file: &Arc<StoreFile>, control: &Control) -> Result<Checkup> {
    control.stage("verifying pages", 0).advance(0)?;
    let verified = file.verify();
    let mut reader = TolerantReader::new(file)?;
    let mut checkup = Checkup::default();
    checkup.notices.extend(reader.snapshot.tables().notice_of_unknown_tables());
    checkup.note("file", reader.attempt(|_| verified)?.err());
    checkup.note("ingests", reader.attempt(|snapshot| snapshot.tables().ingests())?.err());
    check_problems(&mut reader, control, &mut checkup)?;
    checkup.note("index", fault_of(reader.attempt(index_fault)?));
    checkup.note("saved models", reader.attempt(read_models)?.err());
    checkup.note("parameters", fault_of(reader.attempt(configuration_fault)?));
    Ok(checkup)
}

fn check_problems(reader: &mut TolerantReader, control: &Control, checkup: &mut Checkup) -> Result<()> {
    let catalog = reader.snapshot.catalog().clone();
    let derivation = Derivation::new(&catalog);
    let mut recount = catalog.uncounted();
    let mut derived = None;
    checkup.damaged_problems = reader.each_problem(control, |reader, id, problem| {
        let usage = Usage::of(&problem, &catalog);
        usage.count(&mut recount, 1);
        if derived.is_none() {
            let verify = |snapshot: &Snapshot| derived_fault(snapshot, &derivation, id, &problem, &usage);
            derived = fault_of(reader.attempt(verify)?);
        }
        Ok(())
    })?;
    let lost = catalog.problem_count.saturating_sub(recount.problem_count) as usize;
    checkup.note(
        "problems and runs",
        (lost > 0).then(|| format!("{} cannot be read", counted(lost, "problem"))),
    );
    let is_miscounted = lost == 0 && recount != catalog;
    checkup.note("catalog", is_miscounted.then(|| "its counts do not agree with the problems".into()));
    checkup.note("labels and ranks", derived);
    Ok(())
}

fn derived_fault(
    snapshot: &Snapshot,
    derivation: &Derivation,
    id: u32,
    problem: &StoredProblem,
    usage: &Usage,
) -> Result<Fault> {
    let tables = snapshot.tables();
    let record = &problem.record;
    let mut agrees = true;
    for name in record.aliases.iter().chain([&record.name]) {
        agrees &= ProblemRecord::find(tables, name)? == Some(id);
    }
    if let Some(fingerprint) = usage.fingerprint {
        agrees &= tables.has_fingerprint(id, fingerprint)?;
    }
    if let Some(targets) = tables.targets::<Standings>(id)?
        && follows_current_rules(snapshot.catalog())
    {
        agrees &= derivation.agrees(&targets, &problem.runs, record.sealed);
    }
    if let Some(summary) = record.summary(tables, id)? {
        agrees &= summary.describes(&problem.runs, record.recent_runs(tables, id)?.rows.len());
    }
    Ok((!agrees).then(|| format!("what is derived from {:?} does not agree with it", record.name)))
}

fn index_fault(snapshot: &Snapshot) -> Result<Fault> {
    let tables = snapshot.tables();
    let catalog = snapshot.catalog();
    if catalog.index_revision.is_none() {
        return Ok(None);
    }
    let index = IndexCheck::new(tables, catalog)?;
    let mut first_fault = None;
    let fault = |id, record: ProblemRecord| {
        let agrees = index.describes(tables, id, &record)?;
        Ok((!agrees).then(|| format!("the index does not agree with {:?}", record.name)))
    };
    ProblemRecord::map_all(tables, catalog, fault, |faults| {
        first_fault = first_fault.take().or(faults.into_iter().flatten().next());
        Ok(())
    })?;
    Ok(first_fault)
}

struct IndexCheck {
    stored: StoredIndex,
    slots: std::collections::BTreeMap<u32, usize>,
    written_since: BTreeSet<u32>,
    features: FeatureColumns,
    /// Nothing where earlier rules said which problems are ranked, so that no query goes by it.
    derivation: Option<Derivation>,
}

impl IndexCheck {
    fn new(tables: &dyn Tables, catalog: &Catalog) -> Result<Self> {
        let stored = StoredIndex::load(tables)?;
        Ok(Self {
            slots: stored.index.slots_by_item().into_iter().collect(),
            written_since: tables.written_since_index()?.into_iter().map(|(id, _)| id).collect(),
            features: FeatureColumns::new(catalog, stored.head.features.clone()),
            derivation: follows_current_rules(catalog).then(|| Derivation::new(catalog)),
            stored,
        })
    }

    fn describes(&self, tables: &dyn Tables, id: u32, record: &ProblemRecord) -> Result<bool> {
        if self.written_since.contains(&id) {
            return Ok(true);
        }
        let Some(&slot) = self.slots.get(&id) else { return Ok(false) };
        let facts = record.facts();
        let scaled = self.stored.head.scale.apply(&self.features.feature_row(&facts));
        let point = Index::plain(scaled.len(), &[&scaled]).points;
        let runs = record.runs(tables, id)?;
        let ranked = self.derivation.as_ref().map(|derivation| derivation.is_ranked(&runs, &facts));
        Ok(self.stored.index.points[slot * point.len()..][..point.len()] == point
            && ranked.is_none_or(|ranked| self.stored.ranked.get(id as usize) == Some(&ranked)))
    }
}

fn read_models(snapshot: &Snapshot) -> Result<()> {
    for (key, label) in snapshot.tables().model_labels::<ModelHeader>()? {
        if label.is_current(snapshot) {
            snapshot.tables().model::<Trained>(&key)?;
        }
    }
    Ok(())
}

fn configuration_fault(snapshot: &Snapshot) -> Result<Fault> {
    let mut recount = snapshot.catalog().clone();
    recount_configurations(&mut recount, snapshot.tables())?;
    Ok((recount != *snapshot.catalog()).then(|| "they do not agree with the catalog's counts".into()))
}
