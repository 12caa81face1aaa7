//! The small charts that stand four in a row.

use maud::html;

use super::axis::Axis;
use super::{keys, label, name_label, polyline, px, svg, tooltip};
use crate::markup::{Markup, joined};
use crate::page::{number, percent};

const WIDTH: f64 = 234.0;
const HEIGHT: f64 = 190.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = HEIGHT - 36.0;

/// A circle, a square, a triangle and a diamond, from their centres.
const SHAPES: [&str; 4] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-4.8l4.6 8h-9.2z",
    "m0-4.8l4.8 4.8-4.8 4.8-4.8-4.8z",
];

/// Values in one style. A chart and its legend give each series the style of its position.
pub struct Series<'a> {
    pub name: &'a str,
    pub values: Vec<f64>,
}

/// The keys of the series, with their lines if `joined`, and of the dashed reference line.
pub fn legend<'a>(
    names: impl IntoIterator<Item = &'a str>,
    joined: bool,
    reference: Option<&'a str>,
) -> Markup {
    let across = [(0.0, 7.0), (30.0, 7.0)];
    let key = |(style, name)| {
        let line = joined.then(|| polyline("line", across));
        (styled(style, line.into_iter().chain([mark(style, 15.0, 7.0, name)])), name)
    };
    keys(
        names
            .into_iter()
            .enumerate()
            .map(key)
            .chain(reference.map(|name| (polyline("reference", across), name))),
    )
}

/// Curves over the number of neighbours, on a logarithmic axis.
pub fn lines(description: &str, ks: &[usize], series: &[Series], reference: f64) -> Markup {
    let y = Axis::covering(all_values(series).chain([reference]), 4.0, [BOTTOM, TOP]);
    let left = margin(&y);
    let largest = ks.iter().copied().max().unwrap_or(0).max(2);
    let x = |k: usize| left + 4.0 + libm::log(k as f64) / libm::log(largest as f64) * (RIGHT - left - 4.0);
    let ticks = [1, 2, 5, 10, 20, 50, 100, 200, 500].into_iter().filter(|&k| k <= largest);
    let mut parts =
        vec![value_grid(&y), label(left.midpoint(RIGHT), HEIGHT - 8.0, "middle", "neighbours, k")];
    parts.extend(ticks.map(|k| label(x(k), BOTTOM + 12.0, "middle", k)));
    parts.push(polyline("reference", [left, RIGHT].map(|x| (x, y.place(reference)))));
    for (style, Series { name, values }) in series.iter().enumerate() {
        let points = ks.iter().zip(values).filter(|(_, value)| value.is_finite());
        let line = polyline("line", points.clone().map(|(&k, &value)| (x(k), y.place(value))));
        // Marks that would touch are left out.
        let mut last = f64::NEG_INFINITY;
        let spaced = points.filter(|&(&k, _)| {
            let has_room = x(k) - last > 16.0;
            last = if has_room { x(k) } else { last };
            has_room
        });
        let marks = spaced.map(|(&k, &value)| {
            mark(style, x(k), y.place(value), &format!("{name}, k = {k}: {}", number(value)))
        });
        parts.push(styled(style, std::iter::once(line).chain(marks)));
    }
    svg(WIDTH, HEIGHT, description, parts)
}

/// One row for each category, with a mark for each series.
pub fn dots(description: &str, categories: &[&str], series: &[Series], reference: f64) -> Markup {
    const ROW: f64 = 27.0;
    const NAMES: f64 = 72.0;
    let bottom = 4.0 + ROW * categories.len() as f64;
    let x = Axis::covering(all_values(series).chain([reference]), 3.0, [NAMES + 6.0, RIGHT]);
    let middle = |row: usize| 4.0 + ROW * (row as f64 + 0.5);
    let mut parts = Vec::new();
    for (x, tick) in x.ticks() {
        parts.extend([polyline("grid", [(x, 4.0), (x, bottom)]), label(x, bottom + 10.0, "middle", tick)]);
    }
    parts.extend(
        categories.iter().enumerate().map(|(row, name)| name_label(NAMES, middle(row), "end", name, 11)),
    );
    parts.push(polyline("reference", [4.0, bottom].map(|y| (x.place(reference), y))));
    for (style, Series { name, values }) in series.iter().enumerate() {
        // Each series has its own lane, so that equal values do not hide each other.
        let lane = 4.0 * (style as f64 - (series.len() - 1) as f64 / 2.0);
        let known = values.iter().enumerate().filter(|(_, value)| value.is_finite());
        let marks = known.map(|(row, &value)| {
            mark(style, x.place(value), middle(row) + lane, &format!("{name}: {}", number(value)))
        });
        parts.push(styled(style, marks));
    }
    svg(WIDTH, bottom + 22.0, description, parts)
}

/// The shares of the counts 1, 2 and so on, with a line at their mean. The axis reaches at least `tallest`.
pub fn bars(description: &str, axis_title: &str, shares: &[f64], mean: f64, tallest: f64) -> Markup {
    let y = Axis::covering(shares.iter().copied().chain([0.0, tallest]), 4.0, [BOTTOM, TOP]);
    let left = margin(&y);
    let width = (RIGHT - left) / shares.len() as f64;
    let x = |count: f64| left + (count - 0.5) * width;
    let mut parts = vec![value_grid(&y), label(left.midpoint(RIGHT), HEIGHT - 8.0, "middle", axis_title)];
    for (count, &share) in (1..).zip(shares).filter(|(_, share)| **share > 0.0) {
        let edge = x(f64::from(count)) - 0.42 * width;
        let top = y.place(share);
        parts.push(html! {
            rect.bar x=(px(edge)) y=(px(top)) width=(px(0.84 * width)) height=(px(BOTTOM - top)) {
                (tooltip(format!("{count}: {}", percent(share))))
            }
        });
    }
    let ticks = (1..=shares.len()).step_by(shares.len().div_ceil(7).max(1));
    parts.extend(ticks.map(|count| label(x(count as f64), BOTTOM + 12.0, "middle", count)));
    if mean.is_finite() {
        parts.push(polyline("reference", [(x(mean), TOP), (x(mean), BOTTOM)]));
        parts.push(label(
            x(mean).clamp(left + 24.0, RIGHT - 28.0),
            TOP - 8.0,
            "middle halo",
            format!("mean {mean:.1}"),
        ));
    }
    svg(WIDTH, HEIGHT, description, parts)
}

fn all_values(series: &[Series]) -> impl Iterator<Item = f64> {
    series.iter().flat_map(|series| series.values.iter().copied())
}

/// The room that the ticks of an upright axis need.
fn margin(axis: &Axis) -> f64 {
    8.0 + 7.0 * axis.ticks().map(|(_, tick)| tick.chars().count()).max().unwrap_or(0) as f64
}

fn value_grid(axis: &Axis) -> Markup {
    let left = margin(axis);
    let rule = |(y, tick)| [polyline("grid", [(left, y), (RIGHT, y)]), label(left - 5.0, y, "end", tick)];
    joined(axis.ticks().flat_map(rule))
}

pub(super) fn styled(style: usize, parts: impl IntoIterator<Item = Markup>) -> Markup {
    html! { g class={ "s" (style % SHAPES.len()) } { (joined(parts)) } }
}

pub(super) fn mark(style: usize, x: f64, y: f64, meaning: &str) -> Markup {
    let outline = format!("M{x:.1} {y:.1}{}", SHAPES[style % SHAPES.len()]);
    html! { path.mark d=(outline) { (tooltip(meaning)) } }
}
