//! Turns a request's features into numbers and back, without a lock.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::fast::FixedState;
use whichalgo_core::error::Result;
use whichalgo_core::feature::{FeatureValue, are_booleans, as_boolean, infinite};

use crate::store::Catalog;
use crate::write::check_name;

/// A category that finds no slot counts as unknown.
const SLOTS: usize = 1024;
const MOST_PROBES: usize = 32;

/// An open-addressed table that only grows. A category's code is its slot.
struct Categories(Box<[OnceLock<Box<str>>]>);

impl Categories {
    fn new() -> Self {
        Self((0..SLOTS).map(|_| OnceLock::new()).collect())
    }

    /// It allocates only for a category that it has not seen.
    #[inline]
    fn code(&self, category: &str) -> Result<f64> {
        let start = FixedState::default().hash_one(category) as usize % SLOTS;
        for slot in (start..start + MOST_PROBES).map(|slot| slot % SLOTS) {
            if self.0[slot].get().is_none() {
                check_name("category", category)?;
            }
            if **self.0[slot].get_or_init(|| category.into()) == *category {
                return Ok(slot as f64);
            }
        }
        Ok(f64::NAN)
    }

    fn names(&self) -> Vec<&str> {
        self.0.iter().filter_map(|slot| slot.get().map(AsRef::as_ref)).collect()
    }
}

enum Kind {
    Number,
    /// Booleans are categories, and other text may join them. Where they came first, 1 and 0 stand for them.
    Text {
        categories: Categories,
        has_booleans: bool,
    },
}

impl Kind {
    fn of(value: FeatureValue<'_>) -> Self {
        match value {
            FeatureValue::Number(_) => Self::Number,
            _ => Self::text(matches!(value, FeatureValue::Boolean(_))),
        }
    }

    fn text(has_booleans: bool) -> Self {
        Self::Text { categories: Categories::new(), has_booleans }
    }
}

/// One feature. The store settles its type, or else its first known value does.
pub(super) struct Feature {
    pub name: String,
    kind: OnceLock<Kind>,
}

impl Feature {
    pub fn new(name: &str, catalog: &Catalog) -> Self {
        let stored = catalog.features.id(name).and_then(|id| catalog.sorted_categories(id));
        let kind = match stored {
            Some(categories) => OnceLock::from(Kind::text(are_booleans(&categories))),
            None => OnceLock::new(),
        };
        Self { name: name.into(), kind }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind.get(), Some(Kind::Text { .. }))
    }

    #[inline]
    pub fn code(&self, value: FeatureValue<'_>) -> Result<f64> {
        match (value, self.kind.get()) {
            // The usual case, kept small enough to be inlined into a pick.
            (FeatureValue::Number(number), Some(Kind::Number)) if number.is_finite() => Ok(number),
            _ => self.code_of_any(value),
        }
    }

    fn code_of_any(&self, value: FeatureValue<'_>) -> Result<f64> {
        let value = value.normalized();
        match value {
            FeatureValue::Number(number) if number.is_nan() => return Ok(f64::NAN),
            FeatureValue::Number(number) if number.is_infinite() => return Err(infinite(&self.name)),
            _ => {}
        }
        match (self.kind.get_or_init(|| Kind::of(value)), value) {
            (Kind::Number, FeatureValue::Number(number)) => Ok(number),
            (Kind::Number, FeatureValue::Boolean(flag)) => Ok(f64::from(flag)),
            (Kind::Number, _) => Err(value.is_no_number(&self.name)),
            (Kind::Text { has_booleans: true, .. }, FeatureValue::Number(number))
                if let Some(flag) = as_boolean(number) =>
            {
                self.code_of_any(flag.into())
            }
            (Kind::Text { categories, .. }, _) => match value.as_category() {
                Some(category) => categories.code(category),
                None => Err(value.is_no_category(&self.name, &categories.names())),
            },
        }
    }

    pub fn value(&self, code: f64) -> FeatureValue<'_> {
        match self.kind.get() {
            _ if code.is_nan() => FeatureValue::UNKNOWN,
            Some(Kind::Text { categories, .. }) => categories.0[code as usize]
                .get()
                .map_or(FeatureValue::UNKNOWN, |name| FeatureValue::Category(name)),
            _ => FeatureValue::Number(code),
        }
    }
}
