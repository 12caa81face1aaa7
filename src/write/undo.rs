//! Taking ingests back, so that the store is what the other ingests would have made it.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::{Error, ErrorKind, Result, bail};
use whichalgo_core::message::{Field, command, message, notice, setting};
use whichalgo_core::objective::RUNTIME;

use super::flush::flush;
use super::run_merge::{IndexedLog, describe_run};
use super::state::WriteState;
use super::{algorithms, edit, metrics, steps};
use crate::store::{
    Catalog, Difference, IngestRecord, Role, RunLog, RunRow, Setting, StatedSetting, StoredProblem,
};

pub(super) fn take_back(write: &mut WriteState<'_>, ingests: &[u64], force: bool) -> Result<()> {
    if ingests.is_empty() {
        return Ok(());
    }
    flush(write)?;
    let mut others = BTreeMap::from_iter(write.writer.tables().ingests()?);
    let mut undone = BTreeMap::new();
    for ingest in BTreeSet::from_iter(ingests) {
        let Some((id, record)) = u32::try_from(*ingest).ok().and_then(|id| others.remove_entry(&id)) else {
            let list = command("export").with("table").to("ingests");
            bail!([Ingest: ingest], message!["the store has no ingest {ingest}; ", list, " lists them"]);
        };
        undone.insert(id, record);
    }
    let undo = Undo::new(undone.keys().copied().collect(), force, &write.catalog);
    undo.require_none_relies(&others)?;
    write.all_or_nothing(|write| apply_undo(write, &undo, &undone, &mut others))
}

fn apply_undo(
    write: &mut WriteState<'_>,
    undo: &Undo,
    undone: &BTreeMap<u32, IngestRecord>,
    others: &mut BTreeMap<u32, IngestRecord>,
) -> Result<()> {
    edit::edit_all(write, |problem| undo.concerns(problem), |problem| undo.apply(problem))?;
    let described = Vec::from_iter(write.catalog.described.iter().copied());
    algorithms::remove_configurations(write, &described, |ingest| undo.covers(ingest))?;
    steps::remove_step_layers(write, |layer| undo.covers(layer.ingest));
    for (&id, record) in undone.iter().rev() {
        for stated in &record.history.settings {
            take_back_setting(write, id, stated, others)?;
        }
        write.writer.delete_ingest(id, record)?;
    }
    pass_on_suggested_metric(write, undone, others);
    write.effects.changed_data = true;
    Ok(())
}

/// Where the first results go, the next ones say what the default metric is.
fn pass_on_suggested_metric(
    write: &mut WriteState<'_>,
    undone: &BTreeMap<u32, IngestRecord>,
    others: &BTreeMap<u32, IngestRecord>,
) {
    // An earlier release did not record whether an ingest brought runs.
    let may_have_runs = |(_, record): &(&u32, &IngestRecord)| {
        record.history.suggested_metric.is_some() || !record.history.owns_repeats
    };
    let Some((first_undone, _)) = undone.iter().find(may_have_runs) else { return };
    if let Some((first_left, record)) = others.iter().find(may_have_runs)
        && first_undone < first_left
        && let Some(metric) = &record.history.suggested_metric
    {
        metrics::replace_suggested_metric(write, metric);
    }
}

/// Where a later ingest stated the same setting, its value stands, and it inherits the one to go back to.
fn take_back_setting(
    write: &mut WriteState<'_>,
    ingest: u32,
    stated: &StatedSetting,
    others: &mut BTreeMap<u32, IngestRecord>,
) -> Result<()> {
    for (&later, record) in others.range_mut(ingest..) {
        if let Some(next) = record.history.settings.iter_mut().find(|next| next.setting == stated.setting) {
            if next.before == stated.after {
                next.before.clone_from(&stated.before);
            }
            return write.writer.put_ingest(later, record);
        }
    }
    match &stated.setting {
        Setting::Objective(name) => restore_objective(write, name, stated),
        Setting::Direction(metric) => restore_direction(write, metric, stated)?,
    }
    Ok(())
}

fn restore_objective(write: &mut WriteState<'_>, name: &str, stated: &StatedSetting) {
    let metrics = &write.catalog.metrics;
    let settings = &mut write.catalog.objective.settings;
    if settings.get(name) != stated.after.as_ref() || stated.before == stated.after {
        return;
    }
    let is_stored =
        |metric: &str| metric == RUNTIME || metrics.id(metric).is_some_and(|id| metrics.uses(id) > 0);
    match stated.before.as_ref().filter(|value| name != "metric" || is_stored(value)) {
        Some(value) => settings.insert(name.into(), value.clone()),
        None => settings.remove(name),
    };
    let part = name.replace('-', " ");
    write.notice(notice!(Method, "the default objective's {part} is as it was before that ingest"));
}

fn restore_direction(write: &mut WriteState<'_>, metric: &str, stated: &StatedSetting) -> Result<()> {
    if let (Some(id), Some(before)) = (write.catalog.metrics.id(metric), &stated.before)
        && stated.after.as_deref() == Some(write.catalog.direction(id).name())
    {
        metrics::store_direction(write, id, before.parse()?);
    }
    Ok(())
}

/// Takes the rows of some ingests out of problems.
pub(super) struct Undo {
    ingests: BTreeSet<u32>,
    force: bool,
    catalog: Catalog,
}

/// Why a row of another ingest cannot stand without those that are taken back.
enum Obstacle {
    Moved,
    MayBeCopied,
}

impl Undo {
    pub fn new(ingests: BTreeSet<u32>, force: bool, catalog: &Catalog) -> Self {
        Self { ingests, force, catalog: catalog.clone() }
    }

