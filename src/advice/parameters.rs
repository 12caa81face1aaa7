//! The families and parameters that are shown beside an answer.

use std::collections::BTreeMap;

use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::Result;
#[cfg(feature = "tables")]
use whichalgo_tables::table::Columns;

#[cfg(feature = "tables")]
use crate::export::ParameterColumns;
use crate::options::Options;
use crate::snapshot::Snapshot;

/// The columns that advice has already. A parameter of such a name gets the prefix `param_`.
const TAKEN: &[&str] = &[
    "problem",
    "algorithm",
    "family",
    "step",
    "rank",
    "score",
    "probability",
    "recommended",
    "pick",
    "expected",
    "expected_low",
    "expected_high",
    "expected_seconds",
];

/// The configurations to show beside an answer, by name; nothing unless they were asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct ShownParameters(Option<BTreeMap<String, Configuration>>);

impl ShownParameters {
    /// Those of the named algorithms: what the candidates say, over what the store does.
    pub fn read<'a>(
        snapshot: &Snapshot,
        options: &Options,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<Self> {
        if !options.show_parameters {
            return Ok(Self(None));
        }
        let mut shown = BTreeMap::new();
        for name in names {
            if !shown.contains_key(name) {
                shown.insert(name.to_owned(), stored_configuration(snapshot, name)?);
            }
        }
        for candidate in options.candidates.iter().flat_map(|candidates| candidates.iter()) {
            if let Some(configuration) = shown.get_mut(&candidate.name) {
                configuration.overlay(candidate.configuration.clone());
            }
        }
        for configuration in shown.values_mut() {
            for &name in TAKEN {
                let moved = configuration.parameters.remove(name);
                configuration.parameters.extend(moved.map(|value| (format!("param_{name}"), value)));
            }
        }
        Ok(Self(Some(shown)))
    }

    /// `names` has the algorithm of each row.
    #[cfg(feature = "tables")]
    pub fn add_to<'a>(&self, columns: Columns, names: impl Iterator<Item = &'a str>) -> Columns {
        let Some(shown) = &self.0 else { return columns };
        let mut layout = ParameterColumns::default();
        shown.values().for_each(|configuration| layout.admit(configuration));
        let unknown = Configuration::default();
        layout.add_to(columns, &Vec::from_iter(names.map(|name| shown.get(name).unwrap_or(&unknown))))
    }
}

/// Empty where the store has none.
pub(super) fn stored_configuration(snapshot: &Snapshot, name: &str) -> Result<Configuration> {
    let Some(id) = snapshot.catalog().algorithms.id(name) else { return Ok(Configuration::default()) };
    Ok(snapshot.tables().configuration(id)?.unwrap_or_default())
}
