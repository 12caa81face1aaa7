//! Score against cost, where the store has a cost.

use whichalgo_core::error::Result;
use whichalgo_report::markup::Markup;
use whichalgo_report::page::{note, section};

use super::contents::StoreContents;
use super::or_reason;
use crate::evaluate::{FrontierOptions, frontier, with_usual_cost};
use crate::options::{Options, Tradeoff};

/// A cost that the user named must be usable. For any other, the section says why it is not.
pub(super) fn score_against_cost(store: &StoreContents<'_>, tradeoff: Tradeoff) -> Result<Option<Markup>> {
    let is_asked_for = tradeoff.has_cost();
    let k = store.options.k.filter(|_| store.options.method.votes_by_neighbors());
    let Some(options) = with_usual_cost(store.snapshot, &Options { tradeoff, k, ..store.options.clone() })?
    else {
        return Ok(None);
    };
    let mut settings = FrontierOptions::new();
    settings.options = options;
    let blocks = frontier(store.snapshot, &settings).map(|frontier| {
        let method = format!(
            "The curve is of picks on {}, each held out, as the weight of the cost rises. The mix draws among \
             the named algorithms at random.",
            store.share_of_problems(frontier.problems)
        );
        vec![note(frontier.verdict()), frontier.picture(), note(method)]
    });
    let blocks = if is_asked_for { blocks? } else { or_reason(blocks)? };
    Ok(Some(section("frontier", "Score against cost", blocks)))
}
