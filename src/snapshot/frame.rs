//! A query's scope, resolved against one snapshot: its objective, algorithms, features and problems.

use std::collections::BTreeSet;

use super::Snapshot;
use super::filter::Filter;
use crate::error::{Result, bail, counted, list_names};
use crate::learn::Outcomes;
use crate::message::{Notice, NoticeKind, notice};
use crate::neighbors::Scaling;
use crate::options::Scope;
use crate::stats::ranks::stretch;
use crate::store::{Catalog, ProblemRecord, RunLog, TableId};
use crate::targets::{Derived, Goal, Objective, Roster, Targets};

pub(crate) struct Frame {
    /// Equal for frames that see the same.
    pub key: String,
    /// The same for the same request at any revision, so that a saved model can be found again.
    pub request: String,
    pub goal: Goal,
    pub algorithms: Roster,
    pub features: Roster,
    pub scaling: Scaling,
    /// For each feature, its position among those that the query offers.
    offered_at: Vec<usize>,
    /// Whether the query offers fewer features than a saved model of its scope has.
    pub lacks_features: bool,
    pub notices: Vec<Notice>,
    pub fits_stored_index: bool,
    filter: Filter,
    uses_stored_targets: bool,
}

/// One problem as a frame sees it.
pub(crate) struct Known {
    pub name: String,
    pub targets: Targets,
    /// The targets' ranks, stretched over all the frame's algorithms.
    pub stretched: Vec<f64>,
    pub derived: Derived,
}

impl Known {
    pub fn outcomes(&self) -> Outcomes<'_> {
        Outcomes { values: &self.targets.values, ranks: &self.stretched, labels: &self.targets.labels }
    }
}

/// Counts the problems whose labels deserve a notice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Remarks {
    untested: usize,
    fell_back: usize,
    overridden: usize,
    unscored: usize,
}

impl Remarks {
    pub fn note(&mut self, targets: &Targets) {
        self.untested += usize::from(targets.untested);
        self.fell_back += usize::from(targets.fell_back);
        self.overridden += usize::from(targets.overridden);
        self.unscored += usize::from(targets.unscored);
    }

    pub fn join(&mut self, other: Self) {
        self.untested += other.untested;
        self.fell_back += other.fell_back;
        self.overridden += other.overridden;
        self.unscored += other.unscored;
    }

    pub fn notices(&self, goal: &Goal) -> Vec<Notice> {
        let within = format!("{}%", (goal.tolerance * 1e8).round() / 1e6);
        let all = [
            (self.unscored, NoticeKind::FailedRuns, format!("some runs have no {:?} and so count as failures; --where and --algorithms can leave them out", goal.name)),
            (self.untested, NoticeKind::LittleEvidence, format!("fewer than 5 shared blocks allow no test, so algorithms within {within} of the best value are appropriate")),
            (self.fell_back, NoticeKind::Fallback, "normality or equal variance fails, so Friedman and Holm take the place of ANOVA".into()),
            (self.overridden, NoticeKind::Overridden, "given labels or ranks override those that the objective gives; `remove --labels --ranks` clears them".into()),
        ];
        all.into_iter()
            .filter(|remark| remark.0 > 0)
            .map(|(count, kind, text)| Notice::new(kind, format!("on {}, {text}", counted(count, "problem"))))
            .collect()
    }
}

fn choose_algorithms(catalog: &Catalog, names: &[String]) -> Result<Vec<u32>> {
    let mut chosen = BTreeSet::new();
    for name in names {
        match catalog.algorithms.id(name) {
            Some(id) if catalog.retired.contains(&id) => bail!(
                "the algorithm {name:?} is retired; leave it out, or bring it back with `retire --undo`"
            ),
            Some(id) => chosen.insert(id),
            None => bail!(
                "the store has no algorithm {name:?}; it has {}",
                list_names(catalog.algorithms.names_in_use())
            ),
        };
    }
    Ok(catalog
        .active_algorithms()
        .into_iter()
        .filter(|id| chosen.is_empty() || chosen.contains(id))
        .collect())
}

