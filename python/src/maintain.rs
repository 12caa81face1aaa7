//! Looking after a store, and getting its tables out.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::arrow_array::{ArrayRef, StringArray};
use whichalgo::frontend::{Given, USUAL_WAIT, fit_waiting};
use whichalgo::{
    CheckOptions, Control, Error, ErrorKind, Notice, Options, Removal, Result, Snapshot, StoreTable,
};

use crate::answer::Answer;
use crate::call::Call;
use crate::keywords::{Builder, parse};
use crate::messages::{exception, misuse};
use crate::settings;
use crate::store::Store;

#[pyfunction]
pub fn info(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    Call::on(store, keywords)?.answer(|| Ok(store.snapshot()?.info()?.to_table().into()))
}

#[pyfunction]
pub fn fit(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let options = call.options()?;
    let wait = call.wait.unwrap_or(USUAL_WAIT);
    call.write(|| Ok(fit_waiting(&store.database, &options, wait)?.to_table().into()))
}

/// The store, or with `skip_damaged` what can be read of it, and a notice that names the rest.
fn readable(store: &Store, skip_damaged: bool, control: &Control) -> Result<(Snapshot, Option<Notice>)> {
    if skip_damaged {
        store.database.snapshot_skipping_damage(control)
    } else {
        Ok((store.snapshot()?, None))
    }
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
    let control = call.control();
    let mut given = call.given::<Options>()?;
    // In a table with a row per algorithm, no algorithms is an answer and not a mistake.
    let lists_algorithms = matches!(table, StoreTable::Runs | StoreTable::Summary | StoreTable::Disagreement);
    let mut options = Options::new().control(call.control());
    if lists_algorithms && given.0.get("algorithms").is_some_and(Vec::is_empty) {
        given.0.remove("algorithms");
        // No problem has an empty name.
        options = options.filter_any("problem", [""]);
    }
    let options = given.apply(options).map_err(exception)?;
    let out = call.table_output("out")?;
    call.run(|| {
        let (snapshot, notice) = readable(store, skip_damaged, &control)?;
        let export = snapshot.export(table, &options)?;
        let mut answer = match out {
            Some(out) => {
                let no_rows: ArrayRef = Arc::new(StringArray::new_null(0));
                Answer::from_columns(vec![("text", no_rows)], export.save(out)?)?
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
    let control = call.control();
    call.run(|| {
        let (snapshot, notice) = readable(store, skip_damaged, &control)?;
        let mut answer = Answer::from(snapshot.dump(folder, &control)?);
        answer.notices.extend(notice);
        Ok(answer)
    })
}

pub fn removal(mut given: Given) -> Result<Removal> {
    let usage = |text: &str| Error::new(ErrorKind::Usage, text);
    // Unlike an empty list of names, no tags are the same as none given.
    given.0.retain(|name, words| *name != "tag" || !words.is_empty());
    if given.0.is_empty() {
        return Err(usage("say what to remove, with problem=, algorithm=, ingest= or another keyword"));
    }
    let has_empty_list = given.0.values().any(Vec::is_empty);
    let clears_given = ["labels", "ranks"].iter().any(|flag| given.word(flag) == Some("true"));
    if has_empty_list && clears_given && !given.0.contains_key("problem") {
        return Err(usage("to clear all given labels or ranks, leave the empty list out"));
    }
    given.apply(Removal::new())
}

#[pyfunction]
pub fn remove(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let given = settings::take::<Removal>(&mut call.keywords)?;
    let options = call.write_options()?;
    call.write(|| {
        let removal = removal(given)?;
        Ok(store.database.write_with(&options, |transaction| transaction.remove(&removal))?.into())
    })
}

#[pyfunction]
pub fn compact(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let options = call.write_options()?;
    call.write(|| Ok(store.database.compact(&options)?.to_table().into()))
}

#[pyfunction]
pub fn check(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let check = CheckOptions::new()
        .control(call.control())
        .with(call.wait, CheckOptions::wait)
        .with(call.output("salvage")?.as_deref(), CheckOptions::salvage);
    let check = call.apply(check)?;
    call.write(|| Ok(store.database.check(&check)?.to_table().into()))
}
