//! Conditions on tags, groups and feature values.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Result, bail, list_names};
use crate::store::{Catalog, Facts, IngestRecord, ProblemRecord, RunLog, TableId, Tables};

/// Longer operators first, each with the orderings that satisfy it.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

enum Subject {
    Problem,
    Group,
    Fold,
    Feature(u32),
    /// Its number among the problems' tags, and its value for each ingest that has it.
    Tag(Option<u32>, BTreeMap<u32, String>),
}

struct Condition {
    subject: Subject,
    accepted: &'static [Ordering],
    text: String,
    number: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Filter(Vec<Condition>);

impl Condition {
    fn parse(text: &str, catalog: &Catalog, ingests: &[(u32, IngestRecord)]) -> Result<Self> {
        let subject = |key: &str| {
            let tag = |key: &str| {
                let values: BTreeMap<u32, String> = ingests
                    .iter()
                    .filter_map(|(id, ingest)| Some((*id, ingest.tags.get(key)?.clone())))
                    .collect();
                let own = catalog.problem_tags.id(key);
                (own.is_some() || !values.is_empty()).then_some(Subject::Tag(own, values))
            };
            match key {
                "problem" => Some(Subject::Problem),
                "group" => Some(Subject::Group),
                "fold" => Some(Subject::Fold),
                _ => catalog
                    .features
                    .id(key)
                    .map(Subject::Feature)
                    .or_else(|| tag(key))
                    .or_else(|| tag(key.strip_prefix("tag.")?)),
            }
        };
        // A name may hold an operator itself, so each place is tried.
        let splits = text.char_indices().filter_map(|(at, _)| {
            let (operator, accepted) =
                OPERATORS.iter().find(|(operator, _)| text[at..].starts_with(operator))?;
            Some((text[..at].trim(), *accepted, text[at + operator.len()..].trim()))
        });
        let Some((subject, accepted, value)) =
            splits.clone().find_map(|(key, accepted, value)| Some((subject(key)?, accepted, value)))
        else {
            let Some((key, ..)) = splits.clone().next() else {
                bail!("the condition {text:?} compares nothing; write it like machine=arm or rows>=1000");
            };
            let tags: BTreeSet<&str> = ingests
                .iter()
                .flat_map(|(_, ingest)| ingest.tags.keys().map(String::as_str))
                .chain(catalog.problem_tags.names_in_use())
                .collect();
            bail!(
                "the store has no tag or feature {key:?}; use group, fold, problem, a feature, or one of its tags: {}",
                list_names(tags)
            );
        };
        let number = value.parse().ok().filter(|number: &f64| !number.is_nan());
        if matches!(subject, Subject::Feature(_) | Subject::Fold) && number.is_none() {
            bail!("the condition {text:?} needs a number on its right");
        }
        Ok(Self { subject, accepted, text: value.into(), number })
    }

    fn is_negation(&self) -> bool {
        self.accepted == OPERATORS[1].1
    }

    fn holds_for_number(&self, value: Option<f64>) -> bool {
        let ordering = value.and_then(|value| value.partial_cmp(&self.number?));
        ordering.map_or(self.is_negation(), |ordering| self.accepted.contains(&ordering))
    }

    /// Equality is of the text, so that `007` is not `7`; a list with commas stands for any of its items.
    fn holds_for_text(&self, value: Option<&str>) -> bool {
        let Some(value) = value else { return self.is_negation() };
        if self.is_negation() || self.accepted == [Ordering::Equal] {
            return (self.text == value || self.text.split(',').any(|item| item.trim() == value))
                != self.is_negation();
        }
        match (value.parse(), self.number) {
            (Ok(number), Some(_)) => self.holds_for_number(Some(number)),
            _ => self.accepted.contains(&value.cmp(&self.text)),
        }
    }
}

impl Filter {
    pub fn parse(conditions: &[String], catalog: &Catalog, tables: &dyn Tables) -> Result<Self> {
        let ingests = if conditions.is_empty() { Vec::new() } else { tables.all(TableId::Ingests)? };
        conditions
            .iter()
            .map(|text| Condition::parse(text, catalog, &ingests))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The runs that count, or nothing where the problem is left out.
    pub fn apply(&self, record: &ProblemRecord, facts: &Facts, mut runs: RunLog) -> Option<RunLog> {
        for condition in &self.0 {
            let holds = match &condition.subject {
                Subject::Problem => condition.holds_for_text(Some(&record.name)),
                Subject::Group => condition.holds_for_text(Some(facts.group_of(record))),
                Subject::Fold => condition.holds_for_number(facts.fold.map(f64::from)),
                Subject::Feature(id) => condition
                    .holds_for_number(facts.features.iter().find(|cell| cell.0 == *id).map(|cell| cell.1)),
                Subject::Tag(key, by_ingest) => match key.and_then(|key| facts.tags.get(&key)) {
                    Some(own) => condition.holds_for_text(Some(own)),
                    None => {
                        // The tag of an ingest that only described the problem stands for the problem.
                        let described = record
                            .layers
                            .iter()
                            .rev()
                            .filter(|layer| runs.rows.iter().all(|row| row.ingest != layer.ingest));
                        let inherited = described.filter_map(|layer| by_ingest.get(&layer.ingest)).next();
                        let holds = |tag: Option<&String>| {
                            condition.holds_for_text(tag.or(inherited).map(String::as_str))
                        };
                        let had_runs = !runs.rows.is_empty();
                        runs = runs.filter(|row| holds(by_ingest.get(&row.ingest)));
                        if had_runs { !runs.rows.is_empty() } else { holds(None) }
                    }
                },
            };
            if !holds {
                return None;
            }
        }
        Some(runs)
    }
}
