//! `frontier`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::{FrontierOptions, FrontierPoint, Result};

use super::session::{Output, Session};
use super::terminal::{Heading, escape_controls, format_number, grid};

/// A person is shown about so many of the weights.
const WEIGHTS_SHOWN: usize = 12;

/// Set the score of picks against their cost, on held-out problems, and say what routing saves
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo frontier --store models.whichalgo --cost price\n  whichalgo frontier --cost tokens --unit-price small=0.1 --unit-price large=2 --plot frontier.svg"
)]
pub(super) struct Frontier {
    /// Also draw the curve, in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Frontier {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        self.plot.iter().try_for_each(|file| session.will_draw(file))?;
        let settings = session.apply(FrontierOptions::new().control(session.control()))?;
        let frontier = session.database()?.snapshot()?.frontier(&settings)?;
        self.plot.iter().try_for_each(|file| frontier.chart().save(file))?;
        Ok(Output { summary: Some(summary(&frontier)), ..frontier.to_table().into() })
    }
}

fn summary(frontier: &whichalgo::Frontier) -> String {
    let header = |first: Heading| [first, Heading::number(&frontier.cost), Heading::number(&frontier.metric)];
    let row = |first: String, point: &FrontierPoint| {
        vec![first, format_number(point.cost), format_number(point.score)]
    };

    let last = frontier.routed.len() - 1;
    let step = last.div_ceil(WEIGHTS_SHOWN).max(1);
    let shown = frontier.routed.iter().enumerate().filter(|(at, _)| at % step == 0 || *at == last);
    let routed = shown.map(|(_, point)| row(point.weight.map(format_number).unwrap_or_default(), point));

    let mut algorithms: Vec<&FrontierPoint> = frontier.algorithms.iter().collect();
    algorithms.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    let singles = algorithms.into_iter().map(|point| {
        let mark = if frontier.mix.contains(point) { " *" } else { "" };
        row(format!("{}{mark}", point.algorithm.as_deref().unwrap_or_default()), point)
    });
    let side = if frontier.lead.value < 0.0 { "behind" } else { "ahead of" };
    format!(
        "{}\n{}* The best mix without features draws from these.\n\nOver all budgets, the mean {} of routing is {}, which is {} {side} the mix.\n",
        grid(&header(Heading::number("cost weight")), routed),
        grid(&header(Heading::text("algorithm")), singles),
        escape_controls(&frontier.metric),
        format_number(frontier.mean_score),
        format_number(frontier.lead.value.abs()),
    )
}
