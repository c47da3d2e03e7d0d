//! Rows from JSON: an array of objects, an object that holds one, or an object on each line.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::ImportError;
use super::table::{Table, check_separators, past_limit};
use crate::limits;

/// Values stay unparsed until they are needed, so that a large file is not held as a tree.
type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | ']'))
    )
}

fn unreadable(error: serde_json::Error) -> ImportError {
    ImportError::unreadable("JSON", error)
}

pub fn read(text: &str) -> Result<Table, ImportError> {
    check_separators(text, b',')?;
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let mut records: Vec<_> =
        values.take(limits::ROWS + 1).collect::<Result<_, _>>().map_err(unreadable)?;
    if let [only] = records[..] {
        records = listed_in(only)?.unwrap_or(records);
    }
    if records.len() > limits::ROWS {
        return Err(past_limit(limits::ROWS, "rows"));
    }

    let mut header = Vec::new();
    each_row(&records, |_, row| {
        for name in row.keys() {
            if !header.contains(name) {
                header.push(name.clone());
            }
            if header.len() > limits::COLUMNS {
                return Err(past_limit(limits::COLUMNS, "columns"));
            }
        }
        Ok(())
    })?;
    let mut table = Table::of_typed_cells("");
    table.push(0, header.iter().map(String::as_str))?;
    each_row(&records, |number, row| {
        let cell = |name| match row.get(name).map(|value| value.get()) {
            None | Some("null") => Ok(String::new()),
            Some(quoted) if quoted.starts_with('"') => serde_json::from_str(quoted),
            Some(other) => Ok(other.to_owned()),
        };
        let cells: Vec<String> =
            header.iter().map(cell).collect::<Result<_, _>>().map_err(unreadable)?;
        table.push(number, cells.iter().map(String::as_str))
    })?;
    Ok(table)
}

/// The records of a document that is a list, or an object around a single list of objects.
fn listed_in(document: &RawValue) -> Result<Option<Vec<&RawValue>>, ImportError> {
    let mut list = document;
    if let Ok(object) = serde_json::from_str::<Object>(document.get()) {
        let holds_records = |value: &RawValue| value.get().starts_with('[') && is_json(value.get());
        let mut lists =
            object.iter().filter(|(name, value)| *name != "variants" && holds_records(value));
        match (lists.next(), lists.next()) {
            (Some((_, only)), None) => list = only,
            _ => return Ok(None),
        }
    }
    serde_json::from_str(list.get()).map(Some).map_err(unreadable)
}

/// A record with `variants` is a whole package: each variant is a row, and shares its other fields.
fn each_row<'a>(
    records: &[&'a RawValue],
    mut each: impl FnMut(usize, Object<'a>) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    for (row, record) in (1..).zip(records) {
        let object = |value: &'a RawValue| {
            let message = || "is not a JSON object with named fields".to_owned();
            serde_json::from_str::<Object>(value.get())
                .map_err(|_| ImportError::Row { row, message: message() })
        };
        let mut fields = object(record)?;
        let variants =
            fields.get("variants").map(|list| serde_json::from_str::<Vec<&RawValue>>(list.get()));
        let Some(Ok(variants)) = variants else {
            each(row, fields)?;
            continue;
        };
        fields.remove("variants");
        for variant in variants {
            let mut merged = fields.clone();
            merged.extend(object(variant)?);
            each(row, merged)?;
        }
    }
    Ok(())
}
