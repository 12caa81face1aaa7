//! Schedules as bars from 0 to the cutoff.

use maud::html;

use super::{PAGE_WIDTH, label, name_label, px, svg, tooltip};
use crate::markup::{Markup, clip};

const LEFT: f64 = 190.0;
const ROW: f64 = 32.0;
const BAR: f64 = 24.0;
/// Every step gets this width, so that a short one can be seen.
const LEAST_WIDTH: f64 = 10.0;
const CHARACTER_WIDTH: f64 = 6.6;

pub struct Span {
    /// Of the cutoff.
    pub share: f64,
    pub is_run: bool,
    pub description: String,
}

pub struct Timeline<'a> {
    pub name: &'a str,
    pub spans: Vec<Span>,
}

pub fn timelines(timelines: &[Timeline]) -> Markup {
    let mut parts = Vec::new();
    for (row, timeline) in timelines.iter().enumerate() {
        let top = 4.0 + ROW * row as f64;
        let middle = top + BAR / 2.0;
        parts.push(name_label(LEFT - 8.0, middle, "end", timeline.name, 24));
        let shared_width = PAGE_WIDTH - LEFT - LEAST_WIDTH * timeline.spans.len() as f64;
        let mut left = LEFT;
        for span in &timeline.spans {
            let width = LEAST_WIDTH + span.share.max(0.0) * shared_width;
            let class = if span.is_run { "run" } else { "compute" };
            parts.push(html! {
                rect class=(class) x=(px(left)) y=(top) width=(px(width - 2.0)) height=(BAR) { (tooltip(&span.description)) }
            });
            let room = ((width - 12.0) / CHARACTER_WIDTH) as usize;
            if room >= 8 {
                parts.push(label(left + 5.0, middle, "inside", clip(&span.description, room)));
            }
            left += width;
        }
    }
    svg(PAGE_WIDTH, ROW * timelines.len() as f64, "The schedule", parts)
}
