//! Adds the results tables of one ingest to a transaction.

use foldhash::HashMap;

use super::background::{Background, KnownMetric};
use super::shares::{Share, ShareValues, TELLING_VALUES};
use super::table::ResultsTable;
use crate::error::Result;
use crate::facts::Direction;
use crate::files::{Rows, Source, name_key};
use crate::ingest::Inputs;
use crate::ingest::columns::GIVEN;
use crate::message::{Field, notice};
use crate::reading::Layout;
use crate::targets::{Objective, RUNTIME};
use crate::vocabulary::{MetricMeaning, ValueRange, confirms};
use crate::write::{OnConflict, Transaction};

/// `direction` is for no metric in particular, as is the one in the write's options.
pub(in crate::ingest) fn add_all(
    transaction: &mut Transaction<'_>,
    inputs: &Inputs,
    direction: Option<Direction>,
) -> Result<()> {
    if inputs.results.is_empty() {
        return Ok(());
    }
    let bare_direction = transaction.take_given_direction().or(direction);
    let mut ingest =
        Ingest { transaction, inputs, bare_direction, shares: HashMap::default(), tables: Vec::new() };
    inputs.results.iter().try_for_each(|source| ingest.add(source))?;
    ingest.apply_bare_direction()?;
    ingest.choose_default_objective()?;
    for Added { source, table } in ingest.tables {
        ingest.transaction.add_reading(table.into_reading(&source));
    }
    Ok(())
}

struct Ingest<'a, 't> {
    transaction: &'a mut Transaction<'t>,
    inputs: &'a Inputs,
    /// The direction that the user gave for no metric in particular.
    bare_direction: Option<Direction>,
    /// By metric, the values of each share so far, in the store and in this ingest.
    shares: HashMap<String, ShareValues>,
    tables: Vec<Added<'a>>,
}

struct Added<'a> {
    source: String,
    table: ResultsTable<'a>,
}

