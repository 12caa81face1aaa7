//! A frontier as a sentence, a table and a chart.

#[cfg(feature = "report")]
use whichalgo_report::{chart, charts, markup::Markup};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::{Frontier, FrontierPoint};

impl Frontier {
    /// Whether routing surely costs less than the best algorithm at the same score.
    pub fn pays(&self) -> bool {
        self.saving.low > 0.0
    }

    /// In one line, what routing saves at the best algorithm's score, or that it does not pay.
    pub fn verdict(&self) -> String {
        let Self { metric, cost, saving, lead, .. } = self;
        let best = self.mix.last().expect("a mix has an algorithm");
        let name = best.algorithm.as_deref().unwrap_or_default();
        let at_best = format!("the {metric} of {name} ({})", rounded(best.score));
        if self.pays() {
            let [value, low, high] =
                [saving.value, saving.low, saving.high].map(|share| (100.0 * share).round());
            let [routed, alone] = [1.0 - saving.value, 1.0].map(|share| rounded(share * best.cost));
            return format!(
                "At {at_best}, routing saves {value}% of the {cost} (95% interval {low}% to {high}%): {routed} against {alone}."
            );
        }
        if lead.low > 0.0 {
            let [value, low, high] = [lead.value, lead.low, lead.high].map(rounded);
            return format!(
                "Routing is not surely cheaper at {at_best}, but over the budgets up to its {cost} it beats the best mix by \
                 {value} (95% interval {low} to {high})."
            );
        }
        format!(
            "Routing does not pay: it is not surely cheaper at {at_best}, nor better than a mix that uses no features."
        )
    }

    /// `kind, algorithm, weight, cost, score`. The kind is `routed`, `mix` or `algorithm`.
    #[cfg(feature = "tables")]
    pub fn to_table(&self) -> Table {
        let kinds = [("routed", &self.routed), ("mix", &self.mix), ("algorithm", &self.algorithms)];
        let points = || kinds.iter().flat_map(|(_, points)| points.iter());
        Columns::new()
            .text("kind", kinds.iter().flat_map(|(kind, points)| points.iter().map(move |_| kind)))
            .optional_text("algorithm", points().map(|point| point.algorithm.as_ref()))
            .number("weight", points().map(|point| point.weight))
            .number("cost", points().map(|point| point.cost))
            .number("score", points().map(|point| point.score))
            .table(self.notices.clone())
    }

    /// The curve of score against cost, beside each algorithm and their best mix.
    #[cfg(feature = "report")]
    pub fn chart(&self) -> chart::Chart {
        chart::standalone(self.picture())
    }

    #[cfg(feature = "report")]
    pub(crate) fn picture(&self) -> Markup {
        fn drawn(points: &[FrontierPoint]) -> Vec<charts::CostPoint<'_>> {
            let all = points.iter().map(|point| charts::CostPoint {
                name: point.algorithm.as_deref().unwrap_or_default(),
                cost: point.cost,
                score: point.score,
            });
            all.collect()
        }
        charts::frontier(&charts::FrontierChart {
            metric: &self.metric,
            cost: &self.cost,
            routed: drawn(&self.routed),
            mix: drawn(&self.mix),
            algorithms: drawn(&self.algorithms),
        })
    }
}

/// Three significant digits.
fn rounded(value: f64) -> String {
    let nearest: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if nearest == 0.0 || (1e-5..1e9).contains(&nearest.abs()) {
        nearest.to_string()
    } else {
        format!("{nearest:e}")
    }
}
