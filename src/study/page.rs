//! The study as a page, with the paper's numbers on its figures and tables.

use maud::html;
use whichalgo_report::charts::{Series, bars, dots, legend, lines};
use whichalgo_report::markup::{Markup, bold, text};
use whichalgo_report::page::{document, note, notices, number, p_value, panels, section, table};

use super::comparison::{Outcome, PairedTest};
use super::{Comparator, Comparison, Condition, K, LabelCounts, MEASURES, Study, WinDrawLoss};
use crate::evaluate::verdict::{Lead, decide};
use crate::evaluate::{Measure, Protocol, Verdict};
use crate::report::Page;
use crate::report::measures::{caption_of, title_of};

const RECORD: &str = "Win/Draw/Loss";

impl Study {
    /// The paper's figures and tables, drawn from this store.
    pub fn page(&self) -> Page {
        let mut sections = vec![self.overview(), self.appropriate()];
        sections.extend(self.protocols.iter().map(|&protocol| self.under(protocol)));
        sections.extend(notices(&self.notices));
        let html = document("The multilabel study of Wang et al. (2014)", &self.subtitle, sections);
        Page { html, verdict: self.verdict(), notices: self.notices.clone() }
    }

    fn conditions_of(&self, protocol: Protocol) -> impl Iterator<Item = &Condition> + Clone {
        self.conditions.iter().filter(move |condition| condition.protocol == protocol)
    }

    fn record(&self, protocol: Protocol, comparator: Comparator) -> WinDrawLoss {
        WinDrawLoss::of(
            self.conditions_of(protocol)
                .flat_map(|condition| &condition.comparisons)
                .filter(|comparison| comparison.comparator == comparator),
        )
    }

    /// Under the strictest protocol that was run.
    pub(super) fn verdict(&self) -> String {
        let protocol = self.protocols[self.protocols.len() - 1];
        let comparisons = self.conditions_of(protocol).flat_map(|condition| &condition.comparisons);
        let tests = comparisons.flat_map(|comparison| &comparison.by_family);
        let leads: Vec<Lead> = tests.filter_map(|test| test.lead).collect();
        let verdicts = decide(&leads);
        let count = |wanted: Verdict| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        let total = verdicts.len();
        if count(Verdict::TooFewGroups) == total {
            return "There is no verdict on mlknn against the baseline: too few independent groups".into();
        }
        let finding = match count(Verdict::Better) {
            0 => format!("does not beat the baseline beyond noise in any of {total} tests"),
            wins => format!("beats the baseline in {wins} of {total} tests"),
        };
        format!("With {} held out, mlknn {finding}, and loses {}", unit(protocol), count(Verdict::Worse))
    }

    fn overview(&self) -> Markup {
        let row = |comparator: Comparator| {
            let records = self.protocols.iter().map(|&protocol| text(self.record(protocol, comparator)));
            std::iter::once(text(comparator.name())).chain(records).collect()
        };
        let headings = self.protocols.iter().map(|protocol| format!("{RECORD}, {protocol}"));
        let explanation = format!(
            "Each test is for one family of features, time weight and measure. As in the paper, k is {K} and the tests \
             are Wilcoxon's, one-sided at 0.05 and uncorrected, so about one in twenty is won by chance. knn recommends \
             as many algorithms as mlknn does. single-label is judged on hit ratio alone, and cluster at time weight 0 \
             alone. The baseline, which uses no features, is not in the paper. The headline alone allows for \
             groups, and for the number of tests."
        );
        let records =
            table(1, std::iter::once("mlknn against".into()).chain(headings), Comparator::ALL.map(row));
        section("verdict", self.verdict(), [note(explanation), records])
    }

    fn appropriate(&self) -> Markup {
        let tallest = self.objectives.iter().flat_map(LabelCounts::shares).fold(0.0, f64::max);
        let panel = |labels: &LabelCounts| {
            let title = weight_title(labels.time_weight);
            let description = format!("Appropriate algorithms per problem. {title}");
            (
                title,
                bars(&description, "appropriate algorithms", &labels.shares(), labels.cardinality(), tallest),
            )
        };
        let blocks = [
            note("The share of problems with each number of algorithms tied for best."),
            panels(self.objectives.iter().map(panel)),
        ];
        section("appropriate", "Figure 2. Appropriate algorithms per problem", blocks)
    }

    fn under(&self, protocol: Protocol) -> Markup {
        let explanation = match protocol {
            Protocol::Loo => "The paper's protocol. The unit of the tests is the problem.",
            _ => {
                "No problem of the same source is trained on, so this is what a new dataset gets. \
                 The unit of the tests is the group."
            }
        };
        let mut blocks = vec![note(explanation)];
        blocks.extend(
            MEASURES
                .into_iter()
                .zip(4..)
                .flat_map(|(measure, figure)| self.figure(protocol, measure, figure)),
        );
        blocks.extend([
            html! { h3 { "Table II. Tests of mlknn against the other methods" } },
            note("p-values for mlknn being better; + is a win. Where its mean is the worse, the p-value is for that, and underlined; − is a loss."),
        ]);
        blocks.extend(
            [Comparator::Knn, Comparator::SingleLabel, Comparator::SingleLabelVeryBest, Comparator::Baseline]
                .map(|comparator| self.tests(protocol, comparator)),
        );
        blocks.extend([
            html! { h3 { "Table III. mlknn against cluster, at time weight 0" } },
            self.against_cluster(protocol),
        ]);
        blocks.extend(self.sweep(protocol));
        section(protocol.name(), format!("With {} held out ({protocol})", unit(protocol)), blocks)
    }

