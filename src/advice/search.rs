//! Finds the stored problems nearest to each query, in memory or through a large store's index.

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, list_names};
use whichalgo_core::message::{Field, Notice, message, notice, setting};
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::Outcomes;
use whichalgo_learn::neighbors::{Hit, Scale};

use super::Answer;
use crate::queries::Queries;
use crate::snapshot::{
    IndexHit, LabelCaveats, ProblemSet, ResolvedScope, ScoredProblem, SearchIndex, Snapshot,
};

const QUERIES_AT_ONCE: usize = 4096;
/// In a small store the search is the lesser cost, so each thread takes a few queries through every step.
const QUERIES_PER_THREAD: usize = 64;

/// Which problems may be neighbours, and what is read of them. One without any feature value never is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NeighborKind {
    /// Those with labels, or all where there is none.
    Voters,
    AllWithOutcomes,
    AllByName,
}

/// A stored problem near a query.
pub(super) struct StoredNeighbor<'a> {
    pub distance: f64,
    data: NeighborData<'a>,
}

enum NeighborData<'a> {
    InMemory { problems: &'a ProblemSet, row: usize },
    Read(Box<ScoredProblem>),
    NameAlone(String),
}

impl StoredNeighbor<'_> {
    pub fn name(&self) -> &str {
        match &self.data {
            NeighborData::InMemory { problems, row } => &problems.problems[*row].name,
            NeighborData::Read(problem) => &problem.name,
            NeighborData::NameAlone(name) => name,
        }
    }

    pub fn outcomes(&self) -> Outcomes<'_> {
        match &self.data {
            NeighborData::InMemory { problems, row } => problems.training.outcomes(*row),
            NeighborData::Read(problem) => problem.outcomes(),
            NeighborData::NameAlone(_) => Outcomes::unknown(),
        }
    }

    /// An algorithm's value in the metric's own unit, even where the objective is relative.
    pub fn metric_value(&self, algorithm: usize) -> f64 {
        match &self.data {
            NeighborData::InMemory { problems, row } => problems.metric_values().row(*row)[algorithm],
            NeighborData::Read(problem) => problem.targets.values[algorithm],
            NeighborData::NameAlone(_) => f64::NAN,
        }
    }

    /// See [`ScoredProblem::reference_loss`].
    pub fn reference_loss(&self) -> f64 {
        match &self.data {
            NeighborData::InMemory { problems, row } => problems.problems[*row].reference_loss,
            NeighborData::Read(problem) => problem.reference_loss(),
            NeighborData::NameAlone(_) => f64::NAN,
        }
    }
}

/// One new problem, ready to be answered.
pub(super) struct Query<'a> {
    pub name: &'a str,
    /// In the order of the scope's features.
    pub features: &'a [f64],
    /// Nearest first.
    pub neighbors: &'a [StoredNeighbor<'a>],
    pub is_unfamiliar: bool,
    /// What predicting a constant scores, where the problem is a dataset.
    pub constant_score: Option<f64>,
}

enum Source {
    InMemory(Arc<ProblemSet>),
    Indexed(Arc<SearchIndex>),
}

pub(super) struct NeighborSearch<'a> {
    snapshot: &'a Snapshot,
    scope: &'a ResolvedScope,
    kind: NeighborKind,
    control: &'a Control,
    /// `None` in a scope without features, where no problem has neighbours.
    source: Option<Source>,
}

