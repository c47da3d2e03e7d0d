//! CSV and TSV.

use super::allowance::Allowance;
use super::table::Table;
use super::{Choices, ImportError, header};

pub fn read(
    text: &str,
    choices: [&Choices; 2],
    allowance: &mut Allowance,
) -> Result<Table, ImportError> {
    if text.trim().is_empty() {
        return Ok(Table::default());
    }
    let delimiter = delimiter(&text[..text.floor_char_boundary(64 << 10)], choices);
    // Refuses a text with too many cells before the parser builds anything from it.
    allowance.would_fit(0, text.bytes().filter(|&byte| byte == delimiter).count(), 0)?;
    let Parsed { table, open_quote_row } = parse(text, delimiter, usize::MAX, allowance)?;
    let message = "has a quote left open, which takes in the rows after it; close or remove it";
    match open_quote_row {
        Some(row) => Err(ImportError::Row { row, message: message.to_owned() }),
        None => Ok(table),
    }
}

/// The reader lets a stray quote run on to the next one, or to the end of the file. So a cell of
/// several lines must stand in its `raw` row as CSV writes it: in quotes, with its own ones doubled.
fn leaves_quote_open(record: &csv::StringRecord, mut raw: &str) -> bool {
    if !record.as_slice().contains(['\n', '\r']) {
        return false;
    }
    for cell in record.iter().filter(|cell| cell.contains(['\n', '\r']) && !cell.trim().is_empty())
    {
        let opened = format!("\"{}", cell.trim_end().replace('"', "\"\""));
        let mut rests = raw.match_indices(&opened).map(|(at, _)| &raw[at + opened.len()..]);
        match rests.find_map(|rest| rest.trim_start().strip_prefix('"')) {
            Some(rest) => raw = rest,
            None => return true,
        }
    }
    false
}

/// The library's guess, unless another delimiter gives a better header. Title lines mislead it when
/// they outnumber the table's.
fn delimiter(sample: &str, choices: [&Choices; 2]) -> u8 {
    let mut sniffer = csv_nose::Sniffer::new();
    let sniffed = sniffer.quote(csv_nose::Quote::Some(b'"')).sniff_bytes(sample.as_bytes());
    let candidates = sniffed.ok().map(|found| found.dialect.delimiter).into_iter().chain(*b",;\t");
    let fit = |&delimiter: &u8| {
        let top = parse(sample, delimiter, header::SEARCHED_ROWS, &mut Allowance::default());
        let fit = |Parsed { table: top, .. }| {
            let roles = header::named_row(&top, choices).map(|(_, roles)| roles);
            (roles, top.rows().any(|row| row.width() >= 2))
        };
        // A table that is too wide is refused as such, and not read as a single column.
        std::cmp::Reverse(top.map_or((None, true), fit))
    };
    candidates.min_by_key(fit).unwrap_or(b',')
}

struct Parsed {
    table: Table,
    /// The first row that leaves a quote open.
    open_quote_row: Option<usize>,
}

fn parse(
    text: &str,
    delimiter: u8,
    last_row: usize,
    allowance: &mut Allowance,
) -> Result<Parsed, ImportError> {
    let (mut table, mut open_quote_row) = (Table::default(), None);
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let (mut number, mut start) = (0, 0);
    while number < last_row
        && reader.read_record(&mut record).map_err(|e| ImportError::unreadable("CSV", e))?
    {
        // The reader passes over empty lines, which a spreadsheet shows as rows.
        let breaks = text.as_bytes()[start..].iter().take_while(|b| b"\r\n".contains(b));
        let ends_previous = start > 0 && text.as_bytes()[start - 1] == b'\r';
        let skipped = breaks.filter(|&&byte| byte == b'\n').count();
        number += 1 + skipped.saturating_sub(usize::from(ends_previous));
        let end = reader.position().byte() as usize;
        if open_quote_row.is_none() && leaves_quote_open(&record, &text[start..end]) {
            open_quote_row = Some(number);
        }
        start = end;
        table.push(number, (0..record.len()).map(|column| &record[column]), allowance)?;
    }
    Ok(Parsed { table, open_quote_row })
}