    fn figure(&self, protocol: Protocol, measure: Measure, figure: usize) -> [Markup; 3] {
        let mut comparators = vec![Comparator::Knn, Comparator::SingleLabel, Comparator::SingleLabelVeryBest];
        comparators.retain(|comparator| comparator.measures(0.0).contains(&measure));
        let panel =
            |condition| (weight_title_of(condition), self.by_family(condition, measure, &comparators));
        [
            html! { h3 { (format!("Figure {figure}. {}", caption_of(measure))) } },
            legend(
                std::iter::once("mlknn").chain(comparators.iter().map(|comparator| comparator.name())),
                false,
                Some("baseline"),
            ),
            panels(self.conditions_of(protocol).map(panel)),
        ]
    }

    fn by_family(&self, condition: &Condition, measure: Measure, comparators: &[Comparator]) -> Markup {
        let tests =
            |comparator| condition.comparison(comparator, measure).into_iter().flat_map(|own| &own.by_family);
        let mut series =
            vec![Series { name: "mlknn", values: tests(Comparator::Knn).map(|test| test.own).collect() }];
        for &comparator in comparators {
            series.push(Series {
                name: comparator.name(),
                values: tests(comparator).map(|test| test.other).collect(),
            });
        }
        let baseline =
            condition.comparison(Comparator::Baseline, measure).map_or(f64::NAN, Comparison::other_mean);
        let families: Vec<&str> = self.families.iter().map(String::as_str).collect();
        let description = format!("{} by family. {}", title_of(measure), weight_title_of(condition));
        dots(&description, &families, &series, baseline)
    }

    /// One row for each measure and time weight, one column for each family.
    fn tests(&self, protocol: Protocol, comparator: Comparator) -> Markup {
        let mut rows = Vec::new();
        for &measure in comparator.measures(0.0) {
            for condition in self.conditions_of(protocol) {
                let Some(comparison) = condition.comparison(comparator, measure) else { continue };
                let name = if condition.time_weight == 0.0 { title_of(measure) } else { "" };
                let mut cells = vec![text(name), text(condition.time_weight)];
                cells.extend(comparison.by_family.iter().map(marked_p_value));
                cells.push(bold(WinDrawLoss::of([comparison])));
                rows.push(cells);
            }
        }
        let first = format!("Against {}", comparator.name());
        let headings = [&first, "Time weight"].into_iter().chain(self.families.iter().map(String::as_str));
        html! { div.even { (table(1, headings.chain([RECORD]), rows)) } }
    }

    fn against_cluster(&self, protocol: Protocol) -> Markup {
        let comparisons = self.conditions_of(protocol).flat_map(|condition| &condition.comparisons);
        let comparisons: Vec<&Comparison> =
            comparisons.filter(|comparison| comparison.comparator == Comparator::Cluster).collect();
        let mut headings = vec!["Family".to_owned()];
        let mut rows: Vec<Vec<Markup>> = self.families.iter().map(|family| vec![text(family)]).collect();
        let mut last_row = vec![bold(RECORD)];
        for comparison in comparisons {
            headings.extend([
                format!("{}: mlknn", title_of(comparison.measure)),
                "cluster".into(),
                "p".into(),
            ]);
            for (row, test) in rows.iter_mut().zip(&comparison.by_family) {
                row.extend([text(number(test.own)), text(number(test.other)), marked_p_value(test)]);
            }
            last_row.extend([text(""), text(""), bold(WinDrawLoss::of([comparison]))]);
        }
        rows.push(last_row);
        table(1, headings, rows)
    }

    fn sweep(&self, protocol: Protocol) -> [Markup; 3] {
        let names: Vec<String> =
            self.objectives.iter().map(|labels| weight_title(labels.time_weight)).collect();
        let mut charts = Vec::new();
        for (at, measure) in MEASURES.into_iter().enumerate() {
            let mut series = Vec::new();
            for (condition, name) in self.conditions_of(protocol).zip(&names) {
                series.push(Series { name, values: condition.sweep.iter().map(|row| row[at]).collect() });
            }
            let description = format!("{} over k", title_of(measure));
            charts.push((caption_of(measure), lines(&description, &self.ks, &series, f64::NAN)));
        }
        [
            html! { h3 { "Figure 8. mlknn over k, averaged over the families" } },
            legend(names.iter().map(String::as_str), true, None),
            panels(charts),
        ]
    }
}

fn unit(protocol: Protocol) -> &'static str {
    if protocol == Protocol::Loo { "single problems" } else { "whole groups" }
}

fn weight_title(time_weight: f64) -> String {
    format!("Time weight {time_weight}")
}

fn weight_title_of(condition: &Condition) -> String {
    weight_title(condition.time_weight)
}

fn marked_p_value(test: &PairedTest) -> Markup {
    match (test.outcome, test.is_reversed) {
        (Outcome::Win, _) => bold(format!("{} +", p_value(test.p_better))),
        (Outcome::Loss, _) => html! { b { u { (p_value(test.p_worse)) } " −" } },
        (_, true) => html! { u { (p_value(test.p_worse)) } },
        (_, false) => text(p_value(test.p_better)),
    }
}
