//! Infers the runs of ingests that did not store the values which they repeated.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::store::{IngestRecord, ProblemRecord, Role, RunKey, RunLog, RunRow};

/// An ingest that recorded whose values it repeated, but not which.
pub(super) struct Borrower {
    pub ingest: u32,
    pub lenders: BTreeSet<u32>,
}

impl Borrower {
    pub fn among(ingests: &[(u32, IngestRecord)]) -> Vec<Self> {
        let borrows =
            |record: &IngestRecord| !record.history.owns_repeats && !record.history.relies_on.is_empty();
        let borrowers = ingests.iter().filter(|(_, record)| borrows(record));
        borrowers
            .map(|(id, record)| Self { ingest: *id, lenders: record.history.relies_on.clone() })
            .collect()
    }

    /// The lenders' rows of one problem, but for those where the records speak against a repeat.
    pub fn borrowed_rows(&self, record: &ProblemRecord, runs: &RunLog) -> Vec<usize> {
        let own: Vec<&RunRow> = runs.rows.iter().filter(|row| row.ingest == self.ingest).collect();
        // An ingest that appends stores even the runs that are equal.
        if own.iter().any(|row| matches!(row.role(), Role::Appended { .. })) {
            return Vec::new();
        }
        let own_keys: HashSet<RunKey> = own.iter().map(|row| row.key()).collect();
        let ran: HashSet<u32> = own.iter().map(|row| row.algorithm).collect();
        let ran_again: HashSet<u32> =
            own.iter().filter(|row| row.role().shadows()).map(|row| row.algorithm).collect();
        // Where it left no run, it may have repeated no more than the lender's features.
        let described = |lender: u32| record.layers.iter().any(|layer| layer.ingest == lender);
        let lenders: HashSet<u32> =
            self.lenders.iter().copied().filter(|&lender| !own.is_empty() || !described(lender)).collect();
        let is_borrowed = |row: &RunRow| {
            let has_other_blocks = ran.contains(&row.algorithm) && !ran_again.contains(&row.algorithm);
            lenders.contains(&row.ingest) && !own_keys.contains(&row.key()) && !has_other_blocks
        };
        (0..runs.rows.len()).filter(|&row| is_borrowed(&runs.rows[row])).collect()
    }
}
