//! HTML and SVG elements. All text and every attribute is escaped, so no name can become markup.

use std::fmt::Display;

/// Well-formed markup.
#[derive(Clone, Debug, Default)]
pub struct Markup(String);

/// An element that is still taking attributes.
pub struct Tag {
    name: &'static str,
    opening: String,
}

pub fn tag(name: &'static str) -> Tag {
    Tag { name, opening: format!("<{name}") }
}

pub fn text(text: impl Display) -> Markup {
    let mut escaped = String::new();
    for character in text.to_string().chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            control if control.is_control() => escaped.push(' '),
            plain => escaped.push(plain),
        }
    }
    Markup(escaped)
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

impl Tag {
    pub fn set(mut self, attribute: &'static str, value: impl Display) -> Self {
        self.opening += &format!(" {attribute}=\"{}\"", text(value).0);
        self
    }

    pub fn class(self, class: impl Display) -> Self {
        self.set("class", class)
    }

    /// Sets coordinates, to a tenth of a pixel.
    pub fn at<const N: usize>(self, coordinates: [(&'static str, f64); N]) -> Self {
        coordinates.into_iter().fold(self, |tag, (name, value)| tag.set(name, (value * 10.0).round() / 10.0))
    }

    pub fn text(self, content: impl Display) -> Markup {
        self.with([text(content)])
    }

    pub fn with(self, children: impl IntoIterator<Item = Markup>) -> Markup {
        Markup(format!("{}>{}</{}>", self.opening, Markup::from_iter(children).0, self.name))
    }

    /// A void HTML element, or an SVG element without content.
    pub fn empty(self) -> Markup {
        Markup(self.opening + "/>")
    }

    /// Content of our own that must not be escaped: the style sheet and the script.
    pub fn verbatim(self, source: &'static str) -> Markup {
        self.with([Markup(source.to_owned())])
    }
}

impl Markup {
    pub fn into_string(self) -> String {
        self.0
    }
}

impl FromIterator<Markup> for Markup {
    fn from_iter<I: IntoIterator<Item = Markup>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let markup = tag("p").set("title", "\"><i>").text("</p>&\0");
        assert_eq!(markup.0, "<p title=\"&quot;&gt;&lt;i&gt;\">&lt;/p&gt;&amp; </p>");
    }

    #[test]
    fn a_long_name_loses_its_middle() {
        assert_eq!(clip("förest(depth=12)", 9), "före…=12)");
        assert_eq!(clip("tree", 4), "tree");
    }
}
