//! A column of dates. One cell cannot always say whether the day or the month comes first.

use chrono::{Datelike, NaiveDateTime, NaiveTime};

use super::dates::{self, PossibleDates};
use super::header::Header;
use super::layout::Role;
use super::numbers::is_absent;
use super::table::Row;
use super::{DateOrder, ImportError, Question, UploadOption};
use crate::invalid::excerpt;

#[derive(Default)]
pub struct Dates {
    /// One for each row; none where its cell is blank.
    pub of_rows: Vec<Option<NaiveDateTime>>,
    /// Some name only a month, so rows with equal dates may have gone out weeks apart.
    pub lack_days: bool,
    /// Set if any date depends on it, and it is known.
    pub order: Option<DateOrder>,
    /// Set if the order is not known. The dates then tell only which rows share a day.
    pub question: Option<Question>,
}

/// The user's `chosen` order overrides the file. `usual` counts only if the file leaves it open.
pub fn read(
    header: &Header,
    column: usize,
    rows: &[Row],
    chosen: Option<DateOrder>,
    usual: Option<DateOrder>,
) -> Result<Dates, ImportError> {
    let refuse = |row: &Row, expected: &str| {
        header.unreadable(UploadOption::DateColumn, *row, column, expected)
    };
    let parse = |row: &Row| match row.cell(column) {
        cell if is_absent(cell) => Ok(None),
        cell => dates::parse(cell).map(Some).ok_or_else(|| refuse(row, "a date")),
    };
    let possible: Vec<Option<PossibleDates>> = rows.iter().map(parse).collect::<Result<_, _>>()?;
    let open = rows.iter().zip(&possible).filter_map(|(row, possible)| Some((*row, (*possible)?)));
    let open: Vec<_> = open.filter(|(_, date)| date.day_first != date.month_first).collect();

    let lack_days = possible.iter().flatten().any(|date| date.lacks_day);
    let mut dates = Dates { lack_days, ..Dates::default() };
    if let Some((example, _)) = open.first() {
        let cell = example.cell(column);
        let dotted = dates::is_dotted(cell).then_some(DateOrder::DayFirst);
        dates.order = chosen.or_else(|| evident_order(header, &open)).or(dotted).or(usual);
        if dates.order.is_none() {
            let (cell, name) = (excerpt(cell), excerpt(&header.names[column]));
            let problem = format!("{cell} in {name} could have the day or the month first");
            let choices = vec!["day_first".to_owned(), "month_first".to_owned()];
            dates.question = Some(Question::new(UploadOption::DateOrder, problem, choices));
        }
    }
    let order = dates.order.unwrap_or(DateOrder::DayFirst);
    let expected = match order {
        DateOrder::DayFirst => "a date with the day first, as the others are read",
        DateOrder::MonthFirst => "a date with the month first, as the others are read",
    };
    let time =
        header.first(Role::Time, |c| header.mostly(c, |cell| dates::parse_time(cell).is_some()));
    let resolve = |(row, possible): (&Row, Option<PossibleDates>)| {
        let Some(possible) = possible else { return Ok(None) };
        let date = possible.under(order).ok_or_else(|| refuse(row, expected))?;
        let time = time.filter(|_| date.time() == NaiveTime::MIN);
        let time = time.and_then(|column| dates::parse_time(row.cell(column)));
        Ok::<_, ImportError>(Some(date + time.unwrap_or_default()))
    };
    dates.of_rows = rows.iter().zip(possible).map(resolve).collect::<Result<_, _>>()?;
    Ok(dates)
}

/// The order under which more of the dates exist, or else more fall on their row's weekday.
fn evident_order(header: &Header, open: &[(Row, PossibleDates)]) -> Option<DateOrder> {
    let weekdays = header.first(Role::Weekday, |_| true);
    let support = |order| {
        let dates = open.iter().filter_map(|(row, possible)| Some((row, possible.under(order)?)));
        let is_on_its_weekday = |(row, date): &(&Row, NaiveDateTime)| {
            weekdays.and_then(|column| dates::parse_weekday(row.cell(column)))
                == Some(date.weekday())
        };
        (dates.clone().count(), dates.filter(is_on_its_weekday).count())
    };
    let (day_first, month_first) = (support(DateOrder::DayFirst), support(DateOrder::MonthFirst));
    // A file that has both orders is refused at a row, whichever is taken.
    let is_open = day_first == month_first && day_first.0 == open.len();
    (!is_open).then_some(if day_first > month_first {
        DateOrder::DayFirst
    } else {
        DateOrder::MonthFirst
    })
}
