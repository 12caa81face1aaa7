//! The problems that come with raw datasets: listed in a table, found in a folder, or given one by one.

use std::path::{Component, Path};

use whichalgo_core::control::Control;
use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Notice, message, setting};
use whichalgo_features::dataset::{Dataset, DatasetOptions, TargetChoice, Task};
use whichalgo_tables::{Rows, Source};

use super::{Inputs, facts};

const TABLE_ENDINGS: [&str; 9] = ["csv", "tsv", "tab", "arff", "parquet", "pq", "arrow", "feather", "xlsx"];

/// A problem as a table lists it, or as a file stands for it.
#[derive(Default)]
pub(super) struct ListedProblem {
    pub name: String,
    pub group: Option<String>,
    pub file: Option<String>,
    pub origin: Origin,
    target: Option<String>,
    task: Option<String>,
    fold: Option<u32>,
    feature_cost: Option<f64>,
    tags: Vec<(String, String)>,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Origin {
    /// A file in the folder of datasets.
    #[default]
    Folder,
    /// A row of one of `Inputs::problems`, whose places are called `unit`.
    Listed { table: usize, unit: &'static str, place: u64 },
    /// One of `Inputs::dataset`.
    Given(usize),
}

#[derive(Clone, Debug)]
pub(super) enum GivenDataset {
    Unread(Source),
    Loaded(Dataset),
}

impl std::fmt::Display for GivenDataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unread(source) => source.fmt(f),
            Self::Loaded(dataset) => f.write_str(dataset.name()),
        }
    }
}

/// Which file a problem's dataset is in. Problems that share one are described from one reading of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DatasetFile<'a> {
    InFolder(&'a str),
    Given(usize),
}

impl ListedProblem {
    fn listed(problem: &Problem<'_>, origin: Origin) -> Self {
        Self {
            name: problem.name.into(),
            group: problem.group.map(Into::into),
            file: problem.file.map(Into::into),
            origin,
            target: problem.target.map(Into::into),
            task: problem.task.map(Into::into),
            fold: problem.fold,
            feature_cost: problem.feature_cost,
            tags: problem.tags.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
        }
    }

    pub fn problem(&self) -> Problem<'_> {
        Problem {
            group: self.group.as_deref(),
            file: self.file.as_deref(),
            target: self.target.as_deref(),
            tags: self.tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect(),
            task: self.task.as_deref(),
            fold: self.fold,
            feature_cost: self.feature_cost,
            ..Problem::new(&self.name)
        }
    }

    pub fn dataset_file(&self) -> Option<DatasetFile<'_>> {
        match self.origin {
            Origin::Given(position) => Some(DatasetFile::Given(position)),
            Origin::Folder | Origin::Listed { .. } => self.file.as_deref().map(DatasetFile::InFolder),
        }
    }

    /// The options that hold for all datasets, with what this problem says of itself in their place.
    pub fn dataset_options(&self, for_all: &DatasetOptions) -> DatasetOptions {
        let mut options = for_all.clone();
        if let Some(target) = &self.target {
            options = options.target(target);
        }
        // A problem's task may be any word, of which only two say how to read a target.
        let task = self.task.as_ref().and_then(|task| task.parse::<Task>().ok());
        match (task, &options.target) {
            (None, _) | (_, TargetChoice::Absent) => options,
            (Some(task), _) => options.task(task),
        }
    }
}

