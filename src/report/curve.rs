//! The voting methods' held-out figures over k.

use whichalgo_core::error::{Result, bail};
use whichalgo_learn::Method;
use whichalgo_learn::rules::MetaRules;
use whichalgo_report::charts::{Series, legend, lines};
use whichalgo_report::markup::Markup;
use whichalgo_report::page::{note, panels};

use super::contents::StoreContents;
use crate::evaluate::{Experiment, Measure, Score, evaluate};
use crate::report::measures::caption_of;

const MOST_PROBLEMS: usize = 3_000;
const MOST_ALGORITHMS: usize = 4_096;
const METHODS: [Method; 2] = [Method::MlKnn, Method::Knn];
const KS: [usize; 10] = [1, 2, 3, 5, 7, 10, 15, 20, 30, 50];

pub(super) fn curve(store: &StoreContents) -> Result<Vec<Markup>> {
    let algorithms = store.scope.algorithms.len();
    if algorithms > MOST_ALGORITHMS {
        bail!("neighbours vote by name, and {algorithms} algorithms are too many for that");
    }
    let most = (store.set.training.ranked_rows().len() / 2).max(1);
    let ks: Vec<usize> = KS.into_iter().filter(|&k| k <= most).collect();
    let experiment = Experiment::new().methods(METHODS).ks(ks.clone()).meta_rules([MetaRules::None]);
    let evaluation =
        evaluate(store.snapshot, &experiment.most_problems(store.limit(MOST_PROBLEMS)), store.options)?;
    let panel = |measure: Measure| {
        let value = |score: &Score| score.value(measure);
        let series = METHODS.map(|method| Series {
            name: method.name(),
            values: evaluation.scores.iter().filter(|score| score.method == method).map(value).collect(),
        });
        let title = caption_of(measure);
        let chart = lines(&format!("{title} over k"), &ks, &series, value(&evaluation.scores[0]));
        (title, chart)
    };
    Ok(vec![
        note(format!(
            "Held-out figures on {}, under the protocol {}. A k chosen from these curves will do a \
             little worse on new problems.",
            store.share_of_problems(evaluation.problem_count()),
            evaluation.protocol
        )),
        legend(METHODS.map(Method::name), true, Some("baseline")),
        panels([Measure::Regret, Measure::Spearman, Measure::HammingLoss, Measure::FMeasure].map(panel)),
    ])
}
