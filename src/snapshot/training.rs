//! Trains a model on a snapshot, holding no more of a large store than the method needs.

use std::sync::Arc;

use super::graph::Graph;
use super::view::sampling_notice;
use super::{Frame, Snapshot, Trained, View};
use crate::control::Control;
use crate::error::{Result, bail};
use crate::learn::baseline::Sums;
use crate::learn::voting::{AlgorithmDistances, Ballot, Electorate, NeighborModel, Voter};
use crate::learn::{Method, Model, Recipe};
use crate::matrix::Matrix;
use crate::message::Notice;
use crate::store::ProblemRecord;

/// What a training sample of a large store may take: 250,000 problems of 80 features and 20 algorithms.
const SAMPLE_BYTES: usize = 360_000_000;
const SMALLEST_SAMPLE: usize = 10_000;

fn sample_size(frame: &Frame) -> usize {
    let bytes_per_problem = 160 + 8 * frame.features.len() + 32 * frame.algorithms.len();
    (SAMPLE_BYTES / bytes_per_problem).max(SMALLEST_SAMPLE)
}

impl Snapshot {
    /// `start` is an earlier revision's model, which MLkNN brings up to date.
    pub(super) fn train(
        &self,
        frame: &Frame,
        recipe: &Recipe,
        start: Option<&Trained>,
        control: &Control,
    ) -> Result<Trained> {
        let method = recipe.method;
        let algorithms = frame.algorithms.len();
        let Some(k) = recipe.plain_k() else {
            return self.train_model(frame, recipe, control).map(Trained::Model);
        };
        let Some(live) = self.live(frame, control)? else {
            let view = self.view(frame, control)?;
            let electorate = view.electorate()?;
            require_ranked(method, electorate.rows.len())?;
            return electorate.fit(method, k, Some(&view.training), control).map(Trained::Voter);
        };
        let ballot = match method {
            _ if live.ranked_count <= k => {
                return Ok(Trained::Voter(self.neighbor_model(frame, method, k, control)?.voter));
            }
            Method::MlKnn => {
                // Only the stored index knows what was written since.
                let earlier = match start {
                    Some(Trained::Graph(graph)) if frame.fits_stored_index => Some(graph),
                    _ => None,
                };
                return Graph::update(earlier, k, self, frame, &live, control).map(Trained::Graph);
            }
            // The whole store's ranks are read only if some algorithm is unknown to all of a query's neighbours.
            Method::Knn => Ballot::MeanRank(Sums::new(algorithms)),
            Method::Cluster => Ballot::BestCluster(
                AlgorithmDistances::of_all(&self.training_view(frame, control)?.training).clusters(),
            ),
            Method::SingleLabel => Ballot::BestAlgorithm,
            Method::BinaryRelevance => Ballot::EachLabel(self.totals(frame, control)?.labels.clone()),
            _ => Ballot::LabelSet(self.totals(frame, control)?.labels.clone()),
        };
        Ok(Trained::Voter(Voter { k, algorithms, ballot }))
    }

    /// A model that needs no snapshot to answer.
    pub(crate) fn train_model(&self, frame: &Frame, recipe: &Recipe, control: &Control) -> Result<Model> {
        match (self.catalog().index_revision, recipe.method, recipe.plain_k()) {
            (Some(_), Method::Baseline, _) => {
                Ok(Model::from_baseline((*self.totals(frame, control)?).clone()))
            }
            (Some(_), method, Some(k)) => {
                self.neighbor_model(frame, method, k, control).map(Model::from_neighbors)
            }
            _ => {
                let view = self.training_view(frame, control)?;
                require_ranked(recipe.method, view.training.ranked_rows().len())?;
                Model::fit(recipe, &view.training, control)
            }
        }
    }

    /// Reads the voters straight into the model, so that their features are held only once.
    fn neighbor_model(
        &self,
        frame: &Frame,
        method: Method,
        k: usize,
        control: &Control,
    ) -> Result<NeighborModel> {
        let scale = self.scale(frame, None, control)?;
        let mut ranks = Vec::new();
        let mut labels = Vec::new();
        let read = |id, record: &ProblemRecord| {
            Ok(frame.known(self, id, record)?.filter(|known| known.targets.is_ranked()))
        };
        let features = self.gather(frame, self.problem_ids()?, control, read, |known| {
            ranks.extend(known.stretched);
            labels.extend(known.targets.labels);
        })?;
        let count = features.row_count();
        let width = frame.algorithms.len();
        require_ranked(method, count)?;
        let electorate = Electorate::of(
            scale,
            features,
            Matrix::new(count, width, ranks),
            Matrix::new(count, width, labels),
        );
        let sample = (method == Method::Cluster).then(|| self.training_view(frame, control)).transpose()?;
        let voter = electorate.fit(method, k, sample.as_ref().map(|view| &view.training), control)?;
        Ok(NeighborModel { electorate, voter })
    }

    /// All of a frame, or an even sample where that would take too much memory.
    pub(crate) fn training_view(&self, frame: &Frame, control: &Control) -> Result<Arc<View>> {
        self.sampled_view(frame, sample_size(frame), control)
    }

    /// Says so if the recipe learns from a sample.
    pub(crate) fn sampling_notice(
        &self,
        frame: &Frame,
        recipe: &Recipe,
        control: &Control,
    ) -> Result<Option<Notice>> {
        let reads_all = recipe.method == Method::Baseline
            || recipe.plain_k().is_some() && recipe.method != Method::Cluster;
        if reads_all || self.problem_count() <= sample_size(frame) {
            return Ok(None);
        }
        let own = frame.has_filter().then(|| self.live(frame, control)).transpose()?.flatten();
        Ok(sampling_notice(
            own.map_or(self.problem_count(), |live| live.problem_count).div_ceil(sample_size(frame)),
        ))
    }
}

fn require_ranked(method: Method, ranked: usize) -> Result<()> {
    if ranked == 0 && !matches!(method, Method::Auto | Method::Baseline | Method::Next) {
        bail!(
            "no stored problem has results of two or more algorithms, which {method} needs; add some, or use --method auto"
        );
    }
    Ok(())
}
