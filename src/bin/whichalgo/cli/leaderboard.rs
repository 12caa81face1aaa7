//! `leaderboard` and `crossovers`.

use std::path::PathBuf;

use clap::Args;
use whichalgo::frontend::escape_controls;
use whichalgo::{CrossoverOptions, LeaderboardOptions, Result};

use super::session::{Output, Session};
use super::terminal::render;

/// Say which algorithms win on the stored problems, by how much, and how surely
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo leaderboard --store lab.whichalgo --relative-to naive --diagram ranks.svg\n  whichalgo leaderboard --store lab.whichalgo --by machine --format markdown\n  whichalgo leaderboard --store lab.whichalgo --against mine"
)]
pub(super) struct Leaderboard {
    /// Also draw the critical-difference diagram in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["by", "against"])]
    diagram: Option<PathBuf>,
    /// Also draw the Pareto front of win rate against time in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["by", "against"])]
    pareto: Option<PathBuf>,
}

impl Leaderboard {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        self.diagram.iter().chain(&self.pareto).try_for_each(|file| session.will_draw(file))?;
        let settings = session.apply(LeaderboardOptions::new().control(session.control()))?;
        let board = session.database()?.snapshot()?.leaderboard(&settings)?;
        // This one goes first, since it may fail for want of runtimes.
        self.pareto.iter().try_for_each(|file| board.pareto_front()?.save(file))?;
        self.diagram.iter().try_for_each(|file| board.critical_difference()?.save(file))?;
        if session.prints_for_person() {
            let brief = board.to_brief_table();
            let summary = format!("{}\n{}", lines(&board.sentences()), render(&brief)?);
            return Ok(Output { summary: Some(summary), ..brief.into() });
        }
        Ok(if session.writes_document() { board.to_brief_table() } else { board.to_table() }.into())
    }
}

/// Say where the winner changes along a feature such as the size, and which size to measure next
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo crossovers --store search.whichalgo --plot times.svg\n  whichalgo crossovers --store sort.whichalgo --feature len --by dtype --format markdown"
)]
pub(super) struct Crossovers {
    /// Also draw the metric against the feature in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Crossovers {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        self.plot.iter().try_for_each(|file| session.will_draw(file))?;
        let settings = session.apply(CrossoverOptions::new().control(session.control()))?;
        let crossovers = session.database()?.snapshot()?.crossovers(&settings)?;
        self.plot.iter().try_for_each(|file| crossovers.chart().save(file))?;
        if !session.prints_for_person() {
            return Ok(crossovers.to_table().into());
        }
        let paragraphs = Vec::from_iter(crossovers.paragraphs().iter().map(|sentences| lines(sentences)));
        Ok(Output { notices: crossovers.notices, ..Output::text(paragraphs.join("\n")) })
    }
}

fn lines(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| escape_controls(sentence) + "\n").collect()
}
