//! The map of problems, coloured by an algorithm that the reader chooses.

use maud::{PreEscaped, html};

use super::axis::Axis;
use super::{PAGE_WIDTH, TOOLTIP_ROOM, keys, label, name_label, polyline, px, svg, tooltip, upright_label};
use crate::markup::{Markup, clip, joined};
use crate::page::percent;

const HEIGHT: f64 = 440.0;
const DIAMOND: &str = "m0-7l7 7-7 7-7-7z";

pub struct MapPoint<'a> {
    pub name: &'a str,
    pub place: [f64; 2],
}

pub struct MapAlgorithm<'a> {
    pub name: &'a str,
    /// The share of all problems that know it on which it is appropriate.
    pub share: f64,
    /// One for each point.
    pub labels: Vec<Option<bool>>,
}

pub struct MapQuery<'a> {
    pub point: MapPoint<'a>,
    /// Positions among the points.
    pub neighbors: Vec<usize>,
}

/// The first algorithm is shown first, and stays where scripts do not run.
pub fn map(
    points: &[MapPoint],
    algorithms: &[MapAlgorithm],
    queries: &[MapQuery],
    variances: [f64; 2],
) -> Markup {
    let places = points.iter().chain(queries.iter().map(|query| &query.point)).map(|point| point.place);
    let x = Axis::covering(places.clone().map(|place| place[0]), 40.0, [36.0, PAGE_WIDTH - 14.0]);
    let y = Axis::covering(places.map(|place| place[1]), 40.0, [HEIGHT - 36.0, 14.0]);
    let pixel = |point: &MapPoint| (x.place(point.place[0]), y.place(point.place[1]));
    let radius = if points.len() > 1000 { 2.6 } else { 4.0 };
    let circles = points.iter().enumerate().map(|(position, point)| {
        let (x, y) = pixel(point);
        let class = class_of(algorithms.first().and_then(|shown| shown.labels[position]));
        html! { circle cx=(px(x)) cy=(px(y)) r=(radius) class=(class) { (tooltip(point.name)) } }
    });
    let mut parts = vec![frame(variances), html! { g #points { (joined(circles)) } }];
    for query in queries {
        let (x, y) = pixel(&query.point);
        parts.extend(
            query.neighbors.iter().map(|&neighbor| polyline("ink", [(x, y), pixel(&points[neighbor])])),
        );
        let (offset, class) =
            if x > PAGE_WIDTH / 2.0 { (-12.0, "name halo end") } else { (12.0, "name halo") };
        parts.extend([diamond(x, y), name_label(x + offset, y, class, query.point.name, 40)]);
    }
    let picture = svg(PAGE_WIDTH, HEIGHT, "Map of the problems", parts);
    html! {
        (chooser(algorithms))
        (legend(!queries.is_empty()))
        (picture)
        script { (PreEscaped(include_str!("map.js"))) }
    }
}

fn class_of(label: Option<bool>) -> char {
    label.map_or('u', |appropriate| if appropriate { 'y' } else { 'n' })
}

fn diamond(x: f64, y: f64) -> Markup {
    html! { path.query d=(format!("M{x:.1} {y:.1}{DIAMOND}")) {} }
}

fn frame(variances: [f64; 2]) -> Markup {
    let title = |which: &str, share: f64| format!("{which} component, {} of the variance", percent(share));
    html! {
        rect.grid x="22" y="0.5" width=(PAGE_WIDTH - 22.5) height=(HEIGHT - 22.0) {}
        (label(PAGE_WIDTH / 2.0, HEIGHT - 8.0, "middle", title("first", variances[0])))
        (upright_label(HEIGHT / 2.0, title("second", variances[1])))
    }
}

fn chooser(algorithms: &[MapAlgorithm]) -> Markup {
    html! {
        label { "Algorithm" select #algorithm {
            @for algorithm in algorithms {
                option data-labels=(String::from_iter(algorithm.labels.iter().copied().map(class_of))) {
                    (clip(algorithm.name, TOOLTIP_ROOM)) " (appropriate on " (percent(algorithm.share)) ")"
                }
            }
        } }
    }
}

fn legend(has_queries: bool) -> Markup {
    let dot = |class: char| html! { circle cx="22" cy="7" r="4" class=(class) {} };
    let labels = [(dot('y'), "appropriate"), (dot('n'), "not appropriate"), (dot('u'), "unknown")];
    keys(
        labels
            .into_iter()
            .chain(has_queries.then(|| (diamond(22.0, 7.0), "new problem, joined to its neighbours"))),
    )
}