fn is_of_family(feature: &str, family: &str) -> bool {
    feature.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn choose_features(catalog: &Catalog, families: &[String]) -> Result<Vec<u32>> {
    let mut ids = catalog.features.in_use();
    let name = |id: &u32| catalog.features.name(*id);
    if let Some(unknown) = families.iter().find(|family| !ids.iter().any(|id| is_of_family(name(id), family)))
    {
        let known: BTreeSet<&str> = ids.iter().filter_map(|id| name(id).split('.').next()).collect();
        bail!("the store has no features of the family {unknown:?}; its families are {}", list_names(known));
    }
    ids.retain(|id| families.is_empty() || families.iter().any(|family| is_of_family(name(id), family)));
    Ok(ids)
}

impl Frame {
    pub(super) fn new(snapshot: &Snapshot, scope: &Scope, offered: Option<&[String]>) -> Result<Self> {
        let catalog = snapshot.catalog();
        let goal = scope.objective.resolve(catalog)?;
        let algorithms = choose_algorithms(catalog, &scope.algorithms)?;
        let mut features = choose_features(catalog, &scope.families)?;
        let mut offered_at = Vec::new();
        let mut notices = Vec::new();
        let in_scope = features.len();
        if let Some(offered) = offered {
            let offered = catalog.features.respell(offered.iter().map(String::as_str));
            let positions: foldhash::HashMap<&str, usize> = offered.iter().copied().zip(0..).collect();
            let position = |id: &u32| positions.get(catalog.features.name(*id)).copied();
            let absent: Vec<&str> = features
                .iter()
                .filter(|id| position(id).is_none())
                .map(|&id| catalog.features.name(id))
                .collect();
            let unknown: Vec<&&str> =
                offered.iter().filter(|name| catalog.features.id(name).is_none()).collect();
            features.retain(|id| position(id).is_some());
            offered_at = features.iter().filter_map(position).collect();
            if !absent.is_empty() && !offered.is_empty() {
                notices.push(notice!(
                    MissingFeatures,
                    "{} of the store, absent from the query, will count for nothing: {}",
                    counted(absent.len(), "feature"),
                    list_names(absent)
                ));
            }
            if !unknown.is_empty() {
                notices.push(notice!(
                    UnknownFeatures,
                    "{} of the query, unknown to the store, will count for nothing: {}",
                    counted(unknown.len(), "feature"),
                    list_names(unknown)
                ));
            }
        }
        let sees_all = scope.filters.is_empty() && algorithms == catalog.active_algorithms();
        let Scope { filters, scaling, families, algorithms: asked, .. } = scope;
        let mut request = goal.to_string();
        for (flag, values) in [("algorithms", asked), ("families", families), ("where", filters)]
            .into_iter()
            .filter(|part| !part.1.is_empty())
        {
            request += &format!(", {flag} {values:?}");
        }
        request += &format!(", scale {scaling}");
        let algorithms = Roster::new(&catalog.algorithms, algorithms);
        let features = Roster::new(&catalog.features, features);
        Ok(Self {
            key: format!("{goal} {:?} {:?} {filters:?} {scaling}", algorithms.ids, features.ids),
            request,
            lacks_features: features.len() < in_scope,
            fits_stored_index: sees_all
                && catalog.index_revision.is_some()
                && *scaling == Scaling::MinMax
                && features.ids == catalog.features.in_use(),
            uses_stored_targets: sees_all
                && Objective::new().resolve(catalog).is_ok_and(|default| default == goal),
            filter: Filter::parse(filters, catalog, snapshot.tables())?,
            goal,
            algorithms,
            features,
            scaling: *scaling,
            offered_at,
            notices,
        })
    }

    /// Refuses a frame that no advice can come from.
    pub fn require_choice(&self, catalog: &Catalog) -> Result<()> {
        match self.algorithms.names.as_slice() {
            _ if catalog.problem_count == 0 => bail!("the store is empty; add results with `ingest` first"),
            [] if catalog.retired.is_empty() => {
                bail!("the store has no results yet; add them with `ingest --results`")
            }
            [] => bail!("every algorithm is retired; bring one back with `retire --undo`"),
            [only] => {
                bail!("there is only one algorithm, {only:?}, to choose from; advice needs at least two")
            }
            _ => Ok(()),
        }
    }

    pub fn require_features(&self, catalog: &Catalog) -> Result<()> {
        match catalog.features.names_in_use() {
            _ if catalog.problem_count == 0 => bail!("the store is empty; add results with `ingest` first"),
            _ if self.features.len() > 0 => Ok(()),
            stored if stored.is_empty() => bail!(
                "the store has no features; add them with `ingest --features`, or use --method baseline"
            ),
            stored => {
                bail!("the query shares no feature with the store; give it some of {}", list_names(stored))
            }
        }
    }

    /// A query's values in the order of the frame's features.
    pub fn align(&self, offered: &[f64]) -> Vec<f64> {
        self.offered_at.iter().map(|&position| offered[position]).collect()
    }

    /// A problem's runs that pass the filter, or nothing where the problem does not.
    pub fn runs(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<Option<RunLog>> {
        let runs = record.runs(snapshot.tables(), id)?;
        Ok(if self.filter.is_empty() { Some(runs) } else { self.filter.apply(record, &record.facts(), runs) })
    }

    fn lacks_scores(&self, runs: &RunLog) -> bool {
        runs.rows.iter().enumerate().any(|(position, row)| {
            let score = self.goal.metric.map_or(row.runtime, |metric| Some(runs.score(position, metric)));
            row.notes().failure.is_none()
                && self.algorithms.column(row.algorithm).is_some()
                && score.is_none_or(f64::is_nan)
        })
    }

    pub fn has_filter(&self) -> bool {
        !self.filter.is_empty()
    }

    pub fn admits(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<bool> {
        Ok(self.filter.is_empty() || self.runs(snapshot, id, record)?.is_some())
    }

    pub fn known(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<Option<Known>> {
        let stored = (self.uses_stored_targets && record.has_runs)
            .then(|| snapshot.tables().get(TableId::Targets, &id.to_be_bytes()));
        let derived = match stored.transpose()?.flatten() {
            Some(derived) => derived,
            None => {
                let Some(runs) = self.runs(snapshot, id, record)? else { return Ok(None) };
                Derived::from_runs(&runs, &self.goal, &self.algorithms)
                    .map_err(|error| error.on_problem(&record.name))?
            }
        };
        let mut targets = Targets::new(&derived, &record.facts(), &self.goal, &self.algorithms);
        if derived.standings.iter().any(|standing| standing.failures > 0) {
            targets.unscored =
                self.runs(snapshot, id, record)?.is_some_and(|runs| self.lacks_scores(&runs.effective()));
        }
        let mut stretched = targets.ranks.clone();
        stretch(&mut stretched);
        Ok(Some(Known { name: record.name.clone(), targets, stretched, derived }))
    }
}
