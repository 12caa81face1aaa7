//! The stored index of a large store: its scale, its points and its projection, but never the tree.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use whichalgo_core::error::Result;
use whichalgo_core::matrix::Matrix;
use whichalgo_learn::neighbors::{Index, Layout, Scale, Searcher};

use super::catalog::Catalog;
use super::errors::damaged;
use super::facts::Facts;
use super::problem::ProblemRecord;
use super::record::{decode, encode};
use super::tables::{BLOB_CHUNK, TableId, Tables, Writer};

const FLOATS_PER_CHUNK: usize = BLOB_CHUNK / size_of::<f32>();

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IndexHead {
    /// The features that the scale and the points have, in the order of their names.
    pub features: Vec<u32>,
    /// The retired algorithms decide which problems are ranked.
    pub retired: BTreeSet<u32>,
    pub scale: Scale,
    pub novelty_threshold: f64,
}

impl IndexHead {
    pub fn load(tables: &dyn Tables) -> Result<Self> {
        decode(&tables.blob_bytes(TableId::Index, "head")?)
    }
}

pub(crate) struct StoredIndex {
    pub head: IndexHead,
    /// By problem id: whether it has labels.
    pub ranked: Vec<bool>,
    /// Its items are problem ids.
    pub index: Index,
}

/// What an index must know of a problem, beside its features.
#[derive(Clone, Copy, Default)]
pub(crate) struct Member {
    id: u32,
    /// A hash of the name: groups are only told apart, for the usual distance.
    group: u64,
    ranked: bool,
}

impl Member {
    pub fn new(id: u32, record: &ProblemRecord, facts: &Facts, ranked: bool) -> Self {
        let group = FixedState::default().hash_one(facts.group_of(record));
        Self { id, group, ranked }
    }
}

impl StoredIndex {
    /// `members` are in the order of their names, and `values` has a row of unscaled `features` for each.
    pub fn build(
        catalog: &Catalog,
        members: &[Member],
        features: Vec<u32>,
        values: Matrix,
        scale: Scale,
    ) -> Self {
        let searcher = Searcher::new(scale.apply_all(values));
        let novelty_threshold = searcher.novelty_threshold(|row| members[row].group);
        let mut index = searcher.into_index();
        let mut ranked = vec![false; catalog.next_problem as usize];
        index.layout.items.iter_mut().for_each(|item| *item = members[*item as usize].id);
        members.iter().for_each(|member| ranked[member.id as usize] = member.ranked);
        Self {
            head: IndexHead { features, retired: catalog.retired.clone(), scale, novelty_threshold },
            ranked,
            index,
        }
    }

    pub fn load(tables: &dyn Tables) -> Result<Self> {
        let (layout, ranked): (Layout, Vec<bool>) = decode(&tables.blob_bytes(TableId::Index, "layout")?)?;
        let mut points = vec![0.0; layout.slot_count() * layout.width];
        points.par_chunks_mut(FLOATS_PER_CHUNK).enumerate().try_for_each(|(chunk, floats)| {
            let bytes = tables.chunk(TableId::Index, "points", chunk)?;
            if bytes.len() != size_of_val(floats) {
                return Err(damaged("the index does not fit its layout"));
            }
            floats
                .iter_mut()
                .zip(bytes.as_chunks().0)
                .for_each(|(float, bytes)| *float = f32::from_le_bytes(*bytes));
            Ok(())
        })?;
        Ok(Self { head: IndexHead::load(tables)?, ranked, index: Index::new(layout, points) })
    }

    pub fn save(&self, writer: &mut Writer<'_>) -> Result<()> {
        writer.clear_index()?;
        writer.put_blob(TableId::Index, "head", &encode(&self.head))?;
        writer.put_blob(TableId::Index, "layout", &encode(&(&self.index.layout, &self.ranked)))?;
        self.index.points.chunks(FLOATS_PER_CHUNK).enumerate().try_for_each(|(chunk, floats)| {
            let bytes: Vec<[u8; 4]> = floats.iter().map(|float| float.to_le_bytes()).collect();
            writer.put_chunk(TableId::Index, "points", chunk, bytes.as_flattened())
        })
    }
}
