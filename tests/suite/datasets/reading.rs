//! The kinds of dataset that people bring: which column is the target, what task it is, and what text means.

use std::collections::HashMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::arrow_array::RecordBatch;
use whichalgo::{
    Database, Dataset, DatasetOptions, Family, FeatureOptions, Field, Inputs, NoticeKind, Options,
    ReadOptions, Result, Source, StoreTable, Table, Task,
};

use super::{dataset, has_notice, numbers, read, table, table_of, texts};
use crate::support::local;

fn csv_with(text: &str, read: &ReadOptions, options: &DatasetOptions) -> Result<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("made.csv");
    std::fs::write(&path, text).unwrap();
    Dataset::read(path, read, options)
}

fn csv(text: &str) -> Result<Dataset> {
    csv_with(text, &ReadOptions::new(), &DatasetOptions::new())
}

/// The cells as the column `value`, beside classes: from CSV, and from a table that stores them as text.
fn both_ways<S: AsRef<str>>(cells: &[S]) -> [Dataset; 2] {
    let class = |row: usize| ["a", "b"][row % 2];
    let lines = cells.iter().enumerate().map(|(row, cell)| format!("\"{}\",{}\n", cell.as_ref(), class(row)));
    let from_file = csv(&format!("value,class\n{}", lines.collect::<String>())).unwrap();
    [from_file, dataset([("value", texts(cells)), ("class", texts((0..cells.len()).map(class)))])]
}

fn assert_read_as<S: AsRef<str>>(cells: &[S], expected: &[f64]) {
    for dataset in both_ways(cells) {
        let found = dataset.to_table().numbers("value").unwrap();
        let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9);
        assert!(close, "{found:?}, not {expected:?}");
        assert!(has_notice(&dataset, "\"value\"", "read as"), "{:?}", dataset.notices());
    }
}

fn task_of(name: &str, values: impl IntoIterator<Item = f64>) -> Task {
    let values: Vec<f64> = values.into_iter().collect();
    dataset([("x", numbers((0..values.len()).map(|row| (row % 3) as f64))), (name, numbers(values))])
        .task()
        .unwrap()
}

/// The values from `first` on, each as often as its count says.
fn repeated(first: i32, counts: &[usize]) -> Vec<f64> {
    (first..).zip(counts).flat_map(|(value, &count)| vec![f64::from(value); count]).collect()
}

#[test]
fn the_three_cases_are_read_as_documented() {
    let case = |name: &str| read(&local("tests/fixtures/cases").join(name), &DatasetOptions::new()).unwrap();
    let count = case("count-target.csv");
    assert_eq!((count.target(), count.task()), (Some("rings"), Some(Task::Regression)));
    let level = case("below-limit-target.csv");
    assert_eq!((level.task(), level.row_count()), (Some(Task::Regression), 600));
    assert!(has_notice(&level, "level", "<1.0"));
    let indexed = case("named-index.parquet");
    assert_eq!((indexed.target(), indexed.attribute_names()), (Some("churn"), vec!["length", "weight"]));
}

#[test]
fn counts_and_measurements_are_quantities_and_codes_are_classes() {
    use Task::{Classification, Regression};
    let poisson = repeated(0, &[30, 90, 134, 134, 100, 60, 30, 13, 5, 2]);
    assert_eq!(task_of("y", poisson.clone()), Regression);
    assert_eq!(
        task_of("y", repeated(0, &[400, 150, 90, 50, 30, 22, 9, 11, 4, 3, 1, 2, 0, 0, 1])),
        Regression
    );
    assert_eq!(task_of("y", repeated(18, &[20; 23])), Regression);
    assert_eq!(task_of("y", (0..600).map(|row| f64::from(row % 12) * 25.0)), Regression);
    assert_eq!(task_of("y", (0..600).map(|row| f64::from(row % 8) + 0.99)), Regression);
    assert_eq!(task_of("n_children", repeated(0, &[50, 40, 30, 9])), Regression);
    assert_eq!(task_of("SalePrice", repeated(1, &[50, 40, 30, 9])), Regression);

    assert_eq!(task_of("y", repeated(0, &[50; 10])), Classification);
    assert_eq!(task_of("y", repeated(1, &[30; 26])), Classification);
    assert_eq!(
        task_of("y", repeated(1, &[20, 20, 92, 20, 44, 91, 8, 20, 88, 20, 14, 44, 20, 16])),
        Classification
    );
    assert_eq!(task_of("num", repeated(0, &[164, 55, 36, 35, 13])), Classification);
    assert_eq!(task_of("label", poisson), Classification);
    assert_eq!(task_of("label", repeated(0, &[6; 100])), Classification);
    assert_eq!(task_of("price", repeated(0, &[50, 50])), Classification);
}

