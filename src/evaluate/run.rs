//! An evaluation, step by step: read the problems, split them, cross-validate, and judge.

use whichalgo_core::control::Control;
use whichalgo_core::error::{Result, bail, counted};
use whichalgo_core::message::{Field, Notice, command, message, notice, setting};
use whichalgo_learn::TrainingSet;
use whichalgo_learn::voting::usable_k;

use super::cross_validation::CrossValidation;
use super::results::ScoredGroups;
use super::schedules::ScheduleData;
use super::scored_rows::ScoredRows;
use super::splits::{FOLDS, MOST_SPLITS, Split};
use super::stopped::CompletedOutcomes;
use super::strategy::{Contestant, Strategy};
use super::{Evaluation, Experiment, Protocol, charges};
use crate::options::Options;
use crate::schedule::{ScheduleOptions, Timings};
use crate::snapshot::{ProblemSet, Snapshot};

pub(crate) fn evaluate(
    snapshot: &Snapshot,
    experiment: &Experiment,
    options: &Options,
) -> Result<Evaluation> {
    if options.tradeoff.has_cost() {
        bail!(message![
            "evaluating judges the score alone; ",
            command("frontier"),
            " sets it against a cost"
        ]);
    }
    // Its many short parallel steps would each pay for entering the pool.
    rayon::scope(|_| evaluate_in_pool(snapshot, experiment, options))
}

fn evaluate_in_pool(snapshot: &Snapshot, experiment: &Experiment, options: &Options) -> Result<Evaluation> {
    let control = &options.control;
    let scope = snapshot.resolve(&options.scope, None)?;
    scope.require_choice(snapshot.catalog())?;
    let problems =
        snapshot.sample_of_problems(&scope, experiment.most_problems.unwrap_or(usize::MAX), control)?;
    let training = &problems.training;

    let specs = experiment.model_specs(options, training.voting_rows().len())?;
    if experiment.most_problems.is_none() {
        // A page evaluates a sample with several methods, each of which reads only some of its settings.
        experiment.refuse_unused(&specs, options)?;
    }
    if specs.iter().any(|spec| spec.method.needs_features()) {
        scope.require_features(snapshot.catalog())?;
    }
    let picks_with_features = specs.iter().skip(1).any(|spec| spec.method != Strategy::Schedule);
    let is_charged = experiment.charge_feature_costs && picks_with_features;
    if is_charged {
        charges::require_chargeable(&scope.goal, &problems)?;
    }
    let mut schedule_data = None;
    if specs.iter().any(|spec| spec.method == Strategy::Schedule) {
        let settings =
            experiment.cores.map_or_else(ScheduleOptions::new, |cores| ScheduleOptions::new().cores(cores));
        let timings = Timings::read(snapshot, scope.clone(), problems.clone(), &settings, control)?;
        schedule_data = Some(ScheduleData { timings, goal: &scope.goal });
    }

    let group_sizes = group_sizes(training);
    let retrained = specs.iter().skip(1).find(|spec| is_dear_to_retrain(spec, training));
    let parts = parts_to_sample_from(experiment, &problems, group_sizes.len(), specs.len());
    let prefers_folds = retrained.is_some() || parts.is_some();
    let protocol = experiment
        .protocol
        .unwrap_or_else(|| default_protocol(experiment, &problems, group_sizes.len(), prefers_folds));
    let mut splits = protocol.splits(&problems, parts.or(experiment.splits), options.seed)?;
    if parts.is_some() {
        splits.truncate(1);
    }
    if let Some(spec) = retrained {
        warn_if_slow(spec, protocol, splits.len(), control);
    }
    let scored_rows = match experiment.protocol {
        Some(_) => ScoredRows::default(),
        None => ScoredRows::choose(&problems, protocol, &specs, options.seed),
    };
    let groups = scored_groups(training, &splits, &scored_rows)?;

    let mut notices = scope.notices.clone();
    notices.extend(problems.notices.iter().cloned());
    if experiment.protocol.is_none() {
        notices.push(default_protocol_notice(protocol));
    }
    notices.extend(scored_rows.notice(protocol));
    if parts.is_some() {
        notices.push(sampling_notice(training, &splits[0]));
    }
    if splits.iter().any(|split| split.divides_a_group(&training.groups, &group_sizes)) {
        notices.push(optimism_notice(protocol));
    }
    notices.extend(lowered_ks(&specs, training, &splits));
    if is_charged {
        notices.extend(charges::notice_of_free_features(&problems));
    }
    if let Some(data) = &schedule_data {
        notices.extend(data.timings.notice_of_free_features());
        notices.extend(notices_of_schedules(experiment, &specs));
    }

    let cross_validation = CrossValidation {
        scope: &scope,
        problems: &problems,
        experiment,
        protocol,
        is_time: scope.goal.is_time(),
        splits: &splits,
        scored_rows: &scored_rows,
        specs: &specs,
        schedule_data,
        completed: CompletedOutcomes::new(&problems, &scope.goal),
        control,
    };
    let scores = cross_validation.run()?;
    let mut evaluation = Evaluation::new(protocol, problems, scope, scores, groups, notices);
    evaluation.shows_cores = experiment.cores.is_some();
    Ok(evaluation)
}

/// Voting methods share one search among all splits, but what they learn from every problem they learn anew.
fn is_dear_to_retrain(spec: &Contestant, training: &TrainingSet) -> bool {
    const FEW_PROBLEMS: usize = 2_000;
    let reads_many = spec.method.compares_algorithms() && training.problem_count() > FEW_PROBLEMS;
    spec.plain_k().is_none() || reads_many
}

