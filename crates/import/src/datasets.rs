//! Many raw datasets at once: in parallel, each file read once, every bad one named.

use std::collections::BTreeMap;

use rayon::prelude::*;
use whichalgo_core::control::{Control, Stage};
use whichalgo_core::error::{Error, Result, bail, counted, list_names};
use whichalgo_core::facts::Problem;
use whichalgo_core::message::{Field, Message, Notice, NoticeKind, command, message, notice, setting};
use whichalgo_features::dataset::{ColumnSet, Dataset};
use whichalgo_features::metafeatures::MetaFeatures;
use whichalgo_tables::table::Table;

use super::dataset_list::{DatasetFile, GivenDataset, ListedProblem, Origin};
use super::{Inputs, facts, with_rows};
use crate::Destination;

/// Hundreds of datasets would bury the notices that matter.
const MOST_NOTICES: usize = 12;

/// What work on the datasets gave, in the order of the entries.
pub(super) struct Batch<T> {
    pub done: Vec<Done<T>>,
    pub notices: Vec<Notice>,
}

pub(super) struct Done<T> {
    pub entry: ListedProblem,
    /// None for an entry without a file.
    pub value: Option<T>,
}

pub(super) fn add_problems_and_datasets(destination: &mut dyn Destination, inputs: &Inputs) -> Result<()> {
    let control = &destination.control();
    if inputs.datasets.is_none() {
        for source in &inputs.problems {
            let reading = with_rows(destination, source, &inputs.read_options, |destination, rows| {
                facts::read_problems(rows, inputs, control, |place, problem| {
                    destination.at(place);
                    destination.add_problem(problem)
                })
            })?;
            destination.add_reading(reading);
        }
    }
    let Batch { done, mut notices } = inputs.extract(control)?;
    let features = done.iter().filter_map(|done| done.value.as_ref());
    notices.extend(shortened(features.flat_map(MetaFeatures::notices_by_name).collect()));
    notices.into_iter().for_each(|notice| destination.notice(notice));
    add_described(destination, inputs, &done)
}

fn add_described(
    destination: &mut dyn Destination,
    inputs: &Inputs,
    done: &[Done<MetaFeatures>],
) -> Result<()> {
    let mut current_source = None;
    for Done { entry, value } in done {
        let (source, unit, place) = match entry.origin {
            Origin::Listed { table, unit, place } => (inputs.problems[table].to_string(), unit, place),
            Origin::Given(position) => (inputs.dataset[position].to_string(), "row", 0),
            Origin::Folder => (inputs.datasets.clone().unwrap_or_default().display().to_string(), "row", 0),
        };
        if current_source.as_ref() != Some(&source) {
            destination.begin_source(current_source.insert(source), unit);
        }
        destination.at(place);
        let Problem { features, extractor_version, task, .. } =
            value.as_ref().map(Problem::from).unwrap_or_default();
        let listed = entry.problem();
        destination.add_problem(&Problem {
            features,
            extractor_version,
            task: listed.task.or(inputs.task.as_deref()).or(task),
            ..listed
        })?;
    }
    Ok(())
}

