//! `rules`, `report` and `study`.

use std::path::Path;

use clap::Args;
use whichalgo::frontend::Columns;
use whichalgo::{Page, Result, Rule, RuleOptions, StudyOptions, StudyTable};

use super::advise::QueryFlags;
use super::flags::one_of;
use super::session::{Output, Session, usage};
use super::terminal::{Heading, grid};

/// Say when one algorithm beats another, in the features' own units
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo rules --store builtin:weka13 --algorithm SMO --algorithm C4.5\n  whichalgo rules --tree"
)]
pub(super) struct Rules {
    /// Print the tree of algorithms that rank alike instead
    #[arg(long, conflicts_with = "algorithm")]
    tree: bool,
}

impl Rules {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let snapshot = session.database()?.snapshot()?;
        let settings = session.apply(RuleOptions::new().control(session.control()))?;
        if self.tree {
            return Ok(snapshot.algorithm_tree(&settings)?.to_table().into());
        }
        let rules = snapshot.rules(&settings)?;
        let summary = session.prints_for_person().then(|| sentences(&rules.rules));
        Ok(Output { summary, ..rules.to_table().into() })
    }
}

fn sentences(rules: &[Rule]) -> String {
    let row = |rule: &Rule| {
        // A rule may describe the problems on which the two tie.
        let verb = if rule.confidence > 0.5 { "beats" } else { "beats or ties" };
        let sentence = format!("{} {verb} {} when {}", rule.better, rule.worse, rule.condition);
        vec![format!("{:.2}", rule.support), format!("{:.2}", rule.confidence), sentence]
    };
    let header = [Heading::number("support"), Heading::number("confidence"), Heading::text("rule")];
    grid(&header, rules.iter().map(row))
}

/// The file that `--out` names, if it is a page.
pub(super) fn page_file<'a>(session: &Session<'a>) -> Option<&'a Path> {
    let is_html =
        |ending: &std::ffi::OsStr| ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm");
    session.global_flags.out.as_deref().filter(|out| out.extension().is_some_and(is_html))
}

fn save(page: Page, file: &Path) -> Result<Output> {
    page.save(file)?;
    let columns = Columns::new().text("file", [file.to_string_lossy()]).text("verdict", [page.verdict]);
    Ok(columns.table(page.notices).into())
}

/// Draw a store as one HTML page, with its leaderboard and whether its advice beats the baseline
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo report --store lab.whichalgo --out report.html\n  whichalgo report my-data.csv --target churn --out report.html"
)]
pub(super) struct Report {
    #[command(flatten)]
    query: QueryFlags,
}

impl Report {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let file = page_file(session)
            .ok_or_else(|| usage("a report is a page; name its file with --out FILE.html"))?;
        let snapshot = session.database()?.snapshot()?;
        let options = self.query.options(session)?;
        save(snapshot.report(self.query.queries(session, &snapshot)?.as_ref(), &options)?, file)
    }
}

/// Run the experiment of Wang et al. (2014) on a store, by default weka13; --out FILE.html draws its figures
#[derive(Args)]
#[command(
    after_help = "Examples:\n  whichalgo study --out study.html\n  whichalgo study --table sweep --format csv"
)]
pub(super) struct Study {
    /// Which table to give; a page has them all [default: summary]
    #[arg(long, value_parser = one_of(StudyTable::ALL, StudyTable::name))]
    table: Option<StudyTable>,
}

impl Study {
    pub fn run(&self, session: &Session<'_>) -> Result<Output> {
        let file = page_file(session);
        if file.is_some() && self.table.is_some() {
            return Err(usage("--table has no effect on a page, which has every table; leave it out"));
        }
        let snapshot = session.database_or("weka13")?.snapshot()?;
        let study = snapshot.study(&session.apply(StudyOptions::new().control(session.control()))?)?;
        match file {
            Some(file) => save(study.page(), file),
            None => Ok(study.table(self.table.unwrap_or_default()).into()),
        }
    }
}
