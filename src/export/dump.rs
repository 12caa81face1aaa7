//! Writes all that the user stored, and nothing derived, as Parquet. `schema/format.md` describes the files.

use std::path::Path;
use std::sync::Arc;

use arrow_array::Float64Array;

use super::{Batches, rows};
use crate::control::Control;
use crate::error::{Error, Result, bail};
use crate::files::save_batches;
use crate::snapshot::Snapshot;
use crate::store::{Catalog, Facts, IngestRecord, ProblemRecord, Role, Stored, TableId};
use crate::table::{Columns, Table};
use crate::targets::Roster;

pub(super) const DUMP_VERSION: &str = "1";
/// The settings come last, so a folder that has them is whole.
pub(super) const FILES: [&str; 5] =
    ["problems.parquet", "given.parquet", "runs.parquet", "ingests.parquet", "settings.parquet"];
/// Marks a folder whose files are being replaced.
pub(super) const UNFINISHED: &str = ".unfinished-dump";
pub(super) const ROLES: [(Role, &str); 3] =
    [(Role::New, "new"), (Role::Replaces, "replaces"), (Role::Extends, "extends")];

fn layers(records: &[ProblemRecord]) -> Vec<(&str, &Facts)> {
    records
        .iter()
        .flat_map(|record| record.layers.iter().map(|layer| (record.name.as_str(), layer)))
        .collect()
}

/// A null is a feature that the ingest did not name, and NaN one that it named as unknown.
fn problems(records: &[ProblemRecord], features: &Roster) -> Columns {
    let (names, facts): (Vec<&str>, Vec<&Facts>) = layers(records).into_iter().unzip();
    let cells: Vec<Vec<Option<f64>>> = facts
        .iter()
        .map(|facts| features.spread(facts.features.iter().map(|(id, value)| (id, Some(value))), None))
        .collect();
    let columns = rows::details(
        Columns::new()
            .text("problem", names)
            .count("ingest", facts.iter().map(|facts| facts.ingest as usize)),
        &facts,
    );
    features.names.iter().enumerate().fold(columns, |columns, (at, name)| {
        columns.array(
            &format!("feature.{name}"),
            Arc::new(cells.iter().map(|row| row[at]).collect::<Float64Array>()),
        )
    })
}

fn given(records: &[ProblemRecord], catalog: &Catalog) -> Columns {
    let algorithm = |id: &u32| catalog.algorithms.name(*id);
    let mut rows = Vec::new();
    for record in records {
        rows.extend(
            record
                .aliases
                .iter()
                .map(|alias| (record.name.as_str(), 0, ("alias", alias.as_str(), None, f64::NAN))),
        );
    }
    for (problem, facts) in layers(records) {
        let tags = facts
            .tags
            .iter()
            .map(|(&key, value)| ("tag", catalog.problem_tags.name(key), Some(value.as_str()), f64::NAN));
        let labels = facts.labels.iter().map(|(id, &label)| ("label", algorithm(id), None, f64::from(label)));
        let ranks = facts.ranks.iter().map(|(id, &rank)| ("rank", algorithm(id), None, rank));
        let pairs = facts.disagreements.iter().map(|((first, second), &share)| {
            ("disagreement", algorithm(first), Some(algorithm(second)), share)
        });
        rows.extend(
            tags.chain(labels).chain(ranks).chain(pairs).map(|cell| (problem, facts.ingest as usize, cell)),
        );
    }
    rows.sort_by_key(|row| row.0);
    Columns::new()
        .text("problem", rows.iter().map(|row| row.0))
        .count("ingest", rows.iter().map(|row| row.1))
        .text("kind", rows.iter().map(|row| row.2.0))
        .text("name", rows.iter().map(|row| row.2.1))
        .optional_text("text", rows.iter().map(|row| row.2.2))
        .number("number", rows.iter().map(|row| row.2.3))
}

