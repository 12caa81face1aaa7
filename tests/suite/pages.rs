//! The HTML pages, as text and in headless Chromium.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use whichalgo::{Database, Method, Options, Page, Problem, Queries, Run, Snapshot};

use crate::rules::{plain, planted};

const MOST_BYTES: usize = 5_000_000;

fn knn() -> Options {
    Options::new().method(Method::Knn)
}

fn hostile(kind: &str, number: usize) -> String {
    format!(r#"{kind}{number}"'></title></option></svg><b data-injected>&amp;<!--"#)
}

#[cfg(unix)]
fn is_root(own_folder: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own_folder.metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

/// Opens a page in Chromium, and gives what `probe.js` saw. No page may break what is checked here.
fn open(page: &Page) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, format!("{}<script>{}</script>", page.html, include_str!("probe.js"))).unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(is_root(folder.path()).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .args(["--window-size=1100,900", "--enable-logging=stderr", "--dump-dom"])
        .arg(&path)
        .output()
        .expect("chromium is on PATH");
    let dom = String::from_utf8_lossy(&output.stdout);
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains(":CONSOLE"), "{log}");
    let title = dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>")).unwrap().0;
    let seen: Value = serde_json::from_str(title).unwrap();
    let faults = ["injected", "fetched", "clipped", "overflows"].map(|fault| &seen[fault]);
    assert_eq!(json!(faults), json!([0, 0, 0, false]), "{seen}");
    seen
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_on_weka13_draws_everything_and_the_map_follows_the_chooser() {
    let snapshot = Database::builtin("weka13").unwrap().snapshot().unwrap();
    let new = Queries::one("new", [("statistical.ins_num", 500.0), ("statistical.attr_num", 12.0)]).unwrap();
    let seen = open(&snapshot.report(Some(&new), &knn()).unwrap());
    assert_eq!(
        seen["sections"],
        json!([
            "leaderboard",
            "critical",
            "pareto",
            "verdict",
            "advice",
            "map",
            "tree",
            "heat",
            "portfolio",
            "curve",
            "rules",
            "notices"
        ])
    );
    assert_eq!(json!([seen["charts"], seen["points"], seen["repainted"]]), json!([8, 393, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text() {
    let snapshot = planted(120, 4, hostile);
    let new =
        Queries::one(&hostile("new", 0), [(hostile("attributes", 0), 50.0), (hostile("unknown", 0), 1.0)])
            .unwrap();
    let report = snapshot.report(Some(&new), &knn()).unwrap();
    assert!(report.html.contains("&lt;b data-injected&gt;&amp;amp;"));
    assert_eq!(open(&report)["points"], 120);
    let study = snapshot.study(&whichalgo::StudyOptions::new().families([hostile("attributes", 0)])).unwrap();
    // One feature alone makes twins, which add the eight charts for held-out groups.
    assert_eq!(open(&study.page())["charts"], 17);
}

#[test]
#[ignore = "needs Chromium"]
fn large_stores_give_small_pages() {
    let is_full = std::env::var_os("WHICHALGO_FULL").is_some();
    for (problems, algorithms) in [(100_000, 3), (if is_full { 5_000 } else { 420 }, 219)] {
        let page = planted(problems, algorithms, plain).report(None, &knn()).unwrap();
        assert!(page.html.len() < MOST_BYTES, "{} bytes", page.html.len());
        assert_eq!(open(&page)["points"], problems.min(3_000));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_report_on_solvers_has_a_cactus_plot_and_the_schedule() {
    let seen = open(&crate::schedules::Benchmark::planted(60, 1.0).store().report(None, &knn()).unwrap());
    let sections = seen["sections"].as_array().unwrap();
    assert!(["portfolio", "cactus", "schedule"].iter().all(|id| sections.contains(&json!(id))), "{seen}");
}

#[test]
fn the_verdict_follows_the_evidence() {
    let snapshot = planted(240, 4, plain);
    let page = snapshot.report(None, &knn()).unwrap();
    assert_eq!(page.verdict, "Advice from this store beats the baseline in its picks, rankings and sets");
    assert!(page.html.contains("attributes0 &gt; 40"));
    let blind = snapshot.report(None, &knn().families(["noise0"])).unwrap();
    assert!(blind.verdict.contains("does not beat the baseline"), "{}", blind.verdict);
}

#[test]
fn the_spelling_of_a_feature_does_not_move_a_problem_on_the_map() {
    let snapshot = planted(60, 4, plain);
    let page = |feature: &str, value: f64| {
        snapshot.report(Some(&Queries::one("new", [(feature, value)]).unwrap()), &knn()).unwrap().html
    };
    let place = |html: String| {
        html.rsplit_once(r#"class="query" d="M"#).unwrap().1.split('m').next().unwrap().to_owned()
    };
    let usual = place(page("attributes0", 55.0));
    assert_eq!(place(page("ATTRIBUTES0", 55.0)), usual);
    assert_ne!(place(page("attributes0", 5.0)), usual);
}

fn tiny(problems: usize, feature: Option<f64>) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let add = |tx: &mut whichalgo::Transaction<'_>, name: String| {
        tx.add_problem(&Problem::new(&name).features(feature.map(|value| ("rows", value))))?;
        ["a", "b"]
            .iter()
            .try_for_each(|algorithm| tx.add_run(&Run::new(&name, algorithm).metric("score", 1.0)))
    };
    database.write(|tx| (0..problems).try_for_each(|row| add(tx, row.to_string()))).unwrap();
    database.snapshot().unwrap()
}

#[test]
fn a_store_with_little_to_show_still_gets_a_page() {
    for (snapshot, finding) in [
        (tiny(1, Some(1.0)), "cannot be judged"),
        (tiny(5, None), "cannot be judged"),
        (tiny(5, Some(1.0)), "no verdict"),
        (tiny(8, Some(1.0)), "does not beat"),
        (planted(2, 2, plain), "no verdict"),
    ] {
        let page = snapshot.report(None, &Options::new()).unwrap();
        assert!(page.verdict.contains(finding), "{}", page.verdict);
        assert!(!page.html.contains("NaN") && page.html.contains("Heat map"));
    }
    assert!(tiny(0, None).report(None, &Options::new()).unwrap_err().to_string().contains("empty"));
    assert!(tiny(5, Some(1.0)).report(None, &Options::new().trees(0)).is_err());
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_write_their_pages_and_tables() {
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &str, file: &str| {
        let out = folder.path().join(file);
        let few =
            ["--families", "landmark", "--where", "statistical.ins_num<150", "--out", out.to_str().unwrap()];
        crate::support::run(command.split(' ').chain(few)).map(|_| std::fs::read_to_string(&out).unwrap())
    };
    assert!(
        run("report --store builtin:weka13 --method mlknn", "report.html")
            .unwrap()
            .contains("Advice from this store")
    );
    assert!(run("study", "study.html").unwrap().contains("13 algorithms"));
    assert!(run("study --table sweep", "sweep.csv").unwrap().starts_with("protocol,time_weight,k,"));
    assert!(
        run("rules --store builtin:weka13 --algorithm SMO", "rules.csv")
            .unwrap()
            .starts_with("better,worse,rule,support,confidence")
    );
    let tree = crate::support::run(["rules", "--store", "builtin:weka13", "--tree"]).unwrap();
    assert_eq!(tree.out.lines().skip(1).count(), 2 * 13 - 1);
    assert_eq!(run("report", "report.csv").unwrap_err().kind(), whichalgo::ErrorKind::Usage);
}
