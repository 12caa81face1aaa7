//! The experiment of Wang, Song, Zhang and Zhang (2014), on any store.

mod comparison;
mod page;
mod run;
mod tables;

use self::comparison::{Comparator, Comparison, WinDrawLoss};
pub(crate) use self::run::study;
use whichalgo_core::choice::choice;
use whichalgo_core::message::Notice;

use crate::evaluate::{Measure, Protocol};

/// The paper's number of neighbours.
const K: usize = 5;
const MEASURES: [Measure; 4] =
    [Measure::HammingLoss, Measure::FMeasure, Measure::Accuracy, Measure::HitRatio];

choice! {
    /// The tables of a [`Study`].
    #[derive(Default)]
    StudyTable, "table" {
        /// `mlknn` against each other method: the means over the families, Win/Draw/Loss, and each family's p-value.
        #[default]
        Summary = "summary",
        /// The same with one row for each family: the paper's Figures 4 to 7, and its Tables II and III.
        Tests = "tests",
        /// How many problems have how many appropriate algorithms: its Figure 2.
        Appropriate = "appropriate",
        /// `mlknn` over k, averaged over the families: its Figure 8.
        Sweep = "sweep",
    }
}

/// The figures and tests of the study; see [`Snapshot::study`](crate::Snapshot::study).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Study {
    /// What the reader should know.
    pub notices: Vec<Notice>,
    subtitle: String,
    families: Vec<String>,
    ks: Vec<usize>,
    protocols: Vec<Protocol>,
    objectives: Vec<LabelCounts>,
    /// By protocol, then by objective.
    conditions: Vec<Condition>,
}

/// The labels under one objective.
#[derive(Clone, Debug)]
struct LabelCounts {
    time_weight: f64,
    /// The problems with 1, 2 and so on appropriate algorithms.
    problems: Vec<usize>,
}

/// All that was measured under one protocol and objective.
#[derive(Clone, Debug)]
struct Condition {
    protocol: Protocol,
    time_weight: f64,
    comparisons: Vec<Comparison>,
    /// For each k, the [`MEASURES`] of `mlknn`, averaged over the families.
    sweep: Vec<[f64; 4]>,
}

impl LabelCounts {
    fn shares(&self) -> Vec<f64> {
        let total: usize = self.problems.iter().sum();
        self.problems.iter().map(|&count| count as f64 / total as f64).collect()
    }

    /// The mean number of appropriate algorithms.
    fn cardinality(&self) -> f64 {
        self.shares().iter().zip(1..).map(|(share, count)| share * f64::from(count)).sum()
    }
}

impl Condition {
    fn comparison(&self, comparator: Comparator, measure: Measure) -> Option<&Comparison> {
        self.comparisons
            .iter()
            .find(|comparison| (comparison.comparator, comparison.measure) == (comparator, measure))
    }
}
