//! Conditions on tags, groups and feature values.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail, list_names};
use whichalgo_core::feature::{FeatureValue, are_booleans, as_boolean};
use whichalgo_core::message::{Field, Notice, command, message, notice};
use whichalgo_core::names::Names;

use super::Snapshot;
use super::borrower::Borrower;
use crate::store::{Catalog, Facts, IngestRecord, ProblemRecord, RunLog};

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    /// With the orderings that satisfy it.
    Order(&'static [Ordering]),
}

/// The longer ones first.
const OPERATORS: [(&str, Operator); 7] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::Order(&[Ordering::Less, Ordering::Equal])),
    (">=", Operator::Order(&[Ordering::Greater, Ordering::Equal])),
    ("=", Operator::Equal),
    ("<", Operator::Order(&[Ordering::Less])),
    (">", Operator::Order(&[Ordering::Greater])),
];

/// The left side of a condition.
pub(super) enum Subject {
    Problem,
    Group,
    Fold,
    Feature(u32),
    /// A feature of text or booleans, with its categories.
    Category(u32, Names),
    Tag {
        /// Its number among the problems' tags.
        id: Option<u32>,
        /// Its value for each ingest that has it.
        by_ingest: BTreeMap<u32, String>,
    },
}

impl Subject {
    pub(super) fn named(key: &str, catalog: &Catalog, ingests: &[(u32, IngestRecord)]) -> Option<Self> {
        match key {
            "problem" => Some(Self::Problem),
            "group" => Some(Self::Group),
            "fold" => Some(Self::Fold),
            _ => Self::feature(key, catalog)
                .or_else(|| Self::tag(key, catalog, ingests))
                .or_else(|| Self::tag(key.strip_prefix("tag.")?, catalog, ingests)),
        }
    }

    fn feature(name: &str, catalog: &Catalog) -> Option<Self> {
        let id = catalog.features.id(name).filter(|id| !catalog.vectors.contains_key(id))?;
        Some(catalog.categories.get(&id).map_or(Self::Feature(id), |names| Self::Category(id, names.clone())))
    }

    fn tag(key: &str, catalog: &Catalog, ingests: &[(u32, IngestRecord)]) -> Option<Self> {
        let by_ingest: BTreeMap<u32, String> =
            ingests.iter().filter_map(|(id, ingest)| Some((*id, ingest.tags.get(key)?.clone()))).collect();
        let id = catalog.problem_tags.id(key);
        (id.is_some() || !by_ingest.is_empty()).then_some(Self::Tag { id, by_ingest })
    }

    fn is_number(&self) -> bool {
        matches!(self, Self::Feature(_) | Self::Fold)
    }

