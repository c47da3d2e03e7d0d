//! From files to packages.

mod assemble;
mod columns;
mod json;
pub mod mind;
mod numbers;
pub mod reddit;
mod rows;
mod table;
mod unpack;
pub mod upworthy;
mod workbook;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use columns::{Mapping, RateUnit};
pub use unpack::text;

use crate::corpus::{DEFAULT_MIN_IMPRESSIONS, Package, Pair};
use crate::invalid::Invalid;
use table::Table;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{0}")]
    File(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("row {row}: {message}")]
    Row { row: usize, message: String },
    /// The user has to choose, through the option `field`, among the file's `columns`.
    #[error("{message}")]
    Choice { field: &'static str, message: String, columns: Vec<String> },
}

impl ImportError {
    fn in_row(row: usize) -> impl Fn(Invalid) -> Self {
        move |invalid| Self::Row { row, message: format!("{} {}", invalid.field, invalid.message) }
    }

    fn unreadable(what: &str, cause: impl std::fmt::Display) -> Self {
        Self::File(format!("the file cannot be read as {what}: {cause}"))
    }
}

/// What the user says about a file. Whatever is left open is found by its usual name.
#[derive(Clone, Debug, Default, Serialize, clap::Args)]
pub struct Choices {
    /// The column that names the test
    #[arg(long, value_name = "NAME")]
    pub package_column: Option<String>,
    /// The column with the headline
    #[arg(long, value_name = "NAME")]
    pub text_column: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub impressions_column: Option<String>,
    #[arg(long, value_name = "NAME")]
    pub clicks_column: Option<String>,
    /// A click rate, in place of clicks
    #[arg(long, value_name = "NAME")]
    pub rate_column: Option<String>,
    /// What a rate without a percent sign means
    #[arg(long, value_enum)]
    pub rate_unit: Option<RateUnit>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

/// How a file was read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Reading {
    /// Data rows, the skipped ones too.
    pub rows: usize,
    pub skipped_rows: SkippedRows,
    /// Which column was used for what; null when the source is no table.
    pub columns: Option<Mapping>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SkippedRows {
    pub no_text: usize,
    /// Rows that were never shown, or whose counts are all blank.
    pub no_impressions: usize,
    pub totals: usize,
    pub repeated_headers: usize,
    /// Only in Reddit's file. Anywhere else such a row refuses the upload.
    pub malformed: usize,
}

impl Reading {
    /// Adds the counts of another file. The columns stay those of the first.
    pub fn absorb(&mut self, other: &Self) {
        let (ours, theirs) = (&mut self.skipped_rows, &other.skipped_rows);
        self.rows += other.rows;
        ours.no_text += theirs.no_text;
        ours.no_impressions += theirs.no_impressions;
        ours.totals += theirs.totals;
        ours.repeated_headers += theirs.repeated_headers;
    }
}

pub struct Imported {
    /// Sorted by key, and their variants by text.
    pub packages: Vec<Package>,
    pub reading: Reading,
    /// The usual threshold for this kind of source.
    pub min_impressions: u64,
}

/// Reads a table of test results: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not.
pub fn results(bytes: Vec<u8>, choices: &Choices) -> Result<Imported, ImportError> {
    results_of(tables(bytes)?, choices)
}

/// What a ranker can learn from.
#[derive(Default)]
pub struct Examples {
    pub packages: Vec<Package>,
    pub pairs: Vec<Pair>,
}

/// Reads either a table of results or one of winning and losing texts.
pub fn examples(bytes: Vec<u8>, choices: &Choices) -> Result<Examples, ImportError> {
    let tables = tables(bytes)?;
    Ok(match tables.first().and_then(upworthy::pairs) {
        Some(pairs) => Examples { pairs: pairs?, ..Examples::default() },
        None => Examples { packages: results_of(tables, choices)?.packages, pairs: Vec::new() },
    })
}

fn tables(bytes: Vec<u8>) -> Result<Vec<Table>, ImportError> {
    let bytes = unpack::gunzip(bytes)?;
    if bytes.starts_with(b"PK\x03\x04") {
        return workbook::read(&bytes);
    }
    let text = unpack::text(&bytes)?;
    Ok(vec![if json::is_json(&text) { json::read(&text)? } else { Table::from_delimited(&text)? }])
}

fn results_of(tables: Vec<Table>, choices: &Choices) -> Result<Imported, ImportError> {
    let table = choose_sheet(tables, choices)?;
    let (packages, reading) = rows::read(&table, choices)?;
    Ok(Imported { packages, reading, min_impressions: DEFAULT_MIN_IMPRESSIONS })
}

fn choose_sheet(mut tables: Vec<Table>, choices: &Choices) -> Result<Table, ImportError> {
    let names = |tables: &[Table]| tables.iter().map(|t| t.name.clone()).collect::<Vec<_>>();
    let refuse = |problem: &str, columns: Vec<String>| ImportError::Choice {
        field: "sheet",
        message: format!("{problem}; name one of {columns:?} with sheet"),
        columns,
    };
    if let Some(sheet) = &choices.sheet {
        let named = tables.iter().position(|table| table.name.eq_ignore_ascii_case(sheet));
        let named = named.ok_or_else(|| refuse("there is no such sheet", names(&tables)))?;
        return Ok(tables.swap_remove(named));
    }
    tables.retain(|table| table.rows().next().is_some());
    if tables.iter().any(|table| columns::header_row(table, choices).is_some()) {
        tables.retain(|table| columns::header_row(table, choices).is_some());
    }
    match tables.len() {
        0 => Err(ImportError::File("the file is empty".to_owned())),
        1 => Ok(tables.swap_remove(0)),
        _ => Err(refuse("several sheets may hold the results", names(&tables))),
    }
}
