//! Where each algorithm can run, learned from where it ran.
//!
//! A kernel that is never offered for small shapes has no bad result on them, so a method would pick it there.
//! Each algorithm with missing runs therefore gets a tree that tells the problems it ran on from the others. The tree
//! counts only if it also tells them apart in held-out groups, so runs missing at random stay unknown.

mod attendance;
mod quantity;
mod split;
mod stated;
mod tree;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use whichalgo_core::error::counted;
use whichalgo_core::message::{Field, Notice, notice};
use whichalgo_core::parallel::Parallel;

use self::attendance::{Absence, Attendance, Record, Tally};
use self::split::SortedRows;
use self::stated::StatedLimits;
use self::tree::{Region, RegionTree};
use super::{Eligible, TrainingSet};

const FOLDS: u32 = 5;
/// The log-likelihood that held-out groups must gain, which chance gives about once in a hundred times.
const LEAST_HELD_OUT_GAIN: f64 = 3.0;
/// Where it is said never to run, an algorithm may have run at most this share as often as elsewhere.
const MOST_RELATIVE_RATE: f64 = 0.2;
/// Trees are grown for this many records, those with the most runs, which bounds the time on a tuning history.
const MOST_TREES: usize = 512;
/// An algorithm that ran in fewer groups may be too rare for its own tree.
const RARE_GROUPS: usize = 10;
/// A rare algorithm is confined to its regimes if chance would put all its runs there less often than this.
const CHANCE_LEVEL: f64 = 0.05;

/// The regions of a problem in all the trees. Problems of one regime are offered the same algorithms.
type Regime = Vec<Region>;

/// Where one algorithm applies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Domain {
    Everywhere,
    /// Where the tree of this number says so.
    Tree(usize),
    /// In the regimes of these numbers. A kernel made for a few odd shapes takes the place of others on them.
    Regimes(BTreeSet<usize>),
}

/// Empty, and free to ask, unless the features predict which algorithms ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Applicability {
    trees: Vec<RegionTree>,
    /// The number of each regime that was seen.
    regimes: BTreeMap<Regime, usize>,
    /// By algorithm.
    domains: Vec<Domain>,
    stated: StatedLimits,
}

impl Applicability {
    /// The most problems that it learns from.
    pub const MOST_PROBLEMS: usize = 20_000;

    pub fn of(training: &TrainingSet) -> Self {
        Self::fit(training, &Vec::from_iter(0..training.problem_count()))
    }

    /// Learns from these rows alone. A threshold on a vector's coordinate is no limit of an algorithm.
    pub fn fit(training: &TrainingSet, rows: &[usize]) -> Self {
        let training = &*training.without_vectors();
        let mut model = Self::from_attendance(training, rows);
        model.stated = StatedLimits::fit(training, rows);
        if !model.stated.is_empty() {
            model.domains.resize(training.algorithm_count(), Domain::Everywhere);
        }
        model
    }

    fn from_attendance(training: &TrainingSet, rows: &[usize]) -> Self {
        if !Self::has_missing_runs(training, rows.iter().copied()) {
            return Self::default();
        }
        let attendance = Attendance::new(training, rows);
        let records = attendance.records_with_missing_runs(MOST_TREES);
        if records.is_empty() {
            return Self::default();
        }
        let sorted = SortedRows::new(&attendance.features, &training.categories);
        let grow = |record: &&Record| validated_tree(&attendance, &sorted, record, records.len());
        let grown: Vec<Option<RegionTree>> = records.iter().par_map(1, grow);

        let mut model =
            Self { domains: vec![Domain::Everywhere; training.algorithm_count()], ..Self::default() };
        for (record, tree) in records.iter().zip(grown) {
            let Some(tree) = tree else { continue };
            for &algorithm in &record.algorithms {
                model.domains[algorithm] = Domain::Tree(model.trees.len());
            }
            model.trees.push(tree);
        }
        if model.trees.is_empty() {
            return Self::default();
        }
        model.confine_rare_algorithms(&attendance);
        model
    }

    /// Whether algorithms were compared on these problems, and some problem lacks one. If not, there is nothing to
    /// learn.
    pub fn has_missing_runs(training: &TrainingSet, rows: impl Iterator<Item = usize> + Clone) -> bool {
        let counts = rows.map(|row| training.attempt_count(row));
        !training.single_columns().is_empty()
            && counts.clone().any(|count| (1..training.algorithm_count()).contains(&count))
            && counts.clone().any(|count| count > 1)
    }

    /// Whether every algorithm is eligible for every problem.
    pub fn is_unrestricted(&self) -> bool {
        self.trees.is_empty() && self.stated.is_empty()
    }

