//! Keeps the source in the layers that `docs/architecture.md` describes.

use std::path::{Path, PathBuf};

/// From the bottom up. A module may use only those of earlier entries, and of its own.
const LAYERS: &[&[&str]] = &[
    // An error has fields, which are a choice, whose parsing can fail.
    &["error", "message", "choice"],
    &["control"],
    &["simd"],
    &["memory"],
    &["random"],
    &["matrix"],
    &["algorithm"],
    &["facts"],
    &["vocabulary"],
    &["stats"],
    &["sparse"],
    &["table"],
    &["reading"],
    &["queries"],
    &["files"],
    &["neighbors"],
    &["store"],
    &["targets"],
    &["dataset"],
    &["metafeatures"],
    &["learn"],
    &["options"],
    &["snapshot"],
    &["write"],
    &["ingest"],
    &["advice"],
    &["schedule"],
    &["portfolio"],
    &["evaluate"],
    &["export"],
    &["maintain"],
    &["database"],
    &["builtin"],
    &["report"],
    &["study"],
    &["api"],
    &["cli", "lib", "main"],
];

struct SourceFile {
    /// Below `src`.
    path: PathBuf,
    /// Without comments.
    code: String,
}

impl SourceFile {
    fn module(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
    }

    /// What follows each `crate::`: a module, or a name that `lib.rs` exports.
    fn used_names(&self) -> impl Iterator<Item = &str> {
        self.code.split("crate::").skip(1).map(|rest| words(rest).next().unwrap())
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The module that a name is, or that `lib.rs` exports it from.
fn module_of<'a>(name: &'a str, lib: &'a str) -> &'a str {
    let mut exports = lib.split("pub use ").skip(1).map(|rest| rest.split(';').next().unwrap());
    match exports.find(|export| words(export).skip(1).any(|word| word == name)) {
        Some(export) if layer_of(name).is_none() => words(export).next().unwrap(),
        _ => name,
    }
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    let mut open = vec![root.clone()];
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            files.push(SourceFile { path: path.strip_prefix(&root).unwrap().into(), code: code.join("\n") });
        }
    }
    files
}

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

#[test]
fn no_import_points_up_the_layers() {
    let files = source_files();
    let lib = &files.iter().find(|file| file.module() == "lib").unwrap().code;
    // Tests and their hooks may drive a layer through the public API.
    let is_for_tests =
        |file: &&SourceFile| file.path.ends_with("tests.rs") || file.path.ends_with("hooks.rs");
    let mut faults = Vec::new();
    for file in files.iter().filter(|file| !is_for_tests(file)) {
        let path = file.path.display();
        let own = layer_of(file.module()).unwrap_or_else(|| panic!("give {path} a place in LAYERS"));
        for used in file.used_names().map(|name| module_of(name, lib)) {
            if layer_of(used).is_some_and(|layer| layer > own) {
                faults.push(format!("{path} uses {used}, which lies above it"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_snapshot_gets_its_data_access_and_its_operations_in_one_file_each() {
    let mut files = source_files();
    files.retain(|file| file.code.contains("impl Snapshot"));
    let mut paths: Vec<PathBuf> = files.into_iter().map(|file| file.path).collect();
    paths.sort();
    assert_eq!(paths, [PathBuf::from("api.rs"), Path::new("snapshot").join("mod.rs")]);
}
