//! Flags that several commands share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use whichalgo::{
    Direction, FailureScore, LabelTest, MetaRules, Method, NeighborCount, Notice, NoticeKind, Objective,
    Options, Scaling,
};

use super::session::{Session, usage};

/// Parses one of a choice's names, and lists them in the help.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let chosen =
        move |text: String| all.iter().copied().find(|&choice| name(choice) == text).ok_or("no such choice");
    PossibleValuesParser::new(all.iter().map(|&choice| name(choice))).try_map(chosen)
}

#[derive(Args)]
#[command(next_help_heading = "What counts as best")]
pub(super) struct ObjectiveFlags {
    /// The metric to judge by, or runtime [default: the store's]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<String>,
    /// Higher is better; with =NAME, for that metric
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    maximize: Vec<String>,
    /// Lower is better; with =NAME, for that metric
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    minimize: Vec<String>,
    /// The share of the score that is worth a tenfold speed-up, such as 0.1
    #[arg(long, value_name = "ALPHA", allow_negative_numbers = true)]
    time_weight: Option<f64>,
    /// What a failed run counts as: a number, par10 or worst
    #[arg(long, value_name = "SCORE", allow_negative_numbers = true)]
    failure_score: Option<FailureScore>,
    /// The test that decides which algorithms are tied for best
    #[arg(long, value_parser = one_of(LabelTest::ALL, LabelTest::name))]
    test: Option<LabelTest>,
    /// The test's level of significance [default: 0.05]
    #[arg(long, value_name = "P")]
    level: Option<f64>,
    /// Where no test is possible, the share within which an algorithm ties with the best [default: 0.01]
    #[arg(long, value_name = "SHARE")]
    tolerance: Option<f64>,
    /// Compare by the ratio of each loss to this default algorithm's, one for each task; or none
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    relative_to: Option<Vec<String>>,
}

/// Applies a setter if its flag was given.
pub(super) fn set_if_given<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

impl ObjectiveFlags {
    /// Each direction given, with the metric that it names, if any.
    pub fn directions(&self) -> whichalgo::Result<Vec<(Option<&str>, Direction)>> {
        if self.maximize.iter().any(|name| self.minimize.contains(name)) {
            return Err(usage(
                "--maximize and --minimize contradict each other; give one, or name each one's metric with =",
            ));
        }
        let mut directions = Vec::new();
        for (names, direction) in
            [(&self.maximize, Direction::Maximize), (&self.minimize, Direction::Minimize)]
        {
            for name in names {
                let metric = if name.is_empty() { self.metric.as_deref() } else { Some(name.as_str()) };
                directions.push((metric, direction));
            }
        }
        Ok(directions)
    }

    /// A query judges by one metric, so it takes one direction.
    fn for_query(&self) -> whichalgo::Result<Objective> {
        let mut directions = self.directions()?;
        directions.dedup();
        match directions[..] {
            [] => Ok(self.objective()),
            [(metric, direction)] if self.metric.is_none() || metric == self.metric.as_deref() => {
                Ok(set_if_given(self.objective(), metric, Objective::metric).direction(direction))
            }
            _ => Err(usage(
                "a query judges by one metric; give --maximize or --minimize once, for that metric",
            )),
        }
    }

    /// All but the direction.
    pub fn objective(&self) -> Objective {
        let mut objective = set_if_given(Objective::new(), self.metric.as_deref(), Objective::metric);
        objective = set_if_given(objective, self.time_weight, Objective::time_weight);
        objective = set_if_given(objective, self.failure_score, Objective::failure_score);
        objective = set_if_given(objective, self.test, Objective::test);
        objective = set_if_given(objective, self.level, Objective::level);
        objective = set_if_given(objective, self.relative_to.as_ref(), Objective::relative_to);
        set_if_given(objective, self.tolerance, Objective::tolerance)
    }
}

#[derive(Args)]
#[command(next_help_heading = "What of the store is used")]
pub(super) struct ScopeFlags {
    /// Only the problems of this task, such as regression; a dataset's target is then read that way
    #[arg(long, value_name = "NAME")]
    pub task: Option<String>,
    /// Only these algorithms
    #[arg(long, value_name = "A,B")]
    algorithms: Vec<String>,
    /// Only the features of these families, such as statistical,tree
    #[arg(long, value_name = "F,G", value_delimiter = ',')]
    pub families: Vec<String>,
    /// Only problems that meet a condition on a tag, group or feature, such as machine=arm,x86 or 'rows>=1000'; double quotes make a value exact
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// How features are scaled
    #[arg(long, default_value = "minmax", value_parser = one_of(Scaling::ALL, Scaling::name))]
    scale: Scaling,
    #[command(flatten)]
    objective: ObjectiveFlags,
}

impl ScopeFlags {
    /// `known` tells a name that has a comma from a list of names.
    pub fn options(&self, session: &Session<'_>, known: &[&str]) -> whichalgo::Result<Options> {
        let mut options = Options::new()
            .objective(self.objective.for_query()?)
            .scaling(self.scale)
            .seed(session.global_flags.seed)
            .control(session.control())
            .strict(true);
        options = set_if_given(options, self.task.as_deref(), Options::task);
        if !self.algorithms.is_empty() {
            options = options.algorithms(self.algorithms.iter().flat_map(|list| split_names(list, known)));
        }
        if !self.families.is_empty() {
            options = options.families(&self.families);
        }
        Ok(self.conditions.iter().fold(options, |options, condition| options.filter(condition)))
    }
}

fn split_names<'a>(list: &'a str, known: &[&str]) -> Vec<&'a str> {
    if known.contains(&list) { vec![list] } else { list.split(',').collect() }
}

#[derive(Args)]
#[command(next_help_heading = "Method")]
pub(super) struct MethodFlags {
    /// The method
    #[arg(long, default_value = "auto", value_parser = one_of(Method::ALL, Method::name))]
    method: Method,
    /// Neighbours: a number, or a share such as 10% [default: 15 for knn, else 5]
    #[arg(short, long = "k", value_name = "K")]
    pub k: Option<NeighborCount>,
    /// Learn rules about pairs of algorithms as further features
    #[arg(long, default_value = "none", value_parser = one_of(MetaRules::ALL, MetaRules::name))]
    meta_rules: MetaRules,
    /// Trees per forest
    #[arg(long, value_name = "N")]
    trees: Option<usize>,
}

impl MethodFlags {
    pub fn apply(&self, options: Options) -> Options {
        let options = options.method(self.method).meta_rules(self.meta_rules);
        let options = set_if_given(options, self.k, Options::k);
        set_if_given(options, self.trees, Options::trees)
    }

    /// For a table without the neighbours, in which nothing of `auto`'s depends on them.
    pub fn unseen_k_notice(&self) -> Option<Notice> {
        let text = "for auto, -k sets only how many neighbours --evidence shows";
        (self.k.is_some() && self.method == Method::Auto).then(|| Notice::new(NoticeKind::Method, text))
    }
}
