//! From a table to tests and sends, step by step.

use std::collections::BTreeMap;

use super::allowance::Allowance;
use super::assemble::Assembler;
use super::columns::{Columns, Grouping, Unsettled};
use super::date_column::{self, Dates};
use super::entry::Entry;
use super::header::Header;
use super::outcome_columns::{OutcomeColumns, ValueKind};
use super::outcomes::{OutcomeReader, RowOutcome, UsualRates, median_rate};
use super::placing::{self, Placed, Rule};
use super::scores::ScoreColumns;
use super::table::{Row, Table};
use super::{
    Choices, FileReport, ImportError, Imported, PreviewRow, Question, SkippedRows, UploadOption,
    dates, repeats, skip,
};
use crate::corpus::Outcome;
use crate::invalid::{self, excerpt};
use crate::limits;

const PREVIEW_ROWS: usize = 10;

/// `earlier` are the choices for the dataset that the table is added to.
pub fn read(
    table: &Table,
    given: &Choices,
    earlier: &Choices,
    allowance: &mut Allowance,
) -> Result<Imported, ImportError> {
    let header = Header::find(table, [given, earlier])?;
    if header.rows().next().is_none() {
        return Err(no_results());
    }
    let choices = given.or_columns_of(earlier, |name| !header.called(name).is_empty());
    let reader = Reader { header: &header, choices, earlier };
    let columns =
        Columns::find(&header, &reader.choices).map_err(|open| reader.all_questions(*open))?;

    let mut skipped = SkippedRows::default();
    let rows = skip::results(&header, &columns, &mut skipped)?;
    let outcomes = reader.outcomes(columns.outcome, &rows).map_err(|question| {
        let (questions, date) = (vec![*question], columns.date);
        reader.with_date_order(questions, &columns.grouping, date)
    })?;
    let mut entries = entries(&header, &rows, &columns, &outcomes, &mut skipped)?;
    let before = entries.len();
    repeats::drop_copies(&mut entries);
    skipped.repeated_rows += before - entries.len();
    let dates = reader.add_dates(&columns, &mut entries)?;
    let scores = ScoreColumns::find(&header, &columns, &entries, outcomes.usual_mark, allowance);
    let mapping = columns.mapping(&header, scores.offered(&entries));

    let is_rate = |outcome: &Outcome| !matches!(outcome, Outcome::Amount(_));
    let rates = entries.iter().map(|entry| entry.outcome).filter(is_rate).map(Outcome::value);
    let median_rate = median_rate(rates);

    let placed = reader.place(&columns, entries, dates.lack_days, &mut skipped)?;
    if placed.tests.is_empty() && placed.sends.is_empty() {
        return Err(no_results());
    } else if let Some(question) = dates.question.clone().filter(|_| !placed.sends.is_empty()) {
        return Err(question.into());
    }
    let knows_days = dates.question.is_none();
    let first_rows = first_rows(&placed, knows_days);
    let assembler = Assembler {
        header: &header,
        columns: &columns,
        scores,
        knows_days,
        date_order: dates.order,
    };
    let contents = assembler.contents(placed)?;

    let mut choices = reader.choices;
    choices.date_order = dates.order.or(earlier.date_order);
    choices.rate_unit = outcomes.rate_unit.or(earlier.rate_unit);
    choices.median_rate = median_rate.or(earlier.median_rate);
    keep_outcome(&mut choices, &header, &columns);
    let report = FileReport {
        sheet: None,
        sheets: Vec::new(),
        rows: header.rows().count(),
        skipped_rows: skipped,
        columns: Some(mapping),
        tool: header.layout.map(|layout| layout.tool.clone()),
        encoding: None,
        date_order: dates.order,
        outcome: Some(columns.outcome.measure(&header)),
    };
    Ok(Imported { contents, report, choices, first_rows, min_impressions: None })
}

fn no_results() -> ImportError {
    ImportError::File("no row has both a text and a result".to_owned())
}

/// Names the outcome that was found, so that a later file with more columns is read for the same.
fn keep_outcome(choices: &mut Choices, header: &Header, columns: &Columns) {
    let name = Some(header.names[columns.outcome.column].clone());
    (choices.clicks_column, choices.rate_column, choices.outcome_column) =
        match columns.outcome.kind {
            ValueKind::Count => (name, None, None),
            ValueKind::Rate => (None, name, None),
            ValueKind::Amount => (None, None, name),
        };
    if columns.outcome.impressions.is_none() {
        choices.impressions_column = Some(String::new());
    }
}

fn entries<'a>(
    header: &Header,
    rows: &[Row<'a>],
    columns: &Columns,
    outcomes: &OutcomeReader,
    skipped: &mut SkippedRows,
) -> Result<Vec<Entry<'a>>, ImportError> {
    // An email in a campaign with dates may be a single send, which is known only later.
    let has_mailings = matches!(columns.grouping, Grouping::Campaign(_))
        && columns.rule(header) == Rule::SentTogether;
    let mut entries = Vec::with_capacity(rows.len());
    for &row in rows {
        let group = columns.group_of(row);
        let list = columns.list.map(|column| row.cell(column)).unwrap_or_default();
        let checks = [
            ("the test's id", group.as_deref(), limits::TEST_ID_CHARS),
            ("the list", Some(list), limits::TEXT_CHARS),
        ];
        for (what, value, most) in checks {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                invalid::text(what, value, most).map_err(ImportError::in_row(row.number))?;
            }
        }
        let in_test = group.is_some() && !has_mailings;
        match outcomes.read(row, in_test)? {
            RowOutcome::NeverShown => skipped.no_impressions += 1,
            RowOutcome::Blank => skipped.no_outcome += 1,
            RowOutcome::Known(outcome) => {
                let text = skip::text(row, &columns.text);
                entries.push(Entry { row, group, text, outcome, date: None, list });
            }
        }
    }
    Ok(entries)
}

