//! Results over their ingests, each in a panel of its own, with their levels and steps.

use maud::html;
use whichalgo_core::stats::summary::{quantile, sorted_known};

use super::axis::Axis;
use super::{PAGE_WIDTH, label, name_label, polyline, px, svg, tooltip};
use crate::markup::{Markup, clip, joined};

const COLUMNS: usize = 2;
const WIDTH: f64 = PAGE_WIDTH / COLUMNS as f64;
const HEIGHT: f64 = 176.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 26.0;
const TOP: f64 = 42.0;
const BOTTOM: f64 = HEIGHT - 32.0;
/// After the last value, so that its level can be seen.
const END_ROOM: f64 = 12.0;
const NAME_ROOM: usize = 60;
/// The label of a step is left out where it would touch the one before.
const LABEL_WIDTH: f64 = 48.0;
const WORSE: &str = "#d55e00";
const BETTER: &str = "#009e73";

pub struct CourseStep {
    /// Of the first value that has it.
    pub position: usize,
    pub label: String,
    pub is_worse: bool,
}

pub struct Course<'a> {
    pub name: String,
    pub ingests: &'a [u32],
    /// One for each ingest.
    pub values: &'a [f64],
    /// One more than there are steps.
    pub levels: Vec<f64>,
    pub steps: Vec<CourseStep>,
}

pub fn courses(metric: &str, courses: &[Course<'_>]) -> Markup {
    let placed = courses.iter().enumerate().map(|(at, course)| {
        let [x, y] = [WIDTH * (at % COLUMNS) as f64, HEIGHT * (at / COLUMNS) as f64];
        html! { g transform={ "translate(" (x) " " (y) ")" } { (panel(metric, course)) } }
    });
    let height = HEIGHT * courses.len().div_ceil(COLUMNS) as f64;
    svg(PAGE_WIDTH, height, &format!("{metric} by ingest"), placed)
}

fn panel(metric: &str, course: &Course<'_>) -> Markup {
    let count = course.values.len();
    let x = |position: f64| LEFT + (position + 0.5) / count as f64 * (RIGHT - END_ROOM - LEFT);
    let sorted = sorted_known(course.values.iter().copied());
    // Values in thousandths or less get short ticks, with the power in the axis' title.
    let power = match quantile(&sorted, 0.5).abs() {
        size if size > 0.0 && !(0.1..1e5).contains(&size) => (libm::log10(size) / 3.0).floor() * 3.0,
        _ => 0.0,
    };
    let unit = libm::pow(10.0, power);
    // A few spikes must not flatten the rest. They are drawn at the edge.
    let cut = (count / 100) as f64 / count as f64;
    let shown = [cut, 1.0 - cut].map(|share| quantile(&sorted, share));
    let shown = shown.iter().chain(&course.levels).chain(course.values.last());
    let axis = Axis::covering(shown.map(|value| value / unit), 4.0, [BOTTOM, TOP]);
    let y = |value: f64| axis.place(value / unit).clamp(TOP, BOTTOM);

    let mut parts = vec![name_label(4.0, 12.0, "name", &course.name, NAME_ROOM)];
    for (y, tick) in axis.ticks() {
        parts.extend([polyline("grid", [(LEFT, y), (RIGHT, y)]), label(LEFT - 6.0, y, "end", tick)]);
    }
    let mut ticks = vec![0, count / 3, 2 * count / 3, count.saturating_sub(1)];
    ticks.dedup();
    let ingests = ticks.into_iter().filter_map(|at| Some((at, course.ingests.get(at)?)));
    parts.extend(ingests.map(|(at, ingest)| label(x(at as f64), BOTTOM + 10.0, "middle", ingest)));
    let in_unit = if power == 0.0 { String::new() } else { format!(" (× 1e{power})") };
    parts.push(label(RIGHT, BOTTOM + 23.0, "end", format!("{}{in_unit} by ingest", clip(metric, 40))));

    let known = course.values.iter().enumerate().filter(|(_, value)| value.is_finite());
    let dots: String = known.map(|(at, &value)| format!("M{:.1} {:.1}h0", x(at as f64), y(value))).collect();
    let size = if count > 150 { 2.4 } else { 4.5 };
    parts.push(html! { path d=(dots) stroke="#7fb2d6" stroke-width=(size) stroke-linecap="round" {} });

    let inner: Vec<f64> = course.steps.iter().map(|step| x(step.position as f64 - 0.5)).collect();
    let ends = [&[LEFT][..], &inner, &[RIGHT]].concat();
    for (span, &level) in ends.windows(2).zip(&course.levels) {
        parts.push(polyline("ink", [(span[0], y(level)), (span[1], y(level))]));
    }
    parts.push(steps(course, &inner));
    joined(parts)
}

/// The latest come first to the room for labels.
fn steps(course: &Course<'_>, places: &[f64]) -> Markup {
    let mut labelled = f64::INFINITY;
    let mut parts = Vec::new();
    for (step, &x) in course.steps.iter().zip(places).rev() {
        let ingest = course.ingests.get(step.position).copied().unwrap_or_default();
        let (colour, dashes, verdict) =
            if step.is_worse { (WORSE, "none", "worse") } else { (BETTER, "4 2", "better") };
        parts.push(html! {
            path d={ "M" (px(x)) " " (TOP - 6.0) "V" (BOTTOM) } stroke=(colour) stroke-width="1.6" stroke-dasharray=(dashes) {
                (tooltip(format!("ingest {ingest}: {}, {verdict}", step.label)))
            }
        });
        if labelled - x >= LABEL_WIDTH {
            parts.push(label(x, TOP - 13.0, "middle halo", &step.label));
            labelled = x;
        }
    }
    joined(parts)
}
