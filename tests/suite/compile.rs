//! `compile`, from a store to a file. `crates/compile` runs the source of each language.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use whichalgo::{CompileOptions, Database, ErrorKind, Language, Options, Problem, Run, SelectorOptions};

use crate::support::run;

/// Stores timings in which `small` is twice as quick as `large` up to a length, and half as quick beyond.
fn add_timings(database: &Database, numbers: impl Iterator<Item = u32>, crossover: f64) {
    let write = |tx: &mut whichalgo::Transaction<'_>| {
        for number in numbers {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(number.into());
            let name = format!("input-{number}");
            let len = f64::from(random.random_range(1..=1000));
            tx.add_problem(&Problem::new(&name).feature("len", len).feature("noise", random.random()))?;
            let small = if len <= crossover { 0.5 } else { 2.0 };
            for (algorithm, factor) in [("small", small), ("large", 1.0), ("slow", 3.0)] {
                let seconds = 1e-8 * len * factor * random.random_range(0.97..1.03);
                tx.add_run(&Run::new(&name, algorithm).runtime(seconds))?;
            }
        }
        Ok(())
    };
    database.write(write).unwrap();
}

fn timed(numbers: impl Iterator<Item = u32>) -> Database {
    let database = Database::in_memory().unwrap();
    add_timings(&database, numbers, 300.0);
    database
}

fn command(store: &Path, out: &Path, flags: &str) -> whichalgo::Result<String> {
    let named = ["compile", "--store", store.to_str().unwrap(), "--out", out.to_str().unwrap()];
    run(named.into_iter().chain(flags.split_whitespace())).map(|printed| printed.out)
}

#[test]
fn the_source_names_its_data_and_depends_on_nothing_else() {
    let source = |database: Database, threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            database.snapshot().unwrap().compile(&CompileOptions::new()).unwrap().source(Language::C)
        })
    };
    let header = source(timed(0..300), 1);
    assert_eq!(header, source(timed((0..300).rev()), 3));
    for line in
        ["900 results for \"runtime\" of 3 algorithms on 300 problems", "Leaves: 2\n", "Dropped: \"slow\"\n"]
    {
        assert!(header.contains(line), "{header}");
    }
}

#[test]
fn only_generated_source_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [own, generated] = ["sort.rs", "pick.rs"].map(|name| folder.path().join(name));
    let snapshot = timed(0..300).snapshot().unwrap();
    let compiled = snapshot.compile(&CompileOptions::new()).unwrap();
    std::fs::write(&own, "fn sort() {}").unwrap();
    assert!(compiled.save(&own).unwrap_err().to_string().contains("did not generate"));
    assert_eq!(std::fs::read_to_string(&own).unwrap(), "fn sort() {}");

    snapshot.compile(&CompileOptions::new().leaves(1)).unwrap().save(&generated).unwrap();
    compiled.save(&generated).unwrap();
    assert_eq!(std::fs::read_to_string(&generated).unwrap(), compiled.source(Language::Rust));
}

#[test]
fn one_leaf_is_the_best_fixed_choice() {
    let snapshot = timed(0..300).snapshot().unwrap();
    let stump = snapshot.compile(&CompileOptions::new().leaves(1)).unwrap();
    assert_eq!(stump.kept_algorithms(), ["large"]);
    // It takes twice as long as need be on three inputs in ten.
    assert!((stump.held_out_slowdown().unwrap() - 2_f64.powf(0.3)).abs() < 0.05);
    assert!(snapshot.compile(&CompileOptions::new()).unwrap().held_out_slowdown().unwrap() < 1.02);
}

#[test]
fn a_crash_is_no_tie_with_the_run_that_succeeded() {
    let database = Database::in_memory().unwrap();
    let write = |tx: &mut whichalgo::Transaction<'_>| {
        for len in (1..=100).map(f64::from) {
            let name = len.to_string();
            tx.add_problem(&Problem::new(&name).feature("len", len))?;
            tx.add_run(&Run::new(&name, "safe").runtime(2.0))?;
            let fragile = Run::new(&name, "fragile");
            tx.add_run(&if len <= 60.0 { fragile.runtime(1.0) } else { fragile.status("crash") })?;
        }
        Ok(())
    };
    database.write(write).unwrap();
    let compiled = database.snapshot().unwrap().compile(&CompileOptions::new()).unwrap();
    assert_eq!(compiled.shortlist(&[60.0.into()]).unwrap(), ["fragile", "safe"]);
    assert_eq!(compiled.shortlist(&[61.0.into()]).unwrap(), ["safe", "fragile"]);
}

