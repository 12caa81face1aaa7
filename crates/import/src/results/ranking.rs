//! Ranks the algorithms of some tables on the problems that they share, as a check on the reading.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeSet;

use whichalgo_core::facts::Direction;
use whichalgo_core::names::Names;

use super::sample::hash;
use crate::reading::{AlgorithmMean, Reading};

/// Beyond so many pairs of algorithm and problem, the ranking goes by a sample of the problems.
const MOST_PAIRS: usize = 1_000_000;

/// What one run adds to its algorithm's mean.
pub(super) enum Score {
    Value(f64),
    /// A failure that counts as this value.
    Penalty(f64),
    /// A failure that counts as the worst value of any run.
    Worst,
}

/// Runs of one algorithm on one problem that came in a row.
#[derive(Clone, Copy)]
struct Streak {
    algorithm: u32,
    problem: u32,
    runs: u32,
    failures: u32,
    /// How many of them count as the worst value.
    unscored: u32,
    total: f64,
}

#[derive(Clone, Default)]
pub(super) struct Standings {
    problems: Names,
    algorithms: Names,
    streaks: Vec<Streak>,
    /// The lowest and the highest value.
    range: Option<[f64; 2]>,
    /// How often the problems were halved, by the hash of their names.
    halvings: u32,
}

impl Standings {
    #[inline]
    pub fn add(&mut self, problem: &str, algorithm: &str, score: &Score) {
        if let Score::Value(value) = *score {
            self.widen(value);
        }
        if self.streaks.len() >= 2 * MOST_PAIRS {
            self.compact(MOST_PAIRS);
        }
        if !survives(problem, self.halvings) {
            self.algorithms.intern(algorithm);
            return;
        }
        let last = self.streaks.last();
        let id = |names: &mut Names, last: Option<u32>, name: &str| {
            last.filter(|&id| names.name(id) == name).unwrap_or_else(|| names.intern(name))
        };
        let problem = id(&mut self.problems, last.map(|last| last.problem), problem);
        let algorithm = id(&mut self.algorithms, last.map(|last| last.algorithm), algorithm);
        if last.is_none_or(|last| last.problem != problem || last.algorithm != algorithm) {
            self.streaks.push(Streak { algorithm, problem, runs: 0, failures: 0, unscored: 0, total: 0.0 });
        }
        let Some(streak) = self.streaks.last_mut() else { return };
        streak.runs += 1;
        streak.failures += u32::from(!matches!(score, Score::Value(_)));
        match *score {
            Score::Value(value) | Score::Penalty(value) => streak.total += value,
            Score::Worst => streak.unscored += 1,
        }
    }

    /// Leaves one streak for each algorithm and problem, in that order, and at most so many.
    fn compact(&mut self, most: usize) {
        self.streaks.sort_unstable_by_key(|streak| (streak.algorithm, streak.problem));
        self.streaks.dedup_by(|later, first| {
            let is_same = later.algorithm == first.algorithm && later.problem == first.problem;
            if is_same {
                first.runs += later.runs;
                first.failures += later.failures;
                first.unscored += later.unscored;
                first.total += later.total;
            }
            is_same
        });
        loop {
            self.streaks.retain(|streak| survives(self.problems.name(streak.problem), self.halvings));
            if self.streaks.len() <= most {
                return;
            }
            self.halvings += 1;
        }
    }

    fn widen(&mut self, value: f64) {
        let [lowest, highest] = self.range.unwrap_or([value; 2]);
        self.range = Some([lowest.min(value), highest.max(value)]);
    }

    pub fn absorb(&mut self, other: &Self) {
        self.halvings = self.halvings.max(other.halvings);
        other.range.into_iter().flatten().for_each(|value| self.widen(value));
        for streak in &other.streaks {
            let problem = self.problems.intern(other.problems.name(streak.problem));
            let algorithm = self.algorithms.intern(other.algorithms.name(streak.algorithm));
            self.streaks.push(Streak { algorithm, problem, ..*streak });
        }
    }