    pub fn covers(&self, ingest: u32) -> bool {
        self.ingests.contains(&ingest)
    }

    fn require_none_relies(&self, others: &BTreeMap<u32, IngestRecord>) -> Result<()> {
        let relies = |record: &IngestRecord| !record.history.relies_on.is_disjoint(&self.ingests);
        let dependants: Vec<u32> =
            others.iter().filter(|(_, record)| relies(record)).map(|(&id, _)| id).collect();
        match dependants.first() {
            Some(&first) if !self.force => {
                let more = match dependants.len() - 1 {
                    0 => String::new(),
                    count => format!(" (and {count} more, up to {})", dependants[count]),
                };
                let cause = format!(
                    "ingest {first}{more} relies on some of its values, and stored none of its own for them"
                );
                Err(self.refusal(first, &cause))
            }
            _ => Ok(()),
        }
    }

    fn refusal(&self, dependant: u32, cause: &str) -> Error {
        let ids: Vec<String> = self.ingests.iter().map(u32::to_string).collect();
        let message = message![
            "ingest ",
            ids.join(" and "),
            " cannot be taken back alone: {cause}; take back ingest {dependant} too and ingest \
             its files again, or use ",
            setting("force"),
            " to go ahead all the same"
        ];
        Error::new(ErrorKind::Conflict, message).about(Field::Ingest, dependant)
    }

    fn concerns(&self, problem: &StoredProblem) -> bool {
        problem.record.layers.iter().any(|layer| self.covers(layer.ingest))
            || problem.runs.rows.iter().any(|row| self.covers(row.ingest))
    }

    fn apply(&self, problem: &mut StoredProblem) -> Result<()> {
        problem.record.layers.retain(|layer| !self.covers(layer.ingest));
        if problem.runs.rows.iter().all(|row| row.role() == Role::New) {
            problem.runs = problem.runs.filter(|row| !self.covers(row.ingest));
            return Ok(());
        }
        problem.runs = match self.replay(&problem.record.name, &problem.runs, true) {
            Err(_) if self.force => self.replay(&problem.record.name, &problem.runs, false)?,
            replayed => replayed?,
        };
        Ok(())
    }

    /// The other ingests' rows, each with the repetition that it has.
    pub fn without_moving_runs(&self, problem: &StoredProblem) -> Result<RunLog> {
        if problem.runs.rows.iter().any(|row| row.role().shadows()) {
            return self.replay(&problem.record.name, &problem.runs, false);
        }
        Ok(problem.runs.filter(|row| !self.covers(row.ingest)))
    }

    /// Adds the other ingests' rows to an empty log again. Unless `is_exact`, every row keeps its repetition.
    fn replay(&self, problem: &str, stored: &RunLog, is_exact: bool) -> Result<RunLog> {
        let old = IndexedLog::of(stored);
        let mut new = IndexedLog::default();
        let mut new_positions = vec![None; stored.rows.len()];
        for (position, mut row) in stored.rows.iter().copied().enumerate() {
            if self.covers(row.ingest) {
                continue;
            }
            let scores: Vec<(u32, f64)> = stored.named_scores(position).collect();
            let obstacle = match row.role() {
                Role::Appended { given_repetition } if is_exact => {
                    row.repetition = given_repetition;
                    row.set_role(Role::New);
                    new.append(&mut row)?;
                    None
                }
                _ if new.find(&row) != old.history(position).find_map(|earlier| new_positions[earlier]) => {
                    Some(Obstacle::Moved)
                }
                Role::Replaces => self.may_hold_copies(&old, position).then_some(Obstacle::MayBeCopied),
                Role::Extends | Role::Overrides | Role::Yields => {
                    row.set_role(role_over(&new, &row, &scores));
                    None
                }
                Role::New | Role::Appended { .. } => None,
            };
            if let Some(obstacle) = obstacle.filter(|_| is_exact) {
                return Err(self.blocked(problem, &row, obstacle));
            }
            new_positions[position] = Some(new.log.rows.len());
            new.push(row, &scores);
        }
        Ok(new.log)
    }

    /// Format 1 copied the scores that a replacement kept into it, and they look like its own.
    fn may_hold_copies(&self, log: &IndexedLog, position: usize) -> bool {
        let stored = &log.log;
        let undone = log.history(position).filter(|&earlier| self.covers(stored.rows[earlier].ingest));
        let mut scores = undone.flat_map(|earlier| stored.known_scores(earlier));
        scores.any(|(metric, score)| stored.score(position, metric) == score)
    }

    fn blocked(&self, problem: &str, row: &RunRow, obstacle: Obstacle) -> Error {
        let run = describe_run(problem, row, &self.catalog);
        let how = match obstacle {
            Obstacle::Moved => "which would be another run once the appended ones move up",
            Obstacle::MayBeCopied => "and an earlier release did not record which scores it kept",
        };
        let cause = format!("ingest {} wrote {run}, {how}", row.ingest);
        self.refusal(row.ingest, &cause).about(Field::Problem, problem)
    }
}

/// The role that a row gets over the rows that are left. A value that it repeated stands against one that comes back.
fn role_over(log: &IndexedLog, row: &RunRow, scores: &[(u32, f64)]) -> Role {
    match log.find(row).map(|earlier| log.compare(earlier, row, scores)) {
        None => Role::New,
        Some(_) if row.role() == Role::Yields => Role::Yields,
        Some(Difference::None | Difference::Gains) => Role::Extends,
        Some(Difference::Conflict(_)) => Role::Overrides,
    }
}
