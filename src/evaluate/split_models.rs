//! Trains every model of an experiment on one split's training part, by the code that answers users.

use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_learn::neighbors::{Scale, Scaling};
use whichalgo_learn::next::{PlanQuery, Planner};
use whichalgo_learn::{Eligible, Method, Model, Prediction, Totals, TrainingSet, vote_all};

use super::leave_out::{LeaveOutSearch, LeaveOutVoter};
use super::measures::MOST_TRIALS;
use super::schedules::ScheduleData;
use super::score::Answer;
use super::splits::Split;
use super::strategy::{Contestant, Strategy};
use super::sums::{HeldOutProblem, MeasureSums};
use crate::schedule::Scheduler;

/// Up to this many problems times algorithms, the voting methods answer a split at once, and share one search.
/// Beyond it, each prediction is scored and dropped before the next.
const CELLS_PREDICTED_AT_ONCE: usize = 500_000;

/// One split, and what is known of its training part without copying that.
pub(super) struct SplitContext<'a> {
    pub all: &'a TrainingSet,
    pub split: &'a Split,
    /// The rows to answer for.
    pub rows: &'a [usize],
    pub totals: &'a Totals,
    pub baseline: &'a Prediction,
    pub search: Option<&'a LeaveOutSearch<'a>>,
    pub schedule_data: Option<&'a ScheduleData<'a>>,
    /// The scale to fit on the training part, unless that of the whole store stays.
    pub rescale: Option<Scaling>,
}

enum Trained<'a> {
    Baseline,
    LeaveOut(LeaveOutVoter<'a>),
    /// One prediction for each row of the context.
    Predicted(Vec<Prediction>),
    Model(Model),
    Planner(Box<Planner>),
    Scheduler(Scheduler, &'a ScheduleData<'a>),
}

/// A model's answer for one held-out problem, and its measures.
pub(super) struct ScoredAnswer {
    pub sums: MeasureSums,
    pub answer: Option<Answer>,
}

pub(super) struct SplitModels<'a> {
    context: &'a SplitContext<'a>,
    specs: &'a [Contestant],
    /// One for each specification.
    trained: Vec<Trained<'a>>,
}

/// Whether a model needs a copy of the training part.
pub(super) fn is_retrained(spec: &Contestant, search: Option<&LeaveOutSearch<'_>>) -> bool {
    spec.method != Method::Baseline && (search.is_none() || spec.plain_k().is_none())
}

impl SplitContext<'_> {
    fn training_part(&self) -> TrainingSet {
        let mut part = self.all.subset(&self.split.training_rows(self.all.problem_count()));
        if let Some(scaling) = self.rescale {
            part.scale =
                Arc::new(Scale::fit_with_vectors(scaling, &part.features, &part.categories, &part.vectors));
        }
        part
    }
}

impl<'a> SplitModels<'a> {
    /// Where a method only ranks, `specs` must include [`Contestant::for_set_size`].
    pub fn train(context: &'a SplitContext<'a>, specs: &'a [Contestant], control: &Control) -> Result<Self> {
        let retrained: Vec<Contestant> =
            specs.iter().copied().filter(|spec| is_retrained(spec, context.search)).collect();
        let mut retrained = retrain(context, &retrained, control)?.into_iter();
        let mut trained = Vec::new();
        for spec in specs {
            trained.extend(match (context.search, spec.model(), spec.plain_k()) {
                _ if is_retrained(spec, context.search) => retrained.next(),
                (Some(search), Some(model), Some(k)) => {
                    Some(Trained::LeaveOut(search.voter(model.method, k, context.split)?))
                }
                _ => Some(Trained::Baseline),
            });
        }
        Ok(Self { context, specs, trained })
    }

