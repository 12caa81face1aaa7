//! Trains a model on a snapshot, holding no more of a large store than the method needs.

use std::cell::Cell;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::matrix::Matrix;
use whichalgo_core::message::{message, setting};
use whichalgo_learn::sparse::Sparse;
use whichalgo_learn::voting::{
    LabelCounts, NeighborModel, NeighborSet, VoteSource, Voter, algorithm_distances,
};
use whichalgo_learn::{Baseline, HeadToHead, Method, Model, ModelSpec};

use super::graph::NeighborGraph;
use super::index::has_features;
use super::reading::{gather, problem_ids, scale, totals};
use super::{Predictor, ProblemSet, ResolvedScope, SearchIndex, Snapshot, Trained, models};
use crate::store::ProblemRecord;

/// What a training sample of a large store may take: 250,000 problems of 80 features and 20 algorithms.
const SAMPLE_BYTES: usize = 360_000_000;
const SMALLEST_SAMPLE: usize = 10_000;

/// All of a scope's problems, or an even sample where they would take too much memory.
pub(crate) fn training_sample(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    control: &Control,
) -> Result<Arc<ProblemSet>> {
    let mut results_per_problem = scope.algorithms.len();
    if snapshot.catalog().given_count == 0 {
        results_per_problem =
            results_per_problem.min(snapshot.run_count().div_ceil(snapshot.problem_count().max(1)));
    }
    let bytes_per_problem = 160 + 8 * scope.features.len() + 32 * results_per_problem;
    snapshot.sample_of_problems(scope, (SAMPLE_BYTES / bytes_per_problem).max(SMALLEST_SAMPLE), control)
}

/// `earlier_graph` is from an earlier revision, and is brought up to date if the method needs one.
pub(super) fn train(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
    earlier_graph: Option<&NeighborGraph>,
    control: &Control,
) -> Result<Trained> {
    let trainer = Trainer { snapshot, scope, spec, control, sampling_step: Cell::new(1) };
    let predictor = match spec.plain_k() {
        Some(k) => trainer.voter(k, earlier_graph)?,
        None => Predictor::Model(trainer.model()?),
    };
    trainer.finish(predictor)
}

/// As [`train`], but always a model that needs no snapshot to answer.
pub(crate) fn train_standalone(
    snapshot: &Snapshot,
    scope: &ResolvedScope,
    spec: &ModelSpec,
    control: &Control,
) -> Result<Trained> {
    let trainer = Trainer { snapshot, scope, spec, control, sampling_step: Cell::new(1) };
    let predictor = Predictor::Model(trainer.model()?);
    trainer.finish(predictor)
}

struct Trainer<'a> {
    snapshot: &'a Snapshot,
    scope: &'a ResolvedScope,
    spec: &'a ModelSpec,
    control: &'a Control,
    /// That of the training sample, once it has been read.
    sampling_step: Cell<usize>,
}

