//! An algorithm's family and parameters: one layer per ingest, so that an ingest can be taken back.

use serde::{Deserialize, Serialize};
use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::Result;

use super::record::{Record, from_body, with_version};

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
    /// Version 2 added whole floats.
    const VERSION: u8 = 2;

    fn encode(&self) -> Vec<u8> {
        with_version(Self::VERSION, self)
    }

    fn decode_body(_version: u8, body: &[u8]) -> Result<Self> {
        from_body(body)
    }
}
