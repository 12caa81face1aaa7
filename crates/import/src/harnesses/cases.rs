//! Gives each benchmark its task, its algorithm and its input.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::error::Result;
use whichalgo_core::vocabulary::Words;

use super::benchmark::{Argument, Benchmark, Rivalry, Role};
use super::crossing::Halves;
use super::doubts::{self, Question};
use super::evidence::{Ground, Siblings};
use super::roles::{self, SIZE, WORD, numbered, take_name};
use super::sizes::{self, SizedName};
use super::words;
use crate::Inputs;
use crate::reading::ColumnRole;

/// The name of a word for the input that has none.
const INPUT: &str = "input";

/// What one benchmark measures.
pub(super) struct Case {
    pub task: Option<String>,
    pub algorithm: String,
    /// The problem's own name, where it has one.
    pub label: Option<String>,
    pub inputs: Vec<Argument>,
    /// How sure it is that the task's other algorithms do the same job.
    pub rivalry: Rivalry,
    pub ground: Ground,
    /// How much input the harness says that it was given.
    pub amount: Option<f64>,
    /// Where it is compared with nothing, the halves that its name shares with others.
    pub halves: Option<Halves>,
}

/// A case for each benchmark, whose arguments have their roles.
pub(super) fn of(benchmarks: &[Benchmark], inputs: &Inputs) -> Result<Vec<Case>> {
    let scopes = Scopes::of(benchmarks);
    let mut cases: Vec<Case> =
        benchmarks.iter().map(|benchmark| Case::new(benchmark, &scopes, inputs)).collect();
    let is_said = !inputs.names.is_empty() || inputs.problem_name.is_some();
    if !is_said {
        let open = cases.iter_mut().filter(|case| case.rivalry != Rivalry::Declared);
        let has_loners = scopes.functions.values().any(|functions| functions.len() == 1);
        let questions: Vec<Question> =
            by_task(open).flat_map(|task| find_rivals(task, has_loners, inputs)).collect();
        doubts::ask(&questions)?;
    }
    cases.iter_mut().for_each(Case::name_inputs);
    Ok(cases)
}

/// Leaves in one task only the algorithms that do one job.
fn find_rivals(mut task: Vec<&mut Case>, has_loners: bool, inputs: &Inputs) -> Vec<Question> {
    let scope = task[0].task.clone();
    if task[0].rivalry != Rivalry::Commands {
        split_off_sizes(&mut task);
        doubts::split_off_data(&mut task);
        if !roles::is_said(inputs, ColumnRole::Algorithm) {
            separate_operations(&mut task);
        }
        separate_loners(&mut task, scope.as_deref(), inputs);
    }
    let siblings = Siblings::of(&task, has_loners);
    task.retain(|case| case.rivalry != Rivalry::Declared);
    by_task(task.into_iter()).filter_map(|mut job| doubts::settle(&mut job, &siblings, inputs)).collect()
}

pub(super) fn algorithms<'a>(task: &'a [&mut Case]) -> BTreeSet<&'a str> {
    task.iter().map(|case| case.algorithm.as_str()).collect()
}

/// Which functions each scope has, and the other way round.
#[derive(Default)]
struct Scopes<'a> {
    functions: BTreeMap<Option<&'a str>, BTreeSet<&'a str>>,
    scopes: BTreeMap<&'a str, BTreeSet<Option<&'a str>>>,
}

impl<'a> Scopes<'a> {
    fn of(benchmarks: &'a [Benchmark]) -> Self {
        let mut all = Self::default();
        for Benchmark { scope, function, .. } in benchmarks {
            all.functions.entry(scope.as_deref()).or_default().insert(function);
            all.scopes.entry(function).or_default().insert(scope.as_deref());
        }
        all
    }

    /// The name of a task that is one function. A method always has its class in front, as `read` says little.
    fn task_of(&self, benchmark: &Benchmark) -> String {
        let function = benchmark.function.as_str();
        let needs_scope = benchmark.rivalry == Rivalry::Likely || self.scopes[function].len() > 1;
        within(benchmark.scope.as_deref().filter(|&scope| needs_scope && scope != function), function)
    }
}

