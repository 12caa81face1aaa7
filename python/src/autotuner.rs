//! The autotuner, and the estimates from its log.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{AutotunerOptions, Error, ErrorKind, FeatureValue, Feedback, Log};

use crate::answer::Answer;
use crate::call::Call;
use crate::facts::GivenFeature;
use crate::keywords::convert_all;
use crate::messages::{exception, misuse};
use crate::selector::feature_values;
use crate::store::Store;

#[pyclass(frozen, module = "whichalgo._native")]
pub struct Autotuner {
    tuner: whichalgo::Autotuner,
    /// Whether a report may refit, and so should let other threads run.
    learns_in_reports: bool,
}

/// Empty once it is reported.
#[pyclass(frozen, module = "whichalgo._native")]
pub struct Ticket(Mutex<Option<whichalgo::Ticket>>);

#[derive(IntoPyObject)]
struct Status {
    requests: u64,
    failures: u64,
    evidence: usize,
    changes: u64,
    total: f64,
    saved: f64,
    lost_exploring: f64,
    sampling: f64,
    stored: u64,
    waiting: u64,
    dropped: u64,
    store_error: Option<String>,
}

#[pymethods]
impl Autotuner {
    #[new]
    fn new(store: &Store, task: Option<&str>, keywords: Bound<'_, PyDict>) -> PyResult<Self> {
        let mut call = Call::on(store, keywords)?;
        let given = call.given::<AutotunerOptions>()?;
        let learns_in_reports = given.word("background") == Some("false");
        let settings = given.apply(AutotunerOptions::new()).map_err(exception)?;
        call.run(|| Ok(Self { tuner: store.database.autotuner(task, &settings)?, learns_in_reports }))
    }

    fn pick(
        &self,
        features: &Bound<'_, PyAny>,
        among: Option<Bound<'_, PyAny>>,
    ) -> PyResult<(&str, f64, bool, Ticket)> {
        let given = feature_values(features)?;
        let features = GivenFeature::values(&given);
        let pick = match among {
            Some(among) => {
                self.tuner.among(convert_all::<String>("among", among)?).and_then(|it| it.pick(&features))
            }
            None => self.tuner.pick(&features),
        };
        let pick = pick.map_err(exception)?;
        Ok((pick.algorithm, pick.probability, pick.explored, Ticket(Mutex::new(Some(pick.ticket)))))
    }

    fn report(
        &self,
        py: Python<'_>,
        ticket: &Ticket,
        runtime: Option<f64>,
        score: Option<f64>,
        cost: Option<f64>,
        failed: bool,
    ) -> PyResult<()> {
        let taken = ticket.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let taken = taken.ok_or_else(|| misuse("this pick was reported already; report each once"))?;
        let feedback = runtime.into_iter().fold(Feedback::new().failed(failed), Feedback::runtime);
        let feedback = score.into_iter().fold(feedback, Feedback::score);
        let feedback = cost.into_iter().fold(feedback, Feedback::cost);
        let report = || self.tuner.report(taken, feedback);
        if self.learns_in_reports { py.detach(report) } else { report() }.map_err(exception)
    }

    fn status(&self, py: Python<'_>) -> Status {
        let status = py.detach(|| self.tuner.status());
        Status {
            requests: status.requests,
            failures: status.failures,
            evidence: status.evidence,
            changes: status.changes,
            total: status.total,
            saved: status.saved,
            lost_exploring: status.lost_exploring,
            sampling: status.sampling,
            stored: status.stored,
            waiting: status.waiting,
            dropped: status.dropped,
            store_error: status.store_error,
        }
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.tuner.flush()).map_err(exception)
    }

    #[getter]
    fn feature_names(&self) -> Vec<String> {
        self.tuner.feature_names().to_vec()
    }
}

/// `evaluate(log=True)`. Each selector is a function from a dictionary of features to an algorithm's name.
#[pyfunction]
pub fn evaluate_log(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let selectors = call.keywords.entries("selectors")?;
    let selectors: Vec<(String, Py<PyAny>)> =
        selectors.into_iter().map(|(name, it)| (name, it.unbind())).collect();
    let options = call.options()?;
    let mut raised = None;
    let answer = call.answer(|| {
        let log = store.snapshot()?.log(&options)?;
        let mut evaluation = log.evaluate();
        for (name, selector) in &selectors {
            let estimate = log.estimate(name, |features| {
                Python::attach(|py| choose(selector.bind(py), &log, features)).map_err(|error| {
                    raised = Some(error);
                    Error::new(ErrorKind::Cancelled, "a selector raised an exception")
                })
            });
            evaluation.estimates.push(estimate?);
        }
        Ok(evaluation.to_table().into())
    });
    raised.map_or(answer, Err)
}

fn choose(selector: &Bound<'_, PyAny>, log: &Log, features: &[FeatureValue<'_>]) -> PyResult<String> {
    let named = PyDict::new(selector.py());
    for (name, value) in log.feature_names().iter().zip(features) {
        match *value {
            FeatureValue::Number(number) if !number.is_nan() => named.set_item(name, number),
            FeatureValue::Category(text) => named.set_item(name, text),
            FeatureValue::Boolean(flag) => named.set_item(name, flag),
            _ => named.set_item(name, selector.py().None()),
        }?;
    }
    selector.call1((named,))?.extract()
}
