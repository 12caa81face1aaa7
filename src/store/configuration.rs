//! An algorithm's family and parameters: one layer per ingest, so that an ingest can be taken back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::{Record, from_body, with_version};
use crate::algorithm::{Algorithm, ParameterValue};
use crate::error::Result;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Configuration {
    pub family: Option<String>,
    /// Those that apply.
    pub parameters: BTreeMap<String, ParameterValue>,
}

impl Configuration {
    /// Its names are not checked, as those of one to be stored are.
    pub fn of(algorithm: &Algorithm<'_>) -> Self {
        let parameters = algorithm.parameters.iter();
        Self {
            family: algorithm.family.filter(|family| !family.is_empty()).map(Into::into),
            parameters: parameters
                .filter_map(|&(name, ref value)| Some((name.into(), value.as_stored()?)))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.family.is_none() && self.parameters.is_empty()
    }

    /// Lays later values over these.
    pub fn overlay(&mut self, later: Self) {
        self.family = later.family.or(self.family.take());
        self.parameters.extend(later.parameters);
    }
}

/// What one ingest said about an algorithm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ConfigurationLayer {
    pub ingest: u32,
    pub configuration: Configuration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct AlgorithmRecord {
    /// Oldest first.
    pub layers: Vec<ConfigurationLayer>,
}

impl AlgorithmRecord {
    /// All layers as one.
    pub fn into_configuration(self) -> Configuration {
        let mut layers = self.layers.into_iter().map(|layer| layer.configuration);
        let mut whole = layers.next().unwrap_or_default();
        layers.for_each(|layer| whole.overlay(layer));
        whole
    }
}

impl Record for AlgorithmRecord {
    const NOUN: &str = "an algorithm's record";
    const VERSION: u8 = 1;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(_version: u8, body: &[u8]) -> Result<Self> {
        from_body(body)
    }
}
