//! A query's scope, resolved against one snapshot: its task, objective, algorithms, features and problems.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::feature::FeatureValue;
use whichalgo_core::message::{Notice, command, message, notice, setting};
use whichalgo_core::objective::Objective;
use whichalgo_core::vector::other_embedder;
use whichalgo_learn::neighbors::Scaling;

use super::cache::{Cached, Key};
use super::filter::Filter;
use super::selection::{
    check_embedders, choose_algorithms, choose_features, keep_offered, never_ran_notice, take_vectors,
};
use super::task::{self, IfUnnamed, TaskFilter};
use super::{ScoredProblem, Snapshot};
use crate::options::Scope;
use crate::queries::Queries;
use crate::store::{Catalog, ProblemRecord, RunLog};
use crate::targets::{
    ColumnIndex, FeatureColumns, Goal, RelativeValues, Standings, Targets, constant_loss,
    follows_current_rules, has_target_unit,
};

pub(crate) struct ResolvedScope {
    /// Equal for scopes that see the same.
    pub key: Arc<str>,
    /// What was asked for, in words. It is the same at any revision, so a saved model can be found by it.
    pub description: String,
    /// The task that it is for, where the query or the store names one.
    pub task: Option<String>,
    /// The objective, with the store's defaults filled in.
    pub goal: Goal,
    pub algorithms: ColumnIndex,
    pub features: FeatureColumns,
    pub scaling: Scaling,
    /// Whether the query sets an objective or names algorithms.
    pub sets_what_is_best: bool,
    /// Whether the query offers fewer features than a saved model of its scope has.
    pub lacks_features: bool,
    pub notices: Vec<Notice>,
    /// Whether its models leave out the problems that `ProblemSet::held_out_rows` gives.
    pub holds_some_out: bool,
    /// Whether the index in the store holds just these problems, features and scaling.
    pub fits_stored_index: bool,
    /// For each feature that is no vector, its position among those that the query offers.
    offered_at: Vec<usize>,
    /// The same for each vector.
    vectors_offered_at: Vec<usize>,
    left_out_vectors: Vec<String>,
    default_algorithm: Option<usize>,
    task_filter: Option<TaskFilter>,
    filter: Filter,
    uses_stored_standings: bool,
}

impl std::fmt::Debug for ResolvedScope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.description)
    }
}

impl Cached for ResolvedScope {
    fn bytes(&self) -> usize {
        self.key.len() + self.algorithms.bytes() + self.features.bytes()
    }
}

pub(super) fn resolve(
    snapshot: &Snapshot,
    scope: &Scope,
    offered: Option<&[String]>,
    if_unnamed: IfUnnamed,
) -> Result<Arc<ResolvedScope>> {
    let cache = &snapshot.cache.values;
    // Making the key copies every feature's name, which a repeated query should not pay for.
    let is_this = |key: &Key| {
        matches!(key, Key::Scope { scope: own, offered: names, if_unnamed: rule }
            if **own == *scope && names.as_deref() == offered && *rule == if_unnamed)
    };
    if let Some(found) = cache.find(is_this) {
        return Ok(found);
    }
    let key = Key::Scope { scope: scope.clone().into(), offered: offered.map(Into::into), if_unnamed };
    cache.get_or_make(key, || ResolvedScope::new(snapshot, scope, offered, if_unnamed))
}

