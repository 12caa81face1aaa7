//! Sets of algorithms that can be copied without allocating.

/// The most algorithms that a bandit chooses among.
pub const MOST_ALGORITHMS: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AlgorithmSet([u64; MOST_ALGORITHMS / 64]);

impl AlgorithmSet {
    /// The first `count` algorithms.
    pub fn all(count: usize) -> Self {
        (0..count).collect()
    }

    pub fn insert(&mut self, algorithm: usize) {
        self.0[algorithm / 64] |= 1 << (algorithm % 64);
    }

    #[inline]
    pub fn contains(&self, algorithm: usize) -> bool {
        self.0[algorithm / 64] >> (algorithm % 64) & 1 == 1
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        self.0.into_iter().enumerate().flat_map(|(word, mut bits)| {
            std::iter::from_fn(move || {
                let lowest = (bits != 0).then(|| word * 64 + bits.trailing_zeros() as usize)?;
                bits &= bits - 1;
                Some(lowest)
            })
        })
    }
}

impl FromIterator<usize> for AlgorithmSet {
    fn from_iter<I: IntoIterator<Item = usize>>(algorithms: I) -> Self {
        let mut set = Self::default();
        algorithms.into_iter().for_each(|algorithm| set.insert(algorithm));
        set
    }
}
