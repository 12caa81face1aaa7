//! Which settings each command has, and how what a user gave reaches the library.

use std::collections::BTreeMap;

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::facts::Direction;
use whichalgo_core::message::{message, setting};
use whichalgo_core::objective::Objective;
use whichalgo_core::settings::{Arity, Setting, Settings, ValueType};

use crate::{
    AutotunerOptions, ChangeOptions, CheckOptions, CompileOptions, DatasetOptions, Experiment,
    FrontierOptions, Inputs, NeighborOptions, Options, PortfolioOptions, ReadOptions, Removal, RuleOptions,
    ScheduleOptions, SelectorOptions, StudyOptions, Task, Trials, WriteOptions,
};

/// The settings of a command, which the command line makes flags of and Python keywords. Files and tables to read
/// are each front end's own.
pub fn offered(command: &str) -> Vec<Setting> {
    const FEATURES: &[&str] = &["families", "scale"];
    const METHOD: &[&str] = &["method", "k", "meta_rules", "trees", "families", "scale"];
    const PRICES: &[&str] = &["cost", "price", "unit_price"];
    const DIAL: &[&str] = &["cost_weight", "max_cost"];
    let options = |names: &[&[&str]]| reading::<Options>(&names.concat());
    let files = settings_of::<ReadOptions>;
    let datasets = settings_of::<DatasetOptions>;
    // The `task` of a query is that of its scope, and that of an ingest belongs to all its inputs.
    let sources = || {
        [only::<DatasetOptions>(&["target", "no_target", "classification", "regression", "drop"]), files()]
            .concat()
    };
    let parts = match command {
        "recommend" | "rank" => {
            vec![options(&[METHOD, PRICES, DIAL, &["embedder", "allow_stale", "show_parameters"]]), sources()]
        }
        "neighbors" => vec![reading::<NeighborOptions>(&[FEATURES, &["embedder"]].concat()), sources()],
        "next" => {
            vec![settings_of::<Trials>(), options(&[&["families", "embedder", "show_parameters"]]), sources()]
        }
        "autotuner" => vec![settings_of::<AutotunerOptions>()],
        "selector" => {
            vec![
                settings_of::<SelectorOptions>(),
                options(&[METHOD, PRICES, DIAL, &["embedder", "allow_stale"]]),
            ]
        }
        "compile" => vec![reading::<CompileOptions>(&["families"])],
        "schedule" => vec![settings_of::<ScheduleOptions>(), options(&[&["families"]]), files()],
        "scheduler" => vec![settings_of::<ScheduleOptions>(), options(&[&["families"]])],
        "portfolio" => vec![reading::<PortfolioOptions>(&[])],
        "changes" => vec![by_metric_alone(reading::<ChangeOptions>(&[]))],
        "leaderboard" => vec![comparing::<crate::LeaderboardOptions>(&["tolerance"])],
        "crossovers" => vec![comparing::<crate::CrossoverOptions>(&["level", "relative_to"])],
        "evaluate" | "compare" => vec![settings_of::<Experiment>(), options(&[FEATURES, &["trees"]])],
        "frontier" => {
            vec![reading::<FrontierOptions>(&[FEATURES, PRICES, &["method", "k", "trees"]].concat())]
        }
        "rules" => vec![reading::<RuleOptions>(&["families"])],
        "report" => vec![options(&[METHOD, PRICES, &["embedder"]]), sources()],
        "study" => vec![reading::<StudyOptions>(FEATURES)],
        "fit" => vec![options(&[METHOD, PRICES])],
        "export" => vec![options(&[&["families"]])],
        "ingest" => vec![
            settings_of::<Inputs>(),
            settings_of::<WriteOptions>(),
            settings_of::<Objective>(),
            sources(),
        ],
        "features" | "datasetoids" => vec![only::<Inputs>(&["skip_bad_files"]), datasets(), files()],
        "load" => vec![only::<DatasetOptions>(&["task", "drop"]), files()],
        "merge" => vec![only::<WriteOptions>(&["on_conflict", "tag", "dry_run"])],
        "remove" => vec![settings_of::<Removal>(), only::<WriteOptions>(&["dry_run"])],
        "check" => vec![settings_of::<CheckOptions>()],
        _ => Vec::new(),
    };
    parts.concat()
}