#[test]
fn a_guessed_task_comes_with_the_way_to_the_other() {
    let codes = read(&local("tests/fixtures/cases/integer-target.csv"), &DatasetOptions::new()).unwrap();
    let [notice] = codes.notices() else { panic!("{:?}", codes.notices()) };
    assert_eq!((notice.kind(), notice.field(Field::Column)), (NoticeKind::Task, Some("bell")));
    assert_eq!(notice.field(Field::Task), Some("classification"));
    assert_eq!(notice.remedies()[0].value.as_deref(), Some("regression"));
    let described = Inputs::new().dataset(local("examples/churn.csv")).extract_features().unwrap();
    assert!(described.notices()[0].contains("\"churn\", and the task is classification"));
}

#[test]
fn a_target_of_many_numbers_in_text_is_never_hundreds_of_classes() {
    let with_word = |word: &'static str, every: usize| {
        (0..600).map(move |row| if row % every == 0 { word.into() } else { format!("{}.5", row + 1) })
    };
    let file = |word, every| {
        let lines = with_word(word, every).enumerate().map(|(row, cell)| format!("{},{cell}\n", row % 7));
        csv(&format!("x,level\n{}", lines.collect::<String>()))
    };
    for every in [2, 50] {
        let stored = dataset([("x", numbers([1.0; 600])), ("level", texts(with_word("< 0.5", every)))]);
        for dataset in [file("< 0.5", every).unwrap(), stored] {
            assert_eq!(dataset.task(), Some(Task::Regression));
            assert_eq!(dataset.to_table().numbers("level").unwrap()[..2], [0.5, 2.5]);
        }
    }
    let error = file("not detected", 3).unwrap_err();
    assert_eq!(
        (error.field(Field::Column), error.field(Field::Value)),
        (Some("level"), Some("not detected"))
    );
    let prices = dataset([("x", numbers([1.0; 600])), ("y", texts(with_word("$1,200", 9)))]);
    assert_eq!(prices.to_table().numbers("y").unwrap()[..2], [1200.0, 2.5]);
}

#[test]
fn dates_in_any_common_order_are_numbers() {
    // From `date -u +%s -d`: 13 February and 1 March 2021.
    let seconds = [1_613_174_400.0, 1_614_556_800.0];
    for cells in [
        ["02/13/2021", "03/01/2021"],
        ["2/13/21", "3/1/21"],
        ["13/02/2021", "01/03/2021"],
        ["13.02.2021", "1.3.2021"],
        ["2021/02/13", "2021/3/1"],
        ["Feb 13, 2021", "March 1, 2021"],
        ["13-Feb-21", "1-Mar-21"],
    ] {
        assert_read_as(&cells, &seconds);
    }
    assert_read_as(&["2/13/2021 1:30 PM", "3/1/2021 0:00:09"], &[seconds[0] + 48_600.0, seconds[1] + 9.0]);
    assert!(has_notice(&both_ways(&["1/2/2021", "3/1/2021"])[0], "value", "month to come first"));
}

#[test]
fn numbers_with_a_unit_are_numbers() {
    assert_read_as(&["72 kg", "80.5 kg", "1,200kg"], &[72.0, 80.5, 1200.0]);
    assert_read_as(&["1,5 kg", "500 g", "2 kg"], &[1.5, 0.5, 2.0]);
    assert_read_as(&["1 year", "2 years", "18 months", "3 years"], &[1.0, 2.0, 1.5, 3.0]);
    assert_read_as(&["-3.5°C", "4°C", "21 °C"], &[-3.5, 4.0, 21.0]);
    let widgets: Vec<String> = (0..12).map(|count| format!("{count} widgets")).collect();
    assert_read_as(&widgets, &(0..12).map(f64::from).collect::<Vec<_>>());
}

