//! `recommend`, `rank` and `neighbors`.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::answer::{Question, known};
use super::evidence::{Among, Finder, Witness};
use super::{Advice, Answer, Candidate, Expected, FiredRule, Neighbor, Outcome};
use crate::error::{Result, bail, counted, list_names};
use crate::learn::voting::{Ballot, Voter, usable_k};
use crate::learn::{Method, Model, Prediction, Recipe};
use crate::message::{Field, Notice, Notices, notice};
use crate::options::Options;
use crate::queries::Queries;
use crate::snapshot::{Frame, Snapshot, Trained};
use crate::stats::summary::{mean, quantile, sorted_known};

/// Neighbours shown where no vote decides their number.
const SHOWN: usize = 5;
const QUERIES_AT_ONCE: usize = 4096;
/// In a small store the search is the lesser cost, so each thread takes a few queries through every step.
const QUERIES_PER_THREAD: usize = 64;

type Witnesses<'a> = [(Witness<'a>, f64)];

enum Predictor<'a> {
    Voter(Cow<'a, Voter>),
    Model(&'a Model),
}

impl<'a> Predictor<'a> {
    fn new(trained: &'a Trained) -> Self {
        match trained {
            Trained::Voter(voter) => Self::Voter(Cow::Borrowed(voter)),
            Trained::Graph(graph) => Self::Voter(Cow::Owned(graph.voter())),
            Trained::Model(model) => Self::Model(model),
        }
    }

    fn voters(&self) -> Option<usize> {
        if let Self::Voter(voter) = self { Some(voter.k) } else { None }
    }

    fn predict(&self, features: &[f64], witnesses: &Witnesses<'_>) -> Prediction {
        match self {
            Self::Voter(voter) => voter.vote(witnesses.iter().map(|(witness, _)| witness.outcomes())),
            Self::Model(model) => model.predict(features),
        }
    }

    fn fired_rules(&self, features: &[f64], frame: &Frame) -> Vec<FiredRule> {
        let Self::Model(Model { rules: Some(book), .. }) = self else { return Vec::new() };
        let fired = book.rules().iter().zip(book.fire(features)).filter(|(_, fired)| *fired > 0.0);
        let name = |algorithm: usize| frame.algorithms.names[algorithm].clone();
        fired
            .map(|(rule, _)| FiredRule {
                better: name(rule.better),
                worse: name(rule.worse),
                rule: rule.describe(&frame.features.names),
                confidence: rule.confidence,
            })
            .collect()
    }
}

impl Snapshot {
    /// Which algorithms to try on each problem, with the evidence.
    ///
    /// ```
    /// use whichalgo::{Database, Method, Options, Problem, Queries, Run};
    ///
    /// let database = Database::in_memory()?;
    /// database.write(|tx| {
    ///     for (name, rows, tree, bayes) in [("small", 100.0, 0.7, 0.8), ("large", 9000.0, 0.9, 0.8)] {
    ///         tx.add_problem(&Problem::new(name).feature("rows", rows))?;
    ///         tx.add_run(&Run::new(name, "tree").metric("accuracy", tree))?;
    ///         tx.add_run(&Run::new(name, "bayes").metric("accuracy", bayes))?;
    ///     }
    ///     Ok(())
    /// })?;
    /// let new = Queries::one("new", [("rows", 8000.0)])?;
    /// let advice = database.snapshot()?.recommend(&new, &Options::new().method(Method::Knn).k(1))?;
    /// assert_eq!(advice.answers[0].candidates[0].algorithm, "tree");
    /// assert_eq!(advice.answers[0].neighbors[0].problem, "large");
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn recommend(&self, queries: &Queries, options: &Options) -> Result<Advice> {
        self.advise(queries, options, Question::Recommend)
    }

    /// The algorithms in order for each problem. For a method that only ranks it is cheaper than
    /// [`recommend`](Self::recommend), which needs MLkNN to decide how many to recommend.
    pub fn rank(&self, queries: &Queries, options: &Options) -> Result<Advice> {
        self.advise(queries, options, Question::Rank)
    }

    /// The stored problems most like each new one: 5 unless `options` sets k, with or without results.
    pub fn neighbors(&self, queries: &Queries, options: &Options) -> Result<Advice> {
        let frame = self.frame(&options.scope, Some(&queries.features))?;
        frame.require_features(self.catalog())?;
        let mut advice = self.empty_advice(queries, &frame, Question::Neighbors)?;
        let finder = Finder::new(self, &frame, &options.control)?;
        let problems = finder.problem_count();
        let k = options.k.map_or(Ok(SHOWN), |k| k.among(|| Ok(problems)))?;
        if options.k.is_some() && k > problems {
            advice.notice_details.push(notice!(
                Fallback,
                "k was lowered from {k} to {problems}, since there are only {}",
                counted(problems, "problem")
            ));
        }
        self.answer_all(
            &mut advice,
            queries,
            (&frame, Some(&finder), k),
            options,
            |_, witnesses, answer| {
                answer.neighbors = neighbors_of(witnesses, &[]);
                Ok(())
            },
        )?;
        Ok(advice)
    }

    fn advise(&self, queries: &Queries, options: &Options, question: Question) -> Result<Advice> {
        let control = &options.control;
        let asked = self.frame(&options.scope, Some(&queries.features))?;
        asked.require_choice(self.catalog())?;
        if options.method != Method::Baseline {
            asked.require_features(self.catalog())?;
        }
        let mut advice = self.empty_advice(queries, &asked, question)?;
        let recipe = self.recipe(&asked, options)?;
        let notices = &mut advice.notice_details;
        let (frame, stale) =
            self.stale_model(&asked, &recipe, options, Some(&queries.features), notices)?.unzip();
        let frame = frame.unwrap_or(asked);
        if !frame.fits_stored_index {
            // Building an index takes more memory than keeping one, so it goes before a model is held.
            self.live(&frame, control)?;
        }
        let trained = stale.map_or_else(|| self.trained(&frame, &recipe, control, notices), Ok)?;
        let needs_size = question == Question::Recommend && recipe.method.only_ranks();
        let sizer: Option<Arc<Trained>> =
            needs_size.then(|| self.trained(&frame, &Recipe::sizer(), control, notices)).transpose()?;
        let predictor = Predictor::new(&trained);
        let sizer = sizer.as_deref().map(Predictor::new);
        let finder = (frame.features.len() > 0).then(|| Finder::new(self, &frame, control)).transpose()?;
        self.explain(&mut advice, &frame, &recipe, &predictor, finder.as_ref(), options)?;
        let shown = match (recipe.settings.k, options.k) {
            (Some(k), _) => predictor.voters().unwrap_or(k).max(1),
            (None, k) => k.map_or(Ok(SHOWN), |k| k.among(|| self.ranked_count(&frame, control)))?,
        };
        let k = shown.max(sizer.as_ref().and_then(Predictor::voters).unwrap_or(0));
        self.answer_all(
            &mut advice,
            queries,
            (&frame, finder.as_ref(), k),
            options,
            |features, witnesses, answer| {
                let mut prediction = predictor.predict(features, witnesses);
                if let (Predictor::Voter(voter), Method::Knn, Some(Finder::Indexed(_))) =
                    (&predictor, recipe.method, &finder)
                    && prediction.scores.iter().any(|score| score.is_nan())
                {
                    let ballot = Ballot::MeanRank(self.totals(&frame, &control.quiet())?.ranks.clone());
                    prediction = Predictor::Voter(Cow::Owned(Voter { ballot, ..**voter }))
                        .predict(features, witnesses);
                }
                if prediction.recommended.is_none() {
                    prediction.recommend_top(
                        sizer.as_ref().map_or(1, |sizer| sizer.predict(features, witnesses).set_size()),
                    );
                }
                let witnesses = &witnesses[..shown.min(witnesses.len())];
                let order = prediction.order();
                answer.candidates = order
                    .iter()
                    .map(|&algorithm| candidate(&frame, &prediction, algorithm, witnesses))
                    .collect();
                answer.neighbors = neighbors_of(witnesses, &order);
                answer.rules = predictor.fired_rules(features, &frame);
                Ok(())
            },
        )?;
        Ok(advice)
    }

    fn empty_advice(&self, queries: &Queries, frame: &Frame, question: Question) -> Result<Advice> {
        if queries.problems.is_empty() {
            bail!("the query has no problems; give at least one row of features");
        }
        let mut notices = [queries.notice_details(), &frame.notices].concat();
        if let Some(version) = queries.extractor_version
            && let Some(stored) = self.catalog().extractors.keys().find(|&&stored| stored != version)
        {
            notices.push(notice!(ExtractorVersion, "the query's features are from version {version} of the extractor and stored ones from version {stored}, so they may not be comparable; ingest the datasets again with --on-conflict replace"));
        }
        let blank: Vec<&str> = queries
            .rows()
            .filter(|(_, row)| {
                frame.features.len() > 0 && frame.align(row).iter().all(|value| value.is_nan())
            })
            .map(|row| row.0)
            .collect();
        if !blank.is_empty() {
            notices.push(
                notice!(
                    MissingFeatures,
                    "no feature value is known for {}, so the answer is that for a typical stored problem",
                    list_names(&blank)
                )
                .about_each(Field::Problem, blank),
            );
        }
        let metric = if frame.goal.time_weight > 0.0 {
            format!("time-adjusted {} ratio", frame.goal.name)
        } else {
            frame.goal.name.clone()
        };
        Ok(Advice {
            answers: Vec::new(),
            metric,
            importances: Vec::new(),
            notices: Vec::new(),
            notice_details: notices,
            question,
        })
    }

    fn explain(
        &self,
        advice: &mut Advice,
        frame: &Frame,
        recipe: &Recipe,
        predictor: &Predictor<'_>,
        finder: Option<&Finder>,
        options: &Options,
    ) -> Result<()> {
        match finder {
            Some(Finder::InMemory(view)) => advice.notice_details.extend_from_slice(&view.notices),
            _ if self.catalog().given_count > 0 && self.catalog().run_count > 0 => {
                advice.notice_details.push(notice!(Overridden, "given labels or ranks override those that the objective gives; `remove --labels --ranks` clears them"));
            }
            _ => {}
        }
        advice.notice_details.extend(self.sampling_notice(frame, recipe, &options.control)?);
        if let Some(k) = recipe.settings.k {
            let ranked = self.ranked_count(frame, &options.control)?;
            let usable = usable_k(recipe.method, k, ranked);
            if usable < k {
                advice.notice_details.push(notice!(
                    Fallback,
                    "k was lowered from {k} to {usable}, since the store has only {} to compare with",
                    counted(ranked, "problem")
                ));
            }
        }
        if let Predictor::Model(model) = predictor {
            let (notices, shares) = model.explanation();
            advice.notice_details.extend(notices);
            advice.importances = frame
                .features
                .names
                .iter()
                .cloned()
                .zip(shares.unwrap_or_default())
                .filter(|share| share.1 > 0.0)
                .collect();
            advice.importances.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        Ok(())
    }

    /// Finds each query's k neighbours, and has `fill` complete its answer.
    fn answer_all(
        &self,
        advice: &mut Advice,
        queries: &Queries,
        (frame, finder, k): (&Frame, Option<&Finder>, usize),
        options: &Options,
        fill: impl Fn(&[f64], &Witnesses<'_>, &mut Answer) -> Result<()> + Sync,
    ) -> Result<()> {
        let among = if advice.question == Question::Neighbors { Among::AllByName } else { Among::Ranked };
        let usual = finder.map_or(Ok(f64::NAN), Finder::usual_distance)?;
        let stage = options.control.stage("answering", queries.problems.len());
        let answer_some = |numbers: &[usize]| {
            let rows: Vec<Vec<f64>> =
                numbers.iter().map(|&number| frame.align(queries.row(number))).collect();
            let found = finder
                .map(|finder| finder.find(self, frame, &rows, k, among))
                .transpose()?
                .unwrap_or_default();
            let answer = |at: usize| {
                let witnesses = found.get(at).map_or(&[][..], |found| &found.witnesses);
                let unfamiliar = witnesses.first().is_some_and(|(_, distance)| *distance > usual);
                let mut answer = Answer {
                    problem: queries.problems[numbers[at]].clone(),
                    candidates: Vec::new(),
                    neighbors: Vec::new(),
                    rules: Vec::new(),
                    unfamiliar,
                };
                fill(&rows[at], witnesses, &mut answer)?;
                Ok((answer, found.get(at).is_some_and(|found| found.has_featureless)))
            };
            (0..numbers.len()).into_par_iter().with_min_len(8).map(answer).collect::<Result<Vec<_>>>()
        };
        let mut has_featureless = Vec::new();
        let share = if let Some(Finder::InMemory(_)) = finder { QUERIES_PER_THREAD } else { QUERIES_AT_ONCE };
        for batch in Vec::from_iter(0..queries.problems.len()).chunks(QUERIES_AT_ONCE) {
            let parts: Vec<_> = batch.par_chunks(share).map(answer_some).collect::<Result<_>>()?;
            for (answer, featureless) in parts.into_iter().flatten() {
                advice.answers.push(answer);
                has_featureless.push(featureless);
            }
            stage.advance(batch.len())?;
        }
        advice.notice_details.extend(doubts(&advice.answers, &has_featureless, finder));
        advice.notices = Notices::texts_of(&advice.notice_details);
        Ok(())
    }
}

/// Reasons to distrust the neighbours.
fn doubts(answers: &[Answer], has_featureless: &[bool], finder: Option<&Finder>) -> Vec<Notice> {
    let named = |holds: &dyn Fn(usize) -> bool| -> Vec<&str> {
        (0..answers.len()).filter(|&at| holds(at)).map(|at| answers[at].problem.as_str()).collect()
    };
    let strangers = named(&|at| answers[at].unfamiliar);
    let misled = named(&|at| has_featureless[at]);
    let mut notices = Vec::new();
    if !strangers.is_empty() {
        let verb = if strangers.len() == 1 { "is" } else { "are" };
        notices.push(notice!(
            Unfamiliar,
            "{} {verb} unlike anything in the store, so treat the answer as a guess",
            list_names(strangers)
        ));
    }
    if !misled.is_empty() {
        notices.push(notice!(
            MissingFeatures, "some neighbours of {} have none of the query's features, and so count as typical problems; add their features, or leave them out with --where",
            list_names(misled)
        ));
    }
    if finder.is_some_and(|finder| finder.scale().ignores_all()) {
        notices.push(notice!(MissingFeatures, "none of the query's features varies in the store, so the neighbours are just the first by name; give other features, or use --method baseline"));
    }
    notices
}

fn candidate(
    frame: &Frame,
    prediction: &Prediction,
    algorithm: usize,
    witnesses: &Witnesses<'_>,
) -> Candidate {
    let expected = match &prediction.expected {
        Some(estimates) => Expected {
            mean: estimates[algorithm].mean,
            low: estimates[algorithm].low,
            high: estimates[algorithm].high,
        },
        None => {
            let values =
                sorted_known(witnesses.iter().map(|(witness, _)| witness.outcomes().values[algorithm]));
            Expected {
                mean: mean(values.iter().copied()),
                low: quantile(&values, 0.1),
                high: quantile(&values, 0.9),
            }
        }
    };
    Candidate {
        algorithm: frame.algorithms.names[algorithm].clone(),
        rank: prediction.ranks[algorithm],
        score: known(prediction.scores[algorithm]),
        probability: prediction
            .probabilities
            .as_ref()
            .and_then(|probabilities| known(probabilities[algorithm])),
        recommended: prediction.recommended.as_ref().is_some_and(|recommended| recommended[algorithm]),
        pick: algorithm == prediction.pick,
        expected: known(expected.mean).map(|_| expected),
    }
}

fn neighbors_of(witnesses: &Witnesses<'_>, order: &[usize]) -> Vec<Neighbor> {
    let neighbor = |(witness, distance): &(Witness<'_>, f64)| {
        let all = witness.outcomes();
        let outcome = |&at: &usize| Outcome {
            value: known(all.values[at]),
            rank: known(all.ranks[at]),
            appropriate: all.labels[at],
        };
        Neighbor {
            problem: witness.name().into(),
            distance: *distance,
            outcomes: order.iter().map(outcome).collect(),
        }
    };
    witnesses.iter().map(neighbor).collect()
}
