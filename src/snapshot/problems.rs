//! A scope's problems in memory, in the order of their names.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use whichalgo_core::algorithm::Configuration;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::message::{Notice, notice};
use whichalgo_learn::neighbors::Searcher;
use whichalgo_learn::parameters::Configurations;
use whichalgo_learn::sparse::Sparse;
use whichalgo_learn::twins::{group_count, join_groups, twin_numbers};
use whichalgo_learn::voting::NeighborSet;
use whichalgo_learn::{
    Disagreement, LossModel, Relative, RuntimeModel, SizeColumns, TrainingSet, shortest_time,
};

use super::cache::{Cached, Key, get_or_race};
use super::reading::{gather, problem_ids, require_some, scale};
use super::{LabelCaveats, ResolvedScope, ScoredProblem, Snapshot};
use crate::store::ProblemRecord;

/// What evaluation needs to know of a problem, and a learner must not.
#[derive(Clone, Debug)]
pub(crate) struct ProblemDetails {
    pub name: String,
    pub fold: Option<u32>,
    pub feature_cost: Option<f64>,
    pub cutoff: Option<f64>,
    /// See [`ScoredProblem::reference_loss`].
    pub reference_loss: f64,
    /// What that loss was divided by.
    pub loss_unit: f64,
}

pub(crate) struct ProblemSet {
    pub training: TrainingSet,
    pub problems: Vec<ProblemDetails>,
    /// The share of runs that failed, by problem and algorithm.
    pub failures: Sparse<f32>,
    /// Whether some problems share a group. Twins always do.
    pub has_groups: bool,
    /// By row, a number that twins share.
    pub twins: Vec<u32>,
    /// By row, the number of the group that it was stored with, before twins joined any.
    pub stated_groups: Vec<u32>,
    /// How many problems have a feature value.
    pub featured_count: usize,
    /// It holds one problem in this many.
    pub sampling_step: usize,
    pub notices: Vec<Notice>,
    /// The values in the metric's unit, where those of the training set are relative.
    metric_values: Option<Sparse<f64>>,
    runtime_model: OnceLock<Option<RuntimeModel>>,
    loss_model: OnceLock<LossModel>,
    ranked: OnceLock<NeighborSet>,
    all: OnceLock<Searcher>,
    novelty_threshold: OnceLock<f64>,
}

impl Cached for ProblemSet {
    fn bytes(&self) -> usize {
        // The searchers that may be built later copy most of the training set.
        2 * self.training.bytes() + self.failures.bytes() + 2 * size_of_val(&*self.problems)
    }
}

/// At most about `most` of a scope's problems, evenly spread over the names.
pub(super) fn load(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    most: usize,
    control: &Control,
) -> Result<Arc<ProblemSet>> {
    let most = most.min(snapshot.problem_count()).max(1);
    let key = Key::Problems { scope: scope.key.clone(), most };
    snapshot.cache.values.get_or_make(key, || ProblemSet::read(snapshot, scope, most, control))
}

pub(super) fn sampling_notice(step: usize) -> Option<Notice> {
    (step > 1).then(|| notice!(Sampled, "training reads one problem in {step}, to bound its memory"))
}

fn configurations(snapshot: &Snapshot, scope: &ResolvedScope) -> Result<Option<Configurations>> {
    if snapshot.catalog().described.is_empty() {
        return Ok(None);
    }
    let stored = snapshot.tables().configurations()?;
    Ok(Configurations::new(&scope.algorithms.spread(stored, Configuration::default())))
}

