//! From tables and arrays to datasets: types, targets, notices, errors and datasetoids.

mod reading;

use std::path::Path;
use std::sync::Arc;

use whichalgo::arrow_array::types::{Int8Type, Int32Type};
use whichalgo::arrow_array::*;
use whichalgo::ndarray::array;
use whichalgo::{
    Dataset, DatasetOptions, ErrorKind, FeatureOptions, MetaFeatures, ReadOptions, Result, Table, Task,
};

use crate::support::local;

pub fn read(file: &Path, options: &DatasetOptions) -> Result<Dataset> {
    Dataset::read(file, &ReadOptions::new(), options)
}

pub fn features(dataset: &Dataset) -> MetaFeatures {
    dataset.features(&FeatureOptions::new()).unwrap()
}

pub fn numbers(cells: impl IntoIterator<Item = f64>) -> ArrayRef {
    Arc::new(Float64Array::from_iter_values(cells))
}

/// An empty text is a missing cell.
pub fn texts<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) -> ArrayRef {
    Arc::new(
        cells.into_iter().map(|cell| (!cell.as_ref().is_empty()).then_some(cell)).collect::<StringArray>(),
    )
}

pub fn table<S: AsRef<str>>(columns: impl IntoIterator<Item = (S, ArrayRef)>) -> Table {
    table_of(vec![RecordBatch::try_from_iter(columns).unwrap()])
}

fn table_of(batches: Vec<RecordBatch>) -> Table {
    let schema = batches[0].schema();
    Table::from_arrow(RecordBatchIterator::new(batches.into_iter().map(Ok), schema)).unwrap()
}

pub fn dataset<S: AsRef<str>>(columns: impl IntoIterator<Item = (S, ArrayRef)>) -> Dataset {
    Dataset::from_table("made", &table(columns), &DatasetOptions::new()).unwrap()
}

fn has_notice(dataset: &Dataset, column: &str, about: &str) -> bool {
    dataset.notices().iter().any(|notice| notice.contains(column) && notice.contains(about))
}

fn customers() -> Table {
    table([
        ("customer", numbers((1..=40).map(f64::from))),
        ("code", texts((0..40).map(|row| format!("C-{row}")))),
        ("remark", texts((0..40).map(|row| format!("called {row} times about the bill")))),
        ("country", texts(["nz"; 40])),
        ("plan", texts((0..40).map(|row| ["a plan for one", "a plan for two", "", "trial"][row % 4]))),
        ("spent", numbers((0..40).map(|row| f64::from(row * row) / 7.0))),
        ("Has Left", texts((0..40).map(|row| ["yes", "no", "no", "no", ""][row % 5]))),
    ])
}

#[test]
fn every_flat_arrow_type_is_read() {
    let decimals = Decimal128Array::from(vec![Some(150), None]).with_precision_and_scale(6, 2).unwrap();
    let runs = RunArray::<Int32Type>::try_new(&vec![2].into(), &Int64Array::from(vec![7])).unwrap();
    let coded =
        DictionaryArray::<Int8Type>::new(vec![1, 0].into(), Arc::new(Int64Array::from(vec![5, 6, 7])));
    let columns: [(&str, ArrayRef); 13] = [
        ("byte", Arc::new(UInt8Array::from(vec![Some(3), None]))),
        ("float", Arc::new(Float32Array::from(vec![0.5, f32::INFINITY]))),
        ("decimal", Arc::new(decimals)),
        ("date", Arc::new(Date32Array::from(vec![1, 2]))),
        ("stamp", Arc::new(TimestampMillisecondArray::from(vec![1500, 0]).with_timezone("Europe/Oslo"))),
        ("time", Arc::new(Time32SecondArray::from(vec![60, 61]))),
        ("span", Arc::new(DurationMicrosecondArray::from(vec![250_000, 0]))),
        ("runs", Arc::new(runs)),
        ("void", Arc::new(NullArray::new(2))),
        ("flag", Arc::new(BooleanArray::from(vec![true, false]))),
        ("view", Arc::new(StringViewArray::from(vec![Some("a"), None]))),
        ("large", Arc::new(LargeStringArray::from(vec!["b", "a"]))),
        ("coded", Arc::new(coded)),
    ];
    let dataset = dataset(columns);
    let back = dataset.to_table();
    let first_row: Vec<f64> =
        back.column_names()[..8].iter().map(|name| back.numbers(name).unwrap()[0]).collect();
    assert_eq!(first_row, [3.0, 0.5, 1.5, 86_400.0, 1.5, 60.0, 0.25, 7.0]);
    assert_eq!(back.texts("flag").unwrap(), ["true", "false"]);
    assert_eq!(dataset.classes(), ["5", "6"]);
    assert!(has_notice(&dataset, "float", "infinite"));
    let features = features(&dataset);
    assert_eq!(features.get("statistical.pro_nom"), Some(3.0 / 12.0));
    assert_eq!(features.get("statistical.pro_miss_values"), Some(6.0 / 24.0));
}

