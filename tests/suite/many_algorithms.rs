//! With very many algorithms, work is done in parts or refused before it starts.

use whichalgo::{Database, Method, Objective, Options, Problem, Queries, Run, StoreTable};

/// On problem `n`, the algorithms from `n` on ran, and the first of them is best.
fn store(problems: usize, runs_each: usize) -> Database {
    let database = Database::in_memory().unwrap();
    let write = database.write(|tx| {
        for number in 0..problems {
            let problem = format!("p{number:05}");
            tx.add_problem(&Problem::new(&problem).feature("size", number as f64))?;
            for place in 0..runs_each {
                let algorithm = format!("a{:05}", number + place);
                let accuracy = 1.0 / (1.0 + place as f64);
                tx.add_run(&Run::new(&problem, &algorithm).metric("accuracy", accuracy).runtime(1.0))?;
            }
        }
        Ok(())
    });
    write.unwrap();
    database
}

#[test]
fn a_wide_table_comes_whole_although_in_parts() {
    let snapshot = store(3000, 2).snapshot().unwrap();
    let table = snapshot.export(StoreTable::Ranks, &Options::new()).unwrap().to_table().unwrap();
    assert_eq!(table.row_count(), 3000);
    assert_eq!(table.numbers("a02999").unwrap()[2998..], [2.0, 1.0]);
}

#[test]
fn a_time_weight_over_too_many_pairs_is_refused() {
    let snapshot = store(1, 10_001).snapshot().unwrap();
    let options = Options::new().method(Method::Knn).objective(Objective::new().time_weight(0.1));
    let error = snapshot.rank(&Queries::one("new", [("size", 1.0)]).unwrap(), &options).unwrap_err();
    assert!(error.to_string().contains("at most 10000 on one problem, not 10001"), "{error}");
}
