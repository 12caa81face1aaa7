//! Advice, and the evaluations and pages that judge it.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{
    Advice, Database, Evaluation, Experiment, Measure, Method, NeighborCount, Options, Queries, ReadOptions,
    Result, Snapshot, Source, StudyTable, Trials,
};

use crate::answer::Answer;
use crate::call::Call;
use crate::candidates::Candidates;
use crate::datasets::{DatasetSettings, GivenDataset, read_options};
use crate::keywords::Builder;
use crate::messages::misuse;
use crate::options::Scope;
use crate::store::Store;

/// The problems that advice is asked for.
pub enum NewProblems {
    Features(Source, ReadOptions),
    Dataset(GivenDataset, DatasetSettings),
}

impl NewProblems {
    /// `read` is how the call reads its other tables, if it has any.
    pub fn take(call: &mut Call<'_>, scope: &Scope, read: Option<ReadOptions>) -> PyResult<Option<Self>> {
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
        let read = read.map_or_else(|| read_options(&mut call.keywords), Ok)?;
        Ok(match datasets.pop() {
            Some(dataset) => {
                Some(Self::Dataset(dataset, DatasetSettings::take(call, read, scope.task.as_deref())?))
            }
            None => features.map(|features| Self::Features(features, read)),
        })
    }

    fn required(call: &mut Call<'_>, scope: &Scope, read: Option<ReadOptions>) -> PyResult<Self> {
        let problems = Self::take(call, scope, read)?;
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
    let scope = Scope::take(&mut call)?.with_method(&mut call)?.with_staleness(&mut call)?;
    let candidates = Candidates::take(&mut call)?;
    let read = read_options(&mut call.keywords)?;
    let problems = NewProblems::required(&mut call, &scope, Some(read.clone()))?;
    let gains = call.keywords.flag("gains")?;
    let evidence = !gains && call.keywords.flag("evidence")?;
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let mut notices = Vec::new();
        let options = candidates.apply(scope.options(&snapshot), &read.shared(), &mut notices)?;
        let mut advice = ask(&snapshot, &problems.queries(&snapshot, &options)?, &options)?;
        advice.notice_details.extend(notices);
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
    let method: Option<Method> = call.keywords.choice("method")?;
    let scope = Scope::take(&mut call)?.with_method(&mut call)?;
    let problems = NewProblems::required(&mut call, &scope, None)?;
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let options = scope.options(&snapshot);
        let queries = problems.queries(&snapshot, &options)?;
        let advice = match method {
            Some(method) => snapshot.rank(&queries, &options.method(method))?,
            None => snapshot.neighbors(&queries, &options)?,
        };
        Ok(advice.neighbor_table().into())
    })
}

#[pyfunction]
pub fn next(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let scope = Scope::take(&mut call)?;
    let known = call.keywords.sources("known")?;
    let candidates = Candidates::take(&mut call)?;
    let reads_tables = !known.is_empty() || candidates.has_table();
    let read = if reads_tables { Some(read_options(&mut call.keywords)?.shared()) } else { None };
    let problems = NewProblems::take(&mut call, &scope, read.clone())?;
    let steps = match call.keywords.one("n")? {
        Some(steps) => Some(steps),
        None => call.keywords.one("steps")?,
    };
    let trials = Trials::new().with(steps, Trials::steps).with(call.keywords.one("budget")?, Trials::budget);
    call.answer(|| {
        let snapshot = Database::with_builtin_knowledge(store.snapshot()?)?;
        let options = scope.options(&snapshot);
        let read = read.unwrap_or_default();
        let trials = known.into_iter().try_fold(trials, |trials, source| trials.read(source, &read))?;
        let queries = problems.map(|problems| problems.queries(&snapshot, &options)).transpose()?;
        let mut notices = Vec::new();
        let options = candidates.apply(options, &read, &mut notices)?;
        read.check_used()?;
        let mut plan = snapshot.next(queries.as_ref(), &trials, &options)?;
        plan.notice_details.extend(notices);
        Ok(plan.into())
    })
}

/// What `evaluate` and `compare` share.
struct EvaluationSettings {
    experiment: Experiment,
    scope: Scope,
    predictions: Option<PathBuf>,
}

impl EvaluationSettings {
    fn take(call: &mut Call<'_>) -> PyResult<Self> {
        let predictions = call.table_output("predictions")?;
        let keywords = &mut call.keywords;
        let experiment = Experiment::new()
            .methods(keywords.some_choices("method")?.unwrap_or(vec![Method::MlKnn, Method::Knn]))
            .with(keywords.some_choices::<NeighborCount>("k")?, Experiment::ks)
            .with(keywords.some_choices("meta_rules")?, Experiment::meta_rules)
            .with(keywords.choice("protocol")?, Experiment::protocol)
            .with(keywords.one("splits")?, Experiment::splits)
            .with(keywords.one("cores")?, Experiment::cores)
            .charge_feature_costs(keywords.flag("charge_feature_costs")?)
            .keep_predictions(predictions.is_some());
        Ok(Self { experiment, scope: Scope::take(call)?.with_method(call)?, predictions })
    }

    fn evaluate(self, store: &Store) -> Result<Evaluation> {
        let snapshot = store.snapshot()?;
        let evaluation = snapshot.evaluate(&self.experiment, &self.scope.options(&snapshot))?;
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
    let measures: Vec<Measure> = call.keywords.some_choices("measure")?.unwrap_or_default();
    let settings = EvaluationSettings::take(&mut call)?;
    call.answer(|| settings.evaluate(store)?.compare(&measures).map(Answer::from))
}

#[pyfunction]
pub fn rules(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let tree = call.keywords.flag("tree")?;
    let about: Option<Vec<String>> = if tree { None } else { call.keywords.many("algorithm")? };
    let scope = Scope::take(&mut call)?.with_method(&mut call)?;
    call.answer(|| {
        let snapshot = store.snapshot()?;
        let options = scope.options(&snapshot);
        if tree {
            return Ok(snapshot.algorithm_tree(&options)?.to_table().into());
        }
        let names: Vec<&str> = about.iter().flatten().map(String::as_str).collect();
        let rules = Answer::from(snapshot.rules(&names, &options)?.to_table());
        if about.is_some() && names.is_empty() { rules.without_rows() } else { Ok(rules) }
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
    let scope = Scope::take(&mut call)?.with_method(&mut call)?;
    let problems = NewProblems::take(&mut call, &scope, None)?;
    call.run(|| {
        let snapshot = store.snapshot()?;
        let options = scope.options(&snapshot);
        let queries = problems.map(|problems| problems.queries(&snapshot, &options)).transpose()?;
        Answer::from_page(snapshot.report(queries.as_ref(), &options)?, file.as_deref())
    })
}

#[pyfunction]
pub fn study(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let scope = Scope::take(&mut call)?;
    let study = || {
        let snapshot = store.snapshot()?;
        snapshot.study(&scope.options(&snapshot))
    };
    if call.keywords.peek::<PathBuf>("out")?.is_some_and(|out| is_page(&out)) {
        let file = call.output("out")?;
        return call.run(|| Answer::from_page(study()?.page(), file.as_deref()));
    }
    let table: StudyTable = call.keywords.choice("table")?.unwrap_or_default();
    call.answer(|| Ok(study()?.table(table).into()))
}
