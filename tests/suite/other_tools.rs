//! Other tools' results, as they export them.

use whichalgo::reading::ColumnRole;
use whichalgo::{Direction, Inputs, StoreTable, WriteOptions};

use crate::inputs::{Ingested, Scratch, assert_refused, assert_says, csv_text, ingest, ingest_with};
use crate::support::local;

fn case(name: &str) -> Inputs {
    Inputs::new().results(local("tests/fixtures/cases").join(name))
}

fn runs(store: &Ingested, columns: &[&str]) -> Vec<String> {
    store.lines(StoreTable::Runs, columns)
}

#[test]
fn scikit_learn_gives_an_algorithm_per_params_and_a_block_per_split() {
    let store = ingest(&case("sklearn-cv-results.csv")).unwrap();
    assert_says(&store.notices, &["recognised scikit-learn", "\"sklearn-cv-results\""]);
    let rows = runs(&store, &["algorithm", "fold", "score", "status"]);
    assert_eq!(rows.len(), 9);
    assert_eq!(rows[1], "{'n_neighbors': 1, 'p': 2}|1|0.94|ok");
    assert_eq!(rows[8], "{'n_neighbors': 500, 'p': 2}|2||failed");

    let two = ingest(&case("sklearn-cv-results-two-metrics.csv").problem_name("iris")).unwrap();
    assert_eq!(runs(&two, &["problem", "accuracy", "f1_macro"])[0], "iris|0.98|0.9797235023041475");
}

#[test]
fn wekas_csv_and_arff_agree() {
    let [csv, arff] =
        ["weka-experimenter.csv", "weka-experimenter.arff"].map(|name| ingest(&case(name)).unwrap());
    assert_says(&csv.notices, &["recognised Weka's Experimenter"]);
    let keys = ["problem", "algorithm", "repetition", "fold"];
    assert_eq!(runs(&csv, &keys), runs(&arff, &keys));
    assert_eq!(runs(&csv, &keys)[0], "iris|weka.classifiers.trees.J48 -C 0.25 -M 2|1|1");
    for store in [csv, arff] {
        assert!(
            (store.table(StoreTable::Runs).numbers("Percent_correct").unwrap()[0] - 90.666_667).abs() < 1e-5
        );
    }
}

#[test]
fn openml_joins_functions_and_spreads_values_over_folds() {
    let scratch = Scratch::new();
    let text = ",run_id,task_id,setup_id,flow_name,data_name,function,value,values,array_data\n\
        0,1,59,7,weka.J48(1),iris,area_under_roc_curve,,\"[0.9, 0.8]\",\n\
        1,1,59,7,weka.J48(1),iris,mean_absolute_error,,\"[0.1, 0.2]\",\n\
        2,2,59,8,weka.J48(1),iris,area_under_roc_curve,0.7,,\"[1,2]\"\n\
        3,3,59,8,weka.J48(1),iris,area_under_roc_curve,0.6,,\n";
    let store = ingest(&Inputs::new().results(scratch.file("evaluations.csv", text))).unwrap();
    assert_says(&store.notices, &["recognised OpenML", "1 repeated trial"]);
    let rows =
        runs(&store, &["algorithm", "repetition", "fold", "area_under_roc_curve", "mean_absolute_error"]);
    let expected = ["7|0|0|0.9|0.1", "7|0|1|0.8|0.2", "8|0|0|0.7|", "8|1|0|0.6|"];
    assert_eq!(rows, expected.map(|rest| format!("weka.J48(1) setup={rest}")));
    assert_eq!(store.lines(StoreTable::Ranks, &["weka.J48(1) setup=7"]), ["1.0"]);
}

#[test]
fn the_automl_benchmark_ranks_every_task_whatever_its_metric() {
    let scratch = Scratch::new();
    let text = "id,task,framework,constraint,fold,result,metric,version,duration,info,acc\n\
        t/1,adult,flaml,1h,0,0.9,auc,1.0,50,,0.8\nt/1,adult,tpot,1h,0,,auc,,,\"TimeoutError: gave up, sorry\",\n\
        t/2,car,flaml,1h,0,-0.4,neg_logloss,1.0,60,,0.9\nt/2,car,tpot,1h,0,-0.1,neg_logloss,2.0,70,,0.9\n\
        t/3,old,flaml,1h,0,0.1,logloss,1.0,60,,0.9\nt/3,old,tpot,1h,0,0.4,logloss,2.0,70,,0.9\n";
    let store = ingest(&Inputs::new().results(scratch.file("results.csv", text))).unwrap();
    assert_says(&store.notices, &["recognised the AutoML Benchmark"]);
    assert_eq!(
        store.lines(StoreTable::Ranks, &["problem", "flaml", "tpot"]),
        ["adult|1.0|2.0", "car|2.0|1.0", "old|1.0|2.0"]
    );
    assert_eq!(runs(&store, &["status", "runtime", "auc"])[..2], ["ok|50.0|0.9", "failed||"]);
}