    /// The problem's own text, where the subject is one.
    pub(super) fn text_of<'a>(&'a self, record: &'a ProblemRecord, facts: &'a Facts) -> Option<&'a str> {
        match self {
            Self::Problem => Some(&record.name),
            Self::Group => Some(facts.group_of(record)),
            Self::Tag { id, .. } => facts.tags.get(id.as_ref()?).map(String::as_str),
            Self::Category(feature, categories) => {
                let (_, number) = facts.features.known().find(|(id, _)| id == feature)?;
                Some(categories.name(number as u32))
            }
            Self::Fold | Self::Feature(_) => None,
        }
    }

    fn has_value(&self, value: &str, snapshot: &Snapshot) -> Result<bool> {
        match self {
            Self::Tag { by_ingest, .. } if by_ingest.values().any(|own| own == value) => return Ok(true),
            Self::Category(_, categories) => return Ok(categories.id(value).is_some()),
            Self::Problem => return Ok(ProblemRecord::find(snapshot.tables(), value)?.is_some()),
            Self::Tag { id: None, .. } | Self::Fold | Self::Feature(_) => return Ok(false),
            _ => {}
        }
        let has_it = |_, record: ProblemRecord| {
            Ok((self.text_of(&record, &record.facts()) == Some(value)).then_some(()))
        };
        for batch in snapshot.batches(&Control::new(), has_it)? {
            if !batch?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

struct Condition {
    subject: Subject,
    operator: Operator,
    /// The right side. An order has one value; equality has any number, of which one must hold.
    values: Vec<String>,
    /// Those of the values that are numbers.
    numbers: Vec<f64>,
}

impl Condition {
    fn parse(text: &str, snapshot: &Snapshot, ingests: &[(u32, IngestRecord)]) -> Result<Self> {
        // A name may hold an operator itself, so each place is tried.
        let mut first_key = None;
        for (at, _) in text.char_indices() {
            let Some((symbol, operator)) =
                OPERATORS.iter().find(|(symbol, _)| text[at..].starts_with(symbol))
            else {
                continue;
            };
            let key = text[..at].trim();
            if let Some(subject) = Subject::named(key, snapshot.catalog(), ingests) {
                let condition = Self::new(subject, *operator, text[at + symbol.len()..].trim(), snapshot)?;
                if condition.subject.is_number() && condition.numbers.len() < condition.values.len() {
                    bail!([Value: text], "the condition {text:?} needs a number on its right");
                }
                if matches!((&condition.subject, operator), (Subject::Category(..), Operator::Order(_))) {
                    bail!([Value: text], "the categories of {key:?} have no order; compare them with = or !=");
                }
                return Ok(condition);
            }
            first_key.get_or_insert(key);
        }
        match first_key {
            Some(key) => Err(unknown_key(key, snapshot.catalog(), ingests)),
            None => bail!(
                [Value: text],
                "the condition {text:?} compares nothing; write it like machine=arm or rows>=1000"
            ),
        }
    }

    fn new(subject: Subject, operator: Operator, right: &str, snapshot: &Snapshot) -> Result<Self> {
        let is_one_value = matches!(operator, Operator::Order(_))
            || !right.contains([',', '"'])
            || (!right.starts_with('"') && subject.has_value(right, snapshot)?);
        let mut values = if is_one_value { vec![right.to_owned()] } else { split_values(right) };
        if matches!((&subject, operator), (Subject::Problem, Operator::Equal | Operator::NotEqual)) {
            values = values.into_iter().map(|name| present_name(name, snapshot)).collect::<Result<_>>()?;
        }
        if let Subject::Category(_, categories) = &subject {
            values = values.iter().map(|value| stored_category(value, categories)).collect();
        }
        let numbers =
            values.iter().filter_map(|value| value.parse().ok()).filter(|number: &f64| !number.is_nan());
        Ok(Self { subject, operator, numbers: numbers.collect(), values })
    }

    fn holds_for_number(&self, value: Option<f64>) -> bool {
        let is_listed = || value.is_some_and(|value| self.numbers.contains(&value));
        match self.operator {
            Operator::Equal => is_listed(),
            Operator::NotEqual => !is_listed(),
            Operator::Order(accepted) => {
                let ordering = value.and_then(|value| value.partial_cmp(self.numbers.first()?));
                ordering.is_some_and(|ordering| accepted.contains(&ordering))
            }
        }
    }

    /// Equality is of the text, so that `007` is not `7`.
    fn holds_for_text(&self, value: Option<&str>) -> bool {
        let is_listed = || self.values.iter().any(|listed| Some(listed.as_str()) == value);
        match (self.operator, value) {
            (Operator::Equal, _) => is_listed(),
            (Operator::NotEqual, _) => !is_listed(),
            (Operator::Order(_), None) => false,
            (Operator::Order(accepted), Some(value)) => match value.parse() {
                Ok(number) if !self.numbers.is_empty() => self.holds_for_number(Some(number)),
                _ => accepted.contains(&value.cmp(&self.values[0])),
            },
        }
    }

    /// What the condition makes of a problem.
    fn judge<'a>(&'a self, record: &ProblemRecord, facts: &Facts, runs: &RunLog) -> Verdict<'a> {
        let holds = match (&self.subject, self.subject.text_of(record, facts)) {
            (Subject::Fold, _) => self.holds_for_number(facts.fold.map(f64::from)),
            (Subject::Feature(wanted), _) => self.holds_for_number(
                facts.features.iter().find_map(|(id, value)| (id == *wanted).then_some(value)),
            ),
            (Subject::Tag { by_ingest, .. }, None) => {
                let admits_untagged = self.holds_for_describers(by_ingest, record, runs);
                return Verdict::ByIngest(IngestTest { condition: self, tags: by_ingest, admits_untagged });
            }
            (_, text) => self.holds_for_text(text),
        };
        Verdict::Whole(holds)
    }

    /// The tag of an ingest that only described the problem stands for the problem.
    fn holds_for_describers(
        &self,
        tags: &BTreeMap<u32, String>,
        record: &ProblemRecord,
        runs: &RunLog,
    ) -> bool {
        let with_runs: BTreeSet<u32> = runs.rows.iter().map(|row| row.ingest).collect();
        let describers = record.layers.iter().filter(|layer| !with_runs.contains(&layer.ingest));
        let mut inherited = describers.filter_map(|layer| tags.get(&layer.ingest)).peekable();
        match inherited.peek() {
            Some(_) => inherited.any(|tag| self.holds_for_text(Some(tag))),
            None => self.holds_for_text(None),
        }
    }
}

