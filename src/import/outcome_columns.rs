//! Which columns hold the outcome, and in which form.

use super::error::OrQuestion;
use super::header::Header;
use super::layout::{KNOWN, Key, Role};
use super::numbers::{count_loosely, parse_loosely};
use super::table::Row;
use super::{Choices, Measure, OutcomeForm, Question, UploadOption};
use crate::invalid::excerpt;

/// What the outcome's own column holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    /// Clicks or opens.
    Count,
    Rate,
    Amount,
}

#[derive(Clone, Copy, Debug)]
pub struct OutcomeColumns {
    pub impressions: Option<usize>,
    pub column: usize,
    pub kind: ValueKind,
}

/// The roles of one thing that readers do: its counts, best first, and its rate.
struct Action {
    name: &'static str,
    counts: &'static [Role],
    rate: Role,
}

const OPENS: Action = Action { name: "opens", counts: &[Role::Opens], rate: Role::OpenRate };
const CLICKS: Action =
    Action { name: "clicks", counts: &[Role::Clicks, Role::Interactions], rate: Role::ClickRate };

impl Action {
    fn of(header: &Header, column: usize) -> Option<&'static Self> {
        [&OPENS, &CLICKS].into_iter().find(|action| action.is_in(header, column))
    }

    fn is_in(&self, header: &Header, column: usize) -> bool {
        self.counts.iter().chain([&self.rate]).any(|&role| header.has(column, role))
    }

    fn count_columns(&self, header: &Header) -> Vec<usize> {
        let is_count = |c| {
            header.is_in_use(c) && !header.holds_percentages(c) && !header.holds_written_dates(c)
        };
        let mut found = self.counts.iter().map(|&role| header.best(role, is_count));
        found.find(|columns| !columns.is_empty()).unwrap_or_default()
    }

    /// Also a column such as `Opened` that holds percentages.
    fn rate_columns(&self, header: &Header) -> Vec<usize> {
        let named = header.best(self.rate, |column| header.is_in_use(column));
        let is_rate = |c| header.is_in_use(c) && header.holds_percentages(c);
        if named.is_empty() { header.best(self.counts[0], is_rate) } else { named }
    }
}

fn is_rate(header: &Header, column: usize) -> bool {
    let roles = [Role::ClickRate, Role::OpenRate, Role::OtherClickRate];
    let last_word = header.names[column].rsplit([' ', '_']).next().unwrap_or_default();
    roles.iter().any(|&role| header.has(column, role))
        || header.holds_percentages(column)
        || last_word.eq_ignore_ascii_case("rate")
}

/// Whether the first rows show a rate to be clicks over opens, and not over the impressions.
fn is_per_open(header: &Header, rate: usize, impressions: Option<usize>) -> bool {
    let first = |action: &Action| action.count_columns(header).first().copied();
    let (Some(clicks), Some(opens), Some(shown)) = (first(&CLICKS), first(&OPENS), impressions)
    else {
        return false;
    };
    let rows_that_fit = |base: usize| {
        let fits = |row: &Row| {
            let share = count_loosely(row.cell(clicks)) / count_loosely(row.cell(base));
            let written = parse_loosely(row.cell(rate)).map_or(f64::NAN, |rate| rate.value);
            [written, written / 100.0].iter().any(|written| (written / share - 1.0).abs() < 0.03)
        };
        header.rows().take(50).filter(fits).count()
    };
    CLICKS.is_in(header, rate) && rows_that_fit(opens) > rows_that_fit(shown)
}

/// `opens` or `clicks`, for a column with a usual name for them or for their rate.
pub fn usual_name(column: &str) -> Option<&'static str> {
    let key = Key::of(column);
    let is_named = |action: &&Action| {
        action.counts.iter().chain([&action.rate]).any(|&role| KNOWN.is_usual(role, &key))
    };
    [&OPENS, &CLICKS].into_iter().find(is_named).map(|action| action.name)
}

/// Whether an outcome has a built-in name, and not one taken from an unknown column.
pub fn is_usual_name(name: &str) -> bool {
    [OPENS.name, CLICKS.name].contains(&name) || KNOWN.amounts.contains_key(name)
}

