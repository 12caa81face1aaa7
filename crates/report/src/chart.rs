//! A chart that stands alone, as a file or in a notebook.

use std::io::Write;
use std::path::Path;

use whichalgo_core::draft::{check_writable, replace_file};
use whichalgo_core::error::{Error, Result, bail};

use crate::markup::Markup;

/// The styles of charts. They apply only within the class `whichalgo`, so a notebook's own stay as they are.
pub(crate) const STYLE: &str = include_str!("chart.css");

/// One SVG picture that needs no other file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// The whole file. It can also stand within HTML.
    pub svg: String,
}

impl Chart {
    /// Writes the file, whose name must end in `.svg`. An existing one is replaced only by a complete one.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        check_chart_file(path)?;
        replace_file(path, |file| {
            file.write_all(self.svg.as_bytes()).map_err(|cause| Error::io("write", path, cause))
        })
    }
}

/// Gives one `<svg>` of [`charts`](crate::charts) what a page would: its styles and a white ground.
pub fn standalone(picture: Markup) -> Chart {
    let picture = picture.into_string();
    // Attributes are escaped, so the first `>` ends the tag.
    let (tag, content) = picture.split_once('>').expect("a chart is an element");
    let attributes = r#"xmlns="http://www.w3.org/2000/svg" class="whichalgo""#;
    let ground = r##"<rect width="100%" height="100%" fill="#fff"/>"##;
    let svg = format!("{tag} {attributes}><style>{STYLE}</style>{ground}{content}\n");
    let is_not_xml =
        |letter: char| letter.is_control() && letter != '\n' || matches!(letter, '\u{fffe}' | '\u{ffff}');
    Chart { svg: svg.replace(is_not_xml, " ") }
}

/// Fails where a chart could not be saved under this name. Ask before the work is done.
pub fn check_chart_file(path: &Path) -> Result<()> {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg")) {
        bail!("a chart is written as SVG, but {} does not end in .svg; give it that ending", path.display());
    }
    check_writable(path)
}
