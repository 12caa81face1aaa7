//! MLkNN on a large store. Keeping each problem's neighbours lets a write change only the counts near it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Frame, Live, Snapshot};
use crate::control::Control;
use crate::error::Result;
use crate::learn::voting::{Ballot, LabelCounts, Voter};
use crate::store::ProblemRecord;

const NOBODY: u32 = u32::MAX;

/// Every vector is by problem id.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Graph {
    revision: u64,
    k: usize,
    algorithms: usize,
    labels: Vec<Option<bool>>,
    neighbors: Vec<u32>,
    /// The distance to the k-th neighbour.
    radii: Vec<f64>,
    counts: LabelCounts,
}

impl Graph {
    /// Brings `earlier` up to date, or starts from nothing where that is quicker. The store must have
    /// more than k ranked problems, and the same index as when `earlier` was made.
    pub(super) fn update(
        earlier: Option<&Self>,
        k: usize,
        snapshot: &Snapshot,
        frame: &Frame,
        live: &Live,
        control: &Control,
    ) -> Result<Self> {
        let ids = live.ranked.len();
        let algorithms = frame.algorithms.len();
        let earlier = earlier.filter(|earlier| live.written_after(earlier.revision).count() < ids / 50);
        let counts = LabelCounts::new(k, algorithms);
        let empty = Self {
            revision: 0,
            k,
            algorithms,
            labels: Vec::new(),
            neighbors: Vec::new(),
            radii: Vec::new(),
            counts,
        };
        let mut graph = earlier.cloned().unwrap_or(empty);
        graph.labels.resize(ids * algorithms, None);
        graph.neighbors.resize(ids * k, NOBODY);
        graph.radii.resize(ids, 0.0);
        let mut affected = match earlier {
            Some(_) => graph.affected_by_writes(live),
            None => (0..ids as u32).collect(),
        };
        affected.iter().for_each(|&id| graph.count(id, -1));
        for &id in &affected {
            graph.neighbors[id as usize * k..][..k].fill(NOBODY);
            graph.radii[id as usize] = 0.0;
        }
        affected.retain(|&id| live.ranked[id as usize]);
        let stage = control.stage("finding neighbours", affected.len());
        for ids in affected.chunks(2048) {
            graph.relink(ids, snapshot, frame, live)?;
            stage.advance(ids.len())?;
        }
        affected.iter().for_each(|&id| graph.count(id, 1));
        graph.revision = snapshot.revision();
        Ok(graph)
    }

    pub fn voter(&self) -> Voter {
        Voter { k: self.k, algorithms: self.algorithms, ballot: Ballot::MlKnn(self.counts.clone()) }
    }

    /// The written problems, those that had one as a neighbour, and those that may have one now.
    fn affected_by_writes(&self, live: &Live) -> Vec<u32> {
        let written: Vec<(u32, Option<&[f64]>)> = live.written_after(self.revision).collect();
        let mut is_written = vec![false; self.radii.len()];
        written.iter().for_each(|&(id, _)| is_written[id as usize] = true);
        let reach = |&(id, point): &(u32, Option<&[f64]>)| {
            point
                .filter(|_| live.ranked[id as usize])
                .map(|point| live.reaching(point, |other| self.radii[other as usize]))
                .unwrap_or_default()
        };
        let mut affected: Vec<u32> = written.par_iter().flat_map_iter(reach).collect();
        let had_one = |(_, neighbors): &(u32, &[u32])| {
            neighbors.iter().any(|&id| id != NOBODY && is_written[id as usize])
        };
        affected.extend((0..).zip(self.neighbors.chunks(self.k)).filter(had_one).map(|(id, _)| id));
        affected.extend(written.iter().map(|&(id, _)| id));
        affected.sort_unstable();
        affected.dedup();
        affected
    }

    fn count(&mut self, id: u32, change: i32) {
        let labels = |id: u32| &self.labels[id as usize * self.algorithms..][..self.algorithms];
        let neighbors = &self.neighbors[id as usize * self.k..][..self.k];
        if neighbors[0] != NOBODY {
            self.counts.count(labels(id), neighbors.iter().map(|&other| labels(other)), change);
        }
    }

    fn relink(&mut self, ids: &[u32], snapshot: &Snapshot, frame: &Frame, live: &Live) -> Result<()> {
        let read = |&id: &u32| {
            let record = ProblemRecord::load(snapshot.tables(), id)?;
            Ok((live.point(&record), frame.known(snapshot, id, &record)?))
        };
        let problems: Vec<_> = ids.par_iter().with_min_len(16).map(read).collect::<Result<_>>()?;
        let points: Vec<&[f64]> = problems.iter().map(|(point, _)| point.as_slice()).collect();
        let found = live.nearest_each(snapshot, &points, self.k, |at, other| {
            other == ids[at] || !live.ranked[other as usize]
        })?;
        for ((&id, (_, known)), hits) in ids.iter().zip(&problems).zip(found) {
            let id = id as usize;
            known.iter().for_each(|known| {
                self.labels[id * self.algorithms..][..self.algorithms].copy_from_slice(&known.targets.labels)
            });
            self.neighbors[id * self.k..]
                .iter_mut()
                .zip(&hits)
                .for_each(|(neighbor, (hit, _))| *neighbor = hit.row);
            self.radii[id] = hits.last().map_or(0.0, |(hit, _)| hit.distance);
        }
        Ok(())
    }
}
