//! The request path. Nothing here locks or allocates.

use super::Setup;
use super::change::Surprise;
use super::estimates::{FAILURE_PENALTY, Units};
use super::history::Scale;
use super::set::AlgorithmSet;
use super::space::{Space, TREND};
use super::split::Split;

/// The chance left to a favourite that is under suspicion, so that the suspicion is tested.
const SUSPECT_CHANCE: f64 = 0.125;
/// A rival stands in for such a favourite if its level is at most so much higher.
const STAND_IN_GAP: f32 = 1.2;

pub(super) enum Node {
    /// It is followed by the branch of the points that pass.
    Fork {
        split: Split,
        otherwise: usize,
    },
    Leaf(usize),
}

/// One algorithm in one leaf.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub algorithm: u16,
    /// Of being tried in place of the favourite.
    pub chance: f32,
    /// Its expected level less the trend, failures aside.
    pub offset: f32,
    /// What its failures add.
    pub penalty: f32,
    /// The highest trend of a request that it may be given.
    pub reach: f32,
    /// Of an outcome from that expectation.
    pub deviation: f32,
}

pub(super) struct Leaf {
    /// The algorithms that were offered on such requests, the safest choice first.
    pub entries: Vec<Entry>,
    /// The default's.
    pub yardstick: Option<Entry>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Expected {
    pub level: f64,
    pub deviation: f64,
}

/// What was expected of a pick, as levels.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub(super) level: f64,
    pub(super) deviation: f64,
    pub(super) favourite: f64,
    /// Nothing where the default is the pick, or is not known here.
    pub(super) default: Option<Expected>,
    /// The size of a unit of the model.
    pub(super) unit: f64,
    is_likely_to_fail: bool,
}

impl Forecast {
    pub(super) fn surprise(&self, scale: Scale, cost: Option<f64>) -> Surprise {
        match (cost, self.is_likely_to_fail) {
            (None, true) => Surprise::Error { error: 0.0, deviation: self.deviation },
            (None, false) => Surprise::Failed,
            (Some(_), true) => Surprise::Worked,
            (Some(cost), false) => {
                Surprise::Error { error: scale.level(cost) - self.level, deviation: self.deviation }
            }
        }
    }

    /// Whether a time is far above what was expected: by two deviations, and two and a half times.
    #[inline]
    pub fn is_far_exceeded_by(&self, seconds: f64) -> bool {
        let level = f64::from(super::space::quick_log2(seconds)) * std::f64::consts::LN_2;
        level - self.level > (2.0 * self.deviation).max(0.9)
    }
}

/// One pick.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub algorithm: usize,
    /// The chance that it had.
    pub probability: f64,
    /// Whether it is not the favourite.
    pub explored: bool,
    /// Nothing while too little is known of this machine.
    pub forecast: Option<Forecast>,
    pub(super) edition: u64,
}

/// A tree whose leaves name a favourite, and the chances of its rivals.
pub struct Policy {
    pub(super) space: Space,
    pub(super) units: Units,
    pub(super) nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    /// All algorithms, best first, for a request that offers none of its leaf's.
    pub(super) order: Vec<usize>,
    pub(super) forecasts: bool,
    /// The number of the refit that made it.
    pub(super) edition: u64,
}

impl Policy {
    pub(super) fn only_default(setup: &Setup) -> Self {
        let others = (0..setup.algorithms).filter(|&algorithm| algorithm != setup.default);
        Self {
            space: Space::default(),
            units: Units { centre: 0.0, size: 1.0 },
            nodes: vec![Node::Leaf(0)],
            leaves: vec![Leaf { entries: Vec::new(), yardstick: None }],
            order: [setup.default].into_iter().chain(others).collect(),
            forecasts: false,
            edition: 0,
        }
    }

    /// Picks one of `offered`, which must not be empty. `draw` is uniform from 0 to 1; at 1 nothing is explored.
    ///
    /// A suspect is an algorithm whose latest outcomes were far worse than this policy expects.
    #[inline]
    pub fn decide(
        &self,
        features: &[f64],
        offered: &AlgorithmSet,
        draw: f64,
        is_suspect: impl Fn(usize) -> bool,
    ) -> Decision {
        let point = self.space.point(features);
        let mut position = 0;
        let leaf = loop {
            position = match &self.nodes[position] {
                Node::Leaf(leaf) => break &self.leaves[*leaf],
                Node::Fork { split, .. } if split.holds(&point) => position + 1,
                Node::Fork { otherwise, .. } => *otherwise,
            };
        };
        let on_offer = || leaf.entries.iter().filter(|entry| offered.contains(entry.algorithm.into()));
        let entries = || on_offer().filter(|entry| point[TREND] <= entry.reach);
        let Some(first) = entries().next().or_else(|| on_offer().next()) else {
            return self.fall_back(offered, is_suspect);
        };
        let stands_in = |entry: &&Entry| {
            !is_suspect(entry.algorithm.into())
                && entry.offset + entry.penalty <= first.offset + first.penalty + STAND_IN_GAP
        };
        let favourite = entries().find(stands_in).unwrap_or(first);

        let mut rivals = 0.0;
        let mut drawn = None;
        for entry in entries().filter(|entry| entry.algorithm != favourite.algorithm) {
            let is_displaced = entry.algorithm == first.algorithm;
            let chance =
                if is_displaced { SUSPECT_CHANCE } else { f64::from(entry.chance).min(1.0 - rivals) };
            rivals += chance;
            if draw < rivals {
                drawn = Some((entry, chance));
                break;
            }
        }
        let (chosen, probability) = drawn.unwrap_or((favourite, 1.0 - rivals));
        let level = |offset: f32| self.units.level(point[TREND] + offset);
        let forecast = self.forecasts.then(|| Forecast {
            level: level(chosen.offset),
            deviation: self.units.size * f64::from(chosen.deviation),
            favourite: level(favourite.offset),
            default: leaf.yardstick.filter(|it| it.algorithm != chosen.algorithm).map(|it| Expected {
                level: level(it.offset),
                deviation: self.units.size * f64::from(it.deviation),
            }),
            unit: self.units.size,
            is_likely_to_fail: chosen.penalty > FAILURE_PENALTY / 4.0,
        });
        let algorithm = chosen.algorithm.into();
        Decision { algorithm, probability, explored: drawn.is_some(), forecast, edition: self.edition }
    }

    fn fall_back(&self, offered: &AlgorithmSet, is_suspect: impl Fn(usize) -> bool) -> Decision {
        let allowed = self.order.iter().copied().filter(|&algorithm| offered.contains(algorithm));
        let algorithm = allowed.min_by_key(|&algorithm| is_suspect(algorithm)).expect("something is offered");
        Decision { algorithm, probability: 1.0, explored: false, forecast: None, edition: self.edition }
    }
}
