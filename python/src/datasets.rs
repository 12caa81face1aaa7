//! Reading files and datasets, and their meta-features.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::frontend::Given;
use whichalgo::{Dataset, DatasetOptions, Family, FeatureOptions, Inputs, ReadOptions, Result, Source, Task};

use crate::answer::Answer;
use crate::call::Call;
use crate::keywords::{Builder, Keywords, parse};
use crate::messages::exception;
use crate::settings;
use crate::sparse::SparseDataset;
use crate::store::Store;
use crate::work::Worker;

pub enum GivenDataset {
    Table(Source),
    Sparse(SparseDataset),
}

impl GivenDataset {
    pub fn take_all(keywords: &mut Keywords<'_>) -> PyResult<Vec<Self>> {
        let Some(list) = keywords.take("dataset")? else { return Ok(Vec::new()) };
        let mut datasets = Vec::new();
        for item in list.try_iter()? {
            let item = item?;
            datasets.push(match SparseDataset::from_python(&item)? {
                Some(sparse) => Self::Sparse(sparse),
                None => Self::Table(keywords.source_from(&item)?),
            });
        }
        Ok(datasets)
    }

    pub fn read(self, settings: &DatasetSettings) -> Result<Dataset> {
        match self {
            Self::Table(source) => Dataset::read(source, &settings.read, &settings.dataset),
            Self::Sparse(sparse) => sparse.read(&settings.dataset),
        }
    }
}

/// How a call reads its datasets.
pub struct DatasetSettings {
    pub read: ReadOptions,
    pub dataset: DatasetOptions,
}

impl DatasetSettings {
    /// `read` is how the call reads its other tables.
    pub fn take(call: &mut Call<'_>, read: ReadOptions, task: Option<&str>) -> PyResult<Self> {
        let mut given = settings::take::<DatasetOptions>(&mut call.keywords)?;
        given.0.extend(task.map(|task| ("task", vec![task.into()])));
        let dataset = given.dataset_options().map_err(exception)?.control(call.control());
        Ok(Self { read, dataset })
    }
}

/// The name of the task; `classification=True` and `regression=True` stand for `task=`.
pub fn task(keywords: &mut Keywords<'_>) -> PyResult<Option<String>> {
    let mut given = Given::default();
    given.0.insert("task", Vec::from_iter(keywords.one("task")?));
    for flag in Task::ALL.iter().map(|task| task.name()) {
        given.0.insert(flag, vec![keywords.flag(flag)?.to_string()]);
    }
    Ok(given.task().map_err(exception)?.map(String::from))
}

/// Where no problem is stored or asked about, a task can only say how to read a target.
fn require_task_of_datasets(keywords: &Keywords<'_>) -> PyResult<()> {
    keywords.peek::<String>("task")?.map_or(Ok(()), |task| parse::<Task>(&task).map(drop))
}

/// The problems and datasets of a call. The keywords about datasets are taken only where there are any.
pub fn dataset_inputs(call: &mut Call<'_>) -> PyResult<Inputs> {
    let read = call.apply(ReadOptions::new())?;
    let datasets = GivenDataset::take_all(&mut call.keywords)?;
    let folder = call.keywords.input_path("datasets")?;
    let task = task(&mut call.keywords)?;
    let mut inputs = call
        .apply(Inputs::new())?
        .with(task.as_deref(), Inputs::task)
        .with_each(call.keywords.sources("problems")?, Inputs::problems);
    if datasets.is_empty() && folder.is_none() {
        return Ok(inputs.read_options(read));
    }
    let settings = DatasetSettings::take(call, read, task.as_deref())?;
    let features = FeatureOptions::new().seed(call.seed).control(call.control());
    let families: Option<Vec<Family>> = call.keywords.choices("families")?;
    for dataset in datasets {
        inputs = match dataset {
            GivenDataset::Table(source) => inputs.dataset(source),
            GivenDataset::Sparse(sparse) => inputs.loaded_dataset(
                Worker::default().run(call.keywords.py(), || sparse.read(&settings.dataset))?,
            ),
        };
    }
    Ok(inputs
        .with(folder, Inputs::datasets)
        .read_options(settings.read)
        .dataset_options(settings.dataset)
        .feature_options(features.with(families.as_deref(), FeatureOptions::families)))
}

#[pyfunction]
#[pyo3(signature = (store, keywords))]
pub fn features(store: Option<&Store>, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = match store {
        Some(store) => Call::on(store, keywords)?,
        None => Call::new(keywords)?,
    };
    require_task_of_datasets(&call.keywords)?;
    let inputs = dataset_inputs(&mut call)?;
    let explain = call.keywords.flag("explain")?;
    call.answer(|| {
        if explain { inputs.explain_features() } else { inputs.extract_features() }.map(Answer::from)
    })
}

#[pyfunction]
pub fn datasetoids(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    require_task_of_datasets(&call.keywords)?;
    let inputs = dataset_inputs(&mut call)?;
    let Some(folder) = call.output("write")? else {
        return call.answer(|| inputs.datasetoids().map(Answer::from));
    };
    let ending: String = call.keywords.one("write_as")?.unwrap_or("arff".into());
    call.answer(|| inputs.save_datasetoids(folder, &ending).map(Answer::from))
}

/// A dataset's attributes, and then its target.
#[pyfunction]
pub fn load(keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::new(keywords)?;
    let path: std::path::PathBuf = call.keywords.required("path")?;
    let read = call.apply(ReadOptions::new())?;
    require_task_of_datasets(&call.keywords)?;
    let task = task(&mut call.keywords)?;
    let settings = DatasetSettings::take(&mut call, read, task.as_deref())?;
    call.run(|| Ok(GivenDataset::Table(path.into()).read(&settings)?.to_table().into()))
}
