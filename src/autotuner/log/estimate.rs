//! What a way of choosing would have given, in the user's units.

use whichalgo_core::choice::choice;
use whichalgo_core::message::Notice;
use whichalgo_learn::bandit::off_policy::{Appraisal, Lack, Mean};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

choice! {
    /// How a way of choosing compares with the choices that were logged, by its mean.
    Finding, "finding" {
        /// These are the logged choices.
        Logged = "logged",
        /// It would have done better.
        Better = "better",
        /// It would have done worse.
        Worse = "worse",
        /// The difference may be chance.
        Unclear = "unclear",
        /// The log made such choices too seldom to tell.
        Unsupported = "unsupported",
    }
}

/// An estimate and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Interval {
    fn new(Mean { value, margin }: Mean, convert: impl Fn(f64) -> f64) -> Self {
        let [one, other] = [value - margin, value + margin].map(&convert);
        Self { value: convert(value), low: one.min(other), high: one.max(other) }
    }
}

/// A doubly robust estimate of what one way of choosing would have given on the logged requests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// An algorithm's name for always choosing it, `(logged)`, `(learned)`, or a name that was given.
    pub name: String,
    /// Of the metric, per request. Nothing where the log cannot support it.
    pub mean: Option<Interval>,
    /// Of the runtime, which needs less evidence than its mean. Nothing for another metric.
    pub geometric_mean: Option<Interval>,
    /// How many equally weighted runs would tell as much of the mean.
    pub effective_sample_size: f64,
    /// The share of requests that offered its choice. The others count as they were logged.
    pub offered: f64,
    /// The verdict.
    pub finding: Finding,
    /// Why there is none, where the log cannot support one.
    pub reason: Option<&'static str>,
}

impl Estimate {
    pub(super) fn new(
        name: &str,
        Appraisal { costs, levels, offered }: Appraisal,
        is_time: bool,
        sign: f64,
    ) -> Self {
        let finding = match costs.excess {
            _ if costs.lack.is_some() => Finding::Unsupported,
            Mean { value, margin } if value + margin < 0.0 => Finding::Better,
            Mean { value, margin } if value - margin > 0.0 => Finding::Worse,
            _ => Finding::Unclear,
        };
        let in_units = |cost: f64| if is_time { cost.max(0.0) } else { sign * cost };
        Self {
            name: name.into(),
            mean: costs.lack.is_none().then(|| Interval::new(costs.mean, in_units)),
            geometric_mean: (is_time && levels.lack.is_none()).then(|| Interval::new(levels.mean, libm::exp)),
            effective_sample_size: costs.effective_sample_size,
            offered,
            finding,
            reason: costs.lack.map(|lack| match lack {
                Lack::Runs => "too few runs",
                Lack::Coverage => "untried on some inputs",
            }),
        }
    }
}

/// What other choices would have given; see [`Log::evaluate`](crate::Log::evaluate).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogEvaluation {
    /// The metric that the estimates are of.
    pub metric: String,
    /// How many requests they rest on.
    pub requests: usize,
    /// The logged choices, those that a model learns from the log, and each fixed choice.
    pub estimates: Vec<Estimate>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

impl LogEvaluation {
    /// One row for each estimate.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let all = || self.estimates.iter();
        let with_interval = |columns: Columns, name: &str, part: fn(&Estimate) -> Option<Interval>| {
            columns
                .number(name, all().map(|estimate| part(estimate).map(|it| it.value)))
                .number(&format!("{name}_low"), all().map(|estimate| part(estimate).map(|it| it.low)))
                .number(&format!("{name}_high"), all().map(|estimate| part(estimate).map(|it| it.high)))
        };
        let columns = Columns::new()
            .text("choice", all().map(|estimate| &estimate.name))
            .text("verdict", all().map(|estimate| estimate.finding.name()));
        let columns = with_interval(columns, "mean", |estimate| estimate.mean);
        with_interval(columns, "geometric_mean", |estimate| estimate.geometric_mean)
            .number("effective_sample_size", all().map(|estimate| estimate.effective_sample_size))
            .number("offered", all().map(|estimate| estimate.offered))
            .optional_text("reason", all().map(|estimate| estimate.reason))
            .table(self.notices.clone())
    }
}