impl OutcomeColumns {
    /// `taken` are the columns that have another use.
    pub fn find(
        header: &Header,
        choices: &Choices,
        taken: &[usize],
    ) -> Result<Self, Vec<Question>> {
        let is_free_number = |c: usize| {
            let is_id = header.keys[c].as_str().ends_with("id") || header.has(c, Role::Ignored);
            !taken.contains(&c) && !is_id && header.holds_numbers(c)
        };
        let finder = Finder { header, choices, numbers: header.matching(is_free_number) };
        let impressions = finder.impressions();
        let outcome = finder.outcome(!matches!(impressions, Ok(None)));
        match (impressions, outcome) {
            (Ok(impressions), Ok((column, option))) => {
                finder.combine(impressions, column, option).map_err(|question| vec![*question])
            }
            (impressions, outcome) => {
                Err(impressions.err().into_iter().chain(outcome.err()).map(|q| *q).collect())
            }
        }
    }

    pub fn measure(&self, header: &Header) -> Measure {
        let form = match (self.impressions, self.kind) {
            (Some(_), _) => OutcomeForm::Counts,
            (None, ValueKind::Rate) => OutcomeForm::Rate,
            (None, ValueKind::Count | ValueKind::Amount) => OutcomeForm::Amount,
        };
        let other_rate = header.has(self.column, Role::OtherClickRate).then_some(CLICKS.name);
        let usual = Action::of(header, self.column).map(|action| action.name).or(other_rate);
        let name = usual.or(KNOWN.amount_name(&header.keys[self.column])).map(str::to_owned);
        let own = || {
            let words = header.names[self.column].to_lowercase().replace('_', " ");
            words[..words.floor_char_boundary(60)].to_owned()
        };
        Measure { form, name: name.unwrap_or_else(own) }
    }

    /// Whether a column is, by its name, the outcome's own rate.
    pub fn is_own_rate(&self, header: &Header, column: usize) -> bool {
        let action = Action::of(header, self.column).or(self.impressions.map(|_| &CLICKS));
        is_rate(header, column) && action.is_some_and(|action| action.is_in(header, column))
    }

    pub fn is_opens(&self, header: &Header) -> bool {
        OPENS.is_in(header, self.column)
    }

    /// Whether each row is something that went out once, like an email, rather than one period of
    /// something that keeps running, like an ad.
    pub fn is_one_off(&self, header: &Header) -> bool {
        self.is_opens(header)
            || self.impressions.is_none_or(|column| header.has(column, Role::Deliveries))
    }
}

struct Finder<'a> {
    header: &'a Header<'a>,
    choices: &'a Choices,
    /// Numeric columns that could be a result.
    numbers: Vec<usize>,
}

