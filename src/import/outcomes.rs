//! What a row's numbers say, once each column's way of writing them is known.

use super::header::Header;
use super::layout::Role;
use super::numbers::{self, DecimalMark, Number, is_absent, is_zero};
use super::outcome_columns::{OutcomeColumns, ValueKind};
use super::table::Row;
use super::{ImportError, Question, RateUnit, UploadOption};
use crate::corpus::{Counts, Outcome};
use crate::invalid::excerpt;
use crate::limits;

pub enum RowOutcome {
    Known(Outcome),
    NeverShown,
    Blank,
}

/// What settles a rate's unit where the file leaves it open.
#[derive(Clone, Copy)]
pub struct UsualRates {
    /// The unit of the dataset's earlier file, or else of the tool.
    pub unit: Option<RateUnit>,
    /// The median rate of the earlier file, as a share.
    pub median: Option<f64>,
}

pub struct OutcomeReader<'a> {
    header: &'a Header<'a>,
    columns: OutcomeColumns,
    /// How the file seems to write numbers, going by its impressions.
    pub usual_mark: DecimalMark,
    outcome_mark: DecimalMark,
    /// The mark of numbers such as 1.2K, if all of them agree on one.
    shortened_mark: Option<DecimalMark>,
    is_opens: bool,
    /// Set if a rate is read that has no percent sign.
    pub rate_unit: Option<RateUnit>,
    /// Other columns that give the same outcome as a rate.
    own_rates: Vec<usize>,
}

fn without_currency(cell: &str) -> &str {
    cell.trim_matches(['$', '€', '£', '¥']).trim()
}

/// `("1.2", 1000.0)` for `1.2K`.
fn shortened(cell: &str) -> Option<(&str, f64)> {
    [('K', 1e3), ('k', 1e3), ('M', 1e6)]
        .into_iter()
        .find_map(|(suffix, factor)| Some((cell.strip_suffix(suffix)?.trim_end(), factor)))
}

/// Zeros are left out, since they are the same in any unit.
pub fn median_rate(rates: impl Iterator<Item = f64>) -> Option<f64> {
    let mut rates: Vec<f64> = rates.filter(|&rate| rate > 0.0).collect();
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
}

impl<'a> OutcomeReader<'a> {
    /// The user's `chosen` unit overrides the file. `usual` counts only if the file leaves it open.
    pub fn new(
        header: &'a Header<'a>,
        columns: OutcomeColumns,
        rows: &[Row],
        chosen: Option<RateUnit>,
        usual: UsualRates,
    ) -> Result<Self, Box<Question>> {
        let cells = |column: usize| rows.iter().map(move |row| row.cell(column));
        let of_counts = |column| numbers::mark_of_counts(cells(column));
        let usual_mark = columns.impressions.and_then(of_counts).unwrap_or(DecimalMark::Point);
        let outcome_mark = match columns.kind {
            ValueKind::Count => of_counts(columns.column).unwrap_or(usual_mark),
            // A rate has no thousands, so its only mark is the decimal one.
            ValueKind::Rate if cells(columns.column).any(|c| c.contains(',')) => DecimalMark::Comma,
            ValueKind::Rate => DecimalMark::Point,
            ValueKind::Amount => {
                let amounts = cells(columns.column).map(without_currency);
                let as_counts =
                    numbers::mark_of_counts(amounts.clone()).filter(|_| !header.table.typed);
                let likely = as_counts.unwrap_or(DecimalMark::Point);
                numbers::mark_of_decimals(amounts, likely).unwrap_or(likely)
            }
        };
        let own_rates = header.matching(|c| c != columns.column && columns.is_own_rate(header, c));
        let digits = cells(columns.column).filter_map(|c| Some(shortened(without_currency(c))?.0));
        let mut reader = Self {
            header,
            columns,
            usual_mark,
            outcome_mark,
            shortened_mark: numbers::mark_of_decimals(digits, outcome_mark),
            is_opens: columns.is_opens(header),
            rate_unit: None,
            own_rates,
        };
        if columns.kind == ValueKind::Rate {
            reader.rate_unit =
                chosen.map_or_else(|| reader.infer_unit(rows, usual), |unit| Ok(Some(unit)))?;
        }
        Ok(reader)
    }

