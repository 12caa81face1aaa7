//! Leave-one-out for the voting methods, exactly as a refit would give it, from a single neighbour search.
//!
//! Unlike a learner, this sees the held-out outcomes, and must take them out again itself. The tests
//! hold it to real refits. A *member* is a problem's position among those that can be neighbours.

use std::collections::BTreeMap;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_learn::neighbors::Hit;
use whichalgo_learn::voting::{LabelCounts, NeighborSet, VoteSource, Voter, algorithm_distances};
use whichalgo_learn::{Method, ModelSpec, Prediction, Totals, TrainingSet};

use super::scored_rows::ScoredRows;
use super::splits::Split;

pub(super) struct LeaveOutSearch<'a> {
    training: &'a TrainingSet,
    neighbor_set: &'a NeighborSet,
    /// By row.
    members: Vec<Option<u32>>,
    /// By member: the number of the split that holds it out.
    split_of: Vec<usize>,
    /// By member: enough neighbours that k remain whichever split is held out. One that is not scored has none.
    neighbors: Vec<Vec<u32>>,
    /// By member: who has it among their nearest.
    reverse_neighbors: Vec<Vec<ReverseNeighbor>>,
    /// MLkNN's counts on the whole store.
    counts_by_k: BTreeMap<usize, LabelCounts>,
    /// For the work within one split, which reports no progress of its own.
    control: Control,
}

#[derive(Clone, Copy)]
struct ReverseNeighbor {
    member: u32,
    /// 0 for its nearest neighbour.
    place: usize,
}

/// A voting method as it is without one split.
pub(super) struct LeaveOutVoter<'a> {
    search: &'a LeaveOutSearch<'a>,
    voter: Voter,
    k: usize,
    split: usize,
}

impl<'a> LeaveOutSearch<'a> {
    /// Nothing where some training part is so small that k would have to shrink.
    pub fn new(
        training: &'a TrainingSet,
        neighbor_set: &'a NeighborSet,
        splits: &[Split],
        scored: &ScoredRows,
        specs: &[ModelSpec],
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(k) = specs.iter().filter_map(ModelSpec::plain_k).max() else { return Ok(None) };
        let mut members = vec![None; training.problem_count()];
        for (&row, member) in neighbor_set.rows.iter().zip(0..) {
            members[row] = Some(member);
        }
        let mut split_of = vec![0; neighbor_set.rows.len()];
        let mut largest_split = 0;
        for split in splits {
            let held_out = members_in(split, &members);
            held_out.iter().for_each(|&member| split_of[member as usize] = split.number);
            largest_split = largest_split.max(held_out.len());
        }
        if split_of.len() - largest_split <= k {
            return Ok(None);
        }
        let searched: Vec<usize> =
            (0..split_of.len()).filter(|&member| scored.contains(neighbor_set.rows[member])).collect();
        let neighbors = enough_neighbors(neighbor_set, &searched, &split_of, k, largest_split, control)?;
        let reverse_neighbors = reverse(&neighbors, k);
        let mut search = Self {
            training,
            neighbor_set,
            members,
            split_of,
            neighbors,
            reverse_neighbors,
            counts_by_k: BTreeMap::new(),
            control: control.quiet(),
        };
        let counting = specs.iter().filter(|spec| spec.method.capabilities().trains_on_neighbors);
        for k in counting.filter_map(ModelSpec::plain_k) {
            search.counts_by_k.insert(k, search.count_all(k));
        }
        Ok(Some(search))
    }

