//! What several test modules need.

use std::path::{Path, PathBuf};

/// A file of this repository.
pub fn local(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file of the third-party data beside the repository, which must be there.
pub fn shared(path: &str) -> PathBuf {
    let path = local("../shared").join(path);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}
