//! Keeps the source in the layers that `docs/architecture.md` describes.

use std::path::{Path, PathBuf};

/// From the bottom up. A module may use only those of earlier entries, and of its own.
const LAYERS: &[&[&str]] = &[
    // An error has fields, which are a choice, whose parsing can fail.
    &["error", "message", "choice"],
    &["control"],
    &["simd"],
    &["random"],
    &["matrix"],
    &["algorithm"],
    &["facts"],
    &["vocabulary"],
    &["stats"],
    &["sparse"],
    &["table"],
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
    &["database"],
    &["builtin"],
    &["ingest"],
    &["advice"],
    &["schedule"],
    &["portfolio"],
    &["evaluate"],
    &["export"],
    &["maintain"],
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

    /// What follows each `crate::`.
    fn used_modules(&self) -> impl Iterator<Item = &str> {
        let is_end = |letter: char| !letter.is_alphanumeric() && letter != '_';
        self.code.split("crate::").skip(1).map(move |rest| rest.split(is_end).next().unwrap())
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
    let mut faults = Vec::new();
    for file in source_files() {
        let path = file.path.display();
        let own = layer_of(file.module()).unwrap_or_else(|| panic!("give {path} a place in LAYERS"));
        for used in file.used_modules().filter(|_| own + 1 < LAYERS.len()) {
            match layer_of(used) {
                Some(layer) if layer <= own => {}
                Some(_) => faults.push(format!("{path} uses {used}, which lies above it")),
                None => faults.push(format!("{path} takes crate::{used} from lib.rs; name its module")),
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
