//! Fills missing features and puts all on one footing.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::choice::choice;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::stats::summary::{mean, quantile, share_below, sorted_known};

use crate::Categories;
use crate::inputs::common_codes;

choice! {
    /// How features are scaled before distances are taken.
    #[derive(Default)]
    Scaling, "scale" {
        /// The stored problems span 0 to 1. A query is not clipped.
        #[default]
        MinMax = "minmax",
        /// The share of stored problems below a value, which tames heavy tails.
        Quantile = "quantile",
        /// Mean 0 and standard deviation 1.
        Standard = "standard",
        /// The features' own units.
        None = "none",
    }
}

/// Quantile scaling keeps at most this many points of a feature's distribution.
const LANDMARKS: usize = 1000;
/// So many columns share a cache line, so they are taken out of the rows together.
const COLUMNS_TOGETHER: usize = 8;

/// Values that agree to this share of their size differ by rounding alone.
const ROUNDING: f64 = 1e-13;
/// The same for values near 0, whose size says nothing: a range below this, and below this share of a query's
/// distance from it.
const NEGLIGIBLE: f64 = 1e-9;

/// Stores hold these by their position, so a new one goes last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum FeatureScale {
    /// Constant but for rounding, or wholly missing.
    Ignored,
    Linear {
        median: f64,
        origin: f64,
        unit: f64,
    },
    Quantile {
        median: f64,
        landmarks: Vec<f64>,
    },
    /// As `Linear`, for a range beyond the largest number.
    Wide {
        median: f64,
        origin: f64,
        half_unit: f64,
    },
    /// A coordinate for each of these codes, so that any two categories are 1 apart. A missing or unseen one is
    /// equally far from all.
    Categories {
        codes: Vec<u32>,
    },
}

/// One mapping per feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    axes: Vec<FeatureScale>,
}

impl Scale {
    pub fn fit(scaling: Scaling, features: &Matrix, categories: &Categories) -> Self {
        Self::fit_with_vectors(scaling, features, categories, &[])
    }

    /// `vectors` are the columns of each unit vector. They are not scaled one by one.
    pub fn fit_with_vectors(
        scaling: Scaling,
        features: &Matrix,
        categories: &Categories,
        vectors: &[Range<usize>],
    ) -> Self {
        let fit = |first: usize| {
            let columns = known_values(features, first).into_iter();
            columns.map(move |known| FeatureScale::fit(scaling, known, features.row_count()))
        };
        let firsts = (0..features.column_count()).into_par_iter().step_by(COLUMNS_TOGETHER);
        let mut axes: Vec<FeatureScale> = firsts.flat_map_iter(fit).collect();
        for (feature, names) in categories.iter().enumerate() {
            if let Some(names) = names.as_ref().filter(|_| axes[feature] != FeatureScale::Ignored) {
                axes[feature] =
                    FeatureScale::Categories { codes: common_codes(features, feature, names.len()) };
            }
        }
        for vector in vectors {
            for (axis, column) in vector.clone().enumerate() {
                axes[column] = FeatureScale::coordinate(axis, vector.len());
            }
        }
        Self { axes }
    }

    /// The scale of these columns alone.
    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { axes: columns.into_iter().map(|column| self.axes[column].clone()).collect() }
    }

    /// This scale, followed by 0/1 columns that stay as they are.
    pub fn with_indicators(&self, count: usize) -> Self {
        let indicator = FeatureScale::Linear { median: 0.0, origin: 0.0, unit: 1.0 };
        Self { axes: self.axes.iter().cloned().chain(std::iter::repeat_n(indicator, count)).collect() }
    }

    /// Whether no feature tells problems apart.
    pub fn ignores_all(&self) -> bool {
        self.axes.iter().all(|axis| *axis == FeatureScale::Ignored)
    }

    pub fn apply(&self, features: &[f64]) -> Vec<f64> {
        let mut point = Vec::with_capacity(self.axes.len());
        for (axis, &value) in self.axes.iter().zip(features) {
            match axis {
                FeatureScale::Categories { codes } => {
                    point.extend(
                        codes.iter().map(|&code| FRAC_1_SQRT_2 * f64::from(value == f64::from(code))),
                    );
                }
                _ => point.push(axis.apply(value)),
            }
        }
        point
    }

    /// How many coordinates a scaled point has.
    pub fn width(&self) -> usize {
        self.axes
            .iter()
            .map(|axis| if let FeatureScale::Categories { codes } = axis { codes.len() } else { 1 })
            .sum()
    }

    /// Scales a matrix where it lies, unless categories widen it.
    pub fn apply_all(&self, mut features: Matrix) -> Matrix {
        if self.axes.iter().any(|axis| matches!(axis, FeatureScale::Categories { .. })) {
            return Matrix::from_rows(self.width(), features.rows().map(|row| self.apply(row)));
        }
        features.cells_mut().par_chunks_mut(self.axes.len().max(1)).with_min_len(256).for_each(|row| {
            self.axes.iter().zip(row).for_each(|(axis, value)| *value = axis.apply(*value));
        });
        features
    }
}

/// The known values of a few columns, from `first` on.
fn known_values(features: &Matrix, first: usize) -> Vec<Vec<f64>> {
    let count = COLUMNS_TOGETHER.min(features.column_count() - first);
    let mut columns: Vec<Vec<f64>> = (0..count).map(|_| Vec::with_capacity(features.row_count())).collect();
    for row in features.rows() {
        for (column, &value) in columns.iter_mut().zip(&row[first..]) {
            if !value.is_nan() {
                column.push(value);
            }
        }
    }
    columns
}

