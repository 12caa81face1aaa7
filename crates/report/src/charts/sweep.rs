//! A metric against a size, with the ranges in which the winner changes.

use maud::html;

use super::panel::{mark, styled};
use super::scale::Scale;
use super::{PAGE_WIDTH, label, name_label, polyline, px, svg, upright_label};
use crate::markup::{Markup, clip, joined};
use crate::page::{duration, grouped, number};

const HEIGHT: f64 = 340.0;
const LEFT: f64 = 84.0;
/// The keys stand to the right of this.
const RIGHT: f64 = PAGE_WIDTH - 250.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = HEIGHT - 44.0;
/// More points than this are scattered measurements, which a line would only blur.
const MOST_JOINED: usize = 80;
const MOST_POINTS: usize = 300;

/// One panel.
pub struct Sweep<'a> {
    pub title: &'a str,
    pub sizes: &'a [f64],
    pub curves: Vec<SweepCurve<'a>>,
    /// The ends of each range to shade.
    pub crossovers: Vec<[f64; 2]>,
}

pub struct SweepCurve<'a> {
    pub name: &'a str,
    /// By size.
    pub values: &'a [f64],
}

/// The panels, one below the other.
pub fn sweeps(sweeps: &[Sweep], feature: &str, metric: &str, is_seconds: bool) -> Markup {
    // A name keeps its style from panel to panel.
    let mut names = Vec::new();
    for curve in sweeps.iter().flat_map(|sweep| &sweep.curves) {
        if !names.contains(&curve.name) {
            names.push(curve.name);
        }
    }
    let panels = sweeps.iter().enumerate().map(|(position, sweep)| {
        let parts = [
            label(LEFT.midpoint(RIGHT), HEIGHT - 12.0, "middle", clip(feature, 60)),
            upright_label(TOP.midpoint(BOTTOM), clip(metric, 36)),
            name_label(LEFT, TOP - 16.0, "name", sweep.title, 90),
            panel(sweep, &names, is_seconds),
        ];
        html! { g transform={ "translate(0 " (HEIGHT * position as f64) ")" } { (joined(parts)) } }
    });
    svg(PAGE_WIDTH, HEIGHT * sweeps.len() as f64, &format!("{metric} against {feature}"), panels)
}

fn panel(sweep: &Sweep, names: &[&str], is_seconds: bool) -> Markup {
    let values: Vec<f64> = sweep.curves.iter().flat_map(|curve| curve.values).copied().collect();
    let x = Scale::of_numbers(sweep.sizes, [LEFT, RIGHT]);
    let y = if is_seconds { Scale::of_seconds } else { Scale::of_numbers }(&values, [BOTTOM, TOP]);
    let shown = if is_seconds { duration } else { number };
    let mut parts = Vec::new();
    for ends in &sweep.crossovers {
        let [left, right] = ends.map(|size| x.place(size));
        let width = px((right - left).max(1.5));
        parts.push(html! { rect.range x=(px(left)) y=(TOP) width=(width) height=(BOTTOM - TOP) {} });
    }
    for (x, tick) in x.ticks() {
        parts.extend([polyline("grid", [(x, TOP), (x, BOTTOM)]), label(x, BOTTOM + 14.0, "middle", tick)]);
    }
    for (y, tick) in y.ticks() {
        parts.extend([polyline("grid", [(LEFT, y), (RIGHT, y)]), label(LEFT - 6.0, y, "end", tick)]);
    }
    for (row, curve) in sweep.curves.iter().enumerate() {
        let style = names.iter().position(|&name| name == curve.name).unwrap_or(row);
        let known = sweep.sizes.iter().zip(curve.values).filter(|(_, value)| value.is_finite());
        let step = known.clone().count().div_ceil(MOST_POINTS).max(1);
        let points = known.step_by(step);
        let key_y = TOP + 8.0 + 22.0 * row as f64;
        // There are four styles of line, so the second four get other marks.
        let shape = style + style / 4;
        let mut drawn = vec![
            polyline("line", [(RIGHT + 14.0, key_y), (RIGHT + 44.0, key_y)]),
            mark(shape, RIGHT + 29.0, key_y, curve.name),
        ];
        if sweep.sizes.len() <= MOST_JOINED {
            drawn.push(polyline(
                "line",
                points.clone().map(|(&size, &value)| (x.place(size), y.place(value))),
            ));
        }
        for (&size, &value) in points {
            let meaning = format!("{} at {}: {}", curve.name, grouped(size), shown(value));
            drawn.push(mark(shape, x.place(size), y.place(value), &meaning));
        }
        parts.extend([styled(style, drawn), name_label(RIGHT + 52.0, key_y, "", curve.name, 26)]);
    }
    joined(parts)
}