#[test]
fn batches_may_each_have_their_own_dictionary() {
    let batch = |names: [&str; 2]| {
        let kinds: ArrayRef = Arc::new(names.into_iter().collect::<DictionaryArray<Int32Type>>());
        RecordBatch::try_from_iter([("size", numbers([1.0, 2.0])), ("kind", kinds)]).unwrap()
    };
    let table = table_of(vec![batch(["b", "a"]), batch(["c", "b"])]);
    let dataset = Dataset::from_table("made", &table, &DatasetOptions::new()).unwrap();
    assert_eq!(dataset.to_table().texts("kind").unwrap(), ["b", "a", "c", "b"]);
}

#[test]
fn arrays_slices_and_tables_give_the_same_features() {
    let x = array![[1.0, 5.0], [2.0, f64::NAN], [4.0, 3.0], [8.0, -0.0]];
    let y = array![0.0, 0.0, 1.0, 1.0];
    let options = DatasetOptions::new();
    let from_array = Dataset::from_ndarray("made", x.view(), Some(y.view()), &options).unwrap();
    let cells = [0.0, 1.0, 5.0, 0.0, 2.0, f64::NAN, 1.0, 4.0, 3.0, 1.0, 8.0, 0.0];
    let from_slice =
        Dataset::from_slice("made", &["y", "a", "b"], &cells, &options.clone().target("y")).unwrap();
    let from_table = dataset([
        ("a", numbers(x.column(0).to_vec())),
        ("b", numbers(x.column(1).to_vec())),
        ("y", numbers(y)),
    ]);
    assert_eq!(features(&from_array), features(&from_table));
    assert_eq!(features(&from_slice), features(&from_table));
    assert_eq!(
        Dataset::from_ndarray("made", x.view(), None, &options).unwrap().attribute_names(),
        ["x0", "x1"]
    );
    assert!(Dataset::from_ndarray("made", x.view(), Some(array![1.0].view()), &options).is_err());
    assert!(Dataset::from_slice("made", &["a", "b"], &[1.0; 3], &options).is_err());
}

#[test]
fn odd_columns_are_pointed_out_and_only_free_text_is_left_out() {
    let dataset = Dataset::from_table("made", &customers(), &DatasetOptions::new()).unwrap();
    assert_eq!(dataset.attribute_names(), ["customer", "code", "country", "plan", "spent"]);
    assert_eq!(dataset.row_count(), 32);
    assert!(has_notice(&dataset, "8 rows", "without a target"));
    assert!(
        has_notice(&dataset, "\"customer\"", "identifier") && has_notice(&dataset, "\"code\"", "identifier")
    );
    assert!(has_notice(&dataset, "remark", "free text") && has_notice(&dataset, "country", "constant"));
    assert!(!has_notice(&dataset, "plan", "") && !has_notice(&dataset, "spent", ""));

    let options = DatasetOptions::new().target("has_left").drop(["customer", "code", "remark", "country"]);
    let dataset = Dataset::from_table("made", &customers(), &options).unwrap();
    assert_eq!((dataset.attribute_names(), dataset.target()), (vec!["plan", "spent"], Some("Has Left")));
    assert_eq!(dataset.notices().len(), 1);
}

#[test]
fn a_numeric_target_with_many_values_is_regression_unless_forced() {
    let with = |options: DatasetOptions| Dataset::from_table("made", &customers(), &options).unwrap();
    let regression = with(DatasetOptions::new().target("spent"));
    assert_eq!(regression.task(), Some(Task::Regression));
    assert!(has_notice(&regression, "spent", "regression"));
    let described = features(&regression);
    assert_eq!(
        described.reason("landmark.one_nn"),
        Some("it needs classes, and this is a regression problem")
    );
    let untargeted = features(&with(DatasetOptions::new().drop(["spent"]).no_target(true)));
    let known = |features: &MetaFeatures| -> Vec<f64> {
        untargeted.values().filter_map(|(name, _)| features.get(name)).collect()
    };
    assert_eq!(known(&described), known(&untargeted));
    // Classes are needed by 9 statistical features and by all but one of the 28 of trees, landmarks and
    // complexity; a correlation needs a second numeric attribute.
    assert_eq!(known(&described).len(), 77 - 9 - 27 - 1);

    assert_eq!(with(DatasetOptions::new().target("spent").task(Task::Classification)).classes().len(), 40);
    let few = local("tests/fixtures/cases/integer-target.csv");
    assert!(read(&few, &DatasetOptions::new().task(Task::Regression)).unwrap().classes().is_empty());
}

