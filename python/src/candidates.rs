//! The keywords that say what to choose from, and whether to show its parameters.

use pyo3::prelude::*;
use whichalgo::{AlgorithmTable, Notice, Options, ReadOptions, Result, Source};

use crate::call::Call;

pub struct Candidates {
    source: Option<Source>,
    show_parameters: bool,
}

impl Candidates {
    pub fn take(call: &mut Call<'_>) -> PyResult<Self> {
        let keywords = &mut call.keywords;
        Ok(Self {
            source: keywords.source("candidates")?,
            show_parameters: keywords.flag("show_parameters")?,
        })
    }

    pub fn has_table(&self) -> bool {
        self.source.is_some()
    }

    /// `notices` gets what reading the table has to say.
    pub fn apply(self, options: Options, read: &ReadOptions, notices: &mut Vec<Notice>) -> Result<Options> {
        let options = options.show_parameters(self.show_parameters);
        let Some(source) = self.source else { return Ok(options) };
        let table = AlgorithmTable::read(source, read)?;
        notices.extend_from_slice(table.notice_details());
        Ok(options.candidates(table.algorithms()))
    }
}
