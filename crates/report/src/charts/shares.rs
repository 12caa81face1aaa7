//! Shares over time, as a row of columns for each algorithm.

use maud::html;

use super::{PAGE_WIDTH, Series, label, name_label, polyline, px, svg, tooltip};
use crate::markup::Markup;
use crate::page::percent;

const LEFT: f64 = 190.0;
const ROW: f64 = 40.0;
/// The height of a share of 1.
const FULL: f64 = 34.0;

/// Each series has a share for each period. The periods divide `requests` evenly.
pub fn shares_over_time(series: &[Series], requests: usize) -> Markup {
    let mut parts = Vec::new();
    for (row, Series { name, values }) in series.iter().enumerate() {
        let bottom = ROW * (row + 1) as f64;
        let width = (PAGE_WIDTH - LEFT) / values.len() as f64;
        parts.push(name_label(LEFT - 8.0, bottom - FULL / 2.0, "end", name, 26));
        parts.push(polyline("grid", [(LEFT, bottom), (PAGE_WIDTH, bottom)]));
        for (period, &share) in values.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            let left = LEFT + width * period as f64;
            parts.push(html! {
                rect.bar x=(px(left)) y=(px(bottom - FULL * share)) width=(px(width - 1.0)) height=(px(FULL * share)) {
                    (tooltip(format!("{name}: {}", percent(share))))
                }
            });
        }
    }
    let axis = ROW * series.len() as f64 + 12.0;
    parts.push(label(LEFT, axis, "", "oldest request"));
    parts.push(label(PAGE_WIDTH, axis, "end", format!("request {requests}")));
    svg(PAGE_WIDTH, axis + 10.0, "Each algorithm's share of the requests over time", parts)
}
