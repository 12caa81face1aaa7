//! Crossovers as a table, as sentences and as a chart.

use whichalgo_core::message::notice;
use whichalgo_report::chart::{Chart, standalone};
use whichalgo_report::charts::{self, Sweep, SweepCurve};
use whichalgo_report::page::{duration, grouped, number};
use whichalgo_tables::table::{Columns, Table};

use super::{Certainty, Crossover, Crossovers, Curves, Side};

const MOST_PANELS: usize = 8;

impl Crossovers {
    /// `series, feature, overtaken, winner, low, high, estimate, certainty, next`, and for `_low` and `_high` the
    /// `problem`, and the values of `overtaken` and `winner`. A series without a crossover gets a notice.
    pub fn to_table(&self) -> Table {
        let all = || self.crossovers.iter();
        let mut columns = Columns::new()
            .optional_text("series", all().map(|own| Some(&own.series).filter(|name| !name.is_empty())))
            .text("feature", all().map(|_| &self.feature))
            .text("overtaken", all().map(|own| &own.overtaken))
            .text("winner", all().map(|own| &own.winner))
            .number("low", all().map(|own| own.low.size))
            .number("high", all().map(|own| own.high.size))
            .number("estimate", all().map(|own| own.estimate))
            .text("certainty", all().map(|own| own.certainty.name()))
            .number("next", all().map(|own| own.next));
        let lows = Vec::from_iter(all().map(|own| &own.low));
        let highs = Vec::from_iter(all().map(|own| &own.high));
        for (end, sides) in [("low", lows), ("high", highs)] {
            columns = columns
                .text(&format!("problem_{end}"), sides.iter().map(|side| &side.problems[0]))
                .number(&format!("overtaken_{end}"), sides.iter().map(|side| side.overtaken))
                .number(&format!("winner_{end}"), sides.iter().map(|side| side.winner));
        }
        let mut notices = self.notices.clone();
        for series in self.series.iter().filter(|series| self.of_series(series).is_empty()) {
            notices.push(notice!(Verdict, "{}", self.unbroken_reign(series)));
        }
        columns.table(notices)
    }

    /// A few sentences on each crossover, and one on each series that has none.
    pub fn paragraphs(&self) -> Vec<Vec<String>> {
        let mut paragraphs = Vec::new();
        for series in &self.series {
            match self.of_series(series) {
                [] => paragraphs.push(vec![self.unbroken_reign(series) + "."]),
                crossovers => paragraphs.extend(crossovers.iter().map(|own| self.finding(own))),
            }
        }
        paragraphs
    }

    /// The metric against the feature, with the crossovers shaded. It has a panel for each of eight series, those
    /// with crossovers first.
    pub fn chart(&self) -> Chart {
        let mut sweeps: Vec<Sweep<'_>> = self.series.iter().map(|series| self.sweep(series)).collect();
        sweeps.sort_by_key(|sweep| sweep.crossovers.is_empty());
        sweeps.truncate(MOST_PANELS);
        standalone(charts::sweeps(&sweeps, &self.feature, &self.metric, self.is_seconds))
    }

    fn of_series(&self, series: &Curves) -> &[Crossover] {
        self.crossovers.get(series.crossovers.clone()).unwrap_or_default()
    }

    fn sweep<'a>(&self, series: &'a Curves) -> Sweep<'a> {
        let curves =
            series.curves.iter().map(|curve| SweepCurve { name: &curve.algorithm, values: &curve.values });
        let measured = self.of_series(series).iter().filter(|own| own.certainty != Certainty::Unmeasured);
        Sweep {
            title: &series.name,
            sizes: &series.sizes,
            curves: curves.collect(),
            crossovers: measured.map(|own| [own.low.size, own.high.size]).collect(),
        }
    }

    fn unbroken_reign(&self, series: &Curves) -> String {
        let winner = &series.curves[0].algorithm;
        let [first, last] = [0, series.sizes.len() - 1].map(|at| self.size(series.sizes[at]));
        format!("{}nothing overtakes {winner} between {first} and {last}", opening(&series.name))
    }

    fn finding(&self, crossover: &Crossover) -> Vec<String> {
        let Crossover { overtaken, winner, .. } = crossover;
        let [low, high] = [&crossover.low, &crossover.high].map(|side| self.size(side.size));
        let claim = match crossover.certainty {
            Certainty::Clear | Certainty::Noisy => {
                format!("{winner} overtakes {overtaken} between {low} and {high}.")
            }
            Certainty::Doubtful => format!("{winner} may overtake {overtaken} between {low} and {high}."),
            Certainty::Unmeasured => format!("{overtaken} is best up to {low}, and {winner} from {high}."),
        };
        let [below, above] = [&crossover.low, &crossover.high].map(|side| self.measurements(crossover, side));
        vec![opening(&crossover.series) + &claim, below, above, self.advice(crossover)]
    }

    fn advice(&self, crossover: &Crossover) -> String {
        let Some(next) = crossover.next else { return "No size lies between them.".into() };
        let size = self.size(next);
        match crossover.certainty {
            Certainty::Clear => format!("Measure {size} next."),
            Certainty::Noisy => format!("Noise hides the point between them; repeat the runs at {size}."),
            Certainty::Doubtful if next > crossover.high.size => {
                format!("The difference is within the noise; measure {size} next.")
            }
            Certainty::Doubtful => format!("The difference is within the noise; repeat the runs at {size}."),
            Certainty::Unmeasured => format!("They were not compared on both sides; run both at {size}."),
        }
    }

    fn measurements(&self, crossover: &Crossover, side: &Side) -> String {
        let result = |name: &str, value: Option<f64>| match value {
            None if crossover.certainty == Certainty::Unmeasured => format!("{name} has no result"),
            None => format!("{name} fails"),
            Some(seconds) if self.is_seconds => format!("{name} takes {}", duration(seconds)),
            Some(value) => format!("{name} has {}", number(value)),
        };
        let overtaken = result(&crossover.overtaken, side.overtaken);
        let winner = result(&crossover.winner, side.winner);
        format!("At {}, {overtaken} and {winner}.", self.size(side.size))
    }

    fn size(&self, size: f64) -> String {
        format!("{} = {}", self.feature, grouped(size))
    }
}

fn opening(series: &str) -> String {
    if series.is_empty() { String::new() } else { format!("With {series}: ") }
}
