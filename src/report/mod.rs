//! Self-contained HTML pages, and the report on a store.

mod answers;
pub(crate) mod contents;
mod curve;
mod frontier;
mod history;
mod leaderboard;
mod log;
pub(crate) mod measures;
mod parameters;
mod pictures;
mod plane;
mod rules;
mod small_tree;
mod solvers;
mod verdict;

use whichalgo_core::error::{ErrorKind, Result, bail};
use whichalgo_core::message::{Notice, NoticeKind, message, setting};
use whichalgo_learn::Method;
use whichalgo_report::markup::Markup;
use whichalgo_report::page::{self, note, section};

use self::answers::NewProblems;
use self::contents::StoreContents;
use self::history::History;
use crate::autotuner::Log;
use crate::options::Options;
use crate::portfolio::portfolio;
use crate::queries::Queries;
use crate::snapshot::Snapshot;

pub use whichalgo_report::page::Page;
pub(crate) fn report(snapshot: &Snapshot, queries: Option<&Queries>, options: &Options) -> Result<Page> {
    check_settings(queries.is_some(), options)?;
    let mut options = options.clone();
    let tradeoff = std::mem::take(&mut options.tradeoff);
    if let Some(task) = queries.and_then(Queries::task).filter(|_| options.scope.task.is_none()) {
        options = options.task(task);
    }
    let log = match Log::read(snapshot, &options) {
        Err(error) if error.kind() == ErrorKind::Input => None,
        other => other?,
    };
    let history = History::read(snapshot, &options)?;
    let store = match (StoreContents::new(snapshot, &options), &log) {
        (Err(error), Some(log)) if error.kind() == ErrorKind::Input && queries.is_none() => {
            return Ok(log::page(log));
        }
        (Err(error), None) if error.kind() == ErrorKind::Input && queries.is_none() => {
            return history.map(History::page).ok_or(error);
        }
        (store, _) => store?,
    };
    let new_problems = queries.map(|queries| NewProblems::new(&store, queries)).transpose()?;
    let finding = verdict::verdict(&store)?;
    let notices = all_notices(&store, new_problems.as_ref());
    // How long training took is no finding, and would make two runs' pages differ.
    let is_shown = |notice: &&Notice| !matches!(notice.kind(), NoticeKind::SlowWork | NoticeKind::StaleModel);

    let mut sections = leaderboard::sections(&store)?;
    sections.push(finding.section);
    sections.extend(new_problems.as_ref().map(NewProblems::section));
    sections.extend(history.map(|history| history.section));
    sections.extend(frontier::score_against_cost(&store, tradeoff)?);
    sections.extend(log.as_ref().map(log::gains));
    sections.push(pictures::map(&store, new_problems.as_ref()));
    sections.push(section("tree", "A small tree", or_reason(small_tree::small_tree(&store))?));
    sections.push(pictures::heat_map(&store));
    sections.extend(portfolio_sections(&store, new_problems.as_ref())?);
    sections.extend(parameters::parameters(&store)?);
    sections.push(section("curve", "How many neighbours should vote", or_reason(curve::curve(&store))?));
    sections.push(section("rules", "The strongest rules", or_reason(rules::rules(&store))?));
    sections.extend(page::notices(notices.iter().filter(is_shown)));
    Ok(Page {
        html: page::document("Which algorithm?", &store.summary(), sections),
        verdict: finding.sentence,
        notices,
    })
}

fn portfolio_sections(store: &StoreContents<'_>, new_problems: Option<&NewProblems>) -> Result<Vec<Markup>> {
    const HEADING: &str = "What each algorithm is worth";
    let portfolio = match portfolio(store.snapshot, None, &store.options.for_values()) {
        Ok(portfolio) => portfolio,
        Err(error) => return Ok(vec![section("portfolio", HEADING, or_reason(Err(error))?)]),
    };
    let mut sections = vec![section("portfolio", HEADING, solvers::contributions(store, &portfolio))];
    let goal = &store.scope.goal;
    if goal.metric.is_none() && !goal.maximize && store.snapshot.run_count() > 0 {
        sections.push(section(
            "cactus",
            "Problems solved in a given time",
            solvers::cactus(store, &portfolio),
        ));
        let schedule = solvers::schedule(store, new_problems.map(|new| &new.queries));
        sections.push(section("schedule", "The schedule", or_reason(schedule)?));
    }
    Ok(sections)
}

/// A bad setting is an error, whereas a store too small to be judged is a finding.
fn check_settings(has_queries: bool, options: &Options) -> Result<()> {
    options.refuse(&["cost_weight", "max_cost"], "a report, which shows every weight")?;
    let method = options.method;
    if method == Method::Baseline {
        let another = setting("method");
        bail!([Method: method], message!["a report sets a method's advice against the baseline; choose another ", another, " than {method}"]);
    }
    // With new problems, k is also the number of neighbours that are shown.
    if !has_queries && method.default_k().is_none() {
        options.refuse(&["k"], method)?;
    }
    if !method.capabilities().grows_trees {
        options.refuse(&["trees"], method)?;
    }
    let k = options.k.map(|k| k.to_count(|| Ok(1))).transpose()?;
    options.model_spec(method, options.meta_rules, k).map(drop)
}

fn all_notices(store: &StoreContents<'_>, new_problems: Option<&NewProblems>) -> Vec<Notice> {
    let of_advice = new_problems.iter().flat_map(|new| &new.advice.notices);
    let mut notices = Vec::new();
    for notice in store.scope.notices.iter().chain(&store.set.notices).chain(of_advice) {
        if !notices.contains(notice) {
            notices.push(notice.clone());
        }
    }
    notices
}

/// The blocks of a section or, where the store does not have what they need, the reason.
fn or_reason(blocks: Result<Vec<Markup>>) -> Result<Vec<Markup>> {
    match blocks {
        Err(error) if error.kind() == ErrorKind::Input => Ok(vec![note(format!("Not shown: {error}."))]),
        other => other,
    }
}
