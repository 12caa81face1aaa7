//! Demšar's (2006) critical-difference diagram, with bands from tests of pairs.

use std::ops::Range;

use super::axis::Axis;
use super::{PAGE_WIDTH, label, name_label, polyline, svg};
use crate::markup::Markup;

const AXIS_Y: f64 = 28.0;

/// Draws algorithms with their mean ranks, best first. A band joins a range of them that do not differ.
pub fn critical_difference(algorithms: &[(&str, f64)], bands: &[Range<usize>]) -> Markup {
    let ranks: Vec<f64> = algorithms.iter().map(|&(_, rank)| rank).collect();
    // Names of configurations differ in their details, so long ones get more room and smaller type.
    let is_long = algorithms.iter().any(|(name, _)| name.chars().count() > 30);
    let (margin, size, ticks) = if is_long { (330.0, "", 5.0) } else { (250.0, "name", 8.0) };
    let ends = [margin + 46.0, PAGE_WIDTH - margin - 46.0];
    let x = Axis::covering(ranks.iter().copied(), ticks, ends);
    let mut parts = vec![
        polyline("ink", ends.map(|x| (x, AXIS_Y))),
        label(ends[0] - 20.0, AXIS_Y - 15.0, "end", "mean rank"),
    ];
    for (x, tick) in x.ticks() {
        parts.extend([
            polyline("ink", [(x, AXIS_Y - 5.0), (x, AXIS_Y)]),
            label(x, AXIS_Y - 15.0, "middle", tick),
        ]);
    }
    let first_row = AXIS_Y + 26.0 + 9.0 * bands.len() as f64;
    let on_left = algorithms.len().div_ceil(2);
    for (place, &(name, rank)) in algorithms.iter().enumerate() {
        let (row, edge, outwards, anchor) = if place < on_left {
            (place, margin, -1.0, "end")
        } else {
            (algorithms.len() - 1 - place, PAGE_WIDTH - margin, 1.0, "")
        };
        let y = first_row + 24.0 * row as f64;
        parts.push(polyline("ink", [(x.place(rank), AXIS_Y), (x.place(rank), y), (edge, y)]));
        parts.push(label(edge - 20.0 * outwards, y - 8.0, "middle", format!("{rank:.2}")));
        parts.push(name_label(edge + 6.0 * outwards, y, &format!("{size} {anchor}"), name, 48));
    }
    for (level, band) in bands.iter().enumerate() {
        let [best, worst] = [ranks[band.start], ranks[band.end - 1]];
        let y = AXIS_Y + 12.0 + 9.0 * level as f64;
        parts.push(polyline("band", [(x.place(best) - 3.0, y), (x.place(worst) + 3.0, y)]));
    }
    svg(PAGE_WIDTH, first_row + 24.0 * on_left as f64 - 8.0, "Critical-difference diagram", parts)
}
