//! The weights of cases, as counts or as numbers.

use std::ops::{Add, AddAssign, Sub};

use super::sorted::{CaseTable, LevelOfCase};
use super::split::TOLERANCE;

/// A count where every case is whole, which is several times quicker, and else a number.
pub(super) trait Weight:
    Copy + Default + Into<f64> + Add<Output = Self> + Sub<Output = Self> + AddAssign
{
    fn of_case(table: &CaseTable, cell: LevelOfCase) -> Self;

    fn from_total(total: f64) -> Self;

    /// `weight log2 weight`, which entropies are sums of. `whole_terms` has it for whole weights.
    fn term(self, whole_terms: &[f64]) -> f64;
}

impl Weight for u32 {
    #[inline]
    fn of_case(_: &CaseTable, _: LevelOfCase) -> Self {
        1
    }

    fn from_total(total: f64) -> Self {
        total as u32
    }

    #[inline]
    fn term(self, whole_terms: &[f64]) -> f64 {
        whole_terms[self as usize]
    }
}

impl Weight for f64 {
    #[inline]
    fn of_case(table: &CaseTable, cell: LevelOfCase) -> Self {
        table.weight(cell)
    }

    fn from_total(total: f64) -> Self {
        total
    }

    #[inline]
    fn term(self, whole_terms: &[f64]) -> f64 {
        match self as u32 {
            whole if f64::from(whole) == self => whole_terms[whole as usize],
            _ if self < TOLERANCE => 0.0,
            _ => self * libm::log2(self),
        }
    }
}
