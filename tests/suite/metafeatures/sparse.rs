//! Sparse data: the same features as its dense twin, at the cost of its listed cells.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::ndarray::{Array1, Array2};
use whichalgo::{Dataset, DatasetOptions, Family, FeatureOptions, MetaFeatures, SparseMatrix};

use super::assert_near;
use crate::datasets::{features, read, table, texts};

fn assert_same(sparse: &MetaFeatures, dense: &MetaFeatures) {
    assert_eq!(sparse.notices(), dense.notices());
    for (name, value) in dense.values() {
        assert_eq!(sparse.reason(name), dense.reason(name), "{name}");
        if !value.is_nan() {
            assert_near(sparse, &[(name, value)], 1e-9 * value.abs().max(1.0));
        }
    }
}

/// Column `c` is filled in about one row of `c + 1`, with gaps and negative numbers.
fn thinning_columns(rows: usize, columns: usize) -> Array2<f64> {
    let mut random = Random::seed_from_u64(21);
    Array2::from_shape_fn((rows, columns), |(_, column)| match random.random_range(0..=column) {
        0 if random.random_bool(0.1) => f64::NAN,
        0 => f64::from(random.random_range(-3..9)),
        _ => 0.0,
    })
}

/// The starts, indices and values of the compressed rows.
fn compress(cells: &Array2<f64>) -> (Vec<i32>, Vec<i32>, Vec<f64>) {
    let mut starts = vec![0];
    let mut indices = Vec::new();
    let mut values = Vec::new();
    for row in cells.rows() {
        for (column, &value) in row.iter().enumerate().rev().filter(|(_, value)| **value != 0.0) {
            indices.push(column as i32);
            values.push(value);
        }
        starts.push(values.len() as i32);
    }
    (starts, indices, values)
}

#[test]
fn compressed_rows_and_columns_give_the_dense_features() {
    let cells = thinning_columns(120, 30);
    let options = DatasetOptions::new();
    let classes = (0..120).map(|row| if row == 7 { f64::NAN } else { f64::from(row % 3) });
    let quantity = (0..120).map(|row| f64::from(row).sqrt());
    for target in [Array1::from_iter(classes), Array1::from_iter(quantity)] {
        let dense =
            features(&Dataset::from_ndarray("m", cells.view(), Some(target.view()), &options).unwrap());
        let (starts, indices, values) = compress(&cells);
        let by_rows = SparseMatrix::from_csr(30, &starts, &indices, &values).unwrap();
        let (starts, indices, values) = compress(&cells.t().to_owned());
        let by_columns = SparseMatrix::from_csc(120, &starts, &indices, &values).unwrap();
        for matrix in [by_rows, by_columns] {
            assert_same(
                &features(&Dataset::from_sparse("m", matrix, target.as_slice(), &options).unwrap()),
                &dense,
            );
        }
    }
}

#[test]
fn a_table_gives_a_sparse_matrix_its_target() {
    let matrix = || SparseMatrix::from_csr(2, &[0, 1, 1, 2], &[0, 1], &[1.0, 2.0]).unwrap();
    let options = DatasetOptions::new().drop(["x0"]);
    let kinds = table([("kind", texts(["spam", "ham", "spam"]))]);
    let dataset = Dataset::from_sparse_and_table("m", matrix(), &kinds, &options).unwrap();
    assert_eq!((dataset.target(), dataset.attribute_names()), (Some("kind"), vec!["x1"]));
    assert_eq!(dataset.classes(), ["ham", "spam"]);
    assert!(
        Dataset::from_sparse_and_table("m", matrix(), &table([("kind", texts(["a", "b"]))]), &options)
            .is_err()
    );
}

#[test]
fn a_sparse_arff_gives_the_features_of_its_dense_twin() {
    let cells = thinning_columns(150, 24).mapv(f64::abs);
    let mut header = String::from("@relation r\n");
    for column in 0..24 {
        // The value that is left out is not the first by name.
        let kind = if column % 2 == 0 { "numeric" } else { "{v0,a1,a2,a3,a4,a5,a6,a7,a8}" };
        writeln!(header, "@attribute c{column} {kind}").unwrap();
    }
    header += "@attribute class {no,yes}\n@data\n";
    let mut dense = header.clone();
    let mut sparse = header;
    for (row, numbers) in cells.rows().into_iter().enumerate() {
        let word = |(column, &number): (usize, &f64)| match column % 2 {
            _ if number.is_nan() => "?".into(),
            0 => number.to_string(),
            _ => format!("{}{number}", if number == 0.0 { 'v' } else { 'a' }),
        };
        let class = if row % 5 == 0 { "yes" } else { "no" };
        let words: Vec<String> = numbers.iter().enumerate().map(word).chain([class.into()]).collect();
        let listed = words.iter().enumerate().filter(|(_, word)| !["0", "v0", "no"].contains(&word.as_str()));
        let listed: Vec<String> = listed.map(|(column, word)| format!("{column} {word}")).collect();
        writeln!(dense, "{}", words.join(",")).unwrap();
        writeln!(sparse, "{}", if row == 9 { words.join(",") } else { format!("{{{}}}", listed.join(",")) })
            .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let [sparse, dense] = [sparse, dense].map(|text| {
        let path = folder.path().join("twin.arff");
        std::fs::write(&path, text).unwrap();
        read(&path, &DatasetOptions::new().drop(["c3"])).unwrap()
    });
    assert_same(&features(&sparse), &features(&dense));
    assert_eq!(sparse.to_table().texts("c21").unwrap(), dense.to_table().texts("c21").unwrap());
}

/// Dense, it would take 80 GB.
#[test]
fn ten_billion_cells_cost_only_those_that_are_listed() {
    const SIDE: usize = 100_000;
    let diagonal: Vec<usize> = (0..=SIDE).collect();
    let matrix = SparseMatrix::from_csr(SIDE, &diagonal, &diagonal[..SIDE], &vec![2.0; SIDE]).unwrap();
    let dataset = Dataset::from_sparse("m", matrix, None, &DatasetOptions::new()).unwrap();
    let features = dataset.features(&FeatureOptions::new().families(&[Family::Complexity])).unwrap();
    assert_near(&features, &[("complexity.ins_attr", 1.0)], 0.0);
}

#[test]
fn a_malformed_or_oversized_matrix_is_refused() {
    let message = |columns: usize, starts: &[i64], indices: &[i64]| {
        SparseMatrix::from_csr(columns, starts, indices, &[1.0, 2.0]).unwrap_err().to_string()
    };
    assert!(message(3, &[0, 1, 2], &[0, 3]).contains("row 1 and column 3"));
    assert!(message(3, &[0, 1, 2], &[0, -1]).contains("entry 1"));
    assert!(message(3, &[0, 1, 2], &[0]).contains("1 indices for 2 values"));
    for starts in [&[][..], &[0, 3, 2], &[1, 2], &[0, -1, 2], &[0, 1]] {
        assert!(message(3, starts, &[0, 1]).contains("must rise"));
    }
    assert!(message(usize::MAX / 1024, &[0, 1, 2], &[0, 1]).contains("GB of memory"));
}
