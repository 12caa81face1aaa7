//! Every method goes through the same checks.

use whichalgo::{Advice, Database, MetaRules, Method, Options, Problem, Queries, Run, SelectorOptions};

use super::lab::*;

fn all_options() -> Vec<Options> {
    let with_rules = MetaRules::ALL.iter().skip(1).map(|&kind| with(Method::Knn).meta_rules(kind));
    advising_methods().map(|method| with_trees(method, 20)).chain(with_rules).collect()
}

#[track_caller]
fn sound_advice(database: &Database, queries: &Queries, options: &Options) -> Advice {
    let snapshot = database.snapshot().unwrap();
    let advice = snapshot.recommend(queries, options).unwrap_or_else(|error| panic!("{options:?}: {error}"));
    for answer in &advice.answers {
        let candidates = &answer.candidates;
        let count = snapshot.algorithms().len();
        assert_eq!(
            candidates.iter().map(|candidate| candidate.rank).sum::<f64>(),
            (count * (count + 1)) as f64 / 2.0,
            "{options:?}"
        );
        assert!(
            candidates[0].pick
                && candidates[1..].is_sorted_by(|a, b| a.rank <= b.rank)
                && answer.recommended().count() > 0,
            "{options:?}"
        );
        assert_eq!(candidates.iter().filter(|candidate| candidate.pick).count(), 1, "{options:?}");
        assert!(
            candidates
                .iter()
                .filter_map(|candidate| candidate.probability)
                .all(|probability| (0.0..=1.0).contains(&probability)),
            "{options:?}"
        );
    }
    advice
}

#[test]
fn an_empty_store_is_an_error_and_one_problem_is_enough() {
    for options in all_options() {
        refused(planted(0).snapshot().unwrap().recommend(&at(0.5, 0.5), &options), "empty");
        sound_advice(&planted(1), &at(0.5, 0.5), &options);
    }
}

#[test]
fn one_feature_is_enough_to_learn_from() {
    let database = planted(90);
    for method in advising_methods().filter(|method| *method != Method::Baseline) {
        for (x, best) in [(0.02, "bayes"), (0.98, "tree")] {
            let advice = sound_advice(&database, &Queries::one("new", [("x", x)]).unwrap(), &with(method));
            assert!(
                advice.answers[0].recommended().any(|candidate| candidate.algorithm == best),
                "{method} at {x}"
            );
        }
    }
}

#[test]
fn gaps_and_unknown_labels_are_ordinary() {
    let database = planted(20);
    database
        .write(|tx| {
            tx.add_problem(&Problem::new("no-results").feature("x", 0.5))?;
            tx.add_problem(&Problem::new("labels-alone").feature("y", f64::NAN).label("tree", true))?;
            tx.add_run(&Run::new("no-features", "tree").metric("accuracy", 0.5))?;
            tx.add_run(&Run::new("no-features", "rare").status("crash"))?;
            tx.add_run(&Run::new("one-run", "never-compared").metric("accuracy", 0.1))
        })
        .unwrap();
    for options in all_options() {
        assert_ne!(
            sound_advice(&database, &at(f64::NAN, 1e300), &options).answers[0].pick().unwrap().algorithm,
            "never-compared",
            "{options:?}"
        );
    }
}

#[test]
fn batches_threads_order_saving_and_selectors_change_nothing() {
    let mut batch = Queries::new(["y", "x"]).unwrap();
    (0..20).for_each(|step| batch.push("new", &[0.3, f64::from(step) / 19.0]).unwrap());
    for options in all_options() {
        let database = planted(40);
        let reversed = Database::in_memory().unwrap();
        (0..4).rev().for_each(|part| fill(&reversed, (part * 10..part * 10 + 10).rev()).unwrap());
        let in_pool = |threads, database: &Database| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| sound_advice(database, &batch, &options).answers)
        };
        let answers = in_pool(1, &database);
        assert_eq!(answers, in_pool(5, &reversed), "{options:?}");
        let folder = tempfile::tempdir().unwrap();
        let saved = Database::create(folder.path().join("store")).unwrap();
        saved.write(|tx| tx.merge(&database.snapshot()?)).and_then(|_| saved.fit(&options)).unwrap();
        assert_eq!(answers, in_pool(2, &Database::open(folder.path().join("store")).unwrap()), "{options:?}");
        let selector = database
            .snapshot()
            .unwrap()
            .selector(&SelectorOptions::new().features(["y", "x"]), &options)
            .unwrap();
        for (answer, (_, row)) in answers.iter().zip(batch.rows()) {
            assert_eq!(
                *answer,
                sound_advice(&database, &at(row[1], row[0]), &options).answers[0],
                "{options:?}"
            );
            assert_eq!(
                selector.pick(row).unwrap().algorithm,
                answer.pick().unwrap().algorithm,
                "{options:?}"
            );
        }
    }
}
