//! A table's header: where it is, and what its names and first cells say about each column.

use std::cmp::Reverse;

use super::error::{OrQuestion, listed};
use super::layout::{KNOWN, Key, Layout, Role};
use super::numbers::{self, is_absent};
use super::table::{Row, Table};
use super::{Choices, ImportError, Question, UploadOption, dates};
use crate::invalid::excerpt;

/// How far down the header may be.
pub const SEARCHED_ROWS: usize = 50;
const SAMPLED_CELLS: usize = 50;

/// The place of the row near the top that names the most kinds of column, and how many: at least 2.
pub fn named_row(table: &Table, choices: [&Choices; 2]) -> Option<(usize, usize)> {
    use Role::*;
    const KINDS: [&[Role]; 7] = [
        &[Test, Campaign, AdGroup],
        &[Text],
        &[Impressions, Deliveries],
        &[Clicks, Opens],
        &[ClickRate, OpenRate],
        &[Amount],
        &[Date, Created, Month],
    ];
    let chosen = choices.into_iter().flat_map(Choices::columns).flat_map(|(_, names)| names);
    let chosen: Vec<_> =
        chosen.map(|name| Key::of(name)).filter(|key| !key.as_str().is_empty()).collect();
    let kinds_named = |row: Row| {
        let keys: Vec<_> = row.cells().map(Key::of).collect();
        let is_named = |kind: &&&[Role]| {
            keys.iter().any(|key| kind.iter().any(|&role| KNOWN.is_usual(role, key)))
        };
        let named = KINDS.iter().filter(is_named).count();
        let named = named + keys.iter().filter(|key| chosen.contains(key)).count();
        // A title that is repeated across the columns is no header.
        if row.width() < 2 || row.cells().all(|cell| cell == row.cell(0)) { 0 } else { named }
    };
    let rows = table.rows().take(SEARCHED_ROWS).map(kinds_named).enumerate();
    rows.filter(|&(_, kinds)| kinds >= 2).min_by_key(|&(_, kinds)| Reverse(kinds))
}

/// The header of a file with no known names, so that the user can be asked to choose among them. It
/// may have one blank cell, as above an index column.
fn first_full_row(table: &Table) -> Result<usize, ImportError> {
    let widths = || table.rows().take(SEARCHED_ROWS).map(Row::width);
    let least = widths().max().unwrap_or_default().saturating_sub(1).max(2);
    widths().position(|width| width >= least).ok_or_else(|| {
        let message = "this is not one table with a row for each variant or send; export one with \
                       columns for the headline, its result, and its test or date";
        ImportError::File(message.to_owned())
    })
}

pub struct Header<'a> {
    pub table: &'a Table,
    place: usize,
    pub names: Vec<String>,
    pub keys: Vec<Key>,
    pub layout: Option<&'static Layout>,
    /// Each column's first cells that hold something.
    samples: Vec<Vec<&'a str>>,
}

impl<'a> Header<'a> {
    pub fn find(table: &'a Table, choices: [&Choices; 2]) -> Result<Self, ImportError> {
        let place =
            named_row(table, choices).map_or_else(|| first_full_row(table), |(at, _)| Ok(at))?;
        let cells = table.rows().nth(place).into_iter().flat_map(Row::cells);
        let invisible = ['\u{ad}', '\u{200b}', '\u{feff}', '\0'];
        let name = |cell: &str| cell[..cell.floor_char_boundary(1 << 10)].replace(invisible, "");
        let names: Vec<String> = cells.map(name).collect();
        let keys: Vec<Key> = names.iter().map(|name| Key::of(name)).collect();
        let mut samples = vec![Vec::new(); names.len()];
        for row in table.rows().skip(place + 1).filter(|row| row.len() >= 2) {
            for ((sample, name), cell) in samples.iter_mut().zip(&names).zip(row.cells()) {
                if sample.len() < SAMPLED_CELLS && !is_absent(cell) && cell != name {
                    sample.push(cell);
                }
            }
        }
        Ok(Self { table, place, layout: KNOWN.recognise(&keys), names, keys, samples })
    }

