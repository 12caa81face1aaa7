//! Picks per request, in a service.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PySet, PyString};
use whichalgo::{Dial, SelectorOptions};

use crate::call::Call;
use crate::facts::{GivenFeature, as_vector};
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

fn dial(cost_weight: Option<f64>, max_cost: Option<f64>) -> PyResult<Option<Dial>> {
    if cost_weight.is_some() && max_cost.is_some() {
        return Err(misuse("max_cost= chooses the cost_weight= itself; give one of them"));
    }
    Ok(cost_weight.map(Dial::Weight).or(max_cost.map(Dial::MaxCost)))
}

impl Selector {
    /// Where there is one feature, its vector need not stand in a list.
    fn given(&self, features: &Bound<'_, PyAny>) -> PyResult<Vec<GivenFeature>> {
        if self.0.feature_names().len() == 1
            && features.len().is_ok_and(|length| length > 1)
            && let Some(vector) = as_vector(features)
        {
            return Ok(vec![GivenFeature::Vector(vector)]);
        }
        feature_values(features)
    }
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
        cost_weight: Option<f64>,
        max_cost: Option<f64>,
    ) -> PyResult<(&str, f64, bool)> {
        let given = self.given(features)?;
        let features = GivenFeature::values(&given);
        let among = among.map(|among| convert_all::<String>("among", among)).transpose()?;
        let choice = match (dial(cost_weight, max_cost)?, among) {
            (Some(dial), among) => {
                let among: Option<Vec<&str>> =
                    among.as_ref().map(|names| names.iter().map(String::as_str).collect());
                self.0.pick_at(&features, dial, among.as_deref())
            }
            (None, Some(among)) => self.0.pick_among(&features, &among),
            (None, None) => self.0.pick_with(&features),
        };
        let choice = choice.map_err(exception)?;
        Ok((choice.algorithm, choice.probability, choice.explored))
    }

    fn prospects(&self, features: &Bound<'_, PyAny>) -> PyResult<Vec<(&str, f64, f64)>> {
        let prospects = self.0.prospects(&GivenFeature::values(&self.given(features)?)).map_err(exception)?;
        Ok(prospects.into_iter().map(|own| (own.algorithm, own.score, own.cost)).collect())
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
