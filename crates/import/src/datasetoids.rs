//! Lists datasetoids as a problems table, and writes them as files.

use std::path::Path;

use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::message::notice;
use whichalgo_features::dataset::Dataset;
use whichalgo_tables::table::{Columns, Table};

use super::Inputs;
use super::dataset_list::ListedProblem;
use super::datasets::{Batch, about_fileless};

/// A datasetoid in the problems table.
struct Row {
    problem: String,
    group: String,
    file: String,
    target: String,
}

/// Writes a datasetoid and gives its file, or gives none to list it under its dataset's file.
type Save<'a> = &'a (dyn Fn(&Dataset) -> Result<Option<String>> + Sync);

impl Inputs {
    /// The further problems that the datasets give, as a problems table: `problem`, `group`, `file`, `target`.
    ///
    /// Each has the group of its dataset, and names that dataset's file with another target.
    pub fn datasetoids(&self) -> Result<Table> {
        self.list_datasetoids(&|_| Ok(None))
    }

    /// As [`datasetoids`](Self::datasetoids), but writes each into `folder`, with its target last, and lists
    /// those files. `ending` is one that [`Dataset::save`] takes, such as `arff`.
    pub fn save_datasetoids(&self, folder: impl AsRef<Path>, ending: &str) -> Result<Table> {
        let folder = folder.as_ref();
        if !ending.chars().all(char::is_alphanumeric) {
            bail!([Value: ending], "{ending:?} is no file ending; give one such as arff or parquet");
        }
        Dataset::check_file_ending(&folder.join(format!("datasetoid.{ending}")))?;
        self.list_datasetoids(&|datasetoid| save_in(folder, ending, datasetoid).map(Some))
    }

    fn list_datasetoids(&self, save: Save<'_>) -> Result<Table> {
        self.check_only_datasets()?;
        let list = |entry: &ListedProblem, dataset: Dataset| rows_of(entry, &dataset, save);
        let Batch { done, mut notices } = self.each_dataset(&self.feature_options.control, list)?;
        self.read_options.check_used()?;
        notices.extend(about_fileless(&done));
        let rows: Vec<Row> = done.into_iter().filter_map(|done| done.value).flatten().collect();
        if rows.is_empty() {
            let reason = "no attribute is nominal with two or more values";
            notices.push(notice!(Reading, "there is no datasetoid, as {reason}"));
        }
        Ok(Columns::new()
            .text("problem", rows.iter().map(|row| &row.problem))
            .text("group", rows.iter().map(|row| &row.group))
            .text("file", rows.iter().map(|row| &row.file))
            .text("target", rows.iter().map(|row| &row.target))
            .table(notices))
    }
}

fn rows_of(entry: &ListedProblem, dataset: &Dataset, save: Save<'_>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for datasetoid in dataset.datasetoids() {
        rows.push(Row {
            problem: datasetoid.name().into(),
            group: entry.group.as_ref().unwrap_or(&entry.name).clone(),
            file: save(&datasetoid)?.or_else(|| entry.file.clone()).unwrap_or_default(),
            target: datasetoid.target().unwrap_or_default().into(),
        });
    }
    Ok(rows)
}

/// The folder is made only once there is something to write, so that bad input leaves nothing behind.
fn save_in(folder: &Path, ending: &str, datasetoid: &Dataset) -> Result<String> {
    std::fs::create_dir_all(folder).map_err(|error| Error::io("create", folder, error))?;
    let file = format!("{}.{ending}", file_name(datasetoid.name()));
    let path = folder.join(&file);
    if path.is_symlink() {
        let path = path.display();
        bail!([File: path], "{path} is a link, which may lead out of the folder; remove it");
    }
    datasetoid.save(path)?;
    Ok(file)
}

/// A name with each character that a path gives meaning to written as `%XX`, so distinct names stay distinct.
fn file_name(name: &str) -> String {
    let escaped = |(at, symbol): (usize, char)| {
        let special = symbol.is_control() || "/\\:*?\"<>|%".contains(symbol) || (at == 0 && symbol == '.');
        if special { format!("%{:02X}", u32::from(symbol)) } else { symbol.into() }
    };
    name.char_indices().map(escaped).collect()
}
