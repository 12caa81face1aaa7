//! MLkNN's counts on a large store. Keeping each problem's neighbours lets a write change only the counts near it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::sparse::{Sparse, SparseRow};
use whichalgo_learn::voting::LabelCounts;

use super::index::Links;
use super::{ResolvedScope, SearchIndex, Snapshot};
use crate::store::ProblemRecord;

const NOBODY: u32 = u32::MAX;
const PROBLEMS_AT_ONCE: usize = 2048;

/// Every table is by problem id.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NeighborGraph {
    revision: u64,
    k: usize,
    labels: Sparse<Option<bool>>,
    /// k for each problem.
    neighbors: Vec<u32>,
    /// The distance to the k-th neighbour, or a little more.
    radii: Vec<f64>,
    pub counts: LabelCounts,
}

impl NeighborGraph {
    /// Brings `earlier` up to date, or starts from nothing where that is quicker. The store must have
    /// more than k ranked problems, and the same index as when `earlier` was made.
    pub(super) fn update(
        earlier: Option<&Self>,
        k: usize,
        snapshot: &Snapshot,
        scope: &ResolvedScope,
        index: &SearchIndex,
        control: &Control,
    ) -> Result<Self> {
        let id_limit = index.ranked.len();
        let earlier = earlier.filter(|earlier| index.written_after(earlier.revision).count() < id_limit / 50);
        let mut graph = earlier.cloned().unwrap_or_else(|| Self::empty(k, scope.algorithms.len()));
        graph.neighbors.resize(id_limit * k, NOBODY);
        graph.radii.resize(id_limit, 0.0);
        let mut affected = match earlier {
            Some(_) => graph.affected_by_writes(index),
            None => (0..id_limit as u32).collect(),
        };
        for &id in &affected {
            graph.count(id, -1);
            graph.neighbors[id as usize * k..][..k].fill(NOBODY);
            graph.radii[id as usize] = 0.0;
        }

        affected.retain(|&id| index.ranked[id as usize]);
        let stage = control.stage("finding neighbours", affected.len());
        if earlier.is_none() && index.can_link_all() {
            index.link_ranked(snapshot, k, |batch| {
                batch.iter().for_each(|links| graph.set_links(links));
                stage.advance(batch.len())
            })?;
        } else {
            for ids in affected.chunks(PROBLEMS_AT_ONCE) {
                graph.relink(ids, snapshot, index)?;
                stage.advance(ids.len())?;
            }
        }
        let new_labels = read_labels(&affected, snapshot, scope, control)?;
        graph.replace_labels(&affected, &new_labels);
        for &id in &affected {
            graph.count(id, 1);
        }
        graph.revision = snapshot.revision();
        Ok(graph)
    }

    pub fn bytes(&self) -> usize {
        self.labels.bytes() + size_of_val(&*self.neighbors) + size_of_val(&*self.radii)
    }

    fn empty(k: usize, algorithms: usize) -> Self {
        let counts = LabelCounts::new(k, algorithms);
        Self {
            revision: 0,
            k,
            labels: Sparse::new(algorithms),
            neighbors: Vec::new(),
            radii: Vec::new(),
            counts,
        }
    }

    /// The written problems, those that had one as a neighbour, and those that may have one now.
    fn affected_by_writes(&self, index: &SearchIndex) -> Vec<u32> {
        let written: Vec<_> = index.written_after(self.revision).collect();
        let mut is_written = vec![false; self.radii.len()];
        for problem in &written {
            is_written[problem.id as usize] = true;
        }
        let mut affected: Vec<u32> = written
            .par_iter()
            .filter_map(|problem| problem.point.as_ref().filter(|_| problem.is_ranked))
            .flat_map_iter(|point| index.reaching(point, |other| self.radii[other as usize]))
            .collect();
        for (id, neighbors) in self.neighbors.chunks(self.k).enumerate() {
            if is_written[id] || neighbors.iter().any(|&other| other != NOBODY && is_written[other as usize])
            {
                affected.push(id as u32);
            }
        }
        affected.sort_unstable();
        affected.dedup();
        affected
    }

    fn count(&mut self, id: u32, change: i32) {
        let labels = |id: u32| self.labels.row(id as usize);
        let neighbors = &self.neighbors[id as usize * self.k..][..self.k];
        if neighbors[0] != NOBODY {
            self.counts.count(labels(id), neighbors.iter().map(|&other| labels(other)), change);
        }
    }

    /// Finds these problems' neighbours again.
    fn relink(&mut self, ids: &[u32], snapshot: &Snapshot, index: &SearchIndex) -> Result<()> {
        let point = |&id: &u32| Ok(index.point(&ProblemRecord::load(snapshot.tables(), id)?));
        let points: Vec<Vec<f64>> = ids.iter().try_par_map(16, point)?;
        let points: Vec<&[f64]> = points.iter().map(Vec::as_slice).collect();
        let skip = |query: usize, other: u32| other == ids[query] || !index.ranked[other as usize];
        for (&id, hits) in ids.iter().zip(index.nearest_each(snapshot, &points, self.k, skip)?) {
            self.set_links(&Links::from_hits(id, &hits));
        }
        Ok(())
    }

    fn set_links(&mut self, Links { id, neighbors, radius }: &Links) {
        self.neighbors[*id as usize * self.k..][..neighbors.len()].copy_from_slice(neighbors);
        self.radii[*id as usize] = *radius;
    }

    /// `ids` rise, and `new` has a row for each.
    fn replace_labels(&mut self, ids: &[u32], new: &Sparse<Option<bool>>) {
        let mut replacements = ids.iter().zip(new.rows()).peekable();
        let mut labels = Sparse::new(new.column_count());
        for id in 0..self.radii.len() {
            labels.push(match replacements.next_if(|(next, _)| **next as usize == id) {
                Some((_, row)) => row,
                None if id < self.labels.row_count() => self.labels.row(id),
                None => SparseRow::dense(&[]),
            });
        }
        self.labels = labels;
    }
}

/// A row for each of `ids`.
fn read_labels(
    ids: &[u32],
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    control: &Control,
) -> Result<Sparse<Option<bool>>> {
    let stage = control.stage("reading labels", ids.len());
    let score = |&id: &u32| scope.score(snapshot, id, &ProblemRecord::load(snapshot.tables(), id)?);
    let mut labels = Sparse::new(scope.algorithms.len());
    for ids in ids.chunks(PROBLEMS_AT_ONCE) {
        let problems: Vec<_> = ids.iter().try_par_map(16, score)?;
        for scored in &problems {
            labels.push(scored.as_ref().map_or(SparseRow::dense(&[]), |scored| scored.outcomes().labels));
        }
        stage.advance(ids.len())?;
    }
    Ok(labels)
}
