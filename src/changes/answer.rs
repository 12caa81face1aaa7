//! What `changes` answers with.

use whichalgo_core::choice::choice;
use whichalgo_core::message::Notice;

use super::trace::Trace;

choice! {
    /// What became of a result.
    Change, "change" {
        /// It moved the wrong way by more than its noise, or began to fail.
        Worse = "worse",
        /// It moved the right way by more than its noise, or no longer fails.
        Better = "better",
        /// It has no earlier value.
        New = "new",
        /// It was due, and has not come.
        Gone = "gone",
        /// No change can be told.
        None = "none",
    }
}

choice! {
    /// What a result was judged by.
    #[non_exhaustive]
    Basis, "basis" {
        /// Its noise on earlier nights.
        History = "history",
        /// The spread of its samples, for want of history.
        Samples = "samples",
        /// It repeats its value, as a count does, so any real move is a change.
        Exact = "exact",
        /// Its runs failed on one side, or on both.
        Failure = "failure",
        /// It has too little history and too few samples, so only a gross change can be told.
        TooLittle = "too-little-history",
    }
}

/// One algorithm on one problem. A number that is unknown is NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResultChange {
    /// The problem's name.
    pub problem: String,
    /// The algorithm's name.
    pub algorithm: String,
    /// Its level on the earlier nights that were most like this one, or its value on the earlier side.
    pub before: f64,
    /// Its value now.
    pub after: f64,
    /// The verdict.
    pub change: Change,
    /// `after` over `before`, with what moved all results taken out.
    pub net_ratio: f64,
    /// The share by which it may move by chance in one night.
    pub threshold: f64,
    /// What that rests on. Nothing for a result that is new or gone.
    pub basis: Option<Basis>,
    /// The ingest at which the change began. A small one takes a few nights to tell.
    pub since: Option<u32>,
}

impl ResultChange {
    /// `after` over `before`.
    pub fn ratio(&self) -> f64 {
        ratio(self.after, self.before)
    }
}

/// Nothing can be said of a ratio to zero, unless both are.
pub(super) fn ratio(after: f64, before: f64) -> f64 {
    if after == before {
        1.0
    } else {
        Some(after / before).filter(|ratio| ratio.is_finite()).unwrap_or(f64::NAN)
    }
}

/// A move of all results together.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shift {
    /// What they were multiplied by.
    pub ratio: f64,
    /// [`Change::None`] where there is too little history to rule out that the machine moves so by itself.
    pub change: Change,
}

/// A problem on which a change has put another algorithm first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NewWinner {
    /// The problem's name.
    pub problem: String,
    /// The algorithm that was best.
    pub before: String,
    /// The one that is.
    pub after: String,
}

/// What a saved selector's picks cost beside the best choices. Only results that changed move it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SelectorCost {
    /// Its file, or the method of a model that `fit` saved.
    pub selector: String,
    /// Whether the costs are geometric-mean slowdowns. Otherwise they are mean regrets, in the metric's unit.
    pub is_slowdown: bool,
    /// The cost on the earlier results.
    pub before: f64,
    /// The cost now.
    pub after: f64,
    /// [`Change::Worse`] if it costs more, or a pick now fails.
    pub change: Change,
    /// The problems on which its pick lost ground.
    pub problems: Vec<String>,
}

/// What changed between two sets of results; see [`Snapshot::changes`](crate::Snapshot::changes).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeReport {
    /// What was compared with, in words.
    pub before: String,
    /// What was judged, in words.
    pub after: String,
    /// The metric that the values are of.
    pub metric: String,
    /// The worse ones first, and the largest changes first among them.
    pub results: Vec<ResultChange>,
    /// A move of everything, which is taken out of each result.
    pub shift: Option<Shift>,
    /// In the order of the problems' names.
    pub winners: Vec<NewWinner>,
    /// One for the compiled file, if one was given, and one for each model that `fit` saved earlier.
    pub selectors: Vec<SelectorCost>,
    /// What the reader should know, such as that there is too little history.
    pub notices: Vec<Notice>,
    /// The results that moved most.
    pub(super) traces: Vec<Trace>,
}

impl ChangeReport {
    /// Whether some result has this verdict, or the shift of everything has.
    pub fn has(&self, change: Change) -> bool {
        self.count(change) > 0 || self.shift.is_some_and(|shift| shift.change == change)
    }

    pub(super) fn count(&self, change: Change) -> usize {
        self.results.iter().filter(|result| result.change == change).count()
    }
}
