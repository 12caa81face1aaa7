//! `mlknn` against another method, tested as the paper does: one-sided, and without correction.

use whichalgo_core::stats::summary::mean;
use whichalgo_core::stats::wilcoxon::{Alternative, signed_rank};
use whichalgo_learn::Method;

use super::MEASURES;
use crate::evaluate::verdict::Lead;
use crate::evaluate::{Evaluation, Measure};

const LEVEL: f64 = 0.05;

/// What `mlknn` is compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Comparator {
    Knn,
    /// Its pick is a hit if it is appropriate.
    SingleLabel,
    /// Its pick is a hit only if it is the very best, which is the paper's reading.
    SingleLabelVeryBest,
    Cluster,
    Baseline,
}

impl Comparator {
    pub const ALL: [Self; 5] =
        [Self::Knn, Self::SingleLabel, Self::SingleLabelVeryBest, Self::Cluster, Self::Baseline];

    pub fn method(self) -> Method {
        match self {
            Self::Knn => Method::Knn,
            Self::SingleLabel | Self::SingleLabelVeryBest => Method::SingleLabel,
            Self::Cluster => Method::Cluster,
            Self::Baseline => Method::Baseline,
        }
    }

    pub fn name(self) -> &'static str {
        if self == Self::SingleLabelVeryBest { "single-label (very best)" } else { self.method().name() }
    }

    /// What it is judged on at a time weight.
    pub fn measures(self, time_weight: f64) -> &'static [Measure] {
        match self {
            Self::SingleLabel | Self::SingleLabelVeryBest => &[Measure::HitRatio],
            Self::Cluster if time_weight > 0.0 => &[],
            _ => &MEASURES,
        }
    }
}

/// One comparator on one measure.
#[derive(Clone, Debug)]
pub(super) struct Comparison {
    pub comparator: Comparator,
    pub measure: Measure,
    pub by_family: Vec<PairedTest>,
}

/// For `mlknn`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Win,
    Draw,
    Loss,
}

/// The comparison on one family of features.
#[derive(Clone, Copy, Debug)]
pub(super) struct PairedTest {
    pub own: f64,
    pub other: f64,
    /// The p-values for `mlknn` being better, and for its being worse.
    pub p_better: f64,
    pub p_worse: f64,
    /// The paper tests for a loss only where there is no win and the mean of `mlknn` is the worse.
    pub is_reversed: bool,
    pub outcome: Outcome,
    /// Against the baseline, what the study's verdict is decided from.
    pub lead: Option<Lead>,
}

impl PairedTest {
    pub fn new(evaluation: &Evaluation, comparator: Comparator, measure: Measure) -> Self {
        let score_of = |method: Method| {
            evaluation.scores.iter().find(|score| score.method == method).expect("every method is evaluated")
        };
        let mlknn = score_of(Method::MlKnn);
        let compared = score_of(comparator.method());
        let other_measure =
            if comparator == Comparator::SingleLabelVeryBest { Measure::BestHitRatio } else { measure };
        let unit = evaluation.protocol.unit();
        let differences = mlknn.differences(compared, [measure, other_measure], unit);
        let gains: Vec<f64> = differences.iter().map(|difference| measure.sign() * difference).collect();
        let p_better = signed_rank(&gains, Alternative::Greater);
        let p_worse = signed_rank(&gains, Alternative::Less);
        let own = mlknn.value(measure);
        let other = compared.value(other_measure);
        let is_baseline = comparator == Comparator::Baseline;
        let holds_in_hindsight = || !is_baseline || mlknn.p_better_in_hindsight(measure, unit) < LEVEL;
        let is_reversed = p_better >= LEVEL && measure.sign() * (own - other) < 0.0;
        let outcome = if p_better < LEVEL && holds_in_hindsight() {
            Outcome::Win
        } else if is_reversed && p_worse < LEVEL {
            Outcome::Loss
        } else {
            Outcome::Draw
        };
        let lead = is_baseline.then(|| Lead::new(mlknn, compared, measure)).flatten();
        Self { own, other, p_better, p_worse, is_reversed, outcome, lead }
    }
}

impl Comparison {
    /// The mean of `mlknn` over the families.
    pub fn own_mean(&self) -> f64 {
        mean(self.by_family.iter().map(|test| test.own))
    }

    pub fn other_mean(&self) -> f64 {
        mean(self.by_family.iter().map(|test| test.other))
    }
}

/// Wins, draws and losses of `mlknn`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WinDrawLoss {
    pub wins: usize,
    pub draws: usize,
    pub losses: usize,
}

impl WinDrawLoss {
    pub fn of<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>) -> Self {
        let mut record = Self::default();
        for comparison in comparisons {
            for test in &comparison.by_family {
                *match test.outcome {
                    Outcome::Win => &mut record.wins,
                    Outcome::Draw => &mut record.draws,
                    Outcome::Loss => &mut record.losses,
                } += 1;
            }
        }
        record
    }
}

impl std::fmt::Display for WinDrawLoss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}/{}", self.wins, self.draws, self.losses)
    }
}
