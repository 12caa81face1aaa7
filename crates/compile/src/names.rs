//! Users' names as identifiers and as string literals. Whatever a name holds, it stays text.

use std::collections::BTreeSet;

/// Keywords of Rust, C, C++ and Python, common lower-case macros of C, and the templates' own names.
const RESERVED: &str = "abstract alignas alignof and and_eq as asm assert async auto await become bitand bitor bool \
    box break case catch char char8_t char16_t char32_t class co_await co_return co_yield compl complex concept const \
    const_cast consteval constexpr constinit continue crate decltype def default del delete do double dyn dynamic_cast \
    elif else enum errno except explicit export extern false far features final finally float fn for friend from gen \
    global goto i386 if imaginary impl import in inline int interface is lambda let linux long loop macro match mod \
    move mut mutable namespace near new noexcept nonlocal noreturn not not_eq nullptr operator or or_eq override pass \
    priv private protected pub public raise ref register reinterpret_cast requires restrict return self short signed \
    sizeof static static_assert static_cast stderr stdin stdout struct super switch template this thread_local \
    throw trait true try type typedef typeid typename typeof typeof_unqual union unix unsafe unsigned unsized use \
    using virtual void volatile wchar_t where while with xor xor_eq yield";

/// `mat1.dtype` becomes `mat1_dtype`, which is free in every language.
pub fn fields<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let plain = names.map(|name| words(name, "feature").join("_"));
    distinct(plain, RESERVED)
}

/// `merge-sort` becomes `MergeSort`.
pub fn variants(names: &[String]) -> Vec<String> {
    let variant = |name: &String| {
        let mut text = String::new();
        for word in words(name, "algorithm") {
            // Two numbers in a row would read as one.
            if text.ends_with(|c: char| c.is_ascii_digit()) && word.starts_with(|c: char| c.is_ascii_digit())
            {
                text.push('_');
            }
            text += &(word[..1].to_uppercase() + &word[1..]);
        }
        text
    };
    distinct(names.iter().map(variant), "Self Some None Algorithm Features")
}

/// `merge-sort` becomes `MERGE_SORT`.
pub fn constants(names: &[String]) -> Vec<String> {
    let plain = names.iter().map(|name| words(name, "algorithm").join("_").to_uppercase());
    distinct(plain, "NONE PICK_H")
}

/// The runs of ASCII letters and digits, in lower case. `noun` leads where they do not begin with a letter.
fn words(name: &str, noun: &str) -> Vec<String> {
    let runs = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty());
    let mut words: Vec<String> = runs.map(str::to_lowercase).collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, noun.into());
    }
    words
}

/// A reserved word gets an underscore, and a repeated one a number that no other name has.
fn distinct(plain: impl Iterator<Item = String>, reserved: &str) -> Vec<String> {
    let plain: Vec<String> = plain.collect();
    let mut taken: BTreeSet<String> = plain.iter().cloned().collect();
    let mut seen = BTreeSet::new();
    let identifier = |name: &String| {
        if !seen.insert(name.clone()) {
            let mut numbered = (2..).map(|number| format!("{name}_{number}"));
            return numbered.find(|numbered| taken.insert(numbered.clone())).unwrap_or_default();
        }
        if reserved.split(' ').any(|word| word == name) { format!("{name}_") } else { name.clone() }
    };
    plain.iter().map(identifier).collect()
}

/// Whether a character shows as itself, and neither ends a line nor reorders it.
pub fn is_plain(c: char) -> bool {
    c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric()
}

pub fn rust_literal(text: &str) -> String {
    quoted(text, |c| format!("\\u{{{:x}}}", u32::from(c)))
}

pub fn python_literal(text: &str) -> String {
    quoted(text, |c| format!("\\U{:08x}", u32::from(c)))
}

fn quoted(text: &str, escape: impl Fn(char) -> String) -> String {
    let written = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_plain(c) => c.into(),
        _ => escape(c),
    };
    format!("\"{}\"", text.chars().map(written).collect::<String>())
}

/// UTF-8 whatever the compiler's character set. Question marks could form a trigraph.
pub fn c_literal(text: &str) -> String {
    let written = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(written).collect::<String>())
}
