//! Trains and scores every model on every split.

use std::sync::Arc;

use rayon::prelude::*;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::parallel::Parallel;
use whichalgo_learn::{Applicability, Baseline, HeadToHead, Method, Totals};

use super::applicability::HeldOutApplicability;
use super::leave_out::LeaveOutSearch;
use super::sample::Sample;
use super::schedules::ScheduleData;
use super::score::{HeldOutAnswer, Score};
use super::scored_rows::ScoredRows;
use super::split_models::{ScoredAnswer, SplitContext, SplitModels, is_retrained};
use super::splits::{Protocol, Split};
use super::stopped::CompletedOutcomes;
use super::strategy::{Contestant, Strategy};
use super::sums::{HeldOutProblem, MeasureSums};
use super::training_totals::{TrainingTotals, splits_per_block};
use super::{Experiment, charges};
use crate::snapshot::{ProblemSet, ResolvedScope};

/// Above this many cells, training parts are copied one at a time.
const CELLS_TO_COPY_FREELY: usize = 2_000_000;
/// Fewer problems than this are not worth another thread.
const PROBLEMS_PER_TASK: usize = 32;

pub(super) struct CrossValidation<'a> {
    pub scope: &'a ResolvedScope,
    pub problems: &'a ProblemSet,
    pub experiment: &'a Experiment,
    pub protocol: Protocol,
    /// Whether the metric is a time.
    pub is_time: bool,
    /// In the order of their numbers.
    pub splits: &'a [Split],
    pub scored_rows: &'a ScoredRows,
    /// The baseline comes first.
    pub specs: &'a [Contestant],
    /// Where schedules are evaluated.
    pub schedule_data: Option<ScheduleData<'a>>,
    /// Where runs were stopped.
    pub completed: Option<CompletedOutcomes>,
    pub control: &'a Control,
}

/// What all splits share.
struct Shared<'a> {
    /// Those that are scored, and then the one that sizes sets, if only that needs it.
    specs: Vec<Contestant>,
    search: Option<LeaveOutSearch<'a>>,
    head_to_head: HeadToHead<'a>,
    applicability: HeldOutApplicability,
}

/// A held-out problem, with each model's answer.
struct ScoredRow {
    row: usize,
    answers: Vec<ScoredAnswer>,
}

/// What one model has scored so far.
#[derive(Clone, Default)]
struct Collected {
    by_problem: Vec<MeasureSums>,
    by_split: Vec<MeasureSums>,
    answers: Vec<HeldOutAnswer>,
}

impl<'a> CrossValidation<'a> {
    /// One score for each specification.
    pub fn run(&self) -> Result<Vec<Score>> {
        let training = &self.problems.training;
        let shared = self.prepare()?;
        let retrains = shared.specs.iter().any(|spec| is_retrained(spec, shared.search.as_ref()));
        let is_large = training.features.cells().len() + training.values.cells().len() > CELLS_TO_COPY_FREELY;
        let at_once = if retrains && is_large { 1 } else { splits_per_block(training) };
        let splits_per_task = if retrains { 1 } else { PROBLEMS_PER_TASK };

        let stage = self.control.stage("holding out", self.splits.len());
        let training_totals = TrainingTotals::new(training, self.splits, self.protocol.leaves_one_out());
        let by_problem = vec![MeasureSums::default(); training.problem_count()];
        let mut collected = vec![Collected { by_problem, ..Collected::default() }; self.specs.len()];
        for (number, block) in self.splits.chunks(splits_per_block(training)).enumerate() {
            let totals = training_totals.of_block(number, block);
            for (splits, totals) in block.chunks(at_once).zip(totals.chunks(at_once)) {
                let work = splits.par_iter().zip(totals).with_max_len(splits_per_task);
                let scored = work.map(|(split, totals)| {
                    let rows = self.score_split(&shared, split, totals)?;
                    stage.advance(1).map(|()| rows)
                });
                for (split, rows) in splits.iter().zip(scored.collect::<Result<Vec<_>>>()?) {
                    self.collect(&mut collected, split, rows);
                }
            }
        }
        Ok(self.scores(collected))
    }