/// The settings of a type that includes [`Options`], with only the named ones of those that `Options` declares.
fn reading<S: Settings>(of_options: &[&str]) -> Vec<Setting> {
    let mut settings = settings_of::<S>();
    settings.retain(|setting| setting.owner != "Options" || of_options.contains(&setting.name));
    settings
}

/// Without the parts of an objective that weigh, test or stand in for its metric.
fn by_metric_alone(mut settings: Vec<Setting>) -> Vec<Setting> {
    settings.retain(|setting| {
        setting.owner != "Objective" || matches!(setting.name, "metric" | "maximize" | "minimize")
    });
    settings
}

/// The settings of a command that compares stored results as they are, without those that it has no use for.
fn comparing<S: Settings>(unused: &[&str]) -> Vec<Setting> {
    let mut settings = reading::<S>(&[]);
    settings.retain(|setting| {
        !unused.contains(&setting.name) && !matches!(setting.name, "test" | "time_objective")
    });
    settings
}

fn only<S: Settings>(names: &[&str]) -> Vec<Setting> {
    let mut settings = settings_of::<S>();
    settings.retain(|setting| names.contains(&setting.name));
    settings
}

/// A type's settings as users give them: the seed belongs to every command, a direction is `maximize` or `minimize`,
/// and each task of a dataset is also a flag.
pub fn settings_of<S: Settings>() -> Vec<Setting> {
    let mut settings = Vec::new();
    for setting in S::declared() {
        match setting.name {
            "seed" => {}
            "direction" => {
                settings.extend(Direction::ALL.iter().map(|&way| direction_setting(way, &setting)))
            }
            "task" if setting.owner == "DatasetOptions" => {
                settings.push(setting.clone());
                settings.extend(Task::ALL.iter().map(|&task| task_setting(task, &setting)));
            }
            _ => settings.push(setting),
        }
    }
    settings
}

fn direction_setting(direction: Direction, declared: &Setting) -> Setting {
    let better = if direction == Direction::Maximize { "Higher" } else { "Lower" };
    Setting {
        name: direction.name(),
        help: format!("{better} is better; given a name, for that metric."),
        placeholder: "NAME",
        arity: Arity::Repeated,
        value: ValueType::FlagOrText,
        check: |_| Ok(()),
        ..declared.clone()
    }
}

fn task_setting(task: Task, declared: &Setting) -> Setting {
    Setting {
        name: task.name(),
        help: format!("The same as the task {task}."),
        value: ValueType::Flag,
        check: |_| Ok(()),
        ..declared.clone()
    }
}

/// The words that a user gave, by the name of the setting. A flag that may take a text has the empty one.
#[derive(Clone, Debug, Default)]
pub struct Given(pub BTreeMap<&'static str, Vec<String>>);

#[derive(PartialEq)]
struct StatedDirection<'a> {
    /// Nothing for the store's default.
    metric: Option<&'a str>,
    direction: Direction,
}

