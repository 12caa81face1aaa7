//! The settings of a leaderboard.

use whichalgo_core::control::Control;
use whichalgo_core::settings::settings;

use crate::options::{Options, Scope, shared_setters};

/// Settings of [`Snapshot::leaderboard`](crate::Snapshot::leaderboard).
///
/// Skill is measured against the algorithm that the scope's objective is
/// [relative to](crate::Objective::relative_to).
#[derive(Clone, Debug, Default)]
pub struct LeaderboardOptions {
    pub(crate) by: Option<String>,
    pub(crate) against: Option<String>,
    pub(crate) options: Options,
}

shared_setters!(LeaderboardOptions: seed: u64);

settings! {
    impl LeaderboardOptions, "The leaderboard", includes options: Options {
        /// One leaderboard for each value of this tag or feature, or for each `group`, `fold` or `problem`.
        "by": text<String> "KEY"
        fn by(self, key: &str) { self.by = Some(key.into()) }

        /// Instead, say where this algorithm wins and loses against each of the others.
        "against": text<String> "ALGORITHM"
        fn against(self, algorithm: &str) { self.against = Some(algorithm.into()) }
    }
}
