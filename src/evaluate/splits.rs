//! Which problems are held out together. Outcomes play no part in that.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::choice::choice;
use crate::error::{Result, bail, counted};
use crate::random::seeded;
use crate::snapshot::View;

choice! {
    /// How problems are held out.
    Protocol, "protocol" {
        /// Each problem in turn.
        Loo = "loo",
        /// Each group in turn.
        Groups = "groups",
        /// Ten seeded folds of problems.
        Kfold = "kfold",
        /// Ten seeded folds of whole groups.
        GroupKfold = "group-kfold",
        /// The folds that came with the data. A problem without one is always trained on.
        Folds = "folds",
        /// Thirty seeded splits, with 66% to train on.
        Holdout = "holdout",
    }
}

pub(super) const FOLDS: usize = 10;
const HOLDOUT_SPLITS: usize = 30;
const TRAINING_SHARE: f64 = 0.66;

/// The rows held out, in order, and the number that the split goes by.
pub(super) struct Split {
    pub number: usize,
    pub rows: Vec<usize>,
}

fn by_key(keys: impl Iterator<Item = Option<u32>>) -> Vec<Split> {
    let mut splits = BTreeMap::<u32, Vec<usize>>::new();
    keys.enumerate()
        .for_each(|(row, key)| key.into_iter().for_each(|key| splits.entry(key).or_default().push(row)));
    splits.into_iter().map(|(key, rows)| Split { number: key as usize, rows }).collect()
}

impl Protocol {
    pub(crate) fn keeps_groups(self) -> bool {
        matches!(self, Self::Groups | Self::GroupKfold)
    }

    /// Whether it makes one split per problem or group, at the whole store's scale.
    pub(super) fn leaves_one_out(self) -> bool {
        matches!(self, Self::Loo | Self::Groups)
    }

    pub(super) fn splits(self, view: &View, count: Option<usize>, seed: u64) -> Result<Vec<Split>> {
        let problems = view.problems.len();
        let units = match self {
            Self::Groups | Self::GroupKfold => by_key(view.training.groups.iter().copied().map(Some)),
            Self::Folds => by_key(view.problems.iter().map(|problem| problem.fold)),
            _ => (0..problems).map(|row| Split { number: row, rows: vec![row] }).collect(),
        };
        let folds = count.unwrap_or(FOLDS);
        let noun = if self.keeps_groups() { "group" } else { "problem" };
        let too_few = |needed: usize, remedy: &str| {
            if units.len() < needed {
                bail!(
                    "{self} needs at least {needed} {noun}s, and the store has {}; {remedy}",
                    counted(units.len(), noun)
                );
            }
            Ok(())
        };
        match self {
            _ if count
                .is_some_and(|count| count < 2 - usize::from(self == Self::Holdout) || count > 10_000) =>
            {
                bail!("{folds} splits cannot be made; give --splits from 2 to 10000")
            }
            Self::Folds if units.iter().all(|fold| fold.rows.len() == problems) => {
                bail!(
                    "the problems have no folds to hold out; give them a `fold` column with `ingest --problems`, or use --protocol kfold"
                )
            }
            Self::Folds => Ok(units),
            Self::Loo => too_few(2, "add more").map(|()| units),
            Self::Groups => too_few(2, "add more, or use --protocol loo").map(|()| units),
            Self::Kfold => {
                too_few(folds, "use --protocol loo, or fewer --splits").map(|()| deal(units, folds, seed))
            }
            Self::GroupKfold => {
                too_few(folds, "use --protocol groups, or fewer --splits").map(|()| deal(units, folds, seed))
            }
            Self::Holdout => {
                too_few(3, "add more, or use --protocol loo")?;
                Ok((0..count.unwrap_or(HOLDOUT_SPLITS))
                    .map(|number| hold_out(problems, number, seed))
                    .collect())
            }
        }
    }
}

/// Deals shuffled units out, each to the fold that is smallest so far.
fn deal(mut units: Vec<Split>, folds: usize, seed: u64) -> Vec<Split> {
    units.shuffle(&mut seeded(seed, u64::MAX));
    let mut splits: Vec<Split> = (0..folds).map(|number| Split { number, rows: Vec::new() }).collect();
    for unit in units {
        if let Some(smallest) = splits.iter_mut().min_by_key(|split| split.rows.len()) {
            smallest.rows.extend(unit.rows);
        }
    }
    splits.iter_mut().for_each(|split| split.rows.sort_unstable());
    splits
}

fn hold_out(problems: usize, number: usize, seed: u64) -> Split {
    let mut rows: Vec<usize> = (0..problems).collect();
    rows.shuffle(&mut seeded(seed, u64::MAX - 1 - number as u64));
    let mut rows = rows.split_off((TRAINING_SHARE * problems as f64).round() as usize);
    rows.sort_unstable();
    Split { number, rows }
}

impl Split {
    pub fn training_rows(&self, problems: usize) -> Vec<usize> {
        (0..problems).filter(|row| self.rows.binary_search(row).is_err()).collect()
    }

    /// Whether it holds out part of a group and trains on the rest.
    pub fn divides_a_group(&self, groups: &[u32], sizes: &[usize]) -> bool {
        let mut held: Vec<u32> = self.rows.iter().map(|&row| groups[row]).collect();
        held.sort_unstable();
        held.chunk_by(|a, b| a == b).any(|same| same.len() < sizes[same[0] as usize])
    }
}
