//! Advice, and the evaluations and pages that judge it.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{
    Advice, Database, Evaluation, Experiment, FrontierOptions, Measure, Method, NeighborOptions, Options,
    Queries, ReadOptions, Result, RuleOptions, Snapshot, Source, StudyOptions, StudyTable, Trials,
};

use crate::answer::Answer;
use crate::call::Call;
use crate::candidates::Candidates;
use crate::datasets::{DatasetSettings, GivenDataset};
use crate::keywords::Builder;
use crate::messages::{exception, misuse};
use crate::settings;
use crate::store::Store;

/// The problems that advice is asked for.
pub enum NewProblems {
    Features(Source, ReadOptions),
    Dataset(GivenDataset, DatasetSettings),
}

impl NewProblems {
    /// `read` is how the call reads its other tables, if it has any.
    pub fn take(call: &mut Call<'_>, read: Option<ReadOptions>) -> PyResult<Option<Self>> {
        let mut datasets = GivenDataset::take_all(&mut call.keywords)?;
        let features = call.keywords.source("features")?;
        if datasets.len() + usize::from(features.is_some()) > 1 {
            return Err(misuse(
                "give either one dataset as X, or the meta-features of problems as features=",
            ));
        }
        if datasets.is_empty() && features.is_none() {
            return Ok(None);
        }
        let read = read.map_or_else(|| call.apply(ReadOptions::new()), Ok)?;
        Ok(match datasets.pop() {
            Some(dataset) => {
                let task = call.task.clone();
                Some(Self::Dataset(dataset, DatasetSettings::take(call, read, task.as_deref())?))
            }
            None => features.map(|features| Self::Features(features, read)),
        })
    }

    fn required(call: &mut Call<'_>, read: Option<ReadOptions>) -> PyResult<Self> {
        let problems = Self::take(call, read)?;
        problems.ok_or_else(|| misuse("give a dataset as X, or its meta-features as features="))
    }

    pub fn queries(self, snapshot: &Snapshot, options: &Options) -> Result<Queries> {
        match self {
            Self::Features(source, read) => Queries::read(source, &read),
            Self::Dataset(dataset, settings) => snapshot.queries(&dataset.read(&settings)?, options),
        }
    }
}

type Question = fn(&Snapshot, &Queries, &Options) -> Result<Advice>;

fn advise(store: &Store, keywords: Bound<'_, PyDict>, ask: Question) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let options = call.options()?;
    let candidates = Candidates::take(&mut call)?;
    let read = call.apply(ReadOptions::new())?;
    let problems = NewProblems::required(&mut call, Some(read.clone()))?;
    let gains = call.keywords.flag("gains")?;
    let evidence = !gains && call.keywords.flag("evidence")?;
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let mut notices = Vec::new();
        let options = candidates.apply(options, &read.shared(), &mut notices)?;
        let mut advice = ask(&snapshot, &problems.queries(&snapshot, &options)?, &options)?;
        advice.notices.extend(notices);
        let table = if gains {
            advice.gain_table()?
        } else if evidence {
            advice.evidence_table()
        } else {
            advice.to_table()
        };
        Ok(Answer::from_advice(advice, table))
    })
}

#[pyfunction]
pub fn recommend(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    advise(store, keywords, Snapshot::recommend)
}

#[pyfunction]
pub fn rank(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    advise(store, keywords, Snapshot::rank)
}

#[pyfunction]
pub fn neighbors(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let given = call.given::<NeighborOptions>()?;
    let settings = given.apply(NeighborOptions::new().control(call.control())).map_err(exception)?;
    // The dataset's features are extracted for the same scope.
    let options = given.apply(Options::new().control(call.control())).map_err(exception)?;
    let problems = NewProblems::required(&mut call, None)?;
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let queries = problems.queries(&snapshot, &options)?;
        Ok(snapshot.neighbors(&queries, &settings)?.to_table().into())
    })
}

