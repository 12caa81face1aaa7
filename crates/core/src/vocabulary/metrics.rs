//! What a metric's name says: what it measures, which way is better, and which values it can take.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{Dimension, Unit, Words, WrittenUnit, is_listed};
use crate::facts::Direction::{self, Maximize, Minimize};

/// What a column of numbers measures, in the order in which they make a default objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MetricKind {
    Quality,
    /// A rank by some other metric.
    Rank,
    Time,
    /// Memory, or a count of the work done.
    Resource,
    /// A standard deviation, or the like.
    Spread,
    /// An id, a date, a size or a setting.
    Bookkeeping,
}

/// The values that a metric can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueRange {
    /// From 0 to 1, or in percent.
    Share,
    NotNegative,
    NotPositive,
    Any,
}

struct Term {
    kind: MetricKind,
    direction: Option<Direction>,
    range: ValueRange,
    names: &'static str,
}

const fn term(
    kind: MetricKind,
    direction: Option<Direction>,
    range: ValueRange,
    names: &'static str,
) -> Term {
    Term { kind, direction, range, names }
}

/// An entry also matches in the plural, and with digits after it, as in `par10` and `map50`.
#[rustfmt::skip]
const TERMS: [Term; 12] = {
    use MetricKind::*;
    use ValueRange::*;
    [
        term(Quality, Some(Maximize), Share, "\
            accuracy accuracies acc balacc bacc bac auc auroc rocauc roc aucpr prauc auprc aupr f1 f2 fbeta \
            fscore f_score fmeasure f_measure f_meas precision prec recall sensitivity sens specificity spec \
            tpr tnr ppv npv true_positive_rate true_negative_rate positive_predictive_value \
            negative_predictive_value correct top1 top5 top_1 top_5 iou miou dice jaccard map ap ndcg mrr \
            reciprocal_rank label_ranking_average_precision hit_rate success_rate solve_rate win_rate \
            pass_rate pass_1 exact_match nmi v_measure homogeneity completeness purity fowlkes_mallows gmean \
            g_mean c_index concordance"),
        term(Quality, Some(Maximize), Any, "\
            r2 rsq rsquared r_squared explained_variance kappa mcc matthews correlation rank_correlation \
            corr corrcoef pearson spearman kendall ari adjusted_rand rand_index mutual_info silhouette \
            calinski_harabasz dunn bleu rouge meteor chrf psnr ssim likelihood loglik elbo reward return \
            profit sharpe hypervolume hv speedup throughput per_second per_sec per_s qps rps fps tps ops coverage \
            covered solved wins elo"),
        term(Quality, Some(Minimize), Share, "\
            error_rate err_rate misclassification mmce ce ber fpr fnr fdr false_positive_rate \
            false_negative_rate incorrect wer cer eer"),
        term(Quality, Some(Minimize), NotNegative, "\
            error err rmse mse mae medae mape smape wape mase msle rmsle rmsse rmspe nrmse rae rse rrse sse \
            rss logloss log_loss mlogloss cross_entropy crossentropy brier deviance perplexity ppl ece crps \
            pinball wql wmape davies_bouldin inertia fid lpips igd hausdorff ranking_loss ert makespan tardiness \
            plan_length tour_length travel_time waiting_time turnaround_time flow_time residual"),
        term(Quality, Some(Minimize), Any, "loss losses cost regret gap mipgap nll aic aicc bic violation"),
        term(Quality, None, Any, "objective obj fitness value result metric performance perf quality"),
        term(Rank, Some(Minimize), NotNegative, "rank ranking"),
        term(Time, Some(Minimize), NotNegative, "\
            time runtime walltime cputime wallclock wall_clock duration elapsed latency seconds secs par tt"),
        term(Resource, Some(Minimize), NotNegative, "\
            memory mem ram vram max_rss maxrss peak_rss rss_peak rss_kb rss_mb rss_mib rss_bytes allocated \
            allocation conflict decision propagation restart node expansion evaluation eval_count nfev nit \
            backtrack comparison swap iteration iter price usd dollar"),
        term(Spread, Some(Minimize), NotNegative, "\
            std stddev stdev sd deviation stderr std_err std_error standard_error sem se var variance ci iqr \
            conf_low conf_high margin_of_error"),
        term(Bookkeeping, None, Any, "\
            id uid index idx no nr n num number count size seed random_state epoch step timestep year date \
            timestamp datetime start_time end_time time_stamp created instances samples examples rows \
            columns cols features attributes attrs classes variables vars clauses constraints vertices edges \
            nonzeros nnz bks best_known \
            dimension dimensionality dim support threads cores cpus jobs workers pid order level params \
            parameters lr learning_rate imbalance relative"),
        term(Quality, Some(Maximize), Any, "score"),
    ]
};

