//! A report of changes in words, as tables and as Markdown.

use std::io::Write;
use std::path::Path;

use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, Result, counted, list_names};
use whichalgo_core::message::{Notice, NoticeKind};
use whichalgo_tables::table::{Columns, Table};
use whichalgo_tables::{Format, format_number, markdown_text};

use super::answer::{Basis, Change, ChangeReport, NewWinner, ResultChange, SelectorCost, Shift};

/// Markdown lists no more, so that it fits in a comment.
const MOST_ROWS: usize = 100;
const MOST_WINNERS: usize = 10;

/// One row of the table of findings.
struct Finding {
    kind: &'static str,
    subject: Option<String>,
    change: Change,
    ratio: f64,
    text: String,
}

/// Such as `+12.5%`, or `×3.20` from a doubling on.
pub(crate) fn in_percent(ratio: f64) -> String {
    match ratio {
        _ if !(100.0 * ratio).is_finite() => String::new(),
        2.0.. => format!("×{ratio:.2}"),
        _ if (ratio - 1.0).abs() < 0.001 => format!("{:+.3}%", 100.0 * (ratio - 1.0)),
        _ => format!("{:+.1}%", 100.0 * (ratio - 1.0)),
    }
}

impl Shift {
    fn finding(&self) -> Finding {
        let size = in_percent(self.ratio);
        let verdict = match self.change {
            Change::None => "There is too little history to tell that from a change of machine.".into(),
            change => format!("That is {change}, and more than the machine has moved by itself."),
        };
        let text =
            format!("Everything shifted together by {size}. {verdict} Each result is judged without it.");
        Finding { kind: "shift", subject: None, change: self.change, ratio: self.ratio, text }
    }
}

impl NewWinner {
    fn finding(&self) -> Finding {
        let Self { problem, before, after } = self;
        let text = format!("New winner on {problem}: {after}, in place of {before}.");
        Finding { kind: "winner", subject: Some(problem.clone()), change: Change::New, ratio: f64::NAN, text }
    }
}

impl SelectorCost {
    fn finding(&self) -> Finding {
        let Self { selector, change, .. } = self;
        let measure = if self.is_slowdown { "slowdown" } else { "mean regret" };
        let [before, after] = [self.before, self.after].map(format_number);
        let costs = format!("their {measure} against the best went from {before} to {after}");
        let text = match change {
            Change::Worse if self.after > self.before => {
                format!(
                    "The picks of {selector} now cost more: {costs}. They lost ground on {}.",
                    list_names(&self.problems)
                )
            }
            Change::Worse => format!(
                "The picks of {selector} now cost more: on {} they fail or lost ground.",
                list_names(&self.problems)
            ),
            Change::Better => format!("The picks of {selector} now cost less: {costs}."),
            _ => format!(
                "The picks of {selector} cost no more than before: a {measure} of {after} against the best."
            ),
        };
        let ratio = super::answer::ratio(self.after, self.before);
        Finding { kind: "selector", subject: Some(selector.clone()), change: *change, ratio, text }
    }
}

fn table_of<'a>(results: impl Iterator<Item = &'a ResultChange> + Clone) -> Columns {
    let each = || results.clone();
    Columns::new()
        .text("problem", each().map(|result| &result.problem))
        .text("algorithm", each().map(|result| &result.algorithm))
        .number("before", each().map(|result| result.before))
        .number("after", each().map(|result| result.after))
        .number("ratio", each().map(ResultChange::ratio))
        .text("change", each().map(|result| result.change.name()))
        .number("net_ratio", each().map(|result| result.net_ratio))
        .number("threshold", each().map(|result| result.threshold))
        .optional_text("basis", each().map(|result| result.basis.map(Basis::name)))
        .optional_count("since", each().map(|result| result.since.map(|ingest| ingest as usize)))
}