#[test]
fn durations_and_times_of_day_are_seconds() {
    for cells in [
        ["00:42:32", "01:05:00", "00:00:09"],
        ["42:32", "65:00", "0:09"],
        ["42:32", "1:05:00", "0:09"],
        ["42m 32s", "1h 5m", "9s"],
        ["42 min 32 sec", "1 hour, 5 minutes", "9 seconds"],
        ["0 days 00:42:32", "0 days 01:05:00", "0 days 00:00:09"],
        ["PT42M32S", "PT1H5M", "PT9S"],
        ["12:42:32 AM", "1:05 AM", "12:00:09 AM"],
        ["00:42:32", "01:05", "00:00:09"],
    ] {
        assert_read_as(&cells, &[2552.0, 3900.0, 9.0]);
    }
    assert_read_as(&["58.3", "1:02.5", "1:10.0", "2:00.1"], &[58.3, 62.5, 70.0, 120.1]);
    assert_read_as(&["-1 days +23:55:00", "-0:05:00", "-1h 5m", "0"], &[-300.0, -300.0, -3900.0, 0.0]);
}

#[test]
fn a_period_is_its_first_day() {
    // From `date -u +%s -d`: 1 January and 1 July 2024, both Mondays.
    for cells in [
        ["2024Q1", "2024Q3"],
        ["2024-Q1", "2024 Q3"],
        ["Q1 2024", "Q3/2024"],
        ["2024H1", "2024-H2"],
        ["2024M01", "2024M07"],
        ["2024-W01", "2024W27"],
        ["2024-01-01/2024-01-07", "2024-07-01/2024-07-07"],
    ] {
        assert_read_as(&cells, &[1_704_067_200.0, 1_719_792_000.0]);
    }
}

#[test]
fn names_that_start_with_a_number_stay_names() {
    for cells in [
        &["4th", "5th", "6th"][..],
        &["2G", "3G", "4G"],
        &["16:9", "4:3", "16:10"],
        &["1:10", "1:100", "1:1000"],
        &["1D", "2D", "3D"],
        &["2024Q1", "2024Q5"],
        &["1A", "2B", "3C"],
        &["36 months", "60 months"],
        &["<=50K", ">50K"],
        &["<5", "5", ">5"],
        &["1.2.10", "1.3.11", "2.1.12"],
        &["10-19", "20-29", "30-39"],
        &["5 kg", "5 km", "6 s"],
        &["13/13/2021", "1/1/2021"],
    ] {
        for dataset in both_ways(cells) {
            assert_eq!(dataset.to_table().texts("value").unwrap(), cells);
        }
    }
}