impl<'a> Ingest<'a, '_> {
    fn add(&mut self, source: &Source) -> Result<()> {
        let mut rows = Rows::open_stacked(source, &self.inputs.read_options)?;
        self.transaction.begin_source(&rows.name, rows.unit);
        if let Some(mut table) = ResultsTable::plan(&mut rows, &self.background(source))? {
            self.adopt_metrics(&mut table, &mut rows)?;
            table.watch_spellings(&mut rows, &self.algorithm_names())?;
            self.add_runs(&mut table, &mut rows)?;
            self.tables.push(Added { source: rows.name.clone(), table });
        }
        rows.notices.into_iter().for_each(|notice| self.transaction.notice(notice));
        Ok(())
    }

    fn background(&self, source: &Source) -> Background<'a> {
        let transaction = &*self.transaction;
        let names = transaction.metric_names();
        let known = |id: u32| {
            let name = names.name(id);
            let is_stated = transaction.stated_direction(name).is_some();
            Some((name_key(name), KnownMetric { direction: transaction.known_direction(name)?, is_stated }))
        };
        let default = || Objective::new().resolve(&transaction.catalog).ok().map(|goal| goal.name);
        Background {
            bare_direction: self.bare_direction,
            cutoff: transaction.default_cutoff(),
            appends: transaction.on_conflict() == OnConflict::Append,
            chosen_metric: transaction.chosen_metric().map(Into::into),
            stored_metric: transaction.has_runs().then(default).flatten(),
            metrics: (0..names.id_limit() as u32).filter_map(known).collect(),
            is_stored: true,
            ..Background::new(self.inputs, source)
        }
    }

    /// Those in the store, and in the earlier tables of this ingest.
    fn algorithm_names(&self) -> Vec<&str> {
        let names = &self.transaction.catalog.algorithms;
        let current = (0..names.id_limit() as u32).map(|id| names.name(id));
        current.chain(names.aliases().map(|(alias, _)| alias)).filter(|name| !name.is_empty()).collect()
    }

    /// Gives the table's metrics the store's spelling, and the store their directions.
    fn adopt_metrics(&mut self, table: &mut ResultsTable<'_>, rows: &mut Rows) -> Result<()> {
        // The metric that the caller chose may head its column in another spelling.
        if let Some(chosen) =
            self.transaction.chosen_metric().filter(|&name| name != RUNTIME).map(str::to_owned)
        {
            self.transaction.catalog.metrics.intern(&chosen);
        }
        let mut names: Vec<String> = table.metrics.kept.iter().map(|metric| metric.name.clone()).collect();
        crate::ingest::adopt_spelling(&mut names, self.transaction.metric_names(), rows);
        for (position, name) in names.iter().enumerate() {
            table.respell_metric(position, name);
            self.transaction.infer_direction_as(name, table.metrics.kept[position].direction);
            let given = self.inputs.unit_of(name, |unit| !unit.is_time());
            if given.is_some() || MetricMeaning::of(name).range == ValueRange::Share {
                let earlier = self.earlier_values(name)?;
                table.tally.shares.push(Share {
                    metric: name.clone(),
                    given,
                    earlier,
                    own: ShareValues::default(),
                });
            }
        }
        Ok(())
    }

    fn earlier_values(&mut self, metric: &str) -> Result<ShareValues> {
        if !self.shares.contains_key(metric) {
            let mut values = ShareValues::default();
            self.transaction
                .stored_scores(metric, TELLING_VALUES)?
                .into_iter()
                .for_each(|score| values.add(score));
            self.shares.insert(metric.into(), values);
        }
        Ok(self.shares[metric].clone())
    }

    fn add_runs(&mut self, table: &mut ResultsTable<'_>, rows: &mut Rows) -> Result<()> {
        let transaction = &mut *self.transaction;
        table.stream(rows, transaction.control(), &mut |place, run| {
            transaction.at(place);
            transaction.add_run(run)
        })?;
        for share in &table.tally.shares {
            share.check().map_err(|error| error.in_file(&rows.name))?;
            self.shares.entry(share.metric.clone()).or_default().absorb(&share.own);
        }
        table.configurations.store(transaction, &table.tally, rows)?;
        table.problem_facts.store(transaction)?;
        if table.plan.tool.is_some() || table.plan.layout != Layout::Long || table.has_fixed_problem() {
            rows.notices.insert(0, notice!(Reading, "{}", table.description()).in_file(&rows.name));
        }
        if table.tally.has_only_failures() {
            let notice = notice!(FailedRuns, "every run counts as failed");
            rows.notice(notice.about(Field::Count, table.tally.run_count()));
        }
        Ok(())
    }

    /// A direction that no metric needed is meant for the objective, unless it confirms some metric's own.
    fn apply_bare_direction(&mut self) -> Result<()> {
        let Some(direction) = self.bare_direction else { return Ok(()) };
        let all_metrics = || self.tables.iter().flat_map(|added| &added.table.metrics.kept);
        let is_taken = self.tables.iter().any(|added| added.table.metrics.took_bare_direction);
        if is_taken || all_metrics().any(|metric| confirms(&metric.name, direction)) {
            return Ok(());
        }
        let first =
            self.tables.iter().find_map(|added| Some((added, added.table.metrics.objective.as_ref()?)));
        let Some((Added { source, .. }, objective)) = first else { return Ok(()) };
        let mut meant = objective.metric.clone();
        if meant == RUNTIME && direction == Direction::Maximize {
            meant = all_metrics().next().map_or(meant, |first| first.name.clone());
        }
        if self.transaction.stated_direction(&meant).is_some() {
            return Ok(());
        }
        self.transaction.set_direction(&meant, direction).map_err(|error| error.in_file(source))?;
        for metrics in self.tables.iter_mut().map(|added| &mut added.table.metrics) {
            for metric in metrics.kept.iter_mut().filter(|metric| metric.name == meant) {
                metric.direction = direction;
                metric.reason = GIVEN.into();
            }
            let objective = metrics.objective.iter_mut().filter(|objective| objective.metric == meant);
            objective.for_each(|objective| objective.direction = direction);
        }
        Ok(())
    }

    /// In a new store, the first table's objective becomes the default; the runtime only if it is all tables'.
    fn choose_default_objective(&mut self) -> Result<()> {
        let objectives = self.tables.iter().flat_map(|added| &added.table.metrics.objective);
        let Some(best) = objectives.min_by_key(|objective| objective.metric == RUNTIME) else {
            return Ok(());
        };
        let is_open = !self.transaction.has_runs() && self.transaction.chosen_metric().is_none();
        if is_open && Objective::new().resolve(&self.transaction.catalog)?.name != best.metric {
            self.transaction.suggest_objective(&best.metric, None);
        }
        Ok(())
    }
}
