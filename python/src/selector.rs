//! Picks per request, in a service.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PySet, PyString};
use whichalgo::SelectorOptions;

use crate::call::Call;
use crate::facts::GivenFeature;
use crate::keywords::{Keyword, convert_all};
use crate::messages::{self, exception, misuse};
use crate::store::Store;

#[pyclass(frozen, module = "whichalgo._native")]
pub struct Selector(whichalgo::Selector);

/// One value per feature, with NaN for `None`.
pub fn feature_values(features: &Bound<'_, PyAny>) -> PyResult<Vec<GivenFeature>> {
    let refuse = |found: &Bound<'_, PyAny>| {
        misuse(format!(
            "expected one number, string, boolean or vector per feature, found {found:?}; give None for an unknown one"
        ))
    };
    let value = |item: PyResult<Bound<'_, PyAny>>| {
        let item = item?;
        GivenFeature::from_value(&item).ok_or_else(|| refuse(&item))
    };
    if features.is_instance_of::<PyString>() || features.is_instance_of::<PySet>() {
        return Err(refuse(features));
    }
    features.try_iter().map_err(|_| refuse(features))?.map(value).collect()
}

#[pymethods]
impl Selector {
    #[new]
    fn new(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Self> {
        let mut call = Call::on(store, keywords)?;
        let settings = call.apply(SelectorOptions::new())?;
        let options = call.options()?;
        call.run(|| {
            let snapshot = store.snapshot()?;
            snapshot.selector(&settings, &options).map(Self)
        })
    }

    /// Runs on the calling thread and keeps the GIL: handing either over costs more than a pick.
    fn pick(
        &self,
        features: &Bound<'_, PyAny>,
        among: Option<Bound<'_, PyAny>>,
    ) -> PyResult<(&str, f64, bool)> {
        let given = feature_values(features)?;
        let features = GivenFeature::values(&given);
        let choice = match among {
            Some(among) => self.0.pick_among(&features, &convert_all::<String>("among", among)?),
            None => self.0.pick_with(&features),
        };
        let choice = choice.map_err(exception)?;
        Ok((choice.algorithm, choice.probability, choice.explored))
    }

    #[getter]
    fn feature_names(&self) -> Vec<String> {
        self.0.feature_names().to_vec()
    }

    #[getter]
    fn uses_small_model(&self) -> bool {
        self.0.uses_small_model()
    }

    #[getter]
    fn revision(&self) -> u64 {
        self.0.revision()
    }

    #[getter]
    fn notices<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        messages::notices(py, self.0.notices())
    }
}
