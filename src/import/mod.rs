//! From files to tests and sends.
//!
//! A file becomes a `table` of cells. Its `header` and the known `layout`s say which `columns` hold
//! what. `rows` then reads it, and whatever the file leaves open comes back as [`Question`]s.

mod allowance;
mod assemble;
mod blocks;
mod choices;
mod columns;
mod contents;
mod date_column;
mod dates;
mod decode;
mod delimited;
mod entry;
mod error;
mod header;
mod json;
mod layout;
mod measure;
mod merge;
pub mod mind;
mod numbers;
mod outcome_columns;
mod outcomes;
mod pairing;
mod placing;
pub mod reddit;
mod repeats;
mod report;
mod result_columns;
mod rows;
mod scores;
mod skip;
mod table;
mod unpack;
pub mod upworthy;
mod workbook;

pub use choices::{Choices, DateOrder, RateUnit, UploadOption};
pub use contents::{Contents, Origin};
pub use decode::text;
pub use error::{ImportError, Question, Spelling};
pub use measure::{Measure, OutcomeForm};
pub use merge::{ChangeCounts, Changes, check_same_outcome};
pub use report::{FileReport, Mapping, OutcomeFields, PreviewRow, SkippedRows};

use crate::corpus::{Package, Pair, PastSend};
use crate::invalid::excerpt;
use allowance::Allowance;
use table::Table;

#[derive(Clone, Default)]
pub struct Imported {
    pub contents: Contents,
    pub report: FileReport,
    /// What to read a later export with.
    pub choices: Choices,
    pub first_rows: Vec<PreviewRow>,
    /// The threshold of a corpus that has its own.
    pub min_impressions: Option<u64>,
}

/// What a ranker can learn from.
#[derive(Default)]
pub struct Examples {
    pub packages: Vec<Package>,
    pub pairs: Vec<Pair>,
    /// Oldest first.
    pub sends: Vec<PastSend>,
    /// A plain plural for people, such as "opens", "clicks" or "reactions".
    pub outcome_name: Option<String>,
}

impl Examples {
    pub fn of(contents: Contents, report: FileReport) -> Self {
        let Contents { packages, sends, .. } = contents;
        let outcome_name = report.outcome.map(|measure| measure.name);
        Self { packages, pairs: Vec::new(), sends, outcome_name }
    }
}

/// Reads a table of results: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not.
pub fn results(bytes: Vec<u8>, choices: &Choices) -> Result<Imported, ImportError> {
    let mut importer = Importer::new(choices.clone(), Choices::default());
    importer.add(bytes)?;
    importer.finish()
}

/// Reads either a table of results or one of winning and losing texts.
pub fn examples(bytes: Vec<u8>, choices: &Choices) -> Result<Examples, ImportError> {
    let mut importer = Importer::new(choices.clone(), Choices::default());
    importer.add_examples(bytes)?;
    Ok(importer.examples())
}

/// Reads the files of one upload, which share the limits on size.
pub struct Importer {
    choices: Choices,
    earlier: Choices,
    allowance: Allowance,
    imported: Option<Imported>,
    pairs: Vec<Pair>,
}

/// A file's sheets, and the encoding of a file that is text.
struct Sheets {
    tables: Vec<Table>,
    encoding: Option<&'static str>,
}

impl Importer {
    /// `earlier` are the choices for the dataset that the files are added to, if any.
    pub fn new(choices: Choices, earlier: Choices) -> Self {
        Self {
            choices,
            earlier,
            allowance: Allowance::default(),
            imported: None,
            pairs: Vec::new(),
        }
    }

    pub fn add(&mut self, bytes: Vec<u8>) -> Result<(), ImportError> {
        let sheets = self.sheets(bytes)?;
        self.add_sheets(sheets)
    }

    /// As [`Self::add`], but the file may also be one of winning and losing texts.
    pub fn add_examples(&mut self, bytes: Vec<u8>) -> Result<(), ImportError> {
        let sheets = self.sheets(bytes)?;
        match sheets.tables.first().and_then(upworthy::pairs) {
            Some(pairs) => pairs.map(|pairs| self.pairs.extend(pairs)),
            None => self.add_sheets(sheets),
        }
    }

    pub fn finish(self) -> Result<Imported, ImportError> {
        self.imported.ok_or_else(|| ImportError::File("the request holds no file".to_owned()))
    }

