//! Where the winner changes along a feature.
//!
//! `division` parts the problems into `series`. Each falls into `reigns` of one winner, judged by the `duel` of two
//! algorithms, and each `boundary` between two reigns is a crossover.

mod boundary;
mod division;
mod duel;
mod options;
mod read;
mod reigns;
mod series;
mod show;

use std::ops::Range;

use whichalgo_core::choice::choice;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, message, notice, setting};

use self::division::{Division, FEWEST_SIZES, choose_feature};
use self::duel::{Noise, SIZES_TO_SHOW_NOISE, USUAL_TIMING_NOISE};
use self::read::Column;
use self::reigns::Reign;
use self::series::Series;
use crate::snapshot::Snapshot;
use crate::targets::Goal;

pub use options::CrossoverOptions;

/// The most curves in a panel of the chart.
const MOST_CURVES: usize = 8;

choice! {
    /// How well the measurements show a [`Crossover`].
    #[non_exhaustive]
    Certainty, "certainty" {
        /// Each algorithm is clearly ahead on its side, and no size between the sides was measured.
        Clear = "clear",
        /// Each is clearly ahead on its side, but noise hides which is at the sizes between.
        Noisy = "noisy",
        /// On one side or both, the lead is within the noise.
        Doubtful = "doubtful",
        /// On one side, one of the two did not run.
        Unmeasured = "unmeasured",
    }
}

/// The measurements on one side of a [`Crossover`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Side {
    /// The value of the feature.
    pub size: f64,
    /// The problems of that size.
    pub problems: Vec<String>,
    /// The result there of the algorithm that is overtaken. Nothing where it failed or did not run.
    pub overtaken: Option<f64>,
    /// The same for the new winner.
    pub winner: Option<f64>,
}

/// One change of the winner as the feature grows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossover {
    /// What sets its problems apart, as in `dtype = f32`. It is empty where all problems form one series.
    pub series: String,
    /// The best algorithm below it.
    pub overtaken: String,
    /// The best algorithm above it.
    pub winner: String,
    /// The nearest size below at which the old winner is clearly ahead, or failing that the farthest.
    pub low: Side,
    /// The same above, for the new winner.
    pub high: Side,
    /// Where the two curves cross, by interpolation.
    pub estimate: Option<f64>,
    /// How well the measurements show it.
    pub certainty: Certainty,
    /// The size to measure next. Nothing where the sides are neighbouring whole numbers.
    pub next: Option<f64>,
}

/// Where the winner changes along a feature; see [`Snapshot::crossovers`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crossovers {
    /// In the order of their sizes, series after series.
    pub crossovers: Vec<Crossover>,
    /// The feature that was followed.
    pub feature: String,
    /// The metric that it judges by.
    pub metric: String,
    /// What the reader should know.
    pub notices: Vec<Notice>,
    is_seconds: bool,
    series: Vec<Curves>,
}

/// What is drawn of one series.
#[derive(Clone, Debug)]
struct Curves {
    name: String,
    sizes: Vec<f64>,
    /// The winners first.
    curves: Vec<Curve>,
    /// The positions of its crossovers.
    crossovers: Range<usize>,
}

#[derive(Clone, Debug)]
struct Curve {
    algorithm: String,
    /// By size.
    values: Vec<f64>,
}

pub(crate) fn crossovers(snapshot: &Snapshot, settings: &CrossoverOptions) -> Result<Crossovers> {
    let options = &settings.options;
    options.refuse(&["test", "level", "time_objective", "relative_to"], "crossovers")?;
    let mut scope = options.scope.clone();
    scope.objective.relative_to = Some(Vec::new());
    let scope = snapshot.resolve(&scope.without_vectors(), None)?;
    scope.require_rivals(snapshot.catalog(), "a crossover")?;
    let measured = read::read(snapshot, &scope, &options.control)?;
    let size = choose_feature(&measured.columns, settings.feature.as_deref())?;
    let division = Division::new(&measured.columns, size, settings.by.as_deref())?;
    let mut found = Crossovers {
        crossovers: Vec::new(),
        feature: size.name.clone(),
        metric: scope.goal.name.clone(),
        notices: scope.notices.clone(),
        is_seconds: scope.goal.is_time(),
        series: Vec::new(),
    };
    found.notices.extend(notice_of_sizeless(size));
    found.notices.extend(notice_of_mixed(&division, &measured.columns[..scope.features.len()]));

    let mut left_out = Vec::new();
    let mut assumes_noise = false;
    let stage = options.control.stage("following the series", division.series.len());
    for members in &division.series {
        let series = Series::new(members, &measured.problems, &size.codes, &scope.goal);
        if series.sizes.len() >= FEWEST_SIZES && series.compares_any() {
            found.add(division.name(members), &series, &scope.algorithms.names, noise(&scope.goal));
            assumes_noise |= scope.goal.is_time() && !shows_noise(&series);
        } else {
            left_out.push(division.name(members));
        }
        stage.advance(1)?;
    }
    let name = &size.name;
    let need = format!("four values of {name:?} and a problem on which two algorithms ran");
    if found.series.is_empty() {
        bail!([Feature: name], message!["no series has {need}; measure more, or join the series with ", setting("by").to("none")]);
    }
    if !left_out.is_empty() {
        found.notices.push(notice!(
            LeftOut,
            "a series needs {need}, which leaves out {}",
            list_names(left_out)
        ));
    }
    if assumes_noise {
        let percent = 100.0 * USUAL_TIMING_NOISE;
        let notice = notice!(LittleEvidence, "runs that were not repeated are taken to vary by {percent}%");
        found.notices.push(notice);
    }
    Ok(found)
}

