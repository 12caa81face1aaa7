//! Printing: progress, notices, and tables for people. No user's text reaches the terminal as a control code.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, RecordBatchReader};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::Field;
use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use whichalgo::frontend::{arrow_error, write_error};
pub(super) use whichalgo::frontend::{escape_controls, format_number};
use whichalgo::{Control, ErrorKind, Notice, Progress, Result, Table};

use super::session::{GlobalFlags, Output};
use super::wording::as_flags;

/// Quick work shows no bar.
const BAR_AFTER: Duration = Duration::from_millis(400);
/// Work that has reported nothing by then gets a spinner.
const SPINNER_AFTER: Duration = Duration::from_millis(1500);
const TICK: Duration = Duration::from_millis(200);
/// Work that cannot notice a cancellation, such as waiting for input, is ended after this.
const GRACE: Duration = Duration::from_secs(2);
const INTERRUPTED: u8 = 130;
/// A table with more columns is transposed, if it has few rows.
const MOST_COLUMNS: usize = 16;
const MOST_TRANSPOSED_ROWS: usize = 4;

/// The top of a column of a [`grid`].
pub(super) struct Heading {
    title: String,
    alignment: CellAlignment,
}

impl Heading {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), alignment: CellAlignment::Left }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { title: title.into(), alignment: CellAlignment::Right }
    }
}

/// Aligned columns.
pub(super) fn grid(header: &[Heading], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING);
    grid.set_header(header.iter().map(|heading| escape_controls(&heading.title)));
    for row in rows {
        grid.add_row(row.iter().map(|cell| escape_controls(cell)));
    }
    for (column, heading) in grid.column_iter_mut().zip(header) {
        column.set_padding((0, 2)).set_cell_alignment(heading.alignment);
    }
    grid.trim_fmt() + "\n"
}

/// A few very wide rows, such as a dataset's features, are turned on their side.
pub(super) fn render(table: &Table) -> Result<String> {
    render_with(table, format_number)
}

pub(super) fn render_with(table: &Table, digits: fn(f64) -> String) -> Result<String> {
    let header: Vec<Heading> =
        table.to_arrow().schema().fields().iter().map(|field| heading(field)).collect();
    let rows = formatted_rows(table, digits)?;
    if header.len() > MOST_COLUMNS && (1..=MOST_TRANSPOSED_ROWS).contains(&rows.len()) {
        return Ok(transposed_grid(&header, &rows));
    }
    Ok(grid(&header, rows))
}

fn heading(field: &Field) -> Heading {
    if field.data_type().is_numeric() { Heading::number(field.name()) } else { Heading::text(field.name()) }
}

fn formatted_rows(table: &Table, digits: fn(f64) -> String) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    for batch in table.to_arrow() {
        let batch = batch.map_err(arrow_error)?;
        let start = rows.len();
        rows.resize(start + batch.num_rows(), Vec::new());
        for column in batch.columns() {
            let formatter = ArrayFormatter::try_new(column, &FormatOptions::new()).map_err(arrow_error)?;
            let floats = column.as_primitive_opt::<Float64Type>();
            for (position, row) in rows[start..].iter_mut().enumerate() {
                let cell = match floats {
                    Some(floats) if floats.is_valid(position) => digits(floats.value(position)),
                    _ => formatter.value(position).to_string(),
                };
                row.push(cell);
            }
        }
    }
    Ok(rows)
}

/// The first column becomes the header, and every other one a row.
fn transposed_grid(header: &[Heading], rows: &[Vec<String>]) -> String {
    let mut new_header = vec![Heading::text(&header[0].title)];
    new_header.extend(rows.iter().map(|row| Heading::number(&row[0])));
    let column_as_row = |column: usize| {
        let mut cells = vec![header[column].title.clone()];
        cells.extend(rows.iter().map(|row| row[column].clone()));
        cells
    };
    grid(&new_header, (1..header.len()).map(column_as_row))
}

fn print_text(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(write_error)
}

fn print_notice(notice: &Notice) {
    print_to_stderr("note", notice.clone().worded(as_flags).text());
}

