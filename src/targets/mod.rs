//! Runs, and what the user gave, become the values, ranks and labels that methods learn from.

mod arr;
mod columns;
mod derive;
mod features;
mod goal;
mod relative;

pub(crate) use columns::ColumnIndex;
#[cfg(feature = "report")]
pub(crate) use derive::successful_scores;
pub(crate) use derive::{Standing, Standings};
pub(crate) use features::FeatureColumns;
pub(crate) use goal::{Goal, default_metric, stored_spelling};
pub(crate) use relative::{RelativeValues, constant_loss, has_target_unit, loss_floor};

use whichalgo_core::objective::LabelTest;
use whichalgo_core::stats::ranks::average_ranks;
use whichalgo_learn::sparse::SparseVec;

use crate::store::{Catalog, Facts, RunLog};

/// Begins the key of stored standings. Change it with the rules that derive them, so that old ones go unused.
pub(crate) const RULES: &str = "rules 2; ";

/// Whether a store's standings, and its index of the ranked problems, were derived as they are today.
pub(crate) fn follows_current_rules(catalog: &Catalog) -> bool {
    catalog.targets_key.starts_with(RULES)
}

/// Whether a problem has labels under the goal.
pub(crate) fn is_ranked(runs: &RunLog, given: &Facts, goal: &Goal, algorithms: &ColumnIndex) -> bool {
    let counts = |id: &u32| algorithms.column(*id).is_some();
    derive::has_rivals(runs, goal, algorithms)
        || given.labels.keys().any(counts)
        || given.ranks.keys().filter(|id| counts(id)).count() > 1
}

/// One problem's outcomes, by the algorithms' columns. NaN and `None` are unknown.
///
/// All the vectors have the same cells: one for each algorithm that ran, or has a given label or rank.
#[derive(Clone, Debug)]
pub(crate) struct Targets {
    pub values: SparseVec<f64>,
    /// Among the algorithms that this problem knows; not yet stretched.
    pub ranks: SparseVec<f64>,
    pub labels: SparseVec<Option<bool>>,
    pub runtimes: SparseVec<f64>,
    /// The share of runs that failed.
    pub failures: SparseVec<f32>,
    /// Whether some label rests on the tolerance, for want of a test.
    pub untested: bool,
    /// Whether ANOVA was asked for and its assumptions failed.
    pub fell_back: bool,
    /// Whether given labels or ranks took the place of derived ones.
    pub overridden: bool,
}

/// The columns in which one problem has a cell.
struct CellLayout<'a> {
    algorithms: &'a ColumnIndex,
    columns: Vec<u32>,
}

impl<'a> CellLayout<'a> {
    fn new(derived: &Standings, given: &Facts, algorithms: &'a ColumnIndex) -> Self {
        let ran = derived.standings.iter().map(|standing| standing.algorithm);
        let ids = ran.chain(given.labels.keys().copied()).chain(given.ranks.keys().copied());
        let mut columns: Vec<u32> = ids.filter_map(|id| Some(algorithms.column(id)? as u32)).collect();
        columns.sort_unstable();
        columns.dedup();
        Self { algorithms, columns }
    }

    /// From `(algorithm id, cell)`; `unknown` where there is none.
    fn fill<T: Copy>(&self, cells: impl Iterator<Item = (u32, T)>, unknown: T) -> SparseVec<T> {
        let is_complete = self.columns.len() == self.algorithms.len();
        let mut filled = vec![unknown; self.columns.len()];
        for (id, cell) in cells {
            let Some(column) = self.algorithms.column(id) else { continue };
            let position =
                if is_complete { column } else { self.columns.partition_point(|&at| at < column as u32) };
            filled[position] = cell;
        }
        SparseVec::new(self.algorithms.len(), &self.columns, filled)
    }
}

impl Targets {
    pub fn new(derived: &Standings, given: &Facts, goal: &Goal, algorithms: &ColumnIndex) -> Self {
        let layout = CellLayout::new(derived, given, algorithms);
        let standings = || derived.standings.iter();
        let numbers = |get: fn(&Standing) -> f64| {
            layout.fill(standings().map(|standing| (standing.algorithm, get(standing))), f64::NAN)
        };
        let failed_shares = standings().map(|standing| (standing.algorithm, standing.failed_share() as f32));
        let mut targets = Self {
            values: numbers(|standing| standing.value),
            ranks: numbers(|standing| standing.rank),
            labels: layout.fill(standings().map(|standing| (standing.algorithm, standing.appropriate)), None),
            runtimes: numbers(|standing| standing.runtime),
            failures: layout.fill(failed_shares, f32::NAN),
            untested: derived.lacks_a_test(),
            fell_back: goal.test == LabelTest::Anova && derived.friedman.is_some() && !derived.parametric,
            overridden: false,
        };
        if given.has_given() {
            let ranks = layout.fill(given.ranks.iter().map(|(&id, &rank)| (id, rank)), f64::NAN);
            let labels = layout.fill(given.labels.iter().map(|(&id, &label)| (id, Some(label))), None);
            targets.apply_given(ranks.as_row().cells(), labels.as_row().cells());
            if derived.standings.is_empty() {
                for (value, rank) in targets.values.cells_mut().iter_mut().zip(targets.ranks.as_row().cells())
                {
                    *value = goal.cost_sign() * rank;
                }
            }
        }
        targets
    }

    /// Both slices have one entry per cell.
    fn apply_given(&mut self, given_ranks: &[f64], given_labels: &[Option<bool>]) {
        let was_derived = self.is_ranked();
        let has_labels = given_labels.iter().any(Option::is_some);
        let mut ranks = ranks_of(given_ranks);
        self.overridden = was_derived && (has_labels || ranks.is_some());
        for (label, given) in self.labels.cells_mut().iter_mut().zip(given_labels) {
            *label = given.or(*label);
        }
        match &ranks {
            _ if was_derived => {}
            Some(ranks) if !has_labels => {
                let first = ranks.iter().copied().fold(f64::NAN, f64::min);
                for (label, &rank) in self.labels.cells_mut().iter_mut().zip(ranks) {
                    *label = (!rank.is_nan()).then_some(rank == first);
                }
            }
            Some(_) => {}
            None => {
                let place = |label: &Option<bool>| label.map_or(f64::NAN, |first| f64::from(!first));
                ranks = ranks_of(&given_labels.iter().map(place).collect::<Vec<_>>());
            }
        }
        if let Some(ranks) = ranks {
            self.ranks.cells_mut().copy_from_slice(&ranks);
        }
    }

    /// Whether the problem has labels, and so can be a neighbour in a method that votes.
    pub fn is_ranked(&self) -> bool {
        self.labels.as_row().cells().iter().any(Option::is_some)
    }

    /// The ranks of a problem that knows j of the m algorithms, stretched from 1..j to 1..m.
    pub fn stretched_ranks(&self, algorithm_count: usize) -> SparseVec<f64> {
        let known = self.ranks.as_row().known().count();
        let mut ranks = self.ranks.clone();
        if 1 < known && known < algorithm_count {
            for rank in ranks.cells_mut() {
                *rank = 1.0 + (*rank - 1.0) * (algorithm_count - 1) as f64 / (known - 1) as f64;
            }
        }
        ranks
    }
}

/// Nothing where fewer than two keys are known.
fn ranks_of(keys: &[f64]) -> Option<Vec<f64>> {
    (keys.iter().filter(|key| !key.is_nan()).count() > 1).then(|| average_ranks(keys))
}