impl Given {
    /// Calls the setter of everything given. A query judges by one metric, so it takes one direction.
    pub fn apply<S: Settings>(&self, settings: S) -> Result<S> {
        let mut settings = self.apply_all_but_directions(settings)?;
        let directions = self.directions()?;
        let Some(stated) = directions.first() else { return Ok(settings) };
        if directions.len() > 1 || self.metric().is_some_and(|metric| Some(metric) != stated.metric) {
            let [maximize, minimize] = ["maximize", "minimize"].map(setting);
            let message = message![
                "a query judges by one metric; give ",
                maximize,
                " or ",
                minimize,
                " once, for that metric"
            ];
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if let Some(metric) = stated.metric {
            settings = settings.set("metric", &[metric.into()])?;
        }
        settings.set("direction", &[stated.direction.name().into()])
    }

    /// Makes the given objective the store's default. An ingest may state the direction of each of its metrics.
    pub fn add_objective(&self, mut inputs: Inputs) -> Result<Inputs> {
        let mut objective = self.apply_all_but_directions(Objective::new())?;
        let directions = self.directions()?;
        if inputs.is_empty() && directions.is_empty() && objective == Objective::new() {
            let [results, features, problems] = ["results", "features", "problems"].map(setting);
            let message = message![
                "there is nothing to ingest; give ",
                results,
                ", ",
                features,
                ", ",
                problems,
                " or another input"
            ];
            return Err(Error::new(ErrorKind::Usage, message));
        }
        for StatedDirection { metric, direction } in directions {
            match metric {
                Some(metric) => inputs = inputs.direction(metric, direction),
                None => objective = objective.direction(direction),
            }
        }
        Ok(inputs.objective(objective))
    }

    /// The task that is given, by name or as a flag.
    pub fn task(&self) -> Result<Option<&str>> {
        let mut task = self.word("task");
        for flag in Task::ALL.iter().map(|task| task.name()).filter(|flag| self.is_on(flag)) {
            if task.replace(flag).is_some_and(|other| other != flag) {
                let message = message![setting(flag), " contradicts the other task that is given; give one"];
                return Err(Error::new(ErrorKind::Usage, message));
            }
        }
        Ok(task)
    }

    /// How datasets are read. A task may have any name, of which only two say how to read a target.
    pub fn dataset_options(&self) -> Result<DatasetOptions> {
        let task = self.task()?.filter(|task| task.parse::<Task>().is_ok());
        if self.is_on("no_target") && (task.is_some() || self.word("target").is_some()) {
            let message = message![setting("no_target"), " contradicts a target or a task; give one of them"];
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let mut others = self.clone();
        others.0.remove("task");
        let options = others.apply(DatasetOptions::new())?;
        options.set("task", &Vec::from_iter(task.map(String::from)))
    }

    /// The settings of a write. A tag takes one value.
    pub fn write_options(&self, options: WriteOptions) -> Result<WriteOptions> {
        let mut tags = BTreeMap::new();
        for (key, value) in self.0.get("tag").into_iter().flatten().filter_map(|tag| tag.split_once('=')) {
            if tags.insert(key, value).is_some_and(|other| other != value) {
                let message =
                    message!["the tag {key:?} is given two values; give ", setting("tag"), " once for it"];
                return Err(Error::new(ErrorKind::Usage, message));
            }
        }
        self.apply(options)
    }

    fn is_on(&self, flag: &str) -> bool {
        self.word(flag) == Some("true")
    }

    /// The last word given for a setting.
    pub fn word(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.last().map(String::as_str)
    }

    fn metric(&self) -> Option<&str> {
        self.word("metric")
    }

    /// No type declares `maximize` or `minimize`, so they pass without effect.
    fn apply_all_but_directions<S: Settings>(&self, settings: S) -> Result<S> {
        self.0.iter().try_fold(settings, |settings, (name, words)| settings.set(name, words))
    }

    fn directions(&self) -> Result<Vec<StatedDirection<'_>>> {
        let mut directions: Vec<StatedDirection<'_>> = Vec::new();
        for &direction in Direction::ALL {
            for name in self.0.get(direction.name()).into_iter().flatten() {
                let metric = if name.is_empty() { self.metric() } else { Some(name.as_str()) };
                match directions.iter().find(|other| other.metric == metric) {
                    None => directions.push(StatedDirection { metric, direction }),
                    Some(other) if other.direction == direction => {}
                    Some(_) => return Err(contradiction()),
                }
            }
        }
        Ok(directions)
    }
}

fn contradiction() -> Error {
    let [maximize, minimize] = ["maximize", "minimize"].map(setting);
    let message =
        message![maximize, " and ", minimize, " contradict each other; give one, or give each its metric"];
    Error::new(ErrorKind::Usage, message)
}
