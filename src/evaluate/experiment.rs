//! What to evaluate, and how.

use super::held_out::Trial;
use super::results::ScoredGroups;
use super::splits::{FOLDS, Split};
use super::{Evaluation, Protocol};
use crate::choice::setters;
use crate::error::{Result, bail, counted};
use crate::learn::rules::MetaRules;
use crate::learn::voting::usable_k;
use crate::learn::{Method, Recipe};
use crate::message::{Notice, notice};
use crate::options::{NeighborCount, Options};
use crate::snapshot::{Frame, Snapshot, View};

/// The methods to evaluate, and how to hold problems out. Every method is tried with every k and kind of rules.
///
/// ```
/// use whichalgo::{Database, Experiment, Measure, Method, Options};
///
/// let snapshot = Database::builtin("weka13")?.snapshot()?;
/// let evaluation = snapshot.evaluate(&Experiment::new().methods([Method::Knn]).ks([5, 15]), &Options::new())?;
/// for score in &evaluation.scores {
///     println!("{} {:?}: {:?}", score.method, score.k, score.get(Measure::Spearman));
/// }
/// # Ok::<(), whichalgo::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Experiment {
    methods: Vec<Method>,
    ks: Vec<NeighborCount>,
    meta_rules: Vec<MetaRules>,
    protocol: Option<Protocol>,
    splits: Option<usize>,
    most_problems: Option<usize>,
    pub(super) keep_predictions: bool,
    pub(super) charge_feature_costs: bool,
}

impl Experiment {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The methods; by default that of the [`Options`]. The baseline is always evaluated too.
        methods: impl IntoIterator<Item = Method> => |methods| methods.into_iter().collect();
        /// The numbers of neighbours. A sweep costs one search.
        ks: impl IntoIterator<Item = impl Into<NeighborCount>> => |ks| ks.into_iter().map(Into::into).collect();
        /// The kinds of meta-rules, each learned inside every training part.
        meta_rules: impl IntoIterator<Item = MetaRules> => |kinds| kinds.into_iter().collect();
        /// By default whole groups are held out: each in turn, or in ten folds for methods that must be trained anew.
        protocol: Protocol => |protocol| Some(protocol);
        /// The number of folds of `kfold` and `group-kfold`, or of splits of `holdout`.
        splits: usize => |count| Some(count);
        /// Keeps every held-out answer, for [`Evaluation::predictions`].
        keep_predictions: bool => |keep| keep;
        /// Adds each problem's feature cost to the runtime of picks made with features.
        charge_feature_costs: bool => |charge| charge;
    }

    /// Evaluates on an even sample of a larger store.
    #[cfg(feature = "report")]
    pub(crate) fn most_problems(self, most: usize) -> Self {
        Self { most_problems: Some(most), ..self }
    }

    fn recipes(&self, options: &Options, ranked: usize) -> Result<Vec<Recipe>> {
        fn or<T: Copy>(list: &[T], otherwise: impl IntoIterator<Item = T>) -> Vec<T> {
            if list.is_empty() { otherwise.into_iter().collect() } else { list.to_vec() }
        }
        let ks: Vec<Option<usize>> = or(&self.ks, options.k)
            .iter()
            .map(|k| k.among(|| Ok(ranked)).map(Some))
            .collect::<Result<_>>()?;
        let mut recipes = vec![options.recipe(Method::Baseline, MetaRules::None, None)?];
        for method in or(&self.methods, [options.method]) {
            for k in or(&ks, [None]) {
                for meta_rules in or(&self.meta_rules, [options.meta_rules]) {
                    let recipe = options.recipe(
                        method,
                        if method == Method::Next { MetaRules::None } else { meta_rules },
                        k,
                    )?;
                    if !recipes.contains(&recipe) {
                        recipes.push(recipe);
                    }
                }
            }
        }
        Ok(recipes)
    }
}

fn group_sizes(view: &View) -> Vec<usize> {
    let mut sizes = vec![0; view.training.groups.iter().max().map_or(0, |&last| last as usize + 1)];
    view.training.groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes
}

impl Snapshot {
    /// Measures advice on stored problems that it was not trained on.
    pub fn evaluate(&self, experiment: &Experiment, options: &Options) -> Result<Evaluation> {
        // Its many short parallel steps would each pay for entering the pool.
        rayon::scope(|_| self.evaluate_in_pool(experiment, options))
    }