fn runs(problems: &[Stored], catalog: &Catalog) -> Columns {
    let roles =
        problems.iter().flat_map(|stored| &stored.runs.rows).map(|row| ROLES[row.notes().role as usize].1);
    rows::runs(problems, catalog, "metric.").text("role", roles)
}

fn settings(catalog: &Catalog) -> Columns {
    let mut rows = vec![
        ("dump", "version", DUMP_VERSION.to_owned()),
        ("dump", "last_ingest", catalog.last_ingest.to_string()),
    ];
    rows.extend([
        ("dump", "problems", catalog.problem_count.to_string()),
        ("dump", "runs", catalog.run_count.to_string()),
    ]);
    let direction = |id: u32| if catalog.maximized.contains(&id) { "maximize" } else { "minimize" };
    rows.extend(
        std::collections::BTreeSet::from_iter(catalog.metrics.in_use())
            .into_iter()
            .map(|id| ("metric", catalog.metrics.name(id), direction(id).into())),
    );
    rows.extend(
        catalog.objective.settings.iter().map(|(name, value)| ("objective", name.as_str(), value.clone())),
    );
    rows.extend(catalog.algorithms.aliases().map(|(alias, name)| ("alias", alias, name.into())));
    rows.extend(catalog.retired.iter().map(|&id| ("retired", catalog.algorithms.name(id), String::new())));
    Columns::new()
        .text("kind", rows.iter().map(|row| row.0))
        .text("name", rows.iter().map(|row| row.1))
        .text("value", rows.iter().map(|row| &row.2))
}

impl Snapshot {
    /// Writes all that the user stored into a folder, as Parquet, and lists the files.
    /// [`Transaction::restore`](crate::Transaction::restore) reads it back.
    ///
    /// An earlier dump in the folder is replaced only once the new one is whole.
    pub fn dump(&self, folder: impl AsRef<Path>, control: &Control) -> Result<Table> {
        let folder = folder.as_ref();
        let catalog = self.catalog();
        let failed = |cause: std::io::Error| Error::io("write a dump to", folder, cause);
        let unfinished = folder.join(UNFINISHED);
        if let Some(file) = FILES
            .iter()
            .find(|file| folder.join(file).exists())
            .filter(|_| !folder.join(FILES[4]).exists() && !unfinished.exists())
        {
            bail!("{} holds a {file} that is no part of a dump; name another folder", folder.display());
        }
        std::fs::create_dir_all(folder).map_err(failed)?;
        let drafts = tempfile::Builder::new().prefix(".whichalgo-").tempdir_in(folder).map_err(failed)?;
        let features = Roster::new(&catalog.features, catalog.features.in_use());
        let ingests: Vec<(u32, IngestRecord)> = self.tables().all(TableId::Ingests)?;
        let save = |file: &str, (schema, batches): (_, Batches<'_>)| {
            save_batches(&drafts.path().join(file), schema, batches.map(|batch| Ok(batch?.0)))
        };
        let with_runs = |id, record| Stored::with_runs(self.tables(), id, record).map(Some);
        save(
            FILES[0],
            self.stream(control, |_, record| Ok(Some(record)), |records| problems(records, &features))?,
        )?;
        save(
            FILES[1],
            self.stream(control, |_, record| Ok(Some(record)), |records| given(records, catalog))?,
        )?;
        save(FILES[2], self.stream(control, with_runs, |stored| runs(stored, catalog))?)?;
        save(FILES[3], super::whole(rows::ingests(&ingests)))?;
        save(FILES[4], super::whole(settings(catalog)))?;
        let move_in = || {
            // Files of two dumps must never pass for one.
            std::fs::write(&unfinished, "")?;
            FILES.iter().try_for_each(|file| std::fs::rename(drafts.path().join(file), folder.join(file)))?;
            std::fs::remove_file(&unfinished)?;
            FILES
                .iter()
                .map(|file| Ok(folder.join(file).metadata()?.len() as usize))
                .collect::<std::io::Result<Vec<usize>>>()
        };
        Ok(Columns::new().text("file", FILES).count("bytes", move_in().map_err(failed)?).table(Vec::new()))
    }
}
