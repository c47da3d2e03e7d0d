//! Which of a table's rows are results, and which are totals, notes and the like.

use std::borrow::Cow;

use super::columns::Columns;
use super::header::Header;
use super::layout::{KNOWN, Key, Mark, Role};
use super::numbers::{count_loosely, is_absent, is_formula_error};
use super::table::Row;
use super::{ImportError, SkippedRows};
use crate::invalid::{self, excerpt};
use crate::limits;

/// A row's text. Several columns are joined as an ad shows them.
pub fn text<'a>(row: Row<'a>, columns: &[usize]) -> Cow<'a, str> {
    let parts = columns.iter().map(|&column| row.cell(column));
    let mut parts = parts.filter(|part| !matches!(*part, "" | "-" | "--"));
    let first = Cow::Borrowed(parts.next().unwrap_or_default());
    parts.fold(first, |text, part| format!("{text} | {part}").into())
}

/// The rows that hold results. The others are counted.
pub fn results<'a>(
    header: &Header<'a>,
    columns: &Columns,
    skipped: &mut SkippedRows,
) -> Result<Vec<Row<'a>>, ImportError> {
    let kind = header.first(Role::Kind, |_| true).zip(header.layout);
    let marks = header.layout.and_then(|layout| layout.test_marks.as_ref());
    let marks = marks.zip(header.first(Role::Label, |_| true));
    let named = [columns.text[0], columns.outcome.column];
    let id = header.first(Role::Id, |_| true);
    let mut rows = Vec::new();
    for row in header.rows() {
        let text = text(row, &columns.text);
        let is_name = |c: usize| !row.cell(c).is_empty() && Key::of(row.cell(c)) == header.keys[c];
        let tally = if named.into_iter().rev().all(is_name) {
            &mut skipped.repeated_headers
        } else if is_total(row, &text, columns, id) {
            &mut skipped.totals
        } else if text.is_empty() {
            &mut skipped.no_text
        } else if KNOWN
            .placeholders
            .iter()
            .any(|placeholder| placeholder.eq_ignore_ascii_case(&text))
        {
            &mut skipped.placeholders
        } else if kind
            .is_some_and(|(column, layout)| !layout.kinds.contains(&Key::of(row.cell(column))))
        {
            &mut skipped.not_headlines
        } else if marks.is_some_and(|(marks, column)| {
            matches!(marks.read(row.cell(column)), Some(Mark::Winner))
        }) {
            &mut skipped.winners
        } else {
            check(row, &text, header, columns)?;
            rows.push(row);
            continue;
        };
        *tally += 1;
    }
    for at in [rows.len().saturating_sub(1), 0] {
        if sums_the_others(&rows, at, columns) {
            rows.remove(at);
            skipped.totals += 1;
        }
    }
    Ok(rows)
}

fn check(row: Row, text: &str, header: &Header, columns: &Columns) -> Result<(), ImportError> {
    let needed = columns.outcome.impressions.unwrap_or_default().max(columns.outcome.column) + 1;
    let typed = header.table.typed;
    if !typed && row.cells().skip(header.names.len()).any(|cell| !cell.is_empty()) {
        let message =
            "has more cells than the header; put quotes around a text that holds the separator";
        return Err(row.refuse(message));
    } else if !typed && (2..needed).contains(&row.len()) {
        let message = "ends before its counts; the file may be cut short, or a quote left open";
        return Err(row.refuse(message));
    }
    let mut words = columns.text.iter().chain(columns.grouping.columns()).chain(&columns.list);
    if let Some(&column) = words.find(|&&column| is_formula_error(row.cell(column))) {
        let (name, cell) = (excerpt(&header.names[column]), row.cell(column));
        return Err(
            row.refuse(format!("{name} is {cell}, which a broken formula left; correct it"))
        );
    }
    invalid::text("the text", text, limits::TEXT_CHARS).map_err(ImportError::in_row(row.number))?;
    Ok(())
}

/// A headline or a test may begin with "Total" too. So a label that only begins so counts only on
/// a row without a text, or with neither a date nor a test.
fn is_total(row: Row, text: &str, columns: &Columns, id: Option<usize>) -> bool {
    fn after<'a>(cell: &'a str, label: &str) -> Option<&'a str> {
        let (head, rest) = cell.split_at_checked(label.len())?;
        (head.eq_ignore_ascii_case(label) && !rest.starts_with(char::is_alphanumeric))
            .then_some(rest)
    }
    let is = |cell: &str, labels: &[String]| {
        labels.iter().any(|label| matches!(after(cell, label), Some("" | ":")))
    };
    let begins = |cell: &str| {
        KNOWN.totals.iter().chain(&KNOWN.averages).any(|label| after(cell, label).is_some())
    };
    let groups = columns.grouping.columns();
    let first = row.cells().find(|cell| !is_absent(cell)).unwrap_or_default();
    let unhyphenated = first.contains('\u{ad}').then(|| first.replace('\u{ad}', ""));
    let first = unhyphenated.as_deref().unwrap_or(first);
    let has_date = columns.date.is_some_and(|c| row.cell(c).contains(|c: char| c.is_ascii_digit()));
    let has_group = groups.iter().any(|&column| !is_absent(row.cell(column)));
    let lacks_place = !has_date && !has_group && (columns.date.is_some() || !groups.is_empty());
    let speaks_of_all = || {
        let words = ["all", "alle", "tous", "toutes", "todos", "todas"];
        groups.is_empty()
            || begins(first) && first != text
            || words.iter().any(|all| after(first, all).is_some())
    };
    let has_id = || id.is_some_and(|c| !is_absent(row.cell(c)) && !begins(row.cell(c)));
    is(text, &KNOWN.totals) && !(has_date && has_id())
        || is(text, &KNOWN.averages) && !has_date && speaks_of_all()
        || (lacks_place || is_absent(text)) && begins(first)
}

/// A summary under a label that we do not know: alone in its group, without a date, and with the
/// sums of at least three other rows.
fn sums_the_others(rows: &[Row], at: usize, columns: &Columns) -> bool {
    let (Some(impressions), Some(&row)) = (columns.outcome.impressions, rows.get(at)) else {
        return false;
    };
    let count = |row: &Row, column: usize| count_loosely(row.cell(column));
    let is_sum = |c| {
        count(&row, c) > 0.0
            && 2.0 * count(&row, c) == rows.iter().map(|row| count(row, c)).sum::<f64>()
    };
    let is_alone = || {
        let name = columns.grouping.name(row);
        name.is_none()
            || rows.iter().filter(|&&other| columns.grouping.name(other) == name).count() == 1
    };
    rows.len() > 3
        && columns.date.is_none_or(|column| is_absent(row.cell(column)))
        && is_sum(impressions)
        && is_sum(columns.outcome.column)
        && is_alone()
}
