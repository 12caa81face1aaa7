//! Searches a large store without holding it: its stored index, corrected by the problems written since.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::objective::Objective;
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::neighbors::{AllPoints, Index, Nearby, distance};

use super::cache::{Cached, Key};
use super::reading::{gather, problem_ids, require_some, scale};
use super::{ResolvedScope, Snapshot};
use crate::store::{Member, ProblemRecord, StoredIndex};
use crate::targets::{ColumnIndex, FeatureColumns, Goal, is_ranked};

/// A problem written since the index was built.
pub(crate) struct WrittenProblem {
    pub id: u32,
    revision: u64,
    /// Scaled; nothing where the problem was removed.
    pub point: Option<Vec<f64>>,
    pub is_ranked: bool,
    lacks_features: bool,
}

/// A problem that a search found.
pub(crate) struct IndexHit {
    pub id: u32,
    pub distance: f64,
    pub record: ProblemRecord,
}

/// A stored problem's nearest others.
pub(crate) struct Links {
    pub id: u32,
    /// In no order.
    pub neighbors: Vec<u32>,
    /// The distance of the furthest, or a little more.
    pub radius: f64,
}

impl Links {
    pub fn from_hits(id: u32, hits: &[IndexHit]) -> Self {
        let radius = hits.last().map_or(0.0, |hit| hit.distance);
        Self { id, neighbors: hits.iter().map(|hit| hit.id).collect(), radius }
    }
}

pub(crate) struct SearchIndex {
    pub base: Arc<StoredIndex>,
    features: FeatureColumns,
    written: Vec<Arc<WrittenProblem>>,
    /// The points of the written problems that still exist, and their ids.
    tail: Index,
    tail_ids: Vec<u32>,
    /// By id: whether the base is out of date about the problem.
    outdated: Vec<bool>,
    /// The problems without any feature value, which are nobody's neighbours.
    featureless: HashSet<u32>,
    /// By id: whether the problem exists, and has labels and features.
    pub ranked: Vec<bool>,
    pub ranked_count: usize,
    /// How many problems can be found.
    pub problem_count: usize,
}

impl Cached for SearchIndex {
    fn bytes(&self) -> usize {
        size_of_val(&*self.base.index.points) + 48 * self.ranked.len()
    }
}

/// The stored index where it fits the scope, or else one made now. A small store has none.
pub(super) fn for_scope(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    control: &Control,
) -> Result<Option<Arc<SearchIndex>>> {
    let cache = &snapshot.cache;
    if cache.catalog.index_revision.is_none() {
        return Ok(None);
    }
    if !scope.fits_stored_index {
        let key = Key::Index { scope: scope.key.clone() };
        return cache.values.get_or_make(key, || SearchIndex::build(snapshot, scope, control)).map(Some);
    }
    if cache.stored_index.get().is_none() {
        let loaded = Arc::new(SearchIndex::load(snapshot, cache.earlier_index.as_deref())?);
        cache.stored_index.get_or_init(|| loaded);
    }
    Ok(cache.stored_index.get().cloned())
}

impl SearchIndex {
    fn load(snapshot: &Snapshot, earlier: Option<&Self>) -> Result<Self> {
        let catalog = snapshot.catalog();
        let base = match earlier {
            Some(earlier) => earlier.base.clone(),
            None => Arc::new(StoredIndex::load(snapshot.tables())?),
        };
        let features = FeatureColumns::new(catalog, base.head.features.clone());
        let algorithms = ColumnIndex::new(&catalog.algorithms, catalog.active_algorithms());
        let goal = Goal::new(&Objective::new(), catalog)?;
        let read_before: HashMap<u32, &Arc<WrittenProblem>> = earlier
            .iter()
            .flat_map(|earlier| &earlier.written)
            .map(|problem| (problem.id, problem))
            .collect();
        let read = |(id, revision): (u32, u64)| match read_before.get(&id) {
            Some(&problem) if problem.revision == revision => Ok(problem.clone()),
            _ => WrittenProblem::read(snapshot, id, revision, &base, &features, &goal, &algorithms)
                .map(Arc::new),
        };
        let writes = snapshot.tables().written_since_index()?;
        let written = writes.into_iter().try_par_map(4096, read)?;
        let mut index = Self::new(base, features, written, snapshot);
        let in_base = match earlier {
            Some(earlier) => earlier.featureless.iter().copied().collect(),
            None => index.featureless_in_base(snapshot)?,
        };
        let unchanged = in_base.into_iter().filter(|&id| !index.outdated[id as usize]);
        let written = index.written.iter().filter(|problem| problem.lacks_features).map(|problem| problem.id);
        index.leave_out(unchanged.chain(written).collect());
        Ok(index)
    }

