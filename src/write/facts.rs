//! Adding what is known about a problem.

use std::collections::BTreeMap;
use std::fmt::Debug;

use super::flush::Merged;
use super::transaction::{Place, check_name, check_number};
use super::{Counts, OnConflict, Transaction};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::facts::Problem;
use crate::store::{Catalog, Cells, Facts, ProblemRecord};

/// Cells held back before they are merged into the store: about 100 MB.
const BUFFERED: usize = 12 << 20;
const MOST_FEATURES: usize = 100_000;

#[derive(Default)]
pub(super) struct PendingFacts {
    pub facts: Vec<(u32, Place, Facts)>,
    pub cells: usize,
    /// The features of the last problem, which the next one usually names in the same order.
    feature_ids: Vec<(String, u32)>,
}

fn text(value: Option<&str>) -> Option<String> {
    value.filter(|value| !value.is_empty()).map(Into::into)
}

impl Transaction<'_> {
    /// Adds a problem, or facts to a stored one. A fact that differs is treated as [`OnConflict`] says.
    ///
    /// An unknown value never replaces a known one.
    pub fn add_problem(&mut self, problem: &Problem<'_>) -> Result<()> {
        let checked =
            self.number_facts(problem).and_then(|facts| Ok((self.problem_id(problem.name)?, facts)));
        let (id, facts) = checked.map_err(|error| match self.place.source {
            0 => error.on_problem(&problem.name),
            _ => self.located(error, self.place),
        })?;
        self.pending_facts.cells += 40 + facts.features.len() + 4 * facts.algorithms().count();
        self.pending_facts.facts.push((id, self.place, facts));
        if self.pending_facts.cells >= BUFFERED { self.flush() } else { self.control().check() }
    }

    fn number_facts(&mut self, problem: &Problem<'_>) -> Result<Facts> {
        check_number("the feature cost", problem.feature_cost.unwrap_or(0.0), 0.0..=f64::MAX)?;
        let mut facts = Facts {
            ingest: self.ingest,
            group: text(problem.group),
            fold: problem.fold,
            file: text(problem.file),
            target: text(problem.target),
            feature_cost: problem.feature_cost.filter(|cost| !cost.is_nan()),
            extractor_version: problem.extractor_version,
            features: self.number_features(&problem.features)?,
            ..Facts::default()
        };
        for &(key, value) in problem.tags.iter().filter(|tag| !tag.1.is_empty()) {
            check_name("tag", key)?;
            facts.tags.insert(self.catalog.problem_tags.intern(key), value.into());
        }
        for &(algorithm, label) in &problem.labels {
            facts.labels.insert(self.algorithm_id(algorithm)?, label);
        }
        for &(algorithm, rank) in problem.ranks.iter().filter(|rank| !rank.1.is_nan()) {
            check_number(format_args!("the rank of {algorithm:?}"), rank, 0.0..=f64::MAX)?;
            facts.ranks.insert(self.algorithm_id(algorithm)?, rank);
        }
        for &(first, second, share) in problem.disagreements.iter().filter(|pair| !pair.2.is_nan()) {
            check_number(format_args!("the disagreement of {first:?} and {second:?}"), share, 0.0..=1.0)?;
            let first = self.algorithm_id(first)?;
            let second = self.algorithm_id(second)?;
            if first != second {
                facts.disagreements.insert((first.min(second), first.max(second)), share);
            }
        }
        Ok(facts)
    }

    fn number_features(&mut self, features: &[(&str, f64)]) -> Result<Cells> {
        let recent = &mut self.pending_facts.feature_ids;
        let mut cells = Vec::with_capacity(features.len());
        for (position, &(name, value)) in features.iter().enumerate() {
            check_number(format_args!("the feature {name:?}"), value, f64::MIN..=f64::MAX)?;
            if recent.get(position).is_none_or(|(known, _)| known != name) {
                check_name("feature", name)?;
                if name == "problem" || position >= MOST_FEATURES {
                    bail!(
                        "a problem can have {MOST_FEATURES} features, none of them named \"problem\"; rename or remove {name:?}"
                    );
                }
                recent.truncate(position);
                recent.push((name.into(), self.catalog.features.intern(name)));
            }
            cells.push((recent[position].1, value));
        }
        cells.sort_unstable_by_key(|cell| cell.0);
        if let Some(twice) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!("the feature {:?} is given twice; give it once", self.catalog.features.name(twice[0].0));
        }
        Ok(Cells::from_sorted(cells))
    }
}

/// Decides, cell by cell, what of the new facts is stored.
struct Sieve<'a> {
    problem: &'a str,
    rule: OnConflict,
    kept: usize,
    stored: usize,
    conflict: Option<Error>,
}

