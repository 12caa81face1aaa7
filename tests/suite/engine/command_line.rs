//! The command's columns, exit statuses and manners.

use std::io::Read;
use std::process::Stdio;

use super::lab::*;
use crate::support::local;

fn folder_with_store() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), &format!("ingest --store store {}", write_inputs(folder.path(), "lab", 0..40)));
    std::fs::write(folder.path().join("new.csv"), "problem,x,y\nnew,0.1,0.5\n").unwrap();
    folder
}

#[test]
fn each_command_starts_with_its_promised_columns() {
    let folder = folder_with_store();
    for (arguments, columns) in [
        ("recommend --features new.csv", "problem,algorithm,probability,recommended,pick"),
        ("rank --features new.csv --method knn -k 10%", "problem,algorithm,rank,score,pick"),
        ("neighbors --features new.csv", "problem,neighbor,distance"),
        ("next -n 2", "problem,step,algorithm"),
        ("evaluate --method mlknn,knn -k 3,5", "method,k,problems,hamming_loss"),
        ("compare --method mlknn,knn", "method,against,measure,difference,p_value"),
        ("export --table summary", "problem,algorithm,value,rank,mean_block_rank,p_value,appropriate"),
        ("export --table ingests", "id,time,source"),
    ] {
        let output = succeed(folder.path(), &format!("{arguments} --store store --format csv"));
        assert!(output.starts_with(columns) && output.lines().count() > 1, "{arguments}: {output}");
    }
    let rows: serde_json::Value = serde_json::from_str(&succeed(
        folder.path(),
        "recommend --store store --features new.csv --method knn -k 3 --format json",
    ))
    .unwrap();
    assert!(rows[3]["algorithm"] == "tree" && rows[0]["probability"].is_null() && rows[0]["pick"] == true);
}

#[test]
fn the_first_command_needs_no_set_up() {
    let output = succeed(&local("examples"), "recommend churn.csv --target churn");
    assert!(
        output.starts_with("For churn, try ") && output.contains("The task is classification"),
        "{output}"
    );
    let gain_in = |line: &str| line.split_whitespace().nth(1)?.strip_suffix('%')?.parse::<f64>().ok();
    let gains: Vec<f64> = output.lines().filter_map(gain_in).collect();
    assert!(gains.len() == 3 && gains.is_sorted_by(|first, second| first >= second), "{output}");

    let output = succeed(&local("examples"), "recommend churn.csv --store builtin:weka13");
    assert!(output.contains("most similar problems"), "{output}");
}

#[test]
fn every_command_has_an_example_and_completions() {
    let here = local("");
    let help = succeed(&local(""), "--help");
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<&str> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(names.len() >= 20);
    let script = succeed(&here, "completions bash");
    for name in names {
        assert!(
            succeed(&here, &format!("{name} --help")).contains(&format!("  whichalgo {name}"))
                && script.contains(name),
            "{name}"
        );
    }
}

#[test]
fn bad_input_and_bad_usage_differ_and_change_nothing() {
    let folder = folder_with_store();
    let folder = folder.path();
    let runs = "export --store store --table runs --format csv";
    let before = succeed(folder, runs);
    std::fs::write(folder.join("twice.csv"), "problem,algorithm,accuracy\np,a,0.5\np,b,0.5\np,a,0.6\n")
        .unwrap();
    std::fs::write(folder.join("differs.csv"), "problem,algorithm,accuracy\np,a,0.5\np00001,tree,0.123\n")
        .unwrap();
    fail(folder, "ingest --store store --results twice.csv", 1, "twice.csv, line 4");
    fail(folder, "ingest --store store --results differs.csv", 1, "--on-conflict");
    fail(folder, "ingest --store fresh --results twice.csv", 1, "given twice");
    fail(folder, "ingest --store builtin:weka13 --results differs.csv", 1, "reading alone");
    fail(folder, "ingest --results differs.csv", 2, "--store");
    fail(folder, "rank --store store --features new.csv --method guess", 2, "mlknn");
    fail(folder, "rank --store store --features new.csv -k 0", 1, "k is 0");
    fail(folder, "info --store new.csv", 1, "not a whichalgo store");
    fail(folder, "info --store absent", 1, "no store at");
    succeed(folder, "ingest --store fresh --results differs.csv --dry-run");
    assert!(succeed(folder, runs) == before && !folder.join("fresh").exists());
}

#[test]
fn out_never_overwrites_the_store_or_an_input_or_a_good_file_with_half_of_one() {
    let folder = folder_with_store();
    let folder = folder.path();
    std::fs::rename(folder.join("store"), folder.join("store.csv")).unwrap();
    fail(folder, "export --store store.csv --table runs --out ./store.csv", 1, "overwrite");
    fail(folder, "evaluate --store store.csv --predictions store.csv", 1, "overwrite");
    fail(folder, "rank --store store.csv --features new.csv --out new.csv", 1, "overwrite");
    succeed(folder, "export --store store.csv --table labels --out labels.csv");
    let good = std::fs::read(folder.join("labels.csv")).unwrap();
    std::fs::write(folder.join("untimed.csv"), "problem,algorithm,accuracy\nz,tree,0.5\n").unwrap();
    succeed(folder, "ingest --store store.csv --results untimed.csv");
    fail(
        folder,
        "export --store store.csv --table labels --time-weight 0.1 --out labels.csv",
        1,
        "no runtime",
    );
    assert_eq!(std::fs::read(folder.join("labels.csv")).unwrap(), good);
}

#[test]
fn names_reach_a_terminal_as_text() {
    let folder = folder_with_store();
    std::fs::write(folder.path().join("loud.csv"), "problem,x,y,\u{1b}[31m\n\u{1b}]0;title\u{7},0.1,0.5,1\n")
        .unwrap();
    for name in ["recommend", "rank"] {
        let output =
            command(folder.path(), &format!("{name} --store store --features loud.csv --method knn"))
                .output()
                .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("title") && !text.contains(['\u{1b}', '\u{7}']), "{text}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = command(&local(""), "export --store builtin:weka13 --table runs --format csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_cleanly_and_slow_work_is_announced() {
    use std::io::BufRead;
    let mut child = command(&local(""), "evaluate --store builtin:weka13 --method pairwise --protocol loo")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = std::io::BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("--protocol kfold"));
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
