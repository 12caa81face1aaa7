//! Finds a rule's next condition by FOIL gain. Nearly all of RIPPER's time is spent here.

use whichalgo_core::simd::vectorized;

use super::condition::{Condition, threshold_between};
use super::rows::{Rows, bits_of, word_of};
use super::sorted::{FEW_VALUES, Order, SortedFeatures};

/// A condition must keep this many positive rows.
const LEAST_COVER: usize = 2;
/// Thresholds are ruled out this many at a time.
const BLOCK: usize = 16;
/// The lists of rows are thinned once they are this many times as long as the rule's cover.
const SLACK: usize = 4;

/// Rows in the low half and the positives among them in the high half, so that one addition counts both.
type Tally = u64;

fn tally(rows: usize, positives: usize) -> Tally {
    (positives as u64) << 32 | rows as u64
}

fn rows_in(tally: Tally) -> usize {
    tally as u32 as usize
}

fn positives_in(tally: Tally) -> usize {
    (tally >> 32) as usize
}

/// Room to work in, kept from one rule to the next.
pub(super) struct Grower<'a> {
    features: &'a SortedFeatures,
    /// Each row's tally: nothing unless the rule covers it.
    marks: Vec<Tally>,
    /// For each feature with many values, the rows that the rule covered when they were last thinned.
    thinned: Vec<Vec<u32>>,
    /// How many rows that was, or `None` before the first time.
    thinned_to: Option<usize>,
    spare: Vec<u32>,
    /// The tally below each block of the feature at hand, and then of all.
    below: Vec<Tally>,
}

/// The best condition so far.
struct Search<'a> {
    logs: &'a [f64],
    marks: &'a [Tally],
    /// The log of the rule's precision without the condition.
    before: f64,
    gain: f64,
    /// The feature, the values on either side of the threshold, and whether the rows above are kept.
    best: Option<(usize, [f64; 2], bool)>,
}

impl<'a> Grower<'a> {
    pub fn new(features: &'a SortedFeatures) -> Self {
        let marks = vec![0; features.logs.len()];
        let thinned = vec![Vec::new(); features.columns.len()];
        Self { features, marks, thinned, thinned_to: None, spare: Vec::new(), below: Vec::new() }
    }

    /// Begins another rule.
    pub fn restart(&mut self) {
        self.thinned_to = None;
    }

    /// The condition of highest gain, unless no negative row is covered or nothing gains.
    /// Between restarts, `covered` may only shrink.
    pub fn best_condition(&mut self, covered: &Rows, target: &Rows) -> Option<Condition> {
        vectorized(
            #[inline(always)]
            || self.search(covered, target),
        )
    }

    #[inline(always)]
    fn search(&mut self, covered: &Rows, target: &Rows) -> Option<Condition> {
        let positive = &covered.and(target);
        let total = covered.count();
        let positives = positive.count();
        if positives == total || positives < LEAST_COVER {
            return None;
        }
        self.marks.fill(0);
        covered.iter().for_each(|row| self.marks[row] = tally(1, 0));
        positive.iter().for_each(|row| self.marks[row] = tally(1, 1));
        if self.thinned_to.unwrap_or(self.marks.len()) > SLACK * total {
            self.thin();
            self.thinned_to = Some(total);
        }
        let logs = &self.features.logs;
        let marks = &self.marks;
        let mut search =
            Search { logs, marks, before: logs[positives] - logs[total], gain: 1e-9, best: None };
        for (feature, (column, thinned)) in self.features.columns.iter().zip(&self.thinned).enumerate() {
            match &column.order {
                Order::Levels(levels) => search.scan_levels(feature, levels, covered, positive),
                Order::Listed(all) => {
                    let rows = if self.thinned_to.is_some() { thinned } else { all };
                    search.scan_rows(feature, &column.values, rows, &mut self.below);
                }
            }
        }
        let (feature, [low, high], above) = search.best?;
        Some(Condition { feature, above, threshold: threshold_between(low, high) })
    }

