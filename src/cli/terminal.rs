//! Printing: progress, notices, and tables for people. No user's text reaches the terminal as a control code.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::session::{Common, Output};
use super::wording::as_flags;
use crate::table::arrow_error;
use crate::{Control, Error, ErrorKind, Progress, Result, Table};

/// Quick work shows no bar.
const BAR_AFTER: Duration = Duration::from_millis(400);
/// Work that cannot notice a cancellation, such as waiting for input, is ended after this.
const GRACE: Duration = Duration::from_secs(2);
const INTERRUPTED: u8 = 130;

/// Shows control characters, and those that reorder text, as escapes.
pub(super) fn plain(text: &str) -> String {
    let is_code = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|letter| if is_code(letter) { letter.escape_debug().to_string() } else { letter.into() })
        .collect()
}

/// About four significant digits.
pub(super) fn short(number: f64) -> String {
    match number.abs() {
        _ if number.is_nan() => String::new(),
        size if size != 0.0 && !(1e-4..1e9).contains(&size) => format!("{number:.2e}"),
        size if size >= 1000.0 || size.fract() == 0.0 => format!("{number:.0}"),
        size => format!(
            "{number:.*}",
            if size >= 100.0 {
                1
            } else if size >= 10.0 {
                2
            } else if size >= 0.1 {
                3
            } else {
                4
            }
        ),
    }
}

/// Aligned columns; those marked `true` hold numbers.
pub(super) fn grid(header: &[(String, bool)], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(header.iter().map(|(name, _)| plain(name)));
    grid.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| plain(cell)).collect::<Vec<_>>()));
    for (column, (_, is_number)) in grid.column_iter_mut().zip(header) {
        column.set_padding((0, 2)).set_cell_alignment(if *is_number {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    grid.trim_fmt() + "\n"
}

/// A few very wide rows, such as a dataset's features, are turned on their side.
pub(super) fn render(table: &Table) -> Result<String> {
    let header: Vec<(String, bool)> = table
        .schema
        .fields()
        .iter()
        .map(|field| (field.name().clone(), field.data_type().is_numeric()))
        .collect();
    let mut rows = Vec::new();
    for batch in table.to_arrow() {
        let batch = batch.map_err(arrow_error)?;
        let start = rows.len();
        rows.resize(start + batch.num_rows(), Vec::new());
        for column in batch.columns() {
            let formatter = ArrayFormatter::try_new(column, &FormatOptions::new()).map_err(arrow_error)?;
            let floats = column.as_primitive_opt::<Float64Type>();
            for (at, row) in rows[start..].iter_mut().enumerate() {
                row.push(
                    floats
                        .filter(|floats| floats.is_valid(at))
                        .map_or_else(|| formatter.value(at).to_string(), |floats| short(floats.value(at))),
                );
            }
        }
    }
    if header.len() <= 16 || !(1..=4).contains(&rows.len()) {
        return Ok(grid(&header, rows));
    }
    let line = |column: usize| {
        std::iter::once(header[column].0.clone())
            .chain(rows.iter().map(|row| row[column].clone()))
            .collect::<Vec<_>>()
    };
    Ok(grid(
        &line(0).into_iter().enumerate().map(|(at, name)| (name, at > 0)).collect::<Vec<_>>(),
        (1..header.len()).map(line),
    ))
}

fn say(kind: &str, message: &str) {
    let lines: Vec<String> = message.split('\n').map(plain).collect();
    _ = writeln!(std::io::stderr(), "{kind}: {}", lines.join("\n"));
}

#[derive(Clone)]
pub(super) struct Terminal {
    quiet: bool,
    started: Instant,
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, started: Instant::now(), bar: Arc::default() }
    }

    /// A control that Ctrl-C cancels, and that draws progress where a person can see it.
    pub fn control(&self) -> Control {
        let mut control = Control::new();
        let warner = self.clone();
        let drawer = self.clone();
        let ender = self.clone();
        if !self.quiet {
            control = control.on_notice(move |notice| {
                warner.clear();
                say("note", notice.clone().worded(as_flags).text());
            });
        }
        if !self.quiet && std::io::stderr().is_terminal() {
            control = control.on_progress(move |progress| drawer.draw(progress));
        }
        let cancelled = control.clone();
        _ = ctrlc::set_handler(move || {
            cancelled.cancel();
            std::thread::sleep(GRACE);
            ender.clear();
            std::process::exit(INTERRUPTED.into());
        });
        control
    }

    fn draw(&self, progress: Progress<'_>) {
        let Some(mut bar) = self.bar.try_lock().ok().filter(|_| self.started.elapsed() > BAR_AFTER) else {
            return;
        };
        if let Some(earlier) = bar.take_if(|bar| bar.message() != progress.stage) {
            earlier.finish_and_clear();
        }
        let bar = bar.get_or_insert_with(|| {
            let template = if progress.total == 0 {
                "{msg} {spinner} {elapsed}"
            } else {
                "{msg} [{bar:30}] {percent}%, {eta} left"
            };
            let style = ProgressStyle::with_template(template)
                .unwrap_or_else(|_| ProgressStyle::default_bar())
                .progress_chars("=> ");
            ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
                .with_style(style)
                .with_message(progress.stage.to_owned())
        });
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    }

    fn clear(&self) {
        if let Some(bar) = self.bar.lock().unwrap_or_else(PoisonError::into_inner).take() {
            bar.finish_and_clear();
        }
    }

    /// Prints the answer or the error, and gives the exit status.
    pub fn finish(&self, result: Result<Output>, common: &Common) -> u8 {
        self.clear();
        let Err(error) = result.and_then(|output| self.print(output, common)) else { return 0 };
        match error.kind() {
            ErrorKind::BrokenPipe => 0,
            ErrorKind::Cancelled => {
                say("note", "interrupted; nothing was changed");
                INTERRUPTED
            }
            kind => {
                say("error", &error.worded(as_flags).to_string());
                if kind == ErrorKind::Usage { 2 } else { 1 }
            }
        }
    }

    fn print(&self, mut output: Output, common: &Common) -> Result<()> {
        let show = |text: &str| {
            let mut out = std::io::stdout().lock();
            out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(crate::files::write_error)
        };
        let shown = match (&output.table, common.format.format(), &output.glance) {
            (Some(table), Some(format), _) => table.write(std::io::stdout().lock(), format),
            (_, _, Some(glance)) => show(glance),
            (Some(table), None, None) => render(table).and_then(|text| show(&text)),
            (None, _, None) => Ok(()),
        };
        let shown =
            shown.or_else(|error| output.undelivered(error).map(|notice| output.notices.push(notice)));
        output
            .notices
            .iter()
            .filter(|_| !self.quiet)
            .for_each(|notice| say("note", notice.clone().worded(as_flags).text()));
        output.failure.map_or(shown, Err::<(), Error>)
    }
}
