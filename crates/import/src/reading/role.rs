//! What a column can hold.

use whichalgo_core::choice::choice;

choice! {
    /// What a column holds, for tables that call it something else.
    ColumnRole, "column role" {
        /// The problem's name.
        Problem = "problem",
        /// The algorithm's name, or one of its settings.
        Algorithm = "algorithm",
        /// The number of the repetition.
        Repetition = "repetition",
        /// The number of the fold.
        Fold = "fold",
        /// The time that a run took; several columns add up.
        Runtime = "runtime",
        /// The time that a run was allowed.
        Cutoff = "cutoff",
        /// Whether a run succeeded. With several columns, it did if all say so.
        Status = "status",
        /// The algorithm's version.
        Version = "version",
        /// A metric. Once one is named, the columns that have no role are left out.
        Metric = "metric",
        /// The name of the metric whose value is in the row.
        MetricName = "metric_name",
        /// A problem's group.
        Group = "group",
        /// A problem's dataset file.
        File = "file",
        /// The target column of a problem's dataset.
        Target = "target",
        /// Nothing of use: the column is left out.
        Ignore = "ignore",
        /// A problem's task.
        Task = "task",
        /// An algorithm's family.
        Family = "family",
        /// One of an algorithm's parameters, which is no part of its name.
        Parameter = "parameter",
        /// The unit of the row's times or of its value, such as `ms` or `MB/s`.
        TimeUnit = "time_unit",
        /// The probability with which a selector chose the algorithm.
        ChoiceProbability = "choice_probability",
        /// A feature of the problem, in a table of results.
        Feature = "feature",
    }
}

impl ColumnRole {
    /// Whether several columns of one table may have this role.
    pub(crate) fn takes_several(self) -> bool {
        use ColumnRole::*;
        matches!(
            self,
            Problem | Algorithm | Runtime | Status | Metric | Parameter | Feature | TimeUnit | Ignore
        )
    }
}