pub(super) fn within(outer: Option<&str>, name: &str) -> String {
    outer.map_or(name.into(), |outer| format!("{outer}/{name}"))
}

impl Case {
    fn new(benchmark: &Benchmark, scopes: &Scopes<'_>, settings: &Inputs) -> Self {
        let (contestants, inputs): (Vec<Argument>, Vec<Argument>) =
            benchmark.arguments.iter().cloned().partition(|argument| argument.role == Role::Algorithm);
        let mut case = Self {
            task: benchmark.scope.clone(),
            algorithm: benchmark.function.clone(),
            label: benchmark.problem.clone(),
            inputs,
            rivalry: benchmark.rivalry,
            ground: if benchmark.is_compared { Ground::Stated } else { Ground::Function },
            amount: benchmark.amount.as_ref().map(|amount| amount.count),
            halves: None,
        };
        let contestant = contestants.iter().map(spelled).collect::<Vec<_>>().join(" ");
        let is_only_function = scopes.functions[&benchmark.scope.as_deref()].len() == 1;
        match benchmark.rivalry {
            Rivalry::Never if contestants.is_empty() => case.task = Some(scopes.task_of(benchmark)),
            // Their names may still hold sizes.
            Rivalry::Declared if contestants.is_empty() => {
                case.rivalry = Rivalry::Likely;
                case.ground = if roles::is_said(settings, ColumnRole::Algorithm) {
                    Ground::Stated
                } else {
                    Ground::Listed
                };
            }
            _ if contestants.is_empty() => {}
            Rivalry::Declared | Rivalry::Commands if is_only_function => case.algorithm = contestant,
            Rivalry::Declared | Rivalry::Commands => {
                case.algorithm = format!("{} {contestant}", benchmark.function)
            }
            _ => {
                case.task = Some(scopes.task_of(benchmark));
                case.algorithm = contestant;
                let is_by_position = contestants.iter().all(|argument| argument.name.starts_with(WORD));
                case.rivalry = if is_by_position { Rivalry::Likely } else { Rivalry::Declared };
                case.ground = match benchmark.rivalry {
                    _ if benchmark.is_compared || roles::is_said(settings, ColumnRole::Algorithm) => {
                        Ground::Stated
                    }
                    Rivalry::Never => Ground::Group,
                    _ => Ground::Word,
                };
            }
        }
        case
    }

    fn name_inputs(&mut self) {
        let is_unnamed = |name: &str| name.is_empty() || name.starts_with(WORD) || name == "problem";
        let mut taken: BTreeSet<String> = self.inputs.iter().map(|input| input.name.clone()).collect();
        for input in self.inputs.iter_mut().filter(|input| is_unnamed(&input.name)) {
            let name = if input.number().is_some() { SIZE } else { INPUT };
            input.name = take_name(&mut taken, |number| numbered(name, number));
        }
    }

    /// The values that the user's code was given, in any order.
    pub fn data(&self) -> BTreeSet<(&str, &str)> {
        let given = self.inputs.iter().filter(|input| !input.is_setting());
        given.map(|input| (input.name.as_str(), input.value.as_str())).collect()
    }
}

/// A bare number would be no name.
fn spelled(argument: &Argument) -> String {
    match argument.number() {
        Some(_) => format!("{}={}", argument.name, argument.value),
        None => argument.value.clone(),
    }
}

fn by_task<'a>(cases: impl Iterator<Item = &'a mut Case>) -> impl Iterator<Item = Vec<&'a mut Case>> {
    let mut tasks = BTreeMap::<(Option<String>, Rivalry), Vec<&mut Case>>::new();
    for case in cases {
        tasks.entry((case.task.clone(), case.rivalry)).or_default().push(case);
    }
    tasks.into_values()
}

