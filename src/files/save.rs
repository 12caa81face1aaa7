//! Replaces a file only with a complete one.

use std::fs::{self, File};
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::write::{Format, write_batches};
use crate::error::{Error, ErrorKind, Result};

pub(crate) fn save_batches(
    path: &Path,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let format = Format::from_path(path)?;
    replace_file(path, |file| write_batches(file, format, schema, batches))
}

/// Has `write` fill a new file beside `path`, which takes its place once all is on the disk.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = |error: std::io::Error| Error::io("write", path, error);
    let fill = |file: &mut File| {
        write(file).map_err(
            |error| if error.kind() == ErrorKind::Io { error.in_file(path.display()) } else { error },
        )
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device has no old content to keep, and must not be replaced.
        return fill(&mut File::create(path).map_err(failed)?);
    }
    // Through a link, the file behind it is the one to replace.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let mut draft = tempfile::Builder::new()
        .prefix(".whichalgo-")
        .make_in(folder, |draft| File::create_new(draft))
        .map_err(failed)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(failed)?;
    draft.persist(&target).map(drop).map_err(|error| failed(error.error))
}
