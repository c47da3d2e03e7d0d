//! Rows from JSON: an array of objects, an object that holds one, or an object on each line.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::ImportError;
use super::allowance::{Allowance, past_limit};
use super::table::Table;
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

pub fn read(text: &str, allowance: &mut Allowance) -> Result<Table, ImportError> {
    allowance.would_fit(0, text.bytes().filter(|&byte| byte == b',').count(), 0)?;
    let text = without_nan(text);
    let values = serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>();
    let mut records: Vec<_> =
        values.take(limits::ROWS + 1).collect::<Result<_, _>>().map_err(unreadable)?;
    if let [only] = records[..] {
        records = listed_in(only)?.unwrap_or(records);
    }
    allowance.would_fit(records.len() + 1, 0, 0)?;

    let columns = columns(&records, *allowance)?;
    let mut header = vec![""; columns.len()];
    columns.iter().for_each(|(name, &column)| header[column] = name);
    let mut table = Table::of_typed_cells("");
    table.push(0, header.into_iter(), allowance)?;
    for (row, record) in (1..).zip(records) {
        let Record { fields, variants } = Record::read(record, row)?;
        let mut shared = vec![Cow::Borrowed(""); columns.len()];
        for (name, value) in fields {
            shared[columns[&name]] = cell(value)?;
        }
        let Some(variants) = variants else {
            table.push(row, shared.iter().map(AsRef::as_ref), allowance)?;
            continue;
        };
        for variant in variants {
            let mut cells: Vec<Cow<str>> = shared.iter().map(|cell| cell.as_ref().into()).collect();
            for (name, value) in object(variant, row)? {
                cells[columns[&name]] = cell(value)?;
            }
            table.push(row, cells.iter().map(AsRef::as_ref), allowance)?;
        }
    }
    Ok(table)
}

/// Each field's column. Refuses a table that would be too large before any of it is built.
fn columns(
    records: &[&RawValue],
    allowance: Allowance,
) -> Result<HashMap<String, usize>, ImportError> {
    let mut columns = HashMap::new();
    let (mut rows, mut bytes) = (1, 0usize);
    let mut note = |fields: Object, in_rows: usize, new_rows: usize| {
        for (name, value) in fields {
            bytes = bytes.saturating_add(value.get().len().saturating_mul(in_rows));
            let next = columns.len();
            columns.entry(name).or_insert(next);
        }
        if columns.len() > limits::COLUMNS {
            return Err(past_limit(limits::COLUMNS, "columns"));
        }
        rows += new_rows;
        allowance.would_fit(rows, rows * columns.len(), bytes)
    };
    for (row, record) in (1..).zip(records) {
        let Record { fields, variants } = Record::read(record, row)?;
        let count = variants.as_ref().map_or(1, Vec::len);
        note(fields, count, count)?;
        for variant in variants.into_iter().flatten() {
            note(object(variant, row)?, 1, 0)?;
        }
    }
    Ok(columns)
}

fn cell(value: &RawValue) -> Result<Cow<'_, str>, ImportError> {
    Ok(match value.get() {
        "null" => Cow::Borrowed(""),
        quoted if quoted.starts_with('"') => {
            Cow::Owned(serde_json::from_str(quoted).map_err(unreadable)?)
        }
        other => Cow::Borrowed(other),
    })
}

/// Python writes a missing number as a bare `NaN`, which JSON does not have.
fn without_nan(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 3] = ["NaN", "-Infinity", "Infinity"];
    if !WORDS.iter().any(|word| text.contains(word)) {
        return Cow::Borrowed(text);
    }
    let (mut clean, mut rest, mut in_string) = (String::with_capacity(text.len()), text, false);
    while let Some(next) = rest.chars().next() {
        if let Some(word) = WORDS.iter().find(|word| !in_string && rest.starts_with(*word)) {
            clean.push_str("null");
            rest = &rest[word.len()..];
            continue;
        }
        let is_escape = rest.starts_with("\\\"") || rest.starts_with("\\\\");
        let (taken, left) = rest.split_at(if is_escape { 2 } else { next.len_utf8() });
        in_string ^= next == '"';
        clean.push_str(taken);
        rest = left;
    }
    Cow::Owned(clean)
}

/// The records of a document that is a list, or an object around a single list of objects.
fn listed_in(document: &RawValue) -> Result<Option<Vec<&RawValue>>, ImportError> {
    let mut list = document;
    if document.get().starts_with('{') {
        let object = object(document, 1)?;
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

fn object(value: &RawValue, row: usize) -> Result<Object<'_>, ImportError> {
    let refuse = |message: &str| ImportError::Row { row, message: message.to_owned() };
    if !value.get().starts_with('{') {
        return Err(refuse("is not a JSON object with named fields"));
    }
    let fields = serde_json::from_str::<BoundedObject>(value.get()).map_err(unreadable)?;
    fields.0.ok_or_else(|| past_limit(limits::COLUMNS, "columns"))
}

/// An object's fields, or none if they are too many, in which case they are not held either.
struct BoundedObject<'a>(Option<Object<'a>>);

impl<'de> Deserialize<'de> for BoundedObject<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bounded;
        impl<'de> Visitor<'de> for Bounded {
            type Value = BoundedObject<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Object::new();
                while let Some((name, value)) = map.next_entry()? {
                    if fields.len() > limits::COLUMNS {
                        while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
                        return Ok(BoundedObject(None));
                    }
                    fields.insert(name, value);
                }
                Ok(BoundedObject(Some(fields)))
            }
        }
        deserializer.deserialize_map(Bounded)
    }
}

/// A record with `variants` is a whole package: each variant is a row, and shares its other fields.
struct Record<'a> {
    fields: Object<'a>,
    variants: Option<Vec<&'a RawValue>>,
}

impl<'a> Record<'a> {
    fn read(record: &'a RawValue, row: usize) -> Result<Self, ImportError> {
        let mut fields = object(record, row)?;
        let variants =
            fields.get("variants").and_then(|list| serde_json::from_str(list.get()).ok());
        if variants.is_some() {
            fields.remove("variants");
        }
        Ok(Self { fields, variants })
    }
}