fn shortened(mut notices: Vec<Notice>) -> Vec<Notice> {
    if notices.len() > MOST_NOTICES + 1 {
        let rest = notices.split_off(MOST_NOTICES).len();
        let notice = notice!(
            Reading,
            message![
                counted(rest, "more notice"),
                " about datasets; ",
                command("features"),
                " on one dataset shows all of its own"
            ]
        );
        notices.push(notice.about(Field::Count, rest));
    }
    notices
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
        self.check_only_datasets()?;
        let Batch { done, mut notices } = self.extract(&self.feature_options.control)?;
        self.read_options.check_used()?;
        notices.extend(about_fileless(&done));
        let features: Vec<MetaFeatures> = done.into_iter().filter_map(|done| done.value).collect();
        let table = tabulate(&features);
        match &features[..] {
            [only] => notices.extend(about_target(only).into_iter().chain(table.notices().to_vec())),
            _ => notices.extend(shortened(table.notices().to_vec())),
        }
        Ok(table.with_notices(notices))
    }

    /// For work on datasets alone: there must be some, and nothing that only an ingest would use.
    pub(super) fn check_only_datasets(&self) -> Result<()> {
        if self.dataset.is_empty() && self.datasets.is_none() {
            bail!(message!["no dataset is given; name one, or a folder with ", setting("datasets")]);
        }
        if !self.problems.is_empty() && self.datasets.is_none() {
            bail!(message![
                setting("problems"),
                " needs ",
                setting("datasets"),
                ", the folder that holds its files"
            ]);
        }
        if self.problem_name.is_some() && self.dataset.len() != 1 {
            bail!(message![setting("problem_name"), " names one dataset; give exactly one, or leave it out"]);
        }
        let for_ingest = [
            ("results", !self.results.is_empty()),
            ("features", !self.features.is_empty()),
            ("labels", !self.labels.is_empty()),
            ("ranks", !self.ranks.is_empty()),
            ("disagreement", !self.disagreement.is_empty()),
            ("parameters", !self.parameters.is_empty()),
            ("steps", !self.steps.is_empty()),
            ("step_costs", !self.step_costs.is_empty()),
            ("dump", self.dump.is_some()),
            ("status", !self.statuses.is_empty()),
            ("unit", !self.units.is_empty()),
            ("family", self.family.is_some()),
            ("exact_names", self.exact_names),
            ("direction", !self.directions.is_empty()),
            ("objective", self.objective != whichalgo_core::objective::Objective::new()),
            ("aslib", !self.aslib.is_empty()),
            ("metric_name", self.metric_name.is_some()),
        ];
        if let Some((name, _)) = for_ingest.into_iter().find(|&(_, is_given)| is_given) {
            bail!(message![
                setting(name),
                " has no bearing on datasets; leave it out, or use ",
                command("ingest")
            ]);
        }
        Ok(())
    }

    /// One dataset reports the progress of its own stages; several report how many are done.
    fn extract(&self, control: &Control) -> Result<Batch<MetaFeatures>> {
        let options = self.feature_options.clone().control(self.within_dataset(control));
        self.each_dataset(control, |_, dataset| dataset.features(&options))
    }

    fn has_one_dataset(&self) -> bool {
        self.datasets.is_none() && self.dataset.len() == 1
    }

    fn within_dataset(&self, control: &Control) -> Control {
        if self.has_one_dataset() { control.clone() } else { control.quiet() }
    }

    pub(super) fn each_dataset<T: Send>(
        &self,
        control: &Control,
        work: impl Fn(&ListedProblem, Dataset) -> Result<T> + Sync,
    ) -> Result<Batch<T>> {
        let mut notices = Vec::new();
        let entries = self.dataset_entries(control, &mut notices)?;
        let mut values = self.run_by_file(&entries, control, &work);
        control.check()?;
        let mut done = Vec::new();
        let mut errors = Vec::new();
        for (position, entry) in entries.into_iter().enumerate() {
            match values.remove(&position).transpose() {
                Ok(value) => done.push(Done { entry, value }),
                Err(error) => errors.push(error),
            }
        }
        notices.extend(self.fail_or_skip(&errors, done.len())?);
        Ok(Batch { done, notices })
    }

    /// The outcome for each entry that has a file, by its position.
    fn run_by_file<T: Send>(
        &self,
        entries: &[ListedProblem],
        control: &Control,
        work: &(impl Fn(&ListedProblem, Dataset) -> Result<T> + Sync),
    ) -> BTreeMap<usize, Result<T>> {
        let mut by_file = BTreeMap::<DatasetFile<'_>, Vec<usize>>::new();
        for (position, entry) in entries.iter().enumerate() {
            if let Some(file) = entry.dataset_file() {
                by_file.entry(file).or_default().push(position);
            }
        }
        let overall = if self.has_one_dataset() { control.quiet() } else { control.clone() };
        let stage = overall.stage("describing datasets", by_file.values().map(Vec::len).sum());
        let within = self.within_dataset(control);
        let run = |(file, positions): (DatasetFile<'_>, Vec<usize>)| {
            let own: Vec<&ListedProblem> = positions.iter().map(|&position| &entries[position]).collect();
            positions.into_iter().zip(self.run_on_file(file, &own, &within, &stage, work))
        };
        Vec::from_iter(by_file).into_par_iter().with_max_len(1).flat_map_iter(run).collect()
    }

    fn run_on_file<T: Send>(
        &self,
        file: DatasetFile<'_>,
        entries: &[&ListedProblem],
        control: &Control,
        stage: &Stage<'_>,
        work: &(impl Fn(&ListedProblem, Dataset) -> Result<T> + Sync),
    ) -> Vec<Result<T>> {
        let source = match control.check().and_then(|()| self.locate(file)) {
            Ok(GivenDataset::Loaded(dataset)) => {
                let value = work(entries[0], dataset.renamed(&entries[0].name));
                return vec![stage.advance(1).and(value)];
            }
            Ok(GivenDataset::Unread(source)) => Ok(source),
            Err(error) => Err(error),
        };
        let read = |source| ColumnSet::read(&source, &self.read_options, &self.dataset_options, control);
        let columns = source.clone().and_then(read);
        let run = |entry: &ListedProblem| {
            let source = source.as_ref().map_err(Error::clone)?;
            let dataset =
                columns.clone()?.dataset(&entry.name, &entry.dataset_options(&self.dataset_options));
            work(entry, dataset.map_err(|error| error.in_file(source))?)
        };
        let counted = |entry: &&ListedProblem| {
            let value = run(entry);
            stage.advance(1).and(value)
        };
        entries.par_iter().map(counted).collect()
    }

    /// Fails with every error, or turns them into notices.
    fn fail_or_skip(&self, errors: &[Error], good: usize) -> Result<Vec<Notice>> {
        let mut seen = foldhash::HashSet::default();
        let distinct: Vec<&Error> = errors.iter().filter(|error| seen.insert(error.to_string())).collect();
        let files = || distinct.iter().filter_map(|error| error.field(Field::File));
        match errors {
            [] => Ok(Vec::new()),
            [only] if good == 0 => Err(only.clone()),
            _ if self.skip_bad_files && good > 0 => Ok(distinct.into_iter().map(about_skipped).collect()),
            _ => {
                let count = counted(errors.len(), "dataset");
                let list = Message::join(distinct.iter().map(|error| error.message()), "\n  ");
                let or_skip = if good > 0 {
                    message![", or use ", setting("skip_bad_files")]
                } else {
                    Message::default()
                };
                let error =
                    Error::input(message!["{count} cannot be used; mend each", or_skip, ":\n  ", list]);
                Err(files().fold(error, |error, file| error.about(Field::File, file)))
            }
        }
    }
}

fn about_skipped(error: &Error) -> Notice {
    let notice = notice!(LeftOut, message!["skipped ", error.message()]);
    error.fields().fold(notice, |notice, (field, value)| notice.about(field, value))
}

/// Names the listed problems that have no dataset to work on.
pub(super) fn about_fileless<T>(done: &[Done<T>]) -> Option<Notice> {
    let fileless = done.iter().filter(|done| done.value.is_none());
    let names: Vec<&str> = fileless.map(|done| done.entry.name.as_str()).collect();
    let notice = notice!(LeftOut, "left out the problems that name no file: {}", list_names(&names));
    (!names.is_empty()).then(|| notice.about_each(Field::Problem, names))
}

/// Names the target and the task, unless a notice of the dataset's own does.
fn about_target(features: &MetaFeatures) -> Option<Notice> {
    if features.notices().iter().any(|notice| notice.kind() == NoticeKind::Task) {
        return None;
    }
    let target = features.target()?;
    let task = features.task()?;
    let problem = features.problem();
    let notice = notice!(Task, "the target is {target:?}, and the task is {task}").at(problem);
    Some(notice.about(Field::Problem, problem).about(Field::Column, target).about(Field::Task, task))
}
