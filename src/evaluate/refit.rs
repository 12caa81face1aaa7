//! Trains on one split's training part alone. Recipes share its rules and its neighbour search.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::splits::Split;
use crate::control::Control;
use crate::error::Result;
use crate::learn::rules::{MetaRules, RuleBook};
use crate::learn::voting::Electorate;
use crate::learn::{Method, Model, Prediction, Recipe, TrainingSet};
use crate::neighbors::{Scale, Scaling};

/// The training part, at its own scale where `rescale` names one.
pub(super) fn training_part(all: &TrainingSet, split: &Split, rescale: Option<Scaling>) -> TrainingSet {
    let mut part = all.subset(&split.training_rows(all.problem_count()));
    if let Some(scaling) = rescale {
        part.scale = Arc::new(Scale::fit(scaling, &part.features));
    }
    part
}

/// Each recipe's predictions for the given features. All the recipes must have the same meta-rules.
pub(super) fn predict(
    recipes: &[Recipe],
    training: &TrainingSet,
    features: &[&[f64]],
    control: &Control,
) -> Result<Vec<Vec<Prediction>>> {
    let Some(first) = recipes.first() else { return Ok(Vec::new()) };
    let learn = || RuleBook::learn(training, first.meta_rules, first.settings.seed, control);
    let rules = (first.meta_rules != MetaRules::None).then(learn).transpose()?;
    let training =
        rules.as_ref().map_or(Cow::Borrowed(training), |rules| Cow::Owned(rules.augment(training)));
    let augment = |row: &&[f64]| {
        [row, rules.as_ref().map(|rules| rules.fire(row)).unwrap_or_default().as_slice()].concat()
    };
    let features: Vec<Vec<f64>> = features.iter().map(augment).collect();

    let largest_k = |among: fn(&&Recipe) -> bool| {
        recipes.iter().filter(among).filter_map(|recipe| recipe.settings.k).max()
    };
    let mut voting = None;
    if let Some(k) = largest_k(|_| true) {
        let electorate = Electorate::new(&training);
        let found = electorate.nearest_each(features.iter().map(Vec::as_slice), k.min(electorate.rows.len()));
        let mlknn_k =
            largest_k(|recipe| recipe.method == Method::MlKnn).map(|k| k.min(electorate.rows.len()));
        let neighborhoods =
            mlknn_k.map(|k| electorate.neighborhoods(k, control)).transpose()?.unwrap_or_default();
        voting = Some((electorate, found, neighborhoods));
    }
    let predict_all = |recipe: &Recipe| match (recipe.settings.k, &voting) {
        (Some(k), Some((electorate, found, neighborhoods))) => {
            let voter = electorate.voter(recipe.method, k, Some(&training), neighborhoods);
            Ok(found.iter().map(|hits| electorate.vote(&voter, hits.iter().map(|hit| hit.row))).collect())
        }
        _ => {
            let model = Model::fit(&Recipe { meta_rules: MetaRules::None, ..*recipe }, &training, control)?;
            Ok(features.par_iter().map(|row| model.predict(row)).collect())
        }
    };
    recipes.iter().map(predict_all).collect()
}