    fn evaluate_in_pool(&self, experiment: &Experiment, options: &Options) -> Result<Evaluation> {
        let frame = self.frame(&options.scope, None)?;
        let control = &options.control;
        frame.require_choice(self.catalog())?;
        let view = self.sampled_view(&frame, experiment.most_problems.unwrap_or(usize::MAX), control)?;
        let ranked = view.training.ranked_rows().len();
        let recipes = experiment.recipes(options, ranked)?;
        if recipes.iter().any(|recipe| !matches!(recipe.method, Method::Baseline | Method::Next)) {
            frame.require_features(self.catalog())?;
        }
        check_costs(experiment, &frame, &view)?;
        let slow = recipes.iter().skip(1).find(|recipe| recipe.plain_k().is_none());
        let sizes = group_sizes(&view);
        let by_group = view.has_groups && sizes.len() > 1;
        let (each, folded, units) = if by_group {
            (Protocol::Groups, Protocol::GroupKfold, sizes.len())
        } else {
            (Protocol::Loo, Protocol::Kfold, view.problems.len())
        };
        let protocol = experiment.protocol.unwrap_or(
            if slow.is_some() && units > FOLDS || experiment.splits.is_some() { folded } else { each },
        );
        let splits = protocol.splits(&view, experiment.splits, options.seed)?;
        if let Some(slow) = slow.filter(|_| protocol.leaves_one_out() && splits.len() > 2 * FOLDS) {
            let faster = if protocol.keeps_groups() { Protocol::GroupKfold } else { Protocol::Kfold };
            control.warn_slow(&format!("{protocol} trains {slow} {} times, which will take long; --protocol {faster} trains it {FOLDS} times", splits.len()));
        }
        let mut notices = view.notices.clone();
        if experiment.protocol.is_none() {
            let whole = if by_group { ", which holds out whole groups" } else { "" };
            notices.push(notice!(Method, "the protocol is {protocol}{whole}; --protocol chooses another"));
        }
        if splits.iter().any(|split| split.divides_a_group(&view.training.groups, &sizes)) {
            notices.push(notice!(Optimistic, "these figures are optimistic: {protocol} trains on problems of a held-out problem's own group; --protocol groups or group-kfold shows what a new dataset gets"));
        }
        notices.extend(lowered_ks(&recipes, &view, &splits, ranked));
        let trial = Trial {
            view: &view,
            experiment,
            protocol,
            scaling: frame.scaling,
            failure_score: frame.goal.failure_score,
            splits: &splits,
            recipes: &recipes,
            control,
        };
        let mut is_scored = vec![false; view.problems.len()];
        splits.iter().flat_map(|split| trial.scored_rows(split)).for_each(|row| is_scored[row] = true);
        let scored: Vec<usize> = (0..is_scored.len()).filter(|&row| is_scored[row]).collect();
        if scored.is_empty() {
            bail!("no held-out problem has results to be judged by; add them with `ingest --results`");
        }
        let scores = trial.run()?;
        let groups = ScoredGroups::new(scored.iter().map(|&row| view.training.groups[row]));
        Ok(Evaluation::new(protocol, view, frame, scores, groups, notices))
    }
}

fn check_costs(experiment: &Experiment, frame: &Frame, view: &View) -> Result<()> {
    if experiment.charge_feature_costs && frame.goal.maximize {
        bail!(
            "feature costs are seconds, and cannot be charged to {:?}; use --metric runtime",
            frame.goal.name
        );
    }
    if experiment.charge_feature_costs && view.problems.iter().all(|problem| problem.feature_cost.is_none()) {
        bail!(
            "the store has no feature costs to charge; give the problems a `feature_cost` column, or leave the flag out"
        );
    }
    Ok(())
}

fn lowered_ks(recipes: &[Recipe], view: &View, splits: &[Split], ranked: usize) -> Vec<Notice> {
    let is_ranked = |row: &&usize| view.training.is_ranked(**row);
    let fewest =
        ranked - splits.iter().map(|split| split.rows.iter().filter(is_ranked).count()).max().unwrap_or(0);
    let notice = |recipe: &Recipe| {
        let usable = usable_k(recipe.method, recipe.settings.k?, fewest);
        (usable < recipe.settings.k?).then(|| {
            notice!(
                Fallback,
                "for {recipe}, k was lowered to {usable} where the training part has only {}",
                counted(fewest, "problem")
            )
        })
    };
    recipes.iter().filter_map(notice).collect()
}
