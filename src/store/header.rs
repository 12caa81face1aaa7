//! The first sector of the file: the format's number, and redb's header.
//!
//! The sizes and places in redb's header are those of the release of redb that `Cargo.toml` pins. A test
//! holds them against what redb does.

use whichalgo_core::error::{Error, ErrorKind, Result};
use whichalgo_core::message::{command, message};

use super::errors::{damaged, too_new};

/// The format that this release writes, and the newest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 2;

const MAGIC: &[u8; 12] = b"whichalgo\0\r\n";
pub(super) const CRC: usize = 4;
/// The magic, the format's number and their checksum.
const PREAMBLE: usize = MAGIC.len() + 4 + CRC;
pub(super) const REDB_HEADER: usize = 320;
/// The byte of redb's header whose lowest bit says which of its two commit slots counts.
const REDB_FLAGS: usize = 9;
const REDB_COMMIT_SLOTS: usize = 64;
const REDB_SLOT_SIZE: usize = 128;
/// Where in a slot its transaction's number is.
const REDB_TRANSACTION: std::ops::Range<usize> = 104..112;
pub(super) const HEADER_SIZE: usize = PREAMBLE + REDB_HEADER + CRC;

pub(super) fn checksum(page: u64, bytes: &[u8]) -> [u8; CRC] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&page.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

fn is_intact(with_checksum: &[u8]) -> bool {
    let (bytes, crc) = with_checksum.split_at(with_checksum.len() - CRC);
    crc == checksum(0, bytes)
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub format: u32,
    pub redb: [u8; REDB_HEADER],
}

impl Header {
    /// Refuses what is no store, or a newer one. Bytes past the end of a short file are given as zeros.
    pub fn parse(bytes: &[u8; HEADER_SIZE]) -> Result<Self> {
        let (preamble, rest) = bytes.split_at(PREAMBLE);
        let Some(format) = preamble.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk) else {
            let message = message![
                "this is not a whichalgo store, or its start is damaged; name a file that ",
                command("ingest"),
                " made"
            ];
            return Err(Error::new(ErrorKind::NotAStore, message));
        };
        if !is_intact(preamble) {
            return Err(damaged("its start is altered or cut short"));
        }
        let format = u32::from_le_bytes(*format);
        if format > FORMAT_VERSION {
            let what =
                format!("it has format {format}, and this release reads up to format {FORMAT_VERSION}");
            return Err(too_new(what));
        }
        match rest.first_chunk() {
            Some(&redb) if is_intact(rest) => Ok(Self { format, redb }),
            _ => Err(damaged("its header fails its checksum")),
        }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = [MAGIC.as_slice(), &self.format.to_le_bytes()].concat();
        bytes.extend(checksum(0, &bytes));
        bytes.extend(self.redb);
        bytes.extend(checksum(0, &self.redb));
        bytes
    }

    /// Which commit slot counts. The write that changes it is the moment of a commit.
    pub fn primary_slot(&self) -> u8 {
        self.redb[REDB_FLAGS] & 1
    }

    fn last_commit(&self) -> &[u8] {
        &self.redb[REDB_COMMIT_SLOTS + usize::from(self.primary_slot()) * REDB_SLOT_SIZE..][..REDB_SLOT_SIZE]
    }

    /// Whether the last commits have one number but differ, as they cannot in one store.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.last_commit()[REDB_TRANSACTION] == other.last_commit()[REDB_TRANSACTION]
            && self.last_commit() != other.last_commit()
    }

    pub fn has_same_commits(&self, other: &Self) -> bool {
        self.redb[REDB_COMMIT_SLOTS..] == other.redb[REDB_COMMIT_SLOTS..]
    }
}