    /// The answers of the first `count` models for the row at this position of the context.
    pub fn answer<'p>(
        &self,
        position: usize,
        count: usize,
        eligible: &Eligible,
        problem_for: impl Fn(Strategy) -> HeldOutProblem<'p>,
    ) -> Result<Vec<ScoredAnswer>> {
        let predict = |trained| Some(self.predict(trained, position)?.limited_to(eligible));
        let predictions: Vec<Option<Prediction>> = self.trained.iter().map(predict).collect();
        let sizing = self.specs.iter().position(|spec| *spec == Contestant::for_set_size());
        let set_size = sizing.and_then(|at| predictions[at].as_ref()).map_or(1, Prediction::set_size);
        let mut answers = Vec::with_capacity(count);
        for (at, prediction) in predictions.into_iter().enumerate().take(count) {
            let problem = problem_for(self.specs[at].method);
            answers.extend(match &self.trained[at] {
                Trained::Planner(planner) => Some(self.replay_trials(planner, position, eligible, &problem)),
                Trained::Scheduler(scheduler, data) => Some(data.answer(
                    scheduler,
                    self.context.rows[position],
                    self.features(position),
                    &problem,
                )?),
                _ => prediction.map(|prediction| score(prediction, set_size, &problem)),
            });
        }
        Ok(answers)
    }

    fn features(&self, position: usize) -> &[f64] {
        self.context.all.features.row(self.context.rows[position])
    }

    /// Nothing for a method that makes plans.
    fn predict(&self, trained: &Trained<'_>, position: usize) -> Option<Prediction> {
        match trained {
            Trained::Baseline => Some(self.context.baseline.clone()),
            Trained::LeaveOut(voter) => Some(voter.predict(self.context.rows[position], self.context.totals)),
            Trained::Predicted(predictions) => Some(predictions[position].clone()),
            Trained::Model(model) => Some(model.predict(self.features(position))),
            Trained::Planner(_) | Trained::Scheduler(..) => None,
        }
    }

    /// Plays `next`: each trial is chosen knowing the results of those before it.
    fn replay_trials(
        &self,
        planner: &Planner,
        position: usize,
        eligible: &Eligible,
        problem: &HeldOutProblem<'_>,
    ) -> ScoredAnswer {
        let features = Some(self.features(position)).filter(|features| !features.is_empty());
        let query = PlanQuery { features, eligible, known: &[] };
        let order = planner.replay(query, problem.values, problem.failures, MOST_TRIALS);
        let mut steps = vec![f64::NAN; self.context.all.algorithm_count()];
        for (step, &algorithm) in order.iter().enumerate() {
            steps[algorithm] = step as f64;
        }
        let mut prediction = Prediction::lowest_first(steps);
        prediction.recommend_top(order.len());
        ScoredAnswer {
            sums: MeasureSums::of_trials(prediction.pick, &order, problem),
            answer: Some(Answer::Prediction(prediction)),
        }
    }
}

fn score(mut prediction: Prediction, set_size: usize, problem: &HeldOutProblem<'_>) -> ScoredAnswer {
    if prediction.recommended.is_none() {
        prediction.recommend_top(set_size);
    }
    ScoredAnswer {
        sums: MeasureSums::of_prediction(&prediction, problem),
        answer: Some(Answer::Prediction(prediction)),
    }
}

/// One for each specification.
fn retrain<'a>(
    context: &SplitContext<'a>,
    specs: &[Contestant],
    control: &Control,
) -> Result<Vec<Trained<'a>>> {
    if specs.is_empty() {
        return Ok(Vec::new());
    }
    let part = context.training_part();
    let is_small = context.rows.len() * part.algorithm_count() <= CELLS_PREDICTED_AT_ONCE;
    let models = specs.iter().filter_map(Contestant::model);
    let (voters, others): (Vec<_>, Vec<_>) =
        models.partition(|model| is_small && model.method.votes_by_neighbors());
    let features: Vec<&[f64]> = context.rows.iter().map(|&row| context.all.features.row(row)).collect();
    let mut votes = vote_all(&voters, &part, &features, control)?.into_iter();
    let mut models = Model::fit_each(&others, &part, control)?.into_iter();
    let mut trained = Vec::new();
    for spec in specs {
        trained.extend(match (spec.model(), context.schedule_data) {
            (Some(model), _) if voters.contains(&model) => votes.next().map(Trained::Predicted),
            (Some(_), _) => models.next().map(Trained::Model),
            (None, Some(data)) if spec.method == Strategy::Schedule => {
                let rows = context.split.training_rows(context.all.problem_count());
                Some(Trained::Scheduler(Scheduler::fit(&data.timings, &rows, &spec.settings, control)?, data))
            }
            (None, _) => Some(Trained::Planner(Box::new(Planner::fit(&part, &spec.settings, control)?))),
        });
    }
    Ok(trained)
}