    pub fn examples(self) -> Examples {
        let Imported { contents, report, .. } = self.imported.unwrap_or_default();
        Examples { pairs: self.pairs, ..Examples::of(contents, report) }
    }

    fn sheets(&mut self, bytes: Vec<u8>) -> Result<Sheets, ImportError> {
        let bytes = unpack::gunzip(bytes, &mut self.allowance)?;
        if bytes.starts_with(b"PK\x03\x04") {
            return Ok(Sheets {
                tables: workbook::read(&bytes, &mut self.allowance)?,
                encoding: None,
            });
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            let message =
                "this is an old .xls workbook, or one with a password; save it as xlsx or CSV";
            return Err(ImportError::File(message.to_owned()));
        }
        let earlier = self.earlier.encoding.as_deref().filter(|_| !decode::is_utf8(&bytes));
        let named = self.choices.encoding.as_deref().or(earlier);
        let (text, encoding) = decode::decode(&bytes, named).map_err(|question| *question)?;
        let table = if json::is_json(&text) {
            json::read(&text, &mut self.allowance)?
        } else {
            delimited::read(&text, [&self.choices, &self.earlier], &mut self.allowance)?
        };
        Ok(Sheets { tables: vec![table], encoding: Some(encoding.name()) })
    }

    fn add_sheets(&mut self, Sheets { tables, encoding }: Sheets) -> Result<(), ImportError> {
        let names: Vec<_> = tables.iter().map(|table| table.name.clone()).collect();
        let table = self.choose_sheet(tables)?;
        let chosen = table.name.clone();
        let table = blocks::flatten(table, &mut self.allowance)?;
        let mut next = rows::read(&table, &self.choices, &self.earlier, &mut self.allowance)?;
        next.report.encoding = encoding.map(str::to_owned);
        if names.len() > 1 {
            (next.report.sheet, next.report.sheets) = (Some(chosen), names);
        }
        next.choices.encoding = next.choices.encoding.or(self.earlier.encoding.clone());
        next.choices.sheet = next.choices.sheet.or(self.earlier.sheet.clone());
        let Some(all) = &mut self.imported else {
            self.imported = Some(next);
            return Ok(());
        };
        check_same_outcome(all.report.outcome.as_ref(), next.report.outcome.as_ref(), false)?;
        // Without dates, nothing says whether it is one test or two, or which numbers are newer.
        let is_in_both = |package: &&Package| {
            next.contents.origin(&package.key).days.is_none()
                && all.contents.package(&package.key).is_some()
        };
        if let Some(package) = next.contents.packages.iter().find(is_in_both) {
            let test = excerpt(&package.key);
            return Err(ImportError::File(format!(
                "the test {test} is in two of the files; keep it in one"
            )));
        }
        all.report.absorb(next.report);
        all.contents.merge(next.contents).map(drop)
    }

    fn choose_sheet(&self, mut tables: Vec<Table>) -> Result<Table, ImportError> {
        let ask = |problem: &str, tables: &[Table]| {
            let names = tables.iter().map(|table| table.name.clone()).collect();
            ImportError::from(Question::new(UploadOption::Sheet, problem.to_owned(), names))
        };
        let named = self.choices.sheet.as_ref().or(self.earlier.sheet.as_ref());
        let is_named =
            |table: &Table| named.is_some_and(|name| table.name.eq_ignore_ascii_case(name));
        if let Some(at) = tables.iter().position(is_named) {
            return Ok(tables.swap_remove(at));
        } else if self.choices.sheet.is_some() {
            return Err(ask("there is no such sheet", &tables));
        }
        tables.retain(|table| table.rows().next().is_some());
        // A sheet that names a text, a result and a test or date beats a summary with only two.
        let kinds = |table: &Table| {
            header::named_row(table, [&self.choices, &self.earlier]).map(|(_, kinds)| kinds.min(3))
        };
        let most = tables.iter().map(kinds).max().flatten();
        tables.retain(|table| kinds(table) == most);
        match tables.len() {
            0 => Err(ImportError::File("the file is empty".to_owned())),
            1 => Ok(tables.swap_remove(0)),
            _ => Err(ask("several sheets may hold the results", &tables)),
        }
    }
}
