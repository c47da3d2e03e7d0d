//! Sheets of an xlsx workbook.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, Xlsx};

use super::table::{Table, past_limit};
use super::{ImportError, unpack};
use crate::limits;

fn unreadable(error: impl std::fmt::Display) -> ImportError {
    ImportError::unreadable("xlsx", error)
}

pub fn read(bytes: &[u8]) -> Result<Vec<Table>, ImportError> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().iter();
    let sheets = sheets.filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let mut tables = Vec::new();
    for name in names {
        let mut table = Table::of_typed_cells(&name);
        // Cell by cell: a whole range would be allocated out to the farthest cell.
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
        let (mut current, mut row) = (0, Vec::<Cow<str>>::new());
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (number, column) = cell.get_position();
            let (number, column) = (number as usize + 1, column as usize);
            let Some(value) = cell_text(cell.get_value()) else { continue };
            if column >= limits::COLUMNS {
                return Err(past_limit(limits::COLUMNS, "columns"));
            } else if number != current {
                table.push(current, row.iter().map(AsRef::as_ref))?;
                row.clear();
                current = number;
            }
            row.resize(row.len().max(column + 1), Cow::Borrowed(""));
            row[column] = value;
        }
        table.push(current, row.iter().map(AsRef::as_ref))?;
        tables.push(table);
    }
    Ok(tables)
}

fn cell_text<'a>(value: &DataRef<'a>) -> Option<Cow<'a, str>> {
    Some(Cow::Owned(match value {
        DataRef::Empty => return None,
        DataRef::SharedString(text) => return Some(Cow::Borrowed(text)),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }))
}

/// Unpacks everything once and keeps nothing, since the sizes that an archive states can lie.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), ImportError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut left = limits::UNPACKED_BYTES + 1;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(left);
        left -= std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)?;
        if left == 0 {
            return Err(unpack::too_large(limits::UNPACKED_BYTES));
        }
    }
    Ok(())
}
