//! Whether the harness or the names show that the algorithms of a task do one job.

use std::collections::{BTreeMap, BTreeSet};

use whichalgo_core::vocabulary::Words;

use super::benchmark::Rivalry;
use super::cases::{Case, algorithms};
use super::{sizes, words};

/// Why a case's algorithm is taken for one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ground {
    /// The user or the harness compares it with the others.
    Stated,
    /// It is a test of pytest's group, which may also be a mere heading.
    Listed,
    /// It is a function of Criterion's group.
    Group,
    /// It is a word after the function's name, where the cases of a table of inputs stand too.
    Word,
    /// It shares a class or its arguments with the others.
    Function,
}

/// The algorithms of a class or group, whatever their jobs.
pub(super) struct Siblings {
    count: usize,
    /// How many have each name, but for its job.
    by_subject: BTreeMap<Vec<String>, usize>,
    /// Whether the suite has a class with a single function, so that its classes are no contests.
    are_among_loners: bool,
}

impl Siblings {
    pub fn of(task: &[&mut Case], are_among_loners: bool) -> Self {
        let names = algorithms(task);
        let mut by_subject = BTreeMap::new();
        names.iter().for_each(|name| *by_subject.entry(words::without_operation(name)).or_default() += 1);
        Self { count: names.len(), by_subject, are_among_loners }
    }

    /// Whether those of them that are in this task compete.
    pub fn are_rivals(&self, task: &[&mut Case]) -> bool {
        let names = algorithms(task);
        let job_of_task = task[0].task.as_deref().and_then(words::operation);
        let jobs: Jobs = names.iter().map(|name| words::operation(name).or(job_of_task.clone())).collect();
        let is_mixed = may_be_jobs(&names, &jobs) || names.iter().any(|name| words::is_data(name));
        let has_inputs = task.iter().any(|case| !case.data().is_empty());
        let name_one_job = jobs.len() == 1 && !jobs.contains(&None) && self.come_back(&names);
        let is_pair = self.count == 2 && jobs.len() == 1 && self.is_plain_pair(task, &names);
        let has_other_rivals = !unknown_words(task).is_empty();
        let is_shown = |case: &&mut Case| match case.ground {
            Ground::Stated => true,
            _ if is_mixed => false,
            Ground::Listed => true,
            Ground::Word => has_inputs,
            Ground::Group => has_inputs || self.count == 2,
            Ground::Function => (has_inputs && name_one_job || is_pair) && !has_other_rivals,
        };
        task.iter().all(is_shown) && !may_be_inputs(task, &names)
    }

    /// Among several jobs, rivals such as `json` and `gob` come back in each. `get_first` and `get_last` do not.
    fn come_back(&self, names: &BTreeSet<&str>) -> bool {
        let comes_back = |name: &&str| self.by_subject[&words::without_operation(name)] > 1;
        names.len() == self.count || names.iter().all(comes_back)
    }

    /// Two functions are mostly written to be compared, and then one word tells them apart.
    fn is_plain_pair(&self, task: &[&mut Case], names: &BTreeSet<&str>) -> bool {
        let [first, second] = [names.first(), names.last()].map(|name| Words::of(name.unwrap_or(&"")));
        let own =
            |one: &Words, other: &Words| one.all().iter().filter(|word| !other.all().contains(word)).count();
        let is_alike = own(&first, &second).min(own(&second, &first)) <= 1;
        let has_sizes =
            task.iter().flat_map(|case| case.data()).any(|(_, value)| sizes::parse(value).is_some());
        let is_class = task[0].rivalry == Rivalry::Likely && !self.are_among_loners;
        is_alike && (is_class || has_sizes)
    }
}

/// The jobs that some names mention, with `None` for a name without one.
type Jobs = BTreeSet<Option<String>>;

/// As with `get` beside `set`, or `fill` beside `fill_pop`.
fn may_be_jobs(names: &BTreeSet<&str>, jobs: &Jobs) -> bool {
    let subjects: BTreeSet<Vec<String>> = names.iter().map(|name| words::without_operation(name)).collect();
    let differ_in_job = subjects.contains(&Vec::new()) || subjects.len() < names.len();
    let are_verbs = jobs.contains(&None) && differ_in_verbs(names);
    jobs.iter().flatten().count() > 1 || jobs.len() > 1 && differ_in_job || are_verbs
}

/// Whether most names have a verb that not all share, as `StringCopy` and `StringTrim` do.
fn differ_in_verbs(names: &BTreeSet<&str>) -> bool {
    let verbs: Vec<Vec<String>> = names.iter().map(|name| words::verbs(name)).collect();
    let mut shared = verbs.first().cloned().unwrap_or_default();
    shared.retain(|verb| verbs.iter().all(|others| others.contains(verb)));
    let with_own_verb = verbs.iter().filter(|own| own.iter().any(|verb| !shared.contains(verb))).count();
    2 * with_own_verb > names.len()
}

/// The values of each argument that varies over words which are not known as data. They may be what competes.
pub(super) fn unknown_words(task: &[&mut Case]) -> Vec<BTreeSet<String>> {
    let mut by_name = BTreeMap::<&str, BTreeSet<String>>::new();
    for (name, value) in task.iter().flat_map(|case| case.data()) {
        by_name.entry(name).or_default().insert(value.into());
    }
    by_name.retain(|name, values| values.len() > 1 && !words::names_inputs(name));
    by_name.into_values().filter(|values| !values.iter().any(|value| words::describes_data(value))).collect()
}

/// The harness counts other amounts of input for them, or only data tells two apart, as in `wc a.txt` and `wc b.txt`.
fn may_be_inputs(task: &[&mut Case], names: &BTreeSet<&str>) -> bool {
    let mut amounts = BTreeMap::new();
    let mut counted = task.iter().filter_map(|case| Some((case.data(), case.amount?)));
    let amounts_differ = counted.any(|(data, amount)| *amounts.entry(data).or_insert(amount) != amount);
    let without_data = |name: &&str| -> Vec<String> {
        let mut parts = name.split([' ', '=']);
        let program = parts.next();
        program.into_iter().chain(parts.filter(|part| !words::describes_data(part))).map(Into::into).collect()
    };
    amounts_differ || names.iter().map(without_data).collect::<BTreeSet<_>>().len() < names.len()
}
