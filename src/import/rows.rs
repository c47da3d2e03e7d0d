//! From the rows of a table to shown variants: which rows count, and what their numbers say.

use super::assemble::{Assembly, Shown};
use super::columns::{Columns, RateUnit, Response};
use super::numbers::{self, DecimalMark, Number, is_absent};
use super::table::{Row, Table};
use super::{Choices, ImportError, Reading, SkippedRows, upworthy};
use crate::corpus::{Counts, Package};
use crate::invalid::{self, excerpt};
use crate::limits;

pub fn read(table: &Table, choices: &Choices) -> Result<(Vec<Package>, Reading), ImportError> {
    let columns = Columns::find(table, choices)?;
    let mut skipped = SkippedRows::default();
    let mut rows = Vec::new();
    for row in table.rows().skip(columns.header + 1) {
        if is_data(row, &columns, table.typed, &mut skipped)? {
            rows.push(row);
        }
    }
    let reader = Reader::new(&rows, &columns, table.typed, choices)?;

    let (created_at, week) = (columns.by_key("createdat"), columns.by_key("testweek"));
    let mut assembly = Assembly::default();
    for row in &rows {
        let Some(outcome) = reader.outcome(*row)? else {
            skipped.no_impressions += 1;
            continue;
        };
        let parts: Vec<_> = columns.package.iter().map(|&column| row.cell(column)).collect();
        let key = parts.join(" / ");
        let cell = |column: Option<usize>| column.map(|column| row.cell(column));
        if parts.iter().all(|part| part.is_empty()) {
            let name = excerpt(&columns.names[columns.package[0]]);
            return Err(refuse(*row, format!("{name} is blank; every row must name its test")));
        }
        invalid::text("the test's id", &key, limits::TEST_ID_CHARS)
            .map_err(ImportError::in_row(row.number))?;
        assembly.add(Shown {
            row: row.number,
            faulty_window: upworthy::in_faulty_window(&key, cell(created_at), cell(week)),
            key,
            text: row.cell(columns.text),
            image: cell(columns.image),
            outcome,
            scores: reader.scores(*row),
        });
    }
    let score_columns = || reader.score_columns.iter().map(|&(column, _)| column);
    let names: Vec<&str> = score_columns().map(|column| columns.names[column].as_str()).collect();
    let packages = assembly.finish(&names)?;
    if packages.is_empty() {
        return Err(ImportError::File("no row has both a text and impressions".to_owned()));
    }
    let reading = Reading {
        rows: table.rows().count() - columns.header - 1,
        skipped_rows: skipped,
        columns: Some(columns.mapping(score_columns())),
    };
    Ok((packages, reading))
}

fn refuse(row: Row, message: String) -> ImportError {
    ImportError::Row { row: row.number, message }
}

fn is_data(
    row: Row,
    columns: &Columns,
    typed: bool,
    skipped: &mut SkippedRows,
) -> Result<bool, ImportError> {
    let text = row.cell(columns.text);
    let (Response::Clicks(response) | Response::Rate(response)) = columns.response;
    let needed = columns.impressions.max(response) + 1;
    let tally =
        if [columns.text, columns.impressions].iter().all(|&c| row.cell(c) == columns.names[c]) {
            &mut skipped.repeated_headers
        } else if is_total(row, columns) {
            &mut skipped.totals
        } else if matches!(text, "" | "-" | "--") {
            &mut skipped.no_text
        } else if !typed && row.cells().skip(columns.names.len()).any(|cell| !cell.is_empty()) {
            let message =
                "has more cells than the header; put quotes around a text that holds the separator";
            return Err(refuse(row, message.to_owned()));
        } else if !typed && (2..needed).contains(&row.len()) {
            let message = "ends before its counts; the file may be cut short, or a quote left open";
            return Err(refuse(row, message.to_owned()));
        } else {
            invalid::text("the text", text, limits::TEXT_CHARS)
                .map_err(ImportError::in_row(row.number))?;
            return Ok(true);
        };
    *tally += 1;
    Ok(false)
}

/// A headline or a test may begin with "Total" too, so a longer label counts only on a row that
/// lacks one of the two.
fn is_total(row: Row, columns: &Columns) -> bool {
    const LABELS: [&str; 6] = ["total", "totals", "subtotal", "grand total", "overall", "sum"];
    let starts = |cell: &str, label: &str| {
        let (head, rest) = cell.split_at_checked(label.len()).unwrap_or_default();
        head.eq_ignore_ascii_case(label) && !rest.starts_with(char::is_alphanumeric)
    };
    let text = row.cell(columns.text);
    let no_test = columns.package.iter().all(|&column| is_absent(row.cell(column)));
    let label = row.cells().find(|cell| !is_absent(cell)).unwrap_or_default();
    LABELS[..4].iter().any(|total| text.trim_end_matches(':').eq_ignore_ascii_case(total))
        || ((no_test || is_absent(text)) && LABELS.iter().any(|total| starts(label, total)))
}

/// Reads numbers, once every column's way of writing them is known.
struct Reader<'a> {
    columns: &'a Columns,
    impressions_mark: DecimalMark,
    response_mark: DecimalMark,
    rate_unit: RateUnit,
    score_columns: Vec<(usize, DecimalMark)>,
}

