//! Runs, and what the user gave, become the values, ranks and labels that methods learn from.

mod arr;
mod derive;
mod objective;

pub(crate) use derive::{Derived, Standing};
pub use objective::{FailureScore, LabelTest, Objective};
pub(crate) use objective::{Goal, RUNTIME};

use crate::stats::ranks::average_ranks;
use crate::store::{Facts, Names, RunLog};

/// Some of a catalog's names as the columns of a matrix, in the order of the names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Roster {
    pub ids: Vec<u32>,
    pub names: Vec<String>,
    columns: Vec<Option<u32>>,
}

impl Roster {
    pub fn new(all: &Names, ids: Vec<u32>) -> Self {
        let mut columns = vec![None; all.id_limit()];
        for (column, &id) in ids.iter().enumerate() {
            columns[id as usize] = Some(column as u32);
        }
        Self { names: ids.iter().map(|&id| all.name(id).into()).collect(), ids, columns }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn column(&self, id: u32) -> Option<usize> {
        self.columns.get(id as usize).copied().flatten().map(|column| column as usize)
    }

    /// For a roster of features: one problem's values, NaN where it has none.
    pub fn feature_row(&self, facts: &Facts) -> Vec<f64> {
        self.spread(facts.features.iter(), f64::NAN)
    }

    /// One cell per column; `unknown` where `cells` has none.
    pub fn spread<T: Clone>(&self, cells: impl IntoIterator<Item = (u32, T)>, unknown: T) -> Vec<T> {
        let mut row = vec![unknown; self.len()];
        for (id, cell) in cells {
            if let Some(column) = self.column(id) {
                row[column] = cell;
            }
        }
        row
    }
}

/// Whether a problem has labels, which is the same under every objective.
pub(crate) fn is_ranked(runs: &RunLog, given: &Facts, roster: &Roster) -> bool {
    let counts = |id: &u32| roster.column(*id).is_some();
    let mut ran = runs.rows.iter().map(|row| row.algorithm).filter(counts);
    ran.next().is_some_and(|first| ran.any(|other| other != first))
        || given.labels.keys().any(counts)
        || given.ranks.keys().filter(|id| counts(id)).count() > 1
}

/// One problem's outcome for each algorithm of a roster. NaN and `None` are unknown.
#[derive(Clone, Debug)]
pub(crate) struct Targets {
    pub values: Vec<f64>,
    /// Among the algorithms that this problem knows; not yet stretched.
    pub ranks: Vec<f64>,
    pub labels: Vec<Option<bool>>,
    pub runtimes: Vec<f64>,
    /// The share of runs that failed.
    pub failures: Vec<f64>,
    /// Whether some label rests on the tolerance, for want of a test.
    pub untested: bool,
    /// Whether ANOVA was asked for and its assumptions failed.
    pub fell_back: bool,
    /// Whether given labels or ranks took the place of derived ones.
    pub overridden: bool,
    /// Whether some run counts as failed only because it lacks the metric.
    pub unscored: bool,
}

impl Targets {
    pub fn new(derived: &Derived, given: &Facts, goal: &Goal, roster: &Roster) -> Self {
        let standings = || derived.standings.iter();
        let numbers =
            |get: fn(&Standing) -> f64| roster.spread(standings().map(|s| (s.algorithm, get(s))), f64::NAN);
        let mut targets = Self {
            values: numbers(|standing| standing.value),
            ranks: numbers(|standing| standing.rank),
            labels: roster
                .spread(standings().map(|standing| (standing.algorithm, standing.appropriate)), None),
            runtimes: numbers(|standing| standing.runtime),
            failures: numbers(|standing| f64::from(standing.failures) / f64::from(standing.runs)),
            untested: derived.lacks_a_test(),
            fell_back: goal.test == LabelTest::Anova && derived.friedman.is_some() && !derived.parametric,
            overridden: false,
            unscored: false,
        };
        if given.has_given() {
            targets.apply_given(given, roster);
            if derived.standings.is_empty() {
                targets.values = targets.ranks.iter().map(|rank| goal.cost_sign() * rank).collect();
            }
        }
        targets
    }

    fn apply_given(&mut self, given: &Facts, roster: &Roster) {
        let was_derived = self.is_ranked();
        let ranking = |keys: Vec<f64>| {
            (keys.iter().filter(|key| !key.is_nan()).count() > 1).then(|| average_ranks(&keys))
        };
        let ranks = ranking(roster.spread(given.ranks.iter().map(|(&id, &rank)| (id, rank)), f64::NAN));
        let labels = roster.spread(given.labels.iter().map(|(&id, &label)| (id, Some(label))), None);
        let has_labels = labels.iter().any(Option::is_some);
        self.overridden = was_derived && (has_labels || ranks.is_some());
        if has_labels {
            self.labels.iter_mut().zip(&labels).for_each(|(label, given)| *label = given.or(*label));
        }
        match ranks {
            Some(ranks) => {
                if !has_labels && !was_derived {
                    let first = ranks.iter().copied().fold(f64::NAN, f64::min);
                    self.labels =
                        ranks.iter().map(|&rank| (!rank.is_nan()).then_some(rank == first)).collect();
                }
                self.ranks = ranks;
            }
            None if !was_derived => {
                let places =
                    labels.iter().map(|label| label.map_or(f64::NAN, |first| if first { 1.0 } else { 2.0 }));
                self.ranks = ranking(places.collect()).unwrap_or_else(|| vec![f64::NAN; labels.len()]);
            }
            None => {}
        }
    }

    /// Whether the problem has labels, and so can be a neighbour in a method that votes.
    pub fn is_ranked(&self) -> bool {
        self.labels.iter().any(Option::is_some)
    }
}
