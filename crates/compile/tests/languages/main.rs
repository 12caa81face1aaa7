//! Builds and runs the source in each language, and compares its answers with the library's.
//!
//! It needs `rustc`, `cc`, `c++` and `python3`.

mod sample;

use std::path::Path;
use std::process::Command;

use whichalgo_compile::{Language, NamedTree};

use self::sample::{Probe, probes, tree};

/// For each probe: the pick, the pick among some, whether it is outside, and the length of the short list.
fn library_answers(named: &NamedTree) -> String {
    let answer = |probe: &Probe| {
        let values = probe.values(named);
        let leaf = named.tree.leaf(&values);
        let among = named.tree.pick_among(leaf, |algorithm| probe.among.contains(&algorithm)).unwrap();
        let is_outside = u8::from(named.tree.is_outside(|column| values[column]));
        format!(
            "{}|{}|{is_outside}|{}\n",
            named.algorithms[leaf.pick()],
            named.algorithms[among],
            leaf.order.len()
        )
    };
    probes().iter().map(answer).collect()
}

fn run(folder: &Path, command: &str) -> String {
    let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
    let program = if program == "driver" { folder.join(program) } else { program.into() };
    let output =
        Command::new(program).args(arguments.split_whitespace()).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Writes the files, and compares what the last command prints.
fn assert_agrees(named: &NamedTree, files: &[(&str, String)], commands: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let printed: Vec<String> = commands.iter().map(|command| run(folder.path(), command)).collect();
    assert!(printed[printed.len() - 1] == library_answers(named), "{commands:?} answers differently");
}

/// The sample, and a tree that is one leaf.
fn trees() -> [NamedTree; 2] {
    let mut stump = tree();
    stump.tree.nodes = stump.tree.nodes.split_off(stump.tree.nodes.len() - 1);
    [tree(), stump]
}

fn rows(row: impl Fn(&Probe) -> String) -> String {
    Vec::from_iter(probes().iter().map(row)).join(",\n")
}

#[test]
fn rust_agrees_with_the_library() {
    let probes = rows(|probe| {
        format!(
            "({:?}, {:?}, {:?}, &{:?})",
            probe.numbers.map(f64::to_bits),
            probe.text,
            probe.flag,
            probe.among
        )
    });
    let driver = format!("{}\nconst PROBES: &[Probe] = &[{probes}];", include_str!("driver.rs.txt"));
    for named in trees() {
        let files = [
            ("pick.rs", named.source(Language::Rust, "unused")),
            ("lib.rs", "#![no_std]\n//! Picks.\ninclude!(\"pick.rs\");".into()),
            ("driver.rs", driver.clone()),
        ];
        let library =
            "rustc --edition 2018 --crate-type lib --emit metadata -D warnings -D missing-docs lib.rs";
        assert_agrees(&named, &files, &[library, "rustc --edition 2024 -D warnings driver.rs", "driver"]);
    }
}

#[test]
fn c_and_cpp_agree_with_the_library() {
    let probes = rows(|probe| {
        let numbers = probe.numbers.map(|number| format!("{number:?}").replace("NaN", "NAN")).join(", ");
        let bytes = |text: &str| String::from_iter(text.bytes().map(|byte| format!("\\{byte:03o}")));
        let text = probe.text.map_or("0".into(), |text| format!("\"{}\"", bytes(text)));
        let among = Vec::from_iter(probe.among.iter().map(usize::to_string)).join(", ");
        format!(
            "{{{{{numbers}, {text}, {}}}, {{{among}}}, {}}}",
            probe.flag.map_or(-1, i32::from),
            probe.among.len()
        )
    });
    for named in trees() {
        let files = [
            ("pick.h", named.source(Language::C, "sort")),
            ("other.h", named.source(Language::C, "other")),
            ("probes.h", probes.clone()),
            ("driver.c", include_str!("driver.c").into()),
        ];
        for compiler in ["cc -std=c99", "c++ -x c++"] {
            let build = format!("{compiler} -Wall -Wextra -Wshadow -pedantic -Werror -o driver driver.c");
            assert_agrees(&named, &files, &[&build, "driver"]);
        }
    }
}

#[test]
fn python_and_json_agree_with_the_library() {
    let probes = rows(|probe| {
        let numbers = probe.numbers.map(|number| Some(number).filter(|number| !number.is_nan()));
        serde_json::json!([numbers, probe.text, probe.flag, probe.among]).to_string()
    });
    for named in trees() {
        let files = [
            ("pick.py", named.source(Language::Python, "unused")),
            ("pick.json", named.source(Language::Json, "unused")),
            ("probes.json", format!("[{probes}]")),
            ("driver.py", include_str!("driver.py").into()),
        ];
        assert_agrees(&named, &files, &["python3 -W error driver.py"]);
    }
}

#[test]
fn every_language_gives_its_tree_back() {
    let named = tree();
    for &language in Language::ALL {
        let source = named.source(language, "sort");
        assert!(source.lines().take(12).any(|line| line.contains("Held-out slowdown: 1.0123")), "{language}");
        assert_eq!(NamedTree::from_source(&source.replace('\n', "\r\n")).unwrap(), named, "{language}");
        assert!(NamedTree::from_source(&source[..source.len() - 9]).is_err(), "{language}");
    }
}

#[test]
fn a_tree_that_loops_is_refused() {
    let source = tree().source(Language::Json, "sort").replacen("\"otherwise\":128", "\"otherwise\":0", 1);
    assert!(NamedTree::from_source(&source).unwrap_err().to_string().contains("compile it again"));
}