/// It takes the direction of any other term beside it: `rmse_score` is an RMSE.
const GENERIC: &str = "score";
/// These make a score of a loss, as in `d2_log_loss_score`.
const SKILL: &str = "d2 skill";
const NEGATIONS: &str = "neg negative negated";
const COMPLEMENTS: &str = "one_minus inverse inv";
const GAINS: &str = "improvement reduction saving savings";
const DROPS: &str = "drop degradation";
/// As the last word, these make a setting or an id of any name: `loss_weight`, `error_code`.
const SETTINGS: &str = "id code weight scale threshold limit tolerance order";
/// What follows one of these is not what is measured: `time_to_accuracy`.
const PREPOSITIONS: &str = "to per at until";
const TRAINING: &str = "train training tra trn insample resubstitution";
const STATISTICS: &str = "mean avg average median min max total";
const QUALIFIERS: &str = "\
    mean avg average median min max best final last total test testing val valid validation cv oof oob dev \
    holdout eval macro micro weighted balanced adjusted normalized scaled relative absolute abs squared root \
    log percent percentage pct fit predict pred prediction inference cpu wall real user solve solving run \
    exec execution taken peak usage t s ms us ns sec mb kb gb db classif regr";

/// These give a direction wherever they stand, even inside a word, as in `valloss`.
const STEMS: [(&str, Direction, MetricKind); 8] = [
    ("error", Minimize, MetricKind::Quality),
    ("loss", Minimize, MetricKind::Quality),
    ("time", Minimize, MetricKind::Time),
    ("brier", Minimize, MetricKind::Quality),
    ("accuracy", Maximize, MetricKind::Quality),
    ("auc", Maximize, MetricKind::Quality),
    ("f1", Maximize, MetricKind::Quality),
    ("score", Maximize, MetricKind::Quality),
];

static TERMS_BY_NAME: LazyLock<HashMap<&str, &Term>> = LazyLock::new(|| {
    let entries = |term: &'static Term| term.names.split_whitespace().map(move |name| (name, term));
    TERMS.iter().flat_map(entries).collect()
});

/// What a name says about the numbers under it.
#[derive(Clone, Debug, PartialEq)]
pub struct MetricMeaning {
    /// None for a name that says nothing.
    pub kind: Option<MetricKind>,
    pub direction: Option<Direction>,
    pub range: ValueRange,
    /// The part of the name that decided.
    pub term: String,
    /// Whether it is measured on the training data.
    pub is_training: bool,
    /// Whether every word is known, so that the name is unlikely to be an algorithm's or a problem's.
    pub is_wholly_known: bool,
}

/// A term where it stands in a name.
struct Match {
    text: String,
    term: &'static Term,
}

impl MetricMeaning {
    /// The term of a meaning that the unit decided.
    pub const UNIT: &str = "(unit)";

    pub fn of(name: &str) -> Self {
        let words = Words::of(&with_rate_in_words(name));
        let (matches, others) = find_terms(words.all());
        let mut meaning = Self {
            kind: None,
            direction: None,
            range: ValueRange::Any,
            term: String::new(),
            is_training: words.has_any(TRAINING),
            is_wholly_known: !matches.is_empty() && others.iter().all(|word| is_qualifier(word)),
        };
        match deciding_match(&matches) {
            Some(found) => meaning.take(found, &matches),
            None => meaning.take_stem(name, &words),
        }
        // Money beside an unknown word, as in `revenue_usd`, may be gained as well as paid.
        if meaning.is_money() && !meaning.is_wholly_known {
            meaning = Self { is_training: meaning.is_training, ..Self::of("") };
        }
        if matches.is_empty() && is_bare_time(name, &words) {
            meaning.take_stem("time", &Words::of("time"));
            meaning.term = Self::UNIT.into();
            meaning.is_wholly_known = true;
        }
        meaning.apply_modifiers(&words, &others);
        meaning.apply_arrow(name, &words);
        meaning
    }

    /// Whether only the word `score` gives the direction, which is weak evidence.
    pub fn is_generic(&self) -> bool {
        self.term == GENERIC
    }

    pub fn is_money(&self) -> bool {
        matches!(self.term.as_str(), "price" | "usd" | "dollar")
    }

