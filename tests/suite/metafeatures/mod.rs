//! The values of the meta-features: against references, by hand, and under changes that must not matter.

mod regression;
mod sparse;

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::{
    Control, Dataset, DatasetOptions, ErrorKind, Family, FeatureOptions, MetaFeatures, Queries, ReadOptions,
    Table,
};

use crate::datasets::{dataset, features, numbers, read, texts};
use crate::support::{local, shared};

fn shared_table(path: &str) -> Table {
    Table::read(shared(path), &ReadOptions::new()).unwrap()
}

fn assert_near(features: &MetaFeatures, expected: &[(&str, f64)], tolerance: f64) {
    for &(name, value) in expected {
        let found = features.get(name).unwrap_or_else(|| panic!("{name}: {:?}", features.reason(name)));
        assert!((found - value).abs() <= tolerance, "{name} is {found}, not {value}");
    }
}

/// The expected values come from a separate implementation in NumPy and SciPy.
#[test]
#[ignore = "needs ../shared"]
fn statistical_and_structural_match_weka13() {
    let problems = shared_table("data/weka13/problems.csv");
    let expected = shared_table("data/weka13/features.csv");
    let [names, files, targets] = ["problem", "file", "target"].map(|column| problems.texts(column).unwrap());
    assert_eq!((names.len(), &names), (393, &expected.texts("problem").unwrap()));
    let options = FeatureOptions::new().families(&[Family::Statistical, Family::Structural]);
    let mut sources = BTreeMap::new();
    let mut extracted = Vec::new();
    for ((name, file), target) in names.iter().zip(&files).zip(&targets) {
        let read_once = || read(&shared(&format!("data/datasets/{file}")), &DatasetOptions::new()).unwrap();
        let source: &Dataset = sources.entry(file).or_insert_with(read_once);
        let problem =
            source.datasetoids().find(|swapped| swapped.name() == name).unwrap_or_else(|| source.clone());
        assert_eq!((problem.name(), problem.target()), (name.as_str(), Some(target.as_str())));
        extracted.push(problem.features(&options).unwrap());
    }
    let found = MetaFeatures::table(&extracted);
    assert_eq!(found.column_names(), expected.column_names());
    let largest_eigenvalues = expected.numbers("statistical.max_eig").unwrap();
    let mut wrong = Vec::new();
    for feature in &found.column_names()[1..] {
        let pairs = found.numbers(feature).unwrap().into_iter().zip(expected.numbers(feature).unwrap());
        for (row, (found, expected)) in pairs.enumerate() {
            let size =
                if *feature == "statistical.min_eig" { largest_eigenvalues[row] } else { expected.abs() };
            if found.is_nan() != expected.is_nan() || (found - expected).abs() > (1e-6 * size).max(1e-9) {
                wrong.push(format!("{} {feature}: {found}, not {expected}", names[row]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn all_167_datasets_give_77_features_and_their_counts() {
    let problems = shared_table("data/datasets/problems.csv");
    let counts =
        ["rows", "attributes", "classes", "missing_cells"].map(|column| problems.numbers(column).unwrap());
    let files = problems.texts("file").unwrap();
    assert_eq!(files.len(), 167);
    for (row, file) in files.iter().enumerate() {
        let path = format!("data/datasets/{file}");
        let dataset = read(&shared(&path), &DatasetOptions::new()).unwrap();
        let features = features(&dataset);
        let [rows, attributes, classes, missing] = ["ins_num", "attr_num", "target_num", "pro_miss_values"]
            .map(|name| features.get(&format!("statistical.{name}")).unwrap());
        let [left_out, their_gaps] = without_target(&shared_table(&path), &dataset);
        let found =
            [rows + left_out, attributes, classes, (missing * rows * attributes).round() + their_gaps];
        assert_eq!(found, counts.each_ref().map(|column| column[row]), "{file}");
        assert_sound(&features);
        let is_exempt = |name: &str| name.starts_with("statistical.") || name == "complexity.fisher_ratio";
        assert!(features.values().all(|(name, value)| is_exempt(name) || value.is_finite()), "{features:?}");
    }
}

/// The rows that have no target, and the gaps in their attributes: the list counts them, the features do not.
fn without_target(table: &Table, dataset: &Dataset) -> [f64; 2] {
    let targets = table.texts(dataset.target().unwrap()).unwrap();
    let rows: Vec<usize> = (0..targets.len()).filter(|&row| targets[row].is_empty()).collect();
    if rows.is_empty() {
        return [0.0; 2];
    }
    let gaps = |name: &&str| {
        let cells = table.texts(name).unwrap();
        rows.iter().filter(|&&row| cells[row].is_empty()).count()
    };
    [rows.len() as f64, dataset.attribute_names().iter().map(gaps).sum::<usize>() as f64]
}

/// 77 values, each finite or missing for a reason, and shares within their range.
fn assert_sound(features: &MetaFeatures) {
    assert_eq!(features.values().len(), 77);
    for (name, value) in features.values() {
        assert_eq!(value.is_finite(), features.reason(name).is_none(), "{name} of {features:?}");
        assert!(!value.is_infinite(), "{name} of {features:?}");
        if ["landmark", "structural", ".pro", "nonlinearity", "_len", "_corr"]
            .iter()
            .any(|part| name.contains(part))
        {
            assert!(value.is_nan() || (0.0..=1.0).contains(&value), "{name} of {features:?}");
        }
    }
}

/// Quinlan's (1993) fourteen days. The tree tests outlook, then humidity under sunny and wind under rain.
#[test]
fn the_golf_tree_has_its_textbook_shape() {
    let words = |text: &str| texts(text.split(' '));
    let golf = dataset([
        ("outlook", words("sun sun cloud rain rain rain cloud sun sun rain sun cloud cloud rain")),
        ("temperature", numbers([85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71].map(f64::from))),
        ("humidity", numbers([85, 90, 78, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 80].map(f64::from))),
        ("windy", words("no yes no no no yes yes no no no yes yes no yes")),
        ("play", words("no no yes yes yes no yes no yes yes yes yes yes no")),
    ]);
    let levels = [8.0 / 3.0, 14_f64.sqrt() / 3.0];
    let shape = [
        3.0,
        5.0,
        8.0,
        5.0,
        4.0,
        levels[0],
        levels[1],
        2.0,
        1.0,
        1.8,
        0.4,
        0.0,
        1.0,
        0.75,
        3_f64.sqrt() / 4.0,
    ];
    let tree = golf.features(&FeatureOptions::new().families(&[Family::Tree])).unwrap();
    assert_eq!(tree.values().len(), 15);
    assert_near(&tree, &tree.values().map(|(name, _)| name).zip(shape).collect::<Vec<_>>(), 1e-12);
    // The book's gains are 0.246 for outlook and 0.048 for wind.
    assert_near(
        &features(&golf),
        &[("statistical.class_entropy", 0.940), ("statistical.mutual_info", 0.147)],
        1e-3,
    );
}

#[test]
fn complexity_of_points_on_a_line_is_as_worked_by_hand() {
    let line =
        dataset([("x", numbers([0.0, 1.0, 3.0, 7.0, 8.0])), ("class", texts(["a", "a", "a", "b", "b"]))]);
    let expected = [
        // Only the edge from 3 to 7 joins two classes.
        ("complexity.bound_len", 2.0 / 5.0),
        // All balls touch at 5, so those of 0 and 8 hold the others.
        ("complexity.adherence_prop", 2.0 / 5.0),
        ("complexity.intra_inter_ratio", (1.0 + 1.0 + 2.0 + 1.0 + 1.0) / (7.0 + 6.0 + 4.0 + 4.0 + 5.0)),
        ("complexity.nn_nonlinearity", 0.0),
        ("complexity.linear_nonlinearity", 0.0),
        // Of a sum of squares of 50.8, 14/3 + 1/2 lies within the classes.
        ("complexity.fisher_ratio", 50.8 / (14.0 / 3.0 + 0.5) - 1.0),
    ];
    assert_near(&features(&line), &expected, 1e-6);
}

#[test]
fn landmarkers_tell_a_telling_attribute_from_noise() {
    let mut random = Random::seed_from_u64(1);
    let mut columns: Vec<_> =
        (0..40).map(|_| ("noise", numbers((0..600).map(|_| random.random())))).collect();
    let classes = || (0..600).map(|row| ["a", "b", "c"][row % 3]);
    columns.extend([("telling", texts(classes().map(str::to_uppercase))), ("class", texts(classes()))]);
    let features = features(&dataset(columns));
    assert_near(
        &features,
        &[("landmark.naive_bayes", 1.0), ("landmark.elite_nn", 1.0), ("landmark.decision_node", 1.0)],
        0.0,
    );
    assert_near(&features, &[("landmark.worst_node", 1.0 / 3.0), ("landmark.random_node", 0.4)], 0.15);
    assert!(features.get("landmark.one_nn").unwrap() < 1.0);
    assert!(features.reason("complexity.fisher_ratio").unwrap().contains("no bound"));
}

/// Rows of a class and cells that hint at it, with gaps and repeats. Odd columns are nominal.
fn random_rows(rows: usize, width: usize, classes: u32, random: &mut Random) -> Vec<(u32, Vec<f64>)> {
    let row = |_| {
        let class = random.random_range(0..classes);
        let cell = |column: usize| match f64::from(class % 3) + 4.0 * random.random::<f64>() {
            _ if random.random_bool(0.05) => f64::NAN,
            value if column.is_multiple_of(4) => value,
            value => value.floor(),
        };
        (class, (0..width).map(cell).collect())
    };
    (0..rows).map(row).collect()
}

fn mixed_dataset(rows: &[(u32, Vec<f64>)]) -> Dataset {
    let column = |column: usize| {
        let cells = rows.iter().map(|row| row.1[column]);
        let name = |cell: f64| if cell.is_nan() { String::new() } else { cell.to_string() };
        if column.is_multiple_of(2) { numbers(cells) } else { texts(cells.map(name)) }
    };
    let columns =
        (0..rows[0].1.len()).map(column).chain([texts(rows.iter().map(|row| format!("class {}", row.0)))]);
    dataset(columns.enumerate().map(|(place, cells)| (format!("c{place}"), cells)))
}

#[test]
fn neither_row_order_nor_threads_nor_other_families_change_a_bit() {
    let mut random = Random::seed_from_u64(2);
    // Whole, sampled for distances, sampled for everything, and wider than long.
    for (rows, width) in [(300, 8), (2_500, 6), (101_000, 3), (40, 120)] {
        let mut rows = random_rows(rows, width, 4, &mut random);
        let on_threads = |threads: usize, dataset: Dataset| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| features(&dataset))
        };
        let first = on_threads(1, mixed_dataset(&rows));
        rows.shuffle(&mut random);
        assert_eq!(first, on_threads(3, mixed_dataset(&rows)));
        let alone = |seed: u64| {
            let options = FeatureOptions::new().families(&[Family::Complexity]).seed(seed);
            let features = mixed_dataset(&rows).features(&options).unwrap();
            features.values().all(|(name, _)| features.get(name) == first.get(name))
        };
        assert!(alone(0));
        assert!(rows.len() < 2_000 || !alone(1));
    }
}

#[test]
fn tiny_and_extreme_datasets_never_panic_or_give_infinities() {
    let extremes =
        [0.0, -0.0, 1.0, 1.0 + f64::EPSILON, -3.5, 1e-310, 1e-200, 1e160, f64::MAX, f64::MIN, f64::NAN];
    let mut random = Random::seed_from_u64(3);
    for _ in 0..1_000 {
        let rows = random.random_range(2..14);
        let width = random.random_range(1..6);
        let pool: Vec<f64> = (0..random.random_range(1..5))
            .map(|_| extremes[random.random_range(0..extremes.len())])
            .collect();
        let classes = random.random_range(2..8);
        let row = |row: u32| {
            (row % classes, (0..width).map(|_| pool[random.random_range(0..pool.len())]).collect())
        };
        assert_sound(&features(&mixed_dataset(&(0..rows).map(row).collect::<Vec<_>>())));
    }
    assert_sound(&features(
        &Dataset::from_slice("", &["x"], &[1.0], &DatasetOptions::new().no_target(true)).unwrap(),
    ));
}

#[test]
fn numbers_near_the_largest_give_the_features_of_their_smaller_twins() {
    let describe = |unit: f64| {
        let column = |cells: [f64; 6]| numbers(cells.map(|cell| cell * unit));
        let a = column([1.7, 1.6, 1.5, 0.2, -1.0, 1.2]);
        let b = column([1.0, 1.3, 1.1, 1.7, 1.6, 1.4]);
        features(&dataset([("a", a), ("b", b), ("class", texts(["x", "y", "x", "y", "x", "y"]))]))
    };
    let small = describe(1.0);
    let large = describe(1e308);
    for (names, unit) in [
        ("mean_trim mad std percentile iqr grav_cent", 1e308),
        ("skewness kurtosis can_corr mean_abs_coef prop_outlier", 1.0),
    ] {
        for name in names.split(' ').map(|name| format!("statistical.{name}")) {
            assert_near(&large, &[(&name, small.get(&name).unwrap() * unit)], 1e-12 * unit);
        }
    }
    assert!(large.reason("statistical.var").unwrap().contains("too large"));
}

#[test]
fn units_far_apart_leave_the_largest_eigenvalue_right() {
    let mut random = Random::seed_from_u64(7);
    for _ in 0..100 {
        // The first column alternates between 1e60 and -1e60, and all others are negligible beside it.
        let mut columns = vec![("x", numbers((0..40).map(|row| [1e60, -1e60][row % 2])))];
        for _ in 0..30 {
            let unit = 10_f64.powi(random.random_range(-60..50));
            columns.push(("x", numbers((0..40).map(|_| f64::from(random.random_bool(0.08)) * unit))));
        }
        columns.shuffle(&mut random);
        columns.push(("class", texts((0..40).map(|row| ["a", "b"][row / 20]))));
        let features =
            dataset(columns).features(&FeatureOptions::new().families(&[Family::Statistical])).unwrap();
        assert_near(&features, &[("statistical.max_eig", 1e120 * 40.0 / 39.0)], 1e110);
    }
}

#[test]
fn a_sample_keeps_a_rare_class_and_the_shares_of_repeated_rows() {
    // Two kinds of row make up all but three, and agree with the class four times in five.
    let rows = 120_000;
    let class = |row: usize| if row < 3 { "rare" } else { ["a", "b"][row % 2] };
    let hint = (0..rows).map(|row| if row < 3 { 9.0 } else { f64::from((row % 2 == 0) != (row % 10 < 2)) });
    let features = features(&dataset([("hint", numbers(hint)), ("class", texts((0..rows).map(class)))]));
    assert_near(
        &features,
        &[("statistical.ins_num", 120_000.0), ("statistical.target_min", 3.0 / 120_000.0)],
        0.0,
    );
    assert_near(&features, &[("landmark.naive_bayes", 0.8), ("statistical.can_corr", 0.6)], 0.03);
    // The mean over three pairs of classes, of which those with the rare one are separable.
    assert_near(&features, &[("complexity.linear_nonlinearity", 0.2 / 3.0)], 0.02);
}

#[test]
fn wide_data_and_thousands_of_classes_or_values_are_bounded() {
    let mut random = Random::seed_from_u64(4);
    for (rows, width, classes) in [(60, 4_100, 2), (9_000, 4, 3_000)] {
        let features = features(&mixed_dataset(&random_rows(rows, width, classes, &mut random)));
        assert!(features.values().all(|(_, value)| value.is_finite()), "{features:?}");
        assert_near(&features, &[("statistical.attr_num", width as f64)], 0.0);
    }
    // Two identifiers: of 9e8 pairs of items, 30,000 share their one row and the rest share none.
    let names = |step: usize| texts((0..30_000).map(|row| format!("n{}", row * step % 30_000)));
    let features = features(&dataset([("a", names(1)), ("b", names(7)), ("class", names(10_000))]));
    assert_near(
        &features,
        &[("structural.two_item_q0", 0.0), ("structural.two_item_q1", 2.0 / 30_000.0)],
        0.0,
    );
    assert_near(&features, &[("tree.node_num", 1.0)], 0.0);
}

#[test]
fn features_become_tables_and_queries() {
    let churn = read(&local("examples/churn.csv"), &DatasetOptions::new().target("churn")).unwrap();
    let both = [features(&churn), features(&churn.with_target("charges", "monthly_charge").unwrap())];
    assert!(both[0].values().all(|(_, value)| value.is_finite()) && both[0].notices().is_empty());

    let wide = MetaFeatures::table(&both);
    assert_eq!(
        (wide.column_names().len(), wide.texts("problem").unwrap()),
        (1 + 77 + 27, vec!["churn".into(), "charges".into()])
    );
    assert!(wide.notices()[0].starts_with("charges: the target"));
    let long = MetaFeatures::explain(&both);
    let values = long.numbers("value").unwrap();
    let reasons = long.texts("reason").unwrap();
    assert_eq!(reasons.iter().filter(|reason| reason.contains("regression")).count(), 36);
    assert!(values.iter().zip(&reasons).all(|(value, reason)| value.is_nan() != reason.is_empty()));

    let queries = Queries::from_features(&both).unwrap();
    assert_eq!(queries.feature_names(), &wide.column_names()[1..]);
    let (problem, row) = queries.rows().next().unwrap();
    assert_eq!((problem, &row[..77]), ("churn", &values[..77]));
    assert_eq!(queries.notices(), wide.notices());
}

#[test]
fn extraction_can_be_cancelled_from_its_progress_callback() {
    let control = Control::new();
    let handle = control.clone();
    let control = control.on_progress(move |progress| {
        assert!(progress.done <= 2 && progress.total == 5);
        if progress.done == 2 {
            handle.cancel();
        }
    });
    let dataset = mixed_dataset(&random_rows(50, 3, 2, &mut Random::seed_from_u64(5)));
    assert_eq!(
        dataset.features(&FeatureOptions::new().control(control)).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn the_manual_defines_every_feature() {
    let manual = std::fs::read_to_string(local("docs/reference/features.md")).unwrap();
    let features =
        features(&read(&local("tests/fixtures/regression/houses.csv"), &DatasetOptions::new()).unwrap());
    for (name, _) in features.values() {
        let short = name.split_once('.').unwrap().1;
        let within_a_range = short.contains("_item_q") && !short.ends_with(['0', '8']);
        assert!(within_a_range || manual.contains(&format!("`{short}`")), "{name}");
    }
}