    /// The ranking is empty where no run has a value, or no two algorithms meet.
    pub fn rank<'t>(
        &mut self,
        reading: &mut Reading,
        is_timed: bool,
        task_of: impl Fn(&str) -> Option<&'t str>,
    ) {
        let Some(direction) = reading.objective.as_ref().map(|objective| objective.direction) else { return };
        self.compact(MOST_PAIRS);
        let (ranked, is_shared) = self.comparable();
        let sign = if direction == Direction::Maximize { -1.0 } else { 1.0 };
        let worst = self.range.map(|[lowest, highest]| if sign < 0.0 { lowest } else { highest });
        let mut means: Vec<AlgorithmMean> = match worst {
            Some(worst) if ranked.len() > 1 || self.algorithms.id_limit() == 1 => {
                ranked.iter().map(|own| self.mean(own, &is_shared, worst)).collect()
            }
            _ => Vec::new(),
        };
        means.sort_by(|a, b| {
            // A quick failure would otherwise pass for a good time.
            let by_failures =
                if is_timed { (a.failures * b.runs).cmp(&(b.failures * a.runs)) } else { Ordering::Equal };
            let by_mean = (sign * a.mean).total_cmp(&(sign * b.mean));
            by_failures
                .then(by_mean)
                .then(a.failures.cmp(&b.failures))
                .then_with(|| a.algorithm.cmp(&b.algorithm))
        });
        let shared: Vec<u32> =
            (0..).zip(&is_shared).filter_map(|(id, &is_shared)| is_shared.then_some(id)).collect();
        let tasks: BTreeSet<_> = shared.iter().map(|&id| task_of(self.problems.name(id))).collect();
        let is_partial =
            self.halvings > 0 || shared.len() < is_shared.len() || ranked.len() < self.algorithms.id_limit();
        reading.ranking = means;
        reading.shared_problems = is_partial.then_some(shared.len());
        reading.ranked_task =
            tasks.first().filter(|_| tasks.len() == 1).and_then(|&task| task.map(Into::into));
        reading.is_ranked_on_sample = self.halvings > 0;
    }

    /// The streaks of each algorithm that can be compared, and by problem whether all those ran on it.
    ///
    /// Those with the most problems come first. From the third on, one that would halve what they share stays out.
    fn comparable(&self) -> (Vec<&[Streak]>, Vec<bool>) {
        let problems = |own: &[Streak]| Vec::from_iter(own.iter().map(|streak| streak.problem));
        let mut all: Vec<&[Streak]> = self.streaks.chunk_by(|a, b| a.algorithm == b.algorithm).collect();
        all.sort_by_cached_key(|own| (Reverse(own.len()), self.algorithms.name(own[0].algorithm)));
        let mut shared = all.first().map(|own| problems(own)).unwrap_or_default();
        let mut ranked = Vec::new();
        for own in all {
            let mut common = problems(own);
            common.retain(|problem| shared.binary_search(problem).is_ok());
            if !common.is_empty() && (ranked.len() < 2 || 2 * common.len() >= shared.len()) {
                shared = common;
                ranked.push(own);
            }
        }
        let mut is_shared = vec![false; self.problems.id_limit()];
        shared.into_iter().for_each(|problem| is_shared[problem as usize] = true);
        (ranked, is_shared)
    }

    fn mean(&self, own: &[Streak], is_shared: &[bool], worst: f64) -> AlgorithmMean {
        let shared = || own.iter().filter(|streak| is_shared[streak.problem as usize]);
        let mean_of =
            |streak: &Streak| (streak.total + worst * f64::from(streak.unscored)) / f64::from(streak.runs);
        let mut means: Vec<f64> = shared().map(mean_of).collect();
        // The sum must not depend on the order in which the problems came.
        means.sort_by(f64::total_cmp);
        AlgorithmMean {
            algorithm: self.algorithms.name(own[0].algorithm).into(),
            mean: means.iter().map(|mean| mean / means.len() as f64).sum(),
            runs: shared().map(|streak| streak.runs as usize).sum(),
            failures: shared().map(|streak| streak.failures as usize).sum(),
        }
    }
}

fn survives(problem: &str, halvings: u32) -> bool {
    halvings == 0 || hash(problem).leading_zeros() >= halvings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::{Layout, ObjectiveReading};

    #[test]
    fn a_sample_of_the_problems_does_not_depend_on_their_order() {
        let ranking = |problems: &mut dyn Iterator<Item = u32>| {
            let mut standings = Standings::default();
            for problem in problems {
                standings.add(&problem.to_string(), "slow", &Score::Value(f64::from(problem + 5)));
                standings.add(&problem.to_string(), "fast", &Score::Value(f64::from(problem)));
                standings.compact(100);
            }
            let mut reading = Reading::new("", Layout::Long, String::new(), Vec::new());
            let direction = Direction::Minimize;
            reading.objective =
                Some(ObjectiveReading { metric: "time".into(), direction, reason: String::new() });
            standings.rank(&mut reading, true, |_| None);
            reading
        };
        let forward = ranking(&mut (0..500));
        assert!(matches!(forward.shared_problems, Some(10..=50)));
        assert!((forward.ranking[1].mean - forward.ranking[0].mean - 5.0).abs() < 1e-9);
        assert_eq!(forward.ranking, ranking(&mut (0..500).rev()).ranking);
    }
}
