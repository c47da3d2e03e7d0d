//! Which column holds what.

use std::collections::HashMap;

use super::error::OrQuestion;
use super::header::Header;
use super::layout::{Mark, Role, TestMarks};
use super::numbers::is_absent;
use super::outcome_columns::{OutcomeColumns, ValueKind};
use super::placing::Rule;
use super::table::Row;
use super::{Choices, Mapping, Question, UploadOption, dates};

/// What ties rows together.
pub enum Grouping {
    /// Every row is a send.
    None,
    /// Rows that share these columns are one test.
    Test(Vec<usize>),
    /// Rows that share these columns are a test if they ran together.
    Campaign(Vec<usize>),
    /// The tool writes the test into this column's label.
    Marked(usize, &'static TestMarks),
}

impl Grouping {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::None => &[],
            Self::Test(columns) | Self::Campaign(columns) => columns,
            Self::Marked(column, _) => std::slice::from_ref(column),
        }
    }

    /// The name of a row's test or campaign, if it has one.
    pub fn name(&self, row: Row) -> Option<String> {
        if let Self::Marked(column, marks) = self {
            let Mark::VariantOf(name) = marks.read(row.cell(*column))? else { return None };
            return Some(name.to_owned());
        }
        let parts: Vec<_> = self.columns().iter().map(|&column| row.cell(column)).collect();
        parts.iter().any(|part| !part.is_empty()).then(|| parts.join(" / "))
    }
}

pub struct Columns {
    pub grouping: Grouping,
    pub text: Vec<usize>,
    pub outcome: OutcomeColumns,
    pub date: Option<usize>,
    pub list: Option<usize>,
    pub image: Option<usize>,
}

/// What is known of a file's columns while some are still in question.
pub struct Unsettled {
    pub questions: Vec<Question>,
    pub grouping: Option<Grouping>,
    pub date: Option<usize>,
    pub outcome: Option<OutcomeColumns>,
}

impl Columns {
    pub fn find(header: &Header, choices: &Choices) -> Result<Self, Box<Unsettled>> {
        fn settled<T>(found: OrQuestion<T>, questions: &mut Vec<Question>) -> Option<T> {
            found.map_err(|question| questions.push(*question)).ok()
        }
        let mut questions = Vec::new();
        let text = settled(text(header, &choices.text_column), &mut questions);
        let grouping = settled(grouping(header, choices), &mut questions);
        let is_grouped = !matches!(grouping, Some(Grouping::None));
        let date = settled(date(header, choices, grouping.as_ref()), &mut questions);
        if !is_grouped && date == Some(None) && choices.history != Some(true) {
            let mut question = header.missing(UploadOption::PackageColumn, "a test or a date", &[]);
            question.alternatives = vec![UploadOption::DateColumn, UploadOption::History];
            questions.push(*question);
        }
        let list = settled(list(header, choices), &mut questions).flatten();
        let date = date.flatten();
        let groups = grouping.as_ref().map(Grouping::columns).unwrap_or_default();
        let texts = text.as_deref().unwrap_or_default();
        if matches!(grouping, Some(Grouping::Test(_)))
            && texts.iter().all(|c| groups.contains(c))
            && !texts.is_empty()
        {
            let problem = "one column cannot serve two purposes".to_owned();
            questions.push(*header.ask(UploadOption::TextColumn, problem, &[]));
        }
        let taken = [groups, texts, date.as_slice(), list.as_slice()].concat();
        let outcome = OutcomeColumns::find(header, choices, &taken);
        let outcome = outcome.map_err(|more| questions.extend(more)).ok();
        match (text, grouping, outcome) {
            (Some(text), Some(grouping), Some(outcome)) if questions.is_empty() => {
                let image = header.first(Role::Image, |_| true);
                Ok(Self { grouping, text, outcome, date, list, image })
            }
            (_, grouping, outcome) => {
                Err(Box::new(Unsettled { questions, grouping, date, outcome }))
            }
        }
    }

    pub fn rule(&self, header: &Header) -> Rule {
        match self.grouping {
            _ if self.date.is_none() => Rule::Always,
            Grouping::None | Grouping::Test(_) => Rule::Always,
            Grouping::Campaign(_) if !self.outcome.is_one_off(header) => Rule::RanTogether,
            Grouping::Campaign(_) | Grouping::Marked(..) => Rule::SentTogether,
        }
    }