impl ResolvedScope {
    fn new(
        snapshot: &Snapshot,
        scope: &Scope,
        offered: Option<&[String]>,
        if_unnamed: IfUnnamed,
    ) -> Result<Self> {
        if let Some(name) = scope.empty_selection {
            bail!(message![
                setting(name),
                " is an empty list, which selects nothing; name some, or leave it out"
            ]);
        }
        let catalog = snapshot.catalog();
        let task = task::choose(snapshot, scope, if_unnamed)?;
        let mut objective = scope.objective.clone();
        let mut algorithms = choose_algorithms(catalog, &scope.algorithms)?;
        let mut features = choose_features(catalog, &scope.families)?;
        let mut notices = task.notices;
        if let Some(filter) = &task.filter {
            objective.metric = objective.metric.or_else(|| filter.default_metric.clone());
            let (of_task, others) = algorithms.iter().partition(|id| filter.contents.algorithms.contains(id));
            algorithms = of_task;
            notices.extend(never_ran_notice(catalog, scope, others));
            features.retain(|id| filter.contents.features.contains(id));
        }
        let goal = Goal { is_cost: scope.is_of_cost, ..Goal::new(&objective, catalog)? };

        let left_out_vectors =
            if scope.leaves_out_vectors { take_vectors(catalog, &mut features) } else { Vec::new() };
        if !left_out_vectors.is_empty() {
            notices.push(notice!(LeftOut, "vectors play no part here: {}", list_names(&left_out_vectors)));
        }
        let features_in_scope = features.len();
        let positions = match offered {
            Some(offered) => keep_offered(catalog, &mut features, offered, &mut notices),
            None => Vec::new(),
        };
        let (mut offered_at, mut vectors_offered_at) = (Vec::new(), Vec::new());
        for (id, position) in features.iter().zip(positions) {
            if catalog.vectors.contains_key(id) { &mut vectors_offered_at } else { &mut offered_at }
                .push(position);
        }
        let feature_columns = FeatureColumns::new(catalog, features.clone());
        check_embedders(&feature_columns, &scope.embedders)?;
        let has_all_algorithms = scope.algorithms.is_empty() || algorithms == catalog.active_algorithms();
        let sees_all_runs = scope.filters.is_empty() && has_all_algorithms;
        let mut description = describe(&goal, scope);
        let mut key = format!("{goal} {algorithms:?} {features:?} {:?} {}", scope.filters, scope.scaling);
        if let Some(name) = &task.name
            && task.filter.is_some()
        {
            description += &format!(", task {name:?}");
            key += &format!(" {name:?}");
        }
        if scope.holds_some_out {
            description += ", with a fifth held out";
            key += " held out";
        }
        let columns = ColumnIndex::new(&catalog.algorithms, algorithms);
        let mut defaults = goal.relative_to.iter().flatten();
        let default_algorithm = defaults.find_map(|name| columns.column(catalog.algorithms.id(name)?));
        let stored_goal =
            Goal::new(&Objective::new(), catalog).ok().filter(|_| follows_current_rules(catalog));
        let filter = Filter::parse(&scope.filters, snapshot)?;
        notices.extend(filter.notice_of_borrowed_runs());
        Ok(Self {
            key: key.into(),
            description,
            task: task.name,
            holds_some_out: scope.holds_some_out,
            lacks_features: features.len() < features_in_scope,
            fits_stored_index: sees_all_runs
                && task.filter.is_none()
                // The stored index knows which problems are ranked under the default metric alone.
                && stored_goal.as_ref().is_some_and(|stored| stored.metric == goal.metric)
                && catalog.index_revision.is_some()
                && scope.scaling == Scaling::MinMax
                && features == catalog.features.in_use(),
            uses_stored_standings: sees_all_runs && stored_goal.is_some_and(|stored| stored == goal),
            task_filter: task.filter,
            filter,
            goal,
            algorithms: columns,
            default_algorithm,
            features: feature_columns,
            scaling: scope.scaling,
            sets_what_is_best: scope.objective != Objective::new() || !scope.algorithms.is_empty(),
            offered_at,
            vectors_offered_at,
            left_out_vectors,
            notices,
        })
    }

    /// Refuses a scope that no advice can come from.
    pub fn require_choice(&self, catalog: &Catalog) -> Result<()> {
        require_problems(catalog)?;
        let add_results = || command("ingest").with("results");
        match (self.algorithms.names.as_slice(), &self.task) {
            ([], Some(task)) if self.task_filter.is_some() => {
                bail!([Task: task], message!["no algorithm has results on the task {task:?}; add some with ", add_results()])
            }
            ([], _) if catalog.retired.is_empty() => {
                bail!(message!["the store has no results yet; add them with ", add_results()])
            }
            ([], _) => {
                bail!(message![
                    "every algorithm is retired; bring one back with ",
                    command("retire").with("undo")
                ])
            }
            ([only], _) => bail!(
                [Algorithm: only],
                "there is only one algorithm, {only:?}, to choose from; advice needs at least two"
            ),
            _ => Ok(()),
        }
    }

    /// The same for `what` compares the stored results, and gives no advice.
    #[cfg(feature = "report")]
    pub fn require_rivals(&self, catalog: &Catalog, what: &str) -> Result<()> {
        let [only] = self.algorithms.names.as_slice() else { return self.require_choice(catalog) };
        bail!(
            [Algorithm: only],
            "there is only one algorithm, {only:?}, and {what} needs two; choose another too, or add its results"
        )
    }

