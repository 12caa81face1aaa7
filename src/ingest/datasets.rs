//! Many raw datasets at once: in parallel, each file read once, every bad one named.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use rayon::prelude::*;

use super::{Inputs, facts, with_rows};
use crate::control::Control;
use crate::dataset::{self, Dataset};
use crate::error::{Error, ErrorKind, Result, bail, counted};
use crate::facts::Problem;
use crate::files::{Rows, Source};
use crate::message::{Notice, notice};
use crate::metafeatures::MetaFeatures;
use crate::table::Table;
use crate::write::Transaction;

/// Hundreds of datasets would bury the notices that matter.
const MOST_NOTICES: usize = 12;
const TABLE_ENDINGS: [&str; 9] = ["csv", "tsv", "tab", "arff", "parquet", "pq", "arrow", "feather", "xlsx"];

/// A problem as a table lists it, or as a file stands for it.
#[derive(Default)]
pub(super) struct Entry {
    pub name: String,
    pub group: Option<String>,
    pub file: Option<String>,
    target: Option<String>,
    fold: Option<u32>,
    feature_cost: Option<f64>,
    tags: Vec<(String, String)>,
    /// The position in `Inputs::dataset`, unless the file is in the folder.
    direct: Option<usize>,
    /// The position in `Inputs::problems`, the name of its places, and the place.
    listed: Option<(usize, &'static str, u64)>,
}

impl Entry {
    fn problem(&self) -> Problem<'_> {
        let [group, file, target] = [&self.group, &self.file, &self.target].map(Option::as_deref);
        let tags = self.tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        Problem {
            group,
            file,
            target,
            tags,
            fold: self.fold,
            feature_cost: self.feature_cost,
            ..Problem::new(&self.name)
        }
    }
}

pub(super) fn add_problems_and_datasets(transaction: &mut Transaction<'_>, inputs: &Inputs) -> Result<()> {
    let control = transaction.control();
    if inputs.datasets.is_none() {
        for source in &inputs.problems {
            with_rows(transaction, source, &inputs.read_options, |transaction, rows| {
                facts::read_problems(rows, inputs, control, |place, problem| {
                    transaction.at(place);
                    transaction.add_problem(problem)
                })
            })?;
        }
    }
    let Outcome { done, notices } = inputs.extract(control)?;
    notices.into_iter().for_each(|notice| transaction.notice(notice));
    let about_datasets = done.iter().flat_map(|(entry, features)| {
        features.iter().flat_map(MetaFeatures::notice_details).map(|notice| notice.clone().at(&entry.name))
    });
    shortened(about_datasets.collect()).into_iter().for_each(|notice| transaction.notice(notice));
    let mut current = None;
    for (entry, features) in &done {
        let (name, unit, place) = match (entry.listed, entry.direct) {
            (Some((table, unit, place)), _) => (inputs.problems[table].to_string(), unit, place),
            (None, Some(position)) => (inputs.dataset[position].to_string(), "row", 0),
            (None, None) => (inputs.datasets.clone().unwrap_or_default().display().to_string(), "row", 0),
        };
        if current.as_ref() != Some(&name) {
            transaction.begin_source(current.insert(name), unit);
        }
        transaction.at(place);
        let Problem { features, extractor_version, .. } =
            features.as_ref().map(Problem::from).unwrap_or_default();
        transaction.add_problem(&Problem { features, extractor_version, ..entry.problem() })?;
    }
    Ok(())
}

fn shortened(mut notices: Vec<Notice>) -> Vec<Notice> {
    if notices.len() > MOST_NOTICES + 1 {
        let rest = counted(notices.split_off(MOST_NOTICES).len(), "more notice");
        notices.push(notice!(
            Reading,
            "{rest} about datasets; `whichalgo features` on one dataset shows all of its own"
        ));
    }
    notices
}

/// What work on the datasets gave, in the order of the entries. An entry without a file has no value.
pub(super) struct Outcome<T> {
    pub done: Vec<(Entry, Option<T>)>,
    pub notices: Vec<Notice>,
}

