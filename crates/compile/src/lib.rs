//! Writes the small model as source with no dependency, and reads it back.
//!
//! Each language has a file that fills its template. A user's name reaches the source only through `names`: as an
//! identifier, a string literal or a comment.

mod branches;
mod c;
mod comment;
mod names;
mod python;
mod record;
mod rust;
mod template;
mod words;

use std::path::Path;

use serde::{Deserialize, Serialize};
use whichalgo_core::choice::choice;
use whichalgo_core::error::{Result, bail};
use whichalgo_core::feature::are_booleans;
use whichalgo_learn::small::{HeldOut, SmallTree};

pub use self::c::check_prefix;
pub use self::comment::SIGNATURE;

choice! {
    /// What a compiled selector is written in.
    Language, "language" {
        /// A module that needs only `core`.
        Rust = "rust",
        /// One header, for C99 and C++.
        C = "c",
        /// A module without imports.
        Python = "python",
        /// The tree as data.
        Json = "json",
    }
}

impl Language {
    /// The language of a file that ends in `.rs`, `.h`, `.py` or `.json`.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "rs" => Ok(Self::Rust),
            "h" | "hpp" => Ok(Self::C),
            "py" => Ok(Self::Python),
            "json" => Ok(Self::Json),
            _ => {
                let path = path.display();
                bail!([File: path], "the ending of {path} names no language; use .rs, .h, .py or .json")
            }
        }
    }
}

/// A tree, with the names that its numbers stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedTree {
    pub origin: Origin,
    pub features: Vec<Feature>,
    pub algorithms: Vec<String>,
    #[serde(flatten)]
    pub tree: SmallTree,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    /// By code; nothing for a number.
    pub categories: Option<Vec<String>>,
}

/// The data that a tree came from. It holds no path and no time, so equal stores give equal files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub task: Option<String>,
    pub metric: String,
    pub filters: Vec<String>,
    pub problems: usize,
    pub results: usize,
    /// Of the features and results.
    pub checksum: u32,
    pub held_out: Option<HeldOut>,
}

impl Feature {
    /// The code of a category, which is past the last for an unseen one.
    pub fn code(&self, category: &str) -> usize {
        let categories = self.categories.as_deref().unwrap_or_default();
        categories.binary_search_by(|known| known.as_str().cmp(category)).unwrap_or(categories.len())
    }

    fn kind(&self) -> Kind {
        match &self.categories {
            None => Kind::Number,
            Some(all) if !all.is_empty() && are_booleans(all) => Kind::Flag,
            Some(_) => Kind::Text,
        }
    }

    fn categories_of<'a>(&'a self, codes: &'a [usize]) -> impl Iterator<Item = &'a str> {
        codes.iter().filter_map(|&code| Some(self.categories.as_ref()?.get(code)?.as_str()))
    }
}

/// The type that a feature has in source.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Text,
    Flag,
}

impl NamedTree {
    /// `prefix` begins every name in C, and has passed [`check_prefix`].
    pub fn source(&self, language: Language, prefix: &str) -> String {
        match language {
            Language::Rust => self.framed("//", &rust::source(self)),
            Language::C => self.framed("//", &c::source(self, prefix)),
            Language::Python => self.framed("#", &python::source(self)),
            Language::Json => record::json(self, &comment::opening(self)),
        }
    }

    /// The tree in a file that [`source`](Self::source) wrote, in any language.
    pub fn from_source(source: &str) -> Result<Self> {
        record::read(source)
    }

    fn framed(&self, marker: &str, code: &str) -> String {
        let opening = comment::marked(marker, &comment::opening(self));
        let closing = comment::marked(marker, &record::lines(self));
        format!("{opening}\n{code}\n{closing}")
    }
}
