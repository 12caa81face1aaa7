//! Settings that are declared once: as a setter in Rust, a flag on the command line and a keyword in Python.

use crate::error::{Error, Result};

/// What a front end needs to know to offer a setting.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The keyword, such as `time_weight`. The flag has dashes.
    pub name: &'static str,
    /// The type that declares it.
    pub owner: &'static str,
    /// The heading that it stands under in a list of settings.
    pub heading: &'static str,
    /// The first paragraph of its setter's documentation.
    pub help: String,
    /// What stands for its value in the help, such as `SECONDS`.
    pub placeholder: &'static str,
    /// How many values it takes.
    pub arity: Arity,
    /// What each value is.
    pub value: ValueType,
    /// Refuses a word that is no such value.
    pub check: fn(&str) -> Result<()>,
}

/// How many values a setting takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arity {
    /// One.
    One,
    /// Several, which may come as one text with commas between them.
    List,
    /// Several, each of which may hold commas itself.
    Repeated,
}

/// What each value of a setting is.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueType {
    /// On or off.
    Flag,
    /// On, or the name of what it is on for.
    FlagOrText,
    /// Any number.
    Number,
    /// A whole number, 0 or more.
    Whole,
    /// Any text.
    Text,
    /// A number, or a text such as `10%`.
    NumberOrText,
    /// `KEY=VALUE`.
    Pair,
    /// One of these names.
    Choice(Vec<&'static str>),
}

/// Settings that can be listed, and set by name.
pub trait Settings: Sized {
    /// Its own, and then those of the settings that it includes.
    fn declared() -> Vec<Setting>;

    /// Calls the setter of a declared setting, with its values as words.
    fn set(self, name: &str, words: &[String]) -> Result<Self>;
}

/// A value of a setting, as one word gives it.
pub trait Value: Sized {
    fn value_type() -> ValueType;
    fn from_word(word: &str) -> Result<Self>;
}

macro_rules! parsed_values {
    ($($type:ty: $value_type:ident, $expected:literal;)+) => {$(
        impl Value for $type {
            fn value_type() -> ValueType {
                ValueType::$value_type
            }

            fn from_word(word: &str) -> Result<Self> {
                word.parse().map_err(|_| Error::input(format!("{word:?} is not {}", $expected)))
            }
        }
    )+};
}

parsed_values! {
    bool: Flag, "true or false";
    f64: Number, "a number";
    u64: Whole, "a whole number, 0 or more";
    usize: Whole, "a whole number, 0 or more";
    String: Text, "text";
}

impl Value for char {
    fn value_type() -> ValueType {
        ValueType::Text
    }

    fn from_word(word: &str) -> Result<Self> {
        if matches!(word, "tab" | "\\t") {
            return Ok('\t');
        }
        word.parse().map_err(|_| Error::input(format!("{word:?} is not one character, or tab")))
    }
}

pub fn parse_all<T: Value>(words: &[String]) -> Result<Vec<T>> {
    words.iter().map(|word| T::from_word(word)).collect()
}

pub fn first_paragraph(doc_lines: &[&str]) -> String {
    let lines = doc_lines.iter().map(|line| line.trim()).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join(" ").replace('`', "")
}

/// Declares setters, and implements [`Settings`] by them.
///
/// Each entry has the setter's documentation, the setting's name, its form and value type, the placeholder, and the
/// setter. The form says how the setter is called:
///
/// | Form | The setter takes |
/// |---|---|
/// | `one` | the value |
/// | `text` | the value as `&str` |
/// | `list`, `repeated` | all values; see [`Arity`] |
/// | `each` | one value as `&str`, and is called for each |
/// | `into` | what the value converts into |
/// | `pairs` | the value's two `arguments()`, and is called for each `KEY=VALUE` |
#[macro_export]
macro_rules! _settings {
    (
        impl $type:ident, $heading:literal $(, includes $field:ident: $included:ty)? {$(
            $(#[doc = $doc:literal])+
            $name:literal: $form:ident<$value:ty> $placeholder:literal
            fn $setter:ident($self:ident, $($argument:ident: $argument_type:ty),+) $body:block
        )+}
    ) => {
        impl $type {$(
            $(#[doc = $doc])+
            #[must_use]
            pub fn $setter(mut $self, $($argument: $argument_type),+) -> Self {
                $body;
                $self
            }
        )+}

        impl $crate::settings::Settings for $type {
            fn declared() -> Vec<$crate::settings::Setting> {
                let own = vec![$($crate::settings::Setting {
                    name: $name,
                    owner: stringify!($type),
                    heading: $heading,
                    help: $crate::settings::first_paragraph(&[$($doc),+]),
                    placeholder: $placeholder,
                    arity: $crate::_settings!(@arity $form),
                    value: <$value as $crate::settings::Value>::value_type(),
                    check: |word| <$value as $crate::settings::Value>::from_word(word).map(drop),
                }),+];
                [own $(, <$included as $crate::settings::Settings>::declared())?].concat()
            }

            #[allow(unused_mut)]
            fn set(mut self, name: &str, words: &[String]) -> $crate::error::Result<Self> {
                $(if name == $name {
                    let values = $crate::settings::parse_all::<$value>(words)?;
                    return Ok($crate::_settings!(@call $form, self, $setter, values));
                })+
                $(self.$field = $crate::settings::Settings::set(self.$field, name, words)?;)?
                Ok(self)
            }
        }
    };
    (@arity list) => { $crate::settings::Arity::List };
    (@arity one) => { $crate::settings::Arity::One };
    (@arity into) => { $crate::settings::Arity::One };
    (@arity text) => { $crate::settings::Arity::One };
    (@arity $other:ident) => { $crate::settings::Arity::Repeated };
    (@call one, $self:ident, $setter:ident, $values:ident) => { $values.into_iter().fold($self, Self::$setter) };
    (@call list, $self:ident, $setter:ident, $values:ident) => { $self.$setter($values) };
    (@call repeated, $self:ident, $setter:ident, $values:ident) => { $self.$setter($values) };
    (@call pairs, $self:ident, $setter:ident, $values:ident) => {
        $values.iter().map(|pair| pair.arguments()).fold($self, |settings, (key, value)| settings.$setter(key, value))
    };
    (@call into, $self:ident, $setter:ident, $values:ident) => {
        $values.into_iter().fold($self, |settings, value| settings.$setter(value.into()))
    };
    (@call $text:ident, $self:ident, $setter:ident, $values:ident) => {
        $values.iter().fold($self, |settings, text| settings.$setter(text))
    };
}
pub use _settings as settings;

/// One `KEY=VALUE`.
pub struct Pair {
    pub key: String,
    pub value: String,
}

impl Pair {
    pub fn arguments(&self) -> (&str, &str) {
        (&self.key, &self.value)
    }
}

impl Value for Pair {
    fn value_type() -> ValueType {
        ValueType::Pair
    }

    fn from_word(word: &str) -> Result<Self> {
        match word.split_once('=') {
            Some((key, value)) if !key.is_empty() => Ok(Self { key: key.into(), value: value.into() }),
            _ => Err(Error::input(format!("{word:?} is not of the form KEY=VALUE"))),
        }
    }
}
