//! The keywords that say what counts as best, what of the store is used, and by which method.

use pyo3::prelude::*;
use whichalgo::{Direction, NeighborCount, Objective, Options, Snapshot};

use crate::call::Call;
use crate::keywords::{Builder, Keywords, convert_all};
use crate::messages::misuse;

/// A direction, with its metric unless that is the store's own.
pub struct StatedDirection {
    pub metric: Option<String>,
    pub direction: Direction,
}

pub struct StatedObjective {
    pub metric: Option<String>,
    /// All but the direction.
    pub objective: Objective,
    pub directions: Vec<StatedDirection>,
}

impl StatedObjective {
    pub fn take(keywords: &mut Keywords<'_>) -> PyResult<Self> {
        let metric: Option<String> = keywords.one("metric")?;
        let objective = Objective::new()
            .with(metric.as_deref(), Objective::metric)
            .with(keywords.one("time_weight")?, Objective::time_weight)
            .with(keywords.choice("failure_score")?, Objective::failure_score)
            .with(keywords.choice("test")?, Objective::test)
            .with(keywords.one("level")?, Objective::level)
            .with(keywords.one("tolerance")?, Objective::tolerance)
            .with(keywords.names("relative_to")?, Objective::relative_to);
        let mut directions: Vec<StatedDirection> = Vec::new();
        for &direction in Direction::ALL {
            for named in directed_metrics(keywords, direction.name())? {
                let metric = named.or(metric.clone());
                if directions.iter().any(|other| other.metric == metric && other.direction != direction) {
                    return Err(misuse(
                        "maximize= and minimize= contradict each other; give one, or give each its metric",
                    ));
                }
                directions.push(StatedDirection { metric, direction });
            }
        }
        Ok(Self { metric, objective, directions })
    }

    /// A query judges by one metric, so its direction can name no other.
    pub fn for_query(self) -> PyResult<Objective> {
        let mut objective = self.objective;
        let mut judged = self.metric;
        for StatedDirection { metric, direction } in self.directions {
            if let Some(named) = metric {
                let judged = judged.get_or_insert_with(|| named.clone());
                if *judged != named {
                    let both = format!("{judged:?} and {named:?}");
                    return Err(misuse(format!(
                        "a query judges by one metric, but {both} are named; give one"
                    )));
                }
                objective = objective.metric(&named);
            }
            objective = objective.direction(direction);
        }
        Ok(objective)
    }
}

/// `True` names no metric.
fn directed_metrics(keywords: &mut Keywords<'_>, name: &str) -> PyResult<Vec<Option<String>>> {
    let Some(value) = keywords.take(name)? else { return Ok(Vec::new()) };
    Ok(match value.extract::<bool>() {
        Ok(true) => vec![None],
        Ok(false) => Vec::new(),
        Err(_) => convert_all(name, value)?.into_iter().map(Some).collect(),
    })
}

/// The options of a query, but for what only its snapshot can settle.
pub struct Scope {
    options: Options,
    algorithms: Option<Vec<String>>,
    pub task: Option<String>,
}

impl Scope {
    pub fn take(call: &mut Call<'_>) -> PyResult<Self> {
        let options = Options::new().seed(call.seed).control(call.control()).strict(true);
        let keywords = &mut call.keywords;
        let task = crate::datasets::task(keywords)?;
        let options = options
            .with(task.as_deref(), Options::task)
            .objective(StatedObjective::take(keywords)?.for_query()?)
            .with(keywords.names("families")?, Options::families)
            .with(keywords.choice("scale")?, Options::scaling);
        Ok(Self {
            options: with_conditions(options, keywords)?,
            algorithms: keywords.many("algorithms")?,
            task,
        })
    }

    /// Takes `method=`, `k=`, `meta_rules=` and `trees=`, where the call has not taken them as lists.
    pub fn with_method(mut self, call: &mut Call<'_>) -> PyResult<Self> {
        let keywords = &mut call.keywords;
        self.options = self
            .options
            .with(keywords.choice("method")?, Options::method)
            .with(keywords.choice::<NeighborCount>("k")?, Options::k)
            .with(keywords.choice("meta_rules")?, Options::meta_rules)
            .with(keywords.one("trees")?, Options::trees);
        Ok(self)
    }

    pub fn with_staleness(mut self, call: &mut Call<'_>) -> PyResult<Self> {
        self.options = self.options.allow_stale(call.keywords.flag("allow_stale")?);
        Ok(self)
    }

    /// For a table with a row per algorithm, where no algorithms is an answer and not a mistake.
    pub fn allowing_no_algorithms(mut self) -> Self {
        if self.algorithms.take_if(|names| names.is_empty()).is_some() {
            // No problem has an empty name.
            self.options = self.options.filter_any("problem", [""]);
        }
        self
    }

    /// A name that the store knows stays whole; any other is a list with commas.
    pub fn options(self, snapshot: &Snapshot) -> Options {
        let Some(algorithms) = &self.algorithms else { return self.options };
        let known = snapshot.algorithms();
        let mut names = Vec::new();
        for name in algorithms {
            if known.contains(&name.as_str()) {
                names.push(name.as_str());
            } else {
                names.extend(name.split(','));
            }
        }
        self.options.algorithms(names)
    }
}

fn with_conditions(mut options: Options, keywords: &mut Keywords<'_>) -> PyResult<Options> {
    if keywords.is_mapping("where")? {
        for (key, values) in keywords.entries("where")? {
            options = options.filter_any(&key, convert_all::<String>("where", values)?);
        }
    }
    for condition in keywords.many::<String>("where")?.unwrap_or_default() {
        options = options.filter(&condition);
    }
    Ok(options)
}