#[test]
fn bad_input_names_the_column_and_the_remedy() {
    let fails = |table: &Table, options: DatasetOptions, parts: [&str; 2]| {
        let error = Dataset::from_table("made", table, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
    };
    let customers = customers();
    let options = DatasetOptions::new;
    fails(&customers, options().target("churn"), ["no column \"churn\"", "\"Has Left\""]);
    fails(&customers, options().drop(["age"]), ["no column \"age\"", "`drop`"]);
    fails(&customers, options().target("plan").drop(["plan"]), ["\"plan\" is the target", "`drop`"]);
    fails(&customers, options().target("country"), ["\"country\" has only one class", "`target`"]);
    fails(&customers, options().target("remark"), ["\"remark\" is free text", "`target`"]);
    fails(&customers, options().task(Task::Regression), ["\"Has Left\" holds \"no\"", "`task(regression)`"]);
    fails(&table([("a", numbers([])), ("b", numbers([]))]), options(), ["no rows", "give"]);
    fails(&table([("a", texts(["x", "y"]))]), options(), ["no attribute", "besides the target"]);
    fails(
        &table([("a", numbers([1.0])), ("b", texts([""]))]),
        options(),
        ["\"b\" has no values", "`target`"],
    );
    fails(
        &table([("a", numbers([1.0])), ("a", numbers([2.0]))]),
        options().target("a"),
        ["2 columns", "rename"],
    );

    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), Some([Some(2)])]);
    let nested =
        table([("tags", Arc::new(lists) as ArrayRef), ("a", numbers([1.0, 2.0])), ("b", texts(["x", "y"]))]);
    fails(&nested, options(), ["column \"tags\"", "`drop`"]);
    assert!(Dataset::from_table("made", &nested, &options().drop(["tags"])).is_ok());
}

#[test]
fn a_datasetoid_is_the_same_from_a_swap_a_target_or_its_table() {
    let source = Dataset::from_table("made", &customers(), &DatasetOptions::new().drop(["code"])).unwrap();
    let datasetoids: Vec<Dataset> = source.datasetoids().collect();
    let [swapped] = &datasetoids[..] else { panic!("{datasetoids:?}") };
    assert_eq!((swapped.name(), swapped.target(), swapped.row_count()), ("made@5", Some("plan"), 30));
    assert_eq!(swapped.attribute_names(), ["customer", "country", "spent", "Has Left"]);
    assert_eq!(features(swapped), features(&source.with_target("made@5", "plan").unwrap()));
    let reread = Dataset::from_table("made@5", &swapped.to_table(), &DatasetOptions::new()).unwrap();
    assert_eq!(
        format!("{:?}", features(swapped).values().collect::<Vec<_>>()),
        format!("{:?}", features(&reread).values().collect::<Vec<_>>())
    );
}

/// What `../shared/cases/README.md` says of each file.
#[test]
fn awkward_files_have_the_documented_shape() {
    let case = |name: &str, options: DatasetOptions, shape: [usize; 3]| {
        let dataset = read(&local("tests/fixtures/cases").join(name), &options).unwrap();
        assert_eq!(
            [dataset.row_count(), dataset.attribute_names().len(), dataset.classes().len()],
            shape,
            "{name}"
        );
        dataset
    };
    let plain = |name: &str, shape: [usize; 3]| case(name, DatasetOptions::new(), shape);
    let value = |dataset: Dataset, feature: &str| features(&dataset).get(feature).unwrap();
    case("bom-target-first.csv", DatasetOptions::new().target("grade"), [12, 2, 2]);
    assert_eq!(
        value(plain("quoted-question-mark.arff", [12, 2, 2]), "statistical.pro_miss_values"),
        1.0 / 24.0
    );
    assert_eq!(value(plain("date-attribute.arff", [12, 2, 2]), "statistical.pro_num"), 1.0);
    assert_eq!(value(plain("boolean-target.csv", [12, 2, 2]), "statistical.pro_nom"), 0.5);
    assert_eq!(plain("integer-target.csv", [12, 2, 3]).classes(), ["10", "20", "30"]);
    assert!(
        plain("padded-braces-integer-range.arff", [12, 2, 3])
            .classes()
            .iter()
            .all(|name| name.trim() == name)
    );

    let constant = plain("constant-column.csv", [24, 3, 2]);
    let all_missing = plain("all-missing-column.csv", [24, 3, 2]);
    assert!(has_notice(&constant, "batch", "constant") && has_notice(&all_missing, "salinity", "missing"));
    for features in [constant, all_missing, plain("single-member-class.csv", [13, 2, 3])].iter().map(features)
    {
        let reasons: Vec<&str> = features.values().filter_map(|(name, _)| features.reason(name)).collect();
        assert_eq!(reasons, ["there is no nominal attribute"; 4], "{}", features.problem());
    }
}
