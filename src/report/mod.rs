//! Self-contained HTML pages, and the report on a store.

mod answers;
pub(crate) mod charts;
mod curve;
pub(crate) mod markup;
pub(crate) mod page;
mod pictures;
mod plane;
mod verdict;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use self::markup::{Markup, clip, tag, text};
use self::page::{note, percent, section, table};
use crate::error::{Error, ErrorKind, Result, bail, counted};
use crate::files::replace_file;
use crate::learn::Method;
use crate::message::{Notice, NoticeKind, Notices};
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::{Frame, Snapshot, View};

/// The most characters of a name in a sentence or a table.
const NAME_ROOM: usize = 80;
/// The most problems that the rules are learned from and the curve over k is measured on.
const STUDIED: usize = 3_000;
const RULES_SHOWN: usize = 10;

/// One HTML file that needs no network.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The whole file.
    pub html: String,
    /// Its main finding, in one sentence.
    pub verdict: String,
    /// What the reader should know.
    pub notices: Vec<String>,
    /// The same notices, each with its kind and fields.
    pub notice_details: Vec<Notice>,
}

impl Page {
    /// Writes the file. An existing one is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace_file(path, |file| {
            file.write_all(self.html.as_bytes())
                .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write the page: {cause}")))
        })
    }
}

/// The store, as a report sees it.
pub(crate) struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub options: &'a Options,
    pub frame: Arc<Frame>,
    pub view: Arc<View>,
}

impl Snapshot {
    /// A page on this store: whether its advice beats the baseline, a map of the problems, a heat map, a
    /// critical-difference diagram, the curve over k and the strongest rules.
    ///
    /// With `queries` it also shows the advice for the first ten, their neighbours and their places on the map.
    /// Large stores are sampled, and the page says where.
    ///
    /// ```
    /// use whichalgo::{Database, Method, Options};
    ///
    /// let snapshot = Database::builtin("weka13")?.snapshot()?;
    /// let page = snapshot.report(None, &Options::new().method(Method::Knn))?;
    /// println!("{}", page.verdict);
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("report.html");
    /// page.save(path)?;
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn report(&self, queries: Option<&Queries>, options: &Options) -> Result<Page> {
        if matches!(options.method, Method::Baseline | Method::Next) {
            bail!(
                "a report sets a method's advice against the baseline; choose another --method than {}",
                options.method
            );
        }
        let subject = Subject::new(self, options)?;
        // A bad setting is an error, whereas a store too small to be judged is a finding.
        self.recipe(&subject.frame, options)?;
        let asked = queries.map(|queries| answers::Asked::new(&subject, queries)).transpose()?;
        let (verdict, first) = verdict::verdict(&subject)?;
        let mut notices = subject.view.notices.clone();
        for notice in asked.iter().flat_map(|asked| &asked.advice.notice_details) {
            if !notices.contains(notice) {
                notices.push(notice.clone());
            }
        }
        let sections =
            [
                Some(first),
                asked.as_ref().map(answers::Asked::section),
                Some(pictures::map(&subject, asked.as_ref())),
                Some(pictures::heat_map(&subject)),
                Some(pictures::critical_difference(&subject)),
                Some(section("curve", "How many neighbours should vote", or_reason(curve::curve(&subject))?)),
                Some(section("rules", "The strongest rules", or_reason(rules(&subject))?)),
                // How long training took is no finding, and would make two runs' pages differ.
                page::notices(notices.iter().filter(|notice| {
                    !matches!(notice.kind(), NoticeKind::SlowWork | NoticeKind::StaleModel)
                })),
            ];
        let html = page::document("Which algorithm?", &subject.summary(), sections.into_iter().flatten());
        Ok(Page { html, verdict, notices: Notices::texts_of(&notices), notice_details: notices })
    }
}

impl<'a> Subject<'a> {
    pub fn new(snapshot: &'a Snapshot, options: &'a Options) -> Result<Self> {
        snapshot.ranked_view(options).map(|(frame, view)| Self { snapshot, options, frame, view })
    }

    /// The limit on stored problems that leaves about `most` of those that pass the filter.
    pub fn limit(&self, most: usize) -> usize {
        self.snapshot.problem_count().div_ceil(self.view.problems.len().div_ceil(most))
    }

    pub fn group_count(&self) -> usize {
        self.view.training.groups.iter().collect::<std::collections::BTreeSet<_>>().len()
    }

    pub fn summary(&self) -> String {
        let goal = &self.frame.goal;
        let groups = if self.view.has_groups {
            format!(" in {}", counted(self.group_count(), "group"))
        } else {
            String::new()
        };
        let weight = if goal.time_weight > 0.0 {
            format!(" at time weight {}", goal.time_weight)
        } else {
            String::new()
        };
        format!(
            "{}{groups} · {} · {} · {} {}{weight}",
            counted(self.view.problems.len(), "problem"),
            counted(self.frame.algorithms.len(), "algorithm"),
            counted(self.frame.features.len(), "feature"),
            if goal.maximize { "highest" } else { "lowest" },
            clip(&goal.name, NAME_ROOM),
        )
    }

    /// The problems that something rests on, as in `a sample of 3000 of the 9000 problems`.
    fn share_of_problems(&self, count: usize) -> String {
        match self.view.problems.len() {
            all if count < all => format!("a sample of {count} of the {all} problems"),
            all => counted(all, "problem"),
        }
    }
}

/// The blocks of a section or, where the store does not have what they need, the reason.
fn or_reason(blocks: Result<Vec<Markup>>) -> Result<Vec<Markup>> {
    match blocks {
        Err(error) if error.kind() == ErrorKind::Input => Ok(vec![note(format!("Not shown: {error}."))]),
        other => other,
    }
}

fn rules(subject: &Subject) -> Result<Vec<Markup>> {
    let Subject { snapshot, options, frame, .. } = subject;
    let view = snapshot.sampled_view(frame, subject.limit(STUDIED), &options.control)?;
    let (book, _) = view.rule_book(frame, &[], options)?;
    let mut rules = book.strongest_first();
    // A condition that parts two families of algorithms would otherwise fill the table with their pairs.
    let mut winners = std::collections::BTreeSet::new();
    rules.retain(|rule| rule.confidence > rule.base_rate.max(0.5) && winners.insert(rule.better));
    if rules.is_empty() {
        return Ok(vec![note("No rule was found that tells when one algorithm beats another.")]);
    }
    let name = |algorithm: usize| text(clip(&frame.algorithms.names[algorithm], NAME_ROOM));
    let features: Vec<String> = frame.features.names.iter().map(|name| clip(name, NAME_ROOM)).collect();
    let rows = rules.iter().take(RULES_SHOWN).map(|rule| {
        let mut cells = vec![name(rule.better), name(rule.worse), tag("code").text(rule.describe(&features))];
        cells.extend([rule.support, rule.confidence, rule.base_rate].map(|share| text(percent(share))));
        cells
    });
    let explanation = format!(
        "Each algorithm's strongest rule, learned from {} and measured on the same, so expect less on new ones. \
         Support is the share of problems that meet the rule. Confidence is how often it is right there, and \
         the last column how often the first algorithm wins anyway.",
        subject.share_of_problems(view.problems.len())
    );
    Ok(vec![
        note(explanation),
        table(3, ["Algorithm", "Beats", "When", "Support", "Confidence", "Overall"], rows),
    ])
}
