//! Dates as tools and spreadsheets write them. chrono does the parsing, and the names of months and
//! days are those of the GNU C Library's locales.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::format::{Item, Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};
use pure_rust_locales::{de_DE, en_US, es_ES, fr_FR, it_IT, nl_NL, pt_BR};

use super::DateOrder;
use super::layout::Key;

/// In the order in which they are tried.
const DATES: [(&str, FieldOrder); 18] = [
    ("%Y-%m-%d", FieldOrder::YearFirst),
    ("%Y/%m/%d", FieldOrder::YearFirst),
    ("%Y.%m.%d", FieldOrder::YearFirst),
    ("%d/%m/%Y", FieldOrder::EitherWay),
    ("%d-%m-%Y", FieldOrder::EitherWay),
    ("%d.%m.%Y", FieldOrder::EitherWay),
    ("%b %d %Y", FieldOrder::NamedMonth),
    ("%d %b %Y", FieldOrder::NamedMonth),
    ("%d. %b %Y", FieldOrder::NamedMonth),
    ("%d-%b-%Y", FieldOrder::NamedMonth),
    ("%d/%b/%Y", FieldOrder::NamedMonth),
    ("%b-%d-%Y", FieldOrder::NamedMonth),
    ("%Y-%b-%d", FieldOrder::YearFirst),
    ("%Y %b %d", FieldOrder::YearFirst),
    ("%Y年%m月%d日", FieldOrder::YearFirst),
    ("%m/%d/%Y", FieldOrder::MonthFirst),
    ("%m-%d-%Y", FieldOrder::MonthFirst),
    ("%m.%d.%Y", FieldOrder::MonthFirst),
];
/// Dates without a day. They are tried first, or `Mar 2026` would be read as March 20 of '26.
const DATES_WITHOUT_DAY: [&str; 11] = [
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%m-%Y",
    "%m.%Y",
    "%b %Y",
    "%b-%Y",
    "%b/%Y",
    "%Y-%b",
    "%Y %b",
    "%Y年%m月",
];
const TIMES: [&str; 6] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%Hh%M", "%I %p"];
/// Hours ahead of UTC.
const ZONES: [(&str, i64); 16] = [
    ("utc", 0),
    ("gmt", 0),
    ("z", 0),
    ("bst", 1),
    ("cet", 1),
    ("cest", 2),
    ("mez", 1),
    ("mesz", 2),
    ("est", -5),
    ("edt", -4),
    ("cst", -6),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];
const FILLERS: [&str; 13] =
    ["at", "of", "um", "uhr", "a", "le", "de", "las", "st", "nd", "rd", "th", "er"];

#[derive(Clone, Copy)]
enum FieldOrder {
    YearFirst,
    NamedMonth,
    /// Read day first, and perhaps meant month first.
    EitherWay,
    /// Tried only once day first has failed.
    MonthFirst,
}

/// The formats, compiled once.
struct Formats {
    dates: Vec<(Vec<Item<'static>>, FieldOrder)>,
    dates_without_day: Vec<Vec<Item<'static>>>,
    times: Vec<Vec<Item<'static>>>,
    offset: Vec<Item<'static>>,
    months: HashMap<String, Month>,
    weekdays: HashMap<String, Weekday>,
}

static FORMATS: LazyLock<Formats> = LazyLock::new(|| {
    let compile = |format| StrftimeItems::new(format).collect::<Vec<_>>();
    macro_rules! names {
        ($long:ident, $short:ident: $($locale:ident),*) => {
            [$($locale::LC_TIME::$long, $locale::LC_TIME::$short),*].into_iter().flat_map(|names| {
                (0u8..).zip(names).map(|(index, name)| (Key::of(name).as_str().to_owned(), index))
            })
        };
    }
    // Excel's German abbreviation of March is in no locale.
    let months = names!(MON, ABMON: en_US, de_DE, fr_FR, es_ES, it_IT, nl_NL, pt_BR)
        .chain([("mrz".to_owned(), 2)]);
    let days = names!(DAY, ABDAY: en_US, de_DE, fr_FR, es_ES);
    Formats {
        dates: DATES.map(|(format, fields)| (compile(format), fields)).into(),
        dates_without_day: DATES_WITHOUT_DAY.map(compile).into(),
        times: TIMES.map(compile).into(),
        offset: compile("%#z"),
        months: months.filter_map(|(name, n)| Some((name, (n + 1).try_into().ok()?))).collect(),
        // The locales' weeks start on Sunday.
        weekdays: days
            .filter_map(|(name, n)| Some((name, ((n + 6) % 7).try_into().ok()?)))
            .collect(),
    }
});

/// What a cell can mean, in UTC if it names a zone. At least one of the two is set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PossibleDates {
    pub day_first: Option<NaiveDateTime>,
    pub month_first: Option<NaiveDateTime>,
    /// The cell names only a month, and both dates are its first day.
    pub lacks_day: bool,
}