impl ChangeReport {
    /// What was found, a sentence each: the counts, a shift of everything, the first new winners, and the selectors.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![self.headline()];
        sentences.extend(self.shift.map(|shift| shift.finding().text));
        sentences.extend(self.winners.iter().take(MOST_WINNERS).map(|winner| winner.finding().text));
        if self.winners.len() > MOST_WINNERS {
            sentences.push(format!("In all, {} problems have a new winner.", self.winners.len()));
        }
        sentences.extend(self.selectors.iter().map(|selector| selector.finding().text));
        sentences
    }

    /// Every result: `problem, algorithm, before, after, ratio, change, net_ratio, threshold, basis, since`.
    /// The [`sentences`](Self::sentences) are its first notices.
    pub fn to_table(&self) -> Table {
        let sentences = self.sentences().into_iter().map(|text| Notice::new(NoticeKind::Verdict, text));
        table_of(self.results.iter()).table(sentences.chain(self.notices.iter().cloned()).collect())
    }

    /// The same columns for only the results that changed.
    pub fn changed_table(&self) -> Table {
        table_of(self.changed()).table(self.notices.clone())
    }

    /// The shift of everything, the new winners and the selectors: `finding, subject, change, ratio, text`.
    pub fn findings_table(&self) -> Table {
        let mut findings = Vec::from_iter(self.shift.map(|shift| shift.finding()));
        findings.extend(self.winners.iter().map(NewWinner::finding));
        findings.extend(self.selectors.iter().map(SelectorCost::finding));
        Columns::new()
            .text("finding", findings.iter().map(|finding| finding.kind))
            .optional_text("subject", findings.iter().map(|finding| finding.subject.as_ref()))
            .text("change", findings.iter().map(|finding| finding.change.name()))
            .number("ratio", findings.iter().map(|finding| finding.ratio))
            .text("text", findings.iter().map(|finding| &finding.text))
            .table(self.notices.clone())
    }

    /// A comment to post: the sentences, the first 100 results that changed, and the notices.
    pub fn to_markdown(&self) -> Result<String> {
        let mut blocks: Vec<String> =
            self.sentences().iter().map(|sentence| markdown_text(sentence)).collect();
        blocks[0] = format!("**{}**", blocks[0]);
        let changed = self.changed().count();
        if changed > 0 {
            let mut table = Vec::new();
            table_of(self.changed().take(MOST_ROWS)).table(Vec::new()).write(&mut table, Format::Markdown)?;
            blocks.push(String::from_utf8_lossy(&table).trim_end().into());
        }
        if changed > MOST_ROWS {
            blocks.push(format!("These are the first {MOST_ROWS} of {changed}."));
        }
        blocks.extend(self.notices.iter().map(|notice| format!("Note: {}.", markdown_text(notice.text()))));
        Ok(blocks.join("\n\n") + "\n")
    }

    /// Writes [the comment](Self::to_markdown) to a `.md` file, or else [the table](Self::to_table) in the format
    /// of the file's ending.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if Format::from_path(path)? != Format::Markdown {
            return self.to_table().save(path);
        }
        let comment = self.to_markdown()?;
        replace_file(path, |file| {
            file.write_all(comment.as_bytes()).map_err(|cause| Error::io("write", path, cause))
        })
    }

    fn changed(&self) -> impl Iterator<Item = &ResultChange> + Clone {
        self.results.iter().filter(|result| result.change != Change::None)
    }

    fn headline(&self) -> String {
        let kinds = Change::ALL.iter().filter(|&&change| change != Change::None && self.count(change) > 0);
        let counts: Vec<String> = kinds.map(|&change| format!("{} {change}", self.count(change))).collect();
        let is_unjudged = self.results.iter().all(|result| result.basis == Some(Basis::TooLittle));
        let outcome = match (counts.is_empty(), self.shift) {
            (false, _) => counts.join(", "),
            (true, Some(_)) => "A shift of everything, and no other change,".into(),
            (true, None) if is_unjudged => "Too little history to tell a change".into(),
            (true, None) => "No change".into(),
        };
        let results = counted(self.results.len(), "result");
        format!("{outcome} among {results} of {}: {} against {}.", self.metric, self.after, self.before)
    }
}
