//! `mlknn` against another method, tested as the paper does: one-sided, and without correction.

use std::cmp::Ordering;

use super::MEASURES;
use crate::evaluate::{Evaluation, Measure};
use crate::learn::Method;
use crate::stats::summary::mean;
use crate::stats::wilcoxon::{Alternative, signed_rank};

const LEVEL: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rival {
    Ranking,
    /// Its pick is a hit if it is appropriate.
    SingleLabel,
    /// Its pick is a hit only if it is the very best, which is the paper's reading.
    SingleBest,
    Cluster,
    Baseline,
}

impl Rival {
    pub const ALL: [Self; 5] =
        [Self::Ranking, Self::SingleLabel, Self::SingleBest, Self::Cluster, Self::Baseline];

    pub fn method(self) -> Method {
        match self {
            Self::Ranking => Method::Knn,
            Self::SingleLabel | Self::SingleBest => Method::SingleLabel,
            Self::Cluster => Method::Cluster,
            Self::Baseline => Method::Baseline,
        }
    }

    pub fn name(self) -> &'static str {
        if self == Self::SingleBest { "single-label (very best)" } else { self.method().name() }
    }

    /// What it is judged on at a time weight.
    pub fn measures(self, time_weight: f64) -> &'static [Measure] {
        match self {
            Self::SingleLabel | Self::SingleBest => &[Measure::HitRatio],
            Self::Cluster if time_weight > 0.0 => &[],
            _ => &MEASURES,
        }
    }
}

/// One rival on one measure.
#[derive(Clone, Debug)]
pub(super) struct Contest {
    pub rival: Rival,
    pub measure: Measure,
    pub by_family: Vec<Test>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub own: f64,
    pub other: f64,
    /// The p-values for `mlknn` being better, and for its being worse.
    pub p_better: f64,
    pub p_worse: f64,
}

impl Test {
    pub fn new(evaluation: &Evaluation, rival: Rival, measure: Measure) -> Self {
        let score = |method: Method| {
            evaluation.scores.iter().find(|score| score.method == method).expect("every rival is evaluated")
        };
        let other_measure = if rival == Rival::SingleBest { Measure::BestHitRatio } else { measure };
        let own = score(Method::MlKnn).value(measure);
        let other = score(rival.method()).value(other_measure);
        let unit = evaluation.protocol.unit();
        let differences =
            score(Method::MlKnn).differences(score(rival.method()), [measure, other_measure], unit);
        let gains: Vec<f64> = differences.iter().map(|difference| measure.sign() * difference).collect();
        let [p_better, p_worse] =
            [Alternative::Greater, Alternative::Less].map(|side| signed_rank(&gains, side));
        Self { own, other, p_better, p_worse }
    }

    /// The paper tests for a loss only where there is no win and the mean of `mlknn` is the worse.
    pub fn is_reversed(&self, measure: Measure) -> bool {
        self.p_better >= LEVEL && measure.sign() * (self.own - self.other) < 0.0
    }

    /// `Greater` is a win for `mlknn`.
    pub fn outcome(&self, measure: Measure) -> Ordering {
        match self {
            _ if self.p_better < LEVEL => Ordering::Greater,
            _ if self.is_reversed(measure) && self.p_worse < LEVEL => Ordering::Less,
            _ => Ordering::Equal,
        }
    }
}

impl Contest {
    /// The means over the families, of `mlknn` and of the rival.
    pub fn means(&self) -> [f64; 2] {
        [mean(self.by_family.iter().map(|test| test.own)), mean(self.by_family.iter().map(|test| test.other))]
    }
}

/// Wins, draws and losses of `mlknn`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub wins: usize,
    pub draws: usize,
    pub losses: usize,
}

impl Record {
    pub fn of<'a>(contests: impl IntoIterator<Item = &'a Contest>) -> Self {
        let mut record = Self::default();
        for contest in contests {
            for test in &contest.by_family {
                *match test.outcome(contest.measure) {
                    Ordering::Greater => &mut record.wins,
                    Ordering::Equal => &mut record.draws,
                    Ordering::Less => &mut record.losses,
                } += 1;
            }
        }
        record
    }
}

impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}/{}", self.wins, self.draws, self.losses)
    }
}
