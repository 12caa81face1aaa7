//! Puts a file in place only once it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, ErrorKind, Result, bail};

/// How the names of unfinished files begin.
pub const DRAFT_PREFIX: &str = ".whichalgo-";

/// A new file beside the one that it is to become. Dropping it deletes it.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn beside(path: &Path) -> io::Result<Self> {
        // Through a link, the file behind it is the one to replace.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        let file =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |name| File::create_new(name))?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, target })
    }

    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Has `write` fill the file. Its errors name the file that the draft is to become.
    pub fn filled(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<Self> {
        let mut draft = Self::beside(path).map_err(|cause| Error::io("write", path, cause))?;
        write(draft.file()).map_err(|error| name_output(error, path))?;
        Ok(draft)
    }

    /// Takes the place of any file of its name.
    pub fn replace(self) -> io::Result<()> {
        self.place(|file, target| file.persist(target))
    }

    /// Takes its name, unless a file has it.
    pub fn place_new(self) -> io::Result<()> {
        self.place(|file, target| file.persist_noclobber(target))
    }

    fn place(
        self,
        rename: fn(NamedTempFile, &Path) -> Result<File, tempfile::PersistError>,
    ) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        rename(self.file, &self.target)?;
        match File::open(self.target.with_file_name("")).and_then(|folder| folder.sync_all()) {
            Err(cause) if cannot_sync_folders(&cause) => Ok(()),
            synced => synced,
        }
    }
}

/// Windows and some file systems offer no such sync. Any other failure means that a crash may undo the rename.
fn cannot_sync_folders(cause: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    !cfg!(unix) || matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported)
}

fn name_output(error: Error, path: &Path) -> Error {
    if error.kind() == ErrorKind::Io { error.in_file(path.display()) } else { error }
}

/// A pipe or a device has no old content to keep, and must not be replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// Has `write` fill a new file beside `path`, which takes its place once all is on the disk.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = |cause: io::Error| Error::io("write", path, cause);
    if is_special(path) {
        return write(&mut File::create(path).map_err(failed)?).map_err(|error| name_output(error, path));
    }
    Draft::filled(path, write)?.replace().map_err(failed)
}

/// Fails where the file `output` could not be written. Ask before a write whose report is to go there.
///
/// ```
/// assert!(whichalgo::frontend::check_writable("no/such/folder/changes.csv").is_err());
/// ```
pub fn check_writable(output: impl AsRef<Path>) -> Result<()> {
    let output = output.as_ref();
    if output.is_dir() {
        return Err(Error::io("write", output, "it is a folder; name a file"));
    }
    if !is_special(output) {
        Draft::beside(output).map_err(|cause| Error::io("write", output, cause))?;
    }
    Ok(())
}

/// Fails where writing `output` would overwrite `kept`: that file, or an existing one in that folder.
///
/// ```
/// assert!(whichalgo::frontend::check_distinct("lab.whichalgo", "./lab.whichalgo").is_err());
/// ```
pub fn check_distinct(output: impl AsRef<Path>, kept: impl AsRef<Path>) -> Result<()> {
    let output = output.as_ref();
    let kept = kept.as_ref();
    let overwrites = match (output.canonicalize(), kept.canonicalize()) {
        (Ok(output), Ok(kept)) => output.starts_with(kept) && !output.is_dir(),
        _ => resolved(output).ok() == resolved(kept).ok(),
    };
    if overwrites {
        let output = output.display();
        bail!([File: output], "writing {output} would overwrite the store or an input; name another file");
    }
    Ok(())
}

/// The one spelling of a path whose file need not exist.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent().map(Path::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => Ok(folder.join(name)),
        _ => Ok(path),
    }
}
