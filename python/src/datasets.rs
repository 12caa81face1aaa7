//! Reading files and datasets, and their meta-features.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{
    Control, Dataset, DatasetOptions, Family, FeatureOptions, Inputs, ReadOptions, Result, Source, Task,
};

use crate::answer::Answer;
use crate::call::Call;
use crate::keywords::{Builder, Keywords, parse};
use crate::messages::misuse;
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
            Self::Table(source) => {
                Dataset::read_with(source, &settings.read, &settings.dataset, &settings.control)
            }
            Self::Sparse(sparse) => sparse.read(&settings.dataset),
        }
    }
}

/// How a call reads its datasets.
pub struct DatasetSettings {
    pub read: ReadOptions,
    pub dataset: DatasetOptions,
    control: Control,
}

impl DatasetSettings {
    /// `read` is how the call reads its other tables.
    pub fn take(call: &mut Call<'_>, read: ReadOptions, task: Option<&str>) -> PyResult<Self> {
        let keywords = &mut call.keywords;
        let target: Option<String> = keywords.one("target")?;
        let task: Option<Task> = task.map(parse).transpose()?;
        let mut dataset = DatasetOptions::new()
            .with(keywords.names("drop")?, DatasetOptions::drop)
            .with(target.as_deref(), DatasetOptions::target)
            .with(task, DatasetOptions::task);
        if keywords.flag("no_target")? {
            if target.is_some() || task.is_some() {
                return Err(misuse("no_target=True contradicts a target or a task; give one of them"));
            }
            dataset = dataset.no_target();
        }
        Ok(Self { read, dataset, control: call.control() })
    }
}

/// The name of the task; `classification=True` and `regression=True` stand for `task=`.
pub fn task(keywords: &mut Keywords<'_>) -> PyResult<Option<String>> {
    let mut task: Option<String> = keywords.one("task")?;
    for named in ["classification", "regression"] {
        if keywords.flag(named)? && task.replace(named.into()).is_some_and(|other| other != named) {
            return Err(misuse(format!("{named}=True contradicts the other task that is given; give one")));
        }
    }
    Ok(task)
}

/// The problems and datasets of a call. The keywords about datasets are taken only where there are any.
pub fn dataset_inputs(call: &mut Call<'_>) -> PyResult<Inputs> {
    let read = call.apply(ReadOptions::new())?;
    let datasets = GivenDataset::take_all(&mut call.keywords)?;
    let folder = call.keywords.input_path("datasets")?;
    let mut inputs = call.keywords.sources("problems")?.into_iter().fold(Inputs::new(), Inputs::problems);
    let task = task(&mut call.keywords)?;
    if datasets.is_empty() && folder.is_none() {
        // The task is also that of the problems in tables.
        let options =
            DatasetOptions::new().with(task.as_deref().map(parse).transpose()?, DatasetOptions::task);
        return Ok(inputs.read_options(read).dataset_options(options));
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
        .feature_options(features.with(families.as_deref(), FeatureOptions::families))
        .skip_bad_files(call.keywords.flag("skip_bad_files")?))
}

#[pyfunction]
#[pyo3(signature = (store, keywords))]
pub fn features(store: Option<&Store>, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = match store {
        Some(store) => Call::on(store, keywords)?,
        None => Call::new(keywords)?,
    };
    let inputs = dataset_inputs(&mut call)?;
    let explain = call.keywords.flag("explain")?;
    call.answer(|| {
        if explain { inputs.explain_features() } else { inputs.extract_features() }.map(Answer::from)
    })
}

#[pyfunction]
pub fn datasetoids(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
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
    let task = task(&mut call.keywords)?;
    let settings = DatasetSettings::take(&mut call, read, task.as_deref())?;
    call.run(|| Ok(GivenDataset::Table(path.into()).read(&settings)?.to_table().into()))
}
