//! The value of a feature: a number, a category, a boolean or a vector.

use std::borrow::Cow;
use std::fmt;

use crate::error::{Error, Result, bail, list_names};
use crate::message::Field;
use crate::vector;

/// The categories that booleans are kept as.
const BOOLEANS: [&str; 2] = ["false", "true"];

/// One feature of one problem. It borrows its text, so making one allocates nothing.
///
/// ```
/// use whichalgo::FeatureValue;
///
/// let request: [FeatureValue; 3] = [1024.0.into(), "int8".into(), true.into()];
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FeatureValue<'a> {
    /// A quantity. NaN is unknown, for a feature of any type.
    Number(f64),
    /// One of several named kinds, which have no order. Empty text is unknown.
    Category(&'a str),
    /// The category `true` or `false`. For a feature that is stored as a number, 1 or 0.
    Boolean(bool),
    /// A direction in up to 4,096 dimensions, such as an embedding. Vectors are compared by cosine.
    Vector(&'a [f32]),
}

impl<'a> FeatureValue<'a> {
    /// The value that is not known.
    pub const UNKNOWN: Self = Self::Number(f64::NAN);

    /// The same value with one spelling for unknown, and one for `true` and `false` in any letter case.
    #[doc(hidden)]
    #[inline]
    pub fn normalized(self) -> Self {
        match self {
            Self::Category("") => Self::UNKNOWN,
            Self::Category(text) if text.eq_ignore_ascii_case("true") => Self::Boolean(true),
            Self::Category(text) if text.eq_ignore_ascii_case("false") => Self::Boolean(false),
            other => other,
        }
    }

    /// Nothing for a number.
    #[doc(hidden)]
    #[inline]
    pub fn as_category(self) -> Option<&'a str> {
        match self.normalized() {
            Self::Number(_) | Self::Vector(_) => None,
            Self::Category(text) => Some(text),
            Self::Boolean(flag) => Some(BOOLEANS[usize::from(flag)]),
        }
    }

    /// What a learner is given for the value of the feature `name`, whose sorted `categories` are `None` for a number.
    ///
    /// A category becomes its position among them, and an unseen one the position past the last.
    #[doc(hidden)]
    #[inline]
    pub fn code(self, name: &str, categories: Option<&[String]>) -> Result<f64> {
        match (self.normalized(), categories) {
            (Self::Number(number), _) if number.is_infinite() => Err(infinite(name)),
            (Self::Number(number), None) => Ok(number),
            (Self::Boolean(flag), None) => Ok(f64::from(flag)),
            (Self::Category(_), None) => Err(self.is_no_number(name)),
            (Self::Number(number), Some(_)) if number.is_nan() => Ok(number),
            (Self::Number(number), Some(categories)) => code_of_number(number, name, categories),
            (Self::Category(text), Some(categories @ [_, ..]))
                if are_booleans(categories) && is_like_boolean(text) =>
            {
                Err(self.is_no_boolean(name))
            }
            (Self::Category(text), Some(categories)) => Ok(position(text, categories)),
            (Self::Boolean(flag), Some(categories)) => Ok(position(BOOLEANS[usize::from(flag)], categories)),
            (Self::Vector(_), _) => Err(self.is_unwanted_vector(name)),
        }
    }

    /// The checked value of a feature that holds vectors of so many dimensions; nothing where it is unknown.
    ///
    /// A table may give a vector as text, since it cannot tell `[1, 0]` from a category.
    #[doc(hidden)]
    pub fn to_vector(self, name: &str, dimensions: usize) -> Result<Option<Cow<'a, [f32]>>> {
        let given = match self.normalized() {
            Self::Number(number) if number.is_nan() => return Ok(None),
            Self::Vector(given) => Some(Cow::Borrowed(given)),
            Self::Category(text) => vector::parse(text).map(Cow::Owned),
            Self::Number(_) | Self::Boolean(_) => None,
        };
        let Some(given) = given else {
            bail!(
                [Feature: name],
                "the feature {name:?} holds vectors, and {self} is none; give each problem a list of {dimensions} numbers"
            );
        };
        vector::check_length(name, &given, dimensions)?;
        vector::check(name, &given)?;
        Ok(Some(given))
    }

    /// The error for giving this vector to a feature that holds single values.
    #[doc(hidden)]
    #[cold]
    pub fn is_unwanted_vector(self, name: &str) -> Error {
        let message = format!(
            "the feature {name:?} holds single values, and {self} is a vector; give one value, or name the feature otherwise"
        );
        Error::input(message).about(Field::Feature, name)
    }

    /// The error for giving this value to a feature that holds numbers.
    #[doc(hidden)]
    #[cold]
    pub fn is_no_number(self, name: &str) -> Error {
        let message = format!(
            "the feature {name:?} holds numbers, and {self} is not a number; give one, or name the feature otherwise"
        );
        Error::input(message).about(Field::Feature, name)
    }

    /// The error for giving this value to a feature that holds booleans.
    #[cold]
    fn is_no_boolean(self, name: &str) -> Error {
        let message = format!("the feature {name:?} holds booleans, and {self} is none; give true or false");
        Error::input(message).about(Field::Feature, name)
    }

    /// The error for giving this value to a feature that holds these categories.
    #[doc(hidden)]
    #[cold]
    pub fn is_no_category(self, name: &str, categories: &[impl AsRef<str>]) -> Error {
        let known = list_names(categories.iter().map(AsRef::as_ref));
        let message = format!(
            "the feature {name:?} holds categories ({known}), and {self} is a number; give text or a boolean, \
             or name the feature otherwise"
        );
        Error::input(message).about(Field::Feature, name)
    }
}