    fn take(&mut self, found: &Match, matches: &[Match]) {
        self.kind = Some(found.term.kind);
        self.direction = found.term.direction;
        self.range = found.term.range;
        self.term.clone_from(&found.text);
        // `accuracy_loss` is a loss, but `loss_accuracy` and `time_score` could be either.
        let is_loss =
            |other: &Match| other.term.direction == Some(Minimize) && other.term.kind == MetricKind::Quality;
        let ends_in_score = matches.last().is_some_and(|last| last.text == GENERIC);
        let is_scored_time = found.term.kind == MetricKind::Time && ends_in_score;
        if is_scored_time || self.direction == Some(Maximize) && matches.iter().any(is_loss) {
            self.kind = Some(MetricKind::Quality);
            self.direction = None;
        }
    }

    fn take_stem(&mut self, name: &str, words: &Words) {
        let name = for_stems(name);
        // The ends of words decide first, so that the time in "sentimentaccuracy" does not.
        let ends_a_word = |stem: &str| words.all().iter().any(|word| word.ends_with(stem));
        let at_an_end = STEMS.iter().find(|(stem, ..)| ends_a_word(stem));
        let anywhere = || STEMS.iter().find(|(stem, ..)| name.contains(stem));
        if let Some(&(stem, direction, kind)) = at_an_end.or_else(anywhere) {
            self.kind = Some(kind);
            self.direction = Some(direction);
            self.term = stem.into();
        }
    }

    /// Papers mark the direction with an arrow, or say it in words.
    fn apply_arrow(&mut self, name: &str, words: &Words) {
        let (direction, mark) = if name.contains('↓') || words.has_any("lower_is_better lower_better") {
            (Minimize, "↓")
        } else if name.contains('↑') || words.has_any("higher_is_better higher_better") {
            (Maximize, "↑")
        } else {
            return;
        };
        if self.direction != Some(direction) {
            self.kind =
                self.kind.filter(|&kind| kind == MetricKind::Bookkeeping).or(Some(MetricKind::Quality));
            self.direction = Some(direction);
            self.range = ValueRange::Any;
            self.term = mark.into();
        }
    }

    fn apply_modifiers(&mut self, words: &Words, others: &[&str]) {
        let has = |list: &str| others.iter().any(|word| is_listed(word, list));
        if words.all().last().is_some_and(|last| is_listed(last, SETTINGS))
            && others.len() < words.all().len()
        {
            self.kind = Some(MetricKind::Bookkeeping);
            self.direction = None;
        }
        if matches!(self.kind, Some(MetricKind::Rank | MetricKind::Spread | MetricKind::Bookkeeping)) {
            return;
        }
        let is_complement =
            words.has_any(COMPLEMENTS) || others.first() == Some(&"1") && words.all()[0] == "1";
        let (direction, range) = match self.direction {
            _ if has(SKILL) => (Maximize, ValueRange::Any),
            Some(Maximize) if has(NEGATIONS) || is_complement || has(DROPS) => (Minimize, ValueRange::Any),
            Some(Minimize) if has(NEGATIONS) && self.range != ValueRange::Any => {
                (Maximize, ValueRange::NotPositive)
            }
            Some(Minimize) if has(NEGATIONS) || is_complement || has(GAINS) => (Maximize, ValueRange::Any),
            // scikit-learn and the AutoML Benchmark negate losses so that higher is better.
            None if others.contains(&"neg") => (Maximize, ValueRange::Any),
            _ => return,
        };
        self.kind = Some(MetricKind::Quality);
        self.direction = Some(direction);
        self.range = range;
        self.term = words.phrase();
    }
}

/// A word such as `median` or `p95`.
pub fn is_statistic(word: &str) -> bool {
    let is_percentile = word.strip_prefix('p').is_some_and(|rest| rest.parse::<u16>().is_ok());
    is_percentile || is_listed(word, STATISTICS)
}

/// As in `ms`, `Mean [ms]` and `p95_us`. `cpu_ms` may be the time of an algorithm called `cpu`.
fn is_bare_time(name: &str, words: &Words) -> bool {
    let is_bare = |word: &String| {
        let is_lesser = name.ends_with([')', ']']) && is_qualifier(word);
        is_lesser || is_statistic(word) || Unit::of_time(word).is_some()
    };
    let is_stated = |unit| name.ends_with([')', ']']) || words.all().len() > 1 && unit != Unit::Minutes;
    let is_unit_alone = is_listed(name, "ns us ms msec millis");
    is_unit_alone || Unit::in_name(name).is_some_and(is_stated) && words.all().iter().all(is_bare)
}

/// `tokens/s` is tokens per second, and `ns/op` and `ns_per_op` are times.
fn with_rate_in_words(name: &str) -> String {
    let is_time = || WrittenUnit::parse(name).is_some_and(|unit| unit.dimension == Dimension::Time);
    let is_time_per =
        || matches!(Words::of(name).all(), [unit, per, _] if is_listed(unit, "ns us ms") && per == "per");
    match name.rsplit_once('/') {
        None if is_time_per() => "time".into(),
        Some(_) if is_time() => "time".into(),
        Some((amount, unit)) if Words::of(unit).is_in("s sec second") => format!("{amount} per second"),
        _ => name.into(),
    }
}