    /// An index of its own for a scope with a filter, another scale or metric, or fewer features or algorithms.
    fn build(snapshot: &Snapshot, scope: &ResolvedScope, control: &Control) -> Result<Self> {
        let scale = scale(snapshot, scope, None, control)?;
        let mut members = Vec::new();
        let read = |id, record: &ProblemRecord| {
            let facts = record.facts();
            let runs = scope.runs(snapshot, id, record)?;
            let is_ranked = runs.map(|runs| is_ranked(&runs, &facts, &scope.goal, &scope.algorithms));
            let is_ranked = is_ranked.filter(|_| has_features(record, &scope.features));
            Ok(is_ranked.map(|is_ranked| Member::new(id, record, &facts, is_ranked)))
        };
        let values =
            gather(snapshot, scope, problem_ids(snapshot)?, control, read, |member| members.push(member))?;
        require_some(members.len())?;
        let base = StoredIndex::build(
            snapshot.catalog(),
            &members,
            scope.features.feature_ids.clone(),
            values,
            scale,
        );
        let index = Self::new(Arc::new(base), scope.features.clone(), Vec::new(), snapshot);
        Ok(Self { problem_count: members.len(), ..index })
    }

    fn new(
        base: Arc<StoredIndex>,
        features: FeatureColumns,
        written: Vec<Arc<WrittenProblem>>,
        snapshot: &Snapshot,
    ) -> Self {
        let mut outdated = vec![false; snapshot.catalog().next_problem as usize];
        let mut ranked = base.ranked.clone();
        ranked.resize(outdated.len(), false);
        for problem in &written {
            outdated[problem.id as usize] = true;
            ranked[problem.id as usize] = problem.is_ranked;
        }
        let (tail_ids, points): (Vec<u32>, Vec<&[f64]>) =
            written.iter().filter_map(|problem| Some((problem.id, problem.point.as_deref()?))).unzip();
        let tail = Index::plain(base.head.scale.width(), &points);
        let ranked_count = ranked.iter().filter(|&&ranked| ranked).count();
        let problem_count = snapshot.problem_count();
        let featureless = HashSet::default();
        Self {
            base,
            features,
            written,
            tail,
            tail_ids,
            outdated,
            featureless,
            ranked,
            ranked_count,
            problem_count,
        }
    }

    /// The stored index holds them at the medians, so only the records at that point are read.
    fn featureless_in_base(&self, snapshot: &Snapshot) -> Result<Vec<u32>> {
        let catalog = snapshot.catalog();
        if self.features.ids.iter().any(|&id| catalog.features.uses(id) == catalog.problem_count) {
            return Ok(Vec::new());
        }
        let medians = self.base.head.scale.apply(&vec![f64::NAN; self.features.len()]);
        let mut featureless = Vec::new();
        for id in self.base.index.reaching(&medians, |_| 0.0) {
            if !self.outdated[id as usize]
                && !has_features(&ProblemRecord::load(snapshot.tables(), id)?, &self.features)
            {
                featureless.push(id);
            }
        }
        Ok(featureless)
    }

    fn leave_out(&mut self, featureless: HashSet<u32>) {
        for &id in &featureless {
            self.ranked_count -= usize::from(std::mem::take(&mut self.ranked[id as usize]));
        }
        self.problem_count -= featureless.len();
        self.featureless = featureless;
    }

    pub fn lacks_features(&self, id: u32) -> bool {
        self.featureless.contains(&id)
    }

    pub fn point(&self, record: &ProblemRecord) -> Vec<f64> {
        self.base.head.scale.apply(&self.features.feature_row(&record.facts()))
    }

    /// The k nearest problems to each scaled query, leaving out those for which `skip(query, id)` holds.
    pub fn nearest_each(
        &self,
        snapshot: &Snapshot,
        queries: &[&[f64]],
        k: usize,
        skip: impl Fn(usize, u32) -> bool + Sync,
    ) -> Result<Vec<Vec<IndexHit>>> {
        let skip_in_base = |query, id: u32| self.outdated[id as usize] || skip(query, id);
        let mut candidates = self.base.index.candidates_each(queries, k, &skip_in_base);
        let in_tail =
            self.tail.candidates_each(queries, k, &|query, item| skip(query, self.tail_ids[item as usize]));
        for (ids, items) in candidates.iter_mut().zip(in_tail) {
            ids.extend(items.into_iter().map(|item| self.tail_ids[item as usize]));
        }
        let searches = queries.iter().zip(candidates);
        searches.try_par_map(8, |(query, ids)| self.nearest_among(snapshot, query, ids, k))
    }

