//! Leave-one-out for the voting methods, exactly as a refit would give it, from a single neighbour search.
//!
//! Unlike a learner, this sees the held-out outcomes, and must take them out again itself. The tests
//! hold it to real refits.

use super::splits::Split;
use crate::control::Control;
use crate::error::Result;
use crate::learn::voting::{LabelCounts, NeighborSet, VoteSource, Voter, algorithm_distances};
use crate::learn::{Method, ModelSpec, Prediction, Totals, TrainingSet};
use crate::matrix::Matrix;
use crate::neighbors::Hit;

pub(super) struct OneSearch<'a> {
    training: &'a TrainingSet,
    neighbor_set: &'a NeighborSet,
    /// By row: the member of the neighbor_set that it is, if any.
    members: Vec<Option<u32>>,
    /// By member: the position of the split that holds it out.
    split_of: Vec<usize>,
    /// By member: enough neighbours that k remain whichever split is held out.
    lists: Vec<Vec<u32>>,
    /// By member: who has it among their first k, and in which place.
    reverse: Vec<Vec<(u32, usize)>>,
    /// MLkNN's counts on the whole store, for each k asked for.
    counts: Vec<(usize, LabelCounts)>,
}

impl<'a> OneSearch<'a> {
    /// Nothing where some training part is so small that k would have to shrink.
    pub fn new(
        training: &'a TrainingSet,
        neighbor_set: &'a NeighborSet,
        splits: &[Split],
        recipes: &[ModelSpec],
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(k) = recipes.iter().filter_map(ModelSpec::plain_k).max() else { return Ok(None) };
        let size = neighbor_set.rows.len();
        let mut members = vec![None; training.problem_count()];
        neighbor_set.rows.iter().zip(0..).for_each(|(&row, member)| members[row] = Some(member));
        let mut split_of = vec![0; size];
        let mut largest = 0;
        for (position, split) in splits.iter().enumerate() {
            let held = split.rows.iter().filter_map(|&row| members[row]);
            largest = largest.max(held.inspect(|&member| split_of[member as usize] = position).count());
        }
        if size - largest <= k {
            return Ok(None);
        }
        let lists = long_enough_lists(neighbor_set, &split_of, k, largest, control)?;
        let mut reverse = vec![Vec::new(); size];
        for (list, member) in lists.iter().zip(0..) {
            list.iter()
                .take(k)
                .enumerate()
                .for_each(|(place, &other)| reverse[other as usize].push((member, place)));
        }
        let count_all = |k| {
            let mut counts = LabelCounts::new(k, training.algorithm_count());
            lists.iter().zip(0..).for_each(|(list, own)| {
                counts.count(
                    neighbor_set.labels(own),
                    list.iter().map(|&other| neighbor_set.labels(other)),
                    1,
                )
            });
            (k, counts)
        };
        let counts = recipes
            .iter()
            .filter(|recipe| recipe.method.capabilities().trains_on_neighbors)
            .filter_map(ModelSpec::plain_k)
            .map(count_all)
            .collect();
        Ok(Some(Self { training, neighbor_set, members, split_of, lists, reverse, counts }))
    }

    fn outside(&self, member: u32, position: usize) -> impl Iterator<Item = u32> + Clone {
        self.lists[member as usize]
            .iter()
            .copied()
            .filter(move |&other| self.split_of[other as usize] != position)
    }

    /// Takes the held-out problems out of the counts, and out of their neighbours' neighbourhoods.
    fn counts_without(&self, k: usize, position: usize, split: &Split) -> LabelCounts {
        let found = self.counts.iter().find(|counts| counts.0 == k);
        let mut counts = found.expect("counted for every k of MLkNN").1.clone();
        let labels = |member: u32| self.neighbor_set.labels(member);
        let held: Vec<u32> = split.rows.iter().filter_map(|&row| self.members[row]).collect();
        let bereft = held.iter().flat_map(|&member| &self.reverse[member as usize]);
        let mut bereft: Vec<u32> = bereft
            .filter(|(other, place)| *place < k && self.split_of[*other as usize] != position)
            .map(|other| other.0)
            .collect();
        bereft.sort_unstable();
        bereft.dedup();
        for &member in held.iter().chain(&bereft) {
            counts.count(labels(member), self.lists[member as usize].iter().copied().map(labels), -1);
        }
        bereft
            .iter()
            .for_each(|&member| counts.count(labels(member), self.outside(member, position).map(labels), 1));
        counts
    }

