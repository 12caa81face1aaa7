//! Problems over two features, each marked by the algorithm that won it.

use maud::html;

use super::axis::Axis;
use super::{PAGE_WIDTH, keys, label, name_label, polyline, px, svg, upright_label};
use crate::markup::{Markup, clip};
use crate::page::number;

const HEIGHT: f64 = 440.0;
const LEFT: f64 = 96.0;
const BOTTOM: f64 = HEIGHT - 40.0;
const NAME_ROOM: usize = 40;
/// Values that span this factor are drawn by their logarithm.
const WIDE_SPAN: f64 = 50.0;
const MOST_CATEGORY_TICKS: usize = 12;
/// Each series has a colour of Okabe and Ito's, and a shape.
const MARKS: [(&str, &str); 7] = [
    ("#0072b2", "m-3.5 0a3.5 3.5 0 107 0a3.5 3.5 0 10-7 0"),
    ("#d55e00", "m-3-3h6v6h-6z"),
    ("#009e73", "m0-4l4 7h-8z"),
    ("#cc79a7", "m0-4l4 4-4 4-4-4z"),
    ("#e69f00", "m0 4l4-7h-8z"),
    ("#56b4e9", "m4 0l-7 4v-8z"),
    ("#18222d", "m-4 0l7 4v-8z"),
];
const OTHER_MARK: (&str, &str) = ("#8a949e", "m-1.5-1.5h3v3h-3z");

pub struct FeatureAxis<'a> {
    pub name: &'a str,
    /// One for each problem. A category is its position.
    pub values: Vec<f64>,
    pub categories: Option<&'a [String]>,
}

/// `winners` has each problem's position among `algorithms`. The first few of those get a mark of their own.
pub fn winner_map(axes: [FeatureAxis<'_>; 2], winners: &[usize], algorithms: &[&str]) -> Markup {
    let across = Scale::new(&axes[0], [LEFT + 10.0, PAGE_WIDTH - 24.0]);
    let up = Scale::new(&axes[1], [BOTTOM - 10.0, 14.0]);
    let mut parts = vec![
        label(LEFT.midpoint(PAGE_WIDTH), HEIGHT - 8.0, "middle", clip(axes[0].name, NAME_ROOM)),
        upright_label(BOTTOM / 2.0, clip(axes[1].name, NAME_ROOM)),
    ];
    for (x, tick) in across.ticks {
        parts.extend([
            polyline("grid", [(x, 4.0), (x, BOTTOM)]),
            name_label(x, BOTTOM + 11.0, "middle", &tick, 12),
        ]);
    }
    for (y, tick) in up.ticks {
        parts.extend([
            polyline("grid", [(LEFT, y), (PAGE_WIDTH, y)]),
            name_label(LEFT - 5.0, y, "end", &tick, 12),
        ]);
    }
    for ((&x, &y), &winner) in across.pixels.iter().zip(&up.pixels).zip(winners) {
        parts.extend((x.is_finite() && y.is_finite()).then(|| mark(winner, x, y)));
    }
    html! { (legend(algorithms)) (svg(PAGE_WIDTH, HEIGHT, "Map of the winning algorithms", parts)) }
}

pub(super) fn mark(series: usize, x: f64, y: f64) -> Markup {
    let (colour, shape) = MARKS.get(series).unwrap_or(&OTHER_MARK);
    html! { path fill=(colour) d={ "M" (px(x)) " " (px(y)) (shape) } {} }
}

fn legend(algorithms: &[&str]) -> Markup {
    let mut names: Vec<String> =
        algorithms.iter().take(MARKS.len()).map(|name| clip(name, NAME_ROOM)).collect();
    names.extend((algorithms.len() > MARKS.len()).then(|| "another".into()));
    keys(names.iter().enumerate().map(|(series, name)| (mark(series, 22.0, 7.0), name.as_str())))
}

/// Where one feature's values and ticks lie.
struct Scale {
    pixels: Vec<f64>,
    ticks: Vec<(f64, String)>,
}

impl Scale {
    fn new(feature: &FeatureAxis<'_>, pixels: [f64; 2]) -> Self {
        let lowest = feature.values.iter().copied().fold(f64::INFINITY, f64::min);
        let highest = feature.values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        match feature.categories {
            Some(categories) => Self::of_categories(&feature.values, categories, pixels),
            None if lowest > 0.0 && highest >= WIDE_SPAN * lowest => {
                Self::logarithmic(&feature.values, [lowest, highest].map(libm::log10), pixels)
            }
            None => {
                let axis = Axis::covering(feature.values.iter().copied(), 6.0, pixels);
                Self {
                    pixels: feature.values.iter().map(|&value| axis.place(value)).collect(),
                    ticks: axis.ticks().collect(),
                }
            }
        }
    }

    fn logarithmic(values: &[f64], [low, high]: [f64; 2], [start, end]: [f64; 2]) -> Self {
        let place = |exponent: f64| start + (end - start) * (exponent - low) / (high - low);
        let exponents = (low.ceil() as i32..=high.floor() as i32).step_by(1 + (high - low) as usize / 10);
        let tick = |exponent: f64| (place(exponent), number(libm::exp10(exponent)));
        Self {
            pixels: values.iter().map(|&value| place(libm::log10(value))).collect(),
            ticks: exponents.map(f64::from).map(tick).collect(),
        }
    }

    /// Each category has a band, over which its problems are spread so that they do not hide each other.
    fn of_categories(codes: &[f64], categories: &[String], [start, end]: [f64; 2]) -> Self {
        let place = |code: f64| start + (end - start) * (code + 0.5) / categories.len() as f64;
        let spread = |problem: usize| 0.7 * ((problem as f64 * 0.618_034).fract() - 0.5);
        let named =
            categories.iter().enumerate().step_by(categories.len().div_ceil(MOST_CATEGORY_TICKS).max(1));
        Self {
            pixels: codes.iter().enumerate().map(|(problem, code)| place(code + spread(problem))).collect(),
            ticks: named.map(|(code, name)| (place(code as f64), name.clone())).collect(),
        }
    }
}
