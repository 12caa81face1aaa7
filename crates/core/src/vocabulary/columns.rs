//! What people and tools call the columns and the rows of a results table. In each list, earlier names win.

pub const PROBLEM: &str = "\
    problem problem_name dataset dataset_name data_set datasets data_name instance instance_name instance_id \
    problem_id task task_name benchmark benchmark_name testcase test_case unique_id dataset_id task_id \
    data_id function_id func_id data_file environment env env_id game workload hash qid query_id";

/// These name the problem only where several rows share a value.
pub const MAYBE_PROBLEM: &str = "\
    data file filename file_name input case test function func fid graph map query series scenario corpus \
    domain suite tasks benchmarks problems input_file input_file_name matrix image puzzle name";

/// These tell apart the problems of one name, or make problems where nothing else does.
pub const PROBLEM_DETAIL: &str = "\
    size input_size problem_size n dimension dim length horizon iid target rows n_rows nrow shape input_shape len \
    input_length elements num_elements n_elements array_size matrix_size data_size";

/// These hold kinds of input, and so never the algorithms.
pub const KIND_OF_INPUT: &str =
    "data_type input_type dataset_type graph_type array_type distribution data_distribution input_order";

/// Letters that stand for the size of a matrix, an image or a graph.
pub const SIZE_LETTERS: &str = "m n k d h w v e";

/// Among columns of algorithms, one with such a word may well describe the problem.
pub const DESCRIPTION: &str = "\
    len length size num count ratio density sparsity imbalance skew skewness entropy percent pct limit \
    budget";

/// Likewise, one with such a word is worked out from the scores, or is another kind of figure.
pub const DERIVED: &str =
    "speedup slowdown overhead improvement diff difference price std stddev stdev stderr";

/// A column with one of these words says when or where a run was made, or what came of it, and is no feature.
pub const NOT_A_FEATURE: &str = "\
    id uid uuid pid hash commit date timestamp datetime night host hostname machine seed name path url note notes \
    comment comments description tag best winner oracle optimum optimal opt bks result answer baseline reference";

/// In a tuner's export, a parameter or an attribute of one of these names is the problem.
pub const PROBLEM_PARAMETER: &str = "dataset dataset_name data_set data_name instance benchmark env env_id";

/// What tuners put in front of the names of parameters and attributes.
pub const PARAMETER_PREFIXES: &str = "config params param user_attrs";

/// In the name of a microbenchmark, these stand for its input, as numbers do.
pub const INPUT_SIZES: &str = "tiny small medium large big huge short long";

pub const ALGORITHM: &str = "\
    algorithm algorithm_name algorithms solver solver_name planner wflow_id model_id algo alg model \
    model_name models method method_name methods classifier classifier_name classifiers regressor learner \
    learner_id estimator estimator_name estimators framework optimizer optimiser approach technique \
    heuristic agent tool system engine library lib implementation impl strategy policy sampler pipeline \
    pipeline_name architecture arch network compressor command expr expression config_id algorithm_id \
    alg_id arm_name";

/// Unlike a constraint solver's `model` or `method`, these never describe the problem.
pub const SURE_ALGORITHM: &str = "algorithm_name algo alg solver solver_name planner classifier regressor";

/// These tell apart the algorithms of one name, or name them where nothing else does.
pub const ALGORITHM_DETAIL: &str = "\
    configuration config variant params parameters hyperparameters settings options preproc preprocessor \
    run_name name model_type";

pub const REPETITION: &str = "\
    repetition rep repeat replicate replication run run_number execution_id seed random_seed random_state trial \
    trial_num trial_no trial_idx trial_index run_num run_no run_idx run_index rep_id repeat_id repeat_index";

/// What a search varies, and what repetitions of one run would share.
pub const HYPERPARAMETER: &str = "\
    learning_rate lr batch_size gamma momentum dropout dropout_rate weight_decay max_depth n_estimators hidden_size \
    hidden_dim num_layers n_layers num_leaves n_neighbors population_size pop_size mutation_rate block_size";

/// Sizes of the input, which repetitions of one run would share too.
pub const SIZE_COLUMN: &str = "size input_size problem_size array_size matrix_size n dim dimension threads";

/// A column that says yes of the runs that only warm up.
pub const WARM_UP: &str = "warmup warm_up is_warmup is_warm_up";

/// These count the repeats of a run, if it has any.
pub const MAYBE_REPETITION: &str = "iteration run_id trial_id id sample attempt round timestamp date created";

pub const FOLD: &str = "fold cv_fold fold_id fold_number kfold resample resample_id split cv_split";

/// The beginnings of folds that are written as words, such as `Fold03.Rep1`.
pub const FOLD_PREFIXES: &str = "fold resample bootstrap split";

/// With a number after it, each of these heads a column of one repetition, as in `run3`.
pub const REPETITION_PREFIXES: &str = "run rep repeat repetition replicate seed trial attempt";

