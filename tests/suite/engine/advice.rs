//! Queries, their evidence, and saved models.

use whichalgo::{Control, Database, ErrorKind, MetaRules, Method, Options, Problem, Queries, Run, Trials};

use super::lab::*;

/// One feature, so that the neighbours are plain to see.
fn line() -> Database {
    let database = Database::in_memory().unwrap();
    let problems = [
        ("a", 0.0, [0.9, 0.5, 0.1]),
        ("b", 1.0, [0.7, 0.8, 0.1]),
        ("c", 1.0, [0.1, 0.2, 0.9]),
        ("d", 4.0, [0.1, 0.9, 0.5]),
    ];
    database
        .write(|tx| {
            problems.iter().try_for_each(|(name, size, scores)| {
                tx.add_problem(&Problem::new(name).feature("shape.size", *size).feature("other.flat", 1.0))?;
                ["u", "v", "w"].iter().zip(scores).try_for_each(|(algorithm, &score)| {
                    tx.add_run(&Run::new(name, algorithm).metric("accuracy", score))
                })
            })
        })
        .unwrap();
    database
}

fn size(value: f64) -> Queries {
    Queries::one("new", [("shape.size", value), ("colour", 1.0)]).unwrap()
}

#[test]
fn an_answer_carries_its_evidence() {
    let advice = line().snapshot().unwrap().rank(&size(0.25), &with(Method::Knn).k(2)).unwrap();
    let answer = &advice.answers[0];
    // b and c tie in distance, and the earlier name wins; so do u and v in rank.
    assert_eq!(
        answer
            .neighbors
            .iter()
            .map(|neighbor| (neighbor.problem.as_str(), neighbor.distance))
            .collect::<Vec<_>>(),
        [("a", 0.0625), ("b", 0.1875)]
    );
    assert_eq!(advice.to_table().numbers("rank").unwrap(), [1.5, 1.5, 3.0]);
    assert_eq!(answer.pick().unwrap().algorithm, "u");
    assert_close(&advice.to_table().numbers("expected").unwrap(), &[0.8, 0.65, 0.1], 1e-12);
    assert_eq!(advice.evidence_table().numbers("value").unwrap(), [0.9, 0.5, 0.1, 0.7, 0.8, 0.1]);
    noticed(&advice.notices, "\"other.flat\"");
    noticed(&advice.notices, "\"colour\"");
}

#[test]
fn neighbours_that_no_feature_chose_are_pointed_out() {
    for problems in [200, 10_100] {
        let database = planted(problems);
        database
            .write(|tx| {
                tx.add_problem(&Problem::new("p00000").feature("flat", 1.0))?;
                ALGORITHMS
                    .iter()
                    .try_for_each(|name| tx.add_run(&Run::new("bare", name).metric("accuracy", 0.5)))
            })
            .unwrap();
        let snapshot = database.snapshot().unwrap();
        let notices = |query: Queries| snapshot.rank(&query, &with(Method::Knn)).unwrap().notices;
        noticed(
            &notices(Queries::one("new", [("flat", 3.0)]).unwrap()),
            "none of the query's features varies",
        );
        assert!(!notices(at(0.0, 0.0)).iter().any(|notice| notice.contains("neighbours")));
    }
}

#[test]
fn filters_apply_before_the_k_are_chosen_and_ranks_are_derived_again() {
    let snapshot = line().snapshot().unwrap();
    let nearest = with(Method::Knn).k(1);
    let answer = |options: Options| snapshot.rank(&size(0.0), &options).unwrap().answers.remove(0);
    assert_eq!(answer(nearest.clone().filter("shape.size>1")).neighbors[0].problem, "d");
    assert_eq!(answer(nearest.clone().algorithms(["v", "w"])).candidates[0].score, Some(1.0));
    assert!(!answer(nearest.clone().families(["shape"])).unfamiliar);
    assert!(snapshot.rank(&size(40.0), &nearest).unwrap().answers[0].unfamiliar);
}

