//! Access by table and key, for the callers that do not use the typed methods yet.
#![allow(dead_code)]

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{Record, decode, encode};
use super::tables::{TableId, Tables, Writer, id_in};
use super::{IngestRecord, ProblemRecord};
use crate::error::Result;

fn decode_in<T: DeserializeOwned + 'static>(table: TableId, bytes: &[u8]) -> Result<T> {
    let record: Box<dyn Any> = match table {
        TableId::Problems => Box::new(ProblemRecord::decode(bytes)?),
        TableId::Ingests => Box::new(IngestRecord::decode(bytes)?),
        _ => return decode(bytes),
    };
    Ok(*record.downcast().expect("a table holds one kind of record"))
}

impl dyn Tables + '_ {
    pub fn get<T: DeserializeOwned + 'static>(&self, table: TableId, key: &[u8]) -> Result<Option<T>> {
        self.bytes(table, key)?.map(|bytes| decode_in(table, &bytes)).transpose()
    }

    pub fn all<T: DeserializeOwned + 'static>(&self, table: TableId) -> Result<Vec<(u32, T)>> {
        let mut records = Vec::new();
        self.scan(table, &[], &mut |key, bytes| {
            records.push((id_in(key)?, decode_in(table, bytes)?));
            Ok(true)
        })?;
        Ok(records)
    }

    pub fn blob<T: DeserializeOwned>(&self, table: TableId, blob: &str) -> Result<T> {
        decode(&self.blob_bytes(table, blob)?)
    }
}

impl Writer<'_> {
    pub fn put(&mut self, table: TableId, key: &[u8], record: &impl Serialize) -> Result<()> {
        self.put_bytes(table, key, &encode(record))
    }
}