impl Finder<'_> {
    fn impressions(&self) -> OrQuestion<Option<usize>> {
        let (header, option) = (self.header, UploadOption::ImpressionsColumn);
        match self.choices.impressions_column.as_deref() {
            Some("") => Ok(None),
            Some(name) => header.named(option, name).map(Some),
            None => {
                // "Sent" is as often a date, or a yes or no, as it is a number.
                let sent = || header.best(Role::Deliveries, |column| header.holds_numbers(column));
                let shown = header.best(Role::Impressions, |column| header.is_in_use(column));
                header.sole(option, &if shown.is_empty() { sent() } else { shown })
            }
        }
    }

    /// The outcome's column, and the option with which the user did or could name it.
    fn outcome(&self, has_impressions: bool) -> OrQuestion<(usize, UploadOption)> {
        let header = self.header;
        let named = [
            (UploadOption::OutcomeColumn, &self.choices.outcome_column),
            (UploadOption::ClicksColumn, &self.choices.clicks_column),
            (UploadOption::RateColumn, &self.choices.rate_column),
        ];
        let mut named =
            named.into_iter().filter_map(|(option, name)| Some((option, name.as_ref()?)));
        if let Some((option, name)) = named.next() {
            if let Some((_, other)) = named.find(|(_, other)| *other != name) {
                let (name, other) = (excerpt(name), excerpt(other));
                let problem = format!("{name} and {other} cannot both be the outcome");
                return Err(header.ask(option, problem, &[]));
            }
            return Ok((header.named(option, name)?, option));
        }

        let both = |columns: fn(&Action, &Header) -> Vec<usize>| {
            [columns(&OPENS, header), columns(&CLICKS, header)].concat()
        };
        let (counts, rates) = (both(Action::count_columns), both(Action::rate_columns));
        let has_base = has_impressions
            || CLICKS.count_columns(header).len() + CLICKS.rate_columns(header).len() > 0
                && self.views().is_some();
        let (option, candidates) = if has_base && counts.is_empty() && !rates.is_empty() {
            (UploadOption::RateColumn, rates)
        } else if has_base {
            (UploadOption::ClicksColumn, counts)
        } else {
            // Without impressions a rate is the better outcome, since a count grows with the list.
            let best = |action: &Action| match action.rate_columns(header) {
                rates if rates.is_empty() => action.count_columns(header),
                rates => rates,
            };
            let amounts = header.best(Role::Amount, |column| header.is_in_use(column));
            let known = [best(&OPENS), best(&CLICKS), amounts].concat();
            (
                UploadOption::OutcomeColumn,
                if known.is_empty() && self.numbers.len() == 1 {
                    self.numbers.clone()
                } else {
                    known
                },
            )
        };
        let column = header.sole(option, &candidates)?;
        let missing = || header.missing(option, "the outcome", &self.numbers);
        Ok((column.ok_or_else(missing)?, option))
    }

    /// Views stand for the impressions of clicks, unless the tool is known to count them otherwise.
    fn views(&self) -> Option<usize> {
        let header = self.header;
        let are_amounts =
            header.layout.is_some_and(|layout| layout.names.contains_key(&Role::Amount));
        let is_views = |&c: &usize| KNOWN.amount_name(&header.keys[c]) == Some("views");
        let open = self.choices.impressions_column.is_none() && !are_amounts;
        self.numbers.iter().copied().find(is_views).filter(|_| open)
    }

    /// Decides what kind of value the column holds, and whether the impressions belong to it.
    fn combine(
        &self,
        found: Option<usize>,
        column: usize,
        option: UploadOption,
    ) -> OrQuestion<OutcomeColumns> {
        let header = self.header;
        let is_named = self.choices.impressions_column.is_some();
        let name = excerpt(&header.names[column]);
        let is_clicks = CLICKS.is_in(header, column)
            || option == UploadOption::ClicksColumn && !OPENS.is_in(header, column);
        let impressions = found.or(self.views().filter(|&views| is_clicks && views != column));
        let is_count = Action::of(header, column).is_some() || option == UploadOption::ClicksColumn;
        let (kind, impressions) = if option == UploadOption::RateColumn || is_rate(header, column) {
            // Only the user can say what an unknown rate, or a rate per open, is a share of.
            let is_of_impressions =
                Action::of(header, column).is_some() || option != UploadOption::OutcomeColumn;
            if !header.has(column, Role::OtherClickRate) && !is_per_open(header, column, found) {
                (ValueKind::Rate, impressions.filter(|_| is_of_impressions || is_named))
            } else if let Some(base) =
                found.filter(|&base| is_named && header.has(base, Role::Deliveries))
            {
                let problem = format!("{name} is not a share of {}", excerpt(&header.names[base]));
                return Err(header.ask(
                    UploadOption::OutcomeColumn,
                    problem,
                    &CLICKS.count_columns(header),
                ));
            } else {
                (ValueKind::Rate, found.filter(|_| is_named))
            }
        } else if impressions.is_some() && (is_count || is_named) {
            (ValueKind::Count, impressions)
        } else {
            let is_chosen = self.choices.outcome_column.is_some() || is_named;
            let is_unknown =
                |&c: &usize| c != column && Action::of(header, c).is_none() && !is_rate(header, c);
            let bases: Vec<_> = self.numbers.iter().copied().filter(is_unknown).collect();
            if is_count && !is_chosen && !bases.is_empty() {
                let mut question =
                    header.missing(UploadOption::ImpressionsColumn, "the impressions", &bases);
                question.alternatives.push(UploadOption::OutcomeColumn);
                return Err(question);
            }
            (ValueKind::Amount, None)
        };
        if impressions == Some(column) {
            return Err(header.ask(option, "one column cannot serve two purposes".to_owned(), &[]));
        }
        Ok(OutcomeColumns { impressions, column, kind })
    }
}
