//! What advice with a cost works out about a snapshot, and keeps for the next query.

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::Mean;
use whichalgo_learn::ModelSpec;
use whichalgo_learn::tradeoff::{CostCurve, LocalMeans};

use super::cache::{Cached, Key};
use super::{ResolvedScope, Snapshot, training_sample};
use crate::options::Tradeoff;

/// One algorithm's costs over all problems; NaN where it has none.
#[derive(Clone, Copy)]
pub(crate) struct CostRange {
    pub mean: f64,
    pub lowest: f64,
    pub highest: f64,
}

impl CostRange {
    pub const UNKNOWN: Self = Self { mean: f64::NAN, lowest: f64::NAN, highest: f64::NAN };

    /// By more than the rounding of a mean over repetitions.
    pub fn varies(self) -> bool {
        self.highest - self.lowest > 1e-12 * self.highest.abs()
    }
}

impl Cached for Vec<CostRange> {
    fn bytes(&self) -> usize {
        size_of_val(self.as_slice())
    }
}

impl Cached for LocalMeans {
    fn bytes(&self) -> usize {
        LocalMeans::bytes(self)
    }
}

impl Cached for CostCurve {
    fn bytes(&self) -> usize {
        CostCurve::bytes(self)
    }
}

/// By algorithm, without holding the problems in memory.
pub(crate) fn ranges(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    control: &Control,
) -> Result<Arc<Vec<CostRange>>> {
    snapshot.cache.values.get_or_make(Key::CostRanges { scope: scope.key.clone() }, || {
        let mut ranges = vec![CostRange::UNKNOWN; scope.algorithms.len()];
        let mut means = vec![Mean::default(); ranges.len()];
        for batch in snapshot.batches(control, |id, record| scope.score(snapshot, id, &record))? {
            for (algorithm, cost) in batch?.iter().flat_map(|problem| problem.outcomes().values.known()) {
                means[algorithm].add(cost);
                ranges[algorithm].lowest = ranges[algorithm].lowest.min(cost);
                ranges[algorithm].highest = ranges[algorithm].highest.max(cost);
            }
        }
        for (range, mean) in ranges.iter_mut().zip(means) {
            range.mean = if range.varies() { mean.get() } else { range.lowest };
        }
        Ok(ranges)
    })
}

/// The means on the `k` nearest problems, or on all.
pub(crate) fn local_means(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    k: Option<usize>,
    control: &Control,
) -> Result<Arc<LocalMeans>> {
    snapshot.cache.values.get_or_make(Key::LocalMeans { scope: scope.key.clone(), k }, || {
        Ok(LocalMeans::fit(&training_sample(snapshot, scope, control)?.training_for(scope), k))
    })
}

pub(crate) fn curve(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
    tradeoff: &Tradeoff,
    make: impl FnOnce() -> Result<CostCurve>,
) -> Result<Arc<CostCurve>> {
    let costs = format!("{:?} {:?} {:?}", tradeoff.cost, tradeoff.prices, tradeoff.unit_prices);
    snapshot.cache.values.get_or_make(Key::CostCurve { scope: scope.key.clone(), spec: *spec, costs }, make)
}
