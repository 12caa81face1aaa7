//! The configurations that a query offers to choose from, and whether names or parameters judge them.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{Field, Notice, command, message, notice, setting};
use whichalgo_core::stats::summary::mean;
use whichalgo_learn::Method;
use whichalgo_learn::parameters::{Arm, Configurations, Tuner};

use super::parameters::stored_configuration;
use crate::options::Options;
use crate::snapshot::{ResolvedScope, Snapshot, models};
use crate::targets::ColumnIndex;

/// What a setting of the other methods has no effect on.
pub(super) const BY_PARAMETERS: &str = "candidates that are judged by their parameters";

#[derive(Clone)]
struct Member {
    configuration: Configuration,
    /// That of the stored algorithm that it is, if that has run.
    id: Option<u32>,
}

/// A query's candidates, set against the store.
pub(super) struct CandidateList {
    by_name: BTreeMap<String, Member>,
    /// Those that have a stored algorithm's name, but other parameters.
    changed: Vec<String>,
}

/// CandidateList that are judged by their parameters, with the stored algorithms that trials were made of.
pub(super) struct Pool {
    pub members: ColumnIndex,
    /// By member: its column in the scope, if it has run.
    pub stored_columns: Vec<Option<usize>>,
    pub tuner: Tuner,
}

impl CandidateList {
    /// Nothing where the options have none.
    pub fn read(snapshot: &Snapshot, options: &Options) -> Result<Option<Self>> {
        let Some(given) = &options.candidates else { return Ok(None) };
        if given.is_empty() {
            bail!(message![
                setting("candidates"),
                " is an empty list, which selects nothing; name some, or leave it out"
            ]);
        }
        let catalog = snapshot.catalog();
        let mut candidates = Self { by_name: BTreeMap::new(), changed: Vec::new() };
        for candidate in given.iter() {
            let name = &candidate.name;
            let mut member = Member::stored(snapshot, name)?;
            if catalog.algorithms.id(name).is_some_and(|id| catalog.retired.contains(&id)) {
                bail!([Algorithm: name], message!["the candidate {name:?} is retired; leave it out, or bring it back with ", command("retire").with("undo")]);
            }
            let stored = member.configuration.clone();
            member.configuration.overlay(candidate.configuration.clone());
            if !stored.parameters.is_empty() && stored.parameters != member.configuration.parameters {
                member.id = None;
                candidates.changed.push(name.clone());
            }
            if candidates.by_name.insert(name.clone(), member).is_some() {
                bail!([Algorithm: name], "the candidates name {name:?} twice; give each once");
            }
        }
        Ok(Some(candidates))
    }

    /// The same options, limited to the candidates as stored algorithms.
    pub fn as_algorithms(&self, options: &Options) -> Options {
        options.clone().algorithms(self.by_name.keys())
    }

