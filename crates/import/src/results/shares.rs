//! Keeps percentages and fractions of one metric from being compared as they stand.

use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, message, setting};
use whichalgo_core::vocabulary::{Unit, shifted};

/// So many stored values tell a scale.
pub(super) const TELLING_VALUES: usize = 1000;
const BINS: usize = 1000;

/// The values of a share that could be fractions, and those that can only be percentages.
#[derive(Clone, Default)]
pub(super) struct ShareValues {
    /// How many lie in each equal part between 0 and 1. It is empty while none does.
    small: Vec<usize>,
    /// The range of those above 1.
    large: Option<std::ops::RangeInclusive<f64>>,
}

impl ShareValues {
    #[inline]
    pub fn add(&mut self, value: f64) {
        if value > 1.0 {
            let widened =
                |range: &std::ops::RangeInclusive<f64>| range.start().min(value)..=range.end().max(value);
            self.large = Some(self.large.as_ref().map_or(value..=value, widened));
        } else if value > 0.0 && value < 1.0 {
            self.count_small(((value * BINS as f64) as usize).min(BINS - 1), 1);
        }
    }

    fn count_small(&mut self, bin: usize, count: usize) {
        self.small.resize(BINS, 0);
        self.small[bin] += count;
    }

    fn median_of_small(&self) -> Option<f64> {
        let half = self.small.iter().sum::<usize>() / 2;
        let mut so_far = 0;
        let bin = self.small.iter().position(|count| {
            so_far += count;
            so_far > half
        })?;
        Some((bin as f64 + 0.5) / BINS as f64)
    }

    pub fn absorb(&mut self, other: &Self) {
        let ends = other.large.iter().flat_map(|range| [range.start(), range.end()]);
        ends.for_each(|&value| self.add(value));
        other.small.iter().enumerate().for_each(|(bin, &count)| self.count_small(bin, count));
    }

    /// What they look like, if there are any.
    pub fn unit(&self) -> Option<Unit> {
        match self.large {
            Some(_) => Some(Unit::Percent),
            None => (!self.small.is_empty()).then_some(Unit::Fraction),
        }
    }

    /// Whether these small values, times 100, are like the large values of `other`.
    ///
    /// A diverged network at 0.1% among others at 80% is not.
    fn are_fractions_of(&self, other: &Self) -> bool {
        let (Some(typical), Some(large)) = (self.median_of_small(), &other.large) else { return false };
        let is_percent = *large.start() > 2.0 && *large.end() <= 100.0;
        is_percent && (large.start() / 3.0..=large.end() * 3.0).contains(&(typical * 100.0))
    }
}

/// One share in one table.
pub(super) struct Share {
    pub metric: String,
    /// The user's word on its unit.
    pub given: Option<Unit>,
    /// Its values in the store, and in the earlier tables of this ingest.
    pub earlier: ShareValues,
    /// Its values in this table, once they are converted.
    pub own: ShareValues,
}

impl Share {
    /// The value on the scale of the earlier ones, or as a fraction if there are none.
    #[inline]
    pub fn convert(&mut self, value: f64) -> f64 {
        let is_percent = match self.given {
            Some(Unit::Percent) => Some(true),
            Some(Unit::Fraction) => Some(false),
            Some(Unit::Mixed) => Some(value > 1.0),
            _ => None,
        };
        let converted = match (is_percent, self.earlier.large.is_some()) {
            (Some(true), false) => shifted(value, -2),
            (Some(false), true) => shifted(value, 2),
            _ => value,
        };
        self.own.add(converted);
        converted
    }

    /// Refuses two scales, unless the user has said what the numbers are.
    pub fn check(&self) -> Result<()> {
        let metric = &self.metric;
        let remedy = |unit: Unit| setting("unit").to(format!("{metric}={unit}"));
        let (finding, unit) = match self.given {
            Some(_) => return Ok(()),
            None if self.own.are_fractions_of(&self.own) => {
                ("has both percentages and fractions", Unit::Mixed)
            }
            None if self.own.large.is_none() && self.own.are_fractions_of(&self.earlier) => {
                ("has fractions, where earlier runs have percentages", Unit::Fraction)
            }
            None if self.earlier.large.is_none() && self.earlier.are_fractions_of(&self.own) => {
                ("has percentages, where earlier runs have fractions", Unit::Percent)
            }
            None => return Ok(()),
        };
        let message = message![
            "{metric:?} seems to be on two scales: it {finding}; ",
            remedy(unit),
            " converts them, and ",
            remedy(Unit::AsWritten),
            " stores them as they are"
        ];
        Err(Error::input(message).about(Field::Column, metric).about(Field::Metric, metric))
    }
}
