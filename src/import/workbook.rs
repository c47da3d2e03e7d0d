//! Sheets of an xlsx workbook.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, Style, Xlsx};

use super::ImportError;
use super::allowance::{Allowance, past_limit, too_large};
use super::table::Table;
use crate::limits;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// A workbook with more text than this is read twice: first only to check it against the limits.
const UNMEASURED_BYTES: u64 = 32 << 20;

fn unreadable(error: impl std::fmt::Display) -> ImportError {
    ImportError::unreadable("xlsx", error)
}

pub fn read(bytes: &[u8], allowance: &mut Allowance) -> Result<Vec<Table>, ImportError> {
    let largest_part = check_parts(bytes, allowance)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().iter();
    let sheets = sheets.filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if names.len() > limits::SHEETS {
        return Err(past_limit(limits::SHEETS, "sheets"));
    } else if names.len() as u64 * largest_part > 4 * limits::UNPACKED_BYTES {
        // All sheets may be the same part, which would then be unpacked for each.
        return Err(too_large(limits::UNPACKED_BYTES));
    }

    let mut read_all = |allowance: &mut Allowance, keep_until: u64| {
        let sheet = |name: &String| {
            let mut table = Table::of_typed_cells(name);
            each_row(&mut workbook, name, |number, cells| {
                if allowance.text_bytes() <= keep_until {
                    table.push(number, cells.iter().map(AsRef::as_ref), allowance)
                } else {
                    allowance.spend(1, cells.len(), cells.iter().map(|cell| cell.len()).sum())
                }
            })?;
            Ok(table)
        };
        names.iter().map(sheet).collect::<Result<Vec<_>, ImportError>>()
    };
    let before = *allowance;
    let keep_until = before.text_bytes() + UNMEASURED_BYTES;
    let tables = read_all(allowance, keep_until)?;
    if allowance.text_bytes() <= keep_until {
        return Ok(tables);
    }
    *allowance = before;
    read_all(allowance, u64::MAX)
}

/// Calls `each` with the number and the cells of every row that has any. A cell that is merged
/// downwards stands in each of its rows.
fn each_row(
    workbook: &mut Workbook,
    sheet: &str,
    mut each: impl FnMut(usize, &[Cow<str>]) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let merged = workbook.merge_cells_by_sheet_name(sheet).map_err(unreadable)?;
    let merged = merged.into_iter().filter(|range| range.end.0 > range.start.0);
    let last_rows: BTreeMap<_, _> = merged.map(|range| (range.start, range.end.0)).collect();
    // Cell by cell: a whole range would be allocated out to the farthest cell.
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let percent: Vec<bool> = cells.styles().iter().map(is_percent).collect();
    let mut carried = BTreeMap::<usize, (u32, Cow<str>)>::new();
    let (mut current, mut row) = (0, Vec::<Cow<str>>::new());
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
        let (index, column) = (cell.get_position().0, cell.get_position().1 as usize);
        let Some(value) = cell_text(cell.get_value(), percent.get(style) == Some(&true)) else {
            continue;
        };
        if column >= limits::COLUMNS {
            return Err(past_limit(limits::COLUMNS, "columns"));
        } else if index != current {
            each(current as usize + 1, &row)?;
            row.clear();
            current = index;
            carried.retain(|_, (last_row, _)| *last_row >= index);
            carried.iter().for_each(|(&column, (_, value))| put(&mut row, column, value.clone()));
        }
        if let Some(&last_row) = last_rows.get(&cell.get_position()) {
            carried.insert(column, (last_row, value.clone()));
        }
        put(&mut row, column, value);
    }
    each(current as usize + 1, &row)
}

fn put<'a>(row: &mut Vec<Cow<'a, str>>, column: usize, value: Cow<'a, str>) {
    row.resize(row.len().max(column + 1), Cow::Borrowed(""));
    row[column] = value;
}

/// A percent sign that is quoted or escaped is only shown, and does not scale the number.
fn is_percent(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        let mut unquoted = format.format_code.split('"').step_by(2);
        unquoted.any(|code| code.matches('%').count() > code.matches("\\%").count())
    })
}

fn cell_text<'a>(value: &DataRef<'a>, percent: bool) -> Option<Cow<'a, str>> {
    Some(Cow::Owned(match value {
        DataRef::Empty => return None,
        DataRef::SharedString(text) => return Some(Cow::Borrowed(text)),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) if percent => format!("{}%", *number as f64 * 100.0),
        // Rounded, since 0.0298 times 100 is not exactly 2.98.
        DataRef::Float(number) if percent => format!("{}%", (number * 1e14).round() / 1e12),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let time = format!("{hour:02}:{minute:02}:{second:02}");
            if date.as_f64() < 1.0 { time } else { format!("{year}-{month:02}-{day:02} {time}") }
        }
    }))
}

/// Unpacks everything once, since the sizes that an archive states can lie. Returns the size of the
/// largest part.
fn check_parts(bytes: &[u8], allowance: &mut Allowance) -> Result<u64, ImportError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    if archive.len() > limits::WORKBOOK_PARTS {
        return Err(past_limit(limits::WORKBOOK_PARTS, "parts in a workbook"));
    }
    let mut largest = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let is_styles = part.name_raw().to_ascii_lowercase().ends_with(b"styles.xml");
        let mut part = part.take(allowance.unpacked_bytes_left() + 1);
        let size = if is_styles {
            check_styles(part)?
        } else {
            std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)?
        };
        allowance.unpack(size)?;
        largest = largest.max(size);
    }
    Ok(largest)
}

/// The library builds every style in full, each with its own copy of a font's name and a format.
fn check_styles(part: impl Read) -> Result<u64, ImportError> {
    const MOST_BYTES: u64 = 32 << 20;
    const STYLE_BYTES: usize = 512;
    let mut xml = Vec::new();
    let size = part.take(MOST_BYTES + 1).read_to_end(&mut xml).map_err(unreadable)? as u64;
    let tags = || xml.split(|&byte| byte == b'<');
    let longest = tags().map(<[u8]>::len).max().unwrap_or_default();
    let built = tags().count() * (STYLE_BYTES + 2 * longest);
    if size > MOST_BYTES || built as u64 > limits::UNPACKED_BYTES {
        let message = "the workbook has too many styles; save its table as CSV";
        return Err(ImportError::TooLarge(message.to_owned()));
    }
    Ok(size)
}
