//! What a user stores about algorithms and feature steps.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::choice::setters;

/// The value of one of an algorithm's parameters. A parameter that does not apply has no value at all.
///
/// ```
/// use whichalgo::ParameterValue;
///
/// assert_eq!(ParameterValue::from_text("0.5"), ParameterValue::Number(0.5));
/// assert_eq!(ParameterValue::from_text("sqrt"), ParameterValue::from("sqrt"));
/// assert_eq!(ParameterValue::from(None::<f64>).to_string(), "None");
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ParameterValue {
    /// A quantity.
    Number(f64),
    /// One of several named choices.
    Category(String),
    /// On or off.
    Boolean(bool),
    /// The parameter applies and is set to nothing, as in `max_depth=None`.
    None,
    /// A whole quantity that was given as a float. To scikit-learn, `max_features=1.0` is not `max_features=1`.
    ///
    /// It keeps its spelling, and equals the `Number` of the same size.
    WholeFloat(f64),
}

impl PartialEq for ParameterValue {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Category(own), Self::Category(others)) => own == others,
            (Self::Boolean(own), Self::Boolean(others)) => own == others,
            (Self::None, Self::None) => true,
            _ => self.as_number().is_some_and(|own| other.as_number() == Some(own)),
        }
    }
}

impl ParameterValue {
    /// Reads a cell of a text table, as `to_string` writes it.
    ///
    /// `None`, `true`, `false` and finite numbers are what they seem, unless they stand in double quotes.
    pub fn from_text(text: &str) -> Self {
        if let Some(quoted) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            return Self::Category(quoted.into());
        }
        match text {
            "None" => Self::None,
            "true" | "True" | "TRUE" => Self::Boolean(true),
            "false" | "False" | "FALSE" => Self::Boolean(false),
            _ => match text.parse::<f64>() {
                Ok(number) if number.is_finite() && text.contains('.') => number.into(),
                Ok(number) if number.is_finite() => Self::Number(number),
                _ => Self::Category(text.into()),
            },
        }
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) | Self::WholeFloat(number) = self { Some(*number) } else { None }
    }

    /// NaN is a parameter that does not apply, and an infinite number is a category.
    #[doc(hidden)]
    pub fn as_stored(&self) -> Option<Self> {
        match self {
            Self::Number(number) if number.is_nan() => None,
            Self::Number(number) if number.is_infinite() => Some(number.to_string().into()),
            other => Some(other.clone()),
        }
    }

    /// The boolean, if it is one.
    pub fn as_boolean(&self) -> Option<bool> {
        if let Self::Boolean(flag) = self { Some(*flag) } else { None }
    }
}

impl fmt::Display for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::WholeFloat(number) => write!(f, "{number:.1}"),
            Self::Boolean(flag) => write!(f, "{flag}"),
            Self::None => f.write_str("None"),
            Self::Category(text) if !text.is_empty() && Self::from_text(text) == *self => f.write_str(text),
            Self::Category(text) => write!(f, "\"{text}\""),
        }
    }
}

impl From<f64> for ParameterValue {
    fn from(number: f64) -> Self {
        if number.fract() == 0.0 { Self::WholeFloat(number) } else { Self::Number(number) }
    }
}

impl From<i32> for ParameterValue {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for ParameterValue {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<&str> for ParameterValue {
    fn from(category: &str) -> Self {
        Self::Category(category.into())
    }
}

impl From<String> for ParameterValue {
    fn from(category: String) -> Self {
        Self::Category(category)
    }
}

impl<T: Into<Self>> From<Option<T>> for ParameterValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

/// An algorithm's family and parameters. Give any of them; they join what the store already holds.
///
/// ```
/// let forest = whichalgo::Algorithm::new("forest-17")
///     .family("random_forest")
///     .parameter("trees", 300)
///     .parameter("max_features", "sqrt")
///     .parameter("max_depth", None::<i32>);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Algorithm<'a> {
    #[doc(hidden)]
    pub name: &'a str,
    #[doc(hidden)]
    pub family: Option<&'a str>,
    #[doc(hidden)]
    pub parameters: Vec<(&'a str, ParameterValue)>,
}

impl<'a> Algorithm<'a> {
    /// The algorithm of this name.
    pub fn new(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    setters! {
        /// Configurations of one learner or solver share a family.
        family: &'a str => |family| Some(family);
    }

    /// A parameter. NaN means that it does not apply, and an infinite number is kept as a category.
    #[must_use]
    pub fn parameter(mut self, name: &'a str, value: impl Into<ParameterValue>) -> Self {
        self.parameters.push((name, value.into()));
        self
    }
}

/// Features that are computed together, and paid for together.
///
/// ```
/// let probing = whichalgo::FeatureStep::new("probing").requires(["parsing"]).provides(["depth", "conflicts"]);
/// ```
#[derive(Clone, Debug)]
pub struct FeatureStep<'a> {
    #[doc(hidden)]
    pub name: &'a str,
    #[doc(hidden)]
    pub requires: Vec<&'a str>,
    #[doc(hidden)]
    pub provides: Vec<&'a str>,
    #[doc(hidden)]
    pub is_default: bool,
}

impl<'a> FeatureStep<'a> {
    /// A default step of this name, which requires no other.
    pub fn new(name: &'a str) -> Self {
        Self { name, requires: Vec::new(), provides: Vec::new(), is_default: true }
    }

    /// The steps that must be computed before it.
    #[must_use]
    pub fn requires(mut self, steps: impl IntoIterator<Item = &'a str>) -> Self {
        self.requires.extend(steps);
        self
    }

    /// The features that it gives.
    #[must_use]
    pub fn provides(mut self, features: impl IntoIterator<Item = &'a str>) -> Self {
        self.provides.extend(features);
        self
    }

    setters! {
        /// Whether it is computed where nobody chooses among the steps.
        is_default: bool => |is_default| is_default;
    }
}

/// An algorithm's family and parameters, owned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub family: Option<String>,
    /// Those that apply.
    pub parameters: BTreeMap<String, ParameterValue>,
}

impl Configuration {
    /// Its names are not checked, as those of one to be stored are.
    pub fn of(algorithm: &Algorithm<'_>) -> Self {
        let parameters = algorithm.parameters.iter();
        Self {
            family: algorithm.family.filter(|family| !family.is_empty()).map(Into::into),
            parameters: parameters
                .filter_map(|&(name, ref value)| Some((name.into(), value.as_stored()?)))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.family.is_none() && self.parameters.is_empty()
    }

    /// Whether `whole` has all these values.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        (self.family.is_none() || self.family == whole.family)
            && self.parameters.iter().all(|(name, value)| whole.parameters.get(name) == Some(value))
    }

    /// Lays later values over these.
    pub fn overlay(&mut self, later: Self) {
        self.family = later.family.or(self.family.take());
        self.parameters.extend(later.parameters);
    }
}
