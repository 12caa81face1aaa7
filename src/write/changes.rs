//! What a write did.

use crate::message::Notice;
use crate::table::{Columns, Table};

/// What happened to the things of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// New ones.
    pub added: usize,
    /// Stored ones that got another value.
    pub replaced: usize,
    /// Stored ones that came again and stayed as they were.
    pub unchanged: usize,
    /// Stored ones that are gone.
    pub removed: usize,
}

impl Counts {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.added += other.added;
        self.replaced += other.replaced;
        self.unchanged += other.unchanged;
        self.removed += other.removed;
    }
}

/// What a write did, or with `dry_run` would do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The id to take this write back by, if it added or replaced anything.
    pub ingest: Option<u64>,
    /// Problems.
    pub problems: Counts,
    /// Algorithms.
    pub algorithms: Counts,
    /// Runs.
    pub runs: Counts,
    /// Values of features, one per problem and feature.
    pub feature_values: Counts,
    /// Given labels.
    pub labels: Counts,
    /// Given ranks.
    pub ranks: Counts,
    /// Disagreements between pairs of algorithms.
    pub disagreements: Counts,
    /// Groups, folds, tags and the other details of problems.
    pub details: Counts,
    /// What the writer should know.
    pub notices: Vec<String>,
    /// The same notices, each with its kind and fields.
    pub notice_details: Vec<Notice>,
}

impl Changes {
    fn kinds(&self) -> [(&'static str, Counts); 8] {
        [
            ("problems", self.problems),
            ("algorithms", self.algorithms),
            ("runs", self.runs),
            ("feature_values", self.feature_values),
            ("labels", self.labels),
            ("ranks", self.ranks),
            ("disagreements", self.disagreements),
            ("details", self.details),
        ]
    }

    /// One row per kind of thing that the write met.
    pub fn to_table(&self) -> Table {
        let shown = |(kind, counts): &(&str, Counts)| {
            matches!(*kind, "problems" | "runs") || *counts != Counts::default()
        };
        let kinds: Vec<_> = self.kinds().into_iter().filter(shown).collect();
        let column = |count: fn(&Counts) -> usize| kinds.iter().map(move |kind| count(&kind.1));
        Columns::new()
            .text("kind", kinds.iter().map(|kind| kind.0))
            .count("added", column(|counts| counts.added))
            .count("replaced", column(|counts| counts.replaced))
            .count("unchanged", column(|counts| counts.unchanged))
            .count("removed", column(|counts| counts.removed))
            .optional_count("ingest", kinds.iter().map(|_| self.ingest.map(|id| id as usize)))
            .table(self.notice_details.clone())
    }
}