    /// The algorithms that ran on problems like this one. Where none surely did, those that may have.
    pub fn eligible(&self, features: &[f64]) -> Eligible {
        if self.is_unrestricted() {
            return Eligible::all();
        }
        let regime = self.regime(features);
        let regime_number = self.regimes.get(&regime);
        let region = |domain: &Domain| match domain {
            Domain::Everywhere => Region::Ran,
            Domain::Tree(tree) => regime[*tree],
            Domain::Regimes(own) if regime_number.is_some_and(|number| own.contains(number)) => Region::Ran,
            Domain::Regimes(_) => Region::NeverRan,
        };
        let with_stated =
            |(algorithm, own): (usize, Region)| own.max(self.stated.region(algorithm, features));
        let regions = || self.domains.iter().map(region).enumerate().map(with_stated);
        Eligible::from_flags(regions().map(|region| region == Region::Ran))
            .or_else(|| Eligible::from_flags(regions().map(|region| region != Region::NeverRan)))
            .unwrap_or_default()
    }

    /// Whether an algorithm is eligible whatever the features.
    pub fn applies_everywhere(&self, algorithm: usize) -> bool {
        self.domains.get(algorithm).is_none_or(|domain| *domain == Domain::Everywhere)
            && !self.stated.limits(algorithm)
    }

    pub fn notice(&self) -> Option<Notice> {
        let count = (0..self.domains.len()).filter(|&algorithm| !self.applies_everywhere(algorithm)).count();
        (count > 0).then(|| {
            notice!(
                Method,
                "{} ran only on some kinds of problem, and will be advised only for those",
                counted(count, "algorithm")
            )
            .about(Field::Count, count)
        })
    }

    fn regime(&self, features: &[f64]) -> Regime {
        self.trees.iter().map(|tree| tree.region(features)).collect()
    }

    /// The trees show that absence means something in this table, so they also speak for algorithms that ran too
    /// seldom to show it themselves.
    fn confine_rare_algorithms(&mut self, attendance: &Attendance) {
        let mut regime_of_row = Vec::new();
        for features in attendance.features.rows() {
            let regime = self.regime(features);
            let next = self.regimes.len();
            regime_of_row.push(*self.regimes.entry(regime).or_insert(next));
        }
        let mut shares = vec![0.0; self.regimes.len()];
        for &regime in &regime_of_row[..attendance.compared_count] {
            shares[regime] += 1.0 / attendance.compared_count as f64;
        }
        for record in &attendance.records {
            let groups = attendance.compared_groups(record);
            let has_only_lone_runs = groups == 0 && !record.rows.is_empty();
            let has_tree = !self.applies_everywhere(record.algorithms[0]);
            if has_tree || has_only_lone_runs || groups >= RARE_GROUPS {
                continue;
            }
            let regimes: BTreeSet<usize> =
                record.rows.iter().map(|&row| regime_of_row[row as usize]).collect();
            let share: f64 = regimes.iter().map(|&regime| shares[regime]).sum();
            if libm::pow(share, groups.max(1) as f64) < CHANCE_LEVEL {
                for &algorithm in &record.algorithms {
                    self.domains[algorithm] = Domain::Regimes(regimes.clone());
                }
            }
        }
    }
}

/// A record's tree, if it finds a region without runs, and trees grown without a group foretell that group.
/// `rivals` is the number of records that get this chance.
fn validated_tree(
    attendance: &Attendance,
    sorted: &SortedRows,
    record: &Record,
    rivals: usize,
) -> Option<RegionTree> {
    let tallies = attendance.tallies(record);
    let tree = RegionTree::grow(&attendance.features, sorted, &tallies, Absence::Observed)?;

    let mut where_ran = Tally::default();
    let mut where_never_ran = Tally::default();
    for fold in 0..FOLDS {
        let is_held_out = |row: usize| attendance.groups[row] % FOLDS == fold;
        let training_rows = sorted.filtered(|row| !is_held_out(row));
        let Some(fold_tree) =
            RegionTree::grow(&attendance.features, &training_rows, &tallies, Absence::Observed)
        else {
            continue;
        };
        for row in (0..attendance.compared_count).filter(|&row| is_held_out(row)) {
            match fold_tree.region(attendance.features.row(row)) {
                Region::Ran => where_ran += tallies[row],
                Region::NeverRan => where_never_ran += tallies[row],
                Region::Unseen => {}
            }
        }
    }
    let is_beyond_chance =
        where_ran.gain_apart_from(where_never_ran) > LEAST_HELD_OUT_GAIN + libm::log(rivals as f64);
    let is_absent = where_never_ran.rate() <= MOST_RELATIVE_RATE * where_ran.rate();
    (is_beyond_chance && is_absent).then_some(tree)
}
