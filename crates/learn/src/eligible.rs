//! The algorithms that may be advised for one problem.

/// Every method's answer is limited to these. At least one algorithm is eligible.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Eligible {
    /// By algorithm; empty where none is excluded.
    is_excluded: Vec<bool>,
}

impl Eligible {
    pub const fn all() -> Self {
        Self { is_excluded: Vec::new() }
    }

    /// From a flag for each algorithm. Nothing where no flag is set.
    pub fn from_flags(is_eligible: impl IntoIterator<Item = bool>) -> Option<Self> {
        let is_excluded: Vec<bool> = is_eligible.into_iter().map(|is_eligible| !is_eligible).collect();
        if !is_excluded.contains(&true) {
            return Some(Self::all());
        }
        is_excluded.contains(&false).then_some(Self { is_excluded })
    }

    /// The same for another list of algorithms, given by their columns here. One without a column is eligible.
    pub fn select(&self, columns: impl IntoIterator<Item = Option<usize>>) -> Self {
        let flags = columns.into_iter().map(|column| column.is_none_or(|column| self.contains(column)));
        Self::from_flags(flags).unwrap_or_default()
    }

    pub fn is_all(&self) -> bool {
        self.is_excluded.is_empty()
    }

    /// An algorithm beyond the known ones, such as a new candidate, is eligible.
    pub fn contains(&self, algorithm: usize) -> bool {
        self.is_excluded.get(algorithm) != Some(&true)
    }
}
