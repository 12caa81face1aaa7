//! The knowledge bases that come with the crate.

use std::io::Read;

use whichalgo_core::error::{Error, ErrorKind, Result, bail, list_names};

use crate::database::Database;
use crate::store::StoreFile;

/// A gzipped store that `tools/build-builtin` makes.
struct Bundled {
    name: &'static str,
    packed: &'static [u8],
}

/// The first is the default.
const BUNDLED: &[Bundled] = &[
    Bundled { name: "tabular", packed: include_bytes!("../data/tabular.whichalgo.gz") },
    Bundled { name: "sklearn", packed: include_bytes!("../data/sklearn.whichalgo.gz") },
    Bundled { name: "weka13", packed: include_bytes!("../data/weka13.whichalgo.gz") },
];

impl Database {
    /// The names of the built-in knowledge bases. The first is the one that commands use when no store is named.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.iter().map(|bundled| bundled.name)
    }

    /// Opens a built-in knowledge base, for reading alone. To add to one, [`merge`](crate::Transaction::merge) it into a store.
    pub fn builtin(name: &str) -> Result<Self> {
        let Some(Bundled { packed, .. }) = BUNDLED.iter().find(|bundled| bundled.name == name) else {
            bail!(
                "there is no built-in knowledge base {name:?}; choose one of {}",
                list_names(Self::builtin_names())
            );
        };
        let mut bytes = Vec::new();
        let unpacked = flate2::read::GzDecoder::new(*packed).read_to_end(&mut bytes);
        unpacked.map_err(|cause| {
            Error::new(
                ErrorKind::Damaged,
                format!("the built-in {name} is damaged ({cause}); install whichalgo again"),
            )
        })?;
        Ok(Self::new(StoreFile::from_bytes(&bytes)?, true))
    }
}
