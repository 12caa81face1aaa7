//! A store at one moment, and what queries have learned about it.

mod filter;
mod frame;
mod graph;
mod live;
mod memo;
mod reading;
mod trained;
mod training;
mod view;

use std::sync::Arc;

pub(crate) use frame::{Frame, Known, Remarks};
pub(crate) use live::Live;
pub(crate) use trained::{SavedModel, Trained};
pub(crate) use view::View;

use self::memo::Memo;
use crate::control::Control;
use crate::error::Result;
use crate::learn::Recipe;
use crate::learn::baseline::Baseline;
use crate::learn::next::Portfolio;
use crate::options::Scope;
use crate::store::{Catalog, Reader, StoreFile, Tables};

/// All that is worth keeping for one revision of a store.
pub(crate) struct Learned {
    catalog: Catalog,
    frames: Memo<(Scope, Option<Vec<String>>), Frame>,
    views: Memo<(String, usize), View>,
    totals: Memo<String, Baseline>,
    trained: Memo<(String, Recipe), Trained>,
    pub(crate) portfolios: Memo<(String, Recipe), Portfolio>,
    live: Memo<(), Live>,
    /// For the frames that the stored index does not fit.
    own_indexes: Memo<String, Live>,
    /// What earlier revisions of a large store learned, to be brought up to date instead of built anew.
    earlier_live: Option<Arc<Live>>,
    earlier_graphs: Vec<((String, Recipe), Arc<Trained>)>,
}

impl Learned {
    fn after(earlier: Option<&Self>, catalog: Catalog) -> Self {
        let earlier = earlier.filter(|earlier| {
            catalog.index_revision.is_some()
                && earlier.catalog.index_revision == catalog.index_revision
                && earlier.catalog.revision < catalog.revision
        });
        let graphs = |earlier: &Self| {
            let own = earlier
                .trained
                .entries()
                .into_iter()
                .filter(|(_, trained)| matches!(**trained, Trained::Graph(_)));
            Some(own.collect::<Vec<_>>())
                .filter(|own| !own.is_empty())
                .unwrap_or_else(|| earlier.earlier_graphs.clone())
        };
        Self {
            earlier_live: earlier
                .and_then(|earlier| earlier.live.find(|()| true).or_else(|| earlier.earlier_live.clone())),
            earlier_graphs: earlier.map(graphs).unwrap_or_default(),
            catalog,
            frames: Memo::default(),
            views: Memo::default(),
            totals: Memo::default(),
            trained: Memo::default(),
            portfolios: Memo::default(),
            live: Memo::default(),
            own_indexes: Memo::default(),
        }
    }
}

/// A store at one moment. It is cheap to take and to clone, and later writes do not disturb it.
///
/// Queries never write. What one learns is kept for the next, also across snapshots of an unchanged store.
/// While a snapshot lives, the file cannot reuse the pages that it sees and `compact` waits, so a long-lived
/// program should hold a [`Selector`](crate::Selector) or take snapshots as it needs them.
#[derive(Clone)]
#[non_exhaustive]
pub struct Snapshot {
    reader: Arc<Reader>,
    /// Keeps the store open for the reader, should the last handle go first.
    _file: Arc<StoreFile>,
    pub(crate) learned: Arc<Learned>,
}

impl Snapshot {
    pub(crate) fn new(file: Arc<StoreFile>, reader: Reader, earlier: Option<&Arc<Learned>>) -> Result<Self> {
        let catalog = Catalog::load(&reader)?;
        let learned = match earlier {
            Some(earlier) if earlier.catalog == catalog => earlier.clone(),
            _ => Arc::new(Learned::after(earlier.map(AsRef::as_ref), catalog)),
        };
        Ok(Self { reader: Arc::new(reader), _file: file, learned })
    }

    /// A number that rises with every write that changes the stored data.
    pub fn revision(&self) -> u64 {
        self.catalog().revision
    }

    /// The number of problems.
    pub fn problem_count(&self) -> usize {
        self.catalog().problem_count as usize
    }

    /// The number of runs, those of older versions included.
    pub fn run_count(&self) -> usize {
        self.catalog().run_count as usize
    }

    /// The algorithms that are not retired, in the order of their names.
    pub fn algorithms(&self) -> Vec<&str> {
        self.catalog().active_algorithms().into_iter().map(|id| self.catalog().algorithms.name(id)).collect()
    }

    /// The names of the features, in order.
    pub fn feature_names(&self) -> Vec<&str> {
        self.catalog().features.names_in_use()
    }

    pub(crate) fn learned(&self) -> Arc<Learned> {
        self.learned.clone()
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.learned.catalog
    }

    pub(crate) fn tables(&self) -> &dyn Tables {
        self.reader.as_ref()
    }

    /// Resolves a scope. With `offered`, only the features that a query has count.
    pub(crate) fn frame(&self, scope: &Scope, offered: Option<&[String]>) -> Result<Arc<Frame>> {
        if let Some(frame) =
            self.learned.frames.find(|(own, names)| own == scope && names.as_deref() == offered)
        {
            return Ok(frame);
        }
        let key = (scope.clone(), offered.map(<[String]>::to_vec));
        self.learned.frames.get_or_make(key, || Frame::new(self, scope, offered))
    }

    /// All of a frame in memory.
    pub(crate) fn view(&self, frame: &Frame, control: &Control) -> Result<Arc<View>> {
        self.sampled_view(frame, usize::MAX, control)
    }

    /// The same, with at most about `most` problems, evenly spread over the names.
    pub(crate) fn sampled_view(&self, frame: &Frame, most: usize, control: &Control) -> Result<Arc<View>> {
        let most = most.min(self.problem_count()).max(1);
        self.learned.views.get_or_make((frame.key.clone(), most), || View::load(self, frame, most, control))
    }

    /// The baseline of a frame, without holding its problems in memory.
    pub(crate) fn totals(&self, frame: &Frame, control: &Control) -> Result<Arc<Baseline>> {
        self.learned.totals.get_or_make(frame.key.clone(), || {
            let mut totals = Baseline::empty(frame.algorithms.len(), frame.goal.cost_sign());
            for batch in self.batches(control, |id, record| frame.known(self, id, &record))? {
                batch?.iter().for_each(|known| totals.add(known.outcomes()));
            }
            Ok(totals)
        })
    }

    /// An index for a large store: the stored one where it fits the frame, or else one made now.
    pub(crate) fn live(&self, frame: &Frame, control: &Control) -> Result<Option<Arc<Live>>> {
        let Learned { catalog, live, own_indexes, earlier_live, .. } = self.learned.as_ref();
        if frame.fits_stored_index {
            return live.get_or_make((), || Live::load(self, earlier_live.as_deref())).map(Some);
        }
        let build = |_| own_indexes.get_or_make(frame.key.clone(), || Live::build(self, frame, control));
        catalog.index_revision.map(build).transpose()
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snapshot").field("revision", &self.revision()).finish_non_exhaustive()
    }
}
