//! What every call has: its keywords, its threads, and a place for its answer.

use crate::settings;
use std::path::PathBuf;
use std::time::Duration;
use whichalgo::frontend::{Given, Settings, check_chart_file, check_distinct, check_writable};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{Control, Format, Notice, NoticeKind, Options, Result, WriteOptions};

use crate::answer::Answer;
use crate::keywords::{Builder, Keywords};
use crate::messages::{exception, misuse};
use crate::store::Store;
use crate::work::Worker;

const MOST_THREADS: usize = 4096;

pub struct Call<'py> {
    pub keywords: Keywords<'py>,
    pub seed: u64,
    pub wait: Option<Duration>,
    /// The task that the settings taken so far name, by which a dataset is read too.
    pub task: Option<String>,
    outputs: Vec<PathBuf>,
    worker: Worker,
}

impl<'py> Call<'py> {
    pub fn new(keywords: Bound<'py, PyDict>) -> PyResult<Self> {
        let mut keywords = Keywords::new(keywords);
        let threads: Option<usize> = keywords.one("threads")?;
        if let Some(threads) = threads.filter(|threads| !(1..=MOST_THREADS).contains(threads)) {
            return Err(misuse(format!("threads= takes 1 to {MOST_THREADS}, not {threads}")));
        }
        let wait = keywords.one("wait")?.map(Duration::try_from_secs_f64).transpose();
        Ok(Self {
            wait: wait.map_err(|_| misuse("wait= takes a number of seconds, 0 or more"))?,
            seed: keywords.one("seed")?.unwrap_or(0),
            worker: Worker::new(threads.unwrap_or(0), keywords.flag("quiet")?),
            task: None,
            outputs: Vec::new(),
            keywords,
        })
    }

    pub fn on(store: &Store, keywords: Bound<'py, PyDict>) -> PyResult<Self> {
        let mut call = Self::new(keywords)?;
        call.keywords.inputs.extend(store.path().map(PathBuf::from));
        Ok(call)
    }

    pub fn control(&self) -> Control {
        self.worker.control()
    }

    /// Takes the keywords of a type's settings, and adds the seed.
    pub fn given<S: Settings>(&mut self) -> PyResult<Given> {
        let mut given = settings::take::<S>(&mut self.keywords)?;
        given.0.insert("seed", vec![self.seed.to_string()]);
        if let Some(task) = given.word("task") {
            self.task = Some(task.into());
        }
        Ok(given)
    }

    /// The same settings, with those that the keywords give.
    pub fn apply<S: Settings>(&mut self, settings: S) -> PyResult<S> {
        self.given::<S>()?.apply(settings).map_err(exception)
    }

    pub fn options(&mut self) -> PyResult<Options> {
        self.apply(Options::new().control(self.control()))
    }

    pub fn write_options(&mut self) -> PyResult<WriteOptions> {
        let options = WriteOptions::new().control(self.control()).with(self.wait, WriteOptions::wait);
        self.given::<WriteOptions>()?.write_options(options).map_err(exception)
    }

    /// A file or folder that the call will write.
    pub fn output(&mut self, name: &str) -> PyResult<Option<PathBuf>> {
        let path: Option<PathBuf> = self.keywords.one(name)?;
        self.outputs.extend(path.clone());
        Ok(path)
    }

    /// A file for a table. A bad ending or folder is refused before any work is done.
    pub fn table_output(&mut self, name: &str) -> PyResult<Option<PathBuf>> {
        let path = self.output(name)?;
        if let Some(path) = &path {
            Format::from_path(path).and_then(|_| check_writable(path)).map_err(exception)?;
        }
        Ok(path)
    }

    /// A file for a chart, checked likewise.
    pub fn chart_output(&mut self, name: &str) -> PyResult<Option<PathBuf>> {
        let path = self.output(name)?;
        path.as_deref().map_or(Ok(()), check_chart_file).map_err(exception)?;
        Ok(path)
    }

    pub fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
        self.keywords.finish()?;
        check_outputs(&self.outputs, &self.keywords.inputs).map_err(exception)?;
        self.worker.run(self.keywords.py(), work)
    }

    /// Runs the work, and saves its table where `out=` says.
    pub fn answer(mut self, work: impl FnOnce() -> Result<Answer> + Send) -> PyResult<Answer> {
        let out = self.table_output("out")?;
        self.run(|| {
            let answer = work()?;
            out.iter().try_for_each(|out| answer.save(out))?;
            Ok(answer)
        })
    }

    /// As `answer`, for work that changes the store: an exception must mean that nothing changed.
    pub fn write(mut self, work: impl FnOnce() -> Result<Answer> + Send) -> PyResult<Answer> {
        let out = self.table_output("out")?;
        self.run(|| {
            let mut answer = work()?;
            if let Some(Err(error)) = out.map(|out| answer.table.save(out)) {
                let text = format!("the work is done, but its table was not saved: {error}");
                answer.notices.push(Notice::new(NoticeKind::LeftOut, text));
            }
            Ok(answer)
        })
    }
}

fn check_outputs(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<()> {
    for (position, output) in outputs.iter().enumerate() {
        inputs.iter().chain(&outputs[..position]).try_for_each(|kept| check_distinct(output, kept))?;
    }
    Ok(())
}
