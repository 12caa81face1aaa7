//! Passes over the stored problems, in the order of their names and in bounded memory.

use rayon::prelude::*;

use super::{Frame, Snapshot};
use crate::control::Control;
use crate::error::{Result, bail};
use crate::matrix::Matrix;
use crate::neighbors::{Scale, Scaling};
use crate::store::{IndexHead, ProblemRecord};

impl Snapshot {
    pub(super) fn problem_ids(&self) -> Result<Vec<u32>> {
        ProblemRecord::ids_by_name(self.tables(), self.catalog())
    }

    /// Maps every problem in parallel, and yields the results in batches.
    pub(crate) fn batches<'a, T: Send>(
        &'a self,
        control: &'a Control,
        map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
    ) -> Result<impl Iterator<Item = Result<Vec<T>>> + 'a> {
        Ok(self.batches_of(self.problem_ids()?, control, map))
    }

    fn batches_of<'a, T: Send>(
        &'a self,
        ids: Vec<u32>,
        control: &'a Control,
        map: impl Fn(u32, ProblemRecord) -> Result<Option<T>> + Sync + 'a,
    ) -> impl Iterator<Item = Result<Vec<T>>> + 'a {
        let tables = self.tables();
        let catalog = self.catalog();
        let cells = catalog.run_count as usize / self.problem_count().max(1)
            + catalog.features.id_limit()
            + catalog.algorithms.id_limit();
        let size = ((1 << 18) / cells.max(32)).max(1);
        let stage = control.stage("reading the store", ids.len());
        (0..ids.len()).step_by(size).map(move |start| {
            let ids = &ids[start..ids.len().min(start + size)];
            let mapped: Vec<_> = ids
                .par_iter()
                .with_min_len(16)
                .map(|&id| map(id, ProblemRecord::load(tables, id)?))
                .collect();
            stage.advance(ids.len())?;
            mapped.into_iter().filter_map(Result::transpose).collect()
        })
    }

    /// At most `most` problems, evenly spread over those that may pass the filter, and how many each stands for.
    pub(super) fn sample(&self, frame: &Frame, most: usize, control: &Control) -> Result<(Vec<u32>, usize)> {
        let ids = if self.problem_count() > most && frame.has_filter() {
            let admitted = |id, record| Ok(frame.admits(self, id, &record)?.then_some(id));
            self.batches(control, admitted)?.collect::<Result<Vec<_>>>()?.concat()
        } else {
            self.problem_ids()?
        };
        let step = ids.len().div_ceil(most).max(1);
        Ok((ids.into_iter().step_by(step).collect(), step))
    }

    /// The features of those problems for which `read` gives something; that goes to `take`.
    pub(super) fn gather<T: Send>(
        &self,
        frame: &Frame,
        ids: Vec<u32>,
        control: &Control,
        read: impl Fn(u32, &ProblemRecord) -> Result<Option<T>> + Sync,
        mut take: impl FnMut(T),
    ) -> Result<Matrix> {
        let mut cells = Vec::with_capacity(ids.len() * frame.features.len());
        let mut rows = 0;
        let with_features = |id, record: ProblemRecord| {
            let features = || frame.features.feature_row(&record.facts());
            Ok(read(id, &record)?.map(|item| (features(), item)))
        };
        for batch in self.batches_of(ids, control, with_features) {
            for (features, item) in batch? {
                cells.extend(features);
                rows += 1;
                take(item);
            }
        }
        Ok(Matrix::new(rows, frame.features.len(), cells))
    }

    /// The whole store's scale, whatever the filter; a large store keeps the one that its index has.
    ///
    /// `at_hand` spares a pass if it has every problem's features.
    pub(super) fn scale(&self, frame: &Frame, at_hand: Option<&Matrix>, control: &Control) -> Result<Scale> {
        if self.catalog().index_revision.is_some() && frame.scaling == Scaling::MinMax {
            let IndexHead { scale, features, .. } = IndexHead::load(self.tables())?;
            let is_used = |column: &usize| frame.features.column(features[*column]).is_some();
            return Ok(scale.select((0..features.len()).filter(is_used)));
        }
        Ok(match at_hand.filter(|features| features.row_count() == self.problem_count()) {
            Some(all) => Scale::fit(frame.scaling, all),
            None => {
                let all = self.gather(frame, self.problem_ids()?, control, |_, _| Ok(Some(())), drop)?;
                Scale::fit(frame.scaling, &all)
            }
        })
    }
}

pub(super) fn require_some(problems: usize) -> Result<()> {
    if problems == 0 {
        bail!("no stored problem passes the filter; loosen --where");
    }
    Ok(())
}
