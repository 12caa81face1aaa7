//! The library's errors and notices as Python's, with their remedies spelled as keywords.

use pyo3::prelude::*;
use whichalgo::{Error, ErrorKind, Field, Notice, Remedy};

const ERRORS: &str = "whichalgo._errors";
const MESSAGES: &str = "whichalgo._messages";

pub fn exception(error: Error) -> PyErr {
    let error = error.worded(as_keywords);
    let arguments = (kind_name(error.kind()), error.to_string(), named(error.fields()));
    Python::attach(|py| py.import(ERRORS)?.call_method1("of_kind", arguments).map(PyErr::from_value))
        .unwrap_or_else(|failure| failure)
}

/// Keywords that cannot be used as given.
pub fn misuse(message: impl Into<String>) -> PyErr {
    exception(Error::new(ErrorKind::Usage, message))
}

pub fn notices<'py>(py: Python<'py>, notices: &[Notice]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let class = py.import(MESSAGES)?.getattr("Notice")?;
    let convert = |notice: &Notice| {
        let notice = notice.clone().worded(as_keywords);
        class.call1((notice.text(), notice.kind().name(), named(notice.fields())))
    };
    notices.iter().map(convert).collect()
}

fn named<'a>(fields: impl Iterator<Item = (Field, &'a str)>) -> Vec<(&'static str, &'a str)> {
    fields.map(|(field, value)| (field.name(), value)).collect()
}

/// The Python half spells it, since that knows the type of each keyword.
fn as_keywords(remedy: &Remedy) -> String {
    let arguments = (remedy.command.as_deref(), remedy.setting.as_deref(), remedy.value.as_deref());
    Python::attach(|py| py.import(MESSAGES)?.call_method1("spell", arguments)?.extract())
        .unwrap_or_else(|_| remedy.setting.clone().or(remedy.command.clone()).unwrap_or_default())
}

fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Input => "input",
        ErrorKind::Conflict => "conflict",
        ErrorKind::Usage => "usage",
        ErrorKind::NotAStore => "not_a_store",
        ErrorKind::NewerFormat => "newer_format",
        ErrorKind::Damaged => "damaged",
        ErrorKind::Busy => "busy",
        ErrorKind::ReadOnly => "read_only",
        ErrorKind::Cancelled => "cancelled",
        ErrorKind::Io => "io",
        ErrorKind::Uncertain => "uncertain",
        ErrorKind::BrokenPipe => "broken_pipe",
        _ => "other",
    }
}
