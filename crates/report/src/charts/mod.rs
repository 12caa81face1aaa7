//! Charts as inline SVG. They take plain numbers, and NaN is not drawn.

mod axis;
mod cactus;
mod critical;
mod heat;
mod map;
mod panel;
mod timeline;

pub use cactus::{Curve, cactus};
pub use critical::critical_difference;
pub use heat::{heat_legend, heat_map};
pub use map::{MapAlgorithm, MapPoint, MapQuery, map};
pub use panel::{Series, bars, dots, legend, lines};
pub use timeline::{Span, Timeline, timelines};

use std::fmt::Display;

use super::markup::{Markup, Tag, clip, tag, text};

/// The width of a chart that spans the page.
const PAGE_WIDTH: f64 = 984.0;
/// The most characters of a name in a tooltip.
const TOOLTIP_ROOM: usize = 100;

fn svg(width: f64, height: f64, description: &str, parts: impl IntoIterator<Item = Markup>) -> Markup {
    let frame = tag("svg").set("viewBox", format!("0 0 {width} {height}"));
    frame.set("role", "img").set("aria-label", description).with(parts)
}

fn label(x: f64, y: f64, class: &str) -> Tag {
    tag("text").at([("x", x), ("y", y)]).class(class)
}

/// A user's name, cut to `room` characters, with more of it in a tooltip.
fn name_label(label: Tag, name: &str, room: usize) -> Markup {
    label.with([text(clip(name, room)), tooltip(name)])
}

fn tooltip(content: impl Display) -> Markup {
    tag("title").text(clip(&content.to_string(), TOOLTIP_ROOM))
}

fn polyline(class: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Markup {
    let known = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
    let points: Vec<String> = known.map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    tag("polyline").class(class).set("points", points.join(" ")).empty()
}

/// A row of keys, each a small picture 30 by 14 and its meaning.
fn keys<'a>(keys: impl IntoIterator<Item = (Markup, &'a str)>) -> Markup {
    let key = |(picture, meaning)| {
        tag("span").with([
            tag("svg").set("viewBox", "0 0 30 14").set("aria-hidden", true).with([picture]),
            text(meaning),
        ])
    };
    tag("div").class("legend").with(keys.into_iter().map(key))
}
