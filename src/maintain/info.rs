//! A store described in a table.

use crate::error::Result;
use crate::snapshot::{SavedModel, Snapshot};
use crate::store::{FORMAT_VERSION, TableId, decode};
use crate::table::{Columns, Table};
use crate::targets::Objective;
use crate::write::upkeep::allowed_writes;

impl Snapshot {
    /// What the store holds, as rows of `item` and `value`.
    pub fn info(&self) -> Result<Table> {
        let catalog = self.catalog();
        let tables = self.tables();
        let direction = |id: u32| {
            format!(
                "{} ({})",
                catalog.metrics.name(id),
                if catalog.maximized.contains(&id) { "maximize" } else { "minimize" }
            )
        };
        let scale = match catalog.index_revision {
            None => "follows every write".into(),
            Some(revision) => {
                let written = tables.count(TableId::Touched)?;
                let allowed = allowed_writes(catalog);
                format!(
                    "kept since revision {revision}, with {written} problems written since; renewed above {allowed}, by a new feature, or by `compact`"
                )
            }
        };
        let mut rows = vec![
            ("format", FORMAT_VERSION.to_string()),
            ("revision", catalog.revision.to_string()),
            ("problems", catalog.problem_count.to_string()),
            ("algorithms", catalog.active_algorithms().len().to_string()),
            ("retired algorithms", catalog.retired.len().to_string()),
            ("features", catalog.features.in_use().len().to_string()),
            ("runs", catalog.run_count.to_string()),
            ("problems with given labels or ranks", catalog.given_count.to_string()),
            ("ingests", tables.count(TableId::Ingests)?.to_string()),
            ("metrics", catalog.metrics.in_use().into_iter().map(direction).collect::<Vec<_>>().join(", ")),
            (
                "extractor version",
                catalog.extractors.keys().map(u32::to_string).collect::<Vec<_>>().join(", "),
            ),
            ("scale", scale),
        ];
        if catalog.run_count > 0 {
            rows.push((
                "objective",
                Objective::new()
                    .resolve(catalog)
                    .map_or_else(|error| error.to_string(), |goal| goal.to_string()),
            ));
        }
        tables.scan(TableId::Models, &[], &mut |key, bytes| {
            let saved = decode::<SavedModel>(bytes)?;
            let key = String::from_utf8_lossy(key);
            rows.push((
                if saved.is_current(self) || saved.follows_writes { "saved model" } else { "stale model" },
                key.into(),
            ));
            Ok(true)
        })?;
        rows.retain(|row| !row.1.is_empty());
        Ok(Columns::new()
            .text("item", rows.iter().map(|row| row.0))
            .text("value", rows.iter().map(|row| &row.1))
            .table(Vec::new()))
    }
}