    pub fn voter(&'a self, method: Method, k: usize, split: &Split) -> Result<LeaveOutVoter<'a>> {
        let voter = Voter::fit(method, k, &mut TrainingPart { search: self, split })?;
        Ok(LeaveOutVoter { search: self, voter, k, split: split.number })
    }

    fn is_counted(&self, member: u32) -> bool {
        !self.neighbors[member as usize].is_empty()
    }

    fn neighbors_of(&self, member: u32) -> impl Iterator<Item = u32> + Clone {
        self.neighbors[member as usize].iter().copied()
    }

    fn neighbors_outside(&self, member: u32, split: usize) -> impl Iterator<Item = u32> + Clone {
        self.neighbors_of(member).filter(move |&other| self.split_of[other as usize] != split)
    }

    fn count_all(&self, k: usize) -> LabelCounts {
        let labels = |member: u32| self.neighbor_set.labels(member);
        let mut counts = LabelCounts::new(k, self.training.algorithm_count());
        for member in (0..self.neighbors.len() as u32).filter(|&member| self.is_counted(member)) {
            counts.count(labels(member), self.neighbors_of(member).map(labels), 1);
        }
        counts
    }

    /// Takes the held-out problems out of the counts, and out of their neighbours' neighbourhoods.
    fn counts_without(&self, k: usize, split: &Split) -> LabelCounts {
        let labels = |member: u32| self.neighbor_set.labels(member);
        let mut counts = self.counts_by_k[&k].clone();
        let held_out = members_in(split, &self.members);
        // These problems lose a neighbour, so their counts change too.
        let affected = self.losing_a_neighbor(&held_out, k, split.number);
        for &member in held_out.iter().filter(|&&member| self.is_counted(member)).chain(&affected) {
            counts.count(labels(member), self.neighbors_of(member).map(labels), -1);
        }
        for &member in &affected {
            counts.count(labels(member), self.neighbors_outside(member, split.number).map(labels), 1);
        }
        counts
    }

    /// The members of other splits that have a held-out one among their k nearest.
    fn losing_a_neighbor(&self, held_out: &[u32], k: usize, split: usize) -> Vec<u32> {
        let all = held_out.iter().flat_map(|&member| &self.reverse_neighbors[member as usize]);
        let mut members: Vec<u32> = all.filter(|other| other.place < k).map(|other| other.member).collect();
        members.retain(|&member| self.split_of[member as usize] != split);
        members.sort_unstable();
        members.dedup();
        members
    }
}

impl LeaveOutVoter<'_> {
    /// For a row of the split. `totals` are those of its training part.
    pub fn predict(&self, row: usize, totals: &Totals) -> Prediction {
        let search = self.search;
        let outcomes = |member: u32| search.neighbor_set.outcomes(member);
        if let Some(member) = search.members[row] {
            return self.voter.vote(search.neighbors_outside(member, self.split).map(outcomes), totals);
        }
        let point = search.training.scale.apply(search.training.features.row(row));
        let is_held_out = |other: u32| search.split_of[other as usize] == self.split;
        let hits = search.neighbor_set.searcher.nearest(&point, self.k, is_held_out);
        self.voter.vote(hits.iter().map(|hit| outcomes(hit.row)), totals)
    }
}

/// All but one split, as the source that a voting rule is trained from.
struct TrainingPart<'a> {
    search: &'a LeaveOutSearch<'a>,
    split: &'a Split,
}

impl VoteSource for TrainingPart<'_> {
    fn algorithm_count(&self) -> usize {
        self.search.training.algorithm_count()
    }

    fn label_counts(&mut self, k: usize) -> Result<LabelCounts> {
        Ok(self.search.counts_without(k, self.split))
    }

    fn algorithm_distances(&mut self) -> Result<Matrix> {
        let all = self.search.training;
        algorithm_distances(all, &self.split.training_rows(all.problem_count()), &self.search.control)
    }
}

fn members_in(split: &Split, members: &[Option<u32>]) -> Vec<u32> {
    split.rows.iter().filter_map(|&row| members[row]).collect()
}

fn reverse(neighbors: &[Vec<u32>], k: usize) -> Vec<Vec<ReverseNeighbor>> {
    let mut reversed = vec![Vec::new(); neighbors.len()];
    for (nearest, member) in neighbors.iter().zip(0..) {
        for (place, &other) in nearest.iter().take(k).enumerate() {
            reversed[other as usize].push(ReverseNeighbor { member, place });
        }
    }
    reversed
}

/// Among 2k neighbours at most one split can have more than k. Where one does, k more come from outside it.
fn enough_neighbors(
    neighbor_set: &NeighborSet,
    searched: &[usize],
    split_of: &[usize],
    k: usize,
    largest_split: usize,
    control: &Control,
) -> Result<Vec<Vec<u32>>> {
    let stage = control.stage("finding neighbours", searched.len());
    let found = neighbor_set.searcher.nearest_to_rows(
        searched,
        k + largest_split.min(k),
        |own, other| own == other,
        &stage,
    )?;
    let mut lists = vec![Vec::new(); split_of.len()];
    for (&member, hits) in searched.iter().zip(found) {
        lists[member] = hits;
    }
    let dominant: Vec<Option<usize>> = lists.iter().map(|hits| dominant_split(hits, split_of, k)).collect();
    let again: Vec<usize> = (0..lists.len()).filter(|&member| dominant[member].is_some()).collect();
    let is_skipped = |own: usize, other: usize| own == other || Some(split_of[other]) == dominant[own];
    let stage = control.stage("finding neighbours in other groups", again.len());
    let further = neighbor_set.searcher.nearest_to_rows(&again, k, is_skipped, &stage)?;
    for (&member, hits) in again.iter().zip(further) {
        let found_before = lists[member].iter().filter(|hit| !is_skipped(member, hit.row as usize)).count();
        lists[member].extend(&hits[found_before..]);
    }
    Ok(lists.into_iter().map(|hits| hits.iter().map(|hit| hit.row).collect()).collect())
}

/// The split without which fewer than k of these neighbours remain.
fn dominant_split(hits: &[Hit], split_of: &[usize], k: usize) -> Option<usize> {
    let mut splits: Vec<usize> = hits.iter().map(|hit| split_of[hit.row as usize]).collect();
    splits.sort_unstable();
    splits.chunk_by(|a, b| a == b).find(|same| hits.len() - same.len() < k).map(|same| same[0])
}