/// The values of a column that says which data a score is from, in the order in which they are preferred.
pub const DATA_SPLITS: &str = "test testing tst holdout validation valid val dev cv train training tra";

pub const CUTOFF: &str = "cutoff cutoff_time time_limit timelimit time_cutoff timeout time_budget";

pub const TIME_UNIT: &str = "time_unit time_units timeunit runtime_unit unit units";

pub const METRIC_NAME: &str =
    "metric metric_name metric_type measure measure_name eval_metric indicator indicator_name variable";

/// A column of scores that does not say what they are.
pub const UNNAMED_SCORE: &str =
    "value metric_value indicator_value mean estimate result score average avg median";

/// Papers put these in front of the scores, as in `Params (M)`.
pub const MODEL_SIZE: &str = "param params parameters flops gflops macs gmacs";

/// What stands for many timings of one function.
pub const TYPICAL_TIME: &str = "mean average avg median";

/// Times that are a part of a run's time.
pub const TRAINING_TIME: &str = "fit train training";
pub const PREDICTION_TIME: &str = "score predict pred prediction test testing inference infer";

/// Words of the times that are not those of a whole run.
pub const PARTIAL_TIME: &str = "marginal sys system per min max first load parse";

/// Words of the times that no run took.
pub const UNMEASURED_TIME: &str = "predicted expected estimated theoretical ideal roofline";

/// Columns that say how a run ended: in words, as true or false, as an exit code, or by a message.
pub const STATUS: &str = "status runstatus run_status state trial_status termination_status solver_status";
pub const SUCCESS_FLAG: &str =
    "solved is_solved success is_success successful succeeded ok completed finished";
/// These say only that there is a solution, whose quality then matters.
pub const SOLUTION_FLAG: &str = "\
    feasible is_feasible feasibility valid_solution solution_valid found solution_found \
    found_solution has_solution";
pub const FAILURE_FLAG: &str = "\
    timeout timed_out timedout is_timeout memout oom failed is_failed crashed error_occurred has_error censored dnf";
pub const EXIT_CODE: &str = "exit_code exitcode exit_status return_code returncode return_value retcode rc";
pub const FAILURE_MESSAGE: &str = "error error_message error_msg exception traceback failure";

/// Yes and no under a name with such a word may be the check of each run's answer.
pub const CHECK: &str = "valid validated verified passed match matches check checked";

/// A column that holds the right answer.
pub const EXPECTED_ANSWER: &str = "expected expected_result expected_status expected_answer expected_verdict known_result verified_result vresult";

/// A column that may hold the answer of a run.
pub const ANSWER: &str = "result answer verdict status output outcome actual";

/// Words of a column that holds the right answer or a remark, and not how the run ended.
pub const NOT_A_STATUS: &str = "expected known truth verdict note notes comment comments remark remarks";

/// Words of the names of well-known algorithms. They tell which way round a table without labels is.
pub const WELL_KNOWN_ALGORITHMS: &str = "\
    svm svc svr knn nn rf forest tree dt cart j48 bayes nb lda qda logistic logreg lr linear ridge lasso mlp \
    cnn lstm boost boosting adaboost xgboost xgb lightgbm lgbm catboost gbm bagging resnet bert kmeans dbscan \
    arima ets prophet gurobi cplex scip highs xpress glpk cbc mosek copt gecode chuffed ortools minisat \
    glucose cadical kissat lingeling z3 cvc5 yices pso cma baseline ours";

/// What one algorithm does, and so hardly the name of one.
pub const OPERATIONS: &str = "\
    insert search lookup delete remove update read write load build compile query encode decode enc dec \
    compress decompress compression decompression encrypt decrypt sign verify keygen serialize deserialize";

/// Labels that only a summary of other rows or columns has.
pub const SUMMARY: &str = "\
    avg_rank average_rank mean_rank avg_ranking average_ranking rank_sum wins ties losses win_count \
    number_of_wins w_t_l w_l_t w_d_l win_tie_loss wins_ties_losses win_loss geomean geo_mean geometric_mean \
    harmonic_mean shifted_geometric_mean grand_total p_value std_dev standard_deviation";

/// As `SUMMARY`, in the place of a problem or a fold. An algorithm may be called so.
pub const SUMMARY_OF_PROBLEMS: &str = "\
    overall mean_std mean_sd avg_std average_std std stdev stddev sd rank solved unsolved timeouts par2 \
    par10 par_2 par_10 sgm";

/// Labels of a summary, where the numbers bear that out.
pub const MEAN: &str = "mean average avg averages overall all";
pub const TOTAL: &str = "total totals sum all";
pub const MEDIAN: &str = "median";
pub const EXTREME: &str = "min max minimum maximum best worst vbs virtual_best virtual_best_solver oracle";

/// Parameters whose value is the family of a configuration.
pub const FAMILY_PARAMETER: &str =
    "model classifier regressor estimator learner clf model_type model_name classifier_name regressor_name";
