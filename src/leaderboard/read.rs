//! Reads a scope's results, whole or in the parts that `by` divides them into.

use std::collections::BTreeMap;
use std::sync::Arc;

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, message, notice, setting};

use super::LeaderboardOptions;
use super::results::{Cell, Results, Row, Source};
use crate::options::Scope;
use crate::snapshot::{Attribute, ResolvedScope, ScoredProblem, Snapshot, require_some};
use crate::store::ProblemRecord;

/// Each value of an ingest's tag takes a pass over the store.
const MOST_PASSES: usize = 200;

/// The results that have one value of `by`, or all of them.
pub(super) struct Part {
    pub label: Option<String>,
    pub results: Results,
}

pub(super) struct Reader<'a> {
    snapshot: &'a Snapshot,
    control: &'a Control,
    /// What is read. It has the reference among its algorithms, and judges by values in the metric's own unit.
    scope: Scope,
    /// The same with only the algorithms that were asked for.
    pub asked: Arc<ResolvedScope>,
    /// The algorithm that the settings or the store measure skill against.
    pub reference: Option<String>,
    /// It reads about one problem in this many.
    sampling_step: u32,
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot, settings: &'a LeaderboardOptions, sampling_step: u32) -> Result<Self> {
        let mut scope = settings.options.scope.clone();
        let named = scope.objective.relative_to.replace(Vec::new());
        let asked = snapshot.resolve(&scope, None)?;
        asked.require_rivals(snapshot.catalog(), "a leaderboard")?;
        let reference = reference(snapshot, &scope, named)?;
        if let Some(name) = reference.as_ref().filter(|name| !asked.algorithms.names.contains(name)) {
            scope = scope.algorithms(asked.algorithms.names.iter().chain([name]));
        }
        Ok(Self { snapshot, control: &settings.options.control, scope, asked, reference, sampling_step })
    }

    pub fn parts(&self, by: Option<&str>, notices: &mut Vec<Notice>) -> Result<Vec<Part>> {
        let attribute = by.map(|key| Attribute::named(key, self.snapshot)).transpose()?;
        let mut rows = self.rows(&self.scope, attribute.as_ref())?;
        require_some(rows.values().map(Vec::len).sum())?;
        if let (Some(key), Some(attribute)) = (by, &attribute) {
            let without_value = rows.remove(&None).unwrap_or_default().len();
            let mut values = attribute.values_of_ingests();
            if !values.is_empty() {
                values.extend(rows.into_keys().flatten());
                rows = self.rows_by_ingest(key, Vec::from_iter(values))?;
            } else if without_value > 0 {
                let problems = counted(without_value, "problem");
                let notice = notice!(LeftOut, "this leaves out {problems} without a value of {key:?}");
                notices.push(notice.about(Field::Count, without_value));
            }
            if rows.is_empty() {
                bail!([Value: key], message!["none of these problems has a value of {key:?}; give ", setting("by"), " another key"]);
            }
        }
        let part = |(label, rows)| Part {
            label,
            results: Results { algorithms: self.asked.algorithms.names.clone(), rows },
        };
        let mut parts: Vec<Part> = rows.into_iter().map(part).collect();
        // Numbers go by size, and the sort keeps other labels in the order of their letters.
        let number =
            |part: &Part| part.label.as_ref().and_then(|label| label.parse().ok()).unwrap_or(f64::NAN);
        parts.sort_by(|a, b| number(a).total_cmp(&number(b)));
        Ok(parts)
    }

    fn rows_by_ingest(&self, key: &str, values: Vec<String>) -> Result<RowsByLabel> {
        if values.len() > MOST_PASSES {
            let count = values.len();
            bail!([Value: key], message!["ingests have {count} values of {key:?}, too many for a leaderboard each; choose one with ", setting("where")]);
        }
        let mut parts = RowsByLabel::new();
        for value in values {
            let rows = self.rows(&self.scope.clone().filter_any(key, [&value]), None)?.remove(&None);
            parts.extend(rows.map(|rows| (Some(value), rows)));
        }
        Ok(parts)
    }

    fn rows(&self, scope: &Scope, attribute: Option<&Attribute>) -> Result<RowsByLabel> {
        let scope = self.snapshot.resolve(scope, None)?;
        let reference = scope.algorithms.names.iter().position(|name| Some(name) == self.reference.as_ref());
        let read = |id, record: ProblemRecord| {
            if !crc32fast::hash(record.name.as_bytes()).is_multiple_of(self.sampling_step) {
                return Ok(None);
            }
            let Some(scored) = scope.score(self.snapshot, id, &record)? else { return Ok(None) };
            let label = attribute.and_then(|attribute| attribute.value_of(&record));
            Ok(Some((label, self.row(&scope, &record, &scored, reference))))
        };
        let mut rows = RowsByLabel::new();
        for batch in self.snapshot.batches(self.control, read)? {
            for (label, row) in batch? {
                rows.entry(label).or_default().push(row);
            }
        }
        Ok(rows)
    }

    fn row(
        &self,
        scope: &ResolvedScope,
        record: &ProblemRecord,
        scored: &ScoredProblem,
        reference: Option<usize>,
    ) -> Row {
        let mut row = Row {
            problem: record.name.clone(),
            group: record.facts().group_of(record).into(),
            cutoff: scored.derived.cutoff,
            reference_loss: f64::NAN,
            cells: cells(scored),
        };
        if let Some(cell) = reference.and_then(|column| row.cell(column)) {
            row.reference_loss = cell.loss(&scope.goal);
        }
        if scope.algorithms.len() > self.asked.algorithms.len() {
            let extra = reference.unwrap_or(usize::MAX);
            row.cells.retain(|cell| cell.algorithm != extra);
            row.cells.iter_mut().for_each(|cell| cell.algorithm -= usize::from(cell.algorithm > extra));
            row.rank_again();
        }
        row
    }
}