impl ProblemSet {
    fn read(snapshot: &Snapshot, scope: &ResolvedScope, most: usize, control: &Control) -> Result<Self> {
        let candidates = if snapshot.problem_count() > most && scope.has_filter() {
            let if_admitted = |id, record| Ok(scope.admits(snapshot, id, &record)?.then_some(id));
            snapshot.batches(control, if_admitted)?.collect::<Result<Vec<_>>>()?.concat()
        } else {
            problem_ids(snapshot)?
        };
        let sampling_step = candidates.len().div_ceil(most).max(1);
        let ids = candidates.into_iter().step_by(sampling_step).collect();

        let mut rows = Rows::new(scope);
        let read = |id, record: &ProblemRecord| Row::read(snapshot, scope, id, record);
        let features = gather(snapshot, scope, ids, control, read, |row| rows.push(row))?;
        let count = features.row_count();
        require_some(count)?;
        let of_task = (count == scope.task_problem_count(snapshot)).then_some(&features);
        let twins = twin_numbers(&features);
        let has_cutoff = rows.details.iter().any(|problem| problem.cutoff.is_some());
        let has_negative = rows.values.cells().iter().any(|&value| value < 0.0);
        let training = TrainingSet {
            by_slowdown: scope.goal.is_slowdown(has_cutoff) && !has_negative,
            shortest_time: shortest_time(rows.values.cells()),
            scale: Arc::new(scale(snapshot, scope, of_task, control)?),
            features,
            categories: scope.features.categories.clone(),
            vectors: scope.features.vector_columns(),
            groups: join_groups(&rows.groups, &twins),
            values: rows.values,
            maximize: scope.goal.maximize,

            relative: scope.goal.is_relative().then(|| Relative { default: scope.default_algorithm() }),
            size_columns: SizeColumns::among(&scope.features.names),
            configurations: configurations(snapshot, scope)?.map(Arc::new),
            ranks: rows.ranks,
            labels: rows.labels,
            runtimes: rows.runtimes,
            stopped: rows.stopped,
            inapplicable: rows.inapplicable,
            disagreements: rows.disagreements,
        };
        let mut notices = rows.caveats.notices(&scope.goal);
        notices.extend(sampling_notice(sampling_step));
        Ok(Self {
            has_groups: group_count(&training.groups) < count,
            featured_count: (0..count).filter(|&row| training.has_features(row)).count(),
            training,
            problems: rows.details,
            failures: rows.failures,
            twins,
            stated_groups: rows.groups,
            sampling_step,
            notices,
            metric_values: rows.metric_values,
            runtime_model: OnceLock::new(),
            loss_model: OnceLock::new(),
            ranked: OnceLock::new(),
            all: OnceLock::new(),
            novelty_threshold: OnceLock::new(),
        })
    }

    /// The values in the metric's own unit, even where the objective is relative.
    pub fn metric_values(&self) -> &Sparse<f64> {
        self.metric_values.as_ref().unwrap_or(&self.training.values)
    }

    /// About one row in five. Its name decides, so every sample of a store agrees.
    pub fn held_out_rows(&self) -> Vec<usize> {
        (0..self.problems.len()).filter(|&row| self.is_held_out(row)).collect()
    }

    /// What the models of a scope learn from.
    pub fn training_for(&self, scope: &ResolvedScope) -> Cow<'_, TrainingSet> {
        if !scope.holds_some_out {
            return Cow::Borrowed(&self.training);
        }
        let rows: Vec<usize> = (0..self.problems.len()).filter(|&row| !self.is_held_out(row)).collect();
        Cow::Owned(self.training.subset(&rows))
    }

    fn is_held_out(&self, row: usize) -> bool {
        crc32fast::hash(self.problems[row].name.as_bytes()).is_multiple_of(5)
    }

    /// Nothing unless the problems are datasets.
    pub fn runtime_model(&self) -> Option<&RuntimeModel> {
        get_or_race(&self.runtime_model, || RuntimeModel::fit(&self.training)).as_ref()
    }

    /// For a relative objective, of the scope that these problems are from.
    pub fn loss_model(&self, scope: &ResolvedScope) -> &LossModel {
        get_or_race(&self.loss_model, || {
            let losses = self.metric_values().map(|_, _, value| scope.goal.loss(value));
            let references: Vec<f64> = self.problems.iter().map(|problem| problem.reference_loss).collect();
            let units: Vec<f64> = self.problems.iter().map(|problem| problem.loss_unit).collect();
            LossModel::fit(&self.training, &losses.map(|row, _, loss| loss / units[row]), &references)
        })
    }

    /// The problems that have labels, ready to be searched.
    pub fn neighbor_set(&self) -> &NeighborSet {
        get_or_race(&self.ranked, || NeighborSet::new(&self.training))
    }

    /// All problems, ready to be searched.
    pub fn searcher_of_all(&self) -> &Searcher {
        get_or_race(&self.all, || {
            Searcher::new(self.training.scale.apply_all(self.training.features.clone()))
        })
    }

    /// The distance within which nearly every problem has a neighbour from another group.
    pub fn novelty_threshold(&self) -> f64 {
        let neighbors = self.neighbor_set();
        let group = |member: usize| self.training.groups[neighbors.rows[member]].into();
        *get_or_race(&self.novelty_threshold, || neighbors.searcher.novelty_threshold(group))
    }
}

/// One problem as it is read.
struct Row {
    details: ProblemDetails,
    group: String,
    scored: ScoredProblem,
    unscored: UnscoredRuns,
    disagreements: Vec<Disagreement>,
}