fn group_sizes(training: &TrainingSet) -> Vec<usize> {
    let mut sizes = vec![0; training.groups.iter().max().map_or(0, |&last| last as usize + 1)];
    training.groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes
}

/// An answer has a cell for every algorithm. In a tuning history those are so many that only one part of the
/// problems is held out, unless the user has chosen the splits.
fn parts_to_sample_from(
    experiment: &Experiment,
    problems: &ProblemSet,
    groups: usize,
    models: usize,
) -> Option<usize> {
    const MANY_ALGORITHMS: usize = 4_096;
    const MOST_CELLS: usize = 40_000_000;
    let algorithms = problems.training.algorithm_count();
    let cells = problems.problems.len().saturating_mul(algorithms).saturating_mul(models);
    let units = if problems.has_groups && groups > 1 { groups } else { problems.problems.len() };
    let is_default = experiment.protocol.is_none() && experiment.splits.is_none();
    let is_too_much = algorithms > MANY_ALGORITHMS && cells > MOST_CELLS && units > FOLDS;
    (is_default && is_too_much).then(|| cells.div_ceil(MOST_CELLS).clamp(3, units.min(MOST_SPLITS)))
}

fn sampling_notice(training: &TrainingSet, split: &Split) -> Notice {
    notice!(
        LeftOut,
        message![
            "with ",
            training.algorithm_count(),
            " algorithms, only ",
            split.rows.len(),
            " of the ",
            training.problem_count(),
            " problems are held out; ",
            setting("splits").to(FOLDS),
            " holds out all"
        ]
    )
}

/// Whole groups are held out where there are several: one at a time, unless that would train too often.
fn default_protocol(
    experiment: &Experiment,
    problems: &ProblemSet,
    groups: usize,
    prefers_folds: bool,
) -> Protocol {
    let by_group = problems.has_groups && groups > 1;
    let units = if by_group { groups } else { problems.problems.len() };
    let in_folds = experiment.splits.is_some() || (prefers_folds && units > FOLDS);
    match (by_group, in_folds) {
        (true, true) => Protocol::GroupKfold,
        (true, false) => Protocol::Groups,
        (false, true) => Protocol::Kfold,
        (false, false) => Protocol::Loo,
    }
}

fn warn_if_slow(spec: &Contestant, protocol: Protocol, splits: usize, control: &Control) {
    if protocol.leaves_one_out() && splits > 2 * FOLDS {
        let faster = if protocol.keeps_groups() { Protocol::GroupKfold } else { Protocol::Kfold };
        control.warn_slow(message![
            "{protocol} trains ",
            spec,
            " {splits} times, which will take long; ",
            setting("protocol").to(faster),
            " trains it {FOLDS} times"
        ]);
    }
}

fn scored_groups(training: &TrainingSet, splits: &[Split], scored: &ScoredRows) -> Result<ScoredGroups> {
    let mut rows: Vec<usize> = splits.iter().flat_map(|split| split.scored_rows(training)).collect();
    rows.retain(|&row| scored.contains(row));
    rows.sort_unstable();
    rows.dedup();
    if rows.is_empty() {
        let add_results = command("ingest").with("results");
        bail!(message!["no held-out problem has results to be judged by; add them with ", add_results]);
    }
    Ok(ScoredGroups::new(rows.into_iter().map(|row| training.groups[row])))
}

pub(super) fn default_protocol_notice(protocol: Protocol) -> Notice {
    let whole = if protocol.keeps_groups() { ", which holds out whole groups" } else { "" };
    notice!(Method, message!["the protocol is {protocol}{whole}; ", setting("protocol"), " chooses another"])
}

fn optimism_notice(protocol: Protocol) -> Notice {
    notice!(
        Optimistic,
        message![
            "these figures are optimistic: {protocol} trains on problems of a held-out problem's \
             own group; ",
            setting("protocol").to(Protocol::Groups),
            " or ",
            Protocol::GroupKfold,
            " shows what a new dataset gets"
        ]
    )
}

fn notices_of_schedules(experiment: &Experiment, specs: &[Contestant]) -> Vec<Notice> {
    let mut notices = Vec::new();
    let has_other_methods = specs.len() > 2;
    if has_other_methods && !experiment.charge_feature_costs {
        let charge = setting("charge_feature_costs");
        notices.push(notice!(
            Optimistic,
            message!["only schedule pays for its features; ", charge, " makes the others pay too"]
        ));
    }
    if has_other_methods && experiment.keep_predictions {
        notices.push(notice!(
            LeftOut,
            "the predictions hold the schedules alone; evaluate the other methods apart"
        ));
    }
    if let Some(cores) = experiment.cores.filter(|&cores| cores > 1) {
        notices.push(notice!(Optimistic, "schedule has {cores} cores, and the baseline has one"));
    }
    notices
}

fn lowered_ks(specs: &[Contestant], training: &TrainingSet, splits: &[Split]) -> Vec<Notice> {
    let voters = training.voting_rows();
    let voters_in = |split: &Split| split.rows.iter().filter(|row| voters.binary_search(row).is_ok()).count();
    let fewest = voters.len() - splits.iter().map(voters_in).max().unwrap_or(0);
    let mut notices = Vec::new();
    for spec in specs.iter().filter_map(Contestant::model) {
        let Some(k) = spec.settings.k else { continue };
        let usable = usable_k(spec.method, k, fewest);
        if usable < k {
            let size = counted(fewest, "problem");
            let lowered = notice!(
                Fallback,
                message!["for ", spec, ", k was lowered to {usable} where the training part has only {size}"]
            );
            notices.push(lowered.about(Field::Method, spec.method));
        }
    }
    notices
}
