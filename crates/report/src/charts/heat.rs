//! The heat map: one path for each shade, so that even 100,000 cells are a handful of elements.

use maud::html;

use super::{PAGE_WIDTH, keys, label, name_label, polyline, svg};
use crate::markup::Markup;

const SHADES: usize = 6;
const NAME_ROOM: usize = 56;

/// One row for each name. Cells run from 0, the darkest, to 1; NaN is hatched.
pub fn heat_map(rows: &[(&str, Vec<f64>)], axis_title: &str) -> Markup {
    let columns = rows.first().map_or(1, |(_, cells)| cells.len());
    let longest = rows.iter().map(|(name, _)| name.chars().count().min(NAME_ROOM)).max().unwrap_or(0);
    let left = 28.0 + 7.0 * longest as f64;
    let row_height = if rows.len() > 40 { 13.0 } else { 22.0 };
    let height = row_height * rows.len() as f64;
    let shade =
        |cell: f64| if cell.is_nan() { SHADES } else { ((cell * SHADES as f64) as usize).min(SHADES - 1) };
    let edge = |column: usize| (left + (PAGE_WIDTH - left) * column as f64 / columns as f64).round();
    let mut paths = vec![String::new(); SHADES + 1];
    let mut parts = Vec::new();
    for (row, (name, cells)) in rows.iter().enumerate() {
        let y = row_height * row as f64 + (row_height / 2.0).floor();
        let mut column = 0;
        for run in cells.chunk_by(|&a, &b| shade(a) == shade(b)) {
            paths[shade(run[0])] += &format!("M{} {y}H{}", edge(column), edge(column + run.len()));
            column += run.len();
        }
        parts.push(name_label(
            left - 8.0,
            y,
            if rows.len() > 40 { "end" } else { "name end" },
            name,
            NAME_ROOM,
        ));
    }
    parts.push(html! {
        pattern #hatch width="4" height="4" patternUnits="userSpaceOnUse" { path d="M0 4L4 0" stroke="#d55e00" {} }
    });
    parts.extend(paths.iter().enumerate().map(|(shade, path)| swatch(shade, path, row_height - 1.0)));
    parts.push(polyline("grid", [(left, height + 2.0), (PAGE_WIDTH, height + 2.0)]));
    parts.push(label(left.midpoint(PAGE_WIDTH), height + 14.0, "middle", axis_title));
    svg(PAGE_WIDTH, height + 24.0, "Heat map of each algorithm's rank on each problem", parts)
}

pub fn heat_legend() -> Markup {
    let meanings = [(0, "best ranks"), (2, "middle"), (SHADES - 1, "worst ranks"), (SHADES, "never run")];
    keys(meanings.map(|(shade, meaning)| {
        (html! { (swatch(shade, "M0 7H30", 14.0)) path.grid d="M.5 .5h29v13h-29z" {} }, meaning)
    }))
}

fn swatch(shade: usize, path: &str, height: f64) -> Markup {
    html! { path class={ "shade h" (shade) } stroke-width=(height) d=(path) {} }
}
