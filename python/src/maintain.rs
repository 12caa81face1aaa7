//! Looking after a store, and getting its tables out.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::arrow_array::{ArrayRef, Int64Array, StringArray};
use whichalgo::{Database, Error, ErrorKind, Notice, NoticeKind, Result, Snapshot, StoreTable, WriteOptions};

use crate::answer::Answer;
use crate::call::Call;
use crate::keywords::{Keywords, parse};
use crate::messages::misuse;
use crate::options::Scope;
use crate::store::Store;

#[pyfunction]
pub fn info(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    Call::on(store, keywords)?.answer(|| store.snapshot()?.info().map(Answer::from))
}

#[pyfunction]
pub fn fit(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let scope = Scope::take(&mut call)?.with_method(&mut call)?;
    call.answer(|| {
        let options = scope.options(&store.snapshot()?);
        store.database.fit(&options).map(Answer::from)
    })
}

/// The store, or with `skip_damaged` what can be read of it, and a notice that names the rest.
fn readable(store: &Store, skip_damaged: bool, options: &WriteOptions) -> Result<(Snapshot, Option<Notice>)> {
    if !skip_damaged {
        return Ok((store.snapshot()?, None));
    }
    let rescued = Database::in_memory()?;
    let lost = store.database.salvage(&rescued, options)?;
    let notice = Notice::new(NoticeKind::Damage, format!("left out the damaged problems {lost:?}"));
    Ok((rescued.snapshot()?, (!lost.is_empty()).then_some(notice)))
}

/// A snapshot cannot be salvaged, so it leaves the keyword to be refused.
fn skips_damaged(store: &Store, call: &mut Call<'_>) -> PyResult<bool> {
    Ok(store.pinned.is_none() && call.keywords.flag("skip_damaged")?)
}

#[pyfunction]
pub fn export(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let table: StoreTable = parse(&call.keywords.required::<String>("table")?)?;
    let skip_damaged = skips_damaged(store, &mut call)?;
    let write_options = call.write_options();
    let scope = Scope::take(&mut call)?;
    let out = call.table_output("out")?;
    call.run(|| {
        let (snapshot, notice) = readable(store, skip_damaged, &write_options)?;
        let options = scope.options(&snapshot);
        let export = snapshot.export(table, &options)?;
        let mut answer = match out {
            Some(out) => {
                let no_rows: ArrayRef = Arc::new(StringArray::new_null(0));
                Answer::from_columns(vec![("text", no_rows)], export.save_with_details(out)?)?
            }
            None => export.to_table()?.into(),
        };
        answer.notices.extend(notice);
        Ok(answer)
    })
}

#[pyfunction]
pub fn dump(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let folder = call.output("out")?.ok_or_else(|| misuse("name the folder to write to with out="))?;
    let skip_damaged = skips_damaged(store, &mut call)?;
    let write_options = call.write_options();
    let control = call.control();
    call.run(|| {
        let (snapshot, notice) = readable(store, skip_damaged, &write_options)?;
        let mut answer = Answer::from(snapshot.dump(folder, &control)?);
        answer.notices.extend(notice);
        Ok(answer)
    })
}

pub struct Removal {
    problems: Option<Vec<String>>,
    algorithms: Vec<String>,
    ingests: Vec<u64>,
    labels: bool,
    ranks: bool,
}

impl Removal {
    pub fn take(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        if keywords.is_empty() {
            return Err(misuse("say what to remove, with problem=, algorithm=, ingest= or another keyword"));
        }
        let problems = keywords.many("problem")?;
        let algorithms = keywords.many("algorithm")?;
        let ingests = keywords.many("ingest")?;
        let labels = keywords.flag("labels")?;
        let ranks = keywords.flag("ranks")?;
        let selects_nothing =
            algorithms.as_ref().is_some_and(Vec::is_empty) || ingests.as_ref().is_some_and(Vec::is_empty);
        if selects_nothing && problems.is_none() && (labels || ranks) {
            return Err(misuse(
                "only problem= narrows labels=True and ranks=True; to clear them all, leave the empty list out",
            ));
        }
        let algorithms = algorithms.unwrap_or_default();
        Ok(Self { problems, algorithms, ingests: ingests.unwrap_or_default(), labels, ranks })
    }

    pub fn apply(&self, transaction: &mut whichalgo::Transaction<'_>) -> Result<()> {
        self.ingests.iter().try_for_each(|&id| transaction.remove_ingest(id))?;
        let problems: Vec<Option<&str>> = match &self.problems {
            Some(names) => names.iter().map(|name| Some(name.as_str())).collect(),
            None => vec![None],
        };
        for problem in problems {
            if self.labels {
                transaction.clear_labels(problem)?;
            }
            if self.ranks {
                transaction.clear_ranks(problem)?;
            }
            if let Some(name) = problem.filter(|_| !self.labels && !self.ranks) {
                transaction.remove_problem(name)?;
            }
        }
        self.algorithms.iter().try_for_each(|name| transaction.remove_algorithm(name))
    }
}

#[pyfunction]
pub fn remove(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let options = call.write_options().dry_run(call.keywords.flag("dry_run")?);
    let removal = Removal::take(&mut call.keywords)?;
    let models = call.keywords.flag("models")?;
    call.answer(|| {
        let changes = store.database.write_with(&options, |transaction| removal.apply(transaction))?;
        let mut answer = Answer::from(changes.to_table());
        if models {
            let count = store.database.remove_models(&options)?;
            answer.notices.push(Notice::new(NoticeKind::Method, format!("{count} saved models removed")));
        }
        Ok(answer)
    })
}

#[pyfunction]
pub fn compact(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let call = Call::on(store, keywords)?;
    let options = call.write_options();
    let size = || -> ArrayRef {
        let bytes = store.path().and_then(|path| path.metadata().ok()).map(|file| file.len() as i64);
        Arc::new(Int64Array::from(vec![bytes]))
    };
    call.answer(|| {
        let before = size();
        store.database.compact(&options)?;
        Answer::from_columns(vec![("bytes_before", before), ("bytes_after", size())], Vec::new())
    })
}

#[pyfunction]
pub fn check(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let rebuild = call.keywords.flag("rebuild")?;
    let salvage = call.output("salvage")?;
    let options = call.write_options();
    let control = call.control();
    call.answer(|| {
        if let Some(taken) = salvage.as_ref().filter(|path| path.exists()) {
            return Err(Error::new(ErrorKind::Input, format!("{} exists already", taken.display())));
        }
        if rebuild {
            store.database.rebuild(&options)?;
        }
        let answer = Answer::from(store.database.check(&control)?.to_table());
        if let Some(path) = salvage {
            store.database.salvage(&Database::create(path)?, &options)?;
        }
        Ok(answer)
    })
}