#[test]
fn an_index_and_row_names_are_neither_target_nor_attribute() {
    let columns = [("x", numbers([1.0, 2.0])), ("churn", texts(["y", "n"])), ("id", numbers([7.0, 3.0]))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let metadata = HashMap::from([("pandas".to_owned(), r#"{"index_columns": ["id"]}"#.to_owned())]);
    let schema = Arc::new(batch.schema().as_ref().clone().with_metadata(metadata));
    let indexed = table_of(vec![batch.with_schema(schema).unwrap()]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("indexed.parquet");
    indexed.save(&path).unwrap();
    let options = DatasetOptions::new();
    for dataset in [
        Dataset::from_table("made", &indexed, &options),
        read(&path, &options),
        csv("rownames,x,churn\n1,1,y\n2,2,n\n"),
    ] {
        let dataset = dataset.unwrap();
        assert_eq!((dataset.target(), dataset.attribute_names()), (Some("churn"), vec!["x"]));
        assert_eq!(dataset.notices()[0].kind(), NoticeKind::LeftOut);
    }
    assert_eq!(read(&path, &options.target("id")).unwrap().target(), Some("id"));
}

fn leaking_columns(dataset: &Dataset) -> Vec<&str> {
    let about_leaks = dataset.notices().iter().filter(|notice| notice.text().contains(" away"));
    about_leaks.flat_map(|notice| notice.fields().map(|(_, column)| column)).collect()
}

#[test]
fn columns_that_give_the_target_away_are_named() {
    let mut random = Random::seed_from_u64(31);
    let spent: Vec<f64> = (0..3000).map(|_| random.random_range(1.0..100.0)).collect();
    let noisy: Vec<f64> = spent.iter().map(|spent| spent + random.random_range(-9.0..9.0)).collect();
    let left = || spent.iter().map(|&spent| spent > 90.0);
    let classes = dataset([
        ("noisy", numbers(noisy.clone())),
        ("code", texts((0..3000).map(|row| format!("c{row}")))),
        ("spent", numbers(spent.clone())),
        (
            "status",
            texts(left().enumerate().map(|(row, left)| if left || row == 5 { "closed" } else { "open" })),
        ),
        ("closed_on", numbers(left().zip(&noisy).map(|(left, &day)| if left { day } else { f64::NAN }))),
        ("left", texts(left().map(|left| left.to_string()))),
    ]);
    assert_eq!(leaking_columns(&classes), ["spent", "status", "closed_on"]);
    let quantity = dataset([
        ("noisy", numbers(noisy)),
        ("log", numbers(spent.iter().map(|spent| -spent.ln()))),
        ("band", texts(spent.iter().map(|spent| ["low", "mid", "high"][*spent as usize / 34]))),
        ("spent", numbers(spent.clone())),
    ]);
    assert_eq!(leaking_columns(&quantity), ["log", "band"]);
}

#[test]
fn every_option_takes_effect_or_is_refused() {
    let text = "a,b,class\n1,-999.0,x\n2,5,y\n";
    let options = DatasetOptions::new;
    let refused = |result: Result<Dataset>| result.unwrap_err().remedies()[0].setting.clone().unwrap();
    assert_eq!(
        refused(csv_with(text, &ReadOptions::new(), &options().no_target(true).task(Task::Regression))),
        "task"
    );
    assert_eq!(
        refused(csv_with(text, &ReadOptions::new().nominal(["a"]).numeric(["a"]), &options())),
        "nominal"
    );
    let x = whichalgo::ndarray::array![[1.0, 2.0], [3.0, 4.0]];
    assert_eq!(
        refused(Dataset::from_ndarray("m", x.view(), Some(x.column(0)), &options().drop(["y"]))),
        "drop"
    );

    let sentinel = ReadOptions::new().missing(["-999"]);
    let stored: Table = table([("b", numbers([-999.0, 5.0])), ("class", texts(["x", "y"]))]);
    for dataset in [
        csv_with(text, &sentinel, &options()),
        Dataset::read(Source::table("t", stored), &sentinel, &options()),
    ] {
        assert!(dataset.unwrap().to_table().numbers("b").unwrap()[0].is_nan());
    }

    let folder = tempfile::tempdir().unwrap();
    let listed = Source::table(
        "listed",
        table([("problem", texts(["p"])), ("file", texts(["churn.csv"])), ("target", texts(["churn"]))]),
    );
    let inputs = Inputs::new().problems(listed).datasets(local("examples"));
    assert!(inputs.clone().dataset_options(options().no_target(true)).extract_features().is_err());
    assert!(inputs.clone().results("runs.csv").extract_features().is_err());
    assert!(inputs.save_datasetoids(folder.path().join("new"), "docx").is_err());
    assert!(!folder.path().join("new").exists());
}

#[test]
fn ingesting_a_dataset_stores_its_task() {
    let database = Database::in_memory().unwrap();
    let inputs = ["count-target.csv", "integer-target.csv"]
        .into_iter()
        .fold(Inputs::new(), |inputs, file| inputs.dataset(local("tests/fixtures/cases").join(file)))
        .feature_options(FeatureOptions::new().families(&[Family::Structural]));
    database.write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    let snapshot = database.snapshot().unwrap();
    let options = Options::new();
    let problems = snapshot.export(StoreTable::Problems, &options).unwrap().to_table().unwrap();
    assert_eq!(problems.texts("task").unwrap(), ["regression", "classification"]);
}
