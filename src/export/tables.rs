//! The tables that can be exported, and how each is read.

use std::sync::Arc;

use whichalgo_core::choice::choice;
use whichalgo_core::error::Result;
use whichalgo_core::objective::Objective;
use whichalgo_tables::table::Columns;

use super::history::HistoryColumns;
use super::output::{Export, Part, Stream};
use super::{catalog, outcomes, problems};
use crate::changes::{Series, series_of};
use crate::options::{Options, no_effect};
use crate::snapshot::{ResolvedScope, ScoredProblem, Snapshot};
use crate::store::{ProblemRecord, RunLog, StoredProblem};

choice! {
    /// A table of a store. `schema/arrow.txt` lists their columns.
    StoreTable, "table" {
        /// Groups, folds, files, tags and tasks.
        Problems = "problems",
        /// One column per feature.
        Features = "features",
        /// Every run, with the ingest that brought it.
        Runs = "runs",
        /// One column per algorithm, as queries see them.
        Labels = "labels",
        /// One column per algorithm, as queries see them.
        Ranks = "ranks",
        /// How often the predictions of two algorithms differ.
        Disagreement = "disagreement",
        /// Each algorithm's value, rank and test on each problem.
        Summary = "summary",
        /// What came when and from where, oldest first.
        Ingests = "ingests",
        /// Each algorithm, with its aliases and whether it is retired.
        Algorithms = "algorithms",
        /// Each algorithm's family, and one typed column per parameter.
        Parameters = "parameters",
        /// Each feature step, with the steps that it requires and the features that it gives.
        Steps = "steps",
        /// The cost and the status of each feature step on each problem.
        StepCosts = "step-costs",
        /// Each result as a series: its value in every ingest that measured it, replaced or not.
        History = "history",
    }
}

pub(crate) fn table<'a>(
    snapshot: &'a Snapshot,
    table: StoreTable,
    options: &'a Options,
) -> Result<Export<'a>> {
    refuse_unused(table, options)?;
    let scope = snapshot.resolve_all_tasks(&options.scope)?;
    let goal = scope.goal.clone();
    let filter_notice = scope.filter_notice();
    let stream = Exporter { snapshot, options, scope }.stream(table)?;
    Ok(Export { stream, goal, filter_notice })
}

fn refuse_unused(table: StoreTable, options: &Options) -> Result<()> {
    use StoreTable::*;
    let is_derived = matches!(table, Labels | Ranks | Summary);
    let subject = format_args!("the table {table}");
    let mut objective = options.scope.objective.clone();
    if table == History {
        objective.metric = None;
    }
    if !is_derived && objective != Objective::new() {
        let name =
            objective.settings().keys().next().map_or("maximize".into(), |name| name.replace('-', "_"));
        return Err(no_effect(&name, subject));
    }
    let mut unused = vec!["scale"];
    if !is_derived && !matches!(table, Runs | History | Disagreement | Algorithms | Parameters) {
        unused.push("algorithms");
    }
    if table != Features {
        unused.push("families");
    }
    if matches!(table, Ingests | Algorithms | Parameters | Steps) {
        unused.extend(["where", "task"]);
    }
    options.refuse(&unused, subject)
}

#[derive(Clone)]
struct Exporter<'a> {
    snapshot: &'a Snapshot,
    options: &'a Options,
    scope: Arc<ResolvedScope>,
}

impl<'a> Exporter<'a> {
    fn stream(self, table: StoreTable) -> Result<Stream<'a>> {
        let tables = self.snapshot.tables();
        let names = self.snapshot.catalog();
        let own = self.clone();
        let is_wanted = move |algorithm| own.wants_algorithm(algorithm);
        match table {
            StoreTable::Problems => self.of_records(move |records, _| problems::problems(records, names)),
            StoreTable::Features => {
                self.of_records(|records, scope| problems::features(records, &scope.features))
            }
            StoreTable::Disagreement => {
                self.of_records(move |records, _| problems::disagreements(records, names, &is_wanted))
            }
            StoreTable::StepCosts => self.of_records(move |records, _| problems::step_costs(records, names)),
            StoreTable::Runs => self.runs(),
            StoreTable::History => self.history(),
            StoreTable::Labels => self.of_outcomes(outcomes::labels),
            StoreTable::Ranks => self.of_outcomes(outcomes::ranks),
            StoreTable::Summary => self.of_outcomes(outcomes::summary),
            StoreTable::Ingests => Ok(Stream::whole(catalog::ingests(&tables.ingests()?))),
            StoreTable::Algorithms => Ok(Stream::whole(catalog::algorithms(names, is_wanted))),
            StoreTable::Parameters => catalog::parameters(tables, names, is_wanted),
            StoreTable::Steps => Ok(Stream::whole(catalog::steps(names))),
        }
    }

    /// Retired algorithms keep their data, so only a list of algorithms leaves any out.
    fn wants_algorithm(&self, id: u32) -> bool {
        self.options.scope.algorithms.is_empty() || self.scope.algorithms.column(id).is_some()
    }

    fn of_records(
        self,
        build: impl Fn(&[ProblemRecord], &ResolvedScope) -> Columns + 'a,
    ) -> Result<Stream<'a>> {
        let Self { snapshot, options, scope } = self;
        let filter = scope.clone();
        let read = move |id, record| Ok(filter.admits(snapshot, id, &record)?.then_some(record));
        Stream::of_problems(snapshot, &options.control, read, move |records| build(records, &scope))
    }

    fn runs(self) -> Result<Stream<'a>> {
        let Self { snapshot, options, .. } = self;
        let names = snapshot.catalog();
        let read = move |id, record: ProblemRecord| {
            let Some(runs) = self.scope.runs(snapshot, id, &record)? else { return Ok(None) };
            let versions = &self.scope.goal.versions;
            let runs = problems::in_export_order(&runs, names, versions, |algorithm| {
                self.wants_algorithm(algorithm)
            });
            Ok(Some(StoredProblem { record, runs }))
        };
        let known_score =
            |log: &RunLog, row, metric| Some(log.score(row, metric)).filter(|score| !score.is_nan());
        let build = move |stored: &[StoredProblem]| problems::runs(stored, names, "", known_score);
        Stream::of_problems(snapshot, &options.control, read, build)
    }

    fn history(self) -> Result<Stream<'a>> {
        let Self { snapshot, options, scope } = self;
        let columns = HistoryColumns::new(snapshot)?;
        let reader = scope.clone();
        let read = move |id, record: ProblemRecord| {
            Ok(reader.runs(snapshot, id, &record)?.map(|runs| series_of(id, &record, &runs, &reader)))
        };
        let build = move |problems: &[Vec<Series>]| columns.of(problems, snapshot, &scope);
        Ok(Stream::of_batches(snapshot.batches_with_history(&options.control, read)?, build))
    }

    fn of_outcomes(self, build: fn(&[ScoredProblem], &ResolvedScope) -> Columns) -> Result<Stream<'a>> {
        let Self { snapshot, options, scope } = self;
        let scorer = scope.clone();
        let read = move |id, record| scorer.score(snapshot, id, &record);
        Stream::of_problems(snapshot, &options.control, read, move |problems: &[ScoredProblem]| {
            let mut part = Part::from(build(problems, &scope));
            problems.iter().for_each(|problem| part.caveats.note(&problem.targets));
            part
        })
    }
}
