//! Cells of text, whatever format they came in.

use super::ImportError;
use crate::limits;

/// Blank rows are not kept. All cells share one buffer, so memory stays near the file's size.
#[derive(Default)]
pub struct Table {
    /// The sheet's name.
    pub name: String,
    /// Numbers were stored as numbers, so a point in them is a decimal point.
    pub typed: bool,
    text: String,
    cell_ends: Vec<u32>,
    /// Each row's number in the file, and where its cells end.
    rows: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// As a spreadsheet would number it.
    pub number: usize,
    table: &'a Table,
    first: usize,
    len: usize,
}

impl<'a> Row<'a> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// A cell, trimmed. Past the end of the row it is blank.
    pub fn cell(&self, column: usize) -> &'a str {
        if column >= self.len {
            return "";
        }
        let (index, ends) = (self.first + column, &self.table.cell_ends);
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous]);
        &self.table.text[start as usize..ends[index] as usize]
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.len).map(move |column| self.cell(column))
    }
}

pub fn past_limit(limit: usize, what: &str) -> ImportError {
    ImportError::TooLarge(format!("the table is over the limit of {limit} {what}"))
}

/// Refuses a text with too many cells before a parser builds anything from it.
pub fn check_separators(text: &str, separator: u8) -> Result<(), ImportError> {
    let cells = text.bytes().filter(|&byte| byte == separator).count();
    if cells > limits::CELLS { Err(past_limit(limits::CELLS, "cells")) } else { Ok(()) }
}

impl Table {
    pub fn of_typed_cells(name: &str) -> Self {
        Self { name: name.to_owned(), typed: true, ..Self::default() }
    }

    pub fn from_delimited(text: &str) -> Result<Self, ImportError> {
        let mut table = Self::default();
        if text.trim().is_empty() {
            return Ok(table);
        }
        let sample = &text.as_bytes()[..text.floor_char_boundary(64 << 10)];
        let sniffed =
            csv_nose::Sniffer::new().quote(csv_nose::Quote::Some(b'"')).sniff_bytes(sample);
        let delimiter = sniffed.map_err(|e| ImportError::unreadable("CSV", e))?.dialect.delimiter;
        check_separators(text, delimiter)?;

        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        let (mut number, mut start) = (0, 0);
        while reader.read_record(&mut record).map_err(|e| ImportError::unreadable("CSV", e))? {
            // The reader passes over empty lines, which a spreadsheet shows as rows.
            let breaks = text.as_bytes()[start..].iter().take_while(|b| b"\r\n".contains(b));
            let ends_previous = start > 0 && text.as_bytes()[start - 1] == b'\r';
            let skipped = breaks.filter(|&&byte| byte == b'\n').count();
            number += 1 + skipped.saturating_sub(usize::from(ends_previous));
            start = reader.position().byte() as usize;
            table.push(number, (0..record.len()).map(|column| &record[column]))?;
        }
        Ok(table)
    }

    pub fn push<'a>(
        &mut self,
        number: usize,
        cells: impl ExactSizeIterator<Item = &'a str>,
    ) -> Result<(), ImportError> {
        if cells.len() > limits::COLUMNS {
            return Err(past_limit(limits::COLUMNS, "columns"));
        } else if self.rows.len() > limits::ROWS {
            return Err(past_limit(limits::ROWS, "rows"));
        } else if self.cell_ends.len() > limits::CELLS {
            return Err(past_limit(limits::CELLS, "cells"));
        }
        let before = (self.text.len(), self.cell_ends.len());
        for cell in cells.map(str::trim) {
            // A line break inside a text is the same break whichever system saved the file.
            if cell.contains('\r') {
                self.text.push_str(&cell.replace("\r\n", "\n").replace('\r', "\n"));
            } else {
                self.text.push_str(cell);
            }
            if self.text.len() as u64 > limits::UNPACKED_BYTES {
                return Err(super::unpack::too_large(limits::UNPACKED_BYTES));
            }
            self.cell_ends.push(self.text.len() as u32);
        }
        if self.text.len() == before.0 {
            self.cell_ends.truncate(before.1);
        } else {
            self.rows.push((number as u32, self.cell_ends.len() as u32));
        }
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.rows.len()).map(|index| {
            let first = index.checked_sub(1).map_or(0, |previous| self.rows[previous].1) as usize;
            let (number, end) = self.rows[index];
            Row { number: number as usize, table: self, first, len: end as usize - first }
        })
    }
}
