//! Each algorithm's strongest rule.

use maud::html;
use whichalgo_core::error::Result;
use whichalgo_report::markup::{Markup, clip, text};
use whichalgo_report::page::{NAME_ROOM, note, percent, table};

use super::contents::StoreContents;
use crate::advice::rule_book;

const MOST_PROBLEMS: usize = 3_000;
const RULES_SHOWN: usize = 10;

pub(super) fn rules(store: &StoreContents) -> Result<Vec<Markup>> {
    let StoreContents { snapshot, options, .. } = store;
    let scope = &snapshot.resolve(&options.scope.without_vectors(), None)?;
    let sample = snapshot.sample_of_problems(scope, store.limit(MOST_PROBLEMS), &options.control)?;
    let (book, _) = rule_book(&sample, scope, &[], options)?;
    let mut rules = book.strongest_first();
    // A condition that parts two families of algorithms would otherwise fill the table with their pairs.
    let mut winners = std::collections::BTreeSet::new();
    rules.retain(|rule| rule.confidence > rule.base_rate.max(0.5) && winners.insert(rule.better));
    if rules.is_empty() {
        return Ok(vec![note("No rule was found that tells when one algorithm beats another.")]);
    }
    let name = |algorithm: usize| text(clip(&scope.algorithms.names[algorithm], NAME_ROOM));
    let features: Vec<String> = scope.features.names.iter().map(|name| clip(name, NAME_ROOM)).collect();
    let rows = rules.iter().take(RULES_SHOWN).map(|rule| {
        let mut cells =
            vec![name(rule.better), name(rule.worse), html! { code { (rule.describe(&features)) } }];
        cells.extend([rule.support, rule.confidence, rule.base_rate].map(|share| text(percent(share))));
        cells
    });
    let explanation = format!(
        "Each algorithm's strongest rule, learned from {} and measured on the same, so expect less on new ones. \
         Support is the share of problems that meet the rule. Confidence is how often it is right there, and \
         the last column how often the first algorithm wins anyway.",
        store.share_of_problems(sample.problems.len())
    );
    Ok(vec![
        note(explanation),
        table(3, ["Algorithm", "Beats", "When", "Support", "Confidence", "Overall"], rows),
    ])
}