impl FeatureScale {
    /// Makes the squared distance of two unit vectors 1 less their cosine, so that a vector counts as one feature.
    ///
    /// An unknown vector takes a fixed direction of alternating signs, to which embeddings are nearly orthogonal.
    /// At the origin it would be nearer to them than most are to each other.
    fn coordinate(axis: usize, dimensions: usize) -> Self {
        let sign = if axis.is_multiple_of(2) { 1.0 } else { -1.0 };
        Self::Linear { median: sign / (dimensions as f64).sqrt(), origin: 0.0, unit: SQRT_2 }
    }

    fn fit(scaling: Scaling, mut known: Vec<f64>, problems: usize) -> Self {
        let extreme = |values: &[f64], pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
        let (Some(lowest), Some(highest)) = (extreme(&known, f64::min), extreme(&known, f64::max)) else {
            return Self::Ignored;
        };
        let noise = if scaling == Scaling::None { 0.0 } else { ROUNDING * lowest.abs().max(highest.abs()) };
        if highest - lowest <= noise {
            return Self::Ignored;
        }
        let lowest = lowest + 0.0;
        let count = known.len();
        let (below, &mut upper, _) = known.select_nth_unstable_by(count / 2, f64::total_cmp);
        let lower = extreme(below, f64::max).filter(|_| count.is_multiple_of(2)).unwrap_or(upper);
        let median = lower.midpoint(upper) + 0.0;
        let sorted = || sorted_known(known.into_iter().chain(std::iter::repeat_n(median, problems - count)));
        match scaling {
            Scaling::MinMax if (highest - lowest).is_infinite() => {
                Self::Wide { median, origin: lowest, half_unit: highest / 2.0 - lowest / 2.0 }
            }
            Scaling::MinMax => Self::Linear { median, origin: lowest, unit: highest - lowest },
            Scaling::None => Self::Linear { median, origin: 0.0, unit: 1.0 },
            Scaling::Standard => {
                // In units of the largest value, so that squares neither overflow nor vanish.
                let size = lowest.abs().max(highest.abs());
                let sorted = sorted();
                let centre = mean(sorted.iter().map(|value| value / size));
                let variance =
                    mean(sorted.iter().map(|value| (value / size - centre) * (value / size - centre)));
                Self::Linear {
                    median,
                    origin: centre * size,
                    unit: (variance.sqrt() * size).max(f64::MIN_POSITIVE),
                }
            }
            Scaling::Quantile if problems <= LANDMARKS => Self::Quantile { median, landmarks: sorted() },
            Scaling::Quantile => {
                let sorted = sorted();
                let landmark = |step| quantile(&sorted, step as f64 / (LANDMARKS - 1) as f64);
                Self::Quantile { median, landmarks: (0..LANDMARKS).map(landmark).collect() }
            }
        }
    }

    /// For an axis of one coordinate.
    fn apply(&self, value: f64) -> f64 {
        let or = |median: f64| if value.is_nan() { median } else { value };
        match self {
            Self::Ignored | Self::Categories { .. } => 0.0,
            Self::Linear { median, origin, unit } => {
                let value = or(*median);
                let offset = value - origin;
                // Halved where the difference would overflow.
                let scaled = if offset.is_finite() {
                    offset / unit
                } else {
                    (value / 2.0 - origin / 2.0) / unit * 2.0
                };
                let is_noise = *unit < NEGLIGIBLE && scaled.abs() * NEGLIGIBLE > 1.0;
                if is_noise { (median - origin) / unit + 0.0 } else { scaled.clamp(f64::MIN, f64::MAX) + 0.0 }
            }
            Self::Wide { median, origin, half_unit } => (or(*median) / 2.0 - origin / 2.0) / half_unit + 0.0,
            Self::Quantile { median, landmarks } => share_below(landmarks, or(*median)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_near_the_largest_stay_in_order_and_in_range() {
        let stored = Matrix::from_rows(1, [[-1.7e308], [0.0], [1.6e308], [1.7e308]]);
        assert_eq!(Scale::fit(Scaling::MinMax, &stored, &[]).apply(&[0.0]), [0.5]);
        for scaling in [Scaling::MinMax, Scaling::Standard, Scaling::Quantile] {
            let scaled = Scale::fit(scaling, &stored, &[]).apply_all(stored.clone());
            assert!(scaled.cells().is_sorted_by(|a, b| a < b), "{scaled:?}");
            assert!(scaled.cells().iter().all(|value| value.abs() <= 2.0), "{scaled:?}");
        }
    }

    #[test]
    fn gaps_take_the_median_and_constants_count_for_nothing() {
        let stored = Matrix::from_rows(3, [[1.0, 7.0, f64::NAN], [2.0, 7.0, f64::NAN], [5.0, 7.0, f64::NAN]]);
        let scale = Scale::fit(Scaling::MinMax, &stored, &[]);
        assert_eq!(scale.apply(&[f64::NAN, 9.0, 4.0]), [0.25, 0.0, 0.0]);
        assert_eq!(scale.apply(&[9.0, 7.0, 4.0]), [2.0, 0.0, 0.0]);
        assert_eq!(Scale::fit(Scaling::Quantile, &stored, &[]).apply(&[3.5, 0.0, 0.0]), [0.75, 0.0, 0.0]);
    }
}