    /// Predicts some rows of a split. `totals` are those of its training part.
    pub fn predict(
        &self,
        (method, k): (Method, usize),
        position: usize,
        split: &Split,
        rows: &[usize],
        totals: &Totals,
    ) -> Result<Vec<Prediction>> {
        let voter = Voter::fit(method, k, &mut TrainingPart { search: self, position, split })?;
        let outcomes = |member: u32| self.neighbor_set.outcomes(member);
        let predict = |&row: &usize| match self.members[row] {
            Some(member) => voter.vote(self.outside(member, position).map(outcomes), totals),
            None => {
                let point = self.training.scale.apply(self.training.features.row(row));
                let is_held_out = |other: u32| self.split_of[other as usize] == position;
                let hits = self.neighbor_set.searcher.nearest(&point, k, is_held_out);
                voter.vote(hits.iter().map(|hit| outcomes(hit.row)), totals)
            }
        };
        Ok(rows.iter().map(predict).collect())
    }
}

/// All but one split, as the source that a voting rule is trained from.
struct TrainingPart<'a> {
    search: &'a OneSearch<'a>,
    position: usize,
    split: &'a Split,
}

impl VoteSource for TrainingPart<'_> {
    fn algorithm_count(&self) -> usize {
        self.search.training.algorithm_count()
    }

    fn label_counts(&mut self, k: usize) -> Result<LabelCounts> {
        Ok(self.search.counts_without(k, self.position, self.split))
    }

    fn algorithm_distances(&mut self) -> Result<Matrix> {
        let all = self.search.training;
        algorithm_distances(all, &self.split.training_rows(all.problem_count()))
    }
}

/// Among 2k neighbours at most one split can have more than k. Where one does, k more come from outside it.
fn long_enough_lists(
    neighbor_set: &NeighborSet,
    split_of: &[usize],
    k: usize,
    largest: usize,
    control: &Control,
) -> Result<Vec<Vec<u32>>> {
    let mut lists = neighbor_set.neighborhoods(k + largest.min(k), control)?;
    let crowding = |hits: &Vec<Hit>| {
        let mut splits: Vec<usize> = hits.iter().map(|hit| split_of[hit.row as usize]).collect();
        splits.sort_unstable();
        splits.chunk_by(|a, b| a == b).find(|same| hits.len() - same.len() < k).map(|same| same[0])
    };
    let crowded: Vec<Option<usize>> = lists.iter().map(crowding).collect();
    let again: Vec<usize> = (0..lists.len()).filter(|&member| crowded[member].is_some()).collect();
    let skip = |own: usize, other: usize| own == other || Some(split_of[other]) == crowded[own];
    let further = neighbor_set.searcher.nearest_to_rows(
        &again,
        k,
        skip,
        &control.stage("finding neighbours in other groups", again.len()),
    )?;
    for (member, hits) in again.into_iter().zip(further) {
        let known =
            lists[member].iter().filter(|hit| Some(split_of[hit.row as usize]) != crowded[member]).count();
        lists[member].extend(&hits[known..]);
    }
    Ok(lists.into_iter().map(|hits| hits.iter().map(|hit| hit.row).collect()).collect())
}

/// For each part, the total of all the others and of `outside`.
///
/// Nothing is subtracted, so not even a rounding error of a held-out problem reaches its own baseline.
pub(super) fn totals_of_the_others(parts: &[Totals], outside: &Totals, empty: &Totals) -> Vec<Totals> {
    let mut totals = Vec::with_capacity(parts.len());
    let mut before = outside.clone();
    let mut after = empty.clone();
    for part in parts {
        totals.push(before.clone());
        before.join(part);
    }
    for (total, part) in totals.iter_mut().zip(parts).rev() {
        total.join(&after);
        after.join(part);
    }
    totals
}