impl Inputs {
    pub(super) fn dataset_entries(
        &self,
        control: &Control,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<ListedProblem>> {
        let mut entries = match &self.datasets {
            Some(folder) if !folder.is_dir() => {
                let folder = folder.display();
                bail!([File: folder], message!["{folder} is not a folder; check ", setting("datasets")])
            }
            Some(folder) if self.problems.is_empty() => tables_in(folder)?,
            Some(_) => self.listed_entries(control, notices)?,
            None => Vec::new(),
        };
        for (position, given) in self.dataset.iter().enumerate() {
            let (own_name, file) = match given {
                GivenDataset::Unread(source) => (source.stem(), source.path().and_then(Path::file_name)),
                GivenDataset::Loaded(dataset) => (dataset.name().into(), None),
            };
            let given_name = self.problem_name.clone().filter(|_| self.dataset.len() == 1);
            entries.push(ListedProblem {
                name: given_name.unwrap_or(own_name),
                file: file.map(|name| name.to_string_lossy().into_owned()),
                origin: Origin::Given(position),
                ..ListedProblem::default()
            });
        }
        check_distinct_names(&entries)?;
        self.check_target_applies(&entries)?;
        Ok(entries)
    }

    fn listed_entries(&self, control: &Control, notices: &mut Vec<Notice>) -> Result<Vec<ListedProblem>> {
        let mut entries = Vec::new();
        for (table, source) in self.problems.iter().enumerate() {
            let mut rows = Rows::open(source, &self.read_options)?;
            rows.check_distinct_names()?;
            let unit = rows.unit;
            facts::read_problems(&mut rows, self, &control.quiet(), |place, problem| {
                entries.push(ListedProblem::listed(problem, Origin::Listed { table, unit, place }));
                Ok(())
            })?;
            notices.extend(rows.notices);
        }
        Ok(entries)
    }

    /// Refuses a choice of target that every problem overrides with another.
    fn check_target_applies(&self, entries: &[ListedProblem]) -> Result<()> {
        let (chosen, named_by) = match &self.dataset_options.target {
            TargetChoice::Last => return Ok(()),
            TargetChoice::Named(target) => (Some(target), "target"),
            TargetChoice::Absent => (None, "no_target"),
        };
        let overrides = |entry: &ListedProblem| entry.target.is_some() && entry.target.as_ref() != chosen;
        if !entries.is_empty() && entries.iter().all(overrides) {
            bail!(message![
                setting(named_by),
                " has no effect, as every listed problem names a target of its own; leave it out, or \
             empty the column \"target\""
            ]);
        }
        Ok(())
    }

    pub(super) fn locate(&self, file: DatasetFile<'_>) -> Result<GivenDataset> {
        let folder = self.datasets.as_deref().unwrap_or(Path::new("."));
        match file {
            DatasetFile::Given(position) => Ok(self.dataset[position].clone()),
            DatasetFile::InFolder(file) => inside(folder, file).map(GivenDataset::Unread),
        }
    }
}

fn check_distinct_names(entries: &[ListedProblem]) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    if let Some(ListedProblem { name, .. }) = entries.iter().find(|entry| !seen.insert(entry.name.as_str())) {
        bail!([Problem: name], message!["two datasets would both be the problem {name:?}; rename one, or name them in ", setting("problems")]);
    }
    Ok(())
}

fn tables_in(folder: &Path) -> Result<Vec<ListedProblem>> {
    let unreadable = |error| Error::io("read", folder, error);
    let mut entries = Vec::new();
    for item in folder.read_dir().map_err(unreadable)? {
        let file = item.map_err(unreadable)?.file_name().to_string_lossy().into_owned();
        if is_table(&file) {
            let name = Source::from(file.as_str()).stem();
            entries.push(ListedProblem { name, file: Some(file), ..ListedProblem::default() });
        }
    }
    if entries.is_empty() {
        let folder = folder.display();
        bail!([File: folder], message!["{folder} holds no table; check ", setting("datasets"), ", or list its files in ", setting("problems")]);
    }
    entries.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(entries)
}

/// Hidden files and the lock files of spreadsheets are none.
fn is_table(file: &str) -> bool {
    let lower = file.to_lowercase();
    let ending = lower.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, ending)| ending);
    TABLE_ENDINGS.contains(&ending) && !file.starts_with(['.', '~'])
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
        bail!([File: file], message!["{file:?} is outside ", folder.display(), "; give ", setting("datasets"), " the folder that holds it, and a path within"]);
    }
    Ok(path.into())
}
