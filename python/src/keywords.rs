//! The keywords of one call. Each is taken once, and one that nothing takes is refused.

use std::path::PathBuf;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyMapping, PyString};
use whichalgo::Source;

use crate::messages::{exception, misuse};
use crate::stream;

type Value<'py> = Bound<'py, PyAny>;

pub struct Keywords<'py> {
    given: Bound<'py, PyDict>,
    /// The files and folders that the call will read.
    pub inputs: Vec<PathBuf>,
}

/// A type that a keyword can have.
pub trait Keyword: Sized {
    /// Completes "NAME= takes ...".
    const EXPECTED: &'static str;

    fn from_value(value: &Value<'_>) -> Option<Self>;
}

impl Keyword for bool {
    const EXPECTED: &'static str = "True or False";

    fn from_value(value: &Value<'_>) -> Option<Self> {
        let zero_or_one = || u64::from_value(value).filter(|&number| number <= 1);
        value.extract().ok().or_else(|| Some(zero_or_one()? == 1))
    }
}

impl Keyword for f64 {
    const EXPECTED: &'static str = "a number";

    fn from_value(value: &Value<'_>) -> Option<Self> {
        if value.is_none() {
            return Some(f64::NAN);
        }
        value.extract().ok().or_else(|| String::from_value(value)?.parse().ok())
    }
}

macro_rules! whole_numbers {
    ($($number:ty),+) => {$(
        impl Keyword for $number {
            const EXPECTED: &'static str = "a whole number, 0 or more";

            fn from_value(value: &Value<'_>) -> Option<Self> {
                String::from_value(value)?.parse().ok()
            }
        }
    )+};
}
whole_numbers!(u32, u64, usize);

/// Numbers and paths name things too, as the ids of problems often do.
impl Keyword for String {
    const EXPECTED: &'static str = "a string";

    fn from_value(value: &Value<'_>) -> Option<Self> {
        let is_nan = value.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan());
        if value.is_none() || is_nan || value.is_instance_of::<PyBool>() || is_collection(value) {
            return None;
        }
        value.extract().or_else(|_| value.str()?.extract()).ok()
    }
}

impl Keyword for PathBuf {
    const EXPECTED: &'static str = "a path";

    fn from_value(value: &Value<'_>) -> Option<Self> {
        value.extract().ok()
    }
}

fn is_collection(value: &Value<'_>) -> bool {
    !value.is_instance_of::<PyString>() && value.try_iter().is_ok()
}

pub fn convert<T: Keyword>(name: &str, value: &Value<'_>) -> PyResult<T> {
    T::from_value(value).ok_or_else(|| misuse(format!("{name}= takes {}, not {value:?}", T::EXPECTED)))
}

/// The items of a collection, or the lone value.
fn items<'py>(value: Value<'py>) -> PyResult<Vec<Value<'py>>> {
    if is_collection(&value) { value.try_iter()?.collect() } else { Ok(vec![value]) }
}

pub fn convert_all<T: Keyword>(name: &str, value: Value<'_>) -> PyResult<Vec<T>> {
    items(value)?.iter().map(|item| convert(name, item)).collect()
}

pub fn parse<T: FromStr<Err = whichalgo::Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
}

impl<'py> Keywords<'py> {
    pub fn new(given: Bound<'py, PyDict>) -> Self {
        Self { given, inputs: Vec::new() }
    }

