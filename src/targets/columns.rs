//! Which algorithms or features a query's tables have as columns.

use std::ops::Range;

use whichalgo_core::names::Names;

/// Some of a catalog's names as the columns of a table, in the order of the names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ColumnIndex {
    pub ids: Vec<u32>,
    pub names: Vec<String>,
    /// By id.
    columns: Vec<Option<u32>>,
}

impl ColumnIndex {
    pub fn new(all: &Names, ids: Vec<u32>) -> Self {
        let mut columns = vec![None; all.id_limit()];
        for (column, &id) in ids.iter().enumerate() {
            columns[id as usize] = Some(column as u32);
        }
        Self { names: ids.iter().map(|&id| all.name(id).into()).collect(), ids, columns }
    }

    /// Names that need not be in a catalog, in their order. Each one's id is its column.
    pub fn numbered(names: Vec<String>) -> Self {
        let ids: Vec<u32> = (0..names.len() as u32).collect();
        Self { columns: ids.iter().copied().map(Some).collect(), ids, names }
    }

    /// Adds several columns for one id, whose `column` is the first of them.
    pub fn push_several(&mut self, id: u32, names: impl Iterator<Item = String>) -> Range<usize> {
        let start = self.len();
        self.columns[id as usize] = Some(start as u32);
        self.names.extend(names);
        self.ids.resize(self.names.len(), id);
        start..self.len()
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn column(&self, id: u32) -> Option<usize> {
        self.columns.get(id as usize).copied().flatten().map(|column| column as usize)
    }

    /// One cell per column, from `(id, cell)`; `unknown` where there is none.
    pub fn spread<T: Clone>(&self, cells: impl IntoIterator<Item = (u32, T)>, unknown: T) -> Vec<T> {
        let mut row = vec![unknown; self.len()];
        for (id, cell) in cells {
            if let Some(column) = self.column(id) {
                row[column] = cell;
            }
        }
        row
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let names: usize = self.names.iter().map(|name| size_of_val(name) + name.len()).sum();
        names + size_of_val(&*self.ids) + size_of_val(&*self.columns)
    }
}
