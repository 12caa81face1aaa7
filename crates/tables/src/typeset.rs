//! Tables for people to read, as Markdown and LaTeX. Numbers are rounded, and no text can become markup.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field, Schema};
use whichalgo_core::error::Result;

use crate::table::arrow_error;
use crate::write::write_error;

/// What Markdown, or GitHub's dialect of it, may read as markup within a line.
pub(crate) const MARKDOWN_MARKS: &str = "\\`*_[]<>|~&$#:.";

#[derive(Clone, Copy)]
pub(crate) enum Markup {
    Markdown,
    Latex,
}

impl Markup {
    pub fn write(
        self,
        writer: &mut impl Write,
        schema: &Schema,
        batches: impl Iterator<Item = Result<RecordBatch>>,
    ) -> Result<()> {
        let mut put = |text: &str| writer.write_all(text.as_bytes()).map_err(write_error);
        put(&self.head(schema))?;
        for batch in batches {
            let batch = batch?;
            let columns = batch.columns().iter().map(|column| self.cells(column));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            for row in 0..batch.num_rows() {
                put(&self.row(columns.iter().map(|cells| cells[row].clone())))?;
            }
        }
        match self {
            Self::Markdown => Ok(()),
            Self::Latex => put("\\bottomrule\n\\end{tabular}\n"),
        }
    }

    fn head(self, schema: &Schema) -> String {
        let names = self.row(schema.fields().iter().map(|field| self.text(field.name())));
        let alignments = schema.fields().iter().map(|field| self.alignment(field).to_owned());
        match self {
            Self::Markdown => names + &self.row(alignments),
            Self::Latex => {
                let alignments: String = alignments.collect();
                format!("\\begin{{tabular}}{{{alignments}}}\n\\toprule\n{names}\\midrule\n")
            }
        }
    }

    fn alignment(self, field: &Field) -> &'static str {
        match (self, field.data_type().is_numeric()) {
            (Self::Markdown, true) => "--:",
            (Self::Markdown, false) => ":--",
            (Self::Latex, true) => "r",
            (Self::Latex, false) => "l",
        }
    }

    fn row(self, cells: impl Iterator<Item = String>) -> String {
        let cells = Vec::from_iter(cells);
        match self {
            Self::Markdown => format!("| {} |\n", cells.join(" | ")),
            Self::Latex => format!("{} \\\\\n", cells.join(" & ")),
        }
    }

    fn cells(self, column: &ArrayRef) -> Result<Vec<String>> {
        if column.data_type().is_floating() {
            let column = arrow_cast::cast(column, &DataType::Float64).map_err(arrow_error)?;
            let numbers = column.as_primitive::<Float64Type>().iter().map(|cell| cell.unwrap_or(f64::NAN));
            // A whole number keeps its decimals among others that have some, so that they line up.
            let has_fractions = numbers.clone().any(|number| number.fract().abs() > 0.0);
            let digits = if has_fractions { precise_number } else { format_number };
            return Ok(numbers.map(|number| self.number(digits(number))).collect());
        }
        let formatter = ArrayFormatter::try_new(column, &FormatOptions::new()).map_err(arrow_error)?;
        let cells = (0..column.len()).map(|row| formatter.value(row).to_string());
        if column.data_type().is_numeric() {
            return Ok(cells.map(|digits| self.number(digits)).collect());
        }
        Ok(cells.map(|text| self.text(&text)).collect())
    }

    fn number(self, digits: String) -> String {
        match (self, digits.split_once('e')) {
            (Self::Markdown, _) => digits,
            (Self::Latex, Some((mantissa, exponent))) => format!("${mantissa}\\times10^{{{exponent}}}$"),
            (Self::Latex, None) => digits.replace('-', "$-$").replace("inf", "\\ensuremath{\\infty}"),
        }
    }

    fn text(self, text: &str) -> String {
        match self {
            Self::Markdown => markdown_text(text),
            Self::Latex => latex_text(text),
        }
    }
}

/// About four significant digits. NaN is empty.
pub fn format_number(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e9 { format!("{number:.0}") } else { with_decimals(number) }
}

/// As [`format_number`], but small numbers keep three digits, and whole ones their decimals.
pub fn precise_number(number: f64) -> String {
    match number.abs() {
        1e-4..1e-3 => format!("{number:.6}"),
        1e-3..1e-2 => format!("{number:.5}"),
        _ => with_decimals(number),
    }
}

fn with_decimals(number: f64) -> String {
    let decimals = match number.abs() {
        size if size.is_nan() => return String::new(),
        0.0 => 3,
        ..1e-3 | 1e9.. => return format!("{number:.2e}"),
        1000.0.. => 0,
        100.0.. => 1,
        10.0.. => 2,
        0.1.. => 3,
        _ => 4,
    };
    format!("{number:.decimals$}")
}

/// Shows control characters, and those that reorder text, as escapes.
pub fn escape_controls(text: &str) -> String {
    let is_code = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|letter| if is_code(letter) { letter.escape_debug().to_string() } else { letter.into() })
        .collect()
}

/// A user's text, to stand within a line of Markdown. It makes no markup or link, and mentions nobody.
pub fn markdown_text(text: &str) -> String {
    let text = escape_controls(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + letter.len_utf8()..];
        let follows_word = before.ends_with(char::is_alphanumeric);
        let precedes_word = after.starts_with(char::is_alphanumeric);
        // Most names have some of the first three, and are easier to read without a backslash.
        let is_mark = match letter {
            '_' => !(follows_word && precedes_word),
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => MARKDOWN_MARKS.contains(letter),
        };
        if is_mark {
            escaped.push('\\');
        }
        escaped.push(letter);
        // GitHub finds mentions after it has undone the backslashes, so only a space of no width stops one.
        if letter == '@' && !follows_word && precedes_word {
            escaped.push_str("&#8203;");
        }
    }
    escaped
}

fn latex_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in escape_controls(text).chars() {
        match letter {
            '{' | '}' | '$' | '&' | '#' | '%' | '_' => escaped.extend(['\\', letter]),
            '\\' => escaped.push_str("\\textbackslash{}"),
            '~' => escaped.push_str("\\textasciitilde{}"),
            '^' => escaped.push_str("\\textasciicircum{}"),
            '`' => escaped.push_str("\\textasciigrave{}"),
            '<' => escaped.push_str("\\textless{}"),
            '>' => escaped.push_str("\\textgreater{}"),
            '|' => escaped.push_str("\\textbar{}"),
            // At the start of a row, these would be arguments of the line break before it.
            '[' | '*' => escaped.extend(['{', letter, '}']),
            // Two in a row would merge into one sign.
            '-' | '\'' | ',' if escaped.ends_with(letter) => escaped.extend(['{', '}', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}