    /// Whether [`link_ranked`](Self::link_ranked) can be used, which is far quicker than a query for each.
    pub fn can_link_all(&self) -> bool {
        AllPoints::new(&self.base.index).is_some()
    }

    /// Finds every ranked problem's k nearest ranked others, and hands them to `visit` in batches.
    pub fn link_ranked(
        &self,
        snapshot: &Snapshot,
        k: usize,
        mut visit: impl FnMut(Vec<Links>) -> Result<()>,
    ) -> Result<()> {
        let Some(all_points) = AllPoints::new(&self.base.index) else { return Ok(()) };
        let all_points = all_points.with_added(&self.tail, self.ranked.len() as u32);
        let takes_part = |item: u32| {
            let is_outdated = self.outdated.get(item as usize) == Some(&true);
            !is_outdated && self.ranked[self.id_of(item) as usize]
        };
        let skip = |own: usize, other: u32| own == other as usize || !takes_part(other);
        all_points.search(k, &takes_part, &skip, &mut |batch| {
            visit(batch.into_iter().try_par_map(1, |nearby| self.links(snapshot, nearby, k))?)
        })
    }

    /// An item of the base is its problem's id. Those of the tail are numbered on from the last id.
    fn id_of(&self, item: u32) -> u32 {
        (item as usize).checked_sub(self.ranked.len()).map_or(item, |place| self.tail_ids[place])
    }

    /// Reads records only where rounding leaves the k nearest in doubt.
    fn links(&self, snapshot: &Snapshot, nearby: Nearby, k: usize) -> Result<Links> {
        let id = self.id_of(nearby.item);
        let neighbors: Vec<u32> = nearby.candidates.into_iter().map(|item| self.id_of(item)).collect();
        if neighbors.len() == k && nearby.radius.is_finite() {
            return Ok(Links { id, neighbors, radius: nearby.radius });
        }
        let point = self.point(&ProblemRecord::load(snapshot.tables(), id)?);
        Ok(Links::from_hits(id, &self.nearest_among(snapshot, &point, neighbors, k)?))
    }

    /// The index only filters. The order comes from exact distances and names.
    fn nearest_among(
        &self,
        snapshot: &Snapshot,
        query: &[f64],
        ids: Vec<u32>,
        k: usize,
    ) -> Result<Vec<IndexHit>> {
        let mut hits = Vec::with_capacity(ids.len());
        for id in ids {
            let record = ProblemRecord::load(snapshot.tables(), id)?;
            hits.push(IndexHit { id, distance: distance(query, &self.point(&record)), record });
        }
        hits.sort_unstable_by(|a, b| {
            a.distance.total_cmp(&b.distance).then_with(|| a.record.name.cmp(&b.record.name))
        });
        hits.truncate(k);
        Ok(hits)
    }

    pub fn written_after(&self, revision: u64) -> impl Iterator<Item = &WrittenProblem> {
        self.written.iter().map(Arc::as_ref).filter(move |problem| problem.revision > revision)
    }

    /// Every problem that may lie within its own `radius` of a point.
    pub fn reaching(&self, point: &[f64], radius: impl Fn(u32) -> f64) -> Vec<u32> {
        let in_tail = self.tail.reaching(point, |item| radius(self.tail_ids[item as usize]));
        let mut found = self.base.index.reaching(point, &radius);
        found.extend(in_tail.into_iter().map(|item| self.tail_ids[item as usize]));
        found
    }
}

/// Whether a problem has a value of some of these features, if there are any.
pub(super) fn has_features(record: &ProblemRecord, features: &ColumnIndex) -> bool {
    features.len() == 0 || record.facts().features.known().any(|(id, _)| features.column(id).is_some())
}

impl WrittenProblem {
    fn read(
        snapshot: &Snapshot,
        id: u32,
        revision: u64,
        base: &StoredIndex,
        features: &FeatureColumns,
        goal: &Goal,
        algorithms: &ColumnIndex,
    ) -> Result<Self> {
        let tables = snapshot.tables();
        let Some(record) = tables.problem_if_any(id)? else {
            return Ok(Self { id, revision, point: None, is_ranked: false, lacks_features: false });
        };
        let facts = record.facts();
        let point = base.head.scale.apply(&features.feature_row(&facts));
        let is_ranked = is_ranked(&record.runs(tables, id)?, &facts, goal, algorithms);
        Ok(Self {
            id,
            revision,
            point: Some(point),
            is_ranked,
            lacks_features: !has_features(&record, features),
        })
    }
}
