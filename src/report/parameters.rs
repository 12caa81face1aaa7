//! Which parameters matter in each family, and where they do well.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::algorithm::Configuration;
use whichalgo_core::error::Result;
use whichalgo_core::stats::summary::{mean, quantile, sorted_known};
use whichalgo_learn::parameters::standardised;
use whichalgo_report::markup::{Markup, clip, text};
use whichalgo_report::page::{NAME_ROOM, note, number, percent, section, table};

use super::contents::StoreContents;

const MOST_FAMILIES: usize = 20;
const MOST_PARAMETERS_EACH: usize = 10;
const MOST_VALUES_NAMED: usize = 5;
/// A parameter's numbers are cut into this many bands of about equally many results.
const BANDS: usize = 8;
/// A band is good if it lies within this share of the way from the best band to the worst.
const GOOD_SHARE: f64 = 0.25;
/// A parameter that explains less has no range worth naming.
const LEAST_SHARE: f64 = 0.01;

/// One result, standardised among those of its family on its problem.
struct Trial<'a> {
    configuration: &'a Configuration,
    cost: f64,
}

/// Which of a parameter's values count as one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum BandKey {
    Numbers(usize),
    Category(String),
    Unset,
}

#[derive(Default)]
struct Band {
    costs: Vec<f64>,
    numbers: Vec<f64>,
}

impl Band {
    fn mean_cost(&self) -> f64 {
        mean(self.costs.iter().copied())
    }
}

struct Effect<'a> {
    parameter: &'a str,
    /// Of the variance within problems.
    share: f64,
    good_values: String,
}

/// Nothing for a store in which no parameter varies within a problem.
pub(super) fn parameters(store: &StoreContents<'_>) -> Result<Option<Markup>> {
    let stored = store.snapshot.tables().configurations()?;
    let configurations = store.scope.algorithms.spread(stored, Configuration::default());
    let mut families = Vec::from_iter(trials_by_family(store, &configurations));
    families.sort_by_key(|(_, trials)| Reverse(trials.len()));

    let mut rows = Vec::new();
    for (family, trials) in families.iter().take(MOST_FAMILIES) {
        for effect in effects(trials).into_iter().take(MOST_PARAMETERS_EACH) {
            rows.push(vec![
                text(clip(family.unwrap_or("–"), NAME_ROOM)),
                text(clip(effect.parameter, NAME_ROOM)),
                text(if effect.share < LEAST_SHARE { "any" } else { &effect.good_values }),
                text(percent(effect.share)),
                text(trials.len()),
            ]);
        }
    }
    if rows.is_empty() {
        return Ok(None);
    }
    let explanation = format!(
        "Results are compared within a problem and a family. Importance is the share of their variance that a \
         parameter explains alone, so parameters that were varied together share the credit. Good values are those \
         in the best quarter of the way from its best values to its worst. At most the {MOST_FAMILIES} families \
         with most results are shown, each with its {MOST_PARAMETERS_EACH} most important parameters."
    );
    let table = table(3, ["Family", "Parameter", "Good values", "Importance", "Results"], rows);
    Ok(Some(section("parameters", "Which parameters matter", [note(explanation), table])))
}

fn trials_by_family<'a>(
    store: &StoreContents<'_>,
    configurations: &'a [Configuration],
) -> BTreeMap<Option<&'a str>, Vec<Trial<'a>>> {
    let training = &store.set.training;
    let mut families = BTreeMap::<_, Vec<Trial<'a>>>::new();
    for values in training.values.rows() {
        let mut on_problem = BTreeMap::<_, Vec<Trial<'a>>>::new();
        for (algorithm, value) in values.known().filter(|&(at, _)| !configurations[at].is_empty()) {
            let configuration = &configurations[algorithm];
            let trial = Trial { configuration, cost: training.cost_sign() * value };
            on_problem.entry(configuration.family.as_deref()).or_default().push(trial);
        }
        for (family, trials) in on_problem.into_iter().filter(|(_, trials)| trials.len() > 1) {
            let costs = standardised(&Vec::from_iter(trials.iter().map(|trial| trial.cost)));
            let trials = trials.into_iter().zip(costs).map(|(trial, cost)| Trial { cost, ..trial });
            families.entry(family).or_default().extend(trials);
        }
    }
    families
}