    pub fn require_features(&self, catalog: &Catalog) -> Result<()> {
        require_problems(catalog)?;
        if self.features.len() > 0 {
            return Ok(());
        }
        let mut stored = catalog.features.in_use();
        if let Some(filter) = &self.task_filter {
            stored.retain(|id| filter.contents.features.contains(id));
        }
        if stored.is_empty() {
            bail!(message![
                "the store has no features; add them with ",
                command("ingest").with("features"),
                ", or use ",
                setting("method").to("baseline"),
                "; ",
                command("next"),
                " needs none, also among candidates"
            ]);
        }
        let names = list_names(stored.into_iter().map(|id| catalog.features.name(id)));
        bail!("the query shares no feature with the store; give it some of {names}")
    }

    /// Refuses a scope that has no features once its vectors are left out. `subject` cannot use those.
    pub fn require_more_than_vectors(&self, subject: &str) -> Result<()> {
        if self.features.len() == 0 && !self.left_out_vectors.is_empty() {
            let names = list_names(&self.left_out_vectors);
            bail!(message![
                "{subject} can ask only about numbers and categories, and the store has only vectors ({names}); add some with ",
                command("ingest").with("features")
            ]);
        }
        Ok(())
    }

    /// What a learner is given for a query's features that are no vectors. `offered` gives the query's value
    /// at a position of its own. It allocates nothing, and refuses a value of the wrong type.
    pub fn codes<'a>(
        &self,
        offered: impl Fn(usize) -> FeatureValue<'a>,
    ) -> impl Iterator<Item = Result<f64>> {
        self.offered_at
            .iter()
            .enumerate()
            .map(move |(column, &position)| self.features.code(column, offered(position)))
    }

    /// The position of one of the scope's features among those that the query offers.
    #[inline]
    pub fn offered_at(&self, column: usize) -> usize {
        self.offered_at[column]
    }

    /// The [`codes`](Self::codes), and then the coordinates of the vectors.
    pub fn all_codes<'a>(&self, offered: impl Fn(usize) -> FeatureValue<'a>) -> Result<Vec<f64>> {
        let mut codes: Vec<f64> = self.codes(&offered).collect::<Result<_>>()?;
        for (vector, &position) in self.features.vectors.iter().zip(&self.vectors_offered_at) {
            vector.encode(offered(position), &mut codes)?;
        }
        Ok(codes)
    }

    /// The codes for one of some queries.
    pub fn encode(&self, queries: &Queries, row: usize) -> Result<Vec<f64>> {
        for (vector, position) in self.features.vectors.iter().zip(&self.vectors_offered_at) {
            if let (Some(stored), Some(given)) = (&vector.embedder, queries.embedders.get(position))
                && stored != given
            {
                return Err(other_embedder(&vector.name, stored, given));
            }
        }
        let codes = self.all_codes(|position| queries.value(row, position));
        let mut codes = codes.map_err(|error| error.on_problem(&queries.problems[row]))?;
        for (column, &position) in self.offered_at.iter().enumerate() {
            if let Some(name) = queries.name(row, position, self.features.categories[column].as_deref()) {
                codes[column] = self.features.code(column, name)?;
            }
        }
        Ok(codes)
    }

    /// Whether the store has problems of another task.
    pub fn excludes_tasks(&self) -> bool {
        self.task_filter.is_some()
    }

    /// The scope that this was resolved from, with its task, which another metric could otherwise change.
    pub fn with_task(&self, asked: &Scope) -> Scope {
        let task = self.task.clone().filter(|_| self.excludes_tasks()).or_else(|| asked.task.clone());
        Scope { task, ..asked.clone() }
    }

    /// How many problems have its task, whatever the filter.
    pub fn task_problem_count(&self, snapshot: &Snapshot) -> usize {
        self.task_filter.as_ref().map_or(snapshot.problem_count(), |filter| filter.contents.problems)
    }

    /// What the filter could only infer.
    #[cfg(feature = "tables")]
    pub fn filter_notice(&self) -> Option<Notice> {
        self.filter.notice_of_borrowed_runs()
    }

    /// Whether the store's counts alone show that every algorithm ran on every problem.
    pub fn is_complete(&self, catalog: &Catalog) -> bool {
        let ran_on_all = |&id: &u32| catalog.algorithms.uses(id) == catalog.problem_count;
        self.filter.is_empty() && self.algorithms.ids.iter().all(ran_on_all)
    }

    pub fn has_filter(&self) -> bool {
        self.excludes_tasks() || !self.filter.is_empty()
    }

    pub fn is_of_task(&self, record: &ProblemRecord) -> bool {
        self.task_filter.as_ref().is_none_or(|filter| filter.admits(&record.facts()))
    }

    pub fn admits(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<bool> {
        Ok(self.is_of_task(record) && (self.filter.is_empty() || self.runs(snapshot, id, record)?.is_some()))
    }

    /// A problem's runs that pass the filter, or nothing where the problem is out of scope.
    pub fn runs(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<Option<RunLog>> {
        if !self.is_of_task(record) {
            return Ok(None);
        }
        let runs = record.runs(snapshot.tables(), id)?;
        if self.filter.is_empty() {
            return Ok(Some(runs));
        }
        // A filter on tags asks which ingests described the problem, and those may be sealed.
        if record.sealed.fact_segments > 0 {
            let whole = record.clone().with_all_layers(snapshot.tables(), id)?;
            return Ok(self.filter.apply(&whole, &record.facts(), runs));
        }
        Ok(self.filter.apply(record, &record.facts(), runs))
    }

    /// The end of what [`runs`](Self::runs) gives. `is_enough` is shown ever older parts, until it says so.
    pub fn latest_runs(
        &self,
        snapshot: &Snapshot,
        id: u32,
        record: &ProblemRecord,
        mut is_enough: impl FnMut(&RunLog) -> bool,
    ) -> Result<Option<RunLog>> {
        let facts = record.facts();
        if !self.is_of_task(record) || self.filter.excludes(record, &facts) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for part in record.runs_from_end(snapshot.tables(), id) {
            let part = part?;
            if !self.filter.decides_on(&part) {
                return self.runs(snapshot, id, record);
            }
            let kept = self.filter.apply(record, &facts, part).unwrap_or_default();
            let is_last = is_enough(&kept);
            parts.push(kept);
            if is_last {
                break;
            }
        }
        let mut log = RunLog::default();
        parts.iter().rev().for_each(|part| log.append(part));
        Ok(Some(log))
    }

    /// A problem's values, ranks and labels, or nothing where it is out of scope.
    pub fn score(
        &self,
        snapshot: &Snapshot,
        id: u32,
        record: &ProblemRecord,
    ) -> Result<Option<ScoredProblem>> {
        let Some(derived) = self.derive(snapshot, id, record)? else { return Ok(None) };
        let targets = Targets::new(&derived, &record.facts(), &self.goal, &self.algorithms);
        let stretched_ranks = targets.stretched_ranks(self.algorithms.len());
        let is_relative = self.goal.is_relative() && !derived.standings.is_empty();
        let relative =
            is_relative.then(|| self.relative_values(snapshot, id, record, &targets)).transpose()?;
        Ok(Some(ScoredProblem { name: record.name.clone(), targets, stretched_ranks, derived, relative }))
    }

    /// The column of the algorithm that gains are measured against.
    pub fn default_algorithm(&self) -> Option<usize> {
        self.default_algorithm
    }

    fn relative_values(
        &self,
        snapshot: &Snapshot,
        id: u32,
        record: &ProblemRecord,
        targets: &Targets,
    ) -> Result<RelativeValues> {
        let relative = RelativeValues::new(targets.values.as_row(), self.default_algorithm, &self.goal);
        let mut relative = relative.map_err(|error| error.on_problem(&record.name))?;
        if has_target_unit(&self.goal.name) {
            let runs = self.runs(snapshot, id, record)?.unwrap_or_default();
            relative.loss_unit = constant_loss(&runs, &self.goal, snapshot.catalog());
            relative.reference_loss /= relative.loss_unit;
        }
        Ok(relative)
    }

    fn derive(&self, snapshot: &Snapshot, id: u32, record: &ProblemRecord) -> Result<Option<Standings>> {
        if self.uses_stored_standings
            && record.has_runs
            && self.is_of_task(record)
            && let Some(stored) = snapshot.tables().targets(id)?
        {
            return Ok(Some(stored));
        }
        let Some(runs) = self.runs(snapshot, id, record)? else { return Ok(None) };
        let derived = Standings::from_runs(&runs, &self.goal, &self.algorithms);
        derived.map(Some).map_err(|error| error.on_problem(&record.name))
    }
}

fn require_problems(catalog: &Catalog) -> Result<()> {
    if catalog.problem_count == 0 {
        bail!(message!["the store is empty; add results with ", command("ingest"), " first"]);
    }
    Ok(())
}

/// The request in words. Saved models are found by it, so it is part of the file format.
fn describe(goal: &Goal, scope: &Scope) -> String {
    let mut request = goal.to_string();
    for (name, values) in
        [("algorithms", &scope.algorithms), ("families", &scope.families), ("where", &scope.filters)]
    {
        if !values.is_empty() {
            request += &format!(", {name} {values:?}");
        }
    }
    request + &format!(", scale {}", scope.scaling)
}
