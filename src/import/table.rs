//! Cells of text, whatever format they came in.

use std::hash::{Hash, Hasher};

use super::ImportError;
use super::allowance::{Allowance, past_limit};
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

    /// How many cells hold something.
    pub fn width(self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn refuse(self, message: impl Into<String>) -> ImportError {
        ImportError::Row { row: self.number, message: message.into() }
    }
}

/// Rows are equal when their cells are, whatever blank ones follow.
impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        (0..self.len.max(other.len)).all(|column| self.cell(column) == other.cell(column))
    }
}

impl Eq for Row<'_> {}

impl Hash for Row<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cells().filter(|cell| !cell.is_empty()).for_each(|cell| cell.hash(state));
    }
}

impl Table {
    pub fn of_typed_cells(name: &str) -> Self {
        Self { name: name.to_owned(), typed: true, ..Self::default() }
    }

    pub fn push<'a>(
        &mut self,
        number: usize,
        cells: impl ExactSizeIterator<Item = &'a str> + Clone,
        allowance: &mut Allowance,
    ) -> Result<(), ImportError> {
        if cells.len() > limits::COLUMNS {
            return Err(past_limit(limits::COLUMNS, "columns"));
        }
        // In the stored JSON, a control character takes six bytes.
        let stored =
            |cell: &str| cell.len() + 5 * cell.bytes().filter(u8::is_ascii_control).count();
        let bytes = cells.clone().map(stored).sum();
        allowance.spend(usize::from(bytes > 0), cells.len(), bytes)?;
        let before = (self.text.len(), self.cell_ends.len());
        for cell in cells.map(str::trim) {
            // A line break inside a text is the same break whichever system saved the file.
            if cell.contains('\r') {
                self.text.push_str(&cell.replace("\r\n", "\n").replace('\r', "\n"));
            } else {
                self.text.push_str(cell);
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
