//! One problem's feature values.

use serde::{Deserialize, Serialize};

/// Values by feature number. Numbers come in long spans, so only the spans' ends are stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cells {
    spans: Vec<(u32, u32)>,
    values: Vec<f64>,
}

impl Cells {
    /// From pairs in rising order of number.
    pub fn from_sorted(cells: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let mut packed = Self::default();
        for (id, value) in cells {
            match packed.spans.last_mut() {
                Some((_, end)) if *end == id => *end += 1,
                _ => packed.spans.push((id, id + 1)),
            }
            packed.values.push(value);
        }
        packed
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.spans.iter().flat_map(|&(start, end)| start..end).zip(self.values.iter().copied())
    }

    pub fn known(&self) -> impl Iterator<Item = (u32, f64)> {
        self.iter().filter(|(_, value)| !value.is_nan())
    }

    pub fn has_same_features(&self, other: &Self) -> bool {
        self.spans == other.spans
    }

    /// Whether it has a cell for each of `other`'s.
    pub fn has_features_of(&self, other: &Self) -> bool {
        let mut own = self.iter();
        other.iter().all(|(wanted, _)| own.any(|(id, _)| id == wanted))
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Equal for equal known values; `None` where there is none.
    pub fn fingerprint(&self) -> Option<u32> {
        let mut bytes = Vec::with_capacity(self.len() * 12);
        for (id, value) in self.known() {
            bytes.extend(id.to_le_bytes());
            // Adding zero makes -0 and 0 one value.
            bytes.extend((value + 0.0).to_le_bytes());
        }
        (!bytes.is_empty()).then(|| crc32fast::hash(&bytes))
    }
}