/// The terms among the words, the longest phrase first; and the words that are no part of one.
fn find_terms(words: &[String]) -> (Vec<Match>, Vec<&str>) {
    const LONGEST_PHRASE: usize = 4;
    let mut matches = Vec::new();
    let mut others = Vec::new();
    let mut rest = words;
    while let Some(first) = rest.first() {
        let phrase_of = |length: usize| Some((length, look_up(&rest[..length].join("_"))?));
        if let Some((length, found)) = (1..=rest.len().min(LONGEST_PHRASE)).rev().find_map(phrase_of) {
            matches.push(found);
            rest = &rest[length..];
        } else if is_listed(first, PREPOSITIONS) && !matches.is_empty() {
            break;
        } else {
            others.push(first.as_str());
            rest = &rest[1..];
        }
    }
    (matches, others)
}

fn look_up(phrase: &str) -> Option<Match> {
    let singular = phrase.strip_suffix('s').filter(|singular| singular.len() > 2);
    let unnumbered = phrase.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let spellings = [Some(phrase), singular, Some(unnumbered).filter(|rest| rest.len() > 2)];
    let (text, term) = spellings.into_iter().flatten().find_map(|text| TERMS_BY_NAME.get_key_value(text))?;
    Some(Match { text: (*text).into(), term })
}

/// A spread or a rank of anything is a spread or a rank. Otherwise the last term is the noun.
fn deciding_match(matches: &[Match]) -> Option<&Match> {
    let precedence = |found: &&Match| match found.term.kind {
        MetricKind::Spread => 6,
        MetricKind::Rank => 5,
        MetricKind::Quality if found.text == GENERIC => 3,
        MetricKind::Quality if found.term.direction.is_none() => 1,
        MetricKind::Quality | MetricKind::Time => 4,
        MetricKind::Resource => 2,
        MetricKind::Bookkeeping => 0,
    };
    matches.iter().max_by_key(precedence)
}

fn is_qualifier(word: &str) -> bool {
    let lists = [QUALIFIERS, TRAINING, NEGATIONS, SKILL];
    word.bytes().all(|byte| byte.is_ascii_digit()) || lists.iter().any(|list| is_listed(word, list))
}

/// The direction that a metric's name implies, if it implies one.
pub fn implied_direction(metric: &str) -> Option<Direction> {
    MetricMeaning::of(metric).direction.or_else(|| stem_direction(metric))
}

/// The direction of a name that is doubtful or no measure, for a caller who has chosen it as a metric.
fn stem_direction(metric: &str) -> Option<Direction> {
    let name = for_stems(metric);
    STEMS.iter().find(|(stem, ..)| name.contains(stem)).map(|&(_, direction, _)| direction)
}

/// In lower case, and without the words that only look like a loss.
fn for_stems(name: &str) -> String {
    name.to_lowercase().replace("lossless", "").replace("lossy", "")
}

/// Whether a direction given for no metric in particular was meant for this one, though its name implies it.
///
/// Whoever gives `minimize` for accuracy and RMSE means the RMSE. Nobody needs to say it of a loss or a time,
/// so beside those it is meant for the first metric.
pub fn confirms(metric: &str, given: Direction) -> bool {
    stem_direction(metric).is_none() && MetricMeaning::of(metric).direction == Some(given)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_directions() {
        let maximized = "\
            accuracy test_neg_log_loss neg_mean_squared_error R^2 mAP50 F1-Score score d2_log_loss_score \
            brier_skill_score sentimentaccuracy mean_reciprocal_rank items_per_second error_reduction \
            negative_predictive_value explained_variance_score valAcc Percent_correct val_acc_epoch";
        let minimized = "\
            rmse_score rank_test_score davies_bouldin_score brier_score_loss score_time top1_err 1-auc \
            neg_log_likelihood accuracy_loss time_to_accuracy PAR10 false_negative_rate valloss classif.ce \
            Percent_incorrect accuracy_std coverage_error";
        for (names, direction) in [
            (maximized, Some(Maximize)),
            (minimized, Some(Minimize)),
            ("gain time_score seed objective lossless", None),
        ] {
            for name in names.split_whitespace() {
                assert_eq!(MetricMeaning::of(name).direction, direction, "{name}");
            }
        }
        assert_eq!(implied_direction("lossless"), None);
    }
}