/// Those of the parameters that vary, the greatest first.
fn effects<'a>(trials: &[Trial<'a>]) -> Vec<Effect<'a>> {
    let names: BTreeSet<&String> =
        trials.iter().flat_map(|trial| trial.configuration.parameters.keys()).collect();
    let mut effects = Vec::new();
    for parameter in names {
        let bands = bands(parameter, trials);
        if bands.len() > 1 {
            effects.push(Effect {
                parameter,
                share: explained_share(&bands, trials),
                good_values: good_values(&bands),
            });
        }
    }
    effects.sort_by(|a, b| b.share.total_cmp(&a.share));
    effects
}

fn bands(parameter: &str, trials: &[Trial<'_>]) -> BTreeMap<BandKey, Band> {
    let values = trials.iter().map(|trial| trial.configuration.parameters.get(parameter));
    let numbers = sorted_known(values.clone().filter_map(|value| value?.as_number()));
    let mut bands = BTreeMap::<BandKey, Band>::new();
    for (trial, value) in trials.iter().zip(values) {
        let own_number = value.and_then(|value| value.as_number());
        let key = match (own_number, value) {
            (Some(own), _) => {
                let below = numbers.partition_point(|&other| other < own);
                let through = numbers.partition_point(|&other| other <= own);
                BandKey::Numbers(BANDS * below.midpoint(through) / numbers.len())
            }
            (None, Some(category)) => BandKey::Category(category.to_string()),
            (None, None) => BandKey::Unset,
        };
        let band = bands.entry(key).or_default();
        band.costs.push(trial.cost);
        band.numbers.extend(own_number);
    }
    bands
}

/// Epsilon squared: the share of the variance between the bands, less what chance alone would give.
fn explained_share(bands: &BTreeMap<BandKey, Band>, trials: &[Trial<'_>]) -> f64 {
    let total: f64 = trials.iter().map(|trial| trial.cost * trial.cost).sum();
    let between: f64 = bands.values().map(|band| band.costs.len() as f64 * band.mean_cost().powi(2)).sum();
    if trials.len() == bands.len() {
        return 0.0;
    }
    let within_each = (total - between) / (trials.len() - bands.len()) as f64;
    ((between - (bands.len() - 1) as f64 * within_each) / total).max(0.0)
}

/// In words, with neighbouring bands of numbers joined into one range.
fn good_values(bands: &BTreeMap<BandKey, Band>) -> String {
    let means = sorted_known(bands.values().map(Band::mean_cost));
    let best = quantile(&means, 0.0);
    let limit = best + GOOD_SHARE * (quantile(&means, 1.0) - best);
    let is_good = |band: &Band| band.mean_cost() <= limit;

    let numeric: Vec<&Band> = bands.values().filter(|band| !band.numbers.is_empty()).collect();
    let mut named = Vec::new();
    for neighbors in numeric.split(|band| !is_good(band)).filter(|neighbors| !neighbors.is_empty()) {
        let numbers = sorted_known(neighbors.iter().flat_map(|band| band.numbers.iter().copied()));
        let are_whole = numbers.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e9);
        let show = |value: f64| if are_whole { value.to_string() } else { number(value) };
        let [low, high] = [0.0, 1.0].map(|share| show(quantile(&numbers, share)));
        named.push(if low == high { low } else { format!("{low} to {high}") });
    }
    for (key, _) in bands.iter().filter(|(_, band)| is_good(band)) {
        match key {
            BandKey::Numbers(_) => {}
            BandKey::Category(category) => named.push(clip(category, NAME_ROOM)),
            BandKey::Unset => named.push("not set".into()),
        }
    }
    if named.len() > MOST_VALUES_NAMED {
        named.truncate(MOST_VALUES_NAMED);
        named.push("…".into());
    }
    named.join(", ")
}
