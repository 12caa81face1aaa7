//! Score against cost: the curve of routing, each algorithm, and their best mix.

use super::axis::Axis;
use super::panel::{mark, styled};
use super::{PAGE_WIDTH, label, name_label, polyline, svg, upright_label};
use crate::markup::{Markup, clip};
use crate::page::{NAME_ROOM, number};

const HEIGHT: f64 = 420.0;
const LEFT: f64 = 76.0;
/// The keys stand to the right of this.
const RIGHT: f64 = PAGE_WIDTH - 230.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = HEIGHT - 40.0;
/// Beyond so many algorithms, only those of the mix are marked.
const MOST_MARKS: usize = 500;
const LABEL_ROOM: usize = 30;
/// About the room that a label takes.
const LABEL_SIZE: [f64; 2] = [190.0, 13.0];

pub struct CostPoint<'a> {
    pub name: &'a str,
    pub cost: f64,
    pub score: f64,
}

pub struct FrontierChart<'a> {
    pub metric: &'a str,
    pub cost: &'a str,
    pub routed: Vec<CostPoint<'a>>,
    pub mix: Vec<CostPoint<'a>>,
    pub algorithms: Vec<CostPoint<'a>>,
}

pub fn frontier(chart: &FrontierChart<'_>) -> Markup {
    let FrontierChart { metric, cost, routed, mix, algorithms } = chart;
    let marked = if algorithms.len() > MOST_MARKS { mix } else { algorithms };
    let all = || routed.iter().chain(marked);
    let x = Axis::covering(all().map(|point| point.cost).chain([0.0]), 8.0, [LEFT, RIGHT]);
    let y = Axis::covering(all().map(|point| point.score), 6.0, [BOTTOM, TOP]);
    let place = |point: &CostPoint<'_>| (x.place(point.cost), y.place(point.score));

    let mut parts = vec![
        label(LEFT.midpoint(RIGHT), HEIGHT - 8.0, "middle", format!("mean {}", clip(cost, NAME_ROOM))),
        upright_label(TOP.midpoint(BOTTOM), format!("mean {}", clip(metric, NAME_ROOM))),
    ];
    for (y, tick) in y.ticks() {
        parts.extend([polyline("grid", [(LEFT, y), (RIGHT, y)]), label(LEFT - 6.0, y, "end", tick)]);
    }
    parts.extend(x.ticks().map(|(x, tick)| label(x, BOTTOM + 12.0, "middle", tick)));
    parts.push(polyline("reference", mix.iter().map(place)));
    parts.push(styled(0, [polyline("line", routed.iter().map(place))]));
    let marks = marked.iter().map(|point| {
        let (x, y) = place(point);
        mark(1, x, y, &format!("{} at {}: {}", number(point.score), number(point.cost), point.name))
    });
    parts.push(styled(1, marks));
    let mut labelled: Vec<(f64, f64)> = Vec::new();
    for point in mix.iter().rev() {
        let (x, y) = place(point);
        if labelled
            .iter()
            .all(|(own_x, own_y)| (own_x - x).abs() > LABEL_SIZE[0] || (own_y - y).abs() > LABEL_SIZE[1])
        {
            parts.push(name_label(x + 8.0, y + 10.0, "halo", point.name, LABEL_ROOM));
            labelled.push((x, y));
        }
    }
    parts.extend(keys());
    svg(PAGE_WIDTH, HEIGHT, "Score against cost", parts)
}

fn keys() -> Vec<Markup> {
    let y = |row: u8| BOTTOM - 52.0 + 22.0 * f64::from(row);
    let across = |row| [(RIGHT + 20.0, y(row)), (RIGHT + 50.0, y(row))];
    let meanings = ["routing, held out", "best mix without features", "one algorithm"];
    let mut parts = vec![
        styled(0, [polyline("line", across(0))]),
        polyline("reference", across(1)),
        styled(1, [mark(1, RIGHT + 35.0, y(2), meanings[2])]),
    ];
    parts.extend((0..).zip(meanings).map(|(row, meaning)| label(RIGHT + 58.0, y(row), "", meaning)));
    parts
}