#[test]
fn mlflow_asks_which_columns_are_problem_and_algorithm() {
    let scratch = Scratch::new();
    let text = "run_id,status,start_time,end_time,metrics.rmse,metrics.epochs,params.model,tags.data\n\
        a,FINISHED,2024-05-01 10:00:00.250000+00:00,2024-05-01 10:01:00+00:00,2.5,9,ridge,cars\n\
        b,FINISHED,2024-05-01 11:00:00+00:00,2024-05-01 11:00:02+00:00,1.5,9,lasso,cars\n\
        c,FAILED,2024-05-01 12:00:00+00:00,2024-05-01 12:00:01+00:00,,,ridge,cars\n\
        d,RUNNING,2024-05-01 13:00:00+00:00,,,,lasso,cars\n";
    let inputs = Inputs::new().results(scratch.file("runs.csv", text));
    assert_refused(ingest(&inputs), &["MLflow", "column(problem=", "\"params.model\", \"tags.data\""]);
    let store = ingest(
        &inputs.column(ColumnRole::Problem, "tags.data").column(ColumnRole::Algorithm, "params.model"),
    )
    .unwrap();
    assert_says(&store.notices, &["recognised MLflow", "1 unfinished trial", "left out \"epochs\""]);
    let rows = runs(&store, &["algorithm", "repetition", "status", "runtime", "rmse"]);
    assert_eq!(rows, ["lasso|0|ok|2.0|1.5", "ridge|0|ok|59.75|2.5", "ridge|1|FAILED|1.0|"]);
    assert_eq!(store.lines(StoreTable::Ranks, &["lasso"]), ["1.0"]);
}

#[test]
fn an_optuna_trial_that_broke_a_constraint_is_a_failure() {
    let scratch = Scratch::new();
    let text = "value_loss,params_n,system_attrs_constraints,system_attrs_constraints:memory,state\n\
        0.5,1,\"(-1.0, 0.0)\",0,COMPLETE\n\
        0.4,2,\"(0.5,)\",-1,COMPLETE\n\
        0.3,3,\"[-1, np.float64(1e-09)]\",,COMPLETE\n\
        0.2,4,,2.5,COMPLETE\n\
        0.1,5,\"(inf,)\",,COMPLETE\n\
        0.1,6,\"(1.0,)\",,PRUNED\n";
    let store = ingest(&Inputs::new().results(scratch.file("study.csv", text))).unwrap();
    let broken = "constraint_exceeded";
    assert_eq!(runs(&store, &["status"]), ["ok", broken, broken, broken, broken, "PRUNED"]);
}

#[test]
fn optuna_needs_a_direction_and_ingests_twice_without_change() {
    let scratch = Scratch::new();
    let text = "number,value,datetime_start,duration,params_depth,params_kind,state\n\
        0,0.3,2024-05-01 10:00:00,0 days 00:01:01.500000,3,tree,COMPLETE\n\
        1,0.4,2024-05-01 10:00:00,0 days 00:00:02,3.0,tree,COMPLETE\n\
        2,0.1,2024-05-01 10:00:00,0 days 00:00:01,,linear,PRUNED\n\
        3,,2024-05-01 10:00:00,1 days 00:00:00,9,tree,FAIL\n";
    let inputs = Inputs::new().results(scratch.file("study.csv", text));
    assert_refused(ingest(&inputs), &["study.csv", "`maximize", "`minimize"]);
    let store = ingest_with(&inputs, &WriteOptions::new().direction(Direction::Minimize)).unwrap();
    let rows = runs(&store, &["problem", "algorithm", "repetition", "status", "runtime"]);
    let expected = [
        "depth=3 kind=tree|0|ok|61.5",
        "depth=3 kind=tree|1|ok|2.0",
        "depth=9 kind=tree|0|FAIL|86400.0",
        "kind=linear|0|PRUNED|1.0",
    ];
    assert_eq!(rows, expected.map(|rest| format!("study|{rest}")));
    let before = csv_text(&store.table(StoreTable::Runs));
    store.database.write(|transaction| transaction.add_inputs(&inputs)).unwrap();
    assert_eq!(csv_text(&store.table(StoreTable::Runs)), before);
}

#[test]
fn mlflows_download_guards_negative_numbers() {
    let scratch = Scratch::new();
    let text = "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,model,r2\n\
        \"2025-01-02 10:00:00\",\"2s\",\"a1\",\"x\",\"LOCAL\",\"t.py\",\"me\",\"FINISHED\",\"knn\",\"'-0.2\"\n\
        \"2025-01-02 11:00:00\",\"3s\",\"a2\",\"y\",\"LOCAL\",\"t.py\",\"me\",\"FINISHED\",\"tree\",\"0.7\"\n";
    let inputs = Inputs::new().results(scratch.file("runs.csv", text)).problem_name("p");
    let store = ingest(&inputs.column(ColumnRole::Algorithm, "model")).unwrap();
    assert_eq!(runs(&store, &["algorithm", "r2"]), ["knn|-0.2", "tree|0.7"]);
}

#[test]
fn a_ray_trial_that_ended_short_of_the_others_is_no_success() {
    let scratch = Scratch::new();
    let text = "loss,done,training_iteration,trial_id,time_total_s,config/lr,config/epochs\n\
        0.1,False,2,a,1,1,10\n0.3,False,10,b,5,2,10\n0.9,True,4,c,2,3,10\n0.4,False,5,d,2,4,5\n";
    let store = ingest(&Inputs::new().results(scratch.file("trials.csv", text))).unwrap();
    assert_eq!(runs(&store, &["loss", "status"]), ["0.1|unfinished", "0.3|ok", "0.9|ok", "0.4|ok"]);
}