#[test]
fn check_passes_more_of_the_same_and_fails_when_the_winner_moves() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    let database = Database::create(&store).unwrap();
    add_timings(&database, 0..200, 300.0);
    let files = ["pick.rs", "pick.h", "pick.py", "pick.json"].map(|name| folder.path().join(name));
    for file in &files {
        command(&store, file, "").unwrap();
        command(&store, file, "--check --margin 0").unwrap();
    }
    add_timings(&database, 200..400, 300.0);
    command(&store, &files[0], "--check").unwrap();

    add_timings(&database, 400..1600, 800.0);
    for file in &files {
        let before = std::fs::read(file).unwrap();
        let failure = command(&store, file, "--check --margin 5%").unwrap_err().to_string();
        assert!(failure.contains("the margin is 5.00%") && failure.contains("pick."), "{failure}");
        assert_eq!(std::fs::read(file).unwrap(), before);
    }
    command(&store, &files[0], "--check --margin 0.5").unwrap();
}

#[test]
fn bad_input_is_refused_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store");
    add_timings(&Database::create(&store).unwrap(), 0..20, 300.0);
    let bare = folder.path().join("bare");
    let runs = [Run::new("p", "a").runtime(1.0), Run::new("p", "b").runtime(2.0)];
    Database::create(&bare).unwrap().write(|tx| runs.iter().try_for_each(|run| tx.add_run(run))).unwrap();
    for (store, file, flags, words) in [
        (&bare, "pick.rs", "", "no features"),
        (&store, "pick.rs", "--algorithms small", "only one algorithm"),
        (&store, "pick.rs", "--leaves 0", "--leaves from 1"),
        (&store, "pick.h", "--prefix 1x", "--prefix"),
        (&store, "pick.txt", "", ".rs, .h, .py or .json"),
        (&store, "pick.rs", "--margin 1%", "without --check"),
        (&store, "pick.rs", "--check", "pick.rs"),
    ] {
        let file = folder.path().join(file);
        let error = command(store, &file, flags).unwrap_err();
        assert!(error.to_string().contains(words) && !file.exists(), "{error}");
    }
    assert_eq!(run(["compile"]).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn the_report_draws_the_tree_and_the_winners() {
    let html = timed(0..120).snapshot().unwrap().report(None, &Options::new().trees(5)).unwrap().html;
    let section = html.split("<section").find(|section| section.starts_with(" id=\"tree\"")).unwrap();
    assert!(
        section.contains(">len &lt;= ") && section.contains("Map of the winning algorithms"),
        "{section}"
    );
    // A mark for each problem, each leaf and each key.
    assert_eq!(section.matches("<path fill=").count(), 120 + 2 + 2);
}

/// Problems on which `even` wins in the even ones of 150 stripes, which no tree of 64 leaves can follow.
fn striped(seconds: f64) -> whichalgo::Snapshot {
    let database = Database::in_memory().unwrap();
    let write = |tx: &mut whichalgo::Transaction<'_>| {
        for number in 0..3000 {
            let name = number.to_string();
            tx.add_problem(&Problem::new(&name).feature("x", f64::from(number) - 0.5))?;
            let (quick, slow) = if number / 20 % 2 == 0 { ("even", "odd") } else { ("odd", "even") };
            tx.add_run(&Run::new(&name, quick).runtime(seconds))?;
            tx.add_run(&Run::new(&name, slow).runtime(2.0 * seconds))?;
        }
        Ok(())
    };
    database.write(write).unwrap();
    database.snapshot().unwrap()
}

#[test]
fn a_selector_pays_for_the_large_model_only_where_runs_are_long() {
    let is_small = |seconds: f64, settings: SelectorOptions| {
        striped(seconds).selector(&settings, &Options::new().trees(20)).unwrap().uses_small_model()
    };
    assert!(is_small(1e-6, SelectorOptions::new()));
    assert!(!is_small(1.0, SelectorOptions::new()));
    assert!(!is_small(1e-6, SelectorOptions::new().large_model(true)));
}