    /// Drops the rows that are no longer covered, 64 at a time, since a branch for each would be unpredictable.
    #[inline(always)]
    fn thin(&mut self) {
        let marks = &self.marks[..];
        for (column, thinned) in self.features.columns.iter().zip(&mut self.thinned) {
            let Order::Listed(all) = &column.order else { continue };
            self.spare.clear();
            for rows in if self.thinned_to.is_some() { &*thinned } else { all }.chunks(64) {
                let covered = word_of(rows, |&row| marks[row as usize] & 1 == 1);
                self.spare.extend(bits_of(covered).map(|place| rows[place]));
            }
            std::mem::swap(thinned, &mut self.spare);
        }
    }
}

impl Search<'_> {
    /// FOIL gain, with one added to each count as in Weka's JRip.
    fn gain(&self, positives: usize, rows: usize) -> f64 {
        f64::from(positives as u32) * (self.logs[positives] - self.logs[rows] - self.before)
    }

    /// The gain of keeping these rows, if it is the best yet.
    fn improvement(&self, kept: Tally) -> Option<f64> {
        let gain = self.gain(positives_in(kept), rows_in(kept));
        (gain > self.gain && positives_in(kept) >= LEAST_COVER).then_some(gain)
    }

    /// No way of keeping `least` and some of `block` beats adding all its positives and nothing else.
    fn may_improve(&self, least: Tally, block: Tally) -> bool {
        self.gain(positives_in(least + block), rows_in(least) + positives_in(block)) > self.gain
    }

    #[inline(always)]
    fn scan_levels(&mut self, feature: usize, levels: &[(f64, Rows)], covered: &Rows, positive: &Rows) {
        let mut tallies = [0; FEW_VALUES];
        for (own, (_, rows)) in tallies.iter_mut().zip(levels) {
            *own = tally(rows.count_shared(covered), rows.count_shared(positive));
        }
        let all = tallies.iter().sum::<Tally>();
        let mut below = 0;
        let mut low = f64::NAN;
        for (&(high, _), own) in levels.iter().zip(tallies).filter(|&(_, own)| own > 0) {
            for (kept, above) in [(below, false), (all - below, true)] {
                if let Some(gain) = self.improvement(kept).filter(|_| below > 0) {
                    (self.gain, self.best) = (gain, Some((feature, [low, high], above)));
                }
            }
            (below, low) = (below + own, high);
        }
    }

    /// `rows` holds every covered row that has a value, lowest first, and maybe others.
    #[inline(always)]
    fn scan_rows(&mut self, feature: usize, values: &[f64], rows: &[u32], below: &mut Vec<Tally>) {
        let marks = self.marks;
        let sum = |rows: &[u32]| rows.iter().map(|&row| marks[row as usize]).sum::<Tally>();
        let (blocks, rest) = rows.as_chunks::<BLOCK>();
        let mut all = 0;
        below.clear();
        below.push(0);
        below.extend(blocks.iter().map(|block| {
            all += sum(block);
            all
        }));
        all += sum(rest);
        below.push(all);
        let value = |row: &u32| values[*row as usize];
        let mut winner = None;
        for (block, &[start, end]) in below.array_windows().enumerate() {
            let places = block * BLOCK..((block + 1) * BLOCK).min(rows.len().saturating_sub(1));
            // In a run of equal values there is no threshold.
            let has_gap = || !places.is_empty() && value(&rows[places.start]) < value(&rows[places.end]);
            for (least, above) in [(start, false), (all - end, true)] {
                if !(self.may_improve(least, end - start) && has_gap()) {
                    continue;
                }
                let mut lower = start;
                for place in places.clone() {
                    lower += marks[rows[place] as usize];
                    if let Some(gain) = self.improvement(if above { all - lower } else { lower })
                        && value(&rows[place]) < value(&rows[place + 1])
                        && (1..all).contains(&lower)
                    {
                        (self.gain, winner) = (gain, Some((place + 1, above)));
                    }
                }
            }
        }
        if let Some((place, above)) = winner {
            let is_covered = |row: &&u32| marks[**row as usize] > 0;
            let gap = rows[..place].iter().rfind(is_covered).zip(rows[place..].iter().find(is_covered));
            self.best = gap.map(|(low, high)| (feature, [value(low), value(high)], above));
        }
    }
}
