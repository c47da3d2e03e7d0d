//! Numeric columns without a role, which are kept for the `column` predictor.

use std::collections::BTreeMap;

use super::allowance::Allowance;
use super::columns::Columns;
use super::entry::Entry;
use super::header::Header;
use super::numbers::{self, DecimalMark};
use super::result_columns::{self, OutcomeOrders};
use crate::limits;

pub struct ScoreColumns<'a> {
    header: &'a Header<'a>,
    columns: Vec<(usize, DecimalMark)>,
}

impl<'a> ScoreColumns<'a> {
    pub fn find(
        header: &'a Header<'a>,
        used: &Columns,
        entries: &[Entry],
        likely: DecimalMark,
        allowance: &mut Allowance,
    ) -> Self {
        let likely = if header.table.typed { DecimalMark::Point } else { likely };
        let candidates = header.matching(|column| {
            let name = &header.names[column];
            !used.is_used(column)
                && header.holds_numbers(column)
                && !used.outcome.is_own_rate(header, column)
                && header.names.iter().filter(|other| *other == name).count() == 1
        });
        let with_mark = |column: usize| {
            let cells = entries.iter().map(move |entry| entry.row.cell(column));
            let mark = numbers::mark_of_decimals(cells.clone(), likely)?;
            let filled = cells.filter(|cell| !cell.is_empty()).count();
            allowance.keep_scores(filled, &header.names[column]).then_some((column, mark))
        };
        let columns = candidates
            .into_iter()
            .take(2 * limits::SCORE_COLUMNS)
            .filter_map(with_mark)
            .take(limits::SCORE_COLUMNS)
            .collect();
        Self { header, columns }
    }

    /// Each column's mean over some rows.
    pub fn means(&self, entries: &[&Entry]) -> BTreeMap<String, f64> {
        let mut values = Vec::new();
        let of_column = |&(column, mark): &(usize, DecimalMark)| {
            let cells =
                entries.iter().filter_map(|entry| numbers::parse(entry.row.cell(column), mark));
            values.clear();
            values.extend(cells.map(|number| number.value));
            Some((self.header.names[column].clone(), mean(&mut values)?))
        };
        self.columns.iter().filter_map(of_column).collect()
    }

    /// The names of those that could have been known before the send.
    pub fn offered(&self, entries: &[Entry]) -> Vec<String> {
        let outcome = entries.first().map(|entry| entry.outcome).unwrap_or_default();
        let orders = OutcomeOrders::new(entries);
        let offered = self.columns.iter().filter(|&&(column, mark)| {
            !result_columns::is_named_as_result(self.header, column, outcome)
                && !orders.are_followed_by(|entry| numbers::parse(entry.row.cell(column), mark))
        });
        offered.map(|&(column, _)| self.header.names[column].clone()).collect()
    }
}

/// Sorted first, so that the sum does not depend on the order of the rows.
pub fn mean(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    (!values.is_empty()).then(|| values.iter().map(|value| value / values.len() as f64).sum())
}