    /// The name of a row's test or campaign. In a file with dates, a test id such as `N/A` or `-`
    /// marks a send.
    pub fn group_of(&self, row: Row) -> Option<String> {
        let is_send = matches!(self.grouping, Grouping::Test(_))
            && self.date.is_some()
            && self.grouping.columns().iter().all(|&column| is_absent(row.cell(column)));
        self.grouping.name(row).filter(|_| !is_send)
    }

    pub fn is_used(&self, column: usize) -> bool {
        let single =
            [Some(self.outcome.column), self.outcome.impressions, self.date, self.list, self.image];
        single.contains(&Some(column))
            || self.text.contains(&column)
            || self.grouping.columns().contains(&column)
    }

    pub fn mapping(&self, header: &Header, scores: Vec<String>) -> Mapping {
        let name = |column: usize| header.names[column].clone();
        let outcome_if = |kind| (self.outcome.kind == kind).then(|| name(self.outcome.column));
        Mapping {
            package: header.names_of(self.grouping.columns()),
            text: header.names_of(&self.text).join(" + "),
            impressions: self.outcome.impressions.map(name),
            clicks: outcome_if(ValueKind::Count),
            rate: outcome_if(ValueKind::Rate),
            amount: outcome_if(ValueKind::Amount),
            date: self.date.map(name),
            list: self.list.map(name),
            image: self.image.map(name),
            scores,
            all: header.names.clone(),
        }
    }
}

fn all_named(header: &Header, option: UploadOption, names: &[String]) -> OrQuestion<Vec<usize>> {
    let mut columns = Vec::new();
    for name in names {
        let column = header.named(option, name)?;
        columns.extend((!columns.contains(&column)).then_some(column));
    }
    Ok(columns)
}

fn text(header: &Header, named: &[String]) -> OrQuestion<Vec<usize>> {
    let option = UploadOption::TextColumn;
    if !named.is_empty() {
        return all_named(header, option, named);
    }
    let plain = header.sole(option, &header.best(Role::Text, |column| header.is_in_use(column)))?;
    // An ad report has `Headline` for one type of ad, and `Headline 1` to `Headline 15` for another.
    let numbered = header.matching(|c| header.is_numbered_text(c) && header.is_in_use(c));
    let is_left_out = |row: Row, plain: usize| {
        is_absent(row.cell(plain)) && numbered.iter().any(|&column| !is_absent(row.cell(column)))
    };
    match (plain, &numbered[..]) {
        (Some(plain), []) => Ok(vec![plain]),
        (Some(plain), _) if !header.rows().any(|row| is_left_out(row, plain)) => Ok(vec![plain]),
        (None, [only]) => Ok(vec![*only]),
        (None, []) => {
            let labels = header.matching(|column| header.has(column, Role::Label));
            let empty = header.first(Role::Text, |_| true).filter(|_| labels.is_empty());
            Ok(vec![empty.ok_or_else(|| header.missing(option, "the headline", &labels))?])
        }
        _ => {
            let used = [plain.as_slice(), &numbered].concat();
            let problem = format!(
                "each row is an ad with several headlines ({}), and its counts belong to no single \
                 one; those that you name are joined into one text",
                header.list(&used)
            );
            Err(header.ask(option, problem, &used))
        }
    }
}

fn grouping(header: &Header, choices: &Choices) -> OrQuestion<Grouping> {
    let option = UploadOption::PackageColumn;
    if !choices.package_column.is_empty() {
        return all_named(header, option, &choices.package_column).map(Grouping::Test);
    } else if choices.history == Some(true) {
        return Ok(marked(header).unwrap_or(Grouping::None));
    }
    // A column "A/B test" may only say whether there was one.
    let is_flag = |cell: &str| {
        ["yes", "no", "true", "false", "ja", "nein", "oui", "non"]
            .iter()
            .any(|flag| flag.eq_ignore_ascii_case(cell))
    };
    let names_groups = |column| header.is_in_use(column) && !header.mostly(column, is_flag);
    let find = |role| header.sole(option, &header.best(role, names_groups));
    // Ad groups of different campaigns often share a name, so together they name one test.
    let ads: Vec<usize> = find(Role::Campaign)?.into_iter().chain(find(Role::AdGroup)?).collect();
    match find(Role::Test)? {
        Some(test) => {
            header.sole(option, &[&[test], &ads[..]].concat())?;
            Ok(Grouping::Test(vec![test]))
        }
        None if !ads.is_empty() => Ok(Grouping::Campaign(ads)),
        None => Ok(marked(header).unwrap_or(Grouping::None)),
    }
}