impl Crossovers {
    fn add(&mut self, name: String, series: &Series<'_>, algorithms: &[String], noise: Noise) {
        let reigns = reigns::reigns(series, noise);
        let first = self.crossovers.len();
        for (before, after) in reigns.iter().zip(&reigns[1..]) {
            let boundary = boundary::boundary(series, before, after, noise);
            self.crossovers.push(Crossover {
                series: name.clone(),
                overtaken: algorithms[before.algorithm].clone(),
                winner: algorithms[after.algorithm].clone(),
                low: side(series, boundary.low, before, after),
                high: side(series, boundary.high, before, after),
                estimate: boundary.estimate,
                certainty: boundary.certainty,
                next: boundary.next,
            });
        }
        let curve = |algorithm: usize| Curve {
            algorithm: algorithms[algorithm].clone(),
            values: (0..series.sizes.len()).map(|at| series.value(algorithm, at)).collect(),
        };
        let curves = worth_drawing(series, &reigns).into_iter().map(curve).collect();
        let crossovers = first..self.crossovers.len();
        self.series.push(Curves { name, sizes: series.sizes.clone(), curves, crossovers });
    }
}

fn side(series: &Series<'_>, at: usize, before: &Reign, after: &Reign) -> Side {
    let value = |reign: &Reign| Some(series.value(reign.algorithm, at)).filter(|value| !value.is_nan());
    let problems = series.problems[at].iter().map(|problem| problem.name.clone()).collect();
    Side { size: series.sizes[at], problems, overtaken: value(before), winner: value(after) }
}

/// The winners, and then the best of the others at the largest sizes.
fn worth_drawing(series: &Series<'_>, reigns: &[Reign]) -> Vec<usize> {
    let others = (0..series.sizes.len()).rev().flat_map(|at| series.order_at(at));
    let mut drawn = Vec::new();
    for algorithm in reigns.iter().map(|reign| reign.algorithm).chain(others) {
        if drawn.len() < MOST_CURVES && !drawn.contains(&algorithm) {
            drawn.push(algorithm);
        }
    }
    drawn
}

fn noise(goal: &Goal) -> Noise {
    // A lead of the tolerance is then two standard errors, and just counts.
    let always = (goal.tolerance / 2.0).max(1e-12);
    Noise { always, if_unknown: if goal.is_time() { USUAL_TIMING_NOISE } else { 0.0 } }
}

fn shows_noise(series: &Series<'_>) -> bool {
    let mut measurements = series.problems.iter().flatten().flat_map(|problem| &problem.measurements);
    series.sizes.len() >= SIZES_TO_SHOW_NOISE
        || series.problems.iter().any(|problems| problems.len() > 1)
        || measurements.any(|own| !own.error.is_nan())
}

fn notice_of_sizeless(size: &Column) -> Option<Notice> {
    let count = size.codes.iter().filter(|code| code.is_nan()).count();
    let problems = counted(count, "problem");
    let notice = notice!(LeftOut, "this leaves out {problems} without a value of {:?}", size.name);
    (count > 0).then(|| notice.about(Field::Count, count))
}

fn notice_of_mixed(division: &Division<'_>, features: &[Column]) -> Option<Notice> {
    let mixed: Vec<&str> =
        features.iter().filter(|own| division.mixes(own)).map(|own| own.name.as_str()).collect();
    let names = list_names(&mixed);
    let text = message![
        "other features vary too, and what they do counts as noise: {names}; hold them still with ",
        setting("where")
    ];
    (!mixed.is_empty()).then(|| notice!(Method, text).about_each(Field::Feature, mixed))
}
