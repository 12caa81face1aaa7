//! Maps values to pixels, between round ticks.

/// Larger values are drawn at this one, so that no end or span of an axis overflows.
const LARGEST: f64 = 2e307;

pub(super) struct Axis {
    low: f64,
    high: f64,
    step: f64,
    pixels: [f64; 2],
}

impl Axis {
    /// Covers the finite values with at most about `ticks` steps.
    pub fn covering(values: impl IntoIterator<Item = f64>, ticks: f64, pixels: [f64; 2]) -> Self {
        let mut low = f64::NAN;
        let mut high = f64::NAN;
        for value in values.into_iter().filter(|value| value.is_finite()) {
            low = low.min(value.clamp(-LARGEST, LARGEST));
            high = high.max(value.clamp(-LARGEST, LARGEST));
        }
        let size = low.abs().max(high.abs());
        if low.is_nan() {
            low = 0.0;
            high = 1.0;
        } else if high - low < 1e-9 * size.max(1.0) {
            let margin = 0.05 * size.max(1.0);
            low -= margin;
            high += margin;
        }
        let least = high / ticks - low / ticks;
        let power = libm::pow(10.0, libm::log10(least).floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|size| size * power >= least).unwrap_or(10.0);
        Self {
            low: (low / step + 1e-9).floor() * step,
            high: (high / step - 1e-9).ceil() * step,
            step,
            pixels,
        }
    }

    pub fn place(&self, value: f64) -> f64 {
        let [start, end] = self.pixels;
        let value = if value.abs() > LARGEST { value.clamp(self.low, self.high) } else { value };
        start + (value - self.low) / (self.high - self.low) * (end - start)
    }

    /// Each tick's pixel and text.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-libm::log10(self.step) - 1e-9).ceil().max(0.0) as usize;
        ((self.low / self.step).round() as i64..=(self.high / self.step).round() as i64).map(move |tick| {
            let value = tick as f64 * self.step;
            let is_long = tick != 0 && !(1e-6..1e7).contains(&self.step);
            let text = if is_long { format!("{value:.2e}") } else { format!("{value:.0$}", decimals.min(6)) };
            (self.place(value), text.replace('-', "−"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let texts = |values: &[f64]| {
            Axis::covering(values.to_vec(), 4.0, [0.0, 1.0]).ticks().map(|tick| tick.1).collect::<Vec<_>>()
        };
        assert_eq!(texts(&[-0.03, 0.3, f64::NAN]), ["−0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(texts(&[1.0, 13.0]), ["0", "5", "10", "15"]);
        assert_eq!(texts(&[]), ["0.0", "0.5", "1.0"]);
    }
}
