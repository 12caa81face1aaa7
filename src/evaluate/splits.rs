//! Which problems are held out together. Outcomes play no part in that.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use whichalgo_core::choice::choice;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{command, message, setting};
use whichalgo_core::random::seeded;
use whichalgo_learn::TrainingSet;
use whichalgo_learn::twins::group_count;

use super::sample::Unit;
use crate::snapshot::ProblemSet;

choice! {
    /// How problems are held out. Twins, whose features agree but for rounding, are held out together.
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
pub(super) const MOST_SPLITS: usize = 10_000;
const TRAINING_SHARE: f64 = 0.66;

/// The rows held out, in order, and the number that the split goes by.
pub(super) struct Split {
    pub number: usize,
    pub rows: Vec<usize>,
}

/// One split for each key. A row without a key is in none.
fn by_key(keys: impl Iterator<Item = Option<u32>>) -> Vec<Split> {
    let mut rows_by_key = BTreeMap::<u32, Vec<usize>>::new();
    for (row, key) in keys.enumerate() {
        if let Some(key) = key {
            rows_by_key.entry(key).or_default().push(row);
        }
    }
    rows_by_key.into_iter().map(|(key, rows)| Split { number: key as usize, rows }).collect()
}

/// Twins that the user put in one group come apart as that group does, under a protocol that divides groups.
fn problems_with_their_twins(set: &ProblemSet) -> Vec<Split> {
    let mut units = Vec::new();
    for twins in by_key(set.twins.iter().copied().map(Some)) {
        let is_one_group =
            twins.rows.iter().all(|&row| set.stated_groups[row] == set.stated_groups[twins.rows[0]]);
        if is_one_group {
            units.extend(twins.rows.into_iter().map(|row| Split { number: row, rows: vec![row] }));
        } else {
            units.push(Split { number: twins.rows[0], ..twins });
        }
    }
    units.sort_by_key(|unit| unit.number);
    units
}

impl Protocol {
    /// What is held out whole.
    pub(crate) fn unit(self) -> Unit {
        if matches!(self, Self::Groups | Self::GroupKfold) { Unit::Group } else { Unit::Problem }
    }

    pub(crate) fn keeps_groups(self) -> bool {
        self.unit() == Unit::Group
    }

    /// Whether it makes one split per problem or group, at the whole store's scale.
    pub(super) fn leaves_one_out(self) -> bool {
        matches!(self, Self::Loo | Self::Groups)
    }

    /// Whether the number of its splits can be chosen.
    pub(super) fn takes_a_count(self) -> bool {
        matches!(self, Self::Kfold | Self::GroupKfold | Self::Holdout)
    }

    pub(super) fn splits(self, set: &ProblemSet, count: Option<usize>, seed: u64) -> Result<Vec<Split>> {
        let problems = set.problems.len();
        let units = match self {
            Self::Groups | Self::GroupKfold => by_key(set.training.groups.iter().copied().map(Some)),
            Self::Folds => by_key(set.problems.iter().map(|problem| problem.fold)),
            _ => problems_with_their_twins(set),
        };
        let count = count.unwrap_or(if self == Self::Holdout { HOLDOUT_SPLITS } else { FOLDS });
        self.check_count(count)?;
        if self == Self::Folds && units.iter().all(|fold| fold.rows.len() == problems) {
            bail!(message![
                "the problems have no folds to hold out; give them a `fold` column with ",
                command("ingest").with("problems"),
                ", or use ",
                setting("protocol").to(Self::Kfold)
            ]);
        }
        // Twins make fewer folds, and are no reason to refuse.
        let most_units = if self.keeps_groups() { group_count(&set.stated_groups) } else { problems };
        self.check_units(if units.len() > 1 { most_units } else { units.len() }, count)?;
        let folds = count.min(units.len());
        Ok(match self {
            Self::Folds | Self::Loo | Self::Groups => units,
            Self::Kfold | Self::GroupKfold => deal(units, folds, seed),
            Self::Holdout => (0..count).map(|number| hold_out(&units, number, seed)).collect(),
        })
    }

    fn check_count(self, count: usize) -> Result<()> {
        let fewest = if self == Self::Holdout { 1 } else { 2 };
        if !(fewest..=MOST_SPLITS).contains(&count) {
            let splits = setting("splits");
            bail!([Value: count], message!["{count} splits cannot be made; give ", splits, " from {fewest} to {MOST_SPLITS}"]);
        }
        Ok(())
    }

    /// Requires enough problems or groups for `count` splits.
    fn check_units(self, units: usize, count: usize) -> Result<()> {
        let instead = |protocol: Self| setting("protocol").to(protocol);
        let (needed, remedy) = match self {
            Self::Folds => return Ok(()),
            Self::Loo => (2, "add more".into()),
            Self::Groups => (2, message!["add more, or use ", instead(Self::Loo)]),
            Self::Holdout => (3, message!["add more, or use ", instead(Self::Loo)]),
            Self::Kfold => (count, message!["use ", instead(Self::Loo), ", or fewer ", setting("splits")]),
            Self::GroupKfold => {
                (count, message!["use ", instead(Self::Groups), ", or fewer ", setting("splits")])
            }
        };
        if units < needed {
            let noun = self.unit().name();
            let found = counted(units, noun);
            bail!([Count: units], message!["{self} needs at least {needed} {noun}s, and the store has {found}; ", remedy]);
        }
        Ok(())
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

fn hold_out(units: &[Split], number: usize, seed: u64) -> Split {
    let mut units: Vec<&Split> = units.iter().collect();
    units.shuffle(&mut seeded(seed, u64::MAX - 1 - number as u64));
    let held_out = &units[(TRAINING_SHARE * units.len() as f64).round() as usize..];
    let mut rows: Vec<usize> = held_out.iter().flat_map(|unit| unit.rows.iter().copied()).collect();
    rows.sort_unstable();
    Split { number, rows }
}

impl Split {
    /// Its rows about which something is known.
    pub fn scored_rows<'a>(&'a self, training: &'a TrainingSet) -> impl Iterator<Item = usize> + 'a {
        let is_known = |&row: &usize| {
            let outcomes = training.outcomes(row);
            outcomes.labels.known().next().is_some() || outcomes.values.known().next().is_some()
        };
        self.rows.iter().copied().filter(is_known)
    }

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