    /// The rows below the header.
    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> + Clone + use<'a> {
        self.table.rows().skip(self.place + 1)
    }

    pub fn matching(&self, fits: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&c| !self.names[c].is_empty() && fits(c)).collect()
    }

    /// The names for a role, best first, each tier with whether it is the recognised tool's own.
    fn tiers(&self, role: Role) -> impl Iterator<Item = (&'static Vec<Key>, bool)> {
        let own = self.layout.and_then(|layout| layout.names.get(&role)).into_iter().flatten();
        let usual = KNOWN.usual.get(&role).into_iter().flatten();
        own.map(|tier| (tier, true)).chain(usual.map(|tier| (tier, false)))
    }

    /// A name that the recognised tool gives a role has none of its usual roles.
    fn is_in(&self, column: usize, (tier, own): (&Vec<Key>, bool)) -> bool {
        let key = &self.keys[column];
        let claims =
            |layout: &Layout| layout.names.values().flatten().any(|tier| tier.contains(key));
        tier.contains(key) && (own || !self.layout.is_some_and(claims))
    }

    pub fn has(&self, column: usize, role: Role) -> bool {
        self.tiers(role).any(|tier| self.is_in(column, tier))
    }

    /// The columns that `fit`, of the first tier of a role's names that has any.
    pub fn best(&self, role: Role, fits: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut found =
            self.tiers(role).map(|tier| self.matching(|c| self.is_in(c, tier) && fits(c)));
        found.find(|columns| !columns.is_empty()).unwrap_or_default()
    }

    pub fn first(&self, role: Role, fits: impl Fn(usize) -> bool) -> Option<usize> {
        self.best(role, fits).first().copied()
    }

    /// `Headline 1`, `Headline 2` and so on.
    pub fn is_numbered_text(&self, column: usize) -> bool {
        let stem = self.keys[column].without_number();
        stem.is_some_and(|stem| {
            self.tiers(Role::NumberedText).any(|(tier, _)| tier.contains(&stem))
        })
    }

    /// Whether any cell of the column holds something.
    pub fn is_in_use(&self, column: usize) -> bool {
        !self.samples[column].is_empty()
    }

    /// Whether most of a column's first cells pass a test.
    pub fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let sample = &self.samples[column];
        2 * sample.iter().filter(|cell| test(cell)).count() > sample.len()
    }

    pub fn holds_numbers(&self, column: usize) -> bool {
        self.mostly(column, |cell| numbers::parse_loosely(cell).is_some())
    }

    pub fn holds_written_dates(&self, column: usize) -> bool {
        self.mostly(column, |cell| dates::parse_written(cell).is_some())
    }

    /// Dates without a day, such as `Mar 2026`.
    pub fn holds_months(&self, column: usize) -> bool {
        self.mostly(column, |cell| dates::parse_written(cell).is_some_and(|date| date.lacks_day))
    }

    pub fn holds_percentages(&self, column: usize) -> bool {
        self.names[column].contains('%') || self.mostly(column, |cell| cell.ends_with('%'))
    }

    /// The columns that the user may mean by a name.
    pub fn called(&self, name: &str) -> Vec<usize> {
        let exact = self.matching(|column| self.names[column] == name.trim());
        let key = Key::of(name);
        let loose = || self.matching(|c| !key.as_str().is_empty() && self.keys[c] == key);
        if exact.is_empty() { loose() } else { exact }
    }

    /// The column that the user named with an option.
    pub fn named(&self, option: UploadOption, name: &str) -> OrQuestion<usize> {
        self.sole(option, &self.called(name))?.ok_or_else(|| {
            let problem = format!("there is no column {} among {}", excerpt(name), self.list_all());
            self.ask(option, problem, &[])
        })
    }

    /// The only candidate, if there is one. Among several, the user is asked to choose.
    pub fn sole(&self, option: UploadOption, columns: &[usize]) -> OrQuestion<Option<usize>> {
        match columns {
            [] | [_] => Ok(columns.first().copied()),
            _ => {
                let problem = format!("each of {} could be meant", self.list(columns));
                Err(self.ask(option, problem, columns))
            }
        }
    }

    pub fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.names[column].clone()).collect()
    }

    pub fn list(&self, columns: &[usize]) -> String {
        listed(&self.names_of(columns))
    }

    pub fn list_all(&self) -> String {
        self.list(&self.matching(|_| true))
    }

    pub fn ask(&self, option: UploadOption, problem: String, likely: &[usize]) -> Box<Question> {
        let question = Question::new(option, problem, self.names_of(&self.matching(|_| true)));
        Box::new(Question { likely: self.names_of(likely), ..question })
    }

    pub fn missing(&self, option: UploadOption, what: &str, likely: &[usize]) -> Box<Question> {
        self.ask(option, format!("none of {} is a usual name for {what}", self.list_all()), likely)
    }

    /// A cell that cannot be read may be a slip, or a sign that the column is the wrong one.
    pub fn unreadable(
        &self,
        option: UploadOption,
        row: Row,
        column: usize,
        expected: &str,
    ) -> ImportError {
        let (name, cell) = (excerpt(&self.names[column]), excerpt(row.cell(column)));
        let problem = format!("{name} is {cell}, which is not {expected}");
        self.ask(option, problem, &[]).in_row(row.number).into()
    }
}
