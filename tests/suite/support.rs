//! What several test modules need.

use std::path::{Path, PathBuf};
use std::process::Command;

use whichalgo::{Error, ErrorKind, Notice};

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

/// What the command printed.
#[derive(Debug)]
pub struct Printed {
    pub out: String,
    pub notices: String,
}

/// Runs the command. A failure comes back as an error with all that it said.
pub fn run<'a>(arguments: impl IntoIterator<Item = &'a str>) -> whichalgo::Result<Printed> {
    let output = Command::new(env!("CARGO_BIN_EXE_whichalgo")).args(arguments).output().unwrap();
    let [out, notices] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    match output.status.code() {
        Some(0) => Ok(Printed { out, notices }),
        Some(1) => Err(Error::new(ErrorKind::Input, notices)),
        Some(2) => Err(Error::new(ErrorKind::Usage, notices)),
        _ => panic!("{}: {notices}", output.status),
    }
}

/// The notices' texts, a line each.
pub fn all_text(notices: &[Notice]) -> String {
    Vec::from_iter(notices.iter().map(Notice::text)).join("\n")
}
