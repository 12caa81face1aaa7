//! Which algorithms ran on which problems, whatever came of it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Sub};

use whichalgo_core::matrix::Matrix;
use whichalgo_core::random::seeded;

use super::Applicability;
use crate::TrainingSet;
use crate::forest::sample;

/// With fewer groups, single problems are held out.
const FEWEST_GROUPS: usize = 10;
/// An algorithm that ran on this share of the problems is one that always runs.
const NEARLY_ALL: f64 = 0.9;

/// What it means that an algorithm is absent from a problem.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Absence {
    /// It has no run there, which may be chance.
    Observed,
    /// Its run has the status `inapplicable`.
    Stated,
}

/// How many groups an algorithm ran in, and how many it was absent from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub ran: f64,
    pub absent: f64,
}

impl Tally {
    pub fn total(self) -> f64 {
        self.ran + self.absent
    }

    pub fn rate(self) -> f64 {
        self.ran / self.total()
    }

    /// The log-likelihood that is gained by giving the two tallies a rate each.
    pub fn gain_apart_from(self, other: Self) -> f64 {
        let mut together = self;
        together += other;
        self.log_likelihood() + other.log_likelihood() - together.log_likelihood()
    }

    fn log_likelihood(self) -> f64 {
        let term = |count: f64| if count > 0.0 { count * libm::log(count) } else { 0.0 };
        term(self.ran) + term(self.absent) - term(self.total())
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.ran += other.ran;
        self.absent += other.absent;
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { ran: self.ran - other.ran, absent: self.absent - other.absent }
    }
}

/// Algorithms that ran on exactly the same problems.
pub(super) struct Record {
    pub algorithms: Vec<usize>,
    /// In order.
    pub rows: Vec<u32>,
}

/// The problems that compare algorithms come first. The rest have a lone run, which shows where that algorithm can
/// run, and says nothing of the others.
pub(super) struct Attendance {
    pub features: Matrix,
    /// By row, numbered consecutively from 0.
    pub groups: Vec<u32>,
    pub compared_count: usize,
    /// Every algorithm is in one.
    pub records: Vec<Record>,
}

impl Attendance {
    pub fn new(training: &TrainingSet, rows: &[usize]) -> Self {
        let fallback = fallback_algorithm(training, rows);
        let is_compared =
            |row: usize| training.attempt_count(row) > 1 || training.attempted(row).next() == fallback;
        let attempted = rows.iter().filter(|&&row| training.attempt_count(row) > 0);
        let (compared, lone) = attempted.partition(|&&row| is_compared(row));
        let mut random = seeded(0, 0);
        let mut rows: Vec<usize> = sample(compared, Applicability::MOST_PROBLEMS, &mut random);
        let compared_count = rows.len();
        rows.extend(sample(lone, Applicability::MOST_PROBLEMS, &mut random));

        let mut rows_by_algorithm = vec![Vec::new(); training.algorithm_count()];
        for (&row, position) in rows.iter().zip(0..) {
            for algorithm in training.attempted(row) {
                rows_by_algorithm[algorithm].push(position);
            }
        }
        let mut algorithms_by_rows = BTreeMap::<Vec<u32>, Vec<usize>>::new();
        for (algorithm, rows) in rows_by_algorithm.into_iter().enumerate() {
            algorithms_by_rows.entry(rows).or_default().push(algorithm);
        }
        Self {
            features: training.features.select_rows(&rows),
            groups: training.validation_groups(&rows, FEWEST_GROUPS),
            compared_count,
            records: algorithms_by_rows
                .into_iter()
                .map(|(rows, algorithms)| Record { algorithms, rows })
                .collect(),
        }
    }

    /// The records that lack some compared problem, and have two groups to hold one out from. Of too many, those
    /// with the most runs.
    pub fn records_with_missing_runs(&self, most: usize) -> Vec<&Record> {
        let has_missing_runs = |record: &&Record| self.compared_rows(record).len() < self.compared_count;
        let mut records: Vec<&Record> = self.records.iter().filter(has_missing_runs).collect();
        records.retain(|record| self.compared_groups(record) > 1);
        records.sort_by_key(|record| Reverse(record.rows.len()));
        records.truncate(most);
        records
    }

    /// In how many groups a record's algorithms were compared with others.
    pub fn compared_groups(&self, record: &Record) -> usize {
        let groups = self.compared_rows(record).iter().map(|&row| self.groups[row as usize]);
        groups.collect::<BTreeSet<u32>>().len()
    }

    /// One for each row. A group's runs count as one together, and so do its absences.
    pub fn tallies(&self, record: &Record) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.groups.len()];
        tallies[..self.compared_count].fill(Tally { ran: 0.0, absent: 1.0 });
        for &row in &record.rows {
            tallies[row as usize] = Tally { ran: 1.0, absent: 0.0 };
        }
        let mut by_group = vec![Tally::default(); self.groups.len()];
        for (&tally, &group) in tallies.iter().zip(&self.groups) {
            by_group[group as usize] += tally;
        }
        for (tally, &group) in tallies.iter_mut().zip(&self.groups) {
            tally.ran /= by_group[group as usize].ran.max(1.0);
            tally.absent /= by_group[group as usize].absent.max(1.0);
        }
        tallies
    }

    fn compared_rows<'a>(&self, record: &'a Record) -> &'a [u32] {
        &record.rows[..record.rows.partition_point(|&row| (row as usize) < self.compared_count)]
    }
}

/// The algorithm that runs on nearly every problem, beside whichever others apply. Where it ran alone, it was not
/// chosen from the others, as a lone run is: it is all that was left of a comparison.
fn fallback_algorithm(training: &TrainingSet, rows: &[usize]) -> Option<usize> {
    let mut counts = vec![0; training.algorithm_count()];
    let mut problems = 0;
    for &row in rows {
        training.attempted(row).for_each(|algorithm| counts[algorithm] += 1);
        problems += usize::from(training.attempt_count(row) > 0);
    }
    let most_run = (0..counts.len()).max_by_key(|&algorithm| counts[algorithm])?;
    (f64::from(counts[most_run]) >= NEARLY_ALL * problems as f64).then_some(most_run)
}
