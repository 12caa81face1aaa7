//! The k of the nearest neighbours.

use whichalgo_core::error::{Error, Result, bail};
use whichalgo_core::settings::{Value, ValueType};

/// How many neighbours count: a number, or a share of the problems. It parses from `15` or `10%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum NeighborCount {
    /// This many.
    Exactly(usize),
    /// This share, from 0 to 1, of the problems that can be neighbours; at least one.
    Share(f64),
}

impl NeighborCount {
    /// `problems` counts those that can be neighbours, and is asked only for a share.
    pub(crate) fn to_count(self, problems: impl FnOnce() -> Result<usize>) -> Result<usize> {
        match self {
            Self::Exactly(0) => bail!("k is 0; give at least 1 neighbour"),
            Self::Exactly(count) => Ok(count),
            Self::Share(share) if share > 0.0 && share <= 1.0 => {
                Ok(((share * problems()? as f64).round() as usize).max(1))
            }
            Self::Share(share) => bail!("k is {}%; give a share above 0% and up to 100%", share * 100.0),
        }
    }
}

impl From<usize> for NeighborCount {
    fn from(count: usize) -> Self {
        Self::Exactly(count)
    }
}

impl std::str::FromStr for NeighborCount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| Self::Share(percent / 100.0)),
            None => text.trim().parse().ok().map(Self::Exactly),
        };
        parsed.ok_or_else(|| {
            Error::input(format!("{text:?} is no k; give a whole number such as 15, or a share such as 10%"))
        })
    }
}

impl Value for NeighborCount {
    fn value_type() -> ValueType {
        ValueType::NumberOrText
    }

    fn from_word(word: &str) -> Result<Self> {
        word.parse()
    }
}