impl Inputs {
    /// Extracts the meta-features of the datasets, without a store: `problem`, then one column per feature.
    ///
    /// ```no_run
    /// let inputs = whichalgo::Inputs::new().problems("problems.csv").datasets("datasets");
    /// inputs.extract_features()?.save("features.parquet")?;
    /// # Ok::<(), whichalgo::Error>(())
    /// ```
    pub fn extract_features(&self) -> Result<Table> {
        self.tabulate(MetaFeatures::table)
    }

    /// As [`extract_features`](Self::extract_features), in the shape of [`MetaFeatures::explain`].
    pub fn explain_features(&self) -> Result<Table> {
        self.tabulate(MetaFeatures::explain)
    }

    fn tabulate(&self, tabulate: fn(&[MetaFeatures]) -> Table) -> Result<Table> {
        self.check_has_datasets()?;
        let Outcome { done, mut notices } = self.extract(&self.feature_options.control)?;
        let features: Vec<MetaFeatures> = done.into_iter().filter_map(|(_, features)| features).collect();
        let table = tabulate(&features);
        let about_datasets = table.notice_details().to_vec();
        notices.extend(if features.len() > 1 { shortened(about_datasets) } else { about_datasets });
        Ok(Table { notices: notices.into(), ..table })
    }

    pub(super) fn check_has_datasets(&self) -> Result<()> {
        if self.dataset.is_empty() && self.datasets.is_none() {
            bail!("no dataset is given; name one, or a folder with --datasets");
        }
        Ok(())
    }

    fn extract(&self, control: &Control) -> Result<Outcome<MetaFeatures>> {
        let alone = self.datasets.is_none() && self.dataset.len() == 1;
        let options =
            self.feature_options.clone().control(if alone { control.clone() } else { control.quiet() });
        self.each_dataset(&if alone { control.quiet() } else { control.clone() }, |_, dataset| {
            dataset.features(&options)
        })
    }

    pub(super) fn each_dataset<T: Send>(
        &self,
        control: &Control,
        work: impl Fn(&Entry, Dataset) -> Result<T> + Sync,
    ) -> Result<Outcome<T>> {
        let mut notices = Vec::new();
        let entries = self.entries(control, &mut notices)?;
        let mut by_file = BTreeMap::<_, Vec<usize>>::new();
        for (position, entry) in
            entries.iter().enumerate().filter(|(_, entry)| entry.file.is_some() || entry.direct.is_some())
        {
            by_file.entry((entry.direct, entry.file.as_deref())).or_default().push(position);
        }
        let stage = control.stage("describing datasets", by_file.values().map(Vec::len).sum());
        let one_file = |positions: &Vec<usize>| -> Vec<(usize, Result<T>)> {
            let read = control.check().and_then(|()| self.read_columns(&entries[positions[0]], control));
            let one = |&position: &usize| {
                let entry = &entries[position];
                let value = read.clone().and_then(|(source, columns)| {
                    let options = self.dataset_options.clone();
                    let options = entry.target.iter().fold(options, |options, target| options.target(target));
                    work(
                        entry,
                        columns.dataset(&entry.name, &options).map_err(|error| error.in_file(source))?,
                    )
                });
                (position, stage.advance(1).and(value))
            };
            positions.par_iter().map(one).collect()
        };
        let files: Vec<&Vec<usize>> = by_file.values().collect();
        let mut values: BTreeMap<usize, Result<T>> =
            files.into_par_iter().with_max_len(1).flat_map_iter(one_file).collect();
        control.check()?;
        let mut done = Vec::new();
        let mut errors = Vec::new();
        for (position, entry) in entries.into_iter().enumerate() {
            match values.remove(&position).transpose() {
                Ok(value) => done.push((entry, value)),
                Err(error) => errors.push(error),
            }
        }
        notices.extend(self.judge(errors, done.len())?);
        Ok(Outcome { done, notices })
    }

    /// Fails with every error, or turns them into notices.
    fn judge(&self, errors: Vec<Error>, good: usize) -> Result<Vec<Notice>> {
        let mut seen = foldhash::HashSet::default();
        let messages: Vec<&str> =
            errors.iter().map(Error::quoted).filter(|text| seen.insert(*text)).collect();
        match &errors[..] {
            [] => Ok(Vec::new()),
            [only] if good == 0 => Err(only.clone()),
            _ if self.skip_bad_files && good > 0 => {
                Ok(messages.iter().map(|message| notice!(LeftOut, "skipped {message}")).collect())
            }
            _ => {
                let count = counted(errors.len(), "dataset");
                let list = messages.join("\n  ");
                let remedy = if good > 0 { "mend each, or use --skip-bad-files" } else { "mend each" };
                Err(Error::new(ErrorKind::Input, format!("{count} cannot be used; {remedy}:\n  {list}")))
            }
        }
    }

