//! What moves all benchmarks together, and whether that is more than the machine does by itself.

use super::robust::{error_size, latest, median, quantile};
use super::{LEAST_NIGHTS, MEMORY};

/// With fewer benchmarks, a change of some cannot be told from a change of the machine.
pub(super) const LEAST_BENCHMARKS: usize = 5;
/// Benchmarks agree on a shift if most of those within `REACH` deviations of it are within `CORE`.
const CORE: f64 = 1.75;
const REACH: f64 = 5.0;
const LEAST_CORE_SHARE: f64 = 0.7;
/// Those that agree must be this share of all.
const LEAST_AGREEING_SHARE: f64 = 0.25;
/// The machine's usual speed is that of this many nights.
const USUAL_NIGHTS: usize = 5;
/// A speed that one of this many nights had is no news.
const RECENT_NIGHTS: usize = 10;
/// A shift of this many deviations is more than the machine's noise.
const BAR: f64 = 4.5;

/// How far one benchmark is from its baseline.
pub(super) struct Deviation {
    pub size: f64,
    pub noise: f64,
    pub sensitivity: f64,
}

impl Deviation {
    /// How many deviations of noise a shift leaves unexplained.
    fn beyond(&self, shift: f64) -> f64 {
        (self.size - self.sensitivity * shift).abs() / self.noise
    }
}

/// How tonight's machine differs from that of the baselines.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conditions {
    pub shift: f64,
    /// How many times as widely as usual the benchmarks scatter around it; at least 1.
    pub scatter: f64,
}

impl Conditions {
    pub const USUAL: Self = Self { shift: 0.0, scatter: 1.0 };

    /// `usual_shift` is as far as the machine moves by itself.
    ///
    /// Even most benchmarks may have changed, so a shift that some agree on and that is usual comes before the median.
    pub fn of(deviations: &[Deviation], usual_shift: f64) -> Self {
        let mut sizes: Vec<f64> = deviations.iter().map(|deviation| deviation.size).collect();
        let starts = [0.5, 0.25, 0.75, 0.125, 0.875].map(|share| quantile(&mut sizes, share));
        let mut groups: Vec<Group> = Vec::new();
        for start in starts {
            groups.extend(Group::around(deviations, start));
            // Those that are left are too few for another group.
            if groups.iter().any(|group| 8 * group.count > 7 * deviations.len()) {
                break;
            }
        }
        let usual = || groups.iter().filter(|group| group.conditions.shift.abs() <= usual_shift);
        let largest = usual().map(|group| group.count).max().unwrap_or(0);
        let large = usual().filter(|group| 4 * group.count >= 3 * largest);
        let nearest = large.reduce(|best, group| if group.is_clearly_nearer(best) { group } else { best });
        let majority = groups.iter().find(|group| 2 * group.count > deviations.len());
        match nearest.or(majority) {
            Some(group) => group.conditions,
            None => Self { shift: starts[0], scatter: scatter(deviations.iter(), starts[0]) },
        }
    }
}

/// Benchmarks that agree on a shift.
struct Group {
    conditions: Conditions,
    count: usize,
    /// The typical noise of its members.
    noise: f64,
}

impl Group {
    fn around(deviations: &[Deviation], start: f64) -> Option<Self> {
        let within = |shift: f64, most: f64| deviations.iter().filter(move |own| own.beyond(shift) < most);
        let mut noises: Vec<f64> = within(start, REACH).map(|member| member.noise).collect();
        let least_noise = quantile(&mut noises, 0.25);
        let mut shift = start;
        for most in [REACH, 3.0, 3.0] {
            shift = fitted_shift(within(shift, most), least_noise).unwrap_or(shift);
        }
        let count = within(shift, REACH).count();
        let is_large = count >= 3 && count as f64 >= LEAST_AGREEING_SHARE * deviations.len() as f64;
        let is_tight = within(shift, CORE).count() as f64 >= LEAST_CORE_SHARE * count as f64;
        let conditions = Conditions { shift, scatter: scatter(within(shift, REACH), shift) };
        (is_large && is_tight).then(|| Self { conditions, count, noise: median(&mut noises) })
    }

    fn is_clearly_nearer(&self, other: &Self) -> bool {
        self.conditions.shift.abs() + self.noise < other.conditions.shift.abs()
    }
}

/// By least squares. Weights are capped at `least_noise`, or one quiet benchmark would set the shift that it is judged by.
fn fitted_shift<'a>(members: impl Iterator<Item = &'a Deviation>, least_noise: f64) -> Option<f64> {
    let mut products = 0.0;
    let mut squares = 0.0;
    for member in members {
        let noise = member.noise.max(least_noise);
        let weight = member.sensitivity / (noise * noise);
        products += weight * member.size;
        squares += weight * member.sensitivity;
    }
    Some(products / squares).filter(|shift| shift.is_finite())
}

fn scatter<'a>(deviations: impl Iterator<Item = &'a Deviation>, shift: f64) -> f64 {
    /// Of normal errors, three in four are within this many deviations.
    const THIRD_QUARTILE: f64 = 1.15;
    let mut sizes: Vec<f64> = deviations.map(|deviation| deviation.beyond(shift)).collect();
    (quantile(&mut sizes, 0.75) / THIRD_QUARTILE).max(1.0)
}

/// The machine's speed night by night, as the logarithm that it adds to every result.
#[derive(Default)]
pub(super) struct Machine {
    pub speeds: Vec<f64>,
    /// How far each night that could tell was from the usual speed before it.
    moves: Vec<f64>,
}

impl Machine {
    /// As far as it moves by itself; nothing where it has too few nights.
    pub fn usual_move(&self) -> Option<f64> {
        let moves = latest(&self.moves, MEMORY);
        // The fewer the nights, the less their noise is known.
        let caution = 1.0 + 3.0 / moves.len() as f64;
        (moves.len() + 1 >= LEAST_NIGHTS).then(|| caution * BAR * error_size(moves))
    }

    /// How far a speed is from that of the last few nights.
    pub fn move_to(&self, speed: f64) -> f64 {
        speed - median(&mut latest(&self.speeds, USUAL_NIGHTS).to_vec())
    }

    /// The speed of an earlier night that is nearest to this one.
    pub fn nearest_to(&self, speed: f64) -> f64 {
        let distance = |earlier: &f64| (earlier - speed).abs();
        let earlier = latest(&self.speeds, MEMORY).iter().copied();
        earlier.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(speed)
    }

    /// Whether it ran at about this speed lately, or in several spells, as a pool of runners does.
    pub fn knows(&self, speed: f64) -> bool {
        let margin = self.move_to(speed).abs() / 3.0;
        let is_alike = |earlier: &f64| (earlier - speed).abs() < margin;
        let spells = latest(&self.speeds, MEMORY).chunk_by(|a, b| is_alike(a) == is_alike(b));
        latest(&self.speeds, RECENT_NIGHTS).iter().any(is_alike)
            || spells.filter(|spell| is_alike(&spell[0])).count() > 1
    }

    /// `is_measured` says whether the night had enough benchmarks to tell.
    pub fn record(&mut self, speed: f64, is_measured: bool) {
        if is_measured {
            self.moves.push(self.move_to(speed));
        }
        self.speeds.push(speed);
    }
}
