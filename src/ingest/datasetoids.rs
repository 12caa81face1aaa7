//! Lists datasetoids as a problems table, and writes them as files.

use std::path::Path;

use super::Inputs;
use super::datasets::Outcome;
use crate::dataset::Dataset;
use crate::error::{Error, Result, bail};
use crate::message::notice;
use crate::table::{Columns, Table};

/// `problem`, `group`, `file` and `target`.
type Row = [String; 4];

impl Inputs {
    /// The further problems that the datasets give, as a problems table: `problem`, `group`, `file`, `target`.
    ///
    /// Each has the group of its dataset, and names that dataset's file with another target.
    pub fn datasetoids(&self) -> Result<Table> {
        self.list_datasetoids(|_| Ok(None))
    }

    /// As [`datasetoids`](Self::datasetoids), but writes each into `folder`, with its target last, and lists
    /// those files. `ending` is one that [`Dataset::save`] takes, such as `arff`.
    pub fn save_datasetoids(&self, folder: impl AsRef<Path>, ending: &str) -> Result<Table> {
        let folder = folder.as_ref();
        if !ending.chars().all(char::is_alphanumeric) {
            bail!("{ending:?} is no file ending; give one such as arff or parquet");
        }
        std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, error))?;
        self.list_datasetoids(|datasetoid| {
            let file = format!("{}.{ending}", file_name(datasetoid.name()));
            let path = folder.join(&file);
            if path.is_symlink() {
                bail!("{} is a link, which may lead out of the folder; remove it", path.display());
            }
            datasetoid.save(path).map(|()| Some(file))
        })
    }

    fn list_datasetoids(&self, save: impl Fn(&Dataset) -> Result<Option<String>> + Sync) -> Result<Table> {
        self.check_has_datasets()?;
        let Outcome { done, mut notices } =
            self.each_dataset(&self.feature_options.control, |entry, dataset| {
                let row = |datasetoid: Dataset| -> Result<Row> {
                    let file = save(&datasetoid)?.or_else(|| entry.file.clone()).unwrap_or_default();
                    let group = entry.group.as_ref().unwrap_or(&entry.name).clone();
                    Ok([
                        datasetoid.name().into(),
                        group,
                        file,
                        datasetoid.target().unwrap_or_default().into(),
                    ])
                };
                dataset.datasetoids().map(row).collect::<Result<Vec<Row>>>()
            })?;
        let rows: Vec<Row> = done.into_iter().filter_map(|(_, rows)| rows).flatten().collect();
        if rows.is_empty() {
            notices.push(notice!(
                Reading,
                "there is no datasetoid, as no attribute is nominal with two or more values"
            ));
        }
        let names = ["problem", "group", "file", "target"].into_iter().enumerate();
        let add =
            |table: Columns, (column, name)| table.text(name, rows.iter().map(|row: &Row| &row[column]));
        Ok(names.fold(Columns::new(), add).table(notices))
    }
}

/// A name with each character that a path gives meaning to written as `%XX`, so distinct names stay distinct.
fn file_name(name: &str) -> String {
    let escaped = |(at, symbol): (usize, char)| {
        let special = symbol.is_control() || "/\\:*?\"<>|%".contains(symbol) || (at == 0 && symbol == '.');
        if special { format!("%{:02X}", u32::from(symbol)) } else { symbol.into() }
    };
    name.char_indices().map(escaped).collect()
}
