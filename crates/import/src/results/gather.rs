//! Gathers runs in memory, so that one row per metric makes one run and a repeated run a repetition.

use foldhash::HashMap;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::facts::Run;
use whichalgo_core::message::{Field, notice};
use whichalgo_tables::Rows;

use super::plan::Plan;
use super::statuses::FAILED;
use super::stream::OnRun;

#[derive(Clone, PartialEq, Eq, Hash)]
struct RunKey {
    problem: String,
    algorithm: String,
    version: Option<String>,
    repetition: u32,
    fold: u32,
}

/// A run that owns its text.
struct OwnedRun {
    place: u64,
    key: RunKey,
    /// How many runs of this key came before.
    repeat: u32,
    metrics: Vec<(String, f64)>,
    status: Option<String>,
    runtime: Option<f64>,
    cutoff: Option<f64>,
    choice_probability: Option<f64>,
}

/// The runs of one key.
#[derive(Default)]
struct Repeats {
    positions: Vec<usize>,
    /// By a row's first metric, how many such rows came.
    rows_by_metric: HashMap<String, usize>,
}

pub(super) struct Gathered {
    runs: Vec<OwnedRun>,
    by_key: HashMap<RunKey, Repeats>,
    numbers_repeats: bool,
    /// Whether a run without any score has failed, as in the logs of tools.
    needs_scores: bool,
}

impl Gathered {
    /// None for a table whose rows are runs as they stand.
    pub fn new(plan: &Plan) -> Option<Self> {
        (plan.numbers_repeats || plan.row_metric.is_some()).then(|| Self {
            runs: Vec::new(),
            by_key: HashMap::default(),
            numbers_repeats: plan.numbers_repeats,
            needs_scores: plan.tool.is_some(),
        })
    }

    pub fn add(&mut self, place: u64, run: &Run<'_>) -> Result<()> {
        let key = RunKey {
            problem: run.problem.into(),
            algorithm: run.algorithm.into(),
            version: run.version.map(Into::into),
            repetition: run.repetition,
            fold: run.fold,
        };
        let repeats = self.by_key.entry(key.clone()).or_default();
        let metric = run.metrics.first().map_or("", |&(name, _)| name);
        let earlier = repeats.rows_by_metric.entry(metric.into()).or_default();
        if *earlier > 0 && !self.numbers_repeats {
            bail!(
                [Problem: run.problem, Algorithm: run.algorithm, Metric: metric],
                "{metric:?} of {:?} on {:?} is given twice; remove the duplicate, \
                 or give it its own repetition",
                run.algorithm,
                run.problem
            );
        }
        if *earlier == repeats.positions.len() {
            repeats.positions.push(self.runs.len());
            self.runs.push(OwnedRun {
                place,
                key,
                repeat: *earlier as u32,
                metrics: Vec::new(),
                status: None,
                runtime: run.runtime,
                cutoff: run.cutoff,
                choice_probability: run.choice_probability,
            });
        }
        let gathered = &mut self.runs[repeats.positions[*earlier]];
        gathered.metrics.extend(run.metrics.iter().map(|&(name, value)| (name.to_owned(), value)));
        gathered.status = gathered.status.take().or(run.status.map(Into::into));
        *earlier += 1;
        Ok(())
    }

    pub fn finish(self, rows: &mut Rows, on_run: &mut OnRun<'_>) -> Result<()> {
        if let repeats @ 1.. = self.runs.len() - self.by_key.len() {
            let trials = counted(repeats, "repeated trial");
            rows.notice(
                notice!(Reading, "{trials} of a configuration became repetitions")
                    .about(Field::Count, repeats),
            );
        }
        // Repeats are numbered beyond the repetitions that the table itself names.
        let stride = self.runs.iter().map(|run| run.key.repetition.saturating_add(1)).max().unwrap_or(1);
        self.runs.iter().try_for_each(|run| on_run(run.place, &mut run.borrowed(stride, self.needs_scores)))
    }
}

impl OwnedRun {
    fn borrowed(&self, stride: u32, needs_scores: bool) -> Run<'_> {
        let lacks_scores = !self.metrics.is_empty() && self.metrics.iter().all(|(_, value)| value.is_nan());
        Run {
            repetition: self.key.repetition.saturating_add(self.repeat.saturating_mul(stride)),
            fold: self.key.fold,
            version: self.key.version.as_deref(),
            metrics: self.metrics.iter().map(|(name, value)| (name.as_str(), *value)).collect(),
            status: self.status.as_deref().or((needs_scores && lacks_scores).then_some(FAILED)),
            runtime: self.runtime,
            cutoff: self.cutoff,
            choice_probability: self.choice_probability,
            ..Run::new(&self.key.problem, &self.key.algorithm)
        }
    }
}
