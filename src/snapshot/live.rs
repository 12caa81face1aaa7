//! Searches a large store without holding it: an index, minus what was written since, plus a tail.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::reading::require_some;
use super::{Frame, Snapshot};
use crate::control::Control;
use crate::error::Result;
use crate::neighbors::{Hit, Index, distance};
use crate::store::{Member, ProblemRecord, StoredIndex, TableId};
use crate::targets::{Roster, is_ranked};

/// A problem written since the index was built.
struct Newcomer {
    id: u32,
    revision: u64,
    /// Scaled; nothing where the problem was removed.
    point: Option<Vec<f64>>,
    ranked: bool,
}

pub(crate) struct Live {
    pub base: Arc<StoredIndex>,
    features: Roster,
    newcomers: Vec<Arc<Newcomer>>,
    tail: Index,
    tail_ids: Vec<u32>,
    /// By id: whether the stored index is out of date about the problem.
    outdated: Vec<bool>,
    /// By id: whether the problem exists and has labels.
    pub ranked: Vec<bool>,
    pub ranked_count: usize,
    /// How many problems can be found.
    pub problem_count: usize,
}

impl Live {
    pub(super) fn load(snapshot: &Snapshot, earlier: Option<&Self>) -> Result<Self> {
        let tables = snapshot.tables();
        let catalog = snapshot.catalog();
        let base = earlier
            .map_or_else(|| StoredIndex::load(tables).map(Arc::new), |earlier| Ok(earlier.base.clone()))?;
        let features = Roster::new(&catalog.features, base.head.features.clone());
        let algorithms = Roster::new(&catalog.algorithms, catalog.active_algorithms());
        let read_before: HashMap<(u32, u64), &Arc<Newcomer>> = earlier
            .iter()
            .flat_map(|earlier| &earlier.newcomers)
            .map(|newcomer| ((newcomer.id, newcomer.revision), newcomer))
            .collect();
        let read = |(id, revision): (u32, u64)| {
            if let Some(&newcomer) = read_before.get(&(id, revision)) {
                return Ok(newcomer.clone());
            }
            let mut newcomer = Newcomer { id, revision, point: None, ranked: false };
            if let Some(record) = tables.get::<ProblemRecord>(TableId::Problems, &id.to_be_bytes())? {
                let facts = record.facts();
                newcomer.point = Some(base.head.scale.apply(&features.feature_row(&facts)));
                newcomer.ranked = is_ranked(&record.runs(tables, id)?, &facts, &algorithms);
            }
            Ok(Arc::new(newcomer))
        };
        let newcomers: Vec<Arc<Newcomer>> = tables
            .all(TableId::Touched)?
            .into_par_iter()
            .with_min_len(4096)
            .map(read)
            .collect::<Result<_>>()?;
        Ok(Self::new(base, features, newcomers, snapshot))
    }

    /// An index of its own for a frame with a filter, another scale, or fewer features or algorithms.
    pub(super) fn build(snapshot: &Snapshot, frame: &Frame, control: &Control) -> Result<Self> {
        let scale = snapshot.scale(frame, None, control)?;
        let mut members = Vec::new();
        let read = |id, record: &ProblemRecord| {
            let facts = record.facts();
            let member = |runs| Member::new(id, record, &facts, is_ranked(&runs, &facts, &frame.algorithms));
            Ok(frame.runs(snapshot, id, record)?.map(member))
        };
        let values =
            snapshot.gather(frame, snapshot.problem_ids()?, control, read, |member| members.push(member))?;
        require_some(members.len())?;
        let base =
            StoredIndex::build(snapshot.catalog(), &members, frame.features.ids.clone(), values, scale);
        Ok(Self {
            problem_count: members.len(),
            ..Self::new(Arc::new(base), frame.features.clone(), Vec::new(), snapshot)
        })
    }

    fn new(
        base: Arc<StoredIndex>,
        features: Roster,
        newcomers: Vec<Arc<Newcomer>>,
        snapshot: &Snapshot,
    ) -> Self {
        let mut outdated = vec![false; snapshot.catalog().next_problem as usize];
        let mut ranked = base.ranked.clone();
        ranked.resize(outdated.len(), false);
        for newcomer in &newcomers {
            (outdated[newcomer.id as usize], ranked[newcomer.id as usize]) = (true, newcomer.ranked);
        }
        let (tail_ids, points): (Vec<u32>, Vec<&[f64]>) =
            newcomers.iter().filter_map(|newcomer| Some((newcomer.id, newcomer.point.as_deref()?))).unzip();
        let tail = Index::plain(features.len(), &points);
        let ranked_count = ranked.iter().filter(|&&ranked| ranked).count();
        let problem_count = snapshot.problem_count();
        Self { base, features, newcomers, tail, tail_ids, outdated, ranked, ranked_count, problem_count }
    }

    pub fn point(&self, record: &ProblemRecord) -> Vec<f64> {
        self.base.head.scale.apply(&self.features.feature_row(&record.facts()))
    }

    /// The k nearest problems to each scaled query; a hit's row is a problem's id.
    pub fn nearest_each(
        &self,
        snapshot: &Snapshot,
        queries: &[&[f64]],
        k: usize,
        skip: impl Fn(usize, u32) -> bool + Sync,
    ) -> Result<Vec<Vec<(Hit, ProblemRecord)>>> {
        let in_base =
            self.base.index.shortlists(queries, k, &|at, id| self.outdated[id as usize] || skip(at, id));
        let in_tail = self.tail.shortlists(queries, k, &|at, item| skip(at, self.tail_ids[item as usize]));
        let refine = |((query, base), tail): ((&&[f64], Vec<u32>), Vec<u32>)| {
            let measure = |id: u32| {
                let record = ProblemRecord::load(snapshot.tables(), id)?;
                Ok((Hit { row: id, distance: distance(query, &self.point(&record)) }, record))
            };
            let ids = base.into_iter().chain(tail.into_iter().map(|item| self.tail_ids[item as usize]));
            let mut found: Vec<(Hit, ProblemRecord)> = ids.map(measure).collect::<Result<_>>()?;
            found.sort_unstable_by(|a, b| {
                a.0.distance.total_cmp(&b.0.distance).then_with(|| a.1.name.cmp(&b.1.name))
            });
            found.truncate(k);
            Ok(found)
        };
        queries.par_iter().zip(in_base).zip(in_tail).with_min_len(8).map(refine).collect()
    }

    /// The problems written after this revision, with their points where they still exist.
    pub fn written_after(&self, revision: u64) -> impl Iterator<Item = (u32, Option<&[f64]>)> {
        let later = self.newcomers.iter().filter(move |newcomer| newcomer.revision > revision);
        later.map(|newcomer| (newcomer.id, newcomer.point.as_deref()))
    }

    /// Every problem that may lie within its own `radius` of a point.
    pub fn reaching(&self, point: &[f64], radius: impl Fn(u32) -> f64) -> Vec<u32> {
        let in_tail = self.tail.reaching(point, |item| radius(self.tail_ids[item as usize]));
        let mut found = self.base.index.reaching(point, &radius);
        found.extend(in_tail.into_iter().map(|item| self.tail_ids[item as usize]));
        found
    }
}
