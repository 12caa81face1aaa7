//! The tree as JSON. It is a file of its own, and closes every source file so that `--check` can read it.

use serde::{Deserialize, Serialize};
use whichalgo_core::error::{Error, Result, bail};

use crate::NamedTree;
use crate::template::joined;

const FORMAT: u32 = 1;
const HEADING: &str = "The same tree as data, for `whichalgo compile --check`:";

#[derive(Deserialize)]
struct Version {
    whichalgo_tree: u32,
}

/// A line for each feature and node, so that files diff well. The `comment` is for people.
pub fn json(named: &NamedTree, comment: &[String]) -> String {
    let mut members = vec![format!("\"whichalgo_tree\": {FORMAT}")];
    members.extend((!comment.is_empty()).then(|| format!("\"comment\": {}", list(comment))));
    members.extend([
        format!("\"origin\": {}", compact(&named.origin)),
        format!("\"features\": {}", list(&named.features)),
        format!("\"ranges\": {}", list(&named.tree.ranges)),
        format!("\"algorithms\": {}", compact(&named.algorithms)),
        format!("\"overall_order\": {}", compact(&named.tree.overall_order)),
        format!("\"nodes\": {}", list(&named.tree.nodes)),
    ]);
    format!("{{\n  {}\n}}\n", members.join(",\n  "))
}

pub fn lines(named: &NamedTree) -> Vec<String> {
    std::iter::once(HEADING).chain(json(named, &[]).lines()).map(String::from).collect()
}

fn list<T: Serialize>(items: &[T]) -> String {
    format!("[\n    {}\n  ]", joined(items.iter().map(compact), ",\n    "))
}

/// In printable ASCII, which is safe in any language's comment.
fn compact(value: &impl Serialize) -> String {
    let mut text = String::new();
    for unit in serde_json::to_string(value).expect("plain data has a JSON form").encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => text.push(byte.into()),
            _ => text += &format!("\\u{unit:04x}"),
        }
    }
    text
}

pub fn read(source: &str) -> Result<NamedTree> {
    let uncommented = source.lines().map(|line| line.trim_start_matches(['/', '#', ' ']).trim_end());
    let closing: Vec<&str> = uncommented.skip_while(|line| *line != HEADING).skip(1).collect();
    // A formatter may have wrapped the comment, but breaks it only at spaces.
    let json = if closing.is_empty() { source.into() } else { closing.join(" ") };

    let version: Version = first_value(&json)?;
    if version.whichalgo_tree != FORMAT {
        bail!(
            "its tree has format {}, and this version reads {FORMAT}; compile it again",
            version.whichalgo_tree
        );
    }
    let named: NamedTree = first_value(&json)?;
    if !named.tree.is_sound(named.features.len(), named.algorithms.len()) {
        return Err(no_tree());
    }
    Ok(named)
}

fn first_value<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|_| no_tree())
}

fn no_tree() -> Error {
    Error::input("it holds no tree as whichalgo writes one; compile it again")
}
