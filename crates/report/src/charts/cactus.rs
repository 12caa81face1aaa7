//! The cactus plot: the problems that each solver finishes, against the time allowed for each.

use super::axis::Axis;
use super::panel::{mark, styled};
use super::{PAGE_WIDTH, label, name_label, polyline, svg, upright_label};
use crate::markup::{Markup, joined};
use crate::page::number;

const HEIGHT: f64 = 380.0;
const LEFT: f64 = 84.0;
/// The keys stand to the right of this.
const RIGHT: f64 = PAGE_WIDTH - 290.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 40.0;
const MOST_POINTS: usize = 300;
/// The time axis spans at most this many powers of ten.
const DECADES: f64 = 6.0;

pub struct Curve<'a> {
    pub name: &'a str,
    /// Its runtimes on the problems that it solved, shortest first.
    pub seconds: Vec<f64>,
}

/// The first curve is the reference, and is drawn dashed.
pub fn cactus(curves: &[Curve]) -> Markup {
    let longest = curves.iter().filter_map(|curve| curve.seconds.last()).fold(1e-9, |a, &b| b.max(a));
    let log = |seconds: f64| libm::log10(seconds).max(libm::log10(longest) - DECADES);
    let ends = curves.iter().flat_map(|curve| [curve.seconds.first(), curve.seconds.last()]).flatten();
    let lowest = ends.map(|&seconds| log(seconds)).fold(log(longest), f64::min).floor();
    let highest = log(longest).ceil().max(lowest + 1.0);
    let y = |power: f64| BOTTOM + (power - lowest) / (highest - lowest) * (TOP - BOTTOM);
    let counts = curves.iter().map(|curve| curve.seconds.len() as f64);
    let x = Axis::covering(counts.chain([0.0, 8.0]), 8.0, [LEFT, RIGHT]);

    let mut parts = vec![
        label(LEFT.midpoint(RIGHT), HEIGHT - 8.0, "middle", "problems solved"),
        upright_label(TOP.midpoint(BOTTOM), "seconds for each"),
    ];
    for power in (lowest as i32..=highest as i32).map(f64::from) {
        parts.push(polyline("grid", [(LEFT, y(power)), (RIGHT, y(power))]));
        parts.push(label(LEFT - 6.0, y(power), "end", number(libm::pow(10.0, power))));
    }
    parts.extend(x.ticks().map(|(x, tick)| label(x, BOTTOM + 12.0, "middle", tick)));
    for (position, curve) in curves.iter().enumerate() {
        let count = curve.seconds.len();
        let drawn = (0..count).rev().step_by(count.div_ceil(MOST_POINTS).max(1));
        let points: Vec<(f64, f64)> =
            drawn.map(|at| (x.place((at + 1) as f64), y(log(curve.seconds[at])))).collect();
        let key_y = TOP + 8.0 + 22.0 * position as f64;
        parts.push(curve_with_key(curve, position.checked_sub(1), &points, key_y));
        parts.push(label(RIGHT + 84.0, key_y, "end", count));
        parts.push(name_label(RIGHT + 92.0, key_y, "", curve.name, 26));
    }
    svg(PAGE_WIDTH, HEIGHT, "Cactus plot", parts)
}

/// Without a style it is the reference. The points run from the last problem solved.
fn curve_with_key(curve: &Curve, style: Option<usize>, points: &[(f64, f64)], key_y: f64) -> Markup {
    let key = [(RIGHT + 14.0, key_y), (RIGHT + 44.0, key_y)];
    let lines = |class| [polyline(class, points.iter().copied()), polyline(class, key)];
    let Some(style) = style else { return joined(lines("reference")) };
    // There are four styles of line, so the second four get other marks.
    let shape = style + style / 4;
    let marked =
        points.iter().step_by(points.len().div_ceil(6).max(1)).copied().chain([(RIGHT + 29.0, key_y)]);
    styled(style, lines("line").into_iter().chain(marked.map(|(x, y)| mark(shape, x, y, curve.name))))
}
