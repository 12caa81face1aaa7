//! Where a table comes from.

use std::path::{Path, PathBuf};

use crate::table::Table;

/// A file, standard input, or a table in memory. A file's format is told from its content.
///
/// ```
/// let file = whichalgo::Source::from("results.csv.gz");
/// assert_eq!(file.stem(), "results");
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    pub(super) origin: Origin,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    File(PathBuf),
    Stdin,
    Table(String, Table),
}

impl Source {
    /// Standard input, which can be read once.
    pub fn stdin() -> Self {
        Self { origin: Origin::Stdin }
    }

    /// A table in memory, with the name that messages and the list of ingests give it.
    pub fn table(name: &str, table: Table) -> Self {
        Self { origin: Origin::Table(name.into(), table) }
    }

    /// The path, if it is a file.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            _ => None,
        }
    }

    /// Whether opening it again gives its rows again, as a pipe's does not.
    #[doc(hidden)]
    pub fn can_be_reopened(&self) -> bool {
        match &self.origin {
            // On some systems these share their position with the descriptor that is open already.
            Origin::File(path) if path.starts_with("/dev/fd") || path.starts_with("/dev/stdin") => false,
            Origin::File(path) => path.is_file(),
            Origin::Stdin => false,
            Origin::Table(..) => true,
        }
    }

    /// The name without folder and endings, which names a problem that has no other name.
    pub fn stem(&self) -> String {
        match &self.origin {
            Origin::File(path) => {
                let packed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
                let plain = if packed { path.with_extension("") } else { path.clone() };
                plain.file_stem().unwrap_or_default().to_string_lossy().into_owned()
            }
            Origin::Stdin => "stdin".into(),
            Origin::Table(name, _) => name.clone(),
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.origin {
            Origin::File(path) => path.display().fmt(f),
            Origin::Stdin => f.write_str("standard input"),
            Origin::Table(name, _) => f.write_str(name),
        }
    }
}

macro_rules! from_paths {
    ($($path:ty),+) => {$(
        impl From<$path> for Source {
            fn from(path: $path) -> Self {
                Self { origin: Origin::File(path.into()) }
            }
        }
    )+};
}
from_paths!(&Path, PathBuf, &PathBuf, &str, String);

impl From<Table> for Source {
    fn from(table: Table) -> Self {
        Self::table("table", table)
    }
}

impl From<&Source> for Source {
    fn from(source: &Source) -> Self {
        source.clone()
    }
}