/// Whether there is no other category than `true` and `false`.
pub fn are_booleans(categories: &[impl AsRef<str>]) -> bool {
    categories.iter().all(|category| BOOLEANS.contains(&category.as_ref()))
}

/// Such text was meant as a boolean, so it must not pass as an unseen category.
fn is_like_boolean(text: &str) -> bool {
    ["yes", "no", "y", "n", "t", "f", "on", "off", "1", "0"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// The boolean that 1 or 0 stands for.
pub fn as_boolean(number: f64) -> Option<bool> {
    (number == 0.0 || number == 1.0).then_some(number == 1.0)
}

/// Refuses a list of values that is not as long as that of the features' names.
#[inline]
pub fn check_count(values: usize, features: usize) -> Result<()> {
    if values != features {
        bail!("{values} values for {features} features; give one value per feature, NaN where it is unknown");
    }
    Ok(())
}

#[cold]
pub fn infinite(name: &str) -> Error {
    Error::input(format!("the feature {name:?} is infinite; give a finite number, or NaN for unknown"))
        .about(Field::Feature, name)
}

#[inline]
fn position(text: &str, categories: &[String]) -> f64 {
    categories.binary_search_by(|category| category.as_str().cmp(text)).unwrap_or(categories.len()) as f64
}

/// A table cannot tell the category `8` from the number, so a number serves where categories look like one.
fn code_of_number(number: f64, name: &str, categories: &[String]) -> Result<f64> {
    if let Some(flag) = as_boolean(number).filter(|_| are_booleans(categories)) {
        return Ok(position(BOOLEANS[usize::from(flag)], categories));
    }
    let as_numbers = || categories.iter().map(|category| category.parse::<f64>().ok());
    if as_numbers().all(|own| own.is_none()) {
        return Err(FeatureValue::Number(number).is_no_category(name, categories));
    }
    Ok(as_numbers().position(|own| own == Some(number)).unwrap_or(categories.len()) as f64)
}

impl fmt::Display for FeatureValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Category(text) => write!(f, "{text:?}"),
            Self::Boolean(flag) => write!(f, "{flag}"),
            Self::Vector([first, second, third, _, ..]) => {
                write!(f, "[{first:?}, {second:?}, {third:?}, ...]")
            }
            Self::Vector(short) => write!(f, "{short:?}"),
        }
    }
}

impl From<f64> for FeatureValue<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for FeatureValue<'_> {
    fn from(size: usize) -> Self {
        Self::Number(size as f64)
    }
}

impl<'a> From<&'a str> for FeatureValue<'a> {
    fn from(text: &'a str) -> Self {
        Self::Category(text)
    }
}

impl From<bool> for FeatureValue<'_> {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl<'a> From<&'a [f32]> for FeatureValue<'a> {
    fn from(vector: &'a [f32]) -> Self {
        Self::Vector(vector)
    }
}
