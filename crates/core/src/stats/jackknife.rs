//! Standard errors from leaving out one group at a time, with Student's intervals and tests.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::summary::standard_deviation;

/// With fewer independent groups, one of them decides, and no interval keeps its level.
pub const FEWEST_GROUPS: usize = 6;

/// A figure with its uncertainty.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// NaN where there are too few groups.
    pub standard_error: f64,
    /// See [`effective_groups`].
    pub groups: f64,
}

/// A total and what it is divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ratio {
    pub sum: f64,
    pub weight: f64,
}

impl Ratio {
    pub fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.weight += other.weight;
    }

    pub fn total(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::default();
        parts.into_iter().for_each(|part| total.add(part));
        total
    }

    /// NaN without weight.
    pub fn value(self) -> f64 {
        if self.weight == 0.0 { f64::NAN } else { self.sum / self.weight }
    }
}

/// How many groups of equal size would tell as much as groups of these sizes (Kish's effective number).
pub fn effective_groups(sizes: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = 0.0;
    let mut squares = 0.0;
    for size in sizes {
        sum += size;
        squares += size * size;
    }
    if sum == 0.0 { 0.0 } else { sum * sum / squares }
}

pub fn are_enough(groups: f64) -> bool {
    groups.round() >= FEWEST_GROUPS as f64
}

impl Estimate {
    /// From a figure, and the same figure without each group in turn.
    pub fn new(value: f64, without_each: &[f64], groups: f64) -> Self {
        let count = without_each.len() as f64;
        let is_usable = are_enough(groups) && without_each.iter().all(|figure| figure.is_finite());
        let standard_error = standard_deviation(without_each) * (count - 1.0) / count.sqrt();
        Self { value, standard_error: if is_usable { standard_error } else { f64::NAN }, groups }
    }

    /// The ratio of two totals. `groups` is the effective number of the groups.
    pub fn of_ratio(by_group: &[Ratio], groups: f64) -> Self {
        let total = Ratio::total(by_group.iter().copied());
        let without = |own: &Ratio| Ratio { sum: total.sum - own.sum, weight: total.weight - own.weight };
        let present = by_group.iter().filter(|own| **own != Ratio::default());
        let without_each: Vec<f64> = present.map(|own| without(own).value()).collect();
        Self::new(total.value(), &without_each, groups)
    }

    /// The mean over all members of the groups, given each group's sum and size.
    pub fn of_mean(by_group: &[Ratio]) -> Self {
        Self::of_ratio(by_group, effective_groups(by_group.iter().map(|group| group.weight)))
    }

    fn distribution(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.groups - 1.0).ok().filter(|_| !self.standard_error.is_nan())
    }

    /// Half the width of the 95% interval; NaN where there is none.
    pub fn margin(&self) -> f64 {
        // Beyond this the quantile is the normal one to four digits, and statrs is slow to find it.
        const NORMAL_FROM: f64 = 10_000.0;
        let capped = Self { groups: self.groups.min(NORMAL_FROM), ..*self };
        capped.distribution().map_or(f64::NAN, |t| t.inverse_cdf(0.975) * self.standard_error)
    }

    /// The two-sided p-value for the figure being 0; NaN where there is none.
    pub fn p_value(&self) -> f64 {
        match self.distribution() {
            None => f64::NAN,
            Some(_) if self.value == 0.0 => 1.0,
            Some(_) if self.standard_error == 0.0 => 0.0,
            Some(t) => 2.0 * t.sf(self.value.abs() / self.standard_error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn singletons(values: &[f64]) -> Estimate {
        Estimate::of_mean(&values.iter().map(|&sum| Ratio { sum, weight: 1.0 }).collect::<Vec<_>>())
    }

    #[test]
    fn groups_of_one_give_students_test() {
        // The paired differences of Student's sleep data, as R's t.test reports them.
        let estimate = singletons(&[1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]);
        assert!((estimate.value - estimate.margin() - 0.7001142).abs() < 1e-6);
        assert!((estimate.p_value() - 0.002833).abs() < 1e-6);
    }

    #[test]
    fn few_or_lopsided_groups_give_no_interval() {
        assert!(singletons(&[1.0, 2.0, 3.0, 4.0, 5.0]).margin().is_nan());
        let mut groups = vec![Ratio { sum: 1.0, weight: 1.0 }; 30];
        groups.push(Ratio { sum: 500.0, weight: 1000.0 });
        assert!(Estimate::of_mean(&groups).p_value().is_nan());
    }
}
