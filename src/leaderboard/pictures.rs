//! A leaderboard as charts.

use whichalgo_core::error::{Result, bail};
use whichalgo_core::message::{message, setting};
use whichalgo_report::chart::{Chart, standalone};
use whichalgo_report::charts::{self, Contender};
use whichalgo_report::markup::Markup;

use super::{Leaderboard, Placing};

impl Leaderboard {
    /// The critical-difference diagram of the first 20 algorithms: their mean ranks, joined by a band where
    /// Wilcoxon's test cannot tell them apart.
    pub fn critical_difference(&self) -> Result<Chart> {
        self.critical_difference_markup().map(standalone)
    }

    /// Each algorithm's win rate against its median time, with the Pareto front. It fails without runtimes.
    pub fn pareto_front(&self) -> Result<Chart> {
        self.pareto_front_markup().map(standalone)
    }

    pub(crate) fn critical_difference_markup(&self) -> Result<Markup> {
        self.require_one_order()?;
        let shown = self.placings[..self.diagram.shown].iter();
        let ranks: Vec<(&str, f64)> =
            shown.map(|own| (own.algorithm.as_str(), own.mean_rank.value)).collect();
        Ok(charts::critical_difference(&ranks, &self.diagram.bands))
    }

    pub(crate) fn pareto_front_markup(&self) -> Result<Markup> {
        self.require_one_order()?;
        let contenders: Vec<Contender<'_>> = self.placings.iter().filter_map(contender).collect();
        if contenders.len() < 2 {
            bail!(
                "the Pareto front needs the runtimes of two algorithms; ingest the results with a column runtime"
            );
        }
        Ok(charts::pareto_front(&contenders))
    }

    fn require_one_order(&self) -> Result<()> {
        if self.by.is_some() {
            let [by, filter] = ["by", "where"].map(setting);
            bail!(message![
                "a chart shows one leaderboard; leave out ",
                by,
                ", and choose a part with ",
                filter
            ]);
        }
        if self.against.is_some() {
            bail!(message!["a chart shows the whole leaderboard; leave out ", setting("against")]);
        }
        Ok(())
    }
}

fn contender(placing: &Placing) -> Option<Contender<'_>> {
    Some(Contender {
        name: &placing.algorithm,
        seconds: placing.median_seconds?,
        win_rate: placing.win_rate.value,
        is_on_front: placing.is_on_pareto_front,
    })
}
