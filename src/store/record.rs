//! Records: one byte of version, then postcard. Each kind of record counts its own versions.

use serde::Serialize;
use serde::de::DeserializeOwned;
use whichalgo_core::error::Result;

use super::errors::{damaged, too_new};

/// A kind of record whose layout has changed, or may.
pub(super) trait Record: Sized {
    /// What it is called in a message.
    const NOUN: &str;
    /// The version that this release writes, and the newest that it reads.
    const VERSION: u8;

    fn encode(&self) -> Vec<u8>;

    /// Reads the body of any version from 1 to `VERSION`.
    fn decode_body(version: u8, body: &[u8]) -> Result<Self>;

    fn decode(bytes: &[u8]) -> Result<Self> {
        let (version, body) = split_version(bytes, Self::NOUN, Self::VERSION)?;
        Self::decode_body(version, body)
    }
}

fn split_version<'a>(bytes: &'a [u8], noun: &str, newest: u8) -> Result<(u8, &'a [u8])> {
    match bytes.split_first() {
        None | Some((0, _)) => Err(damaged("a record has no version")),
        Some((&version, _)) if version > newest => {
            Err(too_new(format_args!("{noun} has version {version}, and this release reads up to {newest}")))
        }
        Some((&version, body)) => Ok((version, body)),
    }
}

pub(super) fn with_version(version: u8, body: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(body, vec![version]).expect("records have known lengths")
}

pub(super) fn from_body<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(body) {
        Ok((record, [])) => Ok(record),
        _ => Err(damaged("a record does not decode")),
    }
}

/// Reads an older body that lacks the last fields, which come out empty.
///
/// Postcard writes `None`, 0, `false` and an empty collection each as one zero byte.
pub(super) fn from_shorter_body<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    const PADDING: [u8; 64] = [0; 64];
    let padded = [body, &PADDING].concat();
    match postcard::take_from_bytes(&padded) {
        Ok((record, unread)) if unread.len() <= PADDING.len() => Ok(record),
        _ => Err(damaged("a record does not decode")),
    }
}

/// Encodes a value of one of the derived or tiny kinds, which are all at their first version.
pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    with_version(1, value)
}

/// How many bytes a value would take in the file.
pub(crate) fn encoded_size(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (_, body) = split_version(bytes, "a record", 1)?;
    from_body(body)
}

/// Version 1 lacks the last field.
const MODEL_HEADER_VERSION: u8 = 2;

pub(super) fn encode_model_header(header: &impl Serialize) -> Vec<u8> {
    with_version(MODEL_HEADER_VERSION, header)
}

pub(super) fn decode_model_header<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (version, body) = split_version(bytes, "a model's header", MODEL_HEADER_VERSION)?;
    if version < MODEL_HEADER_VERSION { from_shorter_body(body) } else { from_body(body) }
}
