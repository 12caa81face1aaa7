//! How hard a refit works. While requests come faster than a thorough one can follow, a rough policy now is worth
//! more than a good one later.

/// A split is the best of so many tries, on about so many rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search {
    pub tries: usize,
    pub sample: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Whether each algorithm gets [slopes](super::slopes) of its own. They make up for few trees, and mislead many.
    pub(super) slopes: bool,
    /// Of boosting.
    pub(super) rounds: usize,
    /// The learning rates of the two kinds of tree.
    pub(super) base_rate: f32,
    pub(super) effect_rate: f32,
    pub(super) effect_search: Search,
    pub(super) policy_search: Search,
    /// The policy splits no node that has less than this share of the requests.
    pub(super) least_share: f32,
}

impl Effort {
    pub const THOROUGH: Self = Self {
        slopes: false,
        rounds: 16,
        base_rate: 0.4,
        effect_rate: 0.25,
        effect_search: Search { tries: 16, sample: 512 },
        policy_search: Search { tries: 40, sample: 256 },
        least_share: 0.0,
    };

    /// It takes about a fifth of the time.
    pub const HURRIED: Self = Self {
        slopes: true,
        rounds: 4,
        base_rate: 0.6,
        effect_rate: 0.6,
        effect_search: Search { tries: 6, sample: 128 },
        policy_search: Search { tries: 12, sample: 96 },
        least_share: 0.01,
    };
}
