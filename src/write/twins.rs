//! Finds problems with exactly the features of another, by a fingerprint of those features.

use super::Transaction;
use crate::error::Result;
use crate::store::{ProblemRecord, TableId, id_in};

pub(crate) fn twin_key(fingerprint: u32, id: u32) -> [u8; 8] {
    (u64::from(fingerprint) << 32 | u64::from(id)).to_be_bytes()
}

impl Transaction<'_> {
    /// Files this write's fingerprints, in order, since scattered keys would rewrite the same pages many times.
    pub(super) fn file_fingerprints(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.accounts.fingerprints);
        let mut waiting: Vec<(u32, u32, bool)> =
            waiting.into_iter().map(|(id, (fingerprint, is_new))| (fingerprint, id, is_new)).collect();
        waiting.sort_unstable();
        let had_any = self.writer.tables().count(TableId::Twins)? > 0;
        for alike in waiting.chunk_by(|a, b| a.0 == b.0) {
            let is_wanted = had_any && alike.iter().any(|&(_, _, is_new)| is_new);
            let stored = is_wanted.then(|| self.first_with(alike[0].0)).transpose()?.flatten();
            let first = stored.unwrap_or(alike[0].1);
            for &(_, id, _) in alike.iter().filter(|&&(_, id, is_new)| is_new && id != first) {
                self.note_if_twins(id, first)?;
            }
        }
        self.accounts.remarks.twins.sort_unstable();
        let keys = waiting.into_iter().map(|(fingerprint, id, _)| (twin_key(fingerprint, id), Vec::new()));
        self.writer.put_all(TableId::Twins, keys.collect())
    }

    fn first_with(&self, fingerprint: u32) -> Result<Option<u32>> {
        let mut first = None;
        self.writer.tables().scan(TableId::Twins, &twin_key(fingerprint, 0), &mut |key, _| {
            first = key.starts_with(&fingerprint.to_be_bytes()).then(|| id_in(key)).transpose()?;
            Ok(false)
        })?;
        Ok(first)
    }

    fn note_if_twins(&mut self, id: u32, first: u32) -> Result<()> {
        let tables = self.writer.tables();
        let own = ProblemRecord::load(tables, id)?;
        let other = ProblemRecord::load(tables, first)?;
        if own.facts().features.known().eq(other.facts().features.known()) {
            self.accounts.remarks.twins.push((own.name, other.name));
        }
        Ok(())
    }
}
