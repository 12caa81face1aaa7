//! Which held-out problems are scored. Where finding each one's neighbours means measuring all others, a sample is.

use whichalgo_core::message::{Notice, message, notice, setting};
use whichalgo_core::random::seeded;
use whichalgo_learn::forest::sample;

use super::Protocol;
use super::strategy::Contestant;
use crate::snapshot::ProblemSet;

/// Enough to know a share to within 0.7 of a point, 19 times in 20.
const SAMPLE: usize = 20_000;
/// A sample that is nearly the whole would save little.
const SAMPLED_FROM: usize = 25_000;

/// All, by default.
#[derive(Default)]
pub(super) struct ScoredRows {
    /// By row; empty where all are scored.
    is_sampled: Vec<bool>,
}

impl ScoredRows {
    /// For a protocol that the user did not choose.
    pub fn choose(problems: &ProblemSet, protocol: Protocol, specs: &[Contestant], seed: u64) -> Self {
        let count = problems.problems.len();
        let searches_once = protocol.leaves_one_out() && specs.iter().any(|spec| spec.plain_k().is_some());
        if count < SAMPLED_FROM || !searches_once {
            return Self::default();
        }
        let index = problems.neighbor_set().searcher.index();
        if index.layout.slot_count() < SAMPLED_FROM || index.prunes_hard() {
            return Self::default();
        }
        let mut is_sampled = vec![false; count];
        for row in sample((0..count).collect(), SAMPLE, &mut seeded(seed, 0)) {
            is_sampled[row] = true;
        }
        Self { is_sampled }
    }

    pub fn contains(&self, row: usize) -> bool {
        self.is_sampled.get(row) != Some(&false)
    }

    pub fn notice(&self, protocol: Protocol) -> Option<Notice> {
        let count = self.is_sampled.len();
        let notice = notice!(
            Sampled,
            message![
                "no tree speeds up the search among these features, so a sample of {SAMPLE} of the {count} problems is scored; \
                 their neighbours come from all, and mlknn counts labels on the sample; ",
                setting("protocol").to(protocol),
                " scores every problem"
            ]
        );
        (count > 0).then_some(notice)
    }
}
