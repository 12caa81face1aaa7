//! Win rate against time, with the front of those that nothing beats in both.

use super::axis::Axis;
use super::panel::{mark, styled};
use super::scale::Scale;
use super::{PAGE_WIDTH, label, name_label, polyline, svg, upright_label};
use crate::markup::Markup;
use crate::page::{duration, percent};

const HEIGHT: f64 = 460.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = PAGE_WIDTH - 24.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = HEIGHT - 42.0;
const NAME_ROOM: usize = 28;
/// Generous, since the font is the reader's.
const LETTER_WIDTH: f64 = 6.8;
const LINE: f64 = 13.0;
/// From a mark's centre to its name.
const GAP: f64 = 8.0;

pub struct Contender<'a> {
    pub name: &'a str,
    pub seconds: f64,
    pub win_rate: f64,
    pub is_on_front: bool,
}

/// A rectangle that nothing else may cover.
#[derive(Clone, Copy)]
struct Room {
    x: f64,
    y: f64,
    half_width: f64,
    half_height: f64,
}

impl Room {
    fn overlaps(self, other: &Self) -> bool {
        (self.x - other.x).abs() < self.half_width + other.half_width
            && (self.y - other.y).abs() < self.half_height + other.half_height
    }
}

/// The contenders are in the order of their win rates. Names are given where there is room, first to the front.
pub fn pareto_front(contenders: &[Contender]) -> Markup {
    let seconds: Vec<f64> = contenders.iter().map(|contender| contender.seconds).collect();
    let x = Scale::of_seconds(&seconds, [LEFT + 90.0, RIGHT - 20.0]);
    let y = Axis::covering(contenders.iter().map(|contender| 100.0 * contender.win_rate), 6.0, [BOTTOM, TOP]);
    let place = |contender: &Contender| (x.place(contender.seconds), y.place(100.0 * contender.win_rate));
    let mut parts = vec![
        label(LEFT.midpoint(RIGHT), HEIGHT - 9.0, "middle", "median time"),
        upright_label(TOP.midpoint(BOTTOM), "win rate"),
    ];
    for (x, tick) in x.ticks() {
        parts.extend([polyline("grid", [(x, TOP), (x, BOTTOM)]), label(x, BOTTOM + 14.0, "middle", tick)]);
    }
    for (y, tick) in y.ticks() {
        parts.extend([polyline("grid", [(LEFT, y), (RIGHT, y)]), label(LEFT - 6.0, y, "end", tick + "%")]);
    }

    let (front, others): (Vec<&Contender>, Vec<_>) = contenders.iter().partition(|own| own.is_on_front);
    let mut stairs = Vec::new();
    let mut right = RIGHT;
    for (x, y) in front.iter().map(|contender| place(contender)) {
        stairs.extend([(right, y), (x, y)]);
        right = x;
    }
    parts.push(styled(0, [polyline("line", stairs)]));

    let mark_room = |(x, y)| Room { x, y, half_width: 4.0, half_height: 4.0 };
    let mut taken: Vec<Room> = contenders.iter().map(place).map(mark_room).collect();
    for contender in front.into_iter().chain(others) {
        let (x, y) = place(contender);
        let style = usize::from(!contender.is_on_front);
        let meaning =
            format!("{}: {}, {}", contender.name, percent(contender.win_rate), duration(contender.seconds));
        parts.push(styled(style, [mark(style, x, y, &meaning)]));
        if let Some(room) = room_for_name(contender, x, y, &taken) {
            let class = if contender.is_on_front { "middle halo" } else { "middle" };
            parts.push(name_label(room.x, room.y, class, contender.name, NAME_ROOM));
            taken.push(room);
        }
    }
    svg(PAGE_WIDTH, HEIGHT, "Win rate against time, with the Pareto front", parts)
}

fn room_for_name(contender: &Contender, x: f64, y: f64, taken: &[Room]) -> Option<Room> {
    let boldness = if contender.is_on_front { 1.12 } else { 1.0 };
    let half_width = boldness * LETTER_WIDTH * contender.name.chars().count().min(NAME_ROOM) as f64 / 2.0;
    let aside = half_width + GAP;
    // Above and to the left of the front, nothing else is drawn.
    let offsets = if contender.is_on_front {
        [(-aside, 0.0), (0.0, -LINE), (-aside, -LINE), (aside, -LINE), (aside, LINE), (aside, 0.0)]
    } else {
        [(aside, 0.0), (-aside, 0.0), (0.0, LINE), (0.0, -LINE), (aside, LINE), (aside, -LINE)]
    };
    let rooms =
        offsets.map(|(right, down)| Room { x: x + right, y: y + down, half_width, half_height: LINE / 2.0 });
    let is_inside =
        |room: &Room| LEFT < room.x - half_width && room.x + half_width < PAGE_WIDTH && room.y < BOTTOM + 2.0;
    rooms.into_iter().filter(is_inside).find(|room| !taken.iter().any(|other| room.overlaps(other)))
}
