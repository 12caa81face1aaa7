//! Collects every item that f32 arithmetic cannot rule out of the k nearest.

/// Coordinates are clamped to this, so that no sum of squares overflows.
const LARGEST: f64 = 1e15;

pub(super) fn narrow(value: f64) -> f32 {
    value.clamp(-LARGEST, LARGEST) as f32
}

/// A bound on the relative error of a sum of `width` products in f32.
pub(super) fn rounding(width: usize) -> f64 {
    (width + 8) as f64 * f64::from(f32::EPSILON)
}

/// Whether an item is out of the running for the query of this number.
pub(super) type Skip<'a> = &'a (dyn Fn(usize, u32) -> bool + Sync);

#[derive(Clone, Copy)]
struct NearItem {
    squared: f32,
    item: u32,
}

/// One query, and the items that may be among its k nearest.
#[derive(Clone)]
pub(super) struct Candidates<'a> {
    skip: Skip<'a>,
    /// What `skip` knows the query by.
    number: usize,
    pub k: usize,
    /// Padded to the width of the points.
    pub query: Vec<f32>,
    width: usize,
    pub norm: f64,
    /// No point at a greater squared f32 distance matters.
    pub limit: f32,
    found: Vec<NearItem>,
    prune_at: usize,
}

impl<'a> Candidates<'a> {
    pub fn new(width: usize, query: &[f64], k: usize, number: usize, skip: Skip<'a>) -> Self {
        let mut point = vec![0.0; width];
        for (coordinate, &value) in point.iter_mut().zip(query) {
            *coordinate = narrow(value);
        }
        Self::around(point, k, number, skip)
    }

    /// For a query that is narrowed and padded already, as the points of an index are.
    pub fn around(query: Vec<f32>, k: usize, number: usize, skip: Skip<'a>) -> Self {
        // Room for the usual case, however large a k is asked for.
        let found = Vec::with_capacity(2 * k.min(64) + 4);
        let norm = norm(&query);
        Self { skip, number, k, width: query.len(), query, norm, limit: f32::INFINITY, found, prune_at: k }
    }

    /// Considers the items at one point. Each point may be offered once.
    #[inline]
    pub fn offer(&mut self, items: &[u32], squared: f32) {
        if squared > self.limit {
            return;
        }
        // Items at one point are in the order of their names, so only the first k can win.
        for &item in items.iter().filter(|&&item| !(self.skip)(self.number, item)).take(self.k) {
            self.found.push(NearItem { squared, item });
        }
        if self.found.len() >= self.prune_at {
            self.prune();
        }
    }

    /// Lowers the limit to what the k nearest so far allow, and forgets the items beyond it.
    pub fn prune(&mut self) {
        if self.k == 0 || self.found.len() < self.k {
            return;
        }
        // Squares are not negative, so their bits order as they do.
        let (_, kth, _) = self.found.select_nth_unstable_by_key(self.k - 1, |found| found.squared.to_bits());
        let kth_distance = f64::from(kth.squared).sqrt();
        let reach = self.widened(kth_distance);
        self.limit = self.limit.min((reach * reach) as f32);
        self.found.retain(|found| found.squared <= self.limit);
        self.prune_at = self.found.len() * 3 / 2 + 2;
    }

    /// The greatest f32 distance of a point that may truly be as near as one at this f32 distance.
    pub fn widened(&self, distance: f64) -> f64 {
        if self.norm.max(distance) > LARGEST / 100.0 {
            return f64::INFINITY;
        }
        let narrowing = 4.0 * f64::from(f32::EPSILON) * self.norm + 1e-17;
        (distance + narrowing) * (1.0 + 2.0 * rounding(self.width)) + narrowing
    }

    /// Forgets the items but keeps the limit, so that points can be offered again.
    pub fn restart(&mut self) {
        self.found.clear();
        self.prune_at = self.k;
    }

    /// Takes in what the same query found among other points.
    pub fn merge(mut self, other: Self) -> Self {
        self.found.extend(other.found);
        self
    }

    pub fn items(&mut self) -> Vec<u32> {
        self.prune();
        self.found.iter().map(|found| found.item).collect()
    }
}

/// Summed in lanes, which vectorises. Points are padded to a multiple of them.
fn norm(point: &[f32]) -> f64 {
    let mut sums = [0.0; 4];
    for values in point.chunks_exact(sums.len()) {
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum += f64::from(value) * f64::from(value);
        }
    }
    sums.iter().sum::<f64>().sqrt()
}
