//! Whether a selector uses the small model in place of `auto`.

use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::sorted_known;
use whichalgo_learn::Method;
use whichalgo_learn::rules::MetaRules;
use whichalgo_learn::small::{CostTable, FittedTree, SmallTree, USUAL_LEAVES, pick_seconds};

use super::Request;
use crate::snapshot::{models, training_sample};

/// A saved model whose picks take less than this share of a typical run is used as it is, for a quick start.
const NEGLIGIBLE_SHARE: f64 = 1e-3;

/// The small model, unless `auto` gains more than its picks cost. Only runtimes can be set against that cost.
pub(super) fn in_place_of_auto(request: &Request<'_>) -> Result<Option<SmallTree>> {
    let Request { snapshot, options, scope, spec, .. } = request;
    let is_plain_auto = spec.method == Method::Auto && spec.meta_rules == MetaRules::None;
    if !is_plain_auto || !scope.goal.is_runtime() || request.uses_stale_model() {
        return Ok(None);
    }
    let control = &options.control;
    let sample = training_sample(snapshot, scope, control)?;
    let training = &sample.training;
    let seconds = sorted_known(training.values.cells().iter().copied());
    let Some(typical_run) = seconds.get(seconds.len() / 2) else { return Ok(None) };
    if pick_seconds(spec, training) < NEGLIGIBLE_SHARE * typical_run
        && models::is_saved(snapshot, scope, spec)?
    {
        return Ok(None);
    }

    let costs = CostTable::new(training, options.seed, control)?;
    let fitted = FittedTree::new(&costs, USUAL_LEAVES, options.seed, control)?;
    let is_outdone = fitted.is_outdone_by(spec, &costs, training, control)?;
    Ok((!is_outdone).then_some(fitted.tree))
}
