//! Builds the derived data: the default objective's targets, and a large store's index.

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::objective::Objective;
use whichalgo_learn::neighbors::Scaling;

use crate::store::{
    Catalog, EncodedProblem, Facts, IndexHead, Member, ProblemRecord, RunLog, RunRow, Sealed, StoredIndex,
    Tables, Writer,
};
use crate::targets::{ColumnIndex, FeatureColumns, Goal, RULES, Standing, Standings, is_ranked};

/// Up to this many problems, the scale follows every write and no index is stored.
const SMALL_STORE: u64 = 10_000;

/// How many problems may be written before the scale and the index are renewed.
pub(crate) fn allowed_writes(catalog: &Catalog) -> usize {
    catalog.problem_count as usize / 10
}

/// What the stored targets are derived for.
pub(crate) struct Derivation {
    goal: Option<Goal>,
    algorithms: ColumnIndex,
    /// The same in words, to tell when it changes.
    pub key: String,
}

#[derive(Default)]
pub(super) struct DerivedTargets {
    /// Nothing where deriving them is as quick as decoding them.
    pub to_store: Option<Standings>,
    pub lacks_a_test: bool,
}

impl Derivation {
    pub fn new(catalog: &Catalog) -> Self {
        Self {
            goal: Goal::new(&Objective::new(), catalog).ok(),
            algorithms: ColumnIndex::new(&catalog.algorithms, catalog.active_algorithms()),
            key: Self::key_of(catalog),
        }
    }

    pub fn key_of(catalog: &Catalog) -> String {
        let objective =
            Goal::new(&Objective::new(), catalog).map(|goal| goal.to_string()).unwrap_or_default();
        // A rename can change the order of the algorithms, and so how ties fall.
        let renamed: Vec<_> = catalog.algorithms.aliases().collect();
        format!("{RULES}{objective}; retired {:?}; renamed {renamed:?}", catalog.retired)
    }

    /// Whether a problem has labels under the default objective.
    pub fn is_ranked(&self, runs: &RunLog, given: &Facts) -> bool {
        self.goal.as_ref().is_some_and(|goal| is_ranked(runs, given, goal, &self.algorithms))
    }

    /// Whether stored targets are what the runs give. Maths libraries may differ in a p-value's last digits.
    pub fn agrees(&self, stored: &Standings, runs: &RunLog, sealed: Sealed) -> bool {
        let same_number = |first: f64, second: f64| first == second || first.is_nan() && second.is_nan();
        let same = |(first, second): (&Standing, &Standing)| {
            first.algorithm == second.algorithm
                && first.appropriate == second.appropriate
                && same_number(first.value, second.value)
                && same_number(first.rank, second.rank)
        };
        self.derive(runs, sealed).to_store.is_some_and(|fresh| {
            fresh.standings.len() == stored.standings.len()
                && fresh.standings.iter().zip(&stored.standings).all(same)
        })
    }

    /// Runs that the objective cannot be applied to give nothing here, and their error when they are queried.
    pub(super) fn derive(&self, runs: &RunLog, sealed: Sealed) -> DerivedTargets {
        let block = |row: &RunRow| (row.repetition, row.fold);
        let has_history = sealed.run_segments > 0;
        if !has_history && runs.rows.iter().all(|row| block(row) == block(&runs.rows[0])) {
            let lacks_a_test = self.is_ranked(runs, &Facts::default());
            return DerivedTargets { to_store: None, lacks_a_test };
        }
        let derived = self.goal.as_ref().map(|goal| Standings::from_runs(runs, goal, &self.algorithms));
        let Some(Ok(derived)) = derived else { return DerivedTargets::default() };
        let is_costly = has_history || derived.standings.iter().any(|standing| standing.runs > 1);
        DerivedTargets { lacks_a_test: derived.lacks_a_test(), to_store: is_costly.then_some(derived) }
    }
}

pub(crate) fn rederive_targets(
    writer: &mut Writer<'_>,
    catalog: &mut Catalog,
    control: &Control,
) -> Result<()> {
    let derivation = Derivation::new(catalog);
    let tables = writer.tables();
    let stage = control.stage("deriving labels", catalog.problem_count as usize);
    let mut targets = Vec::new();
    let derive = |id: u32, record: ProblemRecord| {
        let derived = derivation.derive(&record.live_runs(tables, id)?, record.sealed).to_store;
        Ok(derived.map(|derived| EncodedProblem::new(id, None, None, Some(&derived))))
    };
    ProblemRecord::map_all(tables, catalog, derive, |batch| {
        stage.advance(batch.len())?;
        targets.extend(batch.into_iter().flatten());
        Ok(())
    })?;
    writer.clear_targets()?;
    catalog.targets_key = derivation.key;
    writer.put_problems(targets)
}

/// Notes the problems that a write changed, or builds the index anew where that is due.
pub(super) fn update_index(
    writer: &mut Writer<'_>,
    catalog: &mut Catalog,
    written: &[u32],
    control: &Control,
) -> Result<()> {
    let allowed = allowed_writes(catalog);
    let mut written = written.to_vec();
    written.sort_unstable();
    written.dedup();
    if catalog.problem_count > SMALL_STORE && catalog.index_revision.is_some() && written.len() <= allowed {
        let head = IndexHead::load(writer.tables())?;
        writer.put_written_since_index(&written, catalog.revision)?;
        if writer.tables().count_written_since_index()? <= allowed
            && head.features == catalog.features.in_use()
            && head.retired == catalog.retired
        {
            return Ok(());
        }
    }
    renew_index(writer, catalog, control)
}

/// Builds a large store's index anew, and drops a small one's.
pub(crate) fn renew_index(writer: &mut Writer<'_>, catalog: &mut Catalog, control: &Control) -> Result<()> {
    if catalog.index_revision.take().is_some() {
        writer.clear_index()?;
    }
    if catalog.problem_count > SMALL_STORE {
        build_index(writer.tables(), catalog, control)?.save(writer)?;
        catalog.index_revision = Some(catalog.revision);
    }
    Ok(())
}

struct IndexRow {
    position: usize,
    member: Member,
    features: Vec<f64>,
}

fn build_index(tables: &dyn Tables, catalog: &Catalog, control: &Control) -> Result<StoredIndex> {
    let features = FeatureColumns::in_use(catalog);
    let derivation = Derivation::new(catalog);
    let ids = ProblemRecord::ids_by_name(tables, catalog)?;
    let mut position_of = vec![0; catalog.next_problem as usize];
    ids.iter().enumerate().for_each(|(position, &id)| position_of[id as usize] = position);
    let mut values = Matrix::filled(ids.len(), features.len(), 0.0);
    let mut members = vec![Member::default(); ids.len()];
    let read = |id, record: ProblemRecord| {
        let facts = record.facts();
        let ranked = derivation.is_ranked(&record.live_runs(tables, id)?, &facts);
        let member = Member::new(id, &record, &facts, ranked);
        Ok(IndexRow { position: position_of[id as usize], member, features: features.feature_row(&facts) })
    };
    let stage = control.stage("indexing", ids.len());
    ProblemRecord::map_all(tables, catalog, read, |batch| {
        for row in &batch {
            values.row_mut(row.position).copy_from_slice(&row.features);
            members[row.position] = row.member;
        }
        stage.advance(batch.len())
    })?;
    let scale = features.scale(Scaling::MinMax, &values);
    Ok(StoredIndex::build(catalog, &members, features.feature_ids.clone(), values, scale))
}
