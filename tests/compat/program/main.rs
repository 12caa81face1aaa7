//! A program written against the release. It prints its answers as named CSV tables; see `../README.md`.

mod api;

use whichalgo::*;

const DATA: &str = "tests/compat/data";

fn show(name: &str, table: &Table) -> Result<()> {
    println!("== {name}");
    table.write(std::io::stdout(), Format::Csv)
}

fn show_values<T: std::fmt::Display>(name: &str, values: impl IntoIterator<Item = T>) {
    println!("== {name}\nvalue");
    values.into_iter().for_each(|value| println!("\"{value}\""));
}

fn show_failure<T>(name: &str, result: Result<T>) {
    show_values(name, [format!("{:?}", result.err().map(|error| error.kind()))]);
}

fn lab() -> Result<Database> {
    let database = Database::in_memory()?;
    let inputs = Inputs::new()
        .results(format!("{DATA}/runs.csv"))
        .features(format!("{DATA}/features.csv"))
        .problems(format!("{DATA}/problems.csv"));
    let changes =
        database.write_with(&WriteOptions::new().tag("machine", "arm"), |tx| tx.add_inputs(&inputs))?;
    show_values("ingest", [changes.problems.added, changes.algorithms.added, changes.runs.added]);
    Ok(database)
}

fn advise(snapshot: &Snapshot) -> Result<()> {
    let queries = Queries::read(format!("{DATA}/new.csv"), &ReadOptions::new())?;
    let knn = Options::new().method(Method::Knn).k(4);
    let advice = snapshot.recommend(&queries, &Options::new().method(Method::MlKnn))?;
    show("recommend", &advice.to_table())?;
    show("evidence", &advice.evidence_table())?;
    show_values("picks", advice.answers.iter().filter_map(Answer::pick).map(|pick| &pick.algorithm));
    show("rank", &snapshot.rank(&queries, &knn)?.to_table())?;
    let narrow = knn.clone().algorithms(["bayes", "tree"]).filter("size>=300").scaling(Scaling::Standard);
    show("rank among a few", &snapshot.rank(&queries, &narrow)?.to_table())?;
    let timed = knn.clone().objective(Objective::new().time_weight(0.1));
    show("rank with a time weight", &snapshot.rank(&queries, &timed)?.to_table())?;
    let share = Options::new().k(NeighborCount::Share(0.1));
    show("neighbors", &snapshot.neighbors(&queries, &share)?.to_table())?;
    let trials = Trials::new().steps(2).known(&Run::new("small", "tree").metric("accuracy", 0.6));
    show("next", &snapshot.next(Some(&queries), &trials, &Options::new())?.to_table())?;

    let settings =
        SelectorOptions::new().features(["size", "noise"]).candidates(["new"]).explore(0.3).seed(1);
    let selector = snapshot.selector(&settings, &knn)?;
    let choices = (0..12).map(|step| selector.pick(&[f64::from(step) * 80.0, 0.5]));
    let choices: Vec<Choice<'_>> = choices.collect::<Result<_>>()?;
    show_values("selector", choices.iter().map(|choice| choice.algorithm));
    show_values("selector's probabilities", choices.iter().map(|choice| choice.probability));
    show_failure("a short row of features", selector.pick(&[1.0]));
    Ok(())
}

fn judge(snapshot: &Snapshot) -> Result<()> {
    let experiment =
        Experiment::new().methods([Method::MlKnn, Method::Knn]).ks([3usize]).protocol(Protocol::Groups);
    let evaluation = snapshot.evaluate(&experiment, &Options::new())?;
    show("evaluate", &evaluation.to_table())?;
    show("compare", &evaluation.compare(&[Measure::Spearman, Measure::Regret])?)?;
    let regrets = evaluation.scores.iter().filter_map(|score| score.get(Measure::Regret));
    show_values("regret", regrets.map(|regret| regret.value));
    show("rules", &snapshot.rules(&["tree"], &Options::new())?)?;
    show("tree of algorithms", &snapshot.algorithm_tree(&Options::new())?)?;
    let page = snapshot.report(None, &Options::new().method(Method::Knn))?;
    show_values("report", [page.html.contains("</html>")]);
    Ok(())
}

fn write() -> Result<()> {
    let database = Database::in_memory()?;
    database.write(|tx| {
        tx.set_direction("height", Direction::Minimize)?;
        tx.add_problem(&Problem::new("p").group("g").fold(2).feature("size", 3.0).tag("os", "bsd"))?;
        tx.add_problem(&Problem::new("q").label("a", true).label("b", false).rank("a", 1.0).rank("b", 2.0))?;
        tx.add_run(&Run::new("p", "a").metric("height", 2.0).runtime(1.5).version("1.0"))?;
        tx.add_run(&Run::new("p", "b").runtime(9.0).cutoff(9.0).status("timeout"))
    })?;
    let again = Run::new("p", "a").metric("height", 4.0).version("1.0");
    show_failure("a conflict", database.write(|tx| tx.add_run(&again)));
    database.record(&again.choice_probability(0.5))?;
    database.write(|tx| tx.rename_algorithm("b", "c"))?;
    show_values("sound", [database.check(&Control::new())?.is_sound()]);
    let snapshot = database.snapshot()?;
    for table in [StoreTable::Problems, StoreTable::Runs, StoreTable::Labels, StoreTable::Summary] {
        show(&format!("written {table}"), &snapshot.export(table, &Options::new())?.to_table()?)?;
    }
    show_failure("no store", Database::open("absent.whichalgo"));
    show_failure("not a store", Database::open(format!("{DATA}/runs.csv")));
    show_failure("read-only", Database::builtin("weka13")?.record(&Run::new("p", "a")));
    Ok(())
}

fn describe() -> Result<()> {
    let dataset = Dataset::read("examples/churn.csv", &ReadOptions::new(), &DatasetOptions::new())?;
    show_values("classes", dataset.classes());
    let features = [dataset.features(&FeatureOptions::new())?];
    show("features", &MetaFeatures::table(&features))?;
    let context = cli::Context::new().database(Database::builtin("weka13")?);
    let context = context.table("new", MetaFeatures::table(&features));
    show("a command", &cli::call(["rank", "--method", "knn", "--features", "new"], &context)?)?;
    show_failure("bad usage", cli::call(["rank", "--no-such-flag"], &context));
    Ok(())
}

fn main() -> Result<()> {
    let snapshot = lab()?.snapshot()?;
    advise(&snapshot)?;
    judge(&snapshot)?;
    write()?;
    describe()
}
