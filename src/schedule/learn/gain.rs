//! How much better one choice validates than another.

/// The mean of paired gains, with its standard error.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gain {
    mean: f32,
    standard_error: f32,
}

impl Gain {
    pub fn of(gains: impl IntoIterator<Item = f32>) -> Self {
        let mut count = 0.0f64;
        let mut sum = 0.0;
        let mut squares = 0.0;
        for gain in gains.into_iter().map(f64::from) {
            count += 1.0;
            sum += gain;
            squares += gain * gain;
        }
        let mean = sum / count;
        let variance = (squares - sum * mean).max(0.0) / (count - 1.0).max(1.0);
        Self { mean: mean as f32, standard_error: (variance / count).sqrt() as f32 }
    }

    /// From each problem's loss before and after.
    pub fn between(before: &[f32], after: &[f32]) -> Self {
        Self::of(before.iter().zip(after).map(|(before, after)| before - after))
    }

    /// The gain less some standard errors.
    pub fn at_least(self, standard_errors: f32) -> f32 {
        self.mean - standard_errors * self.standard_error
    }
}
