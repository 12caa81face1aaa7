//! The study as a page, with the paper's numbers on its figures and tables.

use std::cmp::Ordering;

use super::contest::Test;
use super::{Contest, K, Labels, MEASURES, Record, Rival, Setting, Study};
use crate::evaluate::{Measure, Protocol};
use crate::report::Page;
use crate::report::charts::{Series, bars, dots, legend, lines};
use crate::report::markup::{Markup, tag, text};
use crate::report::page::{
    caption_of, document, note, notices, number, p_value, panels, section, table, title_of,
};

const RECORD: &str = "Win/Draw/Loss";

impl Study {
    /// The paper's figures and tables, drawn from this store.
    pub fn page(&self) -> Page {
        let mut sections = vec![self.overview(), self.appropriate()];
        sections.extend(self.protocols.iter().map(|&protocol| self.under(protocol)));
        sections.extend(notices(&self.notice_details));
        let html = document("The multilabel study of Wang et al. (2014)", &self.subtitle, sections);
        Page {
            html,
            verdict: self.verdict(),
            notices: self.notices.clone(),
            notice_details: self.notice_details.clone(),
        }
    }

    fn settings_of(&self, protocol: Protocol) -> impl Iterator<Item = &Setting> + Clone {
        self.settings.iter().filter(move |setting| setting.protocol == protocol)
    }

    fn record(&self, protocol: Protocol, rival: Rival) -> Record {
        Record::of(
            self.settings_of(protocol)
                .flat_map(|setting| &setting.contests)
                .filter(|contest| contest.rival == rival),
        )
    }

    /// Under the strictest protocol that was run.
    pub(super) fn verdict(&self) -> String {
        let protocol = self.protocols[self.protocols.len() - 1];
        let Record { wins, draws, losses } = self.record(protocol, Rival::Baseline);
        let tests = wins + draws + losses;
        format!(
            "With {} held out, mlknn beats the baseline in {wins} of {tests} tests and loses {losses}",
            unit(protocol)
        )
    }

    fn overview(&self) -> Markup {
        let row = |rival: Rival| {
            let records = self.protocols.iter().map(|&protocol| text(self.record(protocol, rival)));
            std::iter::once(text(rival.name())).chain(records).collect()
        };
        let headings = self.protocols.iter().map(|protocol| format!("{RECORD}, {protocol}"));
        let explanation = format!(
            "Each test is for one family of features, time weight and measure. As in the paper, k is {K} and the tests \
             are Wilcoxon's, one-sided at 0.05 and uncorrected, so about one in twenty is won by chance. knn recommends \
             as many algorithms as mlknn does. single-label is judged on hit ratio alone, and cluster at time weight 0 \
             alone. The baseline, which uses no features, is not in the paper."
        );
        let records = table(1, std::iter::once("mlknn against".into()).chain(headings), Rival::ALL.map(row));
        section("verdict", self.verdict(), [note(explanation), records])
    }

