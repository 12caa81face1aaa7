//! Demšar's (2006) critical-difference diagram.

use super::axis::Axis;
use super::{PAGE_WIDTH, label, name_label, polyline, svg};
use crate::markup::Markup;

const AXIS_Y: f64 = 58.0;

/// Draws algorithms with their mean ranks, best first. A band joins those less than `critical` apart.
pub fn critical_difference(algorithms: &[(&str, f64)], critical: f64) -> Markup {
    let ranks: Vec<f64> = algorithms.iter().map(|&(_, rank)| rank).collect();
    // Names of configurations differ in their details, so long ones get more room and smaller type.
    let is_long = algorithms.iter().any(|(name, _)| name.chars().count() > 30);
    let (margin, size, ticks) = if is_long { (330.0, "", 5.0) } else { (250.0, "name", 8.0) };
    let ends = [margin + 46.0, PAGE_WIDTH - margin - 46.0];
    let x =
        Axis::covering(ranks.iter().copied().chain(ranks.first().map(|best| best + critical)), ticks, ends);
    let reach = ends[0] + x.place(critical) - x.place(0.0);
    let mut parts = vec![
        polyline("ink", ends.map(|x| (x, AXIS_Y))),
        label(ends[0] - 20.0, AXIS_Y - 15.0, "end", "mean rank"),
        label(ends[0] - 20.0, 16.0, "end", format!("critical difference, {critical:.2}")),
        polyline(
            "ink",
            [(ends[0], 12.0), (ends[0], 20.0), (ends[0], 16.0), (reach, 16.0), (reach, 12.0), (reach, 20.0)],
        ),
    ];
    for (x, tick) in x.ticks() {
        parts.extend([
            polyline("ink", [(x, AXIS_Y - 5.0), (x, AXIS_Y)]),
            label(x, AXIS_Y - 15.0, "middle", tick),
        ]);
    }
    let bands = bands(&ranks, critical);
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
    for (level, [best, worst]) in bands.into_iter().enumerate() {
        let y = AXIS_Y + 12.0 + 9.0 * level as f64;
        parts.push(polyline("band", [(x.place(best) - 3.0, y), (x.place(worst) + 3.0, y)]));
    }
    svg(PAGE_WIDTH, first_row + 24.0 * on_left as f64 - 8.0, "Critical-difference diagram", parts)
}

/// The ends of each longest run of sorted ranks that lie within `critical` of each other.
fn bands(ranks: &[f64], critical: f64) -> Vec<[f64; 2]> {
    let mut reached = 0;
    let band = |(first, &best): (usize, &f64)| {
        let end = ranks.partition_point(|rank| rank - best < critical);
        (end > std::mem::replace(&mut reached, end).max(first + 1)).then(|| [best, ranks[end - 1]])
    };
    ranks.iter().enumerate().filter_map(band).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_longest_runs_are_joined() {
        assert_eq!(super::bands(&[1.0, 1.5, 1.8, 2.6, 5.0], 1.0), [[1.0, 1.8], [1.8, 2.6]]);
    }
}
