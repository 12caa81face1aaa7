//! Arrow's types and encodings give what their plain forms give, in every kind of table.
//!
//! In the fixtures, which pyarrow wrote, each column is named after its type and holds 1, 2, null and 2:
//! as numbers, as text or as seconds. A column of truth values holds false, true, null and true.

use whichalgo::reading::ColumnRole;
use whichalgo::{Dataset, DatasetOptions, Inputs, Queries, ReadOptions, StoreTable, Table};

use crate::inputs::{csv_text, ingest};
use crate::support::local;

const FILES: [&str; 2] = ["tests/fixtures/arrow-types.parquet", "tests/fixtures/arrow-types.arrow"];

fn assert_values(table: &Table, column: &str, stored_as: &str) {
    let expected =
        if column.ends_with("bool") { ["0.0", "1.0", "", "1.0"] } else { ["1.0", "2.0", "", "2.0"] };
    assert_eq!(table.texts(stored_as).unwrap(), expected, "{column}");
}

#[test]
fn every_type_is_a_feature_a_score_and_a_parameter() {
    for file in FILES.map(local) {
        let features = ingest(&Inputs::new().features(&file)).unwrap().table(StoreTable::Features);
        let columns = &features.column_names()[1..];
        assert!(columns.len() > 30, "{columns:?}");
        for column in columns {
            if column.ends_with("bool") {
                assert_eq!(features.texts(column).unwrap(), ["false", "true", "", "true"], "{column}");
            } else {
                assert_values(&features, column, column);
            }
            let results = Inputs::new()
                .results(&file)
                .column(ColumnRole::Algorithm, "problem")
                .column(ColumnRole::Problem, "problem");
            let results =
                results.column(ColumnRole::Metric, column).direction(column, whichalgo::Direction::Maximize);
            assert_values(&ingest(&results).unwrap().table(StoreTable::Runs), column, column);
        }
        let parameters =
            ingest(&Inputs::new().parameters(&file).column(ColumnRole::Algorithm, "problem")).unwrap();
        assert_eq!(parameters.lines(StoreTable::Parameters, &["dictionary_bool"])[..2], ["false", "true"]);
        assert_eq!(Queries::read(&file, &ReadOptions::new()).unwrap().rows().len(), 4);
    }
}

#[test]
fn every_type_is_an_attribute_of_a_dataset() {
    for file in FILES.map(local) {
        let options = DatasetOptions::new().target("dictionary_bool").drop(["problem"]);
        let table = Dataset::read(&file, &ReadOptions::new(), &options).unwrap().to_table();
        assert_eq!(
            table.texts("dictionary_bool").unwrap(),
            ["false", "true", "true"],
            "{}",
            csv_text(&table)
        );
        assert_eq!(table.numbers("decimal128").unwrap(), [1.0, 2.0, 2.0]);
    }
}