    fn appropriate(&self) -> Markup {
        let tallest = self.objectives.iter().flat_map(Labels::shares).fold(0.0, f64::max);
        let panel = |labels: &Labels| {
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
                "No problem of the same source is trained on, so this is what a new dataset gets. The unit of the tests is the group."
            }
        };
        let mut blocks = vec![note(explanation)];
        blocks.extend(
            MEASURES
                .into_iter()
                .zip(4..)
                .flat_map(|(measure, figure)| self.comparison(protocol, measure, figure)),
        );
        blocks.extend([
            tag("h3").text("Table II. Tests of mlknn against the other methods"),
            note("p-values for mlknn being better; + is a win. Where its mean is the worse, the p-value is for that, and underlined; − is a loss."),
        ]);
        blocks.extend(
            [Rival::Ranking, Rival::SingleLabel, Rival::SingleBest, Rival::Baseline]
                .map(|rival| self.tests(protocol, rival)),
        );
        blocks.extend([
            tag("h3").text("Table III. mlknn against cluster, at time weight 0"),
            self.against_cluster(protocol),
        ]);
        blocks.extend(self.sweep(protocol));
        section(protocol.name(), format!("With {} held out ({protocol})", unit(protocol)), blocks)
    }

    fn comparison(&self, protocol: Protocol, measure: Measure, figure: usize) -> [Markup; 3] {
        let mut rivals = vec![Rival::Ranking, Rival::SingleLabel, Rival::SingleBest];
        rivals.retain(|rival| rival.measures(0.0).contains(&measure));
        let values = |setting: &Setting, rival, side: fn(&Test) -> f64| -> Vec<f64> {
            setting.contest(rival, measure).iter().flat_map(|contest| &contest.by_family).map(side).collect()
        };
        let families: Vec<&str> = self.families.iter().map(String::as_str).collect();
        let panel = |setting: &Setting| {
            let mut series =
                vec![Series { name: "mlknn", values: values(setting, Rival::Ranking, |test| test.own) }];
            series.extend(rivals.iter().map(|&rival| Series {
                name: rival.name(),
                values: values(setting, rival, |test| test.other),
            }));
            let baseline =
                setting.contest(Rival::Baseline, measure).map_or(f64::NAN, |contest| contest.means()[1]);
            let title = weight_title(setting.time_weight);
            let chart =
                dots(&format!("{} by family. {title}", title_of(measure)), &families, &series, baseline);
            (title, chart)
        };
        [
            tag("h3").text(format!("Figure {figure}. {}", caption_of(measure))),
            legend(
                std::iter::once("mlknn").chain(rivals.iter().map(|rival| rival.name())),
                false,
                Some("baseline"),
            ),
            panels(self.settings_of(protocol).map(panel)),
        ]
    }

    /// One row for each measure and time weight, one column for each family.
    fn tests(&self, protocol: Protocol, rival: Rival) -> Markup {
        let rows = rival.measures(0.0).iter().flat_map(|&measure| {
            self.settings_of(protocol).filter_map(move |setting| {
                let contest = setting.contest(rival, measure)?;
                let name = if setting.time_weight == 0.0 { title_of(measure) } else { "" };
                let mut cells = vec![text(name), text(setting.time_weight)];
                cells.extend(contest.by_family.iter().map(|test| marked_p_value(test, measure)));
                cells.push(tag("b").text(Record::of([contest])));
                Some(cells)
            })
        });
        let first = format!("Against {}", rival.name());
        let headings = [&first, "Time weight"].into_iter().chain(self.families.iter().map(String::as_str));
        tag("div").class("even").with([table(1, headings.chain([RECORD]), rows)])
    }

    fn against_cluster(&self, protocol: Protocol) -> Markup {
        let contests = self.settings_of(protocol).flat_map(|setting| &setting.contests);
        let contests: Vec<&Contest> = contests.filter(|contest| contest.rival == Rival::Cluster).collect();
        let row = |(at, family): (usize, &String)| {
            let cells = contests.iter().flat_map(|contest| {
                let test = &contest.by_family[at];
                [text(number(test.own)), text(number(test.other)), marked_p_value(test, contest.measure)]
            });
            std::iter::once(text(family)).chain(cells).collect()
        };
        let records =
            contests.iter().flat_map(|&contest| [text(""), text(""), tag("b").text(Record::of([contest]))]);
        let last = std::iter::once(tag("b").text(RECORD)).chain(records).collect();
        let headings = contests.iter().flat_map(|contest| {
            [format!("{}: mlknn", title_of(contest.measure)), "cluster".into(), "p".into()]
        });
        table(
            1,
            std::iter::once("Family".into()).chain(headings),
            self.families.iter().enumerate().map(row).chain([last]),
        )
    }

    fn sweep(&self, protocol: Protocol) -> [Markup; 3] {
        let names: Vec<String> =
            self.objectives.iter().map(|labels| weight_title(labels.time_weight)).collect();
        let panel = |(at, measure): (usize, Measure)| {
            let series = self.settings_of(protocol).zip(&names).map(|(setting, name)| Series {
                name,
                values: setting.sweep.iter().map(|row| row[at]).collect(),
            });
            let chart = lines(
                &format!("{} over k", title_of(measure)),
                &self.ks,
                &series.collect::<Vec<_>>(),
                f64::NAN,
            );
            (caption_of(measure), chart)
        };
        [
            tag("h3").text("Figure 8. mlknn over k, averaged over the families"),
            legend(names.iter().map(String::as_str), true, None),
            panels(MEASURES.into_iter().enumerate().map(panel)),
        ]
    }
}

fn unit(protocol: Protocol) -> &'static str {
    if protocol == Protocol::Loo { "single problems" } else { "whole groups" }
}

fn weight_title(time_weight: f64) -> String {
    format!("Time weight {time_weight}")
}

fn marked_p_value(test: &Test, measure: Measure) -> Markup {
    match (test.outcome(measure), test.is_reversed(measure)) {
        (Ordering::Greater, _) => tag("b").text(format!("{} +", p_value(test.p_better))),
        (Ordering::Less, _) => tag("b").with([tag("u").text(p_value(test.p_worse)), text(" −")]),
        (_, true) => tag("u").text(p_value(test.p_worse)),
        (_, false) => text(p_value(test.p_better)),
    }
}
