//! Adds the results tables of one ingest to a destination.

use foldhash::HashMap;
use whichalgo_core::error::{Result, counted};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{Field, notice};
use whichalgo_core::names::name_key;
use whichalgo_core::objective::RUNTIME;
use whichalgo_core::vocabulary::{MetricMeaning, ValueRange, confirms};
use whichalgo_tables::{Rows, Source};

use super::alike;
use super::background::{Background, KnownMetric};
use super::saved::{self, Replay};
use super::shares::{Share, ShareValues, TELLING_VALUES};
use super::table::{ResultsTable, describe};
use super::tools::openml;
use crate::columns::GIVEN;
use crate::harnesses::{self, Suite};
use crate::reading::{ColumnRole, Layout, Reading};
use crate::{Destination, Inputs};

/// `direction` is for no metric in particular, as is the one in the write's options.
pub(crate) fn add_all(
    destination: &mut dyn Destination,
    inputs: &Inputs,
    direction: Option<Direction>,
) -> Result<()> {
    if inputs.results.is_empty() {
        return Ok(());
    }
    let bare_direction = destination.take_given_direction().or(direction);
    let files = harnesses::files(&inputs.results, destination)?;
    // A table may be named after its file, among those of a folder too.
    let tables = files.iter().filter(|file| !file.may_be_prose).map(|file| file.source.clone());
    let inputs = &Inputs { results: tables.collect(), ..inputs.clone() };
    let replays = saved::load(inputs)?;
    let replays = replays.as_deref();
    let mut ingest = Ingest {
        destination,
        inputs,
        replays,
        bare_direction,
        shares: HashMap::default(),
        tables: Vec::new(),
    };
    let mut suite =
        Suite::new(replays.and_then(saved::for_harnesses).unwrap_or(inputs), &inputs.read_options);
    for file in &files {
        suite.read(file)?.map_or(Ok(()), |rows| ingest.add(&file.source, rows))?;
    }
    if let Some(replays) = replays {
        suite.check_harnesses(|name| saved::check_harness(replays, name))?;
    }
    suite.store(ingest.destination, ingest.tables.is_empty())?;
    ingest.apply_bare_direction()?;
    ingest.choose_default_objective()?;
    let mut readings: Vec<Reading> = ingest.tables.iter_mut().map(ResultsTable::reading).collect();
    let columns = readings.iter().flat_map(|reading| &reading.columns);
    let features = columns
        .filter(|column| column.role == ColumnRole::Feature)
        .map(|column| name_key(&column.name))
        .collect();
    for table in &ingest.tables {
        table.left_out(&features).into_iter().for_each(|notice| ingest.destination.notice(notice));
    }
    if let ([table], [reading]) = (&ingest.tables[..], &readings[..]) {
        table.without_rivals(reading).into_iter().for_each(|notice| ingest.destination.notice(notice));
    }
    alike::summarise(&ingest.tables, &mut readings)?;
    readings.into_iter().for_each(|reading| ingest.destination.add_reading(reading));
    Ok(())
}

struct Ingest<'a> {
    destination: &'a mut dyn Destination,
    inputs: &'a Inputs,
    /// The tables of the saved reading, if one is given.
    replays: Option<&'a [Replay]>,
    /// The direction that the user gave for no metric in particular.
    bare_direction: Option<Direction>,
    /// By metric, the values of each share so far, in the store and in this ingest.
    shares: HashMap<String, ShareValues>,
    tables: Vec<ResultsTable<'a>>,
}

impl<'a> Ingest<'a> {
    fn add(&mut self, source: &Source, mut rows: Rows) -> Result<()> {
        self.destination.begin_source(&rows.name, rows.unit);
        let header = rows.header.clone();
        let replay = self.replays.map(|replays| saved::matching(replays, &rows)).transpose()?;
        replay.map_or(Ok(()), |replay| replay.saved.state_directions(self.destination))?;
        let background = self.background(source, replay);
        openml::tell_datasets_apart(self.destination, &mut rows, background.inputs)?;
        if let Some(mut table) = ResultsTable::plan(&mut rows, &background)? {
            table.saved.header = header;
            self.adopt_metrics(&mut table, &mut rows)?;
            table.problem_facts.adopt_features(self.destination, &mut rows);
            self.add_runs(&mut table, &mut rows)?;
            self.tables.push(table);
        }
        rows.notices.into_iter().for_each(|notice| self.destination.notice(notice));
        Ok(())
    }

