//! Rules and the tree of algorithms, on stores with planted structure.

use std::sync::{Arc, Mutex};

use whichalgo::{Control, Database, ErrorKind, MetaRules, Problem, RuleOptions, Run, Snapshot};

/// Even algorithms win above 40 attributes and odd ones below; within a family the order is scrambled.
pub fn planted(problems: usize, algorithms: usize, name: impl Fn(&str, usize) -> String) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let (names, features): (Vec<String>, _) =
        ((0..algorithms).map(|at| name("a", at)).collect(), [name("attributes", 0), name("noise", 0)]);
    let scramble = |a: usize, b: usize| ((a * 7919 + 13) * (b * 104_729 + 7) % 1009) as f64 / 1009.0;
    let add = |tx: &mut whichalgo::Transaction<'_>, row: usize| {
        let problem = name("p", row);
        let attributes = row % 60 + 1;
        tx.add_problem(
            &Problem::new(&problem)
                .feature(&features[0], attributes as f64)
                .feature(&features[1], scramble(row, 999)),
        )?;
        names.iter().enumerate().try_for_each(|(at, algorithm)| {
            let score = f64::from((attributes > 40) == (at % 2 == 0)) + scramble(row, at) / 2.0;
            tx.add_run(&Run::new(&problem, algorithm).metric("score", score))
        })
    };
    database.write(|tx| (0..problems).try_for_each(|row| add(tx, row))).unwrap();
    database.snapshot().unwrap()
}

pub fn plain(kind: &str, number: usize) -> String {
    format!("{kind}{number}")
}

#[test]
fn a_planted_rule_is_printed_with_its_support_and_confidence() {
    let rules = planted(300, 4, plain).rules(&RuleOptions::new().about(["a1", "a0"])).unwrap().to_table();
    assert_eq!(rules.column_names()[..5], ["better", "worse", "rule", "support", "confidence"]);
    let texts = ["better", "worse", "rule"].map(|column| rules.texts(column).unwrap());
    assert_eq!(texts, [["a0"], ["a1"], ["attributes0 > 40"]]);
    let numbers = ["support", "confidence", "problems"].map(|column| rules.numbers(column).unwrap());
    assert_eq!(numbers, [[1.0 / 3.0], [1.0], [100.0]]);
}

#[test]
fn limiting_the_rules_only_leaves_some_out() {
    let snapshot = Database::builtin("weka13").unwrap().snapshot().unwrap();
    let rows = |about: &[&str]| {
        let table = snapshot.rules(&RuleOptions::new().about(about.to_vec())).unwrap().to_table();
        let [better, worse, rule] = ["better", "worse", "rule"].map(|column| table.texts(column).unwrap());
        better.into_iter().zip(worse).zip(rule).collect::<Vec<_>>()
    };
    let mut all = rows(&[]);
    let wanted = snapshot.algorithms()[3];
    all.retain(|((better, worse), _)| better == wanted || worse == wanted);
    assert!(all.len() > 5);
    assert_eq!(rows(&[wanted]), all);
}

#[test]
fn both_trees_part_the_planted_families_first() {
    let snapshot = planted(300, 6, plain);
    for kind in [MetaRules::HmrHc, MetaRules::HmrBkm] {
        let options = RuleOptions::new().meta_rules(kind);
        let tree = snapshot.algorithm_tree(&options).unwrap().to_table();
        let parents = tree.numbers("parent").unwrap();
        let algorithms = tree.texts("algorithm").unwrap();
        assert_eq!((parents.len(), parents[1], parents[6]), (11, 1.0, 1.0), "{kind}");
        let mut first_branch: Vec<&String> =
            algorithms[1..6].iter().filter(|name| !name.is_empty()).collect();
        first_branch.sort();
        assert_eq!(first_branch, ["a0", "a2", "a4"], "{kind}");
        assert!(
            snapshot.rules(&options).unwrap().to_table().texts("rule").unwrap()[0]
                .starts_with("attributes0 > 4")
        );
    }
}

#[test]
fn pmr_on_many_algorithms_says_how_many_rule_sets_it_will_learn() {
    let snapshot = planted(30, 40, plain);
    let heard = Arc::new(Mutex::new(String::new()));
    let ear = heard.clone();
    let options = RuleOptions::new()
        .control(Control::new().on_notice(move |notice| ear.lock().unwrap().push_str(notice.text())));
    assert!(
        snapshot.rules(&options).unwrap().to_table().notices().iter().any(|notice| notice.contains("hmr-hc"))
    );
    assert_eq!(*heard.lock().unwrap(), "");
    snapshot.rules(&options.meta_rules(MetaRules::Pmr)).unwrap();
    assert!(heard.lock().unwrap().contains("780 rule sets"));
}

#[test]
fn bad_requests_get_a_clear_error() {
    let snapshot = planted(30, 3, plain);
    let error = |about: &[&str], options: RuleOptions| {
        snapshot.rules(&options.about(about.to_vec())).unwrap_err().to_string()
    };
    assert!(error(&["smo"], RuleOptions::new()).contains(r#"no algorithm "smo""#));
    assert!(error(&["a0", "a1", "a2"], RuleOptions::new()).contains("one algorithm or a pair"));
    assert!(
        error(&[], RuleOptions::new().scope(whichalgo::Scope::new().algorithms(["a0"])))
            .contains("only one algorithm")
    );
    assert!(snapshot.algorithm_tree(&RuleOptions::new().meta_rules(MetaRules::Pmr)).is_err());
    let control = Control::new();
    control.cancel();
    assert_eq!(
        snapshot.rules(&RuleOptions::new().control(control)).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}
