//! Numbers as spreadsheets write them. `2,450` and `2.450` are read a column at a time, since one
//! cell cannot say which mark is the decimal one.

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// As written: `2.98%` is 2.98.
    pub value: f64,
    pub percent: bool,
    pub decimals: usize,
}

impl Number {
    pub fn count(self) -> Option<u64> {
        let whole = self.value.fract() == 0.0 && !self.percent;
        (whole && (0.0..=limits::COUNT as f64).contains(&self.value)).then_some(self.value as u64)
    }
}

/// The ways in which exports say "nothing here".
pub fn is_absent(cell: &str) -> bool {
    let marks = ["", "-", "--", "–", "—", "n/a", "#n/a", "na", "null", "nan", "#div/0!"];
    cell.len() <= 7 && marks.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// What a broken formula leaves in a cell, also in German, French and Spanish.
pub fn is_formula_error(cell: &str) -> bool {
    const ERRORS: &str = "#REF! #N/A #VALUE! #NAME? #DIV/0! #NUM! #NULL! #SPILL! #CALC! #ERROR! \
                          #BEZUG! #NV #WERT! #ZAHL! #VALEUR! #NOM? #¡REF! #N/D #¡VALOR! #¿NOMBRE?";
    cell.starts_with('#') && ERRORS.split(' ').any(|error| error == cell)
}

pub fn is_zero(cell: &str) -> bool {
    cell.starts_with('0') && cell.chars().all(|c| "0.,% \u{a0}".contains(c))
}

/// The number under whichever mark reads it. For telling numbers from words, not for their value.
pub fn parse_loosely(cell: &str) -> Option<Number> {
    parse(cell, DecimalMark::Point).or_else(|| parse(cell, DecimalMark::Comma))
}

/// A cell's digits as a count, whatever groups them. For comparing columns before they are read.
pub fn count_loosely(cell: &str) -> f64 {
    let digits = cell.trim_end_matches(".0").bytes().filter(u8::is_ascii_digit);
    digits.fold(0.0, |count, digit| 10.0 * count + f64::from(digit - b'0'))
}

pub fn parse(cell: &str, mark: DecimalMark) -> Option<Number> {
    if cell.bytes().all(|byte| byte.is_ascii_digit()) {
        let value = cell.parse().ok().filter(|value: &f64| value.is_finite())?;
        return Some(Number { value, percent: false, decimals: 0 });
    }
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (decimal, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let digits = cell.strip_suffix('%').map_or(cell, str::trim_end).replace('−', "-");
    // Accountants write −5 as (5) or 5-.
    let negative = digits
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .or(digits.strip_suffix('-'));
    let digits = negative.map(|size| format!("-{size}")).unwrap_or(digits);
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((&digits, ""));

    let groups: Vec<_> = whole.split([group, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        let first = first.trim_start_matches(['-', '+']);
        // Groups of two in the middle are how India writes 1,00,000.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| (2..=3).contains(&group.len()))
            && last.len() == 3
            && last.bytes().all(|byte| byte.is_ascii_digit());
        if !grouped {
            return None;
        }
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let value: f64 = format!("{}{point}{fraction}", groups.concat()).parse().ok()?;
    value.is_finite().then(|| Number {
        value,
        percent: cell.ends_with('%'),
        decimals: fraction.len(),
    })
}

/// The mark under which most cells are whole numbers. Where both would do, `5.000` is five
/// thousand: nobody writes a count with three decimals.
pub fn mark_of_counts<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<DecimalMark> {
    let marked = cells.filter(|cell| cell.contains(['.', ',']));
    let fit = |mark| {
        let counts = marked.clone().filter_map(|cell| parse(cell, mark)?.count());
        counts.fold((0usize, 0u64), |(n, sum), count| (n + 1, sum.saturating_add(count)))
    };
    match fit(DecimalMark::Point).cmp(&fit(DecimalMark::Comma)) {
        std::cmp::Ordering::Greater => Some(DecimalMark::Point),
        std::cmp::Ordering::Less => Some(DecimalMark::Comma),
        std::cmp::Ordering::Equal => None,
    }
}

/// The mark under which every cell is a number or absent. `likely` settles a column that reads
/// both ways.
pub fn mark_of_decimals<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    likely: DecimalMark,
) -> Option<DecimalMark> {
    let present = cells.filter(|cell| !is_absent(cell));
    present.clone().next()?;
    let reads = |mark: &DecimalMark| present.clone().all(|cell| parse(cell, *mark).is_some());
    let other = if likely == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point };
    [likely, other].into_iter().find(reads)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn a_column_decides_what_its_marks_mean() {
        for (cells, first) in [
            (["2,450", "800"], 2450),
            (["2.450", "800"], 2450),
            (["5.000", "3.000"], 5000),
            (["300.000", "4594.000"], 300),
            (["2\u{a0}450,00", "12,00"], 2450),
            (["1,00,000", "5"], 100_000),
        ] {
            let mark = mark_of_counts(cells.into_iter()).unwrap();
            assert_eq!(parse(cells[0], mark).unwrap().count(), Some(first), "{cells:?}");
        }
    }

    #[test]
    fn a_negative_score_may_be_written_three_ways() {
        for cell in ["−1,234.5", "(1,234.5)", "1,234.5-"] {
            assert_eq!(parse(cell, Point).map(|number| number.value), Some(-1234.5));
        }
    }

    #[test]
    fn what_is_no_count_is_not_read_as_one() {
        for cell in ["12.5", "-3", "(3)", "3%", "1,23", "inf", "1e400", "12 clicks", ""] {
            for mark in [Point, Comma] {
                assert_eq!(parse(cell, mark).and_then(Number::count), None, "{cell}");
            }
        }
    }
}