#[test]
fn bad_queries_say_what_to_do() {
    let snapshot = line().snapshot().unwrap();
    let knn = with(Method::Knn);
    refused(snapshot.rank(&size(1.0), &knn.clone().k(0)), "k is 0");
    refused(snapshot.rank(&at(0.0, 0.0), &knn), "shares no feature");
    refused(snapshot.rank(&size(1.0), &knn.clone().algorithms(["u"])), "only one algorithm");
    refused(snapshot.rank(&size(1.0), &knn.clone().families(["tree"])), "family \"tree\"");
    refused(snapshot.rank(&size(1.0), &with(Method::Art).trees(0)), "`trees`");
    let control = Control::new();
    control.cancel();
    assert_eq!(
        snapshot.rank(&size(1.0), &with(Method::Art).control(control)).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

/// The stages of progress that a query on a fresh handle goes through, and its notices.
fn watch(path: &std::path::Path, options: Options) -> (bool, whichalgo::Advice) {
    let (sender, stages) = std::sync::mpsc::channel();
    let control = Control::new().on_progress(move |progress| sender.send(progress.stage.to_owned()).unwrap());
    let advice = Database::open(path)
        .unwrap()
        .snapshot()
        .unwrap()
        .recommend(&at(0.1, 0.5), &options.control(control))
        .unwrap();
    (stages.try_iter().any(|stage| stage != "reading the store" && stage != "answering"), advice)
}

#[test]
fn a_saved_model_is_used_until_stale_and_then_only_knowingly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let options = with(Method::Art).meta_rules(MetaRules::Pmr);
    let database = Database::create(&path).unwrap();
    fill(&database, 0..60).unwrap();
    let (trained, fresh) = watch(&path, options.clone());
    assert!(trained && !fresh.answers[0].rules.is_empty());
    database.fit(&options).unwrap();
    let (trained, saved) = watch(&path, options.clone());
    assert!(!trained && saved.answers == fresh.answers);

    database
        .write(|tx| {
            (60..200)
                .try_for_each(|number| add_planted(tx, number, true))
                .and_then(|()| tx.add_run(&Run::new("p00001", "newcomer").metric("accuracy", 0.5)))
        })
        .unwrap();
    let retrained = watch(&path, options.clone()).1;
    let stale = watch(&path, options.allow_stale(true)).1;
    noticed(&retrained.notices, "stale, so it was trained again");
    noticed(&stale.notices, "stale by 1 write");
    let scores = |advice: &whichalgo::Advice| {
        advice.answers[0].candidates.iter().map(|candidate| candidate.score).collect::<Vec<_>>()
    };
    assert!(scores(&stale) == scores(&saved) && scores(&retrained) != scores(&saved));
}

/// If this fails, `auto` has changed: raise `MODEL_VERSION` and run `tools/build-builtin`.
#[test]
fn the_built_in_models_are_what_training_gives() {
    for name in Database::builtin_names() {
        let bundled = Database::builtin(name).unwrap().snapshot().unwrap();
        let copy = Database::in_memory().unwrap();
        assert!(
            csv(&bundled.info().unwrap().to_table()).contains("saved model,\"auto")
                || csv(&bundled.info().unwrap().to_table()).contains("\"saved model\",\"auto")
        );
        copy.write(|tx| tx.merge(&bundled)).unwrap();
        let new = Queries::one("new", bundled.feature_names().into_iter().zip((0..).map(f64::from))).unwrap();
        let (sender, stages) = std::sync::mpsc::channel();
        let control =
            Control::new().on_progress(move |progress| sender.send(progress.stage.to_owned()).unwrap());
        let answers = bundled.recommend(&new, &Options::new().control(control)).unwrap().answers;
        assert!(
            stages.try_iter().all(|stage| stage == "reading the store" || stage == "answering"),
            "{name} was trained"
        );
        assert_eq!(answers, copy.snapshot().unwrap().recommend(&new, &Options::new()).unwrap().answers);
    }
}

#[test]
fn next_adapts_to_trials_and_keeps_to_a_budget() {
    let snapshot = planted(300).snapshot().unwrap();
    let plan = |trials: Trials| snapshot.next(None, &trials, &Options::new()).unwrap().to_table();
    let after = |score: f64| {
        plan(Trials::new().steps(1).known(&Run::new("mine", "bayes").metric("accuracy", score)))
            .texts("algorithm")
            .unwrap()
    };
    // bayes does worst where tree does best, and best next to forest.
    assert_eq!([after(0.5), after(0.85)], [["tree"], ["forest"]]);
    assert!(
        (1.0..=5.0).contains(
            &plan(Trials::new().budget(5.0)).numbers("expected_seconds").unwrap().iter().sum::<f64>()
        )
    );
    refused(
        snapshot.next(
            None,
            &Trials::new().known(&Run::new("mine", "bayes").metric("auc", 0.5)),
            &Options::new(),
        ),
        "\"accuracy\"",
    );
}