#[test]
fn the_small_model_obeys_among_and_states_true_probabilities() {
    let snapshot = timed(0..300).snapshot().unwrap();
    let settings = SelectorOptions::new().features(["noise", "len"]).candidates(["new"]);
    let selector = snapshot.selector(&settings, &Options::new()).unwrap();
    let short = [0.5.into(), 10.0.into()];
    assert!(selector.uses_small_model());
    assert_eq!(selector.pick(&[0.5, 10.0]).unwrap().algorithm, "small");
    assert_eq!(selector.pick_among(&short, &["slow", "large"]).unwrap().algorithm, "large");
    assert_eq!(selector.pick_among(&short, &["new"]).unwrap().algorithm, "new");
    assert!(selector.pick_among(&short, &[""; 0]).is_err());
    assert!(selector.pick_with(&["loud".into(), 10.0.into()]).is_err());
    assert_eq!(allocation_counter::measure(|| drop(selector.pick(&[0.5, 10.0]))).count_total, 0);

    let exploring = snapshot.selector(&settings.explore(0.5), &Options::new()).unwrap();
    for _ in 0..50 {
        let choice = exploring.pick_among(&short, &["slow", "large"]).unwrap();
        assert!([("large", 0.75), ("slow", 0.25)].contains(&(choice.algorithm, choice.probability)));
    }
}

#[test]
fn a_feature_of_booleans_refuses_other_spellings_and_takes_a_new_category() {
    let database = Database::in_memory().unwrap();
    let write = |tx: &mut whichalgo::Transaction<'_>| {
        for number in 0..40 {
            let (name, is_sorted) = (number.to_string(), number % 2 == 0);
            tx.add_problem(&Problem::new(&name).features([("sorted", is_sorted)]))?;
            tx.add_run(&Run::new(&name, "merge").runtime(if is_sorted { 0.5 } else { 2.0 }))?;
            tx.add_run(&Run::new(&name, "quick").runtime(1.0))?;
        }
        Ok(())
    };
    database.write(write).unwrap();
    let selector = database.snapshot().unwrap().selector(&SelectorOptions::new(), &Options::new()).unwrap();
    assert_eq!(selector.pick_with(&["True".into()]).unwrap().algorithm, "merge");
    assert!(selector.pick_with(&["yes".into()]).unwrap_err().to_string().contains("give true or false"));
    assert!(selector.pick_with(&["partly".into()]).is_ok());
}

#[test]
fn categories_reach_the_source_and_survive_new_ones() {
    let database = Database::in_memory().unwrap();
    let add = |types: &[&str]| {
        let write = |tx: &mut whichalgo::Transaction<'_>| {
            for (dtype, len) in types.iter().flat_map(|dtype| (1..=40).map(move |len| (*dtype, len))) {
                let name = format!("{dtype}-{len}");
                tx.add_problem(&Problem::new(&name).category("dtype", dtype).feature("len", len.into()))?;
                tx.add_run(&Run::new(&name, "plain").runtime(1.0))?;
                tx.add_run(&Run::new(&name, "packed").runtime(if dtype == "int8" { 0.5 } else { 2.0 }))?;
            }
            Ok(())
        };
        database.write(write).unwrap();
        database.snapshot().unwrap().compile(&CompileOptions::new()).unwrap()
    };
    let compiled = add(&["fp16", "int8", "uint4"]);
    assert!(compiled.source(Language::Rust).contains("if matches!(features.dtype, Some(\"int8\")) {"));
    let unseen = ["fp8".into(), 9.0.into()];
    assert_eq!(compiled.shortlist(&unseen).unwrap(), ["plain", "packed"]);
    assert!(
        compiled.is_outside(&unseen).unwrap() && !compiled.is_outside(&["int8".into(), 9.0.into()]).unwrap()
    );

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pick.py");
    compiled.save(&file).unwrap();
    assert_eq!(add(&["bf16"]).check(&file).unwrap().extra_cost, 0.0);
}
