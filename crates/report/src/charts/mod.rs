//! Charts as inline SVG. They take plain numbers, and NaN is not drawn.

mod axis;
mod cactus;
mod courses;
mod critical;
mod decision_tree;
mod frontier;
mod heat;
mod map;
mod panel;
mod pareto;
mod ranges;
mod scale;
mod shares;
mod sweep;
mod timeline;
mod winners;

pub use cactus::{Curve, cactus};
pub use courses::{Course, CourseStep, courses};
pub use critical::critical_difference;
pub use decision_tree::{TreeLeaf, TreeRow, decision_tree};
pub use frontier::{CostPoint, FrontierChart, frontier};
pub use heat::{heat_legend, heat_map};
pub use map::{MapAlgorithm, MapPoint, MapQuery, map};
pub use panel::{Series, bars, dots, legend, lines};
pub use pareto::{Contender, pareto_front};
pub use ranges::{RangeRow, range_plot};
pub use shares::shares_over_time;
pub use sweep::{Sweep, SweepCurve, sweeps};
pub use timeline::{Span, Timeline, timelines};
pub use winners::{FeatureAxis, winner_map};

use std::fmt::Display;

use maud::html;

use super::markup::{Markup, clip, joined, text};

/// The width of a chart that spans the page.
const PAGE_WIDTH: f64 = 984.0;
/// The most characters of a name in a tooltip.
const TOOLTIP_ROOM: usize = 100;

fn svg(width: f64, height: f64, description: &str, parts: impl IntoIterator<Item = Markup>) -> Markup {
    html! { svg viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(description) { (joined(parts)) } }
}

/// A coordinate, to a tenth of a pixel.
fn px(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

fn label(x: f64, y: f64, class: &str, content: impl Display) -> Markup {
    html! { text x=(px(x)) y=(px(y)) class=(class) { (text(content)) } }
}

/// The title of an upright axis, whose middle is at `y`.
fn upright_label(y: f64, content: impl Display) -> Markup {
    html! { text.middle x=(px(-y)) y="8" transform="rotate(-90)" { (text(content)) } }
}

/// A user's name, cut to `room` characters, with more of it in a tooltip.
fn name_label(x: f64, y: f64, class: &str, name: &str, room: usize) -> Markup {
    html! { text x=(px(x)) y=(px(y)) class=(class) { (clip(name, room)) (tooltip(name)) } }
}

fn tooltip(content: impl Display) -> Markup {
    html! { title { (clip(&content.to_string(), TOOLTIP_ROOM)) } }
}

fn polyline(class: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Markup {
    let known = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
    let points: Vec<String> = known.map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    html! { polyline class=(class) points=(points.join(" ")) {} }
}

/// A row of keys, each a small picture 30 by 14 and its meaning.
fn keys<'a>(keys: impl IntoIterator<Item = (Markup, &'a str)>) -> Markup {
    html! {
        div.legend { @for (picture, meaning) in keys {
            span { svg viewBox="0 0 30 14" aria-hidden="true" { (picture) } (meaning) }
        } }
    }
}