impl<'a> NeighborSearch<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        scope: &'a ResolvedScope,
        kind: NeighborKind,
        control: &'a Control,
    ) -> Result<Self> {
        let source = if scope.features.len() == 0 {
            None
        } else if let Some(index) = snapshot.search_index(scope, control)? {
            Some(Source::Indexed(index))
        } else {
            Some(Source::InMemory(snapshot.problems(scope, control)?))
        };
        Ok(Self { snapshot, scope, kind, control, source })
    }

    /// How many problems can be found.
    pub fn problem_count(&self) -> usize {
        match &self.source {
            Some(Source::InMemory(problems)) => problems.featured_count,
            Some(Source::Indexed(index)) => index.problem_count,
            None => 0,
        }
    }

    /// How many problems can vote.
    pub fn ranked_count(&self) -> usize {
        match &self.source {
            Some(Source::InMemory(problems)) => problems.neighbor_set().rows.len(),
            Some(Source::Indexed(index)) => index.ranked_count,
            None => 0,
        }
    }

    /// What is known about the stored problems' labels without reading more of them.
    pub fn label_notices(&self) -> Vec<Notice> {
        let catalog = self.snapshot.catalog();
        match &self.source {
            Some(Source::InMemory(problems)) => problems.notices.clone(),
            _ if catalog.given_count > 0 && catalog.run_count > 0 => {
                vec![LabelCaveats::overridden_notice("")]
            }
            _ => Vec::new(),
        }
    }

    /// Finds each query's k neighbours, has `answer` answer it, and adds any reason to distrust the neighbours.
    pub fn answer_each(
        &self,
        queries: &Queries,
        k: usize,
        notices: &mut Vec<Notice>,
        answer: impl Fn(&Query<'_>) -> Result<Answer> + Sync,
    ) -> Result<Vec<Answer>> {
        let novelty_threshold = self.source.as_ref().map_or(f64::NAN, Source::novelty_threshold);
        let is_in_memory = matches!(self.source, Some(Source::InMemory(_)));
        let per_thread = if is_in_memory { QUERIES_PER_THREAD } else { QUERIES_AT_ONCE };
        let stage = self.control.stage("answering", queries.problems.len());
        let mut answered = Vec::with_capacity(queries.problems.len());
        for batch in Vec::from_iter(0..queries.problems.len()).chunks(QUERIES_AT_ONCE) {
            let answer_rows = |rows| self.answer_rows(queries, rows, k, novelty_threshold, &answer);
            let parts: Vec<_> = batch.chunks(per_thread).try_par_map(1, answer_rows)?;
            answered.extend(parts.into_iter().flatten());
            stage.advance(batch.len())?;
        }
        notices.extend(self.reliability_notices(&answered));
        Ok(answered)
    }

    fn answer_rows(
        &self,
        queries: &Queries,
        rows: &[usize],
        k: usize,
        novelty_threshold: f64,
        answer: &(dyn Fn(&Query<'_>) -> Result<Answer> + Sync),
    ) -> Result<Vec<Answer>> {
        let features: Vec<Vec<f64>> =
            rows.iter().map(|&row| self.scope.encode(queries, row)).collect::<Result<_>>()?;
        let found = self.nearest_each(&features, k.min(self.problem_count()))?;
        let constant_score = queries.constant_score(&self.scope.goal.name);
        let answer_one = |position: usize| {
            let neighbors = &found[position];
            let is_unfamiliar = neighbors.first().is_some_and(|nearest| nearest.distance > novelty_threshold);
            let name = &queries.problems[rows[position]];
            let features = &features[position];
            answer(&Query { name, features, neighbors, is_unfamiliar, constant_score })
        };
        (0..rows.len()).try_par_map(8, answer_one)
    }

    fn nearest_each(&self, features: &[Vec<f64>], k: usize) -> Result<Vec<Vec<StoredNeighbor<'_>>>> {
        let Some(source) = &self.source else { return Ok(features.iter().map(|_| Vec::new()).collect()) };
        let scaled: Vec<Vec<f64>> = features.iter().map(|row| source.scale().apply(row)).collect();
        let points: Vec<&[f64]> = scaled.iter().map(Vec::as_slice).collect();
        let only_ranked = self.kind == NeighborKind::Voters && self.ranked_count() > 0;
        match source {
            Source::InMemory(problems) => Ok(nearest_in_memory(problems, &points, k, only_ranked)),
            Source::Indexed(index) => {
                let skip =
                    |_, id: u32| index.lacks_features(id) || (only_ranked && !index.ranked[id as usize]);
                let found = index.nearest_each(self.snapshot, &points, k, skip)?;
                let read_all = |hits: Vec<IndexHit>| hits.into_iter().map(|hit| self.read(hit)).collect();
                found.into_iter().try_par_map(8, read_all)
            }
        }
    }

    fn read(&self, IndexHit { id, distance, record }: IndexHit) -> Result<StoredNeighbor<'_>> {
        let scored = match self.kind {
            NeighborKind::AllByName => None,
            NeighborKind::Voters | NeighborKind::AllWithOutcomes => {
                self.scope.score(self.snapshot, id, &record)?
            }
        };
        let data =
            scored.map_or(NeighborData::NameAlone(record.name), |scored| NeighborData::Read(scored.into()));
        Ok(StoredNeighbor { distance, data })
    }

    fn reliability_notices(&self, answers: &[Answer]) -> Vec<Notice> {
        let mut notices = Vec::new();
        let unfamiliar: Vec<&str> =
            answers.iter().filter(|answer| answer.unfamiliar).map(|answer| answer.problem.as_str()).collect();
        if !unfamiliar.is_empty() {
            let verb = if unfamiliar.len() == 1 { "is" } else { "are" };
            let notice = notice!(
                Unfamiliar,
                "{} {verb} unlike anything in the store, so treat the answer as a guess",
                list_names(&unfamiliar)
            );
            notices.push(notice.about_each(Field::Problem, unfamiliar));
        }
        if self.source.as_ref().is_some_and(|source| source.scale().ignores_all()) {
            notices.push(notice!(
                MissingFeatures,
                message![
                    "none of the query's features varies in the store, so the neighbours are just the \
             first by name; give other features, or use ",
                    setting("method").to("baseline")
                ]
            ));
        }
        notices
    }
}

impl Source {
    /// The 95th percentile of the distance to a nearest neighbour. A query beyond it is unfamiliar.
    fn novelty_threshold(&self) -> f64 {
        match self {
            Self::InMemory(problems) => problems.novelty_threshold(),
            Self::Indexed(index) => index.base.head.novelty_threshold,
        }
    }

    fn scale(&self) -> &Scale {
        match self {
            Self::InMemory(problems) => &problems.training.scale,
            Self::Indexed(index) => &index.base.head.scale,
        }
    }
}

fn nearest_in_memory<'a>(
    problems: &'a ProblemSet,
    points: &[&[f64]],
    k: usize,
    only_ranked: bool,
) -> Vec<Vec<StoredNeighbor<'a>>> {
    let ranked = problems.neighbor_set();
    let searches_ranked = only_ranked || ranked.rows.len() == problems.problems.len();
    let searcher = if searches_ranked { &ranked.searcher } else { problems.searcher_of_all() };
    let neighbor = |hit: &Hit| {
        let row = if searches_ranked { ranked.rows[hit.row as usize] } else { hit.row as usize };
        StoredNeighbor { distance: hit.distance, data: NeighborData::InMemory { problems, row } }
    };
    let found = searcher
        .nearest_each(points, k, |_, row| !searches_ranked && !problems.training.has_features(row as usize));
    found.iter().map(|hits| hits.iter().map(neighbor).collect()).collect()
}
