//! Keywords for the settings that the library declares.

use pyo3::prelude::*;
use pyo3::types::PyString;
use whichalgo::frontend::{
    Arity, Given, Setting, Settings, ValueType, exact_condition, offered, settings_of,
};

use crate::keywords::{Keywords, convert, convert_all};
use crate::messages::misuse;

/// Takes the keywords of a type's settings.
pub fn take<S: Settings>(keywords: &mut Keywords<'_>) -> PyResult<Given> {
    let mut given = Given::default();
    for setting in settings_of::<S>() {
        let Some(words) = take_words(keywords, &setting)? else { continue };
        for word in &words {
            (setting.check)(word).map_err(|error| misuse(format!("{}= is wrong: {error}", setting.name)))?;
        }
        given.0.insert(setting.name, words);
    }
    Ok(given)
}

fn take_words(keywords: &mut Keywords<'_>, setting: &Setting) -> PyResult<Option<Vec<String>>> {
    let name = setting.name;
    if name == "task" {
        return Ok(crate::datasets::task(keywords)?.map(|task| vec![task]));
    }
    if name == "where" && keywords.is_mapping(name)? {
        return exact_conditions(keywords).map(Some);
    }
    match (&setting.value, setting.arity) {
        (ValueType::Flag, _) => Ok(keywords.one::<bool>(name)?.map(|is_on| vec![is_on.to_string()])),
        (ValueType::Pair, _) => {
            let pairs = keywords.pairs(name)?;
            Ok(Some(pairs.iter().map(|(key, value)| format!("{key}={value}")).collect()))
        }
        (_, Arity::One) => Ok(keywords.one::<String>(name)?.map(|word| vec![word])),
        _ => keywords.take(name)?.map(|value| several_words(setting, value)).transpose(),
    }
}

fn several_words(setting: &Setting, value: Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let name = setting.name;
    if let (ValueType::FlagOrText, Ok(is_on)) = (&setting.value, value.extract::<bool>()) {
        return Ok(Vec::from_iter(is_on.then(String::new)));
    }
    if setting.arity == Arity::List && value.is_instance_of::<PyString>() {
        return Ok(convert::<String>(name, &value)?.split(',').map(String::from).collect());
    }
    let words = convert_all(name, value)?;
    // An empty list of names selects nothing. Of methods and their like, the library would take it for its default.
    if words.is_empty() && matches!(setting.value, ValueType::Choice(_) | ValueType::NumberOrText) {
        return Err(is_empty(name));
    }
    Ok(words)
}

/// A dictionary's values are taken exactly as they are.
fn exact_conditions(keywords: &mut Keywords<'_>) -> PyResult<Vec<String>> {
    let mut conditions = Vec::new();
    for (key, values) in keywords.entries("where")? {
        let values = convert_all::<String>("where", values)?;
        if values.is_empty() {
            return Err(is_empty("where"));
        }
        conditions.push(exact_condition(&key, &values));
    }
    Ok(conditions)
}

pub fn is_empty(name: &str) -> PyErr {
    misuse(format!("{name}= is empty; give one or more, or None"))
}

/// A setting as `_settings.py` writes it.
#[derive(IntoPyObject)]
pub struct Description {
    name: &'static str,
    owner: &'static str,
    annotation: String,
    help: String,
}

/// The settings of a command, for the test that writes their types and descriptions for editors and `help()`.
#[pyfunction]
pub fn settings(command: &str) -> Vec<Description> {
    let describe = |setting: Setting| Description {
        name: setting.name,
        owner: setting.owner,
        annotation: annotation(&setting),
        help: setting.help,
    };
    offered(command).into_iter().map(describe).collect()
}

fn annotation(setting: &Setting) -> String {
    let one = match &setting.value {
        _ if setting.name == "where" => return "Names | Mapping[str, Names]".into(),
        ValueType::FlagOrText => return "bool | Names".into(),
        ValueType::Pair if setting.name.ends_with("price") => return "Mapping[str, float] | Names".into(),
        ValueType::Pair => return "Mapping[str, str] | Names".into(),
        ValueType::Choice(_) | ValueType::Text if setting.arity != Arity::One => return "Names".into(),
        ValueType::Flag => "bool",
        ValueType::Number => "float",
        ValueType::Whole => "int",
        ValueType::NumberOrText => "float | str",
        ValueType::Text => "str",
        ValueType::Choice(names) => return format!("Literal{names:?} | str"),
    };
    if setting.arity == Arity::One { one.into() } else { format!("{one} | Sequence[{one}]") }
}
