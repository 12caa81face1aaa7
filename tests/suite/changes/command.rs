//! The command: its exit status, and the comment that it writes.

use std::process::Command;

use whichalgo::{Database, Run};

use super::Job;

#[test]
fn a_slowdown_has_its_own_exit_status_and_a_comment_in_which_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Job::on(Database::create(folder.path().join("store")).unwrap());
    for time in [2.0, 2.0, 2.0, 2.0, 3.0] {
        job.write(
            &[Run::new("<b>|x", "ours").runtime(time), Run::new("same", "ours").runtime(1.0)],
            &[("by", "*me*")],
        );
    }
    drop(job);
    let changes = |flags: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_whichalgo"));
        let output = command
            .current_dir(&folder)
            .args(["changes", "--store", "store"])
            .args(flags.split(' '))
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let (status, comment) = changes("--format markdown");
    assert_eq!(status, 0);
    let lines: Vec<&str> = comment.lines().collect();
    assert_eq!(
        lines[0],
        r"**1 worse among 2 results of runtime: ingest 5 (by=\*me\*, commit=c5) against the 4 ingests before it.**"
    );
    assert!(
        lines[4].starts_with(r"| \<b\>\|x | ours | 2 | 3 | 1.500 | worse |") && lines.len() == 5,
        "{comment}"
    );

    assert_eq!(changes("--fail-on gone,worse --out comment.md --plot plot.svg"), (4, String::new()));
    assert_eq!(std::fs::read_to_string(folder.path().join("comment.md")).unwrap(), comment);
    assert!(std::fs::read_to_string(folder.path().join("plot.svg")).unwrap().contains("&lt;b&gt;|x"));
    assert_eq!(changes("--fail-on better,new").0, 0);
    assert_eq!(changes("--fail-on worse --after 4").0, 0);
    assert_eq!(changes("--fail-on worse --before night=1").0, 1);
    assert_eq!(changes("--format csv").1.lines().count(), 3);
    assert!(changes("--format latex").1.starts_with(r"\begin{tabular}"));
}
