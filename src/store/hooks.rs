//! Lets this repository's tests reach under the store.

use std::sync::Arc;

use whichalgo_core::error::Result;

use super::file::StoreFile;
use super::pages::Owner;
use super::tables::{TableId, Tables};
use super::wait::Wait;
use super::writable::Decision;

pub(crate) fn on_disk(disk: Arc<dyn redb::StorageBackend>) -> Result<StoreFile> {
    StoreFile::on_disk(disk, Some(Owner::this_process()))
}

pub(crate) fn raw_records(tables: &dyn Tables, mut visit: impl FnMut(&str, &[u8], &[u8])) -> Result<()> {
    for (table, name) in TableId::ALL {
        tables.scan(table, &[], &mut |key, value| {
            visit(name, key, value);
            Ok(true)
        })?;
    }
    Ok(())
}

pub(crate) fn drop_record(file: &StoreFile, table: &str, key: &[u8], instead: Option<&[u8]>) -> Result<()> {
    file.write(&Wait::up_to(Wait::USUAL), |mut writer| {
        match (TableId::ALL.iter().find(|(_, name)| *name == table), instead) {
            (Some(&(table, _)), Some(bytes)) => writer.put_bytes(table, key, bytes)?,
            (Some(&(table, _)), None) => writer.delete(table, key)?,
            (None, _) => writer.add_table(table)?,
        }
        Ok(Decision::Commit(()))
    })
}

pub(crate) fn pretend_fork(file: &StoreFile) {
    file.pretend_fork();
}