    /// Nothing where the candidates are better judged by their own results, [`as_algorithms`](Self::as_algorithms).
    pub fn pool(
        &self,
        snapshot: &Snapshot,
        scope: &ResolvedScope,
        options: &Options,
        method: Method,
        tried: &[&str],
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Pool>> {
        let column = |member: &Member| scope.algorithms.column(member.id?);
        let never_ran: Vec<&String> = self
            .by_name
            .iter()
            .filter_map(|(name, member)| column(member).is_none().then_some(name))
            .collect();
        if method != Method::Auto {
            let Some(first) = never_ran.first() else { return Ok(None) };
            bail!([Algorithm: first, Method: method], message!["{method} judges only algorithms that have run, unlike ", list_names(&never_ran), "; use ", setting("method").to(Method::Auto)]);
        }
        let trained = models::surrogate(snapshot, scope, options.seed, &options.control)?;
        let training = &trained.sample.training;
        let (Some(surrogate), Some(space)) = (&trained.surrogate, &training.configurations) else {
            let Some(first) = never_ran.first() else { return Ok(None) };
            bail!([Algorithm: first], message![list_names(&never_ran), " never ran, and no stored problem compares algorithms with parameters to judge by; \
             add results, and their parameters with ", command("ingest").with("parameters")]);
        };
        if never_ran.is_empty() && !surrogate.is_helpful(training) {
            return Ok(None);
        }

        let mut members = self.with_tried(snapshot, tried)?;
        for member in members.values_mut().filter(|member| member.configuration.family.is_none()) {
            member.configuration.family = space.family_for(&member.configuration);
        }
        notices.extend(self.changed_notice());
        notices.extend(unknown_notices(space, members.iter().filter(|(_, member)| column(member).is_none())));

        let seconds = training.runtimes.column_means();
        let arm = |(number, member): (usize, &Member)| match column(member) {
            Some(column) => Arm { point: space.points[column].clone(), seconds: seconds[column] },
            None => Arm { point: space.new_point(number, &member.configuration), seconds: f64::NAN },
        };
        let arms = members.values().enumerate().map(arm).collect();
        let mut tuner = Tuner::new(surrogate, arms, mean(seconds), training.cost_sign());
        tuner.exclude(members.keys().map(|name| !self.by_name.contains_key(name)));
        let stored_columns = members.values().map(column).collect();
        Ok(Some(Pool {
            members: ColumnIndex::numbered(members.into_keys().collect()),
            stored_columns,
            tuner,
        }))
    }

    /// A trial of a stored algorithm tells about the candidates near it, though it is none itself.
    fn with_tried(&self, snapshot: &Snapshot, tried: &[&str]) -> Result<BTreeMap<String, Member>> {
        let mut members = self.by_name.clone();
        for &name in tried {
            if !members.contains_key(name) && snapshot.catalog().algorithms.id(name).is_some() {
                members.insert(name.into(), Member::stored(snapshot, name)?);
            }
        }
        Ok(members)
    }

    fn changed_notice(&self) -> Option<Notice> {
        (!self.changed.is_empty()).then(|| {
            let names = list_names(&self.changed);
            notice!(Reading, "candidates whose parameters differ from the stored ones count as new: {names}")
                .about_each(Field::Algorithm, &self.changed)
        })
    }
}

impl Member {
    fn stored(snapshot: &Snapshot, name: &str) -> Result<Self> {
        let algorithms = &snapshot.catalog().algorithms;
        let id = algorithms.id(name).filter(|&id| algorithms.uses(id) > 0);
        Ok(Self { configuration: stored_configuration(snapshot, name)?, id })
    }
}

/// Names the parameters, values and candidates that the store can say nothing about.
fn unknown_notices<'a>(
    space: &Configurations,
    members: impl Iterator<Item = (&'a String, &'a Member)>,
) -> Vec<Notice> {
    let mut parameters = BTreeSet::new();
    let mut values = BTreeSet::new();
    let mut strangers = Vec::new();
    for (name, member) in members {
        values.extend(space.unseen_values(&member.configuration));
        match space.unknown_parameters(&member.configuration) {
            Some(unknown) => parameters.extend(unknown),
            None => strangers.push(name),
        }
    }
    let mut notices = Vec::new();
    if !parameters.is_empty() {
        let names = list_names(&parameters);
        let notice = notice!(
            LeftOut,
            "parameters that their family never had in the store count for nothing: {names}"
        );
        notices.push(notice.about_each(Field::Column, parameters));
    }
    if !values.is_empty() {
        let names = list_names(&values);
        let notice = notice!(LittleEvidence, "the store knows nothing of {names}; check the spelling");
        notices.push(notice.about_each(Field::Value, values));
    }
    if !strangers.is_empty() {
        let names = list_names(&strangers);
        let notice = notice!(
            LittleEvidence,
            "candidates of no stored family count as average: {names}; check their `family` and parameters"
        );
        notices.push(notice.about_each(Field::Algorithm, strangers));
    }
    notices
}
