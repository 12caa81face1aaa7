//! Settles which way each metric gets better, and which columns are no metrics.

use whichalgo_core::error::Result;
use whichalgo_core::facts::Direction::{self, Maximize, Minimize};
use whichalgo_core::message::{message, notice, setting};
use whichalgo_core::names::name_key;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{
    Dimension, MetricKind, MetricMeaning, ValueRange, Words, implied_direction,
};

use super::background::Background;
use super::cells::with_unit;
use super::content::Content;
use super::measures::FIRST_OF_SEVERAL;
use super::plan::{COMMON_METRIC, Plan};
use crate::columns::{BY_NAME, GIVEN, TableColumns, text};
use crate::reading::ColumnRole::{self, Algorithm, Problem, Runtime};
use crate::reading::{Layout, MetricReading, ObjectiveReading};

/// What was decided about the metrics of one table.
pub(super) struct Metrics {
    pub kept: Vec<MetricReading>,
    /// Those that were left out, since nothing says which way they get better.
    pub undirected: Vec<String>,
    pub objective: Option<ObjectiveReading>,
    /// The objective that it would have in a new store.
    pub own_objective: Option<String>,
    /// Whether the direction that the user gave for no metric in particular went to one of them.
    pub took_bare_direction: bool,
}

/// Numbers that may be a metric.
pub(super) struct PossibleMetric {
    pub name: String,
    pub meaning: MetricMeaning,
    /// Its column; the first, if it has several.
    pub column: usize,
    pub is_declared: bool,
    pub values: Vec<f64>,
}

