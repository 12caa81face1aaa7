//! The small model as source code.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use whichalgo::{CompileOptions, Language};

use crate::answer::Answer;
use crate::call::Call;
use crate::messages::{exception, misuse};
use crate::store::Store;

#[pyfunction]
pub fn compile(store: &Store, keywords: Bound<'_, PyDict>) -> PyResult<Answer> {
    let mut call = Call::on(store, keywords)?;
    let file = call.output("out")?;
    let file = file.ok_or_else(|| misuse("compile writes source code; name its file with out="))?;
    Language::from_path(&file).map_err(exception)?;
    let checks = call.keywords.flag("check")?;
    let given = call.given::<CompileOptions>()?;
    if given.word("margin").is_some() && !checks {
        return Err(misuse("margin= has no effect without check=True; add that, or leave it out"));
    }
    let settings = given.apply(CompileOptions::new().control(call.control())).map_err(exception)?;
    call.run(|| {
        let compiled = store.snapshot()?.compile(&settings)?;
        if checks {
            return Ok(compiled.check(&file)?.to_table().into());
        }
        compiled.save(&file)?;
        Ok(compiled.to_table().into())
    })
}
