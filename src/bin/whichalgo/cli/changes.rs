//! `changes`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use whichalgo::frontend::precise_number;
use whichalgo::{Change, ChangeOptions, ChangeReport, Format, Notice, NoticeKind, Result};

use super::flags::set_if_given;
use super::session::{Output, OutputFormat, Session, usage};
use super::terminal::{escape_controls, render_with};

/// The exit status where `--fail-on` applies.
const FOUND: u8 = 4;

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// A result got worse or began to fail, or everything shifted for the worse
    Worse,
    /// The same for the better
    Better,
    /// A result has no earlier value
    New,
    /// A result that was due has not come
    Gone,
    /// A problem has a new winner
    Winner,
    /// A saved selector now costs more
    Selector,
}

impl FailOn {
    fn applies_to(self, report: &ChangeReport) -> bool {
        match self {
            Self::Worse => report.has(Change::Worse),
            Self::Better => report.has(Change::Better),
            Self::New => report.has(Change::New),
            Self::Gone => report.has(Change::Gone),
            Self::Winner => !report.winners.is_empty(),
            Self::Selector => report.selectors.iter().any(|selector| selector.change == Change::Worse),
        }
    }
}

/// Say what got worse or better: the last ingest against its history, or two ingests, tags or versions
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo changes --store lab.whichalgo --fail-on worse --out comment.md\n  whichalgo changes --store lab.whichalgo --before commit=3f2a --after commit=9c41"
)]
pub(super) struct Changes {
    /// Exit with status 4 if any of these is found
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// Say whether the picks of this compiled file now cost more
    #[arg(long, value_name = "FILE")]
    selector: Option<PathBuf>,
    /// List every result, as CSV and the other formats for programs always do
    #[arg(long)]
    all: bool,
    /// Give the shift of everything, the new winners and the selectors' costs instead
    #[arg(long, conflicts_with = "all")]
    findings: bool,
    /// Also draw the results that moved most, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Changes {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        if !session.names_store() {
            return Err(usage("changes reads the history of a store; name it with --store FILE"));
        }
        self.plot.iter().try_for_each(|file| session.will_draw(file))?;
        self.selector.iter().try_for_each(|file| session.protect(file))?;
        let settings = session.apply(ChangeOptions::new().control(session.control()))?;
        let settings = set_if_given(settings, self.selector.as_ref(), ChangeOptions::selector);
        let report = session.database()?.snapshot()?.changes(&settings)?;

        let mut output = self.output(&report, session)?;
        match (&self.plot, self.plot.as_ref().and_then(|_| report.chart())) {
            (Some(file), Some(chart)) => chart.save(file)?,
            (Some(_), None) => {
                output.notices.push(Notice::new(NoticeKind::LeftOut, "no result has two values to draw"))
            }
            (None, _) => {}
        }
        if self.fail_on.iter().any(|finding| finding.applies_to(&report)) {
            output.status = FOUND;
        }
        Ok(output)
    }

    fn output(&self, report: &ChangeReport, session: &Session<'_>) -> Result<Output> {
        let flags = session.global_flags;
        let noted = |output| Output { notices: report.notices.clone(), ..output };
        match (&flags.out, flags.format) {
            _ if self.findings => Ok(report.findings_table().into()),
            (None, OutputFormat::Table) => Ok(noted(Output::text(self.for_person(report)?))),
            _ if self.all => Ok(report.to_table().into()),
            (None, OutputFormat::Markdown) => Ok(Output::text(report.to_markdown()?)),
            (Some(file), _) if Format::from_path(file)? == Format::Markdown => {
                report.save(file)?;
                Ok(Output { notices: report.to_table().notices().to_vec(), ..Output::default() })
            }
            _ => Ok(report.to_table().into()),
        }
    }

    fn for_person(&self, report: &ChangeReport) -> Result<String> {
        let mut text: String =
            report.sentences().iter().map(|sentence| escape_controls(sentence) + "\n").collect();
        let table = if self.all { report.to_table() } else { report.changed_table() };
        if table.row_count() > 0 {
            text += &format!("\n{}", render_with(&table, precise_number)?);
        }
        Ok(text)
    }
}
