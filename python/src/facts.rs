//! Runs, problems, algorithms and feature steps, each as a step of a transaction.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyFloat, PyInt, PyList, PyString, PyTuple};
use whichalgo::{Algorithm, FeatureStep, FeatureValue, ParameterValue, Problem, Result, Run, Transaction};

use crate::keywords::{Builder, Keyword, Keywords};

/// It owns its values, since Python may change or drop its own before the commit.
pub type Step = Box<dyn Fn(&mut Transaction<'_>) -> Result<()> + Send + Sync>;

pub fn run(keywords: &mut Keywords<'_>) -> PyResult<Step> {
    let problem: String = keywords.required("problem")?;
    let algorithm: String = keywords.required("algorithm")?;
    let metrics = keywords.mapping::<f64>("metrics")?;
    let repetition = keywords.one("repetition")?;
    let fold = keywords.one("fold")?;
    let runtime = keywords.one("runtime")?;
    let cutoff = keywords.one("cutoff")?;
    let status: Option<String> = keywords.one("status")?;
    let version: Option<String> = keywords.one("version")?;
    let probability = keywords.one("choice_probability")?;
    Ok(Box::new(move |transaction| {
        let run = Run::new(&problem, &algorithm)
            .with(repetition, Run::repetition)
            .with(fold, Run::fold)
            .with(runtime, Run::runtime)
            .with(cutoff, Run::cutoff)
            .with(status.as_deref(), Run::status)
            .with(version.as_deref(), Run::version)
            .with(probability, Run::choice_probability)
            .with_each(&metrics, |run, (name, value)| run.metric(name, *value));
        transaction.add_run(&run)
    }))
}

pub fn problem(keywords: &mut Keywords<'_>) -> PyResult<Step> {
    let name: String = keywords.required("name")?;
    let features = keywords.mapping::<GivenFeature>("features")?;
    let task: Option<String> = keywords.one("task")?;
    let group: Option<String> = keywords.one("group")?;
    let fold = keywords.one("fold")?;
    let feature_cost = keywords.one("feature_cost")?;
    let step_costs = keywords.mapping::<f64>("step_costs")?;
    let step_statuses = keywords.mapping::<String>("step_statuses")?;
    let tags = keywords.mapping::<String>("tags")?;
    let labels = keywords.mapping::<bool>("labels")?;
    let ranks = keywords.mapping::<f64>("ranks")?;
    Ok(Box::new(move |transaction| {
        let problem = Problem::new(&name)
            .with(task.as_deref(), Problem::task)
            .with(group.as_deref(), Problem::group)
            .with(fold, Problem::fold)
            .with(feature_cost, Problem::feature_cost)
            .features(features.iter().map(|(name, given)| (name.as_str(), given.value())))
            .with_each(&step_costs, |problem, (step, seconds)| problem.step_cost(step, *seconds))
            .with_each(&step_statuses, |problem, (step, status)| problem.step_status(step, status))
            .with_each(&tags, |problem, (key, value)| problem.tag(key, value))
            .with_each(&labels, |problem, (algorithm, label)| problem.label(algorithm, *label))
            .with_each(&ranks, |problem, (algorithm, rank)| problem.rank(algorithm, *rank));
        transaction.add_problem(&problem)
    }))
}

pub fn algorithm(keywords: &mut Keywords<'_>) -> PyResult<Step> {
    let name: String = keywords.required("name")?;
    let family: Option<String> = keywords.one("family")?;
    let parameters = keywords.mapping::<ParameterValue>("parameters")?;
    Ok(Box::new(move |transaction| {
        let algorithm = Algorithm::new(&name)
            .with(family.as_deref(), Algorithm::family)
            .with_each(&parameters, |algorithm, (name, value)| algorithm.parameter(name, value.clone()));
        transaction.add_algorithm(&algorithm)
    }))
}

pub fn feature_step(keywords: &mut Keywords<'_>) -> PyResult<Step> {
    let name: String = keywords.required("name")?;
    let provides: Vec<String> = keywords.many("provides")?.unwrap_or_default();
    let requires: Vec<String> = keywords.many("requires")?.unwrap_or_default();
    let is_default = keywords.required("default")?;
    Ok(Box::new(move |transaction| {
        let step = FeatureStep::new(&name)
            .provides(provides.iter().map(String::as_str))
            .requires(requires.iter().map(String::as_str))
            .is_default(is_default);
        transaction.add_feature_step(&step)
    }))
}

impl Keyword for ParameterValue {
    const EXPECTED: &'static str = "numbers, strings, booleans and None";

    fn from_value(value: &Bound<'_, PyAny>) -> Option<Self> {
        if value.is_none() {
            Some(Self::None)
        } else if value.is_instance_of::<PyString>() {
            value.extract().ok().map(Self::Category)
        } else if let Ok(flag) = value.extract() {
            Some(Self::Boolean(flag))
        } else if let Ok(whole) = value.extract::<i64>() {
            Some(Self::Number(whole as f64))
        } else {
            value.extract::<f64>().ok().map(Self::from)
        }
    }
}

/// A feature's value, which keeps its text alive.
pub enum GivenFeature {
    Number(f64),
    Text(PyBackedStr),
    Boolean(bool),
    Vector(Vec<f32>),
}

impl GivenFeature {
    pub fn value(&self) -> FeatureValue<'_> {
        match self {
            Self::Number(number) => FeatureValue::Number(*number),
            Self::Text(text) => FeatureValue::Category(text),
            Self::Boolean(flag) => FeatureValue::Boolean(*flag),
            Self::Vector(vector) => FeatureValue::Vector(vector),
        }
    }

    pub fn values(given: &[Self]) -> Vec<FeatureValue<'_>> {
        given.iter().map(Self::value).collect()
    }
}

/// A list, a tuple or an array of numbers.
pub fn as_vector(value: &Bound<'_, PyAny>) -> Option<Vec<f32>> {
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        return value.extract().ok();
    }
    value.len().ok()?;
    value.call_method0("tolist").ok()?.extract().ok()
}

impl Keyword for GivenFeature {
    const EXPECTED: &'static str = "numbers, strings, booleans, vectors and None";

    fn from_value(value: &Bound<'_, PyAny>) -> Option<Self> {
        if value.is_instance_of::<PyFloat>() || value.is_exact_instance_of::<PyInt>() {
            value.extract().ok().map(Self::Number)
        } else if value.is_instance_of::<PyString>() {
            value.extract().ok().map(Self::Text)
        } else if let Some(vector) = as_vector(value) {
            Some(Self::Vector(vector))
        } else {
            value.extract().ok().map(Self::Boolean).or_else(|| f64::from_value(value).map(Self::Number))
        }
    }
}