    fn read_columns(
        &self,
        entry: &Entry,
        control: &Control,
    ) -> Result<(Source, std::sync::Arc<dataset::Source>)> {
        let source = match (entry.direct, &self.datasets, &entry.file) {
            (None, Some(folder), Some(file)) => inside(folder, file)?,
            _ => self.dataset[entry.direct.unwrap_or_default()].clone(),
        };
        let columns = dataset::Source::read(&source, &self.read_options, &self.dataset_options, control)?;
        Ok((source, columns))
    }

    fn entries(&self, control: &Control, notices: &mut Vec<Notice>) -> Result<Vec<Entry>> {
        let mut entries = match &self.datasets {
            Some(folder) if !folder.is_dir() => {
                bail!("{} is not a folder; check --datasets", folder.display())
            }
            Some(folder) if self.problems.is_empty() => tables_in(folder)?,
            Some(_) => self.listed(control, notices)?,
            None => Vec::new(),
        };
        for (position, source) in self.dataset.iter().enumerate() {
            let file =
                source.path().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
            let given = self.problem_name.clone().filter(|_| self.dataset.len() == 1);
            entries.push(Entry {
                name: given.unwrap_or_else(|| source.stem()),
                file,
                direct: Some(position),
                ..Entry::default()
            });
        }
        let mut seen = foldhash::HashSet::default();
        if let Some(twice) = entries.iter().find(|entry| !seen.insert(entry.name.as_str())) {
            bail!(
                "two datasets would both be the problem {:?}; rename one, or name them in --problems",
                twice.name
            );
        }
        Ok(entries)
    }

    fn listed(&self, control: &Control, notices: &mut Vec<Notice>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for (table, source) in self.problems.iter().enumerate() {
            let mut rows = Rows::open(source, &self.read_options)?;
            rows.check_distinct_names()?;
            let unit = rows.unit;
            facts::read_problems(&mut rows, self, &control.quiet(), |place, problem| {
                let [group, file, target] =
                    [problem.group, problem.file, problem.target].map(|text| text.map(Into::into));
                let tags = problem.tags.iter().map(|&(key, value)| (key.into(), value.into())).collect();
                let name = problem.name.into();
                let fold = problem.fold;
                let feature_cost = problem.feature_cost;
                let listed = Some((table, unit, place));
                entries.push(Entry {
                    name,
                    group,
                    file,
                    target,
                    fold,
                    feature_cost,
                    tags,
                    direct: None,
                    listed,
                });
                Ok(())
            })?;
            notices.extend(rows.notices);
        }
        Ok(entries)
    }
}

fn tables_in(folder: &Path) -> Result<Vec<Entry>> {
    let unreadable = |error| Error::io("read", folder, error);
    let mut entries = Vec::new();
    for item in folder.read_dir().map_err(unreadable)? {
        let file = item.map_err(unreadable)?.file_name().to_string_lossy().into_owned();
        let lower = file.to_lowercase();
        let ending = lower.trim_end_matches(".gz").rsplit_once('.').map_or("", |parts| parts.1);
        if TABLE_ENDINGS.contains(&ending) && !file.starts_with(['.', '~']) {
            entries.push(Entry {
                name: Source::from(file.as_str()).stem(),
                file: Some(file),
                ..Entry::default()
            });
        }
    }
    if entries.is_empty() {
        bail!("{} holds no table; check --datasets, or list its files in --problems", folder.display());
    }
    entries.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(entries)
}

/// The file that a problems table names, which neither `..` nor a link may take out of the folder.
fn inside(folder: &Path, file: &str) -> Result<Source> {
    let relative = file.replace('\\', "/");
    let path = folder.join(&relative);
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::io("read", path, error));
    let descends = Path::new(&relative)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if !descends || !real(&path)?.starts_with(real(folder)?) {
        bail!(
            "{file:?} is outside {}; give --datasets the folder that holds it, and a path within",
            folder.display()
        );
    }
    Ok(path.into())
}