impl Row {
    fn read(
        snapshot: &Snapshot,
        scope: &ResolvedScope,
        id: u32,
        record: &ProblemRecord,
    ) -> Result<Option<Self>> {
        let Some(scored) = scope.score(snapshot, id, record)? else { return Ok(None) };
        let facts = record.facts();
        let column = |id| scope.algorithms.column(id).map(|column| column as u32);
        let disagreements = facts.disagreements.iter().filter_map(|(&(first, second), &share)| {
            Some(Disagreement { algorithms: [column(first)?, column(second)?], share })
        });
        let details = ProblemDetails {
            name: record.name.clone(),
            fold: facts.fold,
            feature_cost: facts.feature_cost,
            cutoff: scored.derived.cutoff,
            reference_loss: scored.reference_loss(),
            loss_unit: scored.relative.as_ref().map_or(f64::NAN, |relative| relative.loss_unit),
        };
        let group = facts.group_of(record).into();
        let unscored = UnscoredRuns::read(snapshot, scope, id, record, &scored)?;
        Ok(Some(Self { details, group, scored, unscored, disagreements: disagreements.collect() }))
    }
}

/// The algorithms that have runs on a problem, but no value.
#[derive(Default)]
struct UnscoredRuns {
    /// The longest that a stopped run lasted.
    stopped: BTreeMap<usize, f64>,
    inapplicable: BTreeSet<usize>,
}

impl UnscoredRuns {
    fn read(
        snapshot: &Snapshot,
        scope: &ResolvedScope,
        id: u32,
        record: &ProblemRecord,
        scored: &ScoredProblem,
    ) -> Result<Self> {
        let goal = &scope.goal;
        let values = scored.outcomes().values;
        let mut runs = Self::default();
        if goal.stopped_statuses.is_empty() && goal.inapplicable_statuses.is_empty() || values.is_complete() {
            return Ok(runs);
        }
        let log = scope.runs(snapshot, id, record)?.unwrap_or_default();
        for run in &log.effective().rows {
            let algorithm =
                scope.algorithms.column(run.algorithm).filter(|&column| values.get(column).is_none());
            let (Some(algorithm), Some(status)) = (algorithm, run.notes().failure) else { continue };
            if goal.stopped_statuses.contains(&status) {
                let longest = runs.stopped.entry(algorithm).or_default();
                *longest = longest.max(run.runtime.unwrap_or(0.0));
            } else if goal.inapplicable_statuses.contains(&status) {
                runs.inapplicable.insert(algorithm);
            }
        }
        Ok(runs)
    }
}

/// The problems read so far, table by table.
struct Rows {
    details: Vec<ProblemDetails>,
    groups: Vec<u32>,
    group_numbers: HashMap<String, u32>,
    values: Sparse<f64>,
    metric_values: Option<Sparse<f64>>,
    ranks: Sparse<f64>,
    labels: Sparse<Option<bool>>,
    runtimes: Sparse<f64>,
    stopped: Sparse<f64>,
    inapplicable: Sparse<()>,
    failures: Sparse<f32>,
    disagreements: Vec<Vec<Disagreement>>,
    caveats: LabelCaveats,
}

impl Rows {
    fn new(scope: &ResolvedScope) -> Self {
        let algorithms = scope.algorithms.len();
        Self {
            details: Vec::new(),
            groups: Vec::new(),
            group_numbers: HashMap::default(),
            values: Sparse::new(algorithms),
            metric_values: scope.goal.is_relative().then(|| Sparse::new(algorithms)),
            ranks: Sparse::new(algorithms),
            labels: Sparse::new(algorithms),
            runtimes: Sparse::new(algorithms),
            stopped: Sparse::new(algorithms),
            inapplicable: Sparse::new(algorithms),
            failures: Sparse::new(algorithms),
            disagreements: Vec::new(),
            caveats: LabelCaveats::default(),
        }
    }

    fn push(&mut self, row: Row) {
        let targets = &row.scored.targets;
        let next_group = self.group_numbers.len() as u32;
        self.groups.push(*self.group_numbers.entry(row.group).or_insert(next_group));
        self.values.push(row.scored.outcomes().values);
        if let Some(metric_values) = &mut self.metric_values {
            metric_values.push(targets.values.as_row());
        }
        self.ranks.push(row.scored.stretched_ranks.as_row());
        self.labels.push(targets.labels.as_row());
        self.runtimes.push(targets.runtimes.as_row());
        self.failures.push(targets.failures.as_row());
        self.stopped.push_entries(row.unscored.stopped);
        self.inapplicable
            .push_entries(row.unscored.inapplicable.into_iter().map(|algorithm| (algorithm, ())));
        self.caveats.note(targets);
        self.disagreements.push(row.disagreements);
        self.details.push(row.details);
    }
}
