//! Checks what the compressed buffers of Arrow IPC say they unpack to, before any is unpacked.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use whichalgo_core::error::Result;

use super::limits;

/// Damage ends the count early, and is then the reader's to report.
pub(super) fn check(mut file: &File, has_footer: bool) -> Result<()> {
    let mut unpacked = 0;
    if has_footer {
        for start in message_starts(file).unwrap_or_default() {
            count_message(file, start, &mut unpacked);
        }
    } else {
        let mut start = Some(0);
        while let Some(at) = start {
            start = count_message(file, at, &mut unpacked);
        }
    }
    let packed =
        super::columnar::decoded(|| file.seek(SeekFrom::End(0)).and_then(|end| file.rewind().map(|()| end)))?;
    limits::check_unpacked(packed, unpacked)
}

fn bytes_at(mut file: &File, start: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).and_then(|_| file.take(length).read_to_end(&mut bytes)).ok()?;
    Some(bytes)
}

fn length_at(file: &File, start: u64) -> Option<u32> {
    Some(u32::from_le_bytes(bytes_at(file, start, 4)?.try_into().ok()?))
}

fn message_starts(file: &File) -> Option<Vec<u64>> {
    // The file ends in the footer, its length in four bytes, and "ARROW1".
    let end = file.metadata().ok()?.len().checked_sub(10)?;
    let length = u64::from(length_at(file, end)?);
    let bytes = bytes_at(file, end.checked_sub(length)?, length)?;
    let footer = arrow_ipc::root_as_footer(&bytes).ok()?;
    let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
    Some(blocks.map(|block| block.offset().unsigned_abs()).collect())
}

/// Adds the sizes of the message at `start`, and returns where the next one begins.
fn count_message(file: &File, start: u64, unpacked: &mut u64) -> Option<u64> {
    let start = if length_at(file, start)? == u32::MAX { start + 4 } else { start };
    let length = u64::from(length_at(file, start)?);
    let bytes = bytes_at(file, start + 4, length)?;
    let message = arrow_ipc::root_as_message(&bytes).ok()?;
    let body = start + 4 + length;
    let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
    let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
    for buffer in buffers.into_iter().flatten().filter(|buffer| buffer.length() >= 8) {
        let prefix = bytes_at(file, body.checked_add(buffer.offset().unsigned_abs())?, 8)?;
        *unpacked =
            unpacked.saturating_add(i64::from_le_bytes(prefix.try_into().ok()?).max(0).unsigned_abs());
    }
    body.checked_add(message.bodyLength().unsigned_abs())
}
