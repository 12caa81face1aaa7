//! Which of a store's algorithms and features a query names.

use std::collections::BTreeSet;

use whichalgo_core::error::{Result, bail, counted, list_names};
use whichalgo_core::message::{Field, Notice, command, message, notice};
use whichalgo_core::vector::other_embedder;

use crate::options::Scope;
use crate::store::Catalog;
use crate::targets::FeatureColumns;

/// The named algorithms, or all active ones, in the order of their names.
pub(super) fn choose_algorithms(catalog: &Catalog, names: &[String]) -> Result<Vec<u32>> {
    let mut chosen = BTreeSet::new();
    for name in names.iter().flat_map(|given| split_unless_known(catalog, given)) {
        let Some(id) = catalog.algorithms.id(name) else {
            let known = list_names(catalog.algorithms.names_in_use());
            bail!([Algorithm: name], "the store has no algorithm {name:?}; it has {known}");
        };
        if catalog.retired.contains(&id) {
            bail!([Algorithm: name], message!["the algorithm {name:?} is retired; leave it out, or bring it back with ", command("retire").with("undo")]);
        }
        chosen.insert(id);
    }
    let mut ids = catalog.active_algorithms();
    ids.retain(|id| chosen.is_empty() || chosen.contains(id));
    Ok(ids)
}

/// A configuration's name may hold commas, and so may a list of names.
fn split_unless_known<'a>(catalog: &Catalog, given: &'a str) -> Vec<&'a str> {
    if catalog.algorithms.id(given).is_some() { vec![given] } else { given.split(',').collect() }
}

/// For the algorithms that a query names although they belong to another task.
pub(super) fn never_ran_notice(catalog: &Catalog, scope: &Scope, ids: Vec<u32>) -> Option<Notice> {
    if scope.algorithms.is_empty() || ids.is_empty() {
        return None;
    }
    let names: Vec<&str> = ids.into_iter().map(|id| catalog.algorithms.name(id)).collect();
    let notice =
        notice!(LeftOut, "algorithms that never ran on this task are left out: {}", list_names(&names));
    Some(notice.about_each(Field::Algorithm, names))
}

fn is_of_family(feature: &str, family: &str) -> bool {
    feature.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The features of the named families, or all, in the order of their names.
pub(super) fn choose_features(catalog: &Catalog, families: &[String]) -> Result<Vec<u32>> {
    let mut ids = catalog.features.in_use();
    let name = |id: &u32| catalog.features.name(*id);
    for family in families {
        if !ids.iter().any(|id| is_of_family(name(id), family)) {
            let known: BTreeSet<&str> = ids.iter().filter_map(|id| name(id).split('.').next()).collect();
            bail!(
                [Value: family],
                "the store has no features of the family {family:?}; its families are {}",
                list_names(known)
            );
        }
    }
    ids.retain(|id| families.is_empty() || families.iter().any(|family| is_of_family(name(id), family)));
    Ok(ids)
}

/// Takes the vectors out of some features, and gives their names.
pub(super) fn take_vectors(catalog: &Catalog, features: &mut Vec<u32>) -> Vec<String> {
    let vectors = features.extract_if(.., |id| catalog.vectors.contains_key(id));
    vectors.map(|id| catalog.features.name(id).into()).collect()
}

/// Refuses stored vectors whose embedder is none of those that a query names.
pub(super) fn check_embedders(features: &FeatureColumns, named: &[String]) -> Result<()> {
    for vector in &features.vectors {
        if let (Some(stored), Some(given)) = (&vector.embedder, named.first())
            && !named.contains(stored)
        {
            return Err(other_embedder(&vector.name, stored, given));
        }
    }
    Ok(())
}

/// Keeps the features that a query offers, and gives each one's position in the query.
pub(super) fn keep_offered(
    catalog: &Catalog,
    features: &mut Vec<u32>,
    offered: &[String],
    notices: &mut Vec<Notice>,
) -> Vec<usize> {
    let offered = catalog.features.respell(offered.iter().map(String::as_str));
    let positions: foldhash::HashMap<&str, usize> = offered.iter().copied().zip(0..).collect();
    let name = |id: &u32| catalog.features.name(*id);

    let absent: Vec<&str> = features.iter().map(name).filter(|name| !positions.contains_key(name)).collect();
    if !absent.is_empty() && !offered.is_empty() {
        let notice = notice!(
            MissingFeatures,
            "{} of the store, absent from the query, will count for nothing: {}",
            counted(absent.len(), "feature"),
            list_names(&absent)
        );
        notices.push(notice.about_each(Field::Feature, absent));
    }
    let unknown: Vec<&str> =
        offered.iter().copied().filter(|name| catalog.features.id(name).is_none()).collect();
    if !unknown.is_empty() {
        let notice = notice!(
            UnknownFeatures,
            "{} of the query, unknown to the store, will count for nothing: {}",
            counted(unknown.len(), "feature"),
            list_names(&unknown)
        );
        notices.push(notice.about_each(Field::Feature, unknown));
    }
    features.retain(|id| positions.contains_key(name(id)));
    features.iter().map(|id| positions[name(id)]).collect()
}
