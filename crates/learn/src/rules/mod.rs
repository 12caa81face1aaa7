//! Meta-rules (Sun and Pfahringer 2014): when one algorithm beats another, as features and as sentences.

mod clause;
mod condition;
mod grow;
#[cfg(feature = "internals")]
pub mod hooks;
mod length;
mod ripper;
mod rows;
mod sorted;

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whichalgo_core::choice::choice;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_core::parallel::Parallel;
use whichalgo_core::random::seeded;
use whichalgo_core::stats::ranks::position_of_lowest;

use self::clause::Clause;
use self::rows::Rows;
use self::sorted::SortedFeatures;
use super::TrainingSet;
use super::hierarchy::{
    Contrast, bisecting_k_means, complete_linkage, rank_distances, require_few_algorithms,
};
use crate::sparse::Sparse;

choice! {
    /// Which pairs of algorithms get rules about when one beats the other.
    #[derive(Default)]
    MetaRules, "kind of meta-rules" {
        /// No rules.
        #[default]
        None = "none",
        /// Every pair: m(m - 1)/2 rule sets for m algorithms.
        Pmr = "pmr",
        /// One pair for each inner node of the complete-linkage tree of algorithms: m - 1 rule sets.
        HmrHc = "hmr-hc",
        /// The same for the tree that bisecting k-means builds.
        HmrBkm = "hmr-bkm",
    }
}

/// More rule sets than this earn a warning.
const MANY_RULE_SETS: usize = 400;

impl MetaRules {
    /// The tree of algorithms, for the hierarchical kinds.
    #[doc(hidden)]
    pub fn tree(self, ranks: &Sparse<f64>, seed: u64, control: &Control) -> Result<Option<Vec<Contrast>>> {
        Ok(match self {
            Self::None | Self::Pmr => None,
            Self::HmrHc => Some(complete_linkage(&rank_distances(ranks, control)?)),
            Self::HmrBkm => Some(bisecting_k_means(&rank_distances(ranks, control)?, seed)),
        })
    }

    /// The pairs that get a rule set, each with its earlier algorithm first.
    #[doc(hidden)]
    pub fn pairs(self, ranks: &Sparse<f64>, seed: u64, control: &Control) -> Result<Vec<[usize; 2]>> {
        let count = ranks.column_count();
        if self == Self::Pmr {
            let with_later_ones = |first| (first + 1..count).map(move |second| [first, second]);
            return Ok((0..count).flat_map(with_later_ones).collect());
        }
        let means = ranks.column_means();
        let pair = |contrast: &Contrast| {
            let [a, b] = contrast.sides.each_ref().map(|side| best_of(side, &means));
            [a.min(b), a.max(b)]
        };
        Ok(self.tree(ranks, seed, control)?.unwrap_or_default().iter().map(pair).collect())
    }

    /// What to say before learning this many rule sets, if they are many.
    #[doc(hidden)]
    pub fn warning(self, rule_sets: usize, algorithms: usize) -> Option<String> {
        (self == Self::Pmr && rule_sets > MANY_RULE_SETS.max(algorithms)).then(|| {
            let fewer = algorithms - 1;
            format!(
                "pmr will learn {rule_sets} rule sets for {algorithms} algorithms; hmr-hc would learn {fewer}"
            )
        })
    }
}

/// The algorithm of best mean rank, which stands for its side of a contrast.
pub fn best_of(side: &[usize], mean_ranks: &[f64]) -> usize {
    side[position_of_lowest(side.iter().map(|&algorithm| mean_ranks[algorithm])).unwrap_or(0)]
}

/// Conditions under which one algorithm tends to beat another.
///
/// The figures are about the training problems that know both algorithms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub better: usize,
    pub worse: usize,
    /// How many problems meet the conditions.
    pub problems: usize,
    /// Their share of all.
    pub support: f64,
    /// The share of them on which `better` ranks strictly better.
    pub confidence: f64,
    /// The share of them on which the two tie.
    pub ties: f64,
    /// The share of all problems on which `better` ranks strictly better.
    pub base_rate: f64,
    conditions: Vec<Clause>,
}

impl Rule {
    pub fn fires(&self, features: &[f64]) -> bool {
        self.conditions.iter().all(|condition| condition.holds(features))
    }

    /// The conditions in the features' own units, as in `attributes > 40 and dtype = int8`.
    pub fn describe(&self, feature_names: &[String]) -> String {
        self.conditions
            .iter()
            .map(|condition| condition.describe(feature_names))
            .collect::<Vec<_>>()
            .join(" and ")
    }
}

/// The rules of all pairs, without the default ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleBook {
    rules: Vec<Rule>,
}

impl RuleBook {
    pub fn learn(training: &TrainingSet, kind: MetaRules, seed: u64, control: &Control) -> Result<Self> {
        if kind == MetaRules::None {
            return Ok(Self::default());
        }
        require_few_algorithms(training.algorithm_count())?;
        let pairs = kind.pairs(&training.ranks, seed, control)?;
        if let Some(warning) = kind.warning(pairs.len(), training.algorithm_count()) {
            control.warn_slow(warning);
        }
        Self::for_pairs(training, &pairs, seed, control)
    }

