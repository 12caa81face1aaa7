//! Pieces of HTML and SVG. maud escapes all text and every attribute, so no name can become markup.

use std::fmt::Display;

pub use maud::Markup;
use maud::html;

pub fn text(content: impl Display) -> Markup {
    html! { (content.to_string()) }
}

pub fn bold(content: impl Display) -> Markup {
    html! { b { (text(content)) } }
}

pub fn joined(parts: impl IntoIterator<Item = Markup>) -> Markup {
    html! { @for part in parts { (part) } }
}

/// A name of at most `room` characters. The middle goes, since configurations often differ at the end.
pub fn clip(name: &str, room: usize) -> String {
    let count = name.chars().count();
    if count <= room {
        return name.to_owned();
    }
    let head = room / 2;
    let tail = (room - 1) / 2;
    name.chars().take(head).chain(['…']).chain(name.chars().skip(count - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_loses_its_middle() {
        assert_eq!(clip("förest(depth=12)", 9), "före…=12)");
        assert_eq!(clip("tree", 4), "tree");
    }
}
