//! What a reader should know about how the results were taken, gathered over all the parts.

use std::collections::BTreeSet;

use whichalgo_core::error::{counted, list_names};
use whichalgo_core::message::{Field, Notice, message, notice, setting};

#[derive(Default)]
pub(super) struct Caveats {
    /// Parts in which nothing could be compared.
    pub empty_parts: Vec<String>,
    /// Algorithms that no chain of shared problems links to the others.
    pub unlinked: BTreeSet<String>,
    pub kept_to_easy: BTreeSet<String>,
    /// Algorithms that ran on too few problems to take their place.
    pub untried: BTreeSet<String>,
    /// Problems on which only one algorithm ran.
    pub lone_problems: usize,
    pub has_missing_runs: bool,
    pub lacks_intervals: bool,
}

impl Caveats {
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        if !self.empty_parts.is_empty() {
            let parts = list_names(&self.empty_parts);
            notices.push(notice!(LeftOut, "these parts have nothing to compare, and are left out: {parts}"));
        }
        if !self.unlinked.is_empty() {
            let names = list_names(&self.unlinked);
            let text = message![
                "these algorithms share no problem with the others, and are left out: {names}; choose them with ",
                setting("algorithms"),
                ", or divide the store with ",
                setting("by")
            ];
            notices.push(notice!(LeftOut, text).about_each(Field::Algorithm, &self.unlinked));
        }
        if !self.kept_to_easy.is_empty() {
            let names = list_names(&self.kept_to_easy);
            let text = message![
                "these algorithms ran only on easier problems, so they count as having failed on the rest: {names}; \
                 to compare on some problems alone, use ",
                setting("where")
            ];
            notices.push(notice!(FailedRuns, text).about_each(Field::Algorithm, &self.kept_to_easy));
        }
        if !self.untried.is_empty() {
            let names = list_names(&self.untried);
            let notice =
                notice!(LittleEvidence, "these algorithms ran on few problems, so they come last: {names}");
            notices.push(notice.about_each(Field::Algorithm, &self.untried));
        }
        if self.lone_problems > 0 {
            let problems = counted(self.lone_problems, "problem");
            let notice = notice!(LeftOut, "this leaves out {problems} on which only one algorithm ran");
            notices.push(notice.about(Field::Count, self.lone_problems));
        }
        if self.has_missing_runs {
            let text = "some runs are missing, so figures are estimated as if every algorithm had run on every problem";
            notices.push(notice!(Method, "{text}"));
        }
        if self.lacks_intervals {
            notices.push(notice!(
                LittleEvidence,
                "intervals and tests need at least six groups of problems, and some algorithms ran in fewer"
            ));
        }
        notices
    }
}
