//! Reports that have a block of labelled values for each variant, in place of a table.

use std::collections::BTreeMap;

use super::allowance::{Allowance, past_limit};
use super::header::SEARCHED_ROWS;
use super::layout::{Blocks, KNOWN};
use super::table::{Row, Table};
use super::{ImportError, numbers};
use crate::limits;

/// Values by the column of their label.
type Values<'a> = BTreeMap<usize, &'a str>;

enum Section {
    /// Its values hold for all of the report's variants.
    Report,
    Variant,
    Other,
}

impl Blocks {
    fn section(&self, row: Row) -> Option<Section> {
        let heading = row.cell(0);
        (row.width() == 1 && !heading.ends_with(':')).then(|| {
            if heading.starts_with(&self.starts_with) && heading.ends_with(&self.ends_with) {
                Section::Variant
            } else if heading == self.report {
                Section::Report
            } else {
                Section::Other
            }
        })
    }
}

/// A row for each block of such a report. Any other table is returned as it is.
pub fn flatten(table: Table, allowance: &mut Allowance) -> Result<Table, ImportError> {
    let is_used = |blocks: &&Blocks| {
        let mut top = table.rows().take(4 * SEARCHED_ROWS);
        top.any(|row| matches!(blocks.section(row), Some(Section::Variant)))
    };
    let mut known = KNOWN.layouts.iter().filter_map(|layout| layout.blocks.as_ref());
    let Some(blocks) = known.find(is_used) else { return Ok(table) };

    let (mut labels, mut section) = (Vec::new(), Section::Report);
    let (mut shared, mut variants) = (Values::new(), Vec::<(usize, Values)>::new());
    for row in table.rows() {
        if let Some(next) = blocks.section(row) {
            if matches!(next, Section::Variant) {
                if variants.len() * labels.len() > limits::ROWS {
                    return Err(past_limit(limits::ROWS, "values in blocks"));
                }
                variants.push((row.number, shared.clone()));
            }
            section = next;
            continue;
        }
        let values = match (&section, variants.last_mut()) {
            (Section::Report, _) => &mut shared,
            (Section::Variant, Some((_, values))) => values,
            (Section::Variant | Section::Other, _) => continue,
        };
        let Some(label) = row.cell(0).strip_suffix(':') else { continue };
        let column = labels.iter().position(|known| *known == label).unwrap_or_else(|| {
            labels.push(label);
            labels.len() - 1
        });
        if labels.len() > limits::COLUMNS {
            return Err(past_limit(limits::COLUMNS, "columns"));
        }
        values.insert(column, without_share(row.cell(1)));
    }

    let mut flat = Table::default();
    flat.name.clone_from(&table.name);
    flat.push(0, labels.iter().copied(), allowance)?;
    for (number, values) in variants {
        let cells =
            (0..labels.len()).map(|column| values.get(&column).copied().unwrap_or_default());
        flat.push(number, cells, allowance)?;
    }
    Ok(flat)
}

/// `141` for `141 (8.1%)`.
fn without_share(value: &str) -> &str {
    let count = value.strip_suffix("%)").and_then(|rest| rest.split_once(" (")).map(|(n, _)| n);
    count.filter(|count| numbers::parse_loosely(count).is_some()).unwrap_or(value)
}
