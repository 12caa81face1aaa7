//! Values with their ranges, a row each. It needs no style sheet, so that a notebook can show it.

use maud::html;

use super::axis::Axis;
use super::px;
use crate::markup::{Markup, clip};
use crate::page::number;

const MOST_ROWS: usize = 15;
const NAME_ROOM: usize = 32;
const ROW: f64 = 20.0;
const LETTER_WIDTH: f64 = 7.0;
const PLOT_WIDTH: f64 = 340.0;
const MARGIN: f64 = 28.0;
const BLUE: &str = "#3b82c4";
const ORANGE: &str = "#d9730d";

/// One row of a plot of ranges. What is unknown is NaN.
#[derive(Clone, Debug)]
pub struct RangeRow {
    /// What the row is about.
    pub name: String,
    /// Where its dot is.
    pub value: f64,
    /// One end of its line.
    pub low: f64,
    /// The other end.
    pub high: f64,
    /// Whether it stands out.
    pub is_highlighted: bool,
}

/// The first rows as SVG, top to bottom, or nothing where there are not two values to compare.
///
/// Text takes the colour of what surrounds it, so it suits light and dark themes.
pub fn range_plot(title: &str, rows: &[RangeRow]) -> Option<String> {
    let mut rows: Vec<&RangeRow> = rows.iter().filter(|row| row.value.is_finite()).collect();
    let title = match rows.len() {
        0 | 1 => return None,
        ..=MOST_ROWS => title.to_owned(),
        all => format!("{title}; the first {MOST_ROWS} of {all}"),
    };
    rows.truncate(MOST_ROWS);
    let longest = rows.iter().map(|row| row.name.chars().count().min(NAME_ROOM)).max().unwrap_or(0);
    let left = LETTER_WIDTH * longest as f64 + MARGIN;
    let numbers = rows.iter().flat_map(|row| [row.low, row.value, row.high]);
    let axis = Axis::covering(numbers, 5.0, [left, left + PLOT_WIDTH]);
    let bottom = ROW * (rows.len() + 1) as f64 + 8.0;
    let width = (left + PLOT_WIDTH + MARGIN).max(LETTER_WIDTH * title.chars().count() as f64);
    let picture = html! {
        svg role="img" aria-label=(title) viewBox={ "0 0 " (width) " " (bottom + 22.0) } width=(width)
            style="max-width:100%;font:12px sans-serif" fill="currentColor" {
            text y="13" font-weight="bold" { (title) }
            @for (x, tick) in axis.ticks() {
                path d={ "M" (px(x)) " " (ROW + 2.0) "V" (bottom) } stroke="currentColor" opacity="0.15" {}
                text x=(px(x)) y=(bottom + 14.0) text-anchor="middle" { (tick) }
            }
            @for (position, row) in rows.iter().enumerate() {
                (draw(row, &axis, left, ROW * (position + 1) as f64 + 14.0))
            }
        }
    };
    Some(picture.into_string())
}

fn draw(row: &RangeRow, axis: &Axis, left: f64, y: f64) -> Markup {
    let colour = if row.is_highlighted { ORANGE } else { BLUE };
    let weight = if row.is_highlighted { "bold" } else { "normal" };
    let place = |end: f64| px(axis.place(if end.is_finite() { end } else { row.value }));
    html! {
        g {
            title { (row.name) ": " (number(row.value)) }
            text x=(left - 12.0) y=(y + 4.0) text-anchor="end" font-weight=(weight) { (clip(&row.name, NAME_ROOM)) }
            path d={ "M" (place(row.low)) " " (y) "H" (place(row.high)) } stroke=(colour) stroke-width="2" opacity="0.6" {}
            circle cx=(place(row.value)) cy=(y) r="4" fill=(colour) {}
        }
    }
}
