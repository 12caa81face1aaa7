//! The distribution of Dunnett's statistic: the largest |t| of several samples against one control.
//!
//! The statistics are independent once the control's mean and the pooled deviation are fixed, which leaves a
//! double integral. Both integrands are smooth and bell-shaped, so even steps converge very fast.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::normality::normal_tail;

/// In standard deviations of the logarithm of the pooled deviation.
const STEP: f64 = 0.6;
const STEPS_BELOW: i64 = 40;
const STEPS_ABOVE: i64 = 15;
const NEGLIGIBLE_WEIGHT: f64 = 1e-14;

thread_local! {
    /// A store's problems mostly share one design, and so the inner integrals.
    static LAST_USED: RefCell<Dunnett> = RefCell::default();
}

/// The chance that any |t| exceeds `t`, given each sample's size over the control's.
pub(super) fn largest_t_tail(t: f64, sorted_ratios: &[f64], freedom: f64) -> f64 {
    LAST_USED.with_borrow_mut(|dunnett| {
        if dunnett.sorted_ratios != sorted_ratios || dunnett.freedom != freedom {
            *dunnett = Dunnett { sorted_ratios: sorted_ratios.to_vec(), freedom, ..Dunnett::default() };
        }
        dunnett.tail(t)
    })
}

#[derive(Default)]
struct Dunnett {
    sorted_ratios: Vec<f64>,
    freedom: f64,
    /// [`normal_largest_tail`] at the nodes that were needed so far. The nodes do not move with `t`.
    inner_integrals: BTreeMap<i64, f64>,
}

impl Dunnett {
    fn tail(&mut self, t: f64) -> f64 {
        let step = STEP / (2.0 * self.freedom).sqrt();
        let log_t = libm::log(t.min(f64::MAX));
        let centre = (log_t / step).floor() as i64;
        let mut sum = 0.0;
        let mut weights = 0.0;
        for node in centre - STEPS_BELOW..=centre + STEPS_ABOVE {
            let log_limit = node as f64 * step;
            let log_deviation = log_limit - log_t;
            let weight = libm::exp(self.freedom * (log_deviation - libm::expm1(2.0 * log_deviation) / 2.0));
            if weight > NEGLIGIBLE_WEIGHT {
                let integrate = || normal_largest_tail(libm::exp(log_limit), &self.sorted_ratios);
                sum += weight * *self.inner_integrals.entry(node).or_insert_with(integrate);
                weights += weight;
            }
        }
        sum / weights
    }
}

/// The same chance where the deviation is known.
fn normal_largest_tail(limit: f64, sorted_ratios: &[f64]) -> f64 {
    let mut sum = 0.0;
    let mut weights = 0.0;
    for step in 0..32 {
        let control = (f64::from(step) + 0.5) / 4.0;
        let weight = libm::exp(-control * control / 2.0);
        let mut log_all_within = 0.0;
        for equal in sorted_ratios.chunk_by(|a, b| a == b) {
            let centre = control * equal[0].sqrt();
            let reach = limit * (1.0 + equal[0]).sqrt();
            let outside = normal_tail(reach - centre) + normal_tail(reach + centre);
            log_all_within += equal.len() as f64 * libm::log1p(-outside.min(1.0));
        }
        sum -= weight * libm::expm1(log_all_within);
        weights += weight;
    }
    sum / weights
}
