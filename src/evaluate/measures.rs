//! The measures of held-out advice.

use std::ops::RangeInclusive;

use whichalgo_core::choice::choice;

choice! {
    /// A measure of held-out advice. Each skips the cells that are unknown.
    Measure, "measure" {
        /// The share of algorithms wrongly recommended or wrongly left out.
        HammingLoss = "hamming_loss",
        /// The share of the recommended algorithms that are appropriate.
        Precision = "precision",
        /// The share of the appropriate algorithms that are recommended.
        Recall = "recall",
        /// The harmonic mean of a problem's precision and recall.
        FMeasure = "f_measure",
        /// The algorithms in both sets, as a share of those in either.
        Accuracy = "accuracy",
        /// The share of problems on which some recommended algorithm is appropriate.
        HitRatio = "hit_ratio",
        /// Spearman's correlation of predicted and true ranks.
        Spearman = "spearman",
        /// Kendall's tau-b of predicted and true ranks.
        Kendall = "kendall",
        /// The distance, in the metric, from the pick to the problem's best.
        Regret = "regret",
        /// The share of the single best algorithm's regret that the picks avoid.
        GapClosed = "gap_closed",
        /// How far probabilities are from the frequencies seen, in ten bins.
        CalibrationError = "calibration_error",
        /// The share of problems on which the very best algorithm is recommended.
        BestHitRatio = "best_hit_ratio",
        /// The share of picks whose outcome is known.
        KnownPicks = "known_picks",
        /// The share of the picks' runs that failed.
        FailedPicks = "failed_picks",
        /// The picks' mean value.
        Value = "value",
        /// The mean value of the algorithm that is best on average in the training part.
        SingleBest = "single_best",
        /// The mean value of a perfect choice.
        VirtualBest = "virtual_best",
        /// The share of the picks' runs that succeeded.
        Solved = "solved",
        /// The regret after the first trial.
        RegretAt1 = "regret_at_1",
        /// The regret of the best of three trials.
        RegretAt3 = "regret_at_3",
        /// The regret of the best of five trials.
        RegretAt5 = "regret_at_5",
        /// The regret of the best of ten trials.
        RegretAt10 = "regret_at_10",
        /// The geometric mean of the pick's time over the problem's best.
        Slowdown = "slowdown",
        /// The slowdown that 99% of the problems stay within.
        SlowdownP99 = "slowdown_p99",
        /// The largest slowdown on any problem.
        WorstSlowdown = "worst_slowdown",
        /// The sum of the picks' times.
        TotalTime = "total_time",
    }
}

/// The most trials that any measure looks at.
pub(super) const MOST_TRIALS: usize = 10;

impl Measure {
    /// Multiplying a difference by this makes more better; 0 for a measure that judges no method.
    pub(crate) fn sign(self) -> f64 {
        match self {
            Self::HammingLoss | Self::CalibrationError | Self::FailedPicks => -1.0,
            Self::KnownPicks | Self::Value | Self::SingleBest | Self::VirtualBest => 0.0,
            _ if self.is_regret() || self.is_of_times() => -1.0,
            _ => 1.0,
        }
    }

    /// After how many trials it is taken, for a measure of a series of trials.
    pub(super) fn trials(self) -> Option<usize> {
        match self {
            Self::RegretAt1 => Some(1),
            Self::RegretAt3 => Some(3),
            Self::RegretAt5 => Some(5),
            Self::RegretAt10 => Some(MOST_TRIALS),
            _ => None,
        }
    }

    fn is_regret(self) -> bool {
        self == Self::Regret || self.trials().is_some()
    }

    /// Whether it needs a metric that is a time. Such a measure takes the pick among the algorithms that ran.
    pub(super) fn is_of_times(self) -> bool {
        matches!(self, Self::Slowdown | Self::TotalTime) || self.slowdown_quantile().is_some()
    }

    pub(super) fn slowdown_quantile(self) -> Option<f64> {
        match self {
            Self::SlowdownP99 => Some(0.99),
            Self::WorstSlowdown => Some(1.0),
            _ => None,
        }
    }

    /// Whether it needs the outcome of the pick, which may never have been run.
    pub(super) fn rests_on_picks(self) -> bool {
        self.is_regret() || self.is_of_times() || matches!(self, Self::GapClosed | Self::Value)
    }

    pub(super) fn is_in_metric_units(self) -> bool {
        self.is_regret()
            || matches!(self, Self::Value | Self::SingleBest | Self::VirtualBest | Self::TotalTime)
    }

    /// Whether it is a mean over problems, and not a figure of all of them together.
    pub(super) fn is_per_problem(self) -> bool {
        !matches!(self, Self::GapClosed | Self::CalibrationError) && self.slowdown_quantile().is_none()
    }

    /// The values that it can take.
    pub(super) fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::Spearman | Self::Kendall => -1.0..=1.0,
            Self::GapClosed => f64::MIN..=1.0,
            Self::TotalTime => 0.0..=f64::MAX,
            _ if self.is_of_times() => 1.0..=f64::MAX,
            _ if self.is_regret() => 0.0..=f64::MAX,
            _ if self.is_in_metric_units() => f64::MIN..=f64::MAX,
            _ => 0.0..=1.0,
        }
    }
}
