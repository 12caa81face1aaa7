//! Runs the study's evaluations.

use whichalgo_core::control::Stage;
use whichalgo_core::error::{ErrorKind, Result};
use whichalgo_core::message::{Notice, message, notice};
use whichalgo_core::stats::summary::mean;
use whichalgo_features::metafeatures::Family;
use whichalgo_learn::Method;
use whichalgo_learn::rules::MetaRules;

use super::comparison::PairedTest;
use super::{Comparator, Comparison, Condition, K, LabelCounts, MEASURES, Study};
use crate::evaluate::{Evaluation, Experiment, Protocol, evaluate};
use crate::options::Options;
use crate::report::contents::StoreContents;
use crate::snapshot::{ProblemSet, Snapshot};

const TIME_WEIGHTS: [f64; 4] = [0.0, 0.001, 0.01, 0.1];
const SWEEP: [usize; 19] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100];
/// About twice the paper's number.
const MOST_PROBLEMS: usize = 2_500;
/// The one family of a store whose features have none of the paper's.
const ALL_FEATURES: &str = "all";

pub(crate) fn study(snapshot: &Snapshot, options: &Options) -> Result<Study> {
    options.refuse(&["time_weight"], "the study, which sets its own")?;
    let unweighted = at_weight(options, 0.0);
    let store = StoreContents::new(snapshot, &unweighted)?;
    store.scope.require_features(snapshot.catalog())?;
    let families = families(&store);
    let limit = store.limit(MOST_PROBLEMS);
    let sample = snapshot.sample_of_problems(&store.scope, limit, &options.control)?;
    let mut notices = [&store.scope.notices[..], &sample.notices].concat();
    let mut protocols = vec![Protocol::Loo];
    if sample.has_groups {
        notices.push(notice!(
            Optimistic,
            "the figures under loo are optimistic, since it trains on problems of a held-out \
             problem's own group"
        ));
        protocols.extend((store.group_count() > 1).then_some(Protocol::Groups));
    }
    let objectives = objectives(snapshot, options, limit, &mut notices)?;
    let largest_k = (sample.training.ranked_rows().len() / 3).max(K);
    let ks: Vec<usize> = SWEEP.into_iter().filter(|&k| k <= largest_k).collect();
    let stage =
        options.control.stage("running the study", protocols.len() * objectives.len() * families.len());
    let runner = Runner { snapshot, families: &families, ks: &ks, limit, stage };
    let mut conditions = Vec::new();
    for objective in &objectives {
        for &protocol in &protocols {
            conditions.push(runner.run(options, protocol, objective.time_weight)?);
        }
    }
    conditions.sort_by_key(|condition| condition.protocol);
    Ok(Study {
        notices,
        subtitle: store.summary(),
        families: families.iter().map(|family| family.unwrap_or(ALL_FEATURES).to_owned()).collect(),
        ks,
        protocols,
        objectives,
        conditions,
    })
}

/// The labels at each time weight that the store's runs allow.
fn objectives(
    snapshot: &Snapshot,
    options: &Options,
    limit: usize,
    notices: &mut Vec<Notice>,
) -> Result<Vec<LabelCounts>> {
    let mut objectives = Vec::new();
    for time_weight in TIME_WEIGHTS.into_iter().filter(|&weight| weight == 0.0 || snapshot.run_count() > 0) {
        let scope = snapshot.resolve(&at_weight(options, time_weight).scope, None);
        match scope.and_then(|scope| snapshot.sample_of_problems(&scope, limit, &options.control)) {
            Ok(sample) => objectives.push(LabelCounts::count(time_weight, &sample)),
            Err(error) if error.kind() == ErrorKind::Input => {
                notices.push(notice!(
                    LeftOut,
                    message!["the objectives with a time weight are left out: ", error.message()]
                ));
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(objectives)
}

fn at_weight(options: &Options, time_weight: f64) -> Options {
    options.clone().objective(options.scope.objective.clone().time_weight(time_weight))
}

/// `None` stands for all features.
fn families<'a>(store: &StoreContents<'a>) -> Vec<Option<&'a str>> {
    let prefixes = store.scope.features.names.iter().filter_map(|name| name.split_once('.'));
    let is_stored = |family: &&str| prefixes.clone().any(|(prefix, _)| prefix == *family);
    let mut families: Vec<&str> = store.options.scope.families.iter().map(String::as_str).collect();
    if families.is_empty() {
        families.extend(Family::ALL.iter().map(|family| family.name()).filter(is_stored));
    }
    if families.is_empty() { vec![None] } else { families.into_iter().map(Some).collect() }
}

impl LabelCounts {
    fn count(time_weight: f64, sample: &ProblemSet) -> Self {
        let mut problems = vec![0; sample.training.algorithm_count()];
        for labels in sample.training.labels.rows() {
            let appropriate = labels.known().filter(|&(_, is_appropriate)| is_appropriate).count();
            if appropriate > 0 {
                problems[appropriate - 1] += 1;
            }
        }
        Self { time_weight, problems }
    }
}

struct Runner<'a> {
    snapshot: &'a Snapshot,
    families: &'a [Option<&'a str>],
    ks: &'a [usize],
    limit: usize,
    stage: Stage<'a>,
}

impl Runner<'_> {
    fn run(&self, options: &Options, protocol: Protocol, time_weight: f64) -> Result<Condition> {
        let comparators =
            Comparator::ALL.into_iter().filter(|comparator| !comparator.measures(time_weight).is_empty());
        let experiment =
            Experiment::new().protocol(protocol).meta_rules([MetaRules::None]).most_problems(self.limit);
        let at_k = experiment
            .clone()
            .methods(comparators.clone().map(Comparator::method).chain([Method::MlKnn]))
            .ks([K]);
        let over_k = experiment.methods([Method::MlKnn]).ks(self.ks.iter().copied());
        let mut comparisons = Vec::new();
        for comparator in comparators {
            for &measure in comparator.measures(time_weight) {
                comparisons.push(Comparison { comparator, measure, by_family: Vec::new() });
            }
        }
        let mut sweeps = Vec::new();
        for &family in self.families {
            let mut options = at_weight(options, time_weight).control(options.control.quiet());
            options.scope.families = family.into_iter().map(Into::into).collect();
            let evaluation = evaluate(self.snapshot, &at_k, &options)?;
            for comparison in &mut comparisons {
                comparison.by_family.push(PairedTest::new(
                    &evaluation,
                    comparison.comparator,
                    comparison.measure,
                ));
            }
            sweeps.push(sweep(&evaluate(self.snapshot, &over_k, &options)?));
            self.stage.advance(1)?;
        }
        let over_families =
            |k: usize| std::array::from_fn(|measure| mean(sweeps.iter().map(|sweep| sweep[k][measure])));
        Ok(Condition {
            protocol,
            time_weight,
            comparisons,
            sweep: (0..self.ks.len()).map(over_families).collect(),
        })
    }
}

fn sweep(evaluation: &Evaluation) -> Vec<[f64; 4]> {
    evaluation.scores[1..].iter().map(|score| MEASURES.map(|measure| score.value(measure))).collect()
}
