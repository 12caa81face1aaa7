//! Families and parameters from tables and from other tools' exports, and the tables of feature steps.

use whichalgo::{AlgorithmTable, Field, Format, Inputs, ReadOptions, StoreTable};

use crate::inputs::{Scratch, assert_refused, csv_text, ingest, written};
use crate::support::local;

#[test]
fn parameters_tasks_and_steps_come_back_as_they_were_exported() {
    let scratch = Scratch::new();
    let parameters = "algorithm,family,bootstrap,code,depth,max_features\n\
        a,forest,True,\"\"\"1\"\"\",None,sqrt\nb,forest,False,x,3,0.5\nc,,,,,\nd,net,NA,,,\n";
    let inputs = Inputs::new()
        .parameters(scratch.file("parameters.csv", parameters))
        .problems(scratch.file("problems.csv", "problem,task\np,regression\nq,\n"))
        .steps(
            scratch
                .file("steps.csv", "step,requires,features,default\nbasic,,n;m,true\nprobe,basic,k,false\n"),
        )
        .step_costs(
            scratch.file("costs.csv", "problem,step,cost,status\np,basic,0.5,ok\np,probe,,presolved\n"),
        )
        .step_costs(scratch.file("wide.csv", "problem,basic,probe\nq,1,2.5\n"));
    let store = ingest(&inputs).unwrap();
    let values =
        store.lines(StoreTable::Parameters, &["algorithm", "bootstrap", "code", "depth", "max_features"]);
    assert_eq!(values[..2], ["a|true|\"1\"|None|sqrt", "b|false|x|3|0.5"]);
    assert_eq!(store.lines(StoreTable::Problems, &["task"]), ["regression", ""]);
    assert_eq!(
        store.lines(StoreTable::Steps, &["step", "requires", "default"]),
        ["basic||true", "probe|basic|false"]
    );
    let costs = store.lines(StoreTable::StepCosts, &["problem", "step", "cost", "status"]);
    assert_eq!(costs, ["p|basic|0.5|ok", "p|probe||presolved", "q|basic|1.0|", "q|probe|2.5|"]);

    let tables = [StoreTable::Parameters, StoreTable::Problems, StoreTable::Steps, StoreTable::StepCosts];
    for format in [Format::Csv, Format::Parquet] {
        let [parameters, problems, steps, costs] =
            tables.map(|table| scratch.file(table.name(), written(&store.table(table), format)));
        let copy =
            ingest(&Inputs::new().parameters(parameters).problems(problems).steps(steps).step_costs(costs))
                .unwrap();
        for table in tables {
            assert_eq!(csv_text(&copy.table(table)), csv_text(&store.table(table)), "{table} as {format}");
        }
    }
}

#[test]
fn an_algorithm_named_twice_is_an_error_that_names_it() {
    let scratch = Scratch::new();
    let twice = scratch.file("twice.csv", "algorithm,depth\ntree,1\ntree,2\n");
    assert_refused(ingest(&Inputs::new().parameters(&twice)), &["line 3", "\"tree\"", "twice"]);
    let error = AlgorithmTable::read(&twice, &ReadOptions::new()).unwrap_err();
    assert_eq!(error.field(Field::Algorithm), Some("tree"));
    let unnamed =
        AlgorithmTable::read(scratch.file("new.csv", "depth\n1\n2\n"), &ReadOptions::new()).unwrap();
    assert_eq!(unnamed.algorithms().len(), 2);
}

fn configurations(export: &str, columns: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    ingest(&Inputs::new().results(scratch.file("export.csv", export)))
        .unwrap()
        .lines(StoreTable::Parameters, columns)
}

#[test]
fn scikit_learn_keeps_none_absent_and_mixed_values_apart() {
    let export = "params,mean_test_score\n\
        \"{'clf': Forest(n_jobs=2, x=1), 'depth': None, 'features': 'sqrt'}\",0.9\n\
        \"{'clf': Forest(n_jobs=2, x=1), 'depth': np.int64(3), 'features': 0.5}\",0.8\n\
        \"{'clf': SVC(), 'f': <function chi2 at 0x7f01ab>}\",0.7\n\
        \"{'clf': SVC(), 'f': <function chi2 at 0x7f99cd>}\",0.7\n";
    let rows = configurations(export, &["family", "depth", "features", "f"]);
    assert_eq!(rows, ["Forest|None|sqrt|", "Forest|3|0.5|", "SVC|||<function chi2>"]);
    let case = Inputs::new().results(local("tests/fixtures/cases/sklearn-cv-results.csv")).family("knn");
    let rows = ingest(&case).unwrap().lines(StoreTable::Parameters, &["algorithm", "family", "n_neighbors"]);
    assert_eq!(rows[0], "{'n_neighbors': 1, 'p': 2}|knn|1.0");
}

#[test]
fn optuna_openml_and_weka_fill_families_and_parameters() {
    let optuna = "value_loss,params_classifier,params_c,params_depth,state\n0.2,svm,0.5,,COMPLETE\n0.1,tree,,3.0,COMPLETE\n";
    assert_eq!(configurations(optuna, &["family", "c", "depth"]), ["svm|0.5|", "tree||3.0"]);
    let openml = "setup_id,flow_name,data_name,function,value,parameters\n\
        7,SVC(4),iris,f_measure,0.9,\"{'SVC(4)_C': '2.5', 'SVC(4)_kernel': '\"\"rbf\"\"', 'SVC(4)_weight': 'null'}\"\n";
    assert_eq!(configurations(openml, &["family", "C", "kernel", "weight"]), ["SVC(4)|2.5|rbf|None"]);
    let weka = "Key_Dataset,Key_Scheme,Key_Scheme_options,Percent_correct\niris,Bagging,'-S -1 -O -W J48 -- -C 0.25',90\n";
    assert_eq!(configurations(weka, &["family", "S", "O", "W", "base.C"]), ["Bagging|-1.0|true|J48|0.25"]);
}
