//! Leave-one-out for the voting methods, exactly as a refit would give it, from a single neighbour search.
//!
//! Unlike a learner, this sees the held-out outcomes, and must take them out again itself. The tests
//! hold it to real refits.

use std::sync::Arc;

use super::splits::Split;
use crate::control::Control;
use crate::error::Result;
use crate::learn::baseline::Baseline;
use crate::learn::voting::{AlgorithmDistances, Ballot, Electorate, LabelCounts, Voter};
use crate::learn::{Method, Prediction, Recipe, TrainingSet};
use crate::neighbors::Hit;

pub(super) struct OneSearch<'a> {
    training: &'a TrainingSet,
    electorate: Arc<Electorate>,
    /// By row: the member of the electorate that it is, if any.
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
        electorate: Arc<Electorate>,
        splits: &[Split],
        recipes: &[Recipe],
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(k) = recipes.iter().filter_map(Recipe::plain_k).max() else { return Ok(None) };
        let size = electorate.rows.len();
        let mut members = vec![None; training.problem_count()];
        electorate.rows.iter().zip(0..).for_each(|(&row, member)| members[row] = Some(member));
        let mut split_of = vec![0; size];
        let mut largest = 0;
        for (position, split) in splits.iter().enumerate() {
            let held = split.rows.iter().filter_map(|&row| members[row]);
            largest = largest.max(held.inspect(|&member| split_of[member as usize] = position).count());
        }
        if size - largest <= k {
            return Ok(None);
        }
        let lists = long_enough_lists(&electorate, &split_of, k, largest, control)?;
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
                counts.count(electorate.labels(own), list.iter().map(|&other| electorate.labels(other)), 1)
            });
            (k, counts)
        };
        let counts = recipes
            .iter()
            .filter(|recipe| recipe.method == Method::MlKnn)
            .filter_map(Recipe::plain_k)
            .map(count_all)
            .collect();
        Ok(Some(Self { training, electorate, members, split_of, lists, reverse, counts }))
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
        let labels = |member: u32| self.electorate.labels(member);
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
        totals: &Baseline,
    ) -> Vec<Prediction> {
        let distances =
            || AlgorithmDistances::new(self.training, &split.training_rows(self.training.problem_count()));
        let ballot = Ballot::new(method, totals, || self.counts_without(k, position, split), distances);
        let voter = Voter { k, algorithms: self.training.algorithm_count(), ballot };
        let predict = |&row: &usize| match self.members[row] {
            Some(member) => self.electorate.vote(&voter, self.outside(member, position)),
            None => {
                let point = self.training.scale.apply(self.training.features.row(row));
                let hits = self
                    .electorate
                    .searcher
                    .nearest(&point, k, |other| self.split_of[other as usize] == position);
                self.electorate.vote(&voter, hits.iter().map(|hit| hit.row))
            }
        };
        rows.iter().map(predict).collect()
    }
}

/// Among 2k neighbours at most one split can have more than k. Where one does, k more come from outside it.
fn long_enough_lists(
    electorate: &Electorate,
    split_of: &[usize],
    k: usize,
    largest: usize,
    control: &Control,
) -> Result<Vec<Vec<u32>>> {
    let mut lists = electorate.neighborhoods(k + largest.min(k), control)?;
    let crowding = |hits: &Vec<Hit>| {
        let mut splits: Vec<usize> = hits.iter().map(|hit| split_of[hit.row as usize]).collect();
        splits.sort_unstable();
        splits.chunk_by(|a, b| a == b).find(|same| hits.len() - same.len() < k).map(|same| same[0])
    };
    let crowded: Vec<Option<usize>> = lists.iter().map(crowding).collect();
    let again: Vec<usize> = (0..lists.len()).filter(|&member| crowded[member].is_some()).collect();
    let skip = |own: usize, other: usize| own == other || Some(split_of[other]) == crowded[own];
    let further = electorate.searcher.nearest_to_rows(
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
pub(super) fn totals_of_the_others(
    parts: &[Baseline],
    outside: &Baseline,
    empty: &Baseline,
) -> Vec<Baseline> {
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
