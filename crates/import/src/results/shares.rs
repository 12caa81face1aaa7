//! Keeps percentages and fractions of one metric from being compared as they stand.

use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::{Field, message, setting};
use whichalgo_core::vocabulary::{Unit, shifted};

/// So many stored values tell a scale.
pub(super) const TELLING_VALUES: usize = 1000;

/// The values of a share that could be fractions, and those that can only be percentages.
#[derive(Clone, Default)]
pub(super) struct ShareValues {
    /// How many lie between 0 and 1, and their sum.
    small_count: usize,
    small_sum: f64,
    /// The lowest and the highest of those above 1.
    large: Option<[f64; 2]>,
}

impl ShareValues {
    #[inline]
    pub fn add(&mut self, value: f64) {
        if value > 1.0 {
            let [lowest, highest] = self.large.unwrap_or([value; 2]);
            self.large = Some([lowest.min(value), highest.max(value)]);
        } else if value > 0.0 && value < 1.0 {
            self.small_count += 1;
            self.small_sum += value;
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        other.large.into_iter().flatten().for_each(|value| self.add(value));
        self.small_count += other.small_count;
        self.small_sum += other.small_sum;
    }

    /// What they look like, if there are any.
    pub fn unit(&self) -> Option<Unit> {
        self.large.map(|_| Unit::Percent).or((self.small_count > 0).then_some(Unit::Fraction))
    }

    /// Whether these small values, times 100, are like the large values of `other`.
    ///
    /// A diverged network at 0.1% among others at 80% is not.
    fn are_fractions_of(&self, other: &Self) -> bool {
        let Some([lowest, highest]) = other.large else { return false };
        let typical = 100.0 * self.small_sum / self.small_count as f64;
        lowest > 2.0 && highest <= 100.0 && (lowest / 3.0..=highest * 3.0).contains(&typical)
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
