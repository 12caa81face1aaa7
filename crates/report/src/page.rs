//! The frame of a page, and the blocks that go in it.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::Notice;

use super::markup::{Markup, tag};

/// The most characters of a name in a sentence or a table.
pub const NAME_ROOM: usize = 80;
/// The browser itself refuses anything from outside the file.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// One HTML file that needs no network.
#[derive(Clone, Debug)]
pub struct Page {
    /// The whole file.
    pub html: String,
    /// Its main finding, in one sentence.
    pub verdict: String,
    /// What the reader should know.
    pub notices: Vec<Notice>,
}

impl Page {
    /// Writes the file. An existing one is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        replace_file(path, |file| {
            file.write_all(self.html.as_bytes()).map_err(|cause| Error::io("write", path, cause))
        })
    }
}

pub fn document(title: &str, subtitle: &str, sections: impl IntoIterator<Item = Markup>) -> String {
    let head = tag("head").with([
        tag("meta").set("charset", "utf-8").empty(),
        tag("meta").set("http-equiv", "Content-Security-Policy").set("content", POLICY).empty(),
        tag("meta").set("name", "viewport").set("content", "width=device-width, initial-scale=1").empty(),
        tag("link").set("rel", "icon").set("href", "data:,").empty(),
        tag("title").text(title),
        tag("style").verbatim(include_str!("page.css")),
    ]);
    let body = tag("body").with([
        tag("header").with([tag("h1").text(title), tag("p").text(subtitle)]),
        tag("main").with(sections),
        tag("footer").text(concat!("Made by whichalgo ", env!("CARGO_PKG_VERSION"))),
    ]);
    format!("<!DOCTYPE html>\n{}\n", tag("html").set("lang", "en").with([head, body]).into_string())
}

pub fn section(id: &str, heading: impl Display, blocks: impl IntoIterator<Item = Markup>) -> Markup {
    tag("section").set("id", id).with(std::iter::once(tag("h2").text(heading)).chain(blocks))
}

/// A paragraph that explains what follows.
pub fn note(content: impl Display) -> Markup {
    tag("p").class("note").text(content)
}

/// What the user should know, if anything.
pub fn notices<'a>(notices: impl IntoIterator<Item = &'a Notice>) -> Option<Markup> {
    let items: Vec<Markup> = notices.into_iter().map(|notice| tag("li").text(notice.text())).collect();
    (!items.is_empty()).then(|| section("notices", "Notices", [tag("ul").class("note").with(items)]))
}

/// Small charts side by side, each under its title.
pub fn panels(charts: impl IntoIterator<Item = (String, Markup)>) -> Markup {
    let panel = |(title, chart)| tag("figure").with([tag("figcaption").text(title), chart]);
    tag("div").class("panels").with(charts.into_iter().map(panel))
}

/// A table whose first `text_columns` columns are aligned as text and the rest as numbers.
pub fn table<H: Display>(
    text_columns: usize,
    headings: impl IntoIterator<Item = H>,
    rows: impl IntoIterator<Item = Vec<Markup>>,
) -> Markup {
    let cell = |name, column| if column < text_columns { tag(name) } else { tag(name).class("number") };
    let headings = headings.into_iter().enumerate().map(|(column, heading)| cell("th", column).text(heading));
    let row = |cells: Vec<Markup>| {
        tag("tr")
            .with(cells.into_iter().enumerate().map(|(column, content)| cell("td", column).with([content])))
    };
    let parts = [tag("thead").with([tag("tr").with(headings)]), tag("tbody").with(rows.into_iter().map(row))];
    tag("div").class("table").with([tag("table").with(parts)])
}

/// About three significant digits, or a dash for what is unknown.
pub fn number(value: f64) -> String {
    let shown = match value.abs() {
        size if size.is_nan() => return "–".into(),
        0.0 => "0".into(),
        ..1e-4 | 1e9.. => format!("{value:.2e}"),
        ..0.01 => format!("{value:.5}"),
        ..0.1 => format!("{value:.4}"),
        ..1.0 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    };
    shown.replace('-', "−")
}

pub fn percent(share: f64) -> String {
    if share.is_nan() {
        "–".into()
    } else {
        format!("{}%", (share * 100.0).round() + 0.0).replace('-', "−")
    }
}

pub fn p_value(p: f64) -> String {
    match p {
        p if p.is_nan() => "–".into(),
        ..0.001 => "< 0.001".into(),
        _ => format!("{p:.3}"),
    }
}
