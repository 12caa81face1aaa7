//! The frame of a page, and the blocks that go in it.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use maud::{DOCTYPE, PreEscaped, html};
use whichalgo_core::draft::replace_file;
use whichalgo_core::error::{Error, Result};
use whichalgo_core::message::Notice;
use whichalgo_core::stats::ranks::round_for_ranking;

use super::markup::{Markup, joined, text};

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
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(crate::chart::STYLE)) }
            }
            body.whichalgo {
                header { h1 { (title) } p { (subtitle) } }
                main { (joined(sections)) }
                footer { "Made by whichalgo " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    // HTML has no way to write the control characters that a name may hold.
    page.into_string().replace(|letter: char| letter.is_control() && letter != '\n', " ") + "\n"
}

pub fn section(id: &str, heading: impl Display, blocks: impl IntoIterator<Item = Markup>) -> Markup {
    html! { section id=(id) { h2 { (text(heading)) } (joined(blocks)) } }
}

/// A paragraph that explains what follows.
pub fn note(content: impl Display) -> Markup {
    html! { p.note { (text(content)) } }
}

/// What the user should know, if anything.
pub fn notices<'a>(notices: impl IntoIterator<Item = &'a Notice>) -> Option<Markup> {
    let notices = Vec::from_iter(notices);
    let list = html! { ul.note { @for notice in &notices { li { (notice.text()) } } } };
    (!notices.is_empty()).then(|| section("notices", "Notices", [list]))
}

/// Small charts side by side, each under its title.
pub fn panels(charts: impl IntoIterator<Item = (String, Markup)>) -> Markup {
    html! { div.panels { @for (title, chart) in charts { figure { figcaption { (title) } (chart) } } } }
}

/// A table whose first `text_columns` columns are aligned as text and the rest as numbers.
pub fn table<H: Display>(
    text_columns: usize,
    headings: impl IntoIterator<Item = H>,
    rows: impl IntoIterator<Item = Vec<Markup>>,
) -> Markup {
    html! {
        div.table { table {
            thead { tr {
                @for (column, heading) in headings.into_iter().enumerate() {
                    th class=[(column >= text_columns).then_some("number")] { (text(heading)) }
                }
            } }
            tbody { @for cells in rows { tr {
                @for (column, cell) in cells.into_iter().enumerate() {
                    td class=[(column >= text_columns).then_some("number")] { (cell) }
                }
            } } }
        } }
    }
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

/// A number as it would be typed, with commas between the thousands.
pub fn grouped(value: f64) -> String {
    if value != 0.0 && !(1e-6..1e15).contains(&value.abs()) {
        return number(value);
    }
    let digits = round_for_ranking(value).to_string();
    let end = digits.find('.').unwrap_or(digits.len());
    let mut grouped = digits.clone();
    for at in (1 + usize::from(value < 0.0)..end).rev().filter(|at| (end - at).is_multiple_of(3)) {
        grouped.insert(at, ',');
    }
    grouped
}

/// Seconds to three digits, in the unit that suits them.
pub fn duration(seconds: f64) -> String {
    let (ticks, unit) = match seconds {
        _ if seconds.is_nan() => return number(seconds),
        ..0.9995e-6 => (1e9, "ns"),
        ..0.9995e-3 => (1e6, "µs"),
        ..0.9995 => (1e3, "ms"),
        _ => (1.0, "s"),
    };
    let rounded = format!("{:.2e}", seconds * ticks).parse().unwrap_or(seconds * ticks);
    format!("{} {unit}", grouped(rounded))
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