    /// 0.52 may be 0.52% or 52%. Only a reading that gives whole clicks on every row can be right.
    fn infer_unit(
        &self,
        rows: &[Row],
        usual: UsualRates,
    ) -> Result<Option<RateUnit>, Box<Question>> {
        let column = self.columns.column;
        let bare = |row: &Row| {
            let rate = numbers::parse(row.cell(column), self.outcome_mark)?;
            let shown =
                self.columns.impressions.and_then(|c| numbers::parse(row.cell(c), self.usual_mark));
            let shown = shown.map(|shown| shown.value).filter(|&shown| shown > 0.0);
            (!rate.percent && rate.value > 0.0).then_some((rate, shown))
        };
        let bare: Vec<(Number, Option<f64>)> = rows.iter().filter_map(bare).collect();
        let Some(&(example, _)) = bare.first() else { return Ok(None) };
        let fits = |scale: f64| {
            bare.iter().filter_map(|&(rate, shown)| Some((rate, shown?))).all(|(rate, shown)| {
                let nearest = (rate.value / scale * shown).round() / shown * scale;
                (nearest - rate.value).abs() <= 0.501 / 10f64.powi(rate.decimals.min(12) as i32)
            })
        };
        let name = &self.header.names[column];
        let says_percent = name.contains('%');
        let only_fraction_fits = fits(1.0) && !fits(100.0);
        let unit = if bare.iter().any(|(rate, _)| rate.value > 1.0) {
            Some(RateUnit::Percent)
        } else if only_fraction_fits && !says_percent {
            Some(RateUnit::Fraction)
        } else {
            // Open rates that are all at most 1 are fractions, since real ones are far above 1%.
            let is_open_rate = self.header.has(column, Role::OpenRate);
            let guesses = [
                (says_percent && !only_fraction_fits && !is_open_rate).then_some(RateUnit::Percent),
                usual.unit,
                (is_open_rate && !says_percent).then_some(RateUnit::Fraction),
            ];
            // The units are 100 times apart, so at most one is within 10 times of the earlier rates.
            let medians = median_rate(bare.iter().map(|(rate, _)| rate.value)).zip(usual.median);
            guesses.into_iter().flatten().find(|unit| {
                let scale = match unit {
                    RateUnit::Percent => 100.0,
                    RateUnit::Fraction => 1.0,
                };
                medians.is_none_or(|(own, earlier)| (0.1..10.0).contains(&(own / scale / earlier)))
            })
        };
        unit.map(Some).ok_or_else(|| {
            let problem = format!(
                "{} in {} could be a percentage or a fraction",
                example.value,
                excerpt(name)
            );
            let choices = vec!["percent".to_owned(), "fraction".to_owned()];
            Box::new(Question::new(UploadOption::RateUnit, problem, choices))
        })
    }

    /// A blank result beside real impressions is skipped in a send. `in_test` it is refused, since
    /// a test that lacks a variant may have the wrong winner.
    pub fn read(&self, row: Row, in_test: bool) -> Result<RowOutcome, ImportError> {
        let value = row.cell(self.columns.column);
        let Some(impressions) = self.columns.impressions else {
            return Ok(match self.columns.kind {
                _ if is_absent(value) => RowOutcome::Blank,
                // Tools give this for a post that was never emailed.
                ValueKind::Rate if self.is_opens && is_zero(value) => RowOutcome::NeverShown,
                ValueKind::Rate => RowOutcome::Known(Outcome::Rate(self.share(row)?)),
                ValueKind::Count | ValueKind::Amount => {
                    RowOutcome::Known(Outcome::Amount(self.amount(row)?))
                }
            });
        };
        let nothing = |cell: &str| is_absent(cell) || is_zero(cell);
        let shown = row.cell(impressions);
        if nothing(shown) && nothing(value) || is_absent(shown) && !in_test {
            return Ok(RowOutcome::NeverShown);
        }
        let impressions =
            self.count(UploadOption::ImpressionsColumn, row, impressions, self.usual_mark)?;
        let means_zero = || {
            self.header.layout.is_some_and(|layout| layout.blank_is_zero)
                || self.own_rates.iter().any(|&rate| is_zero(row.cell(rate)))
        };
        let clicks = match self.columns.kind {
            _ if is_absent(value) && means_zero() => 0,
            _ if is_absent(value) && !in_test => return Ok(RowOutcome::Blank),
            ValueKind::Rate => (self.share(row)? * impressions as f64).round() as u64,
            ValueKind::Count | ValueKind::Amount => {
                self.count(UploadOption::ClicksColumn, row, self.columns.column, self.outcome_mark)?
            }
        };
        Ok(RowOutcome::Known(Counts { impressions, clicks }.into()))
    }

    fn count(
        &self,
        option: UploadOption,
        row: Row,
        column: usize,
        mark: DecimalMark,
    ) -> Result<u64, ImportError> {
        let count = numbers::parse(row.cell(column), mark).and_then(Number::count);
        let expected = "a whole number from 0 to a trillion";
        count.ok_or_else(|| self.header.unreadable(option, row, column, expected))
    }

    fn share(&self, row: Row) -> Result<f64, ImportError> {
        let column = self.columns.column;
        let share = numbers::parse(row.cell(column), self.outcome_mark).map(|rate| {
            let is_fraction = !rate.percent && self.rate_unit == Some(RateUnit::Fraction);
            // Rounded, so that 38.5% and 0.385 are the same number.
            (rate.value * if is_fraction { 1e12 } else { 1e10 }).round() / 1e12
        });
        let refuse = || {
            self.header.unreadable(UploadOption::RateColumn, row, column, "a rate from 0 to 100%")
        };
        share.filter(|share| (0.0..=1.0).contains(share)).ok_or_else(refuse)
    }

    fn amount(&self, row: Row) -> Result<f64, ImportError> {
        let column = self.columns.column;
        let cell = without_currency(row.cell(column));
        let amount = match shortened(cell) {
            Some((digits, factor)) => self
                .shortened_mark
                .map_or_else(|| numbers::parse_loosely(digits), |mark| numbers::parse(digits, mark))
                .map(|number| Number { value: (number.value * factor).round(), ..number }),
            None => numbers::parse(cell, self.outcome_mark),
        };
        let amount =
            amount.filter(|amount| !amount.percent && amount.value.abs() <= limits::COUNT as f64);
        let refuse = || {
            self.header.unreadable(
                UploadOption::OutcomeColumn,
                row,
                column,
                "a number up to a trillion",
            )
        };
        amount.map(|amount| amount.value).ok_or_else(refuse)
    }
}