    fn prepare(&self) -> Result<Shared<'a>> {
        let training = &self.problems.training;
        let mut specs = self.specs.to_vec();
        if specs.iter().any(|spec| spec.method.only_ranks()) && !specs.contains(&Contestant::for_set_size()) {
            specs.push(Contestant::for_set_size());
        }
        let mut search = None;
        if self.protocol.leaves_one_out() && specs.iter().any(|spec| spec.plain_k().is_some()) {
            search = LeaveOutSearch::new(
                training,
                self.problems.neighbor_set(),
                self.splits,
                self.scored_rows,
                &Vec::from_iter(specs.iter().filter_map(Contestant::model)),
                self.control,
            )?;
        }
        let leaves_one_out = self.protocol.leaves_one_out();
        let applicability = HeldOutApplicability::fit(training, self.splits, leaves_one_out, self.control)?;
        Ok(Shared { specs, search, head_to_head: HeadToHead::new(training), applicability })
    }

    fn score_split(&self, shared: &Shared<'_>, split: &Split, totals: &Totals) -> Result<Vec<ScoredRow>> {
        let all = &self.problems.training;
        let rows: Vec<usize> = split.scored_rows(all).filter(|&row| self.scored_rows.contains(row)).collect();
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let single_best = || shared.head_to_head.single_best_without(&split.rows);
        let baseline = Baseline::from_totals(totals, all.cost_sign(), single_best).prediction();
        let context = SplitContext {
            all,
            split,
            rows: &rows,
            totals,
            baseline: &baseline,
            search: shared.search.as_ref(),
            schedule_data: self.schedule_data.as_ref(),
            rescale: (!self.protocol.leaves_one_out()).then_some(self.scope.scaling),
        };
        // The first split speaks for all where a method warns that it will be slow.
        let is_first = split.number == self.splits[0].number;
        let control = if is_first { self.control.without_progress() } else { self.control.quiet() };
        let models = SplitModels::train(&context, &shared.specs, &control)?;
        let applicability =
            shared.applicability.for_split(self.splits.partition_point(|own| own.number < split.number));
        let score_row = |(position, &row): (usize, &usize)| {
            let eligible = applicability.eligible(all.features.row(row));
            let single_best = if eligible.contains(baseline.pick) {
                baseline.pick
            } else {
                baseline.clone().limited_to(&eligible).pick
            };
            let problem_for = |method| self.held_out_problem(row, single_best, method);
            let mut answers = models.answer(position, self.specs.len(), &eligible, problem_for)?;
            if !self.experiment.keep_predictions {
                answers.iter_mut().for_each(|scored| scored.answer = None);
            }
            control.check().map(|()| ScoredRow { row, answers })
        };
        rows.iter().enumerate().try_par_map(PROBLEMS_PER_TASK, score_row)
    }

    fn held_out_problem(&self, row: usize, single_best: usize, method: Strategy) -> HeldOutProblem<'_> {
        let is_charged = self.experiment.charge_feature_costs && method != Method::Baseline;
        let charge = || charges::feature_charge(&self.scope.goal, self.problems, row);
        let (values, failures) = match &self.completed {
            Some(completed) => (&completed.values, &completed.failures),
            None => (&self.problems.training.values, &self.problems.failures),
        };
        HeldOutProblem {
            outcomes: self.problems.training.outcomes(row),
            values: values.row(row),
            failures: failures.row(row),
            cost_sign: self.problems.training.cost_sign(),
            shortest_time: self.is_time.then_some(self.problems.training.shortest_time),
            single_best,
            feature_charge: is_charged.then(charge).flatten(),
        }
    }

    fn collect(&self, collected: &mut [Collected], split: &Split, rows: Vec<ScoredRow>) {
        if !self.protocol.leaves_one_out() {
            collected.iter_mut().for_each(|model| model.by_split.push(MeasureSums::default()));
        }
        for ScoredRow { row, answers } in rows {
            for (model, scored) in collected.iter_mut().zip(answers) {
                model.by_problem[row].add(&scored.sums);
                if let Some(of_split) = model.by_split.last_mut() {
                    of_split.add(&scored.sums);
                }
                if let Some(answer) = scored.answer {
                    model.answers.push(HeldOutAnswer { split: split.number, row, answer });
                }
            }
        }
    }

    fn scores(&self, collected: Vec<Collected>) -> Vec<Score> {
        let groups: Arc<[u32]> = self.problems.training.groups.as_slice().into();
        // Where most algorithms ran only once, a baseline that saw a problem would simply recall its results.
        let training = &self.problems.training;
        let results: usize = training.values.rows().map(|row| row.known().count()).sum();
        let is_of_histories = 2 * results < 3 * training.algorithm_count();
        let in_hindsight = if is_of_histories {
            collected[0].by_problem.clone()
        } else {
            self.score_baseline_in_hindsight()
        };
        let hindsight_baseline = Arc::new(Sample::new(in_hindsight, groups.clone()));
        let score = |(spec, model): (&Contestant, Collected)| Score {
            method: spec.method,
            k: spec.settings.k,
            meta_rules: spec.meta_rules,
            sample: Sample::new(model.by_problem, groups.clone()),
            by_split: model.by_split,
            answers: model.answers,
            hindsight_baseline: hindsight_baseline.clone(),
            is_of_histories,
        };
        self.specs.iter().zip(collected).map(score).collect()
    }

    /// The baseline of all problems, scored on each as often as that is held out.
    fn score_baseline_in_hindsight(&self) -> Vec<MeasureSums> {
        let training = &self.problems.training;
        let baseline = Baseline::of(training).prediction();
        let applicability = Applicability::of(training);
        let mut times_held_out = vec![0; training.problem_count()];
        let held_out = self.splits.iter().flat_map(|split| &split.rows);
        held_out.filter(|&&row| self.scored_rows.contains(row)).for_each(|&row| times_held_out[row] += 1);
        let score = |(row, times): (usize, usize)| {
            if times == 0 {
                return MeasureSums::default();
            }
            let prediction = baseline.clone().limited_to(&applicability.eligible(training.features.row(row)));
            let problem = self.held_out_problem(row, prediction.pick, Method::Baseline.into());
            let once = MeasureSums::of_prediction(&prediction, &problem);
            let mut sums = MeasureSums::default();
            (0..times).for_each(|_| sums.add(&once));
            sums
        };
        times_held_out.into_iter().enumerate().par_map(1, score)
    }
}