type RowsByLabel = BTreeMap<Option<String>, Vec<Row>>;

fn cells(scored: &ScoredProblem) -> Vec<Cell> {
    let targets = &scored.targets;
    let mut cells = Vec::new();
    let ranks = targets.ranks.as_row();
    for (at, (algorithm, rank)) in ranks.entries().enumerate() {
        let source = match targets.failures.as_row().cells()[at] {
            0.0 => Source::Succeeded,
            1.0 => Source::AlwaysFailed,
            share if share.is_nan() => Source::Given,
            _ => Source::SometimesFailed,
        };
        let ran_alone = ranks.cells().len() == 1 && source != Source::Given;
        if ran_alone || !rank.is_nan() {
            let value = targets.values.as_row().cells()[at];
            let seconds = targets.runtimes.as_row().cells()[at];
            cells.push(Cell { algorithm, rank: rank.max(1.0), value, seconds, source });
        }
    }
    cells
}

/// The first of the `named` algorithms, or else of the store's defaults, that belongs to the scope's task.
fn reference(snapshot: &Snapshot, scope: &Scope, named: Option<Vec<String>>) -> Result<Option<String>> {
    let mut whole = Scope { algorithms: Vec::new(), ..scope.clone() };
    whole.objective.relative_to = named.as_ref().map(|_| Vec::new());
    let whole = snapshot.resolve(&whole, None)?;
    let known = &whole.algorithms.names;
    let Some(named) = named else { return Ok(whole.default_algorithm().map(|column| known[column].clone())) };
    match (named.iter().find(|name| known.contains(name)), named.first()) {
        (None, Some(name)) => {
            let known = list_names(known);
            bail!([Algorithm: name], message!["there is no algorithm {name:?} here; give ", setting("relative_to"), " one of {known}"])
        }
        (found, _) => Ok(found.cloned()),
    }
}