fn progress_bar(progress: &Progress<'_>) -> ProgressBar {
    let template = match progress.total {
        0 => "{msg} {spinner} {elapsed}",
        _ => "{msg} [{bar:30}] {percent}%, {eta} left",
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
        .with_style(style.progress_chars("=> "))
        .with_message(progress.stage.to_owned())
}

fn print_to_stderr(kind: &str, message: &str) {
    let lines: Vec<String> = message.split('\n').map(escape_controls).collect();
    _ = writeln!(std::io::stderr(), "{kind}: {}", lines.join("\n"));
}

#[derive(Clone)]
pub(super) struct Terminal {
    quiet: bool,
    started: Instant,
    bar: Arc<Mutex<Option<ProgressBar>>>,
    is_finished: Arc<AtomicBool>,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, started: Instant::now(), bar: Arc::default(), is_finished: Arc::default() }
    }

    /// A control that Ctrl-C cancels, and that draws progress where a person can see it.
    pub fn control(&self) -> Control {
        let mut control = Control::new();
        if !self.quiet {
            let terminal = self.clone();
            control = control.on_notice(move |notice| terminal.without_bar(|| print_notice(notice)));
        }
        if self.shows_progress() {
            let terminal = self.clone();
            control = control.on_progress(move |progress| terminal.draw(progress));
        }
        let terminal = self.clone();
        let cancelled = control.clone();
        _ = ctrlc::set_handler(move || {
            cancelled.cancel();
            std::thread::sleep(GRACE);
            terminal.end_progress();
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
        let bar = bar.get_or_insert_with(|| progress_bar(&progress));
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    }

    fn shows_progress(&self) -> bool {
        !self.quiet && std::io::stderr().is_terminal()
    }

    /// Shows that the work goes on, also between its reports and where it makes none.
    pub fn start_spinner(&self) {
        if self.shows_progress() {
            let terminal = self.clone();
            std::thread::spawn(move || terminal.keep_moving());
        }
    }

    fn keep_moving(&self) {
        std::thread::sleep(SPINNER_AFTER);
        loop {
            let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
            if self.is_finished.load(Ordering::Relaxed) {
                return;
            }
            bar.get_or_insert_with(|| progress_bar(&Progress { stage: "working", done: 0, total: 0 })).tick();
            drop(bar);
            std::thread::sleep(TICK);
        }
    }

    fn without_bar(&self, print: impl FnOnce()) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
        print();
    }

    fn end_progress(&self) {
        self.without_bar(|| self.is_finished.store(true, Ordering::Relaxed));
    }

    /// Prints the answer or the error, and gives the exit status.
    pub fn finish(&self, result: Result<Output>, common: &GlobalFlags) -> u8 {
        self.end_progress();
        let status = result.as_ref().map_or(0, |output| output.status);
        let Err(error) = result.and_then(|output| self.print(output, common)) else { return status };
        match error.kind() {
            ErrorKind::BrokenPipe => status,
            ErrorKind::Cancelled => {
                print_to_stderr("note", "interrupted; nothing was changed");
                INTERRUPTED
            }
            kind => {
                print_to_stderr("error", &error.worded(as_flags).to_string());
                match kind {
                    ErrorKind::Usage => 2,
                    ErrorKind::Uncertain => 3,
                    _ => 1,
                }
            }
        }
    }

    fn print(&self, mut output: Output, common: &GlobalFlags) -> Result<()> {
        let mut printed = match (&output.table, common.format.format(), &output.summary) {
            (Some(table), Some(format), _) => table.write(std::io::stdout().lock(), format),
            (_, _, Some(summary)) => print_text(summary),
            (Some(table), None, None) => render(table).and_then(|text| print_text(&text)),
            (None, _, None) => Ok(()),
        };
        if let Err(error) = printed {
            printed = output.undelivered(error).map(|notice| output.notices.push(notice));
        }
        if !self.quiet {
            output.notices.iter().for_each(print_notice);
        }
        output.failure.map_or(printed, Err)
    }
}
