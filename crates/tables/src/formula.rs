//! Keeps a spreadsheet from running a name as a formula, in a way that reading undoes.

/// Whether CSV holds this text behind an apostrophe. Padding is guarded too, or reading would trim it.
pub(super) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = || bare.parse::<f64>().is_ok_and(f64::is_finite);
    bare.trim().len() != bare.len() || (bare.starts_with(['=', '+', '-', '@']) && !is_number())
}

/// The text behind the apostrophe, if this cell is guarded.
pub(super) fn unguarded(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}