#[pyfunction]
pub fn next(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let options = call.options()?;
    let known = call.keywords.sources("known")?;
    let candidates = Candidates::take(&mut call)?;
    let reads_tables = !known.is_empty() || candidates.has_table();
    let read = if reads_tables { Some(call.apply(ReadOptions::new())?.shared()) } else { None };
    let problems = NewProblems::take(&mut call, read.clone())?;
    let trials = call.apply(Trials::new())?.with(call.keywords.one("n")?, Trials::steps);
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let read = read.unwrap_or_default();
        let trials = known.into_iter().try_fold(trials, |trials, source| trials.read(source, &read))?;
        let queries = problems.map(|problems| problems.queries(&snapshot, &options)).transpose()?;
        let mut notices = Vec::new();
        let options = candidates.apply(options, &read, &mut notices)?;
        read.check_used()?;
        let mut plan = snapshot.next(queries.as_ref(), &trials, &options)?;
        plan.notices.extend(notices);
        Ok(plan.into())
    })
}

/// What `evaluate` and `compare` share.
struct EvaluationSettings {
    experiment: Experiment,
    options: Options,
    predictions: Option<PathBuf>,
}

impl EvaluationSettings {
    fn take(call: &mut Call<'_>) -> PyResult<Self> {
        let predictions = call.table_output("predictions")?;
        let experiment =
            Experiment::new().methods([Method::MlKnn, Method::Knn]).keep_predictions(predictions.is_some());
        Ok(Self { experiment: call.apply(experiment)?, options: call.options()?, predictions })
    }

    fn evaluate(self, store: &Store) -> Result<Evaluation> {
        let snapshot = store.snapshot()?;
        let evaluation = snapshot.evaluate(&self.experiment, &self.options)?;
        self.predictions.iter().try_for_each(|path| evaluation.predictions().save(path))?;
        Ok(evaluation)
    }
}

#[pyfunction]
pub fn evaluate(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = EvaluationSettings::take(&mut call)?;
    call.answer(|| Ok(settings.evaluate(store)?.to_table().into()))
}

#[pyfunction]
pub fn compare(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let measures: Vec<Measure> = match call.keywords.choices("measure")? {
        Some(none) if none.is_empty() => return Err(settings::is_empty("measure")),
        measures => measures.unwrap_or_default(),
    };
    let settings = EvaluationSettings::take(&mut call)?;
    call.answer(|| settings.evaluate(store)?.compare(&measures).map(Answer::from))
}

#[pyfunction]
pub fn frontier(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let plot = call.chart_output("plot")?;
    let settings = call.apply(FrontierOptions::new().control(call.control()))?;
    call.answer(|| {
        let frontier = store.snapshot()?.frontier(&settings)?;
        let chart = frontier.chart();
        plot.iter().try_for_each(|file| chart.save(file))?;
        Ok(Answer::drawn(frontier.to_table(), [chart], Vec::new()))
    })
}

#[pyfunction]
pub fn rules(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let tree = call.keywords.flag("tree")?;
    let given = call.given::<RuleOptions>()?;
    let is_about_none = given.0.get("algorithm").is_some_and(Vec::is_empty);
    let settings = given.apply(RuleOptions::new().control(call.control())).map_err(exception)?;
    call.answer(|| {
        let snapshot = store.snapshot()?;
        if tree {
            return Ok(snapshot.algorithm_tree(&settings)?.to_table().into());
        }
        let rules = Answer::from(snapshot.rules(&settings)?.to_table());
        if is_about_none { rules.without_rows() } else { Ok(rules) }
    })
}

fn is_page(file: &Path) -> bool {
    let ending = file.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("html") || ending.eq_ignore_ascii_case("htm")
}

#[pyfunction]
pub fn report(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let file = call.output("out")?;
    if file.as_deref().is_some_and(|file| !is_page(file)) {
        return Err(misuse("a report is a page; give out= a name that ends in .html"));
    }
    let options = call.options()?;
    let problems = NewProblems::take(&mut call, None)?;
    call.run(|| {
        let snapshot = store.snapshot()?;
        let queries = problems.map(|problems| problems.queries(&snapshot, &options)).transpose()?;
        Answer::from_page(snapshot.report(queries.as_ref(), &options)?, file.as_deref())
    })
}

#[pyfunction]
pub fn study(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let settings = call.apply(StudyOptions::new().control(call.control()))?;
    let study = || store.snapshot()?.study(&settings);
    if call.keywords.peek::<PathBuf>("out")?.is_some_and(|out| is_page(&out)) {
        let file = call.output("out")?;
        return call.run(|| Answer::from_page(study()?.page(), file.as_deref()));
    }
    let table: StudyTable = call.keywords.choice("table")?.unwrap_or_default();
    call.answer(|| Ok(study()?.table(table).into()))
}
