//! Builds the derived data: the default objective's targets, and a large store's index.

pub(crate) use super::accounts::Footprint;
pub(crate) use super::twins::twin_key;
use crate::control::Control;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::neighbors::{Scale, Scaling};
use crate::store::{
    Catalog, Facts, IndexHead, Member, ProblemRecord, RunLog, RunRow, StoredIndex, TableId, Tables, Writer,
    decode, encode,
};
use crate::targets::{Derived, Goal, Objective, Roster, is_ranked};

/// Up to this many problems, the scale follows every write and no index is stored.
pub(crate) const SMALL_STORE: u64 = 10_000;

/// How many problems may be written before the scale and the index are renewed.
pub(crate) fn allowed_writes(catalog: &Catalog) -> usize {
    catalog.problem_count as usize / 10
}

/// What the stored targets are derived for.
pub(crate) struct Derivation {
    goal: Option<Goal>,
    roster: Roster,
    pub key: String,
}

impl Derivation {
    pub fn current(catalog: &Catalog) -> Self {
        let goal = Objective::new().resolve(catalog).ok();
        // A rename can change the order of the algorithms, and so how ties fall.
        let objective = goal.as_ref().map(Goal::to_string);
        let renamed = catalog.algorithms.aliases().collect::<Vec<_>>();
        let key =
            format!("{}; retired {:?}; renamed {renamed:?}", objective.unwrap_or_default(), catalog.retired);
        Self { goal, roster: Roster::new(&catalog.algorithms, catalog.active_algorithms()), key }
    }

    /// Whether stored targets are what the runs give. Maths libraries may differ in a p-value's last digits.
    pub fn agrees(&self, targets: &[u8], runs: &RunLog) -> bool {
        let essence = |bytes: &[u8]| {
            let standings = decode::<Derived>(bytes).ok()?.standings;
            Some(encode(
                &standings
                    .iter()
                    .map(|own| {
                        (
                            own.algorithm,
                            Some(own.value).filter(|value| !value.is_nan()),
                            own.rank.max(0.0),
                            own.appropriate,
                        )
                    })
                    .collect::<Vec<_>>(),
            ))
        };
        self.derive(runs).0.is_some_and(|fresh| essence(&fresh) == essence(targets))
    }

    /// The record to store, if any, and whether some label lacks a test.
    ///
    /// With one run per algorithm, deriving is as quick as decoding. Runs that the objective cannot
    /// be applied to get their error when they are queried.
    pub fn derive(&self, runs: &RunLog) -> (Option<Vec<u8>>, bool) {
        let block = |row: &RunRow| (row.repetition, row.fold);
        if runs.rows.iter().all(|row| block(row) == block(&runs.rows[0])) {
            return (None, is_ranked(runs, &Facts::default(), &self.roster));
        }
        let Some(Ok(derived)) = self.goal.as_ref().map(|goal| Derived::from_runs(runs, goal, &self.roster))
        else {
            return (None, false);
        };
        let is_costly = derived.standings.iter().any(|standing| standing.runs > 1);
        (is_costly.then(|| encode(&derived)), derived.lacks_a_test())
    }
}

pub(crate) fn rederive_targets(
    writer: &mut Writer<'_>,
    catalog: &mut Catalog,
    control: &Control,
) -> Result<()> {
    let derivation = Derivation::current(catalog);
    let tables = writer.tables();
    let stage = control.stage("deriving labels", catalog.problem_count as usize);
    let mut targets = Vec::new();
    let derive = |id: u32, record: ProblemRecord| {
        Ok(derivation.derive(&record.runs(tables, id)?).0.map(|bytes| (id.to_be_bytes(), bytes)))
    };
    ProblemRecord::map_all(tables, catalog, derive, |batch| {
        stage.advance(batch.len())?;
        targets.extend(batch.into_iter().flatten());
        Ok(())
    })?;
    writer.clear(TableId::Targets)?;
    catalog.targets_key = derivation.key;
    writer.put_all(TableId::Targets, targets)
}

/// Notes the problems that a write touched, or builds the index anew where that is due or `forced`.
pub(crate) fn update_index(
    writer: &mut Writer<'_>,
    catalog: &mut Catalog,
    touched: &[u32],
    forced: bool,
    control: &Control,
) -> Result<()> {
    if catalog.problem_count <= SMALL_STORE {
        if catalog.index_revision.take().is_some() {
            writer.clear(TableId::Index)?;
            writer.clear(TableId::Touched)?;
        }
        return Ok(());
    }
    let allowed = allowed_writes(catalog);
    let features = catalog.features.in_use();
    let mut touched = touched.to_vec();
    touched.sort_unstable();
    touched.dedup();
    if !forced && catalog.index_revision.is_some() && touched.len() <= allowed {
        let head = IndexHead::load(writer.tables())?;
        touched
            .iter()
            .try_for_each(|id| writer.put(TableId::Touched, &id.to_be_bytes(), &catalog.revision))?;
        if writer.tables().count(TableId::Touched)? <= allowed
            && head.features == features
            && head.retired == catalog.retired
        {
            return Ok(());
        }
    }
    let index = build_index(writer.tables(), catalog, control)?;
    writer.clear(TableId::Touched)?;
    catalog.index_revision = Some(catalog.revision);
    index.save(writer)
}

fn build_index(tables: &dyn Tables, catalog: &Catalog, control: &Control) -> Result<StoredIndex> {
    let features = Roster::new(&catalog.features, catalog.features.in_use());
    let algorithms = Roster::new(&catalog.algorithms, catalog.active_algorithms());
    let ids = ProblemRecord::ids_by_name(tables, catalog)?;
    let mut row_of = vec![0; catalog.next_problem as usize];
    ids.iter().enumerate().for_each(|(row, &id)| row_of[id as usize] = row);
    let mut values = Matrix::filled(ids.len(), features.len(), 0.0);
    let mut members = vec![Member::default(); ids.len()];
    let read = |id, record: ProblemRecord| {
        let facts = record.facts();
        let member =
            Member::new(id, &record, &facts, is_ranked(&record.runs(tables, id)?, &facts, &algorithms));
        Ok((row_of[id as usize], member, features.feature_row(&facts)))
    };
    let stage = control.stage("indexing", ids.len());
    ProblemRecord::map_all(tables, catalog, read, |batch| {
        stage.advance(batch.len())?;
        for (row, member, own) in batch {
            values.row_mut(row).copy_from_slice(&own);
            members[row] = member;
        }
        Ok(())
    })?;
    let scale = Scale::fit(Scaling::MinMax, &values);
    Ok(StoredIndex::build(catalog, &members, features.ids, values, scale))
}