impl Trainer<'_> {
    fn finish(&self, predictor: Predictor) -> Result<Trained> {
        let applicability = models::applicability(self.snapshot, self.scope, self.control)?;
        Ok(Trained { predictor, applicability, sampling_step: self.sampling_step.get() })
    }

    fn model(&self) -> Result<Model> {
        let is_large = self.snapshot.catalog().index_revision.is_some();
        if is_large && self.spec.method == Method::Baseline {
            return self.streamed_baseline().map(Model::from);
        }
        if is_large && self.spec.plain_k().is_some() {
            return self.streamed_neighbor_model().map(Model::from);
        }
        let sample = self.sample()?;
        self.require_ranked(sample.training.voting_rows().len())?;
        Model::fit(self.spec, &sample.training_for(self.scope), self.control)
    }

    fn voter(&self, k: usize, earlier_graph: Option<&NeighborGraph>) -> Result<Predictor> {
        let Some(index) = self.snapshot.search_index(self.scope, self.control)? else {
            let problems = self.snapshot.problems(self.scope, self.control)?;
            let neighbors = problems.neighbor_set();
            self.require_ranked(neighbors.rows.len())?;
            let voter = neighbors.fit(self.spec, &problems.training, self.control)?;
            return Ok(Predictor::Voter { voter, graph: None });
        };
        if index.ranked_count <= k {
            return Ok(Predictor::Voter { voter: self.streamed_neighbor_model()?.voter, graph: None });
        }
        // Only the stored index knows what was written since.
        let earlier_graph = earlier_graph.filter(|_| self.scope.fits_stored_index);
        let mut source = IndexedSource { trainer: self, index: &index, earlier_graph, graph: None };
        let voter = Voter::fit(self.spec.method, k, &mut source)?;
        Ok(Predictor::Voter { voter, graph: source.graph })
    }

    fn streamed_baseline(&self) -> Result<Baseline> {
        if self.scope.goal.is_slowdown(false) {
            // Only the problems themselves tell whether they have a cutoff.
            let glance = self.snapshot.sample_of_problems(self.scope, SMALLEST_SAMPLE, self.control)?;
            if glance.training.by_slowdown {
                return Ok(Baseline::of(&self.sample()?.training));
            }
        }
        let totals = totals(self.snapshot, self.scope, self.control)?;
        let sample = totals.has_missing_runs().then(|| self.sample()).transpose()?;
        let head_to_head_winner = || HeadToHead::new(&sample.as_ref()?.training).single_best();
        Ok(Baseline::from_totals(&totals, self.scope.goal.cost_sign(), head_to_head_winner))
    }

    /// Reads the ranked problems straight into the model, so that their features are held only once.
    fn streamed_neighbor_model(&self) -> Result<NeighborModel> {
        let Self { snapshot, scope, control, .. } = *self;
        let scale = scale(snapshot, scope, None, control)?;
        let mut ranks = Sparse::new(scope.algorithms.len());
        let mut labels = Sparse::new(scope.algorithms.len());
        let if_ranked = |id, record: &ProblemRecord| {
            let has_features = has_features(record, &scope.features);
            Ok(scope
                .score(snapshot, id, record)?
                .filter(|problem| has_features && problem.targets.is_ranked()))
        };
        let features = gather(snapshot, scope, problem_ids(snapshot)?, control, if_ranked, |problem| {
            ranks.push(problem.outcomes().ranks);
            labels.push(problem.outcomes().labels);
        })?;
        self.require_ranked(features.row_count())?;
        let neighbors = NeighborSet::from_parts(scale, features, ranks, labels);
        let voter = neighbors.fit_with(self.spec, &|| self.algorithm_distances(), control)?;
        Ok(NeighborModel { neighbors, voter })
    }

    fn sample(&self) -> Result<Arc<ProblemSet>> {
        let sample = training_sample(self.snapshot, self.scope, self.control)?;
        self.sampling_step.set(sample.sampling_step);
        Ok(sample)
    }

    fn algorithm_distances(&self) -> Result<Matrix> {
        let sample = self.sample()?;
        algorithm_distances(&sample.training, &Vec::from_iter(0..sample.problems.len()), self.control)
    }

    fn require_ranked(&self, ranked: usize) -> Result<()> {
        let method = self.spec.method;
        if ranked == 0 && !method.capabilities().learns_from_lone_runs {
            bail!([Method: method], message!["no stored problem has results of two or more algorithms and features, which {method} needs; add \
             some, or use ", setting("method").to(Method::Auto)]);
        }
        Ok(())
    }
}

/// A large store as the source that a voting rule is trained from.
struct IndexedSource<'a> {
    trainer: &'a Trainer<'a>,
    index: &'a SearchIndex,
    earlier_graph: Option<&'a NeighborGraph>,
    /// Made if the rule asks for label counts.
    graph: Option<NeighborGraph>,
}

impl VoteSource for IndexedSource<'_> {
    fn algorithm_count(&self) -> usize {
        self.trainer.scope.algorithms.len()
    }

    fn label_counts(&mut self, k: usize) -> Result<LabelCounts> {
        let Trainer { snapshot, scope, control, .. } = *self.trainer;
        let graph = NeighborGraph::update(self.earlier_graph, k, snapshot, scope, self.index, control)?;
        Ok(self.graph.insert(graph).counts.clone())
    }

    fn algorithm_distances(&mut self) -> Result<Matrix> {
        self.trainer.algorithm_distances()
    }
}
