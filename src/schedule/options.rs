//! What a schedule must fit into.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_core::settings::settings;

/// The time and the cores that a schedule has. All else is chosen by validation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScheduleOptions {
    pub(super) cutoff: Option<f64>,
    pub(super) cores: Option<usize>,
}

settings! {
    impl ScheduleOptions, "The schedule" {
        /// The seconds for one problem, features included. The default is the cutoff of the stored runs.
        "cutoff": one<f64> "SECONDS"
        fn cutoff(self, seconds: f64) { self.cutoff = Some(seconds) }

        /// The cores that work on one problem at the same time. Tables then have a `core` column.
        "cores": one<usize> "N"
        fn cores(self, count: usize) { self.cores = Some(count) }
    }
}

impl ScheduleOptions {
    /// One core, and the cutoff of the stored runs.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(seconds) = self.cutoff.filter(|seconds| !(seconds.is_normal() && *seconds > 0.0)) {
            bail!([Value: seconds], message!["the cutoff is {seconds}; give ", setting("cutoff"), " in seconds, above 0"]);
        }
        if self.cores == Some(0) {
            bail!([Value: 0], message!["nothing runs on 0 cores; give ", setting("cores"), " of 1 or more"]);
        }
        Ok(())
    }
}