impl PossibleDates {
    fn only(date: NaiveDateTime) -> Self {
        Self { day_first: Some(date), month_first: Some(date), lacks_day: false }
    }

    pub fn under(self, order: DateOrder) -> Option<NaiveDateTime> {
        match order {
            DateOrder::DayFirst => self.day_first,
            DateOrder::MonthFirst => self.month_first,
        }
    }
}

/// A date in words or with separators, or a spreadsheet's serial number, or Unix time.
pub fn parse(cell: &str) -> Option<PossibleDates> {
    parse_written(cell).or_else(|| from_number(cell).map(PossibleDates::only))
}

pub fn parse_written(cell: &str) -> Option<PossibleDates> {
    if cell.len() > 80 || cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // The commonest forms need no simplifying, which is slow.
    parse_as_it_stands(cell).or_else(|| parse_as_it_stands(&simplified(cell)))
}

/// A time of day, without a date.
pub fn parse_time(cell: &str) -> Option<TimeDelta> {
    let time = || time_in_utc(cell).or_else(|| time_in_utc(&simplified(cell)));
    (cell.len() <= 40 && cell.contains([':', 'h', 'M', 'm'])).then(time)?
}

pub fn parse_weekday(cell: &str) -> Option<Weekday> {
    FORMATS.weekdays.get(Key::of(cell).as_str()).copied()
}

fn parse_as_it_stands(text: &str) -> Option<PossibleDates> {
    parse_without_day(text).or_else(|| parse_with_day(text))
}

/// The year needs all four digits, since `Mar-26` could be a day.
fn parse_without_day(text: &str) -> Option<PossibleDates> {
    if !(4..=6).contains(&text.bytes().filter(u8::is_ascii_digit).count()) {
        return None;
    }
    FORMATS.dates_without_day.iter().find_map(|items| {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, items.iter()).ok()?;
        let year = parsed.year().filter(|year| (1900..2200).contains(year))?;
        let first_day = NaiveDate::from_ymd_opt(year, parsed.month()?, 1)?;
        Some(PossibleDates { lacks_day: true, ..PossibleDates::only(first_day.into()) })
    })
}

fn parse_with_day(text: &str) -> Option<PossibleDates> {
    FORMATS.dates.iter().find_map(|(items, fields)| {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
        let year = match (parsed.year()?, fields) {
            (year @ 1900..2200, _) => year,
            (_, FieldOrder::YearFirst) => return None,
            (year @ 0..70, _) => 2000 + year,
            (year @ 70..100, _) => 1900 + year,
            _ => return None,
        };
        let time = time_in_utc(rest.trim_start_matches([' ', 'T', '-']))?;
        let on = |month, day| {
            NaiveDate::from_ymd_opt(year, month, day)?
                .and_time(NaiveTime::MIN)
                .checked_add_signed(time)
        };
        let (month, day) = (parsed.month()?, parsed.day()?);
        let date = on(month, day)?;
        Some(match fields {
            FieldOrder::YearFirst | FieldOrder::NamedMonth => PossibleDates::only(date),
            FieldOrder::EitherWay => {
                PossibleDates { month_first: on(day, month), ..PossibleDates::only(date) }
            }
            FieldOrder::MonthFirst => {
                PossibleDates { day_first: None, ..PossibleDates::only(date) }
            }
        })
    })
}

/// How long after midnight in UTC a time of day is. An empty text is midnight.
fn time_in_utc(text: &str) -> Option<TimeDelta> {
    if text.is_empty() {
        return Some(TimeDelta::zero());
    }
    FORMATS.times.iter().find_map(|items| {
        let mut parsed = Parsed::new();
        let zone = parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
        if parsed.minute().is_none() {
            parsed.set_minute(0).ok()?;
        }
        let time = parsed.to_naive_time().ok()? - NaiveTime::MIN;
        Some(TimeDelta::seconds(time.num_seconds()) - offset(zone.trim())?)
    })
}

/// Reads `+01:00`, `CET`, `GMT+2` or nothing.
fn offset(zone: &str) -> Option<TimeDelta> {
    let (name, shift) = zone.split_at(zone.find(['+', '-']).unwrap_or(zone.len()));
    let named = ZONES.iter().find(|(known, _)| name.trim().eq_ignore_ascii_case(known));
    let hours = if name.is_empty() { 0 } else { named?.1 };
    if shift.is_empty() {
        return Some(TimeDelta::hours(hours));
    } else if let Ok(hours @ -14..=14) = shift.parse() {
        return Some(TimeDelta::hours(hours));
    }
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, shift, FORMATS.offset.iter()).ok()?;
    let repeats_zone = rest.trim().bytes().all(|byte| byte.is_ascii_alphabetic());
    repeats_zone.then_some(TimeDelta::seconds(parsed.offset()?.into()))
}

