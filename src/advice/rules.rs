//! The meta-rules of a store, for people to read.

use std::sync::Arc;

use whichalgo_core::error::{Result, bail, list_names};
use whichalgo_core::message::{Notice, command, message, notice, setting};
use whichalgo_learn::hierarchy::require_few_algorithms;
use whichalgo_learn::rules::{MetaRules, RuleBook};
#[cfg(feature = "tables")]
use whichalgo_tables::table::{Columns, Table};

use crate::options::{LABEL_SETTINGS, Options, RuleOptions};
use crate::snapshot::{ProblemSet, ResolvedScope, Snapshot};

/// The conditions under which one algorithm beats another; see [`Snapshot::rules`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rules {
    /// The strongest first.
    pub rules: Vec<Rule>,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

/// A condition under which one algorithm beats another. Its shares are of the problems that know both.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// The algorithm that wins.
    pub better: String,
    /// The algorithm that loses.
    pub worse: String,
    /// The condition, in the features' own units, such as `rows > 500`.
    pub condition: String,
    /// The share that meet the condition.
    pub support: f64,
    /// Of those, the share on which `better` wins.
    pub confidence: f64,
    /// Of those, the share on which the two tie.
    pub ties: f64,
    /// The share on which `better` wins, with or without the condition.
    pub base_rate: f64,
    /// How many problems meet the condition.
    pub problems: usize,
}

#[cfg(feature = "tables")]
impl Rules {
    /// `better, worse, rule, support, confidence, ties, base_rate, problems`.
    pub fn to_table(&self) -> Table {
        let rules = || self.rules.iter();
        Columns::new()
            .text("better", rules().map(|rule| &rule.better))
            .text("worse", rules().map(|rule| &rule.worse))
            .text("rule", rules().map(|rule| &rule.condition))
            .number("support", rules().map(|rule| rule.support))
            .number("confidence", rules().map(|rule| rule.confidence))
            .number("ties", rules().map(|rule| rule.ties))
            .number("base_rate", rules().map(|rule| rule.base_rate))
            .count("problems", rules().map(|rule| rule.problems))
            .table(self.notices.clone())
    }
}

pub(crate) fn rules(snapshot: &Snapshot, settings: &RuleOptions) -> Result<Rules> {
    let RuleOptions { about, options } = settings;
    options.refuse(LABEL_SETTINGS, "rules")?;
    let options = &Options { scope: options.scope.without_vectors(), ..options.clone() };
    let (scope, problems) = ranked_problems(snapshot, options)?;
    let (book, notices) = rule_book(&problems, &scope, about, options)?;
    let named = book.strongest_first().into_iter().map(|rule| Rule {
        better: scope.algorithms.names[rule.better].clone(),
        worse: scope.algorithms.names[rule.worse].clone(),
        condition: rule.describe(&scope.features.names),
        support: rule.support,
        confidence: rule.confidence,
        ties: rule.ties,
        base_rate: rule.base_rate,
        problems: rule.problems,
    });
    Ok(Rules { rules: named.collect(), notices: [&scope.notices[..], &notices].concat() })
}

/// The store as the options see it, which must have something to compare.
pub(crate) fn ranked_problems(
    snapshot: &Snapshot,
    options: &Options,
) -> Result<(Arc<ResolvedScope>, Arc<ProblemSet>)> {
    let scope = snapshot.resolve(&options.scope, None)?;
    scope.require_choice(snapshot.catalog())?;
    let problems = snapshot.problems(&scope, &options.control)?;
    if problems.training.ranked_rows().is_empty() {
        bail!("no stored problem has results of two or more algorithms, so none can be compared; add some");
    }
    Ok((scope, problems))
}

/// The rules that [`Snapshot::rules`] shows, and the notices that go with them.
pub(crate) fn rule_book(
    problems: &ProblemSet,
    scope: &ResolvedScope,
    about: &[String],
    options: &Options,
) -> Result<(RuleBook, Vec<Notice>)> {
    scope.require_more_than_vectors("rules")?;
    if scope.features.len() == 0 {
        bail!(message![
            "rules are about features, and the store has none; add them with ",
            command("ingest").with("features")
        ]);
    }
    let names = &scope.algorithms.names;
    require_few_algorithms(names.len())?;
    let wanted = positions(about, names)?;
    let pairs_of = |kind: MetaRules| -> Result<Vec<[usize; 2]>> {
        let mut pairs = kind.pairs(&problems.training.ranks, options.seed, &options.control)?;
        pairs.retain(|pair| wanted.iter().all(|algorithm| pair.contains(algorithm)));
        Ok(pairs)
    };
    let mut notices = problems.notices.clone();
    let every_pair = setting("meta_rules").to(MetaRules::Pmr);
    let is_chosen = options.meta_rules != MetaRules::None;
    let kind = if is_chosen { options.meta_rules } else { MetaRules::Pmr };
    let mut pairs = pairs_of(kind)?;
    match kind.warning(pairs.len(), names.len()) {
        Some(warning) if is_chosen => options.control.warn_slow(warning),
        Some(_) => {
            let all = pairs.len();
            notices.push(notice!(
                Fallback,
                message!["these are the rules of hmr-hc; ", every_pair, " learns all {all} rule sets"]
            ));
            pairs = pairs_of(MetaRules::HmrHc)?;
        }
        None => {}
    }
    let book = RuleBook::for_pairs(&problems.training, &pairs, options.seed, &options.control)?;
    if pairs.is_empty() {
        notices.push(notice!(
            Method,
            message!["the tree of algorithms does not contrast this pair; ", every_pair, " does"]
        ));
    } else if book.rules().is_empty() {
        notices.push(notice!(
            LittleEvidence,
            "no rule was found: the features do not tell when one algorithm beats another, or the \
             problems are too few"
        ));
    }
    Ok((book, notices))
}

fn positions(about: &[String], names: &[String]) -> Result<Vec<usize>> {
    if about.len() > 2 || matches!(about, [first, second] if first == second) {
        bail!("a rule is about two algorithms; name one algorithm or a pair, not {}", list_names(about));
    }
    let mut positions = Vec::new();
    for wanted in about {
        let Some(position) = names.iter().position(|name| name == wanted) else {
            let known = list_names(names);
            bail!(
                [Algorithm: wanted],
                "there is no algorithm {wanted:?} to find rules about; choose from {known}"
            );
        };
        positions.push(position);
    }
    Ok(positions)
}
