//! Sets of rows, one bit each.

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rows(Vec<u64>);

impl Rows {
    /// The positions of the values that pass.
    pub fn matching<T>(values: &[T], passes: impl Fn(&T) -> bool) -> Self {
        Self(values.chunks(64).map(|chunk| word_of(chunk, &passes)).collect())
    }

    pub fn empty(room: usize) -> Self {
        Self(vec![0; room.div_ceil(64)])
    }

    /// No rows, out of as many as this set has room for.
    pub fn cleared(&self) -> Self {
        Self(vec![0; self.0.len()])
    }

    pub fn insert(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline(always)]
    pub fn count_shared(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| bits_of(word).map(move |bit| index * 64 + bit))
    }

    fn combine(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| operation(a, b)).collect())
    }
}

/// One bit for each of up to 64 values, set where it passes.
#[inline]
pub(super) fn word_of<T>(values: &[T], passes: impl Fn(&T) -> bool) -> u64 {
    let bits = |values: &[T]| values.iter().rev().fold(0, |word, value| word << 1 | u64::from(passes(value)));
    // Eight at a time, so that the steps of one group need not wait for another's.
    let (groups, rest) = values.as_chunks::<8>();
    groups.iter().rev().fold(bits(rest), |word, group| word << 8 | bits(group))
}

/// The positions of the set bits, lowest first.
pub(super) fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let lowest = word.trailing_zeros() as usize;
        word &= word - 1;
        lowest
    })
}