    pub fn py(&self) -> Python<'py> {
        self.given.py()
    }

    pub fn take(&mut self, name: &str) -> PyResult<Option<Value<'py>>> {
        let value = self.given.get_item(name)?;
        if value.is_some() {
            self.given.del_item(name)?;
        }
        Ok(value.filter(|value| !value.is_none()))
    }

    pub fn one<T: Keyword>(&mut self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.take(name)? else { return Ok(None) };
        let items = items(value.clone())?;
        convert(name, if let [only] = items.as_slice() { only } else { &value }).map(Some)
    }

    /// Looks at a keyword without taking it.
    pub fn peek<T: Keyword>(&self, name: &str) -> PyResult<Option<T>> {
        Ok(self.given.get_item(name)?.and_then(|value| T::from_value(&value)))
    }

    pub fn required<T: Keyword>(&mut self, name: &str) -> PyResult<T> {
        self.one(name)?.ok_or_else(|| misuse(format!("{name}= takes {}, not None", T::EXPECTED)))
    }

    pub fn flag(&mut self, name: &str) -> PyResult<bool> {
        Ok(self.one(name)?.unwrap_or(false))
    }

    /// One value or several. An empty list is not the same as none.
    pub fn many<T: Keyword>(&mut self, name: &str) -> PyResult<Option<Vec<T>>> {
        self.take(name)?.map(|value| convert_all(name, value)).transpose()
    }

    pub fn choice<T: FromStr<Err = whichalgo::Error>>(&mut self, name: &str) -> PyResult<Option<T>> {
        self.one::<String>(name)?.map(|text| parse(&text)).transpose()
    }

    pub fn choices<T: FromStr<Err = whichalgo::Error>>(&mut self, name: &str) -> PyResult<Option<Vec<T>>> {
        let Some(texts) = self.many::<String>(name)? else { return Ok(None) };
        texts.iter().flat_map(|text| text.split(',')).map(parse).collect::<PyResult<_>>().map(Some)
    }

    /// A dictionary, or anything else with `items()`, as a pandas series is.
    pub fn entries(&mut self, name: &str) -> PyResult<Vec<(String, Value<'py>)>> {
        let Some(value) = self.take(name)? else { return Ok(Vec::new()) };
        let items = value.call_method0("items");
        let items = items.map_err(|_| misuse(format!("{name}= takes a dictionary, not {value:?}")))?;
        let entry = |item: PyResult<Value<'py>>| {
            let (key, value): (Value<'_>, Value<'_>) = item?.extract()?;
            Ok((convert(name, &key)?, value))
        };
        items.try_iter()?.map(entry).collect()
    }

    pub fn mapping<T: Keyword>(&mut self, name: &str) -> PyResult<Vec<(String, T)>> {
        let entries = self.entries(name)?.into_iter();
        entries.map(|(key, item)| Ok((key, convert(name, &item)?))).collect()
    }

    /// A dictionary of strings, or strings of the form `KEY=VALUE`.
    pub fn pairs(&mut self, name: &str) -> PyResult<Vec<(String, String)>> {
        if self.is_mapping(name)? {
            return self.mapping(name);
        }
        let split = |text: String| match text.split_once('=') {
            Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
            _ => Err(misuse(format!("{name}= takes a dictionary, not {text:?}"))),
        };
        self.many(name)?.unwrap_or_default().into_iter().map(split).collect()
    }

    pub fn is_mapping(&self, name: &str) -> PyResult<bool> {
        Ok(self.given.get_item(name)?.is_some_and(|value| value.cast::<PyMapping>().is_ok()))
    }

    /// Files or folders to read.
    pub fn input_paths(&mut self, name: &str) -> PyResult<Vec<PathBuf>> {
        let paths: Vec<PathBuf> = self.many(name)?.unwrap_or_default();
        self.inputs.extend(paths.iter().cloned());
        Ok(paths)
    }

    pub fn input_path(&mut self, name: &str) -> PyResult<Option<PathBuf>> {
        let path: Option<PathBuf> = self.one(name)?;
        self.inputs.extend(path.clone());
        Ok(path)
    }

    /// Tables, which the Python half has made a list of paths and of (name, Arrow table).
    pub fn sources(&mut self, name: &str) -> PyResult<Vec<Source>> {
        let Some(list) = self.take(name)? else { return Ok(Vec::new()) };
        list.try_iter()?.map(|item| self.source_from(&item?)).collect()
    }

    pub fn source(&mut self, name: &str) -> PyResult<Option<Source>> {
        let mut sources = self.sources(name)?;
        if sources.len() > 1 {
            return Err(misuse(format!("{name}= takes one table here, not {}", sources.len())));
        }
        Ok(sources.pop())
    }

    pub fn source_from(&mut self, item: &Value<'_>) -> PyResult<Source> {
        let Ok(path) = item.extract::<PathBuf>() else {
            let (name, table): (String, Value<'_>) = item.extract()?;
            return Ok(Source::table(&name, stream::import(&table)?));
        };
        if path.as_os_str() == "-" {
            return Ok(Source::stdin());
        }
        self.inputs.push(path.clone());
        Ok(path.into())
    }

    /// Refuses what was not taken, so that no keyword is dropped in silence.
    pub fn finish(&self) -> PyResult<()> {
        match self.given.iter().find(|(_, value)| !value.is_none()) {
            Some((name, _)) => Err(misuse(format!(
                "{name}= has no effect with the other arguments of this call; leave it out"
            ))),
            None => Ok(()),
        }
    }
}

/// Calls a builder's setter once for each value that a keyword was given.
pub trait Builder: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    fn with_each<I: IntoIterator>(self, values: I, add: impl FnMut(Self, I::Item) -> Self) -> Self {
        values.into_iter().fold(self, add)
    }
}

impl<B> Builder for B {}