pub(super) enum Decision {
    Keep(Direction, String),
    /// It could go either way, for this reason.
    Doubt(String),
    /// It is no metric, for this reason.
    Drop(&'static str),
}

pub(super) fn settle(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<Metrics> {
    let mut metrics = decide_all(plan, columns, background)?;
    if columns.reason(Runtime) == Some(FIRST_OF_SEVERAL) && background.is_stored {
        leave_runtime_open(plan, columns, &mut metrics);
    }
    Ok(metrics)
}

/// A runtime that ranks nothing is not worth a refusal, but neither is it guessed.
fn leave_runtime_open(plan: &mut Plan, columns: &mut TableColumns<'_>, metrics: &mut Metrics) {
    for column in columns.with_role(Runtime) {
        columns.unassign(column);
        columns.assign(ColumnRole::Metric, column, "it holds one of several times");
    }
    plan.series.iter_mut().for_each(|series| series.runtime.clear());
    metrics.kept.retain(|metric| metric.name != RUNTIME);
    metrics.own_objective.take_if(|own| own == RUNTIME);
    // A role would turn a wide table into one with a row per run.
    let remedy = match plan.is_matrix() {
        true => message!["; call one of them \"runtime\" in each heading"],
        false => message!["; name it with ", setting("column").to("runtime=NAME")],
    };
    let text = message!["several times could be the runtime, so they are only metrics", remedy];
    columns.rows.notice(notice!(Reading, text));
}

fn decide_all(
    plan: &mut Plan,
    columns: &mut TableColumns<'_>,
    background: &Background<'_>,
) -> Result<Metrics> {
    let candidates = candidates(plan, columns);
    let context = Context { plan, columns, background, candidates: &candidates };
    let decisions: Vec<Decision> = candidates.iter().map(|candidate| context.decide(candidate)).collect();
    let mut metrics = Metrics {
        kept: Vec::new(),
        undirected: Vec::new(),
        objective: context.objective(&decisions)?,
        own_objective: context.own_objective(&decisions),
        took_bare_direction: false,
    };
    for (candidate, decision) in candidates.iter().zip(decisions) {
        let reason = match decision {
            Decision::Keep(direction, reason) => {
                metrics.took_bare_direction |=
                    reason == GIVEN && background.known(&candidate.name).is_none_or(|known| !known.is_stated);
                let name = candidate.name.clone();
                metrics.kept.push(MetricReading {
                    name,
                    direction,
                    reason,
                    unit: None,
                    unit_reason: String::new(),
                });
                if candidate.name != RUNTIME && columns.lacks_role(ColumnRole::Metric, candidate.column) {
                    columns.assign(ColumnRole::Metric, candidate.column, "it holds scores");
                }
                continue;
            }
            Decision::Doubt(reason) => {
                metrics.undirected.push(candidate.name.clone());
                reason
            }
            Decision::Drop(reason) => reason.into(),
        };
        if plan.row_metric.is_none() {
            plan.series
                .iter_mut()
                .for_each(|series| series.metrics.retain(|metric| metric.name != candidate.name));
            if columns.is_free(candidate.column) {
                columns.assign(ColumnRole::Ignore, candidate.column, reason);
            }
        }
    }
    Ok(metrics)
}

/// The table's metrics in their order, and then the runtime.
fn candidates(plan: &Plan, columns: &TableColumns<'_>) -> Vec<PossibleMetric> {
    let mut candidates: Vec<PossibleMetric> = Vec::new();
    let mut positions = foldhash::HashMap::<String, usize>::default();
    let mut add = |name: &str, column: usize, is_declared: bool, values: &[f64], row: Option<usize>| {
        let position = positions.get(name).copied().unwrap_or_else(|| {
            let meaning = with_dimension(MetricMeaning::of(name), dimension(columns, name, column, row));
            candidates.push(PossibleMetric {
                name: name.into(),
                meaning,
                column,
                is_declared,
                values: Vec::new(),
            });
            positions.insert(name.into(), candidates.len() - 1);
            candidates.len() - 1
        });
        candidates[position].values.extend(values);
    };
    for score in plan.series.iter().flat_map(|series| &series.metrics) {
        let values = columns.lenient_numbers(score.column);
        let Some(row_metric) = &plan.row_metric else {
            add(&score.name, score.column, score.is_declared, values, None);
            continue;
        };
        if row_metric.has_common {
            add(COMMON_METRIC, score.column, true, &[], None);
        }
        let names = columns.texts(row_metric.name);
        for (row, &value) in values.iter().enumerate() {
            text(&names, row).into_iter().for_each(|name| add(name, score.column, true, &[value], Some(row)));
        }
    }
    for other in plan.row_metric.iter().flat_map(|row_metric| &row_metric.others) {
        add(&other.name, other.column, true, columns.lenient_numbers(other.column), None);
    }
    if let Some(time) = plan.series.iter().find_map(|series| series.runtime.first()) {
        let is_empty = columns.content(time.column) == Content::Empty && !plan.is_matrix();
        add(RUNTIME, time.column, true, if is_empty { &[] } else { &[0.0] }, None);
    }
    candidates
}

/// What the unit in a column's cells measures, or that in one row's.
fn dimension(
    columns: &TableColumns<'_>,
    metric: &str,
    column: usize,
    row: Option<usize>,
) -> Option<Dimension> {
    match (row, columns.content(column)) {
        (Some(row), _) if columns.sample.is_text(column) => {
            Some(with_unit(text(&columns.texts(column), row)?, column, columns.rows)?.1)
        }
        (None, Content::Quantities(dimension)) => Some(dimension),
        (None, _) if metric == columns.name(column) && columns.holds_times(column) => Some(Dimension::Time),
        _ => None,
    }
}

/// A unit says more than a name: a `score` in milliseconds is a time, and a `value` in MB/s a throughput.
fn with_dimension(meaning: MetricMeaning, dimension: Option<Dimension>) -> MetricMeaning {
    let name = match dimension {
        _ if matches!(meaning.kind, Some(MetricKind::Spread | MetricKind::Bookkeeping)) => return meaning,
        None => return meaning,
        Some(Dimension::Time) => "time",
        Some(Dimension::Bytes) => "memory",
        Some(Dimension::BytesPerSecond | Dimension::PerSecond) => "throughput",
    };
    let by_unit = MetricMeaning::of(name);
    if meaning.kind == by_unit.kind && meaning.direction == by_unit.direction {
        return meaning;
    }
    MetricMeaning { term: MetricMeaning::UNIT.into(), ..by_unit }
}

pub(super) const SOME_NEGATIVE: &str = "some of its values are negative, which would count as the best";

pub(super) const AS_A_RATE: &str = "it is a rate";

/// All that a decision about one table's metrics can draw on.
pub(super) struct Context<'a, 'c> {
    pub plan: &'a Plan,
    pub columns: &'a TableColumns<'c>,
    pub background: &'a Background<'a>,
    pub candidates: &'a [PossibleMetric],
}

impl Context<'_, '_> {
    fn decide(&self, candidate: &PossibleMetric) -> Decision {
        let PossibleMetric { name, meaning, .. } = candidate;
        let keep = |direction, reason: &str| Decision::Keep(direction, reason.into());
        let known = self.background.known(name);
        let is_wanted = candidate.is_declared || self.background.is_wanted_as_metric(name);
        let is_common =
            name == COMMON_METRIC && self.plan.row_metric.as_ref().is_some_and(|metric| metric.has_common);
        if name == RUNTIME {
            return keep(Minimize, "a time");
        }
        if let Some(known) = known.filter(|known| known.is_stated) {
            return keep(known.direction, GIVEN);
        }
        if is_common {
            return keep(Maximize, "each problem's own metric, with losses negated");
        }
        if !self.background.is_stored {
            return keep(meaning.direction.unwrap_or(Maximize), BY_NAME);
        }
        let by_evidence = self.by_evidence(candidate, is_wanted);
        match (by_evidence, self.background.bare_direction, known) {
            (Decision::Doubt(_), Some(direction), _) => keep(direction, GIVEN),
            (Decision::Keep(direction, reason), _, Some(known)) if known.direction == direction => {
                Decision::Keep(direction, reason)
            }
            (_, _, Some(known)) => keep(known.direction, "as stored"),
            (decision, ..) => decision,
        }
    }

    /// What the name, the values and the exporting tool say.
    fn by_evidence(&self, candidate: &PossibleMetric, is_wanted: bool) -> Decision {
        let meaning = &candidate.meaning;
        let known = || candidate.values.iter().copied().filter(|value| value.is_finite());
        let has_negative = known().any(|value| value < 0.0);
        let has_positive = known().any(|value| value > 0.0);
        let is_plain_loss = meaning.direction == Some(Minimize)
            && meaning.range != ValueRange::Any
            && !has_negative
            && has_positive;
        if let Some(direction) = self.plan.tool_direction.filter(|_| !is_plain_loss) {
            return Decision::Keep(direction, "so are all the tool's scores".into());
        }
        if meaning.kind == Some(MetricKind::Bookkeeping) {
            return match implied_direction(&candidate.name) {
                _ if !is_wanted => Decision::Drop("it is an id, a size or a setting"),
                Some(direction) => Decision::Keep(direction, BY_NAME.into()),
                None => Decision::Doubt("its name does not say which way is better".into()),
            };
        }
        let Some(direction) = meaning.direction else {
            if self.background.bare_direction.is_none() && self.is_rate(candidate) {
                return Decision::Keep(Maximize, AS_A_RATE.into());
            }
            if !is_wanted && self.background.bare_direction.is_none() && self.is_descriptive(candidate) {
                return Decision::Drop("it describes the problem or the algorithm");
            }
            return Decision::Doubt("its name does not say which way is better".into());
        };
        let is_measure = meaning.kind == Some(MetricKind::Quality);
        match meaning.range {
            ValueRange::Share | ValueRange::NotNegative if is_measure && has_negative && !has_positive => {
                Decision::Doubt("its values are negative, so it may have been negated".into())
            }
            ValueRange::NotNegative if direction == Minimize && has_negative && has_positive => {
                Decision::Doubt(SOME_NEGATIVE.into())
            }
            ValueRange::NotPositive if has_positive && !has_negative => {
                Decision::Doubt("its name says that it is negated, but its values are positive".into())
            }
            _ if meaning.is_generic() && self.contradicts_ranks(candidate) => {
                Decision::Doubt("its lowest values have the best ranks".into())
            }
            _ if meaning.term == "ops" && self.trend_with_time(candidate) > 0.0 => {
                Decision::Doubt("it rises with the time, as a count does and no rate".into())
            }
            _ if meaning.term == MetricMeaning::UNIT => Decision::Keep(direction, "by its unit".into()),
            _ if name_key(&candidate.name) == meaning.term => Decision::Keep(direction, BY_NAME.into()),
            _ => Decision::Keep(direction, format!("by {:?} in its name", meaning.term)),
        }
    }

    /// Whether it has one value per problem, or one per algorithm, where those have several rows.
    fn is_descriptive(&self, candidate: &PossibleMetric) -> bool {
        self.plan.layout == Layout::Long
            && (self.columns.describes(Problem, candidate.column) || self.is_setting(candidate))
    }

    pub fn is_setting(&self, candidate: &PossibleMetric) -> bool {
        self.plan.layout == Layout::Long && self.columns.describes(Algorithm, candidate.column)
    }

    /// Whether a column of ranks puts the lower scores first.
    fn contradicts_ranks(&self, candidate: &PossibleMetric) -> bool {
        let changes = self.changes_along(candidate, |other| other.meaning.kind == Some(MetricKind::Rank));
        changes.iter().any(|&change| change > 0.0) && !changes.iter().any(|&change| change < 0.0)
    }

    /// `GFLOPS` is a kernel's speed or a network's cost. A speed falls as the time rises, and differs by problem.
    fn is_rate(&self, candidate: &PossibleMetric) -> bool {
        let is_flops = |word: &String| word.ends_with("flops");
        if !Words::of(&candidate.name).all().iter().any(is_flops) || candidate.name.contains("FLOPs") {
            return false;
        }
        let is_sole_result = self.candidates.len() == 1
            && self.plan.layout == Layout::Long
            && self.columns.has_several(Problem);
        !self.is_setting(candidate) && (is_sole_result || self.trend_with_time(candidate) < -0.5)
    }

    /// The share of the steps to a slower run in which a metric rises, less that in which it falls.
    fn trend_with_time(&self, candidate: &PossibleMetric) -> f64 {
        let changes = self.changes_along(candidate, |other| other.name == RUNTIME);
        let signs = changes.iter().filter(|change| change.abs() > 0.0).map(|change| change.signum());
        signs.sum::<f64>() / changes.len().max(1) as f64
    }

    /// How a metric changes from each run of a problem to the one that has the next higher value of another.
    fn changes_along(&self, candidate: &PossibleMetric, is_other: fn(&&PossibleMetric) -> bool) -> Vec<f64> {
        let other = self.candidates.iter().find(is_other).filter(|_| self.plan.layout == Layout::Long);
        let Some(other) = other else { return Vec::new() };
        let problems: Vec<u64> = self.columns.combinations(&self.columns.with_role(Problem)).collect();
        let [others, scores] = [other, candidate].map(|metric| self.columns.lenient_numbers(metric.column));
        let mut rows: Vec<usize> = (0..problems.len()).collect();
        rows.sort_by(|&a, &b| {
            problems[a]
                .cmp(&problems[b])
                .then(others[a].total_cmp(&others[b]))
                .then(scores[a].total_cmp(&scores[b]))
        });
        let is_step =
            |pair: &&[usize]| problems[pair[0]] == problems[pair[1]] && others[pair[0]] < others[pair[1]];
        rows.windows(2).filter(is_step).map(|pair| scores[pair[1]] - scores[pair[0]]).collect()
    }
}