impl<'a> Reader<'a> {
    fn new(
        rows: &[Row],
        columns: &'a Columns,
        typed: bool,
        choices: &Choices,
    ) -> Result<Self, ImportError> {
        let cells = |column: usize| rows.iter().map(move |row| row.cell(column));
        let of_counts = |column| numbers::mark_of_counts(cells(column));
        let likely = of_counts(columns.impressions).unwrap_or(DecimalMark::Point);
        let likely_decimal = if typed { DecimalMark::Point } else { likely };
        let of_decimals = |column| numbers::mark_of_decimals(cells(column), likely_decimal);
        let numeric = columns.others().filter_map(|column| Some((column, of_decimals(column)?)));
        let mut reader = Self {
            columns,
            impressions_mark: likely,
            response_mark: match columns.response {
                Response::Clicks(column) => of_counts(column).unwrap_or(likely),
                // A rate has no thousands, so its only mark is the decimal one.
                Response::Rate(column) if cells(column).any(|c| c.contains(',')) => {
                    DecimalMark::Comma
                }
                Response::Rate(_) => DecimalMark::Point,
            },
            rate_unit: RateUnit::Percent,
            score_columns: numeric.take(limits::SCORE_COLUMNS).collect(),
        };
        if let Response::Rate(column) = columns.response {
            reader.rate_unit =
                choices.rate_unit.map_or_else(|| reader.infer_unit(rows, column), Ok)?;
        }
        Ok(reader)
    }

    /// 0.52 may be 0.52% or 52%. Only a reading that gives whole clicks on every row can be right.
    fn infer_unit(&self, rows: &[Row], column: usize) -> Result<RateUnit, ImportError> {
        let bare = |row: &Row| {
            let rate = numbers::parse(row.cell(column), self.response_mark)?;
            let shown = numbers::parse(row.cell(self.columns.impressions), self.impressions_mark)?;
            (!rate.percent && rate.value > 0.0 && shown.value > 0.0).then_some((rate, shown.value))
        };
        let bare: Vec<(Number, f64)> = rows.iter().filter_map(bare).collect();
        let fits = |scale: f64| {
            bare.iter().all(|&(rate, shown)| {
                let nearest = (rate.value / scale * shown).round() / shown * scale;
                (nearest - rate.value).abs() <= 0.501 / 10f64.powi(rate.decimals.min(12) as i32)
            })
        };
        let name = &self.columns.names[column];
        if bare.is_empty() || name.contains('%') || bare.iter().any(|(rate, _)| rate.value > 1.0) {
            Ok(RateUnit::Percent)
        } else if fits(1.0) && !fits(100.0) {
            Ok(RateUnit::Fraction)
        } else {
            let example = bare[0].0.value;
            Err(ImportError::Choice {
                field: "rate_unit",
                message: format!(
                    "{example} in {} could be a percentage or a fraction; say which with rate_unit",
                    excerpt(name)
                ),
                columns: vec!["percent".to_owned(), "fraction".to_owned()],
            })
        }
    }

    fn unreadable(&self, row: Row, column: usize, expected: &str) -> ImportError {
        let (name, cell) = (excerpt(&self.columns.names[column]), excerpt(row.cell(column)));
        refuse(row, format!("{name} is {cell}, which is not {expected}"))
    }

    fn count(&self, row: Row, column: usize, mark: DecimalMark) -> Result<u64, ImportError> {
        let count = numbers::parse(row.cell(column), mark).and_then(Number::count);
        count.ok_or_else(|| self.unreadable(row, column, "a whole number from 0 to a trillion"))
    }

    /// None for a row that was never shown.
    fn outcome(&self, row: Row) -> Result<Option<Counts>, ImportError> {
        let (Response::Clicks(column) | Response::Rate(column)) = self.columns.response;
        let (shown, response) = (row.cell(self.columns.impressions), row.cell(column));
        let nothing = |cell: &str| is_absent(cell) || is_zero(cell);
        if nothing(shown) && nothing(response) {
            return Ok(None);
        }
        let impressions = self.count(row, self.columns.impressions, self.impressions_mark)?;
        let rate_is_zero = || self.columns.spare_rate().is_some_and(|rate| is_zero(row.cell(rate)));
        let clicks = match self.columns.response {
            Response::Clicks(_) if is_absent(response) && rate_is_zero() => 0,
            Response::Clicks(_) => self.count(row, column, self.response_mark)?,
            Response::Rate(_) => {
                let share = numbers::parse(response, self.response_mark).map(|rate| {
                    let percent = rate.percent || self.rate_unit == RateUnit::Percent;
                    if percent { rate.value / 100.0 } else { rate.value }
                });
                let share = share.filter(|share| (0.0..=1.0).contains(share));
                let share =
                    share.ok_or_else(|| self.unreadable(row, column, "a rate from 0 to 100%"))?;
                (share * impressions as f64).round() as u64
            }
        };
        Ok(Some(Counts { impressions, clicks }))
    }

    fn scores(&self, row: Row) -> Vec<Option<f64>> {
        let score = |&(column, mark)| numbers::parse(row.cell(column), mark).map(|n| n.value);
        self.score_columns.iter().map(score).collect()
    }
}

fn is_zero(cell: &str) -> bool {
    cell.starts_with('0') && cell.chars().all(|c| "0.,% ".contains(c))
}