    fn background(&self, source: &Source, replay: Option<&'a Replay>) -> Background<'a> {
        let destination = &*self.destination;
        let names = destination.metric_names();
        let known = |id: u32| {
            let name = names.name(id);
            let is_stated = destination.stated_direction(name).is_some();
            Some((name_key(name), KnownMetric { direction: destination.known_direction(name)?, is_stated }))
        };
        Background {
            bare_direction: self.bare_direction,
            cutoff: destination.default_cutoff(),
            appends: destination.appends(),
            chosen_metric: destination
                .chosen_metric()
                .map(Into::into)
                .or_else(|| replay?.saved.objective.clone()),
            saved: replay.map(|replay| &replay.saved),
            control: destination.control(),
            stored_metric: destination.has_runs().then(|| destination.default_metric().ok()).flatten(),
            metrics: (0..names.id_limit() as u32).filter_map(known).collect(),
            features: destination.feature_names().names_in_use().into_iter().map(name_key).collect(),
            algorithms: self.algorithm_names(),
            is_stored: true,
            ..Background::new(replay.map_or(self.inputs, |replay| &replay.inputs), source)
        }
    }

    fn algorithm_names(&self) -> Vec<String> {
        let names = self.destination.algorithm_names();
        let current = (0..names.id_limit() as u32).map(|id| names.name(id));
        current
            .chain(names.aliases().map(|(alias, _)| alias))
            .filter(|name| !name.is_empty())
            .map(Into::into)
            .collect()
    }

    /// Gives the table's metrics the store's spelling, and the store their directions.
    fn adopt_metrics(&mut self, table: &mut ResultsTable<'_>, rows: &mut Rows) -> Result<()> {
        // The metric that the caller chose may head its column in another spelling.
        if let Some(chosen) =
            self.destination.chosen_metric().filter(|&name| name != RUNTIME).map(str::to_owned)
        {
            self.destination.declare_metric(&chosen);
        }
        let mut names: Vec<String> = table.metrics.kept.iter().map(|metric| metric.name.clone()).collect();
        crate::adopt_spelling(&mut names, self.destination.metric_names(), rows);
        for (position, name) in names.iter().enumerate() {
            table.respell_metric(position, name);
            self.destination.infer_direction_as(name, table.metrics.kept[position].direction);
            let given = table.inputs.unit_of(name, |unit| !unit.is_time());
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
            self.destination
                .stored_scores(metric, TELLING_VALUES)?
                .into_iter()
                .for_each(|score| values.add(score));
            self.shares.insert(metric.into(), values);
        }
        Ok(self.shares[metric].clone())
    }

    fn add_runs(&mut self, table: &mut ResultsTable<'_>, rows: &mut Rows) -> Result<()> {
        let destination = &mut *self.destination;
        table.stream(rows, &destination.control(), &mut |place, run| {
            destination.at(place);
            destination.add_run(run)
        })?;
        for share in &table.tally.shares {
            share.check().map_err(|error| error.in_file(&rows.name))?;
            self.shares.entry(share.metric.clone()).or_default().absorb(&share.own);
        }
        table.configurations.store(destination, &table.tally, rows)?;
        table.problem_facts.store(destination)?;
        if table.plan.tool.is_some() || table.plan.layout != Layout::Long || table.fixed_problem().is_some() {
            rows.notices.insert(0, notice!(Reading, "{}", describe(&[table])).in_file(&rows.name));
        }
        if table.tally.runs > 0 && table.tally.failed_runs == table.tally.runs {
            let notice = notice!(FailedRuns, "every run counts as failed");
            rows.notice(notice.about(Field::Count, table.tally.runs));
        }
        if let count @ 1.. = table.tally.unmeasured_runs {
            let objective = &table.tally.objective;
            let runs = counted(count, "run");
            let notice = notice!(
                Suspicious,
                "{objective:?} is unknown for {runs}; where such a run failed, give it a status"
            );
            rows.notice(notice.about(Field::Count, count));
        }
        Ok(())
    }

    /// A direction that no metric needed is meant for the objective, unless it confirms some metric's own.
    fn apply_bare_direction(&mut self) -> Result<()> {
        let Some(direction) = self.bare_direction else { return Ok(()) };
        let all_metrics = || self.tables.iter().flat_map(|table| &table.metrics.kept);
        let is_taken = self.tables.iter().any(|table| table.metrics.took_bare_direction);
        if is_taken || all_metrics().any(|metric| confirms(&metric.name, direction)) {
            return Ok(());
        }
        let first = self.tables.iter().find_map(|table| Some((table, table.metrics.objective.as_ref()?)));
        let Some((ResultsTable { source, .. }, objective)) = first else { return Ok(()) };
        let mut meant = objective.metric.clone();
        if meant == RUNTIME && direction == Direction::Maximize {
            meant = all_metrics().next().map_or(meant, |first| first.name.clone());
        }
        if self.destination.stated_direction(&meant).is_some() {
            return Ok(());
        }
        self.destination.set_direction(&meant, direction).map_err(|error| error.in_file(source))?;
        for metrics in self.tables.iter_mut().map(|table| &mut table.metrics) {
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
        let own_objectives = self.tables.iter().flat_map(|table| &table.metrics.own_objective);
        if let Some(own) = own_objectives.min_by_key(|metric| *metric == RUNTIME) {
            self.destination.offer_objective(own);
        }
        let objectives = self.tables.iter().flat_map(|table| &table.metrics.objective);
        let Some(best) = objectives.min_by_key(|objective| objective.metric == RUNTIME) else {
            return Ok(());
        };
        let is_open = !self.destination.has_runs() && self.destination.chosen_metric().is_none();
        if is_open && self.destination.default_metric()? != best.metric {
            self.destination.suggest_objective(&best.metric, None);
        }
        Ok(())
    }
}
