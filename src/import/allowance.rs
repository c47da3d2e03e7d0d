//! The limits on size, which all files and sheets of one upload share.

use super::ImportError;
use crate::limits;

/// What an upload has used so far.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    unpacked_bytes: u64,
    rows: usize,
    cells: usize,
    /// The bytes of all cells. A small workbook can use one long text in many of them.
    text_bytes: u64,
    /// Estimated memory of the score columns that are kept.
    score_bytes: u64,
}

pub fn past_limit(limit: usize, what: &str) -> ImportError {
    ImportError::TooLarge(format!("the upload is over the limit of {limit} {what}"))
}

pub fn too_large(limit: u64) -> ImportError {
    ImportError::TooLarge(format!(
        "the upload unpacks to more than the limit of {} MiB",
        limit >> 20
    ))
}

impl Allowance {
    pub fn unpacked_bytes_left(&self) -> u64 {
        limits::UNPACKED_BYTES.saturating_sub(self.unpacked_bytes)
    }

    pub fn text_bytes(&self) -> u64 {
        self.text_bytes
    }

    pub fn unpack(&mut self, bytes: u64) -> Result<(), ImportError> {
        self.unpacked_bytes += bytes;
        self.check()
    }

    pub fn spend(&mut self, rows: usize, cells: usize, bytes: usize) -> Result<(), ImportError> {
        self.rows = self.rows.saturating_add(rows);
        self.cells = self.cells.saturating_add(cells);
        self.text_bytes = self.text_bytes.saturating_add(bytes as u64);
        self.check()
    }

    /// Whether that much more would fit. Nothing is used up.
    pub fn would_fit(mut self, rows: usize, cells: usize, bytes: usize) -> Result<(), ImportError> {
        self.spend(rows, cells, bytes)
    }

    /// Takes room for a column of scores, if there is any. Every row stores the column's name.
    pub fn keep_scores(&mut self, rows: usize, name: &str) -> bool {
        const ENTRY_BYTES: usize = 64;
        let total = self.score_bytes + (rows * (name.len() + ENTRY_BYTES)) as u64;
        let fits = total <= limits::SCORE_BYTES;
        if fits {
            self.score_bytes = total;
        }
        fits
    }

    fn check(&self) -> Result<(), ImportError> {
        // The header is not counted.
        if self.rows > limits::ROWS + 1 {
            Err(past_limit(limits::ROWS, "rows"))
        } else if self.cells > limits::CELLS {
            Err(past_limit(limits::CELLS, "cells"))
        } else if self.unpacked_bytes.max(self.text_bytes) > limits::UNPACKED_BYTES {
            Err(too_large(limits::UNPACKED_BYTES))
        } else {
            Ok(())
        }
    }
}
