//! Finds the stored problems behind an answer, in memory or through a large store's index.

use std::sync::Arc;

use rayon::prelude::*;

use crate::control::Control;
use crate::error::Result;
use crate::learn::Outcomes;
use crate::neighbors::{Hit, Scale};
use crate::snapshot::{Frame, Known, Live, Snapshot, View};
use crate::store::ProblemRecord;

pub(super) enum Finder {
    InMemory(Arc<View>),
    Indexed(Arc<Live>),
}

pub(super) enum Witness<'a> {
    Row(&'a View, usize),
    Read(Box<Known>),
    NameAlone(String),
}

impl Witness<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Row(view, row) => &view.problems[*row].name,
            Self::Read(known) => &known.name,
            Self::NameAlone(name) => name,
        }
    }

    pub fn outcomes(&self) -> Outcomes<'_> {
        match self {
            Self::Row(view, row) => view.training.outcomes(*row),
            Self::Read(known) => known.outcomes(),
            Self::NameAlone(_) => Outcomes { values: &[], ranks: &[], labels: &[] },
        }
    }
}

/// One query's neighbours, nearest first, with their distances.
pub(super) struct Found<'a> {
    pub witnesses: Vec<(Witness<'a>, f64)>,
    /// Whether one of them has no feature value, and so is near only by way of the medians.
    pub has_featureless: bool,
}

/// Which problems may be neighbours, and what is wanted of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Among {
    /// Those with labels; where there is none, all.
    Ranked,
    AllByName,
}

impl Finder {
    pub fn new(snapshot: &Snapshot, frame: &Frame, control: &Control) -> Result<Self> {
        snapshot
            .live(frame, control)?
            .map_or_else(|| snapshot.view(frame, control).map(Self::InMemory), |live| Ok(Self::Indexed(live)))
    }

    pub fn problem_count(&self) -> usize {
        match self {
            Self::InMemory(view) => view.problems.len(),
            Self::Indexed(live) => live.problem_count,
        }
    }

    pub fn usual_distance(&self) -> Result<f64> {
        match self {
            Self::InMemory(view) => view.usual_distance(),
            Self::Indexed(live) => Ok(live.base.head.usual_distance),
        }
    }

    pub fn scale(&self) -> &Scale {
        match self {
            Self::InMemory(view) => &view.training.scale,
            Self::Indexed(live) => &live.base.head.scale,
        }
    }

    /// The k nearest to each row of raw features.
    pub fn find(
        &self,
        snapshot: &Snapshot,
        frame: &Frame,
        rows: &[Vec<f64>],
        k: usize,
        among: Among,
    ) -> Result<Vec<Found<'_>>> {
        let scaled: Vec<Vec<f64>> = rows.iter().map(|row| self.scale().apply(row)).collect();
        let (queries, k): (Vec<&[f64]>, _) =
            (scaled.iter().map(Vec::as_slice).collect(), k.min(self.problem_count()));
        match self {
            Self::InMemory(view) => {
                let electorate = view.electorate()?;
                let is_enough = electorate.rows.len() == view.problems.len()
                    || among == Among::Ranked && !electorate.rows.is_empty();
                let found = if is_enough {
                    electorate.searcher.nearest_each(&queries, k, |_, _| false)
                } else {
                    view.everyone()?.nearest_each(&queries, k, |_, _| false)
                };
                let row =
                    |hit: &Hit| if is_enough { electorate.rows[hit.row as usize] } else { hit.row as usize };
                let is_featureless =
                    |hit: Hit| view.training.features.row(row(&hit)).iter().all(|value| value.is_nan());
                let describe = |hits: &Vec<Hit>| Found {
                    witnesses: hits.iter().map(|hit| (Witness::Row(view, row(hit)), hit.distance)).collect(),
                    has_featureless: hits.iter().copied().any(is_featureless),
                };
                Ok(found.iter().map(describe).collect())
            }
            Self::Indexed(live) => {
                let only_ranked = among == Among::Ranked && live.ranked_count > 0;
                let found = live
                    .nearest_each(snapshot, &queries, k, |_, id| only_ranked && !live.ranked[id as usize])?;
                let witness = |(hit, record): (Hit, ProblemRecord)| {
                    let known =
                        if among == Among::Ranked { frame.known(snapshot, hit.row, &record)? } else { None };
                    Ok((
                        known.map_or(Witness::NameAlone(record.name), |known| Witness::Read(Box::new(known))),
                        hit.distance,
                    ))
                };
                let is_featureless = |(_, record): &(Hit, ProblemRecord)| {
                    let facts = record.facts();
                    !facts
                        .features
                        .iter()
                        .any(|(id, value)| !value.is_nan() && frame.features.column(id).is_some())
                };
                let describe = |hits: Vec<_>| {
                    let has_featureless = hits.iter().any(is_featureless);
                    Ok(Found {
                        witnesses: hits.into_iter().map(witness).collect::<Result<_>>()?,
                        has_featureless,
                    })
                };
                found.into_par_iter().with_min_len(8).map(describe).collect()
            }
        }
    }
}