impl Sieve<'_> {
    fn passes<T: PartialEq + Debug>(
        &mut self,
        what: impl Fn() -> String,
        old: Option<&T>,
        new: &T,
        counts: &mut Counts,
    ) -> bool {
        let (count, passes) = match (old, self.rule) {
            (None, _) => (&mut counts.added, true),
            (Some(old), _) if old == new => (&mut counts.unchanged, false),
            (_, OnConflict::Replace) => (&mut counts.replaced, true),
            (_, OnConflict::Keep) => {
                self.kept += 1;
                (&mut counts.unchanged, false)
            }
            (Some(old), _) => {
                let message = || {
                    format!(
                        "{} of {:?} is {old:?} already, not {new:?}; use --on-conflict keep or replace",
                        what(),
                        self.problem
                    )
                };
                self.conflict.get_or_insert_with(|| Error::new(ErrorKind::Conflict, message()));
                return false;
            }
        };
        *count += 1;
        self.stored += usize::from(passes);
        passes
    }

    fn detail<T: PartialEq + Debug>(
        &mut self,
        what: &str,
        old: &Option<T>,
        new: &mut Option<T>,
        counts: &mut Counts,
    ) {
        *new = new.take().filter(|new| self.passes(|| what.into(), old.as_ref(), new, counts));
    }

    fn map<K: Ord, T: PartialEq + Debug>(
        &mut self,
        what: impl Fn(&K) -> String,
        old: &BTreeMap<K, T>,
        new: &mut BTreeMap<K, T>,
        counts: &mut Counts,
    ) {
        new.retain(|key, new| self.passes(|| what(key), old.get(key), new, counts));
    }

    fn features(&mut self, catalog: &Catalog, old: &Cells, new: &mut Cells, counts: &mut Counts) {
        if old.len() == 0 {
            counts.added += new.known().count();
            self.stored += new.len();
            return;
        }
        let old: BTreeMap<u32, f64> = old.iter().collect();
        *new = Cells::from_sorted(new.iter().filter(|&(id, value)| {
            let what = || format!("the feature {:?}", catalog.features.name(id));
            if value.is_nan() {
                // An unknown cell is stored only to make its feature known.
                self.stored += usize::from(!old.contains_key(&id));
                return !old.contains_key(&id);
            }
            self.passes(what, old.get(&id).filter(|old| !old.is_nan()), &value, counts)
        }));
    }
}

/// Adds to the record those of the facts that change it.
pub(super) fn merge_facts(
    record: &mut ProblemRecord,
    mut new: Facts,
    catalog: &Catalog,
    rule: OnConflict,
    merged: &mut Merged,
) -> Result<()> {
    let mut sieve = Sieve { problem: &record.name, rule, kept: 0, stored: 0, conflict: None };
    let old = record.facts();
    let changes = &mut merged.changes;
    let algorithm = |id: &u32| catalog.algorithms.name(*id);
    sieve.detail("the group", &old.group, &mut new.group, &mut changes.details);
    sieve.detail("the fold", &old.fold, &mut new.fold, &mut changes.details);
    sieve.detail("the file", &old.file, &mut new.file, &mut changes.details);
    sieve.detail("the target", &old.target, &mut new.target, &mut changes.details);
    sieve.detail("the feature cost", &old.feature_cost, &mut new.feature_cost, &mut changes.details);
    sieve.detail(
        "the extractor's version",
        &old.extractor_version,
        &mut new.extractor_version,
        &mut changes.details,
    );
    sieve.map(
        |&key| format!("the tag {:?}", catalog.problem_tags.name(key)),
        &old.tags,
        &mut new.tags,
        &mut changes.details,
    );
    sieve.map(
        |id| format!("the label for {:?}", algorithm(id)),
        &old.labels,
        &mut new.labels,
        &mut changes.labels,
    );
    sieve.map(
        |id| format!("the rank for {:?}", algorithm(id)),
        &old.ranks,
        &mut new.ranks,
        &mut changes.ranks,
    );
    let pair = |(first, second): &(u32, u32)| {
        format!("the disagreement between {:?} and {:?}", algorithm(first), algorithm(second))
    };
    sieve.map(pair, &old.disagreements, &mut new.disagreements, &mut changes.disagreements);
    sieve.features(catalog, &old.features, &mut new.features, &mut changes.feature_values);
    let Sieve { kept, stored, conflict, .. } = sieve;
    conflict.map_or(Ok(()), Err)?;
    merged.kept += kept;
    if stored > 0 || record.layers.is_empty() && !record.has_runs {
        merged.note(new.ingest);
        match record.layers.last_mut() {
            Some(last) if last.ingest == new.ingest => last.overlay(new),
            _ => record.layers.push(new),
        }
    }
    Ok(())
}
