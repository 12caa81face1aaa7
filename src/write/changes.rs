//! What a write did.

use whichalgo_core::message::Notice;
#[cfg(feature = "import")]
use whichalgo_import::reading::Reading;
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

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
    fn absorb(&mut self, other: Self) {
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
    /// The id to take this write back by, if it is an ingest.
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
    /// Groups, folds, tasks, tags and the other details of problems.
    pub details: Counts,
    /// Values of algorithms' parameters, and their families.
    pub parameters: Counts,
    /// Definitions of feature steps.
    pub steps: Counts,
    /// Costs of feature steps, one per problem and step.
    pub step_costs: Counts,
    /// Statuses of feature steps, one per problem and step.
    pub step_statuses: Counts,
    /// How each table was read.
    #[cfg(feature = "import")]
    pub readings: Vec<Reading>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

impl Changes {
    fn kinds(&mut self) -> [(&'static str, &mut Counts); 12] {
        [
            ("problems", &mut self.problems),
            ("algorithms", &mut self.algorithms),
            ("runs", &mut self.runs),
            ("feature_values", &mut self.feature_values),
            ("labels", &mut self.labels),
            ("ranks", &mut self.ranks),
            ("disagreements", &mut self.disagreements),
            ("details", &mut self.details),
            ("parameters", &mut self.parameters),
            ("steps", &mut self.steps),
            ("step_costs", &mut self.step_costs),
            ("step_statuses", &mut self.step_statuses),
        ]
    }

    /// Adds the counts of a part of the write.
    pub(super) fn absorb(&mut self, mut part: Self) {
        for ((_, own), (_, added)) in self.kinds().into_iter().zip(part.kinds()) {
            own.absorb(*added);
        }
    }

    pub(crate) fn notify(&mut self, notice: Notice) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// One row per kind of thing that the write met.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let mut kinds = Vec::from(self.clone().kinds().map(|(kind, counts)| (kind, *counts)));
        kinds.retain(|&(kind, counts)| matches!(kind, "problems" | "runs") || counts != Counts::default());
        let column = |count: fn(&Counts) -> usize| kinds.iter().map(move |(_, counts)| count(counts));
        Columns::new()
            .text("kind", kinds.iter().map(|(kind, _)| kind))
            .count("added", column(|counts| counts.added))
            .count("replaced", column(|counts| counts.replaced))
            .count("unchanged", column(|counts| counts.unchanged))
            .count("removed", column(|counts| counts.removed))
            .optional_count("ingest", kinds.iter().map(|_| self.ingest.map(|id| id as usize)))
            .table(self.notices.clone())
    }
}
