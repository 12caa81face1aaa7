//! Whether a file that was compiled earlier is still good enough.

use std::path::Path;

use whichalgo_compile::{Feature, NamedTree};
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::{message, setting};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use super::Compiled;

/// How far a compiled file has fallen behind; see [`Compiled::check`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The share by which its picks cost more than a new tree's. It is 0 where they do not.
    pub extra_cost: f64,
    /// The share that is allowed.
    pub margin: f64,
}

#[cfg(feature = "tables")]
impl Drift {
    /// One row.
    pub fn to_table(&self) -> Table {
        Columns::new()
            .number("extra_cost", [self.extra_cost])
            .number("margin", [self.margin])
            .table(Vec::new())
    }
}

impl Compiled {
    /// Runs the tree of an earlier file on today's results, and gives the share by which it costs more than this
    /// tree does on held-out groups. The file is not changed.
    ///
    /// # Errors
    /// Where that share is above the [`margin`](crate::CompileOptions::margin), or the file holds no tree.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<Drift> {
        let path = path.as_ref();
        let source = std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, cause))?;
        let in_file = |error: Error| error.in_file(path.display());
        let earlier = NamedTree::from_source(&source).map_err(in_file)?;
        let excess = self.excess_of(&earlier).map_err(in_file)?;

        let margin = self.settings.allowed_excess();
        if excess > margin {
            let [excess, margin] = [excess, margin].map(|share| 100.0 * share);
            let text = message![
                "its picks cost {excess:.2}% more than a new tree's, and the margin is {margin:.2}%; \
                 compile it again, or raise ",
                setting("margin")
            ];
            return Err(in_file(Error::input(text)));
        }
        Ok(Drift { extra_cost: excess, margin })
    }

    fn excess_of(&self, earlier: &NamedTree) -> Result<f64> {
        let today = &self.named;
        let mut columns = Vec::new();
        for (at, feature) in earlier.features.iter().enumerate() {
            let is_same = |now: &Feature| {
                now.name == feature.name && now.categories.is_some() == feature.categories.is_some()
            };
            let column = today.features.iter().position(is_same);
            if column.is_none() && earlier.tree.reads(at) {
                let name = &feature.name;
                bail!([Feature: name], "it reads a feature {name:?} that these results lack; compile it again");
            }
            columns.push(column);
        }
        let value = |features: &[f64], at: usize| {
            columns[at].map_or(f64::NAN, |column| {
                recoded(features[column], &today.features[column], &earlier.features[at])
            })
        };
        let pick = |features: &[f64]| {
            let name = &earlier.algorithms[earlier.tree.leaf_by(|at| value(features, at)).pick()];
            today.algorithms.iter().position(|known| known == name)
        };
        Ok(self.fitted.excess_of(&self.costs, pick))
    }
}

/// New categories shift the codes of the old ones.
fn recoded(value: f64, from: &Feature, to: &Feature) -> f64 {
    match &from.categories {
        Some(categories) if !value.is_nan() => to.code(&categories[value as usize]) as f64,
        _ => value,
    }
}
