//! Collects every item that f32 arithmetic cannot rule out of the k nearest.

use super::index::Layout;

/// Coordinates are clamped to this, so that no sum of squares overflows.
pub(super) const LARGEST: f64 = 1e15;

pub(super) fn narrow(value: f64) -> f32 {
    value.clamp(-LARGEST, LARGEST) as f32
}

/// A bound on the relative error of a sum of `width` products in f32.
pub(super) fn rounding(width: usize) -> f64 {
    (width + 8) as f64 * f64::from(f32::EPSILON)
}

/// Whether an item is out of the running for the query of this number.
pub(super) type Skip<'a> = &'a (dyn Fn(usize, u32) -> bool + Sync);

#[derive(Clone)]
pub(super) struct Shortlist<'a> {
    layout: &'a Layout,
    skip: Skip<'a>,
    number: usize,
    pub k: usize,
    pub query: Vec<f32>,
    pub norm: f64,
    /// No point at a greater squared f32 distance matters.
    pub limit: f32,
    entries: Vec<(f32, u32)>,
    prune_at: usize,
}

impl<'a> Shortlist<'a> {
    pub fn new(layout: &'a Layout, query: &[f64], k: usize, number: usize, skip: Skip<'a>) -> Self {
        let norm = query.iter().map(|value| value * value).sum::<f64>().sqrt();
        let mut query: Vec<f32> = query.iter().copied().map(narrow).collect();
        query.resize(layout.width, 0.0);
        Self { layout, skip, number, k, query, norm, limit: f32::INFINITY, entries: Vec::new(), prune_at: k }
    }

    /// Considers the items at one point. Each point may be offered once.
    pub fn offer(&mut self, slot: usize, squared: f32) {
        if squared <= self.limit {
            // Items at one point are in the order of their names, so only the first k can win.
            let running = self.layout.items_at(slot).iter().filter(|&&item| !(self.skip)(self.number, item));
            self.entries.extend(running.take(self.k).map(|&item| (squared, item)));
            if self.entries.len() >= self.prune_at {
                self.prune();
            }
        }
    }

    pub fn prune(&mut self) {
        if self.k == 0 || self.entries.len() < self.k {
            return;
        }
        let (_, &mut (kth, _), _) =
            self.entries.select_nth_unstable_by(self.k - 1, |a, b| a.0.total_cmp(&b.0));
        let limit = self.widened(f64::from(kth).sqrt());
        self.limit = self.limit.min((limit * limit) as f32);
        self.entries.retain(|entry| entry.0 <= self.limit);
        self.prune_at = self.entries.len() * 3 / 2 + 2;
    }

    /// The greatest f32 distance of a point that may truly be as near as one at this f32 distance.
    pub fn widened(&self, distance: f64) -> f64 {
        if self.norm.max(distance) > LARGEST / 100.0 {
            return f64::INFINITY;
        }
        let narrowing = 4.0 * f64::from(f32::EPSILON) * self.norm + 1e-17;
        (distance + narrowing) * (1.0 + 2.0 * rounding(self.layout.width)) + narrowing
    }

    /// Forgets the items but keeps the limit, so that points can be offered again.
    pub fn restart(&mut self) {
        self.entries.clear();
        self.prune_at = self.k;
    }

    pub fn join(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        self
    }

    pub fn items(mut self) -> Vec<u32> {
        self.prune();
        self.entries.into_iter().map(|entry| entry.1).collect()
    }
}