fn first_rows(placed: &Placed, knows_days: bool) -> Vec<PreviewRow> {
    let tested = placed
        .tests
        .iter()
        .flat_map(|test| test.entries.iter().map(|entry| (Some(&test.name), entry)));
    let mut all: Vec<_> = tested.chain(placed.sends.iter().map(|send| (None, send))).collect();
    all.sort_by_key(|(_, entry)| entry.row.number);
    let preview = |(test, entry): (Option<&String>, &Entry)| PreviewRow {
        row: entry.row.number,
        test_id: test.cloned(),
        text: entry.text.to_string(),
        date: entry.date.filter(|_| knows_days),
        list: (!entry.list.is_empty()).then(|| entry.list.to_owned()),
        outcome: entry.outcome.into(),
    };
    all.into_iter().take(PREVIEW_ROWS).map(preview).collect()
}

struct Reader<'a> {
    header: &'a Header<'a>,
    choices: Choices,
    earlier: &'a Choices,
}

impl<'a> Reader<'a> {
    fn outcomes(
        &self,
        columns: OutcomeColumns,
        rows: &[Row],
    ) -> Result<OutcomeReader<'a>, Box<Question>> {
        let unit =
            self.earlier.rate_unit.or(self.header.layout.and_then(|layout| layout.rate_unit));
        let usual = UsualRates { unit, median: self.earlier.median_rate };
        OutcomeReader::new(self.header, columns, rows, self.choices.rate_unit, usual)
    }

    fn dates(&self, column: usize, rows: &[Row]) -> Result<Dates, ImportError> {
        let usual =
            self.earlier.date_order.or(self.header.layout.and_then(|layout| layout.date_order));
        date_column::read(self.header, column, rows, self.choices.date_order, usual)
    }

    /// Rows under a test id need no date, so theirs are neither read nor asked about.
    fn add_dates(&self, columns: &Columns, entries: &mut [Entry]) -> Result<Dates, ImportError> {
        let Some(column) = columns.date else { return Ok(Dates::default()) };
        let has_test_ids = matches!(columns.grouping, Grouping::Test(_));
        let mut dated: Vec<_> =
            entries.iter_mut().filter(|e| !has_test_ids || e.group.is_none()).collect();
        let dates = self.dates(column, &dated.iter().map(|entry| entry.row).collect::<Vec<_>>())?;
        dated.iter_mut().zip(&dates.of_rows).for_each(|(entry, date)| entry.date = *date);
        Ok(dates)
    }

    fn place<'e>(
        &self,
        columns: &Columns,
        entries: Vec<Entry<'e>>,
        lack_days: bool,
        skipped: &mut SkippedRows,
    ) -> Result<Placed<'e>, ImportError> {
        let mut placed = placing::place(entries, columns.rule(self.header), lack_days);
        let undated = placed.sends.iter().find(|send| send.date.is_none());
        let is_history = columns.date.is_none() && self.choices.history == Some(true);
        if let Some(send) = undated.filter(|_| !is_history) {
            if columns.date.is_none() || matches!(columns.grouping, Grouping::Test(_)) {
                let names = self.header.names_of(columns.grouping.columns()).join(" + ");
                let problem = format!(
                    "{} names no test; every row must name its test or have a date",
                    excerpt(&names)
                );
                let mut question = self.header.ask(UploadOption::DateColumn, problem, &[]);
                question.alternatives.push(UploadOption::History);
                return Err(question.in_row(send.row.number).into());
            }
            let before = placed.sends.len();
            placed.sends.retain(|send| send.date.is_some());
            skipped.no_date += before - placed.sends.len();
        }
        // A subject that comes again within a month is another send, and no newer copy.
        if !lack_days {
            let before = placed.sends.len();
            repeats::drop_outdated(&mut placed.sends);
            skipped.repeated_rows += before - placed.sends.len();
        }
        Ok(placed)
    }

    /// Adds the questions that later steps would raise, so that the user is asked only once.
    fn all_questions(&self, open: Unsettled) -> ImportError {
        let Unsettled { mut questions, grouping, date, outcome } = open;
        if let Some(outcome) = outcome {
            let rows: Vec<_> = self.header.rows().collect();
            questions.extend(self.outcomes(outcome, &rows).err().map(|question| *question));
        }
        match grouping {
            Some(grouping) => self.with_date_order(questions, &grouping, date),
            None => ImportError::Questions(questions),
        }
    }

    /// Adds the question of the dates' order, if it is open and some row looks like a send.
    fn with_date_order(
        &self,
        mut questions: Vec<Question>,
        grouping: &Grouping,
        date: Option<usize>,
    ) -> ImportError {
        if let Some(column) = date {
            let dated = |row: &Row| dates::parse(row.cell(column)).is_some();
            let rows: Vec<_> = self.header.rows().filter(dated).collect();
            let mut together = BTreeMap::<_, usize>::new();
            rows.iter().for_each(|row| {
                *together.entry((grouping.name(*row), row.cell(column))).or_default() += 1
            });
            let has_test_ids = matches!(grouping, Grouping::Test(_));
            if together
                .iter()
                .any(|((name, _), &rows)| name.is_none() || rows == 1 && !has_test_ids)
            {
                questions.extend(self.dates(column, &rows).ok().and_then(|dates| dates.question));
            }
        }
        ImportError::Questions(questions)
    }
}