/// `radix_64` and `radix_1024` are one algorithm. `sha_256` and `sha_512` beside `md5` are two.
fn split_off_sizes(task: &mut [&mut Case]) {
    // In one name among others, as in `sorted_vec`, such a word is a part of the algorithm.
    let mentions = task.iter().filter(|case| Words::of(&case.algorithm).has_any(words::INPUTS)).count();
    let has_data = 2 * mentions > task.len();
    let names: Vec<Option<SizedName>> =
        task.iter().map(|case| SizedName::of(&case.algorithm, has_data)).collect();
    if has_two_readings(&names) {
        let presumed = task.iter_mut().filter(|case| case.ground != Ground::Stated);
        presumed.for_each(|case| case.rivalry = case.rivalry.max(Rivalry::IfSameArguments));
        return;
    }
    let mut sizes_by_stem = BTreeMap::<&str, BTreeSet<&str>>::new();
    for name in names.iter().flatten() {
        sizes_by_stem.entry(&name.stem).or_default().insert(&name.size);
    }
    let mut stems_by_size = BTreeMap::<&str, usize>::new();
    for size in sizes_by_stem.values().filter(|sizes| sizes.len() > 1).flatten() {
        *stems_by_size.entry(size).or_default() += 1;
    }
    let is_shared = |size: &str| stems_by_size.get(size).is_some_and(|&stems| stems > 1);
    let is_only_stem = sizes_by_stem.len() == 1 && names.iter().all(Option::is_some);
    for (case, name) in task.iter_mut().zip(&names) {
        let Some(name) = name else { continue };
        let sizes = &sizes_by_stem[name.stem.as_str()];
        let has_no_rival = is_only_stem || case.rivalry != Rivalry::Likely;
        let is_plain = !name.is_joined || sizes::parse(&name.size).is_none();
        // `sha3_256/4096` has its size already.
        let lacks_size = case.inputs.iter().all(|input| input.is_setting() || input.number().is_none());
        if sizes.iter().any(|size| is_shared(size))
            || sizes.len() > 1 && is_plain && has_no_rival && lacks_size
        {
            case.algorithm.clone_from(&name.stem);
            case.inputs.splice(..0, name.parts().into_iter().flat_map(Argument::in_segment));
        }
    }
}

/// In `serde_large_parse` the words on either side of the size may be the algorithm, if both vary.
fn has_two_readings(names: &[Option<SizedName>]) -> bool {
    let sides = names.iter().flatten().filter_map(SizedName::sides);
    let (fronts, backs): (BTreeSet<&str>, BTreeSet<&str>) = sides.unzip();
    fronts.len() > 1 && backs.len() > 1
}

/// `encode` is no rival of `decode`, so each job becomes a task, as does each name without a known one.
fn separate_operations(task: &mut [&mut Case]) {
    if !words::are_different_jobs(algorithms(task)) {
        return;
    }
    for case in task {
        let job = words::operation(&case.algorithm).unwrap_or(case.algorithm.clone());
        case.task = Some(within(case.task.as_deref(), &job));
    }
}

/// Functions that share only a file compete if one of them has all the arguments of all the others, as a slow rival may
/// skip the largest sizes. Otherwise the file is a suite of several jobs, in which equal sizes are chance.
///
/// The only function of a file stays in the file's task, where one that is ingested later can meet it.
fn separate_loners(task: &mut [&mut Case], scope: Option<&str>, inputs: &Inputs) {
    let has_several = task.iter().any(|case| case.algorithm != task[0].algorithm);
    let mut by_job = BTreeMap::<_, BTreeMap<&str, BTreeSet<_>>>::new();
    for case in task.iter().filter(|case| !case.data().is_empty()) {
        by_job.entry(&case.task).or_default().entry(&case.algorithm).or_default().insert(case.data());
    }
    let mut rivals = BTreeSet::<String>::new();
    for functions in by_job.values().filter(|functions| functions.len() > 1 || !has_several) {
        let all: BTreeSet<_> = functions.values().flatten().collect();
        if functions.values().any(|own| own.len() == all.len()) {
            rivals.extend(functions.keys().map(|&algorithm| algorithm.into()));
        }
    }
    let is_loner = |case: &&mut Case| {
        case.rivalry == Rivalry::Unlikely
            || case.rivalry == Rivalry::IfSameArguments && !rivals.contains(&case.algorithm)
    };
    let mut loners: Vec<&mut Case> = task.iter_mut().map(|case| &mut **case).filter(is_loner).collect();
    loners.iter_mut().for_each(|case| case.task = scope.map(Into::into));
    doubts::settle_loners(&mut loners, inputs);
}