    /// A pair's rules are the same whichever other pairs are asked for.
    pub fn for_pairs(
        training: &TrainingSet,
        pairs: &[[usize; 2]],
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        if pairs.is_empty() {
            return Ok(Self::default());
        }
        let features = SortedFeatures::new(&training.features, &training.categories);
        let stage = control.stage("learning rules", pairs.len());
        let learn = |&pair: &[usize; 2]| {
            let rules = learn_pair(&features, training, pair, seed, control)?;
            stage.advance(1).map(|()| rules)
        };
        let sets: Vec<Vec<Rule>> = pairs.iter().try_par_map(1, learn)?;
        Ok(Self { rules: sets.into_iter().flatten().collect() })
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// By weighted relative accuracy: the wins that a rule finds beyond chance, as a share of all problems.
    pub fn strongest_first(&self) -> Vec<&Rule> {
        let strength = |rule: &Rule| rule.support * (rule.confidence - rule.base_rate);
        let mut rules: Vec<&Rule> = self.rules.iter().collect();
        rules.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        rules
    }

    /// 1 for each rule whose conditions hold, else 0.
    pub fn fire(&self, features: &[f64]) -> Vec<f64> {
        self.rules.iter().map(|rule| f64::from(rule.fires(features))).collect()
    }

    /// The features, and then one more for each rule.
    pub fn augment_row<'a>(&self, features: &'a [f64]) -> Cow<'a, [f64]> {
        if self.rules.is_empty() {
            return Cow::Borrowed(features);
        }
        // A problem without features stays one, so that it is nobody's neighbour.
        if features.iter().all(|value| value.is_nan()) {
            return Cow::Owned(vec![f64::NAN; features.len() + self.rules.len()]);
        }
        Cow::Owned([features, &self.fire(features)].concat())
    }

    /// The training set with one more feature for each rule.
    pub fn augment<'a>(&self, training: &'a TrainingSet) -> Cow<'a, TrainingSet> {
        if self.rules.is_empty() {
            return Cow::Borrowed(training);
        }
        let rows = training.features.rows().map(|row| self.augment_row(row));
        Cow::Owned(TrainingSet {
            features: Matrix::from_rows(training.features.column_count() + self.rules.len(), rows),
            categories: [training.categories.clone(), vec![None; self.rules.len()]].concat(),
            scale: Arc::new(training.scale.with_indicators(self.rules.len())),
            ..training.clone()
        })
    }
}

fn learn_pair(
    features: &SortedFeatures,
    training: &TrainingSet,
    [first, second]: [usize; 2],
    seed: u64,
    control: &Control,
) -> Result<Vec<Rule>> {
    let leads: Vec<f64> = training.ranks.rows().map(|row| row[second] - row[first]).collect();
    let known = Rows::matching(&leads, |lead| !lead.is_nan());
    let wins = Rows::matching(&leads, |&lead| lead > 0.0);
    let losses = Rows::matching(&leads, |&lead| lead < 0.0);
    let ties = known.without(&wins).without(&losses);
    let random = seeded(seed, (first as u64) << 32 | second as u64);
    let set = ripper::ripper(features, &known, &wins, random, control)?;
    let (better, worse, right) =
        if set.predicts_positive { (first, second, wins) } else { (second, first, losses) };
    let share = |part: &Rows, whole: &Rows| part.count_shared(whole) as f64 / whole.count() as f64;
    let clause = |condition| Clause::new(condition, &features.inputs, &training.categories);
    let rule = |rule: ripper::Conjunction| Rule {
        better,
        worse,
        problems: rule.covers.count(),
        support: share(&rule.covers, &known),
        confidence: share(&right, &rule.covers),
        ties: share(&ties, &rule.covers),
        base_rate: share(&right, &known),
        conditions: rule.conditions.into_iter().map(clause).collect(),
    };
    Ok(set.rules.into_iter().map(rule).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second algorithm wins above size 40, the third is always last, and the first missed every tenth run.
    fn training() -> TrainingSet {
        let sizes = (0..200).map(|row| f64::from(row / 4 + 1));
        let values = sizes
            .clone()
            .enumerate()
            .map(|(row, size)| [if row % 10 == 0 { f64::NAN } else { 40.5 }, size, 0.0]);
        TrainingSet::from_values(Matrix::new(200, 1, sizes.collect()), Matrix::from_rows(3, values), true)
    }

    #[test]
    fn a_rule_reads_in_the_features_own_units() {
        let book = RuleBook::learn(&training(), MetaRules::Pmr, 0, &Control::new()).unwrap();
        let [rule] = book.rules() else { panic!("{book:?}") };
        assert_eq!(rule.describe(&["size".into()]), "size > 40");
        assert_eq!(
            (rule.better, rule.worse, rule.problems, rule.support, rule.confidence),
            (1, 0, 36, 0.2, 1.0)
        );
        assert_eq!([41.0, 40.0, f64::NAN].map(|size| book.fire(&[size])[0]), [1.0, 0.0, 0.0]);
        let augmented = book.augment(&training()).into_owned();
        assert_eq!(augmented.scale.apply(augmented.features.row(199)), [1.0, 1.0]);
    }

    #[test]
    fn a_contrast_is_between_the_best_of_each_side() {
        let ranks = Sparse::from_dense(&Matrix::from_rows(4, [[2.0, 1.0, 3.0, 4.0], [4.0, 3.0, 1.0, 2.0]]));
        for kind in [MetaRules::HmrHc, MetaRules::HmrBkm] {
            let mut pairs = kind.pairs(&ranks, 0, &Control::new()).unwrap();
            pairs.sort_unstable();
            assert_eq!(pairs, [[0, 1], [1, 2], [2, 3]], "{kind}");
        }
        assert_eq!(MetaRules::Pmr.pairs(&ranks, 0, &Control::new()).unwrap().len(), 6);
        assert!(MetaRules::None.pairs(&ranks, 0, &Control::new()).unwrap().is_empty());
    }
}
