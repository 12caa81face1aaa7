//! From results to advice, with no file involved.

use whichalgo::{Database, Method, Options, Problem, Queries, Run};

fn main() -> whichalgo::Result<()> {
    let database = Database::in_memory()?;
    database.write(|tx| {
        for (name, rows, tree, bayes) in [("iris", 150.0, 0.93, 0.96), ("letter", 20_000.0, 0.88, 0.64)] {
            tx.add_problem(&Problem::new(name).feature("rows", rows))?;
            tx.add_run(&Run::new(name, "tree").metric("accuracy", tree))?;
            tx.add_run(&Run::new(name, "bayes").metric("accuracy", bayes))?;
        }
        Ok(())
    })?;
    let new = Queries::one("mine", [("rows", 15_000.0)])?;
    let answer = database.snapshot()?.rank(&new, &Options::new().method(Method::Knn).k(1))?.answers.remove(0);
    println!("try {}, which won on {}", answer.candidates[0].algorithm, answer.neighbors[0].problem);
    Ok(())
}
