//! The few words that say what a part of a benchmark's name is.

use std::collections::BTreeSet;

use whichalgo_core::vocabulary::{Words, columns, is_listed};

use super::sizes;

/// A parameter whose name ends in one of these holds the algorithm.
const CONTESTANTS: &str = "\
    algorithm algo alg impl implementation lib library method solver strategy engine backend variant func \
    function fn codec parser serializer compressor hasher sorter allocator framework kernel approach tool";

/// These describe data.
pub(super) const INPUTS: &str = "\
    random rand sorted unsorted presorted reversed reverse shuffled ascending descending mostly almost nearly uniform zipf empty \
    ascii unicode hit miss true false complex nested cold warm valid invalid worst";
const ELEMENT_TYPES: &str = "\
    bool char int long float double string std_string u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 int8 int16 int32 \
    int64 uint8 uint16 uint32 uint64 float16 float32 float64 size";
const FILE_ENDINGS: &str = "json txt csv xml html bin dat png jpg pdf yaml toml log";

/// Each line is one job under its usual names. Functions that do different jobs are no rivals.
const OPERATIONS: [&str; 18] = [
    "encode encoding serialize serialise serialization marshal dumps stringify",
    "decode decoding deserialize deserialise deserialization unmarshal loads parse parsing unpack unescape",
    "compress compression",
    "decompress decompression uncompress",
    "encrypt seal",
    "decrypt",
    "sign",
    "verify validate",
    "read load receive",
    "write save send",
    "update",
    "insert put add push append prepend enqueue",
    "get lookup find search contains",
    "remove delete erase pop dequeue",
    "iterate iteration traverse enumerate enumeration",
    "create build construct",
    "render format",
    "sort sorts sorting",
];

/// Further things to do, or to ask. They are too vague to name a task, but functions that differ in them may well be no rivals.
const VERBS: &str = "\
    accept access acquire aggregate alloc allocate allocation analyze apply assign bind calculate call cancel check \
    clear clone close commit compare compile compute concat connect consume convert copy count creation decrement \
    destroy detect diff digest dispatch div divide drain drop dump emit equal equals escape eval evaluate exec \
    execute exists expand export extract fetch fill filter fit flatten flush free generate handle import increment \
    inference init insertion intersect intersection invert join layout lex lexer lock lower match max min move mul \
    multiply mutate new next normalize open parser peek predict prepare print process produce prove publish query \
    rebuild refresh register release rename replace reset resize resolve restore reverse rotate run sample scale \
    scan schedule seek select set setup shuffle simulate snapshot solve split start step stop store sub submit \
    subscribe subtract sum swap tick tokenize train transform translate transpose trim union unlock upload upper \
    upsert validation visit wait walk wrap less greater";

/// The words of a name that say what it does.
pub(super) fn verbs(name: &str) -> Vec<String> {
    let mut verbs = without_operation(name);
    verbs.retain(|word| is_listed(word, VERBS));
    verbs.extend(operation(name));
    verbs
}

pub(super) fn names_contestants(parameter: &str) -> bool {
    let words = Words::of(parameter);
    let last = words.all().iter().rfind(|word| !is_listed(word, "name type kind class"));
    last.is_some_and(|word| is_listed(word, CONTESTANTS))
}

pub(super) fn names_inputs(parameter: &str) -> bool {
    [columns::PROBLEM, "input data file distribution"].iter().any(|list| Words::of(parameter).has_any(list))
}

/// Whether a name has a word such as `small` or `random`.
pub(super) fn mentions_data(name: &str) -> bool {
    let words = Words::of(name);
    words.has_any(INPUTS) || words.has_any(columns::INPUT_SIZES)
}

/// Whether a name has a word such as `int32`.
pub(super) fn mentions_number_type(name: &str) -> bool {
    let is_type = |word: &String| word.ends_with(char::is_numeric) && is_listed(word, ELEMENT_TYPES);
    Words::of(name).all().iter().any(is_type)
}

pub(super) fn describes_data(value: &str) -> bool {
    let is_file = value.rsplit_once('.').is_some_and(|(_, ending)| is_listed(ending, FILE_ENDINGS));
    let is_sizes = value.split(['-', '_']).all(|part| sizes::parse(part).is_some());
    is_file || is_sizes || mentions_data(value) || is_data(value)
}

/// Whether it is one word for data, such as `f32` or `random`, and no more.
pub(super) fn is_data(value: &str) -> bool {
    let words = Words::of(value.trim_end_matches("_t"));
    [ELEMENT_TYPES, INPUTS, columns::INPUT_SIZES].iter().any(|list| words.is_in(list))
}

/// Whether most of the names mention a job, and not all the same one. `marshal_append` may do what `marshal` does.
pub(super) fn are_different_jobs<'a>(names: impl IntoIterator<Item = &'a str>) -> bool {
    let jobs: Vec<Option<String>> = names.into_iter().map(operation).collect();
    let different: BTreeSet<&String> = jobs.iter().flatten().filter(|job| !job.contains('+')).collect();
    different.len() > 1 && 2 * jobs.iter().flatten().count() > jobs.len()
}

/// The job that a name mentions, by its usual name. `push_pop` does two, and is `insert+remove`.
pub(super) fn operation(name: &str) -> Option<String> {
    // `Words` keeps `QuickSort` apart, but not `JSONEncode`.
    let words = Words::of(&with_acronyms_apart(name));
    let job_of = |word: &String| OPERATIONS.iter().find(|names| is_listed(word, names))?.split(' ').next();
    let mut jobs: Vec<&str> = words.all().iter().filter_map(job_of).collect();
    jobs.dedup();
    (!jobs.is_empty()).then(|| jobs.join("+"))
}

/// The words of a name that say nothing of its job, as `json` in `EncodeJSON`.
pub(super) fn without_operation(name: &str) -> Vec<String> {
    let is_job = |word: &&String| OPERATIONS.iter().any(|names| is_listed(word, names));
    Words::of(&with_acronyms_apart(name)).all().iter().filter(|word| !is_job(word)).cloned().collect()
}

fn with_acronyms_apart(name: &str) -> String {
    let mut spaced = String::new();
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_uppercase() && letters.peek().is_some_and(|next| next.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
}
