//! The keyword that says what to choose from.

use pyo3::prelude::*;
use whichalgo::{AlgorithmTable, Notice, Options, ReadOptions, Result, Source};

use crate::call::Call;

pub struct Candidates {
    source: Option<Source>,
}

impl Candidates {
    pub fn take(call: &mut Call<'_>) -> PyResult<Self> {
        Ok(Self { source: call.keywords.source("candidates")? })
    }

    pub fn has_table(&self) -> bool {
        self.source.is_some()
    }

    /// `notices` gets what reading the table has to say.
    pub fn apply(self, options: Options, read: &ReadOptions, notices: &mut Vec<Notice>) -> Result<Options> {
        let Some(source) = self.source else { return Ok(options) };
        let table = AlgorithmTable::read(source, read)?;
        notices.extend_from_slice(table.notices());
        Ok(options.candidates(table.algorithms()))
    }
}