enum Verdict<'a> {
    /// The problem is in or out, with all its runs.
    Whole(bool),
    ByIngest(IngestTest<'a>),
}

/// A condition on the tags of ingests, for the runs of one problem.
struct IngestTest<'a> {
    condition: &'a Condition,
    tags: &'a BTreeMap<u32, String>,
    admits_untagged: bool,
}

impl IngestTest<'_> {
    fn admits(&self, ingest: u32) -> bool {
        self.tags.get(&ingest).map_or(self.admits_untagged, |tag| self.condition.holds_for_text(Some(tag)))
    }
}

/// A boolean may be written in any letter case, or as 1 or 0.
fn stored_category(text: &str, categories: &Names) -> String {
    let flag = text.parse().ok().and_then(as_boolean).filter(|_| are_booleans(&categories.names_in_use()));
    flag.map_or(FeatureValue::from(text), Into::into).as_category().unwrap_or_default().into()
}

/// A renamed problem still answers to its old name.
fn present_name(name: String, snapshot: &Snapshot) -> Result<String> {
    match ProblemRecord::find(snapshot.tables(), &name)? {
        Some(id) => Ok(ProblemRecord::load(snapshot.tables(), id)?.name),
        None => Ok(name),
    }
}

pub(super) fn unknown_key(key: &str, catalog: &Catalog, ingests: &[(u32, IngestRecord)]) -> Error {
    let of_ingests = ingests.iter().flat_map(|(_, ingest)| ingest.tags.keys().map(String::as_str));
    let tags: BTreeSet<&str> = of_ingests.chain(catalog.problem_tags.names_in_use()).collect();
    let message = format!(
        "the store has no tag or feature {key:?}; use group, fold, problem, a feature, \
         or one of its tags: {}",
        list_names(tags)
    );
    Error::input(message).about(Field::Value, key)
}

/// Splits at commas. A value in double quotes is exact, and has two quotes for each of its own, as in CSV.
fn split_values(mut list: &str) -> Vec<String> {
    let mut values = Vec::new();
    loop {
        let mut ends = list.match_indices(',').map(|(at, _)| at).chain([list.len()]);
        let is_quoted = list.trim_start().starts_with('"');
        let is_outside_quotes =
            |&end: &usize| !is_quoted || list[..end].matches('"').count().is_multiple_of(2);
        let end = ends.find(is_outside_quotes).unwrap_or(list.len());
        let value = list[..end].trim();
        let inside_quotes = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        values.push(inside_quotes.map_or_else(|| value.to_owned(), |inside| inside.replace("\"\"", "\"")));
        match list.get(end + 1..) {
            Some(rest) => list = rest,
            None => return values,
        }
    }
}