/// The cell with its month in English, and without the weekday, commas and words such as "at".
fn simplified(cell: &str) -> String {
    let cell = cell.to_lowercase().replace(['\u{a0}', '\u{202f}', ',', '(', ')'], " ");
    let cell = cell.replace(". m.", "m").replace(".m.", "m");
    let (mut plain, mut rest) = (String::with_capacity(cell.len()), cell.as_str());
    while let Some(start) = rest.find(char::is_alphabetic) {
        plain.push_str(&rest[..start]);
        rest = &rest[start..];
        let (word, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        rest = after.strip_prefix('.').unwrap_or(after);
        let key = Key::of(word);
        let is_weekday = FORMATS.weekdays.contains_key(key.as_str());
        // "mar" is March, and also Tuesday in French and Spanish.
        let month_follows = || {
            let mut words = rest.split(|c: char| !c.is_alphabetic());
            rest.contains('/')
                || words.any(|word| FORMATS.months.contains_key(Key::of(word).as_str()))
        };
        match FORMATS.months.get(key.as_str()) {
            Some(month) if !(is_weekday && month_follows()) => plain.push_str(&month.name()[..3]),
            _ if is_weekday || FILLERS.contains(&key.as_str()) => {}
            _ if word == "t" => plain.push(' '),
            _ => plain.push_str(word),
        }
    }
    plain.push_str(rest);
    plain.trim().to_owned()
}

fn from_number(cell: &str) -> Option<NaiveDateTime> {
    /// From a spreadsheet's day 0 to 1970.
    const EPOCH_DAYS: f64 = 25_569.0;
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    let seconds = match number {
        EPOCH_DAYS..80_000.0 => ((number - EPOCH_DAYS) * 86_400.0).round(),
        19_000_000.0..22_000_000.0 => {
            return NaiveDate::parse_from_str(cell, "%Y%m%d").ok().map(Into::into);
        }
        // Unix time since 1989, in seconds, milliseconds, microseconds or nanoseconds.
        _ => [1.0, 1e3, 1e6, 1e9]
            .map(|unit| number / unit)
            .into_iter()
            .find(|s| (6e8..6e9).contains(s))?,
    };
    let date = DateTime::from_timestamp_secs(seconds as i64)?.naive_utc();
    (date.year() < 2200).then_some(date)
}

/// Whether a date is written as in 5.3.2026, which is day first wherever dots are used.
pub fn is_dotted(cell: &str) -> bool {
    cell.split([' ', ','])
        .any(|word| word.matches('.').count() == 2 && word.ends_with(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> [Option<String>; 2] {
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
        orders.map(|order| Some(parse(cell)?.under(order)?.to_string()))
    }

    #[test]
    fn tools_write_one_moment_in_many_ways() {
        for cell in [
            "2026-03-03 15:30:00",
            "2026-03-03T15:30:00.900Z",
            "2026-03-03T21:00:00+05:30",
            "2026-03-03 10:30:00 -0500",
            "2026-03-03 16:30:00 +0100 CET",
            "2026-03-03 17:30 GMT+2",
            "2026/03/03 15:30 UTC",
            "Mar 03, 2026 03:30 pm",
            "Mar 3, 2026, 3:30\u{202f}PM",
            "March 3rd, 2026 at 10:30 a.m. EST",
            "Tue, Mar 3, 2026 15:30",
            "Tue, 03 Mar 2026 15:30:00 GMT",
            "3-Mar-26 15:30",
            "3/3/26 15:30",
            "Dienstag, 3. März 2026 um 15:30 Uhr",
            "mar. 3 mars 2026 à 15h30",
            "3 de marzo de 2026, 3:30 p. m.",
            "46084.6458333",
            "1772551800",
            "1772551800000",
        ] {
            let moment = Some("2026-03-03 15:30:00".to_owned());
            assert_eq!(read(cell), [moment.clone(), moment], "{cell}");
        }
    }

    #[test]
    fn day_and_month_may_be_either_way_round() {
        let midnight = |day: &str| Some(format!("{day} 00:00:00"));
        assert_eq!(read("3/5/26"), [midnight("2026-05-03"), midnight("2026-03-05")]);
        assert_eq!(read("23.03.2017"), [midnight("2017-03-23"), None]);
        assert_eq!(read("3/23/17"), [None, midnight("2017-03-23")]);
        assert_eq!(read("5 févr. 2026")[0], midnight("2026-02-05"));
        assert_eq!(read("20260205")[0], midnight("2026-02-05"));
    }

    #[test]
    fn what_is_no_date_is_not_read_as_one() {
        for cell in
            ["", "soon", "4000", "2026-02-30", "13/13/2026", "10:30 AM", "2026-03-05 x", "1.5"]
        {
            assert_eq!(parse(cell), None, "{cell}");
        }
    }
}