fn marked(header: &Header) -> Option<Grouping> {
    let marks = header.layout?.test_marks.as_ref()?;
    let column = header.first(Role::Label, |_| true)?;
    let is_used = header.rows().any(|row| marks.read(row.cell(column)).is_some());
    is_used.then_some(Grouping::Marked(column, marks))
}

fn date(
    header: &Header,
    choices: &Choices,
    grouping: Option<&Grouping>,
) -> OrQuestion<Option<usize>> {
    if let Some(name) = &choices.date_column {
        return optional(header, UploadOption::DateColumn, name);
    }
    let holds_dates = |column| {
        // 45,000 under "Sent" is a count, although it is also a day in a spreadsheet.
        let may_be_serial = !header.has(column, Role::Deliveries);
        header.holds_written_dates(column)
            || may_be_serial && header.mostly(column, |cell| dates::parse(cell).is_some())
    };
    if let Some(named) = header.first(Role::Date, holds_dates) {
        return Ok(Some(named));
    }
    let month = || header.first(Role::Month, |column| header.holds_written_dates(column));
    // Dates that cannot be read are refused at their row, unless nothing depends on them.
    let unreadable = || {
        let has_digits =
            |cell: &str| cell.contains(char::is_numeric) && dates::parse_time(cell).is_none();
        header.first(Role::Date, |c| header.mostly(c, has_digits) && !header.holds_numbers(c))
    };
    match grouping {
        None | Some(Grouping::Test(_)) => return Ok(None),
        Some(campaigns @ (Grouping::Campaign(_) | Grouping::Marked(..))) => {
            let found = unreadable().or_else(month);
            return Ok(found.filter(|&column| varies_within(header, campaigns, column)));
        }
        Some(Grouping::None) => {}
    }
    if let Some(created) = header.first(Role::Created, holds_dates) {
        return Ok(Some(created));
    }
    // Dates under an unknown name. Beside a campaign they could be anything, such as when it began.
    let is_date = |c| {
        !header.has(c, Role::Ignored)
            && !header.has(c, Role::Month)
            && header.holds_written_dates(c)
    };
    let (months, days): (Vec<_>, Vec<_>) =
        header.matching(is_date).into_iter().partition(|&column| header.holds_months(column));
    let found = header.sole(UploadOption::DateColumn, &days)?;
    // The user has said that the rows are in order, which tells more than their months.
    if found.is_some() || choices.history == Some(true) {
        return Ok(found);
    }
    match unreadable().or_else(month) {
        Some(column) => Ok(Some(column)),
        None => header.sole(UploadOption::DateColumn, &months),
    }
}

/// Whether a column differs within some campaign, or some row has no campaign.
fn varies_within(header: &Header, campaigns: &Grouping, column: usize) -> bool {
    let mut firsts = HashMap::new();
    header.rows().filter(|row| !is_absent(row.cell(column))).any(|row| {
        let cell = row.cell(column);
        campaigns.name(row).is_none_or(|name| *firsts.entry(name).or_insert(cell) != cell)
    })
}

fn list(header: &Header, choices: &Choices) -> OrQuestion<Option<usize>> {
    match &choices.list_column {
        Some(name) => optional(header, UploadOption::ListColumn, name),
        // A number under "Audience" is its size.
        None => Ok(header.first(Role::List, |c| header.is_in_use(c) && !header.holds_numbers(c))),
    }
}

/// A blank name says that there is no such column.
fn optional(header: &Header, option: UploadOption, name: &str) -> OrQuestion<Option<usize>> {
    (!name.is_empty()).then(|| header.named(option, name)).transpose()
}