/// Conditions that must all hold.
pub(super) struct Filter {
    conditions: Vec<Condition>,
    borrowers: Vec<Borrower>,
}

impl Filter {
    pub fn parse(conditions: &[String], snapshot: &Snapshot) -> Result<Self> {
        let ingests = if conditions.is_empty() { Vec::new() } else { snapshot.tables().ingests()? };
        let parsed = conditions.iter().map(|text| Condition::parse(text, snapshot, &ingests));
        Ok(Self { conditions: parsed.collect::<Result<_>>()?, borrowers: Borrower::among(&ingests) })
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// The runs that count, or nothing where the problem is left out.
    pub fn apply(&self, record: &ProblemRecord, facts: &Facts, runs: RunLog) -> Option<RunLog> {
        let mut tests = Vec::new();
        for condition in &self.conditions {
            match condition.judge(record, facts, &runs) {
                Verdict::Whole(true) => {}
                Verdict::Whole(false) => return None,
                Verdict::ByIngest(test) => tests.push(test),
            }
        }
        if tests.is_empty() || runs.rows.is_empty() {
            return tests.iter().all(|test| test.admits_untagged).then_some(runs);
        }
        let admits = |ingest: u32| tests.iter().all(|test| test.admits(ingest));
        let mut is_kept: Vec<bool> = runs.rows.iter().map(|row| admits(row.ingest)).collect();
        for borrower in self.borrowers.iter().filter(|borrower| admits(borrower.ingest)) {
            borrower.borrowed_rows(record, &runs).into_iter().for_each(|row| is_kept[row] = true);
        }
        Some(runs.select((0..runs.rows.len()).filter(|&row| is_kept[row])))
            .filter(|kept| !kept.rows.is_empty())
    }

    /// Whether it leaves a problem out whatever its runs are.
    pub fn excludes(&self, record: &ProblemRecord, facts: &Facts) -> bool {
        let verdict = |condition| Condition::judge(condition, record, facts, &RunLog::default());
        self.conditions.iter().any(|condition| matches!(verdict(condition), Verdict::Whole(false)))
    }

    /// Whether the ingests' own tags decide on these rows, so that they can be filtered without the rest of the log.
    pub fn decides_on(&self, part: &RunLog) -> bool {
        let decides = |condition: &Condition| match &condition.subject {
            Subject::Tag { by_ingest, .. } if !by_ingest.is_empty() => {
                self.borrowers.is_empty() && part.rows.iter().all(|row| by_ingest.contains_key(&row.ingest))
            }
            _ => true,
        };
        self.conditions.iter().all(decides)
    }

    /// Tells of the ingests whose runs can only be inferred, where the conditions choose them without their lenders.
    pub fn notice_of_borrowed_runs(&self) -> Option<Notice> {
        let admits = |ingest: u32| {
            self.conditions.iter().all(|condition| match &condition.subject {
                Subject::Tag { by_ingest, .. } => {
                    condition.holds_for_text(by_ingest.get(&ingest).map(String::as_str))
                }
                _ => true,
            })
        };
        let is_inferred = |borrower: &&Borrower| {
            admits(borrower.ingest) && !borrower.lenders.iter().all(|&lender| admits(lender))
        };
        let ingest = self.borrowers.iter().find(is_inferred)?.ingest;
        let notice = notice!(
            Fallback,
            message![
                "an earlier release did not record which values ingest {ingest} repeated, so the \
             earlier runs that it may have repeated count as its own; to be exact, ingest its \
             files again and use ",
                command("remove").with("ingest").to(ingest)
            ]
        );
        Some(notice.about(Field::Ingest, ingest))
    }
}
